/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --range and --bands. */
#include "tool/sources/level-options.h"

#include "tool/options.h"

void nb_level_options_add(NbLevelOptions *options, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"range", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->range,
         "The values that are black and white in 16-bit or float pictures (default: the model's; "
         "training finds them)",
         "LOW:HIGH"},
        {"bands", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->bands,
         "Which bands to read as red, green and blue, counted from 1; one band gives grey",
         "R,G,B"},
        G_OPTION_ENTRY_NULL,
    };

    nb_options_add(context, entries);
}

gboolean nb_level_options_apply(const NbLevelOptions *options, NbLevels *levels, GError **error)
{
    return nb_levels_parse_range(levels, options->range, error) &&
           nb_levels_parse_bands(levels, options->bands, error);
}
