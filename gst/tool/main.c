/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The nbclassify command: finds the subcommand and runs it. */
#include "base/error.h"
#include "config.h"
#include "tool/commands.h"
#include "tool/print.h"
#include "tool/program.h"

typedef struct Command {
    const char *name;
    NbCommandFunc *run;
    const char *job;
} Command;

/* In the order of --help. */
static const Command commands[] = {
    {"train", nb_command_train, "Fit a model to labelled examples"},
    {"features", nb_command_features, "Measure labelled examples into a file"},
    {"tune", nb_command_tune, "Search for the best settings of rbf, and fit a model"},
    {"teach", nb_command_teach, "Teach a model by pointing at a picture in a window"},
    {"eval", nb_command_eval, "Measure a model on labelled examples"},
    {"run", nb_command_run, "Classify images, videos and streams"},
    {"serve", nb_command_serve, "Watch cameras, taught in a browser, for Home Assistant"},
    {"info", nb_command_info, "Show what a model is"},
    {"convert", nb_command_convert, "Convert an rbf model to or from LIBSVM's form"},
    {"devices", nb_command_devices, "List the CPU and the OpenCL devices"},
    {"bench", nb_command_bench, "Time the element on this machine"},
    {NULL, NULL, NULL},
};

static void print_help(void)
{
    nb_print("Usage:\n  nbclassify COMMAND [OPTION...] [ARGUMENT...]\n\n"
             "Labels every tile of an image or a video, with a model taught from examples.\n\n"
             "Commands:\n");
    for (const Command *command = commands; command->name; command++)
        nb_print("  %-10s%s\n", command->name, command->job);
    nb_print("\nExamples:\n"
             "  nbclassify train yard.avi --regions yard.csv -o yard.nbm\n"
             "  nbclassify run yard.nbm yard.avi --overlay labelled.mp4 -o results.jsonl\n\n"
             "\"nbclassify COMMAND --help\" lists a command's options.\n");
}

static gboolean run_command(int argc, char **argv, GError **error)
{
    for (const Command *command = commands; command->name; command++) {
        if (g_str_equal(argv[0], command->name)) {
            g_autofree char *name = g_strconcat("nbclassify ", command->name, NULL);

            g_set_prgname(name);
            return command->run(argc, argv, error);
        }
    }
    return nb_fail(error, NB_ERROR_USAGE, "\"%s\" is not a command", argv[0]);
}

static gboolean dispatch(int argc, char **argv, GError **error)
{
    if (argc < 1)
        return nb_fail(error, NB_ERROR_USAGE, "a command is needed");
    if (g_str_equal(argv[0], "help") && argc > 1)
        return run_command(2, (char *[]){argv[1], "--help", NULL}, error);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0]))
        print_help();
    else if (g_str_equal(argv[0], "--version"))
        nb_print("nbclassify %s\n", NB_VERSION);
    else
        return run_command(argc, argv, error);
    return TRUE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    g_set_prgname("nbclassify");
    nb_program_start();
    dispatch(argc - 1, argv + 1, &error);
    return (int)nb_program_finish(error);
}
