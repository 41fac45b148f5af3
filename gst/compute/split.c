/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands out a job's items: in fixed spans, or by the published two-phase method. */
#include "compute/split.h"

#include <math.h>

#define STEADY_CHANGE 0.05
#define LEARNING_PART 0.2
/* Each claim pays a device's latency again. */
#define LEAST_HALF_SECONDS 1.5e-3

void nb_split_init(NbSplit *split, guint n_items, const double *work, guint present,
                   guint n_threads)
{
    split->n_items = n_items;
    split->work = work;
    split->n_threads = n_threads;
    split->least_run = 1;
    split->n_devices = g_bit_storage(present);
    split->learning = FALSE;
    split->n_taken = 0;
    for (guint device = 0; device < split->n_devices; device++)
        split->assignments[device] = (NbAssignment){.present = (present >> device & 1) != 0,
                                                    .chunk = G_MAXUINT,
                                                    .unit = device == 0 ? n_threads : 1};
}

/* The boundary between items, from `first` on, that is nearest to this much work. */
static guint nearest_cut(const NbSplit *split, guint first, double work)
{
    guint low = first, high = split->n_items;

    while (low < high) {
        const guint middle = low + (high - low) / 2;

        if (split->work[middle] + split->work[middle + 1] <= 2 * work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void nb_split_by_shares(NbSplit *split, const double *shares)
{
    const double start = split->work[split->n_taken], rest = split->work[split->n_items] - start;
    double total = 0, so_far = 0;
    guint first = split->n_taken;

    for (guint device = 0; device < split->n_devices; device++)
        total += split->assignments[device].present ? shares[device] : 0;
    for (guint device = 0; device < split->n_devices; device++) {
        NbAssignment *own = &split->assignments[device];
        guint end;

        if (!own->present)
            continue;
        so_far += shares[device];
        end = so_far >= total ? split->n_items
                              : nearest_cut(split, first, start + rest * so_far / total);
        own->span = (NbRange){first, end - first};
        own->chunk = G_MAXUINT;
        own->work_given = nb_range_work(split->work, own->span);
        first = end;
    }
    split->learning = FALSE;
}

static void move_end(NbAssignment *from, NbAssignment *to, guint count)
{
    from->span.count -= count;
    to->span = (NbRange){from->span.first + from->span.count, count};
}

void nb_split_ensure_work(NbSplit *split, guint devices)
{
    for (guint device = split->n_devices; device-- > 0;) {
        NbAssignment *own = &split->assignments[device], *largest = NULL;
        int most = 0;

        if (!(devices >> device & 1) || own->span.count > 0)
            continue;
        for (guint other = 0; other < split->n_devices; other++) {
            const int spare =
                (int)split->assignments[other].span.count - (int)(devices >> other & 1);

            if (spare > most) {
                most = spare;
                largest = &split->assignments[other];
            }
        }
        if (!largest)
            return;
        move_end(largest, own, 1);
        own->work_given = nb_range_work(split->work, own->span);
        largest->work_given = nb_range_work(split->work, largest->span);
    }
}

void nb_split_two_phase(NbSplit *split)
{
    split->learning = TRUE;
    for (guint device = 0; device < split->n_devices; device++)
        split->assignments[device].chunk = split->assignments[device].unit;
}

/* A device that has not finished a chunk yet is at most as fast as if it finished now. */
static void divide_by_rates(NbSplit *split, double now)
{
    double rates[NB_MAX_DEVICES] = {0};

    for (guint device = 0; device < split->n_devices; device++) {
        const NbAssignment *own = &split->assignments[device];

        rates[device] =
            own->n_timed ? own->rate : nb_range_work(split->work, own->claimed) / MAX(now, 1e-9);
    }
    nb_split_by_shares(split, rates);
}

static gboolean has_learned(const NbSplit *split, const NbAssignment *asking)
{
    gboolean steady = TRUE;

    for (guint device = 0; device < split->n_devices; device++)
        steady &= split->assignments[device].steady || !split->assignments[device].present;
    /* Without one rate there is no ratio to divide by. */
    return split->n_taken == split->n_items ||
           (asking->n_timed > 0 && (steady || split->n_taken >= LEARNING_PART * split->n_items));
}

/* Half of what is left, unless either half would be too short to be worth a claim. */
static guint claim_size(const NbSplit *split, const NbAssignment *own)
{
    const guint half = (own->span.count + 1) / 2;
    const gboolean halves =
        own->speed > 0 && own->span.count - half >=
                              MAX(own->unit * split->least_run, LEAST_HALF_SECONDS * own->speed);

    return MIN(halves ? half : own->span.count, own->chunk);
}

/* Moves the end of the span that will take longest, so that both devices finish together. */
static void take_over(NbSplit *split, NbAssignment *idle)
{
    NbAssignment *slowest = idle;
    guint count;

    for (NbAssignment *own = split->assignments; own < split->assignments + split->n_devices;
         own++) {
        if (own->speed > 0 && own->span.count / own->speed > slowest->span.count / slowest->speed)
            slowest = own;
    }
    count = (guint)((slowest->span.count + slowest->claimed.count / 2.0) * idle->speed /
                    (idle->speed + slowest->speed));
    move_end(slowest, idle, MIN(count, slowest->span.count));
}

gboolean nb_split_claim(NbSplit *split, guint device, double now, NbRange *range)
{
    NbAssignment *own = &split->assignments[device];

    if (!own->present)
        return FALSE;
    if (split->learning && has_learned(split, own))
        divide_by_rates(split, now);
    if (split->learning) {
        *range = (NbRange){split->n_taken, MIN(own->chunk, split->n_items - split->n_taken)};
        split->n_taken += range->count;
    } else {
        if (own->span.count == 0 && own->speed > 0 && own->work_done > 0)
            take_over(split, own);
        *range = (NbRange){own->span.first, claim_size(split, own)};
        own->span.first += range->count;
        own->span.count -= range->count;
    }
    own->claimed = *range;
    own->claimed_at = now;
    return range->count > 0;
}

void nb_split_finish(NbSplit *split, guint device, double now)
{
    NbAssignment *own = &split->assignments[device];
    const double work = nb_range_work(split->work, nb_split_take_claim(split, device));
    const double rate = work / MAX(now - own->claimed_at, 1e-9);

    own->work_done += work;
    own->finished_at = now;
    if (!split->learning)
        return;
    if (own->n_timed++ > 0) {
        own->steady = fabs(rate - own->rate) < STEADY_CHANGE * own->rate;
        own->chunk += own->steady ? 0 : own->unit;
    }
    own->rate = rate;
}

static NbRange take(NbRange *from)
{
    const NbRange range = *from;

    from->count = 0;
    return range;
}

NbRange nb_split_take_span(NbSplit *split, guint device)
{
    split->assignments[device].present = FALSE;
    return take(&split->assignments[device].span);
}

NbRange nb_split_take_claim(NbSplit *split, guint device)
{
    return take(&split->assignments[device].claimed);
}

NbRange nb_split_take_rest(NbSplit *split)
{
    const NbRange rest = {split->n_taken, split->learning ? split->n_items - split->n_taken : 0};

    split->learning = FALSE;
    return rest;
}
