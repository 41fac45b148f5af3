/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The recipes for each kind of watch, and the samples that they take from a photo. */
#include "tool/serve/measuring.h"

#include "learn/samples.h"
#include "tool/serve/painting.h"
#include "tool/sources/augment.h"
#include "tool/sources/still.h"
#include "tool/sources/tone.h"

#define STATE_SIZE 96
#define COARSE_SIDE 32
#define HAZE_GAIN 0.55
#define HAZE_LIFT 50
#define CELL_SIDE 16
/* These bound the time of a frame, and the memory of a photo. */
#define MOST_COVERAGE_CELLS 2100
#define MOST_ANOMALY_CELLS 300
#define MOST_TILES_OF_A_CLASS 150

static float scale_for(const NbPicture *picture, int most_cells)
{
    const float cells = (float)picture->width * (float)picture->height / (CELL_SIDE * CELL_SIDE);
    float scale = 1;

    while (scale > 0.25F && cells * scale * scale > (float)most_cells)
        scale /= 2;
    return scale;
}

/* A network is far steadier as the light changes, but colour alone can be better for coverage.
 * States try only one recipe: their examples are mostly the running model's mistakes, so any other
 * recipe would seem better. */
gboolean nb_measurer_choose(NbMeasurer *measurer, NbPhoto *const *photos, guint n, GError **error)
{
    const NbKind kind = measurer->kind;
    NbRecipe *network = &measurer->recipes[0], *texture = &measurer->recipes[1];
    g_autoptr(NbImage) image = NULL;
    float scale = 1;

    while (kind != NB_KIND_STATE && !image && n > 0)
        image = nb_still_read(photos[--n]->path, NULL, NULL);
    if (image)
        scale = scale_for(&image->picture,
                          kind == NB_KIND_ANOMALY ? MOST_ANOMALY_CELLS : MOST_COVERAGE_CELLS);
    *texture = NB_RECIPE_DEFAULT;
    texture->scope = kind == NB_KIND_STATE ? NB_SCOPE_WHOLE : NB_SCOPE_TILES;
    /* An outline of coverage gains from tiles that are finer than the cells. */
    texture->tile_size = MAX(CELL_SIDE / scale / (kind == NB_KIND_COVERAGE ? 2 : 1), CELL_SIDE);
    *network = *texture;
    if (kind == NB_KIND_STATE)
        network->size = STATE_SIZE;
    else
        network->scale = scale;
    measurer->n_recipes = kind == NB_KIND_COVERAGE ? 2 : 1;
    return nb_recipe_parse_sets(network, kind == NB_KIND_STATE ? "net-large" : "net", error);
}

typedef struct Target {
    NbEngine *engine;
    NbDataset *samples;
} Target;

static float *measure(const Target *target, const NbImage *image, gsize *n_samples)
{
    const NbRecipe *recipe = &target->samples->recipe;
    const NbArea area = {.rect = {0, 0, image->picture.width, image->picture.height}};
    const NbInput input = {&image->picture, 1, &area, .n_areas = 1};
    float *features;

    *n_samples = nb_input_n_samples(&input, recipe);
    features = g_new(float, *n_samples * target->samples->n_features);
    nb_engine_measure(target->engine, recipe, &input, features);
    return features;
}

static void add_picture(const NbAnnotated *annotated, gpointer data)
{
    const Target *target = data;
    NbDataset *samples = target->samples;
    gsize n;
    g_autofree float *features = measure(target, annotated->image, &n);

    for (gsize i = 0; i < n; i++)
        nb_dataset_append(samples, features + i * samples->n_features, 0, 0, annotated->augmented);
}

/* Each sample of `to` is the mean of a box of `from`. `step` is 2 for interleaved chroma. */
static void shrink_plane(const guint8 *from, ptrdiff_t from_stride, guint8 *to, int step,
                         NbRect old, int side)
{
    for (int y = 0; y < side; y++) {
        const int top = y * old.height / side, bottom = MAX((y + 1) * old.height / side, top + 1);

        for (int x = 0; x < side; x++) {
            const int left = x * old.width / side;
            const int right = MAX((x + 1) * old.width / side, left + 1);
            gint64 sum = 0;

            for (int row = top; row < bottom; row++) {
                for (int column = left; column < right; column++)
                    sum += from[row * from_stride + column * step];
            }
            to[y * COARSE_SIDE + x * step] = sum / (bottom - top) / (right - left);
        }
    }
}

/* Watches that share a model may lie near and far, and haze or glare may cover any of them. */
static void add_coarse_copies(Target *target, const NbImage *image)
{
    const int width = image->picture.width, height = image->picture.height;
    g_autoptr(NbImage) coarse = nb_image_new(COARSE_SIDE, COARSE_SIDE);

    coarse->picture.limited_range = image->picture.limited_range;
    coarse->picture.matrix = image->picture.matrix;
    shrink_plane(image->luma, image->stride, coarse->luma, 1, (NbRect){0, 0, width, height},
                 COARSE_SIDE);
    for (int i = 0; i < 2; i++)
        shrink_plane(image->chroma + i, image->stride, coarse->chroma + i, 2,
                     (NbRect){0, 0, (width + 1) / 2, (height + 1) / 2}, COARSE_SIDE / 2);
    g_autoptr(NbImage) hazy = nb_image_relight(coarse, HAZE_GAIN, HAZE_LIFT, 0, 0);

    add_picture(&(NbAnnotated){coarse, .augmented = TRUE}, target);
    add_picture(&(NbAnnotated){hazy, .augmented = TRUE}, target);
}

static gboolean add_with_copies(Target *target, const NbPhoto *photo, NbImage *image,
                                gboolean with_copies, GError **error)
{
    const gboolean is_whole = target->samples->recipe.scope == NB_SCOPE_WHOLE;
    const NbAugmentParams params = {
        with_copies ? NB_AUGMENT_LIGHT | (is_whole ? NB_AUGMENT_SHIFT : 0) : 0,
        target->samples->recipe,
        .seed = photo->time,
        .emit = add_picture,
        .data = target,
    };
    g_autoptr(NbAugmenter) augmenter = nb_augmenter_new(&params, NULL);
    g_autoptr(NbAnnotations) none = nb_annotations_new();

    if (nb_dataset_add_class(target->samples, photo->label, error) < 0 ||
        !nb_augmenter_add(augmenter, &(NbAnnotated){image, .annotations = none}, error))
        return FALSE;
    if (with_copies && is_whole)
        add_coarse_copies(target, image);
    return TRUE;
}

static void add_painted_class(NbDataset *samples, const char *name, const GArray *tiles,
                              const float *features)
{
    const gsize kept = MIN(tiles->len, MOST_TILES_OF_A_CLASS);

    for (gsize i = 0; i < kept; i++) {
        const gsize tile = g_array_index(tiles, gsize, nb_thin(i, kept, tiles->len));

        nb_dataset_append(samples, features + tile * samples->n_features,
                          nb_dataset_add_class(samples, name, NULL), 0, FALSE);
    }
}

static gboolean add_painting(const Target *target, const NbPhoto *photo, const NbImage *image,
                             GError **error)
{
    NbMask mask = {0};
    g_autoptr(NbClasses) classes = nb_painting_read(photo->path, &mask, error);
    g_autofree guint8 *pixels = mask.labels;
    const gsize side = target->samples->recipe.tile_size, columns = (mask.width + side - 1) / side;
    gsize n;

    if (!classes)
        return FALSE;
    if (mask.width != image->picture.width || mask.height != image->picture.height)
        return nb_fail(error, NB_ERROR_INVALID, "its mask has another size");
    g_autofree float *features = measure(target, image, &n);
    g_autofree guint8 *labels = g_malloc(n);

    for (gsize i = 0; i < n; i++) {
        NbRect tile = {i % columns * side, i / columns * side, side, side};

        nb_area_clip(&tile, mask.width, mask.height);
        labels[i] = nb_mask_label(&mask, tile);
    }
    for (guint label = 0; label < classes->n_names; label++) {
        g_autoptr(GArray) tiles = g_array_new(FALSE, FALSE, sizeof(gsize));

        for (gsize i = 0; i < n; i++) {
            if (labels[i] == label)
                g_array_append_val(tiles, i);
        }
        add_painted_class(target->samples, classes->names[label], tiles, features);
    }
    return target->samples->n_samples > 0 ||
           nb_fail(error, NB_ERROR_INVALID, "too little of it is painted");
}

static NbDataset *take_samples(const NbMeasurer *measurer, const NbRecipe *recipe,
                               const NbPhoto *photo, NbImage *image, gboolean with_copies,
                               GError **error)
{
    g_autoptr(NbDataset) samples = nb_dataset_new(recipe, nb_recipe_n_features(recipe));
    Target target = {measurer->engine, samples};

    nb_looks_add(&samples->looks, &image->picture);
    if (measurer->kind == NB_KIND_COVERAGE
            ? !add_painting(&target, photo, image, error)
            : !add_with_copies(&target, photo, image, with_copies, error))
        return NULL;
    /* A dataset grows in large steps, and there is one for each photo. */
    samples->capacity = samples->n_samples;
    samples->features = g_renew(float, samples->features, samples->capacity * samples->n_features);
    return g_steal_pointer(&samples);
}

void nb_measurer_run(const NbMeasurer *measurer, NbPhoto *photo, gboolean with_copies,
                     NbOpinion *opinion)
{
    const NbDataset *old = photo->samples[0];
    g_autoptr(GError) error = NULL;

    if (measurer->n_recipes == 0 ? photo->was_read
                                 : old && nb_recipe_equal(&old->recipe, &measurer->recipes[0]) &&
                                       (!with_copies || old->augmented[old->n_samples - 1]))
        return;
    g_autoptr(NbImage) image = nb_still_read(photo->path, NULL, &error);

    photo->was_read = image != NULL;
    if (image)
        *opinion = (NbOpinion){TRUE, .thumbnail = nb_thumbnail_of(image)};
    for (guint i = 0; i < measurer->n_recipes; i++) {
        g_clear_pointer(&photo->samples[i], nb_dataset_free);
        if (!error)
            photo->samples[i] =
                take_samples(measurer, &measurer->recipes[i], photo, image, with_copies, &error);
    }
    if (error)
        opinion->problem = g_strdup(error->message);
}
