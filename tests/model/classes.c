/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Classes files, in the forms that people save them in. */
#include "tool/sources/classes.h"

#include <string.h>

typedef struct Case {
    const char *text, *expected;
} Case;

static void test_classes_files(void)
{
    static const Case cases[] = {
        {"sky\n-\nroad, wet\nsky\n", "sky|-|road, wet|sky"},
        {"# Our classes\n\n sky \n\n\"road\";;\n", "sky|road"},
        {"Name\nsky\nroad\n", "sky|road"},
        {"Classes of the yard:\nsky\nroad\n", "sky|road"},
        {"0 sky\n1: road\n", "sky|road"},
        {"1 euro\n2 euro\n", "1 euro|2 euro"},
        {"0\n1\n", "0|1"},
        {"# label:color_rgb:parts:actions\nbackground:0,0,0::\na:b:255, 1,2::\n-:9,9,9\n",
         "background=0|a:b=ff0102|-=90909"},
        {"Survey\n\nNote;Name;ID\nx;road;2\n;sky;0\n", "sky|-|road"},
        {"name,r,g,b\nsky,1,2,3\n", "sky=10203"},
        {"\n-\n", "f: no class is named"},
        {"sky\nunknown\n", "f:2: no class may be called"},
        {"Yard survey\n\nsky\nroad\n", "f:1: \"Yard survey\" may be a title or the first class"},
        {"sky:1,2,3\nroad:1,2,300\n", "f:2: \"road:1,2,300\" is not name:r,g,b"},
        {"sky:1.5,2,3::\n", "f:1: \"sky:1.5,2,3::\" is not name:r,g,b"},
        {"sky:1,2,3\nroad:1,2,3\n", "f: two classes have the colour 1,2,3"},
        {"id,name\n0,sky\n0,road\n", "f:3: the value 0 is listed twice"},
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(NbClasses) classes = nb_classes_parse(cases[i].text, "f", &error);
        g_autoptr(GString) out = g_string_new(error ? error->message : NULL);

        for (guint value = 0; classes && value < classes->n_lines; value++) {
            const NbClassLine *line = &classes->lines[value];

            g_string_append_printf(out, "%s%s", value ? "|" : "",
                                   line->label == NB_UNLABELLED ? "-"
                                                                : classes->names[line->label]);
            if (line->colour != NB_NO_COLOUR)
                g_string_append_printf(out, "=%x", line->colour);
        }
        if (error)
            g_string_truncate(out, strlen(cases[i].expected));
        g_assert_cmpstr(out->str, ==, cases[i].expected);
    }
}

static void test_the_class_limit_is_named(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    for (guint i = 0; i <= NB_MAX_CLASSES; i++)
        g_string_append_printf(text, "c%u\n", i);
    g_assert_null(nb_classes_parse(text->str, "f", &error));
    g_assert_cmpstr(error->message, ==, "f:256: past the limit of 255 classes");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/classes/forms", test_classes_files);
    g_test_add_func("/classes/limit-is-named", test_the_class_limit_is_named);
    return g_test_run();
}
