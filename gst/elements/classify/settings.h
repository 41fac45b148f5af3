/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A classifier's properties, and the files that they name. Any GstObject can have them. */
#pragma once

#include "engine/engine.h"
#include "engine/packed.h"

#include <gst/gst.h>

typedef enum NbInferenceRegion {
    NB_INFERENCE_FULL_FRAME,
    NB_INFERENCE_ROI_LIST,
} NbInferenceRegion;

/* The properties that are used just as they are set. */
typedef struct NbClassifyOptions {
    guint tile_size, interval;
    NbInferenceRegion region;
    double threshold, novelty, smoothing, change_threshold;
    gboolean probabilities;
} NbClassifyOptions;

/* The properties at one moment, checked and with their files read. A GLib atomic rc box. It never
 * changes, so the streaming thread takes it over between frames with no more than a pointer. */
typedef struct NbClassifyConfig {
    NbClassifyOptions options;
    NbModel *model;   /* May be NULL. */
    NbPacked *packed; /* Held so that the streaming thread finds the model packed already. */
    char *result_id;
    GStrv object_classes; /* May be NULL. */
    GArray *zones;        /* Of NbRegion; may be NULL. */
} NbClassifyConfig;

void nb_classify_config_unref(NbClassifyConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbClassifyConfig, nb_classify_config_unref)

/* Part of its owner's instance. Any thread may call the functions below. */
typedef struct NbClassifySettings {
    GstObject *owner;
    GMutex lock; /* Held while files are read, so the streaming thread never takes it. */

    /* Written under both that lock and the object lock. */
    char *model, *result_id, *object_class, *zones;
    NbClassifyOptions options;
    NbEngineParams engine;
    NbClassifyConfig *config; /* NULL unless started. */
} NbClassifySettings;

/* As nb_install_properties(), for settings that lie at `offset` in the instance. */
void nb_classify_settings_install(GObjectClass *class, gsize offset);

/* As nb_set_property(). Once started it makes a new config, or fails and keeps the old value. */
gboolean nb_classify_settings_set(NbClassifySettings *settings, guint id, const GValue *value,
                                  GParamSpec *spec, GError **error);

/* Makes the first config. */
gboolean nb_classify_settings_start(NbClassifySettings *settings, GError **error);
void nb_classify_settings_stop(NbClassifySettings *settings);

/* The latest config, as a new reference; NULL if that is `known`. Once started. */
NbClassifyConfig *nb_classify_settings_poll(NbClassifySettings *settings,
                                            const NbClassifyConfig *known);

/* On the devices that are set. */
NbEngine *nb_classify_settings_make_engine(NbClassifySettings *settings, GError **error);
