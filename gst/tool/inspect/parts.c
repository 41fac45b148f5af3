/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a random share of the pictures, deals them into folds, and measures them. */
#include "tool/inspect/parts.h"

#include "engine/regions.h"
#include "learn/folds.h"
#include "learn/linear.h"
#include "tool/inspect/paint.h"
#include "tool/print.h"
#include "tool/sources/groups.h"
#include "tool/sources/pictures.h"
#include "tool/sources/tone.h"

#include <math.h>

#include "base/compare.h"

/* The memory for good pictures, and for bad ones. LEAST_PICTURES are kept whatever their size. */
static const double max_bytes[2] = {200e6, 100e6};
#define MAX_PICTURES 1000
#define LEAST_PICTURES 10
/* The first that show each kind of defect are always kept, so that a rare one is not lost. */
#define PICTURES_A_DEFECT 2
/* The limit on the feature values of all parts, copies included. */
#define MAX_VALUES 100e6
#define MAX_TRIAL_PIXELS 12e6
/* One picture in PICTURES_A_COPY gets a copy in other light. Small sets get more, to reach
 * LEAST_COPIES. */
#define PICTURES_A_COPY 4
#define LEAST_COPIES 24
#define MOST_COPIES_A_PICTURE 6
#define LEAST_PAINTED 120
#define MOST_PAINTED_A_PICTURE 12

typedef struct Picture {
    NbAnnotated annotated;
    gboolean bad, taught;
    guint fold;
    double draw; /* From 0 to 1, the same for a picture and its copies. The lowest are kept. */
} Picture;

typedef struct Reading {
    NbParts *parts;
    const NbManifest *manifest;
    gboolean all_bad, teaches_defects;
    double limits[2], weights[2];       /* [bad]: the highest draw, and how full it is. */
    guint n_showing[NB_UNLABELLED + 1]; /* [label of a mask]: pictures. */
} Reading;

static Picture *picture_at(const NbParts *parts, guint index)
{
    return &g_array_index(parts->pictures, Picture, index);
}

static double weight_of(const Picture *picture)
{
    const NbPicture *pixels = &picture->annotated.image->picture;
    const double bytes =
        (picture->annotated.annotations->mask.labels ? 2.5 : 1.5) * pixels->width * pixels->height;

    return CLAMP(bytes / max_bytes[picture->bad], 1.0 / MAX_PICTURES, 1.0 / LEAST_PICTURES);
}

static void drop_above_limit(Reading *reading, gboolean bad)
{
    for (guint i = reading->parts->pictures->len; i-- > 0;) {
        const Picture *picture = picture_at(reading->parts, i);

        if (picture->bad != bad || picture->draw <= reading->limits[bad])
            continue;
        reading->weights[bad] -= weight_of(picture);
        reading->parts->n_kept[bad] -= !picture->annotated.augmented;
        g_array_remove_index(reading->parts->pictures, i);
    }
}

/* Labels become those of parts->classes, and a mask stays only where it teaches a defect. */
static NbAnnotations *relabel(const Reading *reading, const NbAnnotations *old, gboolean masked)
{
    NbAnnotations *annotations = nb_annotations_new();
    guint8 labels[NB_UNLABELLED + 1];

    for (guint i = 0; i < old->regions->len; i++)
        nb_annotations_add(annotations, &g_array_index(old->regions, NbRegion, i),
                           reading->parts->good);
    annotations->full_tiles_only = old->full_tiles_only;
    annotations->presence = nb_mask_copy(old->presence);
    if (!masked)
        return annotations;
    NbMask *mask = &annotations->mask;
    const NbClasses *classes = reading->manifest->classes;

    *mask = (NbMask){old->mask.width, old->mask.height,
                     .labels = g_malloc_n(old->mask.width, old->mask.height)};
    memset(labels, (int)reading->parts->good, sizeof labels);
    for (guint c = 0, label = 0; c < classes->n_names; c++) {
        if (classes->n_pixels[c] == 0)
            continue;
        mask->thin[label] = label != reading->parts->good;
        labels[c] = label++;
    }
    for (gsize i = 0; i < (gsize)mask->width * mask->height; i++)
        mask->labels[i] = labels[old->mask.labels[i]];
    return annotations;
}

static gboolean shows_rare_defect(Reading *reading, const NbMask *mask)
{
    const NbClasses *classes = reading->manifest->classes;
    gboolean rare = FALSE;

    for (guint c = 0; c < classes->n_names; c++) {
        if (c != nb_classes_commonest(classes) && reading->n_showing[c] < PICTURES_A_DEFECT &&
            memchr(mask->labels, (int)c, (gsize)mask->width * mask->height)) {
            reading->n_showing[c]++;
            rare = TRUE;
        }
    }
    return rare;
}

static void offer(const NbAnnotated *annotated, gpointer data)
{
    Reading *reading = data;
    NbParts *parts = reading->parts;
    const NbMask *mask = &annotated->annotations->mask;
    const gboolean marked =
        mask->labels &&
        nb_mask_find_others(mask, nb_classes_commonest(reading->manifest->classes), &(NbRect){0});
    const gboolean bad = reading->all_bad || marked, masked = marked && reading->teaches_defects;
    /* Multiples of the golden ratio lie evenly, however many are taken. */
    const guint32 number = annotated->first_group / annotated->annotations->regions->len;
    Picture picture = {*annotated, bad, !bad || masked,
                       .draw = (guint32)(number * 2654435769U) / 0x1p32};

    parts->n_seen[bad] += !annotated->augmented;
    if (masked && !annotated->augmented && shows_rare_defect(reading, mask))
        picture.draw = 0;
    if (picture.draw > reading->limits[bad])
        return;
    nb_image_ref(annotated->image);
    picture.annotated.annotations = relabel(reading, annotated->annotations, masked);
    g_array_append_val(parts->pictures, picture);
    parts->n_kept[bad] += !annotated->augmented;
    reading->weights[bad] += weight_of(&picture);
    while (reading->weights[bad] > 1 && parts->n_kept[bad] > LEAST_PICTURES &&
           reading->limits[bad] > 0x1p-32) {
        reading->limits[bad] *= 0.95;
        drop_above_limit(reading, bad);
    }
}

/* nb_merge_groups() and nb_folds_new() take a dataset, so this makes one with a sample for each
 * original picture. */
static gboolean deal_folds(NbParts *parts, const NbManifest *manifest, GError **error)
{
    g_autoptr(NbDataset) dataset = nb_dataset_new(&parts->options->recipe, 1);
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(NbOrigin));
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);

    nb_dataset_add_class(dataset, "good", NULL);
    nb_dataset_add_class(dataset, "bad", NULL);
    for (guint i = 0; i < parts->pictures->len; i++) {
        const NbAnnotated *annotated = &picture_at(parts, i)->annotated;
        const NbOrigin origin = {annotated->file, annotated->frame, {.width = 1}};

        if (annotated->augmented)
            continue;
        g_hash_table_insert(rows, GUINT_TO_POINTER(annotated->first_group),
                            GUINT_TO_POINTER(origins->len));
        nb_dataset_append(dataset, &(float){0}, picture_at(parts, i)->bad, i, FALSE);
        g_array_append_val(origins, origin);
    }
    if (!nb_merge_groups(dataset, (const NbOrigin *)origins->data, manifest->files,
                         parts->options->typed.group, error))
        return FALSE;
    g_autoptr(NbFolds) folds = nb_folds_new(dataset, NB_DEFAULT_FOLDS, 0);

    for (guint i = 0; i < parts->pictures->len; i++) {
        Picture *picture = picture_at(parts, i);
        const gpointer row =
            g_hash_table_lookup(rows, GUINT_TO_POINTER(picture->annotated.first_group));

        picture->fold = folds->of[GPOINTER_TO_UINT(row)] % NB_DEFAULT_FOLDS;
    }
    return TRUE;
}

static void name_classes(NbParts *parts, const NbManifest *manifest, gboolean teaches_defects)
{
    const NbClasses *classes = manifest->classes;
    const guint good = classes ? nb_classes_commonest(classes) : 0;

    parts->classes = g_new0(char *, manifest->labels->n_classes + 1);
    for (guint c = 0, n = 0; c < manifest->labels->n_classes; c++) {
        if (c == good)
            parts->good = n;
        if (c == good || (teaches_defects && classes && classes->n_pixels[c] > 0))
            parts->classes[n++] = g_strdup(manifest->labels->classes[c]);
    }
}

static void clear_picture(gpointer data)
{
    nb_annotated_clear(&((Picture *)data)->annotated);
}

NbParts *nb_parts_read(const NbManifest *manifest, const NbManifest *bad, gboolean teaches_defects,
                       const NbSourceOptions *options, guint n_threads, GError **error)
{
    g_autoptr(NbParts) parts = g_new0(NbParts, 1);
    Reading reading = {parts, manifest, .teaches_defects = teaches_defects, .limits = {1, 1}};
    NbAugmentParams params = {.kinds = options->augment,
                              .recipe = options->recipe,
                              .seed = options->seed,
                              .n_threads = n_threads,
                              .emit = offer,
                              .data = &reading};

    parts->options = options;
    parts->pictures = g_array_new(FALSE, FALSE, sizeof(Picture));
    g_array_set_clear_func(parts->pictures, clear_picture);
    name_classes(parts, manifest, teaches_defects);
    if (!nb_read_pictures(manifest, &params, error))
        return NULL;
    if (parts->n_kept[FALSE] == 0) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "there is no readable picture of a good part");
        return NULL;
    }
    if (!deal_folds(parts, manifest, error))
        return NULL;
    reading.all_bad = TRUE;
    params.kinds = 0;
    if (bad && !nb_read_pictures(bad, &params, error))
        return NULL;
    return g_steal_pointer(&parts);
}

void nb_parts_free(NbParts *parts)
{
    g_strfreev(parts->classes);
    g_array_unref(parts->pictures);
    g_free(parts);
}

/* Measuring */

typedef struct Measuring {
    NbBatch *batch;
    GArray *kinds; /* NbSpecimen without its samples, by group. */
    GRand *random;
} Measuring;

/* Takes the image. */
static void add(Measuring *measuring, NbImage *image, NbAnnotations *annotations, NbSpecimen kind)
{
    const NbAnnotated annotated = {image, annotations, .first_group = measuring->kinds->len,
                                   .augmented = kind.copy};

    kind.picture = measuring->kinds->len;
    for (guint i = 0; i < annotations->regions->len; i++)
        g_array_append_val(measuring->kinds, kind);
    nb_batch_add(&annotated, measuring->batch);
    nb_image_unref(image);
}

/* Two in three are darker, down to nearly half. */
static void add_relit(Measuring *measuring, const Picture *picture)
{
    const double turn = g_rand_double(measuring->random);
    const double gain = turn < 2.0 / 3 ? 0.55 + 0.5 * turn : 0.7 + 0.5 * turn;
    const double lift = g_rand_double_range(measuring->random, -6, 6);

    add(measuring, nb_image_relight(picture->annotated.image, gain, lift, 0, 0),
        picture->annotated.annotations,
        (NbSpecimen){.fold = picture->fold, .copy = TRUE, .taught = TRUE});
}

static void add_painted(Measuring *measuring, const Picture *picture)
{
    const NbImage *image = picture->annotated.image;
    const GArray *regions = picture->annotated.annotations->regions;
    g_autoptr(NbAnnotations) one = nb_annotations_new();
    NbRect rect = nb_annotations_add(
                      one,
                      &g_array_index(regions, NbRegion,
                                     g_rand_int_range(measuring->random, 0, (gint32)regions->len)),
                      0)
                      ->rect;

    nb_area_clip(&rect, image->picture.width, image->picture.height);
    add(measuring, nb_paint_defect(image, rect, measuring->random), one,
        (NbSpecimen){.fold = picture->fold, .bad = TRUE});
}

/* Of the regions of one kind of picture. */
static double count_pixels(const NbParts *parts, gboolean bad, double least_side)
{
    double pixels = 0;

    for (guint i = 0; i < parts->pictures->len; i++) {
        const GArray *regions = picture_at(parts, i)->annotated.annotations->regions;

        for (guint r = 0; picture_at(parts, i)->bad == bad && r < regions->len; r++) {
            const NbRect rect = g_array_index(regions, NbRegion, r).rect;

            pixels += MAX(rect.width, least_side) * MAX(rect.height, least_side);
        }
    }
    return pixels;
}

static double count_values(const NbParts *parts, const NbRecipe *recipe, gboolean bad)
{
    if (recipe->scope == NB_SCOPE_WHOLE)
        return 0;
    return count_pixels(parts, bad, recipe->tile_size) / pow(recipe->tile_size, 2) *
           nb_recipe_n_features(recipe);
}

/* Returns how many pictures of a kind are measured, and sets the highest draw among them. */
static guint choose_pictures(const NbParts *parts, const NbRecipe *recipe, gboolean trial,
                             gboolean bad, double *limit)
{
    const double pixels = count_pixels(parts, bad, recipe->tile_size);
    const double values = count_values(parts, recipe, bad);
    const double room = MAX_VALUES * (bad ? 0.3 : 0.7 * PICTURES_A_COPY / (PICTURES_A_COPY + 1));
    const double share =
        MIN(room / MAX(values, 1), trial ? MAX_TRIAL_PIXELS / 2 / MAX(pixels, 1) : 1);
    const guint n =
        MIN(MAX((guint)(MIN(share, 1) * parts->n_kept[bad]), NB_DEFAULT_FOLDS), parts->n_kept[bad]);
    g_autoptr(GArray) draws = g_array_new(FALSE, FALSE, sizeof(double));

    for (guint i = 0; i < parts->pictures->len; i++) {
        if (picture_at(parts, i)->bad == bad && !picture_at(parts, i)->annotated.augmented)
            g_array_append_val(draws, picture_at(parts, i)->draw);
    }
    g_array_sort(draws, nb_compare_doubles);
    *limit = n ? g_array_index(draws, double, n - 1) : 0;
    return n;
}

/* Spreads `total` evenly over `n` items, and returns the share of item `index`. */
static guint share_of(guint total, guint index, guint n)
{
    return total * (index + 1) / n - total * index / n;
}

NbMeasuredParts nb_parts_measure(const NbParts *parts, const NbRecipe *recipe, gboolean trial,
                                 NbEngine *engine)
{
    NbDataset *dataset = nb_dataset_new(recipe, nb_recipe_n_features(recipe));
    g_autoptr(NbBatch) batch = nb_batch_new(engine, dataset, NULL);
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(NbSpecimen));
    g_autoptr(GRand) random = nb_rand_new(parts->options->seed);
    Measuring measuring = {batch, kinds, random};
    double limits[2];
    const guint n_good = choose_pictures(parts, recipe, trial, FALSE, &limits[FALSE]);
    const guint n_bad = choose_pictures(parts, recipe, trial, TRUE, &limits[TRUE]);
    /* Where pictures had to be left out, there is no room for more copies. */
    const guint most = n_good < parts->n_kept[FALSE] ? n_good : n_good * MOST_COPIES_A_PICTURE;
    /* Nor is there for many copies of large ones. */
    const guint room =
        (guint)CLAMP(MAX_VALUES * parts->n_kept[FALSE] / MAX(count_values(parts, recipe, FALSE), 1),
                     NB_DEFAULT_FOLDS, G_MAXINT);
    const guint n_relit =
        MIN(MAX(n_good / PICTURES_A_COPY, LEAST_COPIES / (trial ? 2 : 1)), MIN(most, room / 2));
    const guint n_painted = trial && n_bad == 0 ? MIN(MAX(n_good, LEAST_PAINTED),
                                                      MIN(MOST_PAINTED_A_PICTURE * n_good, room))
                                                : 0;

    for (char **name = parts->classes; *name; name++)
        nb_dataset_add_class(dataset, *name, NULL);
    for (guint i = 0, rank = 0; i < parts->pictures->len; i++) {
        const Picture *picture = picture_at(parts, i);

        if (picture->draw > limits[picture->bad])
            continue;
        add(&measuring, nb_image_ref(picture->annotated.image), picture->annotated.annotations,
            (NbSpecimen){.fold = picture->fold,
                         .bad = picture->bad,
                         .copy = picture->annotated.augmented,
                         .taught = picture->taught});
        if (picture->bad || picture->annotated.augmented)
            continue;
        for (guint n = share_of(n_relit, rank, n_good); n > 0; n--)
            add_relit(&measuring, picture);
        for (guint n = share_of(n_painted, rank, n_good); n > 0; n--)
            add_painted(&measuring, picture);
        rank++;
    }
    nb_batch_flush(batch);
    GArray *specimens = nb_specimens_new(dataset);

    for (guint i = 0; i < specimens->len; i++) {
        NbSpecimen *specimen = &g_array_index(specimens, NbSpecimen, i);
        NbSpecimen kind = g_array_index(kinds, NbSpecimen, dataset->groups[specimen->first]);

        kind.first = specimen->first;
        kind.n = specimen->n;
        *specimen = kind;
    }
    return (NbMeasuredParts){dataset, specimens};
}

void nb_measured_parts_clear(NbMeasuredParts *measured)
{
    g_clear_pointer(&measured->dataset, nb_dataset_free);
    g_clear_pointer(&measured->specimens, g_array_unref);
}
