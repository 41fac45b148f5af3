/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops of fitting, in the compiler's own vectors. Built once for each instruction set.
 */
#include "learn/rbf/loops.h"

#include "kernels/cpu.h"
#include "kernels/opencl/train/state.h"

#include <math.h>
#include <string.h>

#ifdef NB_LOOPS_AVX2
#define LANES 8
#define TABLE nb_loops_avx2
#else
#define LANES 4
#define TABLE nb_loops_baseline

static gpointer choose_table(gpointer unused)
{
#ifdef __x86_64__
    if (nb_cpu_level() >= NB_CPU_AVX2)
        return (gpointer)&nb_loops_avx2;
#endif
    return (gpointer)&nb_loops_baseline;
}

const NbLoops *nb_loops(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, choose_table, NULL);
}
#endif

typedef float Floats __attribute__((vector_size(LANES * sizeof(float))));
typedef gint32 Ints __attribute__((vector_size(LANES * sizeof(gint32))));

static inline Floats load(const float *from, gsize n)
{
    Floats vector = {0};

    memcpy(&vector, from, n * sizeof(float));
    return vector;
}

static inline void store(float *to, Floats vector, gsize n)
{
    memcpy(to, &vector, n * sizeof(float));
}

static inline Floats splat(float value)
{
    return value - (Floats){0};
}

static inline Ints blend(Ints mask, Ints yes, Ints no)
{
    return (mask & yes) | (~mask & no);
}

static inline Floats larger(Floats a, Floats b)
{
#if defined(NB_LOOPS_AVX2)
    return __builtin_ia32_maxps256(a, b);
#else
    return (Floats)blend(a > b, (Ints)a, (Ints)b);
#endif
}

/* Runs `statement` for whole vectors and then for the rest, with `count` entries from `i` on. */
#define EACH_VECTOR(n, statement)                                                                  \
    do {                                                                                           \
        gsize i = 0, count = LANES;                                                                \
        for (; i + LANES <= (n); i += LANES)                                                       \
            (statement);                                                                           \
        count = (n)-i;                                                                             \
        if (count > 0)                                                                             \
            (statement);                                                                           \
    } while (0)

static void distances(float *products, float norm, const float *norms, gsize n)
{
    EACH_VECTOR(
        n, store(products + i,
                 larger(norm + load(norms + i, count) - 2 * load(products + i, count), splat(0)),
                 count));
}

/* exp(x) for x <= 0, to about one unit in the last place: x = k ln 2 + r, and Taylor's series. */
static inline Floats exponential(Floats x)
{
    const float rounder = 0x1.8p23F, ln2_high = 0x1.63p-1F, ln2_low = -0x1.bd0106p-13F;
    const Floats shifted = x * (float)M_LOG2E + rounder, k = shifted - rounder;
    const Floats r = x - k * ln2_high - k * ln2_low, r2 = r * r;
    const Floats low = 0.5F + r * (1.0F / 6), middle = 1.0F / 24 + r * (1.0F / 120);
    const Floats high = 1.0F / 720 + r * (1.0F / 5040);
    const Floats series = 1 + (r + r2 * (low + r2 * (middle + r2 * high)));
    typedef guint32 Bits __attribute__((vector_size(sizeof(Ints))));

    return (Floats)((Ints)((Bits)series + ((Bits)shifted << 23)) & (x >= NB_LEAST_EXPONENT));
}

static void gaussians(float *out, const float *squares, float gamma, gsize n)
{
    EACH_VECTOR(n, store(out + i, exponential(-gamma * load(squares + i, count)), count));
}

static void add_scaled(float *sums, const float *terms, float factor, gsize n)
{
    EACH_VECTOR(n, store(sums + i, load(sums + i, count) + factor * load(terms + i, count), count));
}

static inline Floats square(Floats x)
{
    return x * x;
}

static void add_squares(float *sums, const float *terms, float origin, gsize n)
{
    EACH_VECTOR(
        n, store(sums + i, load(sums + i, count) + square(load(terms + i, count) - origin), count));
}

/* For each lane, its greatest value and the start of the first vector that had it. */
typedef struct Leaders {
    Floats values;
    Ints starts;
} Leaders;

static inline void leaders_offer(Leaders *leaders, Floats values, guint start)
{
    leaders->starts = blend(values > leaders->values, (gint32)start - (Ints){0}, leaders->starts);
    leaders->values = larger(values, leaders->values);
}

static inline void leaders_choose(const Leaders *leaders, guint first, NbChoice *choice)
{
    for (guint lane = 0; lane < LANES; lane++) {
        const NbChoice own = {leaders->values[lane], first + leaders->starts[lane] + lane};

        if (own.value > choice->value || (own.value == choice->value && own.index < choice->index))
            *choice = own;
    }
}

static void smo_move(const NbSmoRun *shared, const float *to, const float *from, float step,
                     NbChoice *riser)
{
    const NbSmoRun run = *shared;
    Leaders leaders = {splat(-INFINITY), {0}};

    for (guint i = 0; i < run.n; i += LANES) {
        const Floats slack =
            load(run.slack + i, LANES) - step * (load(to + i, LANES) - load(from + i, LANES));

        store(run.slack + i, slack, LANES);
        leaders_offer(&leaders, slack + load(run.can_rise + i, LANES), i);
    }
    leaders_choose(&leaders, run.first, riser);
}

static float smo_partner(const NbSmoRun *run, const float *row, float slack, NbChoice *partner)
{
    Leaders leaders = {splat(-INFINITY), {0}};
    Floats widest = splat(0);
    float result = 0;

    for (guint i = 0; i < run->n; i += LANES) {
        const Floats difference =
            larger(slack - load(run->slack + i, LANES) + load(run->can_fall + i, LANES), splat(0));
        const Floats curvature =
            larger(2 - 2 * load(row + i, LANES), splat(NB_SMO_LEAST_CURVATURE));

        widest = larger(difference, widest);
        leaders_offer(&leaders, difference * difference / curvature, i);
    }
    leaders_choose(&leaders, run->first, partner);
    for (guint lane = 0; lane < LANES; lane++)
        result = MAX(result, widest[lane]);
    return result;
}

const NbLoops TABLE = {distances, gaussians, add_scaled, add_squares, smo_move, smo_partner};
