/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Offers upstream the memory that an OpenCL device reads fastest. */
#include "elements/classify/allocator.h"

#include <gst/video/video.h>
#include <string.h>

#define MAX_IDLE_BLOCKS 4

/* Pinned memory cannot be swapped, so a long queue of frames gets no more than this. */
#define MAX_BYTES ((gsize)512 << 20)

G_DECLARE_FINAL_TYPE(GstNbAllocator, gst_nb_allocator, GST, NB_ALLOCATOR, GstAllocator)

struct _GstNbAllocator {
    GstAllocator parent;
    NbFrameHeap *heap;

    /* Under the object lock. */
    GQueue idle; /* Of Block, the latest first. */
    gsize bytes; /* Of all blocks, idle or not. */
    gboolean failed;
};

G_DEFINE_FINAL_TYPE(GstNbAllocator, gst_nb_allocator, GST_TYPE_ALLOCATOR)

typedef struct Block {
    GList link;
    GstNbAllocator *allocator; /* A reference, while the block is in use. */
    guint8 *data;
    gsize size;
} Block;

static void free_oldest_idle(GstNbAllocator *self)
{
    Block *block = g_queue_pop_tail_link(&self->idle)->data;
    self->bytes -= block->size;
    nb_frame_heap_free(self->heap, block->data);
    g_free(block);
}

static void recycle(gpointer data)
{
    Block *block = data;
    GstNbAllocator *self = block->allocator;
    GST_OBJECT_LOCK(self);
    g_queue_push_head_link(&self->idle, &block->link);
    if (self->idle.length > MAX_IDLE_BLOCKS)
        free_oldest_idle(self);
    GST_OBJECT_UNLOCK(self);
    gst_object_unref(self);
}

static Block *take_idle(GstNbAllocator *self, gsize size)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    for (GList *link = self->idle.head; link; link = link->next) {
        if (((Block *)link->data)->size == size) {
            g_queue_unlink(&self->idle, link);
            return link->data;
        }
    }
    return NULL;
}

/* A heap that has failed once is not asked again, since each try may take its time. */
static Block *make_block(GstNbAllocator *self, gsize size)
{
    GST_OBJECT_LOCK(self);
    const gboolean allowed = !self->failed && self->bytes + size <= MAX_BYTES;
    GST_OBJECT_UNLOCK(self);
    if (!allowed)
        return NULL;

    guint8 *data = nb_frame_heap_alloc(self->heap, size);
    GST_OBJECT_LOCK(self);
    self->failed |= !data;
    self->bytes += data ? size : 0;
    GST_OBJECT_UNLOCK(self);
    if (!data)
        return NULL;
    Block *block = g_new(Block, 1);
    *block = (Block){.link.data = block, .data = data, .size = size};
    return block;
}

static GstMemory *gst_nb_allocator_alloc(GstAllocator *allocator, gsize size,
                                         GstAllocationParams *params)
{
    GstNbAllocator *self = GST_NB_ALLOCATOR(allocator);
    const gsize most = params->prefix + size + params->padding;
    Block *block = take_idle(self, most + params->align);
    if (!block)
        block = make_block(self, most + params->align);
    if (!block)
        return gst_allocator_alloc(NULL, size, params);

    block->allocator = gst_object_ref(self);
    guint8 *data = block->data + (-(guintptr)block->data & params->align);
    if (params->flags & GST_MEMORY_FLAG_ZERO_PREFIXED)
        memset(data, 0, params->prefix);
    if (params->flags & GST_MEMORY_FLAG_ZERO_PADDED)
        memset(data + params->prefix + size, 0, params->padding);
    return gst_memory_new_wrapped(params->flags, data, most, params->prefix, size, block, recycle);
}

static void gst_nb_allocator_finalize(GObject *object)
{
    GstNbAllocator *self = GST_NB_ALLOCATOR(object);
    while (self->idle.length > 0)
        free_oldest_idle(self);
    G_OBJECT_CLASS(gst_nb_allocator_parent_class)->finalize(object);
}

static void gst_nb_allocator_class_init(GstNbAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = gst_nb_allocator_finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = gst_nb_allocator_alloc;
}

static void gst_nb_allocator_init(GstNbAllocator *self)
{
    GST_ALLOCATOR(self)->mem_type = GST_ALLOCATOR_SYSMEM;
}

GstAllocator *nb_allocator_new(NbFrameHeap *heap)
{
    GstNbAllocator *self = g_object_new(gst_nb_allocator_get_type(), NULL);
    self->heap = heap;
    return gst_object_ref_sink(self);
}

/* Plain pools take whichever allocator upstream gives them, so they can stay in the query. */
static gboolean wants_own_memory(GstQuery *query)
{
    for (guint i = 0; i < gst_query_get_n_allocation_pools(query); i++) {
        g_autoptr(GstBufferPool) pool = NULL;
        gst_query_parse_nth_allocation_pool(query, i, &pool, NULL, NULL, NULL);
        if (pool && G_OBJECT_TYPE(pool) != GST_TYPE_VIDEO_BUFFER_POOL &&
            G_OBJECT_TYPE(pool) != GST_TYPE_BUFFER_POOL)
            return TRUE;
    }
    for (guint i = 0; i < gst_query_get_n_allocation_params(query); i++) {
        g_autoptr(GstAllocator) allocator = NULL;
        gst_query_parse_nth_allocation_param(query, i, &allocator, NULL);
        if (allocator && g_strcmp0(allocator->mem_type, GST_ALLOCATOR_SYSMEM) != 0)
            return TRUE;
    }
    return FALSE;
}

static void offer_pool(GstAllocator *allocator, const GstAllocationParams *params, GstQuery *query,
                       GstCaps *caps, guint size)
{
    g_autoptr(GstBufferPool) pool = gst_video_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, params);
    if (gst_buffer_pool_set_config(pool, config))
        gst_query_add_allocation_pool(query, pool, size, 0, 0);
}

gboolean nb_allocator_offer(GstAllocator *allocator, GstQuery *query)
{
    GstCaps *caps;
    gboolean need_pool;
    GstVideoInfo info;
    gst_query_parse_allocation(query, &caps, &need_pool);
    if (!caps || !gst_video_info_from_caps(&info, caps) || wants_own_memory(query) ||
        !gst_caps_features_contains(gst_caps_get_features(caps, 0),
                                    GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY))
        return FALSE;

    GstAllocationParams params;
    gst_allocation_params_init(&params);
    if (gst_query_get_n_allocation_params(query) > 0) {
        gst_query_parse_nth_allocation_param(query, 0, NULL, &params);
        gst_query_set_nth_allocation_param(query, 0, allocator, &params);
    } else {
        gst_query_add_allocation_param(query, allocator, &params);
    }
    if (need_pool && gst_query_get_n_allocation_pools(query) == 0)
        offer_pool(allocator, &params, query, caps, info.size);
    return TRUE;
}
