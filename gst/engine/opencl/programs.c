/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the engine's two programs for a device, and makes their kernels. */
#include "engine/opencl/programs.h"

#include "base/error.h"
#include "compute/thread.h"

extern const char nb_cl_source_measure[], nb_cl_source_score[];

typedef struct Programs {
    cl_program measure, score;
} Programs;

static const char *const kernel_names[NB_CL_N_KERNELS] = {
    "unpack",   "texture",  "detail", "mode",    "mean",
    "gradient", "features", "axes",   "centres", "labels",
};

static const NbClShape gpu_shape = {
    .lanes = 1, .span = 1, .rows = 8, .width = 32, .workers = 16, .cells_per_item = 1};
static const NbClShape cpu_shape = {
    .lanes = 8, .span = 4, .rows = 2, .width = 1, .workers = 1, .cells_per_item = 64};

static NbClShape shape_for(const NbDeviceInfo *device)
{
    NbClShape shape = device->automatic ? gpu_shape : cpu_shape;

    while (shape.workers > 1 && (gsize)shape.width * shape.workers > device->max_group_size)
        shape.workers /= 2;
    return shape;
}

/* Each device's entry is only ever touched by that device's thread. */
static Programs *programs_of(const NbDeviceInfo *device)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *all;
    Programs *programs;

    pthread_mutex_lock(&lock);
    if (!all)
        all = g_hash_table_new(NULL, NULL);
    programs = g_hash_table_lookup(all, device);
    if (!programs) {
        programs = g_new0(Programs, 1);
        g_hash_table_insert(all, (gpointer)device, programs);
    }
    pthread_mutex_unlock(&lock);
    return programs;
}

static gboolean build(Programs *programs, const NbDeviceInfo *device, NbClShape shape,
                      GError **error)
{
    g_autofree char *options =
        g_strdup_printf("-DNB_LANES=%d -DNB_SPAN=%d -DNB_ROWS=%d -DNB_WIDTH=%d -DNB_N_WORKERS=%d",
                        shape.lanes, shape.span, shape.rows, shape.width, shape.workers);
    const double started = nb_now();

    if (!programs->measure)
        programs->measure = nb_cl_build(device, nb_cl_source_measure, NULL, error);
    if (programs->measure)
        programs->score = nb_cl_build(device, nb_cl_source_score, options, error);
    nb_log("%s: building took %.2f s", device->name, nb_now() - started);
    return programs->score != NULL;
}

gboolean nb_cl_kernels_init(NbClKernels *kernels, const NbDeviceInfo *device, GError **error)
{
    Programs *programs = programs_of(device);

    kernels->shape = shape_for(device);
    if (!programs->score && !build(programs, device, kernels->shape, error))
        return FALSE;
    for (int i = 0; i < NB_CL_N_KERNELS; i++) {
        cl_int status;

        kernels->kernels[i] = clCreateKernel(i < NB_CL_AXES ? programs->measure : programs->score,
                                             kernel_names[i], &status);
        if (!nb_cl_check(status, "clCreateKernel", error))
            return FALSE;
    }
    return TRUE;
}

void nb_cl_kernels_clear(NbClKernels *kernels)
{
    for (int i = 0; i < NB_CL_N_KERNELS; i++) {
        if (kernels->kernels[i])
            clReleaseKernel(g_steal_pointer(&kernels->kernels[i]));
    }
}
