/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify teach: a window on a camera or a file, in which examples are dragged over. */
#include "base/save.h"
#include "model/names.h"
#include "model/recipe.h"
#include "tool/commands.h"
#include "tool/engine-options.h"
#include "tool/options.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/sources/inputs.h"
#include "tool/teach/window.h"

#include <string.h>

#define MODEL_EXTENSION ".nbm"
#define EXAMPLES_ENDING ".examples.csv"

typedef struct Options {
    const char *output, *examples, *classes, *tile_size, *features, *scale, *network;
    const char *threshold, *novelty, *smoothing, *opacity;
    NbEngineOptions engine;
} Options;

static GStrv parse(Options *options, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output, "The model to write", "MODEL"},
        {"classes", 0, 0, G_OPTION_ARG_FILENAME, &options->classes,
         "The classes that the keys 1, 2 ... pick (default: class1, class2 ...)", "LIST"},
        {"examples", 0, 0, G_OPTION_ARG_FILENAME, &options->examples,
         "Where to keep the examples (default: NAME" EXAMPLES_ENDING " beside the model)", "FILE"},
        {"tile-size", 0, 0, G_OPTION_ARG_STRING, &options->tile_size,
         "A tile's side, a multiple of 8 (default: 32)", "PIXELS"},
        {"features", 0, 0, G_OPTION_ARG_STRING, &options->features,
         "As for train: texture (default) is fastest; net still works when the light changes",
         "LIST"},
        {"scale", 0, 0, G_OPTION_ARG_STRING, &options->scale,
         "Scale the picture for the network: 2, 1 (default), 0.5 or 0.25", "S"},
        {"network", 0, 0, G_OPTION_ARG_FILENAME, &options->network,
         "A network's weights, to use in place of the shipped ones", "FILE"},
        {"threshold", 0, 0, G_OPTION_ARG_STRING, &options->threshold,
         "Leave tiles below this confidence uncoloured", "P"},
        {"novelty", 0, 0, G_OPTION_ARG_STRING, &options->novelty,
         "Leave unusual tiles uncoloured; 0.01 is usual", "PART"},
        {"smoothing", 0, 0, G_OPTION_ARG_STRING, &options->smoothing, "Steady the map over time",
         "SECONDS"},
        {"opacity", 0, 0, G_OPTION_ARG_STRING, &options->opacity,
         "The opacity of the colours, from 0 to 1", "PART"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = nb_options_new(
        "INPUT -o MODEL",
        "Shows a camera, a video or images in a window. A number key picks a class, a drag marks "
        "an\n"
        "example of it, and the map follows. U takes one back, Space pauses, and Q quits. Each\n"
        "change is saved at once, and the same command later goes on from there.",
        "  nbclassify teach yard.avi --classes grass,road,person -o yard.nbm\n"
        "  nbclassify teach /dev/video0 --classes belt,parcel -o belt.nbm",
        entries);

    nb_engine_options_add(&options->engine, context);
    return nb_options_parse(context, argc, argv, 1, 1, error);
}

static gboolean check_outputs(Options *options, const char *input, GError **error)
{
    if (!options->output)
        return nb_fail(error, NB_ERROR_USAGE, "say where to write the model, with -o MODEL");
    if (!options->examples) {
        size_t stem = strlen(options->output);

        if (g_str_has_suffix(options->output, MODEL_EXTENSION))
            stem -= strlen(MODEL_EXTENSION);
        g_autofree char *path = g_strdup_printf("%.*s" EXAMPLES_ENDING, (int)stem, options->output);

        options->examples = g_intern_string(path);
    }

    g_autofree char *model = g_canonicalize_filename(options->output, NULL);
    g_autofree char *examples = g_canonicalize_filename(options->examples, NULL);
    g_autoptr(NbInputFiles) input_files = nb_input_files_new();

    /* Neither need exist yet, so their paths are compared. */
    if (g_str_equal(model, examples))
        return nb_fail(error, NB_ERROR_USAGE, "%s is named for two outputs", options->output);
    nb_input_files_add(input_files, input);
    nb_input_files_add(input_files, options->network);
    nb_input_files_add(input_files, options->examples);
    if (!nb_check_output(input_files, options->output, error))
        return FALSE;
    return nb_save_check(options->output, error) && nb_save_check(options->examples, error);
}

static gboolean check_classes(const char *list, GError **error)
{
    g_auto(GStrv) names = nb_class_list_parse(list);

    if (!names || nb_check_class_names(names, error))
        return TRUE;
    (*error)->code = NB_ERROR_USAGE;
    return FALSE;
}

static gboolean configure(const NbWindow *window, const Options *options, GError **error)
{
    GObject *classify = G_OBJECT(window->classify);
    NbRecipe recipe = NB_RECIPE_DEFAULT;
    gint64 tile_size = 0;

    if (!check_classes(options->classes, error) ||
        !nb_option_integer("tile-size", options->tile_size, NB_MIN_TILE_SIZE, NB_MAX_TILE_SIZE,
                           &tile_size, error) ||
        (tile_size && !nb_check_tile_size(tile_size, error)) ||
        (options->features && !nb_recipe_parse_sets(&recipe, options->features, error)) ||
        (options->scale && !nb_recipe_parse_scale(&recipe, options->scale, error)) ||
        (options->network && !nb_recipe_load_network(&recipe, options->network, error)))
        return FALSE;
    g_object_set(window->teach, "classes", options->classes, "tile-size", (guint)tile_size,
                 "features", options->features, "scale", (double)recipe.scale, "network",
                 options->network, "location", options->output, "examples", options->examples,
                 "autosave", TRUE, NULL);
    nb_engine_options_apply(&options->engine, classify);
    return nb_option_property("threshold", options->threshold, classify, error) &&
           nb_option_property("novelty", options->novelty, classify, error) &&
           nb_option_property("smoothing", options->smoothing, classify, error) &&
           nb_option_property("opacity", options->opacity, G_OBJECT(window->overlay), error);
}

static gboolean list_pictures(GPtrArray *inputs, const char *input, GError **error)
{
    if (!nb_media_list_add(inputs, input, error))
        return FALSE;

    const NbMedia *first = inputs->pdata[0];

    if (nb_media_is_numbers(first))
        return nb_fail(error, NB_ERROR_INVALID, "%s holds numbers, and teach needs pictures",
                       first->name);
    return TRUE;
}

/* Whatever ended the session, what was taught is kept. */
static gboolean save_changes(NbWindow *window, const Options *options, GError **error)
{
    if (!nb_window_save(window, error))
        return FALSE;
    if (window->changed)
        nb_message("saved %s, and its examples in %s", options->output, options->examples);
    else if (window->position > 0)
        nb_message("nothing new was taught, so nothing was written");
    return TRUE;
}

gboolean nb_command_teach(int argc, char **argv, GError **error)
{
    Options options = {0};
    g_auto(GStrv) arguments = parse(&options, argc, argv, error);
    g_autoptr(GPtrArray) inputs = nb_media_list_new();
    g_auto(NbWindow) window = {0};
    g_autoptr(GError) failure = NULL;

    if (!arguments || !check_outputs(&options, arguments[0], error) ||
        !nb_window_init(&window, error) || !configure(&window, &options, error) ||
        !list_pictures(inputs, arguments[0], error))
        return FALSE;

    nb_catch_interrupts();
    if (nb_window_run(&window, inputs, error))
        return save_changes(&window, &options, error);
    if (window.changed && !save_changes(&window, &options, &failure))
        nb_message("%s", failure->message);
    return FALSE;
}
