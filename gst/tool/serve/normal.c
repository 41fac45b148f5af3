/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scores each picture by a small memory of the others, which tells both what is worth remembering
 * and how much normal pictures differ. */
#include "tool/serve/normal.h"

#include "learn/inspection.h"
#include "learn/threshold.h"

/* This bounds the time of a fit. */
#define MOST_TILES 6000
/* Times the median. Such an example showed something new, such as the night, and says nothing of
 * how far the next normal picture will lie from the memory. */
#define NOVEL_SCORE 1.5F
/* A camera gives many thousands of pictures a day. */
#define FALSE_ALARMS 0.001

static int strangest_first(gconstpointer first, gconstpointer second)
{
    const float a = ((const NbSpecimen *)first)->scores[0];
    const float b = ((const NbSpecimen *)second)->scores[0];

    return (a < b) - (a > b);
}

/* Half of the room goes to the strangest pictures, and half to an even share of the rest. */
static void choose_taught(GArray *specimens, gsize n_tiles)
{
    const guint step = 2 * n_tiles / MOST_TILES;
    gsize n_before = 0;

    g_array_sort(specimens, strangest_first);
    for (guint i = 0; n_tiles > MOST_TILES && i < specimens->len; i++) {
        NbSpecimen *specimen = &g_array_index(specimens, NbSpecimen, i);

        specimen->taught = n_before < MOST_TILES / 2 || i % step == 0;
        n_before += specimen->n;
    }
}

static GArray *usual_scores(const GArray *specimens, gboolean copies)
{
    GArray *scores = nb_specimen_scores(specimens, FALSE, copies, 0);

    if (scores->len > 0) {
        const float median = g_array_index(scores, float, (scores->len - 1) / 2);

        g_array_set_size(scores, scores->len - nb_scores_above(scores, NOVEL_SCORE * median));
    }
    return scores;
}

NbModel *nb_fit_normal(const NbDataset *dataset, NbEngine *engine, NbFitReport *report,
                       GError **error)
{
    g_autoptr(GArray) specimens = nb_specimens_new(dataset);
    NbInspection inspection = {dataset, specimens, .quick = TRUE, .engine = engine};

    if (!nb_inspection_hold_out(&inspection, error))
        return NULL;
    g_autoptr(GArray) good = usual_scores(specimens, FALSE), relit = usual_scores(specimens, TRUE);
    g_autoptr(GArray) all = nb_specimen_scores(specimens, FALSE, FALSE, 0);
    g_autoptr(GArray) bad = g_array_new(FALSE, FALSE, sizeof(float));

    choose_taught(specimens, dataset->n_samples);
    inspection.quick = FALSE;
    NbModel *model = nb_inspection_fit(&inspection, error);

    if (!model)
        return NULL;
    model->alarm.threshold =
        MAX(nb_threshold(good, relit, bad, FALSE_ALARMS), nb_least_threshold(model, good));
    report->classes[0].n_scored = all->len;
    report->classes[0].n_right = all->len - nb_scores_above(all, model->alarm.threshold);
    return model;
}
