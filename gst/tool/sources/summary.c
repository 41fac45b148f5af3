/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the user what the sources gave. */
#include "tool/print.h"
#include "tool/sources/examples.h"

#include <string.h>

#define COMPRESSIBLE_SETS                                                                          \
    (1U << NB_SET_TEXTURE | 1U << NB_SET_DETAIL | 1U << NB_SET_GRADIENT | 1U << NB_SET_CONTEXT)

static void append_count(GString *text, const char *before, guint64 count, const char *noun)
{
    g_string_append_printf(text, "%s%" G_GUINT64_FORMAT " %s%s", before, count, noun,
                           count == 1 ? "" : "s");
}

static void append_classes(GString *text, const NbDataset *dataset)
{
    gsize counts[2][NB_MAX_CLASSES] = {{0}};

    for (gsize i = 0; i < dataset->n_samples; i++)
        counts[dataset->augmented[i] != 0][dataset->labels[i]]++;
    for (guint label = 0; label < dataset->n_classes; label++) {
        g_string_append_printf(text, "\n%10zu  %s", counts[0][label], dataset->classes[label]);
        if (counts[1][label] > 0)
            g_string_append_printf(text, " (and %zu augmented)", counts[1][label]);
    }
}

/* Without what a slip of the hand adds: capitals, wide letters, a full stop at the end. */
static char *fold_name(const char *name)
{
    g_autofree char *narrow = g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);
    const gsize length = strlen(narrow) - g_str_has_suffix(narrow, ".");

    return g_utf8_casefold(narrow, (gssize)length);
}

static void warn_of_like_names(const NbDataset *dataset)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (char **name = dataset->classes; *name; name++) {
        char *folded = fold_name(*name);
        const char *earlier = g_hash_table_lookup(seen, folded);

        if (earlier)
            nb_message("\"%s\" and \"%s\" are two classes; if they are one, spell them alike",
                       earlier, *name);
        g_hash_table_insert(seen, folded, *name);
    }
}

void nb_examples_print_summary(const NbExamples *examples)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_count(text, "", examples->dataset->n_samples, "sample");
    append_count(text, " of ", examples->dataset->n_features, "feature");
    if (examples->n_stills > 0)
        append_count(text, " from ", examples->n_stills, "image");
    if (examples->n_frames > 0)
        append_count(text, examples->n_stills ? " and " : " from ", examples->n_frames,
                     "video frame");
    if (examples->n_unreadable > 0)
        append_count(text, "; skipped ", examples->n_unreadable, "unreadable file");
    if (examples->n_unmasked > 0) {
        append_count(text, "; skipped ", examples->n_unmasked, "image");
        g_string_append(text, " without a mask");
    }
    append_classes(text, examples->dataset);
    nb_message("%s", text->str);
    warn_of_like_names(examples->dataset);
}

void nb_examples_hint_codec(const NbExamples *examples, const NbSourceOptions *options)
{
    if (examples->n_stills > 0 && examples->n_frames == 0 &&
        !(options->augment & NB_AUGMENT_CODEC) &&
        examples->dataset->recipe.sets & COMPRESSIBLE_SETS)
        nb_message("hint: compression changes texture, so a model from stills alone may fail on "
                   "video; for video, train with --augment codec");
}
