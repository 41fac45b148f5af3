/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes the fields of CSV, whose numbers may have either decimal mark and grouped
 * thousands. */
#include "base/csv.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define SEPARATORS ",;\t|"
#define MAX_TITLE_ROWS 100
#define MAX_TITLES 1024
#define MAX_TITLE_BYTES 64
#define DIGITS "0123456789"
#define GROUP_MARKS ".,' "
#define MAX_NUMBER_LENGTH 64
#define MINUS_SIGN 0x2212
#define WIDE_ASCII 0xFEE0

/* A place in the text, and the row that ends there. */
typedef struct Cursor {
    const char *next;
    guint line, next_line;
    GPtrArray *fields;
} Cursor;

struct NbCsv {
    char *path;
    char separator;
    char decimal_mark; /* 0 if the table does not tell. */
    GPtrArray *titles;
    GPtrArray *header;    /* The titles, made plain. */
    GHashTable *patterns; /* Those that were asked for, to their GRegex. */
    Cursor start, cursor; /* They share their fields. */
};

/* Apostrophes before a formula count too, so that taking one off always undoes the escape. */
static gboolean looks_like_formula(const char *text)
{
    text += strspn(text, "' \t\r\n");
    if (*text == '+' || *text == '-')
        return text[1 + strspn(text + 1, "0123456789.")] != '\0';
    return *text == '=' || *text == '@';
}

void nb_csv_append_field(GString *out, const char *text)
{
    const gboolean quoted = strpbrk(text, ",;\t\"\r\n") || *text == ' ' || *text == '#';

    if (quoted)
        g_string_append_c(out, '"');
    if (looks_like_formula(text))
        g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

/* From just behind the opening quote to just behind the closing one; NULL if there is none. */
static const char *read_quoted(Cursor *cursor, const char *in, GString *field)
{
    for (; *in; in++) {
        if (in[0] == '"' && *++in != '"')
            return in;
        cursor->next_line += *in == '\n';
        g_string_append_c(field, *in);
    }
    return NULL;
}

/* FALSE if a quote stays open. */
static gboolean read_row(Cursor *cursor, char separator)
{
    const char stops[] = {separator, '\n', '\0'};
    const char *in = cursor->next;

    g_ptr_array_set_size(cursor->fields, 0);
    cursor->line = cursor->next_line++;
    do {
        g_autoptr(GString) field = g_string_new(NULL);

        in += strspn(in, " ");
        if (*in == '"' && !(in = read_quoted(cursor, in + 1, field)))
            return FALSE;
        const gsize length = strcspn(in, stops);
        const char *text = nb_text_strip(g_string_append_len(field, in, (gssize)length)->str);

        in += length;
        g_ptr_array_add(cursor->fields,
                        g_strdup(text + (*text == '\'' && looks_like_formula(text))));
    } while (*in && *in++ == separator);
    cursor->next = in;
    return TRUE;
}

static void skip_line(Cursor *cursor)
{
    cursor->next = strchrnul(cursor->next, '\n');
    cursor->next += *cursor->next == '\n';
    cursor->next_line++;
}

char *nb_csv_plain_title(const char *title)
{
    char plain[MAX_TITLE_BYTES], *out = plain;

    if (strlen(title) > sizeof plain)
        return g_strdup("");
    for (; *title; title++) {
        if (g_ascii_isalnum(*title) || *title == '%' || *title & 0x80)
            *out++ = g_ascii_tolower(*title);
    }
    return g_strndup(plain, out - plain);
}

static gboolean try_header(NbCsv *csv, Cursor cursor, gboolean (*is_header)(const NbCsv *))
{
    guint n_titles = 0;

    if (!read_row(&cursor, csv->separator))
        return FALSE;
    g_ptr_array_set_size(csv->titles, 0);
    g_ptr_array_set_size(csv->header, 0);
    for (guint i = 0; i < cursor.fields->len; i++) {
        const char *title = cursor.fields->pdata[i];

        if ((n_titles += *title != '\0') > MAX_TITLES)
            return FALSE;
        g_ptr_array_add(csv->titles, g_strdup(title));
        g_ptr_array_add(csv->header, nb_csv_plain_title(title));
    }
    if (!is_header(csv))
        return FALSE;
    csv->start = csv->cursor = cursor;
    return TRUE;
}

/* Spells wide characters, the minus sign and spaces of any kind in ASCII. */
static gboolean to_ascii(const char *text, char ascii[MAX_NUMBER_LENGTH + 1])
{
    guint n = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);

        if (g_unichar_isdigit(c))
            c = '0' + g_unichar_digit_value(c);
        else if (g_unichar_isspace(c))
            c = ' ';
        else if (c > WIDE_ASCII + ' ' && c <= WIDE_ASCII + '~')
            c -= WIDE_ASCII;
        else if (c == MINUS_SIGN)
            c = '-';
        if (n == MAX_NUMBER_LENGTH || c > 127 || !strchr(DIGITS GROUP_MARKS "+-eE", (int)c))
            return FALSE;
        ascii[n++] = (char)c;
    }
    ascii[n] = '\0';
    return n > 0;
}

/* Reads `ascii` as a country with this decimal mark would. */
static gboolean read_with_mark(const char *ascii, char mark, double *number)
{
    char plain[MAX_NUMBER_LENGTH + 1], *out = plain, *end;

    if (*ascii == '+' || *ascii == '-')
        *out++ = *ascii++;
    const gsize n_leading = strspn(ascii, DIGITS);
    const gboolean may_group = n_leading >= 1 && n_leading <= 3 && *ascii != '0';

    out = mempcpy(out, ascii, n_leading);
    ascii += n_leading;
    while (may_group && *ascii && *ascii != mark && strchr(GROUP_MARKS, *ascii) &&
           strspn(ascii + 1, DIGITS) == 3) {
        out = mempcpy(out, ascii + 1, 3);
        ascii += 4;
    }
    for (; *ascii; ascii++) {
        if (*ascii != mark && strchr(GROUP_MARKS, *ascii))
            return FALSE;
        *out++ = (char)(*ascii == mark ? '.' : *ascii);
    }
    *out = '\0';
    *number = g_ascii_strtod(plain, &end);
    return end != plain && *end == '\0' && isfinite(*number);
}

/* The decimal mark, '.' or ',', that `text` must be using if it is a number; 0 if it does not tell,
 * as with 12 and 1,234. */
static char decimal_mark_of(const char *text)
{
    char ascii[MAX_NUMBER_LENGTH + 1];
    double number;

    if (!to_ascii(text, ascii))
        return 0;
    const gboolean point = read_with_mark(ascii, '.', &number);
    const gboolean comma = read_with_mark(ascii, ',', &number);

    return (char)(point == comma ? 0 : point ? '.' : ',');
}

/* `decimal_mark` settles what may be either a fraction or thousands; with 0, that is refused. */
static gboolean parse_number(const char *text, char decimal_mark, double *number, GError **error)
{
    char ascii[MAX_NUMBER_LENGTH + 1];
    double with_point = 0, with_comma = 0;

    if (*text == '\0')
        return nb_fail(error, NB_ERROR_INVALID, "is empty");
    const gboolean spelled = to_ascii(text, ascii);
    const gboolean point = spelled && read_with_mark(ascii, '.', &with_point);
    const gboolean comma = spelled && read_with_mark(ascii, ',', &with_comma);

    if (!point && !comma)
        return nb_fail(error, NB_ERROR_INVALID, "is \"%s\", not a number", text);
    if (point && comma && with_point != with_comma && !decimal_mark)
        return nb_fail(error, NB_ERROR_INVALID,
                       "is \"%s\", which may be a fraction or thousands; write a whole number "
                       "without any mark, or a fraction with fewer decimals",
                       text);
    *number = point && (!comma || decimal_mark != ',') ? with_point : with_comma;
    return TRUE;
}

/* Numbers that tell settle the rest, if they agree. */
static char find_decimal_mark(const NbCsv *csv)
{
    Cursor cursor = csv->cursor;
    gboolean point = FALSE, comma = FALSE;

    while (*cursor.next && read_row(&cursor, csv->separator)) {
        for (guint i = 0; i < cursor.fields->len; i++) {
            const char mark = decimal_mark_of(cursor.fields->pdata[i]);

            point |= mark == '.';
            comma |= mark == ',';
        }
    }
    if (point != comma)
        return point ? '.' : ',';
    return 0;
}

NbCsv *nb_csv_new(const char *text, const char *path, gboolean (*is_header)(const NbCsv *))
{
    g_autoptr(NbCsv) csv = g_new0(NbCsv, 1);

    csv->path = g_strdup(path);
    csv->patterns =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_regex_unref);
    csv->titles = g_ptr_array_new_with_free_func(g_free);
    csv->header = g_ptr_array_new_with_free_func(g_free);
    csv->cursor = (Cursor){text, 0, 1, g_ptr_array_new_with_free_func(g_free)};
    for (guint row = 0; row <= MAX_TITLE_ROWS && *csv->cursor.next; row++) {
        for (const char *separator = SEPARATORS; *separator; separator++) {
            csv->separator = *separator;
            if (try_header(csv, csv->cursor, is_header)) {
                csv->decimal_mark = find_decimal_mark(csv);
                return g_steal_pointer(&csv);
            }
        }
        skip_line(&csv->cursor);
    }
    return NULL;
}

void nb_csv_free(NbCsv *csv)
{
    if (!csv)
        return;
    g_ptr_array_unref(csv->cursor.fields);
    g_ptr_array_unref(csv->header);
    g_ptr_array_unref(csv->titles);
    g_hash_table_unref(csv->patterns);
    g_free(csv->path);
    g_free(csv);
}

gboolean nb_csv_column_is(const NbCsv *csv, int column, const char *pattern)
{
    const char *title = csv->header->pdata[column];

    if (*title == '\0')
        return FALSE;
    GRegex *regex = g_hash_table_lookup(csv->patterns, pattern);

    if (!regex) {
        g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);

        regex = g_regex_new(whole, G_REGEX_RAW | G_REGEX_NO_AUTO_CAPTURE, 0, NULL);
        g_hash_table_insert(csv->patterns, g_strdup(pattern), regex);
    }
    return g_regex_match(regex, title, 0, NULL);
}

int nb_csv_column(const NbCsv *csv, const char *patterns)
{
    g_auto(GStrv) choices = g_strsplit(patterns, " ", -1);
    int column = NB_CSV_MISSING;

    for (char **pattern = choices; *pattern && column == NB_CSV_MISSING; pattern++) {
        for (int i = 0; i < (int)csv->header->len; i++) {
            if (nb_csv_column_is(csv, i, *pattern))
                column = column == NB_CSV_MISSING ? i : NB_CSV_REPEATED;
        }
    }
    return column;
}

const char *nb_csv_title(const NbCsv *csv, int column)
{
    return column >= 0 ? csv->titles->pdata[column] : "";
}

guint nb_csv_n_columns(const NbCsv *csv)
{
    return csv->header->len;
}

char nb_csv_separator(const NbCsv *csv)
{
    return csv->separator;
}

/* Up to the last one that is not empty. */
static guint count_fields(const NbCsv *csv)
{
    guint n = csv->cursor.fields->len;

    while (n > 0 && *nb_csv_field(csv, (int)n - 1) == '\0')
        n--;
    return n;
}

static gboolean repeats_header(const NbCsv *csv)
{
    for (guint i = 0; i < csv->header->len; i++) {
        g_autofree char *name = nb_csv_plain_title(nb_csv_field(csv, (int)i));

        if (!g_str_equal(name, csv->header->pdata[i]))
            return FALSE;
    }
    return TRUE;
}

/* As below the header of a table in Markdown. */
static gboolean is_rule(const char *line)
{
    const gsize length = strspn(line, "-|:+= ");

    return length > 3 && (line[length] == '\n' || line[length] == '\0');
}

gboolean nb_csv_next(NbCsv *csv, GError **error)
{
    while (*csv->cursor.next) {
        const char *start = csv->cursor.next;

        if (strncmp(start, "# ", 2) == 0 || strncmp(start, "```", 3) == 0 || is_rule(start)) {
            skip_line(&csv->cursor);
            continue;
        }
        if (!read_row(&csv->cursor, csv->separator))
            return nb_csv_fail(csv, error, "a quote is opened and never closed");
        const guint n_fields = count_fields(csv);

        if (n_fields > csv->header->len)
            return nb_csv_fail(csv, error,
                               "%u fields, but the header has %u; put quotes around any that has "
                               "a \"%c\" in it",
                               n_fields, csv->header->len, csv->separator);
        if (n_fields > 0 && !repeats_header(csv))
            return TRUE;
    }
    return FALSE;
}

void nb_csv_rewind(NbCsv *csv)
{
    csv->cursor = csv->start;
    g_ptr_array_set_size(csv->cursor.fields, 0);
}

guint nb_csv_line(const NbCsv *csv)
{
    return csv->cursor.line;
}

const char *nb_csv_field(const NbCsv *csv, int column)
{
    const GPtrArray *fields = csv->cursor.fields;

    return column >= 0 && (guint)column < fields->len ? fields->pdata[column] : "";
}

gboolean nb_csv_parse_number(const NbCsv *csv, const char *what, const char *text, double *number,
                             GError **error)
{
    /* Spreadsheets separate with semicolons where a point groups thousands. */
    const gboolean plain_point = csv->separator != ';' && !strchr(text, ',');
    const char mark = (char)(csv->decimal_mark ? csv->decimal_mark : plain_point ? '.' : 0);

    if (parse_number(text, mark, number, error))
        return TRUE;
    g_prefix_error(error, "%s:%u: %s ", csv->path, csv->cursor.line, what);
    return FALSE;
}

void nb_csv_set_error(const NbCsv *csv, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "%s:%u: %s", csv->path, csv->cursor.line,
                message);
}
