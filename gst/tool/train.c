/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify train: labelled examples -> a model. */
#include "tool/auto/auto.h"
#include "tool/commands.h"
#include "tool/inspect/inspect.h"
#include "tool/options.h"
#include "tool/print.h"
#include "tool/rbf/options.h"

#define WEAK_RECALL 0.8

/* Each classifier's own options are a field here. */
typedef struct Options {
    char *classifier;
    gboolean automatic;
    NbRbfOptions rbf;
    NbInspectOptions inspect;
} Options;

typedef NbModel *FitFunc(const NbDataset *dataset, const NbFitParams *params,
                         const Options *options, NbFitReport *report, GError **error);

static NbModel *fit_bayes(const NbDataset *dataset, const NbFitParams *params,
                          const Options *options, NbFitReport *report, GError **error)
{
    return nb_fit_bayes(dataset, params, report, error);
}

static NbModel *fit_rbf(const NbDataset *dataset, const NbFitParams *params, const Options *options,
                        NbFitReport *report, GError **error)
{
    NbModel *model = nb_fit_rbf(dataset, params, &options->rbf.params, report, error);

    if (model)
        nb_rbf_print_summary(model);
    return model;
}

static FitFunc *const fits[NB_N_CLASSIFIERS] = {
    [NB_CLASSIFIER_BAYES] = fit_bayes,
    [NB_CLASSIFIER_RBF] = fit_rbf,
};

static void clear_options(Options *options)
{
    nb_rbf_options_clear(&options->rbf);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static double recall_of(const NbFitReport *report, guint label)
{
    return (double)report->classes[label].n_right / report->classes[label].n_scored;
}

/* One figure hides a rare class that is never found, and says nothing of what was not held out. */
static void print_limits(const NbTraining *training, const NbModel *model,
                         const NbFitReport *report)
{
    guint weakest = 0;

    for (guint c = 0; c < model->n_classes; c++) {
        if (report->classes[c].n_scored == 0)
            nb_print("  Not checked: \"%s\", which has too few examples.\n", model->classes[c]);
        else if (!(recall_of(report, weakest) <= recall_of(report, c)))
            weakest = c;
    }
    nb_print("  The weakest class is \"%s\": %.1f%% found, %u of %u.\n", model->classes[weakest],
             100 * recall_of(report, weakest), report->classes[weakest].n_right,
             report->classes[weakest].n_scored);
    if (recall_of(report, weakest) < WEAK_RECALL && !training->priors &&
        report->classes[weakest].n_scored * model->n_classes * 2 < report->n_scored)
        nb_print("  It is rare; --priors equal finds more of it, with more false alarms.\n");
    if (report->n_split_classes > 0)
        nb_print("  A class with fewer than three images or rectangles was checked against other "
                 "parts of\n  the same ones, which flatters the accuracy; add more.\n");
    if (training->source_options.typed.group)
        nb_print("  This holds for new groups like these. It does not cover other light or "
                 "cameras.\n");
    else if (model->recipe.sets)
        nb_print("  This holds for pictures like these. It does not cover other days, light or "
                 "cameras:\n  hold those out with --group, or check with eval.\n");
}

static void print_result(const NbTraining *training, const NbModel *model,
                         const NbFitReport *report)
{
    if (model->n_classes == 1 && model->n_bounds == 0)
        nb_print("%s: one class; too few examples to tell what is unlike it\n", training->output);
    else if (model->n_classes == 1)
        nb_print("%s: one class; with novelty=0.01, what is unlike it is unknown\n  For defects, "
                 "--auto finds far more, and sets the threshold.\n",
                 training->output);
    else if (report->n_folds == 0 && model->plain && model->classifier == NB_CLASSIFIER_RBF)
        nb_print("%s: %u classes\n", training->output, model->n_classes);
    else if (report->n_folds == 0)
        nb_print("%s: %u classes; too few examples for a cross-validated accuracy\n",
                 training->output, model->n_classes);
    else
        nb_print("%s: %u classes; cross-validated accuracy %.1f%% (%u folds)\n", training->output,
                 model->n_classes, 100 * report->accuracy, report->n_folds);
    if (model->n_classes > 1 && report->n_folds > 0)
        print_limits(training, model, report);
}

static gboolean train(NbTraining *training, FitFunc *fit, const Options *options, GError **error)
{
    const NbFitParams params = nb_training_fit_params(training);
    NbFitReport report = {0};
    g_autoptr(NbModel) model = fit(training->examples->dataset, &params, options, &report, error);

    if (!model || !nb_model_save(model, training->output, error))
        return FALSE;
    nb_examples_hint_codec(training->examples, &training->source_options);
    if (!options->automatic && !training->plain && !training->source_options.typed.features &&
        model->n_classes > 1 &&
        training->examples->counts.n_stills + training->examples->counts.n_frames > 0)
        nb_message("hint: the default features are the fastest; --auto compares them with others "
                   "that are more accurate, above all in poor light");
    print_result(training, model, &report);
    return TRUE;
}

gboolean nb_command_train(int argc, char **argv, GError **error)
{
    g_auto(NbTraining) training = NB_TRAINING_INIT;
    g_auto(Options) options = {0};
    int index = NB_CLASSIFIER_BAYES;
    const GOptionEntry entries[] = {
        {"auto", 0, 0, G_OPTION_ARG_NONE, &options.automatic,
         "Choose the features, scale, tile size, priors and classifier that are not given", NULL},
        {"classifier", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options.classifier,
         "bayes (default); rbf, more accurate but slower; or nearest, to find defects from good "
         "examples",
         "NAME"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = nb_options_new(
        "SOURCE... -o MODEL",
        "Fits a model to labelled examples. A SOURCE is a folder of class folders; an image, a\n"
        "video or a folder with --regions, --masks or --label; a .nbf file; or LIBSVM data.",
        "  nbclassify train yard.avi --regions yard.csv -o yard.nbm\n"
        "  nbclassify train photos --scope whole --auto -o kinds.nbm\n"
        "  nbclassify train photos --features detail --augment codec -o land.nbm\n"
        "  nbclassify train images --masks masks --classes classes.txt -o street.nbm\n"
        "  nbclassify train good --label good --auto -o parts.nbm\n",
        NULL);

    nb_training_add_options(&training, context);
    nb_options_add(context, entries);
    nb_training_add_fit_options(&training, context);
    nb_inspect_options_add(&options.inspect, context);
    nb_rbf_options_add(&options.rbf, context);
    if (!nb_training_parse(&training, context, argc, argv, error) ||
        !nb_option_choice("classifier", options.classifier, nb_classifier_names, &index, error) ||
        !nb_rbf_options_read(&options.rbf, index == NB_CLASSIFIER_RBF, training.plain, error) ||
        !nb_training_list(&training, error))
        return FALSE;
    NbClassifier classifier = index;
    const NbClassifier *named = options.classifier ? &classifier : NULL;

    if (nb_inspect_is_wanted(&options.inspect, training.manifest, named, options.automatic))
        return nb_inspect_train(&options.inspect, &training, named, options.automatic, error);
    return (options.automatic
                ? nb_auto_read(&training, options.classifier ? NULL : &classifier, error)
                : nb_training_read(&training, error)) &&
           train(&training, fits[classifier], &options, error);
}
