/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the range of deep examples. */
#pragma once

#include "tool/sources/manifest.h"

/* If `options` leave it open, settles the range of their recipe, and says which it found. Pictures
 * of 8 bits need none, nor do those that use their depth as a photograph does. */
void nb_find_range(const NbManifest *manifest, NbSourceOptions *options);
