/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns one stream's pictures into results: the engine's labels, then novelty, smoothing and the
 * threshold. */
#include "elements/classify/labeller.h"

#include "elements/classify/areas.h"
#include "elements/classify/smoother.h"

#include <math.h>

/* Tables by label start at the label of skipped tiles, so that loops need not test for those. */
#define FIRST_CLASS (-NB_LABEL_SKIPPED)

struct NbLabeller {
    NbEngine *engine;
    NbSettings *settings;
    NbModel *model;
    NbLegend *legend; /* Made when needed, since it names the devices that have joined. */
    NbAreas areas;
    NbSmoother smoother;
    float untypical_bounds[FIRST_CLASS + NB_MAX_CLASSES];
    float novelty_bounds[FIRST_CLASS + NB_MAX_CLASSES];

    /* Scratch, one entry a sample. */
    gsize capacity;
    float *distances;
    guint8 *untypical, *novel;
};

NbLabeller *nb_labeller_new(const NbEngineParams *params, GError **error)
{
    NbEngine *engine = nb_engine_new(params, error);
    if (!engine)
        return NULL;
    NbLabeller *self = g_new0(NbLabeller, 1);
    self->engine = engine;
    return self;
}

static void unconfigure(NbLabeller *self)
{
    g_clear_pointer(&self->settings, nb_settings_unref);
    g_clear_pointer(&self->model, nb_model_unref);
    g_clear_pointer(&self->legend, nb_legend_unref);
    g_clear_pointer(&self->distances, g_free);
    g_clear_pointer(&self->untypical, g_free);
    g_clear_pointer(&self->novel, g_free);
    self->capacity = 0;
    nb_areas_clear(&self->areas);
}

void nb_labeller_free(NbLabeller *self)
{
    unconfigure(self);
    nb_smoother_clear(&self->smoother);
    nb_engine_free(self->engine);
    g_free(self);
}

NbEngine *nb_labeller_get_engine(NbLabeller *self)
{
    return self->engine;
}

void nb_labeller_forget(NbLabeller *self)
{
    nb_smoother_clear(&self->smoother);
}

static void fill_bounds(float *bounds, const NbModel *model, double novelty)
{
    for (guint i = 0; i < FIRST_CLASS; i++)
        bounds[i] = INFINITY;
    nb_model_novelty_bounds(model, novelty, bounds + FIRST_CLASS);
}

void nb_labeller_configure(NbLabeller *self, NbSettings *settings, NbModel *model)
{
    if (model != self->model || settings->smoothing == 0 ||
        settings->zones != self->settings->zones ||
        settings->tile_size != self->settings->tile_size)
        nb_labeller_forget(self);
    nb_settings_ref(settings);
    nb_model_ref(model);
    unconfigure(self);
    self->settings = settings;
    self->model = model;
    fill_bounds(self->untypical_bounds, model, NB_UNTYPICAL_NOVELTY);
    fill_bounds(self->novelty_bounds, model, settings->novelty);
}

static void reserve(NbLabeller *self, gsize n_samples)
{
    if (n_samples <= self->capacity)
        return;
    self->capacity = n_samples;
    self->distances = g_renew(float, self->distances, n_samples);
    self->untypical = g_renew(guint8, self->untypical, n_samples);
    self->novel = g_renew(guint8, self->novel, n_samples);
}

static void renew_legend(NbLabeller *self, const NbEngineStats *stats)
{
    const char *devices[NB_MAX_DEVICES + 1] = {0};
    for (guint i = 0; i < stats->n_devices; i++)
        devices[i] = stats->devices[i].name;
    g_clear_pointer(&self->legend, nb_legend_unref);
    self->legend = nb_legend_new(self->settings->result_id, self->model->name,
                                 (const char *const *)self->model->classes, devices);
    self->legend->roi_list = self->settings->roi_list;
}

static void flag_distant(guint8 *restrict flags, const NbSamples *samples, const float *distances,
                         const float *bounds)
{
    const gint16 *labels = samples->labels;
    const gsize n = samples->n;
#pragma GCC unroll 4
    for (gsize i = 0; i < n; i++)
        flags[i] = distances[i] > (bounds + FIRST_CLASS)[labels[i]];
}

/* The label of unknown has every bit set, so these need no branch that a noisy picture would make
 * unpredictable. */
G_STATIC_ASSERT(NB_LABEL_UNKNOWN == -1);

static void reject_flagged(gint16 *restrict labels, const guint8 *flags, gsize n)
{
    for (gsize i = 0; i < n; i++)
        labels[i] |= -flags[i];
}

static void reject_unsure(gint16 *restrict labels, const float *confidences, gsize n,
                          float threshold)
{
    for (gsize i = 0; i < n; i++)
        labels[i] |= -((confidences[i] < threshold) & (labels[i] >= 0));
}

static void decide(NbLabeller *self, GstNbResult *result, const NbSamples *samples, double elapsed)
{
    const NbSettings *settings = self->settings;
    flag_distant(self->untypical, samples, self->distances, self->untypical_bounds);
    if (settings->novelty == NB_UNTYPICAL_NOVELTY) {
        reject_flagged(samples->labels, self->untypical, samples->n);
    } else if (settings->novelty > 0) {
        flag_distant(self->novel, samples, self->distances, self->novelty_bounds);
        reject_flagged(samples->labels, self->novel, samples->n);
    }
    if (settings->smoothing > 0)
        nb_smoother_apply(&self->smoother, result, (float)-expm1(-elapsed / settings->smoothing));
    if (settings->threshold > 0)
        reject_unsure(samples->labels, samples->confidences, samples->n, settings->threshold);
    nb_result_sum_up(result, self->untypical);
}

GstNbResult *nb_labeller_run(NbLabeller *self, GstBuffer *buffer, const NbPicture *picture,
                             const NbStamp *stamp, double elapsed, NbEngineStats *stats,
                             GError **error)
{
    NbAreas *areas = &self->areas;
    if (!nb_areas_update(areas, self->settings, &self->model->recipe, buffer, picture, error))
        return NULL;
    if (!self->legend) {
        nb_engine_get_stats(self->engine, stats);
        renew_legend(self, stats);
    }

    NbSamples samples;
    g_autoptr(GstNbResult) result = nb_result_new(self->legend, &areas->shape, stamp, &samples);
    g_assert(samples.n == areas->layout->n_samples);
    if (self->settings->smoothing > 0 && !nb_smoother_prepare(&self->smoother, result, error))
        return NULL;
    reserve(self, samples.n);
    const NbOutput output = {
        .labels = samples.labels,
        .confidence = samples.confidences,
        .distance = self->distances,
        .probabilities = self->smoother.probabilities,
        .devices = samples.devices,
    };
    if (samples.n > 0)
        nb_engine_classify(self->engine, self->model, nb_layout_input(areas->layout, picture),
                           &output);

    nb_engine_get_stats(self->engine, stats);
    if (stats->n_devices != g_strv_length(self->legend->devices)) {
        renew_legend(self, stats);
        nb_legend_unref(result->legend);
        result->legend = nb_legend_ref(self->legend);
    }
    decide(self, result, &samples, elapsed);
    return g_steal_pointer(&result);
}
