/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a lesson between sessions.
 *
 * A path that ends in .nbf holds the features alone. Any other is a regions file, and the features
 * lie beside it, in the same path with .nbf added: a row that has none there, or has been moved,
 * waits for its frame. */
#pragma once

#include "elements/teach/lesson.h"

/* A `tile_size` of 0 and NULL `features` follow the saved features, or else the default; others
 * must agree with them. A `path` that is NULL or does not exist gives an empty lesson. */
NbLesson *nb_lesson_load(const char *path, guint tile_size, const char *features, GError **error);

/* Replaces each file whole. */
gboolean nb_lesson_save(const NbLesson *lesson, const char *path, GError **error);
