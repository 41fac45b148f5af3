/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that are stored in the fields of a GstObject of a final type, under its object lock.
 */
#pragma once

#include <gst/gst.h>

/* A property that is read and written in any state, and one that is set before starting. */
#define NB_PARAM_PLAYING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define NB_PARAM_READY (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/* The field is a gboolean, guint, double or enum, as the spec is, or what NbTextKind says. */
typedef struct NbPropertyField {
    gsize offset; /* In the instance. It is the property's ID too. */
    GParamSpec *spec;
} NbPropertyField;

/* How a string is stored. For all but the first, an empty one becomes NULL. */
typedef enum NbTextKind {
    NB_TEXT_VERBATIM, /* char * */
    NB_TEXT_OPTIONAL, /* char * */
    NB_TEXT_NAME,     /* GStrv, of one name */
    NB_TEXT_NAMES,    /* GStrv, from a comma list */
} NbTextKind;

/* A string whose default is NULL. */
GParamSpec *nb_param_spec_text(const char *name, const char *nick, const char *blurb,
                               NbTextKind kind, GParamFlags flags);

/* Registers an enum as part of the plugin's API, unless another class has done so. */
GType nb_register_enum(const char *name, const GEnumValue *values);

/* The fields end in {0}. New instances start with the defaults, and the class gets the three
 * functions below; a class that replaces one calls it from its own. */
void nb_install_properties(GObjectClass *class, const NbPropertyField *fields);
void nb_set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec);
void nb_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec);
void nb_finalize_properties(GObject *object);
