/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Discriminants put the plane halfway between two classes. But empty bays are all alike and cars
 * are not, so a new car falls on the wrong side first. The plane is moved to where it is as many
 * of its own deviations from each class, in the scores of samples that the fit had not seen. */
#include "learn/bayes/boundary.h"

#include <math.h>

/* A class's variance is pulled towards that of both, and the shift towards 0, as if by this many
 * samples. */
#define PRIOR_SAMPLES 10

void nb_boundary_place(NbMixture *mixture, NbHoldout *holdout, const NbDataset *dataset)
{
    double n[2] = {0}, means[2] = {0}, scatters[2] = {0}, deviations[2];
    guint64 counts[NB_MAX_CLASSES];

    for (gsize i = 0; i < holdout->n; i++) {
        const guint c = holdout->labels[i];
        const double score = (double)holdout->logits[2 * i] - holdout->logits[2 * i + 1];
        const double step = score - means[c];

        means[c] += step / ++n[c];
        scatters[c] += step * (score - means[c]);
    }
    if (n[0] == 0 || n[1] == 0 || means[0] <= means[1] || scatters[0] + scatters[1] == 0)
        return;
    const double usual = (scatters[0] / n[0] + scatters[1] / n[1]) / 2, fewest = MIN(n[0], n[1]);

    for (guint c = 0; c < 2; c++)
        deviations[c] = sqrt((scatters[c] + PRIOR_SAMPLES * usual) / (n[c] + PRIOR_SAMPLES));
    nb_dataset_count(dataset, counts);
    const double between =
        (means[0] * deviations[1] + means[1] * deviations[0]) / (deviations[0] + deviations[1]);
    const double log_odds = log((double)counts[0] / (double)counts[1]);
    const float shift = (float)((log_odds - between) * fewest / (fewest + PRIOR_SAMPLES));

    mixture->log_weights[0] += shift;
    for (gsize i = 0; i < holdout->n; i++)
        holdout->logits[2 * i] += shift;
}
