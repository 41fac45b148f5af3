/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Defects painted onto good parts, to compare recipes by where there are no real ones. */
#pragma once

#include "engine/image.h"

/* A copy with one hairline, scratch, spot or misplaced patch inside `rect`, which lies in the
 * image. */
NbImage *nb_paint_defect(const NbImage *image, NbRect rect, GRand *random);
