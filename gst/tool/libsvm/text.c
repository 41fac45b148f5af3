/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes the lines, numbers and index:value pairs of LIBSVM's files. */
#include "tool/libsvm/text.h"

#include "base/resources.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PIECE_BYTES (256 << 10)
#define MAX_LINE_BYTES (16 << 20)
#define MAX_QUOTED_BYTES 40
#define SPACE " \t"
/* So many digits, and their power of ten, are exact in a double. */
#define EXACT_DIGITS 15
/* Smaller allocations are not worth a look at the memory that is left. */
#define LARGE_BYTES (64 << 20)

static inline gboolean is_space(char c)
{
    return c == ' ' || c == '\t';
}

static inline gboolean is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline const char *skip_space(const char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

void nb_libsvm_skip_word(const char **text)
{
    *text = skip_space(*text + strcspn(*text, SPACE));
}

static gboolean refuse_word(const char *word, const char *what, const char *why, GError **error)
{
    g_autofree char *valid =
        g_utf8_make_valid(word, (gssize)MIN(strcspn(word, SPACE), MAX_QUOTED_BYTES));

    return nb_fail(error, NB_ERROR_INVALID, "%s is \"%s\", %s", what, valid, why);
}

static gboolean read_any_number(const char **text, const char *what, double *number, GError **error)
{
    char *end;

    *number = g_ascii_strtod(*text, &end);
    if (*end == ',')
        return refuse_word(*text, what, "not one number with a decimal point", error);
    if (end == *text || (*end && !is_space(*end)) || isnan(*number))
        return refuse_word(*text, what, "not a number", error);
    if (isinf((float)*number))
        return refuse_word(*text, what, "too large for a float", error);
    *text = skip_space(end);
    return TRUE;
}

/* Plain decimals, which are nearly all, take a tenth of strtod()'s time and give its result. */
static inline gboolean read_number(const char **text, const char *what, double *number,
                                   GError **error)
{
    static const double tens[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const gboolean negative = **text == '-';
    const char *c = *text + negative;
    guint64 digits = 0;
    guint n_whole = 0, n_decimals = 0;

    for (; is_digit(*c); c++, n_whole++)
        digits = digits * 10 + (*c - '0');
    if (*c == '.') {
        for (c++; is_digit(*c); c++, n_decimals++)
            digits = digits * 10 + (*c - '0');
    }
    if (n_whole == 0 || n_whole + n_decimals > EXACT_DIGITS || (*c && !is_space(*c)))
        return read_any_number(text, what, number, error);
    *number = (double)(gint64)digits / (negative ? -tens[n_decimals] : tens[n_decimals]);
    *text = skip_space(c);
    return TRUE;
}

gboolean nb_libsvm_read_number(const char **text, const char *what, double *number, GError **error)
{
    return read_number(text, what, number, error);
}

static gboolean resize(NbVectors *rows, gsize capacity, guint stride, GError **error)
{
    const guint64 bytes = (guint64)capacity * stride * sizeof(float);
    float *values = NULL;

    if (bytes < LARGE_BYTES || bytes <= nb_memory_available())
        values = g_try_realloc(rows->values, bytes);
    if (!values)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "%" G_GSIZE_FORMAT " samples of %u features are too many for the memory",
                       rows->n_rows + 1, stride - 1);
    /* The row being read moves too. */
    for (gsize r = rows->n_rows + 1; stride != rows->stride && r-- > 0;) {
        memmove(values + r * stride, values + r * rows->stride, rows->stride * sizeof(float));
        memset(values + r * stride + rows->stride, 0, (stride - rows->stride) * sizeof(float));
    }
    rows->values = values;
    rows->capacity = capacity;
    rows->stride = stride;
    return TRUE;
}

static gboolean admit_index(NbVectors *rows, guint index, GError **error)
{
    rows->from_zero |= index == 0;
    rows->highest = MAX(rows->highest, index);
    if (rows->highest + rows->from_zero > NB_MAX_FEATURES)
        return nb_fail(error, NB_ERROR_LIMIT, "an index is past the limit of %d features",
                       NB_MAX_FEATURES);
    return index < rows->stride || resize(rows, rows->capacity, index + 1 + index / 16, error);
}

static gboolean read_pair(NbVectors *rows, const char **text, GError **error)
{
    const char *c = *text;
    guint index = 0;
    double value;

    for (; is_digit(*c); c++)
        index = MIN(index * 10 + (*c - '0'), NB_MAX_FEATURES + 1);
    if (G_UNLIKELY(c == *text || *c != ':')) {
        if (!g_str_has_prefix(*text, "qid:"))
            return refuse_word(*text, "a feature", "not index:value", error);
        nb_libsvm_skip_word(text);
        return TRUE;
    }
    if (G_UNLIKELY(index == 0 || index > rows->highest) && !admit_index(rows, index, error))
        return FALSE;
    if (rows->seen[index] > rows->n_rows)
        return nb_fail(error, NB_ERROR_INVALID, "index %u comes twice", index);
    rows->seen[index] = rows->n_rows + 1;
    *text = skip_space(c + 1);
    if (!read_number(text, "a value", &value, error))
        return FALSE;
    rows->values[rows->n_rows * rows->stride + index] = (float)value;
    return TRUE;
}

gboolean nb_vectors_append(NbVectors *rows, const char *pairs, GError **error)
{
    if (!rows->seen)
        rows->seen = g_new0(gsize, NB_MAX_FEATURES + 1);
    if (rows->n_rows == rows->capacity &&
        !resize(rows, rows->capacity + rows->capacity / 4 + 16, MAX(rows->stride, 2), error))
        return FALSE;
    memset(rows->values + rows->n_rows * rows->stride, 0, rows->stride * sizeof(float));
    while (*pairs) {
        if (!read_pair(rows, &pairs, error))
            return FALSE;
    }
    rows->n_rows++;
    return TRUE;
}

float *nb_vectors_steal(NbVectors *rows, guint *width)
{
    const guint first = rows->from_zero ? 0 : 1;

    *width = MAX(rows->highest + 1 - first, 1);
    for (gsize r = 0; r < rows->n_rows; r++)
        memmove(rows->values + r * *width, rows->values + r * rows->stride + first,
                *width * sizeof(float));
    return g_realloc_n(g_steal_pointer(&rows->values), rows->n_rows * *width, sizeof(float));
}

void nb_vectors_clear(NbVectors *rows)
{
    g_free(rows->values);
    g_free(rows->seen);
}

void nb_libsvm_write_number(GString *out, const char *before, float number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(text, sizeof text, "%.6g", number);
    if ((float)g_ascii_strtod(text, NULL) != number)
        g_ascii_formatd(text, sizeof text, "%.9g", number);
    g_string_append(out, before);
    g_string_append(out, text);
}

void nb_libsvm_write_row(GString *out, const float *values, guint width, gboolean from_zero)
{
    char index[16];

    for (guint i = 0; i < width; i++) {
        if (values[i] != 0) {
            g_snprintf(index, sizeof index, " %u:", from_zero ? i : i + 1);
            nb_libsvm_write_number(out, index, values[i]);
        }
    }
    g_string_append_c(out, '\n');
}

/* Lines */

struct NbLines {
    char *path;
    FILE *file;
    const char *encoding; /* NULL where bytes are taken as they are. */
    GString *undecoded, *buffer;
    gsize start; /* Of what has not been returned. */
    guint64 number;
    gboolean cut_short;
};

static gboolean read_piece(NbLines *lines, gsize size, GError **error)
{
    g_string_erase(lines->buffer, 0, (gssize)lines->start);
    lines->start = 0;
    GString *bytes = lines->encoding ? lines->undecoded : lines->buffer;
    const gsize kept = bytes->len;

    g_string_set_size(bytes, kept + size);
    g_string_truncate(bytes, kept + fread(bytes->str + kept, 1, size, lines->file));
    if (ferror(lines->file))
        return nb_fail(error, NB_ERROR_FAILED, "%s: %s", lines->path, g_strerror(errno));
    if (!lines->encoding)
        return TRUE;
    gsize n_read, n_written;
    g_autofree char *text = g_convert(bytes->str, (gssize)bytes->len, "UTF-8", lines->encoding,
                                      &n_read, &n_written, NULL);

    if (!text || (feof(lines->file) && n_read < bytes->len))
        return nb_fail(error, NB_ERROR_INVALID, "%s: its UTF-16 has a broken character",
                       lines->path);
    g_string_append_len(lines->buffer, text, (gssize)n_written);
    g_string_erase(bytes, 0, (gssize)n_read);
    return TRUE;
}

/* nb_text_load() would hold the whole file. Only ASCII matters here, which is the same in UTF-8 and
 * in any code page, so only what is marked as UTF-16 is converted. */
NbLines *nb_lines_open(const char *path, GError **error)
{
    g_autoptr(NbLines) lines = g_new0(NbLines, 1);

    lines->path = g_strdup(path);
    lines->undecoded = g_string_new(NULL);
    lines->buffer = g_string_new(NULL);
    lines->file = fopen(path, "rbe");
    if (!lines->file)
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "%s: %s", path, g_strerror(errno));
    if (!lines->file || !read_piece(lines, 2, error))
        return NULL;
    lines->encoding = g_str_equal(lines->buffer->str, "\xFF\xFE")   ? "UTF-16LE"
                      : g_str_equal(lines->buffer->str, "\xFE\xFF") ? "UTF-16BE"
                                                                    : NULL;
    lines->start = lines->encoding ? 2 : 0;
    return g_steal_pointer(&lines);
}

void nb_lines_free(NbLines *lines)
{
    g_clear_pointer(&lines->file, fclose);
    g_string_free(lines->undecoded, TRUE);
    g_string_free(lines->buffer, TRUE);
    g_free(lines->path);
    g_free(lines);
}

gboolean nb_lines_cut_short(const NbLines *lines)
{
    return lines->cut_short;
}

gboolean nb_lines_blame(const NbLines *lines, GError **error)
{
    g_prefix_error(error, "%s:%" G_GUINT64_FORMAT ": ", lines->path, lines->number);
    return FALSE;
}

static char *next_raw_line(NbLines *lines, GError **error)
{
    lines->number++;
    for (;;) {
        char *line = lines->buffer->str + lines->start;
        const gsize left = lines->buffer->len - lines->start, length = strcspn(line, "\r\n");

        if (length > MAX_LINE_BYTES || (length < left && line[length] == '\0')) {
            g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "this is not LIBSVM's text: %s",
                        length > MAX_LINE_BYTES
                            ? "the line is over 16 MiB long"
                            : "it is binary, or UTF-16 without a byte-order mark");
            nb_lines_blame(lines, error);
            return NULL;
        }
        /* A line end may be two bytes long. */
        if (length + 2 <= left || feof(lines->file)) {
            lines->cut_short = length == left && left > 0;
            lines->start += MIN(length + 1 + (strncmp(line + length, "\r\n", 2) == 0), left);
            line[length] = '\0';
            return left > 0 ? line : NULL;
        }
        if (!read_piece(lines, PIECE_BYTES, error))
            return NULL;
    }
}

const char *nb_lines_next(NbLines *lines, GError **error)
{
    char *line;

    while ((line = next_raw_line(lines, error))) {
        *strchrnul(line, '#') = '\0';
        if (g_str_has_prefix(line, "\uFEFF"))
            line += strlen("\uFEFF");
        line += strspn(line, SPACE);
        /* DOS ends a file with Ctrl-Z. */
        if (*line && *line != '\x1a')
            return line;
    }
    return NULL;
}
