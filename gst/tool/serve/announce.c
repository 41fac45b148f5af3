/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names the topics, and words their messages. */
#include "tool/serve/announce.h"

#include "config.h"
#include "tool/json.h"

/* Home Assistant stores every change of an attribute. */
#define ATTRIBUTES_INTERVAL (5 * G_TIME_SPAN_SECOND)
#define NOT_KNOWN "None"

static char *topic_of(const NbMqttConfig *config, const char *type, const char *name,
                      const char *leaf)
{
    g_autofree char *level = nb_name_for_topic(name);

    return g_strjoin("/", config->topic, type, level, leaf, NULL);
}

static void set_text(NbMqtt *mqtt, const char *topic, const char *text)
{
    g_autoptr(GBytes) payload = g_bytes_new(text, strlen(text));

    nb_mqtt_set(mqtt, topic, payload);
}

static void set_json(NbMqtt *mqtt, const char *topic, JsonBuilder *json)
{
    g_autoptr(GString) line = nb_json_to_line(json);

    set_text(mqtt, topic, g_strchomp(line->str));
}

static void announce_state(NbMqtt *mqtt, const NbMqttConfig *config, NbWatcher *watcher)
{
    const char *name = watcher->config->name;
    g_autofree char *state = topic_of(config, "watch", name, "state");
    g_autofree char *attributes = topic_of(config, "watch", name, "attributes");
    g_autofree char *snapshot = topic_of(config, "watch", name, "snapshot");
    const gint64 now = g_get_monotonic_time();

    /* These go first, so that whoever acts on the state finds them there. */
    nb_mqtt_set(mqtt, snapshot, watcher->snapshot);
    if (!watcher->announced_at || now - watcher->announced_at >= ATTRIBUTES_INTERVAL) {
        g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());

        nb_sight_add_figures(watcher->sight, json);
        set_json(mqtt, attributes, json_builder_end_object(json));
        watcher->announced_at = watcher->sight ? now : 0;
    }
    set_text(mqtt, state, watcher->label ? watcher->label : NOT_KNOWN);
}

void nb_announce_states(NbMqtt *mqtt, const NbMqttConfig *config, const NbCamera *camera)
{
    g_autofree char *status = topic_of(config, "camera", camera->name, "status");

    for (guint i = 0; i < camera->watchers->len; i++)
        announce_state(mqtt, config, camera->watchers->pdata[i]);
    set_text(mqtt, status, camera->frame ? NB_MQTT_ONLINE : NB_MQTT_OFFLINE);
}

/* Home Assistant allows few characters in an id. The others are escaped, so ids stay unique. */
static char *make_id(const char *start, const char *name)
{
    GString *id = g_string_new(start);

    g_string_append(id, *start ? "-" : "");
    for (const char *c = name; *c; c++)
        g_string_append_printf(id, g_ascii_isalnum(*c) ? "%c" : "_%02x", (guchar)*c);
    return g_string_free(id, FALSE);
}

/* With a NULL `name`, the entity is called as its device is. */
static void begin_component(JsonBuilder *json, const char *device, const char *key,
                            const char *platform, const char *name)
{
    g_autofree char *id = g_strconcat(device, "-", key, NULL);

    nb_json_begin_object(json, key);
    nb_json_add_string(json, "platform", platform);
    nb_json_add_string(json, "unique_id", id);
    nb_json_add_string(json, "name", name);
}

static void add_topic(JsonBuilder *json, const char *key, const NbMqttConfig *config,
                      const NbWatcher *watcher, const char *leaf)
{
    g_autofree char *topic = topic_of(config, "watch", watcher->config->name, leaf);

    nb_json_add_string(json, key, topic);
}

/* The class's name is escaped, so that it cannot end the template's string. */
static void add_share(JsonBuilder *json, const NbMqttConfig *config, const NbWatcher *watcher,
                      const char *device, const char *class)
{
    g_autofree char *key = make_id("coverage", class);
    g_autoptr(GString) template = g_string_new("{% set share = (value_json.coverage or {}).get('");

    for (const char *c = class; *c; c = g_utf8_next_char(c))
        g_string_append_printf(template, g_ascii_isalnum(*c) ? "%c" : "\\U%08x",
                               g_utf8_get_char(c));
    g_string_append(template, "') %}{{ None if share is none or value_json.unfamiliar else "
                              "(100 * share) | round(1) }}");
    begin_component(json, device, key, "sensor", class);
    add_topic(json, "state_topic", config, watcher, "attributes");
    nb_json_add_string(json, "value_template", template->str);
    nb_json_add_string(json, "unit_of_measurement", "%");
    nb_json_add_string(json, "state_class", "measurement");
    json_builder_end_object(json);
}

static void add_components(JsonBuilder *json, const NbMqttConfig *config, const NbWatcher *watcher,
                           const char *device)
{
    const NbKind kind = watcher->config->kind;
    const gboolean is_alarm = kind == NB_KIND_ANOMALY;
    g_auto(GStrv) classes = nb_watcher_list_classes(watcher);

    begin_component(json, device, is_alarm ? "alarm" : "state",
                    is_alarm ? "binary_sensor" : "sensor", NULL);
    add_topic(json, "state_topic", config, watcher, "state");
    add_topic(json, "json_attributes_topic", config, watcher, "attributes");
    if (is_alarm || *classes)
        nb_json_add_string(json, "device_class", is_alarm ? "problem" : "enum");
    if (!is_alarm && *classes)
        nb_json_add_strv(json, "options", (const char *const *)classes);
    json_builder_end_object(json);

    begin_component(json, device, "snapshot", "image", "Snapshot");
    add_topic(json, "image_topic", config, watcher, "snapshot");
    nb_json_add_string(json, "content_type", "image/jpeg");
    json_builder_end_object(json);
    for (char **class = classes; kind == NB_KIND_COVERAGE && *class; class ++)
        add_share(json, config, watcher, device, *class);
}

static void add_availability(JsonBuilder *json, const char *topic)
{
    nb_json_begin_object(json, NULL);
    nb_json_add_string(json, "topic", topic);
    json_builder_end_object(json);
}

static void announce_device(NbMqtt *mqtt, const NbMqttConfig *config, const NbWatcher *watcher)
{
    const NbWatchConfig *watch = watcher->config;
    g_autofree char *service = make_id("", config->topic), *id = make_id(service, watch->name);
    g_autofree char *topic = g_strjoin("/", config->discovery, "device", id, "config", NULL);
    g_autofree char *status = g_strconcat(config->topic, "/status", NULL);
    g_autofree char *camera = topic_of(config, "camera", watch->camera, "status");
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());

    nb_json_begin_object(json, "device");
    nb_json_add_strv(json, "identifiers", (const char *[]){id, NULL});
    nb_json_add_string(json, "name", watch->name);
    nb_json_add_string(json, "manufacturer", "nbclassify");
    nb_json_add_string(json, "model", nb_kind_names[watch->kind]);
    json_builder_end_object(json);
    nb_json_begin_object(json, "origin");
    nb_json_add_string(json, "name", "nbclassify");
    nb_json_add_string(json, "sw_version", NB_VERSION);
    json_builder_end_object(json);
    nb_json_begin_array(json, "availability");
    add_availability(json, status);
    add_availability(json, camera);
    json_builder_end_array(json);
    nb_json_add_string(json, "availability_mode", "all");
    nb_json_begin_object(json, "components");
    add_components(json, config, watcher, id);
    set_json(mqtt, topic, json_builder_end_object(json_builder_end_object(json)));
}

void nb_announce_all(NbMqtt *mqtt, const NbMqttConfig *config, const NbCamera *camera)
{
    for (guint i = 0; i < camera->watchers->len; i++) {
        NbWatcher *watcher = camera->watchers->pdata[i];

        announce_device(mqtt, config, watcher);
        watcher->announced_at = 0;
    }
    nb_announce_states(mqtt, config, camera);
}
