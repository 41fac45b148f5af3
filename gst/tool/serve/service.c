/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens and closes cameras, watchers and courses. What an edit does not affect keeps running. */
#include "tool/serve/service.h"

#include "tool/print.h"
#include "tool/serve/announce.h"

#define POLL_MS 300
#define TOPICS_FILE "mqtt-topics"

static GHashTable *new_table(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static void announce_camera(gpointer camera, gpointer data)
{
    const NbService *service = data;

    if (service->config->mqtt.url)
        nb_announce_states(service->mqtt, &service->config->mqtt, camera);
}

/* Gives the watchers their models, and tells the broker. */
static void refresh(gpointer unused, gpointer data)
{
    const NbService *service = data;
    const NbConfig *config = service->config;

    nb_mqtt_begin_all(service->mqtt);
    for (guint i = 0; i < config->cameras->len; i++) {
        const NbCameraConfig *wanted = config->cameras->pdata[i];
        NbCamera *camera = g_hash_table_lookup(service->cameras, wanted->name);
        gboolean has_new_eyes = FALSE;

        g_ptr_array_set_size(camera->watchers, 0);
        for (guint k = 0; k < config->watches->len; k++) {
            const NbWatchConfig *watch = config->watches->pdata[k];

            if (!g_str_equal(watch->camera, camera->name))
                continue;
            NbWatcher *watcher = g_hash_table_lookup(service->watchers, watch->name);

            has_new_eyes |= nb_watcher_configure(
                watcher, watch, g_hash_table_lookup(service->courses, watch->examples));
            if (camera->problem)
                nb_watcher_lose(watcher);
            g_ptr_array_add(camera->watchers, watcher);
        }
        if (has_new_eyes)
            nb_camera_repeat(camera);
        if (config->mqtt.url)
            nb_announce_all(service->mqtt, &config->mqtt, camera);
    }
    nb_mqtt_end_all(service->mqtt);
}

static void move_entry(GHashTable *from, GHashTable *to, const char *name)
{
    gpointer key, value;

    if (g_hash_table_steal_extended(from, name, &key, &value))
        g_hash_table_insert(to, key, value);
}

static void open_cameras(NbService *service)
{
    g_autoptr(GHashTable) old = service->cameras;

    service->cameras = new_table((GDestroyNotify)nb_camera_close);
    for (guint i = 0; i < service->config->cameras->len; i++) {
        const NbCameraConfig *wanted = service->config->cameras->pdata[i];
        const NbCamera *camera = g_hash_table_lookup(old, wanted->name);

        if (camera && nb_camera_fits(camera, wanted))
            move_entry(old, service->cameras, wanted->name);
        else
            g_hash_table_insert(service->cameras, g_strdup(wanted->name),
                                nb_camera_open(wanted, announce_camera, service));
    }
}

static void open_watches(NbService *service)
{
    g_autoptr(GHashTable) watchers = service->watchers;
    g_autoptr(GHashTable) courses = service->courses;

    service->watchers = new_table((GDestroyNotify)nb_watcher_free);
    service->courses = new_table((GDestroyNotify)nb_course_close);
    for (guint i = 0; i < service->config->watches->len; i++) {
        const NbWatchConfig *watch = service->config->watches->pdata[i];
        const NbCourse *course = g_hash_table_lookup(courses, watch->examples);
        const NbWatcher *watcher = g_hash_table_lookup(watchers, watch->name);

        if (course && nb_course_fits(course, watch))
            move_entry(courses, service->courses, watch->examples);
        else if (!g_hash_table_contains(service->courses, watch->examples))
            g_hash_table_insert(
                service->courses, g_strdup(watch->examples),
                nb_course_open(watch, watcher ? watcher->course : NULL, refresh, service));
        if (watcher)
            move_entry(watchers, service->watchers, watch->name);
        else
            g_hash_table_insert(service->watchers, g_strdup(watch->name),
                                nb_watcher_new(watch->name));
    }
}

static gboolean load(NbService *service, GError **error)
{
    nb_file_watch_take(&service->file, NB_CONFIG_FILE);
    g_autoptr(NbConfig) config = nb_config_load(service->folder, error);

    if (!config || !nb_http_configure(service->http, &config->server, error))
        return FALSE;
    G_GNUC_UNUSED g_autoptr(NbConfig) old = service->config;

    service->config = g_steal_pointer(&config);
    g_clear_pointer(&service->problem, g_free);
    open_cameras(service);
    open_watches(service);
    nb_mqtt_configure(service->mqtt, &service->config->mqtt);
    refresh(NULL, service);
    return TRUE;
}

static void load_or_complain(NbService *service)
{
    g_autoptr(GError) error = NULL;

    if (load(service, &error)) {
        nb_message("read " NB_CONFIG_FILE " again");
        return;
    }
    nb_message("%s; the old configuration runs on", error->message);
    g_free(service->problem);
    service->problem = g_strdup(error->message);
}

static void for_each_course(const NbService *service, void (*func)(NbCourse *))
{
    g_autoptr(GList) courses = g_hash_table_get_values(service->courses);

    for (const GList *at = courses; at; at = at->next)
        func(at->data);
}

static gboolean poll_files(gpointer data)
{
    NbService *service = data;

    if (nb_file_watch_poll(&service->file, NB_CONFIG_FILE))
        load_or_complain(service);
    for_each_course(service, nb_course_poll);
    return G_SOURCE_CONTINUE;
}

NbService *nb_service_new(const char *folder, NbHttp *http, GError **error)
{
    NbService *service = g_new(NbService, 1);

    *service = (NbService){g_strdup(folder), .mqtt = nb_mqtt_start(TOPICS_FILE), .http = http};
    service->cameras = new_table(NULL);
    service->watchers = new_table(NULL);
    service->courses = new_table(NULL);
    service->timer = g_timeout_add(POLL_MS, poll_files, service);
    if (load(service, error))
        return service;
    nb_service_free(service);
    return NULL;
}

void nb_service_free(NbService *service)
{
    g_source_remove(service->timer);
    nb_mqtt_stop(service->mqtt);
    g_hash_table_unref(service->cameras);
    g_hash_table_unref(service->watchers);
    g_hash_table_unref(service->courses);
    g_clear_pointer(&service->config, nb_config_free);
    g_free(service->problem);
    g_free(service->folder);
    g_free(service);
}

void nb_service_reload(NbService *service)
{
    load_or_complain(service);
    for_each_course(service, nb_course_reload);
}

gboolean nb_service_edit(NbService *service, const char *section, GHashTable *values,
                         GError **error)
{
    return nb_config_edit(service->folder, section, values, error) && load(service, error);
}
