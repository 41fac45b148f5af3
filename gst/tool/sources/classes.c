/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the classes file: a list of names, a labelmap.txt, or a table with a header. */
#include "tool/sources/classes.h"

#include "base/csv.h"
#include "base/text.h"
#include "model/names.h"

#include <math.h>
#include <string.h>

#define NAME_COLUMN "name|class name|class|label"
#define VALUE_COLUMN "value|index|id|class id"
#define MAX_LINES 65536 /* As many as a 16-bit mask has values. */

static const char *const colour_columns[] = {"r|red", "g|green", "b|blue"};

/* First lines that head a list, and those that might as well be its first class. */
static const char *const headings[] = {
    "name", "names", "class", "classes", "class name", "class names", "class_name", "labels", NULL};
static const char *const doubtful_headings[] = {"label", NULL};

typedef struct Builder {
    const char *path;
    GPtrArray *names;
    GArray *lines;
    gboolean coloured;
} Builder;

typedef struct Line {
    char *text;
    guint number;
} Line;

/* Says that mask value `value` is `name`; values that are left out stay unlabelled. */
static gboolean set_line(Builder *builder, guint value, const char *name, guint32 colour,
                         guint number, GError **error)
{
    const NbClassLine gap = {NB_UNLABELLED, NB_NO_COLOUR};
    guint label = NB_UNLABELLED;

    if (value >= MAX_LINES)
        return nb_fail(error, NB_ERROR_LIMIT, "%s:%u: past the limit of %d values in a mask",
                       builder->path, number, MAX_LINES);
    if (*name == '\0')
        return nb_fail(error, NB_ERROR_INVALID, "%s:%u: the name is empty; write - for unlabelled",
                       builder->path, number);
    if (!g_str_equal(name, "-") &&
        !g_ptr_array_find_with_equal_func(builder->names, name, g_str_equal, &label)) {
        if (builder->names->len == NB_MAX_CLASSES)
            return nb_fail(error, NB_ERROR_LIMIT, "%s:%u: past the limit of %d classes",
                           builder->path, number, NB_MAX_CLASSES);
        if (!nb_check_class_name(name, error)) {
            g_prefix_error(error, "%s:%u: ", builder->path, number);
            return FALSE;
        }
        label = builder->names->len;
        g_ptr_array_add(builder->names, g_strdup(name));
    }
    while (builder->lines->len <= value)
        g_array_append_val(builder->lines, gap);
    NbClassLine *line = &g_array_index(builder->lines, NbClassLine, value);

    if (line->label != NB_UNLABELLED)
        return nb_fail(error, NB_ERROR_INVALID, "%s:%u: the value %u is listed twice",
                       builder->path, number, value);
    *line = (NbClassLine){label, colour};
    return TRUE;
}

static gboolean is_table_header(const NbCsv *csv)
{
    return nb_csv_n_columns(csv) > 1 && nb_csv_column(csv, NAME_COLUMN) >= 0;
}

static gboolean read_whole_number(const NbCsv *csv, const char *column, guint most, guint *value,
                                  GError **error)
{
    g_autofree char *what = g_strndup(column, strcspn(column, "|"));
    const char *text = nb_csv_field(csv, nb_csv_column(csv, column));
    double number;

    if (!nb_csv_parse_number(csv, what, text, &number, error))
        return FALSE;
    if (number < 0 || number > most || number != floor(number))
        return nb_csv_fail(csv, error, "%s is %s, not a whole number from 0 to %u", what, text,
                           most);
    *value = (guint)number;
    return TRUE;
}

static gboolean read_table(Builder *builder, NbCsv *csv, GError **error)
{
    const gboolean numbered = nb_csv_column(csv, VALUE_COLUMN) != NB_CSV_MISSING;
    GError *failure = NULL;

    builder->coloured = nb_csv_column(csv, colour_columns[0]) != NB_CSV_MISSING;
    while (nb_csv_next(csv, &failure)) {
        guint value = builder->lines->len, part;
        guint32 colour = builder->coloured ? 0 : NB_NO_COLOUR;

        if (numbered && !read_whole_number(csv, VALUE_COLUMN, MAX_LINES - 1, &value, error))
            return FALSE;
        for (guint i = 0; builder->coloured && i < G_N_ELEMENTS(colour_columns); i++) {
            if (!read_whole_number(csv, colour_columns[i], 255, &part, error))
                return FALSE;
            colour = colour << 8 | part;
        }
        if (!set_line(builder, value, nb_csv_field(csv, nb_csv_column(csv, NAME_COLUMN)), colour,
                      nb_csv_line(csv), error))
            return FALSE;
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

/* Takes off what a spreadsheet adds to a lone column: empty cells behind it, and quotes. */
static char *unwrap(char *text)
{
    gsize length = strlen(nb_text_strip(text));

    while (length > 0 && strchr(",;\t ", text[length - 1]))
        text[--length] = '\0';
    if (length < 2 || text[0] != '"' || text[length - 1] != '"')
        return text;
    char *out = text;

    for (const char *in = text + 1; in < text + length - 1; in++) {
        *out++ = *in;
        in += in[0] == '"' && in[1] == '"';
    }
    *out = '\0';
    return nb_text_strip(text);
}

/* The lines that say something, as pointers into `text`, which is cut up. */
static GArray *split_lines(char *text)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));

    for (guint number = 1; text && lines->len <= MAX_LINES; number++) {
        const Line line = {unwrap(strsep(&text, "\n")), number};
        const gboolean comment =
            line.text[0] == '#' && (line.text[1] == '\0' || line.text[1] == ' ');

        if (*line.text && !comment && !g_str_has_prefix(line.text, "```"))
            g_array_append_val(lines, line);
    }
    return lines;
}

/* Reads "r,g,b" up to the end of the line or a further colon. */
static guint32 parse_colour(const char *text)
{
    guint32 colour = 0;

    for (guint i = 0; i < 3; i++) {
        char *end;

        text += strspn(text, i ? ",;\t " : " ");
        const guint64 part = g_ascii_strtoull(text, &end, 10);

        if (!g_ascii_isdigit(*text) || part > 255)
            return NB_NO_COLOUR;
        colour = colour << 8 | (guint32)part;
        text = end;
    }
    text += strspn(text, " ");
    return *text == '\0' || *text == ':' ? colour : NB_NO_COLOUR;
}

/* The colon between a name, which may have colons itself, and its colour; NULL if there is none. */
static char *find_colour(const char *text)
{
    char *colon = strchr(text, ':');

    while (colon && parse_colour(colon + 1) == NB_NO_COLOUR)
        colon = strchr(colon + 1, ':');
    return colon;
}

static gboolean read_labelmap(Builder *builder, const Line *lines, guint n_lines, GError **error)
{
    builder->coloured = TRUE;
    for (guint i = 0; i < n_lines; i++) {
        char *text = lines[i].text, *colon = find_colour(text);
        const guint32 colour = colon ? parse_colour(colon + 1) : NB_NO_COLOUR;

        if (colon) {
            *colon = '\0';
        } else if (!g_str_equal(text, "-")) {
            /* Above the first colour, whatever does not look like a mistyped one is a title. */
            if (builder->lines->len == 0 && !(strchr(text, ':') && strchr(text, ',')))
                continue;
            return nb_fail(error, NB_ERROR_INVALID,
                           "%s:%u: \"%s\" is not name:r,g,b with each from 0 to 255, as other "
                           "lines are",
                           builder->path, lines[i].number, text);
        }
        if (!set_line(builder, builder->lines->len, unwrap(text), colour, lines[i].number, error))
            return FALSE;
    }
    return TRUE;
}

/* What follows the number in "3 road", "3: road" or "3,road"; NULL if it is not `number`. */
static char *skip_number(char *text, guint number)
{
    char *end;

    if (!g_ascii_isdigit(*text) || g_ascii_strtoull(text, &end, 10) != number)
        return NULL;
    const gsize gap = strspn(end, " \t,;:=");

    return gap > 0 && end[gap] ? end + gap : NULL;
}

/* How many lines come before the first class: a wrong guess would shift every label, so a doubtful
 * case is an error, and -1. */
static int count_title_lines(const Builder *builder, const Line *lines, guint n_lines,
                             GError **error)
{
    guint n = 0;

    while (n < n_lines && g_str_has_suffix(lines[n].text, ":"))
        n++;
    for (guint i = 0; i < MIN(n_lines, 3); i++) {
        g_autofree char *lower = g_ascii_strdown(lines[i].text, -1);
        const gboolean starts_block = i == 0 || lines[i].number > lines[i - 1].number + 1;

        if (starts_block && g_strv_contains(headings, lower))
            return (int)i + 1;
    }
    if (n > 0 || n_lines < 2)
        return (int)n;
    g_autofree char *first = g_ascii_strdown(lines[0].text, -1);
    const gboolean set_apart = n_lines > 2 && lines[1].number > lines[0].number + 1 &&
                               lines[2].number == lines[1].number + 1;

    if (!g_strv_contains(doubtful_headings, first) && !(set_apart && strchr(first, ' ')))
        return 0;
    g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                "%s:%u: \"%s\" may be a title or the first class; put \"# \" before a title, or a "
                "line \"name\" above the first class",
                builder->path, lines[0].number, lines[0].text);
    return -1;
}

static gboolean read_names(Builder *builder, const Line *lines, guint n_lines, GError **error)
{
    const int n_titles = count_title_lines(builder, lines, n_lines, error);

    if (n_titles < 0)
        return FALSE;
    lines += n_titles;
    n_lines -= n_titles;
    gboolean numbered = n_lines > 1;

    for (guint i = 0; i < n_lines; i++)
        numbered &= skip_number(lines[i].text, i) != NULL;
    for (guint i = 0; i < n_lines; i++) {
        const char *name = numbered ? unwrap(skip_number(lines[i].text, i)) : lines[i].text;

        if (!set_line(builder, i, name, NB_NO_COLOUR, lines[i].number, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_list(Builder *builder, const char *text, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GArray) array = split_lines(copy);
    const Line *lines = (const Line *)array->data;

    for (guint i = 0; i < array->len; i++) {
        if (find_colour(lines[i].text) || g_str_has_suffix(lines[i].text, "::"))
            return read_labelmap(builder, lines, array->len, error);
    }
    return array->len == 0 || read_names(builder, lines, array->len, error);
}

static gboolean check_colours(const Builder *builder, GError **error)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < builder->lines->len; i++) {
        const NbClassLine *line = &g_array_index(builder->lines, NbClassLine, i);
        gpointer key = GUINT_TO_POINTER(line->colour), other;

        if (line->colour == NB_NO_COLOUR)
            continue;
        if (g_hash_table_lookup_extended(labels, key, NULL, &other) &&
            GPOINTER_TO_UINT(other) != line->label)
            return nb_fail(error, NB_ERROR_INVALID, "%s: two classes have the colour %u,%u,%u",
                           builder->path, line->colour >> 16, line->colour >> 8 & 255,
                           line->colour & 255);
        g_hash_table_insert(labels, key, GUINT_TO_POINTER(line->label));
    }
    return TRUE;
}

NbClasses *nb_classes_parse(const char *text, const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(NbClassLine));
    g_autoptr(NbCsv) csv = nb_csv_new(text, path, is_table_header);
    Builder builder = {path, names, lines, FALSE};

    if (!(csv ? read_table(&builder, csv, error) : read_list(&builder, text, error)) ||
        !check_colours(&builder, error))
        return NULL;
    if (names->len == 0) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "%s: no class is named; write one a line",
                    path);
        return NULL;
    }
    NbClasses *classes = g_new0(NbClasses, 1);

    classes->n_names = names->len;
    classes->n_lines = lines->len;
    classes->coloured = builder.coloured;
    g_ptr_array_add(names, NULL);
    classes->names = (GStrv)g_ptr_array_steal(names, NULL);
    classes->lines = g_array_steal(lines, NULL);
    return classes;
}

NbClasses *nb_classes_load(const char *path, GError **error)
{
    g_autofree char *text = nb_text_load(path, error);

    return text ? nb_classes_parse(text, path, error) : NULL;
}

void nb_classes_free(NbClasses *classes)
{
    if (!classes)
        return;
    g_strfreev(classes->names);
    g_free(classes->lines);
    g_free(classes);
}
