/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What nbclassify.conf says. A configuration never changes. */
#pragma once

#include "base/region.h"
#include "video/state.h"

#define NB_CONFIG_FILE "nbclassify.conf"
#define NB_MAX_WATCH_CLASSES 32

typedef enum NbKind {
    NB_KIND_STATE,
    NB_KIND_COVERAGE,
    NB_KIND_ANOMALY,
} NbKind;

/* The names that users type, by value, ending in NULL. */
extern const char *const nb_kind_names[];

typedef struct NbCameraConfig {
    const char *name;
    const char *uri; /* Or a path, which may be relative to the service's folder. */
    double fps;
} NbCameraConfig;

typedef struct NbOutline {
    guint n_corners;  /* 0 for the whole picture. */
    NbPoint *corners; /* In parts of the picture. */
} NbOutline;

typedef struct NbWatchConfig {
    const char *name, *camera;
    const char *examples; /* Watches with the same share one model. */
    const char *model;    /* NULL if it is taught here. */
    NbKind kind;
    NbOutline polygon;
    GStrv classes; /* May be NULL. */
    NbPatience patience;
} NbWatchConfig;

typedef struct NbMqttConfig {
    const char *url, *ca_file; /* Either may be NULL. */
    const char *topic, *discovery;
} NbMqttConfig;

/* Each may be NULL. */
typedef struct NbServerConfig {
    const char *password; /* As crypt(3) hashes it. */
    const char *certificate, *key;
    GStrv hosts, folders;
} NbServerConfig;

typedef struct NbConfig {
    NbServerConfig server;
    NbMqttConfig mqtt;
    GPtrArray *cameras, *watches; /* In the file's order. */
    GPtrArray *memory;
} NbConfig;

/* Errors name the file and the line, and quote no address or password. */
NbConfig *nb_config_load(const char *folder, GError **error);
void nb_config_free(NbConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbConfig, nb_config_free)

/* Makes the folder, and a file that only its owner may read, where they are missing. */
gboolean nb_config_create(const char *folder, GError **error);

/* Sets keys of a section such as "watch gate". An empty value removes its key, and NULL `values`
 * the section. Comments are kept. The file is replaced whole, and only by one that is right. */
gboolean nb_config_edit(const char *folder, const char *section, GHashTable *values,
                        GError **error);

/* Whether a camera or a watch may be called so; and whether a class may. */
gboolean nb_config_check_name(const char *name, GError **error);
gboolean nb_config_check_class(const char *name, GError **error);

/* A name as one component of a path, or as one level of a topic: what cannot stand there is written
 * as in a URI. */
char *nb_name_for_path(const char *name);
char *nb_name_for_topic(const char *name);

/* Tells when a file has changed and then kept still, so that half of it is never read. */
typedef struct NbFileWatch {
    guint64 taken, last_seen;
} NbFileWatch;

/* Call the first just before reading the file, and the second now and then. */
void nb_file_watch_take(NbFileWatch *watch, const char *path);
gboolean nb_file_watch_poll(NbFileWatch *watch, const char *path);
