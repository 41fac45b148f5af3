/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks each instruction set's kernels against plain C, on seeded input beside guard pages.
 * It needs nothing but libc, so that it cross-compiles. */
#pragma once

#include "kernels/kernels.h"

typedef struct Check {
    NbKernels reference, tested;
    uint64_t state;
    char parameters[200]; /* Of the case in hand, printed if it fails or crashes. */
} Check;

/* One case of one family of kernels; false if the two differ. */
typedef bool CheckFunc(Check *check);

CheckFunc check_unpack, check_texture, check_detail, check_mode, check_mean, check_gradient;
CheckFunc check_features, check_score, check_blend, check_fitting, check_multiply;
CheckFunc check_look, check_convolve, check_winograd, check_pool, check_edges, check_compare;

/* From `low` to `high`, both included. */
int check_int(Check *check, int low, int high);
float check_float(Check *check, float low, float high);

void check_describe(Check *check, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Zeroed memory that starts or ends at a page that cannot be touched. It lasts for the case. */
void *check_alloc(Check *check, size_t size);

/* The same, filled with noise, a few values or extremes. */
uint8_t *check_pixels(Check *check, size_t size);

/* A picture in a format that is read where it lies. */
NbPlanes check_planes(Check *check, int width, int height);
