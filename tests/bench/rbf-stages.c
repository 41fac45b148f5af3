/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the stages of fitting on one device, and prints them as JSON. tests/bench/rbf_gpu.py runs
 * it.
 *
 *     rbf-stages DEVICE FILE WIDTH COST [OUT.nbf]
 *
 * FILE holds rows of 1 + WIDTH floats: a class from 0 to 9, and the features. Gamma is the inverse
 * of their spread. OUT.nbf gets the same samples, for the tool. */
#include "base/error.h"
#include "learn/rbf/blas.h"
#include "learn/rbf/machine.h"

#include <math.h>
#include <stdio.h>

#define N_CLASSES 10
#define REPEATS 7

static NbDataset *read_rows(const char *path, guint width, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    NbDataset *dataset;

    if (!file)
        return NULL;
    dataset = nb_dataset_new(NULL, width);
    for (int c = 0; c < N_CLASSES; c++)
        nb_dataset_add_class(dataset, (char[]){(char)('0' + c), '\0'}, NULL);
    for (gsize i = 0; i < g_mapped_file_get_length(file) / sizeof(float) / (width + 1); i++) {
        const float *row = (const float *)g_mapped_file_get_contents(file) + i * (width + 1);

        nb_dataset_append(dataset, row + 1, (guint)row[0] % N_CLASSES, i, FALSE);
    }
    return dataset;
}

static gboolean time_matrix(const char *name, NbSolver *solver, const NbSamples *samples,
                            GError **error)
{
    double least = INFINITY;

    for (int i = 0; i < REPEATS; i++) {
        if (!solver->class->load(solver, samples, 1 / samples->spread, FALSE, error))
            return FALSE;
        least = fmin(least, solver->matrix_seconds);
    }
    printf("\"%s\": %g, ", name, least);
    return TRUE;
}

/* From samples in the host's memory to weights and biases there. */
static gboolean time_fit(NbSolver *solver, const NbSamples *samples, double cost, GError **error)
{
    const NbRbfSettings settings = {cost, 1 / samples->spread};
    double first = 0, least = INFINITY;

    for (int i = 0; i < 3; i++) {
        g_autoptr(GTimer) timer = g_timer_new();
        g_autoptr(NbMachine) machine =
            nb_machine_train(solver, samples, settings, 0, &(NbFitParams){0}, error);

        if (!machine)
            return FALSE;
        if (machine->n_unconverged)
            return nb_fail(error, NB_ERROR_FAILED, "the fit did not converge");
        least = fmin(least, g_timer_elapsed(timer, NULL));
        first = i == 0 ? least : first;
    }
    printf("\"first_fit\": %g, \"fit\": %g, \"gamma\": %g", first, least, settings.gamma);
    return TRUE;
}

static gboolean measure(const NbDeviceInfo *device, const NbSamples *samples, double cost,
                        GError **error)
{
    const NbSolverParams params = {0};
    g_autoptr(NbSolver) solver = nb_solver_new(device, &params, error);

    printf("{\"device\": \"%s\", ", device->description);
    if (!solver || !time_matrix("matrix", solver, samples, error))
        return FALSE;
    if (device->thread) {
        g_autoptr(NbSolver) other = nb_opencl_solver_new(device, &params, "-DSAMPLE_BY_SAMPLE");

        if (!time_matrix("matrix_sample_by_sample", other, samples, error))
            return FALSE;
    }
    return time_fit(solver, samples, cost, error) && puts("}") >= 0;
}

static gboolean run(int argc, char **argv, GError **error)
{
    g_autoptr(GPtrArray) devices = NULL;
    g_autoptr(NbDataset) dataset = NULL;
    g_autoptr(NbSamples) samples = NULL;

    if (argc < 5)
        return nb_fail(error, NB_ERROR_USAGE, "usage: rbf-stages DEVICE FILE WIDTH COST [OUT.nbf]");
    devices = nb_solver_devices(argv[1], NB_METHOD_AUTO, error);
    dataset = devices ? read_rows(argv[2], g_ascii_strtoull(argv[3], NULL, 10), error) : NULL;
    if (!dataset || (argc > 5 && !nb_dataset_save(dataset, argv[5], error)))
        return FALSE;
    samples = nb_samples_new(dataset, NULL, NB_FOLD_NONE, G_MAXSIZE);
    nb_samples_measure(samples);
    return measure(devices->pdata[0], samples, g_ascii_strtod(argv[4], NULL), error);
}

static void print_log(const char *message)
{
    g_printerr("%s\n", message);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    nb_blas_set_environment();
    nb_log_set_func(print_log);
    if (run(argc, argv, &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
