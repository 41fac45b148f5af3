/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Offers upstream the memory that an OpenCL device reads fastest. */
#pragma once

#include "engine/engine.h"

#include <gst/gst.h>

/* Its memory behaves as system memory, and is that where the heap cannot help. It recycles what
 * comes back: behind a tee, a pool throws its buffers away. */
GstAllocator *nb_allocator_new(NbFrameHeap *heap);

/* Adds the allocator to an allocation query that downstream has already seen, unless downstream
 * wants memory of its own. Returns whether it did. */
gboolean nb_allocator_offer(GstAllocator *allocator, GstQuery *query);
