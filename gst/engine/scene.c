/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Leaves out the samples that have no data, and takes a scene through the engine in windows. */
#include "engine/scene.h"

#include <string.h>

/* Wide and low, since many files are stored in strips of whole rows. */
#define WINDOW_WIDTH 16384
#define WINDOW_HEIGHT 512

typedef struct Walk {
    NbScene *scene;
    NbEngine *engine;
    NbModel *model;
    guint tile_size;
    const NbOutput *output;
} Walk;

static void skip(const NbOutput *output, const NbModel *model, gsize sample)
{
    const NbOutputArrays arrays = nb_output_arrays(output, model->n_classes);

    for (const NbOutputArray *array = arrays.at; array < arrays.at + NB_N_OUTPUT_ARRAYS; array++) {
        if (array->data)
            memset(array->data + sample * array->sample_size, 0, array->sample_size);
    }
    output->labels[sample] = NB_LABEL_SKIPPED;
}

gboolean nb_has_data(const guint8 *presence, int width, NbRect sample)
{
    gint64 n_present = 0;

    if (!presence)
        return TRUE;
    for (int y = sample.y; y < sample.y + sample.height; y++) {
        const guint8 *row = presence + (gsize)y * width + sample.x;
        int n = 0;

        if (memchr(row, NB_ABSENT, sample.width))
            return FALSE;
        for (int x = 0; x < sample.width; x++)
            n += row[x] == NB_PRESENT;
        n_present += n;
    }
    return 2 * n_present >= (gint64)sample.width * sample.height;
}

/* The pixels of some tiles of a grid that lies over `rect`. */
static NbRect pixels_of(NbRect rect, guint tile_size, NbRect tiles)
{
    const int size = (int)tile_size, x = tiles.x * size, y = tiles.y * size;

    return size ? (NbRect){rect.x + x, rect.y + y, MIN(tiles.width * size, rect.width - x),
                           MIN(tiles.height * size, rect.height - y)}
                : rect;
}

void nb_skip_gaps(const NbImage *image, const NbModel *model, const NbLayout *layout,
                  guint tile_size, const NbOutput *output)
{
    for (guint i = 0; image->presence && i < layout->n_places; i++) {
        const NbPlace *place = &layout->places[i];

        for (gsize n = 0; n < (gsize)place->columns * place->rows; n++) {
            const NbRect tile = {(int)(n % place->columns), (int)(n / place->columns), 1, 1};

            if (!nb_has_data(image->presence, image->picture.width,
                             pixels_of(place->rect, tile_size, tile)))
                skip(output, model, place->first_sample + n);
        }
    }
}

/* Its edges lie on multiples of `grid`. */
static NbRect widen(const NbScene *scene, NbRect rect, int reach, int grid)
{
    const int left = MAX(rect.x - reach, 0) / grid * grid;
    const int top = MAX(rect.y - reach, 0) / grid * grid;
    const int right = nb_ceil_div(rect.x + rect.width + reach, grid) * grid;
    const int bottom = nb_ceil_div(rect.y + rect.height + reach, grid) * grid;

    return (NbRect){left, top, MIN(right, scene->width) - left, MIN(bottom, scene->height) - top};
}

static int to_scene_pixels(const NbNetworkUse *use, int length)
{
    return (int)((gint64)length * use->step / NB_STEP_ONE);
}

/* A window starts on the scene's own grids: that on which gaps are filled, and a network's. */
NbRect nb_scene_window(const NbScene *scene, const NbRecipe *recipe, guint tile_size, NbRect rect)
{
    /* A pass may also look at the pixels next to a tile. */
    const int reach = nb_recipe_measuring(recipe).margin * (int)tile_size + NB_CELL;
    NbNetworkUse use;

    nb_recipe_use_network(recipe, &use);
    if (!use.network || use.size)
        return widen(scene, rect, reach, NB_FILL_SIDE);
    /* A tile takes from the cells next to it too. */
    const int cell = use.maps[use.n_layers].side;
    const int seen = 2 * cell + use.maps[0].reach * use.maps[0].side;

    return widen(scene, rect, MAX(reach, to_scene_pixels(&use, seen)),
                 MAX(NB_FILL_SIDE, to_scene_pixels(&use, MAX(cell, 16))));
}

gboolean nb_scene_check(const NbScene *scene, const NbRecipe *recipe, GError **error)
{
    if (recipe->sets & 1U << NB_SET_POSITION)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "a picture of %dx%d is read in windows, where the feature set position "
                       "cannot be measured",
                       scene->width, scene->height);
    return TRUE;
}

NbImage *nb_scene_cut(NbScene *scene, const NbRegion *region, gboolean *has_data, GError **error)
{
    NbRect bounds = region->rect;

    nb_area_clip(&bounds, scene->width, scene->height);
    const NbRect window = widen(scene, bounds, 0, NB_FILL_SIDE);
    g_autoptr(NbImage) image = scene->read(scene, window, error);
    g_autofree NbPoint *corners = g_new(NbPoint, region->n_corners);

    if (!image)
        return NULL;
    bounds.x -= window.x;
    bounds.y -= window.y;
    for (guint i = 0; i < region->n_corners; i++)
        corners[i] = (NbPoint){region->corners[i].x - window.x, region->corners[i].y - window.y};
    if (has_data)
        *has_data = nb_has_data(image->presence, window.width, bounds);
    return nb_region_cut(
        &(NbRegion){.rect = bounds, .n_corners = region->n_corners, .corners = corners},
        &image->picture);
}

/* Classifies an area of `columns` samples a row, whose rows go `stride` apart from `first` on. */
static void classify_area(const Walk *walk, const NbImage *image, const NbArea *area, gsize first,
                          gsize columns, gsize stride)
{
    const NbInput input = {&image->picture, 1, area, 1, walk->tile_size};
    const gsize n = nb_input_n_samples(&input, &walk->model->recipe);
    const NbOutput own = {
        .labels = g_new(gint16, n),
        .confidence = g_new(float, n),
        .distance = g_new(float, n),
        .probabilities = g_new(float, walk->output->probabilities ? n * walk->model->n_classes : 0),
        .devices = g_new(guint8, n),
    };
    const NbOutputArrays from = nb_output_arrays(&own, walk->model->n_classes);
    const NbOutputArrays to = nb_output_arrays(walk->output, walk->model->n_classes);

    nb_engine_classify(walk->engine, walk->model, &input, &own);
    for (guint i = 0; i < NB_N_OUTPUT_ARRAYS; i++) {
        const gsize size = to.at[i].sample_size;

        for (gsize row = 0; to.at[i].data && row < n / columns; row++)
            memcpy(to.at[i].data + (first + row * stride) * size,
                   from.at[i].data + row * columns * size, columns * size);
        g_free(from.at[i].data);
    }
}

static gboolean classify_whole(const Walk *walk, const NbPlace *place, const NbRegion *region,
                               GError **error)
{
    gboolean has_data;
    g_autoptr(NbImage) image = nb_scene_cut(walk->scene, region, &has_data, error);

    if (image && has_data)
        classify_area(walk, image,
                      &(NbArea){.rect = {0, 0, image->picture.width, image->picture.height}},
                      place->first_sample, 1, 1);
    else
        skip(walk->output, walk->model, place->first_sample);
    return image != NULL;
}

static gboolean classify_tiles(const Walk *walk, const NbPlace *place, NbRect tiles, GError **error)
{
    const NbRect rect = pixels_of(place->rect, walk->tile_size, tiles);
    const NbRect window = nb_scene_window(walk->scene, &walk->model->recipe, walk->tile_size, rect);
    const gsize first = (gsize)tiles.y * place->columns + tiles.x;
    g_autoptr(NbImage) image = walk->scene->read(walk->scene, window, error);
    g_autofree guint8 *wanted = g_malloc_n(tiles.width, tiles.height);
    const NbArea area = {
        .rect = {rect.x - window.x, rect.y - window.y, rect.width, rect.height},
        .wanted = wanted,
    };

    if (!image)
        return FALSE;
    for (int y = 0; y < tiles.height; y++) {
        for (int x = 0; x < tiles.width; x++)
            wanted[y * tiles.width + x] =
                (!place->wanted || place->wanted[first + (gsize)y * place->columns + x]) &&
                nb_has_data(image->presence, window.width,
                            pixels_of(area.rect, walk->tile_size, (NbRect){x, y, 1, 1}));
    }
    classify_area(walk, image, &area, place->first_sample + first, tiles.width, place->columns);
    return TRUE;
}

static gboolean classify_windows(const Walk *walk, const NbPlace *place, GError **error)
{
    const int columns = (int)place->columns, across = WINDOW_WIDTH / (int)walk->tile_size;
    const int rows = (int)place->rows, down = nb_ceil_div(WINDOW_HEIGHT, (int)walk->tile_size);

    for (int y = 0; y < rows; y += down) {
        for (int x = 0; x < columns; x += across) {
            const NbRect tiles = {x, y, MIN(across, columns - x), MIN(down, rows - y)};

            if (!classify_tiles(walk, place, tiles, error))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean nb_scene_classify(NbScene *scene, NbEngine *engine, NbModel *model, const NbLayout *layout,
                           const NbRegion *regions, guint tile_size, const NbOutput *output,
                           GError **error)
{
    const Walk walk = {scene, engine, model, tile_size, output};
    gboolean done = nb_scene_check(scene, &model->recipe, error);

    for (guint i = 0; done && i < layout->n_places; i++)
        done = tile_size ? classify_windows(&walk, &layout->places[i], error)
                         : classify_whole(&walk, &layout->places[i], &regions[i], error);
    scene->failed = !done;
    return done;
}
