/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that runs, kept in step with the configuration. The service's folder is the working
 * directory. Main thread only. */
#pragma once

#include "tool/serve/camera.h"
#include "tool/serve/http.h"
#include "tool/serve/mqtt.h"

typedef struct NbService {
    char *folder;
    NbConfig *config;
    char *problem;                            /* Why the file is not what runs; or NULL. */
    GHashTable *cameras, *watchers, *courses; /* By name. */
    NbMqtt *mqtt;

    NbHttp *http; /* Borrowed. It gets each new configuration first, and may refuse it. */
    NbFileWatch file;
    guint timer;
} NbService;

NbService *nb_service_new(const char *folder, NbHttp *http, GError **error);
void nb_service_free(NbService *service);

/* Reads the configuration, the models and the examples again. */
void nb_service_reload(NbService *service);

/* As nb_config_edit(), and the change runs when this returns. */
gboolean nb_service_edit(NbService *service, const char *section, GHashTable *values,
                         GError **error);
