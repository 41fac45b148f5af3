/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The web server: connections, TLS, limits and the form of answers. Main thread only. */
#pragma once

#include "tool/serve/conf.h"

#include <json-glib/json-glib.h>
#include <libsoup/soup.h>

#define NB_MASK_PATH "/api/mask"

typedef struct NbHttp NbHttp;

/* Listens at HOST:PORT, where 0 is any free port. `handler` gets the requests that may be made. */
NbHttp *nb_http_new(const char *address, SoupServerCallback handler, gpointer data, GError **error);
void nb_http_free(NbHttp *http);

/* Call it before the main loop runs. Refuses what would leave the service open to the network;
 * otherwise `server` is borrowed until the next call. */
gboolean nb_http_configure(NbHttp *http, const NbServerConfig *server, GError **error);

char *nb_http_get_url(const NbHttp *http);

void nb_http_send(SoupServerMessage *message, const char *type, GBytes *body);
/* Closes the builder's one open object. */
void nb_http_send_json(SoupServerMessage *message, JsonBuilder *json);
/* As {"error": reason}. */
void nb_http_refuse(SoupServerMessage *message, guint status, const char *reason);
