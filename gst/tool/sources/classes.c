/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the classes file: hands it to the reader of its form, and checks the rows. */
#include "tool/sources/classes.h"

#include "base/csv.h"
#include "base/text.h"
#include "model/names.h"

#include <string.h>

typedef struct Builder {
    const NbClassTable *table;
    NbClassColumns columns;
    GPtrArray *names;
    GArray *lines;
} Builder;

static gboolean is_datum(const char *text)
{
    gint64 number;

    return nb_class_parse_number(text, &number) || nb_class_parse_colour(text) != NB_NO_COLOUR;
}

/* Titles in any language: two or more, with no number or colour among them. */
static gboolean is_any_header(const NbCsv *csv)
{
    guint n_titles = 0;

    for (int i = 0; i < (int)nb_csv_n_columns(csv); i++) {
        const char *title = nb_csv_title(csv, i);

        if (is_datum(title) || strchr(title, ':'))
            return FALSE;
        n_titles += *title || i == 0;
    }
    return n_titles > 1;
}

static gboolean is_usual_header(const NbCsv *csv)
{
    gboolean named = FALSE;

    for (int i = 0; i < (int)MIN(nb_csv_n_columns(csv), NB_MAX_CLASS_COLUMNS); i++) {
        if (is_datum(nb_csv_title(csv, i)))
            return FALSE;
        named |= nb_csv_column_is(csv, i, NB_CLASS_NAME_TITLE);
    }
    return named && nb_csv_n_columns(csv) > 1;
}

static gboolean read_csv(NbClassTable *table, NbCsv *csv, GError **error)
{
    const int n_columns = (int)MIN(nb_csv_n_columns(csv), NB_MAX_CLASS_COLUMNS);
    GError *failure = NULL;

    for (int i = 0; i < n_columns; i++)
        g_ptr_array_add(table->titles, g_strdup(nb_csv_title(csv, i)));
    while (nb_csv_next(csv, &failure)) {
        GStrv cells = g_new0(char *, n_columns + 1);

        for (int i = 0; i < n_columns; i++)
            cells[i] = g_strdup(nb_csv_field(csv, i));
        if (!nb_class_table_add(table, nb_csv_line(csv), cells, error))
            return FALSE;
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

/* Unknown titles could as well be a name with a comma, unless numbers or colours stand below. */
static gboolean heads_data(NbCsv *csv)
{
    gboolean found = FALSE;

    nb_csv_next(csv, NULL);
    for (int i = 0; i < (int)nb_csv_n_columns(csv); i++)
        found |= is_datum(nb_csv_field(csv, i));
    nb_csv_rewind(csv);
    return found;
}

static gboolean read_table(NbClassTable *table, const char *text, GError **error)
{
    if (g_regex_match_simple("\\A\\s*(\\{|\\[\\s*[]{\"])", text, 0, 0))
        return nb_class_json_read(table, text, error);
    g_autoptr(NbCsv) usual = nb_csv_new(text, table->path, is_usual_header);
    g_autoptr(NbCsv) other = usual ? NULL : nb_csv_new(text, table->path, is_any_header);

    if (usual || (other && heads_data(other)))
        return read_csv(table, usual ? usual : other, error);
    return nb_class_list_read(table, text, error);
}

static gboolean read_number(const Builder *builder, guint row, int column, guint most, guint *value,
                            GError **error)
{
    const char *text = nb_class_table_cell(builder->table, row, column);
    const char *title = nb_class_table_title(builder->table, column);
    gint64 number;

    if (!nb_class_parse_number(text, &number) || number < 0 || number > most)
        return nb_fail(error, NB_ERROR_INVALID, "%s is \"%s\", not a whole number from 0 to %u",
                       *title ? title : "a number", text, most);
    *value = (guint)number;
    return TRUE;
}

static gboolean read_colour(const Builder *builder, guint row, guint32 *colour, GError **error)
{
    const NbClassColumns *columns = &builder->columns;
    const char *text = nb_class_table_cell(builder->table, row, columns->colour);
    g_autofree char *title =
        nb_csv_plain_title(nb_class_table_title(builder->table, columns->colour));
    g_autofree char *hex = g_strconcat(strlen(text) == 6 ? "#" : "", text, NULL);
    guint part = 0;

    if (columns->parts[0] != NB_NO_COLUMN) {
        *colour = 0;
        for (guint i = 0; i < 3; i++) {
            if (!read_number(builder, row, columns->parts[i], 255, &part, error))
                return FALSE;
            *colour = *colour << 8 | part;
        }
        return TRUE;
    }
    *colour = MIN(nb_class_parse_colour(text), nb_class_parse_colour(hex));
    if (*colour != NB_NO_COLOUR && strstr(title, "bgr"))
        *colour = GUINT32_SWAP_LE_BE(*colour) >> 8;
    return *colour != NB_NO_COLOUR || !*text ||
           nb_fail(error, NB_ERROR_INVALID,
                   "\"%s\" is not a colour; write #rrggbb, or r,g,b with each from 0 to 255", text);
}

static gboolean find_label(Builder *builder, const char *name, guint *label, GError **error)
{
    *label = NB_UNLABELLED;
    if (*name == '\0')
        return nb_fail(error, NB_ERROR_INVALID, "the name is empty; write - for unlabelled");
    if (g_str_equal(name, "-") ||
        g_ptr_array_find_with_equal_func(builder->names, name, g_str_equal, label))
        return TRUE;
    if (builder->names->len == NB_MAX_CLASSES)
        return nb_fail(error, NB_ERROR_LIMIT, "past the limit of %d classes", NB_MAX_CLASSES);
    *label = builder->names->len;
    g_ptr_array_add(builder->names, g_strdup(name));
    return nb_check_class_name(name, error);
}

static gboolean add_line(Builder *builder, guint row, GError **error)
{
    const NbClassColumns *columns = &builder->columns;
    const NbClassLine gap = {NB_UNLABELLED, NB_NO_COLOUR, .listed = FALSE};
    guint value = row, label;
    guint32 colour;

    /* As Cityscapes and labelme mark what no mask has. */
    if (g_str_equal(nb_class_table_cell(builder->table, row, columns->value), "-1"))
        return TRUE;
    if ((columns->value != NB_NO_COLUMN &&
         !read_number(builder, row, columns->value, NB_MAX_MASK_VALUES - 1, &value, error)) ||
        !read_colour(builder, row, &colour, error) ||
        !find_label(builder, nb_class_table_cell(builder->table, row, columns->name), &label,
                    error))
        return FALSE;
    while (builder->lines->len <= value)
        g_array_append_val(builder->lines, gap);
    NbClassLine *line = &g_array_index(builder->lines, NbClassLine, value);

    if (line->label != NB_UNLABELLED)
        return nb_fail(error, NB_ERROR_INVALID, "the value %u is listed twice", value);
    *line = (NbClassLine){label, colour, .listed = TRUE};
    return TRUE;
}

/* A spreadsheet's last row, whose colour is the sum of the others. */
static gboolean is_total(const Builder *builder, guint row)
{
    if (row < 2 || row + 1 < builder->table->rows->len ||
        g_ascii_strncasecmp(nb_class_table_cell(builder->table, row, builder->columns.name),
                            "total", strlen("total")) != 0)
        return FALSE;
    for (guint i = 0; i < 3; i++) {
        guint sum = 0, part = 0;

        for (guint above = 0; above <= row; above++) {
            sum += part;
            if (!read_number(builder, above, builder->columns.parts[i], G_MAXINT, &part, NULL))
                return FALSE;
        }
        if (part != sum)
            return FALSE;
    }
    return TRUE;
}

static gboolean index_colours(NbClasses *classes, const char *path, GError **error)
{
    for (NbClassLine *line = classes->lines; line < classes->lines + classes->n_lines; line++) {
        const NbClassLine *other =
            g_hash_table_lookup(classes->colours, GUINT_TO_POINTER(line->colour));

        if (other && other->label != line->label)
            return nb_fail(error, NB_ERROR_INVALID, "%s: two classes have the colour %u,%u,%u",
                           path, line->colour >> 16, line->colour >> 8 & 255, line->colour & 255);
        if (line->colour != NB_NO_COLOUR)
            g_hash_table_insert(classes->colours, GUINT_TO_POINTER(line->colour), line);
    }
    return TRUE;
}

static gboolean fill(NbClasses *classes, const NbClassTable *table, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(NbClassLine));
    Builder builder = {table, .names = names, .lines = lines};

    if (!nb_class_table_find_columns(table, &builder.columns, classes->notes, error))
        return FALSE;
    for (guint row = 0; row < table->rows->len; row++) {
        if (!is_total(&builder, row) && !add_line(&builder, row, error)) {
            g_prefix_error(error, "%s:%u: ", table->path,
                           g_array_index(table->rows, NbClassRow, row).line);
            return FALSE;
        }
    }
    if (names->len == 0)
        return nb_fail(error, NB_ERROR_INVALID, "%s: no class is named; write one a line",
                       table->path);
    classes->n_names = names->len;
    classes->n_lines = lines->len;
    classes->numbered = builder.columns.value != NB_NO_COLUMN;
    g_ptr_array_add(names, NULL);
    classes->names = (GStrv)g_ptr_array_steal(names, NULL);
    classes->lines = g_array_steal(lines, NULL);
    return index_colours(classes, table->path, error);
}

NbClasses *nb_classes_parse(const char *text, const char *path, GError **error)
{
    g_auto(NbClassTable) table = nb_class_table_new(path);
    g_autoptr(NbClasses) classes = g_new0(NbClasses, 1);

    classes->colours = g_hash_table_new(NULL, NULL);
    classes->notes = g_ptr_array_new_with_free_func(g_free);
    return read_table(&table, text, error) && fill(classes, &table, error)
               ? g_steal_pointer(&classes)
               : NULL;
}

NbClasses *nb_classes_load(const char *path, GError **error)
{
    g_autofree char *text = nb_text_load(path, error);

    return text ? nb_classes_parse(text, path, error) : NULL;
}

guint nb_classes_commonest(const NbClasses *classes)
{
    guint commonest = 0;

    for (guint c = 1; c < classes->n_names; c++)
        commonest = classes->n_pixels[c] > classes->n_pixels[commonest] ? c : commonest;
    return commonest;
}

double nb_classes_share(const NbClasses *classes, guint label)
{
    guint64 total = 0;

    for (guint c = 0; c < classes->n_names; c++)
        total += classes->n_pixels[c];
    return (double)classes->n_pixels[label] / (double)MAX(total, 1);
}

double nb_classes_background_share(const NbClasses *classes)
{
    return nb_classes_share(classes, nb_classes_commonest(classes));
}

void nb_classes_free(NbClasses *classes)
{
    if (!classes)
        return;
    g_strfreev(classes->names);
    g_free(classes->lines);
    g_hash_table_unref(classes->colours);
    g_ptr_array_unref(classes->notes);
    g_free(classes);
}
