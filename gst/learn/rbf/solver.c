/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses devices, solvers, threads and memory for a fit. */
#include "learn/rbf/solver.h"

#include "base/resources.h"
#include "config.h"
#include "learn/rbf/blas.h"

/* Pair by pair takes at most twice as long as a whole matrix, so more memory buys little. */
#define DEFAULT_MAX_BYTES (G_GUINT64_CONSTANT(6) << 30)

const char *const nb_method_names[] = {"auto", "ascent", "smo", NULL};

NbSolver *nb_solver_new(const NbDeviceInfo *device, const NbSolverParams *params, GError **error)
{
#if NB_HAVE_OPENCL
    if (device->id) {
        NbSolver *solver = nb_opencl_solver_new(device, params, NULL, error);

        return solver && params->method == NB_METHOD_SMO ? nb_cpu_solver_new(params, solver)
                                                         : solver;
    }
#endif
    return nb_blas_load(error) ? nb_cpu_solver_new(params, NULL) : NULL;
}

void nb_solver_free(NbSolver *solver)
{
    solver->class->free(solver);
}

GPtrArray *nb_solver_devices(const char *list, NbMethod method, GError **error)
{
    const gboolean automatic = !list || g_str_equal(list, "auto");
    GPtrArray *devices =
        nb_devices_find(automatic && method == NB_METHOD_SMO ? "cpu" : list, error);

    if (devices && devices->len > 1 && !((const NbDeviceInfo *)devices->pdata[0])->id)
        g_ptr_array_remove_index(devices, 0);
    return devices;
}

guint nb_solver_threads(const NbSolverParams *params)
{
    const guint wanted = params->n_threads ? params->n_threads : nb_cpu_count();
    /* OpenBLAS tries for ever to get its memory. */
    const guint64 affordable = nb_memory_available() / 4 / NB_BLAS_THREAD_BYTES;

    return MIN(wanted, CLAMP(affordable, 1, NB_BLAS_MAX_THREADS));
}

guint64 nb_solver_host_bytes(const NbSolverParams *params)
{
    const guint64 half = nb_memory_available() / 2;

    return MIN(half, params->max_bytes ? params->max_bytes : DEFAULT_MAX_BYTES);
}
