/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A long run with seeks, changes of caps and model swaps, after which memory, threads and
 * descriptors must be where they were, and GStreamer's leak tracer must have nothing.
 *
 *     soak [FRAMES [DEVICES]]      by default a million frames, on cpu,opencl
 */
#include "running.h"

#include <unistd.h>

/* Primes, so that the three come together in every order. */
#define SWAP_EVERY 101
#define CAPS_EVERY 307
#define SEEK_EVERY 503

/* What allocators and GStreamer's pool of threads may keep without its being a leak. */
#define SPARE_KILOBYTES 4096
#define SPARE_THREADS 2

typedef struct Usage {
    guint64 kilobytes;
    guint threads, descriptors;
} Usage;

/* Without the pages of libraries: the system takes those back, which would hide a leak. */
static Usage report_usage(guint64 frames)
{
    g_autofree char *pages = NULL;
    char *field;
    g_assert_true(g_file_get_contents("/proc/self/statm", &pages, NULL, NULL));
    g_ascii_strtoull(pages, &field, 10);
    const guint64 resident = g_ascii_strtoull(field, &field, 10);
    const guint64 from_files = g_ascii_strtoull(field, NULL, 10);
    const Usage usage = {(resident - from_files) * sysconf(_SC_PAGESIZE) / 1024,
                         nb_test_count_entries("/proc/self/task"),
                         nb_test_count_entries("/proc/self/fd")};
    g_print("%9" G_GUINT64_FORMAT " frames %8" G_GUINT64_FORMAT " kB %3u threads %3u descriptors\n",
            frames, usage.kilobytes, usage.threads, usage.descriptors);
    return usage;
}

static void disturb(NbTestPipeline *pipeline, guint64 frame, const char *const *models)
{
    static const char *const caps[] = {"video/x-raw,format=NV12,width=160,height=120",
                                       "video/x-raw,format=BGRx,width=99,height=75",
                                       "video/x-raw,format=I420,width=64,height=200"};
    if (frame % SWAP_EVERY == 0)
        g_object_set(nb_test_child(pipeline, "classifier"), "model", models[frame % 3], NULL);
    if (frame % CAPS_EVERY == 0) {
        /* A capsfilter that delays keeps all its old caps, until its mode changes. */
        GObject *size = G_OBJECT(nb_test_child(pipeline, "size"));
        gst_util_set_object_arg(size, "caps-change-mode", "immediate");
        gst_util_set_object_arg(size, "caps-change-mode", "delayed");
        gst_util_set_object_arg(size, "caps", caps[frame % 3]);
    }
    if (frame % SEEK_EVERY == 0)
        g_assert_true(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                              (gint64)(frame % 1000 * GST_SECOND)));
}

/* Whether usage at the end is that after the first fifth. */
static gboolean stays_flat(guint64 n_frames, const char *devices)
{
    const char *const models[] = {nb_test_model_file("three", NB_SCOPE_TILES, "dark,grey,bright"),
                                  nb_test_model_file("two", NB_SCOPE_TILES, "dark,light"),
                                  nb_test_model_file("whole", NB_SCOPE_WHOLE, "dark,light")};
    g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
        "videotestsrc pattern=ball ! capsfilter name=size ! "
        "nbclassify name=classifier model=%s device=%s split=fixed smoothing=0.2 novelty=0.01 ! "
        "nbregions ! nboverlay ! queue max-size-buffers=4 ! nbexport detail=full ! "
        "appsink name=out sync=false max-buffers=4",
        models[0], devices);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);

    Usage early = {0}, usage = {0};
    for (guint64 frame = 1; frame <= n_frames; frame++) {
        g_autoptr(GstBuffer) record = nb_test_pull(pipeline, "out");
        nb_assert_complaint(pipeline, GST_MESSAGE_ERROR, NULL);
        g_assert_nonnull(record);
        disturb(pipeline, frame, models);
        if (frame % (n_frames / 10) == 0)
            usage = report_usage(frame);
        if (frame == n_frames / 10 * 2)
            early = usage;
    }
    return usage.kilobytes <= early.kilobytes + SPARE_KILOBYTES &&
           usage.threads <= early.threads + SPARE_THREADS && usage.descriptors <= early.descriptors;
}

/* The registry keeps a plugin that was loaded by hand, and its factories, to the end. */
static void excuse_the_plugin(void)
{
    g_autoptr(GstPlugin) plugin = gst_registry_find_plugin(gst_registry_get(), "nbclassify");
    GList *factories = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "nbclassify");
    GST_OBJECT_FLAG_SET(plugin, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    for (const GList *factory = factories; factory; factory = factory->next)
        GST_OBJECT_FLAG_SET(factory->data, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_plugin_feature_list_free(factories);
}

static guint count_leaks(void)
{
    /* A stopped task's thread lets go of it a moment later, and the tracer would revive it. */
    gst_task_cleanup_all();
    excuse_the_plugin();
    g_autolist(GstTracer) tracers = gst_tracing_get_active_tracers();
    g_autoptr(GstStructure) live = NULL;
    g_assert_nonnull(tracers);
    g_signal_emit_by_name(tracers->data, "get-live-objects", &live);
    const GValue *objects = gst_structure_get_value(live, "live-objects-list");
    for (guint i = 0; i < gst_value_list_get_size(objects); i++) {
        g_autofree char *text = g_strdup_value_contents(gst_structure_get_value(
            gst_value_get_structure(gst_value_list_get_value(objects, i)), "object"));
        g_print("leaked: %s\n", text);
    }
    return gst_value_list_get_size(objects);
}

int main(int argc, char **argv)
{
    g_setenv("GST_TRACERS", "leaks", TRUE);
    nb_test_init(&argc, &argv);
    guint64 n_frames = 1000000;
    if (argc > 3 ||
        (argc > 1 && !g_ascii_string_to_unsigned(argv[1], 10, 10, G_MAXUINT64, &n_frames, NULL))) {
        g_printerr("usage: soak [FRAMES [DEVICES]]\n");
        return 2;
    }
    const gboolean flat = stays_flat(n_frames, argc > 2 ? argv[2] : "cpu,opencl");
    const guint leaks = count_leaks();
    g_print("usage %s; %u objects leaked\n", flat ? "is flat" : "GREW", leaks);
    nb_test_clean_up();
    return !flat || leaks > 0;
}
