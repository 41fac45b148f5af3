/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Models as .nbm files, and finding them by name. */
#include "config.h"
#include "model/metadata.h"
#include "model/model-private.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>

#define EXTENSION ".nbm"
/* Where the build tree has the shipped models. */
#define BUILD_LIB_TO_MODELS "../models"

static gboolean read_rbf(const NbSafetensors *file, NbRbf *rbf, GError **error)
{
    guint layer;

    if (!nb_metadata_get_choice(file, "layer", nb_rbf_layer_names, &layer, error))
        return FALSE;
    rbf->layer = layer;
    return nb_metadata_get_count(file, "n_centres", &rbf->n_centres, error) &&
           nb_metadata_get_float(file, "gamma", &rbf->gamma, error) &&
           nb_metadata_get_float(file, "cost", &rbf->cost, error);
}

static gboolean read_metadata(const NbSafetensors *file, NbModel *model, GError **error)
{
    guint classifier;

    if (!nb_metadata_read(file, &nb_model_format, &model->recipe, &model->n_features,
                          &model->classes, error) ||
        !nb_metadata_get_choice(file, "classifier", nb_classifier_names, &classifier, error))
        return FALSE;
    model->n_classes = g_strv_length(model->classes);
    model->classifier = classifier;
    model->plain = nb_metadata_get_flag(file, "plain");
    return nb_metadata_get_count(file, "n_axes", &model->n_axes, error) &&
           nb_metadata_get_count(file, "n_gaussians", &model->mixture.n_gaussians, error) &&
           nb_metadata_get_count(file, "n_mixture_axes", &model->mixture.n_axes, error) &&
           nb_metadata_get_count(file, "n_bounds", &model->n_bounds, error) &&
           nb_metadata_get_float(file, "sharpness", &model->sharpness, error) &&
           (classifier != NB_CLASSIFIER_RBF || read_rbf(file, &model->rbf, error));
}

static JsonObject *make_metadata(const NbModel *model)
{
    JsonObject *metadata =
        nb_metadata_new(&nb_model_format, &model->recipe, model->n_features, model->classes);

    json_object_set_string_member(metadata, "classifier", nb_classifier_names[model->classifier]);
    nb_metadata_set_flag(metadata, "plain", model->plain);
    nb_metadata_set_count(metadata, "n_axes", model->n_axes);
    nb_metadata_set_count(metadata, "n_gaussians", model->mixture.n_gaussians);
    nb_metadata_set_count(metadata, "n_mixture_axes", model->mixture.n_axes);
    nb_metadata_set_count(metadata, "n_bounds", model->n_bounds);
    nb_metadata_set_float(metadata, "sharpness", model->sharpness);
    if (model->classifier == NB_CLASSIFIER_RBF) {
        json_object_set_string_member(metadata, "layer", nb_rbf_layer_names[model->rbf.layer]);
        nb_metadata_set_count(metadata, "n_centres", model->rbf.n_centres);
        nb_metadata_set_float(metadata, "gamma", model->rbf.gamma);
        nb_metadata_set_float(metadata, "cost", model->rbf.cost);
    }
    return metadata;
}

static NbModel *read_model(const NbSafetensors *file, GError **error)
{
    g_autoptr(NbModel) model = nb_model_new();
    NbTensor tensors[NB_MODEL_N_TENSORS];

    if (!read_metadata(file, model, error) || !nb_model_check_counts(model, error))
        return NULL;
    nb_model_list_tensors(model, tensors);
    for (guint i = 0; i < NB_MODEL_N_TENSORS; i++) {
        if (!nb_safetensors_load(file, &tensors[i], error))
            return NULL;
    }
    return nb_model_check(model, error) ? g_steal_pointer(&model) : NULL;
}

NbModel *nb_model_parse(const void *data, gsize size, GError **error)
{
    g_auto(NbSafetensors) file = {0};

    if (!nb_safetensors_parse(&file, data, size, nb_model_format.noun, error))
        return NULL;
    return read_model(&file, error);
}

gboolean nb_model_save(const NbModel *model, const char *path, GError **error)
{
    NbTensor tensors[NB_MODEL_N_TENSORS];

    if (!nb_model_check(model, error)) {
        g_prefix_error(error, "cannot write %s: ", path);
        return FALSE;
    }
    g_autoptr(JsonObject) metadata = make_metadata(model);

    nb_model_list_tensors(model, tensors);
    return nb_safetensors_save(path, metadata, tensors, NB_MODEL_N_TENSORS,
                               nb_model_format.max_size, error);
}

static char *name_of(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    char *dot = strrchr(base, '.');

    if (dot && dot != base)
        *dot = '\0';
    return g_utf8_make_valid(base, -1);
}

/* Changes whenever the file does. Time stamps alone are too coarse for that. */
static char *make_key(const char *path, const char *name, const NbSafetensors *file)
{
    const char *checksum = nb_safetensors_get(file, "checksum");
    struct stat info = {0};

    stat(path, &info);
    return g_strdup_printf("%s/%s/%" G_GSIZE_FORMAT "/%lld/%lld.%ld", name,
                           checksum ? checksum : "", file->size, (long long)info.st_ino,
                           (long long)info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
}

static NbModel *load_path(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes =
        nb_safetensors_read(path, nb_model_format.noun, nb_model_format.max_size, error);
    g_auto(NbSafetensors) file = {0};

    if (!bytes || !nb_safetensors_parse(&file, g_bytes_get_data(bytes, NULL),
                                        g_bytes_get_size(bytes), nb_model_format.noun, error))
        return NULL;
    g_autofree char *name = name_of(path);
    g_autofree char *key = make_key(path, name, &file);
    NbModel *model = nb_model_find_shared(key);

    if (model)
        return model;
    model = read_model(&file, error);
    if (!model)
        return NULL;
    model->name = g_steal_pointer(&name);
    return nb_model_share(model, key);
}

/* The path of the shipped model that `location` names, or NULL. A file of that name comes first. */
static char *find_shipped(const char *location)
{
    static const char *const folders[] = {BUILD_LIB_TO_MODELS, NB_PRIVATE_LIB_TO_MODELS};
    Dl_info library;

    if (strchr(location, '/') || g_file_test(location, G_FILE_TEST_IS_REGULAR) ||
        !dladdr(&nb_model_format, &library))
        return NULL;
    g_autofree char *library_folder = g_path_get_dirname(library.dli_fname);

    for (guint i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path =
            g_strconcat(library_folder, "/", folders[i], "/", location, EXTENSION, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

NbModel *nb_model_load(const char *location, GError **error)
{
    g_autofree char *shipped = find_shipped(location);
    NbModel *model = load_path(shipped ? shipped : location, error);

    if (!model && !strpbrk(location, "/.") && !g_file_test(location, G_FILE_TEST_EXISTS)) {
        g_clear_error(error);
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED,
                    "no such file, and no shipped model has that name");
    }
    if (!model)
        g_prefix_error(error, "%s: ", shipped ? shipped : location);
    return model;
}
