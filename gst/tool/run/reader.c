/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads each input's frames into the runner. */
#include "tool/run/run.h"

#include "model/model.h"
#include "tool/image-sample.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/run/runner.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"

typedef struct Reader {
    const NbRunSettings *settings;
    NbRunner *runner;
    NbStillQueue *stills;
    NbProgress *progress;
    NbRasterOptions options;
    NbStretcher *stretcher;

    guint input;
    GError *input_error; /* Why this input ended early. Other errors end the run. */
    gboolean live;
    gint64 n_frames;
    guint64 next_number; /* As the runner counts. */
} Reader;

static const NbMedia *current(const Reader *reader)
{
    return reader->settings->inputs->pdata[reader->input];
}

/* Takes the buffer out of the sample, so that the overlay can draw on it without a copy. */
static gboolean pass_on(const Reader *reader, GstSample *sample, GError **error)
{
    GstBuffer *buffer = gst_buffer_ref(gst_sample_get_buffer(sample));

    gst_sample_set_buffer(sample, NULL);
    return nb_runner_add(reader->runner, gst_sample_get_caps(sample), buffer, error);
}

static gboolean read_still(Reader *reader, GError **error)
{
    NbDecodingStats *stats = nb_runner_get_decoding(reader->runner);
    const GstClockTime started = gst_util_get_timestamp();
    g_autoptr(NbImage) image = nb_still_queue_next(reader->stills, &reader->input_error);

    stats->time += gst_util_get_timestamp() - started;
    stats->decoded += image != NULL;
    if (!image)
        return TRUE;
    if (!nb_runner_begin(reader->runner, reader->input, FALSE, error))
        return FALSE;

    g_autoptr(GstSample) sample = nb_image_to_sample(nb_image_ref(image));

    if (pass_on(reader, sample, error))
        return TRUE;
    if (!image->scene || !image->scene->failed)
        return FALSE;
    /* A scene is read as it is classified. */
    g_propagate_prefixed_error(&reader->input_error, g_steal_pointer(error),
                               "%s: ", current(reader)->name);
    return TRUE;
}

static void show_frames(const Reader *reader, const NbFeed *feed)
{
    char note[64];

    if (reader->settings->inputs->len > 1) {
        g_snprintf(note, sizeof note, "frame %" G_GINT64_FORMAT, reader->n_frames);
        nb_progress_update(reader->progress, reader->input, note);
        return;
    }

    /* Asking the pipeline costs more than a small frame does. */
    if (reader->n_frames % 64 == 1) {
        const double part = nb_feed_progress(feed);

        nb_progress_set_total(reader->progress,
                              part > 0 ? (guint64)((double)reader->n_frames / part) : 0);
    }
    nb_progress_update(reader->progress, reader->n_frames, NULL);
}

static gboolean begin_video(Reader *reader, GError **error)
{
    if (reader->live && reader->input + 1 < reader->settings->inputs->len)
        nb_message("%s is live, and the inputs after it wait until it ends; to watch several "
                   "sources, start a run for each",
                   current(reader)->name);
    if (nb_levels_have_bands(&reader->options.levels))
        nb_message("%s: bands cannot be chosen in a video, so it is read as it is",
                   current(reader)->name);
    reader->next_number = 0;
    return nb_runner_begin(reader->runner, reader->input, reader->live, error);
}

static gboolean add_frame(Reader *reader, GstSample *sample, GError **error)
{
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    const guint64 number = GST_BUFFER_OFFSET(buffer);

    if (reader->n_frames++ == 0 && !begin_video(reader, error))
        return FALSE;
    if (GST_BUFFER_IS_DISCONT(buffer))
        nb_runner_resume(reader->runner, reader->input, number);
    else if (number != reader->next_number)
        nb_runner_skip(reader->runner, number);
    reader->next_number = number + 1;
    return pass_on(reader, sample, error);
}

static void note_loss(const GError *cause, gpointer runner)
{
    nb_runner_lose(runner);
}

static gboolean read_video(Reader *reader, GError **error)
{
    NbFeedParams params = reader->settings->feed;

    params.video.stats = nb_runner_get_decoding(reader->runner);
    params.video.data = reader->runner;
    params.on_loss = note_loss;
    g_autoptr(NbFeed) feed = nb_feed_new(current(reader)->location, &params);

    for (reader->n_frames = 0; reader->n_frames < reader->settings->max_frames;) {
        g_autoptr(GstSample) sample = nb_feed_next(feed, &reader->input_error);

        reader->live = nb_feed_is_live(feed);
        if (!sample)
            break;
        sample = nb_sample_stretch(sample, &reader->options.levels, &reader->stretcher);
        if (!add_frame(reader, sample, error))
            return FALSE;
        show_frames(reader, feed);
    }
    return TRUE;
}

/* One bad file in a folder is to be expected; one that was asked for by name is a failure. */
static gboolean read_inputs(Reader *reader, GError **error)
{
    const guint n_inputs = reader->settings->inputs->len;
    guint n_unreadable = 0;
    gboolean failed = FALSE;

    for (; reader->input < n_inputs && !nb_interrupted(); reader->input++) {
        reader->live = FALSE;
        if (!(current(reader)->kind == NB_MEDIA_STILL ? read_still : read_video)(reader, error))
            return FALSE;
        if (reader->input_error && n_inputs == 1) {
            g_propagate_error(error, g_steal_pointer(&reader->input_error));
            return FALSE;
        }
        if (reader->input_error) {
            nb_message("%s", reader->input_error->message);
            g_clear_error(&reader->input_error);
            n_unreadable++;
            failed |= !g_hash_table_contains(reader->settings->listed, current(reader));
        }
        if (n_inputs > 1)
            nb_progress_update(reader->progress, reader->input + 1, NULL);
    }

    /* It is how a live source is meant to end, but a script must not take half a job for all. */
    if (nb_interrupted() && !(reader->live && reader->input == n_inputs))
        return nb_fail(error, NB_ERROR_FAILED, "interrupted; the results so far are kept");
    if (failed || n_unreadable == n_inputs)
        return nb_fail(error, NB_ERROR_INVALID, "%u of %u inputs could not be read", n_unreadable,
                       n_inputs);
    if (n_unreadable)
        nb_message("passed over %u of %u inputs, which could not be read", n_unreadable, n_inputs);
    return TRUE;
}

static gboolean choose_reading(const NbRunSettings *settings, NbRasterOptions *options,
                               GError **error)
{
    g_autoptr(NbModel) model = nb_model_load(settings->model, error);

    if (!model)
        return FALSE;
    *options = (NbRasterOptions){model->recipe.levels,
                                 settings->overlay ? NB_LARGE_PREVIEW : NB_LARGE_SCENE};
    return nb_level_options_apply(&settings->levels, &options->levels, error);
}

gboolean nb_run_pictures(const NbRunSettings *settings, GError **error)
{
    const GPtrArray *inputs = settings->inputs;
    g_autofree const char **paths = g_new(const char *, inputs->len);
    Reader reader = {.settings = settings, .runner = nb_runner_new(settings, error)};
    guint n_stills = 0;

    if (!reader.runner)
        return FALSE;
    if (!choose_reading(settings, &reader.options, error)) {
        nb_runner_close(reader.runner, NULL);
        return FALSE;
    }
    for (guint i = 0; i < inputs->len; i++) {
        const NbMedia *media = inputs->pdata[i];

        if (media->kind == NB_MEDIA_STILL)
            paths[n_stills++] = media->location;
    }
    nb_catch_interrupts();
    reader.stills = nb_still_queue_new(paths, n_stills, &reader.options,
                                       nb_properties_engine(settings->properties)->n_threads);
    reader.progress = inputs->len > 1 ? nb_progress_new("Classifying", "inputs", inputs->len)
                                      : nb_progress_new("Classifying", "frames", 0);

    const gboolean done = read_inputs(&reader, error);
    g_clear_error(&reader.input_error);
    nb_progress_free(reader.progress);
    g_free(reader.stretcher);
    nb_still_queue_free(reader.stills);
    return nb_runner_close(reader.runner, done ? error : NULL) && done;
}
