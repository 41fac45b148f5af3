/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* train --auto: reads the examples with a recipe that it chooses. */
#pragma once

#include "tool/training.h"

/* Call it after nb_training_list(), in place of nb_training_read(). Chooses what was not given of
 * the recipe and the priors, and unless NULL the classifier, and prints what it compared. */
gboolean nb_auto_read(NbTraining *training, NbClassifier *classifier, GError **error);
