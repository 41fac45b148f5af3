/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads any bytes as LIBSVM data, and fits what is accepted to a model of another width. */
#include "fuzz.h"
#include "memory-file.h"
#include "tool/libsvm/libsvm.h"

static void match_to_model(NbDataset *samples, gboolean from_zero)
{
    g_autoptr(NbModel) model = nb_model_new();

    model->recipe.from_zero = from_zero;
    model->classes = g_strsplit("cat dog", " ", -1);
    model->n_classes = 2;
    model->n_features = model->n_axes = 3;
    g_assert_true(nb_libsvm_match(samples, &model, NULL));
    g_assert_cmpuint(samples->n_features, ==, model->n_features);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = memory_file(data, size);

    nb_libsvm_detect(path);
    for (gboolean labelled = FALSE; labelled <= TRUE; labelled++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(NbDataset) samples = nb_libsvm_load(path, labelled, &error);

        g_assert_true(!samples != !error);
        if (samples)
            match_to_model(samples, labelled);
        else
            g_assert_true(g_utf8_validate(error->message, -1, NULL));
    }
    return 0;
}
