/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The candidates of --auto, the rounds in which they are tried, and the choice among them. */
#include "tool/auto/recipe.h"

#include "tool/auto/trial.h"
#include "tool/print.h"
#include "tool/table.h"

#include <math.h>

/* The part of a score that comes from the dim copies. */
#define DIM_SHARE 0.25
/* A recipe that loses this much in poor light is useless there, so further loss is not counted. */
#define MOST_DIM_LOSS 0.2
/* A cheaper candidate wins if it adds at most this share to the best one's errors, and loses at
 * most MOST_LOSS of its score. */
#define ERRORS_LOST 0.15
#define MOST_LOSS 0.01
/* A recipe whose features of all the examples would take more is left out. */
#define MOST_FEATURE_BYTES 1e9

enum {
    WHOLE = 1 << 0,
    TILES = 1 << 1,
    /* Masks on many pictures. Only these suit `position`: drawn regions cover too little of a
     * picture. */
    SCENES = 1 << 2,
    ANY = WHOLE | TILES | SCENES,
};
#define LEAST_SCENES 8

/* `cost` is a rough time per picture. With few examples a recipe can win by chance, so one that is
 * usually worse has `doubt` standard errors taken off its score. */
static const struct {
    const char *sets;
    guint jobs, blocks;
    double cost, doubt;
} features[] = {
    {"texture", ANY, 1, 1, 1},
    {"gradient", WHOLE, 4, 2, 1},
    {"texture,context", TILES | SCENES, 1, 2, 1},
    {"detail", ANY, 1, 3, 1},
    {"detail,context,position", SCENES, 1, 4, 1},
    {"net", ANY, 1, 50, 0.5},
    {"net,position", SCENES, 1, 51, 0.5},
    {"net-large", ANY, 1, 150, 0},
    {"net-large,position", SCENES, 1, 151, 0},
};
/* Of each step away from a setting's default. */
#define DOUBT_A_STEP 1
#define SIZE_STEP 64

typedef struct Candidate {
    NbRecipe recipe;
    double cost, doubt;
    NbTrial trial;
} Candidate;

/* Moves one setting of a candidate up or down, with its cost. FALSE at the end of its range. */
typedef gboolean Step(Candidate *candidate, gboolean up);

/* Any other size costs a little more, so that the default wins a tie. Large tiles are faster, but
 * without masks the score does not show the detail that they lose. */
static gboolean step_tile_size(Candidate *candidate, gboolean up)
{
    NbRecipe *recipe = &candidate->recipe;

    recipe->tile_size = up ? recipe->tile_size * 2 : recipe->tile_size / 2;
    candidate->cost *= 1.01;
    return recipe->tile_size >= NB_MIN_TILE_SIZE && recipe->tile_size <= 2 * NB_DEFAULT_TILE_SIZE;
}

static gboolean step_scale(Candidate *candidate, gboolean up)
{
    NbRecipe *recipe = &candidate->recipe;

    recipe->scale = nb_recipe_scale(recipe) * (up ? 2 : 0.5F);
    candidate->cost *= up ? 4 : 0.25;
    return recipe->scale >= 0.25F && recipe->scale <= 2;
}

static gboolean step_size(Candidate *candidate, gboolean up)
{
    NbRecipe *recipe = &candidate->recipe;
    const guint from = nb_recipe_size(recipe);

    recipe->size = up ? from + SIZE_STEP : from - SIZE_STEP;
    candidate->cost *= (double)(recipe->size * recipe->size) / (from * from);
    return recipe->size >= SIZE_STEP && recipe->size <= NB_DEFAULT_SIZE + SIZE_STEP;
}

typedef struct Search {
    const NbSourceOptions *options;
    const NbPool *pool;
    NbEngine *engine;
    const NbFitParams *params;
    GArray *tried; /* Candidate */
    guint n_too_large;
    NbProgress *progress;
    GError *error;
} Search;

char *nb_recipe_to_options(const NbRecipe *recipe)
{
    if (!recipe->sets)
        return g_strdup("");
    g_autofree char *sets = nb_recipe_set_names(recipe);
    GString *text = g_string_new(NULL);
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_printf(text, "--features %s", sets);
    if (recipe->block_columns * recipe->block_rows > 1)
        g_string_append_printf(text, " --blocks %ux%u", recipe->block_columns, recipe->block_rows);
    if (recipe->scope == NB_SCOPE_TILES)
        g_string_append_printf(text, " --tile-size %u", recipe->tile_size);
    if (nb_recipe_network(recipe) && recipe->scope == NB_SCOPE_WHOLE)
        g_string_append_printf(text, " --size %u", nb_recipe_size(recipe));
    else if (nb_recipe_network(recipe))
        g_string_append_printf(text, " --scale %s",
                               g_ascii_dtostr(number, sizeof number, nb_recipe_scale(recipe)));
    return g_string_free(text, FALSE);
}

static void try_candidate(Search *search, Candidate candidate)
{
    NbRecipe *recipe = &candidate.recipe;

    if (search->error || !nb_recipe_check(recipe, NULL))
        return;
    const double n_values = nb_pool_count_all(search->pool, recipe) * nb_recipe_n_features(recipe);

    if (search->tried->len > 0 && n_values * sizeof(float) > MOST_FEATURE_BYTES) {
        search->n_too_large++;
        return;
    }
    g_autofree char *name = nb_recipe_to_options(recipe);

    nb_progress_update(search->progress, search->tried->len, name);
    if (nb_trial_run(&candidate.trial, search->pool, recipe, search->options, search->engine,
                     search->params, &search->error))
        g_array_append_val(search->tried, candidate);
}

static double score_of(const Candidate *candidate)
{
    const NbTrial *trial = &candidate->trial;
    const double score = trial->clean - DIM_SHARE * MIN(trial->clean - trial->dim, MOST_DIM_LOSS);

    if (trial->n_scored == 0)
        return -1 - candidate->doubt;
    return score - candidate->doubt * sqrt(score * (1 - score) / trial->n_scored);
}

/* The cheapest candidate that is nearly as good as the best, among those that have one of these
 * sets. NULL if there is none. */
static const Candidate *choose(const GArray *tried, guint sets)
{
    const Candidate *all = (const Candidate *)tried->data, *best = NULL;

    for (const Candidate *c = all; c < all + tried->len; c++) {
        if (c->recipe.sets & sets && (!best || score_of(c) > score_of(best)))
            best = c;
    }
    if (!best)
        return NULL;
    const double least = score_of(best) - MIN(ERRORS_LOST * (1 - score_of(best)), MOST_LOSS);

    for (const Candidate *c = all; c < all + tried->len; c++) {
        if (c->recipe.sets & sets && c->cost < best->cost && score_of(c) >= least)
            best = c;
    }
    return best;
}

static void try_features(Search *search)
{
    const NbSourceOptions *options = search->options;
    const gboolean given = options->typed.features || options->typed.network;
    const gboolean scenes =
        search->pool->manifest->classes && search->pool->pictures->len >= LEAST_SCENES;
    const guint job = options->recipe.scope == NB_SCOPE_WHOLE ? WHOLE : scenes ? SCENES : TILES;

    if (given)
        try_candidate(search, (Candidate){options->recipe, .cost = 1});
    for (guint i = 0; i < G_N_ELEMENTS(features) && !given && !search->error; i++) {
        Candidate candidate = {options->recipe, features[i].cost, .doubt = features[i].doubt};

        if (!options->typed.blocks)
            candidate.recipe.block_columns = candidate.recipe.block_rows = features[i].blocks;
        if (features[i].jobs & job &&
            nb_recipe_parse_sets(&candidate.recipe, features[i].sets, NULL))
            try_candidate(search, candidate);
    }
}

/* Steps one setting down and then up, from the best candidate with these sets. Unless `to_the_end`,
 * it stops at the first step that is no improvement. */
static void climb(Search *search, guint sets, Step *step, gboolean to_the_end)
{
    const Candidate *chosen = choose(search->tried, sets);

    if (!chosen)
        return;
    const Candidate start = *chosen;

    for (int up = 0; up < 2; up++) {
        for (Candidate next = start; step(&next, up);) {
            next.doubt += DOUBT_A_STEP;
            try_candidate(search, next);
            if (!to_the_end && !nb_recipe_equal(&choose(search->tried, sets)->recipe, &next.recipe))
                break;
        }
    }
}

static void try_settings(Search *search)
{
    const NbRecipeText *typed = &search->options->typed;
    const gboolean tiled = search->options->recipe.scope == NB_SCOPE_TILES;

    if (!typed->scale && !typed->size)
        climb(search, NB_NETWORK_SETS, tiled ? step_scale : step_size, FALSE);
    /* A thin thing may fill no tile of any size but the least. */
    if (tiled && !typed->tile_size)
        climb(search, G_MAXUINT, step_tile_size, TRUE);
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
    try_settings(&search);
    if (search.error) {
        g_propagate_error(error, search.error);
        return FALSE;
    }
    const Candidate *chosen = choose(tried, G_MAXUINT);

    if (chosen && chosen->trial.n_scored > 0)
        print_trials(&search, chosen);
    else
        nb_print("There are too few examples to compare recipes on.\n");
    if (search.n_too_large > 0)
        nb_print("Left out %u whose features would take over %.0f GB; fewer examples allow them.\n",
                 search.n_too_large, MOST_FEATURE_BYTES / 1e9);
    options->recipe = chosen ? chosen->recipe : options->recipe;
    return TRUE;
}
