/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a table of classes from lines that have no header: names, perhaps with numbers and colours
 * around them. */
#include "base/text.h"
#include "tool/sources/class-table.h"

#include <string.h>

#define MAX_LINE_BYTES 1024
#define GAP "[\\s,;:=|]"
#define ARROW "(?:\\s+(?:-|–|[-=]>)\\s+(?=\\S))"
#define TOKEN "(?:-?\\d+(?:[.,]00?(?!\\d|,\\d))?|#[[:xdigit:]]{3,8})"
#define TOKENS TOKEN "(?:" GAP "+" TOKEN "){0,9}"
/* What stands before a name, the name, and what stands behind it. */
#define LINE                                                                                       \
    "^(?:(" TOKENS ")[.)]?(?:" ARROW "|" GAP "+))?(.*?)(?:(?:" ARROW "|" GAP                       \
    "+)\"?(?:rgba?)?[[(]?(" TOKENS ")[])]?\"?)?$"

/* First lines that head a list, and those that might as well be its first class. */
#define HEADING "(?i)^((class|label|category)?[ _]?names?|class(es)?|labels)$"
#define DOUBTFUL_HEADING                                                                            \
    "(?i)^(id|index|value|label|categor(y|ies|ia)|catégories?|kategorien?|klassen?|classe|clases?" \
    "|classi|nom("                                                                                  \
    "bre|e)?|#\\pL+)$"
/* Comments, rules, and what QGIS and GIMP write above their lists. */
#define NOTE                                                                                       \
    "^(#+( |$)|//|```|[-=_*]{3,}$|INTERPOLATION:[A-Z]+$|GIMP Palette$|Name: \\D|Columns: \\d+$)"

/* Lines that show a file to be something else. */
static const struct {
    const char *pattern, *what;
} strangers[] = {
    {"<[?!/]|/>", "markup"},
    {"^\\[.*\\]$|[{}]$|^#!|^[\\w.]+ *= *\\S|^\\w+: +([./]|\\d+$)", "a setting or code"},
    {"(?i)\\.(jpe?g|png|tiff?|bmp|webp|mp4)$", "a file's name"},
    {"^(\\S+ +){7,}\\S+[.!?]$|^(\\S+ +){14}", "a sentence"},
    {"\\S[\\t;]\\S|[^\\s\\d],\\S|\\S,[^\\s\\d]|^([-\\d.]+[ ,]+){2}[-\\d.]+", "a row of a table"},
};

typedef struct Line {
    char *text;
    guint number;
} Line;

/* Takes off what a spreadsheet adds to a lone column: empty cells behind it, and quotes. */
static char *unwrap(char *text)
{
    gsize length = strlen(nb_text_strip(text));

    while (length > 0 && strchr(",;\t ", text[length - 1]))
        text[--length] = '\0';
    if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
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
    g_autoptr(GRegex) note = g_regex_new(NOTE, 0, 0, NULL);

    for (guint number = 1; text && lines->len <= NB_MAX_MASK_VALUES; number++) {
        const Line line = {unwrap(strsep(&text, "\n")), number};

        if (*line.text && !g_regex_match(note, line.text, 0, NULL))
            g_array_append_val(lines, line);
    }
    return lines;
}

/* The colon between a name, which may have colons itself, and the "r,g,b" that a further colon or
 * the end follows; NULL if there is none. */
static char *find_colour(const char *text)
{
    for (char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
        g_autofree char *rest = g_strndup(colon + 1, strcspn(colon + 1, ":"));

        if (nb_class_parse_colour(g_strstrip(rest)) != NB_NO_COLOUR)
            return colon;
    }
    return NULL;
}

static gboolean add_row(NbClassTable *table, const Line *line, const char *name, const char *other,
                        GError **error)
{
    return nb_class_table_add(table, line->number,
                              g_strdupv((char *[]){(char *)name, (char *)other, NULL}), error);
}

static gboolean read_labelmap(NbClassTable *table, const Line *lines, guint n_lines, GError **error)
{
    for (guint i = 0; i < n_lines; i++) {
        char *text = lines[i].text, *colour = find_colour(text);

        if (colour) {
            *colour++ = '\0';
            colour[strcspn(colour, ":")] = '\0';
        } else if (!g_str_equal(text, "-")) {
            /* Above the first colour, whatever does not look like a mistyped one is a title. */
            if (table->rows->len == 0 && !(strchr(text, ':') && strpbrk(text, ",#")))
                continue;
            return nb_fail(error, NB_ERROR_INVALID,
                           "%s:%u: \"%s\" is not name:r,g,b with each from 0 to 255, as other "
                           "lines are",
                           table->path, lines[i].number, text);
        }
        if (!add_row(table, &lines[i], unwrap(text), colour ? g_strstrip(colour) : "", error))
            return FALSE;
    }
    return TRUE;
}

/* The name, and then the numbers and colours around it. `spaced` tells whether only spaces stand
 * between, as they would within a name. */
static GStrv split_line(const GRegex *regex, const char *text, gboolean *spaced)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;

    g_regex_match(regex, text, 0, &match);
    g_autofree char *name = g_match_info_fetch(match, 2);
    int start = 0, end = 0;

    g_match_info_fetch_pos(match, 2, &start, &end);
    *spaced = strspn(text, "0123456789 ") >= (gsize)start &&
              text[end + strspn(text + end, "0123456789 ")] == '\0';
    g_strv_builder_add(cells, name ? unwrap(name) : text);
    for (int group = 1; name && group <= 3; group += 2) {
        g_autofree char *tokens = g_match_info_fetch(match, group);

        for (const char *at = tokens; at && *(at += strspn(at, " \t,;:=|"));) {
            g_autofree char *token = g_strndup(at, strcspn(at, " \t,;:=|"));

            g_strv_builder_add(cells, token);
            at += strlen(token);
        }
    }
    return g_strv_builder_end(cells);
}

/* Reads lines such as "3 road" or "road,#804080" if most are so; else it leaves the table empty.
 * "1 euro" and "2 euro" are names: without the numbers they would be the same. */
static gboolean read_numbered(NbClassTable *table, const Line *lines, guint n_lines, GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new(LINE, 0, 0, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const Line *odd = NULL;
    guint n_cells = 0, n_marked = 0;
    gboolean spaced, doubtful = n_lines < 2;

    for (guint i = 0; i < n_lines; i++) {
        g_auto(GStrv) cells = split_line(regex, lines[i].text, &spaced);
        const guint n = g_strv_length(cells);

        n_cells = n_cells > 1 ? n_cells : n;
        n_marked += n > 3 || (n > 1 && !spaced);
        if (!odd && (n == 1 || n != n_cells))
            odd = &lines[i];
        doubtful |= g_hash_table_contains(names, cells[0]);
        if (!g_str_equal(cells[0], "-") && !doubtful)
            g_hash_table_add(names, cells[0]);
        if (!nb_class_table_add(table, lines[i].number, g_steal_pointer(&cells), error))
            return FALSE;
    }
    if (2 * n_marked < n_lines && (odd || doubtful))
        g_array_set_size(table->rows, 0);
    else if (odd)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s:%u: \"%s\" lacks the numbers or the colour that other lines have; put "
                       "\"# \" before a title",
                       table->path, odd->number, odd->text);
    return TRUE;
}

/* How many lines come before the first class. A wrong guess would shift every label, so a doubtful
 * case sets an error and returns -1. */
static int count_title_lines(const NbClassTable *table, const Line *lines, guint n_lines,
                             GError **error)
{
    guint n = 0;

    while (n < n_lines && g_str_has_suffix(lines[n].text, ":"))
        n++;
    for (guint i = 0; i < MIN(n_lines, 3); i++) {
        const gboolean starts_block = i == 0 || lines[i].number > lines[i - 1].number + 1;

        if (starts_block && g_regex_match_simple(HEADING, lines[i].text, 0, 0))
            return (int)i + 1;
    }
    if (n > 0 || n_lines < 2)
        return (int)n;
    const char *first = lines[0].text;
    g_autofree char *count = g_strdup_printf("%u", n_lines - 1);
    const gboolean odd =
        (g_regex_match_simple(DOUBTFUL_HEADING, first, 0, 0) && *lines[1].text != '#') ||
        (g_str_equal(first, count) && !g_ascii_isdigit(*lines[1].text));
    const gboolean set_apart = n_lines > 2 && lines[1].number > lines[0].number + 1 &&
                               lines[2].number == lines[1].number + 1;

    if (!odd && !(set_apart && strchr(first, ' ')))
        return 0;
    g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                "%s:%u: \"%s\" may be a title or the first class; put \"# \" before a title, or a "
                "line \"name\" above the first class",
                table->path, lines[0].number, lines[0].text);
    return -1;
}

static gboolean check_names(const NbClassTable *table, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(strangers); i++) {
        g_autoptr(GRegex) regex = g_regex_new(strangers[i].pattern, 0, 0, NULL);

        for (guint row = 0; row < table->rows->len; row++) {
            const char *name = nb_class_table_cell(table, row, 0);

            if (g_regex_match(regex, name, 0, NULL))
                return nb_fail(error, NB_ERROR_INVALID,
                               "%s:%u: this is no list of classes: \"%s\" looks like %s; write a "
                               "name a line, or a table with the columns value and name",
                               table->path, g_array_index(table->rows, NbClassRow, row).line, name,
                               strangers[i].what);
        }
    }
    return TRUE;
}

static gboolean read_names(NbClassTable *table, const Line *lines, guint n_lines, GError **error)
{
    int first = count_title_lines(table, lines, n_lines, error);
    gboolean bulleted = TRUE;

    if (first < 0)
        return FALSE;
    /* labelme's list starts with the value -1. */
    first += first < (int)n_lines && g_str_equal(lines[first].text, "__ignore__");
    if (!read_numbered(table, lines + first, n_lines - first, error))
        return FALSE;
    if (table->rows->len > 0)
        return check_names(table, error);
    for (guint i = first; i < n_lines; i++)
        bulleted &= g_str_has_prefix(lines[i].text, "- ");
    for (guint i = first; i < n_lines; i++) {
        if (!add_row(table, &lines[i], bulleted ? unwrap(lines[i].text + 2) : lines[i].text, NULL,
                     error))
            return FALSE;
    }
    return check_names(table, error);
}

gboolean nb_class_list_read(NbClassTable *table, const char *text, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GArray) array = split_lines(copy);
    const Line *lines = (const Line *)array->data;
    gboolean labelmap = FALSE;

    for (guint i = 0; i < array->len; i++) {
        if (strlen(lines[i].text) > MAX_LINE_BYTES)
            return nb_fail(error, NB_ERROR_LIMIT,
                           "%s:%u: this is no list of classes: the line is past the limit of %d "
                           "bytes",
                           table->path, lines[i].number, MAX_LINE_BYTES);
        labelmap |= find_colour(lines[i].text) || g_str_has_suffix(lines[i].text, "::");
    }
    g_ptr_array_add(table->titles, g_strdup("name"));
    return array->len == 0 ||
           (labelmap ? read_labelmap : read_names)(table, lines, array->len, error);
}
