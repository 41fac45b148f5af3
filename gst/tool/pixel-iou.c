/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares a model's labels with masks, pixel by pixel. */
#include "tool/pixel-iou.h"

#include "engine/decide.h"
#include "meta/private.h"
#include "model/names.h"
#include "tool/json.h"
#include "tool/print.h"
#include "tool/table.h"
#include "video/masker.h"

#include <math.h>

typedef struct Tally {
    NbEngine *engine;
    NbModel *model;
    const NbPixelIouParams *params;
    gboolean has_pictures;
    NbResultInfo *info;
    NbMasker *masker;                                   /* NULL for tiles. */
    guint64 pixels[NB_UNLABELLED + 1][NB_NO_CLASS + 1]; /* [mask's label][model's label] */
} Tally;

static GstNbResult *classify(const Tally *tally, const NbPicture *picture)
{
    const NbRecipe *recipe = &tally->model->recipe;
    const NbArea area = {.rect = {0, 0, picture->width, picture->height}};
    const NbInput input = {picture, 1, &area, 1, tally->params->tile_size};
    NbResultShape shape = {.width = picture->width, .height = picture->height};

    if (recipe->scope == NB_SCOPE_TILES)
        shape.tile_size = input.tile_size ? input.tile_size : recipe->tile_size;
    GstNbResult *result = nb_result_new(tally->info, &shape, &(NbStamp){0});
    const gsize n = nb_part_n_samples(result->part);
    g_autofree float *distance = g_new(float, n);
    const NbOutput output = {.labels = result->part->planes[NB_PLANE_LABELS],
                             .confidence = result->part->planes[NB_PLANE_CONFIDENCES],
                             .distance = distance};

    nb_engine_classify(tally->engine, tally->model, &input, &output);
    nb_decide(tally->model, tally->params->threshold, tally->params->novelty, &output, n);
    return result;
}

static void count_picture(const NbAnnotated *annotated, gpointer data)
{
    Tally *tally = data;
    const NbPicture *picture = &annotated->image->picture;
    const guint8 *truth = annotated->annotations->mask.labels,
                 *presence = annotated->image->presence;
    const gsize n = (gsize)picture->width * picture->height;
    g_autoptr(GstNbResult) result = classify(tally, picture);
    g_autofree guint8 *labels = g_malloc(n);
    const NbByteMap map = {labels, picture->width, picture->width, picture->height};
    const NbMaskValues values = nb_mask_values_of_classes();

    if (tally->masker)
        nb_masker_run(tally->masker, result, picture, &values, FALSE, &map);
    else
        nb_mask_tiles(result, &values, &map);
    for (gsize i = 0; i < n; i++)
        tally->pixels[truth[i]][labels[i]] += !presence || presence[i] == NB_PRESENT;
    tally->has_pictures = TRUE;
}

static NbPixelIou *conclude(const Tally *tally, const NbClasses *classes)
{
    const NbModel *model = tally->model;
    NbPixelIou *iou = g_new0(NbPixelIou, 1);
    guint64 both[G_N_ELEMENTS(iou->iou)] = {0}, either[G_N_ELEMENTS(iou->iou)] = {0};
    guint n_present = 0;

    for (; iou->n_classes < model->n_classes; iou->n_classes++)
        iou->classes[iou->n_classes] = g_strdup(model->classes[iou->n_classes]);
    for (guint name = 0; name < classes->n_names; name++) {
        const int known = nb_class_index(model->classes, classes->names[name]);
        const guint truth = known < 0 ? iou->n_classes : (guint)known;
        const guint64 *row = tally->pixels[name];

        either[truth] += row[NB_NO_CLASS];
        for (guint label = 0; label < model->n_classes; label++) {
            either[truth] += row[label];
            (label == truth ? both : either)[label] += row[label];
        }
        if (known < 0 && either[truth] > 0)
            iou->classes[iou->n_classes++] = g_strdup(classes->names[name]);
    }
    for (guint c = 0; c < iou->n_classes; c++) {
        iou->iou[c] = either[c] ? (double)both[c] / (double)either[c] : NAN;
        iou->mean += either[c] ? iou->iou[c] : 0;
        n_present += either[c] > 0;
    }
    iou->mean /= n_present;
    return iou;
}

NbPixelIou *nb_pixel_iou_new(const NbExamples *examples, NbEngine *engine, NbModel *model,
                             const NbPixelIouParams *params)
{
    const NbManifest *manifest = examples->manifest;

    if (!manifest->classes || !model->recipe.sets)
        return NULL;
    g_autofree Tally *tally = g_new0(Tally, 1);
    const NbAugmentParams reading = {.recipe = examples->dataset->recipe,
                                     .n_threads = params->n_threads,
                                     .emit = count_picture,
                                     .data = tally};
    g_autoptr(NbMasker) masker = params->edges ? nb_masker_new(params->n_threads) : NULL;
    g_autoptr(NbResultInfo) info =
        nb_result_info_new("", NULL, (const char *const *)model->classes, (const char *[]){NULL});

    tally->info = info;
    tally->masker = masker;
    tally->engine = engine;
    tally->model = model;
    tally->params = params;
    /* Unreadable files were reported when the examples were read. */
    nb_messages_mute(TRUE);
    nb_read_pictures(manifest, &reading, NULL);
    nb_messages_mute(FALSE);
    return tally->has_pictures ? conclude(tally, manifest->classes) : NULL;
}

void nb_pixel_iou_free(NbPixelIou *iou)
{
    for (guint c = 0; c < iou->n_classes; c++)
        g_free(iou->classes[c]);
    g_free(iou);
}

void nb_pixel_iou_add_json(const NbPixelIou *iou, JsonBuilder *builder)
{
    if (!iou)
        return;
    nb_json_add_double(builder, "mean_iou", iou->mean);
    nb_json_begin_object(builder, "iou");
    for (guint c = 0; c < iou->n_classes; c++)
        nb_json_add_double(builder, iou->classes[c], iou->iou[c]);
    json_builder_end_object(builder);
}

void nb_pixel_iou_print(const NbPixelIou *iou)
{
    if (!iou)
        return;
    g_autoptr(NbTable) table = nb_table_new(2, 1);

    nb_table_add(table, "Class");
    nb_table_add(table, "Pixel IoU");
    for (guint c = 0; c < iou->n_classes; c++) {
        nb_table_add(table, "%s", iou->classes[c]);
        nb_table_add_share(table, iou->iou[c]);
    }
    nb_table_add(table, "Mean");
    nb_table_add_share(table, iou->mean);
    nb_print("\n");
    nb_table_print(table);
}
