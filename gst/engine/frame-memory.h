/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Host memory that an OpenCL device reads fastest: SVM, which it reads in place, or pinned memory
 * for a discrete GPU. The engine knows it by address, so pictures that lie in it need no mark.
 * The CPU may read and write it at any time, like any other memory. */
#pragma once

#include "engine/engine.h"

/* One device and one kind of memory. It belongs to the process, and is never freed. */
typedef struct NbFrameHeap NbFrameHeap;

/* The heap that suits the engine's busiest OpenCL device; NULL until a device has earned a share
 * and where special memory gains nothing. Cheap enough for every frame; any thread may call it. */
NB_API NbFrameHeap *nb_engine_frame_heap(NbEngine *engine);

/* Aligned to 128 bytes. Slow, so recycle. It waits for the device's thread for a bounded time, and
 * gives NULL if the device cannot help: then use ordinary memory. Any thread may call it. */
NB_API gpointer nb_frame_heap_alloc(NbFrameHeap *heap, gsize size);

/* Never blocks; the memory goes once the device has finished with it. */
NB_API void nb_frame_heap_free(NbFrameHeap *heap, gpointer memory);
