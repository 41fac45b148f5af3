/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blends colours and small pictures into a video frame, in the frame's own pixel format. */
#include "elements/overlay/canvas.h"

#include "kernels/kernels.h"

#include <string.h>

#define KEEP_ALL 256
#define PADDING (-1)

/* A plane repeats in cells: one pixel, or the pixels that share their chroma. */
typedef struct Plane {
    guint x_shift, y_shift;
    guint step; /* Values in a cell. */
    struct {
        int component; /* Or PADDING. */
        guint x;       /* Its first pixel in the cell. */
    } values[4];
} Plane;

struct NbCanvas {
    const GstVideoFormatInfo *format;
    Plane planes[3];
    gboolean wide; /* Values have 16 bits. */
    NbBlendFunc blend;
    /* [component]: its value from red, green, blue and alpha, premultiplied and from 0 to 1. */
    float weights[4][4];
    guint16 *keep, *add; /* One row of a band. */
    gsize length;

    GstVideoFrame *frame;
    NbRect view;
};

static void describe_planes(NbCanvas *canvas)
{
    const GstVideoFormatInfo *format = canvas->format;

    for (guint c = 0; c < format->n_components; c++) {
        Plane *plane = &canvas->planes[format->plane[c]];

        if (plane->step && format->w_sub[c] <= plane->x_shift)
            continue;
        *plane = (Plane){.x_shift = format->w_sub[c],
                         .y_shift = format->h_sub[c],
                         .step = format->pixel_stride[c] >> canvas->wide};
        for (guint i = 0; i < plane->step; i++)
            plane->values[i].component = PADDING;
    }
    for (guint c = 0; c < format->n_components; c++) {
        Plane *plane = &canvas->planes[format->plane[c]];

        for (guint x = 0; x < 1U << (plane->x_shift - format->w_sub[c]); x++) {
            /* Rounded up, since GStreamer 1.22 gives P010's Cr an offset of one byte. */
            guint i =
                (format->poffset[c] + x * format->pixel_stride[c] + canvas->wide) >> canvas->wide;

            plane->values[i].component = (int)c;
            plane->values[i].x = x;
        }
    }
}

static void describe_colours(NbCanvas *canvas, const GstVideoInfo *info)
{
    int offsets[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];
    double kr = 0.299, kb = 0.114;

    if (GST_VIDEO_INFO_IS_YUV(info) &&
        !gst_video_color_matrix_get_Kr_Kb(info->colorimetry.matrix, &kr, &kb)) {
        kr = 0.299;
        kb = 0.114;
    }
    const double kg = 1 - kr - kb, cb = 0.5 / (1 - kb), cr = 0.5 / (1 - kr);
    const double yuv[4][4] = {{kr, kg, kb}, {-kr * cb, -kg * cb, 0.5}, {0.5, -kg * cr, -kb * cr}};

    gst_video_color_range_offsets(info->colorimetry.range, info->finfo, offsets, scales);
    for (guint c = 0; c < info->finfo->n_components; c++) {
        for (guint i = 0; i < 4; i++) {
            double weight = GST_VIDEO_INFO_IS_RGB(info) ? c == i : yuv[c][i];
            double value = weight * scales[c] + (i == 3 ? offsets[c] : 0);

            canvas->weights[c][i] = (float)(value * (1 << info->finfo->shift[c]));
        }
    }
}

NbCanvas *nb_canvas_new(const GstVideoInfo *info)
{
    NbCanvas *canvas = g_new0(NbCanvas, 1);

    canvas->format = info->finfo;
    canvas->wide = info->finfo->depth[0] > 8;
    canvas->blend = canvas->wide ? nb_kernels()->blend_16 : nb_kernels()->blend_8;
    describe_planes(canvas);
    describe_colours(canvas, info);
    return canvas;
}

void nb_canvas_free(NbCanvas *canvas)
{
    g_free(canvas->keep);
    g_free(canvas->add);
    g_free(canvas);
}

/* A cell belongs to whatever covers its first pixel, so neighbours never paint it twice. */
static int cells(int pixels, guint shift)
{
    return (pixels + (1 << shift) - 1) >> shift;
}

/* `rgba` is premultiplied. With 8 bits, `add` is in 256ths and includes the rounding. */
static void encode(const NbCanvas *canvas, int component, const float *rgba, guint16 *keep,
                   guint16 *add)
{
    guint cover = component == PADDING ? 0 : (guint)(rgba[3] * KEEP_ALL + 0.5F);
    float value = 0;

    if (cover) {
        const GstVideoFormatInfo *format = canvas->format;
        float most = (float)(((1 << format->depth[component]) - 1) << format->shift[component]);

        for (guint i = 0; i < 4; i++)
            value += canvas->weights[component][i] * rgba[i];
        value = CLAMP(value / rgba[3], 0, most) * (float)cover;
    }
    *keep = KEEP_ALL - cover;
    *add = (guint16)(canvas->wide ? value / KEEP_ALL + 0.5F : value + 128);
}

void nb_canvas_mix(const NbCanvas *canvas, NbArgb colour, NbInk *ink)
{
    float rgba[4] = {[3] = (float)(colour >> 24) / 255};

    for (guint i = 0; i < 3; i++)
        rgba[i] = (float)(colour >> (16 - 8 * i) & 0xff) / 255 * rgba[3];
    for (guint p = 0; p < canvas->format->n_planes; p++) {
        const Plane *plane = &canvas->planes[p];

        for (guint i = 0; i < plane->step; i++)
            encode(canvas, plane->values[i].component, rgba, &ink->keep[p][i], &ink->add[p][i]);
        for (guint i = plane->step; i < NB_INK_LENGTH; i++) {
            ink->keep[p][i] = ink->keep[p][i - plane->step];
            ink->add[p][i] = ink->add[p][i - plane->step];
        }
    }
}

static void average(const guint32 *pixels, int stride, int width, int height, float *rgba)
{
    static const guint shifts[] = {16, 8, 0, 24};

    for (guint i = 0; i < 4; i++) {
        guint sum = 0;

        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++)
                sum += pixels[y * stride + x] >> shifts[i] & 0xff;
        }
        rgba[i] = (float)sum / (float)(255 * width * height);
    }
}

static gsize plane_size(const Plane *plane, int width, int height)
{
    return (gsize)(width >> plane->x_shift) * plane->step * (height >> plane->y_shift);
}

static void encode_cell(const NbCanvas *canvas, const Plane *plane, const guint32 *pixels,
                        int stride, guint16 *keep, guint16 *add)
{
    for (guint i = 0; i < plane->step; i++) {
        int component = plane->values[i].component;
        float rgba[4];

        average(pixels + plane->values[i].x, stride, 1 << canvas->format->w_sub[MAX(component, 0)],
                1 << plane->y_shift, rgba);
        encode(canvas, component, rgba, &keep[i], &add[i]);
    }
}

NbSprite *nb_canvas_make_sprite(const NbCanvas *canvas, const guint32 *pixels, int width,
                                int height)
{
    gsize size = 0, at = 0;

    for (guint p = 0; p < canvas->format->n_planes; p++)
        size += plane_size(&canvas->planes[p], width, height);

    NbSprite *sprite = g_malloc0(sizeof(NbSprite) + 2 * size * sizeof(guint16));

    sprite->width = width;
    sprite->height = height;
    for (guint p = 0; p < canvas->format->n_planes; p++) {
        const Plane *plane = &canvas->planes[p];

        sprite->keep[p] = &sprite->values[at];
        sprite->add[p] = &sprite->values[size + at];
        for (int y = 0; y < height; y += 1 << plane->y_shift) {
            for (int x = 0; x < width; x += 1 << plane->x_shift, at += plane->step)
                encode_cell(canvas, plane, &pixels[y * width + x], width, &sprite->values[at],
                            &sprite->values[size + at]);
        }
    }
    return sprite;
}

void nb_canvas_begin(NbCanvas *canvas, GstVideoFrame *frame, NbRect view)
{
    /* Each span of a band is written in whole inks, so the last one overshoots. */
    gsize length = 4 * ((gsize)view.x + view.width + 1) + NB_INK_LENGTH;

    if (length > canvas->length) {
        canvas->length = length;
        canvas->keep = g_renew(guint16, canvas->keep, length);
        canvas->add = g_renew(guint16, canvas->add, length);
    }
    canvas->frame = frame;
    canvas->view = view;
}

static guint8 *find_value(const NbCanvas *canvas, guint p, int row, int index)
{
    return (guint8 *)GST_VIDEO_FRAME_PLANE_DATA(canvas->frame, p) +
           (ptrdiff_t)row * GST_VIDEO_FRAME_PLANE_STRIDE(canvas->frame, p) +
           (index << canvas->wide);
}

/* Blends the same `n` values into rows of a plane, from the value `first`. */
static void blend(NbCanvas *canvas, guint p, int row, int n_rows, int first, const guint16 *keep,
                  const guint16 *add, int n)
{
    canvas->blend(find_value(canvas, p, row, first), GST_VIDEO_FRAME_PLANE_STRIDE(canvas->frame, p),
                  n_rows, keep, add, n, 0xffff << canvas->format->shift[0]);
}

static int row_at(const NbCanvas *canvas, const Plane *plane, int y)
{
    return cells(CLAMP(y, canvas->view.y, canvas->view.y + canvas->view.height), plane->y_shift);
}

static int value_at(const NbRect *view, const Plane *plane, int x)
{
    return cells(CLAMP(x, view->x, view->x + view->width), plane->x_shift) * (int)plane->step;
}

/* Lays the inks out once, as one row, and blends that into every row. None is NULL. */
static void paint_plane(NbCanvas *canvas, guint p, int top, int bottom, const int *edges,
                        const NbInk *const *inks, guint n_inks)
{
    const Plane plane = canvas->planes[p];
    const NbRect view = canvas->view;
    guint16 *keep = canvas->keep, *add = canvas->add;
    int first_row = row_at(canvas, &plane, top), end_row = row_at(canvas, &plane, bottom);
    int first = value_at(&view, &plane, edges[0]), end = first;

    for (guint i = 0; i < n_inks && first_row < end_row; i++) {
        int at = end;

        end = value_at(&view, &plane, edges[i + 1]);
        for (; at < end; at += NB_INK_LENGTH) {
            memcpy(&keep[at], inks[i]->keep[p], sizeof inks[i]->keep[p]);
            memcpy(&add[at], inks[i]->add[p], sizeof inks[i]->add[p]);
        }
    }
    if (first < end && first_row < end_row)
        blend(canvas, p, first_row, end_row - first_row, first, &keep[first], &add[first],
              end - first);
}

void nb_canvas_band(NbCanvas *canvas, int top, int bottom, const int *edges,
                    const NbInk *const *inks, guint n_inks)
{
    for (guint first = 0, end; first < n_inks; first = end + 1) {
        for (end = first; end < n_inks && inks[end];)
            end++;
        for (guint p = 0; p < canvas->format->n_planes && first < end; p++)
            paint_plane(canvas, p, top, bottom, &edges[first], &inks[first], end - first);
    }
}

static void fill(NbCanvas *canvas, int left, int top, int right, int bottom, const NbInk *ink)
{
    nb_canvas_band(canvas, top, bottom, (const int[]){left, right}, &ink, left < right);
}

void nb_canvas_fill(NbCanvas *canvas, NbRect rect, NbArgb colour)
{
    NbInk ink;

    nb_canvas_mix(canvas, colour, &ink);
    fill(canvas, rect.x, rect.y, rect.x + rect.width, rect.y + rect.height, &ink);
}

void nb_canvas_outline(NbCanvas *canvas, NbRect rect, int thickness, NbArgb colour)
{
    int right = rect.x + rect.width, bottom = rect.y + rect.height;
    int inner_left = MIN(rect.x + thickness, right), inner_top = MIN(rect.y + thickness, bottom);
    int inner_bottom = MAX(bottom - thickness, inner_top);
    NbInk ink;

    nb_canvas_mix(canvas, colour, &ink);
    fill(canvas, rect.x, rect.y, right, inner_top, &ink);
    fill(canvas, rect.x, inner_top, inner_left, inner_bottom, &ink);
    fill(canvas, MAX(right - thickness, inner_left), inner_top, right, inner_bottom, &ink);
    fill(canvas, rect.x, inner_bottom, right, bottom, &ink);
}

/* As blend() for one value, but only `cover` 256ths of the way there. */
static void blend_partly(const NbCanvas *canvas, guint8 *at, guint keep, guint add, guint cover)
{
    const guint old = canvas->wide ? GST_READ_UINT16_LE(at) : *at;
    const guint full = canvas->wide ? (old * keep >> 8) + add : (old * keep + add) >> 8;
    const guint value = (full * cover + old * (KEEP_ALL - cover)) >> 8;

    if (canvas->wide)
        GST_WRITE_UINT16_LE(at, value & 0xffff << canvas->format->shift[0]);
    else
        *at = value;
}

void nb_canvas_dot(NbCanvas *canvas, int x, int y, const NbInk *ink, guint cover)
{
    const NbRect *view = &canvas->view;

    if (x < view->x || y < view->y || x >= view->x + view->width || y >= view->y + view->height)
        return;
    for (guint p = 0; p < canvas->format->n_planes; p++) {
        const Plane *plane = &canvas->planes[p];
        const guint x_in_cell = x & ((1 << plane->x_shift) - 1);
        const int first = (x >> plane->x_shift) * (int)plane->step;

        for (guint i = 0; i < plane->step && !(y & ((1 << plane->y_shift) - 1)); i++) {
            if (plane->values[i].x == x_in_cell)
                blend_partly(canvas, find_value(canvas, p, y >> plane->y_shift, first + (int)i),
                             ink->keep[p][i], ink->add[p][i], cover);
        }
    }
}

void nb_canvas_stamp(NbCanvas *canvas, const NbSprite *sprite, int x, int y)
{
    x &= ~1;
    y &= ~1;
    for (guint p = 0; p < canvas->format->n_planes; p++) {
        const Plane *plane = &canvas->planes[p];
        int stride = (sprite->width >> plane->x_shift) * (int)plane->step;
        int first = value_at(&canvas->view, plane, x);
        int n = value_at(&canvas->view, plane, x + sprite->width) - first;
        int skipped = first - cells(x, plane->x_shift) * (int)plane->step;
        int end_row = row_at(canvas, plane, y + sprite->height);

        for (int row = row_at(canvas, plane, y); row < end_row && n > 0; row++) {
            int at = (row - cells(y, plane->y_shift)) * stride + skipped;

            blend(canvas, p, row, 1, first, &sprite->keep[p][at], &sprite->add[p][at], n);
        }
    }
}
