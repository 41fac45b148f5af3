/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets a batch's input to the device. The driver never sees the caller's memory, unless it is from
 * our own heap: a call that hangs could come back to it long after it is gone. */
#include "engine/opencl/upload.h"

#include <string.h>

#define ALIGNMENT 64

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

static gboolean copy_pieces(const NbClLayout *layout, NbTicket *ticket, guint8 *to, GError **error)
{
    if (!nb_ticket_enter(ticket, error))
        return FALSE;
    EACH_PIECE (piece, layout) {
        if (piece->stride == piece->to_stride) {
            memcpy(to + piece->to, piece->start, nb_cl_piece_size(piece, piece->stride));
            continue;
        }
        for (int row = 0; row < piece->n_rows; row++)
            memcpy(to + piece->to + row * piece->to_stride, piece->start + row * piece->stride,
                   piece->row_bytes);
    }
    nb_ticket_leave(ticket);
    return TRUE;
}

static void read_in_place(NbClStation *station, const NbClBuffer *block)
{
    station->pixels = block;
    EACH_PIECE (piece, &station->layout) {
        piece->to = piece->start - block->pointer;
        piece->to_stride = piece->stride;
    }
}

static gboolean send_pinned(NbClStation *station, GError **error)
{
    if (!nb_cl_buffer_reserve(&station->input, &station->queue, arrange(&station->layout, TRUE),
                              error))
        return FALSE;
    EACH_PIECE (piece, &station->layout) {
        if (!nb_cl_buffer_write(&station->input, &station->queue, piece->to, piece->start,
                                nb_cl_piece_size(piece, piece->stride), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean send_through_outbox(NbClStation *station, NbTicket *ticket, GError **error)
{
    const gsize size = arrange(&station->layout, FALSE);

    return nb_cl_buffer_reserve(&station->input, &station->queue, size, error) &&
           nb_cl_buffer_reserve(&station->outbox, &station->queue, size, error) &&
           copy_pieces(&station->layout, ticket, station->outbox.pointer, error) &&
           nb_cl_buffer_write(&station->input, &station->queue, 0, station->outbox.pointer, size,
                              error);
}

static gboolean copy_into_mapping(NbClStation *station, NbTicket *ticket, GError **error)
{
    const gsize size = arrange(&station->layout, FALSE);
    guint8 *mapped;
    gboolean copied;

    if (!nb_cl_buffer_reserve(&station->input, &station->queue, size, error))
        return FALSE;
    mapped = nb_cl_buffer_map(&station->input, &station->queue, size, error);
    if (!mapped)
        return FALSE;
    copied = copy_pieces(&station->layout, ticket, mapped, error);
    if (nb_cl_buffer_unmap(&station->input, &station->queue, mapped, copied ? error : NULL))
        return copied;
    /* No kernel may read it while it is mapped. */
    nb_cl_buffer_clear(&station->input, &station->queue);
    return FALSE;
}

static gboolean upload_pixels(NbClDevice *device, NbClStation *station, NbTicket *ticket,
                              GError **error)
{
    const NbClBuffer *block = find_block(device, &station->layout);

    station->pixels = &station->input;
    if (block && block->kind == NB_CL_SVM_FINE) {
        read_in_place(station, block);
        return TRUE;
    }
    if (block)
        return send_pinned(station, error);
    if (device->base.info->discrete && station->input.kind != NB_CL_SVM_FINE)
        return send_through_outbox(station, ticket, error);
    return copy_into_mapping(station, ticket, error);
}

/* From frame to frame the table seldom changes, and each transfer has its price. */
static gboolean upload_table(NbClStation *station, GError **error)
{
    const NbClLayout *layout = &station->layout;
    const gsize pictures_size = layout->batch.rows_at,
                rows_size = layout->rows->len * sizeof(NbClRow);
    const gsize size = pictures_size + rows_size;
    NbClBuffer *outbox = &station->table_outbox;

    if (size == station->table_size &&
        memcmp(outbox->pointer, layout->pictures->data, pictures_size) == 0 &&
        memcmp(outbox->pointer + pictures_size, layout->rows->data, rows_size) == 0)
        return TRUE;
    station->table_size = 0;
    if (!nb_cl_buffer_reserve(outbox, &station->queue, size, error) ||
        !nb_cl_buffer_reserve(&station->table, &station->queue, size, error))
        return FALSE;
    memcpy(outbox->pointer, layout->pictures->data, pictures_size);
    memcpy(outbox->pointer + pictures_size, layout->rows->data, rows_size);
    station->table_size = size;
    return nb_cl_buffer_write(&station->table, &station->queue, 0, outbox->pointer, size, error);
}

gboolean nb_cl_upload_pictures(NbClDevice *device, NbClStation *station, NbTicket *ticket,
                               GError **error)
{
    if (!upload_pixels(device, station, ticket, error))
        return FALSE;
    nb_cl_layout_place_pictures(&station->layout);
    return upload_table(station, error);
}

gboolean nb_cl_upload_vectors(NbClStation *station, NbTicket *ticket, GError **error)
{
    const NbTask *task = (const NbTask *)ticket->job;
    const NbClLayout *layout = &station->layout;
    const gsize row_bytes = layout->batch.n_columns * sizeof(float);
    const gsize size = task->model->scoring->n_features * row_bytes;

    if (!nb_cl_buffer_reserve(&station->outbox, &station->queue, size, error) ||
        !nb_ticket_enter(ticket, error))
        return FALSE;
    nb_task_load_vectors(task, (gsize)layout->items.first * NB_VECTORS_PER_ITEM, layout->n_samples,
                         (float *)(gpointer)station->outbox.pointer, layout->batch.n_columns);
    nb_ticket_leave(ticket);
    return nb_cl_buffer_write(&station->sheet, &station->queue,
                              layout->batch.feature_row * row_bytes, station->outbox.pointer, size,
                              error);
}
