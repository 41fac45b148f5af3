/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The candidates for an inspection, and the choice among them. */
#include "tool/inspect/choose.h"

#include "learn/threshold.h"
#include "tool/auto/recipe.h"
#include "tool/print.h"
#include "tool/table.h"

#include <math.h>

/* To win, a later candidate must remove this share of the best one's errors, and gain at least
 * LEAST_GAIN. The bar is higher with painted defects, which say less than real ones. */
#define LEAST_GAIN_SHARE 0.05
#define LEAST_PAINTED_GAIN_SHARE 0.15
#define LEAST_GAIN 0.005
/* With fewer good pictures, a place's own variation is not known. */
#define LEAST_PICTURES_FOR_POSITION 3

typedef struct Candidate {
    const char *sets;
    guint depth;
    float scale;
    guint tile_size;
    gboolean slow; /* Only tried if there are real bad parts. */
} Candidate;

/* From the fastest. */
static const Candidate candidates[] = {
    {"net", 0, 0.5F, 32, FALSE},
    {"net-large", 2, 1, 8, FALSE}, /* Its last layer with cells of 4 pixels sees hairlines. */
    {"net", 0, 1, 16, FALSE},
    {"net-large", 0, 1, 16, TRUE},
};

typedef struct Trial {
    NbRecipe recipe;
    double auroc;
} Trial;

typedef struct Search {
    const NbParts *parts;
    NbInspection how;
    NbProgress *progress;
    Trial trials[G_N_ELEMENTS(candidates) + 1];
    guint n_trials, best;
} Search;

static gboolean is_better(double auroc, double best, double share)
{
    return auroc > best + MAX(share * (1 - best), LEAST_GAIN);
}

guint nb_choose_peaks(const GArray *specimens, double *auroc)
{
    double best = NAN;
    guint chosen = 0;

    for (guint choice = 0; choice < NB_N_PEAK_CHOICES; choice++) {
        g_autoptr(GArray) good = nb_specimen_scores(specimens, FALSE, FALSE, choice);
        g_autoptr(GArray) bad = nb_specimen_scores(specimens, TRUE, FALSE, choice);
        const double own = nb_auroc(good, bad);

        if (choice == 0 || is_better(own, best, LEAST_GAIN_SHARE)) {
            best = own;
            chosen = choice;
        }
    }
    if (auroc)
        *auroc = best;
    return chosen;
}

char *nb_inspection_options(const NbRecipe *recipe)
{
    g_autofree char *common = nb_recipe_to_options(recipe);

    if (!nb_recipe_network(recipe) || !recipe->depth)
        return g_steal_pointer(&common);
    return recipe->depth == NB_DEPTH_EARLY
               ? g_strconcat(common, " --depth early", NULL)
               : g_strdup_printf("%s --depth %u", common, recipe->depth);
}

static gboolean try_recipe(Search *search, const NbRecipe *recipe, GError **error)
{
    for (guint i = 0; i < search->n_trials; i++) {
        if (nb_recipe_equal(&search->trials[i].recipe, recipe))
            return TRUE;
    }
    if (!nb_recipe_check(recipe, NULL))
        return TRUE;
    g_autofree char *name = nb_inspection_options(recipe);

    nb_progress_update(search->progress, search->n_trials, name);
    g_auto(NbMeasuredParts) measured =
        nb_parts_measure(search->parts, recipe, TRUE, search->how.engine);
    Trial *trial = &search->trials[search->n_trials];

    search->how.dataset = measured.dataset;
    search->how.specimens = measured.specimens;
    if (!nb_inspection_hold_out(&search->how, error))
        return FALSE;
    trial->recipe = *recipe;
    nb_choose_peaks(measured.specimens, &trial->auroc);
    const double best = search->trials[search->best].auroc;
    const double share = search->parts->n_kept[TRUE] ? LEAST_GAIN_SHARE : LEAST_PAINTED_GAIN_SHARE;

    /* Position also finds what is missing or misplaced, so it stays unless it does harm. */
    if (recipe->sets & 1U << NB_SET_POSITION && !search->parts->options->typed.features
            ? !is_better(best, trial->auroc, share)
            : is_better(trial->auroc, best, share))
        search->best = search->n_trials;
    search->n_trials++;
    return TRUE;
}

static gboolean try_candidate(Search *search, const Candidate *candidate, GError **error)
{
    const NbRecipeText *typed = &search->parts->options->typed;
    NbRecipe recipe = search->parts->options->recipe;

    /* Known defects are told apart better by late layers. */
    if ((search->how.fit && candidate->depth) || (candidate->slow && !search->parts->n_kept[TRUE]))
        return TRUE;
    if (!typed->features && !typed->network &&
        !nb_recipe_parse_sets(&recipe, candidate->sets, error))
        return FALSE;
    if (!typed->depth)
        recipe.depth = candidate->depth;
    if (!typed->scale && recipe.scope == NB_SCOPE_TILES)
        recipe.scale = candidate->scale;
    if (!typed->tile_size)
        recipe.tile_size = candidate->tile_size;
    return try_recipe(search, &recipe, error);
}

static gboolean try_position(Search *search, GError **error)
{
    const NbParts *parts = search->parts;
    NbRecipe recipe = search->trials[search->best].recipe;

    recipe.sets |= 1U << NB_SET_POSITION;
    /* Known defects would be learned where they happened to lie. */
    return search->how.fit || parts->options->typed.features || recipe.scope == NB_SCOPE_WHOLE ||
           parts->n_kept[FALSE] < LEAST_PICTURES_FOR_POSITION || try_recipe(search, &recipe, error);
}

static void print_trials(const Search *search)
{
    g_autoptr(NbTable) table = nb_table_new(3, 2);

    nb_print("Compared by a quick fit, on held-out good parts and %s:\n",
             search->parts->n_kept[TRUE] ? "the bad ones" : "copies with painted defects");
    nb_table_add(table, "%s", "");
    nb_table_add(table, "Recipe");
    nb_table_add(table, "AUROC");
    for (guint i = 0; i < search->n_trials; i++) {
        g_autofree char *name = nb_inspection_options(&search->trials[i].recipe);

        nb_table_add(table, "%s", i == search->best ? "*" : "");
        nb_table_add(table, "%s", name);
        nb_table_add_share(table, search->trials[i].auroc);
    }
    nb_table_print(table);
}

gboolean nb_choose_inspection(NbRecipe *recipe, const NbParts *parts, NbInspection how,
                              GError **error)
{
    g_autoptr(NbProgress) progress = nb_progress_new("Comparing", "recipes", 0);
    Search search = {parts, how, .progress = progress};

    search.how.quick = TRUE;
    for (guint i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (!try_candidate(&search, &candidates[i], error))
            return FALSE;
    }
    if (search.n_trials == 0)
        return nb_recipe_check(recipe, error);
    if (!try_position(&search, error))
        return FALSE;
    if (search.n_trials > 1)
        print_trials(&search);
    *recipe = search.trials[search.best].recipe;
    return nb_print_flush(error);
}
