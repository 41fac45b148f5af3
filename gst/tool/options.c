/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GOption, with this project's help, errors and checks. */
#include "tool/options.h"

#include "config.h"
#include "tool/print.h"
#include "tool/program.h"

#include <gst/gst.h>
#include <stdlib.h>

/* The addresses of the variables that receive strings. Parsing replaces each by what it received,
 * which this list then owns. */
static GSList *variables;

static gboolean print_version(const char *option, const char *value, gpointer data, GError **error)
{
    nb_print("nbclassify %s\n", NB_VERSION);
    exit(nb_program_finish(NULL));
}

GOptionContext *nb_options_new(const char *arguments, const char *summary, const char *examples,
                               const GOptionEntry *entries)
{
    GOptionContext *context = g_option_context_new(arguments);

    g_option_context_set_summary(context, summary);
    if (examples) {
        g_autofree char *description = g_strconcat("Examples:\n", examples, NULL);
        g_option_context_set_description(context, description);
    }
    if (entries)
        nb_options_add(context, entries);
    return context;
}

void nb_options_add(GOptionContext *context, const GOptionEntry *entries)
{
    g_option_context_add_main_entries(context, entries, NULL);
    for (; entries->long_name; entries++) {
        if (entries->arg == G_OPTION_ARG_STRING || entries->arg == G_OPTION_ARG_FILENAME ||
            entries->arg == G_OPTION_ARG_FILENAME_ARRAY)
            variables = g_slist_prepend(variables, entries->arg_data);
    }
}

void nb_options_add_check(GOptionContext *context, const char *name, GOptionParseFunc check,
                          gpointer data)
{
    /* Entries go with the main ones, which --help shows; this group only carries the hook. */
    GOptionGroup *group = g_option_group_new(name, "", "", data, NULL);

    g_option_group_set_parse_hooks(group, NULL, check);
    g_option_context_add_group(context, group);
}

GStrv nb_options_parse(GOptionContext *context, int argc, char **argv, guint min_arguments,
                       guint max_arguments, GError **error)
{
    g_auto(GStrv) arguments = NULL;
    g_autoptr(GError) parse_error = NULL;
    const GOptionEntry entries[] = {
        {"version", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, (gpointer)print_version,
         "Show the version", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&arguments, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };

    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &parse_error)) {
        g_set_error_literal(error, NB_ERROR, NB_ERROR_USAGE, parse_error->message);
        return NULL;
    }
    for (GSList *link = variables; link; link = link->next)
        link->data = *(gpointer *)link->data;
    if (!arguments)
        arguments = g_new0(char *, 1);

    const guint count = g_strv_length(arguments);
    if (count < min_arguments) {
        g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);
        g_auto(GStrv) lines = g_strsplit(help, "\n", 3);
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE, "too few arguments; usage: %s",
                    g_strstrip(lines[1]));
        return NULL;
    }
    if (count > max_arguments) {
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE, "\"%s\" is one argument too many",
                    arguments[max_arguments]);
        return NULL;
    }
    return g_steal_pointer(&arguments);
}

gboolean nb_option_choice(const char *option, const char *text, const char *const *names,
                          int *index, GError **error)
{
    if (!text)
        return TRUE;
    for (int i = 0; names[i]; i++) {
        if (g_str_equal(text, names[i])) {
            *index = i;
            return TRUE;
        }
    }

    g_autofree char *choices = g_strjoinv(", ", (GStrv)names);
    return nb_fail(error, NB_ERROR_USAGE, "--%s is \"%s\", not one of %s", option, text, choices);
}

gboolean nb_option_integer(const char *option, const char *text, gint64 min, gint64 max,
                           gint64 *value, GError **error)
{
    if (!text || g_ascii_string_to_signed(text, 10, min, max, value, NULL))
        return TRUE;
    return nb_fail(error, NB_ERROR_USAGE,
                   "--%s is \"%s\", not a whole number from %" G_GINT64_FORMAT
                   " to %" G_GINT64_FORMAT,
                   option, text, min, max);
}

gboolean nb_option_number(const char *option, const char *text, double min, double max,
                          double *value, GError **error)
{
    char *end = NULL;

    if (!text)
        return TRUE;

    const double number = g_ascii_strtod(text, &end);
    if (end != text && !*end && number >= min && number <= max) {
        *value = number;
        return TRUE;
    }
    return nb_fail(error, NB_ERROR_USAGE, "--%s is \"%s\", not a number from %g to %g", option,
                   text, min, max);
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

gboolean nb_option_property(const char *option, const char *text, GObject *element, GError **error)
{
    GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), option);

    if (!text)
        return TRUE;
    if (!spec)
        return nb_fail(error, NB_ERROR_FAILED, "the installed plugin has no property %s", option);
    if (!check_value(spec, text, error))
        return FALSE;
    /* GStreamer's own parsing would take quotes off a string, and read "016" as octal. */
    if (G_IS_PARAM_SPEC_STRING(spec))
        g_object_set(element, option, text, NULL);
    else if (G_IS_PARAM_SPEC_UINT(spec))
        g_object_set(element, option, (guint)g_ascii_strtoull(text, NULL, 10), NULL);
    else
        gst_util_set_object_arg(element, option, text);
    return TRUE;
}

void nb_warn_of_idle_novelty(const NbModel *model, double novelty)
{
    if (novelty > 0 && model->n_bounds == 0 && !model->nearest.n_cells)
        nb_message("novelty will reject nothing: the model \"%s\" has no novelty bounds",
                   model->name);
}
