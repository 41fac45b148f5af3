/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the benchmark suites share: their settings, their workloads and their table of results. */
#pragma once

#include "compute/thread.h"
#include "engine/engine.h"
#include "engine/image.h"
#include "tool/table.h"

#include <json-glib/json-glib.h>

typedef struct NbBench {
    NbImage *image;     /* Mirrored to fill every frame. */
    char *folder;       /* Temporary, for the models. */
    double seconds;     /* For each figure. */
    const char *only;   /* A pattern for the cases' names, or NULL. */
    const char *device; /* What `split` sets beside the CPU. */
    gboolean has_gpu;   /* That device is one. */
    const char *memory;
    guint n_threads;   /* 0: all. */
    const char *plot;  /* May be NULL. */
    JsonBuilder *json; /* With an array of results open; NULL to print tables. */
} NbBench;

typedef gboolean NbSuiteFunc(const NbBench *bench, GError **error);

NbSuiteFunc nb_bench_frame;
NbSuiteFunc nb_bench_scaling;
NbSuiteFunc nb_bench_split;
NbSuiteFunc nb_bench_streams;

/* A column of results. */
typedef struct NbFigure {
    const char *key; /* In JSON. */
    const char *heading;
    const char *format;
} NbFigure;

typedef struct NbResults {
    const NbBench *bench;
    const char *suite;
    const NbFigure *figures; /* Ends with a NULL key. */
    NbTable *table;
} NbResults;

/* Whether --only leaves this case in. */
gboolean nb_bench_wants(const NbBench *bench, const char *name);

NbResults nb_results_begin(const NbBench *bench, const char *suite, const char *title,
                           const NbFigure *figures);
/* One value a figure. */
void nb_results_add(NbResults *results, const char *name, const double *values);
/* Prints the table. */
void nb_results_end(NbResults *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbResults, nb_results_end)

double nb_quantile(const double *values, gsize n, double part);

static inline double nb_array_quantile(const GArray *values, double part)
{
    return nb_quantile((const double *)(gconstpointer)values->data, values->len, part);
}
