/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device, and the one thread of an OpenCL device, which runs commands in order.
 *
 * That thread alone calls the driver, so that whoever waits for it can give up: OpenCL has no
 * cancel and no timed wait. Any thread may call all of this. */
#pragma once

#include "base/error.h"
#include "compute/thread.h"

#define NB_MAX_DEVICES 16

typedef enum NbMemory {
    NB_MEMORY_AUTO,
    NB_MEMORY_SVM_FINE,
    NB_MEMORY_SVM_COARSE,
    NB_MEMORY_BUFFER,
} NbMemory;

/* The names that users type, by value, ending in NULL. */
NB_API extern const char *const nb_memory_names[];

typedef struct NbDeviceThread NbDeviceThread;

/* It lasts as long as the process. */
typedef struct NbDeviceInfo {
    char name[16];     /* "cpu" or "opencl:N" */
    char *description; /* The maker's name for it. */
    char *platform;    /* The driver; for the CPU, the instruction set in use. */
    const char *type;  /* "cpu", "gpu" or "accelerator" */
    guint n_units;     /* Threads, or compute units. */
    guint memories;    /* A bit for each NbMemory that it supports; 0 for the CPU. */
    guint64 memory_bytes, max_allocation_bytes;
    gsize max_group_size;
    gboolean automatic;     /* Whether `auto` takes it. */
    gboolean discrete;      /* Its memory is not the host's. */
    NbDeviceThread *thread; /* NULL for the CPU. */
} NbDeviceInfo;

/* Starts a thread that never ends; NULL if it cannot. */
NB_API NbDeviceThread *nb_device_thread_new(void);
/* Has it stay awake briefly after each command, for the next frame's. */
NB_API void nb_device_thread_spin(NbDeviceThread *thread);
/* Whether its command is past its deadline. */
NB_API gboolean nb_device_is_hung(NbDeviceThread *thread);

/* Zero but for `run`, it is ready to be sent. */
typedef struct NbDeviceCommand {
    void (*run)(struct NbDeviceCommand *command);
    NbDeviceThread *thread;
    GList link;
    gboolean queued, abandoned;
} NbDeviceCommand;

void nb_command_send(NbDeviceCommand *command, NbDeviceThread *thread);
/* TRUE if the command had not begun; now it never will. */
gboolean nb_command_withdraw(NbDeviceCommand *command);
/* Once this returns, the command can no longer pass its fence. */
void nb_command_abandon(NbDeviceCommand *command);

/* From a command: its next step is late after these seconds, on top of the deadline that
 * NBCLASSIFY_DEADLINE sets. */
NB_API void nb_command_allow(NbDeviceCommand *command, double seconds);
/* The fence. A command touches its sender's memory only between these two, and never calls the
 * driver there. Entering fails once it is abandoned, when that memory may be gone. */
NB_API gboolean nb_command_enter(NbDeviceCommand *command, GError **error);
NB_API void nb_command_leave(NbDeviceCommand *command);

/* To allow for a first build with a cold cache, on a small and busy machine. */
#define NB_BUILD_SECONDS 120.0

typedef gboolean (*NbCallFunc)(NbDeviceCommand *command, gpointer arguments, GError **error);

/* Runs `func` as a command and waits for it, or fails if the device hangs. It works on a copy of
 * the `size` bytes of `arguments`, which is copied back. */
NB_API gboolean nb_device_call(NbDeviceThread *thread, NbCallFunc func, gpointer arguments,
                               gsize size, GError **error);
/* The same without waiting, and with nothing coming back. */
NB_API void nb_device_post(NbDeviceThread *thread, NbCallFunc func, gconstpointer arguments,
                           gsize size);
