/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Minimising a smooth function by limited-memory BFGS, with a backtracking line search. */
#include "learn/rbf/lbfgs.h"

#include <string.h>

#define MEMORY 12
#define MAX_HALVINGS 20
#define SUFFICIENT_DECREASE 1e-4
#define IDLE_STEPS 3

/* The last moves, and how each changed the gradient, as rings. */
typedef struct History {
    gsize n;
    guint count;
    double *moves, *changes;
    double products[MEMORY];
    double scale;
} History;

static double dot(const double *a, const double *b, gsize n)
{
    double sum = 0;

    for (gsize i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_scaled(double *sum, const double *a, const double *b, double factor, gsize n)
{
    for (gsize i = 0; i < n; i++)
        sum[i] = a[i] + factor * b[i];
}

/* Turns a gradient into the step's opposite: the two-loop recursion. */
static void find_direction(const NbObjective *objective, const History *history, double *vector)
{
    const gsize n = history->n;
    const guint oldest = history->count - MIN(history->count, MEMORY);
    double shares[MEMORY];

    for (guint age = history->count; age > oldest; age--) {
        const gsize slot = (age - 1) % MEMORY;

        shares[slot] = dot(history->moves + slot * n, vector, n) / history->products[slot];
        add_scaled(vector, vector, history->changes + slot * n, -shares[slot], n);
    }
    objective->precondition(vector, objective->data);
    for (gsize i = 0; i < n; i++)
        vector[i] *= history->scale;
    for (guint age = oldest; age < history->count; age++) {
        const gsize slot = age % MEMORY;
        const double share = dot(history->changes + slot * n, vector, n) / history->products[slot];

        add_scaled(vector, vector, history->moves + slot * n, shares[slot] - share, n);
    }
}

/* Keeps a move along which the function curves upwards. `change` is used up. */
static void remember(const NbObjective *objective, History *history, const double *move,
                     double *change)
{
    const gsize n = history->n, slot = history->count % MEMORY;
    const double product = dot(move, change, n);

    if (product <= 0)
        return;
    memcpy(history->moves + slot * n, move, n * sizeof(double));
    memcpy(history->changes + slot * n, change, n * sizeof(double));
    objective->precondition(change, objective->data);
    history->products[slot] = product;
    history->scale = product / dot(history->changes + slot * n, change, n);
    history->count++;
}

void nb_minimise(const NbObjective *objective, double *x, guint max_steps, double tolerance)
{
    const gsize n = objective->n;
    g_autofree double *arrays = g_new0(double, (4 + 2 * MEMORY) * n);
    double *gradient = arrays, *next_gradient = arrays + n;
    double *direction = arrays + 2 * n, *next = arrays + 3 * n;
    History history = {n, 0, arrays + 4 * n, arrays + (4 + MEMORY) * n, .scale = 1};
    double value = objective->evaluate(x, gradient, objective->data);

    for (guint step = 0, idle = 0; step < max_steps && idle < IDLE_STEPS; step++) {
        double slope, next_value, length = 2;
        guint halvings = 0;

        memcpy(direction, gradient, n * sizeof(double));
        find_direction(objective, &history, direction);
        slope = dot(direction, gradient, n);
        do {
            if (halvings++ == MAX_HALVINGS)
                return;
            length /= 2;
            add_scaled(next, x, direction, -length, n);
            next_value = objective->evaluate(next, next_gradient, objective->data);
        } while (!(next_value <= value - SUFFICIENT_DECREASE * length * slope));

        add_scaled(direction, next, x, -1, n);
        add_scaled(gradient, next_gradient, gradient, -1, n);
        remember(objective, &history, direction, gradient);
        memcpy(x, next, n * sizeof(double));
        memcpy(gradient, next_gradient, n * sizeof(double));
        idle = value - next_value < tolerance * value ? idle + 1 : 0;
        value = next_value;
    }
}
