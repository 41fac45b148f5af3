/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify run: classifies images, videos, streams and files of numbers. */
#include "tool/run/run.h"
#include "base/save.h"
#include "tool/commands.h"
#include "tool/options.h"
#include "tool/paths.h"
#include "tool/run/encoder.h"
#include "tool/run/events.h"
#include "tool/sources/encode.h"
#include "tool/sources/inputs.h"

#include <math.h>

#define MAX_RECONNECT_SECONDS 1e9
#define MIN_FPS 1e-6
#define MAX_FPS 1000

static const char summary[] =
    "Classifies each INPUT: an image, a video, a folder of these, a URI such as rtsp://... or\n"
    "v4l2:///dev/video0, or a LIBSVM data file. MODEL is a file or a shipped model's name.\n"
    "Writes a JSON object a frame, or for a data file a label a line.";

static const char examples[] =
    "  nbclassify run yard.nbm yard.avi --overlay labelled.mp4 -o results.jsonl\n"
    "  nbclassify run landcover photos --detail summary -o coverage.csv --maps maps\n"
    "  nbclassify run bays.nbm rtsp://camera/stream --zones bays.csv --emit changes\n"
    "  nbclassify run gate.nbm archive --fps 1 --emit events --min-duration 5 --snapshots seen\n";

static void clear_settings(NbRunSettings *settings)
{
    g_ptr_array_unref(settings->inputs);
    g_hash_table_unref(settings->listed);
    g_hash_table_unref(settings->input_files);
    g_free(settings->properties);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbRunSettings, clear_settings)

static gboolean list_inputs(NbRunSettings *settings, char *const *arguments, GError **error)
{
    for (; *arguments; arguments++) {
        const gboolean is_folder = g_file_test(*arguments, G_FILE_TEST_IS_DIR);
        const guint first = settings->inputs->len;

        if (!nb_media_list_add(settings->inputs, *arguments, error))
            return FALSE;
        for (guint i = first; i < settings->inputs->len; i++) {
            NbMedia *media = settings->inputs->pdata[i];

            nb_input_files_add(settings->input_files, media->location);
            if (is_folder)
                g_hash_table_add(settings->listed, media);
        }
    }
    nb_input_files_add(settings->input_files, settings->model);
    nb_input_files_add(settings->input_files, nb_properties_get(settings->properties, "zones"));
    return TRUE;
}

static gboolean check_overlay(NbRunSettings *settings, GError **error)
{
    const char *path = settings->overlay;
    const char *drawing_option = nb_properties_any(settings->properties, "nboverlay");
    const gboolean suits_maps =
        !g_strcmp0(drawing_option, "colours") || !g_strcmp0(drawing_option, "edges");

    if (!path && drawing_option && !(suits_maps && settings->maps))
        return nb_fail(error, NB_ERROR_USAGE, "--%s needs --overlay%s", drawing_option,
                       suits_maps ? " or --maps" : "");
    if (!path)
        return TRUE;

    const gboolean is_file = nb_still_can_write(path) || nb_encoder_can_write(path);
    const gboolean several = settings->inputs->len > 1 || g_hash_table_size(settings->listed) > 0;
    settings->overlay_is_folder = !is_file || g_file_test(path, G_FILE_TEST_IS_DIR);
    if (settings->inputs->len > 1 && !settings->overlay_is_folder)
        return nb_fail(error, NB_ERROR_USAGE, "with %u inputs, --overlay must be a folder, not %s",
                       settings->inputs->len, path);
    if (!several && !is_file && *nb_path_extension(path) && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return nb_fail(error, NB_ERROR_USAGE,
                       "--overlay %s: the extension is not one of png, jpg, bmp, tif, mp4, mov, "
                       "mkv, webm, avi and ts; end a folder's name with /",
                       path);
    return TRUE;
}

static gboolean check_outputs(NbRunSettings *settings, GError **error)
{
    const char *const paths[] = {settings->output, settings->stats, settings->overlay,
                                 settings->maps,   settings->crops, settings->events.snapshots};

    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (paths[i] && !*paths[i])
            return nb_fail(error, NB_ERROR_USAGE, "an output's name is empty");
        for (gsize j = 0; paths[i] && j < i; j++) {
            if (g_strcmp0(paths[i], paths[j]) == 0 && !g_str_has_prefix(paths[i], "/dev/"))
                return nb_fail(error, NB_ERROR_USAGE, "%s is named for two outputs", paths[i]);
        }
        if (!nb_check_output(settings->input_files, paths[i], error))
            return FALSE;
    }
    return check_overlay(settings, error) &&
           (!settings->stats || nb_save_check(settings->stats, error));
}

/* The name of a given option that means nothing for files of numbers, or NULL. */
static const char *find_picture_option(const NbRunSettings *settings)
{
    static const char *const properties[] = {
        "zones",     "smoothing",    "inference-interval", "change-threshold",
        "tile-size", "probabilities"};

    if (settings->overlay || settings->maps || settings->crops)
        return settings->overlay ? "overlay" : settings->maps ? "maps" : "crops";
    if (settings->levels.range || settings->levels.bands)
        return settings->levels.range ? "range" : "bands";
    if (settings->max_frames < G_MAXINT64)
        return "frames";
    if (settings->feed.video.rate.fps > 0 || settings->feed.video.rate.keyframes)
        return settings->feed.video.rate.keyframes ? "keyframes" : "fps";
    for (gsize i = 0; i < G_N_ELEMENTS(properties); i++) {
        if (nb_properties_get(settings->properties, properties[i]))
            return properties[i];
    }
    return nb_properties_any(settings->properties, "nbexport");
}

static gboolean run(const NbRunSettings *settings, GError **error)
{
    const NbMedia *first = settings->inputs->pdata[0];

    for (guint i = 1; i < settings->inputs->len; i++) {
        const NbMedia *media = settings->inputs->pdata[i];

        if (nb_media_is_numbers(media) != nb_media_is_numbers(first))
            return nb_fail(error, NB_ERROR_USAGE,
                           "%s and %s cannot be run together: one is pictures, one numbers",
                           first->name, media->name);
    }
    if (!nb_media_is_numbers(first))
        return nb_run_pictures(settings, error);
    const char *option = find_picture_option(settings);

    if (option)
        return nb_fail(error, NB_ERROR_USAGE,
                       "--%s is for pictures; %s holds numbers, which give a label a line", option,
                       first->name);
    return nb_run_numbers(settings, error);
}

gboolean nb_command_run(int argc, char **argv, GError **error)
{
    g_auto(NbRunSettings) settings = {
        .inputs = nb_media_list_new(),
        .listed = g_hash_table_new(NULL, NULL),
        .input_files = nb_input_files_new(),
        .max_frames = G_MAXINT64,
        .feed.reconnect_seconds = INFINITY,
    };
    const char *frames = NULL, *fps = NULL, *reconnect = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&settings.output,
         "Write the results here, not to standard output", "FILE"},
        {"stats", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&settings.stats,
         "Write times and each device's share as JSON", "FILE"},
        {"overlay", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&settings.overlay,
         "Draw the labels: an image, a video, or a folder for several inputs", "PATH"},
        {"maps", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&settings.maps,
         "Write each frame's labels as a palette PNG, or a GeoTIFF's as a GeoTIFF", "DIR"},
        {"crops", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&settings.crops,
         "Write each zone's picture, in a folder named by its label", "DIR"},
        {"frames", 0, 0, G_OPTION_ARG_STRING, (gpointer)&frames, "Stop each input after N frames",
         "N"},
        {"fps", 0, 0, G_OPTION_ARG_STRING, (gpointer)&fps,
         "Classify at most F frames per second of video; a snapshot URL is fetched at this rate",
         "F"},
        {"keyframes", 0, 0, G_OPTION_ARG_NONE, &settings.feed.video.rate.keyframes,
         "Decode only key frames", NULL},
        {"reconnect", 0, 0, G_OPTION_ARG_STRING, (gpointer)&reconnect,
         "How long to retry a camera that is off or lost (default: a lost one for ever, no retry "
         "at the start)",
         "SECONDS"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context =
        nb_options_new("MODEL INPUT...", summary, examples, entries);

    nb_level_options_add(&settings.levels, context);
    settings.properties = nb_properties_new(context);
    nb_event_options_add(&settings.events, context);
    g_auto(GStrv) arguments = nb_options_parse(context, argc, argv, 2, G_MAXUINT, error);
    if (!arguments)
        return FALSE;
    settings.model = arguments[0];
    settings.feed.wait_at_start = reconnect != NULL;
    return nb_option_integer("frames", frames, 1, G_MAXINT64, &settings.max_frames, error) &&
           nb_option_number("reconnect", reconnect, 0, MAX_RECONNECT_SECONDS,
                            &settings.feed.reconnect_seconds, error) &&
           nb_option_number("fps", fps, MIN_FPS, MAX_FPS, &settings.feed.video.rate.fps, error) &&
           nb_event_options_check(&settings.events, settings.properties, error) &&
           list_inputs(&settings, arguments + 1, error) && check_outputs(&settings, error) &&
           run(&settings, error);
}
