/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Labels pictures that lie in memory, with no pipeline. */
#pragma once

#include "result.h"

G_BEGIN_DECLS

/**
 * GstNbClassifier:
 *
 * It has the properties of the nbclassify element, but for `stats`, and gives that element's
 * results. Its pictures count as one stream, for which two more properties stand in for the caps:
 * `colorimetry` and `frame-rate`.
 *
 * Any thread may use it, and calls take turns. A property that cannot be set keeps its old value,
 * and the next gst_nb_classifier_classify() fails with the reason.
 *
 * Since: 0.2
 */
typedef struct _GstNbClassifier GstNbClassifier;

#define GST_TYPE_NB_CLASSIFIER (gst_nb_classifier_get_type())
GST_NB_API GType gst_nb_classifier_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNbClassifier, g_object_unref)

/**
 * gst_nb_classifier_new:
 * @model: (type filename): a model's path, or a shipped model's name
 * @error: where to say why the model or the nbclassify plugin could not be loaded
 *
 * Calls gst_init() if the program has not.
 *
 * Returns: (transfer full): a classifier, for g_object_unref(); or %NULL
 *
 * Since: 0.2
 */
GST_NB_API GstNbClassifier *gst_nb_classifier_new(const gchar *model, GError **error);

/**
 * gst_nb_classifier_classify:
 * @classifier: a classifier
 * @pixels: the picture, which is only read during the call. Its last row needs no padding.
 * @width: in pixels
 * @height: in pixels
 * @stride: bytes from one row to the next, or 0 if rows have no padding
 * @format: GStreamer's name for it, such as "RGB", "BGR", "GRAY8" or "NV12"
 * @error: where to say what is wrong with the picture or the properties
 *
 * Each further plane follows the last row of the one before, with the same stride; or with half of
 * it, rounded up to whole samples, if it has one component at half the width, as in I420.
 *
 * Returns: (transfer full): the result, or %NULL
 *
 * Since: 0.2
 */
GST_NB_API GstNbResult *gst_nb_classifier_classify(GstNbClassifier *classifier, GBytes *pixels,
                                                   gint width, gint height, gint stride,
                                                   const gchar *format, GError **error);

G_END_DECLS
