/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands out a job's items: in fixed spans, or by the published two-phase method. */
#include "compute/split.h"

#include <math.h>

#define STEADY_CHANGE 0.05
#define LEARNING_PART 0.2
/* Each claim pays a device's latency again. */
#define LEAST_HALF_SECONDS 1.5e-3

void nb_deal_init(NbDeal *deal, guint n_items, const double *work, guint present, guint n_threads)
{
    deal->n_items = n_items;
    deal->work = work;
    deal->n_hands = g_bit_storage(present);
    deal->learning = FALSE;
    deal->n_taken = 0;
    for (guint device = 0; device < deal->n_hands; device++)
        deal->hands[device] = (NbHand){.present = (present >> device & 1) != 0,
                                       .chunk = G_MAXUINT,
                                       .unit = device == 0 ? n_threads : 1};
}

/* The boundary between items, from `first` on, that is nearest to this much work. */
static guint nearest_cut(const NbDeal *deal, guint first, double work)
{
    guint low = first, high = deal->n_items;

    while (low < high) {
        const guint middle = low + (high - low) / 2;

        if (deal->work[middle] + deal->work[middle + 1] <= 2 * work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void nb_deal_by_shares(NbDeal *deal, const double *shares)
{
    const double start = deal->work[deal->n_taken], rest = deal->work[deal->n_items] - start;
    double total = 0, so_far = 0;
    guint first = deal->n_taken;

    for (guint device = 0; device < deal->n_hands; device++)
        total += deal->hands[device].present ? shares[device] : 0;
    for (guint device = 0; device < deal->n_hands; device++) {
        NbHand *hand = &deal->hands[device];
        guint end;

        if (!hand->present)
            continue;
        so_far += shares[device];
        end = so_far >= total ? deal->n_items
                              : nearest_cut(deal, first, start + rest * so_far / total);
        hand->span = (NbRange){first, end - first};
        hand->chunk = G_MAXUINT;
        hand->work_given = nb_range_work(deal->work, hand->span);
        first = end;
    }
    deal->learning = FALSE;
}

static void move_end(NbHand *from, NbHand *to, guint count)
{
    from->span.count -= count;
    to->span = (NbRange){from->span.first + from->span.count, count};
}

void nb_deal_insist(NbDeal *deal, guint devices)
{
    for (guint device = deal->n_hands; device-- > 0;) {
        NbHand *hand = &deal->hands[device], *richest = NULL;
        int most = 0;

        if (!(devices >> device & 1) || hand->span.count > 0)
            continue;
        for (guint other = 0; other < deal->n_hands; other++) {
            const int spare = (int)deal->hands[other].span.count - (int)(devices >> other & 1);

            if (spare > most) {
                most = spare;
                richest = &deal->hands[other];
            }
        }
        if (!richest)
            return;
        move_end(richest, hand, 1);
        hand->work_given = nb_range_work(deal->work, hand->span);
        richest->work_given = nb_range_work(deal->work, richest->span);
    }
}

void nb_deal_two_phase(NbDeal *deal)
{
    deal->learning = TRUE;
    for (guint device = 0; device < deal->n_hands; device++)
        deal->hands[device].chunk = deal->hands[device].unit;
}

/* A device that has not finished a chunk yet is at most as fast as if it finished now. */
static void divide_by_rates(NbDeal *deal, double now)
{
    double rates[NB_MAX_DEVICES] = {0};

    for (guint device = 0; device < deal->n_hands; device++) {
        const NbHand *hand = &deal->hands[device];

        rates[device] =
            hand->n_timed ? hand->rate : nb_range_work(deal->work, hand->claimed) / MAX(now, 1e-9);
    }
    nb_deal_by_shares(deal, rates);
}

static gboolean has_learned(const NbDeal *deal, const NbHand *asking)
{
    gboolean steady = TRUE;

    for (guint device = 0; device < deal->n_hands; device++)
        steady &= deal->hands[device].steady || !deal->hands[device].present;
    /* Without one rate there is no ratio to divide by. */
    return deal->n_taken == deal->n_items ||
           (asking->n_timed > 0 && (steady || deal->n_taken >= LEARNING_PART * deal->n_items));
}

/* Half of what is left, unless either half would be too short to be worth a claim. */
static guint claim_size(const NbHand *hand)
{
    const guint half = (hand->span.count + 1) / 2;
    const gboolean halves = hand->pace > 0 && hand->span.count - half >=
                                                  MAX(hand->unit, LEAST_HALF_SECONDS * hand->pace);

    return MIN(halves ? half : hand->span.count, hand->chunk);
}

/* Moves the end of the span that will take longest, so that both devices finish together. */
static void take_over(NbDeal *deal, NbHand *idle)
{
    NbHand *slowest = idle;
    guint count;

    for (NbHand *hand = deal->hands; hand < deal->hands + deal->n_hands; hand++) {
        if (hand->pace > 0 && hand->span.count / hand->pace > slowest->span.count / slowest->pace)
            slowest = hand;
    }
    count = (guint)((slowest->span.count + slowest->claimed.count / 2.0) * idle->pace /
                    (idle->pace + slowest->pace));
    move_end(slowest, idle, MIN(count, slowest->span.count));
}

gboolean nb_deal_claim(NbDeal *deal, guint device, double now, NbRange *range)
{
    NbHand *hand = &deal->hands[device];

    if (!hand->present)
        return FALSE;
    if (deal->learning && has_learned(deal, hand))
        divide_by_rates(deal, now);
    if (deal->learning) {
        *range = (NbRange){deal->n_taken, MIN(hand->chunk, deal->n_items - deal->n_taken)};
        deal->n_taken += range->count;
    } else {
        if (hand->span.count == 0 && hand->pace > 0 && hand->work_done > 0)
            take_over(deal, hand);
        *range = (NbRange){hand->span.first, claim_size(hand)};
        hand->span.first += range->count;
        hand->span.count -= range->count;
    }
    hand->claimed = *range;
    hand->claimed_at = now;
    return range->count > 0;
}

void nb_deal_finish(NbDeal *deal, guint device, double now)
{
    NbHand *hand = &deal->hands[device];
    const double work = nb_range_work(deal->work, nb_deal_take_claim(deal, device));
    const double rate = work / MAX(now - hand->claimed_at, 1e-9);

    hand->work_done += work;
    hand->finished_at = now;
    if (!deal->learning)
        return;
    if (hand->n_timed++ > 0) {
        hand->steady = fabs(rate - hand->rate) < STEADY_CHANGE * hand->rate;
        hand->chunk += hand->steady ? 0 : hand->unit;
    }
    hand->rate = rate;
}

static NbRange take(NbRange *from)
{
    const NbRange range = *from;

    from->count = 0;
    return range;
}

NbRange nb_deal_take_span(NbDeal *deal, guint device)
{
    deal->hands[device].present = FALSE;
    return take(&deal->hands[device].span);
}

NbRange nb_deal_take_claim(NbDeal *deal, guint device)
{
    return take(&deal->hands[device].claimed);
}

NbRange nb_deal_take_rest(NbDeal *deal)
{
    const NbRange rest = {deal->n_taken, deal->learning ? deal->n_items - deal->n_taken : 0};

    deal->learning = FALSE;
    return rest;
}
