/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes the claims of CPU threads: long ones first, which read memory in order, then ever shorter
 * ones, so that all finish together. */
#include "compute/share.h"

/* A claim is at most this long, so that a thread that loses its core holds up little. */
#define MOST_CHUNK_SECONDS 5e-3
/* Of the items, as one claim for each thread; less if some will come late from their sleep. */
#define LONG_PART 0.85
#define LONG_PART_IF_ASLEEP 0.5

void nb_share_init(NbShare *share, NbJob *job, NbRange range, guint n_threads, gboolean all_awake)
{
    const double seconds = nb_range_work(job->work, range);
    const gsize most_chunk = (gsize)(range.count * MIN(MOST_CHUNK_SECONDS / seconds, 1));
    const double long_part = all_awake ? LONG_PART : LONG_PART_IF_ASLEEP;
    const gsize long_chunk = MIN((gsize)(long_part * range.count / n_threads), most_chunk);
    const gsize n_short = range.count - long_chunk * n_threads;
    const gsize n_sliced = job->n_slices > 1 ? MIN(n_threads, n_short) : 0;
    const gsize end = (gsize)range.first + range.count;

    *share = (NbShare){
        .job = job,
        .n_threads = n_threads,
        .most_chunk = most_chunk,
        .long_chunk = long_chunk,
        .first_short = end - n_short,
        .first_sliced = end - n_sliced,
        .end = end - n_sliced + n_sliced * job->n_slices,
        .next = range.first,
    };
}

static gsize chunk_size(const NbShare *share, gsize first)
{
    gsize fair = share->long_chunk;

    if (first >= share->first_sliced)
        return 1;
    if (first >= share->first_short)
        fair = MIN((share->first_sliced - first) / (2 * share->n_threads), share->most_chunk);
    return MAX(fair, share->job->least_chunk);
}

static void run_claim(const NbShare *share, gsize first, gsize end)
{
    NbJob *job = share->job;

    if (first < share->first_sliced)
        job->run_on_cpu(job, first, MIN(end, share->first_sliced) - first);
    for (gsize i = MAX(first, share->first_sliced); i < MIN(end, share->end); i++) {
        const gsize slice = i - share->first_sliced;

        job->run_slice(job, share->first_sliced + slice / job->n_slices, slice % job->n_slices);
    }
}

void nb_share_work(NbShare *share)
{
    for (gsize first; (first = atomic_load(&share->next)) < share->end;) {
        const gsize count = chunk_size(share, first);

        first = atomic_fetch_add(&share->next, count);
        run_claim(share, first, first + count);
    }
}
