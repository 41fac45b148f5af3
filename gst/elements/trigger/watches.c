/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows whether each class is present in each zone, and steadies the answer over time. */
#include "elements/trigger/watches.h"

#define PRESENT 0
#define ANOMALY_NAME "anomaly"

/* A watch outlives its zone or class, which then has no coverage, so every start gets its end. */
struct NbWatches {
    GPtrArray *all;    /* Of NbWatch, in the order of their start. */
    GHashTable *index; /* The same, as a set. */
    NbWatchFunc announce;
    gpointer data;
};

static guint hash_watch(gconstpointer data)
{
    const NbWatch *watch = data;

    /* Numbered names have hashes that lie close, so a small factor would make them collide. */
    return 0x9E3779B1U * g_str_hash(watch->class) + g_str_hash(watch->zone);
}

static gboolean watches_equal(gconstpointer a, gconstpointer b)
{
    const NbWatch *first = a, *second = b;

    return g_str_equal(first->class, second->class) && g_str_equal(first->zone, second->zone);
}

static void free_watch(gpointer data)
{
    NbWatch *watch = data;

    g_free(watch->class);
    g_free(watch->zone);
    g_free(watch);
}

NbWatches *nb_watches_new(NbWatchFunc announce, gpointer data)
{
    NbWatches *watches = g_new(NbWatches, 1);

    *watches = (NbWatches){g_ptr_array_new_with_free_func(free_watch),
                           g_hash_table_new(hash_watch, watches_equal), announce, data};
    return watches;
}

void nb_watches_free(NbWatches *watches)
{
    g_hash_table_unref(watches->index);
    g_ptr_array_unref(watches->all);
    g_free(watches);
}

gboolean nb_watches_anomaly(const char *class, const GstNbResult *result)
{
    return g_strcmp0(class, ANOMALY_NAME) == 0 && gst_nb_result_get_anomaly(result) >= 0 &&
           gst_nb_result_find_label(result, class) == GST_NB_LABEL_SKIPPED;
}

static void note(NbWatches *watches, const char *class, const char *zone, double coverage,
                 double anomaly)
{
    NbWatch *watch =
        g_hash_table_lookup(watches->index, &(NbWatch){(char *)class, .zone = (char *)zone});

    if (!watch) {
        watch = g_new(NbWatch, 1);
        *watch = (NbWatch){g_strdup(class), .zone = g_strdup(zone)};
        g_ptr_array_add(watches->all, watch);
        g_hash_table_add(watches->index, watch);
    }
    watch->coverage = MAX(watch->coverage, coverage);
    watch->anomaly = MAX(watch->anomaly, anomaly);
}

static void note_part(NbWatches *watches, const NbWatchRules *rules, const GstNbResult *part)
{
    const char *name = gst_nb_result_get_name(part), *zone = name ? name : "";
    const char *const *classes = gst_nb_result_get_classes(part);
    const double anomaly = gst_nb_result_get_anomaly(part);

    if (rules->zone && !g_str_equal(rules->zone, zone))
        return;
    if (rules->anomaly) {
        note(watches, rules->class, zone, anomaly > 1, anomaly);
        return;
    }
    if (rules->class) {
        int label = gst_nb_result_find_label(part, rules->class);

        note(watches, rules->class, zone, gst_nb_result_get_coverage(part, label), anomaly);
        return;
    }
    for (int label = 0; classes[label]; label++)
        note(watches, classes[label], zone, gst_nb_result_get_coverage(part, label), anomaly);
}

static void note_frame(NbWatches *watches, const NbWatchRules *rules, GstNbResult *result)
{
    if (rules->class && rules->zone)
        note(watches, rules->class, rules->zone, 0, 0);
    if (!gst_nb_result_has_regions(result))
        note_part(watches, rules, result);
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);

        note_part(watches, rules, region);
    }
}

gboolean nb_watches_update(NbWatches *watches, const NbWatchRules *rules, GstNbResult *result,
                           GstClockTime now)
{
    const gboolean known = !(rules->familiar_only && result && gst_nb_result_is_unfamiliar(result));
    gboolean any_active = FALSE;

    for (guint i = 0; i < watches->all->len; i++) {
        NbWatch *watch = watches->all->pdata[i];

        watch->coverage = watch->anomaly = 0;
    }
    if (result)
        note_frame(watches, rules, result);
    for (guint i = 0; i < watches->all->len; i++) {
        NbWatch *watch = watches->all->pdata[i];
        const int seen = watch->coverage > rules->above ? PRESENT : NB_STATE_ABSENT;

        if (!watch->announced)
            nb_state_set(&watch->state, known ? NB_STATE_ABSENT : NB_STATE_NOT_KNOWN, now);
        if (nb_state_update(&watch->state, &rules->patience, known ? seen : NB_STATE_NOT_KNOWN,
                            now) ||
            !watch->announced)
            watches->announce(watch, watches->data);
        watch->announced = TRUE;
        any_active |= watch->state.value == PRESENT;
    }
    return any_active;
}

void nb_watches_restart(NbWatches *watches)
{
    for (guint i = 0; i < watches->all->len; i++)
        ((NbWatch *)watches->all->pdata[i])->announced = FALSE;
}
