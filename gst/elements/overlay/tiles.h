/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tints a grid of tiles, with a firmer line wherever the colour changes. */
#pragma once

#include "elements/overlay/key.h"

/* `part` is a frame or a region, whose coordinates start at the origin of `view`. */
void nb_paint_tiles(NbCanvas *canvas, NbRect view, const NbKey *key, const GstNbResult *part);
