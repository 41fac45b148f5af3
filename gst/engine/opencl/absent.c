/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A build without OpenCL: there is no device, and so never a heap to call these with. */
#include "engine/frame-memory.h"

gpointer nb_frame_heap_alloc(NbFrameHeap *heap, gsize size)
{
    g_return_val_if_reached(NULL);
}

void nb_frame_heap_free(NbFrameHeap *heap, gpointer memory)
{
    g_return_if_reached();
}
