/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays regions out as the engine's areas. */
#include "engine/regions.h"

#include "base/polygon.h"
#include "engine/warp.h"

#include <math.h>

#define MOST_PIXELS (1 << 30)

/* A polygon that scope whole sees upright. */
typedef struct Warped {
    NbWarp warp;
    NbRect bounds;
    NbImage *scratch, *image;
} Warped;

typedef struct Layout {
    NbLayout public;
    NbInput input;
    NbArea *areas;
    NbPicture *pictures; /* The caller's, then one for each of `warped`. */
    Warped *warped;
} Layout;

gboolean nb_regions_check(const NbRegion *regions, guint n_regions, const NbRecipe *recipe,
                          const char *path, GError **error)
{
    for (guint i = 0; recipe->scope == NB_SCOPE_WHOLE && i < n_regions; i++) {
        const NbRegion *region = &regions[i];

        if (region->n_corners != 0 && region->n_corners != 4)
            return nb_fail(error, NB_ERROR_INVALID,
                           "the polygon \"%s\" has %u corners; with scope whole it needs "
                           "four, to be warped upright",
                           region->name ? region->name : "", region->n_corners) ||
                   nb_region_blame(region, path, error);
    }
    return TRUE;
}

gboolean nb_regions_check_area(const NbRegion *regions, guint n_regions, int width, int height,
                               GError **error)
{
    gint64 n_pixels = 0;

    for (guint i = 0; i < n_regions; i++) {
        NbRect rect = regions[i].rect;

        if (nb_area_clip(&rect, width, height))
            n_pixels += (gint64)rect.width * rect.height;
    }
    if (n_pixels > MOST_PIXELS)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "%u overlapping regions have %" G_GINT64_FORMAT
                       " pixels in all, past the limit of 2^30 for a frame's regions",
                       n_regions, n_pixels);
    return TRUE;
}

/* Along one axis; the last tile may be smaller. */
static double tile_centre(int origin, int length, guint index, guint tile_size)
{
    const int start = (int)(index * tile_size);

    return origin + (start + MIN(start + (int)tile_size, length)) / 2.0;
}

/* A point of the polygon that is inside `rect`: the middle of its widest stretch along the first
 * row of pixels that has one, from the middle row on. FALSE if none has. */
static gboolean find_inner_point(const NbRegion *region, NbRect rect, double *crossings,
                                 NbPoint *point)
{
    double widest = 0;

    for (int i = 0; i < rect.height && widest == 0; i++) {
        const int row = (rect.height / 2 + i) % rect.height;
        const double y = rect.y + row + 0.5;
        const guint n = nb_polygon_cross(region->corners, region->n_corners, y, crossings);

        for (guint j = 0; j + 1 < n; j += 2) {
            const double left = fmax(crossings[j], rect.x);
            const double right = fmin(crossings[j + 1], rect.x + rect.width);

            if (right - left > widest) {
                widest = right - left;
                *point = (NbPoint){(left + right) / 2, y};
            }
        }
    }
    return widest > 0;
}

/* The tiles that the polygon holds; NULL if none of it is in the picture. */
static guint8 *select_tiles(const NbRegion *region, const NbPlace *place, guint tile_size)
{
    g_autofree guint8 *wanted = g_malloc0_n(place->rows, place->columns);
    g_autofree double *crossings = g_new(double, region->n_corners);
    const NbRect rect = place->rect;
    gboolean any = FALSE;
    NbPoint inner = {0};

    for (guint row = 0; row < place->rows; row++) {
        const double y = tile_centre(rect.y, rect.height, row, tile_size);
        const guint n = nb_polygon_cross(region->corners, region->n_corners, y, crossings);

        for (guint column = 0, passed = 0; column < place->columns; column++) {
            const double x = tile_centre(rect.x, rect.width, column, tile_size);

            while (passed < n && crossings[passed] <= x)
                passed++;
            any |= wanted[(gsize)row * place->columns + column] = passed % 2;
        }
    }
    if (any)
        return g_steal_pointer(&wanted);
    if (!find_inner_point(region, rect, crossings, &inner))
        return NULL;
    const guint row = (guint)(inner.y - rect.y) / tile_size;
    const guint column = MIN((guint)(inner.x - rect.x) / tile_size, place->columns - 1);

    wanted[(gsize)row * place->columns + column] = 1;
    return g_steal_pointer(&wanted);
}

static NbArea add_warped(Layout *layout, const NbRegion *region, NbRect bounds)
{
    const guint picture = layout->input.n_pictures++;
    const NbWarp warp = nb_warp_plan(region->corners, bounds);

    layout->warped[picture - 1] =
        (Warped){warp, bounds, NULL, nb_image_new(warp.width, warp.height)};
    return (NbArea){.picture = picture, .rect = {0, 0, warp.width, warp.height}};
}

/* `place` has its region and its clipped bounds. */
static void add_place(Layout *layout, const NbRegion *region, NbPlace place, NbScope scope)
{
    const guint tile_size = layout->input.tile_size;
    NbArea area = {.rect = place.rect};

    if (scope == NB_SCOPE_TILES) {
        place.columns = (place.rect.width + tile_size - 1) / tile_size;
        place.rows = (place.rect.height + tile_size - 1) / tile_size;
        if (region->n_corners && !(place.wanted = select_tiles(region, &place, tile_size)))
            return;
        area.wanted = place.wanted;
    } else if (region->n_corners == 4) {
        area = add_warped(layout, region, place.rect);
    }
    place.first_sample = layout->public.n_samples;
    layout->public.n_samples += (gsize)place.columns * place.rows;
    layout->public.places[layout->public.n_places++] = place;
    layout->areas[layout->input.n_areas++] = area;
}

NbLayout *nb_layout_new(const NbRegion *regions, guint n_regions, int width, int height,
                        const NbRecipe *recipe, guint tile_size)
{
    Layout *layout = g_new0(Layout, 1);

    layout->public.places = g_new(NbPlace, n_regions);
    layout->input.areas = layout->areas = g_new(NbArea, n_regions);
    layout->input.pictures = layout->pictures = g_new(NbPicture, n_regions + 1);
    layout->input.n_pictures = 1;
    layout->input.tile_size = tile_size ? tile_size : recipe->tile_size;
    layout->warped = g_new(Warped, n_regions);
    for (guint i = 0; i < n_regions; i++) {
        NbPlace place = {.region = i, .rect = regions[i].rect, .columns = 1, .rows = 1};

        if (nb_area_clip(&place.rect, width, height))
            add_place(layout, &regions[i], place, recipe->scope);
    }
    return &layout->public;
}

void nb_layout_free(NbLayout *public)
{
    Layout *layout = (Layout *)public;

    if (!layout)
        return;
    for (guint i = 0; i < public->n_places; i++)
        g_free((gpointer) public->places[i].wanted);
    for (guint i = 0; i + 1 < layout->input.n_pictures; i++) {
        nb_image_unref(layout->warped[i].scratch);
        nb_image_unref(layout->warped[i].image);
    }
    g_free(public->places);
    g_free(layout->areas);
    g_free(layout->pictures);
    g_free(layout->warped);
    g_free(layout);
}

const NbInput *nb_layout_input(NbLayout *public, const NbPicture *picture)
{
    Layout *layout = (Layout *)public;

    layout->pictures[0] = *picture;
    for (guint i = 1; i < layout->input.n_pictures; i++) {
        Warped *warped = &layout->warped[i - 1];

        nb_warp_apply(&warped->warp, picture, warped->bounds, &warped->scratch, warped->image);
        layout->pictures[i] = warped->image->picture;
    }
    return &layout->input;
}

NbImage *nb_region_cut(const NbRegion *region, const NbPicture *picture)
{
    NbRect bounds = region->rect;

    if (!nb_area_clip(&bounds, picture->width, picture->height))
        return NULL;
    if (region->n_corners != 4) {
        const NbPicture part = nb_picture_crop(picture, bounds);

        return nb_image_copy(&part);
    }
    const NbWarp warp = nb_warp_plan(region->corners, bounds);
    NbImage *image = nb_image_new(warp.width, warp.height);
    g_autoptr(NbImage) scratch = NULL;

    nb_warp_apply(&warp, picture, bounds, &scratch, image);
    return image;
}
