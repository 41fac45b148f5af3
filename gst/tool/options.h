/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parsing a subcommand's options and arguments. Every failure is an NB_ERROR_USAGE.
 *
 *     NbEngineOptions engine_options = {0};
 *     g_autoptr(GOptionContext) context = nb_options_new("MODEL SOURCE...", summary, examples,
 *                                                        entries);
 *     nb_engine_options_add(&engine_options, context);
 *     g_auto(GStrv) arguments = nb_options_parse(context, argc, argv, 2, G_MAXUINT, error);
 */
#pragma once

#include "model/model.h"

#include <glib-object.h>

/* The strings make --help: `examples` are indented command lines, and may be NULL, as may
 * `entries`. */
GOptionContext *nb_options_new(const char *arguments, const char *summary, const char *examples,
                               const GOptionEntry *entries);

/* Adds more. The strings that any of these entries receive last as long as the process, as argv
 * does, and are not to be freed. */
void nb_options_add(GOptionContext *context, const GOptionEntry *entries);

/* Has `check` called with `data` once all options are parsed, to refuse or convert their values.
 * Each check of a context needs a name of its own. */
void nb_options_add_check(GOptionContext *context, const char *name, GOptionParseFunc check,
                          gpointer data);

/* Once in a process. Returns the arguments that are not options, without argv[0], or NULL on
 * failure. For --help and --version it prints and exits. */
GStrv nb_options_parse(GOptionContext *context, int argc, char **argv, guint min_arguments,
                       guint max_arguments, GError **error);

/* These check one option's value, and name the option (given without dashes) if it is wrong. */

/* `names` ends in NULL. A NULL `text` leaves `index` as it is, here and below. */
gboolean nb_option_choice(const char *option, const char *text, const char *const *names,
                          int *index, GError **error);
gboolean nb_option_integer(const char *option, const char *text, gint64 min, gint64 max,
                           gint64 *value, GError **error);
gboolean nb_option_number(const char *option, const char *text, double min, double max,
                          double *value, GError **error);

/* Sets an element's property of the option's name. Choices and ranges are the property's own. */
gboolean nb_option_property(const char *option, const char *text, GObject *element, GError **error);

/* For --novelty, where no element is there to say so. */
void nb_warn_of_idle_novelty(const NbModel *model, double novelty);
