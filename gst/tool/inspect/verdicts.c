/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rates each part as the element would, and keeps only its anomaly. */
#include "tool/inspect/verdicts.h"

#include "engine/anomaly.h"
#include "engine/regions.h"
#include "engine/scene.h"
#include "learn/threshold.h"
#include "model/names.h"
#include "tool/inspect/exhibit.h"
#include "tool/json.h"
#include "tool/print.h"
#include "tool/sources/pictures.h"
#include "tool/table.h"

#include <math.h>

static const guint most_exhibits[NB_N_OUTCOMES] = {24, 24, 12};

typedef struct Judge {
    NbVerdicts *verdicts;
    const NbManifest *manifest;
    const NbRecipe *recipe;
    NbEngine *engine;
    NbModel *model;
    int good; /* Among the manifest's classes, or -1. */
    gboolean exhibits;
    gboolean by_folders; /* The regions are zones, and each picture is one part. */
} Judge;

gboolean nb_verdicts_apply(const NbModel *model, const NbManifest *manifest)
{
    if (!model->recipe.sets || !nb_manifest_is_all_pictures(manifest) ||
        !(model->alarm.n_peaks || (model->n_classes == 1 && model->n_bounds)))
        return FALSE;
    /* For any other model, the sources are read again to count the samples. */
    return model->classifier == NB_CLASSIFIER_NEAREST || !nb_manifest_find_stream(manifest);
}

/* The part's position among the exhibits of its outcome, which are sorted worst first. */
static guint find_rank(const GArray *exhibits, NbOutcome outcome, float anomaly)
{
    const float sign = outcome == NB_OUTCOME_FALSE_ALARM ? -1 : 1;
    guint rank = 0;

    while (rank < exhibits->len &&
           sign * g_array_index(exhibits, NbExhibit, rank).anomaly <= sign * anomaly)
        rank++;
    return rank;
}

static void keep_exhibit(const Judge *judge, NbOutcome outcome, const NbShownPart *part)
{
    GArray *exhibits = judge->verdicts->exhibits[outcome];
    const guint rank = find_rank(exhibits, outcome, part->anomaly);

    if (rank == most_exhibits[outcome])
        return;
    const NbExhibit exhibit = {part->anomaly, nb_part_markup(part)};

    g_array_insert_val(exhibits, rank, exhibit);
    g_array_set_size(exhibits, MIN(exhibits->len, most_exhibits[outcome]));
}

static void judge_part(const Judge *judge, const NbShownPart *part, gboolean bad)
{
    g_array_append_val(judge->verdicts->anomalies[bad], part->anomaly);
    if (judge->exhibits && part->anomaly > 1)
        keep_exhibit(judge, bad ? NB_OUTCOME_CAUGHT : NB_OUTCOME_FALSE_ALARM, part);
    else if (judge->exhibits && bad)
        keep_exhibit(judge, NB_OUTCOME_MISSED, part);
}

static gboolean lies_in_good_folder(const NbMedia *media, const NbModel *model)
{
    g_autofree char *top = g_strconcat(model->classes[model->alarm.good], "/", NULL);
    g_autofree char *folder = g_path_get_dirname(media->location),
                    *name = g_path_get_basename(folder);

    return g_str_has_prefix(media->relative, top) ||
           g_str_equal(name, model->classes[model->alarm.good]);
}

static void judge_picture(const NbAnnotated *annotated, gpointer data)
{
    const Judge *judge = data;
    const NbAnnotations *annotations = annotated->annotations;
    const NbPicture *picture = &annotated->image->picture;
    g_autoptr(NbLayout) layout = nb_layout_new(
        (const NbRegion *)annotations->regions->data, annotations->regions->len, picture->width,
        picture->height, &judge->model->recipe, judge->recipe->tile_size);
    const gsize n = layout->n_samples;
    g_autofree gint16 *labels = g_new(gint16, n);
    g_autofree float *distances = g_new(float, n), *anomalies = g_new(float, n);
    g_autofree float *probabilities = g_malloc_n(n, judge->model->n_classes * sizeof(float));
    const NbOutput output = {
        .labels = labels, .distance = distances, .probabilities = probabilities};
    NbShownPart worst = {0};

    nb_engine_classify(judge->engine, judge->model, nb_layout_input(layout, picture), &output);
    nb_skip_gaps(annotated->image, judge->model, layout, judge->recipe->tile_size, &output);
    nb_rate_samples(judge->model, &output, n, anomalies);
    for (const NbPlace *place = layout->places; place < layout->places + layout->n_places;
         place++) {
        NbShownPart part = {judge->manifest->files->pdata[annotated->file],
                            annotated->frame,
                            picture,
                            place,
                            judge->recipe->scope == NB_SCOPE_TILES ? judge->recipe->tile_size : 0,
                            .anomalies = anomalies + place->first_sample};
        const gboolean bad =
            annotations->mask.labels
                ? nb_mask_find_others(&annotations->mask, judge->good, &part.marked)
                : annotations->labels->data[place->region] != judge->good;

        part.anomaly = nb_rate_part(judge->model, labels + place->first_sample, part.anomalies,
                                    (gsize)place->columns * place->rows);
        if (!judge->by_folders)
            judge_part(judge, &part, bad);
        else if (!worst.anomalies || part.anomaly > worst.anomaly)
            worst = part;
    }
    if (worst.anomalies)
        judge_part(
            judge, &worst,
            !lies_in_good_folder(judge->manifest->files->pdata[annotated->file], judge->model));
}

/* If a folder has the good class's name and no label does, the labels are the names of zones. */
static gboolean goes_by_folders(const NbModel *model, const NbManifest *manifest)
{
    if (manifest->classes ||
        nb_class_index(manifest->labels->classes, model->classes[model->alarm.good]) >= 0)
        return FALSE;
    for (guint i = 0; i < manifest->files->len; i++) {
        if (lies_in_good_folder(manifest->files->pdata[i], model))
            return TRUE;
    }
    return FALSE;
}

static int find_good_class(const NbModel *model, const NbManifest *manifest)
{
    const char *name = model->classes[model->alarm.good];
    const int found = nb_class_index(manifest->labels->classes, name);

    if (found >= 0)
        return found;
    if (!manifest->classes) {
        nb_message(
            "no folder or label is \"%s\", the model's good class, so every part counts as bad",
            name);
        return -1;
    }
    const guint commonest = nb_classes_commonest(manifest->classes);

    nb_message("the masks have no class \"%s\", so their commonest, \"%s\", counts as good", name,
               manifest->classes->names[commonest]);
    return (int)commonest;
}

static double share_above_one(const GArray *anomalies)
{
    return anomalies->len ? (double)nb_scores_above(anomalies, 1) / anomalies->len : NAN;
}

static void clear_exhibit(gpointer data)
{
    g_free(((NbExhibit *)data)->markup);
}

NbVerdicts *nb_verdicts_new(const NbManifest *manifest, const NbRecipe *recipe, NbEngine *engine,
                            NbModel *model, gboolean exhibits, GError **error)
{
    g_autoptr(NbVerdicts) verdicts = g_new0(NbVerdicts, 1);
    const gboolean by_folders = goes_by_folders(model, manifest);
    const int good = by_folders ? -1 : find_good_class(model, manifest);
    Judge judge = {verdicts, manifest, recipe, engine, model, good, exhibits, by_folders};
    const NbAugmentParams params = {
        .recipe = *recipe, .n_threads = nb_cpu_count(), .emit = judge_picture, .data = &judge};

    for (int bad = FALSE; bad <= TRUE; bad++)
        verdicts->anomalies[bad] = g_array_new(FALSE, FALSE, sizeof(float));
    for (NbOutcome outcome = 0; outcome < NB_N_OUTCOMES; outcome++) {
        verdicts->exhibits[outcome] = g_array_new(FALSE, FALSE, sizeof(NbExhibit));
        g_array_set_clear_func(verdicts->exhibits[outcome], clear_exhibit);
    }
    /* What cannot be read is named once, when the samples are counted. */
    nb_messages_mute(model->classifier != NB_CLASSIFIER_NEAREST);
    const gboolean read = nb_read_pictures(manifest, &params, error);

    nb_messages_mute(FALSE);
    if (!read)
        return NULL;
    if (verdicts->anomalies[FALSE]->len + verdicts->anomalies[TRUE]->len == 0) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "none of the pictures could be used");
        return NULL;
    }
    nb_scores_sort(verdicts->anomalies[FALSE]);
    nb_scores_sort(verdicts->anomalies[TRUE]);
    verdicts->auroc = nb_auroc(verdicts->anomalies[FALSE], verdicts->anomalies[TRUE]);
    verdicts->false_alarms = share_above_one(verdicts->anomalies[FALSE]);
    verdicts->caught = share_above_one(verdicts->anomalies[TRUE]);
    return g_steal_pointer(&verdicts);
}

void nb_verdicts_free(NbVerdicts *verdicts)
{
    g_array_unref(verdicts->anomalies[FALSE]);
    g_array_unref(verdicts->anomalies[TRUE]);
    for (NbOutcome outcome = 0; outcome < NB_N_OUTCOMES; outcome++)
        g_array_unref(verdicts->exhibits[outcome]);
    g_free(verdicts);
}

void nb_verdicts_add_json(const NbVerdicts *verdicts, JsonBuilder *builder)
{
    if (!verdicts)
        return;
    nb_json_add_int(builder, "good_parts", verdicts->anomalies[FALSE]->len);
    nb_json_add_int(builder, "bad_parts", verdicts->anomalies[TRUE]->len);
    nb_json_add_double(builder, "auroc", verdicts->auroc);
    nb_json_add_double(builder, "caught", verdicts->caught);
    nb_json_add_double(builder, "false_alarms", verdicts->false_alarms);
}

void nb_verdicts_print(const NbVerdicts *verdicts)
{
    if (!verdicts)
        return;
    const GArray *good = verdicts->anomalies[FALSE], *bad = verdicts->anomalies[TRUE];

    nb_print("AUROC by parts:     %s\n", nb_format_share(verdicts->auroc).text);
    nb_print("Caught:             %s, %u of %u bad parts\n", nb_format_share(verdicts->caught).text,
             nb_scores_above(bad, 1), bad->len);
    nb_print("False alarms:       %s, %u of %u good parts\n",
             nb_format_share(verdicts->false_alarms).text, nb_scores_above(good, 1), good->len);
}
