/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tuning a fitted mixture, and the directions that it looks along, to tell classes apart. */
#pragma once

#include "learn/whiten.h"

/* Changes the mixture's numbers and directions[mixture axis][width], and nothing that inference
 * pays for. The priors stay the classes' shares of the rows. */
void nb_refine(NbMixture *mixture, float *directions, const NbWhitened *whitened, guint64 seed);
