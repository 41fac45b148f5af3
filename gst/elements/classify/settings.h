/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of nbclassify, and the files that they name. */
#pragma once

#include "engine/engine.h"
#include "engine/packed.h"

#include <gst/gst.h>

typedef enum NbProperty {
    NB_PROP_MODEL = 1,
    NB_PROP_RESULT_ID,
    NB_PROP_TILE_SIZE,
    NB_PROP_INFERENCE_INTERVAL,
    NB_PROP_INFERENCE_REGION,
    NB_PROP_OBJECT_CLASS,
    NB_PROP_ZONES,
    NB_PROP_THRESHOLD,
    NB_PROP_NOVELTY,
    NB_PROP_SMOOTHING,
    NB_PROP_DEVICE,
    NB_PROP_N_THREADS,
    NB_PROP_SPLIT,
    NB_PROP_DEVICE_SHARE,
    NB_PROP_MEMORY,
    NB_PROP_STATS,
    NB_N_PROPS,
} NbProperty;

/* The properties, checked and with their files read. Reference counted; it never changes, so the
 * streaming thread takes it over between frames with no more than a pointer. */
typedef struct NbSettings {
    NbModel *model;   /* May be NULL. */
    NbPacked *packed; /* Held so that the streaming thread finds the model packed already. */
    char *result_id;
    guint tile_size;
    guint interval;
    gboolean roi_list;
    GQuark *object_classes; /* Ends in 0; NULL: all. */
    GArray *zones;          /* Of NbRegion; may be NULL. */
    float threshold;
    double novelty;
    double smoothing;
} NbSettings;

/* Installs the properties, and fills specs[NB_N_PROPS] with them. */
void nb_settings_install(GObjectClass *object_class, GParamSpec **specs);

/* From values[NB_N_PROPS]; `name` is the element's. With `previous`, only the file of the property
 * `changed` is read again. */
NbSettings *nb_settings_new(const GValue *values, const char *name, const NbSettings *previous,
                            NbProperty changed, GError **error);
NbSettings *nb_settings_ref(NbSettings *settings);
void nb_settings_unref(NbSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSettings, nb_settings_unref)

/* Borrows from `values`. */
NbEngineParams nb_settings_get_engine_params(const GValue *values);
