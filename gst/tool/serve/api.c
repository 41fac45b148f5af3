/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a request's handler, reads its values, and serves what only needs reading. */
#include "tool/serve/api.h"

#include "base/json.h"
#include "tool/serve/report.h"

#define PAGE_PREFIX "/nbclassify/page"

const char *nb_request_text(NbRequest *request, JsonNode *value)
{
    g_ptr_array_add(request->texts, nb_json_text(value));
    return request->texts->pdata[request->texts->len - 1];
}

const char *nb_request_get(NbRequest *request, const char *key)
{
    return nb_request_text(request, nb_json_member(request->values, key));
}

gboolean nb_request_has(const NbRequest *request, const char *key)
{
    return nb_json_member(request->values, key) != NULL;
}

gint64 nb_id_of(JsonNode *value)
{
    const double number = nb_json_number(value);

    return number > 0 && number < 0x1p53 ? (gint64)number : 0;
}

static gpointer find(GHashTable *table, const char *noun, const char *name, GError **error)
{
    gpointer found = g_hash_table_lookup(table, name);

    return found || nb_fail_to_find(error, "there is no %s \"%.80s\"", noun, name) ? found : NULL;
}

NbCamera *nb_request_camera(NbRequest *request, const char *name, GError **error)
{
    return find(request->service->cameras, "camera", name, error);
}

NbWatcher *nb_request_watcher(NbRequest *request, const char *name, GError **error)
{
    return find(request->service->watchers, "watch", name, error);
}

gboolean nb_request_send(NbRequest *request, const char *type, GBytes *body, const char *name)
{
    g_autofree char *escaped = name ? g_uri_escape_string(name, NULL, FALSE) : NULL;
    g_autofree char *disposition = g_strconcat("attachment; filename*=UTF-8''", escaped, NULL);

    if (name)
        soup_message_headers_replace(soup_server_message_get_response_headers(request->message),
                                     "Content-Disposition", disposition);
    nb_http_send(request->message, type, body);
    request->is_answered = TRUE;
    return TRUE;
}

void nb_refuse_with_error(SoupServerMessage *message, const GError *error)
{
    guint status = SOUP_STATUS_INTERNAL_SERVER_ERROR;

    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        status = SOUP_STATUS_NOT_FOUND;
    else if (error->domain == NB_ERROR && error->code != NB_ERROR_FAILED)
        status = SOUP_STATUS_BAD_REQUEST;
    nb_http_refuse(message, status, error->message);
}

static gboolean get_health(NbRequest *request, GError **error)
{
    g_autoptr(GBytes) body = g_bytes_new_static("ok\n", strlen("ok\n"));

    return nb_request_send(request, "text/plain", body, NULL);
}

static gboolean get_metrics(NbRequest *request, GError **error)
{
    g_autoptr(GBytes) body = g_string_free_to_bytes(nb_report_metrics(request->service));

    return nb_request_send(request, "text/plain; version=0.0.4; charset=utf-8", body, NULL);
}

static gboolean get_state(NbRequest *request, GError **error)
{
    nb_report_service(request->answer, request->service);
    return TRUE;
}

static gboolean get_examples(NbRequest *request, GError **error)
{
    const NbWatcher *watcher = nb_request_watcher(request, nb_request_get(request, "watch"), error);

    if (watcher)
        nb_report_course(request->answer, watcher->course);
    return watcher != NULL;
}

static gboolean get_history(NbRequest *request, GError **error)
{
    const char *name = nb_request_get(request, "watch");
    const NbWatcher *watcher = *name ? nb_request_watcher(request, name, error) : NULL;

    if (*name && !watcher)
        return FALSE;
    nb_report_history(request->answer, request->service, watcher);
    return TRUE;
}

static gboolean get_model(NbRequest *request, GError **error)
{
    const NbWatcher *watcher = nb_request_watcher(request, nb_request_get(request, "watch"), error);

    if (!watcher)
        return FALSE;
    const NbCourse *course = watcher->course;

    if (!course->is_taught || !course->model)
        return nb_fail_to_find(error, "no model has been taught for %s", course->name);
    g_autoptr(GFile) file = g_file_new_for_path(course->model_path);
    g_autoptr(GBytes) body = g_file_load_bytes(file, NULL, NULL, error);
    g_autofree char *name = g_file_get_basename(file);

    return body && nb_request_send(request, "application/octet-stream", body, name);
}

/* The watches of its camera that share its model. */
static gboolean get_zones(NbRequest *request, GError **error)
{
    const NbWatcher *watcher = nb_request_watcher(request, nb_request_get(request, "watch"), error);

    if (!watcher)
        return FALSE;
    const NbCamera *camera = nb_request_camera(request, watcher->config->camera, NULL);
    GString *text = g_string_new(NB_ZONES_HEADER);

    for (guint i = 0; i < camera->watchers->len; i++) {
        const NbWatcher *other = camera->watchers->pdata[i];

        if (other->course == watcher->course)
            nb_append_zone(text, other->config);
    }
    g_autoptr(GBytes) body = g_string_free_to_bytes(text);

    return nb_request_send(request, "text/csv", body, "zones.csv");
}

static gboolean get_page(NbRequest *request, const char *path, GError **error)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    g_autofree char *name =
        g_strconcat(PAGE_PREFIX, path, g_str_equal(path, "/") ? "index.html" : "", NULL);
    g_autoptr(GBytes) body = g_resources_lookup_data(name, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);

    for (gsize i = 0; body && i < G_N_ELEMENTS(types); i++) {
        if (g_str_has_suffix(name, types[i][0]))
            return nb_request_send(request, types[i][1], body, NULL);
    }
    return nb_fail_to_find(error, "there is no such page");
}

static const struct {
    const char *method, *path;
    NbHandler *handle;
} routes[] = {
    {"GET", "/healthz", get_health},
    {"GET", "/metrics", get_metrics},
    {"GET", "/api/state", get_state},
    {"GET", "/api/examples", get_examples},
    {"GET", "/api/history", get_history},
    {"GET", "/api/model", get_model},
    {"GET", "/api/zones", get_zones},
    {"POST", "/api/camera", nb_api_set_camera},
    {"DELETE", "/api/camera", nb_api_delete_camera},
    {"POST", "/api/watch", nb_api_set_watch},
    {"DELETE", "/api/watch", nb_api_delete_watch},
    {"POST", "/api/mqtt", nb_api_set_mqtt},
    {"GET", "/api/view", nb_api_view},
    {"POST", "/api/hold", nb_api_hold},
    {"GET", "/api/picture", nb_api_picture},
    {"POST", "/api/teach", nb_api_teach},
    {"POST", "/api/label", nb_api_label},
    {"POST", "/api/discard", nb_api_discard},
    {"GET", NB_MASK_PATH, nb_api_get_mask},
    {"POST", NB_MASK_PATH, nb_api_set_mask},
};

/* No form of another site can send these two types. */
static JsonNode *read_body(SoupServerMessage *message, const char *path, GError **error)
{
    const char *type = soup_message_headers_get_content_type(
        soup_server_message_get_request_headers(message), NULL);
    const gboolean is_mask = g_str_equal(path, NB_MASK_PATH);
    const char *wanted = is_mask ? "application/octet-stream" : "application/json";
    const gboolean posts = soup_server_message_get_method(message) == SOUP_METHOD_POST;
    const SoupMessageBody *body = soup_server_message_get_request_body(message);

    if (posts && g_strcmp0(type, wanted) != 0) {
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE, "the Content-Type must be %s", wanted);
        return NULL;
    }
    g_autofree char *text = posts && !is_mask && body->length
                                ? g_utf8_make_valid(body->data, (gssize)body->length)
                                : g_strdup("{}");
    g_autoptr(JsonNode) root = nb_json_parse(text, "the request", error);

    if (root && !JSON_NODE_HOLDS_OBJECT(root)) {
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE, "the request must be a JSON object");
        return NULL;
    }
    return g_steal_pointer(&root);
}

static void add_parameter(gpointer key, gpointer value, gpointer object)
{
    g_autofree char *text = g_utf8_make_valid(value, -1);

    json_object_set_string_member(object, key, text);
}

static gboolean dispatch(NbRequest *request, const char *path, GError **error)
{
    const char *method = soup_server_message_get_method(request->message);

    if (method == SOUP_METHOD_HEAD)
        method = SOUP_METHOD_GET;
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (g_str_equal(routes[i].method, method) && g_str_equal(routes[i].path, path))
            return routes[i].handle(request, error);
    }
    return get_page(request, method == SOUP_METHOD_GET ? path : "", error);
}

void nb_api_handle(SoupServer *server, SoupServerMessage *message, const char *path,
                   GHashTable *query, gpointer data)
{
    NbApi *api = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonNode) values = read_body(message, path, &error);
    g_autoptr(JsonBuilder) answer = json_builder_begin_object(json_builder_new());
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    NbRequest request = {api, api->service, message, values, answer, .texts = texts};

    if (values && query)
        g_hash_table_foreach(query, add_parameter, json_node_get_object(values));
    if (!values || !dispatch(&request, path, &error))
        nb_refuse_with_error(message, error);
    else if (!request.is_answered)
        nb_http_send_json(message, answer);
}

void nb_api_clear(NbApi *api)
{
    g_queue_clear_full(&api->viewed, (GDestroyNotify)nb_frame_unref);
    g_queue_clear_full(&api->held, (GDestroyNotify)nb_frame_unref);
}
