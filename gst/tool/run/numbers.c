/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Classifies samples that come as numbers, and so need no pipeline. */
#include "tool/run/run.h"

#include "engine/decide.h"
#include "model/names.h"
#include "tool/json.h"
#include "tool/options.h"
#include "tool/run/records.h"
#include "tool/sources/numbers.h"
#include "video/stats.h"

typedef struct Scorer {
    NbEngine *engine;
    NbModel *model;
    double threshold, novelty;
    NbRecords records;
} Scorer;

static gboolean score_file(Scorer *scorer, const NbMedia *media, GError **error)
{
    g_autoptr(NbModel) model = nb_model_ref(scorer->model);
    g_autoptr(NbDataset) samples = nb_numbers_load_for(media, FALSE, &model, error);

    if (!samples)
        return FALSE;

    const gsize n = samples->n_samples;
    g_autofree gint16 *labels = g_new(gint16, n);
    g_autofree float *confidence = g_new(float, n);
    g_autofree float *distance = g_new(float, n);
    g_autoptr(GString) lines = g_string_new(NULL);
    const NbOutput output = {.labels = labels, .confidence = confidence, .distance = distance};

    nb_engine_score(scorer->engine, model, samples->features, n, &output);
    nb_decide(model, scorer->threshold, scorer->novelty, &output, n);
    for (gsize i = 0; i < n; i++) {
        g_string_append(lines, labels[i] < 0 ? NB_UNKNOWN_NAME : model->classes[labels[i]]);
        g_string_append_c(lines, '\n');
    }
    return nb_records_write(&scorer->records, lines->str, lines->len, error);
}

static gboolean save_stats(NbEngine *engine, const char *path, GError **error)
{
    g_autoptr(GstStructure) stats = gst_structure_new("stats", "frames", G_TYPE_INT, 0, NULL);
    NbEngineStats counts;

    nb_engine_get_stats(engine, &counts);
    nb_stats_set_devices(stats, &counts);
    return nb_stats_save(stats, path, error);
}

static gboolean read_fraction(const NbRunSettings *settings, const char *name, double *value,
                              GError **error)
{
    return nb_option_number(name, nb_properties_get(settings->properties, name), 0, 1, value,
                            error);
}

gboolean nb_run_numbers(const NbRunSettings *settings, GError **error)
{
    Scorer scorer = {.records.path = settings->output};
    g_autoptr(NbModel) model = NULL;
    g_autoptr(NbEngine) engine = NULL;

    if (read_fraction(settings, "threshold", &scorer.threshold, error) &&
        read_fraction(settings, "novelty", &scorer.novelty, error))
        scorer.model = model = nb_model_load(settings->model, error);
    if (model) {
        nb_warn_of_idle_novelty(model, scorer.novelty);
        scorer.engine = engine = nb_engine_new(nb_properties_engine(settings->properties), error);
    }

    gboolean done = engine != NULL;
    for (guint i = 0; done && i < settings->inputs->len; i++)
        done = score_file(&scorer, settings->inputs->pdata[i], error);
    done = nb_records_close(&scorer.records, done ? error : NULL) && done;
    if (!done || !settings->stats)
        return done;
    return gst_init_check(NULL, NULL, error) && save_stats(engine, settings->stats, error);
}
