/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills the gaps next to data, so that the edge of an aerial picture is no texture. */
#pragma once

#include "engine/image.h"

/* For up to NB_FILL_SIDE packed rows, whose `presence` is NB_ABSENT or NB_PRESENT. In each square
 * that has any data, its mirror image becomes NB_FILLED. The other gaps become black. */
void nb_fill_gaps(guint8 *pixels, guint8 *presence, int width, int n_rows, gsize pixel_size);
