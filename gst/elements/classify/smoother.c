/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Averages each sample's probabilities over time. */
#include "elements/classify/smoother.h"

#include "elements/room.h"

#include <string.h>

/* Added to what is averaged, so that a class that stays away never decays into subnormal numbers,
 * which are slow. */
#define FLOOR 1e-20F

typedef struct Region {
    guint name_hash;
    int x, y, width, height;
    gsize first; /* Its first sample. */
} Region;

static guint hash_region(gconstpointer data)
{
    const Region *region = data;
    return region->name_hash + 32771U * region->x + 127U * region->y + region->width;
}

static gboolean is_same_region(gconstpointer first, gconstpointer second)
{
    const Region *a = first, *b = second;
    return a->name_hash == b->name_hash && a->x == b->x && a->y == b->y && a->width == b->width &&
           a->height == b->height;
}

static Region describe(const NbPart *part, gsize first)
{
    const guint name_hash = part->name ? g_str_hash(part->name) : 0;
    return (Region){name_hash, part->x, part->y, part->width, part->height, first};
}

static gboolean has_same_regions(const NbSmoother *smoother, const NbPart *parts, guint n_parts)
{
    if (!smoother->regions || smoother->regions->len != n_parts)
        return FALSE;
    for (guint i = 0; i < n_parts; i++) {
        const Region region = describe(&parts[i], 0);
        if (!is_same_region(&region, &g_array_index(smoother->regions, Region, i)))
            return FALSE;
    }
    return TRUE;
}

static gsize count_samples(const NbPart *part)
{
    return (gsize)part->columns * part->rows;
}

/* Lays the averages out for other regions. A new one's first average is negative. */
static void rearrange(NbSmoother *smoother, const NbPart *parts, guint n_parts, gsize n_samples,
                      guint n_classes)
{
    g_autoptr(GHashTable) known = g_hash_table_new(hash_region, is_same_region);
    for (guint i = 0; smoother->regions && i < smoother->regions->len; i++)
        g_hash_table_add(known, &g_array_index(smoother->regions, Region, i));

    const gsize stride = n_classes + 1;
    GArray *regions = g_array_sized_new(FALSE, FALSE, sizeof(Region), n_parts);
    float *averages = g_malloc0_n(n_samples, stride * sizeof(float));
    for (gsize i = 0, first = 0; i < n_parts; first += count_samples(&parts[i++])) {
        const Region region = describe(&parts[i], first);
        const Region *old = g_hash_table_lookup(known, &region);
        g_array_append_val(regions, region);
        if (old)
            memcpy(averages + first * stride, smoother->averages + old->first * stride,
                   count_samples(&parts[i]) * stride * sizeof(float));
        else
            averages[first * stride] = -1;
    }
    nb_smoother_clear(smoother);
    *smoother = (NbSmoother){regions, g_malloc_n(n_samples, n_classes * sizeof(float)), averages};
}

static const NbPart *get_parts(const GstNbResult *result, guint *n_parts)
{
    *n_parts = result->regions ? result->n_regions : 1;
    return result->regions ? result->regions : result->part;
}

gboolean nb_smoother_prepare(NbSmoother *smoother, const GstNbResult *result, GError **error)
{
    const guint n_classes = result->legend->n_classes;
    guint n_parts;
    const NbPart *parts = get_parts(result, &n_parts);
    if (has_same_regions(smoother, parts, n_parts))
        return TRUE;

    gsize n_samples = 0;
    for (guint i = 0; i < n_parts; i++)
        n_samples += count_samples(&parts[i]);
    if (!nb_check_room((guint64)n_samples * (2 * n_classes + 1) * sizeof(float), error,
                       "smoothing %zu samples of %u classes", n_samples, n_classes))
        return FALSE;
    rearrange(smoother, parts, n_parts, n_samples, n_classes);
    return TRUE;
}

static void smooth_part(const NbPart *part, guint n_classes, float *averages,
                        const float *probabilities, float weight)
{
    if (averages[0] < 0) {
        averages[0] = 0;
        weight = 1;
    }
    const gsize n = count_samples(part);
    for (gsize i = 0; i < n; i++, averages += n_classes + 1, probabilities += n_classes) {
        if (part->labels[i] == GST_NB_LABEL_SKIPPED)
            continue;
        int label = 0;
        float best = 0;
        for (guint j = 0; j < n_classes; j++) {
            averages[j] += weight * (probabilities[j] + FLOOR - averages[j]);
            label = averages[j] > best ? (int)j : label;
            best = MAX(best, averages[j]);
        }
        float *novel = &averages[n_classes];
        *novel += weight * ((float)(part->labels[i] == GST_NB_LABEL_UNKNOWN) + FLOOR - *novel);
        part->labels[i] = (gint16)(*novel > 0.5F ? GST_NB_LABEL_UNKNOWN : label);
        part->confidences[i] = MIN(best, 1);
    }
}

void nb_smoother_apply(NbSmoother *smoother, GstNbResult *result, float weight)
{
    const guint n_classes = result->legend->n_classes;
    guint n_parts;
    const NbPart *parts = get_parts(result, &n_parts);
    for (guint i = 0; i < n_parts; i++) {
        const gsize first = g_array_index(smoother->regions, Region, i).first;
        smooth_part(&parts[i], n_classes, smoother->averages + first * (n_classes + 1),
                    smoother->probabilities + first * n_classes, weight);
    }
}

void nb_smoother_clear(NbSmoother *smoother)
{
    g_clear_pointer(&smoother->regions, g_array_unref);
    g_clear_pointer(&smoother->probabilities, g_free);
    g_clear_pointer(&smoother->averages, g_free);
}
