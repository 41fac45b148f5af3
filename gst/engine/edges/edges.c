/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the labels of tiles follow the edges of their picture.
 *
 * The guesses teach which colours each kind has in this very picture. A cell's weight for a kind is
 * the likelihood of its colour, times a prior from the guesses around it. Colours come from the
 * whole picture, so a leaf is found in a tile of soil. The guide then takes cells to pixels. */
#include "engine/edges/edges.h"

#include "engine/edges/guide.h"

#include <float.h>
#include <string.h>

/* A prior takes this much from the neighbouring guesses, and is never under the least. */
#define NEIGHBOURS 0.3F
#define LEAST_PRIOR 0.01F
#define LEAST_LIKELIHOOD 1e-4F
/* What is left of a guess's certainty goes this far to every kind. */
#define DOUBT 0.3F
/* The colours of a kind that few guesses name count less: half, with this many. */
#define FEW_GUESSES 1.0F
#define LEAST_CERTAINTY 1e-4F
#define MATTE_GAIN 3.0F

/* The grid's outer guesses are repeated this often, so that it can be blurred as one row. */
#define BORDER 2

#define LUMA_STEP (NB_BIN_STEPS * NB_BIN_STEPS)

typedef struct Kind {
    float bins[LUMA_STEP + NB_N_BINS + LUMA_STEP]; /* Cells by colour; then likelihoods. */
    float priors[];                                /* [row of guesses][column of cells] */
} Kind;

/* Where the middle of a column or row of cells lies among the guesses. */
typedef struct Place {
    int nearest, before, after;
    float part; /* Of the way from `before` to `after`. */
} Place;

struct NbEdges {
    NbEdgesShape shape;
    NbGuide *guide;
    Place *columns, *rows;
    NbGuess *guesses; /* Steadied. */
    float *rates;     /* [guess] */
    float *grids;     /* Three with borders, to make priors in. */

    Kind *kinds[NB_MAX_KINDS]; /* NULL until first guessed. */
    gboolean is_present[NB_MAX_KINDS];
    float *totals, *shares; /* [cell]: the weight of all kinds, and the share of some. */
    guint8 *best;           /* [pixel], once painted. */
};

typedef struct Weighing {
    const NbEdges *edges;
    const guint8 *values; /* NULL for the totals. */
    guint8 value;
    const NbByteMap *map;
} Weighing;

static Place *place_cells(int n_cells, int side, int n_guesses, float spacing)
{
    Place *places = g_new(Place, n_cells);

    for (int i = 0; i < n_cells; i++) {
        const float at = CLAMP(((float)i + 0.5F) * (float)side / spacing - 0.5F, 0, n_guesses - 1);

        places[i] = (Place){(int)(at + 0.5F), (int)at, MIN((int)at + 1, n_guesses - 1),
                            at - (float)(int)at};
    }
    return places;
}

static gsize grid_size(const NbEdgesShape *shape)
{
    return (gsize)(shape->columns + 2 * BORDER) * (shape->rows + 2 * BORDER);
}

NbEdges *nb_edges_new(const NbEdgesShape *shape, guint n_threads)
{
    NbEdges *edges = g_new0(NbEdges, 1);
    NbGuide *guide = nb_guide_new(shape->width, shape->height, n_threads);

    edges->shape = *shape;
    edges->guide = guide;
    edges->columns = place_cells(guide->columns, guide->side, shape->columns, shape->across);
    edges->rows = place_cells(guide->rows, guide->side, shape->rows, shape->down);
    edges->guesses = g_new0(NbGuess, (gsize)shape->columns * shape->rows);
    edges->rates = g_new(float, (gsize)shape->columns * shape->rows);
    edges->grids = g_new0(float, 3 * grid_size(shape));
    edges->totals = g_new(float, (gsize)guide->columns * guide->rows);
    edges->shares = g_new(float, (gsize)guide->columns * guide->rows);
    return edges;
}

void nb_edges_free(NbEdges *edges)
{
    for (int kind = 0; kind < NB_MAX_KINDS; kind++)
        g_free(edges->kinds[kind]);
    nb_guide_free(edges->guide);
    g_free(edges->columns);
    g_free(edges->rows);
    g_free(edges->guesses);
    g_free(edges->rates);
    g_free(edges->grids);
    g_free(edges->totals);
    g_free(edges->shares);
    g_free(edges->best);
    g_free(edges);
}

/* A guess follows as fast as the cell of it that has changed most. Another kind first wears its
 * certainty away, so nothing jumps; for two kinds this is a running mean. */
static void steady_guesses(NbEdges *edges, const NbGuess *guesses, float least_rate)
{
    const NbGuide *guide = edges->guide;
    const gsize n = (gsize)edges->shape.columns * edges->shape.rows;
    const float *cell_rates = guide->cells.rates;

    for (gsize i = 0; i < n; i++)
        edges->rates[i] = least_rate;
    for (int row = 0; row < guide->rows; row++) {
        float *rates = edges->rates + (gsize)edges->rows[row].nearest * edges->shape.columns;

        for (int column = 0; column < guide->columns; column++, cell_rates++) {
            float *rate = &rates[edges->columns[column].nearest];

            *rate = MAX(*rate, *cell_rates);
        }
    }
    for (gsize i = 0; i < n; i++) {
        NbGuess *guess = &edges->guesses[i];
        const float old = (1 - edges->rates[i]) * guess->certainty;
        const float new = edges->rates[i] * guesses[i].certainty;

        if (guess->kind == guesses[i].kind)
            guess->certainty = old + new;
        else
            *guess = old > new ? (NbGuess){guess->kind, old - new}
                               : (NbGuess){guesses[i].kind, new - old};
        if (guess->certainty < LEAST_CERTAINTY)
            guess->certainty = 0;
    }
}

static void count_colours(NbEdges *edges)
{
    const NbGuide *guide = edges->guide;
    const guint16 *bins = guide->cells.bins;

    memset(edges->is_present, 0, sizeof edges->is_present);
    for (gsize i = 0; i < (gsize)edges->shape.columns * edges->shape.rows; i++)
        edges->is_present[edges->guesses[i].kind] |= edges->guesses[i].certainty > 0;
    for (int k = 0; k < NB_MAX_KINDS; k++) {
        if (!edges->is_present[k])
            continue;
        if (!edges->kinds[k])
            edges->kinds[k] =
                g_malloc(sizeof(Kind) + sizeof(float) * edges->shape.rows * guide->columns);
        memset(edges->kinds[k], 0, sizeof(Kind));
    }
    for (int row = 0; row < guide->rows; row++) {
        const NbGuess *guesses =
            edges->guesses + (gsize)edges->rows[row].nearest * edges->shape.columns;

        for (int column = 0; column < guide->columns; column++, bins++) {
            const NbGuess guess = guesses[edges->columns[column].nearest];

            if (guess.certainty > 0)
                edges->kinds[guess.kind]->bins[LUMA_STEP + *bins] += guess.certainty;
        }
    }
}

static void make_likelihoods(const NbEdges *edges, Kind *kind)
{
    const NbEdgeKernels *kernels = &nb_kernels()->edges;
    const float side = (float)edges->guide->side;
    float *bins = kind->bins + LUMA_STEP, blurred[NB_N_BINS], sums[NB_BIN_STEPS] = {0};
    float total = FEW_GUESSES * edges->shape.across * edges->shape.down / (side * side);

    for (int i = 0; i < NB_N_BINS; i += NB_BIN_STEPS) {
        for (int j = 0; j < NB_BIN_STEPS; j++)
            sums[j] += bins[i + j];
    }
    for (int j = 0; j < NB_BIN_STEPS; j++)
        total += sums[j];
    for (ptrdiff_t step = 1; step < NB_N_BINS; step *= NB_BIN_STEPS) {
        kernels->blur(bins, step, blurred, NB_N_BINS);
        memcpy(bins, blurred, sizeof blurred);
    }
    const float scale = 1 / total, least = LEAST_LIKELIHOOD;

    for (int i = 0; i < NB_N_BINS; i++)
        bins[i] = bins[i] * scale + least;
}

static void make_priors(NbEdges *edges, int kind)
{
    const NbEdgeKernels *kernels = &nb_kernels()->edges;
    const int columns = edges->shape.columns, rows = edges->shape.rows;
    const int stride = columns + 2 * BORDER, n = (int)grid_size(&edges->shape) - 2 * stride;
    float *own = edges->grids, *once = own + grid_size(&edges->shape);
    float *around = once + grid_size(&edges->shape), *priors = edges->kinds[kind]->priors;
    const float doubt = DOUBT, least = LEAST_PRIOR, neighbours = NEIGHBOURS;

    for (int row = -BORDER; row < rows + BORDER; row++) {
        const NbGuess *guesses = edges->guesses + (gsize)CLAMP(row, 0, rows - 1) * columns;
        float *to = own + (gsize)(row + BORDER) * stride + BORDER;

        for (int i = 0; i < columns; i++)
            to[i] = guesses[i].certainty * ((guesses[i].kind == kind ? 1.0F : 0.0F) - doubt) +
                    (doubt + least);
        for (int i = 1; i <= BORDER; i++) {
            to[-i] = to[0];
            to[columns - 1 + i] = to[columns - 1];
        }
    }
    kernels->blur(own + stride, stride, once + stride, n);
    kernels->blur(once + stride, stride, around + stride, n);
    kernels->blur(around + stride, 1, once + stride, n);
    kernels->blur(once + stride, 1, around + stride, n);
    for (int i = stride; i < stride + n; i++)
        own[i] += neighbours * (around[i] - own[i]);

    for (int row = 0; row < rows; row++) {
        const float *from = own + (gsize)(row + BORDER) * stride + BORDER;

        for (int column = 0; column < edges->guide->columns; column++) {
            const Place at = edges->columns[column];

            *priors++ = from[at.before] + at.part * (from[at.after] - from[at.before]);
        }
    }
}

/* Fills the totals, or the shares of the kinds that have the value. */
static void weigh_rows(const NbGuide *guide, int first, int n, gconstpointer data)
{
    const Weighing *weighing = data;
    const NbEdges *edges = weighing->edges;
    const gsize columns = guide->columns;
    float *all_sums = weighing->values ? edges->shares : edges->totals;

    memset(all_sums + first * columns, 0, n * columns * sizeof(float));
    for (int k = 0; k < NB_MAX_KINDS; k++) {
        if (!edges->is_present[k] || (weighing->values && weighing->values[k] != weighing->value))
            continue;
        for (int row = first; row < first + n; row++) {
            const Kind *kind = edges->kinds[k];
            const Place at = edges->rows[row];

            nb_kernels()->edges.add_weights(
                kind->priors + at.before * columns, kind->priors + at.after * columns, at.part,
                kind->bins + LUMA_STEP, guide->cells.bins + row * columns, all_sums + row * columns,
                guide->columns);
        }
    }
    for (gsize i = first * columns; weighing->values && i < (first + n) * columns; i++)
        all_sums[i] /= edges->totals[i] + FLT_MIN;
}

void nb_edges_look(NbEdges *edges, const NbPicture *picture, const NbGuess *guesses, float rate)
{
    guint n_present = 0;

    nb_guide_look(edges->guide, picture, rate);
    steady_guesses(edges, guesses, rate);
    count_colours(edges);
    for (int kind = 0; kind < NB_MAX_KINDS; kind++) {
        if (!edges->is_present[kind])
            continue;
        make_likelihoods(edges, edges->kinds[kind]);
        make_priors(edges, kind);
        n_present++;
    }
    nb_guide_for_rows(edges->guide, edges->guide->rows, n_present / 2.0, weigh_rows,
                      &(Weighing){.edges = edges});
}

static void spread_value(const Weighing *weighing, float gain, NbTakeRowFunc *take)
{
    const NbGuide *guide = weighing->edges->guide;

    nb_guide_for_rows(guide, guide->rows, 1, weigh_rows, weighing);
    nb_guide_spread(guide, weighing->edges->shares, gain, take, weighing);
}

static void take_scores(int y, const guint8 *bytes, int width, gconstpointer data)
{
    const Weighing *weighing = data;

    nb_kernels()->edges.keep_best(bytes, weighing->edges->best + (gsize)y * width, weighing->value,
                                  weighing->map->bytes + y * weighing->map->stride, width);
}

void nb_edges_paint(NbEdges *edges, const guint8 *values, const NbByteMap *map)
{
    const gsize n_pixels = (gsize)map->width * map->height;
    gboolean is_done[256] = {0};

    if (!edges->best)
        edges->best = g_malloc(n_pixels);
    memset(edges->best, 0, n_pixels);
    for (int y = 0; y < map->height; y++)
        memset(map->bytes + y * map->stride, values[edges->guesses[0].kind], map->width);
    for (int kind = 0; kind < NB_MAX_KINDS; kind++) {
        if (!edges->is_present[kind] || is_done[values[kind]])
            continue;
        is_done[values[kind]] = TRUE;
        spread_value(&(Weighing){edges, values, values[kind], map}, 1, take_scores);
    }
}

static void take_matte(int y, const guint8 *bytes, int width, gconstpointer data)
{
    const NbByteMap *map = ((const Weighing *)data)->map;

    memcpy(map->bytes + y * map->stride, bytes, width);
}

void nb_edges_matte(NbEdges *edges, const guint8 *values, const NbByteMap *map)
{
    spread_value(&(Weighing){edges, values, 255, map}, MATTE_GAIN, take_matte);
}
