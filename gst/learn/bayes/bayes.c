/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting naive Bayes: choosing its shape, then calibrating it on held-out samples. */
#include "learn/bayes/bayes.h"

#include "learn/bayes/boundary.h"
#include "learn/bayes/refine.h"
#include "learn/linear.h"
#include "learn/mixture.h"
#include "learn/novelty.h"
#include "learn/transform.h"

#include <math.h>

#define MAX_ROWS 100000
#define MAX_TRIAL_ROWS 6000
/* Gaussians a class, up to and past FEW_FEATURES. Fewer classes than usual share the same total. */
#define FEW_FEATURES 24
#define GAUSSIANS 4
#define RICH_GAUSSIANS 8
#define USUAL_CLASSES 10
#define MAX_GAUSSIANS 12
#define MANY_SAMPLES 2000
#define MORE_AXES 12
#define MAX_AXES 64
/* Limits on the axes that only novelty uses; see count_all_axes(). */
#define CHEAP_FEATURES 96
#define AFFORDABLE_FEATURES 192
#define NOVELTY_AXES 16
#define ROWS_AN_AXIS 4
/* For each feature. With fewer rows, classes are already apart and refining learns only noise. */
#define ROWS_TO_REFINE 2
#define DRIFT 0.3F
/* In the logarithm of a sample's likelihood. */
#define LEAST_GAIN 1.2
/* In the logarithm of the right label's probability. */
#define LEAST_LOSS_SAVED 0.03

/* Every variance gains this part of the largest feature's: GaussianNB's var_smoothing. */
#define SMOOTHING 1e-9

typedef struct Shape {
    guint n_axes; /* Of the mixture. */
    guint n_all_axes;
    guint n_gaussians; /* The most, on average over the classes. */
    gboolean refined;
    gboolean linear;    /* Each class has one Gaussian, and all have the same variance. */
    const float *drift; /* [feature], or NULL */
    guint64 seed;
} Shape;

/* Textbook Gaussian naive Bayes, as scikit-learn has it; `priors` is double[class]. */
static void fit_plain(NbModel *model, const NbSamples *rows, gconstpointer priors)
{
    const NbDataset *dataset = rows->dataset;
    const gsize width = dataset->n_features;
    NbMixture *mixture = &model->mixture;
    g_autofree double *mean = g_new(double, width);
    g_autofree double *variance = g_new(double, width);
    g_autofree double *overall = g_new(double, width);
    double smoothing = 1e-60;

    model->n_features = model->n_axes = width;
    nb_mixture_init(mixture, dataset->n_classes, dataset->n_classes, width);
    mixture->n_gaussians = dataset->n_classes;
    nb_moments(dataset->features, rows->at, rows->n, width, mean, overall);
    for (gsize f = 0; f < width; f++)
        smoothing = MAX(smoothing, SMOOTHING * overall[f]);
    for (gsize c = 0; c < dataset->n_classes; c++) {
        double log_weight = log(((const double *)priors)[c]);

        nb_moments(dataset->features, rows->at + rows->starts[c], nb_samples_count(rows, c), width,
                   mean, variance);
        for (gsize f = 0; f < width; f++) {
            mixture->means[c * width + f] = (float)mean[f];
            /* A constant adds the same huge term to every class, which in single precision would
             * swamp all others. Its inverse deviation stays 0. */
            if (overall[f] == 0)
                continue;
            mixture->inverse_deviations[c * width + f] = (float)(1 / sqrt(variance[f] + smoothing));
            log_weight -= log(variance[f] + smoothing) / 2;
        }
        mixture->counts[c] = 1;
        mixture->log_weights[c] = (float)log_weight;
    }
}

/* A variance that all classes share must also suit a rare one, so each counts by the root of its
 * size. The result borrows from `rows`. */
static NbSamples weigh_by_roots(const NbSamples *rows)
{
    NbSamples weighed = *rows;
    double roots = 0;

    for (guint c = 0; c < rows->n_classes; c++)
        roots += sqrt(nb_samples_count(rows, c));
    for (guint c = 0; c < rows->n_classes; c++)
        weighed.cost_factors[c] = (float)(rows->n / roots / sqrt(nb_samples_count(rows, c)));
    return weighed;
}

static void fit_shape(NbModel *model, const NbSamples *rows, gconstpointer data)
{
    const Shape *shape = data;
    const NbSamples weighed = shape->linear ? weigh_by_roots(rows) : *rows;
    g_autoptr(NbWhitened) whitened = nb_whitened_new(model, &weighed, 0, shape->drift);
    const gsize width = whitened->width;
    guint n_axes = shape->n_axes;
    g_autofree float *directions = nb_whitened_directions(whitened, &n_axes, shape->seed);
    g_autofree float *points = nb_floats_new(rows->n, n_axes);

    nb_multiply(nb_by_rows(whitened->points, width), nb_by_columns(directions, width), rows->n,
                width, n_axes, points);
    nb_mixture_fit(&model->mixture, rows, points, n_axes, shape->n_gaussians, shape->seed);
    if (shape->linear)
        nb_mixture_make_linear(&model->mixture, rows);
    for (guint a = 0; shape->drift && a < n_axes; a++)
        nb_mixture_widen(&model->mixture, a,
                         nb_whitened_drift_along(whitened, directions + a * width));
    if (shape->refined)
        nb_refine(&model->mixture, directions, whitened, shape->seed);
    nb_mixture_count_priors(&model->mixture, rows);
    nb_whitened_set_matrix(whitened, directions, n_axes, MIN(shape->n_all_axes, width), model);
}

/* The bias keeps the sharpness from acting on the priors. */
static void set_sharpness(NbModel *model, float sharpness, const float *log_priors)
{
    model->sharpness = sharpness;
    model->class_bias = g_renew(float, model->class_bias, model->n_classes);
    for (guint c = 0; c < model->n_classes; c++)
        model->class_bias[c] = (1 - sharpness) * log_priors[c];
}

static double count_mistakes(const NbModel *model, const NbHoldout *holdout)
{
    gsize n = 0;

    for (gsize i = 0; i < holdout->n; i++)
        n += nb_predict(model, holdout->logits + i * model->n_classes) != holdout->labels[i];
    return (double)n;
}

/* One fold that is unlike the others can make the best sharpness so low that the priors decide,
 * and a smaller class is never found. If it costs many more mistakes than 1 does, 1 is used. */
static void set_harmless_sharpness(NbModel *model, float sharpness, const float *log_priors,
                                   const NbHoldout *holdout)
{
    set_sharpness(model, 1, log_priors);
    const double allowed = 1.25 * count_mistakes(model, holdout) + 10;

    set_sharpness(model, sharpness, log_priors);
    if (count_mistakes(model, holdout) > allowed)
        set_sharpness(model, 1, log_priors);
}

/* Sets the sharpness and the bias. Returns the loss. */
static double calibrate(NbModel *model, const NbHoldout *holdout, const NbDataset *dataset)
{
    const guint n_classes = dataset->n_classes;
    g_autofree float *likelihoods = nb_floats_new(holdout->n, n_classes);
    float log_priors[NB_MAX_CLASSES];
    guint64 counts[NB_MAX_CLASSES];
    double loss;

    nb_dataset_count(dataset, counts);
    for (guint c = 0; c < n_classes; c++)
        log_priors[c] = (float)log((double)counts[c] / (double)dataset->n_samples);
    for (gsize i = 0; i < holdout->n * n_classes; i++)
        likelihoods[i] = holdout->logits[i] - log_priors[i % n_classes];
    float sharpness =
        nb_calibrate(likelihoods, holdout->labels, holdout->n, n_classes, log_priors, &loss);

    /* With one sample a class, whitening takes the spread to be a small part of the distance
     * between classes. Nothing shows that, so it is taken to be as large as that distance. */
    if (dataset->n_samples == n_classes && n_classes > 1)
        sharpness = 1 / (float)(n_classes * dataset->n_features);
    set_harmless_sharpness(model, sharpness, log_priors, holdout);
    return loss;
}

/* A video's fine texture changes with the state of its encoder, more than examples from a few
 * frames show. Other classes' examples say which changes matter; with one class nothing does, so
 * its texture features, mostly logarithms, are given room to drift. NULL for other datasets. */
static float *find_drift(const NbDataset *dataset)
{
    const guint textures = 1U << NB_SET_TEXTURE | 1U << NB_SET_DETAIL | 1U << NB_SET_CONTEXT;
    NbRecipe one_set = dataset->recipe;
    guint f = 0;

    if (dataset->n_classes > 1 || nb_recipe_n_features(&dataset->recipe) != dataset->n_features)
        return NULL;
    float *drift = nb_floats_new(1, dataset->n_features);

    for (guint set = 0; set < NB_N_SETS; set++) {
        one_set.sets = dataset->recipe.sets & 1U << set;
        for (const guint end = f + nb_recipe_n_features(&one_set); f < end; f++)
            drift[f] = one_set.sets & textures ? DRIFT : 0;
    }
    return drift;
}

/* Scoring a sample costs axes times features. With many features, most of that would go to axes
 * that only novelty needs. So few are kept, unless samples are whole or there is one class. */
static guint count_all_axes(const NbDataset *dataset, guint n_mixture_axes)
{
    const gboolean tiled = dataset->recipe.sets && dataset->recipe.scope == NB_SCOPE_TILES;
    const guint least = n_mixture_axes + NOVELTY_AXES;

    if (dataset->n_features > CHEAP_FEATURES && tiled && dataset->n_classes > 1)
        return least;
    if (dataset->n_features > AFFORDABLE_FEATURES)
        return CLAMP(dataset->n_samples / ROWS_AN_AXIS, least, CHEAP_FEATURES);
    return dataset->n_features;
}

/* Planes separate the classes well when a network's features are averaged over a whole sample. A
 * refined mixture gains at most a point of accuracy there, and gets it from fine texture, which
 * compression changes first. */
static gboolean suits_planes(const NbDataset *dataset)
{
    return nb_recipe_network(&dataset->recipe) && dataset->recipe.scope == NB_SCOPE_WHOLE &&
           dataset->n_classes > 1;
}

/* Inference pays for Gaussians times axes. Once they are refined, an axis buys more accuracy than a
 * Gaussian does, if there are the samples to place it. Classes with few samples get fewer
 * Gaussians than this allows. */
static Shape choose_shape(const NbDataset *dataset, const float *drift, guint64 seed)
{
    const guint n_classes = dataset->n_classes;
    const gboolean rich = dataset->n_features > FEW_FEATURES;
    const guint least_axes = dataset->n_samples >= MANY_SAMPLES ? MORE_AXES : NB_LEADING_AXES;
    const guint n_gaussians = rich ? RICH_GAUSSIANS : GAUSSIANS;
    const guint n_axes = CLAMP(n_classes - 1, least_axes, MAX_AXES);

    return (Shape){
        .n_axes = n_axes,
        .n_all_axes = count_all_axes(dataset, n_axes),
        .n_gaussians =
            CLAMP(n_gaussians * USUAL_CLASSES / MAX(n_classes, 1), n_gaussians, MAX_GAUSSIANS),
        .refined =
            n_classes > 1 && dataset->n_samples > (gsize)ROWS_TO_REFINE * dataset->n_features,
        .drift = drift,
        .seed = seed,
    };
}

/* Of one class. An outlier, which any shape fits badly, counts as a sample at the edge. */
static double mean_log_likelihood(const NbHoldout *holdout, guint n_axes)
{
    double sum = 0;

    for (gsize i = 0; i < holdout->n; i++)
        sum += MAX(holdout->logits[i], -2.0 * n_axes) / (double)holdout->n;
    return sum;
}

/* With one class, small Gaussians learn a fixed camera's tiles by heart, and then any change is
 * novel: a mixture must fit far better. With several, a single wide Gaussian swallows what was
 * never taught: a mixture stays unless it labels clearly worse. */
static gboolean mixture_pays(const NbHoldout *mixed, const NbHoldout *single,
                             const NbDataset *dataset, guint n_axes)
{
    g_autoptr(NbModel) scratch = nb_model_new();

    if (dataset->n_classes == 1)
        return mean_log_likelihood(mixed, n_axes) >
               mean_log_likelihood(single, n_axes) + LEAST_GAIN;
    const double mixed_loss = calibrate(scratch, mixed, dataset);

    return mixed_loss < calibrate(scratch, single, dataset) + LEAST_LOSS_SAVED;
}

/* Fits the model with mixtures, or with one Gaussian a class if the held-out samples prefer that.
 */
static NbHoldout *fit_better_shape(NbHoldoutParams validation, Shape shape)
{
    NbModel *model = validation.whole;

    validation.fit = fit_shape;
    validation.fit_data = &shape;
    validation.max_rows = MAX_ROWS;
    g_autoptr(NbHoldout) mixed = nb_holdout_run(&validation);

    shape.n_gaussians = 1;
    shape.refined = FALSE;
    validation.whole = NULL;
    validation.stage = "Checking";
    g_autoptr(NbHoldout) single = nb_holdout_run(&validation);

    if (mixture_pays(mixed, single, validation.dataset, shape.n_axes))
        return g_steal_pointer(&mixed);
    g_autoptr(NbSamples) rows = nb_samples_new(validation.dataset, NULL, NB_FOLD_NONE, MAX_ROWS);

    fit_shape(model, rows, &shape);
    return g_steal_pointer(&single);
}

static NbHoldout *fit_planes(NbHoldoutParams validation, Shape shape)
{
    shape.n_gaussians = 1;
    shape.refined = FALSE;
    shape.linear = TRUE;
    validation.fit = fit_shape;
    validation.fit_data = &shape;
    validation.max_rows = MAX_ROWS;
    NbHoldout *holdout = nb_holdout_run(&validation);

    if (validation.dataset->n_classes == 2)
        nb_boundary_place(&validation.whole->mixture, holdout, validation.dataset);
    return holdout;
}

static NbHoldout *fit_default(NbModel *model, NbHoldoutParams validation, const double *priors)
{
    const guint64 seed = validation.caller->seed;
    g_autoptr(NbModel) reduction = nb_model_new();
    g_autoptr(NbDataset) reduced = nb_principal_reduce(validation.dataset, seed, reduction);
    g_autofree float *drift = reduced ? NULL : find_drift(validation.dataset);
    const gboolean planes = suits_planes(validation.dataset);
    const Shape shape = choose_shape(validation.dataset, drift, seed);

    if (reduced)
        validation.dataset = reduced;
    NbHoldout *holdout =
        planes ? fit_planes(validation, shape) : fit_better_shape(validation, shape);

    calibrate(model, holdout, validation.dataset);
    nb_priors_apply(model, validation.dataset, priors);
    if (reduced)
        nb_principal_prepend(model, reduction);
    return holdout;
}

NbHoldout *nb_bayes_try(const NbDataset *dataset, const NbFitParams *params, NbModel *calibration)
{
    g_autoptr(NbDataset) reduced = nb_principal_reduce(dataset, params->seed, calibration);
    g_autoptr(NbFolds) folds = nb_folds_new(dataset, NB_DEFAULT_FOLDS, params->seed);
    const guint n_axes = MIN(dataset->n_classes - 1, MAX_AXES);
    NbHoldout *holdout = nb_holdout_run(&(NbHoldoutParams){
        .dataset = reduced ? reduced : dataset,
        .folds = folds,
        .max_rows = MAX_TRIAL_ROWS,
        .fit = fit_shape,
        .fit_data = &(Shape){n_axes, n_axes, .n_gaussians = 1, .linear = suits_planes(dataset),
                             .seed = params->seed},
        .caller = params,
    });
    double priors[NB_MAX_CLASSES];

    calibration->n_classes = dataset->n_classes;
    if (nb_priors_parse(params->priors, dataset, priors, NULL))
        nb_priors_apply(calibration, dataset, priors);
    return holdout;
}

static NbFitReport make_report(const NbModel *model, const NbHoldout *holdout,
                               const NbDataset *dataset, const NbFolds *folds)
{
    NbFitReport report = {.n_split_classes = folds->n_split_classes};

    for (gsize i = 0; i < holdout->n; i++) {
        if (!dataset->augmented[holdout->samples[i]])
            nb_fit_report_add(&report, folds->of[holdout->samples[i]], holdout->labels[i],
                              nb_holdout_predict(holdout, i, model));
    }
    return report;
}

NbModel *nb_fit_bayes(const NbDataset *dataset, const NbFitParams *params, NbFitReport *report,
                      GError **error)
{
    g_autoptr(NbModel) model = nb_fit_begin(dataset, params, error);
    double priors[NB_MAX_CLASSES];

    if (!model || !nb_priors_parse(params->priors, dataset, priors, error))
        return NULL;
    g_autoptr(NbFolds) folds = nb_folds_new(dataset, NB_DEFAULT_FOLDS, params->seed);
    const NbHoldoutParams validation = {
        .dataset = dataset,
        .folds = folds,
        .max_rows = G_MAXSIZE,
        .fit = fit_plain,
        .fit_data = priors,
        .whole = model,
        .caller = params,
        .stage = "Fitting",
    };
    g_autoptr(NbHoldout) holdout =
        params->plain ? nb_holdout_run(&validation) : fit_default(model, validation, priors);

    nb_novelty_set_bounds(model, dataset, holdout);
    if (report)
        *report = make_report(model, holdout, dataset, folds);
    if (params->notice && holdout->n == 0)
        params->notice("with one sample a class none can be held out, so confidences are guesses "
                       "and novelty rejects nothing; add more",
                       params->data);
    return nb_model_check(model, error) ? g_steal_pointer(&model) : NULL;
}
