/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mirrors data into gaps: along each row of a square, and then row into row. */
#include "tool/raster/fill.h"

#include <string.h>

/* The index whose mirror image in the nearest edge of the data is `gap`; -1 if there is no data. */
static int find_source(const guint8 *presence, int n, int gap)
{
    for (int distance = 1; distance < n; distance++) {
        for (int way = -1; way <= 1; way += 2) {
            const int edge = gap + way * distance, mirrored = edge + way * (distance - 1);

            if (edge >= 0 && edge < n && presence[edge] == NB_PRESENT)
                return mirrored >= 0 && mirrored < n && presence[mirrored] == NB_PRESENT ? mirrored
                                                                                         : edge;
        }
    }
    return -1;
}

/* Of `n` items of `size` bytes, `step` apart. FALSE if none is present. */
static gboolean mirror(guint8 *items, gsize size, gsize step, const guint8 *presence, int n)
{
    if (!memchr(presence, NB_PRESENT, n))
        return FALSE;
    for (int i = 0; i < n; i++) {
        if (presence[i] != NB_PRESENT)
            memcpy(items + i * step, items + find_source(presence, n, i) * step, size);
    }
    return TRUE;
}

static void fill_square(guint8 *pixels, guint8 *presence, int width, int n_rows, gsize stride,
                        gsize pixel_size)
{
    const gsize row_size = width * pixel_size, row_step = stride * pixel_size;
    guint8 rows[NB_FILL_SIDE];
    gboolean has_gaps = FALSE;

    for (int y = 0; y < n_rows && !has_gaps; y++)
        has_gaps = memchr(presence + y * stride, NB_ABSENT, width) != NULL;
    if (!has_gaps)
        return;
    for (int y = 0; y < n_rows; y++)
        rows[y] =
            mirror(pixels + y * row_step, pixel_size, pixel_size, presence + y * stride, width)
                ? NB_PRESENT
                : NB_ABSENT;
    const gboolean filled = mirror(pixels, row_size, row_step, rows, n_rows);

    for (int y = 0; y < n_rows; y++, presence += stride) {
        for (int x = 0; filled && x < width; x++)
            presence[x] = MAX(presence[x], NB_FILLED);
        if (!filled)
            memset(pixels + y * row_step, 0, row_size);
    }
}

void nb_fill_gaps(guint8 *pixels, guint8 *presence, int width, int n_rows, gsize pixel_size)
{
    for (int x = 0; x < width; x += NB_FILL_SIDE)
        fill_square(pixels + x * pixel_size, presence + x, MIN(NB_FILL_SIDE, width - x), n_rows,
                    width, pixel_size);
}
