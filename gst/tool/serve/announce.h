/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The service's topics, and the discovery by which Home Assistant finds them. */
#pragma once

#include "tool/serve/camera.h"
#include "tool/serve/mqtt.h"

/* Publishes the states of the camera's watchers, and then whether it is online. */
void nb_announce_states(NbMqtt *mqtt, const NbMqttConfig *config, const NbCamera *camera);

/* The same, after a Home Assistant device for each watcher. */
void nb_announce_all(NbMqtt *mqtt, const NbMqttConfig *config, const NbCamera *camera);
