/* Properties that name classes, and what to say when a model lacks one. */
#include "elements/class-list.h"

#include "elements/marks.h"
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

char *nb_class_list_find_missing(char *const *names, const GstNbResult *result)
{
    for (; names && *names; names++) {
        if (gst_nb_result_find_label(result, *names) != GST_NB_LABEL_SKIPPED)
            continue;

        g_autofree char *known = g_strjoinv(", ", (char **)gst_nb_result_get_classes(result));

        return g_strdup_printf("the model has no class \"%s\"; choose from %s, unknown", *names,
                               known);
    }
    return NULL;
}

void nb_class_list_warn(GstElement *element, char *const *names, GstBuffer *buffer,
                        const GstNbResult *result, gboolean *warned)
{
    if (*warned || !result || nb_buffer_get_marks(buffer))
        return;

    g_autofree char *complaint = nb_class_list_find_missing(names, result);

    if (complaint) {
        GST_ELEMENT_WARNING(element, RESOURCE, SETTINGS, ("%s", complaint), (NULL));
        *warned = TRUE;
    }
}
