/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads any bytes as a .nbm file, with the checksum put right, and runs what is accepted. */
#include "engine/engine.h"
#include "fuzz.h"
#include "tests/model/tamper.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree guint8 *bytes = g_memdup2(data, size);
    g_autoptr(GError) error = NULL;
    float bounds[NB_MAX_CLASSES];
    gint16 label;

    reseal(bytes, size);
    g_autoptr(NbModel) model = nb_model_parse(bytes, size, &error);

    g_assert_true(!model != !error);
    if (!model)
        return 0;
    g_autoptr(NbEngine) engine =
        nb_engine_new(&(NbEngineParams){.devices = "cpu", .n_threads = 1}, NULL);
    g_autofree float *features = g_new0(float, model->n_features);

    nb_model_novelty_bounds(model, NB_UNTYPICAL_NOVELTY, bounds);
    nb_engine_score(engine, model, features, 1, &(NbOutput){.labels = &label});
    g_assert_true(label >= 0 && (guint)label < model->n_classes);
    return 0;
}
