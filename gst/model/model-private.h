/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the model's own files share. */
#pragma once

#include "model/model.h"
#include "model/safetensors.h"

#define NB_MODEL_N_TENSORS 18

/* Every array that a model may have, in the shape that its counts give it. */
void nb_model_list_tensors(const NbModel *model, NbTensor tensors[NB_MODEL_N_TENSORS]);

/* The part of nb_model_check() that looks at no array. */
gboolean nb_model_check_counts(const NbModel *model, GError **error);

/* A new reference to the living model that was shared under `key`, or NULL. */
NbModel *nb_model_find_shared(const char *key);

/* Takes a model that nobody else has, and returns it or one that was shared under `key` before. */
NbModel *nb_model_share(NbModel *model, const char *key);
