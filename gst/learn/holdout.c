/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cross-validation of models that have a mixture. */
#include "learn/holdout.h"

#include "compute/devices.h"
#include "learn/mixture.h"
#include "learn/transform.h"
#include "learn/vector.h"

#define MAX_SCORED 200000
#define MAX_SCORES (8 << 20)
/* Fewer samples are fitted sooner than threads are worth starting. */
#define MIN_THREADED_SAMPLES 2000

typedef struct Run {
    const NbHoldoutParams *params;
    NbHoldout *holdout;
    gint n_tasks, n_taken, n_done;
} Run;

static NbHoldout *choose_samples(const NbHoldoutParams *params)
{
    const NbDataset *dataset = params->dataset;
    const gsize most = MIN(dataset->n_samples, MIN(MAX_SCORED, MAX_SCORES / dataset->n_classes));
    NbHoldout *holdout = g_new0(NbHoldout, 1);

    holdout->n_classes = dataset->n_classes;
    holdout->samples = g_new(gsize, most);
    holdout->labels = g_new(guint8, most);
    for (gsize i = 0; i < most; i++) {
        const gsize sample = nb_thin(i, most, dataset->n_samples);

        if (params->folds->of[sample] < params->n_folds) {
            holdout->samples[holdout->n] = sample;
            holdout->labels[holdout->n++] = dataset->labels[sample];
        }
    }
    holdout->logits = nb_floats_new(holdout->n, dataset->n_classes);
    holdout->distances = nb_floats_new(holdout->n, dataset->n_classes);
    return holdout;
}

static void score_fold(const NbHoldoutParams *params, NbHoldout *holdout, guint fold)
{
    const NbDataset *dataset = params->dataset;
    g_autoptr(NbRows) rows = nb_rows_new(dataset, params->folds, fold, params->max_rows);
    g_autoptr(NbModel) model = nb_model_new();
    g_autofree float *axes = nb_floats_new(1, dataset->n_features);

    model->n_classes = dataset->n_classes;
    params->fit(model, rows, params->fit_data);
    for (gsize i = 0; i < holdout->n; i++) {
        const gsize sample = holdout->samples[i];

        if (params->folds->of[sample] != fold)
            continue;
        nb_transform_apply(model, dataset->features + sample * dataset->n_features, 1, axes);
        nb_mixture_score(model, axes, holdout->logits + i * model->n_classes,
                         holdout->distances + i * model->n_classes);
    }
}

/* FALSE when none is left. */
static gboolean do_a_task(Run *run)
{
    const NbHoldoutParams *params = run->params;
    const gint task = g_atomic_int_add(&run->n_taken, 1);

    if (task >= run->n_tasks)
        return FALSE;
    if ((guint)task < params->n_folds) {
        score_fold(params, run->holdout, task);
    } else {
        g_autoptr(NbRows) rows = nb_rows_new(params->dataset, NULL, 0, params->max_rows);

        params->fit(params->whole, rows, params->fit_data);
    }
    g_atomic_int_inc(&run->n_done);
    return TRUE;
}

static gpointer do_tasks(gpointer run)
{
    while (do_a_task(run))
        continue;
    return NULL;
}

static guint count_threads(const Run *run)
{
    const NbFitParams *caller = run->params->caller;
    const guint wanted =
        caller && caller->engine.n_threads ? caller->engine.n_threads : nb_cpu_count();

    return run->params->dataset->n_samples < MIN_THREADED_SAMPLES
               ? 1
               : MIN(wanted, (guint)run->n_tasks);
}

NbHoldout *nb_holdout_run(const NbHoldoutParams *params)
{
    const NbFitParams *caller = params->caller;
    Run run = {params, choose_samples(params), (gint)params->n_folds + !!params->whole, 0, 0};
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();

    /* What a thread that cannot start would have done, the others do. */
    for (guint i = 1; i < count_threads(&run); i++) {
        GThread *helper = g_thread_try_new("nb-fit", do_tasks, &run, NULL);

        if (helper)
            g_ptr_array_add(helpers, helper);
    }
    do {
        if (caller && caller->progress)
            caller->progress(params->stage,
                             g_atomic_int_get(&run.n_done) / (double)MAX(run.n_tasks, 1),
                             caller->data);
    } while (do_a_task(&run));
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    return run.holdout;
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

guint nb_holdout_predict(const NbHoldout *holdout, gsize i, const NbModel *model)
{
    float scores[NB_MAX_CLASSES];

    for (guint c = 0; c < holdout->n_classes; c++)
        scores[c] = model->sharpness * holdout->logits[i * holdout->n_classes + c] +
                    (model->class_bias ? model->class_bias[c] : 0);
    return nb_argmax(scores, holdout->n_classes);
}
