/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is classified in a frame: all of it, its zones, or the regions of interest on its buffer. */
#include "elements/classify/areas.h"

#include "elements/classify/analytics.h"
#include "elements/room.h"

#include <gst/video/video.h>
#include <string.h>

/* Generous bytes: for a sample's result and scratch, for the engine's plan of a row of tiles, and
 * for each pixel of a polygon that is warped upright. */
#define SAMPLE_BYTES 16
#define ROW_BYTES 160
#define WARPED_PIXEL_BYTES 5

void nb_areas_clear(NbAreas *areas)
{
    g_clear_pointer(&areas->layout, nb_layout_free);
    g_clear_pointer(&areas->placed, g_array_unref);
    g_clear_pointer(&areas->regions, g_array_unref);
    g_clear_pointer(&areas->marked, g_array_unref);
}

static gboolean is_wanted(const GQuark *wanted, GQuark type)
{
    if (!wanted)
        return TRUE;
    while (*wanted && *wanted != type)
        wanted++;
    return *wanted != 0;
}

/* Within reach of any frame, so that sums of these cannot overflow. */
static int tame(int coordinate)
{
    return CLAMP(coordinate, -G_MAXINT / 4, G_MAXINT / 4);
}

static void mark(GArray *marked, const GQuark *wanted, GQuark type, NbRect rect)
{
    if (!is_wanted(wanted, type) || rect.width <= 0 || rect.height <= 0)
        return;
    const NbRegion region = {
        .name = (char *)(type ? g_quark_to_string(type) : ""),
        .rect = {tame(rect.x), tame(rect.y), tame(rect.width), tame(rect.height)},
    };
    g_array_append_val(marked, region);
}

static void read_marks(GArray *marked, const GQuark *wanted, GstBuffer *buffer)
{
    const GstVideoRegionOfInterestMeta *roi;
    gpointer state = NULL;
    gboolean found = FALSE;
    while ((roi = (GstVideoRegionOfInterestMeta *)gst_buffer_iterate_meta_filtered(
                buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
        /* The fields are unsigned, but detectors put boxes that start left of the frame in them. */
        mark(marked, wanted, roi->roi_type,
             (NbRect){(int)roi->x, (int)roi->y, (int)MIN(roi->w, G_MAXINT),
                      (int)MIN(roi->h, G_MAXINT)});
        found = TRUE;
    }

    /* A detector that writes both kinds of metadata means the same objects. */
    GQuark type;
    NbRect rect;
    for (state = NULL; !found && nb_analytics_next_object(buffer, &state, &type, &rect);)
        mark(marked, wanted, type, rect);
}

/* A lone "all" is no filter, until a region of that type has come. */
static void read_chosen_marks(NbAreas *areas, const GQuark *wanted, GstBuffer *buffer)
{
    read_marks(areas->marked, wanted, buffer);
    if (!wanted || wanted[0] != g_quark_try_string("all") || wanted[1])
        return;
    areas->has_type_named_all |= areas->marked->len > 0;
    if (!areas->has_type_named_all)
        read_marks(areas->marked, NULL, buffer);
}

/* Names are those of quarks, so their addresses will do. */
static gboolean are_same_regions(const GArray *a, const GArray *b)
{
    if (a->len != b->len)
        return FALSE;
    for (guint i = 0; i < a->len; i++) {
        const NbRegion *x = &g_array_index(a, NbRegion, i), *y = &g_array_index(b, NbRegion, i);
        if (x->name != y->name || memcmp(&x->rect, &y->rect, sizeof x->rect) != 0)
            return FALSE;
    }
    return TRUE;
}

/* Regions may overlap, so even a small frame can ask for gigabytes. */
static gboolean check_room(const GArray *regions, const NbRecipe *recipe, guint tile_size,
                           const NbPicture *picture, GError **error)
{
    guint64 bytes = 0;
    for (guint i = 0; i < regions->len; i++) {
        const NbRegion *region = &g_array_index(regions, NbRegion, i);
        NbRect rect = region->rect;
        if (!nb_area_clip(&rect, picture->width, picture->height))
            continue;
        if (recipe->scope == NB_SCOPE_TILES)
            bytes += (guint64)(rect.height / tile_size + 1) *
                     (ROW_BYTES + (rect.width / tile_size + 1) * SAMPLE_BYTES);
        else if (region->n_corners > 0)
            bytes += (guint64)rect.width * rect.height * WARPED_PIXEL_BYTES;
    }
    return nb_check_room(bytes, error, "classifying %u area%s of a %dx%d frame", regions->len,
                         regions->len == 1 ? "" : "s", picture->width, picture->height);
}

static void lay_out(NbAreas *areas, const NbSettings *settings, const NbRecipe *recipe,
                    guint tile_size, const NbPicture *picture)
{
    const GArray *list = settings->zones ? settings->zones : areas->regions;
    const NbRegion *regions = (const NbRegion *)list->data;
    g_clear_pointer(&areas->layout, nb_layout_free);
    areas->layout =
        nb_layout_new(regions, list->len, picture->width, picture->height, recipe, tile_size);

    g_array_set_size(areas->placed, areas->layout->n_places);
    for (guint i = 0; i < areas->layout->n_places; i++) {
        const NbPlace *place = &areas->layout->places[i];
        const NbRegion *region = &regions[place->region];
        g_array_index(areas->placed, NbResultRegion, i) = (NbResultRegion){
            .name = region->name,
            .x = place->rect.x,
            .y = place->rect.y,
            .width = place->rect.width,
            .height = place->rect.height,
            .n_corners = region->n_corners,
            .corners = (const double *)region->corners,
        };
    }
    areas->shape = (NbResultShape){
        .width = picture->width,
        .height = picture->height,
        .tile_size = recipe->scope == NB_SCOPE_TILES ? tile_size : 0,
        .by_regions = settings->zones || settings->roi_list,
        .regions = (const NbResultRegion *)areas->placed->data,
        .n_regions = areas->placed->len,
    };
}

gboolean nb_areas_update(NbAreas *areas, const NbSettings *settings, const NbRecipe *recipe,
                         GstBuffer *buffer, const NbPicture *picture, GError **error)
{
    if (!areas->marked) {
        areas->placed = g_array_new(FALSE, FALSE, sizeof(NbResultRegion));
        areas->regions = g_array_new(FALSE, FALSE, sizeof(NbRegion));
        areas->marked = g_array_new(FALSE, FALSE, sizeof(NbRegion));
    }
    GArray *marked = g_array_set_size(areas->marked, 0);
    if (settings->roi_list)
        read_chosen_marks(areas, settings->object_classes, buffer);
    else
        mark(marked, NULL, 0, (NbRect){0, 0, picture->width, picture->height});
    if (marked->len > NB_MAX_REGIONS)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "a frame has %u regions of interest, and the limit is %d; choose some with "
                       "object-class",
                       marked->len, NB_MAX_REGIONS);

    if (areas->layout && areas->shape.width == picture->width &&
        areas->shape.height == picture->height && are_same_regions(marked, areas->regions))
        return TRUE;
    const GArray *list = settings->zones ? settings->zones : marked;
    const guint tile_size = settings->tile_size ? settings->tile_size : recipe->tile_size;
    if (!nb_regions_check_area((const NbRegion *)list->data, list->len, picture->width,
                               picture->height, error) ||
        !check_room(list, recipe, tile_size, picture, error))
        return FALSE;
    areas->marked = areas->regions;
    areas->regions = marked;
    lay_out(areas, settings, recipe, tile_size, picture);
    return TRUE;
}
