/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The lifetimes of legends and views, which both the library and its builders need. */
#include "meta/layout.h"

NbLegend *nb_legend_ref(NbLegend *legend)
{
    return g_atomic_rc_box_acquire(legend);
}

static void clear_legend(gpointer data)
{
    NbLegend *legend = data;
    g_free(legend->id);
    g_free(legend->model);
    g_strfreev(legend->classes);
    g_strfreev(legend->devices);
    g_free(legend->quoted_model);
    g_strfreev(legend->quoted_names);
}

void nb_legend_unref(NbLegend *legend)
{
    g_atomic_rc_box_release_full(legend, clear_legend);
}

GstNbResult *nb_result_new_view(GstNbResult *result)
{
    GstNbResult *view = g_new(GstNbResult, 1);
    /* Field by field, as other threads may be changing the count of references. */
    *view = (GstNbResult){
        .owner = gst_nb_result_ref(result->owner ? result->owner : result),
        .legend = result->legend,
        .stamp = result->stamp,
        .map = result->map,
        .frame_width = result->frame_width,
        .frame_height = result->frame_height,
        .part = result->part,
        .regions = result->regions,
        .n_regions = result->n_regions,
    };
    g_atomic_ref_count_init(&view->references);
    return view;
}
