/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads any bytes as a LIBSVM model, and writes what is accepted. */
#include "fuzz.h"
#include "memory-file.h"
#include "tool/libsvm/libsvm.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NbModel) model = nb_libsvm_model_load(memory_file(data, size), &error);

    g_assert_true(!model != !error);
    g_assert_true(!model || nb_libsvm_model_save(model, "/dev/null", NULL));
    return 0;
}
