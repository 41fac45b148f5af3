/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Thread pools that report back to the main context. */
#include "tool/serve/work.h"

#include "base/resources.h"

#include <stdatomic.h>

#define PICTURE_THREADS 2

typedef struct Work {
    NbWorkFunc *work, *done;
    gpointer data;
} Work;

static GThreadPool *pools[NB_N_QUEUES];
static guint n_unfinished;

static gboolean finish(gpointer data)
{
    const Work *work = data;

    work->done(work->data);
    n_unfinished--;
    return G_SOURCE_REMOVE;
}

static gpointer run(gpointer data)
{
    Work *work = data;

    work->work(work->data);
    g_idle_add_full(G_PRIORITY_DEFAULT, finish, work, g_free);
    return NULL;
}

static void run_in_pool(gpointer data, gpointer unused)
{
    run(data);
}

static Work *begin(Work work)
{
    n_unfinished++;
    return g_memdup2(&work, sizeof work);
}

void nb_work_hurry(NbQueue queue, gpointer item)
{
    g_thread_pool_move_to_front(pools[queue], item);
}

gpointer nb_work(NbQueue queue, NbWorkFunc *work, NbWorkFunc *done, gpointer data)
{
    Work *item = begin((Work){work, done, data});

    if (!pools[queue]) {
        const int n_threads[] = {MAX((int)nb_cpu_count(), 2), 1, PICTURE_THREADS};

        pools[queue] = g_thread_pool_new(run_in_pool, NULL, n_threads[queue], TRUE, NULL);
    }
    g_thread_pool_push(pools[queue], item, NULL);
    return item;
}

void nb_work_apart(const char *name, NbWorkFunc *work, NbWorkFunc *done, gpointer data)
{
    g_thread_unref(g_thread_new(name, run, begin((Work){work, done, data})));
}

gboolean nb_work_finish(double seconds)
{
    const gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);

    while (n_unfinished > 0 && g_get_monotonic_time() < deadline) {
        if (!g_main_context_iteration(NULL, FALSE))
            g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    return n_unfinished == 0;
}

gint64 nb_next_id(void)
{
    static atomic_llong last;
    long long none = 0;

    atomic_compare_exchange_strong(&last, &none, g_get_real_time());
    return ++last;
}
