/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Squared distances and the kernel matrix on the CPU, by OpenBLAS. */
#include "learn/rbf/matrix.h"

#include "compute/pool.h"
#include "kernels/kernels.h"
#include "learn/rbf/blas.h"

#include <string.h>

#define NORM_LANES 8
/* Up to this gamma * spread, the matrix is right to about 1e-5. */
#define MAX_SCALED_SPREAD 50

typedef struct Span {
    guint first, n;
} Span;

typedef struct Filling {
    const NbSamples *samples;
    double gamma;
    gboolean distances;
    GArray *spans;
    float *matrix;
} Filling;

void nb_samples_centre(const NbSamples *samples, const float *row, float *out)
{
    memcpy(out, row, samples->width * sizeof(float));
    nb_kernels()->add_scaled(out, samples->mean, -1, samples->width);
}

gboolean nb_samples_need_differences(const NbSamples *samples, double gamma)
{
    return samples->portable || gamma * samples->spread > MAX_SCALED_SPREAD;
}

static float squared_norm(const float *row, guint width)
{
    float lanes[NORM_LANES] = {0};
    double sum = 0;
    guint f = 0;

    for (; f + NORM_LANES <= width; f += NORM_LANES) {
        for (guint lane = 0; lane < NORM_LANES; lane++)
            lanes[lane] += row[f + lane] * row[f + lane];
    }
    for (; f < width; f++)
        sum += row[f] * row[f];
    for (guint lane = 0; lane < NORM_LANES; lane++)
        sum += lanes[lane];
    return (float)sum;
}

void nb_block_put(NbBlock *block, guint n, const NbSamples *samples, const float *row)
{
    const gsize width = samples->width;

    if (!block->rows)
        block->rows = g_new(float, NB_BLOCK_ROWS *width);
    nb_samples_centre(samples, row, block->rows + n * width);
    block->norms[n] = squared_norm(block->rows + n * width, width);
    block->n = n + 1;
}

void nb_block_fill(NbBlock *block, const NbSamples *samples, guint first, guint n)
{
    for (guint i = 0; i < n; i++)
        nb_block_put(block, i, samples, nb_samples_row(samples, first + i));
}

void nb_block_clear(NbBlock *block)
{
    g_free(block->rows);
}

static void sum_differences(const NbBlock *a, const NbBlock *b, gsize width, float *out)
{
    memset(out, 0, (gsize)a->n * b->n * sizeof(float));
    for (gsize f = 0; f < width; f++) {
        float column[NB_BLOCK_ROWS];

        for (gsize j = 0; j < b->n; j++)
            column[j] = b->rows[j * width + f];
        for (gsize i = 0; i < a->n; i++)
            nb_kernels()->add_squares(out + i * b->n, column, a->rows[i * width + f], b->n);
    }
}

static void measure_distances(const NbBlock *a, const NbBlock *b, const NbSamples *samples,
                              double gamma, float *out)
{
    if (nb_samples_need_differences(samples, gamma)) {
        sum_differences(a, b, samples->width, out);
        return;
    }
    nb_blas_multiply(NB_A_BT, a->n, b->n, samples->width, a->rows, b->rows, 0, out);
    for (gsize i = 0; i < a->n; i++)
        nb_kernels()->distances(out + i * b->n, a->norms[i], b->norms, b->n);
}

void nb_block_gaussians(const NbBlock *a, const NbBlock *b, const NbSamples *samples, double gamma,
                        float *out)
{
    measure_distances(a, b, samples, gamma, out);
    nb_kernels()->gaussians(out, out, (float)gamma, (gsize)a->n * b->n);
}

static void store_tile(const float *tile, Span rows, Span columns, float *matrix, gsize stride)
{
    for (gsize i = 0; i < rows.n; i++)
        memcpy(matrix + (rows.first + i) * stride + columns.first, tile + i * columns.n,
               columns.n * sizeof(float));
    for (gsize j = 0; j < columns.n && rows.first != columns.first; j++) {
        float *image = matrix + (columns.first + j) * stride + rows.first;

        for (gsize i = 0; i < rows.n; i++)
            image[i] = tile[i * columns.n + j];
    }
}

/* One span of rows from the diagonal on, and its mirror image. */
static void fill_band(gsize band, gpointer data)
{
    const Filling *filling = data;
    const NbSamples *samples = filling->samples;
    const Span rows = g_array_index(filling->spans, Span, band);
    g_autofree float *tile = g_new(float, (gsize)NB_BLOCK_ROWS *NB_BLOCK_ROWS);
    g_auto(NbBlock) a = {0};
    g_auto(NbBlock) b = {0};

    nb_block_fill(&a, samples, rows.first, rows.n);
    for (gsize other = band; other < filling->spans->len; other++) {
        const Span columns = g_array_index(filling->spans, Span, other);

        nb_block_fill(&b, samples, columns.first, columns.n);
        measure_distances(&a, &b, samples, filling->gamma, tile);
        for (gsize i = 0; i < rows.n && other == band; i++)
            tile[i * rows.n + i] = 0;
        if (!filling->distances)
            nb_kernels()->gaussians(tile, tile, (float)filling->gamma, (gsize)rows.n * columns.n);
        store_tile(tile, rows, columns, filling->matrix, samples->n);
    }
}

void nb_matrix_fill(const NbSamples *samples, double gamma, gboolean distances, guint n_threads,
                    float *matrix)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    Filling filling = {samples, gamma, distances, spans, matrix};

    /* No span crosses a class, so that BLAS sees the same blocks whatever else is present. */
    for (guint c = 0; c < samples->n_classes; c++) {
        const guint64 count = nb_samples_count(samples, c);
        const guint64 n_spans = (count + NB_BLOCK_ROWS - 1) / NB_BLOCK_ROWS;

        for (guint64 s = 0; s < n_spans; s++) {
            const guint from = s * count / n_spans, to = (s + 1) * count / n_spans;

            g_array_append_vals(spans, &(Span){samples->starts[c] + from, to - from}, 1);
        }
    }
    nb_parallel_for(spans->len, n_threads, fill_band, &filling);
}
