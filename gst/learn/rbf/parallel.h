/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A loop over independent items on several threads, for long work. */
#pragma once

#include <glib.h>

typedef void (*NbItemFunc)(gsize item, gpointer data);

/* Returns when all items are done. They are begun in order, and the caller is one of the threads.
 */
void nb_parallel_for(gsize n_items, guint n_threads, NbItemFunc func, gpointer data);
