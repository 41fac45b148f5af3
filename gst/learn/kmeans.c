/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Clustering by k-means. */
#include "learn/kmeans.h"

#include "kernels/short.h"
#include "learn/linear.h"

#include <float.h>
#include <string.h>

#define MAX_ROUNDS 12

typedef struct Clusters {
    const float *points;
    gsize n_points;
    guint width, k;
    float *centres;
    guint32 *nearest;
} Clusters;

/* A point, with odds in proportion to its weight; `total` is their sum, and positive. */
static gsize draw(const float *weights, gsize n, double total, GRand *rand)
{
    double left = g_rand_double(rand) * total;
    gsize chosen = 0;

    for (gsize i = 0; i < n && left >= 0; i++) {
        chosen = weights[i] > 0 ? i : chosen;
        left -= weights[i];
    }
    return chosen;
}

static void seed_centres(Clusters *c, guint wanted, GRand *rand)
{
    g_autofree float *distances = nb_floats_new(c->n_points, 1);
    gsize chosen = (gsize)(g_rand_double(rand) * (double)c->n_points);

    while (c->k < wanted) {
        float *centre = c->centres + (gsize)c->k * c->width;
        double total = 0;

        memcpy(centre, c->points + chosen * c->width, c->width * sizeof(float));
        for (gsize i = 0; i < c->n_points; i++) {
            const float d = nb_squared_distance(c->points + i * c->width, centre, NULL, c->width);

            if (c->k == 0 || d < distances[i]) {
                distances[i] = d;
                c->nearest[i] = c->k;
            }
            total += distances[i];
        }
        c->k++;
        if (!(total > 0))
            break;
        chosen = draw(distances, c->n_points, total, rand);
    }
}

/* A centre that has lost all its points stays where it is. */
static void move_centres(Clusters *c)
{
    g_autofree double *sums = g_new0(double, (gsize)c->k * c->width);
    g_autofree gsize *counts = g_new0(gsize, c->k);

    for (gsize i = 0; i < c->n_points; i++) {
        counts[c->nearest[i]]++;
        for (guint f = 0; f < c->width; f++)
            sums[(gsize)c->nearest[i] * c->width + f] += c->points[i * c->width + f];
    }
    for (gsize i = 0; i < (gsize)c->k * c->width; i++) {
        const gsize count = counts[i / c->width];

        if (count > 0)
            c->centres[i] = (float)(sums[i] / (double)count);
    }
}

/* Returns how many points changed their centre. */
static gsize assign_points(Clusters *c)
{
    gsize n_moved = 0;

    for (gsize i = 0; i < c->n_points; i++) {
        float least = FLT_MAX;
        guint best = 0;

        for (gsize j = 0; j < c->k; j++) {
            const float d = nb_squared_distance(c->points + i * c->width, c->centres + j * c->width,
                                                NULL, c->width);

            best = d < least ? j : best;
            least = MIN(d, least);
        }
        n_moved += c->nearest[i] != best;
        c->nearest[i] = best;
    }
    return n_moved;
}

guint nb_kmeans(const float *points, gsize n_points, guint width, guint k, guint64 seed,
                float *centres, guint32 *nearest)
{
    g_autoptr(GRand) rand = nb_rand_new(seed);
    g_autofree guint32 *own_nearest = nearest ? NULL : g_new0(guint32, n_points);
    Clusters clusters = {points, n_points, width, 0, centres, nearest ? nearest : own_nearest};

    seed_centres(&clusters, k, rand);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        move_centres(&clusters);
        if (assign_points(&clusters) <= n_points / 100)
            break;
    }
    return clusters.k;
}
