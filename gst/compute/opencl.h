/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCL contexts and programs. Only built where NB_HAVE_OPENCL is 1. */
#pragma once

#include "compute/devices.h"

#include <CL/cl.h>

/* The device's one context in this process, made on first use and never released. Any thread may
 * call this; queues and kernels are each user's own. */
NB_API cl_context nb_cl_context(const NbDeviceInfo *device, GError **error);

/* Compiles OpenCL C 1.2 with further `options` (may be NULL). The error carries the build log.
 * Release the program with clReleaseProgram(). */
NB_API cl_program nb_cl_build(const NbDeviceInfo *device, const char *source, const char *options,
                              GError **error);

/* TRUE for CL_SUCCESS; otherwise an NB_ERROR_DEVICE that names `call` and the status. */
NB_API gboolean nb_cl_check(cl_int status, const char *call, GError **error);

/* For the calls that return their status. */
#define NB_CL(error, call, ...) nb_cl_check(call(__VA_ARGS__), #call, error)

/* Appends an NbDeviceInfo for each device of each driver. No driver is no device. */
void nb_cl_list_devices(GPtrArray *devices);
