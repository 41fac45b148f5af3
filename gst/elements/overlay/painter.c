/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Composes the overlay: tiles, regions, nbteach's marks and the legend. */
#include "elements/overlay/painter.h"

#include "elements/elements.h"
#include "elements/overlay/panels.h"
#include "elements/overlay/shapes.h"
#include "model/names.h"
#include "video/picture.h"

/* More tags than this would hide the picture and each other. */
#define MAX_TAGS 128

#define WHITE 0xffffffff
#define SHADOW 0x80000000

struct NbPainter {
    NbCanvas *canvas;
    NbPanels *panels;
    NbRect view;
    int line_width;
    NbColourTable colours;
    gboolean grey;
    GArray *corners; /* Of NbPoint: the region at hand, if it is a polygon. */

    NbMasker *masker;
    GByteArray *entries; /* [pixel], with edges. */
};

typedef void DrawRegionFunc(NbPainter *painter, const GstNbResult *region);

NbPainter *nb_painter_new(const GstVideoInfo *info, guint n_threads)
{
    NbPainter *painter = g_new0(NbPainter, 1);

    painter->canvas = nb_canvas_new(info);
    painter->panels = nb_panels_new(painter->canvas);
    painter->grey = GST_VIDEO_INFO_IS_GRAY(info);
    painter->corners = g_array_new(FALSE, FALSE, sizeof(NbPoint));
    painter->masker = nb_masker_new(n_threads);
    painter->entries = g_byte_array_new();
    return painter;
}

void nb_painter_free(NbPainter *painter)
{
    nb_colours_clear(&painter->colours);
    nb_panels_free(painter->panels);
    nb_canvas_free(painter->canvas);
    g_array_unref(painter->corners);
    nb_masker_free(painter->masker);
    g_byte_array_unref(painter->entries);
    g_free(painter);
}

static NbRect get_bounds(const NbPainter *painter, const GstNbResult *region)
{
    NbRect rect;

    gst_nb_result_get_rect(region, &rect.x, &rect.y, &rect.width, &rect.height);
    rect.x += painter->view.x;
    rect.y += painter->view.y;
    return rect;
}

static gboolean is_in_view(const NbPainter *painter, NbRect rect)
{
    rect = nb_rect_intersect(rect, painter->view);
    return rect.width > 0 && rect.height > 0;
}

static void draw_each_region(NbPainter *painter, GstNbResult *result, DrawRegionFunc *draw)
{
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);
        NbPoint corner;

        g_array_set_size(painter->corners, 0);
        while (gst_nb_result_get_corner(region, painter->corners->len, &corner.x, &corner.y)) {
            corner.x += painter->view.x;
            corner.y += painter->view.y;
            g_array_append_val(painter->corners, corner);
        }
        if (is_in_view(painter, get_bounds(painter, region)))
            draw(painter, region);
    }
}

static void tint_region(NbPainter *painter, const GstNbResult *region)
{
    guint16 entry = NB_NO_ENTRY;

    if (painter->corners->len == 0 || gst_nb_result_get_tile_size(region) > 0) {
        nb_paint_tiles(painter->canvas, painter->view, &painter->colours, region);
        return;
    }
    nb_colours_look_up(&painter->colours, region, &entry);
    if (entry != NB_NO_ENTRY)
        nb_fill_polygon(painter->canvas, painter->view, (NbPoint *)painter->corners->data,
                        painter->corners->len, &painter->colours.entries[entry].fill);
}

static void outline_region(NbPainter *painter, const GstNbResult *region)
{
    const int label = gst_nb_result_get_label(region);
    const NbArgb colour = nb_argb(painter->colours.label_rgbs[1 + label], 1);

    if (!painter->colours.chosen[1 + label])
        return;
    if (painter->corners->len)
        nb_outline_polygon(painter->canvas, painter->view, (NbPoint *)painter->corners->data,
                           painter->corners->len, painter->line_width + 0.5, colour);
    else
        nb_canvas_outline(painter->canvas, get_bounds(painter, region), painter->line_width,
                          colour);
}

static void tag_region(NbPainter *painter, const GstNbResult *region)
{
    const int label = gst_nb_result_get_label(region);
    const char *name = gst_nb_result_get_name(region);
    NbRect bounds = get_bounds(painter, region);
    NbPoint foot = {bounds.x, bounds.y};

    if (!painter->colours.chosen[1 + label])
        return;
    for (guint i = 0; i < painter->corners->len; i++) {
        NbPoint corner = g_array_index(painter->corners, NbPoint, i);

        if (i == 0 || corner.x + 4 * corner.y < foot.x + 4 * foot.y)
            foot = corner;
    }

    g_autofree char *text = g_strconcat(name ? name : "", name && *name ? ": " : "",
                                        gst_nb_result_get_label_name(region, label), NULL);

    nb_draw_tag(painter->panels, (int)CLAMP(foot.x, bounds.x, bounds.x + bounds.width),
                (int)CLAMP(foot.y, bounds.y, bounds.y + bounds.height), text,
                painter->colours.label_rgbs[1 + label]);
}

/* Converting and scaling strip a region of its parameters, so one that has none may be ours. */
static gboolean may_be_patch(GstVideoRegionOfInterestMeta *roi)
{
    return !roi->params || gst_video_region_of_interest_meta_get_param(roi, NB_PATCH_PARAM);
}

/* The regions that nbregions has made of this result's classes. */
static void draw_patches(NbPainter *painter, GstBuffer *buffer, const GstNbResult *result)
{
    GstVideoRegionOfInterestMeta *roi;
    gpointer state = NULL;
    guint n_tags = 0;

    while ((roi = (GstVideoRegionOfInterestMeta *)gst_buffer_iterate_meta_filtered(
                buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
        const char *name = g_quark_to_string(roi->roi_type);
        NbRect rect = {painter->view.x + (int)roi->x, painter->view.y + (int)roi->y, (int)roi->w,
                       (int)roi->h};

        if (!name || !may_be_patch(roi))
            continue;

        int label = gst_nb_result_find_label(result, name);

        if (label == GST_NB_LABEL_SKIPPED || !painter->colours.chosen[1 + label] ||
            !is_in_view(painter, rect))
            continue;

        guint32 rgb = painter->colours.label_rgbs[1 + label];

        nb_canvas_outline(painter->canvas, rect, painter->line_width, nb_argb(rgb, 1));
        if (n_tags++ < MAX_TAGS)
            nb_draw_tag(painter->panels, rect.x, rect.y, name, rgb);
    }
}

/* FALSE if the result is to be drawn by tiles. */
static gboolean tint_by_edges(NbPainter *painter, const GstVideoFrame *frame, GstNbResult *result)
{
    const NbColourTable *colours = &painter->colours;
    const NbRect view = painter->view;
    NbMaskValues values = {.skipped = NB_NO_CLASS};
    NbPicture picture;

    if (colours->show != NB_SHOW_CLASSES || !nb_picture_from_video_frame(&picture, frame, NULL))
        return FALSE;
    for (guint i = 0; i < colours->n_entries; i++) {
        const guint index = (i + 1) % colours->n_entries; /* Unknown's entry is the last. */

        values.labels[index] =
            colours->chosen[index] && !colours->entries[i].hollow ? i : NB_NO_CLASS;
    }
    g_byte_array_set_size(painter->entries, (guint)view.width * view.height);
    const NbByteMap map = {painter->entries->data, view.width, view.width, view.height};

    nb_masker_run(painter->masker, result, &picture, &values, FALSE, &map);
    nb_paint_pixels(painter->canvas, view, colours, &map);
    return TRUE;
}

static void draw_result(NbPainter *painter, const GstVideoFrame *frame, GstNbResult *result,
                        gboolean edges)
{
    if (!edges || !tint_by_edges(painter, frame, result)) {
        nb_paint_tiles(painter->canvas, painter->view, &painter->colours, result);
        draw_each_region(painter, result, tint_region);
    }
    draw_each_region(painter, result, outline_region);
    if (gst_nb_result_get_n_regions(result) <= MAX_TAGS)
        draw_each_region(painter, result, tag_region);
    if (!gst_nb_result_has_regions(result))
        draw_patches(painter, frame->buffer, result);
}

static void draw_legend(NbPainter *painter)
{
    NbLegendRow rows[G_N_ELEMENTS(painter->colours.entries)];
    guint n_rows = 0;

    for (guint i = 0; i < painter->colours.n_entries; i++) {
        const NbColourEntry *entry = &painter->colours.entries[i];

        if (entry->listed)
            rows[n_rows++] =
                (NbLegendRow){entry->name, entry->rgb, entry->share, .hollow = entry->hollow};
    }
    nb_draw_legend(painter->panels, rows, n_rows);
}

/* The legend while teaching: every class that can be picked, taught or not. */
static void draw_teaching_legend(NbPainter *painter, const NbTeachMarks *marks,
                                 const GstNbResult *result)
{
    NbLegendRow rows[NB_MAX_CLASSES];
    guint n = 0;

    for (; marks->classes[n]; n++) {
        int label =
            result ? gst_nb_result_find_label(result, marks->classes[n]) : GST_NB_LABEL_SKIPPED;

        rows[n] = (NbLegendRow){
            .name = marks->classes[n],
            .rgb = painter->colours.palette[n],
            .share = label < 0 ? -1 : gst_nb_result_get_coverage(result, label),
            .digit = "1234567890"[MIN(n, 10)],
            .chosen = n == marks->chosen,
        };
    }
    nb_draw_legend(painter->panels, rows, n);
}

static NbRect place_mark(const NbPainter *painter, const NbTeachMarks *marks, NbRect rect)
{
    double across = (double)painter->view.width / marks->width;
    double down = (double)painter->view.height / marks->height;

    return (NbRect){painter->view.x + (int)(rect.x * across),
                    painter->view.y + (int)(rect.y * down), (int)(rect.width * across),
                    (int)(rect.height * down)};
}

/* Between a dark and a white line, so that it shows on its own class's tint. */
static void outline_mark(const NbPainter *painter, NbRect rect, guint32 rgb)
{
    const int line = painter->line_width, thin = line / 2;

    for (int i = 0; i < 2; i++) {
        int out = (2 - i) * thin;
        NbRect around = {rect.x - out, rect.y - out, rect.width + 2 * out, rect.height + 2 * out};

        nb_canvas_outline(painter->canvas, around, thin, i ? WHITE : SHADOW);
    }
    nb_canvas_outline(painter->canvas, rect, line, nb_argb(rgb, 1));
}

static void draw_marks(NbPainter *painter, const NbTeachMarks *marks)
{
    for (guint i = 0; i < marks->n_examples; i++) {
        const NbTeachMark *mark = &marks->examples[i];

        outline_mark(painter, place_mark(painter, marks, mark->rect),
                     painter->colours.palette[mark->label]);
    }
    if (marks->drag.width > 0) {
        NbRect rect = place_mark(painter, marks, marks->drag);
        guint32 rgb = painter->colours.palette[marks->chosen];

        nb_canvas_fill(painter->canvas, rect, nb_argb(rgb, 0.35));
        outline_mark(painter, rect, rgb);
        nb_draw_tag(painter->panels, rect.x, rect.y - painter->line_width,
                    marks->classes[marks->chosen], rgb);
    }
}

static void draw_help(const NbPainter *painter, const NbTeachMarks *marks)
{
    const NbHint hints[] = {
        {"1-9", "class"}, {"Drag", "teach"},
        {"U", "undo"},    {"Space", marks->paused ? "play" : "pause"},
        {"S", "save"},    {"H", "help"},
        {"Q", "quit"},
    };

    nb_draw_help(painter->panels, marks->status, hints, marks->help ? G_N_ELEMENTS(hints) : 0);
}

/* While teaching, a class keeps its colour from before its first example; but the result may be
 * another model's, whose classes are not among those being taught. */
static const char *const *get_palette_classes(const GstNbResult *result, const NbTeachMarks *marks)
{
    const char *const *classes = gst_nb_result_get_classes(result);

    for (const char *const *name = classes; *name; name++) {
        if (!marks || nb_class_index(marks->classes, *name) < 0)
            return classes;
    }
    return (const char *const *)marks->classes;
}

void nb_painter_draw(NbPainter *painter, GstVideoFrame *frame, NbRect view, GstNbResult *result,
                     const NbTeachMarks *marks, const NbOverlayStyle *style)
{
    painter->view = view;
    painter->line_width = GST_ROUND_UP_2(nb_panels_begin(painter->panels, view) / 7);
    nb_canvas_begin(painter->canvas, frame, view);

    if (result) {
        nb_colours_set_palette(&painter->colours, get_palette_classes(result, marks), style->picks,
                               painter->grey);
        nb_colours_fill(&painter->colours, painter->canvas, result, style);
        draw_result(painter, frame, result, style->edges);
    }
    if (marks) {
        nb_colours_set_palette(&painter->colours, (const char *const *)marks->classes, style->picks,
                               painter->grey);
        draw_marks(painter, marks);
        draw_help(painter, marks);
    }
    if (style->legend && marks)
        draw_teaching_legend(painter, marks, result);
    else if (style->legend)
        draw_legend(painter);
}
