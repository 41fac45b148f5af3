/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify eval: how well a model does on labelled examples. */
#include "learn/evaluate.h"
#include "model/names.h"
#include "tool/commands.h"
#include "tool/engine-options.h"
#include "tool/json.h"
#include "tool/libsvm/libsvm.h"
#include "tool/options.h"
#include "tool/pixel-iou.h"
#include "tool/print.h"
#include "tool/report.h"
#include "tool/table.h"

/* With more classes the matrix is wider than a terminal. */
#define MAX_PRINTED_CLASSES 24

typedef struct EvalOptions {
    gboolean json, edges;
    char *report, *threshold, *novelty, *tile_size;
} EvalOptions;

static void add_class_figures(JsonBuilder *builder, const char *name, const NbClassFigures *figures)
{
    nb_json_begin_object(builder, NULL);
    nb_json_add_string(builder, "class", name);
    nb_json_add_int(builder, "samples", (gint64)figures->n_samples);
    nb_json_add_int(builder, "predicted", (gint64)figures->n_predicted);
    nb_json_add_int(builder, "unknown", (gint64)figures->n_unknown);
    nb_json_add_double(builder, "precision", figures->precision);
    nb_json_add_double(builder, "recall", figures->recall);
    nb_json_add_double(builder, "true_coverage", figures->true_coverage);
    nb_json_add_double(builder, "predicted_coverage", figures->predicted_coverage);
    json_builder_end_object(builder);
}

static void add_evaluation(JsonBuilder *builder, const NbEvaluation *e, const NbPixelIou *iou)
{
    nb_json_add_int(builder, "samples", (gint64)e->n_samples);
    nb_json_add_double(builder, "accuracy", e->accuracy);
    nb_json_add_double(builder, "mean_recall", e->mean_recall);
    nb_json_add_double(builder, "calibration_error", e->calibration_error);
    nb_json_add_double(builder, "unknown", e->unknown);
    nb_json_add_double(builder, "untypical", e->untypical);
    nb_pixel_iou_add_json(iou, builder);
    nb_json_add_strv(builder, "classes", (const char *const *)e->classes);
    nb_json_begin_array(builder, "confusion");
    for (guint row = 0; row < e->n_classes; row++) {
        nb_json_begin_array(builder, NULL);
        for (guint c = 0; c < e->n_classes; c++)
            nb_json_add_int(builder, NULL, (gint64)e->confusion[row * e->n_classes + c]);
        json_builder_end_array(builder);
    }
    json_builder_end_array(builder);
    nb_json_begin_array(builder, "per_class");
    for (guint c = 0; c < e->n_classes; c++)
        add_class_figures(builder, e->classes[c], &e->figures[c]);
    json_builder_end_array(builder);
}

static void print_json(const NbEvaluation *e, const NbPixelIou *iou, const NbVerdicts *verdicts,
                       const NbModel *model)
{
    g_autoptr(JsonBuilder) builder = json_builder_new();

    nb_json_begin_object(builder, NULL);
    nb_json_add_string(builder, "model", model->name);
    nb_verdicts_add_json(verdicts, builder);
    if (e)
        add_evaluation(builder, e, iou);
    json_builder_end_object(builder);
    nb_json_print(builder);
}

static void print_classes(const NbEvaluation *e)
{
    static const char *const headings[] = {"Class",  "Samples",       "Precision",
                                           "Recall", "True coverage", "Predicted coverage"};
    g_autoptr(NbTable) table = nb_table_new(G_N_ELEMENTS(headings), 1);

    for (guint i = 0; i < G_N_ELEMENTS(headings); i++)
        nb_table_add(table, "%s", headings[i]);
    for (guint c = 0; c < e->n_classes; c++) {
        nb_table_add(table, "%s", e->classes[c]);
        nb_table_add(table, "%" G_GUINT64_FORMAT, e->figures[c].n_samples);
        nb_table_add_share(table, e->figures[c].precision);
        nb_table_add_share(table, e->figures[c].recall);
        nb_table_add_share(table, e->figures[c].true_coverage);
        nb_table_add_share(table, e->figures[c].predicted_coverage);
    }
    nb_table_print(table);
}

static void print_confusion(const NbEvaluation *e)
{
    g_autoptr(NbTable) table = nb_table_new(2 + e->n_classes + (e->unknown > 0), 2);

    nb_table_add(table, "%s", "");
    nb_table_add(table, "True \\ predicted");
    for (guint c = 0; c < e->n_classes; c++)
        nb_table_add(table, "%u", c);
    if (e->unknown > 0)
        nb_table_add(table, NB_UNKNOWN_NAME);
    for (guint row = 0; row < e->n_classes; row++) {
        nb_table_add(table, "%u", row);
        nb_table_add(table, "%s", e->classes[row]);
        for (guint c = 0; c < e->n_classes; c++)
            nb_table_add(table, "%" G_GUINT64_FORMAT, e->confusion[row * e->n_classes + c]);
        if (e->unknown > 0)
            nb_table_add(table, "%" G_GUINT64_FORMAT, e->figures[row].n_unknown);
    }
    nb_table_print(table);
}

static void print_text(const NbEvaluation *e, const NbPixelIou *iou, const NbVerdicts *verdicts,
                       const NbModel *model)
{
    nb_verdicts_print(verdicts);
    if (!e)
        return;
    nb_print("Samples:            %" G_GSIZE_FORMAT "\n", e->n_samples);
    nb_print("Accuracy:           %s\n", nb_format_share(e->accuracy).text);
    nb_print("Mean over classes:  %s\n", nb_format_share(e->mean_recall).text);
    nb_print("Calibration error:  %s\n", nb_format_number("%.3f", e->calibration_error).text);
    nb_print("Untypical:          %s\n", nb_format_share(e->untypical).text);
    nb_print("Unknown:            %s\n\n", nb_format_share(e->unknown).text);
    print_classes(e);
    nb_pixel_iou_print(iou);
    nb_print("\n");
    if (e->n_classes <= MAX_PRINTED_CLASSES)
        print_confusion(e);
    else
        nb_print("--json and --report have the confusion matrix.\n");
}

static void mention_foreign_classes(const NbEvaluation *e, const NbModel *model)
{
    if (e->n_classes == model->n_classes)
        return;
    g_autofree char *names = g_strjoinv(", ", e->classes + model->n_classes);

    nb_message("the model does not have these classes, so their samples count as wrong: %s", names);
}

static gboolean choose_recipe(NbSourceOptions *sources, const NbModel *model, gint64 tile_size,
                              GError **error)
{
    if (tile_size && !nb_check_tile_size(tile_size, error))
        return FALSE;
    sources->recipe = model->recipe;
    sources->recipe_given = TRUE;
    if (tile_size)
        sources->recipe.tile_size = tile_size;
    return nb_level_options_apply(&sources->levels, &sources->recipe.levels, error);
}

/* May replace the model, as nb_libsvm_match() does. */
static gboolean fit_together(NbDataset *dataset, NbModel **model, GError **error)
{
    if (!dataset->recipe.sets && !nb_libsvm_match(dataset, model, error))
        return FALSE;
    if (dataset->n_features != (*model)->n_features)
        return nb_fail(error, NB_ERROR_INVALID,
                       "the samples have %u features, but the model takes %u", dataset->n_features,
                       (*model)->n_features);
    return TRUE;
}

/* A memory labels no sample on its own, so it has only verdicts, and the rest is NULL. */
static gboolean report(const NbEvaluation *evaluation, const NbExamples *examples,
                       const NbPixelIou *iou, const NbVerdicts *verdicts, const NbModel *model,
                       const EvalOptions *options, GError **error)
{
    (options->json ? print_json : print_text)(evaluation, iou, verdicts, model);
    return !options->report ||
           nb_report_write(evaluation, examples, verdicts, model, options->report, error);
}

static gboolean evaluate(char **arguments, const EvalOptions *options, NbSourceOptions *sources,
                         const NbEngineParams *engine_params, GError **error)
{
    double threshold = 0, novelty = 0;
    gint64 tile_size = 0;

    if (!nb_option_number("threshold", options->threshold, 0, 1, &threshold, error) ||
        !nb_option_number("novelty", options->novelty, 0, 1, &novelty, error) ||
        !nb_option_integer("tile-size", options->tile_size, 0, NB_MAX_TILE_SIZE, &tile_size, error))
        return FALSE;
    g_autoptr(NbModel) model = nb_model_load(arguments[0], error);

    if (!model || !choose_recipe(sources, model, tile_size, error) ||
        (options->report && !nb_report_check_path(options->report, error)))
        return FALSE;
    g_autoptr(NbEngine) engine = nb_engine_new(engine_params, error);
    g_autoptr(NbManifest) manifest = engine ? nb_manifest_new(arguments + 1, sources, error) : NULL;
    g_autoptr(NbVerdicts) verdicts = NULL;

    if (manifest) {
        manifest->regions_last = model->alarm.n_peaks > 0;
        manifest->model = model;
    }
    if (!manifest || (nb_verdicts_apply(model, manifest) &&
                      !(verdicts = nb_verdicts_new(manifest, &sources->recipe, engine, model,
                                                   options->report != NULL, error))))
        return FALSE;
    if (model->classifier == NB_CLASSIFIER_NEAREST && options->edges)
        nb_message("--edges changes nothing: a memory is judged by parts");
    if (model->classifier == NB_CLASSIFIER_NEAREST)
        return verdicts ? report(NULL, NULL, NULL, verdicts, model, options, error)
                        : nb_fail(error, NB_ERROR_USAGE,
                                  "a memory is judged by parts, which needs pictures; run scores "
                                  "files of numbers");
    g_autoptr(NbExamples) examples =
        nb_examples_read(manifest, sources, engine, options->report != NULL, error);

    if (!examples || !fit_together(examples->dataset, &model, error))
        return FALSE;
    g_autoptr(NbEvaluation) evaluation =
        nb_evaluate(engine, model, examples->dataset, threshold, novelty);
    g_autoptr(NbPixelIou) iou =
        nb_pixel_iou_new(examples, engine, model,
                         &(NbPixelIouParams){tile_size, threshold, novelty, options->edges,
                                             engine_params->n_threads});

    if (options->edges && !iou)
        nb_message("--edges changes only pixel IoU, which needs pictures with --masks");
    nb_warn_of_idle_novelty(model, novelty);
    mention_foreign_classes(evaluation, model);
    return report(evaluation, examples, iou, verdicts, model, options, error);
}

gboolean nb_command_eval(int argc, char **argv, GError **error)
{
    EvalOptions options = {0};
    NbSourceOptions sources = NB_SOURCE_OPTIONS_INIT;
    NbEngineOptions engine_options = {0};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print one JSON object", NULL},
        {"report", 0, 0, G_OPTION_ARG_FILENAME, &options.report,
         "Write a page with the confusion matrix and the worst mistakes", "FILE.html"},
        {"threshold", 0, 0, G_OPTION_ARG_STRING, &options.threshold,
         "Below this confidence a sample is unknown (default: 0)", "P"},
        {"novelty", 0, 0, G_OPTION_ARG_STRING, &options.novelty,
         "Mark unusual samples as unknown; at 0.01, about 1% of normal ones are marked too", "P"},
        {"edges", 0, 0, G_OPTION_ARG_NONE, &options.edges,
         "For pixel IoU, let the labels follow the picture's edges", NULL},
        {"tile-size", 0, 0, G_OPTION_ARG_STRING, &options.tile_size,
         "Override the model's tile size", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = nb_options_new(
        "MODEL SOURCE...",
        "Measures a model on labelled examples, which it should not have been trained on.",
        "  nbclassify eval yard.nbm held-out/ --report yard.html\n"
        "  nbclassify eval yard.nbm evening.avi --regions evening.csv --novelty 0.01 --json",
        entries);

    nb_source_options_add(&sources, context);
    nb_engine_options_add(&engine_options, context);
    g_auto(GStrv) arguments = nb_options_parse(context, argc, argv, 2, G_MAXUINT, error);

    return arguments && evaluate(arguments, &options, &sources, &engine_options.params, error);
}
