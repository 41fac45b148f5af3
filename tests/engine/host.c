/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL host, with a driver that hangs and an allocation that fails. */
#include "compute/devices.h"
#include "compute/opencl.h"

#include <dlfcn.h>

#define TOO_MUCH (1 << 20)
#define REAL(call) ((__typeof__(&(call)))dlsym(RTLD_NEXT, #call))

static int hung_platform;
static atomic_bool listed;

/* These stand before the driver's. The first platform is one that never answers. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetPlatformIDs(cl_uint most, cl_platform_id *platforms, cl_uint *n)
{
    if (REAL(clGetPlatformIDs)(most - 1, platforms + 1, n) != CL_SUCCESS)
        *n = 0;
    platforms[0] = (cl_platform_id)&hung_platform;
    listed = ++*n > 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint most, cl_device_id *ids,
                      cl_uint *n)
{
    while (platform == (cl_platform_id)&hung_platform)
        g_usleep(G_USEC_PER_SEC);
    return REAL(clGetDeviceIDs)(platform, type, most, ids, n);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return size < TOO_MUCH ? REAL(clCreateBuffer)(context, flags, size, host, status) : NULL;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void test_hung_driver_is_left_out(void)
{
    g_autoptr(GPtrArray) devices = nb_devices_find("all", NULL);

    g_assert_cmpint(devices->len > 1, ==, listed);
}

static gboolean reserve_too_much_then_little(NbDeviceCommand *command, gpointer arguments,
                                             GError **error)
{
    const NbDeviceInfo *device = *(const NbDeviceInfo **)arguments;
    NbClQueue queue = {0};
    NbClBuffer buffer = {.kind = NB_CL_PLAIN};

    g_assert_true(nb_cl_queue_init(&queue, device, NULL));
    g_assert_false(nb_cl_buffer_reserve(&buffer, &queue, TOO_MUCH, NULL));
    g_assert_true(nb_cl_buffer_reserve(&buffer, &queue, 16, NULL));
    g_assert_nonnull(buffer.object);
    nb_cl_buffer_clear(&buffer, &queue);
    nb_cl_queue_clear(&queue);
    return TRUE;
}

static void test_failed_allocation_is_forgotten(void)
{
    g_autoptr(GPtrArray) devices = nb_devices_find("opencl", NULL);

    if (!devices) {
        g_test_skip("there is no OpenCL device");
        return;
    }
    g_assert_true(nb_device_call(((const NbDeviceInfo *)devices->pdata[0])->thread,
                                 reserve_too_much_then_little, devices->pdata, sizeof(gpointer),
                                 NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/host/hung-driver-is-left-out", test_hung_driver_is_left_out);
    g_test_add_func("/host/failed-allocation-is-forgotten", test_failed_allocation_is_forgotten);
    return g_test_run();
}
