/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses each launch's kernel, size and arguments. */
#include "engine/opencl/device.h"

static gboolean measure(const NbClDevice *device, const NbClBatch *batch, int kernel, int lanes,
                        gsize n_units, gsize n_rows, GError **error)
{
    const NbClGrid grid = {{(n_units * lanes + NB_CL_GROUP - 1) / NB_CL_GROUP, n_rows},
                           {NB_CL_GROUP, 1}};
    NbClParams params = batch->layout.params;

    if (device->too_large & 1U << kernel)
        return nb_cl_check_fit(device->base.info, device->kernels[kernel], error);
    params.lanes = lanes;
    return nb_cl_launch(&batch->queue, device->kernels[kernel], grid,
                        NB_CL_ARGUMENTS(NB_CL_VALUE(params), NB_CL_BUFFER(*batch->pixels),
                                        NB_CL_BUFFER(batch->table), NB_CL_BUFFER(batch->unpacked),
                                        NB_CL_BUFFER(batch->sums), NB_CL_BUFFER(batch->sheet)),
                        error);
}

static int lanes_for(int n_parts, int per_item)
{
    int lanes = 1;

    while (lanes < NB_CL_GROUP && lanes * per_item < n_parts)
        lanes *= 2;
    return lanes;
}

gboolean nb_cl_launch_measuring(const NbClDevice *device, const NbClBatch *batch, gboolean features,
                                GError **error)
{
    const NbClLayout *layout = &batch->layout;
    const NbMeasuring *recipe = &layout->params.recipe;
    const gsize n_blocks = (gsize)layout->most_slots * recipe->block_columns * recipe->block_rows;
    const int n_cells = nb_ceil_div(layout->most_block_pixels, NB_CELL * NB_CELL);

    if (layout->most_quads > 0 &&
        !measure(device, batch, NB_CL_UNPACK, 1, layout->most_quads, layout->pictures->len, error))
        return FALSE;
    for (int pass = 0; pass < NB_N_PASSES; pass++) {
        const int parts = n_cells * nb_passes[pass].items_per_cell;
        const int lanes = parts ? lanes_for(parts, device->shape.cells_per_item) : NB_CL_GROUP;

        if (recipe->n_sums[pass] &&
            !measure(device, batch, pass, lanes, n_blocks, layout->rows->len, error))
            return FALSE;
    }
    return !features || !(recipe->sets & ~NB_NETWORK_SETS) ||
           measure(device, batch, NB_CL_FEATURES, 1, layout->most_slots, layout->rows->len, error);
}

/* Writes map number `index`, from the one before it. */
static gboolean run_step(const NbClDevice *device, const NbClBatch *batch, NbClKernel kernel,
                         NbClStep step, const NbClBuffer *network, int index, gsize n_groups,
                         gsize n_rows, GError **error)
{
    return nb_cl_launch(
        &batch->queue, device->kernels[kernel], (NbClGrid){{n_groups, n_rows}, {NB_CL_GROUP, 1}},
        NB_CL_ARGUMENTS(NB_CL_VALUE(batch->layout.params), NB_CL_BUFFER(*batch->pixels),
                        NB_CL_BUFFER(batch->table), NB_CL_BUFFER(batch->unpacked),
                        NB_CL_BUFFER(batch->sums), NB_CL_BUFFER(batch->sheet), NB_CL_VALUE(step),
                        NB_CL_BUFFER(*network), NB_CL_BUFFER(batch->maps[(index + 1) % 2]),
                        NB_CL_BUFFER(batch->maps[index % 2])),
        error);
}

gboolean nb_cl_launch_network(const NbClDevice *device, const NbClBatch *batch,
                              const NbNetworkUse *use, const NbClBuffer *copy, GError **error)
{
    const NbClLayout *layout = &batch->layout;
    const NbClStep pooling = {.in = use->maps[use->n_layers], .first_feature = use->first_feature};

    if (!run_step(device, batch, NB_CL_LOOK, (NbClStep){.out = use->maps[0]}, copy, 0,
                  nb_ceil_div(4 * layout->most_positions[0], NB_CL_GROUP), layout->panels->len,
                  error))
        return FALSE;
    for (int i = 1; i <= use->n_layers; i++) {
        const NbClStep step = {use->network->layers[i - 1], use->maps[i - 1], use->maps[i], 0};
        const gsize n_stretches =
            nb_ceil_div(layout->most_positions[i], NB_CL_POSITIONS * NB_CL_GROUP);

        if (!run_step(device, batch, NB_CL_CONVOLVE, step, copy, i,
                      n_stretches * 2 * step.out.n_groups, layout->panels->len, error))
            return FALSE;
    }
    return run_step(device, batch, NB_CL_POOL, pooling, copy, use->n_layers + 1,
                    nb_ceil_div(layout->most_slots * pooling.in.n_groups, NB_CL_GROUP),
                    layout->rows->len, error);
}

/* `n_parts` is how many workers the stage can use over all groups with the same columns. */
static gboolean score(const NbClDevice *device, const NbClBatch *batch, NbClKernel which,
                      const NbClBuffer *model, int n_parts, GError **error)
{
    const NbClShape *shape = &device->shape;
    const NbClGrid grid = {
        {nb_ceil_div(batch->layout.n_samples, shape->width * shape->span * shape->lanes),
         nb_ceil_div(n_parts, shape->workers)},
        {shape->width, shape->workers}};

    return nb_cl_launch(&batch->queue, device->kernels[which], grid,
                        NB_CL_ARGUMENTS(NB_CL_BUFFER(*model), NB_CL_BUFFER(batch->sheet),
                                        NB_CL_VALUE(batch->layout.params.n_columns)),
                        error);
}

gboolean nb_cl_launch_scoring(const NbClDevice *device, const NbClBatch *batch,
                              const NbScoring *model, const NbClBuffer *copy, GError **error)
{
    if (!score(device, batch, NB_CL_AXES, copy, 1, error))
        return FALSE;
    return model->logits == NB_LOGITS_MIXTURE ||
           (score(device, batch, NB_CL_CENTRES, copy, MAX(model->n_groups, 1), error) &&
            score(device, batch, NB_CL_LABELS, copy, 1, error));
}

/* An empty strip of an empty picture, and a model with no features or classes. */
static gboolean launch_on_nothing(NbClDevice *device, NbClBatch *batch, GError **error)
{
    static const struct {
        NbClPicture picture;
        NbClRow row;
        NbClPanel panel;
    } table = {.picture.width = 1,
               .row = {.strip = {.step = 1, .n_samples = 1}, .first_column = -1}};
    static const NbClStep step = {.layer.n_outputs = 1, .in.side = 1, .out.side = 1};
    static const NbScoring model;
    const NbClQueue *queue = &batch->queue;
    NbClBuffer *buffers[] = {&batch->input, &batch->table,   &batch->unpacked, &batch->sums,
                             &batch->sheet, &batch->maps[0], &batch->maps[1]};

    for (gsize i = 0; i < G_N_ELEMENTS(buffers); i++) {
        if (!nb_cl_buffer_reserve(buffers[i], queue,
                                  sizeof table + sizeof(float) * NB_ROW_CLASSES * NB_CL_COLUMN_UNIT,
                                  error))
            return FALSE;
    }
    batch->pixels = &batch->input;
    batch->layout.n_samples = 1;
    batch->layout.params = (NbClParams){.recipe = {.block_columns = 1, .block_rows = 1},
                                        .rows_at = sizeof table.picture,
                                        .panels_at = sizeof table.picture + sizeof table.row,
                                        .n_slots = 1,
                                        .n_columns = NB_CL_COLUMN_UNIT};
    if (!nb_cl_buffer_write(&batch->table, queue, 0, &table, sizeof table, error) ||
        !nb_cl_buffer_write(&batch->unpacked, queue, 0, &model, sizeof model, error))
        return FALSE;
    for (NbClKernel kernel = 0; kernel < NB_CL_N_KERNELS; kernel++) {
        if (!nb_cl_check_fit(device->base.info, device->kernels[kernel], NULL))
            device->too_large |= 1U << kernel;
        else if (!(kernel < NB_CL_LOOK ? measure(device, batch, kernel, NB_CL_GROUP, 1, 1, error)
                   : kernel < NB_CL_AXES
                       ? run_step(device, batch, kernel, step, &batch->unpacked, 0, 1, 1, error)
                       : score(device, batch, kernel, &batch->unpacked, 1, error)))
            return FALSE;
    }
    return TRUE;
}

gboolean nb_cl_warm_up(NbClDevice *device, GError **error)
{
    NbClBatch *batch = &device->batches[0];
    const gboolean launched = launch_on_nothing(device, batch, error);

    return nb_cl_finish(&batch->queue, launched ? error : NULL) && launched;
}
