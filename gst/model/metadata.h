/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metadata that models and feature files share: format, version, recipe and classes. */
#pragma once

#include "model/recipe.h"
#include "model/safetensors.h"

typedef struct NbFileFormat {
    const char *name; /* In the metadata. */
    const char *noun; /* In messages. */
    guint version; /* The newest that is read. A file is written with the lowest that holds it. */
    guint64 max_size;
} NbFileFormat;

extern const NbFileFormat nb_model_format, nb_dataset_format;

JsonObject *nb_metadata_new(const NbFileFormat *format, const NbRecipe *recipe, guint n_features,
                            char *const *classes);
void nb_metadata_set_count(JsonObject *metadata, const char *key, guint64 value);
void nb_metadata_set_float(JsonObject *metadata, const char *key, float value);
void nb_metadata_set_flag(JsonObject *metadata, const char *key, gboolean value);

/* nb_safetensors_save(), with the recipe's network beside the tensors. */
gboolean nb_metadata_save(const char *path, const NbFileFormat *format, JsonObject *metadata,
                          const NbRecipe *recipe, const NbTensor *tensors, guint n_tensors,
                          GError **error);

/* Checks the format, the version and the checksum, and then reads what nb_metadata_new() wrote. */
gboolean nb_metadata_read(const NbSafetensors *file, const NbFileFormat *format, NbRecipe *recipe,
                          guint *n_features, GStrv *classes, GError **error);

/* Each fails, naming the key, if the value is missing or is not one of its kind. */
gboolean nb_metadata_get_count(const NbSafetensors *file, const char *key, guint *value,
                               GError **error);
gboolean nb_metadata_get_float(const NbSafetensors *file, const char *key, float *value,
                               GError **error);
gboolean nb_metadata_get_choice(const NbSafetensors *file, const char *key,
                                const char *const *names, guint *index, GError **error);
/* One that is missing is FALSE. */
gboolean nb_metadata_get_flag(const NbSafetensors *file, const char *key);

/* Whether a file may state this recipe and number of features. */
gboolean nb_metadata_check_recipe(const NbRecipe *recipe, guint n_features, GError **error);
