/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An anomaly watch's memory of what is normal, and its threshold. */
#pragma once

#include "engine/engine.h"
#include "model/dataset.h"
#include "model/model.h"

/* Each group of the dataset is one picture, and is followed by those of its altered copies. */
NbModel *nb_fit_normal(const NbDataset *dataset, NbEngine *engine, GError **error);
