/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify convert: between .nbm and LIBSVM's model files. */
#include "learn/transform.h"
#include "tool/commands.h"
#include "tool/libsvm/libsvm.h"
#include "tool/options.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/sources/numbers.h"

#define SUMMARY                                                                                    \
    "Converts an rbf model to LIBSVM's form, or a C-SVC model with the RBF kernel from it.\n"      \
    "OUT is an nbclassify model if its name ends in .nbm, and else a LIBSVM model."
#define EXAMPLES                                                                                   \
    "  nbclassify convert digits.model digits.nbm\n"                                               \
    "  nbclassify convert yard.nbm yard.model --data test.nbf --transformed test.libsvm"

typedef struct Options {
    char *data, *transformed;
} Options;

static gboolean is_ours(const char *path)
{
    return nb_path_has_extension(path, "|nbm|");
}

static NbDataset *load_samples(const char *path, NbModel **model, GError **error)
{
    g_autoptr(GPtrArray) files = nb_media_list_new();

    return nb_media_list_add(files, path, error)
               ? nb_numbers_load_for(files->pdata[0], TRUE, model, error)
               : NULL;
}

/* The samples get the model's class numbers, also where they lack some of its classes. */
static gboolean write_transformed(NbModel *given, const Options *options, GError **error)
{
    g_autoptr(NbModel) model = nb_model_ref(given);
    g_autoptr(NbDataset) samples = load_samples(options->data, &model, error);
    g_autoptr(NbDataset) out = nb_dataset_new(&model->recipe, model->n_axes);
    g_autofree float *axes = g_new(float, model->n_axes);

    if (!samples)
        return FALSE;
    for (guint c = 0; c < model->n_classes; c++)
        nb_dataset_add_class(out, model->classes[c], NULL);
    for (gsize i = 0; i < samples->n_samples; i++) {
        const int label = nb_dataset_add_class(out, samples->classes[samples->labels[i]], error);

        if (label < 0)
            return FALSE;
        nb_transform_apply(model, samples->features + i * samples->n_features, NULL, 1, axes);
        nb_dataset_append(out, axes, label, i, FALSE);
    }
    return nb_libsvm_save(out, options->transformed, error);
}

static void say_what_changes(const NbModel *model)
{
    int labels[NB_MAX_CLASSES];

    if (!nb_libsvm_labels(model->classes, model->n_classes, labels)) {
        g_autoptr(GString) list = g_string_new(NULL);

        for (guint c = 0; c < model->n_classes; c++)
            g_string_append_printf(list, "%s%d = %s", c ? ", " : "", labels[c], model->classes[c]);
        nb_message("LIBSVM's classes are numbers: %s", list->str);
    }
    if (!model->plain)
        nb_message("LIBSVM counts votes and knows no priors, so a few close calls may differ");
}

static gboolean export(const char *in, const char *out, const Options *options, GError **error)
{
    g_autoptr(NbModel) model = nb_model_load(in, error);

    if (!model)
        return FALSE;
    if (model->classifier == NB_CLASSIFIER_RBF && model->rbf.layer != NB_RBF_DENSE &&
        (model->offset || model->matrix) && !options->data)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s %s its features, which a LIBSVM model cannot carry. Add --data FILE "
                       "--transformed FILE to write the model along with transformed features for "
                       "it, or train with --plain",
                       in, model->matrix ? "whitens" : "standardises");
    if (!nb_libsvm_model_save(model, out, error) ||
        (options->data && !write_transformed(model, options, error)))
        return FALSE;
    say_what_changes(model);
    return TRUE;
}

static gboolean check_outputs(const char *in, const char *out, const Options *options,
                              GError **error)
{
    g_autoptr(NbInputFiles) input_files = nb_input_files_new();

    if (g_strcmp0(out, options->transformed) == 0)
        return nb_fail(error, NB_ERROR_USAGE, "%s is named for two outputs", out);
    nb_input_files_add(input_files, in);
    nb_input_files_add(input_files, options->data);
    return nb_check_output(input_files, out, error) &&
           nb_check_output(input_files, options->transformed, error);
}

gboolean nb_command_convert(int argc, char **argv, GError **error)
{
    Options options = {0};
    const GOptionEntry entries[] = {
        {"data", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&options.data,
         "Samples, as .nbf or LIBSVM data, to put through the model's transform", "FILE"},
        {"transformed", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&options.transformed,
         "Where to write them, for svm-predict with the converted model", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = nb_options_new("IN OUT", SUMMARY, EXAMPLES, entries);
    g_auto(GStrv) paths = nb_options_parse(context, argc, argv, 2, 2, error);
    g_autoptr(NbModel) model = NULL;

    if (!paths)
        return FALSE;
    if (!options.data != !options.transformed || (options.data && is_ours(paths[1])))
        return nb_fail(error, NB_ERROR_USAGE,
                       "--data and --transformed go together, and with LIBSVM's form as OUT");
    if (is_ours(paths[0]) && is_ours(paths[1]))
        return nb_fail(error, NB_ERROR_USAGE, "IN and OUT are both .nbm; one must be LIBSVM's");
    if (!check_outputs(paths[0], paths[1], &options, error))
        return FALSE;
    if (!is_ours(paths[1]))
        return export(paths[0], paths[1], &options, error);
    model = nb_libsvm_model_load(paths[0], error);
    return model && nb_model_save(model, paths[1], error);
}
