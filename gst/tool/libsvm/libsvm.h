/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LIBSVM's data files and model files.
 *
 * Data: a line a sample, with a whole-number label and then index:value pairs; absent means 0. Also
 * read: any line ends, tabs, "+1", comments, blank lines, a byte-order mark, UTF-16 with one,
 * "qid:", unsorted indices, and indices from 0, which a file shows by having one. */
#pragma once

#include "model/dataset.h"
#include "model/model.h"

/* Whether `path` is a regular file that begins like LIBSVM data, or is named *.libsvm. Reads only
 * its start. */
gboolean nb_libsvm_detect(const char *path);

/* Reads samples into a dataset with no feature sets, as wide as the highest index. Each sample is
 * its own group, and classes are named by their number ("+1" is "1") in the order first seen.
 * Without `labelled`, labels may be anything or missing, and the dataset has no classes. Errors
 * name the file and line. */
NbDataset *nb_libsvm_load(const char *path, gboolean labelled, GError **error);

/* Makes samples with no feature sets fit a model: afterwards both have the same recipe and number
 * of features, and numbers that nb_libsvm_save() wrote in place of class names are names again.
 * LIBSVM counts features that its model never saw in the distance, so for a plain rbf model this
 * may replace the caller's reference `*model` by one to a wider copy. */
gboolean nb_libsvm_match(NbDataset *dataset, NbModel **model, GError **error);

/* Fills labels[class] with the number that stands for each class in the files written here: its
 * name if all names are whole numbers, which gives TRUE; otherwise its index. */
gboolean nb_libsvm_labels(char *const *classes, guint n_classes, int *labels);

/* Replaces `path` whole, or leaves it as it was. Values read back exactly. */
gboolean nb_libsvm_save(const NbDataset *dataset, const char *path, GError **error);

/* Reads a C-SVC model with the RBF kernel, and refuses any other by name. */
NbModel *nb_libsvm_model_load(const char *path, GError **error);

/* Writes a one-against-one rbf model. The file cannot carry a transform: its vectors are in the
 * model's axes. Replaces `path` whole, or leaves it as it was. */
gboolean nb_libsvm_model_save(const NbModel *model, const char *path, GError **error);
