/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Features -> labels. A group is NB_WIDTH work items side by side, each with NB_SPAN vectors of
 * NB_LANES samples, and NB_N_WORKERS such rows that share out each stage. The host defines these
 * and NB_ROWS. The features follow the model's own rows in the sheet. */
#include "kernels/opencl/lanes.h"

#define NB_SPAN_STEP (NB_WIDTH * NB_LANES)
#define NB_WORKER ((int)get_local_id(1))

NB_INLINE void nb_meet(void)
{
#if NB_N_WORKERS > 1
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
}

NB_INLINE void nb_load_rows(const __global float *from, float *to)
{
#if NB_ROWS % 4 == 0
    /* Bundles are aligned, which vload4() would not let the compiler know. */
    NB_UNROLLED
    for (int i = 0; i < NB_ROWS; i += 4) {
        const float4 four = *(const __global float4 *)(from + i);

        to[i] = four.x;
        to[i + 1] = four.y;
        to[i + 2] = four.z;
        to[i + 3] = four.w;
    }
#else
    NB_UNROLLED
    for (int i = 0; i < NB_ROWS; i++)
        to[i] = from[i];
#endif
}

#include "kernels/formulas/score.h"

#define KERNEL __kernel __attribute__((reqd_work_group_size(NB_WIDTH, NB_N_WORKERS, 1))) void
#define ARGUMENTS const __global NbScoring *restrict model, __global float *rows, int n_columns

NB_INLINE NbSheet own_columns(__global float *rows, int n_columns, int first_row)
{
    const NbSheet sheet = {
        rows + (long)first_row * n_columns + get_group_id(0) * NB_SPAN * NB_SPAN_STEP +
            get_local_id(0) * NB_LANES,
        n_columns,
    };

    return sheet;
}

/* All of naive Bayes, and for rbf what comes before its centres. */
KERNEL axes(ARGUMENTS)
{
    const NbSheet sheet = own_columns(rows, n_columns, 0);

    nb_score_axes(model, own_columns(rows, n_columns, model->n_rows), sheet);
    nb_meet();
    if (model->logits == NB_LOGITS_MIXTURE && NB_WORKER == 0)
        nb_decide(model, sheet);
}

KERNEL centres(ARGUMENTS)
{
    if ((int)get_global_id(1) < model->n_groups)
        nb_score_group(model, own_columns(rows, n_columns, 0), (int)get_global_id(1));
}

KERNEL labels(ARGUMENTS)
{
    nb_score_labels(model, own_columns(rows, n_columns, 0));
}
