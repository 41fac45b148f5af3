/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* train --auto: reads the examples with a recipe that it chooses. */
#pragma once

#include "tool/training.h"

/* Call it after nb_training_list(), in place of nb_training_read(). Chooses the priors and the
 * parts of the recipe that the user left open, and prints what it compared. If `classifier` is not
 * NULL, it chooses that too. */
gboolean nb_auto_read(NbTraining *training, NbClassifier *classifier, GError **error);
