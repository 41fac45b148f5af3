/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL device's thread, its queue of commands and its deadline. */
#include "compute/device.h"

#include <math.h>
#include <string.h>

/* No command is late before this: a busy machine can stall any thread for a while. */
#define DEADLINE_SECONDS 3.0
#define SPIN_SECONDS 100e-6
#define WATCH_SECONDS 0.05
/* From when it is first seen to be late: the whole process may only have been stopped. */
#define LAST_CHANCE_SECONDS 0.5

struct NbDeviceThread {
    pthread_mutex_t lock, fence;
    pthread_cond_t wake, called;
    GQueue commands;
    atomic_uint n_sent;
    atomic_bool spins;
    double grace;
    _Atomic double deadline, last_chance;
};

/* The sender and the device's thread each hold a reference. */
typedef struct Call {
    NbDeviceCommand command;
    NbCallFunc func;
    gpointer arguments;
    GError *error;
    atomic_int references;
    atomic_bool done;
} Call;

const char *const nb_memory_names[] = {"auto", "svm-fine", "svm-coarse", "buffer", NULL};

static void allow(NbDeviceThread *thread, double seconds)
{
    atomic_store(&thread->deadline, nb_now() + thread->grace + seconds);
    atomic_store(&thread->last_chance, INFINITY);
}

static NbDeviceCommand *next_command(NbDeviceThread *thread)
{
    NbDeviceCommand *command;

    pthread_mutex_lock(&thread->lock);
    if (!thread->commands.head && atomic_load(&thread->spins)) {
        const guint seen = atomic_load(&thread->n_sent);

        pthread_mutex_unlock(&thread->lock);
        nb_spin(&thread->n_sent, seen, SPIN_SECONDS);
        nb_lock(&thread->lock);
    }
    while (!thread->commands.head)
        pthread_cond_wait(&thread->wake, &thread->lock);
    command = g_queue_pop_head_link(&thread->commands)->data;
    command->queued = FALSE;
    pthread_mutex_unlock(&thread->lock);
    return command;
}

static void *serve(void *thread)
{
    for (;;) {
        NbDeviceCommand *command = next_command(thread);

        allow(thread, 0);
        command->run(command);
        allow(thread, INFINITY);
    }
    return NULL;
}

NbDeviceThread *nb_device_thread_new(void)
{
    NbDeviceThread *thread = g_new0(NbDeviceThread, 1);
    /* Simulators and debuggers need far longer. */
    const char *text = g_getenv("NBCLASSIFY_DEADLINE");
    const double asked = text ? g_ascii_strtod(text, NULL) : 0;

    pthread_mutex_init(&thread->lock, NULL);
    pthread_mutex_init(&thread->fence, NULL);
    nb_cond_init(&thread->wake);
    nb_cond_init(&thread->called);
    thread->grace = asked > 0 ? asked : DEADLINE_SECONDS;
    allow(thread, INFINITY);
    if (!nb_thread_start("nb-opencl", serve, thread))
        g_clear_pointer(&thread, g_free);
    return thread;
}

void nb_device_thread_spin(NbDeviceThread *thread)
{
    atomic_store(&thread->spins, TRUE);
}

gboolean nb_device_is_hung(NbDeviceThread *thread)
{
    const double now = nb_now();
    double unset = INFINITY;

    if (now <= atomic_load(&thread->deadline))
        return FALSE;
    atomic_compare_exchange_strong(&thread->last_chance, &unset, now + LAST_CHANCE_SECONDS);
    return now > atomic_load(&thread->last_chance);
}

void nb_command_send(NbDeviceCommand *command, NbDeviceThread *thread)
{
    nb_lock(&thread->lock);
    *command = (NbDeviceCommand){command->run, thread, .link = {.data = command}, .queued = TRUE};
    g_queue_push_tail_link(&thread->commands, &command->link);
    atomic_fetch_add(&thread->n_sent, 1);
    pthread_mutex_unlock(&thread->lock);
    pthread_cond_signal(&thread->wake);
}

gboolean nb_command_withdraw(NbDeviceCommand *command)
{
    gboolean queued;

    pthread_mutex_lock(&command->thread->lock);
    queued = command->queued;
    if (queued)
        g_queue_unlink(&command->thread->commands, &command->link);
    command->queued = FALSE;
    pthread_mutex_unlock(&command->thread->lock);
    return queued;
}

void nb_command_abandon(NbDeviceCommand *command)
{
    pthread_mutex_lock(&command->thread->fence);
    command->abandoned = TRUE;
    pthread_mutex_unlock(&command->thread->fence);
}

void nb_command_allow(NbDeviceCommand *command, double seconds)
{
    allow(command->thread, seconds);
}

gboolean nb_command_enter(NbDeviceCommand *command, GError **error)
{
    pthread_mutex_lock(&command->thread->fence);
    if (!command->abandoned)
        return TRUE;
    nb_command_leave(command);
    return nb_fail(error, NB_ERROR_DEVICE, "it was given up");
}

void nb_command_leave(NbDeviceCommand *command)
{
    pthread_mutex_unlock(&command->thread->fence);
}

static void call_unref(Call *call)
{
    if (atomic_fetch_sub(&call->references, 1) > 1)
        return;
    g_clear_error(&call->error);
    g_free(call->arguments);
    g_free(call);
}

static void run_call(NbDeviceCommand *command)
{
    Call *call = (Call *)command;

    call->func(command, call->arguments, &call->error);
    pthread_mutex_lock(&command->thread->lock);
    atomic_store(&call->done, TRUE);
    pthread_cond_broadcast(&command->thread->called);
    pthread_mutex_unlock(&command->thread->lock);
    call_unref(call);
}

static Call *send_call(NbDeviceThread *thread, NbCallFunc func, gconstpointer arguments, gsize size)
{
    Call *call = g_new(Call, 1);

    *call = (Call){{.run = run_call}, func, g_memdup2(arguments, size), .references = 2};
    nb_command_send(&call->command, thread);
    return call;
}

gboolean nb_device_call(NbDeviceThread *thread, NbCallFunc func, gpointer arguments, gsize size,
                        GError **error)
{
    Call *call = send_call(thread, func, arguments, size);
    gboolean succeeded = FALSE;

    pthread_mutex_lock(&thread->lock);
    while (!atomic_load(&call->done) && !nb_device_is_hung(thread))
        nb_cond_wait_until(&thread->called, &thread->lock, nb_now() + WATCH_SECONDS);
    pthread_mutex_unlock(&thread->lock);

    if (!atomic_load(&call->done)) {
        nb_command_abandon(&call->command);
        if (nb_command_withdraw(&call->command))
            atomic_fetch_sub(&call->references, 1);
        g_set_error(error, NB_ERROR, NB_ERROR_DEVICE, "its driver does not answer");
    } else if (call->error) {
        g_propagate_error(error, g_steal_pointer(&call->error));
    } else {
        memcpy(arguments, call->arguments, size);
        succeeded = TRUE;
    }
    call_unref(call);
    return succeeded;
}

void nb_device_post(NbDeviceThread *thread, NbCallFunc func, gconstpointer arguments, gsize size)
{
    call_unref(send_call(thread, func, arguments, size));
}
