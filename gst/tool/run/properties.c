/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes options on to elements. */
#include "tool/run/properties.h"

#include "tool/options.h"

static const struct {
    const char *factory, *name, *argument, *help; /* With no argument, it sets a boolean. */
} table[] = {
    {"nbexport", "format", "FORMAT", "jsonl (default) or csv (default for -o FILE.csv)"},
    {"nbexport", "detail", "LEVEL", "summary, tiles (default), or full with tiles' confidences"},
    {"nbexport", "emit", "WHEN",
     "What to write: all frames (default), changes of a label, or events with a start and an end"},
    {"nbexport", "heartbeat", "SECONDS", "With --emit changes, still write a record this often"},
    {"nbclassify", "zones", "FILE", "Classify only the zones in this CSV or JSON file"},
    {"nbclassify", "threshold", "P", "Below this confidence a sample is unknown"},
    {"nbclassify", "novelty", "PART",
     "Mark unusual tiles as unknown; at 0.01, about 1% of normal tiles are marked too"},
    {"nbclassify", "smoothing", "SECONDS", "Average each sample's probabilities over time"},
    {"nbclassify", "inference-interval", "N",
     "Classify every Nth frame; the others repeat the last result"},
    {"nbclassify", "change-threshold", "LEVELS", "Unchanged tiles keep their result; 4 is usual"},
    {"nbclassify", "tile-size", "PIXELS", "Override the model's tile size, which costs accuracy"},
    {"nbclassify", "probabilities", NULL, "With --detail full, write every class's probability"},
    {"nboverlay", "opacity", "PART", "The opacity of the overlay's colours, from 0 to 1"},
    {"nboverlay", "classes", "LIST", "Draw only these classes"},
    {"nboverlay", "legend", "BOOL", "Draw the legend: true (default) or false"},
    {"nboverlay", "show", "WHAT", "Draw classes (default), confidence, devices or anomaly"},
    /* Maps take these too. They come last, so that nb_properties_any() names the others first. */
    {"nboverlay", "colours", "LIST",
     "Class colours for the overlay and maps, such as 'grass=#3c4,cloud=#f0f'"},
    {"nboverlay", "edges", NULL, "Make the overlay and maps follow the picture's edges"},
};

struct NbProperties {
    char *values[G_N_ELEMENTS(table)];
    gboolean flags[G_N_ELEMENTS(table)];
    NbEngineOptions engine;
};

NbProperties *nb_properties_new(GOptionContext *context)
{
    NbProperties *properties = g_new0(NbProperties, 1);
    GOptionEntry entries[G_N_ELEMENTS(table) + 1] = {G_OPTION_ENTRY_NULL};

    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        entries[i] = (GOptionEntry){
            .long_name = table[i].name,
            .arg = table[i].argument ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
            .arg_data =
                table[i].argument ? (gpointer)&properties->values[i] : &properties->flags[i],
            .description = table[i].help,
            .arg_description = table[i].argument,
        };
    }
    nb_options_add(context, entries);
    nb_engine_options_add(&properties->engine, context);
    return properties;
}

const NbEngineParams *nb_properties_engine(const NbProperties *properties)
{
    return &properties->engine.params;
}

static const char *value_of(const NbProperties *properties, gsize i)
{
    return properties->flags[i] ? "true" : properties->values[i];
}

const char *nb_properties_get(const NbProperties *properties, const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        if (g_str_equal(table[i].name, name))
            return value_of(properties, i);
    }
    g_return_val_if_reached(NULL);
}

gboolean nb_properties_emit_events(const NbProperties *properties)
{
    return g_strcmp0(nb_properties_get(properties, "emit"), "events") == 0;
}

const char *nb_properties_any(const NbProperties *properties, const char *factory)
{
    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        if (value_of(properties, i) && g_str_equal(table[i].factory, factory))
            return table[i].name;
    }
    return NULL;
}

NbHarness *nb_properties_make_harness(const NbProperties *properties, const char *factory,
                                      GError **error)
{
    g_autofree char *description = g_strdup_printf("%s name=%s", factory, factory);
    g_autoptr(NbHarness) harness = nb_harness_new(description, error);

    if (!harness)
        return NULL;
    GObject *element = nb_harness_get(harness, factory);

    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        if (g_str_equal(table[i].factory, factory) &&
            !(g_str_equal(table[i].name, "emit") && nb_properties_emit_events(properties)) &&
            !nb_option_property(table[i].name, value_of(properties, i), element, error))
            return NULL;
    }
    if (g_str_equal(factory, "nbclassify"))
        nb_engine_options_apply(&properties->engine, element);
    if (g_str_equal(factory, "nboverlay"))
        g_object_set(element, "n-threads", properties->engine.params.n_threads, NULL);
    return g_steal_pointer(&harness);
}
