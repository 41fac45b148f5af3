/* What the elements that pass video on, and read or feed a classifier, have in common. */
#include "elements/filter.h"

#include "elements/elements.h"

void nb_add_video_pads(GstElementClass *class, GstCaps *caps)
{
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);
}

GParamSpec *nb_result_id_spec(void)
{
    return g_param_spec_string("result-id", "Result ID",
                               "Whose result to use (default: the last classifier's)", NULL,
                               NB_PARAM_PLAYING);
}
