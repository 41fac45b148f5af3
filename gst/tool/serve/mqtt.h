/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a broker's retained messages equal to a table here, through any loss of the connection.
 * Only the newest message of each topic waits, so a broker that is away costs no memory. */
#pragma once

#include "tool/serve/conf.h"

#define NB_MQTT_ONLINE "online"
#define NB_MQTT_OFFLINE "offline"

typedef struct NbMqtt NbMqtt;

/* The file at `path` lists the topics, so that the next start can delete those that have gone. */
NbMqtt *nb_mqtt_start(const char *path);

/* Does not wait. The thread publishes that the service is offline, and then frees `mqtt`. */
void nb_mqtt_stop(NbMqtt *mqtt);

/* Connects anew if anything has changed. With no URL, it does not connect. */
void nb_mqtt_configure(NbMqtt *mqtt, const NbMqttConfig *config);

/* A NULL `payload` keeps the topic from being deleted, and leaves its message as it is. */
void nb_mqtt_set(NbMqtt *mqtt, const char *topic, GBytes *payload);

/* Deletes the topics that were not set between these two calls. */
void nb_mqtt_begin_all(NbMqtt *mqtt);
void nb_mqtt_end_all(NbMqtt *mqtt);

/* If not, `problem` gets a copy of the reason, or NULL while none is known. */
gboolean nb_mqtt_is_connected(NbMqtt *mqtt, char **problem);
