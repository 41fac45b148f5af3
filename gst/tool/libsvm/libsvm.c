/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LIBSVM's data files as datasets, made to fit a model: each knows only the indices that its own
 * file had. */
#include "tool/libsvm/libsvm.h"

#include "base/save.h"
#include "tool/libsvm/text.h"

#include <math.h>
#include <string.h>

#define LABEL_BYTES 16

static gboolean starts_with_pair(const char *text)
{
    return text[strcspn(text, " \t:")] == ':';
}

gboolean nb_libsvm_detect(const char *path)
{
    g_autoptr(NbLines) lines = NULL;
    const char *line;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return FALSE;
    if (g_str_has_suffix(path, ".libsvm"))
        return TRUE;
    lines = nb_lines_open(path, NULL);
    /* A sample that is all zeros has a label alone, and proves nothing. */
    while (lines && (line = nb_lines_next(lines, NULL))) {
        if (!starts_with_pair(line)) {
            if (!strchr("+-0123456789", *line))
                return FALSE;
            nb_libsvm_skip_word(&line);
        }
        if (*line)
            return g_str_has_prefix(line, "qid:") ||
                   g_regex_match_simple("^[0-9]+:[^:]*([ \t]|$)", line, G_REGEX_RAW, 0);
    }
    return FALSE;
}

static int read_label(NbDataset *dataset, const char **line, GError **error)
{
    char name[LABEL_BYTES];
    double number;

    if (starts_with_pair(*line)) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "the line starts with no label");
        return -1;
    }
    if (!nb_libsvm_read_number(line, "the label", &number, error))
        return -1;
    if (number != rint(number) || fabs(number) > G_MAXINT) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "the label is %g, but a class is a whole number of 32 bits", number);
        return -1;
    }
    g_snprintf(name, sizeof name, "%d", (int)number);
    return nb_dataset_add_class(dataset, name, error);
}

static gboolean read_sample(NbDataset *dataset, GByteArray *labels, NbVectors *rows,
                            const char *line, gboolean labelled, GError **error)
{
    int label = 0;

    if (labelled)
        label = read_label(dataset, &line, error);
    else if (!starts_with_pair(line))
        nb_libsvm_skip_word(&line);
    if (label < 0)
        return FALSE;
    g_byte_array_append(labels, &(guint8){label}, 1);
    return nb_vectors_append(rows, line, error);
}

NbDataset *nb_libsvm_load(const char *path, gboolean labelled, GError **error)
{
    g_autoptr(NbDataset) dataset = nb_dataset_new(NULL, 0);
    g_autoptr(GByteArray) labels = g_byte_array_new();
    g_autoptr(NbLines) lines = nb_lines_open(path, error);
    g_autoptr(GError) failure = NULL;
    g_auto(NbVectors) rows = {0};
    const char *line;

    if (!lines)
        return NULL;
    while (!failure && (line = nb_lines_next(lines, &failure))) {
        if (!read_sample(dataset, labels, &rows, line, labelled, &failure))
            nb_lines_blame(lines, &failure);
    }
    if (!failure && rows.n_rows == 0)
        g_set_error(&failure, NB_ERROR, NB_ERROR_INVALID, "%s: the file has no samples", path);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }

    dataset->recipe.from_zero = rows.from_zero;
    dataset->n_samples = dataset->capacity = rows.n_rows;
    dataset->features = nb_vectors_steal(&rows, &dataset->n_features);
    dataset->labels = g_byte_array_steal(labels, NULL);
    dataset->augmented = g_new0(guint8, dataset->n_samples);
    dataset->groups = g_new(guint32, dataset->n_samples);
    for (gsize i = 0; i < dataset->n_samples; i++)
        dataset->groups[i] = i;
    return g_steal_pointer(&dataset);
}

gboolean nb_libsvm_labels(char *const *classes, guint n_classes, int *labels)
{
    gboolean numbers = TRUE;

    for (guint c = 0; c < n_classes && numbers; c++) {
        char name[LABEL_BYTES];

        labels[c] = (int)g_ascii_strtoll(classes[c], NULL, 10);
        g_snprintf(name, sizeof name, "%d", labels[c]);
        numbers = g_str_equal(name, classes[c]);
    }
    for (guint c = 0; c < n_classes && !numbers; c++)
        labels[c] = (int)c;
    return numbers;
}

gboolean nb_libsvm_save(const NbDataset *dataset, const char *path, GError **error)
{
    g_autoptr(NbSaver) saver = nb_saver_new(path, error);
    g_autoptr(GString) row = g_string_new(NULL);
    int labels[NB_MAX_CLASSES];

    if (!saver)
        return FALSE;
    nb_libsvm_labels(dataset->classes, dataset->n_classes, labels);
    for (gsize i = 0; i < dataset->n_samples; i++) {
        g_string_printf(row, "%d", dataset->n_classes ? labels[dataset->labels[i]] : 0);
        nb_libsvm_write_row(row, dataset->features + i * dataset->n_features, dataset->n_features,
                            dataset->recipe.from_zero);
        if (!nb_saver_write(saver, row->str, row->len))
            break;
    }
    return nb_saver_finish(saver, error);
}

/* Returns rows of `new_width`, moved right by `shift`: -1, 0 or 1. What does not fit is dropped,
 * but with `wrap` a first column that is moved out becomes the last. */
static float *move_columns(const float *rows, gsize n_rows, guint width, guint new_width, int shift,
                           gboolean wrap)
{
    float *moved = g_malloc0_n(n_rows, new_width * sizeof(float));
    const guint from = MAX(-shift, 0), to = MAX(shift, 0);
    const guint n_kept = MIN(width - from, new_width - to);

    for (gsize r = 0; r < n_rows; r++) {
        memcpy(moved + r * new_width + to, rows + r * width + from, n_kept * sizeof(float));
        if (wrap && from > 0)
            moved[(r + 1) * new_width - 1] = rows[r * width];
    }
    return moved;
}

static gboolean counts_unseen_features(const NbModel *model)
{
    return model->plain && model->classifier == NB_CLASSIFIER_RBF && !model->offset &&
           !model->matrix && model->mixture.n_gaussians == 0;
}

static NbModel *widen_model(const NbModel *model, guint width)
{
    const gsize k = model->n_classes, n_pairs = k * (k - 1) / 2;
    const NbRbf *rbf = &model->rbf;
    const gboolean dense = rbf->layer == NB_RBF_DENSE;
    NbModel *wide = nb_model_new();

#define COPY(array, n) ((array) ? g_memdup2(array, (n) * sizeof *(array)) : NULL)
    wide->name = g_strdup(model->name);
    wide->recipe = model->recipe;
    wide->n_classes = k;
    wide->classes = g_strdupv(model->classes);
    wide->class_samples = COPY(model->class_samples, k);
    wide->plain = TRUE;
    wide->n_features = wide->n_axes = width;
    wide->classifier = NB_CLASSIFIER_RBF;
    wide->sharpness = model->sharpness;
    wide->class_bias = COPY(model->class_bias, k);
    wide->rbf = *rbf;
    wide->rbf.centres = move_columns(rbf->centres, rbf->n_centres, model->n_axes, width, 0, FALSE);
    wide->rbf.weights = COPY(rbf->weights, rbf->n_centres * (dense ? k : k - 1));
    wide->rbf.biases = COPY(rbf->biases, dense ? k : n_pairs);
    wide->rbf.counts = COPY(rbf->counts, k);
    wide->rbf.slopes = COPY(rbf->slopes, n_pairs);
    wide->rbf.intercepts = COPY(rbf->intercepts, n_pairs);
    wide->rbf.ranks = COPY(rbf->ranks, k);
#undef COPY
    return wide;
}

/* A file that counts from 0 need not show it, so where the model's file and this one seem to
 * differ, their widths decide whether they do. */
static int column_shift(const NbDataset *dataset, const NbModel *model)
{
    if (model->recipe.from_zero && !dataset->recipe.from_zero)
        return dataset->n_features == model->n_features ? 0 : 1;
    if (!model->recipe.from_zero && dataset->recipe.from_zero)
        return dataset->n_features > model->n_features ? -1 : 0;
    return 0;
}

static void restore_names(NbDataset *dataset, const NbModel *model)
{
    int labels[NB_MAX_CLASSES];

    if (nb_libsvm_labels(model->classes, model->n_classes, labels))
        return;
    for (guint c = 0; c < dataset->n_classes; c++) {
        guint64 index;

        if (g_ascii_string_to_unsigned(dataset->classes[c], 10, 0, model->n_classes - 1, &index,
                                       NULL)) {
            g_free(dataset->classes[c]);
            dataset->classes[c] = g_strdup(model->classes[index]);
        }
    }
}

gboolean nb_libsvm_match(NbDataset *dataset, NbModel **model, GError **error)
{
    const int shift = column_shift(dataset, *model);
    const guint needed = dataset->n_features + MAX(shift, 0);

    if (needed > (*model)->n_features && (*model)->recipe.sets)
        return nb_fail(error, NB_ERROR_INVALID, "the samples have %u features, and the model %u",
                       needed, (*model)->n_features);
    if (needed > (*model)->n_features && counts_unseen_features(*model)) {
        g_autoptr(NbModel) narrow = *model;

        *model = widen_model(narrow, needed);
    }
    if (shift != 0 || dataset->n_features != (*model)->n_features) {
        g_autofree float *old = dataset->features;

        dataset->features =
            move_columns(old, dataset->capacity, dataset->n_features, (*model)->n_features, shift,
                         needed == (*model)->n_features);
        dataset->n_features = (*model)->n_features;
    }
    dataset->recipe = (*model)->recipe;
    restore_names(dataset, *model);
    return TRUE;
}
