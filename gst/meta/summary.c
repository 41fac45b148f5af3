/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums a result's tiles up into coverage, a label and its confidence. This runs on every frame, so
 * the loops over all tiles are kept free of weights and of dependencies between tiles. */
#include "meta/private.h"

#include <string.h>

#define COUNTERS 8
#define MAX_LABELS (2 + NB_MAX_CLASSES) /* Skipped, unknown and the classes. */

typedef struct Mean {
    double sum;
    gsize count;
} Mean;

/* Neighbours mostly share their label, and one counter would make each wait for the last. */
static void count_labels(const gint16 *labels, gsize n, guint n_classes, guint64 *totals)
{
    guint32 counts[COUNTERS][MAX_LABELS];
    for (guint counter = 0; counter < COUNTERS; counter++)
        memset(counts[counter], 0, sizeof counts[0][0] * (2 + n_classes));
    gsize i = 0;
    for (; i + COUNTERS <= n; i += COUNTERS) {
#pragma GCC unroll 8
        for (guint counter = 0; counter < COUNTERS; counter++)
            counts[counter][(gssize)2 + labels[i + counter]]++;
    }
    for (; i < n; i++)
        counts[0][2 + labels[i]]++;
    for (guint counter = 0; counter < COUNTERS; counter++) {
        for (guint j = 0; j <= n_classes; j++)
            totals[j] += counts[counter][1 + j];
    }
}

static guint64 count_flags(const guint8 *flags, gsize n)
{
    guint64 count = 0;
    gsize i = 0;
    for (; i + sizeof(guint64) <= n; i += sizeof(guint64)) {
        guint64 bytes;
        memcpy(&bytes, flags + i, sizeof bytes);
        count += bytes * G_GUINT64_CONSTANT(0x0101010101010101) >> 56;
    }
    for (; i < n; i++)
        count += flags[i];
    return count;
}

static void take_back(NbPart *part, const guint8 *untypical, gsize tile, guint64 pixels)
{
    const int label = ((const gint16 *)part->planes[NB_PLANE_LABELS])[tile];
    if (label == GST_NB_LABEL_SKIPPED)
        return;
    part->pixels[1 + label] -= pixels;
    if (untypical)
        part->untypical_pixels -= untypical[tile] * pixels;
}

/* Counts every tile as whole, and then takes back what the last column and row lack. */
static void count_pixels(NbPart *part, guint n_classes, const guint8 *untypical)
{
    const gsize n = nb_part_n_samples(part);
    if (n == 0)
        return;
    const guint64 width = part->tile_size ? part->tile_size : (guint)part->rect.width;
    const guint64 height = part->tile_size ? part->tile_size : (guint)part->rect.height;

    count_labels(part->planes[NB_PLANE_LABELS], n, n_classes, part->pixels);
    for (guint i = 0; i <= n_classes; i++)
        part->pixels[i] *= width * height;
    part->untypical_pixels = untypical ? count_flags(untypical, n) * width * height : 0;

    const guint64 right = width * part->columns - part->rect.width;
    const guint64 bottom = height * part->rows - part->rect.height;
    for (gsize i = part->columns - 1; right && i < n; i += part->columns)
        take_back(part, untypical, i, right * height);
    for (gsize i = n - part->columns; bottom && i < n; i++)
        take_back(part, untypical, i, bottom * (i + 1 < n ? width : width - right));
}

/* In a tie the first class wins, and any class wins against unknown. */
static void choose_label(NbPart *part, const NbResultInfo *info)
{
    const int barred = part->anomaly > 1 ? info->good : -1;
    guint64 most = 0;
    part->label = GST_NB_LABEL_UNKNOWN;
    part->examined_pixels = part->pixels[0];
    for (guint i = 0; i < info->n_classes; i++) {
        const guint64 pixels = part->pixels[1 + i];
        part->examined_pixels += pixels;
        if (pixels > most && pixels >= part->pixels[0] && (int)i != barred) {
            most = pixels;
            part->label = (int)i;
        }
    }
}

/* In fixed point, where the order of adding is free and compilers may use vectors. */
static void add_confidences(Mean *mean, const NbPart *part, int label)
{
    enum {
        RUN = 240,
        ONE = 1 << 24
    };
    const gsize n = nb_part_n_samples(part);
    const gint16 *labels = part->planes[NB_PLANE_LABELS];
    const float *confidences = part->planes[NB_PLANE_CONFIDENCES];
    for (gsize first = 0; first < n; first += RUN) {
        guint32 sum = 0;
        guint16 count = 0;
        for (gsize i = first; i < MIN(first + RUN, n); i++) {
            const gint16 match = (gint16) - (labels[i] == (gint16)label);
            sum += (gint32)(confidences[i] * ONE) & match;
            count -= match;
        }
        mean->sum += (double)sum / ONE;
        mean->count += count;
    }
}

/* `tiled` are the parts that hold this part's tiles. */
static void conclude(NbPart *part, const NbResultInfo *info, const NbPart *tiled, guint n_tiled)
{
    choose_label(part, info);
    Mean mean = {0};
    for (guint i = 0; i < n_tiled; i++)
        add_confidences(&mean, &tiled[i], part->label);
    part->confidence = mean.count ? mean.sum / (double)mean.count : 0;
}

void nb_result_sum_up(GstNbResult *result, const guint8 *untypical)
{
    const guint n_classes = result->info->n_classes;
    NbPart *frame = result->part;
    if (!result->regions) {
        count_pixels(frame, n_classes, untypical);
        conclude(frame, result->info, frame, 1);
        return;
    }
    for (guint i = 0; i < result->n_regions; i++) {
        NbPart *region = &result->regions[i];
        count_pixels(region, n_classes, untypical);
        conclude(region, result->info, region, 1);
        for (guint j = 0; j <= n_classes; j++)
            frame->pixels[j] += region->pixels[j];
        frame->anomaly = MAX(frame->anomaly, region->anomaly);
        frame->untypical_pixels += region->untypical_pixels;
        if (untypical)
            untypical += nb_part_n_samples(region);
    }
    conclude(frame, result->info, result->regions, result->n_regions);
}
