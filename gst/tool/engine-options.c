/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the device options into NbEngineParams. */
#include "tool/engine-options.h"

#include "tool/options.h"
#include "tool/print.h"

#define MAX_THREADS 1024
#define DEFAULT_DEVICE_SHARE 0.5

static void print_warning(const char *message, gpointer data)
{
    nb_message("%s", message);
}

static gboolean fill_params(GOptionContext *context, GOptionGroup *group, gpointer data,
                            GError **error)
{
    NbEngineOptions *options = data;
    gint64 n_threads = 0;
    int split = NB_SPLIT_LEARNED, memory = NB_MEMORY_AUTO;
    double share = DEFAULT_DEVICE_SHARE;

    if (!nb_option_integer("n-threads", options->n_threads, 0, MAX_THREADS, &n_threads, error) ||
        !nb_option_choice("split", options->split, nb_split_names, &split, error) ||
        !nb_option_number("device-share", options->device_share, 0, 1, &share, error) ||
        !nb_option_choice("memory", options->memory, nb_memory_names, &memory, error))
        return FALSE;
    options->params = (NbEngineParams){
        .devices = options->device,
        .n_threads = (guint)n_threads,
        .split = (NbSplitMode)split,
        .device_share = share,
        .memory = (NbMemory)memory,
        .warn = print_warning,
    };
    return TRUE;
}

void nb_engine_options_add(NbEngineOptions *options, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"device", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->device,
         "auto (default), or a comma list of cpu, opencl and opencl:N", "LIST"},
        {"n-threads", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->n_threads,
         "CPU threads; 0 (default) is all that the process may use", "N"},
        {"split", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->split,
         "How devices share the work: learned (default), two-phase or fixed", "METHOD"},
        {"device-share", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->device_share,
         "With --split fixed, OpenCL's part of the work (default 0.5)", "PART"},
        {"memory", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->memory,
         "OpenCL memory: auto (default), svm-fine, svm-coarse or buffer", "KIND"},
        G_OPTION_ENTRY_NULL,
    };

    nb_options_add(context, entries);
    nb_options_add_check(context, "engine", fill_params, options);
}

void nb_engine_options_apply(const NbEngineOptions *options, GObject *element)
{
    const NbEngineParams *params = &options->params;

    if (params->devices)
        g_object_set(element, "device", params->devices, NULL);
    g_object_set(element, "n-threads", params->n_threads, "split", params->split, "device-share",
                 params->device_share, "memory", params->memory, NULL);
}
