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

gboolean nb_parse_set_names(const char *text, guint *parsed, GError **error)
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
    *parsed = sets;
    return TRUE;
}

static NbSet network_set(const NbRecipe *recipe)
{
    return recipe->sets & 1U << NB_SET_NET ? NB_SET_NET : NB_SET_NET_LARGE;
}

gboolean nb_recipe_parse_sets(NbRecipe *recipe, const char *text, GError **error)
{
    if (!nb_parse_set_names(text, &recipe->sets, error))
        return FALSE;
    if (!(recipe->sets & NB_NETWORK_SETS))
        return TRUE;
    recipe->network = nb_network_load_shipped(nb_extractors[network_set(recipe)].name, error);
    return recipe->network != NULL;
}

gboolean nb_recipe_load_network(NbRecipe *recipe, const char *path, GError **error)
{
    recipe->sets |= recipe->sets & NB_NETWORK_SETS ? 0 : 1U << NB_SET_NET;
    recipe->network = nb_network_load(path, error);
    return recipe->network != NULL;
}

gboolean nb_recipe_parse_scale(NbRecipe *recipe, const char *text, GError **error)
{
    char *end;
    const double scale = g_ascii_strtod(text, &end);

    if (*end || (scale != 0.25 && scale != 0.5 && scale != 1 && scale != 2))
        return nb_fail(error, NB_ERROR_USAGE, "the scale is \"%s\", not 2, 1, 0.5 or 0.25", text);
    recipe->scale = (float)scale;
    return TRUE;
}

gboolean nb_recipe_parse_size(NbRecipe *recipe, const char *text, GError **error)
{
    guint64 size;

    if (!g_ascii_string_to_unsigned(text, 10, NB_MIN_SIZE, NB_MAX_SIZE, &size, NULL) || size % 16)
        return nb_fail(error, NB_ERROR_USAGE,
                       "the size is \"%s\", not a multiple of 16 from %d to %d", text, NB_MIN_SIZE,
                       NB_MAX_SIZE);
    recipe->size = size;
    return TRUE;
}

gboolean nb_recipe_parse_depth(NbRecipe *recipe, const char *text, GError **error)
{
    guint64 depth = 0;

    if (g_ascii_strcasecmp(text, "early") == 0)
        depth = NB_DEPTH_EARLY;
    else if (g_ascii_strcasecmp(text, "late") != 0 &&
             !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &depth, NULL))
        return nb_fail(error, NB_ERROR_USAGE,
                       "the depth is \"%s\", not early, late or a number of layers", text);
    recipe->depth = depth;
    return TRUE;
}

const NbNetwork *nb_recipe_network(const NbRecipe *recipe)
{
    return recipe->sets & NB_NETWORK_SETS ? recipe->network : NULL;
}

float nb_recipe_scale(const NbRecipe *recipe)
{
    return recipe->scale > 0 ? recipe->scale : 1;
}

guint nb_recipe_size(const NbRecipe *recipe)
{
    return recipe->size ? recipe->size : NB_DEFAULT_SIZE;
}

guint nb_recipe_depth(const NbRecipe *recipe)
{
    if (recipe->depth == NB_DEPTH_EARLY)
        return MAX(nb_network_early_depth(recipe->network), 1);
    return recipe->depth ? recipe->depth : (guint)recipe->network->n_layers;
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

static gboolean check_network(const NbRecipe *recipe, GError **error)
{
    if ((recipe->sets & NB_NETWORK_SETS) == NB_NETWORK_SETS)
        return nb_fail(error, NB_ERROR_USAGE,
                       "the features name both net and net-large; choose one");
    if (!recipe->network)
        return nb_fail(error, NB_ERROR_INVALID, "the features name a network, but have no weights");
    if (nb_recipe_depth(recipe) > (guint)recipe->network->n_layers)
        return nb_fail(error, NB_ERROR_USAGE, "the depth is %u, but the network has %d layers",
                       recipe->depth, recipe->network->n_layers);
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
    if (recipe->sets & NB_NETWORK_SETS && !check_network(recipe, error))
        return FALSE;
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
    NbExtractor learned = nb_extractors[NB_SET_NET];

    for (guint set = 0; set < NB_N_SETS; set++)
        extractors[set] = recipe->sets & 1U << set ? &nb_extractors[set] : NULL;
    if (nb_recipe_network(recipe)) {
        learned.n_features =
            recipe->network->layers[nb_recipe_depth(recipe) - 1].n_outputs * NB_GROUP;
        extractors[network_set(recipe)] = &learned;
    }
    return nb_measuring(extractors, (int)recipe->block_columns, (int)recipe->block_rows);
}

guint nb_recipe_n_features(const NbRecipe *recipe)
{
    return nb_recipe_measuring(recipe).n_features;
}

void nb_recipe_use_network(const NbRecipe *recipe, NbNetworkUse *use)
{
    use->network = nb_recipe_network(recipe);
    if (!use->network)
        return;
    nb_network_use(use, use->network, (int)nb_recipe_depth(recipe));
    use->step = (int)(NB_STEP_ONE / nb_recipe_scale(recipe));
    use->size = recipe->scope == NB_SCOPE_WHOLE ? (int)nb_recipe_size(recipe) : 0;
    use->first_feature = nb_recipe_measuring(recipe).first_feature[network_set(recipe)];
}

/* For recipes with the same sets and scope. */
static gboolean use_networks_alike(const NbRecipe *a, const NbRecipe *b)
{
    if (!nb_recipe_network(a))
        return TRUE;
    return a->network == b->network && nb_recipe_depth(a) == nb_recipe_depth(b) &&
           (a->scope == NB_SCOPE_WHOLE ? nb_recipe_size(a) == nb_recipe_size(b)
                                       : nb_recipe_scale(a) == nb_recipe_scale(b));
}

gboolean nb_recipe_equal(const NbRecipe *a, const NbRecipe *b)
{
    if (!a->sets || !b->sets)
        return a->sets == b->sets;
    return a->scope == b->scope && a->sets == b->sets && a->block_columns == b->block_columns &&
           a->block_rows == b->block_rows && nb_levels_equal(&a->levels, &b->levels) &&
           (a->scope == NB_SCOPE_WHOLE || a->tile_size == b->tile_size) && use_networks_alike(a, b);
}
