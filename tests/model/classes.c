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

        /* Numbers and colours, whatever they are called. */
        {"name,color\nsky,#00ff00\nroad,#F00\n", "sky=ff00|road=ff0000"},
        {"Hex;Class\n008000;sky\n000080;road\n", "sky=8000|road=80"},
        {"class,rgb\nsky,\"(1, 2, 3)\"\nroad,\"255,128,128\"\n", "sky=10203|road=ff8080"},
        {"name,bgr\nsky,1 2 3\n", "sky=30201"},
        {"name,B,G,R\nsky,1,2,3\n", "sky=30201"},
        {"Pixel Value, Class\n2, sky\n0, road\n", "road|-|sky"},
        {"Klasse;Kennzahl;Ton\nsky;2;#010203\nroad;1;#040506\n", "-|road=40506|sky=10203"},
        {"class,description\n1,sky\n0,road\n", "road|sky"},
        {"name,count\nsky,120\nroad,7\n", "sky|road"},
        {",name\n1,sky\n0,road\n", "road|sky"},
        {"1 sky\n2 road\n", "-|sky|road"},
        {"sky,2\nroad,0\n", "road|-|sky"},
        {"sky=1\nroad=0\n", "road|sky"},
        {"zone 1\nzone 2\n", "zone 1|zone 2"},
        {"sky\nclass 2\nroad\n", "sky|class 2|road"},
        {"sky #010203\nwet road #040506\n", "sky=10203|wet road=40506"},
        {"1 2 3\tsky\n4 5 6\troad\n", "sky=10203|road=40506"},
        {"1 4 5 6 255 road\n0 1 2 3 255 sky\n", "sky=10203|road=40506"},
        {"__ignore__\n_background_\nsky\n", "_background_|sky"},
        {"names:\n  1: sky\n  0: 'road'\n", "road|sky"},
        {"[\"sky\", \"road\"]", "sky|road"},
        {"{\"id2label\": {\"1\": \"sky\", \"0\": \"road\"}}", "road|sky"},
        {"{\"sky\": [1, 2, 3], \"road\": \"#040506\"}", "sky=10203|road=40506"},
        {"{\"categories\": [{\"supercategory\": \"a\", \"id\": 1, \"name\": \"sky\"}]}", "-|sky"},
        {"1 - sky\n0 -> road\n2 -\n", "road|sky|-"},
        {"## Ours\n// of May\nClassName\n-----\nsky\nroad\n", "sky|road"},
        {"Klasse\nsky\nroad\n", "f:1: \"Klasse\" may be a title"},
        {"#classes\nsky\nroad\n", "f:1: \"#classes\" may be a title"},
        {"2\nsky\nroad\n", "f:1: \"2\" may be a title"},
        {"| id | name |\n|---|---|\n| 1 | sky |\n| 0 | road |\n", "road|sky"},
        {"# QGIS\nINTERPOLATION:EXACT\n1,1,2,3,255,sky\n0,4,5,6,255,road\n",
         "road=40506|sky=10203"},
        {"GIMP Palette\nName: Yard\nColumns: 0\n#\n1 2 3\tsky\n4 5 6\troad\n",
         "sky=10203|road=40506"},
        {"Idx\tTrain\tVal\tName\n1\t70\t9\tsky\n2\t60\t8\troad\n", "-|sky|road"},
        {"name,r,g,b\nsky,0E+00,1.28E+02,3\nroad,4,200,6\nTotal,4,328,9\n", "sky=8003|road=4c806"},
        {"name,id\nsky,1\nplate,-1\n", "-|sky"},
        {"[{\"name\": \"sky\", \"id\": 2551100, \"color\": \"#010203\"}]", "sky=10203"},
        {"name,color\nsky,#00ff00\nroad,#ff00\n", "f:3: \"#ff00\" is not a colour"},
        {"name,nr\nsky,0\nroad,l\nsea,2\n", "f:3: nr is \"l\", not a whole number"},
        {"name,p,q\nsky,0,1\nroad,1,0\n", "f: column 2 or 3 could be the masks' values"},
        {"sky,1\nroad\nsea,3\n", "f:2: \"road\" lacks the numbers"},

        /* Other files. */
        {"label,x,y,width,height\nsky,1,2,3,4\n", "f: this lists regions"},
        {"<?xml version=\"1.0\"?>\n<a/>\n", "f:1: this is no list of classes"},
        {"filename,label\na.jpg,sky\n", "f: this lists pictures"},
        {"a.jpg\nb.jpg\n", "f:1: this is no list of classes"},
        {"sky,road,sea\n", "f:1: this is no list of classes"},
        {"item {\n  id: 1\n  name: 'sky'\n}\n", "f:1: this is no list of classes"},
        {"Yard\nThese pictures were taken in the yard last May.\n", "f:2: this is no list of"},
        {"{\"author\": \"us\"}", "f: this JSON is no list of classes"},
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
