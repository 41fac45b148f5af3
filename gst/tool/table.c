/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables for people to read. */
#include "tool/table.h"

#include "tool/print.h"

#include <math.h>

struct NbTable {
    guint n_columns, n_left;
    guint *widths;
    GPtrArray *cells;
};

NbTable *nb_table_new(guint n_columns, guint n_left)
{
    NbTable *table = g_new(NbTable, 1);

    *table = (NbTable){n_columns, n_left, g_new0(guint, n_columns),
                       g_ptr_array_new_with_free_func(g_free)};
    return table;
}

void nb_table_free(NbTable *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->cells);
    g_free(table->widths);
    g_free(table);
}

/* In a terminal's cells. */
static guint text_width(const char *text)
{
    guint width = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar c = g_utf8_get_char(text);

        width += g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
    }
    return width;
}

void nb_table_add(NbTable *table, const char *format, ...)
{
    guint *width = &table->widths[table->cells->len % table->n_columns];
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *text = g_utf8_make_valid(bytes, -1);

    *width = MAX(*width, text_width(text));
    g_ptr_array_add(table->cells, text);
}

void nb_table_add_share(NbTable *table, double share)
{
    nb_table_add(table, "%s", nb_format_share(share).text);
}

void nb_table_print(const NbTable *table)
{
    for (guint i = 0; i < table->cells->len; i++) {
        const char *text = table->cells->pdata[i];
        const guint column = i % table->n_columns;
        const int padding = (int)(table->widths[column] - text_width(text));
        const gboolean last = column == table->n_columns - 1;

        if (column < table->n_left)
            nb_print("%s%*s", text, last ? 0 : padding, "");
        else
            nb_print("%*s%s", padding, "", text);
        nb_print("%s", last ? "\n" : "  ");
    }
}

NbShortText nb_format_number(const char *format, double value)
{
    NbShortText result;

    g_ascii_formatd(result.text, sizeof(result.text), format, value);
    return result;
}

NbShortText nb_format_share(double share)
{
    if (isnan(share))
        return (NbShortText){"-"};
    NbShortText result = nb_format_number("%.1f", 100 * share);

    g_strlcat(result.text, "%", sizeof(result.text));
    return result;
}
