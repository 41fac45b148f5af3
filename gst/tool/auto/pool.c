/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a random part of each class's pictures, within bounds of work and of memory. */
#include "tool/auto/pool.h"

#include "learn/linear.h"
#include "learn/samples.h"
#include "tool/sources/pictures.h"
#include "tool/sources/tone.h"

/* The limits of a pool. Whole samples are limited by number, since a network scales each to the
 * same size. */
#define MAX_TILED_PIXELS 10e6
#define MAX_REGIONS 1200.0
#define MAX_BYTES 1.2e9
/* Of a picture, its dim copy and its mask. */
#define BYTES_A_PIXEL 4
/* Some regions from each of this many pictures say more than all regions of a few. */
#define ENOUGH_PICTURES 40
/* Large rectangles are thinned in squares of this side, which every tile size divides. */
#define PIECE 256

typedef struct Entry {
    NbAnnotated annotated;
    guint8 label;  /* Its rarest class so far. */
    guint32 draw;  /* Random. Within a class, the picture with the highest is dropped first. */
    double weight; /* The part of the pool that it fills. */
} Entry;

typedef struct Filling {
    NbScope scope;
    double most_work; /* For one picture. */
    GRand *random;
    GArray *entries;
    double weights[NB_MAX_CLASSES], weight;
    guint64 n_regions[NB_MAX_CLASSES];
    NbPool *pool;
} Filling;

/* The share of the pool's limit that these regions take. */
static double work_of(const Filling *filling, const NbAnnotations *annotations)
{
    double work = 0;

    for (guint i = 0; i < annotations->regions->len; i++) {
        const NbRect rect = g_array_index(annotations->regions, NbRegion, i).rect;
        const double pixels = filling->scope == NB_SCOPE_TILES ? 1.0 * rect.width * rect.height : 0;

        work += MAX(pixels / MAX_TILED_PIXELS, 1 / MAX_REGIONS);
    }
    return work;
}

static void add_pieces(NbAnnotations *pieces, NbRect rect, guint8 label, const NbPicture *picture)
{
    nb_area_clip(&rect, picture->width, picture->height);
    for (int y = 0; y < rect.height; y += PIECE) {
        for (int x = 0; x < rect.width; x += PIECE) {
            const NbRect piece = {rect.x + x, rect.y + y, MIN(PIECE, rect.width - x),
                                  MIN(PIECE, rect.height - y)};

            nb_annotations_add(pieces, &(NbRegion){.rect = piece}, label);
        }
    }
}

static NbAnnotations *cut_to_pieces(const Filling *filling, const NbAnnotated *annotated)
{
    const NbAnnotations *all = annotated->annotations;
    NbAnnotations *pieces = nb_annotations_new();

    for (guint i = 0; i < all->regions->len; i++) {
        const NbRegion *region = &g_array_index(all->regions, NbRegion, i);

        if (filling->scope == NB_SCOPE_TILES && region->n_corners == 0)
            add_pieces(pieces, region->rect, all->labels->data[i], &annotated->image->picture);
        else
            nb_annotations_add(pieces, region, all->labels->data[i]);
    }
    return pieces;
}

/* Keeps the same share of each class's pieces, and at least one. */
static NbAnnotations *thin_out(const Filling *filling, const NbAnnotated *annotated)
{
    g_autoptr(NbAnnotations) pieces = cut_to_pieces(filling, annotated);
    const double share = filling->most_work / work_of(filling, pieces);
    NbAnnotations *kept = nb_annotations_new();
    guint left[NB_MAX_CLASSES] = {0}, wanted[NB_MAX_CLASSES];

    for (guint i = 0; i < pieces->regions->len; i++)
        left[pieces->labels->data[i]]++;
    for (guint c = 0; c < NB_MAX_CLASSES; c++)
        wanted[c] = (guint)(left[c] * share) + 1;
    for (guint i = 0; i < pieces->regions->len; i++) {
        const guint8 c = pieces->labels->data[i];

        if ((guint)g_rand_int_range(filling->random, 0, (gint32)left[c]--) < wanted[c]) {
            nb_annotations_add(kept, &g_array_index(pieces->regions, NbRegion, i), c);
            wanted[c]--;
        }
    }
    kept->mask = nb_mask_copy(annotated->annotations->mask);
    kept->presence = nb_mask_copy(annotated->annotations->presence);
    return kept;
}

static guint8 rarest_label(Filling *filling, const GByteArray *labels)
{
    guint8 rarest = labels->data[0];

    for (guint i = 0; i < labels->len; i++)
        filling->n_regions[labels->data[i]]++;
    for (guint i = 0; i < labels->len; i++) {
        if (filling->n_regions[labels->data[i]] < filling->n_regions[rarest])
            rarest = labels->data[i];
    }
    return rarest;
}

/* Drops a picture of the class that fills the most, unless that is its last. */
static gboolean drop_one(Filling *filling)
{
    const Entry *entries = (const Entry *)filling->entries->data;
    guint heaviest = 0, last = 0, count = 0;

    for (guint c = 0; c < NB_MAX_CLASSES; c++)
        heaviest = filling->weights[c] > filling->weights[heaviest] ? c : heaviest;
    for (guint i = 0; i < filling->entries->len; i++) {
        if (entries[i].label == heaviest && (count++ == 0 || entries[i].draw > entries[last].draw))
            last = i;
    }
    if (count < 2)
        return FALSE;
    filling->weights[heaviest] -= entries[last].weight;
    filling->weight -= entries[last].weight;
    g_array_remove_index(filling->entries, last);
    return TRUE;
}

static void count_seen(NbPool *pool, const NbAnnotated *annotated)
{
    const NbPicture *picture = &annotated->image->picture;
    const GArray *regions = annotated->annotations->regions;

    pool->n_seen++;
    pool->n_regions += regions->len;
    for (guint i = 0; i < regions->len; i++) {
        NbRect rect = g_array_index(regions, NbRegion, i).rect;

        if (nb_area_clip(&rect, picture->width, picture->height))
            pool->n_pixels += (double)rect.width * rect.height;
    }
}

static void offer(const NbAnnotated *annotated, gpointer data)
{
    Filling *filling = data;
    const NbPicture *picture = &annotated->image->picture;
    Entry entry = {nb_annotated_copy(annotated),
                   rarest_label(filling, annotated->annotations->labels),
                   .draw = g_rand_int(filling->random)};

    if (work_of(filling, annotated->annotations) > filling->most_work) {
        nb_annotations_unref(entry.annotated.annotations);
        entry.annotated.annotations = thin_out(filling, annotated);
    }
    entry.weight = MAX(work_of(filling, entry.annotated.annotations),
                       BYTES_A_PIXEL / MAX_BYTES * picture->width * picture->height);
    g_array_append_val(filling->entries, entry);
    filling->weights[entry.label] += entry.weight;
    filling->weight += entry.weight;
    count_seen(filling->pool, annotated);
    while (filling->weight > 1 && drop_one(filling))
        continue;
}

/* Counts no further than ENOUGH_PICTURES. A video with no regions is taken to have that many. */
static guint count_pictures(const NbManifest *manifest)
{
    guint n = 0;

    for (guint i = 0; i < manifest->entries->len && n < ENOUGH_PICTURES; i++) {
        const NbManifestEntry *entry = &g_array_index(manifest->entries, NbManifestEntry, i);
        const NbMedia *media = manifest->files->pdata[entry->file];
        const NbLabelledRegion *rows =
            entry->examples ? (const NbLabelledRegion *)entry->examples->data : NULL;

        n += media->kind == NB_MEDIA_STILL || rows ? 1 : ENOUGH_PICTURES;
        for (guint row = 1; rows && row < entry->examples->len; row++)
            n += rows[row].region->frame != rows[row - 1].region->frame;
    }
    return CLAMP(n, 1, ENOUGH_PICTURES);
}

static gboolean check_files(const NbManifest *manifest, GError **error)
{
    const NbMedia *stream = nb_manifest_find_stream(manifest);

    return !stream || nb_fail(error, NB_ERROR_USAGE,
                              "--auto reads its sources twice, and %s is a stream; record it first",
                              stream->name);
}

static void clear_entry(gpointer data)
{
    nb_annotated_clear(&((Entry *)data)->annotated);
}

static void clear_pooled(gpointer data)
{
    NbPooled *pooled = data;

    nb_annotated_clear(&pooled->annotated);
    nb_image_unref(pooled->dim);
}

NbPool *nb_pool_read(const NbManifest *manifest, const NbSourceOptions *options, guint n_threads,
                     GError **error)
{
    g_autoptr(GRand) random = nb_rand_new(options->seed);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(NbPool) pool = g_new(NbPool, 1);
    Filling filling = {options->recipe.scope, 1.0 / count_pictures(manifest), random,
                       .entries = entries, .pool = pool};
    const NbAugmentParams params = {
        .recipe = options->recipe, .n_threads = n_threads, .emit = offer, .data = &filling};

    *pool = (NbPool){manifest, .pictures = g_array_new(FALSE, FALSE, sizeof(NbPooled))};
    g_array_set_clear_func(pool->pictures, clear_pooled);
    g_array_set_clear_func(entries, clear_entry);
    if (!check_files(manifest, error) || !nb_read_pictures(manifest, &params, error))
        return NULL;
    for (guint i = 0; i < entries->len; i++) {
        const NbAnnotated *annotated = &g_array_index(entries, Entry, i).annotated;
        const NbPooled pooled = {nb_annotated_copy(annotated),
                                 nb_image_dim(annotated->image, i % 2 != 0, random)};

        g_array_append_val(pool->pictures, pooled);
    }
    return g_steal_pointer(&pool);
}

void nb_pool_free(NbPool *pool)
{
    g_array_unref(pool->pictures);
    g_free(pool);
}

double nb_pool_count_all(const NbPool *pool, const NbRecipe *recipe)
{
    return recipe->scope == NB_SCOPE_WHOLE
               ? (double)pool->n_regions
               : pool->n_pixels / (recipe->tile_size * recipe->tile_size);
}
