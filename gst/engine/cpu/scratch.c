/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each thread's working memory. */
#include "engine/cpu/scratch.h"

#include "kernels/cpu.h"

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

gpointer nb_scratch(NbScratch which, gsize size)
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
