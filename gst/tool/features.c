/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify features: labelled examples -> a file of their features. */
#include "tool/commands.h"
#include "tool/libsvm/libsvm.h"
#include "tool/options.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/training.h"

static gboolean save_libsvm(const NbDataset *dataset, const char *path, GError **error)
{
    g_autoptr(GString) key = g_string_new("LIBSVM's labels are numbers:");
    int labels[NB_MAX_CLASSES];

    if (!nb_libsvm_save(dataset, path, error))
        return FALSE;
    if (nb_libsvm_labels(dataset->classes, dataset->n_classes, labels))
        return TRUE;
    for (guint i = 0; i < dataset->n_classes; i++)
        g_string_append_printf(key, "%s %d is %s", i ? "," : "", labels[i], dataset->classes[i]);
    nb_message("%s", key->str);
    return TRUE;
}

gboolean nb_command_features(int argc, char **argv, GError **error)
{
    g_auto(NbTraining) training = NB_TRAINING_INIT;
    g_autoptr(GOptionContext) context =
        nb_options_new("SOURCE... -o FILE",
                       "Measures labelled examples once, for train, tune and eval to use many "
                       "times, or for other\n"
                       "programs. FILE is a .nbf file, or LIBSVM data if its name ends in .libsvm. "
                       "SOURCEs are as\n"
                       "for train.",
                       "  nbclassify features photos --features detail -o photos.nbf\n"
                       "  nbclassify features yard.avi --regions yard.csv -o yard.libsvm\n",
                       NULL);

    /* Another shard may have the samples that this one lacks. */
    training.source_options.keep_empty_classes = TRUE;
    nb_training_add_options(&training, context);
    if (!nb_training_parse(&training, context, argc, argv, error) ||
        !nb_training_read(&training, error))
        return FALSE;
    if (nb_path_has_extension(training.output, "|libsvm|"))
        return save_libsvm(training.examples->dataset, training.output, error);
    return nb_dataset_save(training.examples->dataset, training.output, error);
}
