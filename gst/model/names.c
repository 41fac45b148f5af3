/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a class may be called, and lists of class names as users type them. */
#include "model/names.h"

#include "base/text.h"

#include <string.h>

gboolean nb_check_class_name(const char *name, GError **error)
{
    if (*name == '\0')
        return nb_fail(error, NB_ERROR_INVALID, "a class has no name");
    if (strlen(name) > NB_MAX_NAME_BYTES)
        return nb_fail(error, NB_ERROR_LIMIT, "a class's name is past the limit of %d bytes",
                       NB_MAX_NAME_BYTES);
    if (strcmp(name, NB_UNKNOWN_NAME) == 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       "no class may be called \"" NB_UNKNOWN_NAME
                       "\", the label of what resembles no class; rename it");

    const gboolean is_text = g_utf8_validate(name, -1, NULL);
    const char *c = name;

    while (*c && !g_ascii_iscntrl(*c))
        c++;
    if (is_text && !*c)
        return TRUE;
    g_autofree char *shown = g_strescape(name, NULL);

    return nb_fail(error, NB_ERROR_INVALID, "the class name \"%s\" %s; rename it", shown,
                   is_text ? "has a control character" : "is not UTF-8");
}

gboolean nb_check_class_names(char *const *names, GError **error)
{
    if (!names || !names[0])
        return nb_fail(error, NB_ERROR_INVALID, "there are no classes");
    for (int i = 0; names[i]; i++) {
        if (i == NB_MAX_CLASSES)
            return nb_fail(error, NB_ERROR_LIMIT, "there are more than the limit of %d classes",
                           NB_MAX_CLASSES);
        if (!nb_check_class_name(names[i], error))
            return FALSE;
        if (nb_class_index(names, names[i]) != i)
            return nb_fail(error, NB_ERROR_INVALID, "two classes are called \"%s\"", names[i]);
    }
    return TRUE;
}

int nb_class_index(char *const *names, const char *name)
{
    for (int i = 0; names && names[i]; i++) {
        if (strcmp(names[i], name) == 0)
            return i;
    }
    return -1;
}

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
