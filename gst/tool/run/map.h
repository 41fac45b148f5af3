/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A result as a label map. */
#pragma once

#include "meta/result.h"

/* Writes a palette PNG of the frame's size in the overlay's colours: each pixel is its label, or
 * 255 where it has no class. Any thread may call this. */
gboolean nb_result_write_map(GstNbResult *result, const char *path, GError **error);
