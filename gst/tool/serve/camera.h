/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera at work: shows each of its frames to its watchers. Main thread only. */
#pragma once

#include "tool/serve/watcher.h"

typedef struct NbCamera {
    char *name, *uri;
    double fps;
    GPtrArray *watchers; /* Borrowed. */

    NbFrame *frame; /* The last that the watchers saw; NULL while it is off. */
    char *problem;  /* Why it is off; NULL while it is on or first connecting. */
    guint64 n_frames, n_losses;

    NbPlayer *player; /* NULL once closed. */
    NbFrame *next;
    gboolean is_busy;
    guint64 n_losses_before; /* `n_losses` when classifying last began. */
    GFunc on_news;
    gpointer data;
} NbCamera;

/* `on_news` is called with the camera and `data` after each frame and each loss. */
NbCamera *nb_camera_open(const NbCameraConfig *config, GFunc on_news, gpointer data);
void nb_camera_close(NbCamera *camera);

gboolean nb_camera_fits(const NbCamera *camera, const NbCameraConfig *config);

/* Classifies the last frame again after an eye has changed: the next may be minutes away. */
void nb_camera_repeat(NbCamera *camera);

/* References to the watchers' present eyes. */
GPtrArray *nb_camera_list_eyes(const NbCamera *camera);

/* An NbSight for each eye. Any thread may call it. */
GPtrArray *nb_sights_of(const GPtrArray *eyes, const NbFrame *frame);
