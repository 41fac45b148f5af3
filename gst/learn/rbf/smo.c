/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sequential minimal optimisation over a ready matrix, choosing each two samples by second-order
 * information (Fan, Chen and Lin, 2005), with LIBSVM's tolerance. */
#include "kernels/kernels.h"
#include "learn/rbf/pairs.h"

#include <math.h>

#define TOLERANCE 1e-3F
#define MAX_STEPS 10000000
#define MAX_HASTY_STEPS_A_SAMPLE 30

/* Each class is a run, padded with samples that cannot move. A slot is a place in the two runs. */
typedef struct Smo {
    const NbPairPlace *place;
    const float *matrix;
    gsize stride;
    NbSmoRun runs[2];
    guint columns[2]; /* Where each run starts in a row of the matrix. */
    double *beta;
    float *box, *slack, *can_rise, *can_fall;
} Smo;

static guint padded(guint n)
{
    return (n + NB_MAX_LANES - 1) / NB_MAX_LANES * NB_MAX_LANES;
}

static guint slot_of(const Smo *smo, guint i)
{
    return i < smo->place->n_first ? i : smo->runs[1].first + i - smo->place->n_first;
}

static const float *row_of(const Smo *smo, guint slot)
{
    const guint run = slot >= smo->runs[1].first;

    return smo->matrix + (smo->columns[run] + slot - smo->runs[run].first) * smo->stride;
}

static float entry_of(const Smo *smo, const float *row, guint slot)
{
    const guint run = slot >= smo->runs[1].first;

    return row[smo->columns[run] + slot - smo->runs[run].first];
}

static void set_beta(Smo *smo, guint slot, double beta)
{
    smo->beta[slot] = beta;
    smo->can_rise[slot] = beta < MAX(smo->box[slot], 0) ? 0 : -INFINITY;
    smo->can_fall[slot] = beta > MIN(smo->box[slot], 0) ? 0 : -INFINITY;
}

static void smo_start(Smo *smo, const float *box)
{
    const NbPairPlace *place = smo->place;
    const guint sizes[2] = {padded(place->n_first), padded(place->n - place->n_first)};
    const gsize n_slots = sizes[0] + sizes[1];

    smo->beta = g_new(double, n_slots);
    smo->box = g_new0(float, 4 * n_slots);
    smo->slack = smo->box + n_slots;
    smo->can_rise = smo->slack + n_slots;
    smo->can_fall = smo->can_rise + n_slots;
    for (guint run = 0, first = 0; run < 2; first += sizes[run++])
        smo->runs[run] = (NbSmoRun){first, sizes[run], smo->slack + first, smo->can_rise + first,
                                    smo->can_fall + first};
    for (guint i = 0; i < place->n; i++) {
        smo->box[slot_of(smo, i)] = box[i];
        smo->slack[slot_of(smo, i)] = i < place->n_first ? 1 : -1;
    }
    for (guint slot = 0; slot < n_slots; slot++)
        set_beta(smo, slot, 0);
}

/* Moves as much from the partner's beta to the riser's as gains most inside their boxes. */
static float take_step(Smo *smo, guint riser, guint partner)
{
    const double top = MAX(smo->box[riser], 0), bottom = MIN(smo->box[partner], 0);
    const double above = top - smo->beta[riser], below = smo->beta[partner] - bottom;
    const double curvature = 2 - 2 * entry_of(smo, row_of(smo, riser), partner);
    const double best =
        (smo->slack[riser] - smo->slack[partner]) / MAX(curvature, NB_SMO_LEAST_CURVATURE);
    const double step = MIN(best, MIN(above, below));

    set_beta(smo, riser, step == above ? top : smo->beta[riser] + step);
    set_beta(smo, partner, step == below ? bottom : smo->beta[partner] - step);
    return (float)step;
}

static void optimise(Smo *smo, guint max_steps, NbAscentState *state)
{
    const NbKernels *kernels = nb_kernels();
    const float *to = row_of(smo, 0), *from = to;
    float step = 0;

    for (;; state->n_steps++) {
        NbMaximum riser = {-INFINITY, 0}, partner = {-INFINITY, 0};
        float violation = 0;

        for (guint run = 0; run < 2; run++)
            kernels->smo_move(&smo->runs[run], to + smo->columns[run], from + smo->columns[run],
                              step, &riser);
        to = row_of(smo, riser.index);
        for (guint run = 0; run < 2; run++)
            violation =
                fmaxf(violation, kernels->smo_partner(&smo->runs[run], to + smo->columns[run],
                                                      riser.value, &partner));
        state->converged = violation < TOLERANCE;
        if (state->converged || state->n_steps == max_steps)
            return;
        from = row_of(smo, partner.index);
        step = take_step(smo, riser.index, partner.index);
    }
}

void nb_pair_smo(NbPairs *pairs, guint index, const float *matrix, gsize stride)
{
    const NbPairPlace *place = &pairs->places[index];
    Smo smo = {place, matrix, stride, .columns = {place->first_start, place->second_start}};
    NbAscentState state = pairs->states[index];

    smo_start(&smo, pairs->box + place->offset);
    optimise(&smo, pairs->hasty ? MAX_HASTY_STEPS_A_SAMPLE * place->n : MAX_STEPS, &state);
    for (guint i = 0; i < place->n; i++) {
        const float y = i < place->n_first ? 1 : -1;

        pairs->beta[place->offset + i] = (float)smo.beta[slot_of(&smo, i)];
        pairs->f[place->offset + i] = y - smo.slack[slot_of(&smo, i)];
    }
    pairs->states[index] = state;
    nb_pair_set_bias(pairs, index);
    g_free(smo.beta);
    g_free(smo.box);
}
