/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What nbclassify's `stats` and `run --stats` report. */
#include "video/stats.h"

#define STEPS (1U << NB_STATS_STEP_BITS)

/* As a float has it: an exponent, and the leading bits. */
static guint get_bucket(GstClockTime time)
{
    guint shift = 0;
    while (time >> shift >= 2 * STEPS)
        shift++;
    return MIN(shift * STEPS + (time >> shift), NB_STATS_BUCKETS - 1);
}

static GstClockTime get_bucket_middle(guint bucket)
{
    const guint shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    return ((GstClockTime)(2 * (bucket - shift * STEPS) + 1) << shift) / 2;
}

void nb_stats_add_classified(NbStats *stats, GstClockTime time, const NbEngineStats *engine)
{
    stats->classified++;
    stats->total_time += time;
    stats->longest_time = MAX(stats->longest_time, time);
    stats->buckets[get_bucket(time)]++;
    stats->engine = *engine;
}

static double to_seconds(GstClockTime time)
{
    return (double)time / GST_SECOND;
}

static double get_percentile(const NbStats *stats, guint percent)
{
    const guint64 rank = (stats->classified * percent + 99) / 100;
    guint bucket = 0;
    for (guint64 seen = stats->buckets[0]; seen < rank; seen += stats->buckets[bucket])
        bucket++;
    return to_seconds(MIN(get_bucket_middle(bucket), stats->longest_time));
}

void nb_stats_set_devices(GstStructure *fields, const NbEngineStats *engine)
{
    GValue devices = G_VALUE_INIT;
    gst_value_array_init(&devices, engine->n_devices);
    for (const NbDeviceStats *at = engine->devices; at < engine->devices + engine->n_devices;
         at++) {
        GstStructure *device = gst_structure_new("device", "name", G_TYPE_STRING, at->name,
                                                 "samples", G_TYPE_UINT64, at->samples, NULL);
        if (at->memory)
            gst_structure_set(device, "memory", G_TYPE_STRING, at->memory, NULL);
        gst_structure_set(device, "seconds", G_TYPE_DOUBLE, at->seconds, "share", G_TYPE_DOUBLE,
                          at->share, "dropped", G_TYPE_BOOLEAN, at->dropped, NULL);

        GValue value = G_VALUE_INIT;
        g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), device);
        gst_value_array_append_and_take_value(&devices, &value);
    }
    gst_structure_take_value(fields, "devices", &devices);
}

GstStructure *nb_stats_to_structure(const NbStats *stats)
{
    GstStructure *fields = gst_structure_new_empty("nbclassify-stats");
    gst_structure_set(fields, "frames", G_TYPE_UINT64, stats->classified + stats->reused, NULL);
    nb_stats_set_devices(fields, &stats->engine);
    gst_structure_set(fields, "classified", G_TYPE_UINT64, stats->classified, NULL);
    gst_structure_set(fields, "late", G_TYPE_UINT64, stats->late, NULL);
    gst_structure_set(fields, "threads", G_TYPE_UINT, stats->engine.n_threads, NULL);
    gst_structure_set(fields, "seconds", G_TYPE_DOUBLE, to_seconds(stats->total_time), NULL);
    gst_structure_set(fields, "latency-p50", G_TYPE_DOUBLE, get_percentile(stats, 50), NULL);
    gst_structure_set(fields, "latency-p90", G_TYPE_DOUBLE, get_percentile(stats, 90), NULL);
    gst_structure_set(fields, "latency-p99", G_TYPE_DOUBLE, get_percentile(stats, 99), NULL);
    gst_structure_set(fields, "latency-max", G_TYPE_DOUBLE, to_seconds(stats->longest_time), NULL);
    return fields;
}
