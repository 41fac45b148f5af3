/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An anomaly watch's memory of what is normal, and its threshold. */
#pragma once

#include "engine/engine.h"
#include "learn/fit.h"

/* Each group of the dataset is one picture, and is followed by those of its altered copies. The
 * report counts the pictures that raise no alarm when they are held out. */
NbModel *nb_fit_normal(const NbDataset *dataset, NbEngine *engine, NbFitReport *report,
                       GError **error);
