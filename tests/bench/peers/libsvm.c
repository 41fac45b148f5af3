/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* usage: libsvm FOLDER SECONDS RING_FRAMES
 *
 * The peer that is LIBSVM: svm_predict() for a frame's tiles, whose features cost it nothing. As in
 * `nbclassify bench`, the numbers are random, because the time depends on the model's size alone.
 * It reads no frame, so only SECONDS matters. */
#include <glib.h>
#include <libsvm/svm.h>
#include <stdio.h>

#define N_TILES (60 * 34)
#define N_FEATURES 62
#define N_VECTORS 5700
#define N_CLASSES 10
#define N_PAIRS (N_CLASSES * (N_CLASSES - 1) / 2)

typedef struct svm_node Vector[N_FEATURES + 1];

static Vector tiles[N_TILES], vectors[N_VECTORS];
static double weights[N_CLASSES - 1][N_VECTORS], biases[N_PAIRS];

static struct svm_node *fill(GRand *rand, Vector vector)
{
    for (int i = 0; i < N_FEATURES; i++)
        vector[i] = (struct svm_node){i + 1, g_rand_double_range(rand, -1, 1)};
    vector[N_FEATURES].index = -1;
    return vector;
}

/* A frame takes so long that there are too few for a median. */
static double least_us(const struct svm_model *model, double seconds)
{
    g_autoptr(GTimer) timer = g_timer_new();
    double least = G_MAXDOUBLE, ended = 0;

    for (int round = 0; round < 3 || ended < seconds; round++) {
        const double started = ended;

        for (int i = 0; i < N_TILES; i++)
            svm_predict(model, tiles[i]);
        ended = g_timer_elapsed(timer, NULL);
        least = MIN(least, ended - started);
    }
    return least * 1e6;
}

int main(int argc, char **argv)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(0);
    struct svm_node *rows[N_VECTORS];
    double *weight_rows[N_CLASSES - 1];
    int labels[N_CLASSES], counts[N_CLASSES];
    const struct svm_model model = {
        .param = {.svm_type = C_SVC, .kernel_type = RBF, .gamma = 1.0 / N_FEATURES},
        .nr_class = N_CLASSES,
        .l = N_VECTORS,
        .SV = rows,
        .sv_coef = weight_rows,
        .rho = biases,
        .label = labels,
        .nSV = counts,
    };

    if (argc != 4) {
        fputs("usage: libsvm FOLDER SECONDS RING_FRAMES\n", stderr);
        return 2;
    }
    for (int i = 0; i < N_TILES; i++)
        fill(rand, tiles[i]);
    for (int i = 0; i < N_VECTORS; i++)
        rows[i] = fill(rand, vectors[i]);
    for (int i = 0; i < N_CLASSES; i++) {
        labels[i] = i;
        counts[i] = N_VECTORS / N_CLASSES;
    }
    for (int i = 0; i < N_CLASSES - 1; i++) {
        weight_rows[i] = weights[i];
        for (int j = 0; j < N_VECTORS; j++)
            weights[i][j] = g_rand_double_range(rand, -1, 1);
    }
    printf("{\"version\": \"%d.%d\", \"cache_us\": %f}", libsvm_version / 100, libsvm_version % 100,
           least_us(&model, g_ascii_strtod(argv[2], NULL)));
    return 0;
}
