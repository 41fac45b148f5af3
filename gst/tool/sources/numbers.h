/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples that come as numbers: .nbf files and LIBSVM data. Errors name the file. */
#pragma once

#include "model/dataset.h"
#include "model/model.h"
#include "tool/sources/inputs.h"

/* `labelled` is as for nb_libsvm_load(). */
NbDataset *nb_numbers_load(const NbMedia *media, gboolean labelled, GError **error);

/* The same, as samples that `*model` takes. May replace the model, as nb_libsvm_match() does. */
NbDataset *nb_numbers_load_for(const NbMedia *media, gboolean labelled, NbModel **model,
                               GError **error);
