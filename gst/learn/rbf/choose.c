/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a transform, a cost and a gamma from the data, by a short climb on a few samples. */
#include "base/error.h"
#include "learn/rbf/rbf.h"
#include "learn/rbf/scorer.h"
#include "learn/transform.h"

#include <math.h>

/* A trial's two matrices take no more memory than the final one, once that matters. */
#define TRIAL_SHARE 0.7
#define LEAST_TRIAL_SAMPLES 2500
#define MOST_TRIAL_SAMPLES 6000
/* A dense layer's fit grows only as its samples do, and its best settings move with their number.
 */
#define DENSE_TRIAL_SAMPLES 12000
/* The samples of all pairs of one trial, which bounds its time where classes are many. */
#define MAX_TRIAL_ENTRIES 300000
#define WHITENING_RIDGE 0.1
/* With fewer samples a feature, whitening learns the held-out ones too, and seems better than it
 * is. */
#define SAMPLES_TO_WHITEN 8
/* A step must gain this much, so that noise does not lead away from the usual settings. */
#define LEAST_GAIN 3e-4
/* No gamma makes up for a transform that starts so far behind. */
#define HOPELESS 0.1

typedef enum Axis {
    GAMMA,
    COST,
} Axis;

/* Gamma is counted in units of 1 / spread. */
static const struct {
    double start, dense_start, factor, least, most;
} axes[] = {
    [GAMMA] = {0.5, 0.25, 2, 1.0 / 64, 32},
    [COST] = {4, 64, 4, 0.0625, 4096},
};

typedef struct Trial {
    NbSpace space;
    NbModel *transform;
    float *values;
    NbSamples *samples;
    NbScorer *scorer;
    double at[2]; /* [Axis] */
    double score;
} Trial;

static void trial_free(Trial *trial)
{
    g_clear_pointer(&trial->scorer, nb_scorer_free);
    g_clear_pointer(&trial->samples, nb_samples_free);
    nb_model_unref(trial->transform);
    g_free(trial->values);
    g_free(trial);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

static void transform_samples(Trial *trial)
{
    NbSamples *samples = trial->samples;
    const gsize n_axes = trial->transform->n_axes;

    trial->values = g_new(float, samples->n *n_axes);
    nb_transform_apply(trial->transform, samples->values, samples->at, samples->n, trial->values);
    for (guint i = 0; i < samples->n; i++)
        samples->at[i].row = i;
    samples->values = trial->values;
    samples->width = n_axes;
    nb_samples_measure(samples);
}

static Trial *trial_new(const NbRbfFit *fit, NbSpace space, double share)
{
    Trial *trial = g_new0(Trial, 1);

    trial->space = space;
    trial->transform = nb_model_new();
    trial->transform->n_features = trial->transform->n_axes = fit->dataset->n_features;
    trial->samples = nb_samples_draw(fit->samples, share, fit->params->seed);
    if (space == NB_SPACE_STANDARDISED)
        nb_transform_standardise(trial->transform, fit->dataset);
    if (space == NB_SPACE_WHITENED)
        nb_transform_whiten(trial->transform, fit->dataset, WHITENING_RIDGE);
    if (space != NB_SPACE_NONE)
        transform_samples(trial);
    for (Axis axis = GAMMA; axis <= COST; axis++)
        trial->at[axis] = fit->budget ? axes[axis].dense_start : axes[axis].start;
    return trial;
}

static NbRbfSettings settings_of(const NbRbfFit *fit, const Trial *trial)
{
    const NbRbfSettings asked = fit->asked->settings;
    const double gamma = CLAMP(trial->at[GAMMA] / trial->samples->spread, 1e-36, 1e36);

    return (NbRbfSettings){asked.cost ? asked.cost : trial->at[COST],
                           asked.gamma ? asked.gamma : gamma};
}

static double score_trial(const NbRbfFit *fit, const Trial *trial)
{
    const NbRbfSettings settings = settings_of(fit, trial);
    NbScore score = {0};

    /* Once the CPU has its distances, it cannot fail. */
    nb_scorer_score(trial->scorer, settings, &score, NULL);
    nb_log("transform %s, cost %g, gamma %g: %.4f, softly %.4f", nb_space_names[trial->space],
           settings.cost, settings.gamma, score.accuracy, score.soft);
    return score.soft;
}

/* Goes up the axis while that pays, or else down. Returns whether it moved. */
static gboolean climb(const NbRbfFit *fit, Trial *trial, Axis axis)
{
    const double start = trial->at[axis];

    if (axis == GAMMA ? fit->asked->settings.gamma : fit->asked->settings.cost)
        return FALSE;
    for (int direction = 1; direction >= -1 && trial->at[axis] == start; direction -= 2) {
        for (gboolean pays = TRUE; pays;) {
            Trial next = *trial;

            next.at[axis] *= pow(axes[axis].factor, direction);
            if (next.at[axis] < axes[axis].least || next.at[axis] > axes[axis].most)
                break;
            next.score = score_trial(fit, &next);
            pays = next.score > trial->score + LEAST_GAIN;
            *trial = pays ? next : *trial;
        }
    }
    return trial->at[axis] != start;
}

static gboolean make_scorer(const NbRbfFit *fit, Trial *trial, NbScorerParams params,
                            GError **error)
{
    const double asked = fit->asked->settings.gamma;

    params.max_gamma = asked ? asked : axes[GAMMA].most / trial->samples->spread;
    trial->scorer = nb_scorer_new(nb_cpu_device(), trial->samples, &params, error);
    return trial->scorer != NULL;
}

/* In the order that wins a tie. Returns their number. */
static guint list_spaces(const NbRbfFit *fit, NbSpace *spaces)
{
    const NbDataset *dataset = fit->dataset;
    guint n = 0;

    if (fit->params->plain || fit->asked->space != NB_SPACE_AUTO) {
        spaces[0] = fit->params->plain ? NB_SPACE_NONE : fit->asked->space;
        return 1;
    }
    if (dataset->n_features <= NB_MAX_WHITENED_FEATURES &&
        dataset->n_samples >= (gsize)SAMPLES_TO_WHITEN * dataset->n_features)
        spaces[n++] = NB_SPACE_WHITENED;
    spaces[n++] = NB_SPACE_STANDARDISED;
    spaces[n++] = NB_SPACE_NONE;
    return n;
}

static void adopt(NbRbfFit *fit, const Trial *trial)
{
    fit->space = trial->space;
    fit->settings = settings_of(fit, trial);
    fit->model->n_axes = trial->transform->n_axes;
    fit->model->offset = g_steal_pointer(&trial->transform->offset);
    fit->model->scale = g_steal_pointer(&trial->transform->scale);
    fit->model->matrix = g_steal_pointer(&trial->transform->matrix);
}

/* Trials run on the CPU and ignore --max-memory, so that every device gets the same settings. */
static double plan_trials(const NbRbfFit *fit, NbScorerParams *params, GError **error)
{
    const NbSamples *all = fit->samples;
    const double wanted =
        fit->budget ? DENSE_TRIAL_SAMPLES
                    : CLAMP(TRIAL_SHARE * all->n, LEAST_TRIAL_SAMPLES, MOST_TRIAL_SAMPLES);
    const double share = fmin(1, wanted / all->n);
    g_autoptr(NbSamples) drawn = nb_samples_draw(all, share, fit->params->seed);
    const guint affordable = MAX_TRIAL_ENTRIES / drawn->n / (all->n_classes - 1);

    *params = (NbScorerParams){
        .solver = {.method = NB_METHOD_SMO, .n_threads = fit->solver.n_threads},
        .n_folds =
            MIN(fit->budget ? nb_samples_folds_to_score(drawn) : all->n_folds, MAX(affordable, 1)),
        .budget = fit->budget,
        .seed = fit->params->seed,
    };
    return fmin(share, nb_scorer_share(nb_cpu_device(), all, params, error));
}

gboolean nb_rbf_fit_choose(NbRbfFit *fit, GError **error)
{
    NbSpace spaces[NB_SPACE_WHITENED];
    const guint n_spaces = list_spaces(fit, spaces);
    const gboolean open = n_spaces > 1 || !fit->asked->settings.cost || !fit->asked->settings.gamma;
    g_autoptr(Trial) best = NULL;
    NbScorerParams params;
    const double share = plan_trials(fit, &params, error);

    if (share == 0)
        return FALSE;
    if (!open || params.n_folds == 0) {
        best = trial_new(fit, spaces[0], share);
        adopt(fit, best);
        return TRUE;
    }
    for (guint i = 0; i < n_spaces; i++) {
        g_autoptr(Trial) trial = trial_new(fit, spaces[i], share);

        if (fit->params->progress)
            fit->params->progress("Choosing settings", (double)i / n_spaces, fit->params->data);
        if (best)
            g_clear_pointer(&best->scorer, nb_scorer_free);
        if (!make_scorer(fit, trial, params, error))
            return FALSE;
        trial->score = score_trial(fit, trial);
        if (!best || trial->score > best->score - HOPELESS)
            climb(fit, trial, GAMMA);
        if (!best || trial->score > best->score + LEAST_GAIN) {
            g_clear_pointer(&best, trial_free);
            best = g_steal_pointer(&trial);
        }
    }
    if (!best->scorer && !make_scorer(fit, best, params, error))
        return FALSE;
    for (Axis axis = COST; climb(fit, best, axis);)
        axis = axis == COST ? GAMMA : COST;
    adopt(fit, best);
    return TRUE;
}
