/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Time, waiting, starting threads, and their working memory. */
#include "compute/thread.h"

#include "kernels/cpu.h"

#include <sched.h>
#include <signal.h>
#include <time.h>

#define PAUSES_PER_LOOK 64
#define LOCK_TRIES 400

double nb_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void pause_briefly(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

gboolean nb_spin(const atomic_uint *value, guint seen, double seconds)
{
    const double end = nb_now() + seconds;

    do {
        for (int i = 0; i < PAUSES_PER_LOOK; i++) {
            if (atomic_load(value) != seen)
                return TRUE;
            pause_briefly();
        }
        /* The thread that is waited for may need this very core. */
        sched_yield();
    } while (nb_now() < end);
    return FALSE;
}

void nb_lock(pthread_mutex_t *lock)
{
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (pthread_mutex_trylock(lock) == 0)
            return;
        pause_briefly();
    }
    pthread_mutex_lock(lock);
}

void nb_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

void nb_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, double time)
{
    struct timespec until = {.tv_sec = (time_t)time};

    until.tv_nsec = (long)((time - (double)until.tv_sec) * 1e9);
    pthread_cond_timedwait(cond, lock, &until);
}

gboolean nb_thread_start(const char *name, void *(*run)(void *), void *data)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    pthread_t thread;
    gboolean started;

    sigfillset(&blocked);
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    started = pthread_create(&thread, NULL, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

typedef struct Buffer {
    gpointer memory;
    gsize size;
} Buffer;

static void free_buffers(gpointer data)
{
    Buffer *buffers = data;

    for (int i = 0; i < NB_N_SCRATCHES; i++)
        g_aligned_free(buffers[i].memory);
    g_free(buffers);
}

gpointer nb_scratch(guint which, gsize size)
{
    static GPrivate key = G_PRIVATE_INIT(free_buffers);
    Buffer *buffers = g_private_get(&key);

    if (!buffers) {
        buffers = g_new0(Buffer, NB_N_SCRATCHES);
        g_private_set(&key, buffers);
    }
    if (size > buffers[which].size) {
        g_aligned_free(buffers[which].memory);
        buffers[which] = (Buffer){g_aligned_alloc0(1, size, NB_CACHE_LINE), size};
    }
    return buffers[which].memory;
}
