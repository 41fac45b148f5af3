/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A launch that the driver takes and then fails must fail the fit, not leave it old numbers; and
 * one that hangs must not hold it up. */
#include "learn/rbf/solver.h"

#include <CL/cl.h>
#include <dlfcn.h>

#define N_SAMPLES 8
#define SKIPPED 77

static _Atomic(const char *) victim;
static atomic_bool hangs;

/* The dynamic linker prefers this to the driver's. The victim's next launch does nothing, and only
 * its event says so; or it hangs. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint n,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint n_events, const cl_event *events, cl_event *event)
{
    __typeof__(&clEnqueueNDRangeKernel) launch = dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    cl_context context;
    char name[64];

    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (g_strcmp0(name, victim) != 0)
        return launch(queue, kernel, n, offset, global, local, n_events, events, event);
    victim = NULL;
    if (hangs) {
        while (hangs)
            g_usleep(1000);
        return launch(queue, kernel, n, offset, global, local, n_events, events, event);
    }
    if (event) {
        clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), (void *)&context, NULL);
        *event = clCreateUserEvent(context, NULL);
        clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
    }
    return CL_SUCCESS;
}

static const NbDeviceInfo *device;

static NbDataset *make_dataset(void)
{
    NbDataset *dataset = nb_dataset_new(NULL, 1);

    nb_dataset_add_class(dataset, "even", NULL);
    nb_dataset_add_class(dataset, "odd", NULL);
    for (guint i = 0; i < N_SAMPLES; i++)
        nb_dataset_append(dataset, &(float){(float)i}, i % 2, i, FALSE);
    return dataset;
}

/* All that the solver borrows is freed when this returns. */
static gboolean solve(NbSolver *solver, GError **error)
{
    g_autoptr(NbDataset) dataset = make_dataset();
    g_autoptr(NbSamples) samples = nb_samples_new(dataset, NULL, NB_FOLD_NONE, G_MAXSIZE);
    g_autoptr(NbPairs) pairs = nb_pairs_new(samples, NULL, 0, TRUE, 1);

    nb_samples_measure(samples);
    return solver->class->load(solver, samples, 1, TRUE, error) &&
           solver->class->set_gamma(solver, 1, error) && solver->class->solve(solver, pairs, error);
}

static void test_failed_launch(gconstpointer kernel)
{
    g_autoptr(NbSolver) solver = nb_solver_new(device, &(NbSolverParams){0}, NULL);
    g_autoptr(GError) error = NULL;

    victim = kernel;
    g_assert_false(solve(solver, &error));
    g_assert_null(victim);
    g_assert_error(error, NB_ERROR, NB_ERROR_DEVICE);
}

/* The launch comes back after its caller has freed everything, which a sanitizer would notice. */
static void test_hung_launch(gconstpointer kernel)
{
    NbSolver *hung = nb_solver_new(device, &(NbSolverParams){0}, NULL);
    g_autoptr(NbSolver) later = nb_solver_new(device, &(NbSolverParams){0}, NULL);
    g_autoptr(GError) error = NULL;

    g_assert_true(solve(hung, NULL));
    hangs = TRUE;
    victim = kernel;
    g_assert_false(solve(hung, &error));
    g_assert_nonnull(strstr(error->message, "does not answer"));
    nb_solver_free(hung);
    hangs = FALSE;
    while (nb_device_is_hung(device->thread))
        g_usleep(1000);
    g_assert_true(solve(later, NULL));
}

int main(int argc, char **argv)
{
    static const char *const kernels[] = {"lay_out", "make_matrix", "exponentiate", "multiply"};

    g_test_init(&argc, &argv, NULL);
    g_autoptr(GPtrArray) devices = nb_devices_find("opencl", NULL);

    if (!devices)
        return SKIPPED;
    device = devices->pdata[0];
    for (guint i = 0; i < G_N_ELEMENTS(kernels); i++) {
        g_autofree char *path = g_strconcat("/solver/reports-a-failed-launch/", kernels[i], NULL);

        g_test_add_data_func(path, kernels[i], test_failed_launch);
    }
    g_test_add_data_func("/solver/gives-up-a-hung-launch/lay_out", "lay_out", test_hung_launch);
    g_test_add_data_func("/solver/gives-up-a-hung-launch/multiply", "multiply", test_hung_launch);
    return g_test_run();
}
