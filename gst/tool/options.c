/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GOption, with this project's help, errors and checks. */
#include "tool/options.h"

#include "config.h"
#include "tool/print.h"
#include "tool/program.h"

#include <stdlib.h>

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
        g_option_context_add_main_entries(context, entries, NULL);
    return context;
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

void nb_warn_of_idle_novelty(const NbModel *model, double novelty)
{
    if (novelty > 0 && model->n_bounds == 0)
        nb_message("novelty will reject nothing: the model \"%s\" has no novelty bounds",
                   model->name);
}
