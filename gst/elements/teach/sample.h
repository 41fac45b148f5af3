/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures an example: tiles that slide over its region. */
#pragma once

#include "elements/teach/lesson.h"
#include "engine/engine.h"

/* Gives features to an example that has none. Fails if it lies outside the picture. */
gboolean nb_example_measure(NbLessonExample *example, NbEngine *engine, const NbRecipe *recipe,
                            const NbPicture *picture, GError **error);
