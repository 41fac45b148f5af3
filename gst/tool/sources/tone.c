/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Affine maps of Y, Cb and Cr, and noise. */
#include "tool/sources/tone.h"

#include <math.h>

#define ONE (1 << 14)
#define VIDEO_BLACK 16
#define VIDEO_LUMA_GAIN (219.0 / 255)
#define VIDEO_CHROMA_GAIN (224.0 / 255)
#define NOISE_STARTS 4096

/* Rows give Y, Cb and Cr; columns take Y, Cb - 128, Cr - 128 and 1. */
typedef struct Map {
    double m[3][4];
} Map;

static inline guint8 apply(const int row[4], int luma, const guint8 *chroma)
{
    const int sum =
        row[0] * luma + row[1] * (chroma[0] - 128) + row[2] * (chroma[1] - 128) + row[3];

    return CLAMP(sum, 0, 255 * ONE) / ONE;
}

static NbImage *map_image(const NbImage *image, const Map *map)
{
    const int width = image->picture.width, height = image->picture.height;
    NbImage *out = nb_image_new(width, height);
    int fixed[3][4];

    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++)
            fixed[row][column] = (int)lround((map->m[row][column] + (column == 3) * 0.5) * ONE);
    }
    for (int y = 0; y < height; y++) {
        const guint8 *luma = image->luma + y * image->stride;
        const guint8 *chroma = image->chroma + y / 2 * image->stride;
        guint8 *out_luma = out->luma + y * out->stride,
               *out_chroma = out->chroma + y / 2 * out->stride;

        for (int x = 0; x < width; x++)
            out_luma[x] = apply(fixed[0], luma[x], chroma + (x & ~1));
        for (int x = 0; x < width && y % 2 == 0; x += 2) {
            out_chroma[x] = apply(fixed[1], luma[x], chroma + x);
            out_chroma[x + 1] = apply(fixed[2], luma[x], chroma + x);
        }
    }
    out->picture.limited_range = image->picture.limited_range;
    out->picture.matrix = image->picture.matrix;
    return out;
}

static NbImage *relight(const NbImage *image, double gain, double colour_gain, double lift,
                        double blue_cast, double red_cast)
{
    const double black = image->picture.limited_range ? VIDEO_BLACK : 0;
    const double blue = blue_cast / 128, red = red_cast / 128;
    const Map map = {{
        {gain, 0, 0, black * (1 - gain) + lift * (black ? VIDEO_LUMA_GAIN : 1)},
        {blue, colour_gain, 0, 128 - blue * black},
        {red, 0, colour_gain, 128 - red * black},
    }};

    return map_image(image, &map);
}

NbImage *nb_image_relight(const NbImage *image, double gain, double lift, double blue_cast,
                          double red_cast)
{
    return relight(image, gain, gain, lift, blue_cast, red_cast);
}

/* Each row takes a stretch of one table, which is far quicker than a draw for each pixel. */
static void add_noise(guint8 *plane, ptrdiff_t stride, int width, int height, double deviation,
                      GRand *random)
{
    const int n_starts = MIN(NOISE_STARTS, width * height);
    g_autofree gint8 *noise = g_new(gint8, width + n_starts);

    /* The sum of four uniform bytes is about normal, with a deviation of 148. */
    for (int i = 0; i < width + n_starts; i++) {
        const guint32 bits = g_rand_int(random);
        const guint32 pairs = (bits & 0xff00ff) + (bits >> 8 & 0xff00ff);

        noise[i] = (gint8)lrint(((pairs & 0xffff) + (pairs >> 16) - 510.0) * (deviation / 148));
    }
    for (int y = 0; y < height; y++, plane += stride) {
        const gint8 *row = noise + g_rand_int_range(random, 0, n_starts);

        for (int x = 0; x < width; x++)
            plane[x] = CLAMP(plane[x] + row[x], 0, 255);
    }
}

NbImage *nb_image_dim(const NbImage *image, gboolean night, GRand *random)
{
    const int width = image->picture.width, height = image->picture.height;
    const double gain = g_rand_double_range(random, night ? 0.2 : 0.35, night ? 0.8 : 0.7);
    const double warmth = g_rand_double_range(random, -8, 8) * !night;
    const double noise = g_rand_double_range(random, 1, night ? 8 : 5);
    NbImage *out = relight(image, gain, night ? 0 : gain, 0, -warmth, warmth);

    add_noise(out->luma, out->stride, width, height, noise, random);
    if (!night)
        add_noise(out->chroma, out->stride, width + width % 2, (height + 1) / 2, noise / 2, random);
    return out;
}

NbImage *nb_image_to_video_colours(NbImage *image)
{
    static const Map map = {{
        {VIDEO_LUMA_GAIN, -0.118188 * VIDEO_LUMA_GAIN, -0.212685 * VIDEO_LUMA_GAIN, VIDEO_BLACK},
        {0, 1.018640 * VIDEO_CHROMA_GAIN, 0.114618 * VIDEO_CHROMA_GAIN, 128},
        {0, 0.075049 * VIDEO_CHROMA_GAIN, 1.025327 * VIDEO_CHROMA_GAIN, 128},
    }};

    if (image->picture.limited_range || image->picture.matrix != NB_MATRIX_BT601)
        return nb_image_ref(image);
    NbImage *out = map_image(image, &map);

    out->picture.limited_range = true;
    out->picture.matrix = NB_MATRIX_BT709;
    return out;
}
