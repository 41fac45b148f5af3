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

typedef struct Settings {
    char *output, *examples, *classes, *tile_size, *features;
    char *threshold, *novelty, *smoothing, *opacity;
    NbEngineOptions engine;
} Settings;

static void clear_settings(Settings *settings)
{
    char *texts[] = {settings->output,    settings->examples,  settings->classes,
                     settings->tile_size, settings->features,  settings->threshold,
                     settings->novelty,   settings->smoothing, settings->opacity};

    for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    nb_engine_options_clear(&settings->engine);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, clear_settings)

static GStrv parse(Settings *settings, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &settings->output, "The model to write", "MODEL"},
        {"classes", 0, 0, G_OPTION_ARG_FILENAME, &settings->classes,
         "The classes of the keys 1, 2 ... (default: class1, class2 ...)", "LIST"},
        {"examples", 0, 0, G_OPTION_ARG_FILENAME, &settings->examples,
         "Where examples are kept (default: NAME" EXAMPLES_ENDING " by the model)", "FILE"},
        {"tile-size", 0, 0, G_OPTION_ARG_STRING, &settings->tile_size,
         "A multiple of 8 (default: 32)", "PIXELS"},
        {"features", 0, 0, G_OPTION_ARG_STRING, &settings->features,
         "The feature sets, as for train (default: texture)", "LIST"},
        {"threshold", 0, 0, G_OPTION_ARG_STRING, &settings->threshold,
         "Leave tiles below this confidence uncoloured", "P"},
        {"novelty", 0, 0, G_OPTION_ARG_STRING, &settings->novelty,
         "Leave tiles that are like no example uncoloured; 0.01 is usual", "PART"},
        {"smoothing", 0, 0, G_OPTION_ARG_STRING, &settings->smoothing, "Steady the map over time",
         "SECONDS"},
        {"opacity", 0, 0, G_OPTION_ARG_STRING, &settings->opacity, "Of the map, from 0 to 1",
         "PART"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = nb_options_new(
        "INPUT -o MODEL",
        "Shows a camera, a video or images in a window. A number key picks a class, a drag marks "
        "an\n"
        "example of it, and the map follows. U takes one back, Space pauses, S saves, and Q saves\n"
        "and quits. The same command later goes on from the saved examples.",
        "  nbclassify teach yard.avi --classes grass,road,person -o yard.nbm\n"
        "  nbclassify teach /dev/video0 --classes belt,parcel -o belt.nbm",
        entries);

    nb_engine_options_add(&settings->engine, context);
    return nb_options_parse(context, argc, argv, 1, 1, error);
}

static gboolean check_outputs(Settings *settings, const char *input, GError **error)
{
    if (!settings->output)
        return nb_fail(error, NB_ERROR_USAGE, "say where to write the model, with -o MODEL");
    if (!settings->examples) {
        size_t stem = strlen(settings->output);

        if (g_str_has_suffix(settings->output, MODEL_EXTENSION))
            stem -= strlen(MODEL_EXTENSION);
        settings->examples = g_strdup_printf("%.*s" EXAMPLES_ENDING, (int)stem, settings->output);
    }

    g_autofree char *model = g_canonicalize_filename(settings->output, NULL);
    g_autofree char *examples = g_canonicalize_filename(settings->examples, NULL);
    g_autoptr(NbInputFiles) input_files = nb_input_files_new();

    /* Neither need exist yet, so their paths are compared. */
    if (g_str_equal(model, examples))
        return nb_fail(error, NB_ERROR_USAGE, "%s is named for two outputs", settings->output);
    nb_input_files_add(input_files, input);
    nb_input_files_add(input_files, settings->examples);
    if (!nb_check_output(input_files, settings->output, error))
        return FALSE;
    return nb_save_check(settings->output, error) && nb_save_check(settings->examples, error);
}

static gboolean set_number(GstElement *element, const char *name, const char *text, GError **error)
{
    const GParamSpecDouble *spec =
        G_PARAM_SPEC_DOUBLE(g_object_class_find_property(G_OBJECT_GET_CLASS(element), name));
    double value = spec->default_value;

    if (!nb_option_number(name, text, spec->minimum, spec->maximum, &value, error))
        return FALSE;
    g_object_set(element, name, value, NULL);
    return TRUE;
}

static gboolean check_classes(const char *list, GError **error)
{
    g_auto(GStrv) names = nb_class_list_parse(list);

    if (!names || nb_check_class_names(names, error))
        return TRUE;
    (*error)->code = NB_ERROR_USAGE;
    return FALSE;
}

static gboolean configure(const NbWindow *window, const Settings *settings, GError **error)
{
    NbRecipe recipe = NB_RECIPE_DEFAULT;
    gint64 tile_size = 0;

    if (!check_classes(settings->classes, error) ||
        !nb_option_integer("tile-size", settings->tile_size, NB_MIN_TILE_SIZE, NB_MAX_TILE_SIZE,
                           &tile_size, error) ||
        (tile_size && !nb_check_tile_size(tile_size, error)) ||
        (settings->features && !nb_recipe_parse_sets(&recipe, settings->features, error)))
        return FALSE;
    g_object_set(window->teach, "classes", settings->classes, "tile-size", (guint)tile_size,
                 "features", settings->features, "location", settings->output, "examples",
                 settings->examples, NULL);
    nb_engine_options_apply(&settings->engine, G_OBJECT(window->classify));
    return set_number(window->classify, "threshold", settings->threshold, error) &&
           set_number(window->classify, "novelty", settings->novelty, error) &&
           set_number(window->classify, "smoothing", settings->smoothing, error) &&
           set_number(window->overlay, "opacity", settings->opacity, error);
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
static gboolean conclude(NbWindow *window, const Settings *settings, GError **error)
{
    if (window->changed && !nb_window_save(window, error))
        return FALSE;
    if (window->changed || window->saved)
        nb_message("saved %s, and its examples in %s", settings->output, settings->examples);
    else if (window->position > 0)
        nb_message("nothing new was taught, so nothing was written");
    return TRUE;
}

gboolean nb_command_teach(int argc, char **argv, GError **error)
{
    g_auto(Settings) settings = {0};
    g_auto(GStrv) arguments = parse(&settings, argc, argv, error);
    g_autoptr(GPtrArray) inputs = nb_media_list_new();
    g_auto(NbWindow) window = {0};
    g_autoptr(GError) failure = NULL;

    if (!arguments || !check_outputs(&settings, arguments[0], error) ||
        !nb_window_init(&window, error) || !configure(&window, &settings, error) ||
        !list_pictures(inputs, arguments[0], error))
        return FALSE;

    g_autoptr(NbReel) reel = nb_reel_new(inputs);

    nb_catch_interrupts();
    if (nb_window_run(&window, reel, error))
        return conclude(&window, &settings, error);
    if (window.changed && !conclude(&window, &settings, &failure))
        nb_message("%s", failure->message);
    return FALSE;
}
