/* Tells the user what the sources gave. */
#include "tool/print.h"
#include "tool/sources/examples.h"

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
}

void nb_examples_hint_codec(const NbExamples *examples, const NbSourceOptions *options)
{
    if (examples->n_stills > 0 && examples->n_frames == 0 &&
        !(options->augment & NB_AUGMENT_CODEC) &&
        examples->dataset->recipe.sets & COMPRESSIBLE_SETS)
        nb_message("hint: compression changes texture, so a model from stills alone may fail on "
                   "video; for video, train with --augment codec");
}
