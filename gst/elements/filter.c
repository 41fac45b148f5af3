/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which of a frame's results an element reads and which of its classes, and what it says if they
 * are not there. */
#include "elements/filter.h"

#include "compute/devices.h"
#include "elements/marks.h"
#include "elements/properties.h"
#include "meta/meta.h"

gboolean nb_names_select_all(char *const *names, gboolean wildcard_is_a_name)
{
    return !names || (!wildcard_is_a_name && g_strcmp0(names[0], NB_WILDCARD) == 0 && !names[1]);
}

GParamSpec *nb_result_id_spec(void)
{
    return g_param_spec_string("result-id", "Result ID",
                               "Whose result to use (default: the last classifier's)", NULL,
                               NB_PARAM_PLAYING);
}

GParamSpec *nb_edges_spec(gboolean by_default)
{
    return g_param_spec_boolean("edges", "Edges", "Follow the picture's edges, not the tiles'",
                                by_default, NB_PARAM_PLAYING);
}

GParamSpec *nb_edge_threads_spec(void)
{
    return g_param_spec_uint("n-threads", "Threads",
                             "CPU threads that find a frame's edges, the streaming thread "
                             "included; 0 is all that the process may use",
                             0, NB_MAX_THREADS, 0, NB_PARAM_READY);
}

static gboolean has_class(const GstNbResult *result, const char *name)
{
    return result && gst_nb_result_find_label(result, name) != GST_NB_LABEL_SKIPPED;
}

char *nb_describe_missing_class(const char *name, const GstNbResult *result)
{
    if (!name || has_class(result, name))
        return NULL;

    g_autofree char *known = g_strjoinv(", ", (char **)gst_nb_result_get_classes(result));

    return g_strdup_printf("the model has no class \"%s\"; choose from %s, unknown", name, known);
}

static char *describe_missing_result(GstBuffer *buffer)
{
    g_autoptr(GstNbResult) latest = gst_buffer_get_nb_result(buffer, NULL);

    if (latest)
        return g_strdup_printf("no result has this result-id; the frame's latest is \"%s\"",
                               gst_nb_result_get_id(latest));
    return g_strdup("Frames come with no result: put nbclassify upstream, and nothing between "
                    "that drops metadata, as videoflip, videocrop, videobox and deinterlace may. "
                    "After a compositor, set result-id");
}

/* NULL if nothing is missing that has not been warned of. */
static char *find_warning(struct NbFilterWarnings *warnings, GstBuffer *buffer,
                          const GstNbResult *result, char *const *classes)
{
    if (!result && !warnings->had_no_result) {
        warnings->had_no_result = TRUE;
        return describe_missing_result(buffer);
    }
    if (!result || !classes || warnings->caller_checks_classes)
        return NULL;
    while (*classes && has_class(result, *classes))
        classes++;
    if (!*classes || g_quark_from_string(*classes) == warnings->missing_class)
        return NULL;
    warnings->missing_class = g_quark_from_string(*classes);
    return nb_describe_missing_class(*classes, result);
}

GstNbResult *nb_result_filter_read(NbResultFilter *filter, GstElement *element, GstBuffer *buffer,
                                   GStrv *classes)
{
    GST_OBJECT_LOCK(element);
    GstNbResult *result = gst_buffer_get_nb_result(buffer, filter->result_id);
    const gboolean all = nb_names_select_all(filter->classes, has_class(result, NB_WILDCARD));
    *classes = all ? NULL : g_strdupv(filter->classes);
    GST_OBJECT_UNLOCK(element);

    g_autofree char *warning = nb_buffer_get_marks(buffer)
                                   ? NULL
                                   : find_warning(&filter->warnings, buffer, result, *classes);

    if (warning)
        GST_ELEMENT_WARNING(element, RESOURCE, SETTINGS, ("%s", warning), (NULL));
    return result;
}
