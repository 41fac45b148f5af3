/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the rows of a table of regions. */
#include "base/region-columns.h"
#include "base/region-readers.h"

#include <math.h>
#include <string.h>

#define N_SUMMED_COLUMNS NB_COLUMN_FRAME_WIDTH
/* With fewer rows above it, a region could well equal their sum by chance. */
#define LEAST_SUMMED_ROWS 3

/* A region that reaches a little past the picture is still in fractions, or in per cent. */
#define MOST_FRACTION 1.1
#define MOST_PERCENT 110

typedef struct Reader {
    const NbRegionFile *file;
    NbCsv *csv;
    NbRegionColumns *columns;
    gboolean percent;
    gboolean plain_x;     /* It is called just "x", which in fractions is often the centre. */
    gboolean plain_frame; /* Called just "frame", not such as "frame_id". */
} Reader;

static const char *field(const Reader *reader, NbColumn column)
{
    return nb_csv_field(reader->csv, reader->columns->index[column]);
}

static gboolean has(const Reader *reader, NbColumn column)
{
    return reader->columns->index[column] >= 0;
}

static const char *title(const Reader *reader, NbColumn column)
{
    return nb_csv_title(reader->csv, reader->columns->index[column]);
}

static gboolean read_number(const Reader *reader, NbColumn column, double *number, GError **error)
{
    return nb_csv_parse_number(reader->csv, title(reader, column), field(reader, column), number,
                               error);
}

/* The column `x`, and the one that follows it. */
static gboolean read_point(const Reader *reader, NbColumn x, NbPoint *point, GError **error)
{
    return read_number(reader, x, &point->x, error) && read_number(reader, x + 1, &point->y, error);
}

static gboolean is_filled(const Reader *reader, NbColumn x)
{
    return *field(reader, x) || *field(reader, x + 1);
}

static gboolean has_polygon(const Reader *reader)
{
    const char *text = field(reader, NB_COLUMN_POLYGON);

    return text[strspn(text, "[] ")] != '\0';
}

static gboolean add_point(const Reader *reader, NbColumn x, GArray *points, GError **error)
{
    g_array_set_size(points, points->len + 1);
    return read_point(reader, x, &g_array_index(points, NbPoint, points->len - 1), error);
}

/* Beside two corners, width and height are the picture's, unless they are the rectangle's. */
static gboolean read_corners(const Reader *reader, GArray *points, NbPoint *frame, GError **error)
{
    NbPoint size = {0};

    if (!add_point(reader, NB_COLUMN_X, points, error) ||
        !add_point(reader, NB_COLUMN_RIGHT, points, error) ||
        (is_filled(reader, NB_COLUMN_X3) && !add_point(reader, NB_COLUMN_X3, points, error)) ||
        (is_filled(reader, NB_COLUMN_X4) && !add_point(reader, NB_COLUMN_X4, points, error)) ||
        (is_filled(reader, NB_COLUMN_WIDTH) && !read_point(reader, NB_COLUMN_WIDTH, &size, error)))
        return FALSE;
    NbPoint span[2];

    nb_points_span((const NbPoint *)points->data, points->len, span);
    if (frame->x == 0 && (size.x > span[1].x - span[0].x + 1 || size.y > span[1].y - span[0].y + 1))
        *frame = size;
    const NbPoint *corner = (const NbPoint *)points->data;

    /* Corners in the wrong order are more often a width and a height under the wrong names. */
    return points->len > 2 || (corner[1].x > corner[0].x && corner[1].y > corner[0].y) ||
           nb_csv_fail(reader->csv, error, "%s and %s must be greater than %s and %s",
                       title(reader, NB_COLUMN_RIGHT), title(reader, NB_COLUMN_BOTTOM),
                       title(reader, NB_COLUMN_X), title(reader, NB_COLUMN_Y));
}

static gboolean read_rect(const Reader *reader, GArray *points, GError **error)
{
    const gboolean centred = has(reader, NB_COLUMN_CENTRE_X);
    NbPoint at, size;

    if (!read_point(reader, centred ? NB_COLUMN_CENTRE_X : NB_COLUMN_X, &at, error) ||
        !read_point(reader, NB_COLUMN_WIDTH, &size, error))
        return FALSE;
    if (size.x <= 0 || size.y <= 0) {
        const NbColumn column = size.x <= 0 ? NB_COLUMN_WIDTH : NB_COLUMN_HEIGHT;

        return nb_csv_fail(reader->csv, error, "%s is %s; give it in pixels, at least 1",
                           title(reader, column), field(reader, column));
    }
    if (centred)
        at = (NbPoint){at.x - size.x / 2, at.y - size.y / 2};
    g_array_append_vals(points, (NbPoint[]){at, {at.x + size.x, at.y + size.y}}, 2);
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

/* Whether more numbers follow a bracket that closes on more than one point. */
static gboolean has_rings(const char *text)
{
    const char *end = text + strcspn(text, ")]");
    guint n_commas = 0;

    for (const char *at = text; at < end; at++)
        n_commas += *at == ',';
    if (*end && n_commas < 2)
        end = strstr(end, *end == ')' ? "))" : "]]");
    return end && strpbrk(end, "0123456789");
}

/* Beside "x1 y1 x2 y2", where a comma is decimal, tools write "x1,y1 x2,y2", "x1,y1,x2,y2",
 * "[(x1, y1), (x2, y2)]" and "POLYGON ((x1 y1, x2 y2))". */
static GStrv split_polygon(const Reader *reader, GError **error)
{
    const char *text = field(reader, NB_COLUMN_POLYGON);

    if (g_ascii_strncasecmp(text, "multipolygon", strlen("multipolygon")) == 0)
        text += strlen("multi");
    if (g_ascii_strncasecmp(text, "polygon", strlen("polygon")) == 0)
        text += strlen("polygon");
    if (has_rings(text)) {
        nb_csv_set_error(reader->csv, error,
                         "the polygon has a hole or several parts; give each outline a row");
        return NULL;
    }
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

static gboolean read_polygon(const Reader *reader, GArray *points, GError **error)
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
    for (guint i = 0; i < n_numbers; i += 2) {
        NbPoint point;

        if (!nb_csv_parse_number(reader->csv, "a polygon's x", numbers[i], &point.x, error) ||
            !nb_csv_parse_number(reader->csv, "a polygon's y", numbers[i + 1], &point.y, error))
            return FALSE;
        g_array_append_val(points, point);
    }
    return TRUE;
}

/* The row's shape as nb_region_set_shape() takes it, with `frame` as the row has it. */
static gboolean read_points(const Reader *reader, GArray *points, NbPoint *frame, GError **error)
{
    g_array_set_size(points, 0);
    *frame = (NbPoint){0};
    if (is_filled(reader, NB_COLUMN_FRAME_WIDTH) &&
        !read_point(reader, NB_COLUMN_FRAME_WIDTH, frame, error))
        return FALSE;
    if (has_polygon(reader) || !(has(reader, NB_COLUMN_X) || has(reader, NB_COLUMN_CENTRE_X)))
        return read_polygon(reader, points, error);
    if (has(reader, NB_COLUMN_RIGHT) && has(reader, NB_COLUMN_X))
        return read_corners(reader, points, frame, error);
    return read_rect(reader, points, error);
}

static double reach_of(const GArray *points)
{
    NbPoint span[2];

    nb_points_span((const NbPoint *)points->data, points->len, span);
    return fmax(span[1].x, span[1].y);
}

static gboolean read_shape(const Reader *reader, NbRegion *region, GError **error)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(NbPoint));
    NbPoint frame;

    if (!read_points(reader, points, &frame, error))
        return FALSE;
    const NbPoint *at = (const NbPoint *)points->data;
    const gboolean thin = points->len == 2 && fmin(at[1].x - at[0].x, at[1].y - at[0].y) < 0.999;

    if (reader->percent)
        frame = (NbPoint){100, 100};
    else if (reach_of(points) <= MOST_FRACTION && (points->len > 2 || !reader->plain_x))
        frame = (NbPoint){1, 1};
    if (!nb_region_set_shape(region, at, points->len, frame, error))
        return nb_region_blame(region, reader->file->path, error);
    return !thin || region->frame_width == NB_RELATIVE_SIDE ||
           nb_csv_fail(reader->csv, error,
                       "the rectangle is less than a pixel across; for fractions of the picture, "
                       "call x and y either left and top or x_center and y_center");
}

static gboolean read_region(const Reader *reader, GError **error)
{
    GArray *regions = reader->file->regions;
    const char *file = field(reader, NB_COLUMN_FILE), *folder = field(reader, NB_COLUMN_FOLDER);
    const char *frame =
        reader->plain_frame || !nb_names_a_still(file) ? field(reader, NB_COLUMN_FRAME) : "";
    double number = 0;

    g_array_set_size(regions, regions->len + 1);
    NbRegion *region = &g_array_index(regions, NbRegion, regions->len - 1);

    region->line = nb_csv_line(reader->csv);
    region->name = g_strdup(field(reader, NB_COLUMN_LABEL));
    if (*file)
        region->file = g_build_filename(strpbrk(file, "/\\") ? "" : folder, file, NULL);
    if (!read_shape(reader, region, error) ||
        !nb_region_columns_check(reader->columns, reader->csv, error))
        return FALSE;
    if (has(reader, NB_COLUMN_LABEL) && reader->file->kind != NB_REGIONS_ZONES && !*region->name)
        return nb_csv_fail(reader->csv, error, "label is empty");
    if (*frame && !read_number(reader, NB_COLUMN_FRAME, &number, error))
        return FALSE;
    if (number < 0 || number > G_MAXUINT32 || number != floor(number))
        return nb_csv_fail(reader->csv, error, "frame is %s, not a whole number from 0", frame);
    region->frame = (guint64)number;
    region->has_frame = *frame != '\0';
    return TRUE;
}

/* Adds the row to the sums. Returns how many of its numbers equal the sums of the rows above, or -1
 * if any differs. */
static int add_to_sums(const Reader *reader, double *sums)
{
    int n_equal = has_polygon(reader) ? -1 : 0;

    for (NbColumn column = 0; column < N_SUMMED_COLUMNS; column++) {
        double value = 0;

        if (!*field(reader, column) || !read_number(reader, column, &value, NULL))
            continue;
        /* Small sums are of fractions, which differ by less than a rounded pixel. */
        const double slack = fmin(1, 0.02 * fabs(value) + 1e-9);

        n_equal = n_equal >= 0 && fabs(value - sums[column]) < slack ? n_equal + 1 : -1;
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

/* Tools list a picture in which nothing was drawn, too. */
static gboolean is_only_a_picture(const Reader *reader)
{
    gboolean drawn = has_polygon(reader) || is_filled(reader, NB_COLUMN_CENTRE_X) ||
                     is_filled(reader, NB_COLUMN_X) || is_filled(reader, NB_COLUMN_RIGHT);

    return !drawn && *field(reader, NB_COLUMN_FILE) && !*field(reader, NB_COLUMN_LABEL);
}

/* A spreadsheet saves merged cells as one full and the others empty. */
static void note_rows_without_file(const NbRegionFile *file)
{
    const NbRegion *first = NULL;
    guint n = 0;

    for (guint i = 0; i < file->regions->len; i++) {
        const NbRegion *region = &g_array_index(file->regions, NbRegion, i);

        if (!region->file && n++ == 0)
            first = region;
    }
    if (first && n < file->regions->len)
        g_ptr_array_add(file->context.notes,
                        g_strdup_printf("the rows that name no picture (%u, from line %u) hold for "
                                        "every picture, not only for the one above",
                                        n, first->line));
}

static gboolean read_rows(const Reader *reader, GError **error)
{
    const GArray *regions = reader->file->regions;
    double sums[N_SUMMED_COLUMNS] = {0};
    gboolean last_is_sum = FALSE;
    GError *failure = NULL;

    while (nb_csv_next(reader->csv, &failure)) {
        const int n_summed = add_to_sums(reader, sums);

        if (regions->len > 0 && n_summed >= 0 && says_total(reader->csv)) {
            memset(sums, 0, sizeof sums);
            continue;
        }
        last_is_sum = n_summed >= 4 && regions->len >= LEAST_SUMMED_ROWS;
        if (!is_only_a_picture(reader) && !read_region(reader, error))
            return FALSE;
    }
    if (failure) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    note_rows_without_file(reader->file);
    return !last_is_sum ||
           nb_fail(error, NB_ERROR_INVALID,
                   "%s:%u: the last row is the sum of those above; delete it if it is a total, or "
                   "move it up if it is a region",
                   reader->file->path, g_array_index(regions, NbRegion, regions->len - 1).line);
}

static gboolean is_called(const Reader *reader, NbColumn column, const char *pattern)
{
    return has(reader, column) &&
           nb_csv_column_is(reader->csv, reader->columns->index[column], pattern);
}

/* Label Studio writes per cent, with a column original_width. Users may convert the numbers to
 * pixels and keep the titles, so the largest coordinate decides. */
static gboolean find_percent(const Reader *reader)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(NbPoint));
    const gboolean hinted = is_called(reader, NB_COLUMN_FRAME_WIDTH, "original.*");
    gboolean fractional = FALSE;
    double reach = 0;
    NbPoint frame = {0};

    for (NbColumn column = 0; column < NB_COLUMN_FRAME_WIDTH; column++) {
        if (is_called(reader, column, ".*(%|pct|percent)"))
            return TRUE;
    }
    while (reach <= MOST_PERCENT && nb_csv_next(reader->csv, NULL)) {
        if (says_total(reader->csv) || !read_points(reader, points, &frame, NULL))
            continue;
        const double row_reach = reach_of(points);

        reach = fmax(reach, row_reach);
        fractional |= row_reach != floor(row_reach);
    }
    nb_csv_rewind(reader->csv);
    if (reach <= MOST_FRACTION || reach > MOST_PERCENT ||
        !(hinted || (fractional && (frame.x == 0 || frame.x > MOST_PERCENT))))
        return FALSE;
    g_ptr_array_add(reader->file->context.notes,
                    g_strdup(hinted ? "the regions are read as per cent of the picture, as Label "
                                      "Studio gives them; for pixels, call original_width and "
                                      "original_height frame_width and frame_height"
                                    : "the regions are read as pixels, though all lie within about "
                                      "100; for per cent, give a frame_width and frame_height of "
                                      "100"));
    return hinted;
}

gboolean nb_region_table_read(const NbRegionFile *file, const char *text, GError **error)
{
    g_autoptr(NbCsv) csv = nb_csv_new(text, file->path, nb_region_columns_is_header);
    g_auto(NbRegionColumns) columns = {0};
    Reader reader = {file, csv, .columns = &columns};
    const char *name = file->kind == NB_REGIONS_ZONES ? "name" : "label";

    if (!csv)
        return nb_fail(
            error, NB_ERROR_INVALID,
            "%s: %s; its first row should be %s,x,y,width,height or %s,polygon", file->path,
            *text ? "there is no header with a shape's columns" : "the file is empty", name, name);
    if (!nb_region_columns_find(&columns, csv, file->kind, &file->context, error))
        return FALSE;
    reader.plain_x = is_called(&reader, NB_COLUMN_X, "x") && !has(&reader, NB_COLUMN_RIGHT);
    reader.plain_frame = is_called(&reader, NB_COLUMN_FRAME, "frame");
    reader.percent = find_percent(&reader);
    return read_rows(&reader, error);
}
