/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small rbf with fixed settings. Searching them, or calibrating it, would take most of the time,
 * and the threshold is set afterwards. */
#include "tool/inspect/defects.h"

#include "learn/rbf/rbf.h"

#define SAMPLES_A_CENTRE 40
#define LEAST_CENTRES 160
#define COST 10
#define DEFECT_COST_FACTOR 4
/* Over the samples' mean squared distance from their mean. */
#define GAMMA 0.5

NbModel *nb_fit_defects(const NbDataset *dataset, gconstpointer data, GError **error)
{
    const guint n = (guint)dataset->n_samples;
    const NbRbfParams rbf = {{COST, GAMMA},
                             NB_SPACE_STANDARDISED,
                             .budget = MIN(MAX(n / SAMPLES_A_CENTRE, LEAST_CENTRES), n - 1)};
    g_autoptr(NbRbfFit) fit = nb_rbf_fit_new(dataset, data, &rbf, error);

    if (!fit)
        return NULL;
    fit->settings.gamma = GAMMA / fit->samples->spread;
    fit->samples->n_folds = 0;
    for (guint c = 0; c < dataset->n_classes; c++)
        fit->samples->cost_factors[c] =
            nb_samples_count(fit->samples, c) < n / 2 ? DEFECT_COST_FACTOR : 1;
    return nb_rbf_fit_finish(fit, NULL, error);
}
