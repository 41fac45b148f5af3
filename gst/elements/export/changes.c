/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks the frames that are worth a record under emit=changes. */
#include "elements/export/changes.h"

#include <string.h>

void nb_changes_clear(NbChanges *changes)
{
    if (changes->labels)
        g_string_free(g_steal_pointer(&changes->labels), TRUE);
}

/* With its terminator, which no name can hold. */
static void append_name(GString *labels, const char *name)
{
    g_string_append_len(labels, name, (gssize)strlen(name) + 1);
}

/* By name, so that a new model with the same verdicts is no change. */
static GString *list_labels(GstNbResult *result)
{
    GString *labels = g_string_new(NULL);
    append_name(labels, gst_nb_result_get_label_name(result, gst_nb_result_get_label(result)));
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);
        append_name(labels, gst_nb_result_get_name(region));
        append_name(labels, gst_nb_result_get_label_name(region, gst_nb_result_get_label(region)));
    }
    return labels;
}

gboolean nb_changes_pick(NbChanges *changes, GstNbResult *result, double heartbeat)
{
    const GstClockTime pts = gst_nb_result_get_pts(result);
    const GstClockTime time = GST_CLOCK_TIME_IS_VALID(pts) ? pts : gst_util_get_timestamp();
    const double silence =
        (double)(MAX(time, changes->time) - MIN(time, changes->time)) / GST_SECOND;
    g_autoptr(GString) labels = list_labels(result);
    if (changes->labels && g_string_equal(labels, changes->labels) &&
        (heartbeat == 0 || silence < heartbeat))
        return FALSE;
    nb_changes_clear(changes);
    *changes = (NbChanges){g_steal_pointer(&labels), time};
    return TRUE;
}
