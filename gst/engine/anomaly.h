/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How abnormal a sample is, and a frame or region: 0 or more, where above 1 is an alarm. */
#pragma once

#include "engine/engine.h"

/* Without an alarm of its own, a model raises one when more than this share is untypical. */
#define NB_UNTYPICAL_SHARE 0.05F
#define NB_MAX_ANOMALY 1000.0F

static inline gboolean nb_model_has_anomaly(const NbModel *model)
{
    return model->alarm.n_peaks > 0 || model->n_bounds > 0;
}

static inline gboolean nb_anomaly_needs_probabilities(const NbModel *model)
{
    return model->alarm.n_peaks > 0 && model->classifier != NB_CLASSIFIER_NEAREST;
}

/* Fills anomalies[sample], with 0 for those skipped. `output` is as the engine left it, with labels
 * and distances, and probabilities where they are needed. */
NB_API void nb_rate_samples(const NbModel *model, const NbOutput *output, gsize n,
                            float *anomalies);

/* The anomaly of the frame or region that has these samples. */
NB_API float nb_rate_part(const NbModel *model, const gint16 *labels, const float *anomalies,
                          gsize n);

/* With nearest, makes the samples above 1 unknown and untypical. It is for a part that alarms: in
 * a good one, a tile or two may be above 1 as well. */
NB_API void nb_reject_anomalies(const NbModel *model, const float *anomalies, gsize n,
                                gint16 *labels, guint8 *untypical);

/* The mean of the `n_peaks` highest of some values that are not negative, leaving out zeros. */
NB_API float nb_mean_of_peaks(const float *values, gsize n, guint n_peaks);
