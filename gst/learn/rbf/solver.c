/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The solver whose matrix lies in the host's memory, and the choice between it and OpenCL's. */
#include "learn/rbf/solver.h"

#include "base/resources.h"
#include "compute/pool.h"
#include "config.h"
#include "kernels/kernels.h"
#include "learn/rbf/blas.h"
#include "learn/rbf/matrix.h"

#include <errno.h>
#include <sys/mman.h>

/* Pair by pair takes at most twice as long as a whole matrix, so more memory buys little. */
#define DEFAULT_MAX_BYTES (G_GUINT64_CONSTANT(6) << 30)

const char *const nb_method_names[] = {"auto", "ascent", "smo", NULL};

/* What the host keeps of a pair's sample. */
#define ENTRY_BYTES (3 * sizeof(float))
#define PIECE_ENTRIES (1 << 18)

typedef struct CpuSolver {
    NbSolver base;
    NbSolver *source;
    guint n_threads;
    guint64 max_bytes;

    gsize n, mapped_bytes;
    float *matrix; /* The distances, if kept, lie behind it. */
    float gamma;
    NbPairs *pairs;
} CpuSolver;

static guint64 matrix_bytes(guint64 n, gboolean with_distances)
{
    return (n * n * (with_distances ? 2 : 1) + NB_MAX_LANES) * sizeof(float);
}

static gboolean cpu_fits(const NbSolver *base, const NbLoad *load)
{
    const CpuSolver *solver = (const CpuSolver *)base;

    return matrix_bytes(load->n_samples, load->tuned && !solver->source) +
                   nb_load_entries(load) * ENTRY_BYTES <=
               solver->max_bytes &&
           (!solver->source || solver->source->class->fits(solver->source, load));
}

/* The mapping is kept for the next matrix: its page faults cost as much as filling it. */
static gboolean map_matrix(CpuSolver *solver, gsize bytes, GError **error)
{
    void *address;

    if (bytes <= solver->mapped_bytes)
        return TRUE;
    address = solver->matrix
                  ? mremap(solver->matrix, solver->mapped_bytes, bytes, MREMAP_MAYMOVE)
                  : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "no room for a kernel matrix of %" G_GSIZE_FORMAT
                       " MiB (%s); lower --max-memory",
                       bytes >> 20, g_strerror(errno));
    solver->matrix = address;
    madvise(solver->matrix, bytes, MADV_HUGEPAGE);
    solver->mapped_bytes = bytes;
    return TRUE;
}

static gboolean cpu_load(NbSolver *base, const NbSamples *samples, double gamma, gboolean tuned,
                         GError **error)
{
    CpuSolver *solver = (CpuSolver *)base;
    NbSolver *source = solver->source;
    const gint64 start = g_get_monotonic_time();

    solver->n = samples->n;
    if (!map_matrix(solver, matrix_bytes(solver->n, tuned && !source), error))
        return FALSE;
    if (!source)
        nb_matrix_fill(samples, gamma, tuned, solver->n_threads,
                       solver->matrix + (tuned ? solver->n * solver->n : 0));
    else if (!source->class->load(source, samples, gamma, tuned, error) ||
             (!tuned && !source->class->read(source, solver->matrix, error)))
        return FALSE;
    base->matrix_seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return TRUE;
}

static void exponentiate_piece(gsize piece, gpointer data)
{
    const CpuSolver *solver = data;
    const gsize n_entries = solver->n * solver->n, first = piece * PIECE_ENTRIES;

    nb_kernels()->gaussians(solver->matrix + first, solver->matrix + n_entries + first,
                            solver->gamma, MIN(n_entries - first, PIECE_ENTRIES));
}

static gboolean cpu_set_gamma(NbSolver *base, double gamma, GError **error)
{
    CpuSolver *solver = (CpuSolver *)base;
    NbSolver *source = solver->source;

    if (source)
        return source->class->set_gamma(source, gamma, error) &&
               source->class->read(source, solver->matrix, error);
    solver->gamma = (float)gamma;
    nb_parallel_for((solver->n * solver->n + PIECE_ENTRIES - 1) / PIECE_ENTRIES, solver->n_threads,
                    exponentiate_piece, solver);
    return TRUE;
}

static void solve_pair(gsize index, gpointer data)
{
    const CpuSolver *solver = data;
    NbPairFunc *solve = solver->base.method == NB_METHOD_SMO ? nb_pair_smo : nb_pair_ascent;

    solve(solver->pairs, index, solver->matrix, solver->n);
}

static gboolean cpu_solve(NbSolver *base, NbPairs *pairs, GError **error)
{
    CpuSolver *solver = (CpuSolver *)base;

    solver->pairs = pairs;
    nb_parallel_for(pairs->n, solver->n_threads, solve_pair, solver);
    return TRUE;
}

static void cpu_free(NbSolver *base)
{
    CpuSolver *solver = (CpuSolver *)base;

    if (solver->matrix)
        munmap(solver->matrix, solver->mapped_bytes);
    g_clear_pointer(&solver->source, nb_solver_free);
    g_free(solver);
}

/* It owns `source`, which makes its matrix unless NULL. */
static NbSolver *cpu_solver_new(const NbSolverParams *params, NbSolver *source)
{
    static const NbSolverClass class = {
        .fits = cpu_fits,
        .load = cpu_load,
        .set_gamma = cpu_set_gamma,
        .solve = cpu_solve,
        .free = cpu_free,
    };
    CpuSolver *solver = g_new0(CpuSolver, 1);

    solver->base.class = &class;
    solver->base.method = params->method == NB_METHOD_AUTO ? NB_METHOD_SMO : params->method;
    solver->source = source;
    solver->n_threads = nb_solver_threads(params);
    /* An OpenCL device may take its copy from the same memory. */
    solver->max_bytes = nb_solver_host_bytes(params) / (source ? 2 : 1);
    return &solver->base;
}

NbSolver *nb_solver_new(const NbDeviceInfo *device, const NbSolverParams *params, GError **error)
{
#if NB_HAVE_OPENCL
    if (device->thread) {
        NbSolver *solver = nb_opencl_solver_new(device, params, "");

        return params->method == NB_METHOD_SMO ? cpu_solver_new(params, solver) : solver;
    }
#endif
    return nb_blas_load(error) ? cpu_solver_new(params, NULL) : NULL;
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

    if (devices && devices->len > 1 && !((const NbDeviceInfo *)devices->pdata[0])->thread)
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
