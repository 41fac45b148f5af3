/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The solver whose matrix, ascent and bias stay on an OpenCL device. Each of its steps is a command
 * on the device's thread, and so has a deadline. */
#include "compute/opencl.h"
#include "learn/rbf/matrix.h"
#include "learn/rbf/solver.h"

#include <string.h>

/* Samples and the matrix travel in pieces of about this size. */
#define PIECE_BYTES (4 << 20)
/* The host looks for finished pairs after this many steps. */
#define STEPS_A_LOOK 20
/* OpenCL cannot say how much of a device's memory is free. */
#define USABLE_SHARE 0.6
/* What deadlines allow: a hundredth of the speed of a CPU thread. */
#define SECONDS_PER_OPERATION 20e-9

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

static const char *const kernel_names[N_KERNELS] = {"lay_out",      "measure_norms", "make_matrix",
                                                    "exponentiate", "step_pairs",    "multiply"};

/* A command that was given up may go on using all of this, so it is freed by another command. */
typedef struct OpenclSolver {
    NbSolver base;
    const NbDeviceInfo *device;
    guint64 max_bytes;
    const char *options;
    NbClQueue queue;
    cl_kernel kernels[N_KERNELS];
    guint launched;   /* A bit for each kernel that the driver has finished compiling. */
    double allowance; /* In seconds, for all that is enqueued. */
    NbClBuffer buffers[N_BUFFERS], staged;
    cl_uint n, stride, depth;
    gboolean direct;
    NbPairs *pairs; /* A copy of the caller's. */
} OpenclSolver;

/* The arguments of a command. `samples` and `out` are the caller's, so they lie behind the fence.
 */
typedef struct Step {
    OpenclSolver *solver;
    const NbSamples *samples;
    float *out;
    cl_float gamma;
    gboolean tuned, direct;
} Step;

#define BUFFER(name) NB_CL_BUFFER(solver->buffers[name])

static guint64 round_up(guint64 n, guint64 multiple)
{
    return (n + multiple - 1) / multiple * multiple;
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

static gboolean reserve(OpenclSolver *solver, Buffer buffer, size_t bytes, GError **error)
{
    return nb_cl_buffer_reserve(&solver->buffers[buffer], &solver->queue, bytes, error);
}

static gboolean send(OpenclSolver *solver, Buffer buffer, const void *data, size_t bytes,
                     GError **error)
{
    return reserve(solver, buffer, bytes, error) &&
           nb_cl_buffer_write(&solver->buffers[buffer], &solver->queue, 0, data, bytes, error);
}

static gboolean finish(OpenclSolver *solver, GError **error)
{
    solver->allowance = 0;
    return nb_cl_finish(&solver->queue, error);
}

static gboolean fetch(OpenclSolver *solver, Buffer buffer, size_t offset, void *data, size_t bytes,
                      GError **error)
{
    return nb_cl_buffer_read(&solver->buffers[buffer], &solver->queue, offset, data, bytes,
                             error) &&
           finish(solver, error);
}

/* Each work item does about `n_operations`. */
static gboolean launch(NbDeviceCommand *command, OpenclSolver *solver, Kernel kernel,
                       size_t n_columns, size_t n_rows, double n_operations,
                       const NbClArgument *arguments, GError **error)
{
    const size_t group = kernel < MAKE_MATRIX ? NB_MATRIX_TILE : NB_TRAIN_GROUP;

    solver->allowance +=
        SECONDS_PER_OPERATION * n_operations * (double)(group * n_columns * n_rows) +
        (solver->launched & 1U << kernel ? 0 : NB_BUILD_SECONDS);
    solver->launched |= 1U << kernel;
    nb_command_allow(command, solver->allowance);
    return nb_cl_launch(&solver->queue, solver->kernels[kernel],
                        (NbClGrid){{n_columns, n_rows}, {group, 1}}, arguments, error);
}

static gboolean build_matrix_kernels(NbDeviceCommand *command, OpenclSolver *solver,
                                     gboolean direct, GError **error)
{
    /* Left alone, NVIDIA's compiler takes so many registers that a unit runs only one group. */
    const gboolean nvidia = strstr(solver->device->platform, "NVIDIA") != NULL;
    g_autofree char *options = g_strconcat(solver->options, direct ? " -DDIRECT" : "",
                                           nvidia ? " -cl-nv-maxrregcount=128" : "", NULL);

    if (solver->kernels[MAKE_MATRIX] && solver->direct == direct)
        return TRUE;
    solver->direct = direct;
    solver->launched = 0;
    nb_command_allow(command, NB_BUILD_SECONDS);
    return nb_cl_make_kernels(solver->device, nb_cl_source_rbf_matrix, options, kernel_names,
                              STEP_PAIRS, solver->kernels, error);
}

static gboolean send_samples(NbDeviceCommand *command, OpenclSolver *solver,
                             const NbSamples *samples, GError **error)
{
    const gsize row_bytes = solver->depth * sizeof(float);
    const guint piece_rows = MIN(round_up(PIECE_BYTES / row_bytes, NB_MATRIX_TILE), solver->stride);

    if (!reserve(solver, FEATURES, solver->stride * row_bytes, error) ||
        !nb_cl_buffer_reserve(&solver->staged, &solver->queue, piece_rows * row_bytes, error))
        return FALSE;
    float *piece = memset(solver->staged.pointer, 0, piece_rows * row_bytes);

    for (cl_uint first = 0; first < solver->stride; first += piece_rows) {
        const guint n_rows = MIN(piece_rows, solver->stride - first);

        if (!nb_command_enter(command, error))
            return FALSE;
        /* Rows past the last sample keep whatever they held; nothing reads their entries. */
        for (guint i = first; i < MIN(first + n_rows, samples->n); i++)
            nb_samples_centre(samples, nb_samples_row(samples, i),
                              piece + (gsize)(i - first) * solver->depth);
        nb_command_leave(command);
        if (!send(solver, PIECE, piece, n_rows * row_bytes, error) ||
            !launch(command, solver, LAY_OUT, n_rows / NB_MATRIX_TILE, solver->depth, 1,
                    NB_CL_ARGUMENTS(BUFFER(PIECE), NB_CL_VALUE(first), NB_CL_VALUE(solver->stride),
                                    NB_CL_VALUE(solver->depth), BUFFER(FEATURES)),
                    error) ||
            !finish(solver, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean make_matrix(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    const Step *step = arguments;
    OpenclSolver *solver = step->solver;
    const size_t stride = solver->stride, n_tiles = stride / NB_MATRIX_TILE;
    const Buffer out = step->tuned ? DISTANCES : MATRIX;

    if (!build_matrix_kernels(command, solver, step->direct, error) ||
        (!solver->queue.id && !nb_cl_queue_init(&solver->queue, solver->device, error)) ||
        !reserve(solver, NORMS, stride * sizeof(float), error) ||
        !reserve(solver, MATRIX, stride * stride * sizeof(float), error) ||
        !reserve(solver, out, stride * stride * sizeof(float), error) ||
        !send_samples(command, solver, step->samples, error))
        return FALSE;
    const double start = nb_now();
    const gboolean made =
        launch(command, solver, MEASURE_NORMS, n_tiles, 1, solver->depth,
               NB_CL_ARGUMENTS(BUFFER(FEATURES), NB_CL_VALUE(solver->stride),
                               NB_CL_VALUE(solver->depth), BUFFER(NORMS)),
               error) &&
        launch(command, solver, MAKE_MATRIX, n_tiles * (n_tiles + 1) / 2, 1,
               64.0 * (solver->depth + 20),
               NB_CL_ARGUMENTS(BUFFER(FEATURES), BUFFER(NORMS), NB_CL_VALUE(solver->stride),
                               NB_CL_VALUE(solver->depth), NB_CL_VALUE(step->gamma), BUFFER(out)),
               error) &&
        finish(solver, error);

    solver->base.matrix_seconds = nb_now() - start;
    return made;
}

static gboolean exponentiate(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    const Step *step = arguments;
    OpenclSolver *solver = step->solver;

    return launch(command, solver, EXPONENTIATE,
                  (size_t)solver->stride * solver->stride / 4 / NB_TRAIN_GROUP, 1, 40,
                  NB_CL_ARGUMENTS(BUFFER(DISTANCES), NB_CL_VALUE(step->gamma), BUFFER(MATRIX)),
                  error) &&
           finish(solver, error);
}

static gboolean read_matrix(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    const Step *step = arguments;
    OpenclSolver *solver = step->solver;
    const gsize n = solver->n, row_bytes = solver->stride * sizeof(float);

    for (gsize first = 0, n_rows; first < n; first += n_rows) {
        n_rows = MIN(PIECE_BYTES / row_bytes + 1, n - first);
        nb_command_allow(command, 0);
        if (!nb_cl_buffer_reserve(&solver->staged, &solver->queue, n_rows * row_bytes, error) ||
            !fetch(solver, MATRIX, first * row_bytes, solver->staged.pointer, n_rows * row_bytes,
                   error) ||
            !nb_command_enter(command, error))
            return FALSE;
        for (gsize row = 0; row < n_rows; row++)
            memcpy(step->out + (first + row) * n, solver->staged.pointer + row * row_bytes,
                   n * sizeof(float));
        nb_command_leave(command);
    }
    return TRUE;
}

/* Takes some steps with the pairs active[], the largest of which has `longest` samples. */
static gboolean advance(NbDeviceCommand *command, OpenclSolver *solver, const cl_uint *active,
                        guint n_active, guint longest, GError **error)
{
    NbPairs *pairs = solver->pairs;
    const cl_uint total = pairs->total;
    const size_t n_groups = round_up(longest, NB_PRODUCT_WIDTH) / NB_PRODUCT_WIDTH;

    if (!send(solver, ACTIVE, active, n_active * sizeof *active, error))
        return FALSE;
    for (guint i = 0; i < STEPS_A_LOOK; i++) {
        if (!launch(command, solver, STEP_PAIRS, n_active, 1, longest,
                    NB_CL_ARGUMENTS(BUFFER(ACTIVE), BUFFER(PLACES), BUFFER(STATES), BUFFER(ARRAYS),
                                    NB_CL_VALUE(total), BUFFER(LISTS)),
                    error) ||
            !launch(command, solver, MULTIPLY, n_groups, n_active, longest / 8.0,
                    NB_CL_ARGUMENTS(BUFFER(ACTIVE), BUFFER(PLACES), BUFFER(STATES), BUFFER(ARRAYS),
                                    NB_CL_VALUE(total), BUFFER(LISTS), BUFFER(MATRIX),
                                    NB_CL_VALUE(solver->stride)),
                    error))
            return FALSE;
    }
    return fetch(solver, STATES, 0, pairs->states, pairs->n * sizeof *pairs->states, error);
}

static gboolean ascend(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    OpenclSolver *solver = ((const Step *)arguments)->solver;
    NbPairs *pairs = solver->pairs;
    const size_t array_bytes = pairs->total * sizeof(float);
    const cl_float zero = 0;

    nb_command_allow(command, solver->kernels[STEP_PAIRS] ? 0 : NB_BUILD_SECONDS);
    if ((!solver->kernels[STEP_PAIRS] &&
         !nb_cl_make_kernels(solver->device, nb_cl_source_rbf_ascent, "", kernel_names + STEP_PAIRS,
                             N_KERNELS - STEP_PAIRS, solver->kernels + STEP_PAIRS, error)) ||
        !nb_cl_buffer_reserve(&solver->staged, &solver->queue, pairs->n * sizeof(cl_uint), error) ||
        !reserve(solver, LISTS, pairs->total * sizeof(cl_uint2), error) ||
        !reserve(solver, ARRAYS, NB_N_ARRAYS * array_bytes, error) ||
        !NB_CL(error, clEnqueueFillBuffer, solver->queue.id, solver->buffers[ARRAYS].object, &zero,
               sizeof zero, 0, NB_N_ARRAYS * array_bytes, 0, NULL,
               nb_cl_next_event(&solver->queue, FALSE)) ||
        !send(solver, ARRAYS, pairs->box, array_bytes, error) ||
        !send(solver, PLACES, pairs->places, pairs->n * sizeof *pairs->places, error) ||
        !send(solver, STATES, pairs->states, pairs->n * sizeof *pairs->states, error))
        return FALSE;
    for (cl_uint *active = (gpointer)solver->staged.pointer;;) {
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
        if (!advance(command, solver, active, n_active, longest, error))
            return FALSE;
    }
}

static gboolean destroy(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    OpenclSolver *solver = ((const Step *)arguments)->solver;

    if (solver->queue.id)
        clFinish(solver->queue.id);
    nb_cl_release_kernels(solver->kernels, N_KERNELS);
    for (Buffer b = 0; b < N_BUFFERS; b++)
        nb_cl_buffer_clear(&solver->buffers[b], &solver->queue);
    nb_cl_buffer_clear(&solver->staged, &solver->queue);
    nb_cl_queue_clear(&solver->queue);
    g_clear_pointer(&solver->pairs, nb_pairs_free);
    g_free(solver);
    return TRUE;
}

static gboolean do_nothing(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    return TRUE;
}

static gboolean call(NbSolver *base, NbCallFunc func, Step step, GError **error)
{
    step.solver = (OpenclSolver *)base;
    return nb_device_call(step.solver->device->thread, func, &step, sizeof step, error);
}

static gboolean opencl_load(NbSolver *base, const NbSamples *samples, double gamma, gboolean tuned,
                            GError **error)
{
    OpenclSolver *solver = (OpenclSolver *)base;

    solver->n = samples->n;
    solver->stride = round_up(samples->n, NB_MATRIX_TILE);
    solver->depth = round_up(samples->width, NB_MATRIX_DEPTH);
    return call(base, make_matrix,
                (Step){.samples = samples,
                       .gamma = tuned ? 0 : (cl_float)gamma,
                       .tuned = tuned,
                       .direct = nb_samples_need_differences(samples, gamma)},
                error);
}

static gboolean opencl_set_gamma(NbSolver *base, double gamma, GError **error)
{
    return call(base, exponentiate, (Step){.gamma = (cl_float)gamma}, error);
}

static gboolean opencl_read(NbSolver *base, float *out, GError **error)
{
    return call(base, read_matrix, (Step){.out = out}, error);
}

static gboolean opencl_solve(NbSolver *base, NbPairs *pairs, GError **error)
{
    OpenclSolver *solver = (OpenclSolver *)base;

    /* The command takes the arrays, and gives them back if it ends. */
    solver->pairs = g_memdup2(pairs, sizeof *pairs);
    *pairs = (NbPairs){0};
    if (!call(base, ascend, (Step){0}, error))
        return FALSE;
    *pairs = *solver->pairs;
    g_clear_pointer(&solver->pairs, g_free);
    return TRUE;
}

/* It waits, unless the device is hung, so that the next solver finds the memory free and the
 * process does not exit under the driver. */
static void opencl_free(NbSolver *base)
{
    const Step step = {.solver = (OpenclSolver *)base};
    NbDeviceThread *thread = step.solver->device->thread;

    nb_device_post(thread, destroy, &step, sizeof step);
    nb_device_call(thread, do_nothing, &(Step){0}, sizeof(Step), NULL);
}

NbSolver *nb_opencl_solver_new(const NbDeviceInfo *device, const NbSolverParams *params,
                               const char *options)
{
    static const NbSolverClass class = {opencl_fits,  opencl_load, opencl_set_gamma,
                                        opencl_solve, opencl_read, opencl_free};
    OpenclSolver *solver = g_new(OpenclSolver, 1);
    const guint64 allowed = !device->discrete   ? nb_solver_host_bytes(params)
                            : params->max_bytes ? params->max_bytes
                                                : G_MAXUINT64;

    *solver = (OpenclSolver){
        .base = {&class, NB_METHOD_ASCENT},
        .device = device,
        .max_bytes = MIN(allowed, (guint64)((double)device->memory_bytes * USABLE_SHARE)),
        .options = options,
        .queue.checks_all = TRUE,
        .staged.kind = NB_CL_HOST,
    };
    return &solver->base;
}
