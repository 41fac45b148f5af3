/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which samples are found stale, against those whose features have really changed. */
#include "engine/changes.h"
#include "samples.h"

#include <string.h>

/* An area that is watched as its picture is painted on. */
typedef struct Watch {
    NbEngine *engine;
    NbRecipe recipe;
    TestPicture *test;
    NbArea area;
    NbInput input;
    NbBaseline *baseline;
    gsize n_samples, row_size;
    guint8 *stale;
    guint8 *kept, *features; /* Rows of floats: as last found stale, and as they are now. */
} Watch;

static NbRecipe with_network(NbRecipe recipe, float scale)
{
    recipe.sets |= 1U << NB_SET_NET;
    recipe.network = nb_network_load(g_test_get_filename(G_TEST_BUILT, "tiny.nbn", NULL), NULL);
    recipe.scale = recipe.scope == NB_SCOPE_TILES ? scale : 0;
    return recipe;
}

/* Gives how many samples are stale. */
static gsize look(Watch *watch, double threshold)
{
    const NbComparison comparison = nb_comparison_plan(&watch->input, 0, &watch->recipe);
    const gboolean is_new = !watch->baseline;
    gsize n_stale = 0;

    if (is_new)
        watch->baseline = g_malloc0(nb_comparison_baseline_size(&comparison));
    nb_find_changes(&comparison, threshold, watch->baseline, is_new, watch->stale);
    nb_engine_measure(watch->engine, &watch->recipe, &watch->input, (float *)watch->features);
    for (gsize i = 0, at = 0; i < watch->n_samples; i++, at += watch->row_size) {
        if (watch->stale[i])
            memcpy(watch->kept + at, watch->features + at, watch->row_size);
        n_stale += watch->stale[i];
    }
    return n_stale;
}

static gboolean is_up_to_date(const Watch *watch)
{
    return memcmp(watch->kept, watch->features, watch->n_samples * watch->row_size) == 0;
}

/* Takes the picture. */
static Watch *watch_new(NbRecipe recipe, TestPicture *test, NbRect rect)
{
    Watch *watch = g_new0(Watch, 1);

    watch->engine = test_engine_new((NbEngineParams){.devices = "cpu", .n_threads = 1});
    watch->recipe = recipe;
    watch->test = test;
    watch->area.rect = rect;
    g_assert_true(nb_area_clip(&watch->area.rect, test->picture.width, test->picture.height));
    watch->input = (NbInput){&test->picture, 1, &watch->area, 1, 0};
    watch->n_samples = nb_input_n_samples(&watch->input, &recipe);
    watch->row_size = nb_recipe_n_features(&recipe) * sizeof(float);
    watch->stale = g_malloc(watch->n_samples);
    watch->kept = g_malloc_n(watch->n_samples, watch->row_size);
    watch->features = g_malloc_n(watch->n_samples, watch->row_size);
    g_assert_cmpuint(look(watch, 1), ==, watch->n_samples);
    return watch;
}

static void watch_free(Watch *watch)
{
    nb_engine_free(watch->engine);
    test_picture_free(watch->test);
    g_free(watch->baseline);
    g_free(watch->stale);
    g_free(watch->kept);
    g_free(watch->features);
    g_free(watch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

/* Flips these bits in one component's first byte, over what of `rect` is in the picture. */
static void paint(Watch *watch, int component, NbRect rect, guint8 bits)
{
    const NbPicture *picture = &watch->test->picture;
    const NbPacking *packing = nb_format_packing(picture->format);
    const int plane = packing->planes[component];
    const int across = component ? 1 << packing->x_shift : 1;
    const int down = component ? 1 << packing->y_shift : 1;

    nb_area_clip(&rect, picture->width, picture->height);
    for (int y = rect.y; y < rect.y + rect.height; y += down) {
        guint8 *row = (guint8 *)picture->planes[plane] + y / down * picture->strides[plane];

        for (int x = rect.x; x < rect.x + rect.width; x += across)
            row[packing->offsets[component] + x / across * packing->steps[component]] ^= bits;
    }
}

static void test_no_change_escapes_the_least_threshold(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    gsize n_stale = 0, n_samples = 0;

    for (int i = 0; i < 110; i++) {
        const int width = g_rand_int_range(rand, 150, 300),
                  height = g_rand_int_range(rand, 90, 200);
        const NbRect zone = {g_rand_int_range(rand, 0, 90), g_rand_int_range(rand, 0, 60),
                             g_rand_int_range(rand, 9, 150), g_rand_int_range(rand, 9, 100)};
        const guint summed = i % 3 ? 1U << NB_SET_TEXTURE | 1U << NB_SET_GRADIENT : ALL_SETS;
        const NbRecipe recipe = {i % 3 && i % 7 == 0 ? NB_SCOPE_WHOLE : NB_SCOPE_TILES,
                                 8 * g_rand_int_range(rand, 1, 6), 1, 1, .sets = summed};
        g_autoptr(Watch) watch =
            watch_new(i % 5 < 2 ? with_network(recipe, 0.25F * (float)(1 << i % 4)) : recipe,
                      test_picture_new(rand, i % NB_N_FORMATS, width, height),
                      i % 4 ? zone : (NbRect){0, 0, width, height});

        for (int frame = 0; frame < 12; frame++) {
            const NbRect patch = {g_rand_int_range(rand, 0, width),
                                  g_rand_int_range(rand, 0, height), g_rand_int_range(rand, 1, 12),
                                  g_rand_int_range(rand, 1, 12)};

            paint(watch, frame % 3, patch, 0x80);
            n_stale += look(watch, 1e-9);
            n_samples += watch->n_samples;
            if (!is_up_to_date(watch))
                g_error("case %d, frame %d: %dx%d at %d, %d", i, frame, patch.width, patch.height,
                        patch.x, patch.y);
        }
        g_assert_cmpuint(look(watch, 1e-9), ==, 0);
    }
    g_assert_cmpuint(n_stale, <, n_samples / 3);
}

static Watch *watch_tiles(gboolean has_network)
{
    const NbRecipe recipe = {NB_SCOPE_TILES, 16, 1, 1, .sets = 1U << NB_SET_MEAN};
    g_autoptr(GRand) rand = g_rand_new_with_seed(2);

    return watch_new(has_network ? with_network(recipe, 1) : recipe,
                     test_picture_new(rand, NB_FORMAT_NV12, 240, 240), (NbRect){0, 0, 240, 240});
}

static void test_the_threshold_is_a_mean_since_the_tile_was_classified(void)
{
    g_autoptr(Watch) watch = watch_tiles(FALSE);

    /* A row of 16 pixels that differ by 16 adds one level, and a row of either chroma too. */
    for (int component = 0; component < 3; component++) {
        for (int row = 0; row < 8; row++) {
            paint(watch, component, (NbRect){32, 16 + 2 * row, 16, 1}, 16);
            g_assert_cmpuint(look(watch, 4), ==, row % 4 == 3);
            g_assert_cmpuint(watch->stale[15 + 2], ==, row % 4 == 3);
        }
    }
}

static void test_far_tiles_wait_a_few_frames_while_things_move(void)
{
    g_autoptr(Watch) watch = watch_tiles(TRUE);
    const NbRect tile = {112, 112, 16, 16};

    paint(watch, 0, tile, 16);
    const gsize n_within_reach = look(watch, 4);

    g_assert_true(is_up_to_date(watch));
    for (int frame = 1; frame <= 8; frame++) {
        if (frame < 4)
            paint(watch, 0, tile, 16);
        const gsize n_stale = look(watch, 4);

        g_assert_cmpuint(n_stale, ==, frame < 4 ? 9 : frame < 8 ? 0 : n_within_reach - 9);
    }
    g_assert_true(is_up_to_date(watch));

    paint(watch, 0, tile, 64);
    g_assert_cmpuint(look(watch, 4), ==, n_within_reach);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/changes/none-escapes", test_no_change_escapes_the_least_threshold);
    g_test_add_func("/changes/threshold",
                    test_the_threshold_is_a_mean_since_the_tile_was_classified);
    g_test_add_func("/changes/far-tiles", test_far_tiles_wait_a_few_frames_while_things_move);
    return g_test_run();
}
