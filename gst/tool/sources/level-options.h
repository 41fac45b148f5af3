/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --range and --bands. */
#pragma once

#include "model/levels.h"

/* As typed, or NULL. */
typedef struct NbLevelOptions {
    char *range, *bands;
} NbLevelOptions;

/* `options` must outlive the context. */
void nb_level_options_add(NbLevelOptions *options, GOptionContext *context);

/* Replaces what was typed, and keeps the rest. */
gboolean nb_level_options_apply(const NbLevelOptions *options, NbLevels *levels, GError **error);
