/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cases for the floating-point kernels. */
#include "check.h"

#include "kernels/extractors.h"

#include <math.h>
#include <string.h>

#define N_SLOTS 12
#define STRIDE (N_SLOTS + NB_MAX_LANES)
#define MODEL_WORDS 8192

static bool same_rows(Check *check, const float *expected, ptrdiff_t expected_stride,
                      const float *actual, ptrdiff_t actual_stride, int n_rows, int n_columns)
{
    for (int row = 0; row < n_rows; row++) {
        for (int column = 0; column < n_columns; column++) {
            const float a = expected[row * expected_stride + column],
                        b = actual[row * actual_stride + column];

            if (nb_float_bits(a) != nb_float_bits(b) || !isfinite(b)) {
                check_describe(check, ", row %d is %.9g, not %.9g", row, b, a);
                return false;
            }
        }
    }
    return true;
}

/* Real sums, since made-up ones would not fit together. */
static void measure(Check *check, const NbKernels *kernels, const NbMeasuring *recipe, float *sums)
{
    NbCellRun run = {.height = check_int(check, 8, 24),
                     .n_blocks = N_SLOTS,
                     .block_cells = check_int(check, 1, 3)};
    const int width = run.block_cells * NB_CELL;
    const NbPlanes planes = check_planes(check, N_SLOTS * width, run.height);
    int32_t cells[NB_DETAIL_SUMS][NB_RUN_CELLS] = {{0}};

    check->reference.cells[NB_PASS_DETAIL](&planes, &run, cells);
    kernels->to_floats(cells, NB_DETAIL_SUMS, N_SLOTS, sums, STRIDE);
    for (int slot = 0; slot < N_SLOTS; slot++) {
        const NbBand band = {{slot * width, 0, width, run.height}, 0, run.height, 1, 1};
        int64_t totals[NB_MAX_BLOCK_SUMS] = {0};

        for (int pass = NB_PASS_DETAIL + 1; pass < NB_N_PASSES; pass++)
            check->reference.block[pass](&planes, &band, 0, totals + recipe->first_sum[pass]);
        for (int i = NB_DETAIL_SUMS; i < recipe->block_sums; i++)
            sums[i * STRIDE + slot] = (float)totals[i];
    }
}

static float *make_features(Check *check, const NbKernels *kernels, const NbMeasuring *recipe)
{
    float *sums = check_alloc(check, sizeof(float) * STRIDE * recipe->block_sums);
    float *features = check_alloc(check, sizeof(float) * STRIDE * recipe->n_features);
    const NbPicture picture = {.limited_range = check_int(check, 0, 1),
                               .matrix = check_int(check, 0, NB_MATRIX_FCC)};
    const NbCorrection colour = nb_picture_correction(&picture);
    float centres[STRIDE];
    const NbFeatureRun run = {N_SLOTS - 2, sums + 1, sums + 1,   sums + 1, STRIDE,
                              centres,     7.5F,     {1921, 33}, features, STRIDE};

    for (int i = 0; i < STRIDE; i++)
        centres[i] = (float)check_int(check, 0, 1921);
    measure(check, kernels, recipe, sums);
    kernels->features(recipe, &colour, &run);
    return features;
}

bool check_features(Check *check)
{
    const NbExtractor *extractors[NB_N_SETS];

    for (int set = 0; set < NB_N_SETS; set++)
        extractors[set] = &nb_extractors[set];

    const NbMeasuring recipe = nb_measuring(extractors, 1, 1);
    const uint64_t state = check->state;
    const float *expected = make_features(check, &check->reference, &recipe);

    check->state = state;
    return same_rows(check, expected, STRIDE, make_features(check, &check->tested, &recipe), STRIDE,
                     recipe.n_features, N_SLOTS - 2);
}

typedef struct Builder {
    Check *check;
    NbScoring *model;
    int used;
} Builder;

static int add_floats(Builder *builder, int n, float low, float high)
{
    for (int i = 0; i < n; i++)
        ((float *)builder->model)[builder->used++] = check_float(builder->check, low, high);
    return builder->used - n;
}

/* 0, step, 2 * step ... */
static int add_steps(Builder *builder, int n, int step)
{
    for (int i = 0; i < n; i++)
        ((int *)builder->model)[builder->used++] = i * step;
    return builder->used - n;
}

static int add_rows(NbScoring *model, int n)
{
    return (model->n_rows += n) - n;
}

static void add_centres(Builder *builder)
{
    NbScoring *model = builder->model;
    const int n_classes = model->n_classes, bundles = check_int(builder->check, 1, 2);

    model->n_groups = n_classes;
    model->n_outputs = model->logits == NB_LOGITS_DENSE ? n_classes : n_classes - 1;
    model->exponent = -check_float(builder->check, 0.01F, 2);
    model->first_groups = add_steps(builder, n_classes + 1, 1);
    model->first_bundles = add_steps(builder, n_classes + 1, bundles);
    model->centres = add_floats(builder, n_classes * bundles * NB_BUNDLE * model->n_axes, -1, 1);
    model->weights = add_floats(builder, n_classes * bundles * NB_BUNDLE * model->n_outputs, -9, 9);
    model->decisions = add_floats(builder, 3 * n_classes * n_classes, -2, 2);
    model->tie_breaks = add_floats(builder, n_classes, 0, 0.9F);
    model->row_partials = add_rows(model, n_classes * model->n_outputs);
    model->row_votes = add_rows(model, n_classes);
}

static const NbScoring *make_model(Check *check)
{
    NbScoring *model = check_alloc(check, MODEL_WORDS * sizeof(float));
    Builder builder = {check, model, sizeof *model / sizeof(float)};
    const int n = check_int(check, 1, 20), n_classes = check_int(check, 1, 6),
              each = check_int(check, 1, 3);

    *model = (NbScoring){.logits = check_int(check, NB_LOGITS_MIXTURE, NB_LOGITS_DENSE),
                         .n_features = n,
                         .n_axes = n,
                         .n_classes = n_classes,
                         .sharpness = check_float(check, 0.1F, 3),
                         .n_rows = NB_ROW_CLASSES + n_classes};
    model->standard = add_floats(&builder, 2 * n, -1, 1);
    model->row_standard = model->row_axes = add_rows(model, n);
    if (check_int(check, 0, 1)) {
        model->n_matrix_rows = nb_ceil_div(n, NB_BUNDLE) * NB_BUNDLE;
        model->matrix = add_floats(&builder, model->n_matrix_rows * n, -0.5F, 0.5F);
        model->matrix_starts = add_steps(&builder, model->n_matrix_rows, 0);
        model->row_axes = add_rows(model, model->n_matrix_rows);
    }
    model->n_mixture_axes = check_int(check, 1, n);
    model->first_gaussians = add_steps(&builder, n_classes + 1, each);
    model->gaussians = add_floats(&builder, n_classes * each * (1 + 2 * n), -2, 2);
    model->class_bias = add_floats(&builder, n_classes, -1, 1);
    model->row_gaussians = add_rows(model, n_classes * each);
    model->row_distances = add_rows(model, n_classes);
    if (model->logits != NB_LOGITS_MIXTURE)
        add_centres(&builder);
    check_describe(check, ", logits %d, %d features, %d classes", model->logits, n, n_classes);
    return model;
}

bool check_score(Check *check)
{
    static const float extremes[] = {0, -0.0F, 1e-30F, 3e38F, -3e38F, 1e9F, INFINITY, NAN};
    const NbScoring *model = make_model(check);
    const int batch = check->tested.batch, step = check->reference.batch;
    float *features = check_alloc(check, sizeof(float) * batch * model->n_features);
    float *expected = check_alloc(check, sizeof(float) * step * model->n_rows);
    float *actual = check_alloc(check, sizeof(float) * batch * model->n_rows);

    for (int i = 0; i < batch * model->n_features; i++)
        features[i] =
            check_int(check, 0, 60) ? check_float(check, -2, 2) : extremes[check_int(check, 0, 7)];
    check->tested.score(model, features, batch, actual);
    for (int first = 0; first < batch; first += step) {
        check->reference.score(model, features + first, batch, expected);
        if (!same_rows(check, expected, step, actual + first, batch,
                       NB_ROW_CLASSES + model->n_classes, step))
            return false;
    }
    return true;
}

static float *random_floats(Check *check, int n, float low, float high)
{
    float *values = check_alloc(check, n * sizeof(float));

    for (int i = 0; i < n; i++)
        values[i] = check_float(check, low, high);
    return values;
}

/* Chains the loops of fitting; the last entry of the result is the partner's violation. */
static const float *run_fitting(Check *check, const NbKernels *kernels, NbMaximum *chosen)
{
    const int n = check_int(check, 1, 3 * NB_MAX_LANES);
    float *values = random_floats(check, 3 * NB_MAX_LANES + 1, -1, 1);
    const float *terms = random_floats(check, n, 0, 9);
    const float *row = random_floats(check, 3 * NB_MAX_LANES, 0, 1);
    float *limits = check_alloc(check, sizeof(float) * 3 * NB_MAX_LANES);
    const NbSmoRun run = {5, 3 * NB_MAX_LANES, values, limits, limits};

    limits[check_int(check, 0, n - 1)] = -INFINITY;
    kernels->add_scaled(values, terms, -0.3F, n);
    kernels->add_squares(values, terms, 4, n);
    kernels->distances(values, 2, terms, n);
    kernels->gaussians(values, values, check_float(check, 0, 6), n);
    chosen[0] = chosen[1] = (NbMaximum){-INFINITY, 0};
    kernels->smo_move(&run, row, row, 0.5F, &chosen[0]);
    values[run.n] = kernels->smo_partner(&run, row, chosen[0].value, &chosen[1]);
    return values;
}

bool check_fitting(Check *check)
{
    const uint64_t state = check->state;
    NbMaximum chosen[2][2];
    const float *expected = run_fitting(check, &check->reference, chosen[0]);

    check->state = state;
    return same_rows(check, expected, 0, run_fitting(check, &check->tested, chosen[1]), 0, 1,
                     3 * NB_MAX_LANES + 1) &&
           chosen[0][0].index == chosen[1][0].index && chosen[0][1].index == chosen[1][1].index;
}

bool check_multiply(Check *check)
{
    const int n = check_int(check, 1, 70), step = check_int(check, 1, 3);
    const float *panel = random_floats(check, n * NB_PRODUCT_COLUMNS, -9, 9);
    const float *rows[NB_PRODUCT_ROWS];
    float blocks[2][NB_PRODUCT_ROWS][NB_PRODUCT_COLUMNS];

    check_describe(check, "%d terms, %d apart", n, step);
    rows[0] = random_floats(check, (n - 1) * step + NB_PRODUCT_ROWS, -9, 9);
    for (int i = 1; i < NB_PRODUCT_ROWS; i++)
        rows[i] = rows[0] + i;
    check->reference.multiply(rows, step, panel, n, blocks[0]);
    check->tested.multiply(rows, step, panel, n, blocks[1]);
    return same_rows(check, blocks[0][0], NB_PRODUCT_COLUMNS, blocks[1][0], NB_PRODUCT_COLUMNS,
                     NB_PRODUCT_ROWS, NB_PRODUCT_COLUMNS);
}
