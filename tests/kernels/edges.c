/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A case for the kernels of edges, which it chains as a picture would. */
#include "check.h"

#include <string.h>

#define MOST_CELLS 150

/* All that the kernels write, for cells of one quad. Rows of fits have a value to spare at each
 * end. */
typedef struct Written {
    uint16_t sums[3][MOST_CELLS], pairs[MOST_CELLS], bins[3][MOST_CELLS];
    float colours[3][3][MOST_CELLS], rates[MOST_CELLS], values[3][MOST_CELLS], blurred[MOST_CELLS];
    float weights[MOST_CELLS], totals[MOST_CELLS];
    int16_t fits[NB_FIT_TERMS][MOST_CELLS + 2], smoothed[NB_FIT_TERMS][MOST_CELLS + 2];
    int16_t stretched[2 * MOST_CELLS];
    uint8_t bytes[2][2 * MOST_CELLS], labels[2 * MOST_CELLS];
} Written;

static void look_at_row(Check *check, const NbEdgeKernels *kernels, Written *out, int row, int n)
{
    const uint8_t *luma = check_pixels(check, 4 * (size_t)n), *chroma = luma + 2 * (ptrdiff_t)n;
    uint16_t *const sums[3] = {out->sums[0], out->sums[1], out->sums[2]};
    const NbCellRow cells = {{out->colours[0][row], out->colours[1][row], out->colours[2][row]},
                             out->rates,
                             out->bins[row]};
    float likelihoods[NB_N_BINS], priors[2][MOST_CELLS];

    memset(out->sums, 0, sizeof out->sums);
    kernels->add_quads(luma, luma, chroma, sums, n);
    kernels->add_pairs(sums[0], out->pairs, n / 2);
    kernels->follow(sums, 1, check_float(check, 0, 1), &cells, n);
    for (int i = 0; i < n; i++) {
        likelihoods[cells.bins[i]] = check_float(check, 1e-4F, 1);
        priors[0][i] = check_float(check, 0, 1);
        priors[1][i] = check_float(check, 0, 1);
    }
    kernels->weigh_cells(priors[0], priors[1], check_float(check, 0, 1), likelihoods, cells.bins,
                         out->weights, out->totals, n);
    kernels->move_shares(out->weights, out->totals, out->rates, out->values[row], n);
}

static const void *run(Check *check, const NbEdgeKernels *kernels, int n)
{
    Written *out = check_alloc(check, sizeof(Written));
    const uint8_t *luma = check_pixels(check, 2 * (size_t)n);
    const uint8_t *chroma = check_pixels(check, 2 * (size_t)n);
    const float *rows[4][3];
    int16_t *terms[NB_FIT_TERMS];

    for (int row = 0; row < 3; row++) {
        look_at_row(check, kernels, out, row, n);
        for (int k = 0; k < 4; k++)
            rows[k][row] = k < 3 ? out->colours[k][row] : out->values[row];
    }
    kernels->blur(out->values[1], MOST_CELLS, out->blurred, n);
    for (int k = 0; k < NB_FIT_TERMS; k++)
        terms[k] = out->fits[k] + 1;
    kernels->fit(rows, check_float(check, 1, 4), terms, n);
    for (int k = 0; k < NB_FIT_TERMS; k++)
        kernels->smooth(terms[k], terms[k], terms[0], out->smoothed[k] + 1, n);
    kernels->stretch(terms[3], out->stretched, n);
    kernels->apply(terms[0], out->smoothed[0] + 1, MOST_CELLS + 2,
                   (int16_t)check_int(check, 0, INT16_MAX), luma, chroma, chroma, out->bytes[0],
                   out->bytes[1], n);
    kernels->keep_best(out->bytes[0], out->bytes[1], 7, out->labels, 2 * n);
    return out;
}

bool check_edges(Check *check)
{
    const int n = check_int(check, 1, MOST_CELLS);
    const uint64_t state = check->state;

    check_describe(check, ", %d cells", n);
    const void *expected = run(check, &check->reference.edges, n);

    check->state = state;
    return memcmp(expected, run(check, &check->tested.edges, n), sizeof(Written)) == 0;
}
