/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What can be asked over HTTP; docs/service.md lists it. The routes are in api.c, and their
 * handlers in the api-*.c of their subject. Main thread only. */
#pragma once

#include "tool/serve/service.h"

/* It keeps the frames that were shown, so that a click teaches the picture that the user saw. */
typedef struct NbApi {
    NbService *service;
    GQueue viewed, held;
} NbApi;

/* Its data is an NbApi, which starts as zero but for the service. */
void nb_api_handle(SoupServer *server, SoupServerMessage *message, const char *path,
                   GHashTable *query, gpointer data);
void nb_api_clear(NbApi *api);

typedef struct NbRequest {
    NbApi *api;
    NbService *service;
    SoupServerMessage *message;
    JsonNode *values;    /* An object, of the query and of a body of JSON. */
    JsonBuilder *answer; /* An open object. It is sent, unless the handler sets `is_answered`. */
    gboolean is_answered;
    GPtrArray *texts;
} NbRequest;

/* NB_ERROR_FAILED is the service's fault, G_FILE_ERROR_NOENT something that is not there, and any
 * other NB_ERROR the caller's fault. */
typedef gboolean NbHandler(NbRequest *request, GError **error);

#define nb_fail_to_find(error, ...)                                                                \
    (g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, __VA_ARGS__), FALSE)

/* The text lasts as long as the request. A missing value gives "". */
const char *nb_request_text(NbRequest *request, JsonNode *value);
const char *nb_request_get(NbRequest *request, const char *key);
gboolean nb_request_has(const NbRequest *request, const char *key);

/* The id of a frame or a photo; 0 if the value is none. */
gint64 nb_id_of(JsonNode *value);

/* These fail where there is none of that name. */
NbCamera *nb_request_camera(NbRequest *request, const char *name, GError **error);
NbWatcher *nb_request_watcher(NbRequest *request, const char *name, GError **error);

/* Answers with the bytes, in place of `answer`. With a `name`, a browser saves them as a file. */
gboolean nb_request_send(NbRequest *request, const char *type, GBytes *body, const char *name);

void nb_refuse_with_error(SoupServerMessage *message, const GError *error);

/* api-setup.c */
NbHandler nb_api_set_camera, nb_api_delete_camera, nb_api_set_watch, nb_api_delete_watch;
NbHandler nb_api_set_mqtt;

/* api-pictures.c */
NbHandler nb_api_view, nb_api_hold, nb_api_picture;
/* The viewed or held frame that "picture" names; without that key, the camera's newest. */
NbFrame *nb_request_frame(NbRequest *request, const NbCamera *camera, GError **error);

/* api-teaching.c */
NbHandler nb_api_teach, nb_api_label, nb_api_discard, nb_api_get_mask, nb_api_set_mask;
