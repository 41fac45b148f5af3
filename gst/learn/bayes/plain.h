/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Textbook Gaussian naive Bayes, as scikit-learn's GaussianNB has it. */
#pragma once

#include "learn/rows.h"
#include "model/model.h"

/* An NbRowsFitFunc; `priors` is double[class]. */
void nb_fit_plain(NbModel *model, const NbRows *rows, gconstpointer priors);
