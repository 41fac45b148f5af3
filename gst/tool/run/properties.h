/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options of `run` that are properties of its elements, under the same names. */
#pragma once

#include "tool/engine-options.h"
#include "tool/harness.h"

/* The values as typed. */
typedef struct NbProperties NbProperties;

/* Adds the options to `context`, which must not parse once g_free() has freed them. */
NbProperties *nb_properties_new(GOptionContext *context);

const NbEngineParams *nb_properties_engine(const NbProperties *properties);

/* The value of one that is not the engine's, or NULL if it was not given. */
const char *nb_properties_get(const NbProperties *properties, const char *name);

/* This one value of --emit is the tool's own, and no element gets it. */
gboolean nb_properties_emit_events(const NbProperties *properties);

/* The name of one that was given for the element `factory`, or NULL. */
const char *nb_properties_any(const NbProperties *properties, const char *factory);

/* One element, named as its factory and not yet started, with those options that belong to it. */
NbHarness *nb_properties_make_harness(const NbProperties *properties, const char *factory,
                                      GError **error);
