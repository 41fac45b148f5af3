/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes options on to elements. */
#include "tool/run/properties.h"

#include "tool/options.h"

#include <gst/gst.h>

static const struct {
    const char *factory, *name, *argument, *help;
} table[] = {
    {"nbexport", "format", "FORMAT", "jsonl (default) or csv (default for -o FILE.csv)"},
    {"nbexport", "detail", "LEVEL", "summary, tiles (default), or full with tiles' confidences"},
    {"nbexport", "emit", "WHEN", "all (default), or changes of a frame's or a zone's label"},
    {"nbexport", "heartbeat", "SECONDS", "With --emit changes, a record at least this often"},
    {"nbclassify", "zones", "FILE", "Classify only the zones in this CSV file"},
    {"nbclassify", "threshold", "P", "Below this confidence a sample is unknown"},
    {"nbclassify", "novelty", "PART", "Untypical samples are unknown; 0.01 is usual"},
    {"nbclassify", "smoothing", "SECONDS", "Average each sample's probabilities over time"},
    {"nbclassify", "inference-interval", "N", "Classify every Nth frame; the others reuse it"},
    {"nbclassify", "tile-size", "PIXELS", "Another size than the model's own; costs accuracy"},
    {"nboverlay", "opacity", "PART", "Of the overlay's colours, from 0 to 1"},
    {"nboverlay", "classes", "LIST", "Draw only these classes"},
    {"nboverlay", "legend", "BOOL", "true (default) or false"},
    {"nboverlay", "show", "WHAT", "Draw classes (default), confidence or devices"},
};

struct NbProperties {
    char *values[G_N_ELEMENTS(table)];
    NbEngineOptions engine;
};

NbProperties *nb_properties_new(GOptionContext *context)
{
    NbProperties *properties = g_new0(NbProperties, 1);
    GOptionEntry entries[G_N_ELEMENTS(table) + 1] = {G_OPTION_ENTRY_NULL};

    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        entries[i] = (GOptionEntry){
            .long_name = table[i].name,
            .arg = G_OPTION_ARG_FILENAME,
            .arg_data = (gpointer)&properties->values[i],
            .description = table[i].help,
            .arg_description = table[i].argument,
        };
    }
    g_option_context_add_main_entries(context, entries, NULL);
    nb_engine_options_add(&properties->engine, context);
    return properties;
}

void nb_properties_free(NbProperties *properties)
{
    for (gsize i = 0; i < G_N_ELEMENTS(table); i++)
        g_free(properties->values[i]);
    nb_engine_options_clear(&properties->engine);
    g_free(properties);
}

const NbEngineParams *nb_properties_engine(const NbProperties *properties)
{
    return &properties->engine.params;
}

const char *nb_properties_get(const NbProperties *properties, const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        if (g_str_equal(table[i].name, name))
            return properties->values[i];
    }
    g_return_val_if_reached(NULL);
}

const char *nb_properties_any(const NbProperties *properties, const char *factory)
{
    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        if (properties->values[i] && g_str_equal(table[i].factory, factory))
            return table[i].name;
    }
    return NULL;
}

static gboolean check_choice(const GParamSpecEnum *spec, const char *text, GError **error)
{
    const GEnumClass *choices = spec->enum_class;
    g_autofree const char **names = g_new0(const char *, choices->n_values + 1);
    int index;

    for (guint i = 0; i < choices->n_values; i++)
        names[i] = choices->values[i].value_nick;
    return nb_option_choice(spec->parent_instance.name, text, names, &index, error);
}

static gboolean check_value(GParamSpec *spec, const char *text, GError **error)
{
    static const char *const booleans[] = {"true", "false", "yes", "no", "1", "0", NULL};
    gint64 integer;
    double number;
    int index;

    if (G_IS_PARAM_SPEC_ENUM(spec))
        return check_choice(G_PARAM_SPEC_ENUM(spec), text, error);
    if (G_IS_PARAM_SPEC_BOOLEAN(spec))
        return nb_option_choice(spec->name, text, booleans, &index, error);
    if (G_IS_PARAM_SPEC_UINT(spec))
        return nb_option_integer(spec->name, text, G_PARAM_SPEC_UINT(spec)->minimum,
                                 G_PARAM_SPEC_UINT(spec)->maximum, &integer, error);
    if (G_IS_PARAM_SPEC_DOUBLE(spec))
        return nb_option_number(spec->name, text, G_PARAM_SPEC_DOUBLE(spec)->minimum,
                                G_PARAM_SPEC_DOUBLE(spec)->maximum, &number, error);
    return TRUE;
}

static gboolean set_value(GObject *element, const char *name, const char *text, GError **error)
{
    GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);

    if (!spec)
        return nb_fail(error, NB_ERROR_FAILED, "the installed plugin has no property %s", name);
    if (!check_value(spec, text, error))
        return FALSE;
    /* GStreamer's own parsing would take quotes off a string, and read "016" as octal. */
    if (G_IS_PARAM_SPEC_STRING(spec))
        g_object_set(element, name, text, NULL);
    else if (G_IS_PARAM_SPEC_UINT(spec))
        g_object_set(element, name, (guint)g_ascii_strtoull(text, NULL, 10), NULL);
    else
        gst_util_set_object_arg(element, name, text);
    return TRUE;
}

gboolean nb_properties_apply(const NbProperties *properties, GObject *element, GError **error)
{
    const char *factory = GST_OBJECT_NAME(gst_element_get_factory(GST_ELEMENT(element)));

    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        if (properties->values[i] && g_str_equal(table[i].factory, factory) &&
            !set_value(element, table[i].name, properties->values[i], error))
            return FALSE;
    }
    if (g_str_equal(factory, "nbclassify"))
        nb_engine_options_apply(&properties->engine, element);
    return TRUE;
}
