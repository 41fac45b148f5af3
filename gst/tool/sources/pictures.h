/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries out a plan's tasks on images and videos. */
#pragma once

#include "tool/sources/plan.h"

/* Appends the samples to examples->dataset, whose classes start with the plan's, and raises the
 * counts in `examples`. `origins` may be NULL. */
gboolean nb_pictures_measure(const NbPlan *plan, const NbSourceOptions *options, NbEngine *engine,
                             NbExamples *examples, GArray *origins, GError **error);
