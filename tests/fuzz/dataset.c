/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads any bytes as a .nbf file, with the checksum put right, and fits what is accepted. */
#include "fuzz.h"
#include "learn/fit.h"
#include "tests/model/tamper.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree guint8 *bytes = g_memdup2(data, size);
    g_autoptr(GError) error = NULL;

    reseal(bytes, size);
    g_autoptr(NbDataset) dataset = nb_dataset_parse(bytes, size, &error);

    g_assert_true(!dataset != !error);
    for (int plain = 0; dataset && plain <= 1; plain++) {
        const NbFitParams params = {.plain = plain};
        g_autoptr(NbModel) begun = nb_fit_begin(dataset, &params, NULL);
        g_autoptr(NbModel) model = nb_fit_bayes(dataset, &params, NULL, NULL);

        /* Whatever data is let in gives a valid model. */
        g_assert_true(!begun == !model);
    }
    return 0;
}
