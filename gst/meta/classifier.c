/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstNbClassifier's calls, which it passes on to the plugin. */
#include "meta/classifier.h"

#include "meta/classifier-class.h"

G_DEFINE_ABSTRACT_TYPE(GstNbClassifier, gst_nb_classifier, GST_TYPE_OBJECT)

static void gst_nb_classifier_class_init(GstNbClassifierClass *class)
{
}

static void gst_nb_classifier_init(GstNbClassifier *classifier)
{
}

static const GstNbClassifierClass *get_class(GstNbClassifier *classifier)
{
    return G_TYPE_INSTANCE_GET_CLASS(classifier, GST_TYPE_NB_CLASSIFIER, GstNbClassifierClass);
}

GstNbClassifier *gst_nb_classifier_new(const gchar *model, GError **error)
{
    g_return_val_if_fail(model, NULL);
    if (!gst_init_check(NULL, NULL, error))
        return NULL;
    g_autoptr(GstPlugin) plugin = gst_plugin_load_by_name("nbclassify");
    const GType type = plugin ? g_type_from_name(NB_CLASSIFIER_SUBCLASS) : 0;
    if (!type) {
        g_set_error_literal(error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
                            "GStreamer finds no nbclassify plugin of this library's version; "
                            "install it, or add its folder to GST_PLUGIN_PATH");
        return NULL;
    }
    g_autoptr(GstNbClassifier) classifier =
        gst_object_ref_sink(g_object_new(type, "model", model, NULL));
    return get_class(classifier)->start(classifier, error) ? g_steal_pointer(&classifier) : NULL;
}

GstNbResult *gst_nb_classifier_classify(GstNbClassifier *classifier, GBytes *pixels, gint width,
                                        gint height, gint stride, const gchar *format,
                                        GError **error)
{
    g_return_val_if_fail(G_TYPE_CHECK_INSTANCE_TYPE(classifier, GST_TYPE_NB_CLASSIFIER), NULL);
    g_return_val_if_fail(pixels && format, NULL);
    return get_class(classifier)
        ->classify(classifier, pixels, width, height, stride, format, error);
}
