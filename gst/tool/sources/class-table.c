/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the names, the mask values and the colours among the columns of a classes file. */
#include "tool/sources/class-table.h"

#include "base/csv.h"

#include <math.h>
#include <string.h>

#define OF_CLASS "(class|label|category|mask|pixel|gr[ae]y)?"
#define PART(names) "(colou?r|rgb)?(" names ")(value)?"

/* Each list has the surest first. */
static const char *const name_titles[] = {"name",  "(class|label|category)name", "class",
                                          "label", NB_CLASS_NAME_TITLE,          NULL};
static const char *const value_titles[] = {OF_CLASS "value",
                                           OF_CLASS "(index|idx)",
                                           OF_CLASS "id",
                                           OF_CLASS "(val|code|number|num|nr|no|level)|trainid",
                                           "class|label|category|pixel|gr[ae]y",
                                           NULL};
static const char *const part_titles[] = {PART("r|red|rot|rouge"), PART("g|green|gr.+n|vert"),
                                          PART("b|blue|blau|bleu")};
#define COLOUR_TITLE ".*(colou?r|rgb|bgr|hex|farbe|couleur).*"
#define MEASURE_TITLE                                                                              \
    ".*(count|weight|freq|area|pixels|images|samples|instances|share|total|alpha|opacity).*|a|n"

typedef enum Kind {
    KIND_OTHER, /* Empty, or taken. */
    KIND_TEXT,
    KIND_NUMBER,
    KIND_COLOUR,
} Kind;

static void clear_row(gpointer data)
{
    g_strfreev(((NbClassRow *)data)->cells);
}

NbClassTable nb_class_table_new(const char *path)
{
    const NbClassTable table = {path, g_ptr_array_new_with_free_func(g_free),
                                g_array_new(FALSE, FALSE, sizeof(NbClassRow))};

    g_array_set_clear_func(table.rows, clear_row);
    return table;
}

void nb_class_table_clear(NbClassTable *table)
{
    g_clear_pointer(&table->titles, g_ptr_array_unref);
    g_clear_pointer(&table->rows, g_array_unref);
}

gboolean nb_class_table_add(NbClassTable *table, guint line, GStrv cells, GError **error)
{
    g_array_append_vals(table->rows, &(NbClassRow){line, cells}, 1);
    return table->rows->len <= NB_MAX_MASK_VALUES ||
           nb_fail(error, NB_ERROR_LIMIT, "%s:%u: past the limit of %d values in a mask",
                   table->path, line, NB_MAX_MASK_VALUES);
}

const char *nb_class_table_title(const NbClassTable *table, int column)
{
    return column >= 0 && column < (int)table->titles->len ? table->titles->pdata[column] : "";
}

const char *nb_class_table_cell(const NbClassTable *table, guint row, int column)
{
    char **cells = g_array_index(table->rows, NbClassRow, row).cells;

    return column >= 0 && column < (int)g_strv_length(cells) ? cells[column] : "";
}

gboolean nb_class_parse_number(const char *text, gint64 *number)
{
    char *end;

    *number = g_ascii_strtoll(text, &end, 10);
    if (end == text)
        return FALSE;
    /* As a spreadsheet may write it. */
    if (strstr(end, "E+")) {
        const double value = g_ascii_strtod(text, &end);

        *number = fabs(value) <= G_MAXINT ? (gint64)value : 0;
        return *end == '\0' && (double)*number == value;
    }
    /* Three zeros may be thousands. */
    if ((*end == '.' || *end == ',') && strspn(end + 1, "0") % 3 != 0)
        end += 1 + strspn(end + 1, "0");
    return *end == '\0';
}

static guint32 parse_hex(const char *digits)
{
    const gsize n = strspn(digits, "0123456789abcdefABCDEF");
    guint32 colour = 0;

    if (digits[n] || (n != 3 && n != 6 && n != 8))
        return NB_NO_COLOUR;
    for (guint i = 0; i < 6; i++)
        colour = colour << 4 | g_ascii_xdigit_value(digits[n == 3 ? i / 2 : i]);
    return colour;
}

guint32 nb_class_parse_colour(const char *text)
{
    guint32 colour = 0;

    if (*text == '#')
        return parse_hex(text + 1);
    if (g_ascii_strncasecmp(text, "0x", 2) == 0)
        return parse_hex(text + 2);
    text += strspn(text, "rgbaRGBA");
    for (guint i = 0; i < 3; i++) {
        char *end;

        text += strspn(text, i ? ",;\t " : "([ ");
        const guint64 part = g_ascii_strtoull(text, &end, 10);

        if (!g_ascii_isdigit(*text) || part > 255)
            return NB_NO_COLOUR;
        colour = colour << 8 | (guint32)part;
        text = end;
    }
    /* Opacity may follow. */
    if (*text && strchr(",;\t ", *text)) {
        text += strspn(text, ",;\t ");
        text += strspn(text, "0123456789.");
    }
    return text[strspn(text, ")] ")] == '\0' ? colour : NB_NO_COLOUR;
}

static gboolean title_is(const char *title, const char *pattern)
{
    g_autofree char *plain = nb_csv_plain_title(title);
    g_autofree char *whole = *plain ? g_strdup_printf("^(%s)$", pattern) : NULL;

    return whole && g_regex_match_simple(whole, plain, G_REGEX_RAW, 0);
}

/* Goes by the majority of the cells, so that a mistyped one causes an error later and does not hide
 * the column. */
static Kind kind_of(const NbClassTable *table, int column)
{
    guint n_filled = 0, n_numbers = 0, n_colours = 0, n_hex = 0;
    gint64 number;

    for (guint row = 0; row < table->rows->len; row++) {
        const char *text = nb_class_table_cell(table, row, column);

        n_filled += *text != '\0';
        n_numbers += nb_class_parse_number(text, &number);
        n_colours += nb_class_parse_colour(text) != NB_NO_COLOUR;
        n_hex += strlen(text) == 6 && parse_hex(text) != NB_NO_COLOUR;
    }
    if (n_filled == 0)
        return KIND_OTHER;
    if (title_is(nb_class_table_title(table, column), COLOUR_TITLE) ? n_colours + n_hex > 0
                                                                    : 2 * n_colours >= n_filled)
        return KIND_COLOUR;
    if (n_hex == n_filled && n_hex > 1 && n_numbers < n_hex)
        return KIND_COLOUR;
    return 2 * n_numbers >= n_filled ? KIND_NUMBER : KIND_TEXT;
}

/* The first column of this kind, with such a title unless `pattern` is NULL. KIND_OTHER is any that
 * is left. */
static int take(const NbClassTable *table, Kind *kinds, Kind kind, const char *pattern)
{
    for (int i = 0; i < NB_MAX_CLASS_COLUMNS; i++) {
        if (kinds[i] == KIND_OTHER || (kind != KIND_OTHER && kinds[i] != kind) ||
            (pattern && !title_is(nb_class_table_title(table, i), pattern)))
            continue;
        kinds[i] = KIND_OTHER;
        return i;
    }
    return NB_NO_COLUMN;
}

static int take_best(const NbClassTable *table, Kind *kinds, Kind kind, const char *const *patterns)
{
    int column = NB_NO_COLUMN;

    while (*patterns && column == NB_NO_COLUMN)
        column = take(table, kinds, kind, *patterns++);
    return column;
}

/* Whether a column of numbers could tell the rows apart. */
static gboolean is_varied(const NbClassTable *table, int column)
{
    for (guint row = 1; row < table->rows->len; row++) {
        if (!g_str_equal(nb_class_table_cell(table, row, column),
                         nb_class_table_cell(table, 0, column)))
            return TRUE;
    }
    return table->rows->len == 1;
}

/* Without titles, a run of numbers is r g b, and perhaps a value before them or opacity behind. */
static void take_run(const NbClassTable *table, Kind *kinds, NbClassColumns *columns)
{
    for (int first = 0, end; first < NB_MAX_CLASS_COLUMNS; first = end + 1) {
        for (end = first; end < NB_MAX_CLASS_COLUMNS && kinds[end] == KIND_NUMBER;)
            end++;
        if (end - first < 3)
            continue;
        const gboolean opaque = !is_varied(table, end - 1) &&
                                g_str_equal(nb_class_table_cell(table, 0, end - 1), "255");

        first += columns->value == NB_NO_COLUMN && end - first - opaque > 3;
        for (int i = 0; i < 3; i++)
            columns->parts[i] = first + i;
        while (first < end)
            kinds[first++] = KIND_OTHER;
        return;
    }
}

static gboolean take_colours(const NbClassTable *table, Kind *kinds, NbClassColumns *columns,
                             GError **error)
{
    guint n_parts = 0;

    for (guint i = 0; i < 3; i++)
        n_parts += (columns->parts[i] = take(table, kinds, KIND_OTHER, part_titles[i])) >= 0;
    while (take(table, kinds, KIND_NUMBER, MEASURE_TITLE) != NB_NO_COLUMN)
        continue;
    columns->colour = take(table, kinds, KIND_COLOUR, NULL);
    if (n_parts == 0 && columns->colour == NB_NO_COLUMN)
        take_run(table, kinds, columns);
    return n_parts % 3 == 0 ||
           nb_fail(error, NB_ERROR_INVALID, "%s: a colour needs all of the columns r, g and b",
                   table->path);
}

static gboolean is_alike(const NbClassTable *table, int a, int b)
{
    for (guint row = 0; row < table->rows->len; row++) {
        if (!g_str_equal(nb_class_table_cell(table, row, a), nb_class_table_cell(table, row, b)))
            return FALSE;
    }
    return TRUE;
}

/* One column of numbers is the masks' values, whatever it is called. */
static gboolean take_other_numbers(const NbClassTable *table, Kind *kinds, NbClassColumns *columns,
                                   GPtrArray *notes, GError **error)
{
    const gboolean titled = columns->value != NB_NO_COLUMN;

    for (int column; (column = take(table, kinds, KIND_NUMBER, NULL)) != NB_NO_COLUMN;) {
        if (!is_varied(table, column) || is_alike(table, column, columns->value))
            continue;
        if (titled)
            g_ptr_array_add(notes,
                            g_strdup_printf("the masks' values are taken from \"%s\", not \"%s\"",
                                            nb_class_table_title(table, columns->value),
                                            nb_class_table_title(table, column)));
        else if (columns->value == NB_NO_COLUMN)
            columns->value = column;
        else
            return nb_fail(error, NB_ERROR_INVALID,
                           "%s: column %d or %d could be the masks' values; give the right one the "
                           "title \"value\"",
                           table->path, columns->value + 1, column + 1);
    }
    return TRUE;
}

gboolean nb_class_table_find_columns(const NbClassTable *table, NbClassColumns *columns,
                                     GPtrArray *notes, GError **error)
{
    Kind kinds[NB_MAX_CLASS_COLUMNS];

    for (int i = 0; i < NB_MAX_CLASS_COLUMNS; i++)
        kinds[i] = kind_of(table, i);
    if (take(table, kinds, KIND_OTHER, "xmin|x1|x|polygon") != NB_NO_COLUMN)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: this lists regions, not classes; give it to --regions", table->path);
    if (take(table, kinds, KIND_OTHER, "(image|img|file)(file)?(name|path|id)") != NB_NO_COLUMN)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: this lists pictures, not classes; write a name a line", table->path);
    /* Names may be numbers, but beside a column of text "class" is the value. */
    columns->name = take_best(table, kinds, KIND_TEXT, name_titles);
    if (columns->name == NB_NO_COLUMN)
        columns->name = take(table, kinds, KIND_OTHER, name_titles[0]);
    if (columns->name == NB_NO_COLUMN)
        columns->name = take(table, kinds, KIND_TEXT, NULL);
    if (columns->name == NB_NO_COLUMN)
        columns->name = take_best(table, kinds, KIND_OTHER, name_titles);
    if (columns->name == NB_NO_COLUMN)
        return nb_fail(error, NB_ERROR_INVALID, "%s: no class is named; write one a line",
                       table->path);
    columns->value = take_best(table, kinds, KIND_NUMBER, value_titles);
    if (columns->value == NB_NO_COLUMN)
        columns->value = take(table, kinds, KIND_TEXT, "value|index|(class)?id");
    if (!take_colours(table, kinds, columns, error))
        return FALSE;
    const int unread = take(table, kinds, KIND_TEXT, COLOUR_TITLE);

    if (unread != NB_NO_COLUMN && columns->colour == NB_NO_COLUMN && columns->parts[0] < 0)
        g_ptr_array_add(notes,
                        g_strdup_printf("\"%s\" is not used, for it is not #rrggbb or r,g,b; "
                                        "palettes go by their numbers",
                                        nb_class_table_title(table, unread)));
    if (!take_other_numbers(table, kinds, columns, notes, error))
        return FALSE;
    gint64 first;

    /* A server's own numbers, as in CVAT's labels. */
    if (columns->colour != NB_NO_COLUMN &&
        nb_class_parse_number(nb_class_table_cell(table, 0, columns->value), &first) &&
        first >= NB_MAX_MASK_VALUES)
        columns->value = NB_NO_COLUMN;
    return TRUE;
}
