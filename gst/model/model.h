/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model as data: a recipe, a transform, a classifier, its calibration and novelty bounds.
 *
 * Features x become axes z = matrix * ((x - offset) * scale). The classifier gives each class a
 * logit from z, and the probabilities are softmax(sharpness * logit + class_bias). */
#pragma once

#include "model/looks.h"
#include "model/recipe.h"

#define NB_LABEL_UNKNOWN (-1)
#define NB_LABEL_SKIPPED (-2)

/* The novelty at which a sample counts as untypical. */
#define NB_UNTYPICAL_NOVELTY 0.01

typedef enum NbClassifier {
    NB_CLASSIFIER_BAYES,
    NB_CLASSIFIER_RBF,
    NB_CLASSIFIER_NEAREST,
    NB_N_CLASSIFIERS,
} NbClassifier;

/* The names that users type, by value, ending in NULL. */
NB_API extern const char *const nb_classifier_names[];

/* Gaussians with independent axes, sorted by class, over the first `n_axes` of z. For each,
 * q = sum(((z - mean) * inverse_deviation)^2).
 *
 * For bayes, a class's logit is log(sum(exp(log_weight - q / 2))) over its Gaussians. For every
 * classifier, a sample's distance is the q of its class's likeliest Gaussian, plus z^2 summed over
 * the remaining axes. With no Gaussians, which only rbf may have, the distance is 0; but see
 * NbNearest. */
typedef struct NbMixture {
    guint n_gaussians, n_axes;
    guint32 *counts;           /* [class], each at least 1 */
    float *means;              /* [gaussian][axis] */
    float *inverse_deviations; /* [gaussian][axis] */
    float *log_weights;        /* [gaussian]: log(prior * share * product of inverse deviations) */
} NbMixture;

typedef enum NbRbfLayer {
    /* One against one, as LIBSVM has it. Centres are sorted by class, and each has n_classes - 1
     * weights: class i's centres use column j - 1 against class j > i, and column j against j < i.
     * Pairs run (0,1), (0,2) ... (1,2) ...; a pair's decision f is its sum plus its bias, and
     * speaks for its first class when positive. With g = slope * f + intercept, negated for the
     * second class, a class's logit is -log(1 + sum(exp(-g))) over its pairs. */
    NB_RBF_PAIRS,
    /* The same logits, but the label is LIBSVM's: most votes, and in a tie the lowest `rank`. */
    NB_RBF_VOTES,
    /* Each centre has a weight for every class, and a class's logit is its sum plus its bias. */
    NB_RBF_DENSE,
} NbRbfLayer;

NB_API extern const char *const nb_rbf_layer_names[];

/* Sums of weight * exp(-gamma * |z - centre|^2), over all axes of z. */
typedef struct NbRbf {
    NbRbfLayer layer;
    guint n_centres;
    float gamma;
    float cost;        /* For the record; 0 if not known. */
    float *centres;    /* [centre][axis] */
    float *weights;    /* [centre][n_classes - 1], or [centre][n_classes] if dense */
    float *biases;     /* [pair], or [class] if dense */
    guint32 *counts;   /* [class]: its centres; NULL if dense */
    float *slopes;     /* [pair]; NULL if dense */
    float *intercepts; /* [pair]; NULL if dense */
    guint32 *ranks;    /* [class]; only for votes */
} NbRbf;

/* A memory of one class, with no mixture. A sample's distance is the least, over the cells, of
 * weight * |z - cell|^2. */
typedef struct NbNearest {
    guint n_cells;
    float *cells;   /* [cell][axis] */
    float *weights; /* [cell] */
} NbNearest;

#define NB_MAX_PEAKS 64

/* What makes a model inspect parts, which are frames or regions. A sample's score is the root of
 * its distance for nearest, and otherwise the eighth root of the odds against the good class. A
 * part's is the mean of its `n_peaks` highest. An anomaly is a score over the threshold. */
typedef struct NbAlarm {
    guint n_peaks; /* 0: the model does not inspect. Nearest always does. */
    guint good;    /* A class. */
    float threshold;
} NbAlarm;

/* The slope of a pair that is not calibrated: a sample on the margin gets 95%. */
#define NB_UNCALIBRATED_SLOPE 3.0F

/* Where a pair of classes a < b stands among the pairs of `n_classes`. */
static inline guint nb_pair_index(guint a, guint b, guint n_classes)
{
    return a * (2 * n_classes - a - 1) / 2 + (b - a - 1);
}

/* Which of the weights of class a's centres is the one against class b. */
static inline guint nb_pair_column(guint a, guint b)
{
    return b > a ? b - 1 : b;
}

/* Reference counted. Its maker fills in the fields with arrays from g_malloc(); once shared it
 * never changes, and any thread may read it. */
typedef struct NbModel {
    char *name; /* The file's name without folder and extension; may be NULL until saved. */
    NbRecipe recipe;
    guint n_classes;
    GStrv classes;
    guint64 *class_samples; /* [class]: how many it was trained on; NULL if not known */
    gboolean plain;

    guint n_features, n_axes;
    float *offset, *scale; /* [feature]; both NULL: 0 and 1 */
    float *matrix;         /* [axis][feature]; NULL: the identity. Zeros that lead rows are free. */

    NbClassifier classifier;
    NbMixture mixture;
    NbRbf rbf;
    NbNearest nearest;
    NbAlarm alarm;

    float sharpness;
    float *class_bias; /* [class]; NULL: 0 */

    /* [class][bound]: the distance that the part novelty_levels[bound] of the class's held-out
     * examples exceeds. Levels ascend. With no bounds, nothing is untypical. */
    guint n_bounds;
    float *novelty_levels;
    float *novelty_bounds;

    NbLooks *looks; /* Of the pictures that it was taught on. NULL: no frame is unfamiliar. */
} NbModel;

/* All zero, but for a sharpness of 1. */
NB_API NbModel *nb_model_new(void);
NB_API NbModel *nb_model_ref(NbModel *model);
NB_API void nb_model_unref(NbModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbModel, nb_model_unref)

/* Whether the fields fit together and all numbers are finite: then it is safe to run. */
NB_API gboolean nb_model_check(const NbModel *model, GError **error);

/* Fills bounds[class] with the distance past which a sample is unknown at this `novelty`;
 * infinity at 0. */
NB_API void nb_model_novelty_bounds(const NbModel *model, double novelty, float *bounds);

/* Opens a path, or a shipped model's name. A file that is already open and has not changed gives
 * the same model, so that many streams share one. */
NB_API NbModel *nb_model_load(const char *location, GError **error);

/* Reads the contents of a .nbm file. The model has no name, and has passed nb_model_check(). */
NB_API NbModel *nb_model_parse(const void *data, gsize size, GError **error);

/* Replaces `path` whole, or leaves it as it was. */
NB_API gboolean nb_model_save(const NbModel *model, const char *path, GError **error);
