/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A one-against-one machine with its classes in another order: LIBSVM has them as first seen.
 *
 * Each returns a new model of the machine alone, without transform or novelty, whose ranks are the
 * places that its classes had in `model`. */
#pragma once

#include "model/model.h"

NbModel *nb_reorder_by_name(const NbModel *model);
/* A machine without ranks keeps its order. */
NbModel *nb_reorder_by_rank(const NbModel *model);
