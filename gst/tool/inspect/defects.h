/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classifier that tells known defects from good samples. */
#pragma once

#include "learn/inspection.h"

/* An NbFitFunc, whose data is an NbFitParams. */
NbModel *nb_fit_defects(const NbDataset *dataset, gconstpointer data, GError **error);
