/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Trains all pairs of a machine, on as few matrices as its solver can hold. */
#include "learn/rbf/machine.h"

#include "base/error.h"
#include "base/resources.h"
#include "model/model.h"

#include <string.h>

/* Groups only spare a solver many small rounds: larger ones save next to no arithmetic. */
#define AMPLE_GROUP 4096
#define SHARE_DECAY 0.99
#define LEAST_SHARE 1e-6

static gsize count_pairs(const NbSamples *samples)
{
    return (gsize)samples->n_classes * (samples->n_classes - 1) / 2;
}

static gboolean solver_takes(const NbSolver *solver, const NbSamples *samples, guint64 n_samples,
                             guint n_classes, guint n_folds)
{
    return solver->class->fits(solver,
                               &(NbLoad){n_samples, samples->width, n_classes, n_folds + 1, FALSE});
}

double nb_machine_share(const NbSolver *solver, const NbSamples *samples, guint n_folds)
{
    /* The machine's own arrays, and then the model's. */
    const double bytes = (double)samples->n * sizeof(float) *
                         ((samples->n_classes - 1) * (n_folds + 3) + samples->width);
    double share = MIN(1, (double)nb_memory_available() / 2 / bytes);
    guint largest = 0, second = 0;

    for (guint c = 0; c < samples->n_classes; c++) {
        second = MAX(second, MIN(largest, nb_samples_count(samples, c)));
        largest = MAX(largest, nb_samples_count(samples, c));
    }
    while (share > 0 &&
           !solver_takes(solver, samples,
                         nb_samples_drawn(largest, share) + nb_samples_drawn(second, share), 2,
                         n_folds))
        share = share > LEAST_SHARE ? share * SHARE_DECAY : 0;
    return share;
}

/* Fills groups[class] such that the solver takes any two groups together, and counts them. */
static guint group_classes(const NbSolver *solver, const NbSamples *samples, guint n_folds,
                           guint *groups)
{
    const guint k = samples->n_classes;
    guint first = 0, group = 0, largest = 0;

    memset(groups, 0, k * sizeof *groups);
    if (solver_takes(solver, samples, samples->n, k, n_folds))
        return 1;
    for (guint c = 0; c < k; c++)
        largest = MAX(largest, nb_samples_count(samples, c));
    for (guint c = 1; c < k; c++) {
        const guint size = samples->starts[c + 1] - samples->starts[first];

        /* Its partner is a group like itself, or a class that is larger alone. */
        if (size > MAX(largest, AMPLE_GROUP) ||
            !solver_takes(solver, samples, (guint64)size + MAX(size, largest), k, n_folds)) {
            first = c;
            group++;
        }
        groups[c] = group;
    }
    return group + 1;
}

static void keep_pair(NbMachine *machine, const NbPairs *pairs, guint index)
{
    const NbSamples *samples = machine->samples;
    const NbPairKey key = pairs->keys[index];
    const NbAscentState *state = &pairs->states[index];
    const gsize fit = key.fold == NB_FOLD_NONE ? machine->n_folds : key.fold;
    const gsize n_columns = samples->n_classes - 1;
    const guint labels[2] = {key.first, key.second};
    gsize entry = pairs->places[index].offset;

    machine->n_unconverged += key.fold == NB_FOLD_NONE && !state->converged;
    machine->biases[fit * count_pairs(samples) +
                    nb_pair_index(key.first, key.second, samples->n_classes)] = state->bias;
    for (guint side = 0; side < 2; side++) {
        const guint own = labels[side], column = nb_pair_column(own, labels[!side]);

        for (gsize i = samples->starts[own]; i < samples->starts[own + 1]; i++, entry++) {
            machine->weights[(fit * samples->n + i) * n_columns + column] = pairs->beta[entry];
            if (nb_sample_held_out(&samples->at[i], key.fold))
                machine->decisions[i * n_columns + column] = pairs->f[entry] + state->bias;
        }
    }
}

/* Solves the pairs among the chosen classes that are still wanted. */
static gboolean train_round(NbMachine *machine, NbSolver *solver, const gboolean *chosen,
                            gboolean *wanted, GError **error)
{
    g_autoptr(NbSamples) view = nb_samples_of_classes(machine->samples, chosen);
    g_autoptr(NbPairs) pairs =
        nb_pairs_new(view, wanted, machine->n_folds, TRUE, machine->settings.cost);
    guint most_steps = 0;
    gint64 start;

    if (!solver->class->load(solver, view, machine->settings.gamma, FALSE, error))
        return FALSE;
    start = g_get_monotonic_time();
    if (!solver->class->solve(solver, pairs, error))
        return FALSE;
    for (guint p = 0; p < pairs->n; p++) {
        keep_pair(machine, pairs, p);
        wanted[nb_pair_index(pairs->keys[p].first, pairs->keys[p].second, view->n_classes)] = FALSE;
        most_steps = MAX(most_steps, pairs->states[p].n_steps);
    }
    nb_log("matrix of %u samples in %.4f s; %u pairs by %s in %.4f s and at most %u steps", view->n,
           solver->matrix_seconds, pairs->n, nb_method_names[solver->method],
           (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC, most_steps);
    return TRUE;
}

static NbMachine *machine_new(const NbSamples *samples, NbRbfSettings settings, guint n_folds)
{
    const gsize n_entries = (gsize)samples->n * (samples->n_classes - 1);
    NbMachine *machine = g_new0(NbMachine, 1);

    machine->samples = samples;
    machine->settings = settings;
    machine->n_folds = n_folds;
    machine->weights = g_new0(float, (n_folds + 1) * n_entries);
    machine->biases = g_new0(float, (n_folds + 1) * count_pairs(samples));
    machine->decisions = g_new0(float, n_entries);
    return machine;
}

NbMachine *nb_machine_train(NbSolver *solver, const NbSamples *samples, NbRbfSettings settings,
                            guint n_folds, const NbFitParams *params, GError **error)
{
    g_autoptr(NbMachine) machine = machine_new(samples, settings, n_folds);
    g_autofree gboolean *wanted = g_new(gboolean, count_pairs(samples));
    guint groups[NB_MAX_CLASSES];
    const guint n_groups = group_classes(solver, samples, n_folds, groups);
    const guint n_rounds = MAX(n_groups * (n_groups - 1) / 2, 1);

    for (gsize p = 0; p < count_pairs(samples); p++)
        wanted[p] = TRUE;
    for (guint a = 0, b = 1; machine->n_rounds < n_rounds; machine->n_rounds++) {
        gboolean chosen[NB_MAX_CLASSES];

        if (params->progress)
            params->progress("Fitting", (double)machine->n_rounds / n_rounds, params->data);
        for (guint c = 0; c < samples->n_classes; c++)
            chosen[c] = groups[c] == a || groups[c] == b;
        if (!train_round(machine, solver, chosen, wanted, error))
            return NULL;
        if (++b == n_groups)
            b = ++a + 1;
    }
    return g_steal_pointer(&machine);
}

void nb_machine_free(NbMachine *machine)
{
    g_free(machine->weights);
    g_free(machine->biases);
    g_free(machine->decisions);
    g_free(machine);
}

const float *nb_machine_weights(const NbMachine *machine, guint fit, guint sample)
{
    const gsize n_columns = machine->samples->n_classes - 1;
    const float *weights =
        machine->weights + ((gsize)fit * machine->samples->n + sample) * n_columns;

    for (gsize column = 0; column < n_columns; column++) {
        if (weights[column] != 0)
            return weights;
    }
    return NULL;
}

void nb_machine_export(const NbMachine *machine, NbRbf *rbf)
{
    const NbSamples *samples = machine->samples;
    const gsize n_pairs = count_pairs(samples), n_columns = samples->n_classes - 1;
    gsize centre = 0;

    *rbf = (NbRbf){
        .layer = NB_RBF_PAIRS,
        .gamma = (float)machine->settings.gamma,
        .cost = (float)machine->settings.cost,
        .biases = g_memdup2(machine->biases + machine->n_folds * n_pairs, n_pairs * sizeof(float)),
        .counts = g_new0(guint32, samples->n_classes),
        .slopes = g_new(float, n_pairs),
        .intercepts = g_new0(float, n_pairs),
    };
    for (gsize p = 0; p < n_pairs; p++)
        rbf->slopes[p] = NB_UNCALIBRATED_SLOPE;
    for (guint i = 0; i < samples->n; i++)
        rbf->n_centres += nb_machine_weights(machine, machine->n_folds, i) != NULL;
    rbf->centres = g_new(float, (gsize)rbf->n_centres * samples->width);
    rbf->weights = g_new(float, rbf->n_centres *n_columns);
    for (guint i = 0; i < samples->n; i++) {
        const float *weights = nb_machine_weights(machine, machine->n_folds, i);

        if (!weights)
            continue;
        memcpy(rbf->centres + centre * samples->width, nb_samples_row(samples, i),
               samples->width * sizeof(float));
        memcpy(rbf->weights + centre++ * n_columns, weights, n_columns * sizeof(float));
        rbf->counts[samples->at[i].label]++;
    }
}
