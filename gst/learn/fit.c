/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all classifiers share: how a fit starts, its report, the priors, and calibration. */
#include "learn/fit.h"

#include "kernels/short.h"
#include "learn/samples.h"

#include <math.h>
#include <string.h>

/* Its square, and sums of those, still fit in single precision. */
#define MAX_MAGNITUDE 1e15F

static gboolean check_dataset(const NbDataset *dataset, const guint64 *counts, GError **error)
{
    if (dataset->n_samples == 0 || dataset->n_features == 0)
        return nb_fail(error, NB_ERROR_INVALID, "there are no %s to learn from",
                       dataset->n_samples ? "features" : "examples");
    for (guint c = 0; c < dataset->n_classes; c++) {
        if (counts[c] == 0)
            return nb_fail(error, NB_ERROR_INVALID, "the class \"%s\" has no examples",
                           dataset->classes[c]);
    }
    for (gsize i = 0; i < dataset->n_samples * dataset->n_features; i++) {
        if (!(fabsf(dataset->features[i]) <= MAX_MAGNITUDE))
            return nb_fail(error, NB_ERROR_INVALID,
                           "sample %" G_GSIZE_FORMAT " has a feature that is not a number "
                           "between -1e15 and 1e15",
                           i / dataset->n_features + 1);
    }
    return TRUE;
}

NbModel *nb_fit_begin(const NbDataset *dataset, const NbFitParams *params, GError **error)
{
    g_autoptr(NbModel) model = nb_model_new();

    model->class_samples = g_new0(guint64, MAX(dataset->n_classes, 1));
    nb_dataset_count(dataset, model->class_samples);
    if (!check_dataset(dataset, model->class_samples, error))
        return NULL;
    model->recipe = dataset->recipe;
    model->n_classes = dataset->n_classes;
    model->classes = g_strdupv(dataset->classes);
    model->plain = params->plain;
    nb_looks_join(&model->looks, dataset->looks);
    model->n_features = model->n_axes = dataset->n_features;
    return g_steal_pointer(&model);
}

guint nb_predict(const NbModel *model, const float *logits)
{
    float scores[NB_MAX_CLASSES];

    for (guint c = 0; c < model->n_classes; c++)
        scores[c] = model->sharpness * logits[c] + (model->class_bias ? model->class_bias[c] : 0);
    return nb_argmax(scores, model->n_classes);
}

void nb_fit_report_add(NbFitReport *report, guint fold, guint truth, guint label)
{
    report->n_folds += !(report->folds_seen >> fold & 1);
    report->folds_seen |= (guint64)1 << fold;
    report->classes[truth].n_scored++;
    report->classes[truth].n_right += label == truth;
    report->n_right += label == truth;
    report->accuracy = (double)report->n_right / ++report->n_scored;
}

/* Reads one NAME=P from `*text` on. A name may hold commas and equals signs, so the classes are
 * tried against the text, and the longest that fits wins. */
static gboolean parse_item(const char **text, const NbDataset *dataset, double *priors,
                           GError **error)
{
    const char *item = *text + strspn(*text, " ");
    const char *value = NULL;
    guint label = 0;
    char *end;

    for (guint c = 0; c < dataset->n_classes; c++) {
        if (!g_str_has_prefix(item, dataset->classes[c]))
            continue;
        const char *after = item + strlen(dataset->classes[c]);

        after += strspn(after, " ");
        if (*after == '=' && (!value || after >= value)) {
            value = after + 1;
            label = c;
        }
    }
    if (!value) {
        g_autofree char *names = g_strjoinv(", ", dataset->classes);

        return nb_fail(
            error, NB_ERROR_USAGE,
            "the priors have \"%.*s\", not counted, equal, root, or NAME=P for a class: %s",
            (int)strcspn(item, ","), item, names);
    }
    if (priors[label] > 0)
        return nb_fail(error, NB_ERROR_USAGE, "the priors name \"%s\" twice",
                       dataset->classes[label]);
    priors[label] = g_ascii_strtod(value, &end);
    end += strspn(end, " ");
    if (!(priors[label] >= 1e-30 && priors[label] <= 1e30) || (*end != ',' && *end != '\0'))
        return nb_fail(error, NB_ERROR_USAGE,
                       "the prior of \"%s\" is \"%.*s\", not a number above 0 such as 0.25",
                       dataset->classes[label], (int)strcspn(value, ","), value);
    *text = end + (*end == ',');
    return TRUE;
}

/* Gives the classes that have no prior yet what the others leave of 1. */
static gboolean share_the_rest(const NbDataset *dataset, double *priors, GError **error)
{
    guint64 counts[NB_MAX_CLASSES], n_left = 0;
    double given = 0;

    nb_dataset_count(dataset, counts);
    for (guint c = 0; c < dataset->n_classes; c++) {
        given += priors[c];
        n_left += priors[c] > 0 ? 0 : counts[c];
    }
    if (n_left > 0 && given > 1 - 1e-9)
        return nb_fail(error, NB_ERROR_USAGE,
                       "the priors leave nothing for the classes that they do not name");
    for (guint c = 0; c < dataset->n_classes; c++) {
        if (n_left == 0)
            priors[c] /= given;
        else if (priors[c] == 0)
            priors[c] = (1 - given) * (double)counts[c] / (double)n_left;
    }
    return TRUE;
}

gboolean nb_priors_parse(const char *text, const NbDataset *dataset, double *priors, GError **error)
{
    const gboolean equal = text && g_ascii_strcasecmp(text, "equal") == 0;
    const gboolean root = text && g_ascii_strcasecmp(text, "root") == 0;
    guint64 counts[NB_MAX_CLASSES];

    nb_dataset_count(dataset, counts);
    for (guint c = 0; c < dataset->n_classes; c++)
        priors[c] = root ? sqrt((double)counts[c]) : equal;
    if (text && !equal && !root && g_ascii_strcasecmp(text, "counted") != 0) {
        do {
            if (!parse_item(&text, dataset, priors, error))
                return FALSE;
        } while (*text);
    }
    return share_the_rest(dataset, priors, error);
}

void nb_priors_apply(NbModel *model, const NbDataset *dataset, const double *priors)
{
    guint64 counts[NB_MAX_CLASSES];

    nb_dataset_count(dataset, counts);
    for (guint c = 0; c < dataset->n_classes; c++) {
        const double shift = log(priors[c] * (double)dataset->n_samples / (double)counts[c]);

        if (fabs(shift) < 1e-9)
            continue;
        if (!model->class_bias)
            model->class_bias = g_new0(float, dataset->n_classes);
        model->class_bias[c] += (float)shift;
    }
}

/* The share of labels that is taken to be wrong, so that no one sample decides the result. */
#define STRAY_LABELS 1e-3
/* Of the logarithm of the sharpness: the range that is searched, and its prior deviation. */
#define LEAST_LOG (-5.0)
#define MOST_LOG 3.0
#define PRIOR_DEVIATION 0.7
#define GOLDEN_STEPS 10
#define MAX_LOGITS 250000

typedef struct HeldOut {
    const float *logits;
    const guint8 *labels;
    gsize n_samples, n_used;
    guint n_classes;
    const float *bias;
} HeldOut;

static double sample_loss(const HeldOut *held, gsize sample, float sharpness)
{
    const float *logits = held->logits + sample * held->n_classes;
    float scores[NB_MAX_CLASSES], top = -INFINITY, sum = 0, own = 0;

    for (guint c = 0; c < held->n_classes; c++) {
        scores[c] = sharpness * logits[c] + (held->bias ? held->bias[c] : 0);
        top = MAX(scores[c], top);
    }
    for (guint c = 0; c < held->n_classes; c++) {
        const float odds = scores[c] - top > -20 ? expf(scores[c] - top) : 0;

        sum += odds;
        own = c == held->labels[sample] ? odds : own;
    }
    return -log((sum > 0 ? (1 - STRAY_LABELS) * own / sum : 0) + STRAY_LABELS / held->n_classes);
}

static double total_loss(const HeldOut *held, double log_sharpness)
{
    const float sharpness = (float)exp(log_sharpness);
    double loss = 0;

    for (gsize i = 0; i < held->n_used; i++)
        loss += sample_loss(held, nb_thin(i, held->n_used, held->n_samples), sharpness);
    return loss;
}

static double objective(const HeldOut *held, double log_sharpness)
{
    return total_loss(held, log_sharpness) + pow(log_sharpness / PRIOR_DEVIATION, 2) / 2;
}

/* The loss is not convex, so whole steps find the valley, and a golden section its floor. */
static double find_minimum(const HeldOut *held)
{
    const double ratio = (sqrt(5) - 1) / 2;
    double best = 0, least = INFINITY;

    for (int step = (int)LEAST_LOG; step <= (int)MOST_LOG; step++) {
        const double value = objective(held, step);

        best = value < least ? step : best;
        least = MIN(value, least);
    }
    double near = best - 1, far = best + 1;
    double inner = near + ratio * (far - near), at_inner = objective(held, inner);

    for (int step = 0; step < GOLDEN_STEPS; step++) {
        const double probe = far + ratio * (near - far), at_probe = objective(held, probe);

        if (at_probe < at_inner) {
            far = inner;
            inner = probe;
            at_inner = at_probe;
        } else {
            near = far;
            far = probe;
        }
    }
    return at_inner < least ? inner : best;
}

float nb_calibrate(const float *logits, const guint8 *labels, gsize n_samples, guint n_classes,
                   const float *bias, double *loss)
{
    const gsize n_used = MIN(n_samples, MAX(MAX_LOGITS / n_classes, 5000));
    const HeldOut held = {logits, labels, n_samples, n_used, n_classes, bias};
    const double best = n_classes > 1 ? find_minimum(&held) : 0;

    if (loss)
        *loss = total_loss(&held, best) / (double)MAX(n_used, 1);
    return (float)exp(best);
}
