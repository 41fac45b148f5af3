/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where regions come to lie, which tiles a polygon holds, and what warping gives. */
#include "engine/regions.h"

#include <string.h>

#define SIDE 100

static const NbRecipe tiles = {.scope = NB_SCOPE_TILES, .tile_size = 16};
static const NbRecipe whole = {.scope = NB_SCOPE_WHOLE, .tile_size = 16};

static void assert_rect(NbRect rect, NbRect expected)
{
    g_assert_cmpmem(&rect, sizeof rect, &expected, sizeof expected);
}

static void assert_wanted(const NbRegion *region, const char *expected)
{
    g_autoptr(NbLayout) layout = nb_layout_new(region, 1, SIDE, SIDE, &tiles, 0);
    g_autoptr(GString) map = g_string_new(NULL);

    for (gsize i = 0; i < layout->n_samples; i++) {
        if (i > 0 && i % layout->places->columns == 0)
            g_string_append_c(map, '/');
        g_string_append_c(map, layout->places->wanted[i] ? '#' : '.');
    }
    g_assert_cmpstr(map->str, ==, expected);
}

/* Luma is x + y; Cb is x, and Cr is y. */
static NbImage *new_ramp(void)
{
    NbImage *image = nb_image_new(SIDE, SIDE);

    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            image->luma[y * image->stride + x] = x + y;
            image->chroma[y / 2 * image->stride + x] = (x % 2 ? y : x) & ~1;
        }
    }
    return image;
}

static void test_rectangles_are_clipped_or_dropped(void)
{
    const NbRegion regions[] = {
        {.rect = {-10, 5, 30, 20}}, {.rect = {SIDE, 0, 10, 10}}, {.rect = {90, 90, 500, 4}}};
    g_autoptr(NbLayout) layout = nb_layout_new(regions, 3, SIDE, SIDE, &tiles, 0);

    g_assert_cmpuint(layout->n_places, ==, 2);
    assert_rect(layout->places[0].rect, (NbRect){0, 4, 20, 21});
    assert_rect(layout->places[1].rect, (NbRect){90, 90, 10, 4});
    g_assert_cmpuint(layout->places[1].region, ==, 2);
    g_assert_cmpuint(layout->places[1].first_sample, ==, 4);
    g_assert_cmpuint(layout->n_samples, ==, 5);
}

static void test_a_polygon_holds_tile_centres(void)
{
    NbPoint triangle[] = {{0, 0}, {64, 0}, {0, 48}};
    NbPoint arch[] = {{0, 0}, {48, 0}, {48, 32}, {32, 32}, {32, 16}, {16, 16}, {16, 32}, {0, 32}};
    NbPoint thin[] = {{0, 0}, {2, 0}, {32, 12}, {32, 13}};
    NbPoint outside[] = {{-50, 10}, {10, -50}, {-50, -50}};

    assert_wanted(&(NbRegion){.rect = {0, 0, 64, 48}, .n_corners = 3, .corners = triangle},
                  "###./##../#...");
    assert_wanted(&(NbRegion){.rect = {0, 0, 48, 32}, .n_corners = 8, .corners = arch}, "###/#.#");
    assert_wanted(&(NbRegion){.rect = {0, 0, 32, 13}, .n_corners = 4, .corners = thin}, ".#");
    assert_wanted(&(NbRegion){.rect = {-50, -50, 60, 60}, .n_corners = 3, .corners = outside}, "");
}

static void test_upright_corners_in_any_order_are_the_rectangle(void)
{
    const NbPoint corners[] = {{10, 20}, {50, 20}, {50, 44}, {10, 44}};
    g_autoptr(NbImage) ramp = new_ramp();

    for (int order = 0; order < 8; order++) {
        NbPoint given[4];

        for (int i = 0; i < 4; i++)
            given[i] = corners[(order + (order < 4 ? i : 4 - i)) % 4];
        g_autoptr(NbImage) cut =
            nb_region_cut(&(NbRegion){.rect = {10, 20, 40, 24}, .n_corners = 4, .corners = given},
                          &ramp->picture);

        g_assert_cmpint(cut->picture.height, ==, 24);
        for (int y = 0; y < 24; y++) {
            g_assert_cmpmem(cut->luma + y * cut->stride, cut->picture.width,
                            ramp->luma + (20 + y) * ramp->stride + 10, 40);
            g_assert_cmpmem(cut->chroma + y / 2 * cut->stride, 40,
                            ramp->chroma + (20 + y) / 2 * ramp->stride + 10, 40);
        }
    }
}

static void test_warping_undoes_perspective(void)
{
    NbPoint corners[] = {{40, 10}, {60, 10}, {80, 90}, {20, 90}};
    const NbRegion region = {.rect = {20, 10, 60, 80}, .n_corners = 4, .corners = corners};
    g_autoptr(NbImage) ramp = new_ramp();
    g_autoptr(NbLayout) layout = nb_layout_new(&region, 1, SIDE, SIDE, &whole, 0);
    const NbInput *input = nb_layout_input(layout, &ramp->picture);
    const NbPicture *warped = &input->pictures[input->areas->picture];

    assert_rect(input->areas->rect, (NbRect){0, 0, 40, 82});
    /* The middle of the result is where the diagonals cross, at (50, 30). */
    const guint8 *middle = warped->planes[1] + 20 * warped->strides[1] + 20;

    g_assert_cmpfloat_with_epsilon(middle[0], 50, 1.5);
    g_assert_cmpfloat_with_epsilon(middle[1], 29, 1.5);
}

static void test_scope_whole_needs_four_corners(void)
{
    NbPoint corners[] = {{0, 0}, {64, 0}, {0, 48}};
    const NbRegion region = {.name = "bay", .n_corners = 3, .corners = corners, .line = 7};
    g_autoptr(GError) error = NULL;

    g_assert_true(nb_regions_check(&region, 1, &tiles, "f", NULL));
    g_assert_false(nb_regions_check(&region, 1, &whole, "f", &error));
    g_assert_true(g_str_has_prefix(error->message, "f:7: the polygon \"bay\" has 3 corners"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/layout/clipped-or-dropped", test_rectangles_are_clipped_or_dropped);
    g_test_add_func("/layout/polygon-holds-tile-centres", test_a_polygon_holds_tile_centres);
    g_test_add_func("/layout/corners-in-any-order",
                    test_upright_corners_in_any_order_are_the_rectangle);
    g_test_add_func("/layout/warping-undoes-perspective", test_warping_undoes_perspective);
    g_test_add_func("/layout/whole-needs-four-corners", test_scope_whole_needs_four_corners);
    return g_test_run();
}
