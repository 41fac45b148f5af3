/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames that benchmarks run on, and their models of random numbers. */
#include "tool/bench/workload.h"

#include "base/save.h"
#include "tool/image-sample.h"

#include <string.h>
#include <unistd.h>

#define PICTURE_WIDTH 1024
#define PICTURE_HEIGHT 768
#define N_OCTAVES 7
#define LEAST_RING_BYTES (128 << 20)
#define MOST_RING_BYTES (1 << 30)

#define N_CLASSES 10
#define N_PAIRS (N_CLASSES * (N_CLASSES - 1) / 2)
#define MIXTURE_AXES 12
#define NETWORK_AXES 28
#define FEW_FEATURES 32
#define GAUSSIANS_FOR_FEW_FEATURES 4
#define GAUSSIANS_FOR_MANY_FEATURES 8
#define BUDGET_CENTRES 256
#define RBF_CENTRES 5700

static int lattice(int x, int y, int seed)
{
    guint32 hash =
        (guint32)x * 0x9e3779b1U ^ (guint32)y * 0x85ebca6bU ^ (guint32)seed * 0xc2b2ae35U;

    hash = (hash ^ hash >> 15) * 0x2c1b3c6dU;
    return (int)(hash >> 24) - 128;
}

/* Value noise, coarser octaves being stronger; from about -100 to 100. */
static int noise(int x, int y, int seed)
{
    int total = 0;

    for (int octave = 0; octave < N_OCTAVES; octave++) {
        const int side = 1 << octave, i = x >> octave, j = y >> octave, u = x % side, v = y % side;
        const int own = seed * N_OCTAVES + octave;
        const int top = lattice(i, j, own) * (side - u) + lattice(i + 1, j, own) * u;
        const int bottom = lattice(i, j + 1, own) * (side - u) + lattice(i + 1, j + 1, own) * u;

        total += (top * (side - v) + bottom * v) / (side * side) * (octave + 2);
    }
    return total / 32;
}

NbImage *nb_bench_generate_picture(void)
{
    NbImage *image = nb_image_new(PICTURE_WIDTH, PICTURE_HEIGHT);

    for (int y = 0; y < PICTURE_HEIGHT; y++) {
        for (int x = 0; x < PICTURE_WIDTH; x++) {
            const int luma = 120 + noise(x, y, 0);

            image->luma[y * image->stride + x] = CLAMP(luma, 0, 255);
            if (y % 2 == 0)
                image->chroma[y / 2 * image->stride + x] = 128 + noise(x / 2, y / 2, 1 + x % 2) / 6;
        }
    }
    return image;
}

GstVideoInfo nb_workload_info(const NbWorkload *workload)
{
    GstVideoInfo info;

    gst_video_info_set_format(&info, workload->format, workload->width, workload->height);
    info.fps_n = 30;
    return info;
}

static int mirror(int index, int side)
{
    index %= 2 * side;
    return index < side ? index : 2 * side - 1 - index;
}

/* The image, mirrored to fill a frame. Its values are taken to be in the frame's own colours. */
static NbImage *fill_frame(const NbImage *image, const GstVideoInfo *info)
{
    const int width = image->picture.width, height = image->picture.height;
    NbImage *frame = nb_image_new(info->width, info->height);

    frame->picture.limited_range = true;
    frame->picture.matrix = info->height > 576 ? NB_MATRIX_BT709 : NB_MATRIX_BT601;
    for (int y = 0; y < info->height; y++) {
        guint8 *luma = frame->luma + y * frame->stride;
        guint8 *chroma = frame->chroma + y / 2 * frame->stride;

        for (int x = 0; x < info->width; x++) {
            luma[x] = image->luma[mirror(y, height) * image->stride + mirror(x, width)];
            chroma[x] = image->chroma[mirror(y, height) / 2 * image->stride +
                                      (mirror(x, width) & ~1) + x % 2];
        }
    }
    return frame;
}

GPtrArray *nb_workload_frames(const NbWorkload *workload, const NbBench *bench, gboolean ring,
                              GstAllocator *allocator)
{
    const gint64 cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    const gsize ring_bytes = ring ? CLAMP(3 * cache, LEAST_RING_BYTES, MOST_RING_BYTES) : 0;
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    const GstVideoInfo info = nb_workload_info(workload);
    NbImage *filled = fill_frame(bench->image, &info);
    g_autofree guint8 *pixels = g_malloc(info.size);
    GstAllocationParams params = {.align = 63};

    nb_image_convert(filled, &info, pixels);
    nb_image_unref(filled);
    do {
        GstBuffer *frame = gst_buffer_new_allocate(allocator, info.size, &params);

        gst_buffer_fill(frame, 0, pixels, info.size);
        g_ptr_array_add(frames, frame);
    } while (frames->len * info.size < ring_bytes);
    return frames;
}

static float *numbers(GRand *rand, gsize n, double low, double high)
{
    float *values = g_new(float, n);

    for (gsize i = 0; i < n; i++)
        values[i] = (float)g_rand_double_range(rand, low, high);
    return values;
}

static guint32 *equal_counts(guint each)
{
    guint32 *counts = g_new(guint32, N_CLASSES);

    for (int i = 0; i < N_CLASSES; i++)
        counts[i] = each;
    return counts;
}

static void add_mixture(GRand *rand, NbModel *model, guint each, guint n_axes)
{
    const gsize n = (gsize)N_CLASSES * each;

    model->mixture = (NbMixture){
        .n_gaussians = n,
        .n_axes = n_axes,
        .counts = equal_counts(each),
        .means = numbers(rand, n * n_axes, -1, 1),
        .inverse_deviations = numbers(rand, n * n_axes, 0.5, 1),
        .log_weights = numbers(rand, n, -2, 0),
    };
}

/* As training leaves it: the rows past the mixture's start with more and more zeros. */
static void add_matrix(GRand *rand, NbModel *model)
{
    const gsize n = model->n_features;

    model->matrix = numbers(rand, model->n_axes * n, -1, 1);
    for (gsize row = model->mixture.n_axes; row < model->n_axes; row++)
        memset(model->matrix + row * n, 0, (row - model->mixture.n_axes) * sizeof(float));
}

static void add_rbf(GRand *rand, NbModel *model, gboolean dense)
{
    const gsize n = dense ? BUDGET_CENTRES : RBF_CENTRES;

    model->classifier = NB_CLASSIFIER_RBF;
    model->rbf = (NbRbf){
        .layer = dense ? NB_RBF_DENSE : NB_RBF_PAIRS,
        .n_centres = n,
        .gamma = 1 / (float)model->n_axes,
        .centres = numbers(rand, n * model->n_axes, -1, 1),
        .weights = numbers(rand, n * N_CLASSES, -1, 1),
        .biases = numbers(rand, N_PAIRS, -1, 1),
        .counts = dense ? NULL : equal_counts(n / N_CLASSES),
        .slopes = dense ? NULL : numbers(rand, N_PAIRS, 1, 2),
        .intercepts = dense ? NULL : numbers(rand, N_PAIRS, -1, 1),
    };
}

static NbModel *make_model(const NbWorkload *workload, GError **error)
{
    const guint blocks = workload->n_images ? 4 : 1;
    g_autoptr(GRand) rand = g_rand_new_with_seed(0);
    g_autoptr(NbModel) model = nb_model_new();

    model->recipe = (NbRecipe){nb_workload_has_zones(workload) ? NB_SCOPE_WHOLE : NB_SCOPE_TILES,
                               workload->tile_size, blocks, blocks, .sets = 0};
    if (!nb_recipe_parse_sets(&model->recipe, nb_extractors[workload->set].name, error))
        return NULL;
    model->n_classes = N_CLASSES;
    model->classes = g_strsplit("0 1 2 3 4 5 6 7 8 9", " ", -1);
    model->n_features = nb_recipe_n_features(&model->recipe);
    model->n_axes = nb_recipe_network(&model->recipe) ? NETWORK_AXES : model->n_features;
    model->offset = numbers(rand, model->n_features, 0, 1);
    model->scale = numbers(rand, model->n_features, 0.01, 0.02);
    if (workload->model == NB_BENCH_BAYES)
        add_mixture(rand, model,
                    model->n_features < FEW_FEATURES ? GAUSSIANS_FOR_FEW_FEATURES
                                                     : GAUSSIANS_FOR_MANY_FEATURES,
                    MIN(model->n_axes, MIXTURE_AXES));
    else
        add_mixture(rand, model, 1, model->n_axes);
    if (workload->model != NB_BENCH_PLAIN)
        add_matrix(rand, model);
    if (workload->model >= NB_BENCH_BUDGET)
        add_rbf(rand, model, workload->model == NB_BENCH_BUDGET);
    model->n_bounds = 1;
    model->novelty_levels = numbers(rand, 1, 0.01, 0.02);
    model->novelty_bounds = numbers(rand, N_CLASSES, 1e3, 2e3);
    return g_steal_pointer(&model);
}

static gboolean save_zones(const NbWorkload *workload, const char *path, GError **error)
{
    const guint side = workload->tile_size, columns = workload->width / side;
    const NbRect zone = workload->zone;
    g_autoptr(GString) text = g_string_new("name,x,y,width,height\n");

    for (guint i = 0; i < workload->n_images; i++)
        g_string_append_printf(text, "image %u,%u,%u,%u,%u\n", i, i % columns * side,
                               i / columns * side, side, side);
    if (zone.width > 0)
        g_string_append_printf(text, "zone,%d,%d,%d,%d\n", zone.x, zone.y, zone.width, zone.height);
    return nb_save_bytes(path, text->str, text->len, error);
}

gboolean nb_workload_save(const NbWorkload *workload, const char *model_path,
                          const char *zones_path, GError **error)
{
    g_autoptr(NbModel) model = make_model(workload, error);

    return model && nb_model_save(model, model_path, error) &&
           (!nb_workload_has_zones(workload) || save_zones(workload, zones_path, error));
}
