/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Composes the overlay: tiles, regions, nbteach's marks and the legend. */
#include "elements/overlay/painter.h"

#include "elements/overlay/panels.h"
#include "elements/overlay/polygon.h"
#include "elements/overlay/tiles.h"
#include "elements/regions/patches.h"
#include "model/names.h"

/* More tags than this would hide the picture and each other. */
#define MAX_TAGS 128

#define WHITE 0xffffffff
#define SHADOW 0x80000000

struct NbPainter {
    NbPage page;
    NbKey key;
    gboolean grey;
    GArray *corners; /* Of NbPoint: the region at hand, if it is a polygon. */
};

typedef void DrawRegionFunc(NbPainter *painter, const GstNbResult *region);

NbPainter *nb_painter_new(const GstVideoInfo *info)
{
    NbPainter *painter = g_new0(NbPainter, 1);

    painter->page.canvas = nb_canvas_new(info);
    painter->page.sprites = nb_sprites_new(painter->page.canvas);
    painter->grey = GST_VIDEO_INFO_IS_GRAY(info);
    painter->corners = g_array_new(FALSE, FALSE, sizeof(NbPoint));
    return painter;
}

void nb_painter_free(NbPainter *painter)
{
    nb_key_clear(&painter->key);
    nb_sprites_free(painter->page.sprites);
    nb_canvas_free(painter->page.canvas);
    g_array_unref(painter->corners);
    g_free(painter);
}

static int line_width(const NbPage *page)
{
    return GST_ROUND_UP_2(page->em / 7);
}

static NbRect get_bounds(const NbPage *page, const GstNbResult *region)
{
    NbRect rect;

    gst_nb_result_get_rect(region, &rect.x, &rect.y, &rect.width, &rect.height);
    rect.x += page->view.x;
    rect.y += page->view.y;
    return rect;
}

static gboolean is_in_view(const NbPage *page, NbRect rect)
{
    const NbRect *view = &page->view;

    return MAX(rect.x, view->x) < MIN(rect.x + rect.width, view->x + view->width) &&
           MAX(rect.y, view->y) < MIN(rect.y + rect.height, view->y + view->height);
}

static void draw_each_region(NbPainter *painter, GstNbResult *result, DrawRegionFunc *draw)
{
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);
        NbPoint corner;

        g_array_set_size(painter->corners, 0);
        while (gst_nb_result_get_corner(region, painter->corners->len, &corner.x, &corner.y)) {
            corner.x += painter->page.view.x;
            corner.y += painter->page.view.y;
            g_array_append_val(painter->corners, corner);
        }
        if (is_in_view(&painter->page, get_bounds(&painter->page, region)))
            draw(painter, region);
    }
}

static void tint_region(NbPainter *painter, const GstNbResult *region)
{
    const NbPage *page = &painter->page;
    guint16 entry = NB_NO_ENTRY;

    if (painter->corners->len == 0 || gst_nb_result_get_tile_size(region) > 0) {
        nb_paint_tiles(page->canvas, page->view, &painter->key, region);
        return;
    }
    nb_key_look_up(&painter->key, region, &entry);
    if (entry != NB_NO_ENTRY)
        nb_fill_polygon(page->canvas, page->view, (NbPoint *)painter->corners->data,
                        painter->corners->len, &painter->key.entries[entry].fill);
}

static void outline_region(NbPainter *painter, const GstNbResult *region)
{
    const NbPage *page = &painter->page;
    const int label = gst_nb_result_get_label(region);
    const NbArgb colour = nb_argb(painter->key.label_rgbs[1 + label], 1);

    if (!painter->key.chosen[1 + label])
        return;
    if (painter->corners->len)
        nb_outline_polygon(page->canvas, page->view, (NbPoint *)painter->corners->data,
                           painter->corners->len, line_width(page) + 0.5, colour);
    else
        nb_canvas_outline(page->canvas, get_bounds(page, region), line_width(page), colour);
}

static void tag_region(NbPainter *painter, const GstNbResult *region)
{
    const int label = gst_nb_result_get_label(region);
    const char *name = gst_nb_result_get_name(region);
    NbRect bounds = get_bounds(&painter->page, region);
    NbPoint foot = {bounds.x, bounds.y};

    if (!painter->key.chosen[1 + label])
        return;
    for (guint i = 0; i < painter->corners->len; i++) {
        NbPoint corner = g_array_index(painter->corners, NbPoint, i);

        if (i == 0 || corner.x + 4 * corner.y < foot.x + 4 * foot.y)
            foot = corner;
    }

    g_autofree char *text = g_strconcat(name ? name : "", name && *name ? ": " : "",
                                        gst_nb_result_get_label_name(region, label), NULL);

    nb_draw_tag(&painter->page, (int)CLAMP(foot.x, bounds.x, bounds.x + bounds.width),
                (int)CLAMP(foot.y, bounds.y, bounds.y + bounds.height), text,
                painter->key.label_rgbs[1 + label]);
}

/* Converting and scaling strip a region of its parameters, so one that has none may be ours. */
static gboolean may_be_patch(GstVideoRegionOfInterestMeta *roi)
{
    return !roi->params || gst_video_region_of_interest_meta_get_param(roi, NB_PATCH_PARAM);
}

/* The regions that nbregions has made of this result's classes. */
static void draw_patches(NbPainter *painter, GstBuffer *buffer, const GstNbResult *result)
{
    const NbPage *page = &painter->page;
    GstVideoRegionOfInterestMeta *roi;
    gpointer state = NULL;
    guint n_tags = 0;

    while ((roi = (GstVideoRegionOfInterestMeta *)gst_buffer_iterate_meta_filtered(
                buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
        const char *name = g_quark_to_string(roi->roi_type);
        NbRect rect = {page->view.x + (int)roi->x, page->view.y + (int)roi->y, (int)roi->w,
                       (int)roi->h};

        if (!name || !may_be_patch(roi))
            continue;

        int label = gst_nb_result_find_label(result, name);

        if (label == GST_NB_LABEL_SKIPPED || !painter->key.chosen[1 + label] ||
            !is_in_view(page, rect))
            continue;

        guint32 rgb = painter->key.label_rgbs[1 + label];

        nb_canvas_outline(page->canvas, rect, line_width(page), nb_argb(rgb, 1));
        if (n_tags++ < MAX_TAGS)
            nb_draw_tag(page, rect.x, rect.y, name, rgb);
    }
}

static void draw_result(NbPainter *painter, GstBuffer *buffer, GstNbResult *result)
{
    nb_paint_tiles(painter->page.canvas, painter->page.view, &painter->key, result);
    draw_each_region(painter, result, tint_region);
    draw_each_region(painter, result, outline_region);
    if (gst_nb_result_get_n_regions(result) <= MAX_TAGS)
        draw_each_region(painter, result, tag_region);
    if (!gst_nb_result_has_regions(result))
        draw_patches(painter, buffer, result);
}

static void draw_key(NbPainter *painter)
{
    NbLegendRow rows[G_N_ELEMENTS(painter->key.entries)];
    guint n_rows = 0;

    for (guint i = 0; i < painter->key.n_entries; i++) {
        const NbKeyEntry *entry = &painter->key.entries[i];

        if (entry->listed)
            rows[n_rows++] =
                (NbLegendRow){entry->name, entry->rgb, entry->share, .hollow = entry->hollow};
    }
    nb_draw_legend(&painter->page, rows, n_rows);
}

/* The legend while teaching: every class that can be picked, taught or not. */
static void draw_choices(NbPainter *painter, const NbMarks *marks, const GstNbResult *result)
{
    NbLegendRow rows[NB_MAX_CLASSES];
    guint n = 0;

    for (; marks->classes[n]; n++) {
        int label =
            result ? gst_nb_result_find_label(result, marks->classes[n]) : GST_NB_LABEL_SKIPPED;

        rows[n] = (NbLegendRow){
            .name = marks->classes[n],
            .rgb = painter->key.palette[n],
            .share = label < 0 ? -1 : gst_nb_result_get_coverage(result, label),
            .digit = "1234567890"[MIN(n, 10)],
            .chosen = n == marks->chosen,
        };
    }
    nb_draw_legend(&painter->page, rows, n);
}

static NbRect place_mark(const NbPage *page, const NbMarks *marks, NbRect rect)
{
    double across = (double)page->view.width / marks->width;
    double down = (double)page->view.height / marks->height;

    return (NbRect){page->view.x + (int)(rect.x * across), page->view.y + (int)(rect.y * down),
                    (int)(rect.width * across), (int)(rect.height * down)};
}

/* Between a dark and a white line, so that it shows on its own class's tint. */
static void outline_mark(const NbPage *page, NbRect rect, guint32 rgb)
{
    const int line = line_width(page), thin = line / 2;

    for (int i = 0; i < 2; i++) {
        int out = (2 - i) * thin;
        NbRect around = {rect.x - out, rect.y - out, rect.width + 2 * out, rect.height + 2 * out};

        nb_canvas_outline(page->canvas, around, thin, i ? WHITE : SHADOW);
    }
    nb_canvas_outline(page->canvas, rect, line, nb_argb(rgb, 1));
}

static void draw_marks(NbPainter *painter, const NbMarks *marks)
{
    const NbPage *page = &painter->page;

    for (guint i = 0; i < marks->examples->len; i++) {
        const NbMark *mark = &g_array_index(marks->examples, NbMark, i);

        outline_mark(page, place_mark(page, marks, mark->rect), painter->key.palette[mark->label]);
    }
    if (marks->drag.width > 0) {
        NbRect rect = place_mark(page, marks, marks->drag);
        guint32 rgb = painter->key.palette[marks->chosen];

        nb_canvas_fill(page->canvas, rect, nb_argb(rgb, 0.35));
        outline_mark(page, rect, rgb);
        nb_draw_tag(page, rect.x, rect.y - line_width(page), marks->classes[marks->chosen], rgb);
    }
}

static void draw_help(const NbPage *page, const NbMarks *marks)
{
    const NbHint hints[] = {
        {"1-9", "class"}, {"Drag", "teach"},
        {"U", "undo"},    {"Space", marks->paused ? "play" : "pause"},
        {"S", "save"},    {"H", "help"},
        {"Q", "quit"},
    };

    nb_draw_help(page, marks->status, hints, marks->help ? G_N_ELEMENTS(hints) : 0);
}

/* While teaching, a class keeps its colour from before its first example. */
static void choose_palette(NbPainter *painter, const GstNbResult *result, const NbMarks *marks)
{
    const char *const *classes =
        marks ? (const char *const *)marks->classes : gst_nb_result_get_classes(result);

    nb_key_set_palette(&painter->key, classes, painter->grey);
}

/* Whether the result's classes are among those being taught, and not another model's. */
static gboolean is_taught(const GstNbResult *result, const NbMarks *marks)
{
    const char *const *name = gst_nb_result_get_classes(result);

    while (*name && nb_class_index(marks->classes, *name) >= 0)
        name++;
    return !*name;
}

void nb_painter_draw(NbPainter *painter, GstVideoFrame *frame, NbRect view, GstNbResult *result,
                     const NbMarks *marks, const NbOverlayStyle *style)
{
    NbPage *page = &painter->page;

    page->view = view;
    page->em = nb_page_em(page->view);
    nb_canvas_begin(page->canvas, frame, page->view);
    nb_sprites_trim(page->sprites);

    if (result) {
        choose_palette(painter, result, marks && is_taught(result, marks) ? marks : NULL);
        nb_key_make(&painter->key, page->canvas, result, style);
        draw_result(painter, frame->buffer, result);
    }
    if (marks) {
        choose_palette(painter, NULL, marks);
        draw_marks(painter, marks);
        draw_help(page, marks);
    }
    if (style->legend && marks)
        draw_choices(painter, marks, result);
    else if (style->legend)
        draw_key(painter);
}
