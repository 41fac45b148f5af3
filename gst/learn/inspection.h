/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting a model that inspects parts, and scoring each part by a model that has not seen it. */
#pragma once

#include "learn/fit.h"

/* The numbers of peaks that parts are scored by. The first is the default. */
#define NB_N_PEAK_CHOICES 3
NB_API extern const guint nb_peak_choices[NB_N_PEAK_CHOICES];

/* A frame or region among the examples. */
typedef struct NbSpecimen {
    gsize first, n; /* Its samples. */
    guint fold;
    guint picture; /* Its regions share this. If it is bad, only their highest score counts. */
    gboolean bad;
    gboolean copy;                   /* An altered one, in its original's fold. */
    gboolean taught;                 /* A bad part with no mask is only scored. */
    float scores[NB_N_PEAK_CHOICES]; /* When it was held out. */
} NbSpecimen;

/* Fits a model of several classes. */
typedef NbModel *NbFitFunc(const NbDataset *dataset, gconstpointer data, GError **error);

/* It borrows all. */
typedef struct NbInspection {
    const NbDataset *dataset;
    GArray *specimens;
    guint good;     /* A class. */
    gboolean quick; /* Smaller models and fewer folds, to compare recipes by. */
    NbEngine *engine;
    NbFitFunc *fit; /* NULL: nearest. */
    gconstpointer data;
} NbInspection;

/* The dataset's runs of one group, as good parts in one fold. */
NB_API GArray *nb_specimens_new(const NbDataset *dataset);

/* Sets the specimens' scores. If all good ones are in one fold, they are dealt out anew; a single
 * one is cut into five for that. */
NB_API gboolean nb_inspection_hold_out(const NbInspection *inspection, GError **error);

/* From all folds, with a threshold of 1. */
NB_API NbModel *nb_inspection_fit(const NbInspection *inspection, GError **error);

/* The scores of one kind of specimen, as an ascending array of float. */
NB_API GArray *nb_specimen_scores(const GArray *specimens, gboolean bad, gboolean copy,
                                  guint choice);

/* The lowest threshold that allows for drift if these held-out scores are of a still scene;
 * otherwise 0. */
NB_API float nb_least_threshold(const NbModel *model, const GArray *good);

/* From specimens that were held out. `choice` is a place in nb_peak_choices. */
NB_API void nb_inspection_set_alarm(NbModel *model, const GArray *specimens, guint choice,
                                    double false_alarms);
