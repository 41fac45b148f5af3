/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making confidences mean what they say, by temperature scaling (Guo et al., 2017). */
#pragma once

#include "base/error.h"

/* Finds the sharpness s for which softmax(s * logit + bias) best predicts `labels`, from held-out
 * logits[sample][class]. `bias` is [class], or NULL for 0. With few samples s stays near 1. `loss`,
 * unless NULL, gets the mean negative log-likelihood. */
NB_API float nb_calibrate(const float *logits, const guint8 *labels, gsize n_samples,
                          guint n_classes, const float *bias, double *loss);
