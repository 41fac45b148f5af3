/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets a batch's input to the device. The driver never sees the caller's memory, unless it is from
 * our own heap: a call that hangs could come back to it long after it is gone. */
#include "engine/opencl/device.h"

#include "compute/pool.h"
#include "kernels/cpu.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define ALIGNMENT 64
/* Threads copy this much at a time, at roughly this pace. */
#define CHUNK_BYTES (32 << 10)
#define SECONDS_PER_CHUNK 4e-6
/* Staged pixels go in a few rounds, so that one is on the bus while the next is copied. */
#define LEAST_ROUND_BYTES (1 << 20)
#define MOST_ROUNDS 4

#define EACH_PIECE(piece, layout)                                                                  \
    for (NbClPiece *piece = (NbClPiece *)(gpointer)(layout)->pieces->data,                         \
                   *piece##_end = piece + (layout)->pieces->len;                                   \
         piece < piece##_end; piece++)

/* The block of the heap that holds every piece, if there is one. */
static const NbClBuffer *find_block(const NbClDevice *device, const NbClLayout *layout)
{
    const NbClBuffer *block = NULL;

    EACH_PIECE (piece, layout) {
        const NbClBuffer *own =
            nb_frame_heap_find(&device->heap, piece->start, nb_cl_piece_size(piece, piece->stride));

        if (!own || (block && own != block))
            return NULL;
        block = own;
    }
    return block;
}

/* Lays the pieces one after another, and gives their size. */
static gsize arrange(NbClLayout *layout, gboolean keep_strides)
{
    gsize size = 0;

    EACH_PIECE (piece, layout) {
        piece->to = (gint64)size;
        piece->to_stride = keep_strides ? piece->stride : (ptrdiff_t)piece->row_bytes;
        size += (nb_cl_piece_size(piece, piece->to_stride) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    return size;
}

/* With memcpy(), a frame takes up to twice as long to reach a GPU across the bus. */
static void *copy_past_cache(void *to, const void *from, size_t size)
{
#ifdef __SSE2__
    const gsize start = MIN(-(guintptr)to % NB_CACHE_LINE, size);
    const gsize end = size - (size - start) % NB_CACHE_LINE;
    const guint8 *in = from;
    guint8 *out = to;

    memcpy(out, in, start);
    for (gsize at = start; at < end; at += sizeof(__m128i))
        _mm_stream_si128((void *)(out + at), _mm_loadu_si128((const void *)(in + at)));
    memcpy(out + end, in + end, size - end);
    return to;
#else
    return memcpy(to, from, size);
#endif
}

/* Its items are the chunks of where the pieces go. */
typedef struct Copy {
    NbLoop loop;
    const NbClLayout *layout;
    guint8 *to;
    void *(*bytes)(void *to, const void *from, size_t size);
} Copy;

static void copy_chunks(NbLoop *loop, guint first, guint count)
{
    const Copy *copy = (const Copy *)loop;

    EACH_PIECE (piece, copy->layout) {
        const gint64 size = (gint64)nb_cl_piece_size(piece, piece->to_stride);
        const gint64 end = MIN((gint64)(first + count) * CHUNK_BYTES - piece->to, size);
        const gint64 run = piece->stride == piece->to_stride ? size : piece->to_stride;

        for (gint64 at = MAX((gint64)first * CHUNK_BYTES - piece->to, 0), n; at < end; at += n) {
            n = MIN(run - at % run, end - at);
            copy->bytes(copy->to + piece->to + at,
                        piece->start + at / run * piece->stride + at % run, n);
        }
    }
#ifdef __SSE2__
    _mm_sfence(); /* Only this orders the stores that go past the cache. */
#endif
}

static guint count_chunks(gsize size)
{
    return (size + CHUNK_BYTES - 1) / CHUNK_BYTES;
}

/* One thread copies several times slower than the bus carries, so the stream's others help. */
static gboolean copy_pieces(const NbClLayout *layout, NbDeviceJob *part, guint8 *to, NbRange chunks,
                            GError **error)
{
    const guint n_threads = part->job->split.n_threads;
    Copy copy = {{.run = copy_chunks, .least_chunk = 1}, layout, to, memcpy};

    if (part->device->info->discrete)
        copy.bytes = copy_past_cache;
    if (!nb_command_enter(&part->command, error))
        return FALSE;
    nb_pool_run(&copy.loop, chunks, chunks.count * SECONDS_PER_CHUNK, n_threads, n_threads);
    nb_command_leave(&part->command);
    return TRUE;
}

static void read_in_place(NbClBatch *batch, const NbClBuffer *block)
{
    batch->pixels = block;
    EACH_PIECE (piece, &batch->layout) {
        piece->to = piece->start - block->pointer;
        piece->to_stride = piece->stride;
    }
}

static gboolean send_pinned(NbClBatch *batch, GError **error)
{
    if (!nb_cl_buffer_reserve(&batch->input, &batch->queue, arrange(&batch->layout, TRUE), error))
        return FALSE;
    EACH_PIECE (piece, &batch->layout) {
        if (!nb_cl_buffer_write(&batch->input, &batch->queue, piece->to, piece->start,
                                nb_cl_piece_size(piece, piece->stride), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean send_staged(NbClBatch *batch, NbDeviceJob *part, GError **error)
{
    const gsize size = arrange(&batch->layout, FALSE);
    const guint n_chunks = count_chunks(size),
                n_rounds = CLAMP(size / LEAST_ROUND_BYTES, 1, MOST_ROUNDS);
    const NbClBuffer *staged = &batch->staged_input;

    if (!nb_cl_buffer_reserve(&batch->input, &batch->queue, size, error) ||
        !nb_cl_buffer_reserve(&batch->staged_input, &batch->queue, size, error))
        return FALSE;
    for (guint round = 0; round < n_rounds; round++) {
        const guint first = n_chunks * round / n_rounds, end = n_chunks * (round + 1) / n_rounds;
        const gsize at = (gsize)first * CHUNK_BYTES;

        if (!copy_pieces(&batch->layout, part, staged->pointer, (NbRange){first, end - first},
                         error) ||
            !nb_cl_buffer_write(&batch->input, &batch->queue, at, staged->pointer + at,
                                MIN((gsize)end * CHUNK_BYTES, size) - at, error) ||
            (end < n_chunks && !NB_CL(error, clFlush, batch->queue.id)))
            return FALSE;
    }
    return TRUE;
}

static gboolean copy_into_mapping(NbClBatch *batch, NbDeviceJob *part, GError **error)
{
    const gsize size = arrange(&batch->layout, FALSE);
    guint8 *mapped;
    gboolean copied;

    if (!nb_cl_buffer_reserve(&batch->input, &batch->queue, size, error))
        return FALSE;
    mapped = nb_cl_buffer_map(&batch->input, &batch->queue, size, error);
    if (!mapped)
        return FALSE;
    copied = copy_pieces(&batch->layout, part, mapped, (NbRange){0, count_chunks(size)}, error);
    if (nb_cl_buffer_unmap(&batch->input, &batch->queue, mapped, copied ? error : NULL))
        return copied;
    /* No kernel may read it while it is mapped. */
    nb_cl_buffer_clear(&batch->input, &batch->queue);
    return FALSE;
}

static gboolean upload_pixels(NbClDevice *device, NbClBatch *batch, NbDeviceJob *part,
                              GError **error)
{
    const NbClBuffer *block = find_block(device, &batch->layout);

    batch->pixels = &batch->input;
    if (block && block->kind == NB_CL_SVM_FINE) {
        read_in_place(batch, block);
        return TRUE;
    }
    if (block)
        return send_pinned(batch, error);
    if (device->base.info->discrete && batch->input.kind != NB_CL_SVM_FINE)
        return send_staged(batch, part, error);
    return copy_into_mapping(batch, part, error);
}

/* From frame to frame the table seldom changes, and each transfer has its price. */
static gboolean upload_table(NbClBatch *batch, GError **error)
{
    const NbClLayout *layout = &batch->layout;
    GArray *const parts[] = {layout->pictures, layout->rows, layout->panels};
    const gsize size = layout->params.panels_at + layout->panels->len * sizeof(NbClPanel);
    NbClBuffer *staged = &batch->staged_table;
    gboolean same = size == batch->table_size;

    batch->table_size = 0;
    if (!nb_cl_buffer_reserve(staged, &batch->queue, size, error) ||
        !nb_cl_buffer_reserve(&batch->table, &batch->queue, size, error))
        return FALSE;
    for (gsize i = 0, at = 0; at < size; i++) {
        const gsize length = (gsize)parts[i]->len * g_array_get_element_size(parts[i]);

        same = same && memcmp(staged->pointer + at, parts[i]->data, length) == 0;
        if (!same)
            memcpy(staged->pointer + at, parts[i]->data, length);
        at += length;
    }
    batch->table_size = size;
    return same ||
           nb_cl_buffer_write(&batch->table, &batch->queue, 0, staged->pointer, size, error);
}

gboolean nb_cl_upload_pictures(NbClDevice *device, NbClBatch *batch, NbDeviceJob *part,
                               GError **error)
{
    if (!upload_pixels(device, batch, part, error))
        return FALSE;
    nb_cl_layout_place_pictures(&batch->layout);
    return upload_table(batch, error);
}

gboolean nb_cl_upload_vectors(NbClBatch *batch, NbDeviceJob *part, GError **error)
{
    const NbTask *task = (const NbTask *)part->job;
    const NbClLayout *layout = &batch->layout;
    const gsize row_bytes = layout->params.n_columns * sizeof(float);
    const gsize size = task->model->scoring->n_features * row_bytes;

    if (!nb_cl_buffer_reserve(&batch->staged_input, &batch->queue, size, error) ||
        !nb_command_enter(&part->command, error))
        return FALSE;
    nb_task_load_vectors(task, (gsize)layout->items.first * NB_VECTORS_PER_ITEM, layout->n_samples,
                         (float *)(gpointer)batch->staged_input.pointer, layout->params.n_columns);
    nb_command_leave(&part->command);
    return nb_cl_buffer_write(&batch->sheet, &batch->queue, layout->params.feature_row * row_bytes,
                              batch->staged_input.pointer, size, error);
}
