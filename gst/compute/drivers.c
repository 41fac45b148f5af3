/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists the devices of the OpenCL drivers. One that hangs is left behind with its thread. */
#include "compute/opencl.h"

#include <unistd.h>

#define MAX_PLATFORMS 16
/* Loading a driver can wake a GPU, or read all of LLVM from a slow disk. */
#define LOADING_SECONDS 7.0

typedef struct Listing {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint n_platforms, platform, n_devices;
    NbClDriver *devices[NB_MAX_DEVICES];
} Listing;

static guint n_drivers;

static guint supported_memories(cl_device_id id)
{
    cl_device_svm_capabilities svm = 0;
    guint memories = 1U << NB_MEMORY_BUFFER;

    /* OpenCL 1.2 does not know the question, which is a no. */
    if (clGetDeviceInfo(id, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL) != CL_SUCCESS)
        return memories;
    if (svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)
        memories |= 1U << NB_MEMORY_SVM_COARSE;
    if (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
        memories |= 1U << NB_MEMORY_SVM_FINE;
    return memories;
}

/* The embedded profile allows a device to round otherwise, which would give other bits. */
static gboolean computes_alike(cl_device_id id)
{
    cl_device_fp_config config = CL_FP_ROUND_TO_NEAREST;
    cl_bool little_endian = CL_TRUE;

    clGetDeviceInfo(id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof config, &config, NULL);
    clGetDeviceInfo(id, CL_DEVICE_ENDIAN_LITTLE, sizeof little_endian, &little_endian, NULL);
    return little_endian && config & CL_FP_ROUND_TO_NEAREST;
}

static NbClDriver *describe(cl_platform_id platform, cl_device_id id)
{
    NbClDriver *state = g_new0(NbClDriver, 1);
    NbDeviceInfo *device = &state->info;
    char name[256] = "", driver[256] = "";
    cl_device_type type = 0;
    cl_ulong memory = 0, allocation = 0;
    cl_uint units = 0;
    cl_bool unified = CL_FALSE;

    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof driver - 1, driver, NULL);
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    clGetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof allocation, &allocation, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(gsize), &device->max_group_size,
                    NULL);
    clGetDeviceInfo(id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL);

    device->description = g_utf8_make_valid(g_strstrip(name), -1);
    device->platform = g_utf8_make_valid(g_strstrip(driver), -1);
    /* A simulator claims every type, and runs on the CPU. */
    device->type = type & CL_DEVICE_TYPE_CPU   ? "cpu"
                   : type & CL_DEVICE_TYPE_GPU ? "gpu"
                                               : "accelerator";
    device->automatic = !(type & CL_DEVICE_TYPE_CPU);
    device->discrete = !unified;
    device->n_units = units;
    device->memories = supported_memories(id);
    device->memory_bytes = memory;
    device->max_allocation_bytes = allocation;
    state->platform = platform;
    state->id = id;
    return state;
}

/* No driver is an error code, and no platform. */
static gboolean list_platforms(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    Listing *listing = arguments;

    nb_command_allow(command, LOADING_SECONDS);
    if (clGetPlatformIDs(MAX_PLATFORMS, listing->platforms, &listing->n_platforms) != CL_SUCCESS)
        listing->n_platforms = 0;
    return TRUE;
}

static gboolean list_devices(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    Listing *listing = arguments;
    cl_platform_id platform = listing->platforms[listing->platform];
    cl_device_id ids[NB_MAX_DEVICES];
    cl_uint n_ids = 0;

    nb_command_allow(command, LOADING_SECONDS);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, NB_MAX_DEVICES, ids, &n_ids) != CL_SUCCESS)
        n_ids = 0;
    for (guint i = 0; i < MIN(n_ids, NB_MAX_DEVICES); i++) {
        if (computes_alike(ids[i]))
            listing->devices[listing->n_devices++] = describe(platform, ids[i]);
        else
            nb_log("a device is left out: it does not round as the CPU does");
    }
    return TRUE;
}

/* `*spare` is a thread that no device has yet. */
static gboolean ask(NbDeviceThread **spare, NbCallFunc func, Listing *listing)
{
    if (!*spare)
        *spare = nb_device_thread_new();
    if (*spare && nb_device_call(*spare, func, listing, sizeof *listing, NULL))
        return TRUE;
    nb_log("an OpenCL driver does not answer, and is left out");
    *spare = NULL;
    return FALSE;
}

void nb_cl_list_devices(GPtrArray *devices)
{
    NbDeviceThread *spare = NULL;
    Listing all = {0};

    ask(&spare, list_platforms, &all);
    for (; all.platform < MIN(all.n_platforms, MAX_PLATFORMS); all.platform++) {
        Listing own = all;

        ask(&spare, list_devices, &own);
        for (guint i = 0; i < own.n_devices && devices->len < NB_MAX_DEVICES; i++) {
            NbDeviceInfo *device = &own.devices[i]->info;

            device->thread = spare ? g_steal_pointer(&spare) : nb_device_thread_new();
            if (!device->thread)
                break;
            /* A device that is the CPU needs the core more. */
            if (device->automatic)
                nb_device_thread_spin(device->thread);
            g_snprintf(device->name, sizeof device->name, "opencl:%u", devices->len - 1);
            g_ptr_array_add(devices, device);
        }
    }
    n_drivers = all.n_platforms;
    nb_log("found %u OpenCL devices on %u platforms", devices->len - 1, all.n_platforms);
}

/* PoCL offers no device if it cannot make a folder for its kernels, and does not say why. */
char *nb_cl_explain_no_devices(void)
{
    const char *chosen = g_getenv("POCL_CACHE_DIR");
    const char *cache = chosen ? chosen : g_get_user_cache_dir();
    g_autofree char *name = g_filename_display_name(cache);

    if (n_drivers == 0)
        return g_strdup("no OpenCL driver is installed, or none could be loaded");
    if (access(cache, W_OK) == 0)
        return g_strdup("no OpenCL driver offers one");
    return g_strdup_printf("no OpenCL driver offers one, and %s cannot be written, where drivers "
                           "keep their kernels; set %s to a folder that can",
                           name, chosen ? "POCL_CACHE_DIR" : "XDG_CACHE_HOME");
}
