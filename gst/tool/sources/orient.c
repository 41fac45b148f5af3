/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds EXIF's orientation, and turns pixels by it. */
#include "tool/sources/orient.h"

#include <string.h>

#define EXIF_PREFIX "Exif\0"
#define TIFF_HEADER_SIZE 8
#define TIFF_ENTRY_SIZE 12
#define TIFF_ORIENTATION 0x0112
#define TIFF_LONG 4
#define BLOCK 64 /* Turning goes block by block, so that the columns it reads stay in cache. */

/* How the stored picture is walked; the flips are along the stored axes. */
typedef struct Walk {
    gboolean transpose, flip_x, flip_y;
} Walk;

static const Walk walks[] = {
    [1] = {0, 0, 0}, [2] = {0, 1, 0}, [3] = {0, 1, 1}, [4] = {0, 0, 1},
    [5] = {1, 0, 0}, [6] = {1, 0, 1}, [7] = {1, 1, 1}, [8] = {1, 1, 0},
};

/* A file may state any number. */
static const Walk *find_walk(guint orientation)
{
    return &walks[orientation > 0 && orientation < G_N_ELEMENTS(walks) ? orientation : NB_UPRIGHT];
}

static guint32 read_integer(const guint8 *data, guint size, gboolean big_endian)
{
    guint32 value = 0;

    for (guint i = 0; i < size; i++)
        value = value << 8 | data[big_endian ? i : size - 1 - i];
    return value;
}

guint nb_exif_orientation(const guint8 *data, gsize size)
{
    if (size >= sizeof EXIF_PREFIX && memcmp(data, EXIF_PREFIX, sizeof EXIF_PREFIX) == 0) {
        data += sizeof EXIF_PREFIX;
        size -= sizeof EXIF_PREFIX;
    }
    if (size < TIFF_HEADER_SIZE || (memcmp(data, "II", 2) != 0 && memcmp(data, "MM", 2) != 0))
        return NB_UPRIGHT;
    const gboolean big = data[0] == 'M';
    guint64 at = read_integer(data + 4, 4, big);
    guint n_entries = at + 2 <= size ? read_integer(data + at, 2, big) : 0;

    for (at += 2; n_entries > 0 && at + TIFF_ENTRY_SIZE <= size;
         n_entries--, at += TIFF_ENTRY_SIZE) {
        const guint type = read_integer(data + at + 2, 2, big);
        const guint value = read_integer(data + at + 8, type == TIFF_LONG ? 4 : 2, big);

        if (read_integer(data + at, 2, big) == TIFF_ORIENTATION)
            return value >= 1 && value < G_N_ELEMENTS(walks) ? value : NB_UPRIGHT;
    }
    return NB_UPRIGHT;
}

/* `width` and `height` are the output's, in samples of `size` bytes. */
static inline void turn(const guint8 *in, ptrdiff_t in_stride, guint8 *out, ptrdiff_t out_stride,
                        int width, int height, ptrdiff_t size, const Walk *walk)
{
    const ptrdiff_t along = walk->flip_x ? -size : size,
                    down = walk->flip_y ? -in_stride : in_stride;
    const ptrdiff_t step_x = walk->transpose ? down : along,
                    step_y = walk->transpose ? along : down;

    in += walk->flip_x ? ((walk->transpose ? height : width) - 1) * size : 0;
    in += walk->flip_y ? ((walk->transpose ? width : height) - 1) * in_stride : 0;
    for (int top = 0; top < height; top += BLOCK) {
        for (int left = 0; left < width; left += BLOCK) {
            for (int y = top; y < MIN(top + BLOCK, height); y++) {
                for (int x = left; x < MIN(left + BLOCK, width); x++)
                    memcpy(out + y * out_stride + x * size, in + y * step_y + x * step_x, size);
            }
        }
    }
}

NbImage *nb_image_orient(NbImage *image, guint orientation)
{
    const Walk *walk = find_walk(orientation);

    if (walk == &walks[NB_UPRIGHT])
        return nb_image_ref(image);
    const int width = walk->transpose ? image->picture.height : image->picture.width;
    const int height = walk->transpose ? image->picture.width : image->picture.height;
    NbImage *out = nb_image_new(width, height);

    turn(image->luma, image->stride, out->luma, out->stride, width, height, 1, walk);
    turn(image->chroma, image->stride, out->chroma, out->stride, (width + 1) / 2, (height + 1) / 2,
         2, walk);
    if (image->presence)
        out->presence = nb_plane_orient(image->presence, &(int){image->picture.width},
                                        &(int){image->picture.height}, orientation);
    out->picture.limited_range = image->picture.limited_range;
    out->picture.matrix = image->picture.matrix;
    return out;
}

guint8 *nb_plane_orient(const guint8 *plane, int *width, int *height, guint orientation)
{
    const Walk *walk = find_walk(orientation);
    const int stride = *width;
    guint8 *out = g_malloc_n(*width, *height);

    if (walk->transpose) {
        *width = *height;
        *height = stride;
    }
    turn(plane, stride, out, *width, *width, *height, 1, walk);
    return out;
}
