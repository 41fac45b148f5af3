/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the classes of masks that are thinner than a tile, as cracks and wires are. */
#include "model/names.h"
#include "tool/print.h"
#include "tool/sources/manifest.h"
#include "tool/sources/mask.h"

/* Only classes with less of the pixels than this are looked at. */
#define RARE_SHARE 0.25
/* A class is thin if the tiles that it wins hold less than LEAST_KEPT of its pixels. If nearly all
 * is background, the other classes are what the user is after, so the bar is higher. */
#define LEAST_KEPT 0.01
#define LEAST_KEPT_ON_BACKGROUND 0.75
#define BACKGROUND_SHARE 0.95

typedef struct Tally {
    guint64 n_pixels[NB_UNLABELLED + 1], n_kept[NB_UNLABELLED + 1];
} Tally;

static void count_mask(Tally *tally, const NbMask *mask, int side, guint n_classes)
{
    for (int y = 0; y < mask->height; y += side) {
        for (int x = 0; x < mask->width; x += side) {
            const NbRect tile = {x, y, MIN(side, mask->width - x), MIN(side, mask->height - y)};
            guint counts[NB_UNLABELLED + 1] = {0}, best = 0;

            nb_mask_count(mask, tile, counts);
            for (guint c = 0; c < n_classes; c++) {
                tally->n_pixels[c] += counts[c];
                best = counts[c] > counts[best] ? c : best;
            }
            if (5 * counts[NB_UNLABELLED] <= 4U * tile.width * tile.height)
                tally->n_kept[best] += counts[best];
        }
    }
}

static gboolean is_rare(const NbClasses *classes, guint label)
{
    const guint64 most =
        MAX(classes->n_pixels[nb_classes_commonest(classes)], classes->n_pixels[NB_UNLABELLED]);

    return classes->n_pixels[label] > 0 &&
           (double)classes->n_pixels[label] < RARE_SHARE * (double)most;
}

/* A class that was taught as thin has a larger share of the tiles than of the pixels. */
static gboolean was_taught_by_majority(const NbModel *model, const NbClasses *classes, guint label)
{
    const int own = model ? nb_class_index(model->classes, classes->names[label]) : -1;
    double n_tiles = 0;

    if (own < 0 || !model->class_samples)
        return FALSE;
    for (guint c = 0; c < model->n_classes; c++)
        n_tiles += (double)model->class_samples[c];
    return (double)model->class_samples[own] / n_tiles < nb_classes_share(classes, label);
}

void nb_manifest_find_thin_classes(const NbManifest *manifest, guint tile_size)
{
    NbClasses *classes = manifest->classes;
    const gboolean on_background = nb_classes_background_share(classes) >= BACKGROUND_SHARE;
    const double least = on_background ? LEAST_KEPT_ON_BACKGROUND : LEAST_KEPT;
    gboolean any_rare = FALSE;
    Tally tally = {0};

    for (guint c = 0; c < classes->n_names; c++)
        any_rare |= is_rare(classes, c);
    for (guint i = 0; any_rare && i < manifest->entries->len; i++) {
        const char *path = g_array_index(manifest->entries, NbManifestEntry, i).mask;
        NbMask mask = {0};

        if (path && nb_mask_read(path, classes, &mask, NULL))
            count_mask(&tally, &mask, (int)tile_size, classes->n_names);
        g_free(mask.labels);
    }
    for (guint c = 0; c < classes->n_names; c++) {
        classes->thin[c] = is_rare(classes, c) &&
                           (double)tally.n_kept[c] < least * (double)tally.n_pixels[c] &&
                           (on_background || !was_taught_by_majority(manifest->model, classes, c));
        if (classes->thin[c])
            nb_message("\"%s\" is thinner than a tile, so it takes every tile that it crosses",
                       classes->names[c]);
    }
}
