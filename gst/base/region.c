/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes the file of regions. */
#include "base/region.h"

#include "base/csv.h"
#include "base/save.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* Far outside any frame, and far from overflowing an int. */
#define MAX_COORDINATE 1e6

typedef enum Column {
    COLUMN_X,
    COLUMN_Y,
    COLUMN_WIDTH,
    COLUMN_HEIGHT,
    COLUMN_POLYGON,
    COLUMN_NAME,
    COLUMN_LABEL,
    COLUMN_FILE,
    COLUMN_FRAME,
    N_COLUMNS,
} Column;

#define N_RECT_COLUMNS 4

/* With fewer rows above it, a region could well equal their sum by chance. */
#define LEAST_SUMMED_ROWS 3

static const struct {
    const char *name, *spellings;
} column_info[N_COLUMNS] = {
    [COLUMN_X] = {"x", "x|left"},
    [COLUMN_Y] = {"y", "y|top"},
    [COLUMN_WIDTH] = {"width", "width|w"},
    [COLUMN_HEIGHT] = {"height", "height|h"},
    [COLUMN_POLYGON] = {"polygon", "polygon"},
    [COLUMN_NAME] = {"name", "name|zone|label"},
    [COLUMN_LABEL] = {"label", "label|class"},
    [COLUMN_FILE] = {"file", "file|filename|file name|image"},
    [COLUMN_FRAME] = {"frame", "frame"},
};

typedef struct Reader {
    NbCsv *csv;
    NbRegionKind kind;
    int columns[N_COLUMNS];
} Reader;

static void clear_region(gpointer data)
{
    NbRegion *region = data;

    g_free(region->name);
    g_free(region->corners);
    g_free(region->file);
}

GArray *nb_regions_new(void)
{
    GArray *regions = g_array_new(FALSE, TRUE, sizeof(NbRegion));

    g_array_set_clear_func(regions, clear_region);
    return regions;
}

static const char *field(const Reader *reader, Column column)
{
    return nb_csv_field(reader->csv, reader->columns[column]);
}

static gboolean has_column(const NbCsv *csv, Column column)
{
    return nb_csv_column(csv, column_info[column].spellings) != NB_CSV_MISSING;
}

/* Half of a rectangle's columns are enough, so that a missing one can be named. */
static gboolean is_header(const NbCsv *csv)
{
    guint n_found = 0;

    for (Column column = 0; column < N_RECT_COLUMNS; column++)
        n_found += has_column(csv, column);
    return n_found >= N_RECT_COLUMNS / 2 || has_column(csv, COLUMN_POLYGON);
}

static gboolean find_columns(Reader *reader, GError **error)
{
    for (Column column = 0; column < N_COLUMNS; column++) {
        const gboolean needed = column < N_RECT_COLUMNS
                                    ? !has_column(reader->csv, COLUMN_POLYGON)
                                    : column == COLUMN_LABEL && reader->kind == NB_REGIONS_EXAMPLES;
        const int index = nb_csv_column(reader->csv, column_info[column].spellings);

        if (index == NB_CSV_REPEATED)
            return nb_csv_fail(reader->csv, error, "the header has two columns for %s",
                               column_info[column].name);
        if (index == NB_CSV_MISSING && needed)
            return nb_csv_fail(reader->csv, error, "the header has no column \"%s\"",
                               column_info[column].name);
        reader->columns[column] = index;
    }
    return TRUE;
}

static gboolean read_coordinate(const Reader *reader, const char *what, const char *text,
                                double *value, GError **error)
{
    if (!nb_csv_parse_number(reader->csv, what, text, value, error))
        return FALSE;
    if (fabs(*value) > MAX_COORDINATE)
        return nb_csv_fail(reader->csv, error,
                           "%s is %s, far past the limit of %d pixels a side for a frame", what,
                           text, NB_MAX_FRAME_SIDE);
    return TRUE;
}

static gboolean read_rect(const Reader *reader, NbRect *rect, GError **error)
{
    double values[N_RECT_COLUMNS];

    for (Column column = 0; column < N_RECT_COLUMNS; column++) {
        const char *name = column_info[column].name, *text = field(reader, column);

        if (!read_coordinate(reader, name, text, &values[column], error))
            return FALSE;
        if (column >= COLUMN_WIDTH && values[column] < 1)
            return nb_csv_fail(reader->csv, error, "%s is %s; give it in pixels, at least 1", name,
                               text);
    }
    rect->x = (int)floor(values[COLUMN_X] + 0.5);
    rect->y = (int)floor(values[COLUMN_Y] + 0.5);
    rect->width = (int)floor(values[COLUMN_X] + values[COLUMN_WIDTH] + 0.5) - rect->x;
    rect->height = (int)floor(values[COLUMN_Y] + values[COLUMN_HEIGHT] + 0.5) - rect->y;
    return TRUE;
}

/* The parts between any of `separators`, without the empty ones. */
static GStrv split(const char *text, const char *separators)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();

    while (*(text += strspn(text, separators))) {
        g_autofree char *part = g_strndup(text, strcspn(text, separators));

        g_strv_builder_add(parts, part);
        text += strlen(part);
    }
    return g_strv_builder_end(parts);
}

/* Beside "x1 y1 x2 y2", where a comma is decimal, tools write "x1,y1 x2,y2", "x1,y1,x2,y2" and
 * "[(x1, y1), (x2, y2)]". */
static GStrv split_polygon(const Reader *reader, GError **error)
{
    const char *text = field(reader, COLUMN_POLYGON);
    g_auto(GStrv) words = split(text, " \t\n");
    const guint n_words = g_strv_length(words);
    gboolean listed = strpbrk(text, ";([") != NULL, paired = TRUE;

    for (char **word = words; *word; word++) {
        const char *comma = strchr(*word, ',');

        paired &= comma != NULL;
        listed |= comma && (comma[1] == '\0' || strchr(comma + 1, ','));
    }
    if (listed || (paired && (n_words < 6 || n_words % 2 || strchr(text, '.'))))
        return split(text, " \t\n,;()[]");
    if (paired && nb_csv_separator(reader->csv) == ',') {
        nb_csv_set_error(reader->csv, error,
                         "the polygon's commas may be decimal or stand between x and y; write it "
                         "as x1 y1 x2 y2 ... with decimal points");
        return NULL;
    }
    return g_steal_pointer(&words);
}

static NbRect bounds_of(const NbPoint *corners, guint n_corners)
{
    NbPoint low = corners[0], high = corners[0];

    for (guint i = 1; i < n_corners; i++) {
        low = (NbPoint){fmin(low.x, corners[i].x), fmin(low.y, corners[i].y)};
        high = (NbPoint){fmax(high.x, corners[i].x), fmax(high.y, corners[i].y)};
    }
    return (NbRect){(int)floor(low.x), (int)floor(low.y), (int)(ceil(high.x) - floor(low.x)),
                    (int)(ceil(high.y) - floor(low.y))};
}

static gboolean read_polygon(const Reader *reader, NbRegion *region, GError **error)
{
    g_auto(GStrv) numbers = split_polygon(reader, error);

    if (!numbers)
        return FALSE;
    const guint n_numbers = g_strv_length(numbers);

    if (n_numbers % 2 || n_numbers < 6 || n_numbers > 2 * NB_MAX_POLYGON_CORNERS)
        return nb_csv_fail(
            reader->csv, error,
            "the polygon has %u numbers, not an x and a y for each of 3 to %d corners", n_numbers,
            NB_MAX_POLYGON_CORNERS);
    NbPoint *corners = region->corners = g_new0(NbPoint, n_numbers / 2);
    guint n = 0;

    for (guint i = 0; i < n_numbers; i += 2, n++) {
        if (!read_coordinate(reader, "a polygon's x", numbers[i], &corners[n].x, error) ||
            !read_coordinate(reader, "a polygon's y", numbers[i + 1], &corners[n].y, error))
            return FALSE;
    }
    /* Map tools close a ring by repeating its first corner. */
    region->n_corners =
        n - (n > 3 && corners[0].x == corners[n - 1].x && corners[0].y == corners[n - 1].y);
    region->rect = bounds_of(corners, region->n_corners);
    if (region->rect.width < 2 || region->rect.height < 2)
        return nb_csv_fail(reader->csv, error,
                           "the polygon is less than 2 pixels across; give it in pixels");
    return TRUE;
}

static gboolean read_example_fields(const Reader *reader, NbRegion *region, GError **error)
{
    const char *file = field(reader, COLUMN_FILE), *frame = field(reader, COLUMN_FRAME);
    double number = 0;

    region->name = g_strdup(reader->kind == NB_REGIONS_EXAMPLES ? field(reader, COLUMN_LABEL) : "");
    if (reader->kind == NB_REGIONS_EXAMPLES && *region->name == '\0')
        return nb_csv_fail(reader->csv, error, "label is empty");
    if (*frame && !nb_csv_parse_number(reader->csv, "frame", frame, &number, error))
        return FALSE;
    if (number < 0 || number > G_MAXUINT32 || number != floor(number))
        return nb_csv_fail(reader->csv, error, "frame is %s, not a whole number from 0", frame);
    region->frame = (guint64)number;
    region->file = *file ? g_strdup(file) : NULL;
    return TRUE;
}

static gboolean read_region(const Reader *reader, GArray *regions, GError **error)
{
    const gboolean polygon =
        *field(reader, COLUMN_POLYGON) || reader->columns[COLUMN_X] == NB_CSV_MISSING;
    const char *name = field(reader, COLUMN_NAME);

    g_array_set_size(regions, regions->len + 1);
    NbRegion *region = &g_array_index(regions, NbRegion, regions->len - 1);

    region->line = nb_csv_line(reader->csv);
    if (polygon ? !read_polygon(reader, region, error) : !read_rect(reader, &region->rect, error))
        return FALSE;
    if (reader->kind != NB_REGIONS_ZONES)
        return read_example_fields(reader, region, error);
    region->name = *name ? g_strdup(name) : g_strdup_printf("zone%u", regions->len);
    return TRUE;
}

/* `counts` maps each frame to its regions so far. */
static gboolean count_region(GHashTable *counts, const NbRegion *region, const char *path,
                             GError **error)
{
    char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %s", region->frame,
                                region->file ? region->file : "");
    const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;

    g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
    if (count > NB_MAX_REGIONS)
        return nb_fail(error, NB_ERROR_LIMIT, "%s:%u: past the limit of %d regions in a frame",
                       path, region->line, NB_MAX_REGIONS);
    return TRUE;
}

/* Adds the row to the sums. Gives how many of its numbers were the sum so far; -1 if one differs.
 */
static int add_to_sums(const Reader *reader, double *sums)
{
    int n_equal = *field(reader, COLUMN_POLYGON) ? -1 : 0;

    for (Column column = 0; column < N_RECT_COLUMNS; column++) {
        const char *text = field(reader, column);
        double value = 0;

        if (!nb_csv_parse_number(reader->csv, "", text, &value, NULL))
            continue;
        n_equal = n_equal >= 0 && fabs(value - sums[column]) < 1 ? n_equal + 1 : -1;
        sums[column] += value;
    }
    return n_equal;
}

static gboolean says_total(const NbCsv *csv)
{
    static const char *const words[] = {"total",  "totals", "grand total", "sum",   "summe",
                                        "gesamt", "totale", "totaal",      "somme", NULL};

    for (guint i = 0; i < nb_csv_n_columns(csv); i++) {
        g_autofree char *word = g_ascii_strdown(nb_csv_field(csv, (int)i), -1);

        if (g_strv_contains(words, g_strchomp(g_strdelimit(word, ":", ' '))))
            return TRUE;
    }
    return FALSE;
}

static gboolean read_rows(const Reader *reader, const char *path, GArray *regions, GError **error)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    double sums[N_RECT_COLUMNS] = {0};
    gboolean last_is_sum = FALSE;
    GError *failure = NULL;

    while (nb_csv_next(reader->csv, &failure)) {
        const int n_summed = add_to_sums(reader, sums);

        if (regions->len > 0 && n_summed >= 0 && says_total(reader->csv)) {
            memset(sums, 0, sizeof sums);
            continue;
        }
        last_is_sum = n_summed == N_RECT_COLUMNS && regions->len >= LEAST_SUMMED_ROWS;
        if (!read_region(reader, regions, error) ||
            !count_region(counts, &g_array_index(regions, NbRegion, regions->len - 1), path, error))
            return FALSE;
    }
    if (failure) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    return !last_is_sum ||
           nb_fail(error, NB_ERROR_INVALID,
                   "%s:%u: the last row is the sum of those above; delete it if it is a total, or "
                   "move it up if it is a region",
                   path, g_array_index(regions, NbRegion, regions->len - 1).line);
}

static gboolean read_table(const char *text, const char *path, NbRegionKind kind, GArray *regions,
                           GError **error)
{
    g_autoptr(NbCsv) csv = nb_csv_new(text, path, is_header);
    Reader reader = {.csv = csv, .kind = kind};

    if (!csv)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: %s; its first row should be %s,x,y,width,height or %s,polygon", path,
                       *text ? "there is no header" : "the file is empty",
                       kind == NB_REGIONS_ZONES ? "name" : "label",
                       kind == NB_REGIONS_ZONES ? "name" : "label");
    if (!find_columns(&reader, error) || !read_rows(&reader, path, regions, error))
        return FALSE;
    if (kind == NB_REGIONS_ZONES && regions->len == 0)
        return nb_fail(error, NB_ERROR_INVALID, "%s: there is a header, but no zone", path);
    return TRUE;
}

GArray *nb_regions_parse(const char *text, const char *path, NbRegionKind kind, GError **error)
{
    g_autoptr(GArray) regions = nb_regions_new();

    return read_table(text, path, kind, regions, error) ? g_steal_pointer(&regions) : NULL;
}

GArray *nb_regions_load(const char *path, NbRegionKind kind, GError **error)
{
    g_autofree char *text = nb_text_load(path, error);

    return text ? nb_regions_parse(text, path, kind, error) : NULL;
}

static void append_polygon(GString *out, const NbRegion *region)
{
    char x[G_ASCII_DTOSTR_BUF_SIZE], y[G_ASCII_DTOSTR_BUF_SIZE];

    for (guint i = 0; i < region->n_corners; i++)
        g_string_append_printf(out, "%s%s %s", i ? " " : "",
                               g_ascii_formatd(x, sizeof x, "%.15g", region->corners[i].x),
                               g_ascii_formatd(y, sizeof y, "%.15g", region->corners[i].y));
}

gboolean nb_regions_save(const NbRegion *regions, guint n_regions, const char *path, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    gboolean files = FALSE, polygons = FALSE;

    for (guint i = 0; i < n_regions; i++) {
        files |= regions[i].file != NULL;
        polygons |= regions[i].n_corners > 0;
    }
    g_string_printf(out, "label,x,y,width,height,frame%s%s\n", files ? ",file" : "",
                    polygons ? ",polygon" : "");
    for (guint i = 0; i < n_regions; i++) {
        const NbRegion *region = &regions[i];

        nb_csv_append_field(out, region->name);
        g_string_append_printf(out, ",%d,%d,%d,%d,%" G_GUINT64_FORMAT, region->rect.x,
                               region->rect.y, region->rect.width, region->rect.height,
                               region->frame);
        if (files)
            nb_csv_append_field(g_string_append_c(out, ','), region->file ? region->file : "");
        if (polygons)
            append_polygon(g_string_append_c(out, ','), region);
        g_string_append_c(out, '\n');
    }
    return nb_save_bytes(path, out->str, out->len, error);
}
