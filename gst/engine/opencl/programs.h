/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device's compiled kernels, and the shape of their launches. Only the device's thread uses
 * these. */
#pragma once

#include "compute/opencl.h"

/* A sheet's stride is a multiple of this, which every shape's group divides. */
#define NB_CL_COLUMN_UNIT 64

typedef enum NbClKernel {
    NB_CL_UNPACK,
    NB_CL_TEXTURE,
    NB_CL_DETAIL,
    NB_CL_MODE,
    NB_CL_MEAN,
    NB_CL_GRADIENT,
    NB_CL_FEATURES,
    NB_CL_AXES, /* From here on, score.cl. */
    NB_CL_CENTRES,
    NB_CL_LABELS,
    NB_CL_N_KERNELS,
} NbClKernel;

/* See score.cl. */
typedef struct NbClShape {
    int lanes, span, rows, width, workers;
    int cells_per_item; /* In measuring. */
} NbClShape;

typedef struct NbClKernels {
    NbClShape shape;
    cl_kernel kernels[NB_CL_N_KERNELS];
} NbClKernels;

/* Programs are built once for a device. Each caller gets kernels of its own, because a kernel must
 * keep to one kind of argument. */
gboolean nb_cl_kernels_init(NbClKernels *kernels, const NbDeviceInfo *device, GError **error);
void nb_cl_kernels_clear(NbClKernels *kernels);
