/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options that label sources, and those that make a recipe. */
#include "tool/sources/source-options.h"

#include "tool/options.h"
#include "tool/sources/augment.h"
#include "tool/sources/groups.h"

void nb_source_options_add(NbSourceOptions *options, GOptionContext *context)
{
    /* A label is taken as a file's name is, so that no locale can refuse it. */
    const GOptionEntry entries[] = {
        {"regions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&options->regions,
         "Examples: CSV (label,x,y,width,height), COCO JSON, or a folder of labelme JSON", "FILE"},
        {"masks", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&options->masks,
         "A folder of masks, with names such as NAME.png or NAME_mask.png", "DIR"},
        {"classes", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&options->classes,
         "The masks' classes: one name per line, or a table of names with values or colours",
         "FILE"},
        {"label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&options->labels,
         "The class of everything in the source", "NAME"},
        G_OPTION_ENTRY_NULL,
    };

    nb_options_add(context, entries);
    nb_level_options_add(&options->levels, context);
}

static gboolean fill_network(NbRecipe *recipe, const NbRecipeText *text, GError **error)
{
    if (text->network && !text->features)
        recipe->sets = 0;
    if (text->scale && recipe->scope == NB_SCOPE_WHOLE)
        return nb_fail(error, NB_ERROR_USAGE,
                       "--scale is for tiles; with --scope whole, give --size");
    if (text->size && recipe->scope == NB_SCOPE_TILES)
        return nb_fail(error, NB_ERROR_USAGE,
                       "--size needs --scope whole; for tiles, give --scale");
    return (!text->network || nb_recipe_load_network(recipe, text->network, error)) &&
           (!text->scale || nb_recipe_parse_scale(recipe, text->scale, error)) &&
           (!text->size || nb_recipe_parse_size(recipe, text->size, error)) &&
           (!text->depth || nb_recipe_parse_depth(recipe, text->depth, error));
}

static gboolean fill_recipe(GOptionContext *context, GOptionGroup *group, gpointer data,
                            GError **error)
{
    NbSourceOptions *options = data;
    const NbRecipeText *text = &options->typed;
    NbRecipe *recipe = &options->recipe;
    gint64 tile_size = recipe->tile_size, seed = 0;

    if ((text->scope && !nb_recipe_parse_scope(recipe, text->scope, error)) ||
        !nb_option_integer("tile-size", text->tile_size, NB_MIN_TILE_SIZE, NB_MAX_TILE_SIZE,
                           &tile_size, error) ||
        !nb_check_tile_size(tile_size, error) ||
        (text->blocks && !nb_recipe_parse_blocks(recipe, text->blocks, error)) ||
        (text->features && !nb_recipe_parse_sets(recipe, text->features, error)) ||
        !fill_network(recipe, text, error) ||
        !nb_level_options_apply(&options->levels, &recipe->levels, error) ||
        (text->augment && !nb_augment_parse(text->augment, &options->augment, error)) ||
        (text->group && !nb_check_group_pattern(text->group, error)) ||
        !nb_option_integer("seed", text->seed, 0, G_MAXINT64, &seed, error))
        return FALSE;
    recipe->tile_size = (guint)tile_size;
    options->recipe_given =
        text->scope || text->tile_size || text->blocks || text->features || text->network;
    options->recipe_given |= options->levels.range || options->levels.bands;
    options->finds_range = !options->levels.range;
    options->seed = seed;
    return TRUE;
}

void nb_recipe_options_add(NbSourceOptions *options, GOptionContext *context)
{
    NbRecipeText *text = &options->typed;
    const GOptionEntry entries[] = {
        {"scope", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->scope,
         "What gets a label: tiles (default), or whole pictures and regions", "SCOPE"},
        {"tile-size", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->tile_size,
         "A tile's side in pixels, a multiple of 8 (default 32)", "N"},
        {"blocks", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->blocks,
         "Cut each sample into columns and rows, and measure each block (default 1x1)", "CxR"},
        {"features", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->features,
         "What to measure: texture (default), detail, net, net-large, context, position, gradient, "
         "mean, mode",
         "LIST"},
        {"scale", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->scale,
         "Scale the picture for the network: 2, 1 (default), 0.5 or 0.25", "S"},
        {"size", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->size,
         "With --scope whole, resize each sample to NxN for the network (default: the examples' "
         "size, up to " G_STRINGIFY(NB_DEFAULT_SIZE) ")",
         "N"},
        {"depth", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->depth,
         "The network's layer that gives the features: early, late (default) or a number", "LAYER"},
        {"network", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&text->network,
         "A network's weights, to use in place of the shipped ones", "FILE"},
        {"augment", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->augment,
         "Add altered copies: flip, shift, light, night, codec (for use on video)", "LIST"},
        {"group", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&text->group,
         "When measuring accuracy, keep files together whose paths give the same match, such as a "
         "date",
         "REGEX"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, (gpointer)&text->seed,
         "The same sources and seed give the same result (default 0)", "N"},
        G_OPTION_ENTRY_NULL,
    };

    nb_options_add(context, entries);
    nb_options_add_check(context, "recipe", fill_recipe, options);
}
