/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread that alone calls libmosquitto, and publishes what has changed in the table. */
#include "tool/serve/mqtt.h"

#include "base/save.h"
#include "tool/print.h"
#include "tool/serve/work.h"
#include "tool/sources/uri.h"

#include <errno.h>
#include <mosquitto.h>

#define PORT 1883
#define TLS_PORT 8883
#define KEEP_ALIVE_SECONDS 20
#define POLL_MS 25
#define CONNECT_TIMEOUT (10 * G_TIME_SPAN_SECOND)
#define FIRST_RETRY_DELAY (G_TIME_SPAN_SECOND / 2)
#define LAST_RETRY_DELAY (8 * G_TIME_SPAN_SECOND)

typedef struct Message {
    char *topic;
    GBytes *payload; /* Empty to delete the topic; NULL to leave it. */
    gboolean is_waiting, is_wanted;
} Message;

typedef struct Broker {
    char *url, *ca_file;
    char *status, *birth; /* Our topic, and Home Assistant's. */
} Broker;

struct NbMqtt {
    char *path, *listed; /* The main thread's: the file of topics, and its text. */

    GMutex lock;
    GCond wake;
    Broker broker;
    gboolean has_changed, stopped, connected;
    char *problem;
    GHashTable *messages; /* By topic. */
    GQueue waiting;
};

/* One attempt. */
typedef struct Connection {
    NbMqtt *mqtt;
    Broker broker;
    struct mosquitto *client;
    gboolean accepted, owes_status;
    char *complaint; /* The library's first. */
} Connection;

#define LOCK(mqtt) G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(mqtt)->lock)

static void clear_broker(Broker *broker)
{
    g_free(broker->url);
    g_free(broker->ca_file);
    g_free(broker->status);
    g_free(broker->birth);
}

static void free_message(gpointer data)
{
    Message *message = data;

    g_clear_pointer(&message->payload, g_bytes_unref);
    g_free(message->topic);
    g_free(message);
}

/* Call this and set_payload() with the lock held. */
static void enqueue(NbMqtt *mqtt, Message *message)
{
    if (!message->is_waiting && message->payload) {
        g_queue_push_tail(&mqtt->waiting, message);
        message->is_waiting = TRUE;
    }
}

static void set_payload(NbMqtt *mqtt, Message *message, GBytes *payload)
{
    if (!payload || payload == message->payload ||
        (message->payload && g_bytes_equal(message->payload, payload)))
        return;
    g_clear_pointer(&message->payload, g_bytes_unref);
    message->payload = g_bytes_ref(payload);
    enqueue(mqtt, message);
}

static void send_all_again(Connection *connection)
{
    LOCK(connection->mqtt);
    GHashTableIter iter;
    gpointer message;

    g_hash_table_iter_init(&iter, connection->mqtt->messages);
    while (g_hash_table_iter_next(&iter, NULL, &message))
        enqueue(connection->mqtt, message);
    connection->owes_status = TRUE;
}

static void on_connect(struct mosquitto *client, void *data, int code)
{
    Connection *connection = data;

    connection->accepted = code == 0;
    if (code != 0 && !connection->complaint)
        connection->complaint = g_strdup(mosquitto_connack_string(code));
    if (code == 0) {
        mosquitto_subscribe(client, NULL, connection->broker.birth, 0);
        send_all_again(connection);
    }
}

static void on_message(struct mosquitto *client, void *data,
                       const struct mosquitto_message *message)
{
    if (!message->retain && g_strcmp0(message->payload, NB_MQTT_ONLINE) == 0)
        send_all_again(data);
}

static void on_log(struct mosquitto *client, void *data, int level, const char *text)
{
    Connection *connection = data;

    if (level == MOSQ_LOG_ERR && !connection->complaint)
        connection->complaint = g_strdup(text);
}

static int publish_status(const Connection *connection, const char *status)
{
    return mosquitto_publish(connection->client, NULL, connection->broker.status,
                             (int)strlen(status), status, 0, true);
}

/* "online" comes last, so that nobody takes an old state for the present one. The socket never
 * blocks. */
static int publish_waiting(Connection *connection)
{
    NbMqtt *mqtt = connection->mqtt;
    LOCK(mqtt);
    int code = MOSQ_ERR_SUCCESS;

    while (!code && mqtt->waiting.length > 0 && !mosquitto_want_write(connection->client)) {
        Message *message = g_queue_pop_head(&mqtt->waiting);
        gsize size;
        const void *payload = g_bytes_get_data(message->payload, &size);

        code = mosquitto_publish(connection->client, NULL, message->topic, (int)size, payload, 0,
                                 true);
        message->is_waiting = FALSE;
        if (!code && size == 0)
            g_hash_table_remove(mqtt->messages, message->topic);
    }
    if (!code && mqtt->waiting.length == 0 && connection->owes_status) {
        code = publish_status(connection, NB_MQTT_ONLINE);
        connection->owes_status = FALSE;
    }
    return code;
}

static int start_connecting(Connection *connection)
{
    const Broker *broker = &connection->broker;
    g_autofree char *escaped = nb_uri_escape_credentials(broker->url);
    g_autoptr(GUri) uri = g_uri_parse(escaped, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const gboolean uses_tls = g_str_has_prefix(broker->url, "mqtts:");
    struct mosquitto *client = connection->client = mosquitto_new(NULL, true, connection);

    if (!uri || !client)
        return MOSQ_ERR_INVAL;
    mosquitto_connect_callback_set(client, on_connect);
    mosquitto_message_callback_set(client, on_message);
    mosquitto_log_callback_set(client, on_log);
    mosquitto_will_set(client, broker->status, strlen(NB_MQTT_OFFLINE), NB_MQTT_OFFLINE, 1, true);
    if (uses_tls && !broker->ca_file)
        mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
    if (uses_tls && broker->ca_file &&
        mosquitto_tls_set(client, broker->ca_file, NULL, NULL, NULL, NULL)) {
        connection->complaint = g_strdup_printf("cannot read %s", broker->ca_file);
        return MOSQ_ERR_INVAL;
    }
    const int port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : uses_tls ? TLS_PORT : PORT;
    const int code =
        mosquitto_username_pw_set(client, g_uri_get_user(uri), g_uri_get_password(uri));

    return code ? code
                : mosquitto_connect_async(client, g_uri_get_host(uri), port, KEEP_ALIVE_SECONDS);
}

static gboolean is_over(NbMqtt *mqtt)
{
    LOCK(mqtt);

    return mqtt->stopped || mqtt->has_changed;
}

/* A NULL `problem` means connected. Each reason is logged once. */
static void report(const Connection *connection, const char *problem)
{
    NbMqtt *mqtt = connection->mqtt;
    g_autofree char *name = nb_media_display_name(connection->broker.url);
    LOCK(mqtt);

    if (mqtt->has_changed)
        return;
    if (problem && g_strcmp0(problem, mqtt->problem) != 0)
        nb_message("%s: %s; trying again", name, problem);
    else if (!problem)
        nb_message("connected to %s", name);
    g_free(mqtt->problem);
    mqtt->problem = g_strdup(problem);
    mqtt->connected = !problem;
}

static void converse(Connection *connection)
{
    const gint64 deadline = g_get_monotonic_time() + CONNECT_TIMEOUT;
    int code = start_connecting(connection);

    /* During a handshake of TLS the library does not wait. */
    while (code <= 0 && !connection->accepted && !is_over(connection->mqtt)) {
        g_usleep(G_TIME_SPAN_MILLISECOND);
        code = g_get_monotonic_time() < deadline ? mosquitto_loop(connection->client, POLL_MS, 1)
                                                 : MOSQ_ERR_TIMEOUT;
    }
    if (connection->accepted)
        report(connection, NULL);
    while (!code && !is_over(connection->mqtt) && !(code = publish_waiting(connection)))
        code = mosquitto_loop(connection->client, POLL_MS, 1);
    if (code > 0) {
        report(connection, connection->complaint    ? connection->complaint
                           : code == MOSQ_ERR_ERRNO ? g_strerror(errno)
                                                    : mosquitto_strerror(code));
    } else if (connection->accepted && !publish_status(connection, NB_MQTT_OFFLINE)) {
        mosquitto_disconnect(connection->client);
    }
}

/* Waits until there is a broker to try, and copies it. FALSE once stopped. */
static gboolean await_turn(NbMqtt *mqtt, gint64 delay, Broker *broker)
{
    const gint64 until = g_get_monotonic_time() + delay;
    LOCK(mqtt);

    while (!mqtt->stopped && !mqtt->has_changed &&
           g_cond_wait_until(&mqtt->wake, &mqtt->lock, until))
        continue;
    while (!mqtt->stopped && !mqtt->broker.url)
        g_cond_wait(&mqtt->wake, &mqtt->lock);
    if (mqtt->stopped)
        return FALSE;
    mqtt->has_changed = FALSE;
    *broker = (Broker){g_strdup(mqtt->broker.url), g_strdup(mqtt->broker.ca_file),
                       g_strdup(mqtt->broker.status), g_strdup(mqtt->broker.birth)};
    return TRUE;
}

static void run(gpointer data)
{
    Connection connection = {.mqtt = data};
    gint64 delay = 0;

    while (await_turn(data, delay, &connection.broker)) {
        converse(&connection);
        delay = CLAMP(connection.accepted ? 0 : 2 * delay, FIRST_RETRY_DELAY, LAST_RETRY_DELAY);
        mosquitto_destroy(connection.client);
        clear_broker(&connection.broker);
        g_free(connection.complaint);
        connection = (Connection){.mqtt = data};
    }
}

static void free_mqtt(gpointer data)
{
    NbMqtt *mqtt = data;

    g_queue_clear(&mqtt->waiting);
    g_hash_table_unref(mqtt->messages);
    clear_broker(&mqtt->broker);
    g_cond_clear(&mqtt->wake);
    g_mutex_clear(&mqtt->lock);
    g_free(mqtt->problem);
    g_free(mqtt->listed);
    g_free(mqtt->path);
    g_free(mqtt);
}

NbMqtt *nb_mqtt_start(const char *path)
{
    NbMqtt *mqtt = g_new0(NbMqtt, 1);

    mosquitto_lib_init();
    g_mutex_init(&mqtt->lock);
    g_cond_init(&mqtt->wake);
    mqtt->path = g_strdup(path);
    mqtt->messages = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_message);
    g_file_get_contents(path, &mqtt->listed, NULL, NULL);
    g_auto(GStrv) topics = g_strsplit(mqtt->listed ? mqtt->listed : "", "\n", -1);

    for (char **topic = topics; *topic; topic++) {
        if (**topic && !mosquitto_pub_topic_check(*topic) &&
            !mosquitto_validate_utf8(*topic, (int)strlen(*topic)))
            nb_mqtt_set(mqtt, *topic, NULL);
    }
    nb_work_apart("mqtt", run, free_mqtt, mqtt);
    return mqtt;
}

void nb_mqtt_stop(NbMqtt *mqtt)
{
    LOCK(mqtt);

    mqtt->stopped = TRUE;
    g_cond_signal(&mqtt->wake);
}

void nb_mqtt_configure(NbMqtt *mqtt, const NbMqttConfig *config)
{
    LOCK(mqtt);
    Broker old = mqtt->broker, *new = &mqtt->broker;

    *new = (Broker){g_strdup(config->url), g_strdup(config->ca_file),
                    g_strconcat(config->topic, "/status", NULL),
                    g_strconcat(config->discovery, "/status", NULL)};
    if (g_strcmp0(old.url, new->url) || g_strcmp0(old.ca_file, new->ca_file) ||
        g_strcmp0(old.status, new->status) || g_strcmp0(old.birth, new->birth)) {
        mqtt->has_changed = TRUE;
        mqtt->connected = FALSE;
        g_clear_pointer(&mqtt->problem, g_free);
        g_cond_signal(&mqtt->wake);
    }
    clear_broker(&old);
}

void nb_mqtt_set(NbMqtt *mqtt, const char *topic, GBytes *payload)
{
    LOCK(mqtt);
    Message *message = g_hash_table_lookup(mqtt->messages, topic);

    if (!message) {
        message = g_new0(Message, 1);
        message->topic = g_strdup(topic);
        g_hash_table_insert(mqtt->messages, message->topic, message);
    }
    message->is_wanted = TRUE;
    set_payload(mqtt, message, payload);
}

static void unwant(gpointer topic, gpointer message, gpointer unused)
{
    ((Message *)message)->is_wanted = FALSE;
}

void nb_mqtt_begin_all(NbMqtt *mqtt)
{
    LOCK(mqtt);

    g_hash_table_foreach(mqtt->messages, unwant, NULL);
}

/* Returns the topics, a line each. */
static char *delete_unwanted(NbMqtt *mqtt)
{
    LOCK(mqtt);
    g_autoptr(GList) topics =
        g_list_sort(g_hash_table_get_keys(mqtt->messages), (GCompareFunc)strcmp);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    GString *text = g_string_new(NULL);

    for (const GList *at = topics; at; at = at->next) {
        Message *message = g_hash_table_lookup(mqtt->messages, at->data);

        if (!message->is_wanted)
            set_payload(mqtt, message, nothing);
        g_string_append_printf(text, "%s\n", message->topic);
    }
    return g_string_free(text, FALSE);
}

void nb_mqtt_end_all(NbMqtt *mqtt)
{
    g_autofree char *text = delete_unwanted(mqtt);

    if (mqtt->broker.url && g_strcmp0(text, mqtt->listed) != 0 &&
        nb_save_bytes(mqtt->path, text, strlen(text), NULL)) {
        g_free(mqtt->listed);
        mqtt->listed = g_steal_pointer(&text);
    }
}

gboolean nb_mqtt_is_connected(NbMqtt *mqtt, char **problem)
{
    LOCK(mqtt);

    *problem = g_strdup(mqtt->problem);
    return mqtt->connected;
}
