/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses each launch's kernel, size and arguments. Local sizes are fixed, because PoCL compiles
 * again for each new one. */
#include "engine/opencl/launch.h"

/* For `mean` and `gradient`, a work item has about this part of a cell's pixels. */
#define PIXEL_ITEMS_PER_CELL 4

static gboolean enqueue(const NbClStation *station, cl_kernel kernel, const gsize *groups,
                        const gsize *local, GError **error)
{
    const gsize global[2] = {groups[0] * local[0], groups[1] * local[1]};

    return NB_CL(error, clEnqueueNDRangeKernel, station->queue.id, kernel, 2, NULL, global, local,
                 0, NULL, NULL);
}

static gboolean measure(const NbClDevice *device, const NbClStation *station, NbClKernel which,
                        int lanes, gsize n_units, gsize n_rows, GError **error)
{
    const NbClBuffer *buffers[] = {station->pixels, &station->table, &station->unpacked,
                                   &station->sums, &station->sheet};
    const gsize groups[2] = {(n_units * lanes + NB_CL_GROUP - 1) / NB_CL_GROUP, n_rows};
    cl_kernel kernel = device->kernels.kernels[which];
    NbClBatch batch = station->layout.batch;

    batch.lanes = lanes;
    if (!NB_CL(error, clSetKernelArg, kernel, 0, sizeof batch, &batch))
        return FALSE;
    for (guint i = 0; i < G_N_ELEMENTS(buffers); i++) {
        if (!nb_cl_buffer_bind(buffers[i], kernel, i + 1, error))
            return FALSE;
    }
    return enqueue(station, kernel, groups, (const gsize[]){NB_CL_GROUP, 1}, error);
}

static int lanes_for(int n_parts, int per_item)
{
    int lanes = 1;

    while (lanes < NB_CL_GROUP && lanes * per_item < n_parts)
        lanes *= 2;
    return lanes;
}

gboolean nb_cl_launch_measuring(const NbClDevice *device, const NbClStation *station,
                                gboolean features, GError **error)
{
    const NbClLayout *layout = &station->layout;
    const NbMeasuring *recipe = &layout->batch.recipe;
    const gsize n_blocks = (gsize)layout->most_slots * recipe->block_columns * recipe->block_rows;
    const int n_cells = nb_ceil_div(layout->most_block_pixels, NB_CELL * NB_CELL);
    const int per_item = device->kernels.shape.cells_per_item;
    const int pixel_lanes = lanes_for(n_cells * PIXEL_ITEMS_PER_CELL, per_item);
    const struct {
        NbClKernel kernel;
        int lanes;
    } passes[NB_N_PASSES] = {
        [NB_PASS_CELLS] = {recipe->n_sums[NB_PASS_CELLS] == NB_DETAIL_SUMS ? NB_CL_DETAIL
                                                                           : NB_CL_TEXTURE,
                           lanes_for(n_cells, per_item)},
        [NB_PASS_MODE] = {NB_CL_MODE, NB_CL_GROUP},
        [NB_PASS_MEAN] = {NB_CL_MEAN, pixel_lanes},
        [NB_PASS_GRADIENT] = {NB_CL_GRADIENT, pixel_lanes},
    };

    if (layout->most_quads > 0 && !measure(device, station, NB_CL_UNPACK, 1, layout->most_quads,
                                           layout->pictures->len, error))
        return FALSE;
    for (int pass = 0; pass < NB_N_PASSES; pass++) {
        if (recipe->n_sums[pass] &&
            !measure(device, station, passes[pass].kernel, passes[pass].lanes, n_blocks,
                     layout->rows->len, error))
            return FALSE;
    }
    return !features || measure(device, station, NB_CL_FEATURES, 1, layout->most_slots,
                                layout->rows->len, error);
}

/* `n_parts` is how many workers the stage can use over all groups with the same columns. */
static gboolean score(const NbClDevice *device, const NbClStation *station, NbClKernel which,
                      const NbClBuffer *model, int n_parts, GError **error)
{
    const NbClShape *shape = &device->kernels.shape;
    const gsize groups[2] = {
        nb_ceil_div(station->layout.n_samples, shape->width * shape->span * shape->lanes),
        nb_ceil_div(n_parts, shape->workers)};
    cl_kernel kernel = device->kernels.kernels[which];

    return nb_cl_buffer_bind(model, kernel, 0, error) &&
           nb_cl_buffer_bind(&station->sheet, kernel, 1, error) &&
           NB_CL(error, clSetKernelArg, kernel, 2, sizeof(cl_int),
                 &station->layout.batch.n_columns) &&
           enqueue(station, kernel, groups, (const gsize[]){shape->width, shape->workers}, error);
}

gboolean nb_cl_launch_scoring(const NbClDevice *device, const NbClStation *station,
                              const NbScoring *model, const NbClBuffer *copy, GError **error)
{
    if (!score(device, station, NB_CL_AXES, copy, 1, error))
        return FALSE;
    return model->logits == NB_LOGITS_MIXTURE ||
           (score(device, station, NB_CL_CENTRES, copy, MAX(model->n_groups, 1), error) &&
            score(device, station, NB_CL_LABELS, copy, 1, error));
}

/* An empty strip of an empty picture, and a model with
 * no features or classes. */
static gboolean launch_on_nothing(NbClDevice *device, NbClStation *station, GError **error)
{
    static const struct {
        NbClPicture picture;
        NbClRow row;
    } table = {{.width = 1}, {.strip = {.step = 1, .n_samples = 1}, .first_column = -1}};
    static const NbScoring model;
    const NbClQueue *queue = &station->queue;
    NbClBuffer *buffers[] = {&station->input, &station->table, &station->unpacked, &station->sums,
                             &station->sheet};

    for (gsize i = 0; i < G_N_ELEMENTS(buffers); i++) {
        if (!nb_cl_buffer_reserve(buffers[i], queue,
                                  sizeof table + sizeof(float) * NB_ROW_CLASSES * NB_CL_COLUMN_UNIT,
                                  error))
            return FALSE;
    }
    station->pixels = &station->input;
    station->layout.n_samples = 1;
    station->layout.batch = (NbClBatch){.recipe = {.block_columns = 1, .block_rows = 1},
                                        .rows_at = sizeof table.picture,
                                        .n_slots = 1,
                                        .n_columns = NB_CL_COLUMN_UNIT};
    if (!nb_cl_buffer_write(&station->table, queue, 0, &table, sizeof table, error) ||
        !nb_cl_buffer_write(&station->unpacked, queue, 0, &model, sizeof model, error))
        return FALSE;
    for (NbClKernel kernel = 0; kernel < NB_CL_N_KERNELS; kernel++) {
        if (!(kernel < NB_CL_AXES ? measure(device, station, kernel, NB_CL_GROUP, 1, 1, error)
                                  : score(device, station, kernel, &station->unpacked, 1, error)))
            return FALSE;
    }
    return TRUE;
}

gboolean nb_cl_warm_up(NbClDevice *device, GError **error)
{
    NbClStation *station = &device->stations[0];
    const gboolean launched = launch_on_nothing(device, station, error);

    return NB_CL(launched ? error : NULL, clFinish, station->queue.id) && launched;
}
