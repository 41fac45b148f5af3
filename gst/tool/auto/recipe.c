/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The candidates of --auto, the rounds in which they are tried, and the choice among them. */
#include "tool/auto/recipe.h"

#include "tool/auto/trial.h"
#include "tool/print.h"
#include "tool/table.h"

/* The part of a score that comes from the dim copies. */
#define DIM_SHARE 0.25
/* A cheaper candidate may lose this part of the best one's errors, but no more than MOST_LOSS. */
#define ERRORS_LOST 0.15
#define MOST_LOSS 0.01
/* So many samples halve that: a few cannot show that two candidates are alike. */
#define FEW_SAMPLES 100.0

enum {
    WHOLE = 1 << 0,
    TILES = 1 << 1,
    /* Masks on many pictures. Drawn regions would teach only where they were drawn. */
    SCENES = 1 << 2,
    ANY = WHOLE | TILES | SCENES,
};
#define LEAST_SCENES 8

/* The last that applies is taken if nothing can be held out. Costs are rough times for a picture.
 */
static const struct {
    const char *sets;
    guint jobs, blocks;
    double cost;
} features[] = {
    {"texture", ANY, 1, 1},
    {"gradient", WHOLE, 4, 2},
    {"texture,context", TILES | SCENES, 1, 2},
    {"detail", ANY, 1, 3},
    {"detail,context,position", SCENES, 1, 4},
    {"net", ANY, 1, 50},
    {"net-large,position", SCENES, 1, 151},
    {"net-large", ANY, 1, 150},
};

/* Only masks show what coarse tiles lose, so larger tiles than the default are not held cheaper. */
static const struct {
    guint size;
    double cost;
} tile_sizes[] = {{NB_DEFAULT_TILE_SIZE, 1}, {64, 1.01}, {16, 1.02}, {8, 1.04}};

typedef struct Candidate {
    NbRecipe recipe;
    double cost;
    NbTrial trial;
} Candidate;

typedef struct Search {
    const NbSourceOptions *options;
    const NbPool *pool;
    NbEngine *engine;
    const NbFitParams *params;
    GArray *tried; /* Candidate */
    NbProgress *progress;
    GError *error;
} Search;

char *nb_recipe_to_options(const NbRecipe *recipe)
{
    if (!recipe->sets)
        return g_strdup("");
    g_autofree char *sets = nb_recipe_set_names(recipe);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "--features %s", sets);
    if (recipe->block_columns * recipe->block_rows > 1)
        g_string_append_printf(text, " --blocks %ux%u", recipe->block_columns, recipe->block_rows);
    if (recipe->scope == NB_SCOPE_TILES)
        g_string_append_printf(text, " --tile-size %u", recipe->tile_size);
    return g_string_free(text, FALSE);
}

static void try_candidate(Search *search, Candidate candidate)
{
    if (search->error || !nb_recipe_check(&candidate.recipe, NULL))
        return;
    for (guint i = 0; i < search->tried->len; i++) {
        if (nb_recipe_equal(&g_array_index(search->tried, Candidate, i).recipe, &candidate.recipe))
            return;
    }
    g_autofree char *name = nb_recipe_to_options(&candidate.recipe);

    nb_progress_update(search->progress, search->tried->len, name);
    if (nb_trial_run(&candidate.trial, search->pool, &candidate.recipe,
                     search->options->typed.group, search->engine, search->params, &search->error))
        g_array_append_val(search->tried, candidate);
}

static double score_of(const Candidate *candidate)
{
    return (1 - DIM_SHARE) * candidate->trial.clean + DIM_SHARE * candidate->trial.dim;
}

/* Of the candidates that cost less than `limit`; NULL if there is none. */
static const Candidate *choose(const GArray *tried, double limit)
{
    const Candidate *all = (const Candidate *)tried->data, *best = NULL;

    for (const Candidate *c = all; c < all + tried->len; c++) {
        if (c->cost < limit && (!best || score_of(c) >= score_of(best)))
            best = c;
    }
    if (!best || best->trial.n_scored == 0)
        return best;
    const double n = best->trial.n_scored, score = score_of(best);
    const double least = score - MIN(ERRORS_LOST * (1 - score), MOST_LOSS) * n / (n + FEW_SAMPLES);

    for (const Candidate *c = all; c < all + tried->len; c++) {
        if (c->cost < best->cost && score_of(c) >= least)
            best = c;
    }
    return best;
}

static void try_features(Search *search)
{
    const NbSourceOptions *options = search->options;
    const gboolean scenes =
        search->pool->manifest->classes && search->pool->pictures->len >= LEAST_SCENES;
    const guint job = options->recipe.scope == NB_SCOPE_WHOLE ? WHOLE : scenes ? SCENES : TILES;

    if (options->typed.features)
        try_candidate(search, (Candidate){options->recipe, .cost = 1});
    for (guint i = 0; i < G_N_ELEMENTS(features) && !options->typed.features; i++) {
        Candidate candidate = {options->recipe, .cost = features[i].cost};

        if (!options->typed.blocks)
            candidate.recipe.block_columns = candidate.recipe.block_rows = features[i].blocks;
        if (features[i].jobs & job &&
            nb_recipe_parse_sets(&candidate.recipe, features[i].sets, NULL))
            try_candidate(search, candidate);
    }
}

static void try_tile_sizes(Search *search, Candidate from)
{
    for (guint i = 0; i < G_N_ELEMENTS(tile_sizes); i++) {
        Candidate candidate = {from.recipe, .cost = from.cost * tile_sizes[i].cost};

        candidate.recipe.tile_size = tile_sizes[i].size;
        try_candidate(search, candidate);
    }
}

static void print_trials(const Search *search, const Candidate *chosen)
{
    const NbPool *pool = search->pool;
    g_autoptr(NbTable) table = nb_table_new(4, 2);

    nb_print("Compared on %u of %" G_GUINT64_FORMAT
             " pictures, by a quick fit's %s when held out:\n",
             pool->pictures->len, pool->n_seen,
             pool->manifest->classes ? "mean IoU" : "mean over classes");
    nb_table_add(table, "%s", "");
    nb_table_add(table, "Recipe");
    nb_table_add(table, "As given");
    nb_table_add(table, "In poor light");
    for (guint i = 0; i < search->tried->len; i++) {
        const Candidate *candidate = &g_array_index(search->tried, Candidate, i);
        g_autofree char *name = nb_recipe_to_options(&candidate->recipe);

        nb_table_add(table, "%s", candidate == chosen ? "*" : "");
        nb_table_add(table, "%s", name);
        nb_table_add_share(table, candidate->trial.clean);
        nb_table_add_share(table, candidate->trial.dim);
    }
    nb_table_print(table);
}

gboolean nb_choose_recipe(NbSourceOptions *options, const NbPool *pool, NbEngine *engine,
                          const NbFitParams *params, GError **error)
{
    g_autoptr(GArray) tried = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(NbProgress) progress = nb_progress_new("Comparing", "recipes", 0);
    Search search = {options, pool, engine, params, tried, .progress = progress};

    try_features(&search);
    if (tried->len > 0 && options->recipe.scope == NB_SCOPE_TILES && !options->typed.tile_size)
        try_tile_sizes(&search, *choose(tried, G_MAXDOUBLE));
    if (search.error) {
        g_propagate_error(error, search.error);
        return FALSE;
    }
    const Candidate *chosen = choose(tried, G_MAXDOUBLE);

    nb_progress_erase();
    if (chosen && chosen->trial.n_scored > 0)
        print_trials(&search, chosen);
    else
        nb_print("There are too few examples to compare recipes on.\n");
    options->recipe = chosen ? chosen->recipe : options->recipe;
    return TRUE;
}
