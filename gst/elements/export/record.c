/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's record. It has thousands of rows of CSV, so each is pasted together from pieces that
 * are formatted once a frame, once a column or once a row of tiles. */
#include "elements/export/record.h"

#include "base/csv.h"
#include "elements/memory.h"
#include "meta/private.h"
#include "meta/text.h"

#include <string.h>

/* The numbers and punctuation of a JSON object, and of a CSV row. */
#define OBJECT_BYTES 256
#define ROW_BYTES 96
#define LABEL_BYTES (sizeof "254")
#define SHARE_BYTES (sizeof "0.1234")

/* Pieces are copied in chunks of this size, which may run past their end. */
#define CHUNK 16

/* A coordinate and its comma. */
typedef struct Number {
    char text[CHUNK - 1];
    guint8 length;
} Number;

typedef struct Box {
    Number x, y, width, height;
} Box;

/* Each label as a field with its comma, unknown first. */
typedef struct Names {
    GString *text;
    gsize starts[1 + NB_MAX_CLASSES + 1];
    gsize longest;
} Names;

static void append_field(GString *row, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    nb_csv_append_field(row, valid);
    g_string_append_c(row, ',');
}

char *nb_export_csv_header(GstNbDetail detail, const char *const *classes)
{
    if (detail != GST_NB_DETAIL_SUMMARY)
        return g_strdup("source,frame,pts,region,x,y,width,height,label,confidence\n");
    GString *header = g_string_new("source,frame,pts,region,label,confidence,");
    for (; *classes; classes++)
        append_field(header, *classes);
    return g_string_free(g_string_append(header, "unknown\n"), FALSE);
}

/* The columns that all rows of a frame or region share. */
static void append_start(GString *row, const GstNbResult *part, const char *source)
{
    append_field(row, source);
    NB_TEXT_APPEND(row, nb_put_integer, (gint64)gst_nb_result_get_frame(part));
    g_string_append_c(row, ',');
    if (GST_CLOCK_TIME_IS_VALID(gst_nb_result_get_pts(part)))
        NB_TEXT_APPEND(row, nb_put_seconds, gst_nb_result_get_pts(part));
    g_string_append_c(row, ',');
    append_field(row, gst_nb_result_get_name(part));
}

static void append_summary(GString *rows, const GstNbResult *part, const char *source)
{
    const int n_classes = (int)gst_nb_result_get_n_classes(part);
    append_start(rows, part, source);
    append_field(rows, gst_nb_result_get_label_name(part, gst_nb_result_get_label(part)));
    NB_TEXT_APPEND(rows, nb_put_share, gst_nb_result_get_confidence(part));
    for (int i = 0; i <= n_classes; i++) {
        const int label = i < n_classes ? i : GST_NB_LABEL_UNKNOWN;
        g_string_append_c(rows, ',');
        NB_TEXT_APPEND(rows, nb_put_share, gst_nb_result_get_coverage(part, label));
    }
    g_string_append_c(rows, '\n');
}

static void list_names(Names *names, const GstNbResult *result)
{
    names->text = g_string_new(NULL);
    for (guint i = 0; i <= gst_nb_result_get_n_classes(result); i++) {
        append_field(names->text, gst_nb_result_get_label_name(result, (int)i - 1));
        names->starts[i + 1] = names->text->len;
        names->longest = MAX(names->longest, names->starts[i + 1] - names->starts[i]);
    }
    nb_text_reserve(names->text, CHUNK);
}

static Number format_number(int value)
{
    Number number = {0};
    char *end = nb_put_integer(number.text, value);
    *end++ = ',';
    number.length = end - number.text;
    return number;
}

static Box format_box(const GstNbResult *part, guint column, guint row)
{
    int x, y, width, height;
    gst_nb_result_get_tiles_rect(part, column, row, 1, 1, &x, &y, &width, &height);
    return (Box){format_number(x), format_number(y), format_number(width), format_number(height)};
}

static char *put_number(char *to, const Number *number)
{
    memcpy(to, number, sizeof *number);
    return to + number->length;
}

static char *put_piece(char *to, const char *piece, gsize length)
{
    for (gsize i = 0; i < length; i += CHUNK)
        memcpy(to + i, piece + i, CHUNK);
    return to + length;
}

/* A tile's x and width are its column's, and its y and height its row's, unless the picture has
 * been turned since it was classified. */
static gboolean is_upright(const GstNbResult *part)
{
    double grid[6];
    gst_nb_result_get_grid(part, grid);
    return grid[1] == 0 && grid[2] == 0;
}

static void append_samples(GString *rows, const GstNbResult *part, const char *source,
                           const Names *names)
{
    gsize n;
    const gint16 *labels = gst_nb_result_get_tile_labels(part, &n);
    const float *confidences = gst_nb_result_get_tile_confidences(part, NULL);
    const guint columns = gst_nb_result_get_columns(part);
    const gboolean upright = is_upright(part);
    g_autofree Box *boxes = g_new(Box, columns);
    g_autoptr(GString) start = g_string_new(NULL);
    append_start(start, part, source);
    nb_text_reserve(start, CHUNK);

    const gsize longest_row = start->len + sizeof(Box) + names->longest + strlen("0.1234\n");
    char *to = nb_text_reserve(rows, n * longest_row + CHUNK);
    for (guint row = 0; (gsize)row * columns < n; row++) {
        for (guint column = 0; (row == 0 || !upright) && column < columns; column++)
            boxes[column] = format_box(part, column, row);
        const Box first = format_box(part, 0, row);
        for (guint column = 0; column < columns; column++, labels++, confidences++) {
            if (*labels == GST_NB_LABEL_SKIPPED)
                continue;
            const Box *across = &boxes[column], *down = upright ? &first : across;
            const gsize *name = &names->starts[1 + *labels];
            to = put_piece(to, start->str, start->len);
            to = put_number(put_number(to, &across->x), &down->y);
            to = put_number(put_number(to, &across->width), &down->height);
            to = put_piece(to, names->text->str + name[0], name[1] - name[0]);
            to = nb_put_share(to, *confidences);
            *to++ = '\n';
        }
    }
    nb_text_commit(rows, to);
}

static char *write_rows(GstNbResult *result, GstNbDetail detail, const char *source, gsize *length)
{
    GString *rows = g_string_new(NULL);
    Names names = {0};
    list_names(&names, result);
    const guint n_regions = gst_nb_result_get_n_regions(result);
    for (guint i = 0; i < MAX(n_regions, 1); i++) {
        g_autoptr(GstNbResult) part =
            n_regions ? gst_nb_result_get_region(result, i) : gst_nb_result_ref(result);
        if (detail == GST_NB_DETAIL_SUMMARY)
            append_summary(rows, part, source);
        else
            append_samples(rows, part, source, &names);
    }
    g_string_free(names.text, TRUE);
    *length = rows->len;
    return g_string_free(rows, FALSE);
}

/* Generous; only the escapes in names are not counted. */
static guint64 estimate_size(const GstNbResult *result, NbExportFormat format, GstNbDetail detail,
                             const char *source)
{
    guint64 longest_label = 0, coverage = 0, bytes = 0;
    for (char **name = result->info->quoted_names; *name; name++) {
        longest_label = MAX(longest_label, strlen(*name));
        coverage += strlen(*name) + 1 + SHARE_BYTES;
    }
    const guint64 row = ROW_BYTES + (source ? strlen(source) : 0) + longest_label;
    /* The confidence, the anomaly and any probabilities. */
    const guint n_shares =
        2 + (result->part->planes[NB_PLANE_PROBABILITIES] ? result->info->n_classes : 0);
    const guint64 tile = LABEL_BYTES + (detail == GST_NB_DETAIL_FULL ? n_shares * SHARE_BYTES : 0);
    for (guint i = 0; i <= result->n_regions; i++) {
        const NbPart *part = nb_result_part(result, i);
        const guint64 name = part->name ? strlen(part->name) : 0;
        const guint64 n_tiles = detail == GST_NB_DETAIL_SUMMARY ? 0 : nb_part_n_samples(part);
        if (format == NB_EXPORT_JSONL)
            bytes += OBJECT_BYTES + name + coverage + tile * n_tiles;
        else if (detail == GST_NB_DETAIL_SUMMARY)
            bytes += row + name + SHARE_BYTES * result->info->n_classes;
        else
            bytes += (row + name) * n_tiles;
    }
    return bytes;
}

GstBuffer *nb_export_record(GstNbResult *result, NbExportFormat format, GstNbDetail detail,
                            const char *source, GError **error)
{
    g_autofree char *text = NULL;
    gsize length;
    if (!nb_check_memory(estimate_size(result, format, detail, source), error, "a frame's record"))
        return NULL;
    if (format == NB_EXPORT_JSONL) {
        text = gst_nb_result_to_json(result, detail, source);
        length = strlen(text);
        text[length++] = '\n';
    } else {
        text = write_rows(result, detail, source, &length);
    }
    return length ? gst_buffer_new_wrapped(g_steal_pointer(&text), length) : NULL;
}
