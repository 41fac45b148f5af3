/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a result as one JSON object. Thousands of numbers a frame rule out a tree of nodes. */
#include "meta/private.h"
#include "meta/text.h"

#include <math.h>
#include <string.h>

#define GRID_DECIMALS 4
#define GRID_SCALE 1e4

/* A label and its comma, padded so that each is written with one store. */
typedef struct LabelText {
    char text[7];
    guint8 length;
} LabelText;

/* By label, from skipped on. */
static const LabelText *get_label_texts(void)
{
    static LabelText texts[2 + NB_MAX_CLASSES];
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        for (guint i = 0; i < G_N_ELEMENTS(texts); i++) {
            char *end = nb_put_integer(texts[i].text, (int)i + GST_NB_LABEL_SKIPPED);
            *end++ = ',';
            texts[i].length = end - texts[i].text;
        }
        g_once_init_leave(&ready, 1);
    }
    return texts;
}

static void append_integer(GString *json, const char *key, gint64 value)
{
    g_string_append(json, key);
    NB_TEXT_APPEND(json, nb_put_integer, value);
}

static void append_share(GString *json, const char *key, double value)
{
    g_string_append(json, key);
    NB_TEXT_APPEND(json, nb_put_share, value);
}

static void append_length(GString *json, const char *key, double value)
{
    g_string_append(json, key);
    NB_TEXT_APPEND(json, nb_put_decimal, llround(value * GRID_SCALE), GRID_DECIMALS);
}

/* Ends a list whose items each left a comma behind. */
static void close_list(GString *json, char bracket)
{
    if (json->str[json->len - 1] == ',')
        json->len--;
    g_string_append_c(json, bracket);
}

static void append_labels(GString *json, const gint16 *labels, gsize n)
{
    const LabelText *texts = get_label_texts() - GST_NB_LABEL_SKIPPED;
    g_string_append(json, ",\"labels\":[");
    char *to = nb_text_reserve(json, n * strlen("254,") + sizeof(LabelText));
    for (gsize i = 0; i < n; i++) {
        const LabelText *text = &texts[labels[i]];
        memcpy(to, text, sizeof *text);
        to += text->length;
    }
    nb_text_commit(json, to);
    close_list(json, ']');
}

static void append_shares(GString *json, const char *key, const float *shares, gsize n)
{
    g_string_append(json, key);
    char *to = nb_text_reserve(json, n * strlen("0.1234,"));
    for (gsize i = 0; i < n; i++) {
        to = nb_put_share(to, shares[i]);
        *to++ = ',';
    }
    nb_text_commit(json, to);
    close_list(json, ']');
}

/* Rounded up, so that it is written as above 1 whenever it is. */
static void append_anomaly(GString *json, const char *key, double anomaly)
{
    g_string_append(json, key);
    NB_TEXT_APPEND(json, nb_put_decimal, (gint64)ceil(anomaly * GRID_SCALE), GRID_DECIMALS);
}

static void append_anomalies(GString *json, const float *anomalies, gsize n)
{
    g_string_append(json, ",\"anomaly\":[");
    for (gsize i = 0; i < n; i++)
        append_anomaly(json, i ? "," : "", anomalies[i]);
    g_string_append_c(json, ']');
}

static void append_probabilities(GString *json, const GstNbResult *result, GstNbDetail detail)
{
    gsize n;
    const float *probabilities = gst_nb_result_get_tile_probabilities(result, &n);
    if (probabilities && detail == GST_NB_DETAIL_FULL)
        append_shares(json, ",\"probabilities\":[", probabilities, n);
}

/* Whether the tiles are still squares laid from the top left of the frame or region. */
static gboolean is_plain_grid(const NbAffine *map)
{
    return map->xx > 0 && map->xx == map->yy && map->xy == 0 && map->yx == 0 && map->x0 == 0 &&
           map->y0 == 0;
}

static void append_tiles(GString *json, const GstNbResult *result, GstNbDetail detail)
{
    const NbPart *part = result->part;
    if (part->tile_size == 0)
        append_probabilities(json, result, detail);
    if (detail == GST_NB_DETAIL_SUMMARY || part->tile_size == 0)
        return;
    append_length(json, ",\"tiles\":{\"size\":", gst_nb_result_get_tile_size(result));
    append_integer(json, ",\"columns\":", part->columns);
    append_integer(json, ",\"rows\":", part->rows);
    if (!is_plain_grid(&result->map)) {
        double grid[6];
        gst_nb_result_get_grid(result, grid);
        for (guint i = 0; i < G_N_ELEMENTS(grid); i++)
            append_length(json, i ? "," : ",\"grid\":[", grid[i]);
        g_string_append_c(json, ']');
    }
    const gsize n = nb_part_n_samples(part);
    append_labels(json, part->planes[NB_PLANE_LABELS], n);
    if (detail == GST_NB_DETAIL_FULL)
        append_shares(json, ",\"confidence\":[", part->planes[NB_PLANE_CONFIDENCES], n);
    if (detail == GST_NB_DETAIL_FULL && part->planes[NB_PLANE_ANOMALY])
        append_anomalies(json, part->planes[NB_PLANE_ANOMALY], n);
    append_probabilities(json, result, detail);
    g_string_append_c(json, '}');
}

static void append_label_and_coverage(GString *json, const GstNbResult *result)
{
    const NbResultInfo *info = result->info;
    g_string_append(json, ",\"label\":");
    g_string_append(json, info->quoted_names[1 + result->part->label]);
    append_share(json, ",\"confidence\":", result->part->confidence);
    g_string_append(json, ",\"coverage\":{");
    for (guint i = 0; i < info->n_classes; i++) {
        g_string_append(json, info->quoted_names[1 + i]);
        append_share(json, ":", gst_nb_result_get_coverage(result, (int)i));
        g_string_append_c(json, ',');
    }
    append_share(json, "\"unknown\":", gst_nb_result_get_coverage(result, GST_NB_LABEL_UNKNOWN));
    g_string_append_c(json, '}');
    if (result->part->planes[NB_PLANE_ANOMALY])
        append_anomaly(json, ",\"anomaly\":", result->part->anomaly);
}

static void append_region(GString *json, const GstNbResult *region, GstNbDetail detail)
{
    int x, y, width, height;
    gst_nb_result_get_rect(region, &x, &y, &width, &height);
    g_string_append(json, "\"name\":");
    nb_text_append_quoted(json, region->part->name);
    append_integer(json, ",\"x\":", x);
    append_integer(json, ",\"y\":", y);
    append_integer(json, ",\"width\":", width);
    append_integer(json, ",\"height\":", height);
    append_label_and_coverage(json, region);
    append_tiles(json, region, detail);
}

static void append_utc(GString *json, gint64 utc)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(utc / G_USEC_PER_SEC);
    if (!time)
        return;
    int year, month, day;
    g_date_time_get_ymd(time, &year, &month, &day);
    g_string_append_printf(json, ",\"utc\":\"%04d-%02d-%02dT%02d:%02d:%02d.%03dZ\"", year, month,
                           day, g_date_time_get_hour(time), g_date_time_get_minute(time),
                           g_date_time_get_second(time), (int)(utc % G_USEC_PER_SEC / 1000));
}

static void append_head(GString *json, const GstNbResult *result)
{
    const NbStamp *stamp = &result->stamp;
    const NbResultInfo *info = result->info;
    append_integer(json, "\"frame\":", (gint64)stamp->frame);
    g_string_append(json, ",\"pts\":");
    if (GST_CLOCK_TIME_IS_VALID(stamp->pts))
        NB_TEXT_APPEND(json, nb_put_seconds, stamp->pts);
    else
        g_string_append(json, "null");
    if (stamp->utc > 0)
        append_utc(json, stamp->utc);
    append_integer(json, ",\"width\":", result->frame_width);
    append_integer(json, ",\"height\":", result->frame_height);
    g_string_append(json, ",\"model\":");
    g_string_append(json, info->quoted_model);
    g_string_append(json, stamp->reused ? ",\"reused\":true" : ",\"reused\":false");
    g_string_append(json, ",\"classes\":[");
    for (guint i = 0; i < info->n_classes; i++) {
        g_string_append(json, info->quoted_names[1 + i]);
        g_string_append_c(json, ',');
    }
    close_list(json, ']');
}

static void append_frame(GString *json, const GstNbResult *result, GstNbDetail detail)
{
    append_head(json, result);
    append_label_and_coverage(json, result);
    append_share(json, ",\"untypical\":", gst_nb_result_get_untypical(result));
    g_string_append(json, result->unfamiliar ? ",\"unfamiliar\":true" : ",\"unfamiliar\":false");
    append_tiles(json, result, detail);
    if (!result->regions)
        return;
    g_string_append(json, ",\"regions\":[");
    for (guint i = 0; i < result->n_regions; i++) {
        const GstNbResult region = {
            .info = result->info, .map = result->map, .part = &result->regions[i]};
        g_string_append_c(json, '{');
        append_region(json, &region, detail);
        g_string_append(json, "},");
    }
    close_list(json, ']');
}

gchar *gst_nb_result_to_json(const GstNbResult *result, GstNbDetail detail, const gchar *source)
{
    g_return_val_if_fail(result, NULL);
    GString *json = g_string_sized_new(1000);
    g_string_append_c(json, '{');
    if (source) {
        g_string_append(json, "\"source\":");
        nb_text_append_quoted(json, source);
        g_string_append_c(json, ',');
    }
    if (result->part->name)
        append_region(json, result, detail);
    else
        append_frame(json, result, detail);
    g_string_append_c(json, '}');
    return g_string_free(json, FALSE);
}
