/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options of `run` that are properties of its elements, under the same names. */
#pragma once

#include "tool/engine-options.h"

#include <glib-object.h>

/* The values as typed. */
typedef struct NbProperties NbProperties;

/* Adds the options to `context`, which must not parse once they are freed. */
NbProperties *nb_properties_new(GOptionContext *context);
void nb_properties_free(NbProperties *properties);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbProperties, nb_properties_free)

const NbEngineParams *nb_properties_engine(const NbProperties *properties);

/* The value of one that is not the engine's, or NULL if it was not given. */
const char *nb_properties_get(const NbProperties *properties, const char *name);

/* The name of one that was given for the element `factory`, or NULL. */
const char *nb_properties_any(const NbProperties *properties, const char *factory);

/* Sets those that belong to this element. Choices and ranges are the element's own, and a value
 * outside them is an NB_ERROR_USAGE. */
gboolean nb_properties_apply(const NbProperties *properties, GObject *element, GError **error);
