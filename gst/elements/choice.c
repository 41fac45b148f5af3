/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which of a frame's results an element reads and which of its classes, and what it says if they
 * are not there. */
#include "elements/choice.h"

#include "elements/elements.h"
#include "elements/marks.h"
#include "meta/meta.h"

void nb_choice_clear(NbChoice *choice)
{
    g_clear_pointer(&choice->result_id, g_free);
    g_clear_pointer(&choice->classes, g_strfreev);
}

GstNbResult *nb_choice_read(NbChoice *choice, GstElement *element, GstBuffer *buffer,
                            GStrv *classes)
{
    GST_OBJECT_LOCK(element);
    GstNbResult *result = gst_buffer_get_nb_result(buffer, choice->result_id);
    *classes = nb_means_all_classes(choice->classes, result) ? NULL : g_strdupv(choice->classes);
    GST_OBJECT_UNLOCK(element);

    if (result)
        nb_warn_of_missing_class(element, *classes, buffer, result, &choice->warned_of_class);
    else
        nb_warn_of_missing_result(element, buffer, &choice->warned_of_result);
    return result;
}

GParamSpec *nb_result_id_spec(void)
{
    return g_param_spec_string("result-id", "Result ID",
                               "Whose result to use (default: the last classifier's)", NULL,
                               NB_PARAM_PLAYING);
}

gboolean nb_means_all_classes(char *const *names, const GstNbResult *result)
{
    return names && g_strcmp0(names[0], "all") == 0 && !names[1] &&
           (!result || gst_nb_result_find_label(result, "all") == GST_NB_LABEL_SKIPPED);
}

char *nb_find_missing_class(char *const *names, const GstNbResult *result)
{
    for (; names && *names; names++) {
        if (gst_nb_result_find_label(result, *names) != GST_NB_LABEL_SKIPPED)
            continue;

        g_autofree char *known = g_strjoinv(", ", (char **)gst_nb_result_get_classes(result));

        return g_strdup_printf("the model has no class \"%s\"; choose from %s, unknown", *names,
                               known);
    }
    return NULL;
}

static void warn(GstElement *element, const char *complaint, gboolean *warned)
{
    GST_ELEMENT_WARNING(element, RESOURCE, SETTINGS, ("%s", complaint), (NULL));
    *warned = TRUE;
}

void nb_warn_of_missing_class(GstElement *element, char *const *names, GstBuffer *buffer,
                              const GstNbResult *result, gboolean *warned)
{
    if (*warned || nb_buffer_get_marks(buffer))
        return;

    g_autofree char *complaint = nb_find_missing_class(names, result);

    if (complaint)
        warn(element, complaint, warned);
}

void nb_warn_of_missing_result(GstElement *element, GstBuffer *buffer, gboolean *warned)
{
    if (*warned || nb_buffer_get_marks(buffer))
        return;

    g_autoptr(GstNbResult) latest = gst_buffer_get_nb_result(buffer, NULL);
    g_autofree char *complaint =
        latest
            ? g_strdup_printf("no result has this result-id; the frame's latest is \"%s\"",
                              gst_nb_result_get_id(latest))
            : g_strdup("Frames come with no result: put nbclassify upstream, and nothing between "
                       "that drops metadata, as videoflip and videocrop may");

    warn(element, complaint, warned);
}
