/* Lists of class names as users type them. */
#include "model/class-list.h"

#include "model/text.h"

GStrv nb_class_list_parse(const char *text)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *composed = nb_text_from_name(text ? text : "");
    g_autoptr(GString) name = g_string_new(NULL);
    guint n_names = 0;

    for (const char *c = composed;; c++) {
        if (*c && *c != ',') {
            c += c[0] == '\\' && c[1] == ',';
            g_string_append_c(name, *c);
            continue;
        }
        if (*nb_text_strip(name->str)) {
            g_strv_builder_add(builder, name->str);
            n_names++;
        }
        g_string_truncate(name, 0);
        if (!*c)
            return n_names ? g_strv_builder_end(builder) : NULL;
    }
}

char *nb_class_list_join(char *const *names)
{
    if (!names)
        return NULL;

    GString *text = g_string_new(NULL);

    for (; *names; names++) {
        g_autoptr(GString) name = g_string_new(*names);

        g_string_replace(name, ",", "\\,", 0);
        g_string_append_printf(text, "%s%s", name->str, names[1] ? "," : "");
    }
    return g_string_free(text, FALSE);
}
