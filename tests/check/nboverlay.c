/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nboverlay: what it draws, where, and in which pixel formats. */
#include "helpers.h"

#include "base/error.h"
#include "meta/private.h"
#include "video/palette.h"
#include "video/picture.h"

#include <stdlib.h>
#include <string.h>

#define GREY 0x808080
/* The colours that the manual gives for grass, road and sky. */
#define GRASS 0x3fcf4a
#define ROAD 0x9a5cf5
#define SKY 0x8fd3ff

/* A drawn frame, read back through GStreamer's own converter. */
typedef struct Drawn {
    int width, height;
    guint32 *pixels;
} Drawn;

static void clear_drawn(Drawn *drawn)
{
    g_free(drawn->pixels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Drawn, clear_drawn)

static GstVideoInfo make_info(GstVideoFormat format, int width, int height)
{
    GstVideoInfo info;

    gst_video_info_set_format(&info, format, width, height);
    return info;
}

static GstVideoFormat get_format(guint index)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(NB_VIDEO_CAPS);
    const GValue *formats = gst_structure_get_value(gst_caps_get_structure(caps, 0), "format");

    return gst_video_format_from_string(
        g_value_get_string(gst_value_list_get_value(formats, index)));
}

static GstBuffer *convert(GstBuffer *buffer, const GstVideoInfo *from, const GstVideoInfo *to)
{
    GstBuffer *converted = gst_buffer_new_allocate(NULL, to->size, NULL);
    GstVideoConverter *converter = gst_video_converter_new(from, to, NULL);
    GstVideoFrame in, out;

    g_assert_true(gst_video_frame_map(&in, from, buffer, GST_MAP_READ));
    g_assert_true(gst_video_frame_map(&out, to, converted, GST_MAP_WRITE));
    gst_video_converter_frame(converter, &in, &out);
    gst_video_frame_unmap(&in);
    gst_video_frame_unmap(&out);
    gst_video_converter_free(converter);
    return converted;
}

static GstBuffer *grey_frame(const GstVideoInfo *info)
{
    const GstVideoInfo rgb = make_info(GST_VIDEO_FORMAT_BGRx, info->width, info->height);
    g_autoptr(GstBuffer) buffer = gst_buffer_new_allocate(NULL, rgb.size, NULL);

    gst_buffer_memset(buffer, 0, GREY & 0xff, rgb.size);
    return convert(buffer, &rgb, info);
}

/* Takes the buffer. */
static Drawn draw_on(const char *line, const GstVideoInfo *info, GstBuffer *buffer)
{
    g_autoptr(GstHarness) harness = nb_test_harness("%s", line);
    GstVideoInfo out;

    nb_test_set_info(harness, info);
    g_autoptr(GstBuffer) drawn = gst_harness_push_and_pull(harness, buffer);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);

    g_assert_true(gst_video_info_from_caps(&out, caps));

    const GstVideoInfo rgb = make_info(GST_VIDEO_FORMAT_BGRx, out.width, out.height);
    g_autoptr(GstBuffer) converted = convert(drawn, &out, &rgb);
    Drawn result = {out.width, out.height, g_malloc(rgb.size)};

    gst_buffer_extract(converted, 0, result.pixels, rgb.size);
    return result;
}

/* Takes the result. */
static Drawn draw(const char *line, GstVideoFormat format, GstNbResult *result)
{
    int width, height;

    gst_nb_result_get_frame_size(result, &width, &height);

    const GstVideoInfo info = make_info(format, width, height);
    GstBuffer *buffer = grey_frame(&info);

    gst_buffer_add_nb_result(buffer, result);
    gst_nb_result_unref(result);
    return draw_on(line, &info, buffer);
}

static guint32 pixel(const Drawn *drawn, int x, int y)
{
    return GUINT32_FROM_LE(drawn->pixels[y * drawn->width + x]) & 0xffffff;
}

/* How far the pixel is from `rgb` laid on grey, in the channel that differs most. */
static int distance(const Drawn *drawn, int x, int y, guint32 rgb, double opacity)
{
    int most = 0;

    for (int shift = 0; shift < 24; shift += 8) {
        double expected = (rgb >> shift & 0xff) * opacity + (GREY & 0xff) * (1 - opacity);

        most = MAX(most, abs((int)(pixel(drawn, x, y) >> shift & 0xff) - (int)expected));
    }
    return most;
}

#define assert_tint(drawn, x, y, rgb, opacity)                                                     \
    g_assert_cmpint(distance(drawn, x, y, rgb, opacity), <=, 5)
#define assert_plain(drawn, x, y) assert_tint(drawn, x, y, GREY, 0)

static int count_drawn(const Drawn *drawn)
{
    int n = 0;

    for (int i = 0; i < drawn->width * drawn->height; i++)
        n += pixel(drawn, i % drawn->width, i / drawn->width) != GREY;
    return n;
}

/* Every sample has `label`; odd ones are unsure, and the second device's. */
static GstNbResult *make_result(const char *name, NbResultShape shape, gint16 label)
{
    g_autoptr(NbResultInfo) info = nb_result_info_new("test", "yard", (const char *[]){name, NULL},
                                                      (const char *[]){"cpu", "opencl:0", NULL});
    GstNbResult *result = nb_result_new(info, &shape, &(NbStamp){0});
    gint16 *labels = result->part->planes[NB_PLANE_LABELS];
    float *confidences = result->part->planes[NB_PLANE_CONFIDENCES];
    guint8 *devices = result->part->planes[NB_PLANE_DEVICES];
    gsize n = 0;

    for (guint i = 0; i <= result->n_regions; i++)
        n += nb_part_n_samples(&result->part[i]);
    for (gsize i = 0; i < n; i++) {
        labels[i] = label;
        confidences[i] = i % 2 ? 0.4F : 1;
        devices[i] = i % 2;
    }
    nb_result_sum_up(result, NULL);
    return result;
}

static void test_tints_tiles_in_every_format(void)
{
    for (NbFormat f = 0; f < NB_N_FORMATS; f++) {
        GstVideoFormat format = get_format(f);
        g_auto(Drawn) drawn =
            draw("nboverlay opacity=0.5 legend=false", format, nb_test_result("ab?/c.a", 0));

        g_test_message("%s", gst_video_format_to_string(format));
        assert_plain(&drawn, 40, 8);
        assert_plain(&drawn, 24, 24);
        if (GST_VIDEO_FORMAT_INFO_IS_GRAY(gst_video_format_get_info(format))) {
            assert_tint(&drawn, 8, 8, 0xffffff, 0.5);
            assert_tint(&drawn, 8, 24, 0x000000, 0.5);
            continue;
        }
        assert_tint(&drawn, 8, 8, GRASS, 0.5);
        assert_tint(&drawn, 24, 8, ROAD, 0.5);
        assert_tint(&drawn, 8, 24, SKY, 0.5);
        assert_tint(&drawn, 47, 31, GRASS, 0.5);
    }
}

static void test_draws_the_same_legend_in_every_format_at_an_odd_size(void)
{
    const NbResultShape shape = {.width = 321, .height = 243, .tile_size = 32};
    g_auto(Drawn) reference =
        draw("nboverlay", GST_VIDEO_FORMAT_BGRx, make_result("grass", shape, 0));

    g_assert_cmpint(distance(&reference, 14, 12, GRASS, 0.4), >, 60);
    for (NbFormat f = 0; f < NB_N_FORMATS; f++) {
        GstVideoFormat format = get_format(f);
        g_auto(Drawn) drawn = draw("nboverlay", format, make_result("grass", shape, 0));
        int n_wrong = 0;

        if (GST_VIDEO_FORMAT_INFO_IS_GRAY(gst_video_format_get_info(format)))
            continue;
        for (int y = 0; y < shape.height; y++) {
            for (int x = 0; x < shape.width; x++)
                n_wrong += distance(&drawn, x, y, pixel(&reference, x, y), 1) > 48;
        }
        g_test_message("%s", gst_video_format_to_string(format));
        g_assert_cmpint(n_wrong, <, 60); /* Subsampled colour bleeds at the swatch's edge. */
        assert_tint(&drawn, 320, 242, GRASS, 0.4);
    }
}

static void test_lines_the_borders_between_classes(void)
{
    g_auto(Drawn) drawn =
        draw("nboverlay opacity=0.25", GST_VIDEO_FORMAT_RGB, nb_test_result("aab/aaa", 0));

    assert_tint(&drawn, 15, 8, GRASS, 0.25);
    assert_tint(&drawn, 31, 8, GRASS, 0.5);
    assert_tint(&drawn, 32, 8, ROAD, 0.5);
    assert_tint(&drawn, 31, 16, GRASS, 0.5);
    assert_tint(&drawn, 31, 18, GRASS, 0.25);
}

static void test_draws_only_chosen_classes(void)
{
    g_auto(Drawn) drawn = draw("nboverlay opacity=1 classes=\"road, unknown\"",
                               GST_VIDEO_FORMAT_RGBA, nb_test_result("ab?", 0));

    assert_plain(&drawn, 8, 8);
    assert_tint(&drawn, 24, 8, ROAD, 1);
    assert_tint(&drawn, 40, 8, 0xffffff, 1);
}

static void test_leaves_the_picture_with_nothing_to_draw(void)
{
    g_auto(Drawn) clear =
        draw("nboverlay opacity=0 legend=false", GST_VIDEO_FORMAT_RGB, nb_test_result("ab/c?", 0));
    g_auto(Drawn) other =
        draw("nboverlay result-id=other", GST_VIDEO_FORMAT_RGB, nb_test_result("ab/c?", 0));

    g_assert_cmpint(count_drawn(&clear), ==, 0);
    g_assert_cmpint(count_drawn(&other), ==, 0);
}

static void test_shows_confidence_and_devices(void)
{
    const NbResultShape shape = {.width = 32, .height = 16, .tile_size = 16};
    g_auto(Drawn) sure = draw("nboverlay opacity=1 show=confidence", GST_VIDEO_FORMAT_RGB,
                              make_result("grass", shape, 0));
    g_auto(Drawn) devices = draw("nboverlay opacity=1 show=devices", GST_VIDEO_FORMAT_RGB,
                                 make_result("grass", shape, 0));

    assert_tint(&sure, 8, 8, 0x2166e0, 1);
    assert_tint(&sure, 24, 8, 0xe8192c, 1);
    assert_tint(&devices, 8, 8, 0x1f6bff, 1);
    assert_tint(&devices, 24, 8, 0xff8f1f, 1);
}

static void test_follows_scaling(void)
{
    g_auto(Drawn) drawn = draw("videoscale ! video/x-raw,width=96,height=48 ! nboverlay opacity=1",
                               GST_VIDEO_FORMAT_RGBx, nb_test_result("ab/?c", 0));

    assert_tint(&drawn, 47, 23, GRASS, 1);
    assert_tint(&drawn, 48, 23, ROAD, 1);
    assert_plain(&drawn, 47, 24);
    assert_tint(&drawn, 95, 47, SKY, 1);
}

static Drawn draw_mapped(NbAffine map, int width, int height)
{
    g_autoptr(GstNbResult) result = nb_test_result("ab?/c??", 0);
    GstNbResult *view = nb_result_new_view(result);

    view->map = map;
    view->frame_width = width;
    view->frame_height = height;
    return draw("nboverlay opacity=1", GST_VIDEO_FORMAT_RGB, view);
}

static void test_follows_turns(void)
{
    g_auto(Drawn) clockwise = draw_mapped((NbAffine){.xy = -1, .yx = 1, .x0 = 32}, 32, 48);
    g_auto(Drawn) sheared = draw_mapped((NbAffine){.xx = 1, .xy = 1, .yy = 1}, 80, 32);

    assert_tint(&clockwise, 24, 8, GRASS, 1);
    assert_tint(&clockwise, 24, 24, ROAD, 1);
    assert_tint(&clockwise, 8, 8, SKY, 1);
    assert_plain(&clockwise, 8, 24);
    assert_tint(&sheared, 32, 24, SKY, 1);
    assert_plain(&sheared, 8, 24);
}

static void test_stays_inside_the_crop(void)
{
    const GstVideoInfo info = make_info(GST_VIDEO_FORMAT_RGB, 48, 32);
    g_autoptr(GstNbResult) result = nb_test_result("abc/abc", 0);
    GstBuffer *buffer = grey_frame(&info);

    gst_buffer_add_nb_result(buffer, result);

    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);

    *crop = (GstVideoCropMeta){crop->meta, 11, 5, 20, 9};

    g_auto(Drawn) drawn = draw_on("nboverlay opacity=1", &info, buffer);

    g_assert_cmpint(count_drawn(&drawn), ==, 180);
    assert_tint(&drawn, 15, 5, GRASS, 1);
    assert_tint(&drawn, 16, 13, ROAD, 1);
}

static void test_leaves_a_shared_frame_as_it_was(void)
{
    const GstVideoInfo info = make_info(GST_VIDEO_FORMAT_RGB, 16, 16);
    g_autoptr(GstNbResult) result = nb_test_result("a", 0);
    g_autoptr(GstBuffer) buffer = grey_frame(&info);

    gst_buffer_add_nb_result(buffer, result);

    g_auto(Drawn) drawn = draw_on("nboverlay", &info, gst_buffer_ref(buffer));

    assert_tint(&drawn, 0, 0, GRASS, 0.4);
    g_assert_cmpint(gst_buffer_memcmp(buffer, 0, "\x80\x80\x80", 3), ==, 0);
}

static void test_outlines_and_tags_regions(void)
{
    NbPoint diamond[] = {{200, 60}, {240, 100}, {200, 140}, {160, 100}};
    const NbRegion regions[] = {{"gate", .rect = {20, 60, 80, 80}},
                                {"bay", {160, 60, 80, 80}, 4, .corners = diamond},
                                {.name = "outside"}};
    const NbResultShape shape = {256, 160, 0, TRUE, regions, G_N_ELEMENTS(regions), 0};
    g_auto(Drawn) drawn =
        draw("nboverlay legend=false", GST_VIDEO_FORMAT_RGB, make_result("grass", shape, 0));

    assert_tint(&drawn, 20, 100, GRASS, 1);
    assert_tint(&drawn, 60, 100, GRASS, 0.4);
    assert_tint(&drawn, 21, 55, GRASS, 0.92);
    assert_tint(&drawn, 200, 100, GRASS, 0.4);
    assert_tint(&drawn, 179, 119, GRASS, 1);
    assert_plain(&drawn, 165, 135);

    g_auto(Drawn) deep =
        draw("nboverlay", GST_VIDEO_FORMAT_P010_10LE, make_result("grass", shape, 0));

    g_assert_cmpint(distance(&deep, 180, 120, GRASS, 1), <, 32);
    assert_tint(&deep, 200, 100, GRASS, 0.4);
}

static void test_outlines_patches_also_after_scaling(void)
{
    g_auto(Drawn) drawn = draw("nbregions classes=road ! videoscale ! "
                               "video/x-raw,width=96,height=96 ! nboverlay opacity=0",
                               GST_VIDEO_FORMAT_RGB, nb_test_result("aaa/aba/aaa", 0));

    assert_tint(&drawn, 32, 48, ROAD, 1);
    assert_tint(&drawn, 63, 48, ROAD, 1);
    assert_plain(&drawn, 48, 48);
}

static int count_legend(const char *name)
{
    const NbResultShape shape = {.width = 640, .height = 240, .tile_size = 32};
    g_auto(Drawn) drawn =
        draw("nboverlay opacity=0", GST_VIDEO_FORMAT_RGB, make_result(name, shape, 0));

    return count_drawn(&drawn);
}

static void test_names_stay_text(void)
{
    g_autofree char *endless = g_strnfill(1000, 'W');

    g_assert_cmpint(count_legend("<i>x</i> & %s"), >, count_legend("x & %s") + 400);
    g_assert_cmpint(count_legend("ঘাস عشب"), >, count_legend("x"));
    g_assert_cmpint(count_legend(endless), <, 640 * 240 / 8);
}

static void test_all_classes_get_different_colours(void)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    const char *names[NB_MAX_CLASSES] = {"lawn", "Grass", "SeaLake", "trees"};
    guint32 colours[NB_MAX_CLASSES];

    for (guint i = 4; i < NB_MAX_CLASSES; i++)
        names[i] = "other";
    nb_palette_fill(names, NB_MAX_CLASSES, NULL, colours);
    for (guint i = 0; i < NB_MAX_CLASSES; i++)
        g_assert_true(colours[i] && g_hash_table_add(seen, &colours[i]));
    g_assert_cmphex(colours[0], ==, GRASS);
    g_assert_cmphex(colours[2], ==, 0x1b2a9b);
    g_assert_cmphex(colours[3], ==, 0x0b7a4b);
}

static void test_draws_the_colours_that_were_picked(void)
{
    /* Sky takes the colour that grass would have had. */
    g_auto(Drawn) drawn =
        draw("nboverlay opacity=1 legend=false colours=\"road=#000, sky = 3FCF4A,unknown=#f0a\"",
             GST_VIDEO_FORMAT_RGBA, nb_test_result("abc?", 0));

    assert_tint(&drawn, 24, 8, 0x000000, 1);
    assert_tint(&drawn, 40, 8, GRASS, 1);
    assert_tint(&drawn, 56, 8, 0xff00aa, 1);
    g_assert_cmphex(pixel(&drawn, 8, 8), !=, GRASS);
}

static void test_refuses_malformed_colours(void)
{
    static char *const wrong[] = {"grass",       "=#fff",      "grass=",      "grass=#12",
                                  "grass=#1234", "grass=#12g", "grass=#123 x"};

    for (guint i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GstElement) overlay = gst_object_ref_sink(
            gst_element_factory_make_full("nboverlay", "colours", wrong[i], NULL));

        g_assert_cmpint(gst_element_set_state(overlay, GST_STATE_PAUSED), ==,
                        GST_STATE_CHANGE_FAILURE);
        gst_element_set_state(overlay, GST_STATE_NULL);
    }
}

static void test_all_is_every_class(void)
{
    g_auto(Drawn) drawn = draw("nboverlay opacity=1 legend=false classes=all",
                               GST_VIDEO_FORMAT_RGBA, nb_test_result("ab?", 0));

    assert_tint(&drawn, 8, 8, GRASS, 1);
    assert_tint(&drawn, 24, 8, ROAD, 1);
    assert_plain(&drawn, 40, 8);
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    nb_test_add(test_tints_tiles_in_every_format);
    nb_test_add(test_draws_the_same_legend_in_every_format_at_an_odd_size);
    nb_test_add(test_lines_the_borders_between_classes);
    nb_test_add(test_draws_only_chosen_classes);
    nb_test_add(test_leaves_the_picture_with_nothing_to_draw);
    nb_test_add(test_shows_confidence_and_devices);
    nb_test_add(test_follows_scaling);
    nb_test_add(test_follows_turns);
    nb_test_add(test_stays_inside_the_crop);
    nb_test_add(test_leaves_a_shared_frame_as_it_was);
    nb_test_add(test_outlines_and_tags_regions);
    nb_test_add(test_names_stay_text);
    nb_test_add(test_all_classes_get_different_colours);
    nb_test_add(test_draws_the_colours_that_were_picked);
    nb_test_add(test_refuses_malformed_colours);
    nb_test_add(test_all_is_every_class);
    nb_test_add(test_outlines_patches_also_after_scaling);
    return nb_test_run();
}
