/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns one stream's results into a byte for each pixel: by tiles, or by the picture's edges. */
#include "video/masker.h"

#include <math.h>
#include <string.h>

/* Where the picture stays as it is, a mask takes about this long to follow its labels. */
#define STEADY_SECONDS 0.5
/* For frames with no time. */
#define FRAME_SECONDS 0.04

/* Pixels from one guess to the next, however small the tiles have been scaled. */
#define LEAST_SPACING 4

G_STATIC_ASSERT(1 + NB_MAX_CLASSES <= NB_MAX_KINDS);

struct NbMasker {
    guint n_threads;
    NbEdgesShape shape;
    NbEdges *edges;
    NbGuess *guesses;
    guint8 *examined; /* [pixel], once a frame has had others. */
    GstNbResult *last;
};

NbMaskValues nb_mask_values_of_classes(void)
{
    NbMaskValues values = {NB_NO_CLASS, {NB_NO_CLASS}};

    for (int label = 0; label < NB_MAX_CLASSES; label++)
        values.labels[1 + label] = label;
    return values;
}

/* The regions, last first; or the frame if it has none. NULL past the end. */
static GstNbResult *get_part(GstNbResult *result, guint index)
{
    const guint n_regions = gst_nb_result_get_n_regions(result);

    if (!gst_nb_result_has_regions(result))
        return index == 0 ? gst_nb_result_ref(result) : NULL;
    return index < n_regions ? gst_nb_result_get_region(result, n_regions - 1 - index) : NULL;
}

/* The part's bounds in a map that starts at row `top` of the frame. */
static NbRect get_bounds(const GstNbResult *part, int top, int width, int height)
{
    NbRect rect;

    gst_nb_result_get_rect(part, &rect.x, &rect.y, &rect.width, &rect.height);
    rect.y -= top;
    return nb_rect_intersect(rect, (NbRect){0, 0, width, height});
}

static void fill(const NbByteMap *map, NbRect rect, guint8 value)
{
    rect = nb_rect_intersect(rect, (NbRect){0, 0, map->width, map->height});
    for (int y = rect.y; rect.width && y < rect.y + rect.height; y++)
        memset(map->bytes + y * map->stride + rect.x, value, rect.width);
}

static NbRect get_tiles(const GstNbResult *part, guint column, guint row, guint n, int top)
{
    NbRect rect;

    gst_nb_result_get_tiles_rect(part, column, row, n, 1, &rect.x, &rect.y, &rect.width,
                                 &rect.height);
    rect.y -= top;
    return rect;
}

static void fill_tiles(const GstNbResult *part, const NbMaskValues *values, int top,
                       const NbByteMap *map)
{
    const guint columns = gst_nb_result_get_columns(part);
    const gint16 *labels = gst_nb_result_get_tile_labels(part, NULL);

    for (guint row = 0; row < gst_nb_result_get_rows(part); row++, labels += columns) {
        const NbRect all = get_tiles(part, 0, row, columns, top);

        if (nb_rect_intersect(all, (NbRect){0, 0, map->width, map->height}).height == 0)
            continue;
        for (guint i = 0, n; i < columns; i += n) {
            for (n = 1; i + n < columns && labels[i + n] == labels[i];)
                n++;
            if (labels[i] != GST_NB_LABEL_SKIPPED)
                fill(map, get_tiles(part, i, row, n, top), values->labels[1 + labels[i]]);
        }
    }
}

static void fill_pixels(const GstNbResult *part, const NbMaskValues *values, int top,
                        const NbByteMap *map)
{
    const NbRect rect = get_bounds(part, top, map->width, map->height);

    for (int y = rect.y; y < rect.y + rect.height; y++) {
        for (int x = rect.x; x < rect.x + rect.width; x++) {
            const int label = gst_nb_result_get_label_at(part, x, top + y);

            if (label != GST_NB_LABEL_SKIPPED)
                map->bytes[y * map->stride + x] = values->labels[1 + label];
        }
    }
}

/* FALSE for a polygon that is one sample, or a grid that was slanted after the classifier. */
static gboolean is_in_rectangles(const GstNbResult *part)
{
    double grid[6], x, y;

    gst_nb_result_get_grid(part, grid);
    if (gst_nb_result_get_tile_size(part) == 0 && gst_nb_result_get_corner(part, 0, &x, &y))
        return FALSE;
    return (grid[1] == 0 && grid[2] == 0) || (grid[0] == 0 && grid[3] == 0);
}

void nb_mask_rows(GstNbResult *result, const NbMaskValues *values, int top, const NbByteMap *map)
{
    GstNbResult *part;

    fill(map, (NbRect){0, 0, map->width, map->height}, values->skipped);
    for (guint i = 0; (part = get_part(result, i)); i++) {
        (is_in_rectangles(part) ? fill_tiles : fill_pixels)(part, values, top, map);
        gst_nb_result_unref(part);
    }
}

void nb_mask_tiles(GstNbResult *result, const NbMaskValues *values, const NbByteMap *map)
{
    nb_mask_rows(result, values, 0, map);
}

NbMasker *nb_masker_new(guint n_threads)
{
    NbMasker *self = g_new0(NbMasker, 1);

    self->n_threads = n_threads;
    return self;
}

static void drop_shape(NbMasker *self)
{
    g_clear_pointer(&self->edges, nb_edges_free);
    g_clear_pointer(&self->guesses, g_free);
    g_clear_pointer(&self->examined, g_free);
    g_clear_pointer(&self->last, gst_nb_result_unref);
}

void nb_masker_free(NbMasker *self)
{
    drop_shape(self);
    g_free(self);
}

/* The guesses are the tiles, if those lie in a plain grid. Otherwise they are twice as close. */
static gboolean find_shape(GstNbResult *result, const NbPicture *picture, NbEdgesShape *shape)
{
    g_autoptr(GstNbResult) part = get_part(result, 0);
    double grid[6];

    if (!part || gst_nb_result_get_tile_size(part) == 0)
        return FALSE;
    gst_nb_result_get_grid(part, grid);
    const gboolean is_plain = part == result && grid[1] == 0 && grid[4] == 0 && grid[5] == 0;
    const double across = MAX(hypot(grid[0], grid[2]) / (is_plain ? 1 : 2), LEAST_SPACING);
    const double down = MAX(hypot(grid[1], grid[3]) / (is_plain ? 1 : 2), LEAST_SPACING);

    *shape = (NbEdgesShape){.width = picture->width,
                            .height = picture->height,
                            .columns = (int)ceil(picture->width / across),
                            .rows = (int)ceil(picture->height / down),
                            .across = (float)across,
                            .down = (float)down};
    return TRUE;
}

static void guess_part(NbMasker *self, const GstNbResult *part)
{
    const NbEdgesShape *shape = &self->shape;
    const NbRect rect = get_bounds(part, 0, shape->width, shape->height);
    const gint16 *labels = gst_nb_result_get_tile_labels(part, NULL);
    const float *confidences = gst_nb_result_get_tile_confidences(part, NULL);
    const guint columns = gst_nb_result_get_columns(part), rows = gst_nb_result_get_rows(part);
    const float chance = 1 / (float)MAX(gst_nb_result_get_n_classes(part), 2);
    const int right = MIN((int)((float)(rect.x + rect.width) / shape->across) + 1, shape->columns);
    const int bottom = MIN((int)((float)(rect.y + rect.height) / shape->down) + 1, shape->rows);
    double grid[6];

    gst_nb_result_get_grid(part, grid);
    const double scale = 1 / (grid[0] * grid[3] - grid[1] * grid[2]);

    for (int row = (int)((float)rect.y / shape->down); row < bottom; row++) {
        for (int column = (int)((float)rect.x / shape->across); column < right; column++) {
            const double x = MIN((column + 0.5) * shape->across, shape->width - 0.5) - grid[4];
            const double y = MIN((row + 0.5) * shape->down, shape->height - 0.5) - grid[5];
            const double u = (grid[3] * x - grid[2] * y) * scale;
            const double v = (grid[0] * y - grid[1] * x) * scale;

            if (!(u >= 0 && u < columns && v >= 0 && v < rows))
                continue;
            const gsize tile = (gsize)(int)v * columns + (int)u;
            const float certainty = (confidences[tile] - chance) / (1 - chance);

            if (labels[tile] != GST_NB_LABEL_SKIPPED)
                self->guesses[(gsize)row * shape->columns + column] =
                    (NbGuess){1 + labels[tile], labels[tile] < 0 ? 1 : CLAMP(certainty, 0.01F, 1)};
        }
    }
}

static float get_rate(const GstNbResult *last, const GstNbResult *result)
{
    if (!last || gst_nb_result_get_frame(result) <= gst_nb_result_get_frame(last) ||
        !g_strv_equal(gst_nb_result_get_classes(last), gst_nb_result_get_classes(result)))
        return 1;
    const GstClockTime from = gst_nb_result_get_pts(last), to = gst_nb_result_get_pts(result);
    const gboolean is_timed = GST_CLOCK_TIME_IS_VALID(from) && GST_CLOCK_TIME_IS_VALID(to);
    const double seconds = is_timed && from != to
                               ? fabs((double)GST_CLOCK_DIFF(from, to)) / GST_SECOND
                               : FRAME_SECONDS;

    return (float)-expm1(-seconds / STEADY_SECONDS);
}

static gboolean is_all_examined(const GstNbResult *result, int width, int height)
{
    const NbRect rect = get_bounds(result, 0, width, height);
    gsize n_tiles;
    const gint16 *labels = gst_nb_result_get_tile_labels(result, &n_tiles);

    for (gsize i = 0; i < n_tiles; i++) {
        if (labels[i] == GST_NB_LABEL_SKIPPED)
            return FALSE;
    }
    return !gst_nb_result_has_regions(result) && is_in_rectangles(result) && rect.width == width &&
           rect.height == height;
}

/* Edges spread over the whole picture. This takes them back from what was not examined. */
static void keep_examined(NbMasker *self, GstNbResult *result, guint8 skipped, const NbByteMap *map)
{
    const int width = map->width;
    NbMaskValues examined = {0};

    if (is_all_examined(result, width, map->height))
        return;
    if (!self->examined)
        self->examined = g_malloc((gsize)width * map->height);
    memset(examined.labels, 255, sizeof examined.labels);
    nb_mask_tiles(result, &examined, &(NbByteMap){self->examined, width, width, map->height});
    for (int y = 0; y < map->height; y++) {
        const guint8 *keep = self->examined + (gsize)y * width;
        guint8 *bytes = map->bytes + y * map->stride;

        for (int x = 0; x < width; x++)
            bytes[x] = (bytes[x] & keep[x]) | (skipped & ~keep[x]);
    }
}

static gboolean are_same_shapes(const NbEdgesShape *a, const NbEdgesShape *b)
{
    return a->width == b->width && a->height == b->height && a->across == b->across &&
           a->down == b->down;
}

void nb_masker_run(NbMasker *self, GstNbResult *result, const NbPicture *picture,
                   const NbMaskValues *values, gboolean soft, const NbByteMap *map)
{
    NbEdgesShape shape;
    GstNbResult *part;

    if (!find_shape(result, picture, &shape)) {
        nb_mask_tiles(result, values, map);
        return;
    }
    const gsize n_guesses = (gsize)shape.columns * shape.rows;

    if (!are_same_shapes(&shape, &self->shape)) {
        drop_shape(self);
        self->shape = shape;
        self->edges = nb_edges_new(&shape, self->n_threads);
        self->guesses = g_new(NbGuess, n_guesses);
    }
    memset(self->guesses, 0, n_guesses * sizeof(NbGuess));
    for (guint i = 0; (part = get_part(result, i)); i++) {
        guess_part(self, part);
        gst_nb_result_unref(part);
    }
    nb_edges_look(self->edges, picture, self->guesses, get_rate(self->last, result));
    (soft ? nb_edges_matte : nb_edges_paint)(self->edges, values->labels, map);
    keep_examined(self, result, values->skipped, map);
    g_clear_pointer(&self->last, gst_nb_result_unref);
    self->last = gst_nb_result_ref(result);
}
