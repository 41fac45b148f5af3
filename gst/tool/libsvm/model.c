/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LIBSVM's model files as models. */
#include "base/save.h"
#include "tool/libsvm/libsvm.h"
#include "tool/libsvm/text.h"

#include <math.h>
#include <string.h>

typedef enum Key {
    KEY_CLASSES,
    KEY_GAMMA,
    KEY_TOTAL,
    KEY_LABELS,
    KEY_COUNTS,
    KEY_RHO,
    KEY_PROB_A,
    KEY_PROB_B,
    N_KEYS,
} Key;

typedef enum Extent {
    ONE,
    EACH_CLASS,
    EACH_PAIR,
} Extent;

static const struct {
    const char *name;
    Extent extent;
    gboolean whole, optional;
} keys[N_KEYS] = {
    [KEY_CLASSES] = {"nr_class", ONE, TRUE, FALSE},
    [KEY_GAMMA] = {"gamma", ONE, FALSE, FALSE},
    [KEY_TOTAL] = {"total_sv", ONE, TRUE, FALSE},
    [KEY_LABELS] = {"label", EACH_CLASS, TRUE, FALSE},
    [KEY_COUNTS] = {"nr_sv", EACH_CLASS, TRUE, FALSE},
    [KEY_RHO] = {"rho", EACH_PAIR, FALSE, FALSE},
    [KEY_PROB_A] = {"probA", EACH_PAIR, FALSE, TRUE},
    [KEY_PROB_B] = {"probB", EACH_PAIR, FALSE, TRUE},
};

static const char *const kinds[][2] = {{"svm_type", "c_svc"}, {"kernel_type", "rbf"}};

typedef struct Header {
    GArray *numbers[N_KEYS]; /* of double; NULL if the key did not come */
    guint n_kinds;
} Header;

static void header_clear(Header *header)
{
    for (Key key = 0; key < N_KEYS; key++)
        g_clear_pointer(&header->numbers[key], g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Header, header_clear)

static double header_get(const Header *header, Key key, guint i)
{
    return g_array_index(header->numbers[key], double, i);
}

static char *take_word(const char **line)
{
    char *word = g_utf8_make_valid(*line, (gssize)MIN(strcspn(*line, " \t"), 40));

    nb_libsvm_skip_word(line);
    return word;
}

static gboolean read_numbers(Header *header, Key key, const char *line, GError **error)
{
    if (header->numbers[key])
        return nb_fail(error, NB_ERROR_INVALID, "%s comes twice", keys[key].name);
    header->numbers[key] = g_array_new(FALSE, FALSE, sizeof(double));
    while (*line) {
        double number;

        if (!nb_libsvm_read_number(&line, keys[key].name, &number, error))
            return FALSE;
        if (keys[key].whole && (number != rint(number) || fabs(number) > G_MAXINT))
            return nb_fail(error, NB_ERROR_INVALID, "%s is %g, not a whole number of 32 bits",
                           keys[key].name, number);
        g_array_append_val(header->numbers[key], number);
    }
    return TRUE;
}

static gboolean read_header_line(Header *header, const char *name, const char *rest, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *kind = g_str_equal(name, kinds[i][0]) ? take_word(&rest) : NULL;

        if (!kind)
            continue;
        if (!g_str_equal(kind, kinds[i][1]))
            return nb_fail(error, NB_ERROR_INVALID,
                           "%s is %s; only c_svc models with the rbf kernel can be read", name,
                           kind);
        header->n_kinds++;
        return TRUE;
    }
    for (Key key = 0; key < N_KEYS; key++) {
        if (g_str_equal(name, keys[key].name))
            return read_numbers(header, key, rest, error);
    }
    /* These belong to other kernels, and LIBSVM reads past them too. */
    if (g_str_equal(name, "degree") || g_str_equal(name, "coef0"))
        return TRUE;
    return nb_fail(error, NB_ERROR_INVALID, "\"%s\" is not a key of a LIBSVM model", name);
}

static gboolean check_header(const Header *header, GError **error)
{
    guint extents[] = {[ONE] = 1, [EACH_CLASS] = 0, [EACH_PAIR] = 0};
    double total = 0;

    if (header->n_kinds != G_N_ELEMENTS(kinds))
        return nb_fail(error, NB_ERROR_INVALID, "svm_type and kernel_type must each come once");
    for (Key key = 0; key < N_KEYS; key++) {
        const guint found = header->numbers[key] ? header->numbers[key]->len : 0;
        double k;

        if (found != extents[keys[key].extent] && (header->numbers[key] || !keys[key].optional))
            return nb_fail(error, NB_ERROR_INVALID, "%s has %u numbers instead of %u",
                           keys[key].name, found, extents[keys[key].extent]);
        k = header_get(header, KEY_CLASSES, 0);
        if (k < 2 || k > NB_MAX_CLASSES)
            return nb_fail(error, NB_ERROR_LIMIT, "nr_class is %g; the limits are 2 and %d classes",
                           k, NB_MAX_CLASSES);
        extents[EACH_CLASS] = (guint)k;
        extents[EACH_PAIR] = (guint)(k * (k - 1) / 2);
    }
    for (guint c = 0; c < extents[EACH_CLASS]; c++)
        total += header_get(header, KEY_COUNTS, c) >= 0 ? header_get(header, KEY_COUNTS, c) : NAN;
    if (total != header_get(header, KEY_TOTAL, 0) || total == 0)
        return nb_fail(error, NB_ERROR_INVALID, "nr_sv does not add up to a total_sv of 1 or more");
    return TRUE;
}

/* As nb_lines_next(), but the end of the file is an error. Absent features are 0, so only its line
 * end tells a whole vector from one that was cut between two words. */
static const char *need_line(NbLines *lines, const char *what, GError **error)
{
    GError *failure = NULL;
    const char *line = nb_lines_next(lines, &failure);

    if (line && !nb_lines_cut_short(lines))
        return line;
    if (!failure) {
        g_set_error(&failure, NB_ERROR, NB_ERROR_INVALID,
                    "the file is cut short: it ends before %s%s", what,
                    line ? "; if this line is whole, end it with a line break" : "");
        nb_lines_blame(lines, &failure);
    }
    g_propagate_error(error, failure);
    return NULL;
}

static gboolean read_header(NbLines *lines, Header *header, GError **error)
{
    const char *line;

    while ((line = need_line(lines, "its support vectors", error))) {
        g_autofree char *name = take_word(&line);

        if (g_str_equal(name, "SV"))
            return check_header(header, error) || nb_lines_blame(lines, error);
        if (!read_header_line(header, name, line, error))
            return nb_lines_blame(lines, error);
    }
    return FALSE;
}

static NbModel *model_from_header(const Header *header)
{
    const guint k = header->numbers[KEY_LABELS]->len, n_pairs = header->numbers[KEY_RHO]->len;
    const gboolean calibrated = header->numbers[KEY_PROB_A] && header->numbers[KEY_PROB_B];
    NbModel *model = nb_model_new();
    NbRbf *rbf = &model->rbf;

    model->plain = TRUE;
    model->classifier = NB_CLASSIFIER_RBF;
    model->n_classes = k;
    model->classes = g_new0(char *, k + 1);
    *rbf = (NbRbf){
        .layer = NB_RBF_VOTES,
        .n_centres = (guint)header_get(header, KEY_TOTAL, 0),
        .gamma = (float)header_get(header, KEY_GAMMA, 0),
        .counts = g_new(guint32, k),
        .biases = g_new(float, n_pairs),
        .slopes = g_new(float, n_pairs),
        .intercepts = g_new(float, n_pairs),
    };
    for (guint c = 0; c < k; c++) {
        model->classes[c] = g_strdup_printf("%d", (int)header_get(header, KEY_LABELS, c));
        rbf->counts[c] = (guint32)header_get(header, KEY_COUNTS, c);
    }
    for (guint p = 0; p < n_pairs; p++) {
        rbf->biases[p] = (float)-header_get(header, KEY_RHO, p);
        rbf->slopes[p] =
            calibrated ? (float)-header_get(header, KEY_PROB_A, p) : NB_UNCALIBRATED_SLOPE;
        rbf->intercepts[p] = calibrated ? (float)-header_get(header, KEY_PROB_B, p) : 0;
    }
    return model;
}

static gboolean read_vector(const char *line, guint n_weights, GArray *weights, NbVectors *rows,
                            GError **error)
{
    for (guint w = 0; w < n_weights; w++) {
        double weight;

        if (!nb_libsvm_read_number(&line, "a coefficient", &weight, error))
            return FALSE;
        g_array_append_vals(weights, &(float){(float)weight}, 1);
    }
    if (!nb_vectors_append(rows, line, error))
        return FALSE;
    if ((rows->n_rows * rows->highest + weights->len) * sizeof(float) > NB_MAX_MODEL_BYTES)
        return nb_fail(error, NB_ERROR_LIMIT, "the vectors are past the limit of 2 GiB a model");
    return TRUE;
}

/* The arrays grow with the lines that are there, whatever the header claims. */
static gboolean read_vectors(NbLines *lines, NbModel *model, GError **error)
{
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(float));
    g_auto(NbVectors) rows = {0};

    while (rows.n_rows < model->rbf.n_centres) {
        const char *line = need_line(lines, "its last vector does", error);

        if (!line)
            return FALSE;
        if (!read_vector(line, model->n_classes - 1, weights, &rows, error))
            return nb_lines_blame(lines, error);
    }
    if (nb_lines_next(lines, NULL)) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "there are more vectors than total_sv says");
        return nb_lines_blame(lines, error);
    }
    model->recipe.from_zero = rows.from_zero;
    model->rbf.centres = nb_vectors_steal(&rows, &model->n_features);
    model->rbf.weights = g_array_steal(weights, NULL);
    model->n_axes = model->n_features;
    return TRUE;
}

/* Moves the weights, biases and calibration of the pairs that the new class `a` is in. A pair whose
 * classes change places changes its sign. */
static void reorder_class(const NbRbf *old, gsize old_first, NbRbf *rbf, gsize first, guint a,
                          const guint32 *order, guint k)
{
    for (guint b = 0; b < k; b++) {
        const float sign = (a < b) == (order[a] < order[b]) ? 1 : -1;
        const guint column = nb_pair_column(a, b), old_column = nb_pair_column(order[a], order[b]);

        for (gsize i = 0; b != a && i < rbf->counts[a]; i++)
            rbf->weights[(first + i) * (k - 1) + column] =
                sign * old->weights[(old_first + i) * (k - 1) + old_column];
        if (a < b) {
            const guint p = nb_pair_index(a, b, k);
            const guint old_p = nb_pair_index(MIN(order[a], order[b]), MAX(order[a], order[b]), k);

            rbf->biases[p] = sign * old->biases[old_p];
            rbf->slopes[p] = old->slopes[old_p];
            rbf->intercepts[p] = sign * old->intercepts[old_p];
        }
    }
}

/* The machine alone, without transform or novelty, in which class c is what was class order[c];
 * those are its ranks. */
static NbModel *reorder(const NbModel *old, const guint32 *order)
{
    const gsize k = old->n_classes, n_pairs = k * (k - 1) / 2, width = old->n_axes;
    NbModel *model = nb_model_new();
    NbRbf *rbf = &model->rbf;
    gsize starts[NB_MAX_CLASSES + 1] = {0}, first = 0;

    model->recipe = old->recipe;
    model->plain = old->plain;
    model->classifier = NB_CLASSIFIER_RBF;
    model->n_features = model->n_axes = width;
    model->n_classes = k;
    model->classes = g_new0(char *, k + 1);
    *rbf = old->rbf;
    rbf->centres = g_new(float, rbf->n_centres *width);
    rbf->weights = g_new(float, rbf->n_centres *(k - 1));
    rbf->counts = g_new(guint32, k);
    rbf->ranks = g_memdup2(order, k * sizeof *order);
    rbf->biases = g_new(float, n_pairs);
    rbf->slopes = g_new(float, n_pairs);
    rbf->intercepts = g_new(float, n_pairs);
    for (guint c = 0; c < k; c++)
        starts[c + 1] = starts[c] + old->rbf.counts[c];
    for (guint c = 0; c < k; first += rbf->counts[c++]) {
        model->classes[c] = g_strdup(old->classes[order[c]]);
        rbf->counts[c] = old->rbf.counts[order[c]];
        memcpy(rbf->centres + first * width, old->rbf.centres + starts[order[c]] * width,
               rbf->counts[c] * width * sizeof(float));
        reorder_class(&old->rbf, starts[order[c]], rbf, first, c, order, k);
    }
    return model;
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer data)
{
    const NbModel *model = data;

    return strcmp(model->classes[*(const guint32 *)a], model->classes[*(const guint32 *)b]);
}

static int compare_ranks(gconstpointer a, gconstpointer b, gpointer data)
{
    const guint32 *ranks = ((const NbModel *)data)->rbf.ranks;

    return ranks ? (int)ranks[*(const guint32 *)a] - (int)ranks[*(const guint32 *)b] : 0;
}

/* LIBSVM has classes as first seen, and a model by name. Without ranks, the order stays. */
static NbModel *sort_classes(const NbModel *model, GCompareDataFunc compare)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint32));

    for (guint32 c = 0; c < model->n_classes; c++)
        g_array_append_val(order, c);
    g_array_sort_with_data(order, compare, (gpointer)model);
    return reorder(model, &g_array_index(order, guint32, 0));
}

NbModel *nb_libsvm_model_load(const char *path, GError **error)
{
    g_autoptr(NbLines) lines = nb_lines_open(path, error);
    g_autoptr(NbModel) as_read = NULL;
    g_autoptr(NbModel) model = NULL;
    g_auto(Header) header = {0};

    if (!lines || !read_header(lines, &header, error))
        return NULL;
    as_read = model_from_header(&header);
    if (!read_vectors(lines, as_read, error))
        return NULL;
    model = sort_classes(as_read, compare_names);
    if (!nb_model_check(model, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&model);
}

static void write_negated(GString *out, Key key, const float *numbers, guint n)
{
    g_string_append(out, keys[key].name);
    for (guint i = 0; i < n; i++)
        nb_libsvm_write_number(out, " ", -numbers[i]);
    g_string_append_c(out, '\n');
}

static void write_header(GString *out, const NbModel *model, const int *labels)
{
    const guint k = model->n_classes, n_pairs = k * (k - 1) / 2;
    const NbRbf *rbf = &model->rbf;

    nb_libsvm_write_number(out, "svm_type c_svc\nkernel_type rbf\ngamma ", rbf->gamma);
    g_string_append_printf(out, "\nnr_class %u\ntotal_sv %u\n", k, rbf->n_centres);
    write_negated(out, KEY_RHO, rbf->biases, n_pairs);
    g_string_append(out, "label");
    for (guint c = 0; c < k; c++)
        g_string_append_printf(out, " %d", labels[rbf->ranks[c]]);
    g_string_append_c(out, '\n');
    if (rbf->slopes[0] != NB_UNCALIBRATED_SLOPE) {
        write_negated(out, KEY_PROB_A, rbf->slopes, n_pairs);
        write_negated(out, KEY_PROB_B, rbf->intercepts, n_pairs);
    }
    g_string_append(out, "nr_sv");
    for (guint c = 0; c < k; c++)
        g_string_append_printf(out, " %u", rbf->counts[c]);
    g_string_append(out, "\nSV\n");
}

gboolean nb_libsvm_model_save(const NbModel *model, const char *path, GError **error)
{
    const gsize n_weights = model->n_classes - 1;
    g_autoptr(NbModel) ranked = NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    int labels[NB_MAX_CLASSES];

    if (model->classifier != NB_CLASSIFIER_RBF || model->rbf.layer == NB_RBF_DENSE)
        return nb_fail(error, NB_ERROR_INVALID,
                       "LIBSVM has no form for a %s; train with --classifier rbf and no --budget",
                       model->classifier == NB_CLASSIFIER_RBF ? "budget model"
                       : model->nearest.n_cells               ? "nearest model"
                                                              : "bayes model");
    g_autoptr(NbSaver) saver = nb_saver_new(path, error);

    if (!saver)
        return FALSE;
    ranked = sort_classes(model, compare_ranks);
    nb_libsvm_labels(model->classes, model->n_classes, labels);
    write_header(out, ranked, labels);
    for (gsize i = 0; nb_saver_write(saver, out->str, out->len) && i < ranked->rbf.n_centres; i++) {
        g_string_truncate(out, 0);
        for (gsize w = 0; w < n_weights; w++)
            nb_libsvm_write_number(out, w ? " " : "", ranked->rbf.weights[i * n_weights + w]);
        nb_libsvm_write_row(out, ranked->rbf.centres + i * ranked->n_axes, ranked->n_axes,
                            ranked->recipe.from_zero);
    }
    return nb_saver_finish(saver, error);
}
