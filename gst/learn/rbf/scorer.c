/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scores settings by the margins of held-out samples. */
#include "learn/rbf/scorer.h"

#include "learn/rbf/blas.h"
#include "learn/rbf/dense.h"
#include "model/model.h"

#include <math.h>

/* The width of the soft edge, in logits. */
#define SOFTNESS 0.25
#define SHARE_DECAY 0.99
#define LEAST_SHARE 1e-6

struct NbScorer {
    const NbSamples *samples;
    guint n_folds;
    NbSolver *solver; /* This, or the dense layer. */
    NbDense *dense;
    float *margins; /* [sample]: by how much its class leads its closest rival, in logits */
};

NbScorer *nb_scorer_new(const NbDeviceInfo *device, const NbSamples *samples,
                        const NbScorerParams *params, GError **error)
{
    g_autoptr(NbScorer) scorer = g_new0(NbScorer, 1);

    scorer->samples = samples;
    scorer->n_folds = params->n_folds;
    scorer->margins = g_new(float, samples->n);
    if (params->budget) {
        if (!nb_blas_load(error))
            return NULL;
        scorer->dense =
            nb_dense_new(samples, params->budget, params->seed, nb_solver_threads(&params->solver));
        return g_steal_pointer(&scorer);
    }
    scorer->solver = nb_solver_new(device, &params->solver, error);
    if (!scorer->solver ||
        !scorer->solver->class->load(scorer->solver, samples, params->max_gamma, TRUE, error))
        return NULL;
    return g_steal_pointer(&scorer);
}

void nb_scorer_free(NbScorer *scorer)
{
    g_clear_pointer(&scorer->solver, nb_solver_free);
    g_clear_pointer(&scorer->dense, nb_dense_free);
    g_free(scorer->margins);
    g_free(scorer);
}

double nb_scorer_share(const NbDeviceInfo *device, const NbSamples *samples,
                       const NbScorerParams *params, GError **error)
{
    g_autoptr(NbSolver) solver = NULL;
    double share = 1;

    if (params->budget)
        return nb_dense_share(samples, params->budget, &params->solver);
    solver = nb_solver_new(device, &params->solver, error);
    if (!solver)
        return 0;
    while (share > LEAST_SHARE) {
        NbLoad load = {0, samples->width, samples->n_classes, params->n_folds, TRUE};

        for (guint c = 0; c < samples->n_classes; c++)
            load.n_samples += nb_samples_drawn(nb_samples_count(samples, c), share);
        if (solver->class->fits(solver, &load))
            return share;
        share *= SHARE_DECAY;
    }
    g_set_error(error, NB_ERROR, NB_ERROR_LIMIT, "%s has too little memory to compare settings",
                device->name);
    return 0;
}

static gboolean measure_machine(NbScorer *scorer, NbRbfSettings settings, GError **error)
{
    const NbSamples *samples = scorer->samples;
    g_autoptr(NbPairs) pairs = nb_pairs_new(samples, NULL, scorer->n_folds, FALSE, settings.cost);
    NbSolver *solver = scorer->solver;

    pairs->hasty = TRUE;
    if (!solver->class->set_gamma(solver, settings.gamma, error) ||
        !solver->class->solve(solver, pairs, error))
        return FALSE;
    for (guint p = 0; p < pairs->n; p++) {
        const NbPairPlace *place = &pairs->places[p];

        for (guint i = 0; i < place->n; i++) {
            const guint row = nb_pair_row(place, i);
            const float logit =
                NB_UNCALIBRATED_SLOPE * (pairs->f[place->offset + i] + pairs->states[p].bias);

            if (samples->at[row].fold == pairs->keys[p].fold)
                scorer->margins[row] =
                    fminf(scorer->margins[row], i < place->n_first ? logit : -logit);
        }
    }
    return TRUE;
}

static void measure_dense(NbScorer *scorer, NbRbfSettings settings, guint fold)
{
    const NbSamples *samples = scorer->samples;
    const float *logits = nb_dense_fit(scorer->dense, settings, fold);

    for (guint i = 0; i < samples->n; i++, logits += samples->n_classes) {
        const NbSample *sample = &samples->at[i];

        for (guint c = 0; c < samples->n_classes && sample->fold == fold; c++) {
            if (c != sample->label)
                scorer->margins[i] = fminf(scorer->margins[i], logits[sample->label] - logits[c]);
        }
    }
}

gboolean nb_scorer_score(NbScorer *scorer, NbRbfSettings settings, NbScore *score, GError **error)
{
    const NbSamples *samples = scorer->samples;
    guint n_scored = 0;

    for (guint i = 0; i < samples->n; i++)
        scorer->margins[i] = INFINITY;
    if (scorer->solver && !measure_machine(scorer, settings, error))
        return FALSE;
    for (guint fold = 0; scorer->dense && fold < scorer->n_folds; fold++)
        measure_dense(scorer, settings, fold);

    *score = (NbScore){0};
    for (guint i = 0; i < samples->n; i++) {
        if (samples->at[i].scored && samples->at[i].fold < scorer->n_folds) {
            score->accuracy += scorer->margins[i] > 0;
            score->soft += 1 / (1 + exp(-scorer->margins[i] / SOFTNESS));
            n_scored++;
        }
    }
    score->accuracy /= MAX(n_scored, 1);
    score->soft /= MAX(n_scored, 1);
    return TRUE;
}
