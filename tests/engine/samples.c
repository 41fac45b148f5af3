/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded pictures and models for the engine's tests, and results to compare. */
#include "samples.h"

#include "compute/devices.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define N_CLASSES 5
#define PATCH 24

static void paint(GRand *rand, guint8 *plane, gsize size, gsize stride)
{
    const guint32 seed = g_rand_int(rand);
    guint32 noise = seed | 1;

    for (gsize i = 0; i < size; i++) {
        const guint32 patch =
            (guint32)(i / stride / PATCH * 977 + i % stride / PATCH + seed) * 0x9e3779b1U;
        const guint base = patch >> 24, kind = patch >> 21 & 7;

        noise = noise * 1664525 + 1013904223;
        if (kind == 0)
            plane[i] = noise >> 31 ? 255 : 0;
        else if (kind == 1)
            plane[i] = base > 127 ? 255 : 0;
        else
            plane[i] = MIN(base + (noise >> (24 + kind)), 255);
    }
}

TestPicture *test_picture_new(GRand *rand, NbFormat format, int width, int height)
{
    const NbPacking *packing = nb_format_packing(format);
    const gsize page = sysconf(_SC_PAGESIZE);
    TestPicture *test = g_new0(TestPicture, 1);

    test->picture = (NbPicture){.format = format,
                                .width = width,
                                .height = height,
                                .limited_range = g_rand_boolean(rand),
                                .matrix = g_rand_int_range(rand, 0, 3)};
    for (int c = 2; c >= 0; c--) {
        const int plane = packing->planes[c];
        const gsize row_bytes =
            (gsize)(((width - 1) >> (c ? packing->x_shift : 0)) + 1) * packing->steps[c];
        const gsize stride = row_bytes + (gsize)2 * g_rand_int_range(rand, 0, 9);
        const gsize size = ((height - 1) >> (c ? packing->y_shift : 0)) * stride + row_bytes;
        guint8 *mapping, *end;

        if (test->mappings[plane])
            continue;
        test->sizes[plane] = (size / page + 3) * page;
        mapping = mmap(NULL, test->sizes[plane], PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        g_assert_true(mapping != MAP_FAILED);
        end = mapping + test->sizes[plane] - page;
        mprotect(mapping + page, end - mapping - page, PROT_READ | PROT_WRITE);
        paint(rand, end - size, size, stride);
        test->mappings[plane] = mapping;
        test->picture.planes[plane] = end - size;
        test->picture.strides[plane] = (ptrdiff_t)stride;
    }
    return test;
}

void test_picture_free(TestPicture *picture)
{
    for (int plane = 0; plane < 3; plane++) {
        if (picture->mappings[plane])
            munmap(picture->mappings[plane], picture->sizes[plane]);
    }
    g_free(picture);
}

static float *random_floats(GRand *rand, gsize n, double low, double high)
{
    float *values = g_new(float, n);

    for (gsize i = 0; i < n; i++)
        values[i] = (float)g_rand_double_range(rand, low, high);
    return values;
}

static guint32 *random_counts(GRand *rand, int most, guint *total)
{
    guint32 *counts = g_new(guint32, N_CLASSES);

    for (int i = 0; i < N_CLASSES; i++) {
        counts[i] = g_rand_int_range(rand, 1, most + 1);
        *total += counts[i];
    }
    return counts;
}

static void standardise(NbModel *model, const float *features, gsize n_samples)
{
    model->offset = g_new(float, model->n_features);
    model->scale = g_new(float, model->n_features);
    for (guint i = 0; i < model->n_features; i++) {
        double sum = 0, squares = 0;

        for (gsize sample = 0; sample < n_samples; sample++) {
            sum += features[sample * model->n_features + i];
            squares += pow(features[sample * model->n_features + i], 2);
        }
        sum /= (double)n_samples;
        model->offset[i] = (float)sum;
        model->scale[i] = (float)(1 / sqrt(MAX(squares / (double)n_samples - sum * sum, 0.01)));
    }
}

static void add_matrix(GRand *rand, NbModel *model)
{
    const double reach = 1.7 / sqrt(model->n_features);

    model->n_axes = MIN(model->n_features, 21);
    model->matrix = random_floats(rand, (gsize)model->n_axes * model->n_features, -reach, reach);
    for (gsize row = 1; row < model->n_axes; row++)
        memset(model->matrix + row * model->n_features, 0, row * sizeof(float));
    model->sharpness = 0.7F;
    model->class_bias = random_floats(rand, N_CLASSES, -0.3, 0.3);
}

static void add_mixture(GRand *rand, NbModel *model, gboolean plain)
{
    NbMixture *mixture = &model->mixture;

    mixture->n_axes = plain ? model->n_axes : MIN(model->n_axes, 4);
    mixture->counts = random_counts(rand, plain ? 1 : 4, &mixture->n_gaussians);
    mixture->means = random_floats(rand, (gsize)mixture->n_gaussians * mixture->n_axes, -1, 1);
    mixture->inverse_deviations =
        random_floats(rand, (gsize)mixture->n_gaussians * mixture->n_axes, 0.5, 1);
    mixture->log_weights = random_floats(rand, mixture->n_gaussians, -2, 0);
}

static void add_rbf(GRand *rand, NbModel *model, NbRbfLayer layer)
{
    const gboolean dense = layer == NB_RBF_DENSE;
    const gsize n_decisions = dense ? N_CLASSES : N_CLASSES * (N_CLASSES - 1) / 2;
    NbRbf *rbf = &model->rbf;

    model->classifier = NB_CLASSIFIER_RBF;
    rbf->layer = layer;
    rbf->gamma = 1 / (float)model->n_axes;
    rbf->counts = random_counts(rand, 40, &rbf->n_centres);
    rbf->centres = random_floats(rand, (gsize)rbf->n_centres * model->n_axes, -1.5, 1.5);
    rbf->weights = random_floats(rand, (gsize)rbf->n_centres * N_CLASSES, -3, 3);
    rbf->biases = random_floats(rand, n_decisions, -0.2, 0.2);
    if (dense) {
        g_clear_pointer(&rbf->counts, g_free);
        return;
    }
    rbf->slopes = random_floats(rand, n_decisions, 0.5, 2);
    rbf->intercepts = random_floats(rand, n_decisions, -0.2, 0.2);
    if (layer == NB_RBF_VOTES)
        rbf->ranks =
            g_memdup2((const guint32[N_CLASSES]){3, 0, 4, 2, 1}, N_CLASSES * sizeof(guint32));
}

/* From one cell to several groups of them. */
static void add_memory(GRand *rand, NbModel *model)
{
    NbNearest *nearest = &model->nearest;

    model->classifier = NB_CLASSIFIER_NEAREST;
    model->alarm = (NbAlarm){.n_peaks = 3, .threshold = 1};
    nearest->n_cells = (guint)pow(400, g_rand_double(rand));
    nearest->cells = random_floats(rand, (gsize)nearest->n_cells * model->n_axes, -1.5, 1.5);
    nearest->weights = random_floats(rand, nearest->n_cells, 0.5, 2);
}

NbModel *test_model_new(GRand *rand, const NbRecipe *recipe, TestClassifier classifier,
                        const float *features, gsize n_samples, guint n_features)
{
    NbModel *model = nb_model_new();
    g_autoptr(GError) error = NULL;

    model->recipe = *recipe;
    model->classes = g_strsplit(classifier == TEST_NEAREST ? "a" : "a b c d e", " ", -1);
    model->n_classes = g_strv_length(model->classes);
    model->n_features = model->n_axes = n_features;
    standardise(model, features, n_samples);
    if (classifier != TEST_PLAIN && classifier != TEST_VOTES)
        add_matrix(rand, model);
    if (classifier == TEST_NEAREST)
        add_memory(rand, model);
    else if (classifier != TEST_VOTES)
        add_mixture(rand, model, classifier == TEST_PLAIN);
    if (classifier >= TEST_PAIRS && classifier <= TEST_DENSE)
        add_rbf(rand, model, NB_RBF_PAIRS + (classifier - TEST_PAIRS));
    nb_model_check(model, &error);
    g_assert_no_error(error);
    return model;
}

NbModel *test_model_for(GRand *rand, const NbRecipe *recipe, TestClassifier classifier,
                        const NbInput *input)
{
    g_autoptr(NbEngine) engine =
        test_engine_new((NbEngineParams){.devices = "cpu", .n_threads = 1});
    const gsize n_samples = nb_input_n_samples(input, recipe);
    const guint n_features = nb_recipe_n_features(recipe);
    g_autofree float *features = g_new(float, n_samples *n_features);

    nb_engine_measure(engine, recipe, input, features);
    return test_model_new(rand, recipe, classifier, features, n_samples, n_features);
}

static gpointer junk(gsize size)
{
    static guint8 filler;

    return memset(g_malloc(size), 0x50 + __atomic_add_fetch(&filler, 1, __ATOMIC_RELAXED) % 32,
                  size);
}

TestResult *test_result_new(const NbModel *model, gsize n)
{
    const TestResult result = {
        .output =
            {
                .labels = junk(n * sizeof(gint16)),
                .confidence = junk(n * sizeof(float)),
                .distance = junk(n * sizeof(float)),
                .probabilities = junk(n * model->n_classes * sizeof(float)),
                .features = junk(n * model->n_features * sizeof(float)),
                .devices = junk(n),
            },
        .n_samples = n,
        .n_features = model->n_features,
        .n_classes = model->n_classes,
    };

    return g_memdup2(&result, sizeof result);
}

TestResult *test_classify(NbEngine *engine, NbModel *model, const NbInput *input)
{
    TestResult *result = test_result_new(model, nb_input_n_samples(input, &model->recipe));

    nb_engine_classify(engine, model, input, &result->output);
    return result;
}

void test_result_free(TestResult *result)
{
    g_free(result->output.labels);
    g_free(result->output.confidence);
    g_free(result->output.distance);
    g_free(result->output.probabilities);
    g_free(result->output.features);
    g_free(result->output.devices);
    g_free(result);
}

static void assert_same_floats(const float *expected, const float *actual, gsize n_samples,
                               gsize width, const char *name, const char *what)
{
    for (gsize i = 0; i < n_samples * width; i++) {
        if (nb_float_bits(expected[i]) != nb_float_bits(actual[i]) || !isfinite(actual[i]))
            g_error("%s: %s %zu of sample %zu is %.9g, not %.9g", what, name, i % width, i / width,
                    actual[i], expected[i]);
    }
}

void test_assert_same(const TestResult *expected, const TestResult *actual, const char *what)
{
    const NbOutput *a = &expected->output, *b = &actual->output;
    const gsize n = expected->n_samples;

    assert_same_floats(a->features, b->features, n, expected->n_features, "feature", what);
    assert_same_floats(a->probabilities, b->probabilities, n, expected->n_classes, "probability",
                       what);
    assert_same_floats(a->confidence, b->confidence, n, 1, "confidence", what);
    assert_same_floats(a->distance, b->distance, n, 1, "distance", what);
    g_assert_cmpmem(a->labels, n * sizeof(gint16), b->labels, actual->n_samples * sizeof(gint16));
}

NbEngine *test_engine_new(NbEngineParams params)
{
    g_autoptr(GError) error = NULL;
    NbEngine *engine = nb_engine_new(&params, &error);

    g_assert_no_error(error);
    return engine;
}

const NbDeviceInfo *test_opencl_device(void)
{
    g_autoptr(GPtrArray) found = nb_devices_find("opencl:0", NULL);

    if (!found)
        g_test_skip("there is no OpenCL device");
    return found ? found->pdata[0] : NULL;
}
