/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Textbook Gaussian naive Bayes. */
#include "learn/bayes/plain.h"

#include "learn/mixture.h"

#include <math.h>

/* Every variance gains this part of the largest feature's: GaussianNB's var_smoothing. */
#define SMOOTHING 1e-9

void nb_fit_plain(NbModel *model, const NbRows *rows, gconstpointer priors)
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
    nb_moments(dataset->features, rows->index, rows->n, width, mean, overall);
    for (gsize f = 0; f < width; f++)
        smoothing = MAX(smoothing, SMOOTHING * overall[f]);
    for (gsize c = 0; c < dataset->n_classes; c++) {
        double log_weight = log(((const double *)priors)[c]);

        nb_moments(dataset->features, rows->index + rows->starts[c], nb_rows_in_class(rows, c),
                   width, mean, variance);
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
