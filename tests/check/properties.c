/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every element's properties: each has its default, and a field of its own. */
#include "helpers.h"

static gboolean is_own(GParamSpec *spec, GObject *element)
{
    return spec->owner_type == G_OBJECT_TYPE(element) && spec->flags & G_PARAM_WRITABLE;
}

/* Sets it to other than its default, as a launch line would. */
static void change(GObject *element, GParamSpec *spec, GValue *value)
{
    const char *text = "1";

    if (G_IS_PARAM_SPEC_UINT(spec) || G_IS_PARAM_SPEC_STRING(spec))
        text = "16";
    else if (G_IS_PARAM_SPEC_ENUM(spec) && G_PARAM_SPEC_ENUM(spec)->default_value == 1)
        text = "0";
    else if (G_IS_PARAM_SPEC_BOOLEAN(spec))
        text = G_PARAM_SPEC_BOOLEAN(spec)->default_value ? "false" : "true";
    g_assert_true(gst_value_deserialize(g_value_init(value, spec->value_type), text));
    g_assert_false(g_param_value_defaults(spec, value));
    g_object_set_property(element, spec->name, value);
}

static void test_setting_one_leaves_the_others(gconstpointer factory)
{
    g_autoptr(GObject) sample = gst_object_ref_sink(gst_element_factory_make(factory, NULL));
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(sample), &(guint){0});

    for (GParamSpec **changed = specs; *changed; changed++) {
        g_autoptr(GObject) element = gst_object_ref_sink(gst_element_factory_make(factory, NULL));
        g_auto(GValue) wanted = G_VALUE_INIT;

        if (!is_own(*changed, element))
            continue;
        change(element, *changed, &wanted);
        for (GParamSpec **spec = specs; *spec; spec++) {
            g_auto(GValue) value = G_VALUE_INIT;

            g_object_get_property(element, (*spec)->name, &value);
            if (spec == changed)
                g_assert_cmpint(g_param_values_cmp(*spec, &value, &wanted), ==, 0);
            else if (is_own(*spec, element) && !g_param_value_defaults(*spec, &value))
                g_assert_cmpstr(g_value_get_string(&value), ==,
                                GST_OBJECT_NAME(element)); /* result-id */
        }
    }
}

int main(int argc, char **argv)
{
    static const char *const paths[] = {"/nbclassify", "/nbexport", "/nbmask",   "/nboverlay",
                                        "/nbregions",  "/nbteach",  "/nbtrigger"};

    nb_test_init(&argc, &argv);
    for (guint i = 0; i < G_N_ELEMENTS(paths); i++)
        g_test_add_data_func(paths[i], paths[i] + 1, test_setting_one_leaves_the_others);
    return nb_test_run();
}
