/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Discriminative training of a mixture, by Adam (Kingma and Ba, 2015) on
 *
 *     log p(class | z) + GENERATIVE * log p(z | class).
 *
 * The second term keeps each Gaussian on its samples, which novelty relies on. It does not act on
 * the directions, which it would shrink to nothing. Noise on the points stands in for the examples
 * that a small dataset lacks. */
#include "learn/bayes/refine.h"

#include "kernels/short.h"
#include "learn/linear.h"
#include "learn/mixture.h"

#include <math.h>
#include <string.h>

#define GENERATIVE 0.05F
/* Small datasets are passed through more often than large ones. */
#define MOST_EPOCHS 30
#define LEAST_EPOCHS 12
#define EXTRA_VISITS 15000
#define MAX_VISITS 400000
/* In visits times the mixture's size: bounds the time with hundreds of classes. */
#define MAX_WORK 1.5e9
#define BATCH 64
#define RATE 0.03
/* As a part of the above. */
#define DIRECTIONS_RATE 0.25F
/* The noise's deviation is this times the fourth root of features over rows, and at most 1. */
#define NOISE 1.1
#define NOISE_TABLE 4096
/* The most for the logarithm of an inverse deviation. */
#define MAX_LOG_INVERSE 2.5F
/* A Gaussian this far under the likeliest, in the logarithm, gets no gradient. */
#define NEGLIGIBLE 7.0F

/* Views into one array. Rows of axes are padded with zeros to whole lanes. */
typedef struct Parameters {
    float *all;
    float *means, *log_inverses; /* [gaussian][stride] */
    float *log_shares;           /* [gaussian] */
    float *directions;           /* [axis][width] */
} Parameters;

typedef struct Refiner {
    const NbWhitened *whitened;
    gsize n_gaussians, n_axes, stride, width, n_parameters;
    guint starts[NB_MAX_CLASSES + 1]; /* Each class's first Gaussian. */
    Parameters value, gradient;
    float *momentum, *energy;      /* Adam's two averages */
    float *inverses, *log_weights; /* These follow `value`. */
    /* For one sample. */
    float *point, *z, *z_gradient, *scores;
} Refiner;

static Parameters new_parameters(const Refiner *r)
{
    Parameters p = {.all = nb_floats_new(1, r->n_parameters)};

    p.means = p.all;
    p.log_inverses = p.means + r->n_gaussians * r->stride;
    p.log_shares = p.log_inverses + r->n_gaussians * r->stride;
    p.directions = p.log_shares + r->n_gaussians;
    return p;
}

static void refiner_init(Refiner *r, const NbMixture *mixture, const float *directions,
                         const NbWhitened *whitened)
{
    r->whitened = whitened;
    r->n_gaussians = mixture->n_gaussians;
    r->n_axes = mixture->n_axes;
    r->stride = (r->n_axes + NB_LANES - 1) / NB_LANES * NB_LANES;
    r->width = whitened->width;
    r->n_parameters = r->n_gaussians * (2 * r->stride + 1) + r->n_axes * r->width;
    for (guint c = 0; c < whitened->rows->n_classes; c++)
        r->starts[c + 1] = r->starts[c] + mixture->counts[c];
    r->value = new_parameters(r);
    r->gradient = new_parameters(r);
    r->momentum = nb_floats_new(1, r->n_parameters);
    r->energy = nb_floats_new(1, r->n_parameters);
    r->inverses = nb_floats_new(r->n_gaussians, r->stride);
    r->log_weights = nb_floats_new(1, r->n_gaussians);
    r->point = nb_floats_new(1, r->width);
    r->z = nb_floats_new(1, r->stride);
    r->z_gradient = nb_floats_new(1, r->stride);
    r->scores = nb_floats_new(1, r->n_gaussians);

    memcpy(r->value.directions, directions, r->n_axes * r->width * sizeof(float));
    for (gsize g = 0; g < r->n_gaussians; g++) {
        r->value.log_shares[g] = mixture->log_weights[g];
        for (gsize a = 0; a < r->n_axes; a++) {
            const float log_inverse = logf(mixture->inverse_deviations[g * r->n_axes + a]);

            r->value.means[g * r->stride + a] = mixture->means[g * r->n_axes + a];
            r->value.log_inverses[g * r->stride + a] = log_inverse;
            r->value.log_shares[g] -= log_inverse;
        }
    }
}

static void refiner_clear(Refiner *r)
{
    float *const arrays[] = {r->value.all,  r->gradient.all, r->momentum, r->energy,
                             r->inverses,   r->log_weights,  r->point,    r->z,
                             r->z_gradient, r->scores};

    for (guint i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
}

static void derive_weights(Refiner *r)
{
    for (gsize g = 0; g < r->n_gaussians; g++) {
        r->log_weights[g] = r->value.log_shares[g];
        for (gsize i = g * r->stride; i < g * r->stride + r->n_axes; i++) {
            r->value.log_inverses[i] = MIN(r->value.log_inverses[i], MAX_LOG_INVERSE);
            r->inverses[i] = expf(r->value.log_inverses[i]);
            r->log_weights[g] += r->value.log_inverses[i];
        }
    }
}

/* Fills `scores`, and returns the largest. */
static float score_point(Refiner *r)
{
    float top = -INFINITY;

    for (gsize a = 0; a < r->n_axes; a++)
        r->z[a] = nb_dot(r->value.directions + a * r->width, r->point, r->width);
    for (gsize g = 0; g < r->n_gaussians; g++) {
        const float *mean = r->value.means + g * r->stride, *inverse = r->inverses + g * r->stride;
        vf squares = {0};

        for (gsize a = 0; a < r->stride; a += NB_LANES) {
            const vf d = (vf_load(r->z + a) - vf_load(mean + a)) * vf_load(inverse + a);

            squares += d * d;
        }
        r->scores[g] = r->log_weights[g] - vf_total(squares) / 2;
        top = MAX(r->scores[g], top);
    }
    return top;
}

/* Turns scores into shares that sum to 1. */
static void share_out(const float *scores, guint n, float top, float *shares)
{
    float total = 0;

    for (guint g = 0; g < n; g++) {
        shares[g] = scores[g] - top > -NEGLIGIBLE ? expf(scores[g] - top) : 0;
        total += shares[g];
    }
    const float inverse = 1 / total;

    for (guint g = 0; g < n; g++)
        shares[g] *= inverse;
}

/* `pull` and `fit` are the derivatives of the objective's two terms by the Gaussian's score. */
static void add_gaussian_gradient(Refiner *r, gsize g, float pull, float fit)
{
    r->gradient.log_shares[g] += pull;
    for (gsize a = 0, i = g * r->stride; a < r->stride; a += NB_LANES, i += NB_LANES) {
        const vf inverse = vf_load(r->inverses + i);
        const vf d = (vf_load(r->z + a) - vf_load(r->value.means + i)) * inverse;

        vf_store(r->gradient.means + i,
                 vf_load(r->gradient.means + i) + (pull + fit) * d * inverse);
        vf_store(r->gradient.log_inverses + i,
                 vf_load(r->gradient.log_inverses + i) + (pull + fit) * (1 - d * d));
        vf_store(r->z_gradient + a, vf_load(r->z_gradient + a) - pull * d * inverse);
    }
}

static void add_point_gradient(Refiner *r, guint label)
{
    const guint first = r->starts[label], count = r->starts[label + 1] - first;
    const float top = score_point(r);
    float own[NB_MAX_GAUSSIANS];

    share_out(r->scores + first, count, r->scores[first + nb_argmax(r->scores + first, count)],
              own);
    share_out(r->scores, r->n_gaussians, top, r->scores);
    memset(r->z_gradient, 0, r->stride * sizeof(float));
    for (guint g = 0; g < r->n_gaussians; g++) {
        const float share = g >= first && g < first + count ? own[g - first] : 0;

        if (share > 0 || r->scores[g] > 0)
            add_gaussian_gradient(r, g, share - r->scores[g], GENERATIVE * share);
    }
    for (gsize a = 0; a < r->n_axes; a++)
        nb_add_scaled(r->gradient.directions + a * r->width, r->z_gradient[a], r->point, r->width);
}

static void take_step(Refiner *r, guint step, float rate)
{
    const gsize first_direction = r->value.directions - r->value.all;
    const float unbiased =
        rate * sqrtf(1 - powf(0.99F, (float)step + 1)) / (1 - powf(0.9F, (float)step + 1));

    for (gsize i = 0; i < r->n_parameters; i++) {
        /* The small term keeps the averages of an idle parameter from becoming subnormal. */
        const float gradient = r->gradient.all[i] + 1e-12F;

        r->momentum[i] += 0.1F * (gradient - r->momentum[i]);
        r->energy[i] += 0.01F * (gradient * gradient - r->energy[i]);
        r->value.all[i] += (i < first_direction ? 1 : DIRECTIONS_RATE) * unbiased * r->momentum[i] /
                           (sqrtf(r->energy[i]) + 0.01F);
        r->gradient.all[i] = 0;
    }
    derive_weights(r);
}

/* Uniform noise, of which each visit takes a stretch. */
static float *make_noise(const NbWhitened *whitened, GRand *rand)
{
    const double deviation =
        MIN(NOISE * pow(whitened->n_varying / (double)whitened->rows->n, 0.25), 1);
    float *noise = nb_floats_new(1, NOISE_TABLE + whitened->width);

    for (gsize i = 0; i < NOISE_TABLE + whitened->width; i++)
        noise[i] = (float)(deviation * sqrt(3) * g_rand_double_range(rand, -1, 1));
    return noise;
}

static void train(Refiner *r, guint64 seed)
{
    const NbSamples *rows = r->whitened->rows;
    const double affordable = MIN(MAX_VISITS, MAX_WORK / (double)(r->n_gaussians * r->stride));
    const gsize wanted = MIN(MOST_EPOCHS * rows->n, LEAST_EPOCHS * rows->n + EXTRA_VISITS);
    const guint n_steps = (guint)(MIN((double)wanted, affordable) / BATCH);
    g_autoptr(GRand) rand = nb_rand_new(seed);
    g_autofree float *noise = make_noise(r->whitened, rand);

    derive_weights(r);
    for (guint step = 0; step < n_steps; step++) {
        for (int i = 0; i < BATCH; i++) {
            const gsize row = (guint64)g_rand_int(rand) * rows->n >> 32;

            memcpy(r->point, r->whitened->points + row * r->width, r->width * sizeof(float));
            nb_add_scaled(r->point, 1, noise + g_rand_int(rand) % NOISE_TABLE, r->width);
            add_point_gradient(r, rows->at[row].label);
        }
        take_step(r, step, (float)(RATE * (1 - (double)step / n_steps)));
    }
}

void nb_refine(NbMixture *mixture, float *directions, const NbWhitened *whitened, guint64 seed)
{
    Refiner r = {0};

    refiner_init(&r, mixture, directions, whitened);
    train(&r, seed);
    for (gsize i = 0; i < r.n_axes * r.width; i++)
        directions[i] = whitened->varies[i % r.width] ? r.value.directions[i] : directions[i];
    memcpy(mixture->log_weights, r.log_weights, r.n_gaussians * sizeof(float));
    for (gsize g = 0; g < r.n_gaussians; g++) {
        memcpy(mixture->means + g * r.n_axes, r.value.means + g * r.stride,
               r.n_axes * sizeof(float));
        memcpy(mixture->inverse_deviations + g * r.n_axes, r.inverses + g * r.stride,
               r.n_axes * sizeof(float));
    }
    refiner_clear(&r);
}
