/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The device's side of engine/frame-memory.h. */
#pragma once

#include "compute/buffer.h"
#include "compute/command.h"
#include "engine/frame-memory.h"

struct NbFrameHeap {
    NbClKind kind;
    NbClQueue queue;
    NbWorker *worker;
    GPtrArray *blocks; /* NbClBuffer; only the device's thread touches it. */
};

/* On the device's thread: the block that holds these bytes, or NULL. Blocks are freed on that
 * thread too, so it lasts for the rest of the errand, however long that hangs. */
const NbClBuffer *nb_frame_heap_find(const NbFrameHeap *heap, const guint8 *start, gsize size);
