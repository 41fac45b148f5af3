/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns one stream's pictures into results: lays the regions out, runs the engine, and applies
 * novelty, smoothing and the threshold. */
#include "elements/classify/labeller.h"

#include "elements/classify/keeper.h"
#include "elements/memory.h"
#include "engine/anomaly.h"
#include "engine/decide.h"
#include "engine/regions.h"
#include "engine/scene.h"
#include "engine/stretch.h"

#include <math.h>
#include <string.h>

/* Generous bytes: for a sample's result and scratch, for the engine's plan of a row of tiles, and
 * for each pixel of a polygon that is warped upright. */
#define SAMPLE_BYTES 20
#define ROW_BYTES 160
#define WARPED_PIXEL_BYTES 5
#define MAP_ROWS 6

/* Added to what is averaged, so that a class that stays away never decays into subnormal numbers,
 * which are slow. */
#define FLOOR 1e-20F

struct NbLabeller {
    NbEngine *engine;
    NbClassifyConfig *config;
    NbModel *model;
    NbDecider decider;
    NbResultInfo *info; /* Made when needed, since it names the devices that have joined. */
    NbTileState state;
    NbStretcher *stretcher;

    /* Kept from frame to frame, and made again only when something has changed. */
    NbLayout *layout;
    NbResultShape shape;
    GArray *rois;   /* The NbRegion that the layout was made for, with roi-list. */
    GArray *zones;  /* The config's, fitted to the picture. */
    GArray *placed; /* The NbRegion of `shape`. */

    /* Scratch, by sample. The probabilities are for a result that does not hold them. */
    float *distances, *probabilities;
    guint8 *untypical;
};

NbLabeller *nb_labeller_new(NbEngine *engine)
{
    NbLabeller *self = g_new0(NbLabeller, 1);
    self->engine = engine;
    self->rois = g_array_new(FALSE, FALSE, sizeof(NbRegion));
    self->placed = g_array_new(FALSE, FALSE, sizeof(NbRegion));
    return self;
}

static void drop_layout(NbLabeller *self)
{
    g_clear_pointer(&self->layout, nb_layout_free);
    g_clear_pointer(&self->distances, g_free);
    g_clear_pointer(&self->probabilities, g_free);
    g_clear_pointer(&self->untypical, g_free);
}

static void unconfigure(NbLabeller *self)
{
    g_clear_pointer(&self->config, nb_classify_config_unref);
    g_clear_pointer(&self->model, nb_model_unref);
    g_clear_pointer(&self->info, nb_result_info_unref);
    drop_layout(self);
}

void nb_labeller_free(NbLabeller *self)
{
    unconfigure(self);
    nb_tile_state_clear(&self->state);
    g_clear_pointer(&self->zones, g_array_unref);
    g_array_unref(self->rois);
    g_array_unref(self->placed);
    g_free(self->stretcher);
    g_free(self);
}

void nb_labeller_forget(NbLabeller *self)
{
    nb_tile_state_forget(&self->state);
}

void nb_labeller_configure(NbLabeller *self, NbClassifyConfig *config, NbModel *model)
{
    const NbClassifyOptions *options = &config->options;
    if (model != self->model || options->smoothing == 0 || config->zones != self->config->zones ||
        options->tile_size != self->config->options.tile_size)
        nb_labeller_forget(self);
    nb_forget_changes(&self->state);
    g_atomic_rc_box_acquire(config);
    nb_model_ref(model);
    unconfigure(self);
    self->config = config;
    self->model = model;
    nb_decider_init(&self->decider, model, options->threshold, options->novelty);
}

/* Names are interned, so their addresses will do. */
static gboolean are_same_regions(const GArray *a, const GArray *b)
{
    if (a->len != b->len)
        return FALSE;
    for (guint i = 0; i < a->len; i++) {
        const NbRegion *x = &g_array_index(a, NbRegion, i), *y = &g_array_index(b, NbRegion, i);
        if (x->name != y->name || memcmp(&x->rect, &y->rect, sizeof x->rect) != 0)
            return FALSE;
    }
    return TRUE;
}

/* Regions may overlap, so even a small frame can ask for gigabytes. */
static gboolean check_memory(const NbRegion *regions, guint n_regions, const NbResultShape *shape,
                             GError **error)
{
    const guint tile_size = shape->tile_size;
    guint64 bytes = 0;
    for (guint i = 0; i < n_regions; i++) {
        NbRect rect = regions[i].rect;
        if (!nb_area_clip(&rect, shape->width, shape->height))
            continue;
        if (tile_size)
            bytes += (guint64)(rect.height / tile_size + 1) *
                     (ROW_BYTES + (rect.width / tile_size + 1) * SAMPLE_BYTES);
        else if (regions[i].n_corners > 0)
            bytes += (guint64)rect.width * rect.height * WARPED_PIXEL_BYTES;
    }
    return nb_check_memory(bytes, error, "classifying %u area%s of a %dx%d frame", n_regions,
                           n_regions == 1 ? "" : "s", shape->width, shape->height);
}

/* Each thread holds a few rows of each of a network's maps, and a row of tiles of the last. */
static gboolean check_network_memory(NbLabeller *self, const NbResultShape *shape, GError **error)
{
    const NbRecipe *recipe = &self->model->recipe;
    NbNetworkUse use;
    nb_recipe_use_network(recipe, &use);
    if (!use.network || !shape->tile_size)
        return TRUE;
    const double scale = nb_recipe_scale(recipe);
    double bytes = 0;
    for (int i = 1; i <= use.n_layers; i++) {
        const NbMapShape map = use.maps[i];
        bytes += shape->width * scale / map.side * map.n_groups * NB_GROUP *
                 (MAP_ROWS + (i == use.n_layers ? shape->tile_size * scale / map.side : 0));
    }
    NbEngineStats stats;
    nb_engine_get_stats(self->engine, &stats);
    return nb_check_memory((guint64)bytes * stats.n_threads, error,
                           "running the network on a %dx%d frame", shape->width, shape->height);
}

/* `list` is the zones or the regions of interest; NULL for the whole picture. */
static gboolean lay_out(NbLabeller *self, const NbPicture *picture, const GArray *list,
                        GError **error)
{
    const NbClassifyOptions *options = &self->config->options;
    const NbRecipe *recipe = &self->model->recipe;
    const NbRegion whole = {"", .rect = {0, 0, picture->width, picture->height}};
    const NbRegion *regions = list ? (const NbRegion *)list->data : &whole;
    const guint n_regions = list ? list->len : 1, n_classes = self->model->n_classes;
    NbResultShape shape = {picture->width, picture->height, .by_regions = list != NULL};
    if (recipe->scope == NB_SCOPE_TILES)
        shape.tile_size = options->tile_size ? options->tile_size : recipe->tile_size;

    drop_layout(self);
    /* A scene has no planes. It is read a window at a time, so the limits on a frame's area and on
     * a network's memory do not apply to its tiles. */
    if (((picture->planes[0] || !shape.tile_size) &&
         !nb_regions_check_area(regions, n_regions, shape.width, shape.height, error)) ||
        !check_memory(regions, n_regions, &shape, error) ||
        (picture->planes[0] && !check_network_memory(self, &shape, error)))
        return FALSE;
    g_autoptr(NbLayout) layout =
        nb_layout_new(regions, n_regions, shape.width, shape.height, recipe, options->tile_size);
    const gsize n = layout->n_samples;
    NbRegion *placed = (NbRegion *)g_array_set_size(self->placed, layout->n_places)->data;
    for (guint i = 0; i < layout->n_places; i++) {
        placed[i] = regions[layout->places[i].region];
        placed[i].rect = layout->places[i].rect;
    }
    shape.regions = placed;
    shape.n_regions = layout->n_places;

    if (options->probabilities) {
        if (!nb_check_memory((guint64)n * n_classes * sizeof(float), error,
                             "attaching probabilities for %zu samples of %u classes", n, n_classes))
            return FALSE;
        shape.optional_planes |= 1U << NB_PLANE_PROBABILITIES;
    }
    if (options->smoothing > 0) {
        if (!nb_check_memory((guint64)n * (2 * n_classes + 2) * sizeof(float), error,
                             "smoothing %zu samples of %u classes", n, n_classes))
            return FALSE;
    }
    if (!options->probabilities &&
        (options->smoothing > 0 || nb_anomaly_needs_probabilities(self->model)))
        self->probabilities = g_malloc_n(n, n_classes * sizeof(float));
    if (nb_model_has_anomaly(self->model))
        shape.optional_planes |= 1U << NB_PLANE_ANOMALY;
    if (options->smoothing > 0 || options->change_threshold > 0)
        nb_tile_state_set_regions(&self->state, placed, shape.n_regions);
    if (shape.width != self->shape.width || shape.height != self->shape.height)
        nb_forget_changes(&self->state);
    self->distances = g_new(float, n);
    self->untypical = g_new(guint8, n);
    self->shape = shape;
    self->layout = g_steal_pointer(&layout);
    return TRUE;
}

static gboolean lay_out_zones(NbLabeller *self, const NbPicture *picture, GError **error)
{
    g_clear_pointer(&self->zones, g_array_unref);
    if (self->config->zones)
        self->zones = nb_regions_fit(self->config->zones, picture->width, picture->height);
    return lay_out(self, picture, self->zones, error);
}

static gboolean update_layout(NbLabeller *self, const NbPicture *picture, const GArray *rois,
                              GError **error)
{
    const gboolean fits = self->layout && self->shape.width == picture->width &&
                          self->shape.height == picture->height;
    if (self->config->options.region != NB_INFERENCE_ROI_LIST)
        return fits || lay_out_zones(self, picture, error);
    if (rois->len > NB_MAX_REGIONS)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "a frame has %u regions of interest, and the limit is %d; choose some with "
                       "object-class",
                       rois->len, NB_MAX_REGIONS);
    if (fits && are_same_regions(rois, self->rois))
        return TRUE;
    g_array_append_vals(g_array_set_size(self->rois, 0), rois->data, rois->len);
    return lay_out(self, picture, rois, error);
}

/* Moves a region's averages the part `weight` of the way to its probabilities, and replaces its
 * labels, confidences and probabilities by theirs. After a sample's classes comes how often it was
 * novel, which is what unknown means so far: one that mostly was leaves as unknown. */
static void smooth_region(NbLabeller *self, guint region, const NbOutput *output, float weight)
{
    const NbPlace *place = &self->layout->places[region];
    const guint n_classes = self->model->n_classes;
    const gsize n = (gsize)place->columns * place->rows;
    float *probabilities = output->probabilities + place->first_sample * n_classes;
    gint16 *labels = output->labels + place->first_sample;
    float *confidences = output->confidence + place->first_sample;
    gboolean is_new;
    float *averages = nb_tile_state_get(&self->state, region, NB_TILE_AVERAGES,
                                        n * (n_classes + 1) * sizeof(float), &is_new);
    if (is_new)
        weight = 1;

    for (gsize i = 0; i < n; i++, averages += n_classes + 1, probabilities += n_classes) {
        if (labels[i] == NB_LABEL_SKIPPED)
            continue;
        int label = 0;
        float best = 0;
        for (guint j = 0; j < n_classes; j++) {
            averages[j] += weight * (probabilities[j] + FLOOR - averages[j]);
            label = averages[j] > best ? (int)j : label;
            best = MAX(best, averages[j]);
            probabilities[j] = MIN(averages[j], 1);
        }
        float *novel = &averages[n_classes];
        *novel += weight * ((float)(labels[i] == NB_LABEL_UNKNOWN) + FLOOR - *novel);
        labels[i] = (gint16)(*novel > 0.5F ? NB_LABEL_UNKNOWN : label);
        confidences[i] = MIN(best, 1);
    }
}

static void smooth_anomalies(NbLabeller *self, guint region, float *anomalies, gsize n,
                             float weight)
{
    gboolean is_new;
    float *averages =
        nb_tile_state_get(&self->state, region, NB_TILE_ANOMALIES, n * sizeof(float), &is_new);

    for (gsize i = 0; i < n; i++) {
        const float average = averages[i] + (is_new ? 1 : weight) * (anomalies[i] - averages[i]);

        anomalies[i] = averages[i] = average > FLOOR ? average : 0;
    }
}

/* Gives the frame, or each region, its anomaly. Without smoothing, `weight` is negative. */
static void rate_parts(NbLabeller *self, GstNbResult *result, float weight)
{
    for (guint i = 0; i < self->layout->n_places; i++) {
        NbPart *part = result->regions ? &result->regions[i] : result->part;
        float *anomalies = part->planes[NB_PLANE_ANOMALY];
        gint16 *labels = part->planes[NB_PLANE_LABELS];
        const gsize n = nb_part_n_samples(part);

        if (weight >= 0)
            smooth_anomalies(self, i, anomalies, n, weight);
        part->anomaly = nb_rate_part(self->model, labels, anomalies, n);
        if (part->anomaly > 1)
            nb_reject_anomalies(self->model, anomalies, n, labels,
                                self->untypical + self->layout->places[i].first_sample);
    }
}

static void renew_info(NbLabeller *self, const NbEngineStats *stats)
{
    const char *devices[NB_MAX_DEVICES + 1] = {0};
    for (guint i = 0; i < stats->n_devices; i++)
        devices[i] = stats->devices[i].name;
    g_clear_pointer(&self->info, nb_result_info_unref);
    self->info = nb_result_info_new(self->config->result_id, self->model->name,
                                    (const char *const *)self->model->classes, devices);
    self->info->good = self->model->alarm.n_peaks ? (int)self->model->alarm.good : -1;
    self->info->roi_list = self->config->options.region == NB_INFERENCE_ROI_LIST;
}

static gboolean classify_picture(NbLabeller *self, const NbPicture *picture, const NbImage *image,
                                 const NbOutput *output, gboolean *unfamiliar, GError **error)
{
    const double threshold = self->config->options.change_threshold;
    if (self->layout->n_samples == 0)
        return TRUE;
    const NbInput *input = nb_layout_input(self->layout, picture);
    if (threshold == 0)
        nb_engine_classify(self->engine, self->model, input, output);
    else if (!nb_classify_changes(self->engine, self->model, input, output, threshold, &self->state,
                                  error))
        return FALSE;
    *unfamiliar = nb_is_unfamiliar(self->model, picture, input);
    if (image)
        nb_skip_gaps(image, self->model, self->layout, self->shape.tile_size, output);
    return TRUE;
}

GstNbResult *nb_labeller_run(NbLabeller *self, const NbPicture *picture, const NbImage *image,
                             const GArray *rois, const NbStamp *stamp, double elapsed,
                             NbEngineStats *stats, GError **error)
{
    NbScene *scene = image ? image->scene : NULL;
    const NbPicture outline = {.width = scene ? scene->width : 0,
                               .height = scene ? scene->height : 0};
    picture = scene ? &outline
                    : nb_stretch_picture(&self->stretcher, &self->model->recipe.levels, picture);
    if (!update_layout(self, picture, rois, error))
        return NULL;
    if (!self->info) {
        nb_engine_get_stats(self->engine, stats);
        renew_info(self, stats);
    }

    GstNbResult *result = nb_result_new(self->info, &self->shape, stamp);
    const gsize n = self->layout->n_samples;
    const double smoothing = self->config->options.smoothing;
    const float weight = smoothing > 0 ? (float)-expm1(-elapsed / smoothing) : -1;
    float *anomalies = result->part->planes[NB_PLANE_ANOMALY];
    const NbOutput output = {
        .labels = result->part->planes[NB_PLANE_LABELS],
        .confidence = result->part->planes[NB_PLANE_CONFIDENCES],
        .devices = result->part->planes[NB_PLANE_DEVICES],
        .distance = self->distances,
        .probabilities = self->probabilities ? self->probabilities
                                             : result->part->planes[NB_PLANE_PROBABILITIES],
    };
    if (scene ? !nb_scene_classify(scene, self->engine, self->model, self->layout,
                                   self->shape.regions, self->shape.tile_size, &output, error)
              : !classify_picture(self, picture, image, &output, &result->unfamiliar, error)) {
        gst_nb_result_unref(result);
        return NULL;
    }
    if (anomalies)
        nb_rate_samples(self->model, &output, n, anomalies);
    nb_reject_novel(&self->decider, &output, n, self->untypical);
    for (guint i = 0; smoothing > 0 && i < self->layout->n_places; i++)
        smooth_region(self, i, &output, weight);
    if (anomalies)
        rate_parts(self, result, weight);
    nb_reject_unsure(&self->decider, &output, n);
    nb_result_sum_up(result, self->untypical);

    nb_engine_get_stats(self->engine, stats);
    if (stats->n_devices != g_strv_length(self->info->devices)) {
        renew_info(self, stats);
        nb_result_info_unref(result->info);
        result->info = g_atomic_rc_box_acquire(self->info);
    }
    return result;
}
