/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbmask: its matte by tiles and by edges, over time, and in each format. */
#include "running.h"

#include "video/picture.h"

#include <math.h>
#include <string.h>

#define GREY " ! capsfilter caps=video/x-raw,format=GRAY8"
#define SIDE (12 * NB_TEST_TILE)
#define GRASS_LUMA 60
#define ROAD_LUMA 170

typedef struct Matte {
    guint8 at[SIDE][SIDE];
} Matte;

/* How far a pixel of a scene lies inside the grass; less than 0 on the road. */
typedef double Scene(int x, int y);

static double disc(int x, int y)
{
    return 61 - hypot(x - 91, y - 99);
}

static double moved_disc(int x, int y)
{
    return disc(x - 27, y);
}

/* No tile is mostly the post. */
static double road_with_post(int x, int y)
{
    return MAX(y - 127.5, 3 - fabs(x - 86.5));
}

static GstVideoInfo make_info(GstVideoFormat format, int width, int height)
{
    GstVideoInfo info;

    gst_video_info_set_format(&info, format, width, height);
    return info;
}

/* Each tile has the label of its middle; but the one at `flipped`, if not 0, has the other. */
static GstBuffer *make_frame(Scene *scene, guint number, int flipped)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(number);
    g_autoptr(GString) map = g_string_new(NULL);
    guint8 *pixels = g_malloc(sizeof(Matte));

    for (int i = 0; i < SIDE * SIDE; i++)
        pixels[i] = (scene(i % SIDE, i / SIDE) > 0 ? GRASS_LUMA : ROAD_LUMA) +
                    g_rand_int_range(random, -3, 4);
    for (int tile = 0, y = NB_TEST_TILE / 2; y < SIDE; y += NB_TEST_TILE) {
        for (int x = NB_TEST_TILE / 2; x < SIDE; x += NB_TEST_TILE, tile++)
            g_string_append_c(map, (scene(x + 3, y) > 0) != (tile && tile == flipped) ? 'a' : 'b');
        g_string_append(map, y + NB_TEST_TILE < SIDE ? "/" : "");
    }
    g_autoptr(GstNbResult) result = nb_test_result(map->str, number);
    GstBuffer *buffer = gst_buffer_new_wrapped(pixels, sizeof(Matte));

    gst_buffer_add_nb_result(buffer, result);
    return buffer;
}

static GstHarness *start(const char *line)
{
    GstHarness *harness = nb_test_harness("%s" GREY, line);
    const GstVideoInfo info = make_info(GST_VIDEO_FORMAT_GRAY8, SIDE, SIDE);

    nb_test_set_info(harness, &info);
    return harness;
}

/* Takes the buffer. */
static Matte push(GstHarness *harness, GstBuffer *buffer)
{
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(harness, buffer);
    Matte matte;

    g_assert_cmpuint(gst_buffer_extract(out, 0, &matte, sizeof matte), ==, sizeof matte);
    return matte;
}

static Matte make_matte(const char *line, Scene *scene)
{
    g_autoptr(GstHarness) harness = start(line);

    return push(harness, make_frame(scene, 0, 0));
}

/* The pixels that are not firmly on their side, of those more than `margin` from the edge. */
static int count_wrong(const Matte *matte, Scene *scene, double margin)
{
    int n = 0;

    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++)
            n += fabs(scene(x, y)) > margin && abs(matte->at[y][x] - 255 * (scene(x, y) > 0)) > 64;
    }
    return n;
}

static void assert_tiles(const char *properties, const char *map, const char *expected)
{
    g_autoptr(GstHarness) harness = nb_test_harness("nbmask %s" GREY, properties);

    nb_test_set_map(harness, map);
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(harness, nb_test_labelled_frame(map, 0));

    for (gsize i = 0; i < gst_buffer_get_size(out); i++) {
        const guint8 byte = expected[i / NB_TEST_TILE % strlen(map)] == '#' ? 255 : 0;

        g_assert_cmpint(gst_buffer_memcmp(out, i, &byte, 1), ==, 0);
    }
}

static void test_chosen_classes_are_opaque(void)
{
    assert_tiles("edges=false", "abc?.", "###--");
    assert_tiles("edges=false classes=road,unknown", "abc?.", "-#-#-");
    assert_tiles("edges=false classes=road invert=true", "abc?.", "#-###");
    assert_tiles("edges=false result-id=other", "ab", "--");
    assert_tiles("edges=false result-id=other invert=true", "ab", "##");
}

static void test_edges_leave_out_tiles_that_were_not_examined(void)
{
    assert_tiles("", "aa.a", "##-#");
    assert_tiles("", "..", "--");
}

static void test_warns_of_a_class_that_the_model_lacks(void)
{
    g_autoptr(GstHarness) harness = start("nbmask classes=gras");

    push(harness, make_frame(disc, 0, 0));
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "no class \"gras\"");
}

static void test_follows_a_curved_edge(void)
{
    const Matte tiles = make_matte("nbmask classes=grass edges=false", disc);
    const Matte edges = make_matte("nbmask classes=grass", disc);

    g_assert_cmpint(count_wrong(&tiles, disc, 1), >, 500);
    g_assert_cmpint(count_wrong(&edges, disc, 1), ==, 0);
}

static void test_finds_what_is_thinner_than_a_tile(void)
{
    const Matte tiles = make_matte("nbmask classes=grass edges=false", road_with_post);
    const Matte edges = make_matte("nbmask classes=grass", road_with_post);

    for (int y = 104; y < 128; y++) {
        g_assert_cmpint(tiles.at[y][86], ==, 0);
        g_assert_cmpint(edges.at[y][86], >, 128);
        g_assert_cmpint(edges.at[y][76], <, 32);
    }
}

static void test_the_inverse_is_the_rest(void)
{
    const Matte matte = make_matte("nbmask classes=grass", disc);
    const Matte inverse = make_matte("nbmask classes=grass invert=true", disc);

    for (int i = 0; i < SIDE * SIDE; i++)
        g_assert_cmpint(abs(matte.at[i / SIDE][i % SIDE] + inverse.at[i / SIDE][i % SIDE] - 255),
                        <=, 12);
}

static double even_ground(int x, int y)
{
    return 1;
}

/* The greatest step of a pixel from one frame to the next, while a label comes and goes. */
static int measure_shimmer(const char *line, Scene *scene)
{
    g_autoptr(GstHarness) harness = start(line);
    Matte last = push(harness, make_frame(scene, 0, 0));
    int most = 0;

    for (guint number = 1; number < 12; number++) {
        const Matte matte = push(harness, make_frame(scene, number, number % 3 ? 0 : 6 * 12 + 9));

        for (int i = 0; i < SIDE * SIDE; i++)
            most = MAX(most, abs(matte.at[i / SIDE][i % SIDE] - last.at[i / SIDE][i % SIDE]));
        last = matte;
    }
    return most;
}

static void test_a_flickering_label_leaves_a_still_picture_alone(void)
{
    g_assert_cmpint(measure_shimmer("nbmask classes=grass edges=false", disc), ==, 255);
    g_assert_cmpint(measure_shimmer("nbmask classes=grass", disc), <, 48);
    g_assert_cmpint(measure_shimmer("nbmask classes=grass", even_ground), ==, 0);
}

static void test_a_class_that_is_no_longer_given_fades_out(void)
{
    g_autoptr(GstHarness) harness = nb_test_harness("nbmask classes=sky" GREY);
    guint8 alphas[40];

    nb_test_set_map(harness, "aa");
    for (guint number = 0; number < sizeof alphas; number++) {
        g_autoptr(GstNbResult) result = nb_test_result(number ? "aa" : "cc", number);
        GstBuffer *buffer = nb_test_frame("aa", number);

        gst_buffer_add_nb_result(buffer, result);
        g_autoptr(GstBuffer) out = gst_harness_push_and_pull(harness, buffer);

        gst_buffer_extract(out, 0, &alphas[number], 1);
    }
    /* Half of the share is gone after 0.35 s. */
    g_assert_cmpint(alphas[1], ==, 255);
    g_assert_cmpint(alphas[3], >, 128);
    g_assert_cmpint(alphas[4], <, 128);
    for (gsize number = 7; number < sizeof alphas; number++)
        g_assert_cmpint(alphas[number], ==, 0);
}

static void test_what_moves_leaves_no_trail(void)
{
    g_autoptr(GstHarness) harness = start("nbmask classes=grass");

    for (guint number = 0; number < 5; number++)
        push(harness, make_frame(disc, number, 0));
    const Matte matte = push(harness, make_frame(moved_disc, 5, 0));

    g_assert_cmpint(count_wrong(&matte, moved_disc, 1), ==, 0);
}

static void test_only_zones_are_opaque(void)
{
    g_autofree char *line =
        g_strdup_printf("nbclassify device=cpu model=%s zones=%s ! nbmask",
                        nb_test_model_file("yard", NB_SCOPE_TILES, "dark,grey,bright"),
                        nb_test_write("zones.csv", "name,x,y,width,height\ngate,34,20,64,48\n"));
    const Matte matte = make_matte(line, disc);

    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++)
            g_assert_cmpint(matte.at[y][x], ==, 255 * (x >= 34 && x < 98 && y >= 20 && y < 68));
    }
}

/* The first frame that comes out of a test pattern of odd size. */
static GstBuffer *run_pattern(const char *size, const char *format, const char *line)
{
    g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
        "videotestsrc num-buffers=1 pattern=smpte75 ! video/x-raw,%s,format=%s ! "
        "nbclassify device=cpu model=%s ! %s ! appsink name=sink",
        size, format, nb_test_model_file("yard", NB_SCOPE_TILES, "dark,grey,bright"), line);

    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    GstBuffer *buffer = nb_test_pull(pipeline, "sink");

    g_assert_nonnull(buffer);
    return buffer;
}

static void assert_alpha_is_matte(const char *format, const char *out_format, int width, int height)
{
    g_autofree char *size = g_strdup_printf("width=%d,height=%d", width, height);
    g_autofree char *line =
        g_strdup_printf("nbmask classes=grey ! video/x-raw,format=%s", out_format);
    g_autoptr(GstBuffer) grey = run_pattern(size, format, "nbmask classes=grey" GREY);
    g_autoptr(GstBuffer) picture = run_pattern(size, format, line);
    const GstVideoInfo info = make_info(gst_video_format_from_string(out_format), width, height);

    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            guint8 alpha;

            gst_buffer_extract(picture,
                               GST_VIDEO_INFO_COMP_OFFSET(&info, GST_VIDEO_COMP_A) +
                                   (gsize)y * GST_VIDEO_INFO_COMP_STRIDE(&info, GST_VIDEO_COMP_A) +
                                   (gsize)x * GST_VIDEO_INFO_COMP_PSTRIDE(&info, GST_VIDEO_COMP_A),
                               &alpha, 1);
            g_assert_cmpint(gst_buffer_memcmp(grey, y * GST_ROUND_UP_4(width) + x, &alpha, 1), ==,
                            0);
        }
    }
}

static void test_alpha_is_the_matte_in_every_format_and_size(void)
{
    static const char *const outs[] = {"A420", "AYUV", "BGRA", "RGBA", "ARGB", "ABGR"};
    static const int sizes[][2] = {{131, 77}, {1, 1}, {3, 40}, {50, 2}, {64, 48}};
    g_autoptr(GstCaps) caps = gst_caps_from_string(NB_VIDEO_CAPS);
    const GValue *formats = gst_structure_get_value(gst_caps_get_structure(caps, 0), "format");

    for (guint i = 0; i < gst_value_list_get_size(formats); i++)
        assert_alpha_is_matte(g_value_get_string(gst_value_list_get_value(formats, i)),
                              outs[i % G_N_ELEMENTS(outs)], sizes[i % G_N_ELEMENTS(sizes)][0],
                              sizes[i % G_N_ELEMENTS(sizes)][1]);
}

static void test_keeps_the_colours_and_the_alpha_that_was_there(void)
{
    g_autoptr(GstHarness) harness = nb_test_harness("nbmask classes=grass edges=false");
    g_autoptr(GstNbResult) result = nb_test_result("ab", 0);
    const GstVideoInfo info = make_info(GST_VIDEO_FORMAT_RGBA, 2 * NB_TEST_TILE, NB_TEST_TILE);
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, info.size, NULL);

    gst_buffer_memset(buffer, 0, 100, info.size);
    gst_buffer_add_nb_result(buffer, result);
    nb_test_set_info(harness, &info);
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(harness, buffer);
    g_autoptr(GstNbResult) passed = gst_buffer_get_nb_result(out, NULL);

    g_assert_cmpint(gst_buffer_memcmp(out, 4 * (gsize)(NB_TEST_TILE - 1),
                                      (guint8[]){100, 100, 100, 100, 100, 100, 100, 0}, 8),
                    ==, 0);
    nb_assert_map(passed, "ab");
}

static void test_threads_give_the_same_bytes(void)
{
    g_autoptr(GstBuffer) one =
        run_pattern("width=1920,height=1080", "NV12", "nbmask classes=grey n-threads=1" GREY);
    g_autoptr(GstBuffer) four =
        run_pattern("width=1920,height=1080", "NV12", "nbmask classes=grey n-threads=4" GREY);
    GstMapInfo map;

    g_assert_true(gst_buffer_map(one, &map, GST_MAP_READ));
    g_assert_cmpint(gst_buffer_memcmp(four, 0, map.data, map.size), ==, 0);
    gst_buffer_unmap(one, &map);
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    nb_test_add(test_chosen_classes_are_opaque);
    nb_test_add(test_edges_leave_out_tiles_that_were_not_examined);
    nb_test_add(test_warns_of_a_class_that_the_model_lacks);
    nb_test_add(test_follows_a_curved_edge);
    nb_test_add(test_the_inverse_is_the_rest);
    nb_test_add(test_a_flickering_label_leaves_a_still_picture_alone);
    nb_test_add(test_a_class_that_is_no_longer_given_fades_out);
    nb_test_add(test_what_moves_leaves_no_trail);
    nb_test_add(test_only_zones_are_opaque);
    nb_test_add(test_alpha_is_the_matte_in_every_format_and_size);
    nb_test_add(test_keeps_the_colours_and_the_alpha_that_was_there);
    nb_test_add(test_threads_give_the_same_bytes);
    nb_test_add(test_finds_what_is_thinner_than_a_tile);
    return nb_test_run();
}
