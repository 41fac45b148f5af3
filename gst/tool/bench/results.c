/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A suite's results, as a table or as JSON. */
#include "tool/bench/bench.h"

#include "tool/json.h"
#include "tool/print.h"

#include <math.h>

#include "base/compare.h"

gboolean nb_bench_wants(const NbBench *bench, const char *name)
{
    return !bench->only || g_pattern_match_simple(bench->only, name);
}

NbResults nb_results_begin(const NbBench *bench, const char *suite, const char *title,
                           const NbFigure *figures)
{
    NbResults results = {bench, suite, figures, NULL};
    guint n_columns = 1;

    if (bench->json)
        return results;
    for (const NbFigure *figure = figures; figure->key; figure++)
        n_columns++;
    results.table = nb_table_new(n_columns, 1);
    nb_table_add(results.table, "Case");
    for (const NbFigure *figure = figures; figure->key; figure++)
        nb_table_add(results.table, "%s", figure->heading);
    nb_print("\n%s\n\n", title);
    nb_print_flush(NULL);
    return results;
}

void nb_results_add(NbResults *results, const char *name, const double *values)
{
    JsonBuilder *json = results->bench->json;

    if (json) {
        nb_json_begin_object(json, NULL);
        nb_json_add_string(json, "suite", results->suite);
        nb_json_add_string(json, "case", name);
    } else {
        nb_table_add(results->table, "%s", name);
    }
    for (const NbFigure *figure = results->figures; figure->key; figure++, values++) {
        if (json)
            nb_json_add_double(json, figure->key, *values);
        else
            nb_table_add(results->table, "%s",
                         isnan(*values) ? "-" : nb_format_number(figure->format, *values).text);
    }
    if (json)
        json_builder_end_object(json);
}

void nb_results_end(NbResults *results)
{
    if (!results->table)
        return;
    nb_table_print(results->table);
    nb_table_free(results->table);
}

double nb_quantile(const double *values, gsize n, double part)
{
    g_autofree double *sorted = g_memdup2(values, n * sizeof(double));

    qsort(sorted, n, sizeof(double), nb_compare_doubles);
    return sorted[lround(part * (double)(n - 1))];
}
