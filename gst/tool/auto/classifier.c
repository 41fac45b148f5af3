/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits both classifiers to some of the examples, and takes rbf only where it clearly pays. */
#include "tool/auto/classifier.h"

#include "learn/rbf/rbf.h"
#include "tool/print.h"
#include "tool/table.h"

#include <math.h>

/* With fewer samples, rbf's score is too optimistic. With more, it is slow to fit and to run. */
#define LEAST_SAMPLES 200
#define MOST_SAMPLES 20000
#define TRIAL_SAMPLES 2000
#define MOST_CLASSES 32
/* The part of the errors that rbf must save, beyond what chance explains. */
#define ERRORS_SAVED 0.1

static NbDataset *thin_out(const NbDataset *dataset)
{
    g_autoptr(NbSamples) rows = nb_samples_new(dataset, NULL, NB_FOLD_NONE, TRIAL_SAMPLES);
    NbDataset *part = nb_dataset_new(&dataset->recipe, dataset->n_features);

    part->grouped = dataset->grouped;
    for (guint c = 0; c < dataset->n_classes; c++)
        nb_dataset_add_class(part, dataset->classes[c], NULL);
    for (guint i = 0; i < rows->n; i++)
        nb_dataset_append(part, nb_samples_row(rows, i), rows->at[i].label,
                          dataset->groups[rows->at[i].row], !rows->at[i].scored);
    return part;
}

NbClassifier nb_choose_classifier(const NbDataset *dataset, const NbFitParams *params)
{
    if (dataset->n_samples < LEAST_SAMPLES || dataset->n_samples > MOST_SAMPLES ||
        dataset->n_classes > MOST_CLASSES)
        return NB_CLASSIFIER_BAYES;
    g_autoptr(NbDataset) part = thin_out(dataset);
    g_autoptr(GError) failure = NULL;
    NbFitParams quiet = *params;
    NbFitReport bayes, rbf;

    quiet.notice = NULL;
    quiet.engine.devices = "cpu";
    g_autoptr(NbModel) first = nb_fit_bayes(part, &quiet, &bayes, NULL);
    g_autoptr(NbModel) second =
        first ? nb_fit_rbf(part, &quiet, &(NbRbfParams){.portable = TRUE}, &rbf, &failure) : NULL;

    if (failure)
        nb_message("--auto leaves out rbf: %s", failure->message);
    if (!second || bayes.n_scored == 0)
        return NB_CLASSIFIER_BAYES;
    const double errors = bayes.n_scored - bayes.n_right;
    const double saved = (rbf.accuracy - bayes.accuracy) * bayes.n_scored;

    nb_print("On %u held-out samples, bayes gets %s and rbf %s.\n", bayes.n_scored,
             nb_format_share(bayes.accuracy).text, nb_format_share(rbf.accuracy).text);
    return saved > ERRORS_SAVED * errors + 2 * sqrt(errors) ? NB_CLASSIFIER_RBF
                                                            : NB_CLASSIFIER_BAYES;
}
