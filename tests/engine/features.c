/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the features are, from worked examples and from the rules that they keep. */
#include "samples.h"

#include "engine/image.h"
#include "kernels/formulas/sums.h"

#include <math.h>
#include <string.h>

#define OWN_SETS (ALL_SETS & ~(1U << NB_SET_CONTEXT | 1U << NB_SET_POSITION))

static NbRecipe recipe_of(NbScope scope, guint sets, guint columns, guint rows)
{
    return (NbRecipe){scope, 32, columns, rows, sets, .from_zero = FALSE};
}

static float *measure_area(const NbPicture *picture, NbRecipe recipe, NbRect rect)
{
    g_autoptr(NbEngine) engine = test_engine_new((NbEngineParams){.devices = "cpu"});
    const NbInput input = {picture, 1, &(NbArea){.rect = rect}, 1, 0};
    float *features =
        g_new(float, nb_input_n_samples(&input, &recipe) * nb_recipe_n_features(&recipe));

    nb_engine_measure(engine, &recipe, &input, features);
    return features;
}

static float *measure(const NbPicture *picture, NbRecipe recipe)
{
    return measure_area(picture, recipe, (NbRect){0, 0, picture->width, picture->height});
}

static NbImage *flat_image(int width, int height, int y, int cb, int cr)
{
    NbImage *image = nb_image_new(width, height);

    memset(image->luma, y, image->stride * height);
    for (ptrdiff_t i = 0; i < image->stride * ((height + 1) / 2); i++)
        image->chroma[i] = i % 2 ? cr : cb;
    return image;
}

static void assert_near(const float *features, const double *expected, gsize n, double tolerance)
{
    for (gsize i = 0; i < n; i++)
        g_assert_cmpfloat_with_epsilon(features[i], expected[i], tolerance);
}

/* Columns of 100 and 120: every difference is 20 but straight down, and halving leaves 110. */
static void test_texture_of_stripes(void)
{
    g_autoptr(NbImage) image = flat_image(32, 32, 100, 90, 160);
    const double none = log(0.25), energy = log(15.25);
    const double expected[NB_TEXTURE_FEATURES] = {
        110,
        90,
        160,
        none,
        none,
        none,
        0,
        0,
        0,
        energy,
        none,
        none,
        20 / 15.25,
        0,
        log(20.25 / 10.25),
        log(20.25) - energy,
        none,
        none,
    };
    g_autofree float *features = NULL;

    for (int i = 1; i < 32 * 32; i += 2)
        image->luma[i] = 120;
    features = measure(&image->picture, NB_RECIPE_DEFAULT);
    assert_near(features, expected, NB_TEXTURE_FEATURES, 1e-4);
}

/* Two flat halves: Y 60 and 100, Cb 120 and 140, Cr 150 and 140. */
static void test_deviations_and_correlations(void)
{
    g_autoptr(NbImage) image = flat_image(32, 32, 60, 120, 150);
    const double y = hypot(20, 0.25), cb = hypot(10, 0.25), cr = hypot(5, 0.25);
    const double expected[] = {80,      130,          145,           log(y),       log(cb),
                               log(cr), 200 / y / cb, -100 / y / cr, -50 / cb / cr};
    g_autofree float *features = NULL;

    memset(image->luma, 100, 512);
    memset(image->chroma, 140, 256);
    features = measure(&image->picture, NB_RECIPE_DEFAULT);
    assert_near(features, expected, G_N_ELEMENTS(expected), 1e-4);
}

static void test_means_of_more_blocks_than_pixels(void)
{
    g_autoptr(NbImage) image = flat_image(3, 1, 0, 10, 20);
    const double expected[] = {7, 10, 20, 7, 10, 20, 50, 10, 20, 200, 30, 20};
    g_autofree float *features = NULL;

    memcpy(image->luma, (const guint8[]){7, 50, 200}, 3);
    image->chroma[2] = 30;
    features = measure(&image->picture, recipe_of(NB_SCOPE_WHOLE, 1U << NB_SET_MEAN, 4, 1));
    assert_near(features, expected, G_N_ELEMENTS(expected), 1e-9);
}

static void test_mode_breaks_ties_downwards(void)
{
    g_autoptr(NbImage) image = flat_image(64, 64, 200, 127, 41);
    const NbRecipe recipe = recipe_of(NB_SCOPE_WHOLE, 1U << NB_SET_MODE, 1, 1);
    g_autofree float *tied = NULL;
    g_autofree float *decided = NULL;

    memset(image->luma + 2048, 70, 2048);
    tied = measure(&image->picture, recipe);
    assert_near(tied, (const double[]){64, 128, 48}, 3, 1e-9);
    image->luma[4095] = 205;
    decided = measure(&image->picture, recipe);
    assert_near(decided, (const double[]){208, 128, 48}, 3, 1e-9);
}

/* A ramp of 2 to the right and 1 down is (16, 8) to Sobel: 8 straight and 8 * sqrt(2) diagonal. */
static void test_gradient_of_a_ramp(void)
{
    g_autoptr(NbImage) image = flat_image(40, 40, 0, 128, 128);
    const double expected[8] = {sqrt(1 / (1 + G_SQRT2)), sqrt(G_SQRT2 / (1 + G_SQRT2))};
    g_autofree float *features = NULL;

    for (int i = 0; i < 40 * 40; i++)
        image->luma[i] = i % 40 * 2 + i / 40;
    features = measure(&image->picture, recipe_of(NB_SCOPE_WHOLE, 1U << NB_SET_GRADIENT, 1, 1));
    assert_near(features, expected, 8, 1e-4);
}

static void test_position_of_partial_tiles(void)
{
    g_autoptr(NbImage) image = flat_image(40, 20, 0, 0, 0);
    g_autofree float *features =
        measure(&image->picture, recipe_of(NB_SCOPE_TILES, 1U << NB_SET_POSITION, 1, 1));

    assert_near(features, (const double[]){0.4, 0.5, 0.9, 0.5}, 4, 1e-7);
}

/* The red of 75% colour bars, which is 51, 109, 212 in limited-range BT.709. */
static void test_range_and_matrix_are_corrected(void)
{
    g_autoptr(NbImage) image = flat_image(32, 32, 51, 109, 212);
    guint8 red[32 * 32 * 3] = {0};
    const NbPicture rgb = {
        .format = NB_FORMAT_BGR, .width = 32, .height = 32, .planes = {red}, .strides = {96}};
    const double expected[] = {0.299 * 191, 128 - 0.1687 * 191, 128 + 0.5 * 191};

    image->picture.limited_range = TRUE;
    image->picture.matrix = NB_MATRIX_BT709;
    for (gsize i = 2; i < sizeof red; i += 3)
        red[i] = 191;
    for (int i = 0; i < 4; i++) {
        const guint sets = 1U << (i % 2 ? NB_SET_MEAN : NB_SET_TEXTURE);
        g_autofree float *features =
            measure(i < 2 ? &image->picture : &rgb, recipe_of(NB_SCOPE_TILES, sets, 1, 1));

        assert_near(features, expected, 3, 0.8);
    }
}

static void test_a_tile_equals_its_own_picture(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (NbFormat format = 0; format < NB_N_FORMATS; format++) {
        g_autoptr(TestPicture) test = test_picture_new(
            rand, format, g_rand_int_range(rand, 129, 161), g_rand_int_range(rand, 33, 65));
        const NbPicture *picture = &test->picture;
        const NbRecipe tiles = recipe_of(NB_SCOPE_TILES, OWN_SETS, 1 + format % 3, 1 + format % 2);
        const NbRecipe whole = recipe_of(NB_SCOPE_WHOLE, OWN_SETS, 1 + format % 3, 1 + format % 2);
        const gsize n = nb_recipe_n_features(&tiles);
        g_autofree float *all = measure(picture, tiles);

        for (int tile = 0; tile < 10; tile++) {
            NbRect rect = {tile % 5 * 32, tile / 5 * 32, 32, 32};
            const NbPicture view = (nb_area_clip(&rect, picture->width, picture->height),
                                    nb_picture_crop(picture, rect));
            g_autoptr(NbImage) copy = nb_image_copy(&view);
            g_autofree float *as_image = measure(&copy->picture, whole);
            g_autofree float *as_region = measure_area(picture, whole, rect);

            g_assert_cmpmem(as_image, n * sizeof(float), all + tile * n, n * sizeof(float));
            g_assert_cmpmem(as_region, n * sizeof(float), all + tile * n, n * sizeof(float));
        }
    }
}

/* One area of a few is cut into bands; one of many is measured in one piece. */
static void test_bands_add_up(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(2);
    g_autoptr(TestPicture) test = test_picture_new(rand, NB_FORMAT_RGB, 601, 595);
    g_autoptr(NbEngine) engine = test_engine_new((NbEngineParams){.devices = "cpu"});
    const NbRecipe recipe = recipe_of(NB_SCOPE_WHOLE, OWN_SETS, 1, 7);
    const gsize size = nb_recipe_n_features(&recipe) * sizeof(float);
    g_autofree float *banded = measure(&test->picture, recipe);
    g_autofree float *unbanded = g_malloc(16 * size);
    NbArea areas[16];

    for (int i = 0; i < 16; i++)
        areas[i] = (NbArea){.rect = {0, 0, i ? 1 : 601, i ? 1 : 595}};
    nb_engine_measure(engine, &recipe, &(NbInput){&test->picture, 1, areas, 16, 0}, unbanded);
    g_assert_cmpmem(banded, size, unbanded, size);
}

static void test_context_is_texture_of_the_tiles_around(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(3);
    g_autoptr(TestPicture) test = test_picture_new(rand, NB_FORMAT_I420, 128, 96);
    const NbRecipe context = recipe_of(NB_SCOPE_TILES, 1U << NB_SET_CONTEXT, 1, 1);
    const gsize size = NB_TEXTURE_FEATURES * sizeof(float);
    g_autofree float *all = measure(&test->picture, context);

    for (int tile = 0; tile < 12; tile++) {
        const NbRect own = {tile % 4 * 32, tile / 4 * 32, 32, 32};
        NbRect around = {own.x - 32, own.y - 32, 96, 96};
        g_autofree float *alone = measure_area(&test->picture, context, own);
        g_autofree float *expected = NULL;

        nb_area_clip(&around, 128, 96);
        expected = measure_area(&test->picture,
                                recipe_of(NB_SCOPE_WHOLE, 1U << NB_SET_TEXTURE, 1, 1), around);
        g_assert_cmpmem(alone, size, all + (gsize)tile * NB_TEXTURE_FEATURES, size);
        for (int i = 0; i < NB_TEXTURE_FEATURES; i++)
            g_assert_cmpfloat_with_epsilon(alone[i], expected[i], 1e-3);
    }
}

/* White makes the largest sums, which here pass 32 bits. */
static void test_sums_past_32_bits(void)
{
    g_autoptr(NbImage) image = flat_image(32768, 520, 255, 255, 255);
    g_autofree float *features = measure(
        &image->picture, recipe_of(NB_SCOPE_WHOLE, 1U << NB_SET_MEAN | 1U << NB_SET_TEXTURE, 1, 1));

    assert_near(features, (const double[]){255, 255, 255, 255, 255, 255, log(0.25)}, 7, 0.05);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/features/texture-of-stripes", test_texture_of_stripes);
    g_test_add_func("/features/deviations-and-correlations", test_deviations_and_correlations);
    g_test_add_func("/features/means-of-more-blocks-than-pixels",
                    test_means_of_more_blocks_than_pixels);
    g_test_add_func("/features/mode-breaks-ties-downwards", test_mode_breaks_ties_downwards);
    g_test_add_func("/features/gradient-of-a-ramp", test_gradient_of_a_ramp);
    g_test_add_func("/features/position-of-partial-tiles", test_position_of_partial_tiles);
    g_test_add_func("/features/range-and-matrix-are-corrected",
                    test_range_and_matrix_are_corrected);
    g_test_add_func("/features/a-tile-equals-its-own-picture", test_a_tile_equals_its_own_picture);
    g_test_add_func("/features/bands-add-up", test_bands_add_up);
    g_test_add_func("/features/context-is-texture-of-the-tiles-around",
                    test_context_is_texture_of_the_tiles_around);
    g_test_add_func("/features/sums-past-32-bits", test_sums_past_32_bits);
    return g_test_run();
}
