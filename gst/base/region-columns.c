/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The spellings of a table's columns, and which of the other columns cannot be passed over. */
#include "base/region-columns.h"

#include <string.h>

#define BOX "(b?box|bb|bndbox|boundingbox|rect|rectangle|roi|region|zone)?"
#define UNIT "(px|pixels?|%|pct|percent|norm|normali[sz]ed|rel)?"
#define PART(names) BOX "(" names ")" UNIT
#define PICTURE "(image|img|im|picture|pic|photo|video|clip|file)"
#define NUMBER "(no|nr|num|number|id|idx|index)"

/* Names such as xmin are preferred to a plain x, which some tools use for the centre. */
#define AT(x, corner) x "(" corner ")|(" corner ")" x
#define START(x, line, side)                                                                       \
    PART(AT(x, "min|tl|(top|upper)left(corner)?") "|b" x "|" AT(line, "min"))                      \
    " " PART(x "1|" x "0") " " PART(x) " " PART(side "|" x side "|" x "start|start" x "|" x        \
                                                     "pos|pos" x)
#define END(x, line, side)                                                                         \
    PART(AT(x, "max|br|(bottom|lower)right(corner)?") "|" AT(line, "max"))                         \
    " " PART(x "2") " " PART(side "|" x side "|" x "end|end" x)
#define CENTRE(x) PART("c" x "|" x "c|" x "cent(er|re)|cent(er|re)" x "|" x "mid|mid" x)
#define SIZE(side) "frame(" side ") " PICTURE "(" side ") (original|orig|source|ref)(" side ")"
#define CLASSES                                                                                    \
    "(label|class|category)name class objectname category (annotation)?tag species "               \
    "labels|classes|tags (label|class|category)(id|index)"
#define LABELS "label " CLASSES
#define POLYGONS "polygon poly|polygonpoints|vertices|wkt"
#define OUTLINES "geom(etry)?|segmentation|points|coords|coordinates|contour|corners"
/* How many rows are searched for the names of pictures. */
#define N_TRIED_ROWS 200

/* As nb_csv_column() takes them. */
static const struct {
    const char *name, *spellings;
} known[NB_N_COLUMNS] = {
    [NB_COLUMN_X] = {"x", START("x", "col(umn)?", "left")},
    [NB_COLUMN_Y] = {"y", START("y", "row", "top")},
    [NB_COLUMN_WIDTH] = {"width", "(b?box|bb)(width|w) " PART("width") " " PART("w")},
    [NB_COLUMN_HEIGHT] = {"height", "(b?box|bb)(height|h) " PART("height") " " PART("h")},
    [NB_COLUMN_RIGHT] = {"xmax", END("x", "col(umn)?", "right")},
    [NB_COLUMN_BOTTOM] = {"ymax", END("y", "row", "bottom")},
    [NB_COLUMN_X3] = {"x3", PART("x3")},
    [NB_COLUMN_Y3] = {"y3", PART("y3")},
    [NB_COLUMN_X4] = {"x4", PART("x4")},
    [NB_COLUMN_Y4] = {"y4", PART("y4")},
    [NB_COLUMN_CENTRE_X] = {"x_center", CENTRE("x")},
    [NB_COLUMN_CENTRE_Y] = {"y_center", CENTRE("y")},
    [NB_COLUMN_FRAME_WIDTH] = {"frame_width", SIZE("width|w")},
    [NB_COLUMN_FRAME_HEIGHT] = {"frame_height", SIZE("height|h")},
    [NB_COLUMN_POLYGON] = {"polygon", POLYGONS " " OUTLINES},
    [NB_COLUMN_FILE] = {"file", "file filename " PICTURE "(file)?name " PICTURE
                                "(file|path|filepath) path fname image " PICTURE " " PICTURE
                                "(url|uri) url|uri " PICTURE NUMBER},
    [NB_COLUMN_FOLDER] = {"folder", "folder|subfolder|dir|directory"},
    [NB_COLUMN_FRAME] = {"frame", "frame frame" NUMBER " (f|fr|frm)" NUMBER "|frm"},
    [NB_COLUMN_LABEL] = {"label", LABELS " name"},
};

#define ZONE_NAMES "name zone (zone|region)name " LABELS

typedef enum Harm {
    HARM_SET,     /* Anything but nothing, no or 0. */
    HARM_CLEARED, /* No or 0. */
    HARM_VARIED,  /* Another value than in the first row. */
    HARM_LISTED,  /* One of `values`. */
} Harm;

/* Columns that are not read, but may change what a row means. A row with a harmful value in one is
 * refused, unless the table has the column `instead`. */
static const struct {
    const char *pattern;
    Harm harm;
    NbColumn instead;
    const char *advice;
    const char *values; /* A regular expression. */
} suspects[] = {
    {".*(angle|rotat|theta).*|rot", HARM_SET, NB_COLUMN_POLYGON,
     "give a turned rectangle's corners as a polygon", NULL},
    {"[xy][0-9]+|c?r[xy]?|radius|.*(offset|scale).*", HARM_SET, NB_COLUMN_POLYGON,
     "give the shape in pixels, as a rectangle or a polygon", NULL},
    {"(shape|geometry|region|roi)?type|shape(name)?", HARM_LISTED, NB_N_COLUMNS,
     "give rectangles and polygons only", "ellipse|oval|circle|points?|(poly)?line(string)?"},
    {"units?", HARM_LISTED, NB_N_COLUMNS, "give the shape in pixels",
     "%|per ?cent|[cmu\u00b5]?m|microns?|in(ch(es)?)?|ft|deg(rees)?"},
    {"(end|last|stop|to)frame|frame(end|last|stop|to)", HARM_SET, NB_N_COLUMNS,
     "give a row for each frame", NULL},
    {".*(frame|video|image|img|picture).*(size|width|height)|resolution", HARM_SET,
     NB_COLUMN_FRAME_WIDTH, "give the picture's size as frame_width and frame_height", NULL},
    {"ignored?|outside|excluded?|deleted|disabled|skip", HARM_SET, NB_N_COLUMNS,
     "delete the rows that do not count", NULL},
    {"enabled|active|included?|use|keep|valid", HARM_CLEARED, NB_N_COLUMNS,
     "delete the rows that do not count", NULL},
    {".*frame.*|(start|end|video)?time(stamp|code)?(s|sec|ms)?|t|pts|s(ec|econd)s?|ms|"
     "start|end|slice|page",
     HARM_SET, NB_COLUMN_FRAME, "give the frame's number in a column \"frame\"", NULL},
    {".*(file|path|image|img|picture|photo|video|clip|camera|scene).*|cam|source|src|asset|media",
     HARM_VARIED, NB_COLUMN_FILE, "give each row's picture in a column \"file\"", NULL},
};

typedef struct Doubt {
    int column;
    guint suspect;
    char *first; /* Its value in the first row. */
    GRegex *values;
} Doubt;

static gboolean is_one_of(const char *word, const char *const *words)
{
    while (*words && g_ascii_strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

/* ImageJ puts a colon and the region's name behind it. */
static gboolean has_extension(const char *name, const char *const *extensions)
{
    const char *dot = strrchr(name, '.');
    g_autofree char *extension = dot ? g_strndup(dot + 1, strcspn(dot + 1, ":?")) : NULL;

    return dot && is_one_of(extension, extensions);
}

gboolean nb_names_a_still(const char *name)
{
    return has_extension(
        name, (const char *const[]){"jpg", "jpeg", "png", "bmp", "webp", "tif", "tiff", NULL});
}

static gboolean names_a_picture(const char *name)
{
    return nb_names_a_still(name) ||
           has_extension(name, (const char *const[]){"mp4", "mov", "avi", "mkv", "webm", NULL});
}

/* Half of a rectangle's columns are enough, so that a missing one can be named. */
gboolean nb_region_columns_is_header(const NbCsv *csv)
{
    guint n_found = 0;

    for (NbColumn column = 0; nb_csv_n_columns(csv) > 1 && column <= NB_COLUMN_BOTTOM; column++)
        n_found += nb_csv_column(csv, known[column].spellings) != NB_CSV_MISSING;
    return n_found >= 2 || nb_csv_column(csv, POLYGONS) != NB_CSV_MISSING ||
           (nb_csv_column(csv, OUTLINES "|" BOX) != NB_CSV_MISSING &&
            nb_csv_column(csv, ZONE_NAMES " id " PICTURE ".*") != NB_CSV_MISSING);
}

static gboolean has(const NbRegionColumns *columns, NbColumn column)
{
    return column < NB_N_COLUMNS && columns->index[column] != NB_CSV_MISSING;
}

static void drop_pair(NbRegionColumns *columns, NbColumn x)
{
    columns->index[x] = columns->index[x + 1] = NB_CSV_MISSING;
}

static gboolean is_used(const NbRegionColumns *columns, int index)
{
    for (NbColumn column = 0; column < NB_N_COLUMNS; column++) {
        if (columns->index[column] == index)
            return TRUE;
    }
    return FALSE;
}

/* Where one name has several meanings, the other columns tell which. */
static void settle_corners(NbRegionColumns *columns, const NbCsv *csv)
{
    int *index = columns->index;

    /* Corners that count from 0. */
    if (nb_csv_column(csv, PART("[xy]0")) == NB_CSV_REPEATED &&
        index[NB_COLUMN_X] == NB_CSV_REPEATED) {
        static const NbColumn corners[] = {NB_COLUMN_X, NB_COLUMN_RIGHT, NB_COLUMN_X3,
                                           NB_COLUMN_X4};

        for (guint i = 0; i < 2 * G_N_ELEMENTS(corners); i++) {
            g_autofree char *name = g_strdup_printf("%s%c%u%s", BOX, "xy"[i % 2], i / 2, UNIT);

            index[corners[i / 2] + i % 2] = nb_csv_column(csv, name);
        }
    }
    /* Roboflow's predictions call the centre x and y. */
    if (nb_csv_column(csv, "detectionid") >= 0 && has(columns, NB_COLUMN_X) &&
        index[NB_COLUMN_X] == nb_csv_column(csv, "x") && !has(columns, NB_COLUMN_RIGHT)) {
        index[NB_COLUMN_CENTRE_X] = index[NB_COLUMN_X];
        index[NB_COLUMN_CENTRE_Y] = index[NB_COLUMN_Y];
        drop_pair(columns, NB_COLUMN_X);
    }
    if (has(columns, NB_COLUMN_X))
        drop_pair(columns, NB_COLUMN_CENTRE_X);
}

static double area_in(const NbCsv *csv, const int sides[2])
{
    double width = 0, height = 0;

    nb_csv_parse_number(csv, "", nb_csv_field(csv, sides[0]), &width, NULL);
    nb_csv_parse_number(csv, "", nb_csv_field(csv, sides[1]), &height, NULL);
    return width * height;
}

/* Of two sizes, such as "width" and "w", the larger is the picture's. */
static void settle_sizes(NbRegionColumns *columns, const NbCsv *csv)
{
    const int plain[] = {nb_csv_column(csv, "width"), nb_csv_column(csv, "height")};
    const int other[] = {nb_csv_column(csv, "(b?box|bb)(width|w) w"),
                         nb_csv_column(csv, "(b?box|bb)(height|h) h")};

    if (has(columns, NB_COLUMN_FRAME_WIDTH) || plain[0] < 0 || other[0] < 0)
        return;
    const gboolean swapped =
        nb_csv_column_is(csv, other[0], "w") && area_in(csv, other) > area_in(csv, plain);

    for (guint i = 0; i < 2; i++) {
        columns->index[NB_COLUMN_WIDTH + i] = swapped ? plain[i] : other[i];
        columns->index[NB_COLUMN_FRAME_WIDTH + i] = swapped ? other[i] : plain[i];
    }
}

/* Whatever it is called, a column of names such as "a.jpg" says which picture. */
static void find_file_by_content(NbRegionColumns *columns, const NbCsv *csv, NbRegionKind kind)
{
    int *index = columns->index;
    const int numbered = nb_csv_column(csv, PICTURE NUMBER);

    for (int i = 0; i < (int)nb_csv_n_columns(csv); i++) {
        if (names_a_picture(nb_csv_field(csv, index[NB_COLUMN_FILE])))
            return;
        if (!names_a_picture(nb_csv_field(csv, i)) ||
            (i == index[NB_COLUMN_LABEL] && kind == NB_REGIONS_ZONES) ||
            (has(columns, NB_COLUMN_FILE) && index[NB_COLUMN_FILE] != numbered))
            continue;
        for (NbColumn column = NB_COLUMN_FOLDER; column <= NB_COLUMN_LABEL; column++)
            index[column] = index[column] == i ? NB_CSV_MISSING : index[column];
        index[NB_COLUMN_FILE] = i;
        if (!has(columns, NB_COLUMN_LABEL) && kind != NB_REGIONS_UNLABELLED)
            index[NB_COLUMN_LABEL] = nb_csv_column(csv, CLASSES);
    }
}

/* How many of the first rows name one of the pictures in each column. Returns how many it read. */
static guint count_pictures(NbCsv *csv, const NbRegionContext *context, guint *counts,
                            gboolean *varied)
{
    g_autoptr(GPtrArray) first = g_ptr_array_new_with_free_func(g_free);
    guint n_rows = 0;

    for (; n_rows < N_TRIED_ROWS && nb_csv_next(csv, NULL); n_rows++) {
        for (int i = 0; i < (int)nb_csv_n_columns(csv); i++) {
            const char *text = nb_csv_field(csv, i);

            if (n_rows == 0)
                g_ptr_array_add(first, g_strdup(text));
            varied[i] |= !g_str_equal(text, first->pdata[i]);
            counts[i] += *text && context->is_picture(text, context->data);
        }
    }
    nb_csv_rewind(csv);
    return n_rows;
}

/* An unused column is also the file column if most of its rows name known pictures. A column of
 * numbers may match by chance, so that is an error instead. */
static gboolean find_file_by_pictures(NbRegionColumns *columns, NbCsv *csv,
                                      const NbRegionContext *context, GError **error)
{
    g_autofree guint *counts = g_new0(guint, nb_csv_n_columns(csv));
    g_autofree gboolean *varied = g_new0(gboolean, nb_csv_n_columns(csv));
    const guint n_rows = count_pictures(csv, context, counts, varied);
    int *file = &columns->index[NB_COLUMN_FILE], numbers = NB_CSV_MISSING;
    double number;

    nb_csv_next(csv, NULL);
    for (int i = 0; i < (int)nb_csv_n_columns(csv) && (*file < 0 || !counts[*file]); i++) {
        if (is_used(columns, i) || 2 * counts[i] <= n_rows ||
            nb_csv_column_is(csv, i, ".*(label|class|category).*"))
            continue;
        if (nb_csv_column_is(csv, i, PICTURE NUMBER) ||
            !nb_csv_parse_number(csv, "", nb_csv_field(csv, i), &number, NULL))
            *file = i;
        else if (varied[i])
            numbers = i;
    }
    nb_csv_rewind(csv);
    return *file != NB_CSV_MISSING || numbers == NB_CSV_MISSING ||
           nb_csv_fail(csv, error,
                       "the numbers under \"%s\" are also names of pictures; call the column "
                       "\"file\" if that is meant, or remove it",
                       nb_csv_title(csv, numbers));
}

static gboolean is_needed(const NbRegionColumns *columns, NbColumn column, NbRegionKind kind)
{
    const gboolean rect = !has(columns, NB_COLUMN_POLYGON);

    if (column >= NB_COLUMN_POLYGON)
        return column == NB_COLUMN_LABEL &&
               (kind == NB_REGIONS_EXAMPLES || kind == NB_REGIONS_LESSON);
    if (column <= NB_COLUMN_Y)
        return rect && !has(columns, NB_COLUMN_CENTRE_X) && !has(columns, NB_COLUMN_CENTRE_Y);
    if (column <= NB_COLUMN_HEIGHT)
        return rect && (has(columns, NB_COLUMN_CENTRE_X) ||
                        !(has(columns, NB_COLUMN_RIGHT) || has(columns, NB_COLUMN_BOTTOM)));
    return has(columns, column ^ 1) || (column <= NB_COLUMN_BOTTOM && has(columns, NB_COLUMN_X3)) ||
           (column <= NB_COLUMN_Y3 && has(columns, NB_COLUMN_X4));
}

static void clear_doubt(gpointer data)
{
    Doubt *doubt = data;

    g_free(doubt->first);
    g_clear_pointer(&doubt->values, g_regex_unref);
}

static void add_doubt(NbRegionColumns *columns, const NbCsv *csv, int column, guint suspect)
{
    const char *values = suspects[suspect].values;
    g_autofree char *whole = values ? g_strdup_printf("^(%s)$", values) : NULL;
    const Doubt doubt = {column, suspect, g_strdup(nb_csv_field(csv, column)),
                         values ? g_regex_new(whole, G_REGEX_CASELESS, 0, NULL) : NULL};

    g_array_append_val(columns->doubts, doubt);
}

static gboolean is_suspect(const NbRegionColumns *columns, const NbCsv *csv, guint suspect,
                           NbRegionKind kind)
{
    const NbColumn instead = suspects[suspect].instead;

    if (instead == NB_COLUMN_FRAME &&
        (kind == NB_REGIONS_ZONES ||
         nb_names_a_still(nb_csv_field(csv, columns->index[NB_COLUMN_FILE]))))
        return FALSE;
    /* Rows without a polygon may have a rectangle. */
    return !has(columns, instead) || (instead == NB_COLUMN_POLYGON && has(columns, NB_COLUMN_X));
}

/* At the first row, if there is one. */
static void list_unused(NbRegionColumns *columns, const NbCsv *csv, NbRegionKind kind,
                        GPtrArray *notes)
{
    g_autoptr(GString) unused = g_string_new(NULL);

    columns->doubts = g_array_new(FALSE, FALSE, sizeof(Doubt));
    g_array_set_clear_func(columns->doubts, clear_doubt);
    for (int i = 0; i < (int)nb_csv_n_columns(csv); i++) {
        if (is_used(columns, i) || *nb_csv_title(csv, i) == '\0')
            continue;
        g_string_append_printf(unused, ", \"%s\"", nb_csv_title(csv, i));
        for (guint suspect = 0; suspect < G_N_ELEMENTS(suspects); suspect++) {
            if (!nb_csv_column_is(csv, i, suspects[suspect].pattern))
                continue;
            if (is_suspect(columns, csv, suspect, kind))
                add_doubt(columns, csv, i, suspect);
            break;
        }
    }
    if (unused->len > 0)
        g_ptr_array_add(notes, g_strdup_printf("columns not used: %s", unused->str + 2));
}

gboolean nb_region_columns_find(NbRegionColumns *columns, NbCsv *csv, NbRegionKind kind,
                                const NbRegionContext *context, GError **error)
{
    for (NbColumn column = 0; column < NB_N_COLUMNS; column++)
        columns->index[column] = nb_csv_column(csv, known[column].spellings);
    if (kind == NB_REGIONS_ZONES) {
        columns->index[NB_COLUMN_LABEL] = nb_csv_column(csv, ZONE_NAMES);
        columns->index[NB_COLUMN_FRAME] = NB_CSV_MISSING;
    }
    if (kind == NB_REGIONS_UNLABELLED)
        columns->index[NB_COLUMN_LABEL] = NB_CSV_MISSING;
    nb_csv_next(csv, NULL);
    settle_corners(columns, csv);
    settle_sizes(columns, csv);
    find_file_by_content(columns, csv, kind);
    nb_csv_rewind(csv);
    if (context->is_picture && !find_file_by_pictures(columns, csv, context, error))
        return FALSE;
    nb_csv_next(csv, NULL);
    if (!has(columns, NB_COLUMN_FILE))
        columns->index[NB_COLUMN_FOLDER] = NB_CSV_MISSING;
    list_unused(columns, csv, kind, context->notes);
    nb_csv_rewind(csv);

    if (is_needed(columns, NB_COLUMN_X, kind) && !has(columns, NB_COLUMN_X) &&
        nb_csv_column(csv, "b?box|boundingbox|rect(angle)?") != NB_CSV_MISSING)
        return nb_csv_fail(csv, error,
                           "a box in one column may be a corner and a size, or two corners; give "
                           "it as the columns x,y,width,height or xmin,ymin,xmax,ymax");
    for (NbColumn column = 0; column < NB_N_COLUMNS; column++) {
        if (columns->index[column] == NB_CSV_REPEATED)
            return nb_csv_fail(csv, error, "the header has two columns for %s", known[column].name);
        if (!has(columns, column) && is_needed(columns, column, kind))
            return nb_csv_fail(csv, error, "the header has no column \"%s\"", known[column].name);
    }
    return TRUE;
}

static gboolean is_off(const NbCsv *csv, const char *text)
{
    double number;

    return is_one_of(text, (const char *const[]){"no", "n", "false", "off", "none", "[]", NULL}) ||
           (nb_csv_parse_number(csv, "", text, &number, NULL) && number == 0);
}

gboolean nb_region_columns_check(const NbRegionColumns *columns, const NbCsv *csv, GError **error)
{
    for (guint i = 0; i < columns->doubts->len; i++) {
        const Doubt *doubt = &g_array_index(columns->doubts, Doubt, i);
        const char *text = nb_csv_field(csv, doubt->column);
        const Harm harm = suspects[doubt->suspect].harm;

        if (harm == HARM_LISTED   ? g_regex_match(doubt->values, text, 0, NULL)
            : harm == HARM_VARIED ? !g_str_equal(text, doubt->first)
                                  : *text && is_off(csv, text) == (harm == HARM_CLEARED))
            return nb_csv_fail(csv, error,
                               "\"%s\" is \"%s\", which seems to matter but cannot be used; %s, or "
                               "remove the column",
                               nb_csv_title(csv, doubt->column), text,
                               suspects[doubt->suspect].advice);
    }
    return TRUE;
}

void nb_region_columns_clear(NbRegionColumns *columns)
{
    g_clear_pointer(&columns->doubts, g_array_unref);
}
