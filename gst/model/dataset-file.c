/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Datasets as .nbf files. */
#include "model/dataset.h"
#include "model/metadata.h"
#include "model/names.h"

#define N_TENSORS 4

static void list_tensors(const NbDataset *dataset, NbTensor tensors[N_TENSORS])
{
    NbDataset *d = (NbDataset *)dataset;
    const guint64 n = d->n_samples;

    tensors[0] = (NbTensor){"features", NB_DTYPE_F32, &d->features, 2, {n, d->n_features}, FALSE};
    tensors[1] = (NbTensor){"labels", NB_DTYPE_U8, &d->labels, 1, {n}, FALSE};
    tensors[2] = (NbTensor){"groups", NB_DTYPE_U32, &d->groups, 1, {n}, FALSE};
    tensors[3] = (NbTensor){"augmented", NB_DTYPE_U8, &d->augmented, 1, {n}, FALSE};
}

static gboolean check_dataset(const NbDataset *dataset, GError **error)
{
    NbTensor tensors[N_TENSORS];

    list_tensors(dataset, tensors);
    for (gsize i = 0; i < dataset->n_samples; i++) {
        if (dataset->labels[i] >= dataset->n_classes)
            return nb_fail(error, NB_ERROR_INVALID,
                           "sample %" G_GSIZE_FORMAT " has a label past the last class", i);
    }
    return nb_tensor_check(&tensors[0], error);
}

NbDataset *nb_dataset_parse(const void *data, gsize size, GError **error)
{
    g_autoptr(NbDataset) dataset = g_new0(NbDataset, 1);
    g_auto(NbSafetensors) file = {0};
    NbTensor tensors[N_TENSORS];
    guint n_samples;

    if (!nb_safetensors_parse(&file, data, size, nb_dataset_format.noun, error) ||
        !nb_metadata_read(&file, &nb_dataset_format, &dataset->recipe, &dataset->n_features,
                          &dataset->classes, error) ||
        !nb_metadata_get_count(&file, "n_samples", &n_samples, error))
        return NULL;
    dataset->n_classes = g_strv_length(dataset->classes);
    dataset->ordered = nb_metadata_get_flag(&file, "ordered");
    dataset->n_samples = dataset->capacity = n_samples;
    list_tensors(dataset, tensors);
    for (guint i = 0; i < N_TENSORS; i++) {
        if (!nb_safetensors_load(&file, &tensors[i], error))
            return NULL;
    }
    return check_dataset(dataset, error) ? g_steal_pointer(&dataset) : NULL;
}

NbDataset *nb_dataset_load(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes =
        nb_safetensors_read(path, nb_dataset_format.noun, nb_dataset_format.max_size, error);
    NbDataset *dataset =
        bytes ? nb_dataset_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error)
              : NULL;

    if (!dataset)
        g_prefix_error(error, "%s: ", path);
    return dataset;
}

gboolean nb_dataset_save(const NbDataset *dataset, const char *path, GError **error)
{
    NbTensor tensors[N_TENSORS];

    if (!nb_metadata_check_recipe(&dataset->recipe, dataset->n_features, error) ||
        !nb_check_class_names(dataset->classes, error) || !check_dataset(dataset, error)) {
        g_prefix_error(error, "cannot write %s: ", path);
        return FALSE;
    }
    g_autoptr(JsonObject) metadata = nb_metadata_new(&nb_dataset_format, &dataset->recipe,
                                                     dataset->n_features, dataset->classes);

    nb_metadata_set_flag(metadata, "ordered", dataset->ordered);
    nb_metadata_set_count(metadata, "n_samples", dataset->n_samples);
    list_tensors(dataset, tensors);
    return nb_safetensors_save(path, metadata, tensors, N_TENSORS, nb_dataset_format.max_size,
                               error);
}
