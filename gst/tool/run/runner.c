/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins the classifier to the records, the pictures and the statistics. */
#include "tool/run/runner.h"

#include "tool/gstreamer.h"
#include "tool/harness.h"
#include "tool/json.h"
#include "tool/paths.h"
#include "tool/run/events.h"
#include "tool/sources/inputs.h"
#include "video/events.h"

#include <time.h>

struct NbRunner {
    const NbRunSettings *settings;
    NbHarness *classifier, *exporter;
    NbRecords records;
    NbPictures *pictures;
    NbEvents *events; /* If there are any, the exporter only knows the format. */
    gboolean has_frames;

    NbDecodingStats decoding;
    GstClockTime started, writing;
};

static gboolean make_elements(NbRunner *runner, GError **error)
{
    const NbRunSettings *settings = runner->settings;

    if (!(runner->classifier =
              nb_properties_make_harness(settings->properties, "nbclassify", error)) ||
        !(runner->exporter = nb_properties_make_harness(settings->properties, "nbexport", error)))
        return FALSE;
    g_object_set(nb_harness_get(runner->classifier, "nbclassify"), "model", settings->model, NULL);
    if (settings->output && nb_path_has_extension(settings->output, "|csv|") &&
        !nb_properties_get(settings->properties, "format"))
        gst_util_set_object_arg(nb_harness_get(runner->exporter, "nbexport"), "format", "csv");
    return TRUE;
}

static gboolean writes_csv(NbRunner *runner)
{
    g_auto(GValue) format = G_VALUE_INIT;

    g_object_get_property(nb_harness_get(runner->exporter, "nbexport"), "format", &format);
    g_autofree char *name = gst_value_serialize(&format);

    return g_str_equal(name, "csv");
}

NbRunner *nb_runner_new(const NbRunSettings *settings, GError **error)
{
    NbRunner *runner = g_new0(NbRunner, 1);

    runner->settings = settings;
    runner->started = gst_util_get_timestamp();
    runner->records.path = settings->output;
    if (nb_gst_load_plugin(error) && make_elements(runner, error))
        runner->pictures = nb_pictures_new(settings, error);
    if (runner->pictures && settings->events.wanted)
        runner->events =
            nb_events_new(settings, writes_csv(runner), &runner->records, runner->pictures);
    if (runner->pictures && nb_harness_start(runner->classifier, error) &&
        nb_harness_start(runner->exporter, error))
        return runner;
    nb_runner_close(runner, NULL);
    return NULL;
}

void nb_runner_resume(NbRunner *runner, guint input, guint64 frame)
{
    const NbMedia *media = runner->settings->inputs->pdata[input];

    nb_harness_send(runner->classifier, nb_source_event_new(media->name, frame));
    nb_harness_send(runner->exporter, nb_source_event_new(media->name, frame));
}

void nb_runner_lose(NbRunner *runner)
{
    if (runner->events)
        nb_events_lose(runner->events);
}

void nb_runner_skip(NbRunner *runner, guint64 frame)
{
    nb_harness_send(runner->classifier, nb_skip_event_new(frame));
}

NbDecodingStats *nb_runner_get_decoding(NbRunner *runner)
{
    return &runner->decoding;
}

gboolean nb_runner_begin(NbRunner *runner, guint input, gboolean live, GError **error)
{
    const NbMedia *media = runner->settings->inputs->pdata[input];

    nb_runner_resume(runner, input, 0);
    if (runner->events)
        nb_events_begin(runner->events, media->name, live);
    return nb_pictures_begin(runner->pictures, input, live, error);
}

static gboolean export(NbRunner *runner, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    if (runner->events)
        return nb_events_add(runner->events, caps, buffer, error);
    gboolean written = nb_harness_push(runner->exporter, caps, gst_buffer_ref(buffer), error);
    GstBuffer *record;

    while (written && (record = nb_harness_pop(runner->exporter))) {
        GstMapInfo map;

        gst_buffer_map(record, &map, GST_MAP_READ);
        written = nb_records_write(&runner->records, (const char *)map.data, map.size, error);
        gst_buffer_unmap(record, &map);
        gst_buffer_unref(record);
    }
    return written;
}

gboolean nb_runner_add(NbRunner *runner, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    if (!nb_harness_push(runner->classifier, caps, buffer, error))
        return FALSE;

    g_autoptr(GstBuffer) classified = nb_harness_pop(runner->classifier);
    const GstClockTime started = gst_util_get_timestamp();
    const gboolean written =
        export(runner, caps, classified, error) &&
        nb_pictures_add(runner->pictures, caps, g_steal_pointer(&classified), error);

    runner->has_frames = TRUE;
    runner->writing += gst_util_get_timestamp() - started;
    return written;
}

static void set_seconds(GstStructure *stats, const char *name, GstClockTime time)
{
    gst_structure_set(stats, name, G_TYPE_DOUBLE, (double)time / GST_SECOND, NULL);
}

static gboolean save_stats(NbRunner *runner, GError **error)
{
    g_autoptr(GstStructure) stats = NULL;

    if (!runner->settings->stats || !runner->has_frames)
        return TRUE;
    g_object_get(nb_harness_get(runner->classifier, "nbclassify"), "stats", &stats, NULL);
    gst_structure_set(stats, "decoder", G_TYPE_STRING, runner->decoding.decoder, "decoded",
                      G_TYPE_UINT64, runner->decoding.decoded, "damaged", G_TYPE_UINT64,
                      runner->decoding.damaged, NULL);
    set_seconds(stats, "decoding-seconds", runner->decoding.time);
    set_seconds(stats, "writing-seconds", runner->writing);
    set_seconds(stats, "wall-seconds", gst_util_get_timestamp() - runner->started);
    set_seconds(stats, "cpu-seconds", gst_util_uint64_scale(clock(), GST_SECOND, CLOCKS_PER_SEC));
    return nb_stats_save(stats, runner->settings->stats, error);
}

gboolean nb_runner_close(NbRunner *runner, GError **error)
{
    gboolean closed = !runner->events || nb_events_close(runner->events, error);

    closed = nb_records_close(&runner->records, closed ? error : NULL) && closed;
    if (runner->pictures)
        closed = nb_pictures_close(runner->pictures, closed ? error : NULL) && closed;
    closed = save_stats(runner, closed ? error : NULL) && closed;
    nb_harness_free(runner->exporter);
    nb_harness_free(runner->classifier);
    g_free(runner);
    return closed;
}
