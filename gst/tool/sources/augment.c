/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of augmentations, and those that move or relight an annotated image. */
#include "tool/sources/augment.h"

#include "base/resources.h"
#include "learn/linear.h"
#include "tool/sources/codec.h"
#include "tool/sources/orient.h"
#include "tool/sources/tone.h"

#include <math.h>
#include <string.h>

#define SHIFT_DIVISOR 24 /* A whole sample moves by about its size over this. */
#define MAX_GAIN 1.3
#define MAX_LIFT 8
#define MAX_CAST 3

struct NbAugmenter {
    NbAugmentParams params;
    GRand *random;
    NbCodec *codec;
};

/* Makes copy number `index` by replacing the image or the annotations of `annotated`, which it
 * owns. FALSE if this recipe has no such copy. */
typedef gboolean Alteration(NbAugmenter *augmenter, NbAnnotated *annotated, guint index);

static void replace_image(NbAnnotated *annotated, NbImage *image)
{
    nb_image_unref(annotated->image);
    annotated->image = image;
}

static NbMask copy_mask(NbMask mask, guint orientation)
{
    if (mask.labels)
        mask.labels = nb_plane_orient(mask.labels, &mask.width, &mask.height, orientation);
    return mask;
}

/* Returns the annotations as a copy that nobody shares, to be changed. */
static NbAnnotations *copy_annotations(NbAnnotated *annotated, guint mask_orientation)
{
    g_autoptr(NbAnnotations) old = annotated->annotations;
    NbAnnotations *annotations = annotated->annotations = nb_annotations_new();

    for (guint i = 0; i < old->regions->len; i++)
        nb_annotations_add(annotations, &g_array_index(old->regions, NbRegion, i),
                           old->labels->data[i]);
    annotations->mask = copy_mask(old->mask, mask_orientation);
    annotations->presence = copy_mask(old->presence, mask_orientation);
    return annotations;
}

static gboolean flip(NbAugmenter *augmenter, NbAnnotated *annotated, guint index)
{
    const int width = annotated->image->picture.width;

    if (index > 0)
        return FALSE;
    const GArray *regions = copy_annotations(annotated, NB_MIRRORED)->regions;

    for (guint i = 0; i < regions->len; i++) {
        NbRegion *region = &g_array_index(regions, NbRegion, i);

        region->rect.x = width - region->rect.x - region->rect.width;
        for (guint corner = 0; corner < region->n_corners; corner++)
            region->corners[corner].x = width - region->corners[corner].x;
    }
    replace_image(annotated, nb_image_orient(annotated->image, NB_MIRRORED));
    return TRUE;
}

/* The grid moves half a tile across, down, and both, and stays inside what was marked. */
static gboolean shift_grid(NbAnnotated *annotated, guint index, int tile_size)
{
    const int dx = index != 1 ? tile_size / 2 : 0, dy = index != 0 ? tile_size / 2 : 0;

    if (index > 2)
        return FALSE;
    NbAnnotations *annotations = copy_annotations(annotated, NB_UPRIGHT);

    annotations->full_tiles_only = TRUE;
    for (guint i = 0; i < annotations->regions->len; i++) {
        NbRect *rect = &g_array_index(annotations->regions, NbRegion, i).rect;

        *rect = (NbRect){rect->x + dx, rect->y + dy, MAX(rect->width - dx, 0),
                         MAX(rect->height - dy, 0)};
    }
    return TRUE;
}

/* Past the edge, the edge repeats. Chroma goes to the nearest sample. */
static NbImage *translate(const NbImage *image, int dx, int dy)
{
    const int width = image->picture.width, height = image->picture.height;
    NbImage *out = nb_image_new(width, height);

    for (int y = 0; y < height; y++) {
        const int from_y = CLAMP(y - dy, 0, height - 1);

        for (int x = 0; x < width; x++) {
            const int from_x = CLAMP(x - dx, 0, width - 1);
            const guint8 *chroma = image->chroma + from_y / 2 * image->stride + (from_x & ~1);

            out->luma[y * out->stride + x] = image->luma[from_y * image->stride + from_x];
            if ((x | y) % 2 == 0)
                memcpy(out->chroma + y / 2 * out->stride + x, chroma, 2);
        }
    }
    out->picture.limited_range = image->picture.limited_range;
    out->picture.matrix = image->picture.matrix;
    return out;
}

/* The picture moves right, left, down and up under its annotations. */
static gboolean shift_picture(NbAnnotated *annotated, guint index)
{
    const GArray *regions = annotated->annotations->regions;
    int size = MIN(annotated->image->picture.width, annotated->image->picture.height);

    if (index > 3)
        return FALSE;
    for (guint i = 0; i < regions->len; i++) {
        const NbRect rect = g_array_index(regions, NbRegion, i).rect;

        size = MIN(size, MIN(rect.width, rect.height));
    }
    const int step = MAX(size / SHIFT_DIVISOR, 1) * (index % 2 ? -1 : 1);

    replace_image(annotated,
                  translate(annotated->image, index < 2 ? step : 0, index < 2 ? 0 : step));
    return TRUE;
}

static gboolean shift(NbAugmenter *augmenter, NbAnnotated *annotated, guint index)
{
    const NbRecipe *recipe = &augmenter->params.recipe;

    return recipe->scope == NB_SCOPE_TILES ? shift_grid(annotated, index, (int)recipe->tile_size)
                                           : shift_picture(annotated, index);
}

/* One copy is darker, and one brighter. */
static gboolean light(NbAugmenter *augmenter, NbAnnotated *annotated, guint index)
{
    if (index > 1)
        return FALSE;
    const double strength = g_rand_double_range(augmenter->random, 0.25, 1);
    const double lift = g_rand_double_range(augmenter->random, -MAX_LIFT, MAX_LIFT);
    const double warmth = g_rand_double_range(augmenter->random, -MAX_CAST, MAX_CAST);

    replace_image(annotated,
                  nb_image_relight(annotated->image, pow(MAX_GAIN, index ? strength : -strength),
                                   lift, -warmth, warmth));
    return TRUE;
}

/* One copy is at dusk, and one at night. */
static gboolean night(NbAugmenter *augmenter, NbAnnotated *annotated, guint index)
{
    if (index > 1)
        return FALSE;
    replace_image(annotated, nb_image_dim(annotated->image, index == 1, augmenter->random));
    return TRUE;
}

static const struct {
    const char *name;
    guint kind;
    Alteration *alter;
} augmentations[] = {
    {"flip", NB_AUGMENT_FLIP, flip},    {"shift", NB_AUGMENT_SHIFT, shift},
    {"light", NB_AUGMENT_LIGHT, light}, {"night", NB_AUGMENT_NIGHT, night},
    {"codec", NB_AUGMENT_CODEC, NULL},  {"none", 0, NULL},
};

gboolean nb_augment_parse(const char *text, guint *kinds, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(text, ", ", -1);

    for (char **name = names; *name; name++) {
        guint i = 0;

        while (i < G_N_ELEMENTS(augmentations) && g_ascii_strcasecmp(*name, augmentations[i].name))
            i++;
        if (i < G_N_ELEMENTS(augmentations))
            *kinds |= augmentations[i].kind;
        else if (**name)
            return nb_fail(error, NB_ERROR_USAGE,
                           "--augment has \"%s\"; choose from flip, shift, light, night and codec",
                           *name);
    }
    return TRUE;
}

NbAugmenter *nb_augmenter_new(const NbAugmentParams *params, GError **error)
{
    const guint n_threads = params->n_threads ? params->n_threads : nb_cpu_count();
    NbCodec *codec = NULL;

    if (params->kinds & NB_AUGMENT_CODEC &&
        !(codec = nb_codec_new(n_threads, params->emit, params->data, error)))
        return NULL;
    NbAugmenter *augmenter = g_new(NbAugmenter, 1);

    *augmenter = (NbAugmenter){*params, nb_rand_new(params->seed), codec};
    return augmenter;
}

void nb_augmenter_free(NbAugmenter *augmenter)
{
    if (!augmenter)
        return;
    nb_codec_free(augmenter->codec);
    g_rand_free(augmenter->random);
    g_free(augmenter);
}

static gboolean emit(NbAugmenter *augmenter, const NbAnnotated *annotated, GError **error)
{
    augmenter->params.emit(annotated, augmenter->params.data);
    return !augmenter->codec ||
           nb_codec_add(augmenter->codec, annotated, g_rand_double(augmenter->random), error);
}

static gboolean emit_copies(NbAugmenter *augmenter, const NbAnnotated *annotated, Alteration *alter,
                            GError **error)
{
    for (guint index = 0;; index++) {
        g_auto(NbAnnotated) copy = nb_annotated_copy(annotated);

        copy.augmented = TRUE;
        if (!alter(augmenter, &copy, index))
            return TRUE;
        if (!emit(augmenter, &copy, error))
            return FALSE;
    }
}

gboolean nb_augmenter_add(NbAugmenter *augmenter, const NbAnnotated *annotated, GError **error)
{
    if (!emit(augmenter, annotated, error))
        return FALSE;
    for (guint i = 0; i < G_N_ELEMENTS(augmentations); i++) {
        if (augmenter->params.kinds & augmentations[i].kind && augmentations[i].alter &&
            !emit_copies(augmenter, annotated, augmentations[i].alter, error))
            return FALSE;
    }
    return TRUE;
}

gboolean nb_augmenter_finish(NbAugmenter *augmenter, GError **error)
{
    return !augmenter->codec || nb_codec_finish(augmenter->codec, error);
}
