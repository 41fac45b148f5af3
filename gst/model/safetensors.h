/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The safetensors container: 8 bytes of length, a JSON header, then the tensors' bytes.
 *
 * Our files' metadata has a "checksum": the SHA-256 of the whole file, taken with the checksum's
 * own 64 digits as zeros. */
#pragma once

#include "base/error.h"

#include <json-glib/json-glib.h>

typedef enum NbDtype {
    NB_DTYPE_U64,
    NB_DTYPE_F32,
    NB_DTYPE_U32,
    NB_DTYPE_I32,
    NB_DTYPE_U8,
    NB_DTYPE_I8,
} NbDtype;

/* Ties a tensor to the field of a struct that holds its array. */
typedef struct NbTensor {
    const char *name;
    NbDtype dtype;
    gpointer field; /* The address of the pointer. */
    guint rank;     /* 1 or 2 */
    guint64 shape[2];
    gboolean optional; /* The pointer may be NULL, and then the file has no such tensor. */
} NbTensor;

gpointer nb_tensor_data(const NbTensor *tensor);

/* Whether the array is there if it must be, and has only finite numbers. */
gboolean nb_tensor_check(const NbTensor *tensor, GError **error);

/* A file's contents, borrowed, with the header parsed. */
typedef struct NbSafetensors {
    const guint8 *bytes;
    gsize size;
    gsize data_start;
    JsonNode *root;
    JsonObject *metadata; /* Borrowed from `root`. */
} NbSafetensors;

/* Reads a whole regular file for the call below, refusing one past `max_size` or of another kind
 * without reading it. `noun` is for messages, which leave out the path. */
GBytes *nb_safetensors_read(const char *path, const char *noun, guint64 max_size, GError **error);

/* `file` starts as zero, and is to be cleared whatever the result. */
gboolean nb_safetensors_parse(NbSafetensors *file, const void *bytes, gsize size, const char *noun,
                              GError **error);
void nb_safetensors_clear(NbSafetensors *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbSafetensors, nb_safetensors_clear)

gboolean nb_safetensors_verify(const NbSafetensors *file, GError **error);

/* A value of the metadata, or NULL. */
const char *nb_safetensors_get(const NbSafetensors *file, const char *key);

/* Sets each tensor's field to a copy of its data, which must have the expected type and shape. */
gboolean nb_safetensors_load(const NbSafetensors *file, const NbTensor *tensors, guint n_tensors,
                             GError **error);

/* Adds the checksum to `metadata`, and replaces `path` whole or leaves it as it was. The same
 * arguments give the same bytes. */
gboolean nb_safetensors_save(const char *path, JsonObject *metadata, const NbTensor *tensors,
                             guint n_tensors, guint64 max_size, GError **error);

/* Parses JSON of strings and whole numbers, nested no deeper than a header; NULL for any other. */
JsonNode *nb_parse_shallow_json(const char *text, gsize length);
