/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The service's topics, and the discovery by which Home Assistant finds them. */
#pragma once

#include "tool/serve/camera.h"
#include "tool/serve/mqtt.h"

/* Its watchers' states, and then whether it is online. */
void nb_announce_states(NbMqtt *mqtt, const NbMqttConfig *config, const NbCamera *camera);

/* That, and a device for each watcher. */
void nb_announce_all(NbMqtt *mqtt, const NbMqttConfig *config, const NbCamera *camera);
