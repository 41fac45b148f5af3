/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that are stored in the fields of their object. */
#include "elements/properties.h"

#include "base/text.h"
#include "model/names.h"

#define TEXT_KIND g_quark_from_static_string("nb-text-kind")

GParamSpec *nb_param_spec_text(const char *name, const char *nick, const char *blurb,
                               NbTextKind kind, GParamFlags flags)
{
    GParamSpec *spec = g_param_spec_string(name, nick, blurb, NULL, flags);

    g_param_spec_set_qdata(spec, TEXT_KIND, GUINT_TO_POINTER(kind));
    return spec;
}

GType nb_register_enum(const char *name, const GEnumValue *values)
{
    const GType known = g_type_from_name(name);
    const GType type = known ? known : g_enum_register_static(name, values);

    gst_type_mark_as_plugin_api(type, 0);
    return type;
}

static void set_text(gpointer field, NbTextKind kind, const char *text)
{
    if (kind != NB_TEXT_VERBATIM && text && !*text)
        text = NULL;
    if (kind == NB_TEXT_NAMES || kind == NB_TEXT_NAME)
        g_clear_pointer((GStrv *)field, g_strfreev);
    else
        g_clear_pointer((char **)field, g_free);
    if (!text)
        return;
    if (kind == NB_TEXT_NAMES)
        *(GStrv *)field = nb_class_list_parse(text);
    else if (kind == NB_TEXT_NAME)
        *(GStrv *)field = g_memdup2((char *[]){nb_text_from_name(text), NULL}, 2 * sizeof(char *));
    else
        *(char **)field = g_strdup(text);
}

void nb_set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    gpointer field = G_STRUCT_MEMBER_P(object, id);

    GST_OBJECT_LOCK(object);
    if (G_VALUE_HOLDS_BOOLEAN(value))
        *(gboolean *)field = g_value_get_boolean(value);
    else if (G_VALUE_HOLDS_UINT(value))
        *(guint *)field = g_value_get_uint(value);
    else if (G_VALUE_HOLDS_DOUBLE(value))
        *(double *)field = g_value_get_double(value);
    else if (G_VALUE_HOLDS_ENUM(value))
        *(int *)field = g_value_get_enum(value);
    else
        set_text(field, GPOINTER_TO_UINT(g_param_spec_get_qdata(spec, TEXT_KIND)),
                 g_value_get_string(value));
    GST_OBJECT_UNLOCK(object);
}

void nb_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    const NbTextKind kind = GPOINTER_TO_UINT(g_param_spec_get_qdata(spec, TEXT_KIND));
    gpointer field = G_STRUCT_MEMBER_P(object, id);

    GST_OBJECT_LOCK(object);
    if (G_VALUE_HOLDS_BOOLEAN(value))
        g_value_set_boolean(value, *(gboolean *)field);
    else if (G_VALUE_HOLDS_UINT(value))
        g_value_set_uint(value, *(guint *)field);
    else if (G_VALUE_HOLDS_DOUBLE(value))
        g_value_set_double(value, *(double *)field);
    else if (G_VALUE_HOLDS_ENUM(value))
        g_value_set_enum(value, *(int *)field);
    else if (kind == NB_TEXT_NAMES)
        g_value_take_string(value, nb_class_list_join(*(GStrv *)field));
    else if (kind == NB_TEXT_NAME)
        g_value_set_string(value, *(GStrv *)field ? **(GStrv *)field : NULL);
    else
        g_value_set_string(value, *(char **)field);
    GST_OBJECT_UNLOCK(object);
}

/* Gives the fields their defaults, or frees them. Returns the parent class. */
static GObjectClass *reset_fields(GObject *object, gboolean to_defaults)
{
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(object), &(guint){0});

    for (GParamSpec **spec = specs; *spec; spec++) {
        g_auto(GValue) zero = G_VALUE_INIT;

        if ((*spec)->owner_type == G_OBJECT_TYPE(object) && (*spec)->flags & G_PARAM_WRITABLE)
            nb_set_property(object, (*spec)->param_id,
                            to_defaults ? g_param_spec_get_default_value(*spec)
                                        : g_value_init(&zero, (*spec)->value_type),
                            *spec);
    }
    return g_type_class_peek_parent(G_OBJECT_GET_CLASS(object));
}

/* Not by G_PARAM_CONSTRUCT, with which a launch line could not give a property twice. */
static void set_defaults(GObject *object)
{
    reset_fields(object, TRUE)->constructed(object);
}

void nb_finalize_properties(GObject *object)
{
    reset_fields(object, FALSE)->finalize(object);
}

void nb_install_properties(GObjectClass *class, const NbPropertyField *fields)
{
    class->constructed = set_defaults;
    class->set_property = nb_set_property;
    class->get_property = nb_get_property;
    class->finalize = nb_finalize_properties;
    for (; fields->spec; fields++)
        g_object_class_install_property(class, fields->offset, fields->spec);
}
