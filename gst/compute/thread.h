/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What threads need: time, waiting (briefly awake, then asleep) and working memory.
 *
 * The scheduler uses POSIX locks, not GLib's, because ThreadSanitizer can see them. */
#pragma once

#include "kernels/api.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

/* Seconds on the monotonic clock. */
NB_API double nb_now(void);

/* Stays awake while `*value` is `seen`, for `seconds` at most; TRUE if it changed. Waking a thread
 * takes about as long as a small frame does, so short waits are cheaper this way. */
gboolean nb_spin(const atomic_uint *value, guint seen, double seconds);

/* For a lock that is only ever held briefly: tries for a while before it sleeps. */
void nb_lock(pthread_mutex_t *lock);

void nb_cond_init(pthread_cond_t *cond);

/* For a condition from nb_cond_init(); `time` is on nb_now()'s clock. */
void nb_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, double time);

/* Starts a thread that lasts as long as the process and takes no signals; FALSE if it cannot. */
gboolean nb_thread_start(const char *name, void *(*run)(void *), void *data);

#define NB_N_SCRATCHES 10

/* This thread's working memory, which grows to fit and goes when the thread ends. Aligned to a
 * cache line, and valid until this thread asks for the same one again. It holds zeros or whatever
 * this thread last left there. */
gpointer nb_scratch(guint which, gsize size);
