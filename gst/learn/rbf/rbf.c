/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a dataset through transform, solver, calibration and novelty to an rbf model. */
#include "learn/rbf/rbf.h"

#include "base/resources.h"
#include "learn/fit.h"
#include "learn/novelty.h"
#include "learn/rbf/blas.h"
#include "learn/rbf/dense.h"
#include "learn/transform.h"

#include <string.h>

/* Of one fold, for calibration. */
#define MAX_HELD_OUT 4000

const char *const nb_space_names[] = {"auto", "none", "standardised", "whitened", NULL};

/* The logits that fits gave to samples which they had not seen. */
typedef struct HeldOut {
    guint n_folds, n;
    float *logits;          /* [sample][class] */
    guint8 *labels, *folds; /* [sample] */
} HeldOut;

static void held_out_clear(HeldOut *held)
{
    g_free(held->logits);
    g_free(held->labels);
    g_free(held->folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeldOut, held_out_clear)

void nb_rbf_fit_notice(const NbRbfFit *fit, const char *format, ...)
{
    g_autofree char *message = NULL;
    va_list arguments;

    va_start(arguments, format);
    message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (fit->params->notice)
        fit->params->notice(message, fit->params->data);
}

NbSamples *nb_rbf_fit_draw(const NbRbfFit *fit, double share, const char *work)
{
    NbSamples *drawn = nb_samples_draw(fit->samples, share, fit->params->seed);

    if (drawn->n < fit->samples->n)
        nb_rbf_fit_notice(fit,
                          "to fit in memory, %s uses a stratified subsample: %u of %u samples "
                          "(see --max-memory)",
                          work, drawn->n, fit->samples->n);
    return drawn;
}

/* A plain model has no calibration to carry priors, so they weigh the cost, as in svm-train -w. */
static void weigh_classes(const NbRbfFit *fit)
{
    NbSamples *samples = fit->samples;

    for (guint c = 0; c < samples->n_classes; c++)
        samples->cost_factors[c] =
            (float)(fit->priors[c] * samples->n / nb_samples_count(samples, c));
}

static gboolean apply_transform(NbRbfFit *fit, GError **error)
{
    const gsize n = fit->dataset->n_samples, n_axes = fit->model->n_axes;

    if (n * n_axes * sizeof(float) > nb_memory_available() / 2)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "no memory for a transformed copy of the samples; try --transform none");
    fit->axes = g_new(float, n *n_axes);
    nb_transform_apply(fit->model, fit->dataset->features, NULL, n, fit->axes);
    fit->samples->values = fit->axes;
    fit->samples->width = n_axes;
    nb_samples_measure(fit->samples);
    return TRUE;
}

NbRbfFit *nb_rbf_fit_new(const NbDataset *dataset, const NbFitParams *params,
                         const NbRbfParams *rbf, GError **error)
{
    g_autoptr(NbRbfFit) fit = g_new0(NbRbfFit, 1);
    g_autoptr(NbFolds) folds = NULL;

    *fit = (NbRbfFit){dataset, params, rbf,
                      .solver = {rbf->method, params->engine.n_threads, rbf->max_bytes},
                      .budget = rbf->budget < dataset->n_samples ? rbf->budget : 0};
    fit->model = nb_fit_begin(dataset, params, error);
    if (!fit->model || !nb_priors_parse(params->priors, dataset, fit->priors, error))
        return NULL;
    if (dataset->n_classes < 2) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "rbf tells classes apart, and there is only \"%s\"", dataset->classes[0]);
        return NULL;
    }
    fit->devices =
        nb_solver_devices(fit->budget ? "cpu" : params->engine.devices, rbf->method, error);
    if (!fit->devices || !nb_blas_load(error))
        return NULL;

    folds = nb_folds_new(dataset, NB_DEFAULT_FOLDS, params->seed);
    fit->n_split_classes = folds->n_split_classes;
    fit->samples = nb_samples_new(dataset, folds, NB_FOLD_NONE, G_MAXSIZE);
    fit->samples->portable = rbf->portable;
    nb_samples_measure(fit->samples);
    if (params->plain)
        weigh_classes(fit);
    if (!nb_rbf_fit_choose(fit, error) ||
        (fit->space != NB_SPACE_NONE && !apply_transform(fit, error)))
        return NULL;
    return g_steal_pointer(&fit);
}

void nb_rbf_fit_free(NbRbfFit *fit)
{
    g_clear_pointer(&fit->devices, g_ptr_array_unref);
    g_clear_pointer(&fit->samples, nb_samples_free);
    nb_model_unref(fit->model);
    g_free(fit->axes);
    g_free(fit);
}

/* Adds room for the scored samples of a fold, thinned evenly if they are many. Fills chosen[] with
 * them, and returns their number. */
static guint hold_out(HeldOut *held, const NbSamples *samples, guint fold, guint *chosen)
{
    guint n_scored = 0, n;

    for (guint i = 0; i < samples->n; i++) {
        if (samples->at[i].fold == fold && samples->at[i].scored)
            chosen[n_scored++] = i;
    }
    n = MIN(n_scored, MAX_HELD_OUT);
    held->logits = g_renew(float, held->logits, (gsize)(held->n + n) * samples->n_classes + 1);
    held->labels = g_renew(guint8, held->labels, held->n + n);
    held->folds = g_renew(guint8, held->folds, held->n + n);
    for (guint i = 0; i < n; i++) {
        chosen[i] = chosen[(guint64)i * n_scored / n];
        held->labels[held->n + i] = samples->at[chosen[i]].label;
        held->folds[held->n + i] = fold;
    }
    return n;
}

static void fit_dense(NbRbfFit *fit, HeldOut *held)
{
    g_autoptr(NbSamples) samples =
        nb_rbf_fit_draw(fit, nb_dense_share(fit->samples, fit->budget, &fit->solver), "training");
    g_autoptr(NbDense) dense =
        nb_dense_new(samples, fit->budget, fit->params->seed, nb_solver_threads(&fit->solver));
    g_autofree guint *chosen = g_new(guint, samples->n);
    const gsize k = samples->n_classes;

    for (guint fold = 0; fold < held->n_folds; fold++) {
        const float *logits = nb_dense_fit(dense, fit->settings, fold);
        const guint n = hold_out(held, samples, fold, chosen);

        for (guint i = 0; i < n; i++)
            memcpy(held->logits + held->n++ * k, logits + chosen[i] * k, k * sizeof(float));
    }
    nb_dense_fit(dense, fit->settings, NB_FOLD_NONE);
    nb_dense_export(dense, &fit->model->rbf);
}

/* On success, `samples` is what the machine borrows. The matrix is gone when this returns. */
static NbMachine *train_on(const NbRbfFit *fit, const NbDeviceInfo *device, guint n_folds,
                           NbSamples **samples, GError **error)
{
    g_autoptr(NbSolver) solver = nb_solver_new(device, &fit->solver, error);
    const double share = solver ? nb_machine_share(solver, fit->samples, n_folds) : 0;

    if (solver && share == 0)
        g_set_error(error, NB_ERROR, NB_ERROR_LIMIT, "%s has too little memory for any matrix",
                    device->name);
    if (share == 0)
        return NULL;
    g_clear_pointer(samples, nb_samples_free);
    *samples = nb_rbf_fit_draw(fit, share, "training");
    return nb_machine_train(solver, *samples, fit->settings, n_folds, fit->params, error);
}

/* What a device fails to do, the next one does, and in the end the CPU. */
static NbMachine *train_anywhere(const NbRbfFit *fit, guint n_folds, NbSamples **samples,
                                 GError **error)
{
    for (guint d = 0; d < fit->devices->len; d++) {
        const NbDeviceInfo *device = fit->devices->pdata[d];
        g_autoptr(GError) failure = NULL;
        NbMachine *machine =
            device->thread ? train_on(fit, device, n_folds, samples, &failure) : NULL;

        if (machine)
            return machine;
        if (failure)
            nb_rbf_fit_notice(fit, "going on without %s: %s", device->name, failure->message);
    }
    return train_on(fit, nb_cpu_device(), n_folds, samples, error);
}

/* LIBSVM gives a tie to the class that came first in its file. */
static void vote_as_libsvm(NbRbf *rbf, const NbDataset *dataset)
{
    gboolean seen[NB_MAX_CLASSES] = {0};
    guint32 rank = 0;

    rbf->layer = NB_RBF_VOTES;
    rbf->ranks = g_new(guint32, dataset->n_classes);
    for (gsize i = 0; i < dataset->n_samples; i++) {
        if (!seen[dataset->labels[i]])
            rbf->ranks[dataset->labels[i]] = rank++;
        seen[dataset->labels[i]] = TRUE;
    }
}

static gboolean fit_machine(NbRbfFit *fit, HeldOut *held, GError **error)
{
    NbRbf *rbf = &fit->model->rbf;
    g_autoptr(NbSamples) samples = NULL;
    g_autoptr(NbMachine) machine = train_anywhere(fit, held->n_folds, &samples, error);
    g_autofree guint *chosen = g_new(guint, fit->samples->n);

    if (!machine)
        return FALSE;
    if (machine->n_unconverged)
        nb_rbf_fit_notice(fit, "%u pairs of classes stopped short of their optimum; lower --cost",
                          machine->n_unconverged);
    nb_machine_export(machine, rbf);
    if (fit->params->plain)
        vote_as_libsvm(rbf, fit->dataset);
    else
        nb_machine_calibrate_pairs(machine, rbf);
    for (guint fold = 0; fold < held->n_folds; fold++) {
        const guint n = hold_out(held, samples, fold, chosen);

        nb_machine_logits(machine, rbf, fold, chosen, n, nb_solver_threads(&fit->solver),
                          held->logits + (gsize)held->n * samples->n_classes);
        held->n += n;
    }
    return TRUE;
}

static NbFitReport make_report(const NbRbfFit *fit, const HeldOut *held)
{
    NbFitReport report = {.n_split_classes = fit->n_split_classes};

    for (gsize i = 0; i < held->n; i++)
        nb_fit_report_add(&report, held->folds[i], held->labels[i],
                          nb_predict(fit->model, held->logits + i * fit->model->n_classes));
    return report;
}

NbModel *nb_rbf_fit_finish(NbRbfFit *fit, NbFitReport *report, GError **error)
{
    NbModel *model = fit->model;
    g_auto(HeldOut) held = {.n_folds = model->plain ? 0 : fit->samples->n_folds};

    model->classifier = NB_CLASSIFIER_RBF;
    if (fit->budget)
        fit_dense(fit, &held);
    else if (!fit_machine(fit, &held, error))
        return NULL;
    if (held.n > 0)
        model->sharpness =
            nb_calibrate(held.logits, held.labels, held.n, model->n_classes, NULL, NULL);
    if (!model->plain) {
        nb_priors_apply(model, fit->dataset, fit->priors);
        nb_novelty_fit(model, fit->dataset, fit->params->seed);
    }
    if (report)
        *report = make_report(fit, &held);
    return nb_model_check(model, error) ? nb_model_ref(model) : NULL;
}

NbModel *nb_fit_rbf(const NbDataset *dataset, const NbFitParams *params, const NbRbfParams *rbf,
                    NbFitReport *report, GError **error)
{
    g_autoptr(NbRbfFit) fit = nb_rbf_fit_new(dataset, params, rbf, error);

    return fit ? nb_rbf_fit_finish(fit, report, error) : NULL;
}
