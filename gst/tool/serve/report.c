/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the service's state as JSON, and as metrics. */
#include "tool/serve/report.h"

#include "config.h"
#include "model/names.h"
#include "tool/auto/recipe.h"
#include "tool/json.h"
#include "tool/sources/uri.h"
#include "video/palette.h"

#include <math.h>

#define MAX_HISTORY_SHOWN 300
#define NO_CLASS 255

static void add_time(JsonBuilder *json, const char *name, gint64 time)
{
    if (time)
        nb_json_add_int(json, name, time / G_USEC_PER_SEC);
    else
        nb_json_add_string(json, name, NULL);
}

static void add_address(JsonBuilder *json, const char *name, const char *location)
{
    g_autofree char *shown = location ? nb_media_display_name(location) : NULL;

    nb_json_add_string(json, name, shown);
}

static void add_camera(JsonBuilder *json, const NbCamera *camera)
{
    nb_json_begin_object(json, camera->name);
    nb_json_add_boolean(json, "online", camera->frame != NULL);
    nb_json_add_string(json, "problem", camera->problem);
    add_address(json, "uri", camera->uri);
    nb_json_add_double(json, "fps", camera->fps);
    nb_json_add_int(json, "frames", (gint64)camera->n_frames);
    json_builder_end_object(json);
}

static void add_classes(JsonBuilder *json, const NbWatcher *watcher)
{
    g_auto(GStrv) classes = nb_watcher_list_classes(watcher);
    guint32 colours[NB_MAX_CLASSES];

    nb_palette_fill((const char *const *)classes, g_strv_length(classes), NULL, colours);
    nb_json_add_strv(json, "classes", (const char *const *)classes);
    nb_json_begin_array(json, "colours");
    for (guint i = 0; classes[i]; i++)
        nb_json_add_int(json, NULL, colours[i]);
    json_builder_end_array(json);
}

static void add_watch(JsonBuilder *json, const NbWatcher *watcher)
{
    const NbWatchConfig *config = watcher->config;
    const NbCourse *course = watcher->course;
    const NbSight *sight = watcher->sight;

    nb_json_begin_object(json, config->name);
    nb_json_add_string(json, "state", watcher->label);
    add_time(json, "since", watcher->since);
    nb_sight_add_figures(sight, json);
    nb_json_add_string(json, "problem",
                       sight && sight->error ? sight->error->message : course->problem);
    nb_json_add_string(json, "camera", config->camera);
    nb_json_add_string(json, "kind", nb_kind_names[config->kind]);
    nb_json_begin_array(json, "polygon");
    for (guint i = 0; i < config->polygon.n_corners; i++) {
        nb_json_add_double(json, NULL, config->polygon.corners[i].x);
        nb_json_add_double(json, NULL, config->polygon.corners[i].y);
    }
    json_builder_end_array(json);
    add_classes(json, watcher);
    nb_json_add_double(json, "min-duration", config->patience.min_duration);
    nb_json_add_double(json, "hold", config->patience.hold);
    nb_json_add_string(json, "examples", course->name);
    nb_json_add_string(json, "model", config->model);
    nb_json_add_boolean(json, "ready", course->model != NULL);
    nb_json_add_boolean(json, "learning",
                        course->is_fitting || (sight && sight->eye != watcher->eye));
    nb_json_add_int(json, "n_examples", course->examples->photos->len);
    nb_json_add_int(json, "n_review", course->review->photos->len);
    nb_json_add_int(json, "version",
                    MAX(MAX(course->examples->version, course->review->version),
                        MAX(course->fitted, watcher->history->version)));
    json_builder_end_object(json);
}

static const NbCamera *nth_camera(const NbService *service, guint index)
{
    return g_hash_table_lookup(service->cameras,
                               ((NbCameraConfig *)service->config->cameras->pdata[index])->name);
}

static const NbWatcher *nth_watcher(const NbService *service, guint index)
{
    return g_hash_table_lookup(service->watchers,
                               ((NbWatchConfig *)service->config->watches->pdata[index])->name);
}

void nb_report_service(JsonBuilder *json, const NbService *service)
{
    g_autofree char *problem = NULL;

    nb_json_begin_object(json, "cameras");
    for (guint i = 0; i < service->config->cameras->len; i++)
        add_camera(json, nth_camera(service, i));
    json_builder_end_object(json);
    nb_json_begin_object(json, "watches");
    for (guint i = 0; i < service->config->watches->len; i++)
        add_watch(json, nth_watcher(service, i));
    json_builder_end_object(json);
    nb_json_begin_object(json, "mqtt");
    add_address(json, "url", service->config->mqtt.url);
    nb_json_add_boolean(json, "connected", nb_mqtt_is_connected(service->mqtt, &problem));
    nb_json_add_string(json, "problem", problem);
    json_builder_end_object(json);
    nb_json_add_string(json, "problem", service->problem);
    nb_json_add_string(json, "folder", service->folder);
    nb_json_add_string(json, "version", NB_VERSION);
}

/* A byte a tile, in Base64: its class, 254 where it rings an alarm, and otherwise 255. */
static void add_tiles(JsonBuilder *json, const NbSight *sight)
{
    const gboolean is_alarm = g_strcmp0(sight->label, NB_ALARM_ON) == 0;
    gsize n;
    const gint16 *labels = gst_nb_result_get_tile_labels(sight->result, &n);
    g_autofree guint8 *bytes = g_malloc(n);
    NbRect rect;

    for (gsize i = 0; i < n; i++)
        bytes[i] =
            labels[i] >= 0 ? labels[i] : NO_CLASS - (is_alarm && labels[i] == GST_NB_LABEL_UNKNOWN);
    g_autofree char *text = g_base64_encode(bytes, n);

    gst_nb_result_get_rect(sight->result, &rect.x, &rect.y, &rect.width, &rect.height);
    nb_json_begin_object(json, "tiles");
    nb_json_add_double(json, "x", sight->origin.x + rect.x);
    nb_json_add_double(json, "y", sight->origin.y + rect.y);
    nb_json_add_double(json, "size", gst_nb_result_get_tile_size(sight->result));
    nb_json_add_int(json, "columns", gst_nb_result_get_columns(sight->result));
    nb_json_add_strv(json, "classes", gst_nb_result_get_classes(sight->result));
    nb_json_add_string(json, "labels", text);
    json_builder_end_object(json);
}

void nb_report_view(JsonBuilder *json, gint64 id, const NbFrame *frame, const GPtrArray *sights)
{
    nb_json_add_int(json, "picture", id);
    nb_json_add_int(json, "width", frame->image->picture.width);
    nb_json_add_int(json, "height", frame->image->picture.height);
    add_time(json, "time", frame->time);
    nb_json_add_double(json, "position", frame->position);
    nb_json_begin_object(json, "watches");
    for (guint i = 0; i < sights->len; i++) {
        const NbSight *sight = sights->pdata[i];

        nb_json_begin_object(json, nb_eye_get_name(sight->eye));
        nb_json_add_string(json, "label", sight->label);
        nb_sight_add_figures(sight, json);
        if (sight->result && gst_nb_result_get_tile_size(sight->result) > 0)
            add_tiles(json, sight);
        json_builder_end_object(json);
    }
    json_builder_end_object(json);
}

static void begin_photo(JsonBuilder *json, const NbPhoto *photo, const char *label_key)
{
    nb_json_begin_object(json, NULL);
    nb_json_add_int(json, "picture", photo->id);
    add_time(json, "time", photo->time);
    nb_json_add_string(json, label_key,
                       g_str_equal(photo->label, NB_UNKNOWN_NAME) ? NULL : photo->label);
}

static void add_album(JsonBuilder *json, const char *name, const NbAlbum *album,
                      const char *label_key)
{
    nb_json_begin_array(json, name);
    for (guint i = album->photos->len; i-- > 0;) {
        const NbPhoto *photo = album->photos->pdata[i];

        begin_photo(json, photo, label_key);
        nb_json_add_string(json, "guess", photo->opinion.label);
        nb_json_add_double(json, "confidence",
                           photo->opinion.label ? photo->opinion.confidence : NAN);
        nb_json_add_string(json, "problem", photo->opinion.problem);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

void nb_report_course(JsonBuilder *json, const NbCourse *course)
{
    g_autofree char *recipe = course->model ? nb_recipe_to_options(&course->model->recipe) : NULL;

    add_album(json, "examples", course->examples, "label");
    add_album(json, "review", course->review, "reason");
    nb_json_add_string(json, "recipe", recipe);
    nb_json_begin_array(json, "checked");
    for (guint i = 0; course->checked && i < course->model->n_classes; i++) {
        nb_json_begin_object(json, NULL);
        nb_json_add_string(json, "label", course->model->classes[i]);
        nb_json_add_int(json, "samples", course->report.classes[i].n_scored);
        nb_json_add_int(json, "right", course->report.classes[i].n_right);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

typedef struct Change {
    const NbPhoto *photo;
    const char *watch;
} Change;

static int newest_first(gconstpointer a, gconstpointer b)
{
    const gint64 first = ((const Change *)a)->photo->time,
                 second = ((const Change *)b)->photo->time;

    return (first < second) - (first > second);
}

void nb_report_history(JsonBuilder *json, const NbService *service, const NbWatcher *only)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));

    for (guint i = 0; i < service->config->watches->len; i++) {
        const NbWatcher *watcher = nth_watcher(service, i);
        const GPtrArray *photos = watcher->history->photos;

        for (guint k = 0; (!only || watcher == only) && k < photos->len; k++)
            g_array_append_vals(changes, &(Change){photos->pdata[k], watcher->config->name}, 1);
    }
    g_array_sort(changes, newest_first);
    nb_json_begin_array(json, "history");
    for (guint i = 0; i < MIN(changes->len, MAX_HISTORY_SHOWN); i++) {
        const Change *change = &g_array_index(changes, Change, i);

        begin_photo(json, change->photo, "state");
        nb_json_add_string(json, "watch", change->watch);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

/* A metric's lines must stand together, so each has a text of its own. */
static void add_metric(GHashTable *texts, const char *name, const char *labels, double value)
{
    GString *text = g_hash_table_lookup(texts, name);

    if (!text) {
        text = g_string_new(NULL);
        g_string_printf(text, "# TYPE nbclassify_%s %s\n", name,
                        g_str_has_suffix(name, "_total") ? "counter" : "gauge");
        g_hash_table_insert(texts, (gpointer)name, text);
    }
    g_string_append_printf(text, "nbclassify_%s%s %.10g\n", name, labels, value);
}

/* `class` may be NULL. */
static char *make_labels(const char *key, const char *name, const char *class)
{
    GString *text = g_string_new(NULL);

    /* No name has a tab, so it can stand for the quotes that are not to be escaped. */
    g_string_printf(text, class ? "{%s=\t%s\t,class=\t%s\t}" : "{%s=\t%s\t}", key, name, class);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    return g_strdelimit(g_string_free(text, FALSE), "\t", '"');
}

static void add_watch_metrics(GHashTable *texts, const NbWatcher *watcher)
{
    const char *name = watcher->config->name;
    const GstNbResult *result = watcher->sight ? watcher->sight->result : NULL;
    g_autofree char *labels = make_labels("watch", name, NULL);

    add_metric(texts, "watch_known", labels, watcher->label != NULL);
    add_metric(texts, "watch_examples", labels, watcher->course->examples->photos->len);
    add_metric(texts, "watch_review", labels, watcher->course->review->photos->len);
    add_metric(texts, "watch_fit_seconds", labels, watcher->course->fit_seconds);
    if (!result)
        return;
    add_metric(texts, "watch_confidence", labels, watcher->sight->confidence);
    if (!isnan(watcher->sight->anomaly))
        add_metric(texts, "watch_anomaly", labels, watcher->sight->anomaly);
    for (int i = 0; i < (int)gst_nb_result_get_n_classes(result); i++) {
        const char *class = gst_nb_result_get_label_name(result, i);
        g_autofree char *both = make_labels("watch", name, class);

        add_metric(texts, "watch_coverage", both, gst_nb_result_get_coverage(result, i));
        if (watcher->config->kind != NB_KIND_ANOMALY)
            add_metric(texts, "watch_state", both, g_strcmp0(class, watcher->label) == 0);
    }
    if (watcher->config->kind == NB_KIND_ANOMALY)
        add_metric(texts, "watch_alarm", labels, g_strcmp0(NB_ALARM_ON, watcher->label) == 0);
}

static void append_and_free(gpointer name, gpointer text, gpointer all)
{
    g_string_append(all, ((GString *)text)->str);
    g_string_free(text, TRUE);
}

GString *nb_report_metrics(const NbService *service)
{
    g_autoptr(GHashTable) texts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *problem = NULL;
    GString *all = g_string_new(NULL);

    add_metric(texts, "config_valid", "", !service->problem);
    add_metric(texts, "mqtt_connected", "", nb_mqtt_is_connected(service->mqtt, &problem));
    for (guint i = 0; i < service->config->cameras->len; i++) {
        const NbCamera *camera = nth_camera(service, i);
        g_autofree char *labels = make_labels("camera", camera->name, NULL);

        add_metric(texts, "camera_online", labels, camera->frame != NULL);
        add_metric(texts, "camera_frames_total", labels, (double)camera->n_frames);
        add_metric(texts, "camera_losses_total", labels, (double)camera->n_losses);
    }
    for (guint i = 0; i < service->config->watches->len; i++)
        add_watch_metrics(texts, nth_watcher(service, i));
    g_hash_table_foreach(texts, append_and_free, all);
    return all;
}
