/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading, checking and describing recipes. */
#include "model/recipe.h"

#include <string.h>

static const char *const scope_names[] = {[NB_SCOPE_TILES] = "tiles", [NB_SCOPE_WHOLE] = "whole"};

gboolean nb_recipe_parse_scope(NbRecipe *recipe, const char *text, GError **error)
{
    for (guint scope = 0; scope < G_N_ELEMENTS(scope_names); scope++) {
        if (g_ascii_strcasecmp(text, scope_names[scope]) == 0) {
            recipe->scope = scope;
            return TRUE;
        }
    }
    return nb_fail(error, NB_ERROR_USAGE, "the scope is \"%s\", not tiles or whole", text);
}

gboolean nb_recipe_parse_blocks(NbRecipe *recipe, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    guint64 columns, rows;

    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[0]), 10, 1, G_MAXINT, &columns, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 1, G_MAXINT, &rows, NULL))
        return nb_fail(error, NB_ERROR_USAGE,
                       "the blocks are \"%s\", not columns and rows such as 4x4", text);
    recipe->block_columns = columns;
    recipe->block_rows = rows;
    return TRUE;
}

static char *join_set_names(guint sets, const char *separator)
{
    GString *names = g_string_new(NULL);

    for (guint set = 0; set < NB_N_SETS; set++) {
        if (sets & 1U << set)
            g_string_append_printf(names, "%s%s", names->len ? separator : "",
                                   nb_extractors[set].name);
    }
    return g_string_free(names, FALSE);
}

gboolean nb_recipe_parse_sets(NbRecipe *recipe, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(text, ", ", -1);
    g_autofree char *known = join_set_names(G_MAXUINT, ", ");
    guint sets = 0;

    for (char **name = names; *name; name++) {
        guint set = 0;

        if (**name == '\0')
            continue;
        while (set < NB_N_SETS && g_ascii_strcasecmp(*name, nb_extractors[set].name) != 0)
            set++;
        if (set == NB_N_SETS)
            return nb_fail(error, NB_ERROR_USAGE, "there is no feature set \"%s\"; choose from %s",
                           *name, known);
        sets |= 1U << set;
    }
    if (!sets)
        return nb_fail(error, NB_ERROR_USAGE, "no feature set is named; choose from %s", known);
    recipe->sets = sets;
    return TRUE;
}

const char *nb_recipe_scope_name(const NbRecipe *recipe)
{
    return scope_names[recipe->scope];
}

char *nb_recipe_set_names(const NbRecipe *recipe)
{
    return join_set_names(recipe->sets, ",");
}

gboolean nb_check_tile_size(gint64 tile_size, GError **error)
{
    if (tile_size < NB_MIN_TILE_SIZE || tile_size > NB_MAX_TILE_SIZE || tile_size % 8 != 0)
        return nb_fail(error, NB_ERROR_USAGE,
                       "the tile size is %" G_GINT64_FORMAT ", not a multiple of 8 from %d to %d",
                       tile_size, NB_MIN_TILE_SIZE, NB_MAX_TILE_SIZE);
    return TRUE;
}

gboolean nb_recipe_check(const NbRecipe *recipe, GError **error)
{
    const guint64 n_blocks = (guint64)recipe->block_columns * recipe->block_rows;

    if (!recipe->sets)
        return nb_fail(error, NB_ERROR_INVALID,
                       "the features did not come from pictures, so no picture can be measured");
    if (recipe->scope == NB_SCOPE_TILES && !nb_check_tile_size(recipe->tile_size, error))
        return FALSE;
    for (guint set = 0; set < NB_N_SETS && recipe->scope == NB_SCOPE_WHOLE; set++) {
        if (recipe->sets & 1U << set && nb_extractors[set].margin)
            return nb_fail(error, NB_ERROR_USAGE,
                           "the feature set %s looks at the tiles around, so it needs scope tiles",
                           nb_extractors[set].name);
    }
    if (n_blocks == 0)
        return nb_fail(error, NB_ERROR_USAGE, "a sample needs at least one block");
    if (n_blocks > NB_MAX_FEATURES || nb_recipe_n_features(recipe) > NB_MAX_FEATURES)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "%ux%u blocks are past the limit of %d features of a sample",
                       recipe->block_columns, recipe->block_rows, NB_MAX_FEATURES);
    return TRUE;
}

NbMeasuring nb_recipe_measuring(const NbRecipe *recipe)
{
    const NbExtractor *extractors[NB_N_SETS];

    for (guint set = 0; set < NB_N_SETS; set++)
        extractors[set] = recipe->sets & 1U << set ? &nb_extractors[set] : NULL;
    return nb_measuring(extractors, (int)recipe->block_columns, (int)recipe->block_rows);
}

guint nb_recipe_n_features(const NbRecipe *recipe)
{
    return nb_recipe_measuring(recipe).n_features;
}

gboolean nb_recipe_equal(const NbRecipe *a, const NbRecipe *b)
{
    if (!a->sets || !b->sets)
        return a->sets == b->sets;
    return a->scope == b->scope && a->sets == b->sets && a->block_columns == b->block_columns &&
           a->block_rows == b->block_rows && nb_levels_equal(&a->levels, &b->levels) &&
           (a->scope == NB_SCOPE_WHOLE || a->tile_size == b->tile_size);
}
