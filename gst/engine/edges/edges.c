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
#define NEIGHBOURS 0.5F
#define LEAST_PRIOR 0.01F
#define LEAST_LIKELIHOOD 1e-4F
/* Each kind's prior gains this part of a guess's uncertainty. */
#define DOUBT 0.3F
/* The colours of a kind that few guesses name count less: half, with this many. */
#define FEW_GUESSES 1.0F
/* A kind that is no longer guessed is dropped when its shares have faded to this. */
#define LEAST_SHARE 0.002F
/* A matte is this much steeper than the shares, so that only doubtful pixels are grey. */
#define MATTE_GAIN 3.0F

/* The grid's outer guesses are repeated this often, so that it can be blurred as one row. */
#define BORDER 2

#define LUMA_STEP (NB_BIN_STEPS * NB_BIN_STEPS)

typedef struct Kind {
    float bins[LUMA_STEP + NB_N_BINS + LUMA_STEP]; /* Cells by colour; then likelihoods. */
    float *priors;                                 /* [row of guesses][column of cells] */
    float *shares;  /* [cell]: of the weights of all kinds, steadied over time. */
    float presence; /* 1 while it is guessed; then it fades as the shares do. */
    gboolean is_guessed;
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
    float *grids; /* Three with borders, to make priors in. */

    Kind *kinds[NB_MAX_KINDS]; /* NULL for those that have no share. */
    guint n_kinds;
    float *shares; /* [cell]: of the kinds that have one value. */
    guint8 *best;  /* [pixel], once painted. */
};

typedef struct Spreading {
    const NbEdges *edges;
    const guint8 *values;
    guint8 value;
    const NbByteMap *map;
} Spreading;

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
    edges->grids = g_new0(float, 3 * grid_size(shape));
    edges->shares = g_new(float, (gsize)guide->columns * guide->rows);
    return edges;
}

static Kind *new_kind(const NbEdges *edges)
{
    Kind *kind = g_new0(Kind, 1);

    kind->priors = g_new(float, (gsize)edges->shape.rows * edges->guide->columns);
    kind->shares = g_new0(float, (gsize)edges->guide->rows * edges->guide->columns);
    return kind;
}

static void free_kind(Kind *kind)
{
    g_free(kind->priors);
    g_free(kind->shares);
    g_free(kind);
}

void nb_edges_free(NbEdges *edges)
{
    for (int kind = 0; kind < NB_MAX_KINDS; kind++)
        g_clear_pointer(&edges->kinds[kind], free_kind);
    nb_guide_free(edges->guide);
    g_free(edges->columns);
    g_free(edges->rows);
    g_free(edges->grids);
    g_free(edges->shares);
    g_free(edges->best);
    g_free(edges);
}

static void renew_kinds(NbEdges *edges, const NbGuess *guesses, float rate)
{
    gboolean is_guessed[NB_MAX_KINDS] = {0};

    for (gsize i = 0; i < (gsize)edges->shape.columns * edges->shape.rows; i++)
        is_guessed[guesses[i].kind] |= guesses[i].certainty > 0;
    edges->n_kinds = 0;
    for (int k = 0; k < NB_MAX_KINDS; k++) {
        if (is_guessed[k] && !edges->kinds[k])
            edges->kinds[k] = new_kind(edges);
        Kind *kind = edges->kinds[k];

        if (!kind)
            continue;
        memset(kind->bins, 0, sizeof kind->bins);
        kind->is_guessed = is_guessed[k];
        kind->presence = is_guessed[k] ? 1 : kind->presence * (1 - rate);
        if (kind->presence < LEAST_SHARE)
            g_clear_pointer(&edges->kinds[k], free_kind);
        else
            edges->n_kinds++;
    }
}

static void count_colours(NbEdges *edges, const NbGuess *all_guesses)
{
    const NbGuide *guide = edges->guide;
    const guint16 *bins = guide->cells.bins;

    for (int row = 0; row < guide->rows; row++) {
        const NbGuess *guesses =
            all_guesses + (gsize)edges->rows[row].nearest * edges->shape.columns;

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
    const float scale = 1 / total;

    for (int i = 0; i < NB_N_BINS; i++)
        bins[i] = bins[i] * scale + LEAST_LIKELIHOOD;
}

static void make_priors(NbEdges *edges, const NbGuess *all_guesses, int kind)
{
    const NbEdgeKernels *kernels = &nb_kernels()->edges;
    const int columns = edges->shape.columns, rows = edges->shape.rows;
    const int stride = columns + 2 * BORDER, n = (int)grid_size(&edges->shape) - 2 * stride;
    float *own = edges->grids, *once = own + grid_size(&edges->shape);
    float *around = once + grid_size(&edges->shape), *priors = edges->kinds[kind]->priors;

    for (int row = -BORDER; row < rows + BORDER; row++) {
        const NbGuess *guesses = all_guesses + (gsize)CLAMP(row, 0, rows - 1) * columns;
        float *to = own + (gsize)(row + BORDER) * stride + BORDER;

        for (int i = 0; i < columns; i++)
            to[i] = guesses[i].certainty * ((guesses[i].kind == kind ? 1.0F : 0.0F) - DOUBT) +
                    (DOUBT + LEAST_PRIOR);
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
        own[i] += NEIGHBOURS * (around[i] - own[i]);

    for (int row = 0; row < rows; row++) {
        const float *from = own + (gsize)(row + BORDER) * stride + BORDER;

        for (int column = 0; column < edges->guide->columns; column++) {
            const Place at = edges->columns[column];

            *priors++ = from[at.before] + at.part * (from[at.after] - from[at.before]);
        }
    }
}

static void share_rows(const NbGuide *guide, int first, int n, gconstpointer data)
{
    const NbEdges *edges = data;
    const NbEdgeKernels *kernels = &nb_kernels()->edges;
    const gsize columns = guide->columns;
    /* A row of totals, then a row of weights for each kind; 0 for kinds not guessed. */
    g_autofree float *totals = g_new0(float, (1 + edges->n_kinds) * columns);

    for (int row = first; row < first + n; row++) {
        const Place at = edges->rows[row];
        const gsize cell = row * columns;
        float *weights = totals;

        for (gsize i = 0; i < columns; i++)
            totals[i] = FLT_MIN;
        for (int k = 0; k < NB_MAX_KINDS; k++) {
            const Kind *kind = edges->kinds[k];

            weights += kind ? columns : 0;
            if (kind && kind->is_guessed)
                kernels->weigh_cells(kind->priors + at.before * columns,
                                     kind->priors + at.after * columns, at.part,
                                     kind->bins + LUMA_STEP, guide->cells.bins + cell, weights,
                                     totals, guide->columns);
        }
        weights = totals;
        for (int k = 0; k < NB_MAX_KINDS; k++) {
            if (edges->kinds[k])
                kernels->move_shares(weights += columns, totals, guide->cells.rates + cell,
                                     edges->kinds[k]->shares + cell, guide->columns);
        }
    }
}

void nb_edges_look(NbEdges *edges, const NbPicture *picture, const NbGuess *guesses, float rate)
{
    nb_guide_look(edges->guide, picture, rate);
    renew_kinds(edges, guesses, rate);
    count_colours(edges, guesses);
    for (int k = 0; k < NB_MAX_KINDS; k++) {
        if (edges->kinds[k] && edges->kinds[k]->is_guessed) {
            make_likelihoods(edges, edges->kinds[k]);
            make_priors(edges, guesses, k);
        }
    }
    nb_guide_for_rows(edges->guide, edges->guide->rows, edges->n_kinds, share_rows, edges);
}

static void add_shares(const NbGuide *guide, int first, int n, gconstpointer data)
{
    const Spreading *spreading = data;
    const gsize from = (gsize)first * guide->columns, n_cells = (gsize)n * guide->columns;
    float *sums = memset(spreading->edges->shares + from, 0, n_cells * sizeof(float));

    for (int k = 0; k < NB_MAX_KINDS; k++) {
        const Kind *kind = spreading->edges->kinds[k];

        if (kind && spreading->values[k] == spreading->value)
            nb_kernels()->add_scaled(sums, kind->shares + from, 1, n_cells);
    }
}

static void spread_value(const Spreading *spreading, float gain, NbTakeRowFunc *take)
{
    const NbGuide *guide = spreading->edges->guide;

    nb_guide_for_rows(guide, guide->rows, 0.2, add_shares, spreading);
    nb_guide_spread(guide, spreading->edges->shares, gain, take, spreading);
}

static void take_scores(int y, const guint8 *bytes, int width, gconstpointer data)
{
    const Spreading *spreading = data;

    nb_kernels()->edges.keep_best(bytes, spreading->edges->best + (gsize)y * width,
                                  spreading->value,
                                  spreading->map->bytes + y * spreading->map->stride, width);
}

void nb_edges_paint(NbEdges *edges, const guint8 *values, const NbByteMap *map)
{
    const gsize n_pixels = (gsize)map->width * map->height;
    gboolean is_done[256] = {0};

    if (!edges->best)
        edges->best = g_malloc(n_pixels);
    memset(edges->best, 0, n_pixels);
    for (int y = 0; y < map->height; y++)
        memset(map->bytes + y * map->stride, values[0], map->width);
    for (int kind = 0; kind < NB_MAX_KINDS; kind++) {
        if (!edges->kinds[kind] || is_done[values[kind]])
            continue;
        is_done[values[kind]] = TRUE;
        spread_value(&(Spreading){edges, values, values[kind], map}, 1, take_scores);
    }
}

static void take_matte(int y, const guint8 *bytes, int width, gconstpointer data)
{
    const NbByteMap *map = ((const Spreading *)data)->map;

    memcpy(map->bytes + y * map->stride, bytes, width);
}

void nb_edges_matte(NbEdges *edges, const guint8 *values, const NbByteMap *map)
{
    spread_value(&(Spreading){edges, values, 255, map}, MATTE_GAIN, take_matte);
}
