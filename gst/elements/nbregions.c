/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-nbregions
 *
 * Gives each patch of tiles of one class, joined by their sides, a standard region of interest.
 *
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=10 ! nbclassify model=landcover ! \
 *     nbregions min-tiles=2 ! nbclassify model=landcover inference-region=roi-list ! \
 *     nbexport detail=summary ! fdsink
 * ]|
 */
#include "elements/elements.h"
#include "elements/filter.h"
#include "kernels/picture.h"
#include "model/names.h"

#include <gst/base/gstbasetransform.h>

GST_DEBUG_CATEGORY_STATIC(regions_debug);
#define GST_CAT_DEFAULT regions_debug

#define DEFAULT_MIN_TILES 1

/* A speckled map has a patch for every tile, so the smallest are thrown out along the way. */
#define MAX_HELD (4 * NB_MAX_REGIONS)

typedef struct Patch {
    NbRect rect; /* Its bounds in the visible frame; never empty. */
    int label;
    guint n_tiles;
    double confidence; /* The mean over its tiles. */
} Patch;

typedef struct Search {
    const GstNbResult *part;
    guint columns, rows;
    gint16 *labels; /* A copy, in which a tile that has been reached counts as skipped. */
    guint *queue;
} Search;

G_DECLARE_FINAL_TYPE(GstNbRegions, gst_nb_regions, GST, NB_REGIONS, GstBaseTransform)

struct _GstNbRegions {
    GstBaseTransform parent;

    NbResultFilter filter;
    guint min_tiles;          /* A property. */
    gboolean warned_of_limit; /* The streaming thread's. */
};

G_DEFINE_FINAL_TYPE(GstNbRegions, gst_nb_regions, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nbregions, "nbregions", GST_RANK_NONE, gst_nb_regions_get_type())

static void reach(Search *search, Patch *patch, guint tile)
{
    if (search->labels[tile] != patch->label)
        return;
    search->labels[tile] = GST_NB_LABEL_SKIPPED;
    search->queue[patch->n_tiles++] = tile;
}

static Patch flood(Search *search, guint first)
{
    const float *confidences = gst_nb_result_get_tile_confidences(search->part, NULL);
    Patch patch = {.label = search->labels[first]};
    guint left = G_MAXUINT, right = 0, top = first / search->columns, bottom = top;

    reach(search, &patch, first);
    for (guint i = 0; i < patch.n_tiles; i++) {
        guint tile = search->queue[i];
        guint column = tile % search->columns, row = tile / search->columns;

        left = MIN(left, column);
        right = MAX(right, column);
        bottom = MAX(bottom, row);
        patch.confidence += confidences[tile];
        if (column > 0)
            reach(search, &patch, tile - 1);
        if (column + 1 < search->columns)
            reach(search, &patch, tile + 1);
        if (row > 0)
            reach(search, &patch, tile - search->columns);
        if (row + 1 < search->rows)
            reach(search, &patch, tile + search->columns);
    }
    patch.confidence /= patch.n_tiles;
    gst_nb_result_get_tiles_rect(search->part, left, top, right - left + 1, bottom - top + 1,
                                 &patch.rect.x, &patch.rect.y, &patch.rect.width,
                                 &patch.rect.height);
    return patch;
}

/* Cropping after the classifier leaves tiles outside the frame. */
static gboolean clip(NbRect *rect, const GstNbResult *part)
{
    NbRect frame = {0};

    gst_nb_result_get_frame_size(part, &frame.width, &frame.height);
    *rect = nb_rect_intersect(*rect, frame);
    return rect->width > 0 && rect->height > 0;
}

static int largest_first(gconstpointer a, gconstpointer b)
{
    return (int)((const Patch *)b)->n_tiles - (int)((const Patch *)a)->n_tiles;
}

static void keep_largest(GArray *patches)
{
    g_array_sort(patches, largest_first);
    g_array_set_size(patches, NB_MAX_REGIONS);
}

/* Adds the patches of labels for which chosen[1 + label] is set, and returns how many it found. */
static guint search_part(const GstNbResult *part, const gboolean *chosen, guint min_tiles,
                         GArray *patches)
{
    guint n_found = 0;
    gsize n_tiles;
    const gint16 *labels = gst_nb_result_get_tile_labels(part, &n_tiles);
    Search search = {part, gst_nb_result_get_columns(part), gst_nb_result_get_rows(part),
                     g_memdup2(labels, n_tiles * sizeof *labels), g_new(guint, n_tiles)};

    for (guint tile = 0; tile < n_tiles; tile++) {
        if (search.labels[tile] == GST_NB_LABEL_SKIPPED || !chosen[1 + labels[tile]])
            continue;

        Patch patch = flood(&search, tile);

        if (patch.n_tiles < min_tiles || !clip(&patch.rect, part))
            continue;
        n_found++;
        g_array_append_val(patches, patch);
        if (patches->len == MAX_HELD)
            keep_largest(patches);
    }
    g_free(search.labels);
    g_free(search.queue);
    return n_found;
}

/* The first that no region upstream has taken. Never 0, which is every region's default parent. */
static int first_free_id(GstBuffer *buffer)
{
    const GstVideoRegionOfInterestMeta *roi;
    gpointer state = NULL;
    int id = 1;

    while ((roi = (GstVideoRegionOfInterestMeta *)gst_buffer_iterate_meta_filtered(
                buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
        if (roi->id >= id && roi->id < G_MAXINT - NB_MAX_REGIONS)
            id = roi->id + 1;
    }
    return id;
}

static void attach(GstBuffer *buffer, const GstNbResult *result, const GArray *patches)
{
    int id = first_free_id(buffer);

    for (guint i = 0; i < patches->len; i++) {
        const Patch *patch = &g_array_index(patches, Patch, i);
        GstVideoRegionOfInterestMeta *roi = gst_buffer_add_video_region_of_interest_meta(
            buffer, gst_nb_result_get_label_name(result, patch->label), patch->rect.x,
            patch->rect.y, patch->rect.width, patch->rect.height);

        roi->id = id++;
        gst_video_region_of_interest_meta_add_param(
            roi, gst_structure_new(NB_PATCH_PARAM, "result-id", G_TYPE_STRING,
                                   gst_nb_result_get_id(result), "confidence", G_TYPE_DOUBLE,
                                   patch->confidence, "tiles", G_TYPE_UINT, patch->n_tiles, NULL));
    }
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstNbRegions *self = GST_NB_REGIONS(transform);
    gboolean chosen[1 + NB_MAX_CLASSES];
    g_auto(GStrv) classes = NULL;
    g_autoptr(GstNbResult) result =
        nb_result_filter_read(&self->filter, GST_ELEMENT(self), buffer, &classes);

    GST_OBJECT_LOCK(self);
    guint min_tiles = self->min_tiles;
    GST_OBJECT_UNLOCK(self);

    if (!result)
        return GST_FLOW_OK;
    for (int label = GST_NB_LABEL_UNKNOWN; label < (int)gst_nb_result_get_n_classes(result);
         label++) {
        const char *name = gst_nb_result_get_label_name(result, label);

        chosen[1 + label] = classes ? nb_class_index(classes, name) >= 0 : label >= 0;
    }

    g_autoptr(GArray) patches = g_array_new(FALSE, FALSE, sizeof(Patch));
    guint n_found = search_part(result, chosen, min_tiles, patches);

    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);

        n_found += search_part(region, chosen, min_tiles, patches);
    }
    GST_LOG_OBJECT(self, "%u patches", n_found);
    if (n_found > NB_MAX_REGIONS) {
        keep_largest(patches);
        if (!self->warned_of_limit)
            GST_ELEMENT_WARNING(
                self, STREAM, FAILED,
                ("%u regions are past the limit of %d in a frame, so only the largest "
                 "are kept; raise min-tiles",
                 n_found, NB_MAX_REGIONS),
                (NULL));
        self->warned_of_limit = TRUE;
    }
    attach(buffer, result, patches);
    return GST_FLOW_OK;
}

static gboolean start(GstBaseTransform *transform)
{
    GstNbRegions *self = GST_NB_REGIONS(transform);

    self->filter.warnings = (struct NbFilterWarnings){0};
    self->warned_of_limit = FALSE;
    return TRUE;
}

#define FIELD(name) offsetof(GstNbRegions, name)

static void gst_nb_regions_class_init(GstNbRegionsClass *class)
{
    const NbPropertyField fields[] = {
        {FIELD(filter.result_id), nb_result_id_spec()},
        {FIELD(filter.classes),
         nb_param_spec_text("classes", "Classes",
                            "A comma list of the classes to mark (default: all except \"unknown\")",
                            NB_TEXT_NAMES, NB_PARAM_PLAYING)},
        {FIELD(min_tiles),
         g_param_spec_uint("min-tiles", "Minimum tiles", "The fewest tiles that make a region", 1,
                           G_MAXUINT, DEFAULT_MIN_TILES, NB_PARAM_PLAYING)},
        {0},
    };

    nb_install_properties(G_OBJECT_CLASS(class), fields);
    GST_DEBUG_CATEGORY_INIT(regions_debug, "nbregions", 0, "The nbregions element");
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(class), "Regions from tiles", "Filter/Analyzer/Video",
        "Turns connected tiles of a class into regions of interest", NB_AUTHOR);
    nb_add_video_pads(GST_ELEMENT_CLASS(class), gst_caps_from_string(NB_ANY_VIDEO_CAPS));

    GST_BASE_TRANSFORM_CLASS(class)->start = start;
    GST_BASE_TRANSFORM_CLASS(class)->transform_ip = transform_ip;
}

static void gst_nb_regions_init(GstNbRegions *self)
{
}
