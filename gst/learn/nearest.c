/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the axes that a memory is kept in, picks its cells, and weighs them. */
#include "learn/nearest.h"

#include "kernels/kernels.h"
#include "kernels/short.h"
#include "learn/linear.h"
#include "learn/transform.h"

#include <math.h>
#include <string.h>

#define MAX_AXES 96
/* Components with much more variance than this many features are shrunk to one size. */
#define RIDGE 0.2
/* The least for a network's feature. One that hardly varies would otherwise drown the others. */
#define LEAST_DEVIATION 0.1F
#define MAX_ROWS 4096
/* All other axes have a variance of 1 together, and the picture is this wide. */
#define POSITION_SPAN 3
#define N_NEIGHBOURS 16
/* This part of the mean spacing is added to each, since a still scene repeats its samples. */
#define LEAST_SPACING 0.1

/* Of the standardised features. */
static float *find_covariance(const NbModel *model, const NbDataset *dataset)
{
    const gsize n = MIN(dataset->n_samples, MAX_ROWS), width = dataset->n_features;
    g_autofree float *rows = nb_floats_new(n, width);
    float *covariance = nb_floats_new(width, width);

    for (gsize i = 0; i < n; i++) {
        const float *row = dataset->features + nb_thin(i, n, dataset->n_samples) * width;

        for (gsize f = 0; f < width; f++)
            rows[i * width + f] = (row[f] - model->offset[f]) * model->scale[f] / sqrtf((float)n);
    }
    nb_multiply(nb_by_columns(rows, width), nb_by_rows(rows, width), width, n, width, covariance);
    return covariance;
}

/* Fills the first `n` rows of the matrix. Features with a scale of 0 are left out. */
static void fit_components(NbModel *model, const NbDataset *dataset, gsize n)
{
    const gsize width = dataset->n_features;
    g_autoptr(GRand) rand = nb_rand_new(0);
    g_autofree float *covariance = find_covariance(model, dataset);
    g_autofree float *images = nb_floats_new(n, width), *variances = nb_floats_new(n, 1);
    float *rows = model->matrix;
    double total = 0;

    for (gsize i = 0; i < n * width; i++)
        rows[i] = model->scale[i % width] > 0 ? (float)g_rand_double_range(rand, -1, 1) : 0;
    nb_leading_directions(covariance, rows, 0, n, width);
    nb_multiply(nb_by_rows(rows, width), nb_by_rows(covariance, width), n, width, width, images);
    for (gsize i = 0; i < n; i++) {
        variances[i] = fmaxf(nb_dot(rows + i * width, images + i * width, width), 0);
        total += variances[i] / (variances[i] + RIDGE);
    }
    for (gsize i = 0; i < n * width; i++)
        rows[i] /= (float)sqrt((variances[i / width] + RIDGE) * MAX(total, 1));
}

static void standardise(NbModel *model, const NbDataset *dataset)
{
    NbNetworkUse use;

    nb_transform_standardise(model, dataset);
    nb_recipe_use_network(&dataset->recipe, &use);
    if (!use.network)
        return;
    for (guint f = use.first_feature; f < model->n_features; f++)
        model->scale[f] = MIN(model->scale[f], 1 / LEAST_DEVIATION);
}

/* Principal components, and then the position as it is. */
static void fit_axes(NbModel *model, const NbDataset *dataset)
{
    const gsize width = dataset->n_features;
    const gsize n_places = dataset->recipe.sets & 1U << NB_SET_POSITION && width > 2 ? 2 : 0;
    const gsize place =
        n_places ? nb_recipe_measuring(&dataset->recipe).first_feature[NB_SET_POSITION] : 0;
    const gsize n = MIN(width - n_places, MAX_AXES);

    standardise(model, dataset);
    model->n_axes = n + n_places;
    model->matrix = nb_floats_new(model->n_axes, width);
    memset(model->scale + place, 0, n_places * sizeof(float));
    fit_components(model, dataset, n);
    for (gsize i = 0; i < n_places; i++) {
        model->scale[place + i] = 1;
        model->matrix[(n + i) * width + place + i] = POSITION_SPAN;
    }
}

/* The samples on their axes, as [axis][sample]. */
static float *find_points(const NbModel *model, const NbDataset *dataset)
{
    const gsize n = dataset->n_samples, n_axes = model->n_axes;
    g_autofree float *rows = nb_floats_new(n, n_axes);
    float *points = nb_floats_new(n_axes, n);

    nb_transform_apply(model, dataset->features, NULL, n, rows);
    for (gsize i = 0; i < n; i++) {
        for (gsize axis = 0; axis < n_axes; axis++)
            points[axis * n + i] = rows[i * n_axes + axis];
    }
    return points;
}

/* The mean of the least squared distances, but for the cell's own. */
static float find_spacing(const float *distances, gsize n)
{
    const guint count = MIN(n, N_NEIGHBOURS + 1);
    float least[N_NEIGHBOURS + 1], sum = 0; /* Ascending. */

    for (guint i = 0; i < count; i++)
        least[i] = INFINITY;
    for (gsize i = 0; i < n; i++) {
        guint place = count - 1;

        if (distances[i] >= least[place])
            continue;
        for (; place > 0 && least[place - 1] > distances[i]; place--)
            least[place] = least[place - 1];
        least[place] = distances[i];
    }
    for (guint i = 1; i < count; i++)
        sum += least[i];
    return sum / (float)MAX(count - 1, 1);
}

/* Each cell is the sample farthest from all before it (Gonzalez, 1985). The weights get the cells'
 * spacings. */
static void pick_cells(NbNearest *nearest, const float *points, gsize n, gsize n_axes, guint most)
{
    const NbKernels *kernels = nb_kernels();
    g_autofree float *distances = nb_floats_new(1, n), *least = nb_floats_new(1, n);
    gsize next = 0;

    nearest->cells = nb_floats_new(most, n_axes);
    nearest->weights = nb_floats_new(most, 1);
    do {
        float *cell = nearest->cells + nearest->n_cells * n_axes;

        memset(distances, 0, n * sizeof(float));
        for (gsize axis = 0; axis < n_axes; axis++) {
            cell[axis] = points[axis * n + next];
            kernels->add_squares(distances, points + axis * n, cell[axis], n);
        }
        for (gsize i = 0; i < n; i++)
            least[i] = nearest->n_cells ? MIN(least[i], distances[i]) : distances[i];
        nearest->weights[nearest->n_cells++] = find_spacing(distances, n);
        next = nb_argmax(least, n);
    } while (nearest->n_cells < most && least[next] > 0);
}

/* Where good samples lie far apart, as at a part's borders and in its highlights, a distance means
 * less than where they crowd. */
static void weigh_cells(NbNearest *nearest)
{
    double mean = 0;

    for (guint i = 0; i < nearest->n_cells; i++)
        mean += (double)nearest->weights[i] / nearest->n_cells;
    for (guint i = 0; i < nearest->n_cells; i++)
        nearest->weights[i] =
            mean > 0 ? (float)pow(nearest->weights[i] / mean + LEAST_SPACING, -0.5) : 1;
}

NbModel *nb_fit_nearest(const NbDataset *dataset, guint n_cells, GError **error)
{
    if (dataset->n_classes != 1) {
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE,
                    "nearest learns one class, but the examples have %u; give the good ones with "
                    "--label, and any others with --bad",
                    dataset->n_classes);
        return NULL;
    }
    if (dataset->n_features > NB_MAX_NEAREST_FEATURES) {
        g_set_error(error, NB_ERROR, NB_ERROR_LIMIT,
                    "%u features are past the limit of %d for nearest", dataset->n_features,
                    NB_MAX_NEAREST_FEATURES);
        return NULL;
    }
    NbModel *model = nb_fit_begin(dataset, &(NbFitParams){0}, error);

    if (!model)
        return NULL;
    model->classifier = NB_CLASSIFIER_NEAREST;
    fit_axes(model, dataset);
    g_autofree float *points = find_points(model, dataset);

    pick_cells(&model->nearest, points, dataset->n_samples, model->n_axes, n_cells);
    weigh_cells(&model->nearest);
    return model;
}
