/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Paints polygons, grids of tiles and maps of pixels on a canvas. */
#include "elements/overlay/shapes.h"

#include "base/polygon.h"

#include <math.h>
#include <string.h>

/* Tiles that are smaller than this on the picture get no lines. */
#define LEAST_LINED_TILE 12
/* In pixels. A thinner one would miss half of its chroma. */
#define LINE 2

/* One direction of the picture. After a flip or a quarter turn it is either one of the grid's. */
typedef struct Axis {
    int n;
    int *edges;      /* [n + 1], ascending */
    ptrdiff_t first; /* Tile i along the picture is first + i * step of the grid. */
    ptrdiff_t step;
} Axis;

typedef struct Band {
    guint n;
    int *edges;
    const NbInk **inks;
} Band;

/* The first pixel whose centre is at or past `position`, of those from `first` to first + n. */
static int pixel_at(double position, int first, int n)
{
    return (int)ceil(CLAMP(position - 0.5, first, first + n));
}

void nb_fill_polygon(NbCanvas *canvas, NbRect view, const NbPoint *corners, guint n_corners,
                     const NbInk *ink)
{
    g_autofree double *crossings = g_new(double, n_corners);
    double top = G_MAXDOUBLE, bottom = -G_MAXDOUBLE;

    for (guint i = 0; i < n_corners; i++) {
        top = MIN(top, corners[i].y);
        bottom = MAX(bottom, corners[i].y);
    }
    for (int y = pixel_at(top, view.y, view.height); y < pixel_at(bottom, view.y, view.height);
         y++) {
        const guint n = nb_polygon_cross(corners, n_corners, y + 0.5, crossings);

        for (guint i = 0; i + 1 < n; i += 2) {
            const int edges[] = {pixel_at(crossings[i], view.x, view.width),
                                 pixel_at(crossings[i + 1], view.x, view.width)};

            nb_canvas_band(canvas, y, y + 1, edges, &ink, 1);
        }
    }
}

/* Covers each pixel near the line by how far its centre is from it. */
static void draw_line(NbCanvas *canvas, NbRect view, NbPoint a, NbPoint b, double thickness,
                      const NbInk *ink)
{
    const double dx = b.x - a.x, dy = b.y - a.y, length2 = MAX(dx * dx + dy * dy, 1e-9);
    const double reach = thickness / 2 + 0.5;
    const int bottom = pixel_at(MAX(a.y, b.y) + reach, view.y, view.height);

    for (int y = pixel_at(MIN(a.y, b.y) - reach, view.y, view.height); y < bottom; y++) {
        double down = y + 0.5 - a.y;
        double from = a.x + dx * (dy == 0 ? 0 : CLAMP((down - reach) / dy, 0, 1));
        double to = a.x + dx * (dy == 0 ? 1 : CLAMP((down + reach) / dy, 0, 1));
        int right = pixel_at(MAX(from, to) + reach, view.x, view.width);

        for (int x = pixel_at(MIN(from, to) - reach, view.x, view.width); x < right; x++) {
            double across = x + 0.5 - a.x, along = CLAMP((across * dx + down * dy) / length2, 0, 1);
            double off_x = across - along * dx, off_y = down - along * dy;
            double cover = reach - sqrt(off_x * off_x + off_y * off_y);

            if (cover > 0)
                nb_canvas_dot(canvas, x, y, ink, (guint)(MIN(cover, 1) * 256));
        }
    }
}

void nb_outline_polygon(NbCanvas *canvas, NbRect view, const NbPoint *corners, guint n_corners,
                        double thickness, NbArgb colour)
{
    NbInk ink;

    nb_canvas_mix(canvas, colour, &ink);
    for (guint i = 0, j = n_corners - 1; i < n_corners; j = i++)
        draw_line(canvas, view, corners[j], corners[i], thickness, &ink);
}

static void lay_axis(Axis *axis, const GstNbResult *part, gboolean vertical, int origin)
{
    double grid[6];

    gst_nb_result_get_grid(part, grid);

    const gboolean by_rows = grid[vertical] == 0, reversed = grid[2 * by_rows + vertical] < 0;
    const int columns = (int)gst_nb_result_get_columns(part);
    const ptrdiff_t step = by_rows ? columns : 1;

    axis->n = by_rows ? (int)gst_nb_result_get_rows(part) : columns;
    axis->first = reversed ? (axis->n - 1) * step : 0;
    axis->step = reversed ? -step : step;
    axis->edges = g_new0(int, axis->n + 1);
    for (int i = 0; i < axis->n; i++) {
        int tile = reversed ? axis->n - 1 - i : i, start[2], length[2];

        gst_nb_result_get_tiles_rect(part, by_rows ? 0 : tile, by_rows ? tile : 0, 1, 1, &start[0],
                                     &start[1], &length[0], &length[1]);
        axis->edges[i] = origin + start[vertical];
        axis->edges[i + 1] = axis->edges[i] + length[vertical];
    }
}

/* Starts a span at `x`, unless it only continues the last one. Free of branches, which a speckled
 * map would defeat. */
static inline void add_span(Band *band, int x, const NbInk *ink)
{
    band->edges[band->n] = x;
    band->inks[band->n] = ink;
    band->n += ink != band->inks[band->n - 1];
}

/* Paints part of a row of tiles. `beyond` is the row that this part touches, or the row itself. */
static void paint_band(NbCanvas *canvas, const NbInk *inks[][2], const Axis *across,
                       const guint16 *row, const guint16 *beyond, int top, int bottom, int line,
                       Band band)
{
    for (int i = 0; i < across->n; i++) {
        ptrdiff_t here = i * across->step;
        ptrdiff_t left = i > 0 ? here - across->step : here;
        ptrdiff_t right = i + 1 < across->n ? here + across->step : here;
        guint entry = row[here], parted = entry ^ beyond[here];
        guint left_parted = parted | (entry ^ row[left]) | (entry ^ beyond[left]);
        guint right_parted = parted | (entry ^ row[right]) | (entry ^ beyond[right]);
        int from = across->edges[i], to = across->edges[i + 1], inner = MIN(from + line, to);

        add_span(&band, from, inks[entry][left_parted != 0]);
        add_span(&band, inner, inks[entry][parted != 0]);
        add_span(&band, MAX(to - line, inner), inks[entry][right_parted != 0]);
    }
    band.edges[band.n] = across->edges[across->n];
    nb_canvas_band(canvas, top, bottom, band.edges + 1, band.inks + 1, band.n - 1);
}

static void paint_upright(NbCanvas *canvas, NbRect view, const NbColourTable *colours,
                          const GstNbResult *part, const guint16 *entries)
{
    const int size = (int)gst_nb_result_get_tile_size(part);
    const int line = size < LEAST_LINED_TILE ? 0 : LINE;
    const NbInk *inks[NB_NO_ENTRY + 1][2];
    Axis across, down;

    inks[NB_NO_ENTRY][0] = inks[NB_NO_ENTRY][1] = NULL;
    for (guint i = 0; i < colours->n_entries; i++) {
        inks[i][0] = &colours->entries[i].fill;
        inks[i][1] = line ? &colours->entries[i].border : inks[i][0];
    }
    lay_axis(&across, part, FALSE, view.x);
    lay_axis(&down, part, TRUE, view.y);

    /* Span 0 is empty, and only there for the first to be compared with. */
    Band band = {1, g_new(int, 3 * across.n + 2), g_new0(const NbInk *, 3 * across.n + 2)};

    for (int i = 0; i < down.n; i++) {
        const guint16 *row = entries + across.first + down.first + i * down.step;
        int top = down.edges[i], bottom = down.edges[i + 1];
        int inner_top = MIN(top + line, bottom), inner_bottom = MAX(bottom - line, inner_top);
        const int heights[] = {top, inner_top, inner_bottom, bottom};
        const guint16 *beyond[] = {i > 0 ? row - down.step : row, row,
                                   i + 1 < down.n ? row + down.step : row};

        for (guint j = 0; j < G_N_ELEMENTS(beyond); j++) {
            if (heights[j] < heights[j + 1])
                paint_band(canvas, inks, &across, row, beyond[j], heights[j], heights[j + 1], line,
                           band);
        }
    }
    g_free(band.edges);
    g_free((gpointer)band.inks);
    g_free(across.edges);
    g_free(down.edges);
}

static void paint_slanted(NbCanvas *canvas, NbRect view, const NbColourTable *colours,
                          const GstNbResult *part, const guint16 *entries, const double *grid)
{
    for (guint row = 0; row < gst_nb_result_get_rows(part); row++) {
        for (guint column = 0; column < gst_nb_result_get_columns(part); column++, entries++) {
            NbPoint corners[4];

            for (guint i = 0; i < 4; i++) {
                double u = column + (i == 1 || i == 2), v = row + (i >= 2);

                corners[i] = (NbPoint){view.x + grid[0] * u + grid[2] * v + grid[4],
                                       view.y + grid[1] * u + grid[3] * v + grid[5]};
            }
            if (*entries != NB_NO_ENTRY)
                nb_fill_polygon(canvas, view, corners, 4, &colours->entries[*entries].fill);
        }
    }
}

void nb_paint_tiles(NbCanvas *canvas, NbRect view, const NbColourTable *colours,
                    const GstNbResult *part)
{
    gsize n_tiles = (gsize)gst_nb_result_get_columns(part) * gst_nb_result_get_rows(part);
    double grid[6];

    if (n_tiles == 0)
        return;

    g_autofree guint16 *entries = g_new0(guint16, n_tiles);

    nb_colours_look_up(colours, part, entries);
    gst_nb_result_get_grid(part, grid);
    if ((grid[1] == 0 && grid[2] == 0) || (grid[0] == 0 && grid[3] == 0))
        paint_upright(canvas, view, colours, part, entries);
    else
        paint_slanted(canvas, view, colours, part, entries, grid);
}

/* Gives each pixel of a row twice its entry, and 1 more if it lies on a line. */
static void find_lines(const NbByteMap *map, int y, guint16 *restrict codes)
{
    const guint8 *row = map->bytes + y * map->stride;
    const guint8 *above = map->bytes + MAX(y - LINE, 0) * map->stride;
    const guint8 *below = map->bytes + MIN(y + LINE, map->height - 1) * map->stride;
    const int width = map->width;

    for (int x = 0; x < width; x++)
        codes[x] = 2 * row[x] + ((row[x] != above[x]) | (row[x] != below[x]));
    for (int x = LINE; x < width - LINE; x++)
        codes[x] |= (row[x] != row[x - LINE]) | (row[x] != row[x + LINE]);
}

void nb_paint_pixels(NbCanvas *canvas, NbRect view, const NbColourTable *colours,
                     const NbByteMap *map)
{
    enum {
        STEP = 8
    };
    g_autofree guint16 *codes = g_new(guint16, map->width);
    g_autofree int *edges = g_new(int, map->width + 1);
    g_autofree const NbInk **inks = g_new(const NbInk *, map->width);

    for (int y = 0; y < map->height; y++) {
        guint n = 0;

        find_lines(map, y, codes);
        for (int x = 0; x < map->width; n++) {
            const NbColourEntry *entry = &colours->entries[codes[x] / 2];

            edges[n] = view.x + x;
            inks[n] = codes[x] / 2 == NB_NO_CLASS ? NULL
                      : codes[x] % 2              ? &entry->border
                                                  : &entry->fill;
            while (x + STEP < map->width && !memcmp(codes + x, codes + x + 1, STEP * sizeof *codes))
                x += STEP;
            for (x++; x < map->width && codes[x] == codes[x - 1];)
                x++;
        }
        edges[n] = view.x + map->width;
        nb_canvas_band(canvas, view.y + y, view.y + y + 1, edges, inks, n);
    }
}
