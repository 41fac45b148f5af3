/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cross-validation of models that have a mixture. */
#include "learn/holdout.h"

#include "base/resources.h"
#include "compute/pool.h"
#include "learn/linear.h"
#include "learn/mixture.h"
#include "learn/transform.h"

#define MAX_SCORED 200000
#define MAX_TAUGHT 4000
#define MAX_SCORES (8 << 20)

typedef struct Run {
    const NbHoldoutParams *params;
    NbHoldout *holdout;
    GThread *caller;
    gint n_tasks, n_done;
} Run;

/* An even part of the samples; with `folds`, of those that they hold out. */
static NbHoldout *choose_samples(const NbDataset *dataset, const NbFolds *folds, gsize limit)
{
    const gsize most = MIN(dataset->n_samples, MIN(limit, MAX_SCORES / dataset->n_classes));
    NbHoldout *holdout = g_new0(NbHoldout, 1);

    holdout->n_classes = dataset->n_classes;
    holdout->samples = g_new(gsize, most);
    holdout->labels = g_new(guint8, most);
    for (gsize i = 0; i < most; i++) {
        const gsize sample = nb_thin(i, most, dataset->n_samples);

        if (!folds || folds->of[sample] < folds->n_folds) {
            holdout->samples[holdout->n] = sample;
            holdout->labels[holdout->n++] = dataset->labels[sample];
        }
    }
    holdout->logits = nb_floats_new(holdout->n, dataset->n_classes);
    holdout->distances = nb_floats_new(holdout->n, dataset->n_classes);
    return holdout;
}

/* Scores the entries of one fold, or without `folds` all. */
static void score(NbHoldout *holdout, const NbModel *model, const NbDataset *dataset,
                  const NbFolds *folds, guint fold)
{
    g_autofree float *axes = nb_floats_new(MIN(holdout->n, NB_BATCH_ROWS), model->n_axes);

    for (gsize next = 0; next < holdout->n;) {
        NbSample batch[NB_BATCH_ROWS];
        gsize entries[NB_BATCH_ROWS], n = 0;

        for (; next < holdout->n && n < NB_BATCH_ROWS; next++) {
            batch[n].row = holdout->samples[next];
            entries[n] = next;
            n += !folds || folds->of[holdout->samples[next]] == fold;
        }
        nb_transform_apply(model, dataset->features, batch, n, axes);
        for (gsize i = 0; i < n; i++)
            nb_mixture_score(model, axes + i * model->n_axes,
                             holdout->logits + entries[i] * model->n_classes,
                             holdout->distances + entries[i] * model->n_classes);
    }
}

static void score_fold(const NbHoldoutParams *params, NbHoldout *holdout, guint fold)
{
    const NbDataset *dataset = params->dataset;
    g_autoptr(NbSamples) rows = nb_samples_new(dataset, params->folds, fold, params->max_rows);
    g_autoptr(NbModel) model = nb_model_new();

    model->n_classes = dataset->n_classes;
    params->fit(model, rows, params->fit_data);
    score(holdout, model, dataset, params->folds, fold);
}

static void fit_one(gsize task, gpointer data)
{
    Run *run = data;
    const NbHoldoutParams *params = run->params;
    const NbFitParams *caller = params->caller;

    if (caller && caller->progress && g_thread_self() == run->caller)
        caller->progress(params->stage, g_atomic_int_get(&run->n_done) / (double)run->n_tasks,
                         caller->data);
    if (task < params->folds->n_folds) {
        score_fold(params, run->holdout, task);
    } else {
        g_autoptr(NbSamples) rows =
            nb_samples_new(params->dataset, NULL, NB_FOLD_NONE, params->max_rows);

        params->fit(params->whole, rows, params->fit_data);
    }
    g_atomic_int_inc(&run->n_done);
}

NbHoldout *nb_holdout_run(const NbHoldoutParams *params)
{
    const guint asked = params->caller ? params->caller->engine.n_threads : 0;
    Run run = {params, choose_samples(params->dataset, params->folds, MAX_SCORED), g_thread_self(),
               (gint)params->folds->n_folds + !!params->whole, 0};

    nb_parallel_for(run.n_tasks, asked ? asked : nb_cpu_count(), fit_one, &run);
    return run.holdout;
}

NbHoldout *nb_holdout_taught(const NbModel *model, const NbDataset *dataset)
{
    NbHoldout *taught = choose_samples(dataset, NULL, MAX_TAUGHT);

    score(taught, model, dataset, NULL, 0);
    return taught;
}

void nb_holdout_free(NbHoldout *holdout)
{
    if (!holdout)
        return;
    g_free(holdout->samples);
    g_free(holdout->labels);
    g_free(holdout->logits);
    g_free(holdout->distances);
    g_free(holdout);
}
