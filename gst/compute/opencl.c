/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds OpenCL devices, and makes their contexts and programs. */
#include "compute/opencl.h"

#include "base/error.h"

#define MAX_PLATFORMS 16

static const char *explain(cl_int status)
{
    switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
        return ": the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
        return ": the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return ": out of device memory";
    case CL_OUT_OF_RESOURCES:
        return ": out of device resources";
    case CL_OUT_OF_HOST_MEMORY:
        return ": out of host memory";
    default:
        return "";
    }
}

gboolean nb_cl_check(cl_int status, const char *call, GError **error)
{
    if (status == CL_SUCCESS)
        return TRUE;
    return nb_fail(error, NB_ERROR_DEVICE, "%s failed with OpenCL error %d%s", call, status,
                   explain(status));
}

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

static NbDeviceInfo *describe(cl_platform_id platform, cl_device_id id, guint index)
{
    NbDeviceInfo *device = g_new0(NbDeviceInfo, 1);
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

    g_snprintf(device->name, sizeof device->name, "opencl:%u", index);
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
    device->id = id;
    return device;
}

void nb_cl_list_devices(GPtrArray *devices)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint n_platforms = 0;
    guint index = 0;

    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &n_platforms) != CL_SUCCESS)
        n_platforms = 0;
    for (guint p = 0; p < MIN(n_platforms, MAX_PLATFORMS); p++) {
        cl_device_id ids[NB_MAX_DEVICES];
        cl_uint n_ids = 0;

        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, NB_MAX_DEVICES, ids, &n_ids) !=
            CL_SUCCESS)
            continue;
        /* The CPU takes one of the places. */
        for (guint d = 0; d < n_ids && index < NB_MAX_DEVICES - 1; d++) {
            if (computes_alike(ids[d]))
                g_ptr_array_add(devices, describe(platforms[p], ids[d], index++));
            else
                nb_log("a device is left out: it does not round as the CPU does");
        }
    }
    nb_log("found %u OpenCL devices on %u platforms", index, n_platforms);
}

cl_context nb_cl_context(const NbDeviceInfo *device, GError **error)
{
    static GMutex lock;
    static GHashTable *contexts;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, 0, 0};
    cl_device_id id = device->id;
    cl_context context;
    cl_int status;

    if (!contexts)
        contexts = g_hash_table_new(NULL, NULL);
    context = g_hash_table_lookup(contexts, id);
    if (context)
        return context;
    clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &properties[1], NULL);
    context = clCreateContext(properties, 1, &id, NULL, NULL, &status);
    if (!nb_cl_check(status, "clCreateContext", error))
        return NULL;
    g_hash_table_insert(contexts, id, context);
    return context;
}

static char *build_log(cl_program program, cl_device_id id)
{
    size_t size = 0;
    char *log;

    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    log = g_malloc0(size + 1);
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

cl_program nb_cl_build(const NbDeviceInfo *device, const char *source, const char *options,
                       GError **error)
{
    /* Without -w, some drivers print a count of warnings on the host's standard error. */
    g_autofree char *all_options = g_strconcat("-cl-std=CL1.2 -w ", options, NULL);
    g_autofree char *log = NULL;
    cl_context context = nb_cl_context(device, error);
    cl_device_id id = device->id;
    cl_program program;
    cl_int status;

    if (!context)
        return NULL;
    program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    if (!nb_cl_check(status, "clCreateProgramWithSource", error))
        return NULL;
    status = clBuildProgram(program, 1, &id, all_options, NULL, NULL);
    if (status == CL_SUCCESS)
        return program;
    log = build_log(program, id);
    g_set_error(error, NB_ERROR, NB_ERROR_DEVICE,
                "clBuildProgram failed with OpenCL error %d%s\n%s", status, explain(status), log);
    clReleaseProgram(program);
    return NULL;
}
