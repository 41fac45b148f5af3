/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a watch sees in one frame. Any thread may call these. */
#pragma once

#include "meta/classifier.h"
#include "tool/serve/conf.h"
#include "tool/serve/thumbnail.h"

#include <json-glib/json-glib.h>

#define NB_ALARM_ON "ON"
#define NB_ALARM_OFF "OFF"

/* A watch's outline and model, as they were at one time. Reference counted. */
typedef struct NbEye NbEye;

/* `model` is a path, or NULL. If it cannot be loaded, the new eye takes the classifier away from
 * `spare`, which may be NULL. With no classifier to take, each sight gets the error. */
NbEye *nb_eye_new(const NbWatchConfig *watch, const char *model, NbEye *spare);
NbEye *nb_eye_ref(NbEye *eye);
void nb_eye_unref(NbEye *eye);

const char *nb_eye_get_name(const NbEye *eye);

/* Whether it still has the watch's kind and outline. */
gboolean nb_eye_fits(const NbEye *eye, const NbWatchConfig *watch);

/* What the watch keeps of a frame, to be taught on and to show. For coverage, that is all of it. */
NbImage *nb_eye_cut(const NbEye *eye, NbImage *frame);

/* Appends the row of a zones file with the header below. */
#define NB_ZONES_HEADER "name,polygon\n"
void nb_append_zone(GString *text, const NbWatchConfig *watch);

typedef struct NbSight {
    NbEye *eye;
    NbImage *cut;
    NbThumbnail thumbnail;
    GError *error;

    /* The rest is zero without a result. */
    GstNbResult *result; /* The part that has the watch's tiles. */
    NbPoint origin;      /* Of its coordinates, in the frame. */
    const char *label;   /* Interned. An anomaly's is one of the two above. NULL if not known. */
    gboolean unfamiliar;
    double confidence;
    double anomaly; /* NaN if the model has none. */
} NbSight;

NbSight *nb_sight_new(NbEye *eye, NbImage *frame);
void nb_sight_free(NbSight *sight);

/* Adds confidence, anomaly, unfamiliar and coverage to the open object. `sight` may be NULL. */
void nb_sight_add_figures(const NbSight *sight, JsonBuilder *json);
