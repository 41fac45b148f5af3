/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every device, memory, split and thread count gives the bits of one CPU thread.
 *
 * Usage: same-bits [CASES [LARGEST_SIDE]]. A simulator wants both small. */
#include "samples.h"

#include "compute/devices.h"
#include "engine/engine.h"

#include <string.h>

#define MOST_AREAS 12

static int n_cases = 110, largest_side = 330;

typedef struct Case {
    TestPicture *tests[2];
    NbPicture pictures[2];
    NbArea areas[MOST_AREAS];
    guint8 *wanted;
    NbInput input;
    NbModel *model;
    TestResult *expected;
    char *name;
} Case;

/* tiny.nbn, which lies beside the program. */
static void add_network(NbRecipe *recipe, float scale, guint size, guint depth)
{
    g_autoptr(GError) error = NULL;

    recipe->sets |= 1U << NB_SET_NET;
    recipe->network = nb_network_load(g_test_get_filename(G_TEST_BUILT, "tiny.nbn", NULL), &error);
    g_assert_no_error(error);
    recipe->scale = scale;
    recipe->size = size;
    recipe->depth = depth;
}

static NbRecipe random_recipe(GRand *rand, int index)
{
    static const guint tile_sizes[] = {8, 16, 24, 32, 32, 40, 64, 96, 128, 520};
    const guint some = g_rand_int(rand) & ALL_SETS;
    NbRecipe recipe = NB_RECIPE_DEFAULT;

    recipe.scope = index % 3 == 2 ? NB_SCOPE_WHOLE : NB_SCOPE_TILES;
    recipe.tile_size = tile_sizes[g_rand_int_range(rand, 0, G_N_ELEMENTS(tile_sizes))];
    recipe.sets =
        index % 4 == 0 ? ALL_SETS : 1U << index % N_SUMMED_SETS | (some & g_rand_int(rand));
    if (recipe.scope == NB_SCOPE_WHOLE)
        recipe.sets = (recipe.sets & ~(1U << NB_SET_CONTEXT)) | (recipe.sets >> NB_SET_CONTEXT & 1)
                                                                    << NB_SET_TEXTURE;
    if (g_rand_int_range(rand, 0, 3) == 0) {
        recipe.block_columns = g_rand_int_range(rand, 1, 5);
        recipe.block_rows = g_rand_int_range(rand, 1, 5);
    }
    /* Every few cases, and with a period that the others do not share. */
    if (index % 11 % 4 == 1) {
        const int pick = g_rand_int_range(rand, 0, 1 << 16);

        recipe.sets = pick % 2 ? recipe.sets : 0;
        add_network(&recipe, 0.25F * (float)(1 << pick / 2 % 4), 32 + 16 * (pick % 5),
                    pick % 3 ? 0 : 1 + pick % 7);
    }
    return recipe;
}

static NbArea random_area(GRand *rand, const NbPicture *pictures, guint index)
{
    const NbPicture *picture = &pictures[index];
    NbArea area = {.picture = index};

    area.rect.x = g_rand_int_range(rand, 0, picture->width);
    area.rect.y = g_rand_int_range(rand, 0, picture->height);
    area.rect.width = g_rand_int_range(rand, 1, picture->width + 1);
    area.rect.height = g_rand_int_range(rand, 1, picture->height + 1);
    g_assert_true(nb_area_clip(&area.rect, picture->width, picture->height));
    return area;
}

static void case_free(Case *test)
{
    test_picture_free(test->tests[0]);
    test_picture_free(test->tests[1]);
    g_free(test->wanted);
    nb_model_unref(test->model);
    test_result_free(test->expected);
    g_free(test->name);
    g_free(test);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

static Case *case_new(int index)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(index);
    g_autoptr(NbEngine) engine =
        test_engine_new((NbEngineParams){.devices = "cpu", .n_threads = 1});
    const NbRecipe recipe = random_recipe(rand, index);
    Case *test = g_new0(Case, 1);

    for (int i = 0; i < 2; i++) {
        const int most = index % 10 == 9 ? 12 : largest_side;

        test->tests[i] =
            test_picture_new(rand, (index + 7 * i) % NB_N_FORMATS,
                             g_rand_int_range(rand, 1, 2 * most), g_rand_int_range(rand, 1, most));
        test->pictures[i] = test->tests[i]->picture;
    }
    test->input = (NbInput){test->pictures, 2, test->areas,
                            g_rand_boolean(rand) ? 1 : g_rand_int_range(rand, 2, MOST_AREAS), 0};
    test->areas[0].rect = (NbRect){0, 0, test->pictures[0].width, test->pictures[0].height};
    if (recipe.scope == NB_SCOPE_TILES && index % 5 == 1) {
        const gsize n =
            nb_input_n_samples(&(NbInput){test->pictures, 1, test->areas, 1, 0}, &recipe);

        test->areas[0].wanted = test->wanted = g_malloc(n);
        for (gsize i = 0; i < n; i++)
            test->wanted[i] = g_rand_int_range(rand, 0, 3) > 0;
    }
    for (guint i = 1; i < test->input.n_areas; i++)
        test->areas[i] = random_area(rand, test->pictures, g_rand_boolean(rand));
    test->model = test_model_for(rand, &recipe, index / 3 % TEST_N_CLASSIFIERS, &test->input);
    test->expected = test_classify(engine, test->model, &test->input);
    test->name = g_strdup_printf(
        "case %d (%s %dx%d, %u areas, scope %s, tile %u, blocks %ux%u, sets %#x)", index,
        nb_format_name(test->pictures[0].format), test->pictures[0].width, test->pictures[0].height,
        test->input.n_areas, nb_recipe_scope_name(&recipe), recipe.tile_size, recipe.block_columns,
        recipe.block_rows, recipe.sets);
    return test;
}

static void never_warn(const char *message, gpointer data)
{
    g_error("%s", message);
}

static void check_case(NbEngine *engine, const Case *test)
{
    g_autoptr(TestResult) result = test_classify(engine, test->model, &test->input);
    g_autoptr(TestResult) scored = test_result_new(test->model, result->n_samples);

    test_assert_same(test->expected, result, test->name);
    if (test->wanted)
        return;
    nb_engine_score(engine, test->model, result->output.features, result->n_samples,
                    &scored->output);
    test_assert_same(test->expected, scored, test->name);
}

/* Each engine takes every `step`th case. */
static void check_engines(const NbEngineParams *params, guint n_engines, guint step)
{
    g_autoptr(GPtrArray) engines = g_ptr_array_new_with_free_func((GDestroyNotify)nb_engine_free);

    for (guint i = 0; i < n_engines; i++) {
        NbEngineParams own = params[i];

        own.warn = never_warn;
        g_ptr_array_add(engines, test_engine_new(own));
    }
    for (int index = 0; index < n_cases; index++) {
        g_autoptr(Case) test = case_new(index);

        for (guint i = index % step; i < n_engines; i += step)
            check_case(engines->pdata[i], test);
    }
}

static void test_threads(void)
{
    const NbEngineParams params[] = {{.devices = "cpu", .n_threads = 2},
                                     {.devices = "cpu", .n_threads = 7}};

    check_engines(params, G_N_ELEMENTS(params), 1);
}

static void test_opencl_alone(void)
{
    const NbDeviceInfo *device = test_opencl_device();
    NbEngineParams params[3];
    guint n = 0;

    if (!device)
        return;
    g_test_message("%s", device->description);
    for (NbMemory memory = NB_MEMORY_SVM_FINE; memory <= NB_MEMORY_BUFFER; memory++) {
        if (device->memories & 1U << memory)
            params[n++] = (NbEngineParams){.devices = "opencl:0", .memory = memory};
    }
    check_engines(params, n, 1);
}

static void test_splits(void)
{
    const NbEngineParams params[] = {
        {.devices = "cpu,opencl", .split = NB_SPLIT_LEARNED, .n_threads = 3},
        {.devices = "cpu,opencl", .split = NB_SPLIT_TWO_PHASE, .n_threads = 1},
        {.devices = "cpu,opencl", .split = NB_SPLIT_FIXED, .device_share = 0.6},
        {.devices = "opencl", .split = NB_SPLIT_TWO_PHASE},
    };

    if (test_opencl_device())
        check_engines(params, G_N_ELEMENTS(params), 2);
}

static void check_frame(NbEngine *engine, const NbPicture *picture, NbRecipe recipe,
                        TestClassifier classifier)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(NbEngine) cpu = test_engine_new((NbEngineParams){.devices = "cpu", .n_threads = 1});
    const NbArea area = {.rect = {0, 0, picture->width, picture->height}};
    const NbInput input = {picture, 1, &area, 1, 0};
    g_autoptr(NbModel) model = test_model_for(rand, &recipe, classifier, &input);
    g_autoptr(TestResult) expected = test_classify(cpu, model, &input);
    g_autoptr(TestResult) result = test_classify(engine, model, &input);

    test_assert_same(expected, result, nb_format_name(picture->format));
}

/* Threads share the last rows by slices: full ones, a short one, and at some widths an empty one.
 */
static void test_wide_rows(void)
{
    const NbRecipe recipe = {
        NB_SCOPE_TILES, 16, 1, 1, 1U << NB_SET_DETAIL | 1U << NB_SET_POSITION, .from_zero = FALSE};
    g_autoptr(NbEngine) engine =
        test_engine_new((NbEngineParams){.devices = "cpu", .n_threads = 5});
    g_autoptr(GRand) rand = g_rand_new_with_seed(3);

    for (int i = 0; i < 8; i++) {
        g_autoptr(TestPicture) test = test_picture_new(rand, i % NB_N_FORMATS, 515 + 377 * i, 170);

        check_frame(engine, &test->picture, recipe, TEST_MIXTURE);
    }
}

/* A network makes only what the wanted tiles depend on, and those must not notice. */
static void test_network_on_some_tiles(void)
{
    g_autoptr(NbEngine) engine =
        test_engine_new((NbEngineParams){.devices = "cpu", .n_threads = 3});
    g_autoptr(GRand) rand = g_rand_new_with_seed(4);

    for (int i = 0; i < 12; i++) {
        g_autoptr(TestPicture) test =
            test_picture_new(rand, 5 * i % NB_N_FORMATS, 3 * largest_side + i, largest_side);
        NbRecipe recipe = {NB_SCOPE_TILES, 8 + 8 * (i % 3), 1, 1, .sets = 0};
        NbArea area = {.rect = {0, 0, test->picture.width, test->picture.height}};
        const NbInput input = {&test->picture, 1, &area, 1, 0};

        add_network(&recipe, 0.25F * (float)(1 << i % 4), 0, 0);
        const gsize n = nb_input_n_samples(&input, &recipe), width = nb_recipe_n_features(&recipe);
        g_autofree float *all = g_new(float, n *width), *some = g_new(float, n *width);
        g_autofree guint8 *wanted = g_malloc(n);

        nb_engine_measure(engine, &recipe, &input, all);
        for (gsize tile = 0; tile < n; tile++)
            wanted[tile] = g_rand_int_range(rand, 0, i < 6 ? 150 : 12) == 0;
        area.wanted = wanted;
        nb_engine_measure(engine, &recipe, &input, some);
        for (gsize tile = 0; tile < n; tile++) {
            if (wanted[tile])
                g_assert_cmpmem(some + tile * width, width * sizeof(float), all + tile * width,
                                width * sizeof(float));
        }
    }
}

/* Large enough to go in several batches, from other people's memory and from our own. */
static void test_large_frames(gconstpointer data)
{
    const NbMemory memory = GPOINTER_TO_UINT(data);
    const NbDeviceInfo *device = test_opencl_device();
    NbRecipe tiles = {NB_SCOPE_TILES, 32, 1, 1, 1U << NB_SET_CONTEXT, .from_zero = FALSE};
    const NbRecipe whole = {NB_SCOPE_WHOLE,    32, 2, 3, 1U << NB_SET_TEXTURE | 1U << NB_SET_MEAN,
                            .from_zero = FALSE};
    g_autoptr(GRand) rand = g_rand_new_with_seed(2);
    g_autoptr(TestPicture) test =
        test_picture_new(rand, NB_FORMAT_NV12, 12 * largest_side + 1, 7 * largest_side);
    g_autoptr(NbEngine) engine = NULL;
    NbPicture own = test->picture;
    const gsize luma_size = own.strides[0] * own.height,
                chroma_size = own.strides[1] * (own.height / 2);
    NbFrameHeap *heap;
    guint8 *block;

    if (!device || !(device->memories & 1U << memory)) {
        g_test_skip("no device has this memory");
        return;
    }
    engine = test_engine_new(
        (NbEngineParams){.devices = "opencl:0", .memory = memory, .warn = never_warn});
    check_frame(engine, &own, whole, TEST_MIXTURE);
    heap = nb_engine_frame_heap(engine);
    g_assert_cmpint(heap != NULL, ==, memory == NB_MEMORY_SVM_FINE || device->discrete);
    block = heap ? nb_frame_heap_alloc(heap, luma_size + chroma_size) : NULL;
    if (heap) {
        own.planes[0] = memcpy(block, own.planes[0], luma_size - own.strides[0] + own.width);
        own.planes[1] =
            memcpy(block + luma_size, own.planes[1], chroma_size - own.strides[1] + own.width + 1);
    }
    check_frame(engine, &own, tiles, TEST_DENSE);
    check_frame(engine, &own, tiles, TEST_NEAREST);
    add_network(&tiles, 0.5F, 0, 0);
    check_frame(engine, &own, tiles, TEST_MIXTURE);
    if (heap)
        nb_frame_heap_free(heap, block);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (argc > 1)
        n_cases = (int)g_ascii_strtoll(argv[1], NULL, 10);
    if (argc > 2)
        largest_side = (int)g_ascii_strtoll(argv[2], NULL, 10);
    g_test_add_func("/same-bits/threads", test_threads);
    g_test_add_func("/same-bits/wide-rows", test_wide_rows);
    g_test_add_func("/same-bits/network-on-some-tiles", test_network_on_some_tiles);
    g_test_add_func("/same-bits/opencl-alone", test_opencl_alone);
    g_test_add_func("/same-bits/splits", test_splits);
    for (NbMemory memory = NB_MEMORY_SVM_FINE; memory <= NB_MEMORY_BUFFER; memory++) {
        g_autofree char *path =
            g_strconcat("/same-bits/large-frames/", nb_memory_names[memory], NULL);

        g_test_add_data_func(path, GUINT_TO_POINTER(memory), test_large_frames);
    }
    return g_test_run();
}
