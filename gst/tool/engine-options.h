/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options that choose what to compute on: --device, --n-threads, --split, --device-share and
 * --memory. */
#pragma once

#include "engine/engine.h"

#include <glib-object.h>

/* Start from zero. `params` is complete once the options are parsed, and borrows from here; it
 * prints a message for each device that is dropped. */
typedef struct NbEngineOptions {
    NbEngineParams params;
    /* As typed, or NULL. */
    char *device, *n_threads, *split, *device_share, *memory;
} NbEngineOptions;

/* `options` must last as long as the context. */
void nb_engine_options_add(NbEngineOptions *options, GOptionContext *context);

/* Sets the properties of the same names on an nbclassify element. */
void nb_engine_options_apply(const NbEngineOptions *options, GObject *element);
