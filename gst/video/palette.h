/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The colours that stand for classes, in the overlay and in maps alike. */
#pragma once

#include <glib.h>

/* Fills colours[class] with 0xRRGGBB, all different, for at most NB_MAX_CLASSES classes. A name
 * such as grass or water gets the colour that people expect; every other class gets the one that
 * is least like those already given. The same names in the same order give the same colours. */
void nb_palette_fill(const char *const *classes, guint n_classes, guint32 *colours);
