/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The colours that stand for classes, in the overlay and in maps alike. */
#pragma once

#include <glib.h>

/* A pick is a colour that the user gave a class, as in "grass=#3c4" or "grass=#33cc44". Lists of
 * them end in NULL, and may be NULL. */

/* Gives the class that a pick names, or NULL if it is malformed. */
char *nb_pick_parse(const char *pick, guint32 *rgb);
gboolean nb_picks_check(char *const *picks, GError **error);

/* Sets `rgb` only if the class has a pick. Of several, the last counts. */
gboolean nb_picks_find(char *const *picks, const char *name, guint32 *rgb);

/* Fills colours[class] with 0xRRGGBB, for at most NB_MAX_CLASSES classes. Picks come first. Then a
 * name such as grass or water gets the colour that people expect, and every other class the one
 * that is least like those already given. The same arguments give the same colours. */
void nb_palette_fill(const char *const *classes, guint n_classes, char *const *picks,
                     guint32 *colours);
