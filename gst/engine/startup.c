/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets devices ready for an engine. */
#include "engine/startup.h"

#include "compute/devices.h"
#include "config.h"
#include "engine/opencl/backend.h"

#define MOST_AWAIT_SECONDS 10
#define AWAIT_STEP_MICROSECONDS 5000

typedef struct Search {
    atomic_bool started, finished;
    _Atomic double overdue_at;
    NbMemory memory;
    guint n_devices;
    NbDevice *devices[NB_MAX_DEVICES];
} Search;

static Search searches[NB_MEMORY_BUFFER + 1];

static NbDevice *open_device(const NbDeviceInfo *info, NbMemory memory, GError **error)
{
#if NB_HAVE_OPENCL
    return nb_cl_open(info, memory, error);
#else
    g_return_val_if_reached(NULL);
#endif
}

gboolean nb_start_named_devices(NbScheduler *scheduler, const NbEngineParams *params,
                                GError **error)
{
    g_autoptr(GPtrArray) found = nb_devices_find(params->devices, error);

    if (!found)
        return FALSE;
    nb_scheduler_init(scheduler, params, ((const NbDeviceInfo *)found->pdata[0])->thread == NULL);
    for (guint i = scheduler->uses_cpu; i < found->len; i++) {
        NbDevice *device = open_device(found->pdata[i], params->memory, error);

        if (!device)
            return FALSE;
        nb_scheduler_add_device(scheduler, device);
    }
    return TRUE;
}

static void *run_search(void *data)
{
    Search *search = data;
    g_autoptr(GPtrArray) found = nb_devices_find("auto", NULL);

    for (guint i = 1; i < found->len; i++) {
        g_autoptr(GError) error = NULL;
        NbDevice *device = open_device(found->pdata[i], search->memory, &error);

        if (device)
            search->devices[search->n_devices++] = device;
        else
            nb_log("auto leaves a device out: %s", error->message);
    }
    nb_log("auto adds %u OpenCL devices", search->n_devices);
    atomic_store(&search->finished, TRUE);
    return NULL;
}

void nb_start_automatic_devices(NbMemory memory)
{
    Search *search = &searches[memory];

    if (atomic_load(&search->started) || atomic_exchange(&search->started, TRUE))
        return;
    search->memory = memory;
    search->overdue_at = nb_now() + MOST_AWAIT_SECONDS;
    if (!nb_thread_start("nb-startup", run_search, search))
        atomic_store(&search->finished, TRUE);
}

gboolean nb_adopt_automatic_devices(NbScheduler *scheduler)
{
    const Search *search = &searches[scheduler->params.memory];

    if (!atomic_load(&search->finished))
        return FALSE;
    for (guint i = 0; i < search->n_devices; i++)
        nb_scheduler_add_device(scheduler, search->devices[i]);
    return TRUE;
}

void nb_await_automatic_devices(NbMemory memory)
{
    const Search *search = &searches[memory];

    while (!atomic_load(&search->finished) && nb_now() < search->overdue_at)
        g_usleep(AWAIT_STEP_MICROSECONDS);
}
