/* Averages each sample's probabilities over time. */
#include "elements/classify/smoother.h"

#include <string.h>

/* Added to what is averaged, so that a class that stays away never decays into subnormal numbers,
 * which are slow. */
#define FLOOR 1e-20F

typedef struct Region {
    guint name_hash;
    int x, y, width, height;
    gsize first; /* Its first average. */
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

/* Lays the averages out for other regions. A new one's first average is negative. */
static void rearrange(NbSmoother *smoother, const NbPart *parts, guint n_parts, gsize stride)
{
    g_autoptr(GHashTable) known = g_hash_table_new(hash_region, is_same_region);
    for (guint i = 0; smoother->regions && i < smoother->regions->len; i++)
        g_hash_table_add(known, &g_array_index(smoother->regions, Region, i));

    GArray *regions = g_array_sized_new(FALSE, FALSE, sizeof(Region), n_parts);
    gsize n = 0;
    for (guint i = 0; i < n_parts; i++) {
        const Region region = describe(&parts[i], n);
        g_array_append_val(regions, region);
        n += stride * parts[i].columns * parts[i].rows;
    }
    float *averages = g_new0(float, n);
    for (guint i = 0; i < n_parts; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        const Region *old = g_hash_table_lookup(known, region);
        if (old)
            memcpy(averages + region->first, smoother->averages + old->first,
                   sizeof(float) * stride * parts[i].columns * parts[i].rows);
        else
            averages[region->first] = -1;
    }
    nb_smoother_clear(smoother);
    *smoother = (NbSmoother){regions, averages};
}

static void smooth_part(const NbPart *part, guint n_classes, float *averages,
                        const float *probabilities, float weight)
{
    if (averages[0] < 0) {
        averages[0] = 0;
        weight = 1;
    }
    const gsize n = (gsize)part->columns * part->rows;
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

void nb_smoother_apply(NbSmoother *smoother, GstNbResult *result, const float *probabilities,
                       float weight)
{
    const guint n_classes = result->legend->n_classes;
    const NbPart *parts = result->regions ? result->regions : result->part;
    const guint n_parts = result->regions ? result->n_regions : 1;
    if (!has_same_regions(smoother, parts, n_parts))
        rearrange(smoother, parts, n_parts, n_classes + 1);

    for (guint i = 0; i < n_parts; i++) {
        const gsize first = g_array_index(smoother->regions, Region, i).first;
        smooth_part(&parts[i], n_classes, smoother->averages + first,
                    probabilities + first / (n_classes + 1) * n_classes, weight);
    }
}

void nb_smoother_clear(NbSmoother *smoother)
{
    g_clear_pointer(&smoother->regions, g_array_unref);
    g_clear_pointer(&smoother->averages, g_free);
}
