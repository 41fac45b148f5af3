/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device that holds a kernel matrix and solves pairs over it. One thread at a time. */
#pragma once

#include "compute/devices.h"
#include "learn/rbf/pairs.h"

typedef enum NbMethod {
    NB_METHOD_AUTO, /* SMO on the CPU, and the ascent on OpenCL. */
    NB_METHOD_ASCENT,
    NB_METHOD_SMO, /* Always runs on the CPU; an OpenCL device then only makes the matrix. */
} NbMethod;

/* The names that users type, by value, ending in NULL. */
extern const char *const nb_method_names[];

/* All zero works. */
typedef struct NbSolverParams {
    NbMethod method;
    guint n_threads;   /* 0 follows nb_cpu_count(). */
    guint64 max_bytes; /* For a matrix and its pairs; 0 follows the memory that is free. */
} NbSolverParams;

/* How much is asked of a solver at once. */
typedef struct NbLoad {
    guint64 n_samples;
    guint width, n_classes;
    guint n_fits;   /* Of each pair. */
    gboolean tuned; /* Whether the distances are kept, for other gammas. */
} NbLoad;

typedef struct NbSolver NbSolver;

/* Failures are NB_ERROR_DEVICE or NB_ERROR_LIMIT; after one, the solver, and the pairs
 * that it was given, can only be freed. */
typedef struct NbSolverClass {
    gboolean (*fits)(const NbSolver *solver, const NbLoad *load);
    /* Makes the matrix. With `tuned`, only the distances, for any gamma up to this one. */
    gboolean (*load)(NbSolver *solver, const NbSamples *samples, double gamma, gboolean tuned,
                     GError **error);
    /* Makes the matrix from the distances. */
    gboolean (*set_gamma)(NbSolver *solver, double gamma, GError **error);
    gboolean (*solve)(NbSolver *solver, NbPairs *pairs, GError **error);
    /* Copies the matrix to out[sample][sample]. Only of OpenCL. */
    gboolean (*read)(NbSolver *solver, float *out, GError **error);
    void (*free)(NbSolver *solver);
} NbSolverClass;

struct NbSolver {
    const NbSolverClass *class;
    NbMethod method;       /* Never auto. */
    double matrix_seconds; /* Of the last load, without sending the samples. */
};

NbSolver *nb_solver_new(const NbDeviceInfo *device, const NbSolverParams *params, GError **error);
void nb_solver_free(NbSolver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSolver, nb_solver_free)

/* The devices of a list that fitting uses, which are of one kind: OpenCL if there is any. For SMO,
 * `auto` is the CPU. */
GPtrArray *nb_solver_devices(const char *list, NbMethod method, GError **error);

/* How many threads a fit uses on the CPU. */
guint nb_solver_threads(const NbSolverParams *params);

/* How much of the host's memory a fit may use now. */
guint64 nb_solver_host_bytes(const NbSolverParams *params);

/* The entries of the arrays of all pairs. */
static inline guint64 nb_load_entries(const NbLoad *load)
{
    return load->n_samples * (load->n_classes - 1) * load->n_fits;
}

/* For nb_solver_new(), and for benchmarks, which give the matrix kernels further `options`. */
NbSolver *nb_opencl_solver_new(const NbDeviceInfo *device, const NbSolverParams *params,
                               const char *options);
