/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Labelled feature vectors, in memory and as .nbf files. */
#include "model/dataset.h"

#include "model/metadata.h"
#include "model/names.h"

#include <stdlib.h>
#include <string.h>

#define N_TENSORS 5

NbDataset *nb_dataset_new(const NbRecipe *recipe, guint n_features)
{
    NbDataset *dataset = g_new0(NbDataset, 1);

    if (recipe)
        dataset->recipe = *recipe;
    dataset->n_features = n_features;
    dataset->classes = g_new0(char *, 1);
    return dataset;
}

void nb_dataset_free(NbDataset *dataset)
{
    if (!dataset)
        return;
    g_strfreev(dataset->classes);
    g_free(dataset->features);
    g_free(dataset->labels);
    g_free(dataset->groups);
    g_free(dataset->augmented);
    g_free(dataset->looks);
    g_free(dataset);
}

int nb_dataset_add_class(NbDataset *dataset, const char *name, GError **error)
{
    const int known = nb_class_index(dataset->classes, name);

    if (known >= 0)
        return known;
    if (!nb_check_class_name(name, error))
        return -1;
    if (dataset->n_classes == NB_MAX_CLASSES) {
        g_set_error(error, NB_ERROR, NB_ERROR_LIMIT, "\"%s\" is past the limit of %d classes", name,
                    NB_MAX_CLASSES);
        return -1;
    }
    dataset->classes = g_renew(char *, dataset->classes, dataset->n_classes + 2);
    dataset->classes[dataset->n_classes] = g_strdup(name);
    dataset->classes[dataset->n_classes + 1] = NULL;
    return (int)dataset->n_classes++;
}

static void reserve(NbDataset *dataset, gsize n_samples)
{
    if (n_samples <= dataset->capacity)
        return;
    dataset->capacity = MAX(n_samples, dataset->capacity + dataset->capacity / 2 + 16);
    dataset->features =
        g_renew(float, dataset->features, MAX(dataset->n_features, 1) * dataset->capacity);
    dataset->labels = g_renew(guint8, dataset->labels, dataset->capacity);
    dataset->groups = g_renew(guint32, dataset->groups, dataset->capacity);
    dataset->augmented = g_renew(guint8, dataset->augmented, dataset->capacity);
}

static void append_padded(NbDataset *dataset, const float *features, guint n_features, guint label,
                          guint32 group, gboolean augmented)
{
    const gsize i = dataset->n_samples++;

    reserve(dataset, dataset->n_samples);
    float *row = dataset->features + i * dataset->n_features;

    memcpy(row, features, n_features * sizeof(float));
    memset(row + n_features, 0, (dataset->n_features - n_features) * sizeof(float));
    dataset->labels[i] = label;
    dataset->groups[i] = group;
    dataset->augmented[i] = augmented != FALSE;
}

void nb_dataset_append(NbDataset *dataset, const float *features, guint label, guint32 group,
                       gboolean augmented)
{
    append_padded(dataset, features, dataset->n_features, label, group, augmented);
}

static void widen(NbDataset *dataset, guint n_features)
{
    float *wide = g_malloc0_n(dataset->capacity, n_features * sizeof(float));

    for (gsize i = 0; i < dataset->n_samples; i++)
        memcpy(wide + i * n_features, dataset->features + i * dataset->n_features,
               dataset->n_features * sizeof(float));
    g_free(dataset->features);
    dataset->features = wide;
    dataset->n_features = n_features;
}

static char *describe_recipe(const NbRecipe *recipe)
{
    if (!recipe->sets)
        return g_strdup("numbers that are not from pictures");
    g_autofree char *sets = nb_recipe_set_names(recipe);
    g_autofree char *sample = recipe->scope == NB_SCOPE_WHOLE
                                  ? g_strdup("--scope whole")
                                  : g_strdup_printf("--tile-size %u", recipe->tile_size);
    g_autofree char *range = nb_levels_range_text(&recipe->levels);
    g_autofree char *bands = nb_levels_bands_text(&recipe->levels);
    GString *text = g_string_new(sample);

    g_string_append_printf(text, " --blocks %ux%u --features %s", recipe->block_columns,
                           recipe->block_rows, sets);
    if (nb_recipe_network(recipe)) {
        if (recipe->scope == NB_SCOPE_WHOLE)
            g_string_append_printf(text, " --size %u", nb_recipe_size(recipe));
        else
            g_string_append_printf(text, " --scale %g", nb_recipe_scale(recipe));
        g_string_append_printf(text, " --depth %u", nb_recipe_depth(recipe));
    }
    if (range)
        g_string_append_printf(text, " --range %s", range);
    if (bands)
        g_string_append_printf(text, " --bands %s", bands);
    return g_string_free(text, FALSE);
}

static gboolean check_joinable(const NbDataset *dataset, const NbDataset *other, GError **error)
{
    guint n_classes = dataset->n_classes;

    if (!nb_recipe_equal(&dataset->recipe, &other->recipe)) {
        g_autofree char *ours = describe_recipe(&dataset->recipe);
        g_autofree char *theirs = describe_recipe(&other->recipe);

        return nb_fail(error, NB_ERROR_INVALID,
                       "features of different recipes cannot be joined: (%s) and (%s)%s", ours,
                       theirs,
                       g_str_equal(ours, theirs) ? ", whose networks have different weights" : "");
    }
    /* Of equal width, both readings agree. */
    if (dataset->recipe.from_zero != other->recipe.from_zero && dataset->n_samples > 0 &&
        other->n_samples > 0 && dataset->n_features != other->n_features)
        return nb_fail(error, NB_ERROR_INVALID,
                       "one file counts its features from 0 and the other shows no index 0; if it "
                       "counts from 0 too, add 0:0 to one of its lines");
    for (guint c = 0; c < other->n_classes; c++)
        n_classes += nb_class_index(dataset->classes, other->classes[c]) < 0;
    if (n_classes > NB_MAX_CLASSES)
        return nb_fail(error, NB_ERROR_LIMIT, "%u classes are past the limit of %d classes",
                       n_classes, NB_MAX_CLASSES);
    return TRUE;
}

gboolean nb_dataset_join(NbDataset *dataset, const NbDataset *other, GError **error)
{
    int labels[NB_MAX_CLASSES] = {0};
    guint32 first_group = 0;

    if (!check_joinable(dataset, other, error))
        return FALSE;
    dataset->ordered |= other->ordered && dataset->n_classes == 0;
    dataset->grouped |= other->grouped;
    nb_looks_join(&dataset->looks, other->looks);
    for (guint c = 0; c < other->n_classes; c++) {
        labels[c] = nb_dataset_add_class(dataset, other->classes[c], error);
        if (labels[c] < 0)
            return FALSE;
    }
    if (other->n_features > dataset->n_features)
        widen(dataset, other->n_features);
    for (gsize i = 0; i < dataset->n_samples; i++)
        first_group = MAX(first_group, dataset->groups[i] + 1);
    reserve(dataset, dataset->n_samples + other->n_samples);
    for (gsize i = 0; i < other->n_samples; i++)
        append_padded(dataset, other->features + i * other->n_features, other->n_features,
                      labels[other->labels[i]], first_group + other->groups[i],
                      other->augmented[i]);
    return TRUE;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void nb_dataset_sort_classes(NbDataset *dataset)
{
    guint8 labels[NB_MAX_CLASSES] = {0};

    if (dataset->ordered)
        return;
    g_auto(GStrv) before = g_strdupv(dataset->classes);

    qsort(dataset->classes, dataset->n_classes, sizeof(char *), compare_names);
    for (guint c = 0; c < dataset->n_classes; c++)
        labels[c] = nb_class_index(dataset->classes, before[c]);
    for (gsize i = 0; i < dataset->n_samples; i++)
        dataset->labels[i] = labels[dataset->labels[i]];
}

void nb_dataset_count(const NbDataset *dataset, guint64 *counts)
{
    memset(counts, 0, dataset->n_classes * sizeof(*counts));
    for (gsize i = 0; i < dataset->n_samples; i++)
        counts[dataset->labels[i]]++;
}

/* Files */

static void list_tensors(const NbDataset *dataset, NbTensor tensors[N_TENSORS])
{
    NbDataset *d = (NbDataset *)dataset;
    const guint64 n = d->n_samples;

    tensors[0] = (NbTensor){"features", NB_DTYPE_F32, &d->features, 2, {n, d->n_features}, FALSE};
    tensors[1] = (NbTensor){"labels", NB_DTYPE_U8, &d->labels, 1, {n}, FALSE};
    tensors[2] = (NbTensor){"groups", NB_DTYPE_U32, &d->groups, 1, {n}, FALSE};
    tensors[3] = (NbTensor){"augmented", NB_DTYPE_U8, &d->augmented, 1, {n}, FALSE};
    tensors[4] =
        (NbTensor){"looks", NB_DTYPE_U8, &d->looks, 2, {NB_LOOK_STEPS, NB_LOOK_MEASURES}, TRUE};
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
    dataset->grouped = nb_metadata_get_flag(&file, "grouped");
    dataset->n_samples = dataset->capacity = n_samples;
    list_tensors(dataset, tensors);
    if (!nb_safetensors_load(&file, tensors, N_TENSORS, error))
        return NULL;
    if (!dataset->looks && dataset->recipe.sets && n_samples > 0)
        dataset->looks = nb_looks_new_any();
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
    nb_metadata_set_flag(metadata, "grouped", dataset->grouped);
    nb_metadata_set_count(metadata, "n_samples", dataset->n_samples);
    list_tensors(dataset, tensors);
    return nb_metadata_save(path, &nb_dataset_format, metadata, &dataset->recipe, tensors,
                            N_TENSORS, error);
}
