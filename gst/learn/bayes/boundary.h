/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Placing the plane between two classes by their held-out samples. */
#pragma once

#include "learn/holdout.h"

/* For a linear mixture of two classes. Changes its weights, and the holdout's logits alike. */
void nb_boundary_place(NbMixture *mixture, NbHoldout *holdout, const NbDataset *dataset);
