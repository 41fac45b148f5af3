/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --novelty, where no element is there to judge it. */
#pragma once

#include "model/model.h"
#include "tool/print.h"

static inline void nb_warn_of_idle_novelty(const NbModel *model, double novelty)
{
    if (novelty > 0 && model->n_bounds == 0)
        nb_message("novelty will reject nothing: the model \"%s\" has no novelty bounds",
                   model->name);
}
