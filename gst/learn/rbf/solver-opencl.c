/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The solver whose matrix, ascent and bias stay on an OpenCL device. */
#include "compute/opencl.h"
#include "learn/rbf/solver.h"

#include <string.h>

/* Samples travel in pieces of about this size. */
#define PIECE_BYTES (4 << 20)
/* The host looks for finished pairs after this many steps. */
#define STEPS_A_LOOK 20
/* OpenCL cannot say how much of a device's memory is free. */
#define USABLE_SHARE 0.6

extern const char nb_cl_source_rbf_matrix[], nb_cl_source_rbf_ascent[];

typedef enum Buffer {
    PIECE,
    FEATURES,
    NORMS,
    DISTANCES,
    MATRIX,
    ACTIVE,
    PLACES,
    STATES,
    ARRAYS,
    LISTS,
    N_BUFFERS,
} Buffer;

typedef enum Kernel {
    LAY_OUT,
    MEASURE_NORMS,
    MAKE_MATRIX,
    EXPONENTIATE,
    STEP_PAIRS,
    MULTIPLY,
    N_KERNELS,
} Kernel;

static const struct {
    const char *name;
    size_t group;
} kernel_table[N_KERNELS] = {
    [LAY_OUT] = {"lay_out", NB_MATRIX_TILE},
    [MEASURE_NORMS] = {"measure_norms", NB_MATRIX_TILE},
    [MAKE_MATRIX] = {"make_matrix", NB_TRAIN_GROUP},
    [EXPONENTIATE] = {"exponentiate", NB_TRAIN_GROUP},
    [STEP_PAIRS] = {"step_pairs", NB_TRAIN_GROUP},
    [MULTIPLY] = {"multiply", NB_TRAIN_GROUP},
};

typedef struct OpenclSolver {
    NbSolver base;
    const NbDeviceInfo *device;
    guint64 max_bytes;
    char *matrix_source;
    gboolean direct; /* How the matrix kernels were built. */
    cl_context context;
    cl_command_queue queue;
    GArray *events; /* cl_event, of every command since the last finish() */
    cl_kernel kernels[N_KERNELS];
    cl_mem buffers[N_BUFFERS];
    size_t sizes[N_BUFFERS];
    cl_uint n, stride, depth;
} OpenclSolver;

typedef struct Argument {
    size_t size;
    const void *value;
} Argument;

#define BUFFER(name)                                                                               \
    {                                                                                              \
        sizeof(cl_mem), &solver->buffers[name]                                                     \
    }
#define VALUE(variable)                                                                            \
    {                                                                                              \
        sizeof(variable), &(variable)                                                              \
    }
#define END                                                                                        \
    {                                                                                              \
        0, NULL                                                                                    \
    }

static guint64 round_up(guint64 n, guint64 multiple)
{
    return (n + multiple - 1) / multiple * multiple;
}

static void clear_event(gpointer event)
{
    g_clear_pointer((cl_event *)event, clReleaseEvent);
}

/* Where the next command is to put its event. */
static cl_event *next_event(OpenclSolver *solver)
{
    g_array_set_size(solver->events, solver->events->len + 1);
    return &g_array_index(solver->events, cl_event, solver->events->len - 1);
}

/* Only its own event must report a command that failed, as after a GPU's reset. clFinish() and the
 * commands behind it may succeed, with the numbers that were there before. */
static gboolean finish(OpenclSolver *solver, GError **error)
{
    const gboolean done = NB_CL(error, clWaitForEvents, solver->events->len,
                                &g_array_index(solver->events, cl_event, 0));

    g_array_set_size(solver->events, 0);
    return done;
}

static gboolean build(OpenclSolver *solver, const char *source, const char *options, Kernel first,
                      Kernel last, GError **error)
{
    cl_program program = nb_cl_build(solver->device, source, options, error);
    cl_int status = CL_SUCCESS;

    if (!program)
        return FALSE;
    for (Kernel k = first; k <= last && status == CL_SUCCESS; k++) {
        g_clear_pointer(&solver->kernels[k], clReleaseKernel);
        solver->kernels[k] = clCreateKernel(program, kernel_table[k].name, &status);
    }
    clReleaseProgram(program);
    return nb_cl_check(status, "clCreateKernel", error);
}

static gboolean build_matrix_kernels(OpenclSolver *solver, gboolean direct, GError **error)
{
    /* Left alone, NVIDIA's compiler takes so many registers that a unit runs only one group. */
    const gboolean nvidia = strstr(solver->device->platform, "NVIDIA") != NULL;
    g_autofree char *options =
        g_strconcat(direct ? "-DDIRECT " : "", nvidia ? "-cl-nv-maxrregcount=128" : "", NULL);

    if (solver->kernels[MAKE_MATRIX] && solver->direct == direct)
        return TRUE;
    solver->direct = direct;
    return build(solver, solver->matrix_source, options, LAY_OUT, EXPONENTIATE, error);
}

/* Buffers only grow, and lose their contents when they do. */
static gboolean reserve(OpenclSolver *solver, Buffer buffer, size_t bytes, GError **error)
{
    cl_int status = CL_SUCCESS;

    if (bytes > solver->sizes[buffer]) {
        g_clear_pointer(&solver->buffers[buffer], clReleaseMemObject);
        solver->buffers[buffer] =
            clCreateBuffer(solver->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
        solver->sizes[buffer] = bytes;
    }
    return nb_cl_check(status, "clCreateBuffer", error);
}

static gboolean send(OpenclSolver *solver, Buffer buffer, const void *data, size_t bytes,
                     GError **error)
{
    return reserve(solver, buffer, bytes, error) &&
           NB_CL(error, clEnqueueWriteBuffer, solver->queue, solver->buffers[buffer], CL_TRUE, 0,
                 bytes, data, 0, NULL, next_event(solver));
}

static gboolean fetch(OpenclSolver *solver, Buffer buffer, size_t offset, void *data, size_t bytes,
                      GError **error)
{
    return NB_CL(error, clEnqueueReadBuffer, solver->queue, solver->buffers[buffer], CL_TRUE,
                 offset, bytes, data, 0, NULL, next_event(solver)) &&
           finish(solver, error);
}

static gboolean launch(OpenclSolver *solver, Kernel kernel, size_t n_columns, size_t n_rows,
                       const Argument *arguments, GError **error)
{
    const size_t local[2] = {kernel_table[kernel].group, 1};
    const size_t global[2] = {n_columns * local[0], n_rows};

    for (cl_uint i = 0; arguments[i].size; i++) {
        if (!NB_CL(error, clSetKernelArg, solver->kernels[kernel], i, arguments[i].size,
                   arguments[i].value))
            return FALSE;
    }
    return NB_CL(error, clEnqueueNDRangeKernel, solver->queue, solver->kernels[kernel], 2, NULL,
                 global, local, 0, NULL, next_event(solver));
}

static gboolean opencl_fits(const NbSolver *base, const NbLoad *load)
{
    const OpenclSolver *solver = (const OpenclSolver *)base;
    const guint64 stride = round_up(load->n_samples, NB_MATRIX_TILE);
    const guint64 matrix = stride * stride * sizeof(float);
    const guint64 features = stride * round_up(load->width, NB_MATRIX_DEPTH) * sizeof(float);
    const guint64 arrays = nb_load_entries(load) * NB_N_ARRAYS * sizeof(float);
    const guint64 lists = nb_load_entries(load) * sizeof(cl_uint2);

    return MAX(matrix, MAX(features, arrays)) <= solver->device->max_allocation_bytes &&
           matrix * (load->tuned ? 2 : 1) + features + arrays + lists <= solver->max_bytes;
}

static gboolean send_samples(OpenclSolver *solver, const NbSamples *samples, GError **error)
{
    const gsize row_bytes = solver->depth * sizeof(float);
    const guint piece_rows = round_up(PIECE_BYTES / row_bytes, NB_MATRIX_TILE);
    g_autofree float *piece = g_malloc0_n(MIN(piece_rows, solver->stride), row_bytes);

    if (!reserve(solver, FEATURES, solver->stride * row_bytes, error))
        return FALSE;
    for (cl_uint first = 0; first < solver->stride; first += piece_rows) {
        const guint n_rows = MIN(piece_rows, solver->stride - first);
        const Argument arguments[] = {BUFFER(PIECE),        VALUE(first),     VALUE(solver->stride),
                                      VALUE(solver->depth), BUFFER(FEATURES), END};

        /* Rows past the last sample keep whatever they held; nothing reads their entries. */
        for (guint i = first; i < MIN(first + n_rows, samples->n); i++)
            nb_samples_centre(samples, nb_samples_row(samples, i),
                              piece + (gsize)(i - first) * solver->depth);
        if (!send(solver, PIECE, piece, n_rows * row_bytes, error) ||
            !launch(solver, LAY_OUT, n_rows / NB_MATRIX_TILE, solver->depth, arguments, error))
            return FALSE;
    }
    return finish(solver, error);
}

static gboolean make_matrix(OpenclSolver *solver, Buffer out, cl_float gamma, GError **error)
{
    const size_t n_tiles = solver->stride / NB_MATRIX_TILE;
    const Argument norms[] = {BUFFER(FEATURES), VALUE(solver->stride), VALUE(solver->depth),
                              BUFFER(NORMS), END};
    const Argument matrix[] = {BUFFER(FEATURES),
                               BUFFER(NORMS),
                               VALUE(solver->stride),
                               VALUE(solver->depth),
                               VALUE(gamma),
                               BUFFER(out),
                               END};
    const gint64 start = g_get_monotonic_time();

    if (!launch(solver, MEASURE_NORMS, n_tiles, 1, norms, error) ||
        !launch(solver, MAKE_MATRIX, n_tiles * (n_tiles + 1) / 2, 1, matrix, error) ||
        !finish(solver, error))
        return FALSE;
    solver->base.matrix_seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return TRUE;
}

static gboolean opencl_load(NbSolver *base, const NbSamples *samples, double gamma, gboolean tuned,
                            GError **error)
{
    OpenclSolver *solver = (OpenclSolver *)base;
    const size_t stride = round_up(samples->n, NB_MATRIX_TILE);

    solver->n = samples->n;
    solver->stride = stride;
    solver->depth = round_up(samples->width, NB_MATRIX_DEPTH);
    return build_matrix_kernels(solver, nb_samples_need_differences(samples, gamma), error) &&
           reserve(solver, NORMS, stride * sizeof(float), error) &&
           reserve(solver, MATRIX, stride * stride * sizeof(float), error) &&
           reserve(solver, DISTANCES, tuned ? stride * stride * sizeof(float) : 0, error) &&
           send_samples(solver, samples, error) &&
           make_matrix(solver, tuned ? DISTANCES : MATRIX, tuned ? 0 : (cl_float)gamma, error);
}

static gboolean opencl_set_gamma(NbSolver *base, double gamma, GError **error)
{
    OpenclSolver *solver = (OpenclSolver *)base;
    const cl_float value = (cl_float)gamma;
    const Argument arguments[] = {BUFFER(DISTANCES), VALUE(value), BUFFER(MATRIX), END};

    return launch(solver, EXPONENTIATE,
                  (size_t)solver->stride * solver->stride / 4 / NB_TRAIN_GROUP, 1, arguments,
                  error);
}

static gboolean opencl_read(NbSolver *base, float *out, GError **error)
{
    OpenclSolver *solver = (OpenclSolver *)base;
    const size_t origin[3] = {0}, region[3] = {solver->n * sizeof(float), solver->n, 1};

    return NB_CL(error, clEnqueueReadBufferRect, solver->queue, solver->buffers[MATRIX], CL_TRUE,
                 origin, origin, region, solver->stride * sizeof(float), 0, region[0], 0, out, 0,
                 NULL, next_event(solver)) &&
           finish(solver, error);
}

static gboolean send_pairs(OpenclSolver *solver, const NbPairs *pairs, GError **error)
{
    const size_t array_bytes = pairs->total * sizeof(float);
    const cl_float zero = 0;

    return reserve(solver, LISTS, pairs->total * sizeof(cl_uint2), error) &&
           reserve(solver, ARRAYS, NB_N_ARRAYS * array_bytes, error) &&
           NB_CL(error, clEnqueueFillBuffer, solver->queue, solver->buffers[ARRAYS], &zero,
                 sizeof zero, 0, NB_N_ARRAYS * array_bytes, 0, NULL, next_event(solver)) &&
           send(solver, ARRAYS, pairs->box, array_bytes, error) &&
           send(solver, PLACES, pairs->places, pairs->n * sizeof *pairs->places, error) &&
           send(solver, STATES, pairs->states, pairs->n * sizeof *pairs->states, error);
}

/* Takes some steps with the pairs active[], the largest of which has `longest` samples. */
static gboolean advance(OpenclSolver *solver, NbPairs *pairs, const cl_uint *active, guint n_active,
                        guint longest, GError **error)
{
    const cl_uint total = pairs->total;
    const size_t n_groups = round_up(longest, NB_PRODUCT_WIDTH) / NB_PRODUCT_WIDTH;
    const Argument step[] = {BUFFER(ACTIVE),
                             BUFFER(PLACES),
                             BUFFER(STATES),
                             BUFFER(ARRAYS),
                             VALUE(total),
                             BUFFER(LISTS),
                             END};
    const Argument product[] = {BUFFER(ACTIVE), BUFFER(PLACES),        BUFFER(STATES),
                                BUFFER(ARRAYS), VALUE(total),          BUFFER(LISTS),
                                BUFFER(MATRIX), VALUE(solver->stride), END};

    if (!send(solver, ACTIVE, active, n_active * sizeof *active, error))
        return FALSE;
    for (guint i = 0; i < STEPS_A_LOOK; i++) {
        if (!launch(solver, STEP_PAIRS, n_active, 1, step, error) ||
            !launch(solver, MULTIPLY, n_groups, n_active, product, error))
            return FALSE;
    }
    return fetch(solver, STATES, 0, pairs->states, pairs->n * sizeof *pairs->states, error);
}

static gboolean opencl_solve(NbSolver *base, NbPairs *pairs, GError **error)
{
    OpenclSolver *solver = (OpenclSolver *)base;
    const size_t array_bytes = pairs->total * sizeof(float);
    g_autofree cl_uint *active = g_new(cl_uint, pairs->n);

    if (!solver->kernels[STEP_PAIRS] &&
        !build(solver, nb_cl_source_rbf_ascent, "", STEP_PAIRS, MULTIPLY, error))
        return FALSE;
    if (!send_pairs(solver, pairs, error))
        return FALSE;
    for (;;) {
        guint n_active = 0, longest = 0;

        /* Devices cap the second dimension of a launch; the other pairs wait their turn. */
        for (guint p = 0; p < pairs->n && n_active < G_MAXUINT16; p++) {
            if (pairs->states[p].converged || pairs->states[p].n_steps >= nb_pairs_max_steps(pairs))
                continue;
            active[n_active++] = p;
            longest = MAX(longest, pairs->places[p].n);
        }
        if (n_active == 0)
            return fetch(solver, ARRAYS, NB_ARRAY_BETA * array_bytes, pairs->beta, 2 * array_bytes,
                         error);
        if (!advance(solver, pairs, active, n_active, longest, error))
            return FALSE;
    }
}

static void opencl_free(NbSolver *base)
{
    OpenclSolver *solver = (OpenclSolver *)base;

    for (Kernel k = 0; k < N_KERNELS; k++)
        g_clear_pointer(&solver->kernels[k], clReleaseKernel);
    for (Buffer b = 0; b < N_BUFFERS; b++)
        g_clear_pointer(&solver->buffers[b], clReleaseMemObject);
    g_array_unref(solver->events);
    g_clear_pointer(&solver->queue, clReleaseCommandQueue);
    g_free(solver->matrix_source);
    g_free(solver);
}

NbSolver *nb_opencl_solver_new(const NbDeviceInfo *device, const NbSolverParams *params,
                               const char *prelude, GError **error)
{
    static const NbSolverClass class = {opencl_fits,  opencl_load, opencl_set_gamma,
                                        opencl_solve, opencl_read, opencl_free};
    OpenclSolver *solver = g_new0(OpenclSolver, 1);
    g_autoptr(NbSolver) base = &solver->base;
    const guint64 allowed = !device->discrete   ? nb_solver_host_bytes(params)
                            : params->max_bytes ? params->max_bytes
                                                : G_MAXUINT64;
    cl_int status;

    base->class = &class;
    base->method = NB_METHOD_ASCENT;
    solver->device = device;
    solver->events = g_array_new(FALSE, TRUE, sizeof(cl_event));
    g_array_set_clear_func(solver->events, clear_event);
    solver->max_bytes = MIN(allowed, (guint64)((double)device->memory_bytes * USABLE_SHARE));
    solver->matrix_source = g_strconcat(prelude ? prelude : "", nb_cl_source_rbf_matrix, NULL);
    solver->context = nb_cl_context(device, error);
    if (!solver->context)
        return NULL;
    solver->queue = clCreateCommandQueue(solver->context, device->id, 0, &status);
    return nb_cl_check(status, "clCreateCommandQueue", error) ? g_steal_pointer(&base) : NULL;
}
