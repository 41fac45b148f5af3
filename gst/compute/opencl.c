/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCL contexts, programs, queues and launches. */
#include "compute/opencl.h"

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

static cl_context get_context(const NbDeviceInfo *device, GError **error)
{
    NbClDriver *driver = (NbClDriver *)device;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)driver->platform, 0};
    cl_int status = CL_SUCCESS;

    if (!driver->context)
        driver->context = clCreateContext(properties, 1, &driver->id, NULL, NULL, &status);
    return nb_cl_check(status, "clCreateContext", error) ? driver->context : NULL;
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

static cl_program build(const NbDeviceInfo *device, const char *source, const char *options,
                        GError **error)
{
    /* Without -w, some drivers print a count of warnings on the host's standard error. */
    g_autofree char *all_options = g_strconcat("-cl-std=CL1.2 -w ", options, NULL);
    g_autofree char *log = NULL;
    cl_context context = get_context(device, error);
    cl_device_id id = ((const NbClDriver *)device)->id;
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

gboolean nb_cl_make_kernels(const NbDeviceInfo *device, const char *source, const char *options,
                            const char *const *names, guint n, cl_kernel *kernels, GError **error)
{
    NbClDriver *driver = (NbClDriver *)device;
    g_autofree char *key = g_strdup_printf("%p %s", (const void *)source, options);
    const double started = nb_now();
    cl_int status = CL_SUCCESS;
    cl_program program;

    if (!driver->programs)
        driver->programs = g_hash_table_new(g_str_hash, g_str_equal);
    program = g_hash_table_lookup(driver->programs, key);
    if (!program) {
        if (!(program = build(device, source, options, error)))
            return FALSE;
        g_hash_table_insert(driver->programs, g_steal_pointer(&key), program);
        nb_log("%s: building %s took %.2f s", device->name, names[0], nb_now() - started);
    }
    nb_cl_release_kernels(kernels, n);
    for (guint i = 0; i < n && status == CL_SUCCESS; i++)
        kernels[i] = clCreateKernel(program, names[i], &status);
    return nb_cl_check(status, "clCreateKernel", error);
}

void nb_cl_release_kernels(cl_kernel *kernels, guint n)
{
    for (guint i = 0; i < n; i++)
        g_clear_pointer(&kernels[i], clReleaseKernel);
}

gboolean nb_cl_check_fit(const NbDeviceInfo *device, cl_kernel kernel, GError **error)
{
    cl_device_id id = ((const NbClDriver *)device)->id;
    cl_ulong needed = 0, present = CL_ULONG_MAX;
    char name[64] = "";

    clGetKernelWorkGroupInfo(kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof needed, &needed, NULL);
    clGetDeviceInfo(id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof present, &present, NULL);
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    return needed <= present ||
           nb_fail(error, NB_ERROR_DEVICE,
                   "the kernel %s needs %zu bytes of local memory, and the device has %zu", name,
                   (gsize)needed, (gsize)present);
}

static void clear_event(gpointer event)
{
    g_clear_pointer((cl_event *)event, clReleaseEvent);
}

gboolean nb_cl_queue_init(NbClQueue *queue, const NbDeviceInfo *device, GError **error)
{
    cl_int status;

    queue->events = g_array_new(FALSE, TRUE, sizeof(cl_event));
    g_array_set_clear_func(queue->events, clear_event);
    queue->context = get_context(device, error);
    if (!queue->context)
        return FALSE;
    queue->id = clCreateCommandQueue(queue->context, ((const NbClDriver *)device)->id, 0, &status);
    return nb_cl_check(status, "clCreateCommandQueue", error);
}

void nb_cl_queue_clear(NbClQueue *queue)
{
    g_clear_pointer(&queue->events, g_array_unref);
    g_clear_pointer(&queue->id, clReleaseCommandQueue);
}

cl_event *nb_cl_next_event(const NbClQueue *queue, gboolean is_read)
{
    if (!is_read && !queue->checks_all)
        return NULL;
    g_array_set_size(queue->events, queue->events->len + 1);
    return &g_array_index(queue->events, cl_event, queue->events->len - 1);
}

/* Not every driver reports a failed command from the wait. */
static gboolean wait_for(const cl_event *events, guint n, GError **error)
{
    cl_int status = clWaitForEvents(n, events);

    for (guint i = 0; i < n && status == CL_COMPLETE; i++)
        clGetEventInfo(events[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return nb_cl_check(MIN(status, CL_SUCCESS), "clWaitForEvents", error);
}

gboolean nb_cl_finish(const NbClQueue *queue, GError **error)
{
    GArray *events = queue->events;
    const gboolean done = events->len
                              ? wait_for(&g_array_index(events, cl_event, 0), events->len, error)
                              : NB_CL(error, clFinish, queue->id);

    /* Whatever failed, nothing may still use the host's memory. */
    if (!done)
        clFinish(queue->id);
    g_array_set_size(events, 0);
    return done;
}

static gboolean set_argument(cl_kernel kernel, guint index, NbClArgument argument, GError **error)
{
    const NbClBuffer *buffer = argument.value;

    if (argument.size)
        return NB_CL(error, clSetKernelArg, kernel, index, argument.size, argument.value);
    if (nb_cl_buffer_is_svm(buffer))
        return NB_CL(error, clSetKernelArgSVMPointer, kernel, index, buffer->pointer);
    return NB_CL(error, clSetKernelArg, kernel, index, sizeof(cl_mem), &buffer->object);
}

gboolean nb_cl_launch(const NbClQueue *queue, cl_kernel kernel, NbClGrid grid,
                      const NbClArgument *arguments, GError **error)
{
    const gsize global[2] = {grid.groups[0] * grid.local[0], grid.groups[1] * grid.local[1]};

    for (guint i = 0; arguments[i].value; i++) {
        if (!set_argument(kernel, i, arguments[i], error))
            return FALSE;
    }
    return NB_CL(error, clEnqueueNDRangeKernel, queue->id, kernel, 2, NULL, global, grid.local, 0,
                 NULL, nb_cl_next_event(queue, FALSE));
}
