/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A loop over independent items on several threads, for long work. */
#include "learn/rbf/parallel.h"

#include <stdatomic.h>

typedef struct Loop {
    gsize n_items;
    NbItemFunc func;
    gpointer data;
    atomic_size_t next_item;
} Loop;

static gpointer take_items(gpointer data)
{
    Loop *loop = data;

    for (gsize item; (item = atomic_fetch_add(&loop->next_item, 1)) < loop->n_items;)
        loop->func(item, loop->data);
    return NULL;
}

void nb_parallel_for(gsize n_items, guint n_threads, NbItemFunc func, gpointer data)
{
    Loop loop = {.n_items = n_items, .func = func, .data = data};
    GSList *threads = NULL;

    for (guint t = 1; t < MIN(n_threads, n_items); t++) {
        GThread *thread = g_thread_try_new("nb-fit", take_items, &loop, NULL);

        if (thread)
            threads = g_slist_prepend(threads, thread);
    }
    take_items(&loop);
    for (; threads; threads = g_slist_delete_link(threads, threads))
        g_thread_join(threads->data);
}
