/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps four corners upright. The mapping is Heckbert's, from a square to a quadrilateral. */
#include "engine/warp.h"

#include "kernels/kernels.h"

#include <math.h>

/* One plane of NV12, with its origin in the picture's samples of that plane. */
typedef struct Plane {
    const guint8 *data;
    ptrdiff_t stride;
    NbRect rect;
} Plane;

/* Sorts by the angle around the middle, which with y downwards is clockwise. */
static void sort_clockwise(NbPoint corners[4])
{
    const double x = (corners[0].x + corners[1].x + corners[2].x + corners[3].x) / 4;
    const double y = (corners[0].y + corners[1].y + corners[2].y + corners[3].y) / 4;

    for (int i = 1; i < 4; i++) {
        const NbPoint corner = corners[i];
        const double angle = atan2(corner.y - y, corner.x - x);
        int j = i;

        for (; j > 0 && atan2(corners[j - 1].y - y, corners[j - 1].x - x) > angle; j--)
            corners[j] = corners[j - 1];
        corners[j] = corner;
    }
}

/* How well top and bottom point to the right, and the sides down, if `first` is the top left. */
static double uprightness(const NbPoint corners[4], int first)
{
    const NbPoint a = corners[first], b = corners[(first + 1) % 4];
    const NbPoint c = corners[(first + 2) % 4], d = corners[(first + 3) % 4];

    return cos(atan2(b.y - a.y + c.y - d.y, b.x - a.x + c.x - d.x)) +
           sin(atan2(d.y - a.y + c.y - b.y, d.x - a.x + c.x - b.x));
}

static double distance(NbPoint a, NbPoint b)
{
    return hypot(a.x - b.x, a.y - b.y);
}

NbWarp nb_warp_plan(const NbPoint corners[4], NbRect bounds)
{
    NbPoint sorted[4] = {corners[0], corners[1], corners[2], corners[3]};
    int first = 0;

    sort_clockwise(sorted);
    for (int i = 1; i < 4; i++) {
        if (uprightness(sorted, i) > uprightness(sorted, first))
            first = i;
    }
    const NbPoint a = sorted[first], b = sorted[(first + 1) % 4];
    const NbPoint c = sorted[(first + 2) % 4], d = sorted[(first + 3) % 4];
    const NbPoint skew = {a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y};
    const double area = (b.x - c.x) * (d.y - c.y) - (d.x - c.x) * (b.y - c.y);
    double g = area != 0 ? (skew.x * (d.y - c.y) - (d.x - c.x) * skew.y) / area : 0;
    double h = area != 0 ? ((b.x - c.x) * skew.y - skew.x * (b.y - c.y)) / area : 0;

    /* A shape that is not convex is no view of a rectangle: its horizon would cross it. */
    if (!(1 + g > 1e-3 && 1 + h > 1e-3 && 1 + g + h > 1e-3))
        g = h = 0;
    const double longest = fmin(hypot(bounds.width, bounds.height), NB_MAX_FRAME_SIDE);
    const double width = CLAMP((distance(a, b) + distance(d, c)) / 2, 1, longest);
    const double height = CLAMP((distance(a, d) + distance(b, c)) / 2, 1, longest);
    const double most = fmin(2.0 * bounds.width * bounds.height, NB_MAX_FRAME_PIXELS / 2.0);
    const double scale = fmin(1, sqrt(most / (width * height)));

    return (NbWarp){
        .m = {b.x - a.x + g * b.x, d.x - a.x + h * d.x, a.x, b.y - a.y + g * b.y,
              d.y - a.y + h * d.y, a.y, g, h},
        .width = (int)fmax(1, round(width * scale)),
        .height = (int)fmax(1, round(height * scale)),
    };
}

/* Interpolates a plane of `step` bytes a sample, with one sample every `step` pixels. */
static inline void warp_plane(const NbWarp *warp, const Plane *in, int step, guint8 *out,
                              ptrdiff_t stride)
{
    const double *m = warp->m, du = (double)step / warp->width, dv = (double)step / warp->height;
    const int last_x = in->rect.width - 1, last_y = in->rect.height - 1;

    for (int row = 0; row < (warp->height + step - 1) / step; row++) {
        const double v = fmin((row + 0.5) * dv, 1);
        guint8 *sample = out + row * stride;

        for (int column = 0; column < (warp->width + step - 1) / step; column++) {
            const double u = MIN((column + 0.5) * du, 1);
            const double w = 1 / (step * (m[6] * u + m[7] * v + 1));
            const double x = (m[0] * u + m[1] * v + m[2]) * w - 0.5 - in->rect.x;
            const double y = (m[3] * u + m[4] * v + m[5]) * w - 0.5 - in->rect.y;
            const int fixed_x = (int)(CLAMP(x, 0, last_x) * 256 + 0.5), right = fixed_x & 255;
            const int fixed_y = (int)(CLAMP(y, 0, last_y) * 256 + 0.5), down = fixed_y & 255;
            const guint8 *top =
                in->data + (fixed_y >> 8) * in->stride + (ptrdiff_t)(fixed_x >> 8) * step;
            const guint8 *bottom = down ? top + in->stride : top;
            const int next = right ? step : 0;

            for (int i = 0; i < step; i++) {
                const int upper = top[i] * (256 - right) + top[i + next] * right;
                const int lower = bottom[i] * (256 - right) + bottom[i + next] * right;

                *sample++ = (upper * (256 - down) + lower * down + 32768) >> 16;
            }
        }
    }
}

void nb_warp_apply(const NbWarp *warp, const NbPicture *picture, NbRect bounds, NbImage **scratch,
                   NbImage *out)
{
    NbPicture part = nb_picture_crop(picture, bounds);

    if (part.format != NB_FORMAT_NV12) {
        if (!*scratch)
            *scratch = nb_image_new(bounds.width, bounds.height);
        part = nb_picture_to_nv12(&part, (*scratch)->luma, (*scratch)->chroma, (*scratch)->stride);
    }
    const NbRect half = {bounds.x / 2, bounds.y / 2, (bounds.width + 1) / 2,
                         (bounds.height + 1) / 2};

    warp_plane(warp, &(Plane){part.planes[0], part.strides[0], bounds}, 1, out->luma, out->stride);
    warp_plane(warp, &(Plane){part.planes[1], part.strides[1], half}, 2, out->chroma, out->stride);
    out->picture.limited_range = part.limited_range;
    out->picture.matrix = part.matrix;
}
