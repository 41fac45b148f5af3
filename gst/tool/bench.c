/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify bench: times the element on this machine. */
#include "tool/bench/bench.h"
#include "base/save.h"
#include "compute/devices.h"
#include "tool/bench/workload.h"
#include "tool/commands.h"
#include "tool/gstreamer.h"
#include "tool/json.h"
#include "tool/options.h"
#include "tool/print.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"

#include <glib/gstdio.h>

typedef struct Options {
    char *input, *seconds, *only, *plot, *device, *n_threads, *memory;
    gboolean json;
} Options;

static const char *const suite_names[] = {"frame", "scaling", "streams", "split", NULL};
static NbSuiteFunc *const suites[] = {nb_bench_frame, nb_bench_scaling, nb_bench_streams,
                                      nb_bench_split};

static void bench_clear(NbBench *bench)
{
    g_autoptr(GDir) folder = bench->folder ? g_dir_open(bench->folder, 0, NULL) : NULL;

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(bench->folder, name, NULL);

        g_remove(path);
    }
    if (folder)
        g_rmdir(bench->folder);
    g_free(bench->folder);
    g_clear_pointer(&bench->image, nb_image_unref);
    g_clear_object(&bench->json);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbBench, bench_clear)

static NbImage *read_picture(const char *input, GError **error)
{
    g_autoptr(NbVideo) video = NULL;
    const NbPicture *frame;

    if (!input)
        return nb_bench_generate_picture();
    if (nb_still_has_extension(input))
        return nb_still_read(input, NULL, error);
    video = nb_video_open(input, error);
    frame = video ? nb_video_next(video, error) : NULL;
    return frame ? nb_image_copy(frame) : NULL;
}

static gboolean prepare(NbBench *bench, const Options *options, GError **error)
{
    gint64 n_threads = 0;
    int memory = NB_MEMORY_AUTO;

    bench->seconds = 0.5;
    if (!nb_option_number("seconds", options->seconds, 0.001, 600, &bench->seconds, error) ||
        !nb_option_integer("n-threads", options->n_threads, 0, NB_MAX_THREADS, &n_threads, error) ||
        !nb_option_choice("memory", options->memory, nb_memory_names, &memory, error) ||
        (options->plot && !nb_save_check(options->plot, error)) || !nb_gst_load_plugin(error))
        return FALSE;
    bench->n_threads = n_threads;
    bench->memory = nb_memory_names[memory];
    bench->only = options->only;
    bench->plot = options->plot;
    bench->json = options->json ? json_builder_new() : NULL;
    bench->image = read_picture(options->input, error);
    bench->folder = bench->image ? g_dir_make_tmp("nbclassify-XXXXXX", error) : NULL;
    return bench->folder != NULL;
}

/* The OpenCL device for `split`: the one named, or else the first that is no CPU, or the first. */
static const NbDeviceInfo *choose_device(const char *name, GError **error)
{
    g_autoptr(GPtrArray) automatic = nb_devices_find("auto", NULL);
    g_autoptr(GPtrArray) named = nb_devices_find(name ? name : "opencl", error);
    const NbDeviceInfo *device = !named                        ? NULL
                                 : !name && automatic->len > 1 ? automatic->pdata[1]
                                                               : named->pdata[named->len - 1];

    if (device && !device->thread) {
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE,
                    "the suite split needs an OpenCL device, not %s", name);
        return NULL;
    }
    return device;
}

static void describe(const NbBench *bench, const NbDeviceInfo *device, const char *input)
{
    g_autoptr(GPtrArray) found = nb_devices_find("cpu", NULL);
    const NbDeviceInfo *cpu = found->pdata[0];
    const guint n_threads = bench->n_threads ? bench->n_threads : cpu->n_units;

    if (!bench->json) {
        nb_print("CPU:     %s, %s, %u threads\n", cpu->description, cpu->platform, n_threads);
        if (device)
            nb_print("Device:  %s, %s\n", device->description, device->platform);
        nb_print("Picture: %s\n", input ? input : "generated");
        return;
    }
    nb_json_begin_object(bench->json, NULL);
    nb_json_add_string(bench->json, "cpu", cpu->description);
    nb_json_add_string(bench->json, "instruction_set", cpu->platform);
    nb_json_add_int(bench->json, "threads", n_threads);
    if (device)
        nb_json_add_string(bench->json, "device", device->description);
    nb_json_add_string(bench->json, "picture", input ? input : "generated");
    nb_json_begin_array(bench->json, "results");
}

static gboolean run_suite(int suite, const Options *options, GError **error)
{
    g_auto(NbBench) bench = {0};
    const NbDeviceInfo *device = NULL;

    if (suites[suite] == nb_bench_split) {
        device = choose_device(options->device, error);
        if (!device)
            return FALSE;
        bench.device = device->name;
        bench.has_gpu = device->automatic;
    } else if (options->plot) {
        return nb_fail(error, NB_ERROR_USAGE, "only the suite split draws a plot");
    }
    if (!prepare(&bench, options, error))
        return FALSE;
    describe(&bench, device, options->input);
    if (!suites[suite](&bench, error))
        return FALSE;
    if (bench.json) {
        json_builder_end_array(bench.json);
        json_builder_end_object(bench.json);
        nb_json_print(bench.json);
    }
    return TRUE;
}

gboolean nb_command_bench(int argc, char **argv, GError **error)
{
    Options options = {0};
    const GOptionEntry entries[] = {
        {"input", 0, 0, G_OPTION_ARG_FILENAME, &options.input,
         "An image or video to make the frames of (default: a generated picture)", "FILE"},
        {"seconds", 0, 0, G_OPTION_ARG_STRING, &options.seconds,
         "How long to measure each figure (default: 0.5)", "S"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &options.only,
         "Only the cases whose names match, with * and ?", "PATTERN"},
        {"n-threads", 0, 0, G_OPTION_ARG_STRING, &options.n_threads,
         "CPU threads, in all suites but frame (default: all)", "N"},
        {"device", 0, 0, G_OPTION_ARG_STRING, &options.device,
         "For split: the OpenCL device (default: the first, GPUs before others)", "opencl:N"},
        {"memory", 0, 0, G_OPTION_ARG_STRING, &options.memory,
         "For split: auto, svm-fine, svm-coarse or buffer", "KIND"},
        {"plot", 'o', 0, G_OPTION_ARG_FILENAME, &options.plot, "For split: draw the sweeps",
         "FILE.svg"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = nb_options_new(
        "[SUITE]",
        "Times the element on this machine. The suites:\n"
        "  frame    a 1080p frame on one thread, in copies of the frame (the default)\n"
        "  scaling  sizes from 320x240 to 8K, on one thread, two and all\n"
        "  streams  64 streams at once against one\n"
        "  split    the CPU and an OpenCL device, alone and under every split",
        "  nbclassify bench --input yard.avi\n  nbclassify bench split --only '1080p*' --plot "
        "sweep.svg",
        entries);
    g_auto(GStrv) arguments = nb_options_parse(context, argc, argv, 0, 1, error);
    int suite = 0;

    if (!arguments)
        return FALSE;
    if (!nb_option_choice("suite", arguments[0], suite_names, &suite, NULL))
        return nb_fail(error, NB_ERROR_USAGE,
                       "there is no suite \"%s\"; choose frame, scaling, streams or split",
                       arguments[0]);
    return run_suite(suite, &options, error);
}
