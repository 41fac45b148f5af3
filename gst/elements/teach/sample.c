/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures an example: tiles that slide over its region.
 *
 * A drag over a person covers two or three tiles of the grid, which is too few to learn from, and
 * the next person will not stand on the grid in the same way. So the tiles overlap. */
#include "elements/teach/sample.h"

#include "engine/regions.h"

#define MAX_TILES 256
#define STEPS_IN_A_TILE 8

/* The places of a tile along one side of a region. */
typedef struct Slide {
    int first, range, n;
} Slide;

/* Where the region is narrower than a tile, the tile is centred on it. */
static Slide plan_slide(int start, int length, int limit, int size, int step)
{
    if (length <= size)
        return (Slide){CLAMP(start + (length - size) / 2, 0, MAX(limit - size, 0)), 0, 1};
    return (Slide){start, length - size, (length - size) / step + 1};
}

static int slide_to(Slide slide, int i)
{
    return (slide.first + (int)((gint64)slide.range * i / MAX(slide.n - 1, 1))) & ~1;
}

static gboolean holds_centre(const NbPlace *place, int x, int y, int size)
{
    guint column = MIN((guint)MAX(x + size / 2 - place->rect.x, 0) / size, place->columns - 1);
    guint row = MIN((guint)MAX(y + size / 2 - place->rect.y, 0) / size, place->rows - 1);

    return !place->wanted || place->wanted[(gsize)row * place->columns + column];
}

/* In one call, so that the tiles share a network's work. The engine reaches past each as far as the
 * recipe needs, as it does in a frame. */
static void measure_place(NbLessonExample *example, NbEngine *engine, const NbRecipe *recipe,
                          const NbPicture *picture, const NbPlace *place)
{
    const int size = (int)recipe->tile_size;
    const gsize n_features = nb_recipe_n_features(recipe);
    int step = MAX(size / STEPS_IN_A_TILE, 2);
    Slide across, down;
    NbArea tiles[MAX_TILES];
    guint n = 0;

    do {
        across = plan_slide(place->rect.x, place->rect.width, picture->width, size, step);
        down = plan_slide(place->rect.y, place->rect.height, picture->height, size, step);
        step += 2;
    } while (across.n * down.n > MAX_TILES);

    for (int i = 0; i < across.n * down.n; i++) {
        int x = slide_to(across, i % across.n), y = slide_to(down, i / across.n);

        if (!holds_centre(place, x, y, size))
            continue;
        tiles[n] = (NbArea){.rect = {x, y, size, size}};
        nb_area_clip(&tiles[n++].rect, picture->width, picture->height);
    }
    example->n_samples = n;
    example->features = g_renew(float, example->features, n_features *n);
    if (n > 0)
        nb_engine_measure(engine, recipe, &(NbInput){picture, 1, tiles, n, 0}, example->features);
}

gboolean nb_example_measure(NbLessonExample *example, NbEngine *engine, const NbRecipe *recipe,
                            const NbPicture *picture, GError **error)
{
    nb_region_fit(&example->region, picture->width, picture->height);
    g_autoptr(NbLayout) layout =
        nb_layout_new(&example->region, 1, picture->width, picture->height, recipe, 0);

    if (layout->n_places > 0)
        measure_place(example, engine, recipe, picture, &layout->places[0]);
    if (example->n_samples > 0) {
        nb_looks_add(&example->looks, picture);
        return TRUE;
    }
    return nb_fail(error, NB_ERROR_INVALID,
                   "the example of \"%s\" at %d,%d holds no tile of the %dx%d frame",
                   example->region.name, example->region.rect.x, example->region.rect.y,
                   picture->width, picture->height);
}
