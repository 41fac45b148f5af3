/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Defines the OpenCL calls that can fail; the dynamic linker prefers these to the driver's. */
#include "driver.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>

static atomic_int countdown;
static atomic_bool hangs, discrete;
static _Atomic(const char *) victim;

void driver_pretend_discrete(void)
{
    discrete = TRUE;
}

void driver_sabotage(int n, gboolean hang)
{
    victim = NULL;
    hangs = hang;
    countdown = n;
}

void driver_release(void)
{
    hangs = FALSE;
}

gboolean driver_is_hanging(void)
{
    return hangs && victim;
}

const char *driver_victim(void)
{
    countdown = 0;
    return victim;
}

/* A call that hung goes ahead afterwards, as a driver's might. */
static gboolean fails(const char *call)
{
    if (countdown == 0 || --countdown > 0)
        return FALSE;
    victim = call;
    if (!hangs)
        return TRUE;
    while (hangs)
        g_usleep(1000);
    return FALSE;
}

#define REAL(call) ((__typeof__(&(call)))dlsym(RTLD_NEXT, #call))
#define RETURN_STATUS(call, ...) return fails(#call) ? CL_OUT_OF_RESOURCES : REAL(call)(__VA_ARGS__)
#define RETURN_OBJECT(call, ...)                                                                   \
    return fails(#call) ? (*status = CL_OUT_OF_RESOURCES, NULL) : REAL(call)(__VA_ARGS__, status)
#define EVENTS cl_uint n_events, const cl_event *events, cl_event *event

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *used)
{
    const cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, used);

    if (discrete && name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = CL_FALSE;
    if (discrete && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint n,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status)
{
    RETURN_OBJECT(clCreateContext, properties, n, devices, notify, data);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    RETURN_OBJECT(clCreateCommandQueue, context, device, properties);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint n, const char **texts,
                                     const size_t *lengths, cl_int *status)
{
    RETURN_OBJECT(clCreateProgramWithSource, context, n, texts, lengths);
}

cl_int clBuildProgram(cl_program program, cl_uint n, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data)
{
    RETURN_STATUS(clBuildProgram, program, n, devices, options, notify, data);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    RETURN_OBJECT(clCreateKernel, program, name);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    RETURN_OBJECT(clCreateBuffer, context, flags, size, host);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return fails("clSVMAlloc") ? NULL : REAL(clSVMAlloc)(context, flags, size, alignment);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    RETURN_STATUS(clSetKernelArg, kernel, index, size, value);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *value)
{
    RETURN_STATUS(clSetKernelArgSVMPointer, kernel, index, value);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, cl_map_flags flags,
                         size_t offset, size_t size, EVENTS, cl_int *status)
{
    RETURN_OBJECT(clEnqueueMapBuffer, queue, buffer, wait, flags, offset, size, n_events, events,
                  event);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *mapped, EVENTS)
{
    RETURN_STATUS(clEnqueueUnmapMemObject, queue, buffer, mapped, n_events, events, event);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool wait, cl_map_flags flags, void *memory,
                       size_t size, EVENTS)
{
    RETURN_STATUS(clEnqueueSVMMap, queue, wait, flags, memory, size, n_events, events, event);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *memory, EVENTS)
{
    RETURN_STATUS(clEnqueueSVMUnmap, queue, memory, n_events, events, event);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool wait, void *to, const void *from,
                          size_t size, EVENTS)
{
    RETURN_STATUS(clEnqueueSVMMemcpy, queue, wait, to, from, size, n_events, events, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t offset,
                            size_t size, const void *from, EVENTS)
{
    RETURN_STATUS(clEnqueueWriteBuffer, queue, buffer, wait, offset, size, from, n_events, events,
                  event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t offset,
                           size_t size, void *to, EVENTS)
{
    RETURN_STATUS(clEnqueueReadBuffer, queue, buffer, wait, offset, size, to, n_events, events,
                  event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint n,
                              const size_t *offset, const size_t *global, const size_t *local,
                              EVENTS)
{
    RETURN_STATUS(clEnqueueNDRangeKernel, queue, kernel, n, offset, global, local, n_events, events,
                  event);
}

cl_int clWaitForEvents(cl_uint n_events, const cl_event *events)
{
    RETURN_STATUS(clWaitForEvents, n_events, events);
}

cl_int clFlush(cl_command_queue queue)
{
    RETURN_STATUS(clFlush, queue);
}

cl_int clFinish(cl_command_queue queue)
{
    RETURN_STATUS(clFinish, queue);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
