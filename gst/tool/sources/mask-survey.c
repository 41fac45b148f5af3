/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks at all masks before any is used. One alone cannot tell what its values mean: 255 is the
 * second class in a set of black and white masks, and "not labelled" in others. */
#include "tool/print.h"
#include "tool/sources/manifest.h"
#include "tool/sources/mask.h"

/* A photo that is taken for a mask has millions. */
#define MAX_MARKS (2 * NB_MAX_MASK_VALUES)
#define MAX_NAMED 8
/* Fewer light greys than this are classes, not the blur of edges. */
#define LEAST_SOFT_GREYS 8

typedef struct Count {
    guint32 mark;
    guint64 n_pixels;
} Count;

typedef struct Survey {
    NbClasses *classes;
    const char *path;   /* Of the classes. */
    GHashTable *counts; /* From a mark to its Count. */
    guint64 n_pixels, n_uncounted, n_runs;
} Survey;

static void add_run(guint32 mark, gsize n_pixels, gpointer data)
{
    Survey *survey = data;
    Count *count = g_hash_table_lookup(survey->counts, GUINT_TO_POINTER(mark));

    if (!count && g_hash_table_size(survey->counts) < MAX_MARKS) {
        count = g_memdup2(&(Count){.mark = mark}, sizeof *count);
        g_hash_table_insert(survey->counts, GUINT_TO_POINTER(mark), count);
    }
    survey->n_pixels += n_pixels;
    survey->n_runs++;
    if (count)
        count->n_pixels += n_pixels;
    else if (!nb_mask_line(survey->classes, mark))
        survey->n_uncounted += n_pixels;
}

static guint64 count_mark(const Survey *survey, guint32 mark)
{
    const Count *count = g_hash_table_lookup(survey->counts, GUINT_TO_POINTER(mark));

    return count ? count->n_pixels : 0;
}

static gboolean has_value(const Survey *survey, guint value)
{
    return count_mark(survey, value) + count_mark(survey, NB_MARK_INDEX | value) > 0;
}

static double percent(const Survey *survey, guint64 n_pixels)
{
    return 100 * (double)n_pixels / (double)survey->n_pixels;
}

/* If the classes have colours, a grey may be a colour or a line's number: 0 is both black and the
 * first line. This picks the reading that explains more pixels. */
static gboolean prefers_values(const Survey *survey)
{
    gint64 lead = 0;

    for (guint grey = 0; grey < 256; grey++)
        lead += (gint64)count_mark(survey, grey) * (!nb_mask_line_of_colour(survey->classes, grey) -
                                                    !nb_mask_line_of_value(survey->classes, grey));
    return lead > 0;
}

static const char *name_of_line(const NbClasses *classes, guint line)
{
    const guint label = classes->lines[line].label;

    return label == NB_UNLABELLED ? "-" : classes->names[label];
}

static void settle_two_tones(const Survey *survey)
{
    NbClasses *classes = survey->classes;
    const guint white = count_mark(survey, G_MAXUINT16) ? G_MAXUINT16 : G_MAXUINT8;
    guint64 n_between = 0;
    guint n_light = 0;

    if (classes->n_lines != 2 || !classes->lines[0].listed || !count_mark(survey, white) ||
        nb_mask_line(classes, white))
        return;
    for (guint grey = 1; grey < white; grey++) {
        n_between += count_mark(survey, grey);
        n_light += 2 * grey > white && count_mark(survey, grey) > 0;
    }
    classes->soft = n_light >= LEAST_SOFT_GREYS;
    if (!classes->soft && has_value(survey, 1))
        return;
    classes->white = white;
    nb_message("in the masks, 0 is \"%s\" and %u is \"%s\"", name_of_line(classes, 0), white,
               name_of_line(classes, 1));
    if (classes->soft)
        nb_message("the greys between, %.3g%% of the pixels, count as the nearer of the two",
                   percent(survey, n_between));
}

static gboolean check_start(const Survey *survey, GError **error)
{
    const NbClasses *classes = survey->classes;
    const guint past = classes->n_lines;

    if (classes->numbered || classes->white || has_value(survey, 0) || !has_value(survey, past) ||
        nb_mask_line(classes, past))
        return TRUE;
    for (guint value = 1; value < past; value++) {
        if (!has_value(survey, value))
            return TRUE;
    }
    return nb_fail(
        error, NB_ERROR_INVALID,
        "%s: the masks seem to count from 1: they have no 0, and no class explains the "
        "value %u (%.3g%% of the pixels); put a line \"-\" above the first name, or "
        "below the last if %u means unlabelled",
        survey->path, past,
        percent(survey, count_mark(survey, past) + count_mark(survey, NB_MARK_INDEX | past)), past);
}

static int largest_first(gconstpointer first, gconstpointer second)
{
    const Count *a = first, *b = second;

    if (a->n_pixels != b->n_pixels)
        return a->n_pixels > b->n_pixels ? -1 : 1;
    return (a->mark > b->mark) - (a->mark < b->mark);
}

static void append_mark(GString *text, guint32 mark)
{
    if (mark & NB_MARK_COLOUR)
        g_string_append_printf(text, "the colour %u,%u,%u", mark >> 16 & 255, mark >> 8 & 255,
                               mark & 255);
    else
        g_string_append_printf(text, "the value %u", mark & ~NB_MARK_INDEX);
}

static const char *advise(const Survey *survey)
{
    const NbClasses *classes = survey->classes;

    if (!classes->numbered && classes->n_lines == 1)
        return "The only name stands for the value 0: if that is the background, put its name or "
               "\"-\" on a line above.";
    if (!classes->numbered && has_value(survey, classes->n_lines) &&
        !nb_mask_line(classes, classes->n_lines))
        return "If the masks count from 1, every label is off by one: put a line \"-\" above the "
               "first name. Otherwise list what is unlabelled as \"-\".";
    if (!classes->lines[0].listed && has_value(survey, 0) &&
        !has_value(survey, classes->n_lines - 1))
        return "If the masks count from 0, every label is off by one: number the classes from 0. "
               "Otherwise list what is unlabelled as \"-\".";
    return "Give each a class, or list it as \"-\".";
}

/* Returns whether there are any. */
static gboolean name_unexplained(const Survey *survey)
{
    g_autoptr(GList) counts = g_list_sort(g_hash_table_get_values(survey->counts), largest_first);
    g_autoptr(GString) text = g_string_new(NULL);
    guint64 n_other_pixels = survey->n_uncounted;
    guint n_marks = 0;

    for (const GList *at = counts; at; at = at->next) {
        const Count *count = at->data;

        if (count->mark == NB_MARK_CLEAR || nb_mask_line(survey->classes, count->mark))
            continue;
        if (++n_marks > MAX_NAMED) {
            n_other_pixels += count->n_pixels;
            continue;
        }
        append_mark(g_string_append(text, n_marks > 1 ? ", " : ""), count->mark);
        g_string_append_printf(text, " (%.3g%%%s)", percent(survey, count->n_pixels),
                               n_marks > 1 ? "" : " of the masks' pixels");
    }
    if (n_other_pixels > 0)
        g_string_append_printf(text, " and %u more (%.3g%%)", n_marks - MIN(n_marks, MAX_NAMED),
                               percent(survey, n_other_pixels));
    if (n_marks > 0)
        nb_message("%s has no class for %s; those pixels are left out. %s", survey->path, text->str,
                   advise(survey));
    return n_marks > 0;
}

/* A title that was read as a class, or masks that count from 1, may leave every value explained.
 * The sign is then that the first or last line has no pixels. */
static void mention_unused_end(const Survey *survey)
{
    const NbClasses *classes = survey->classes;
    const guint unused = has_value(survey, 0) ? classes->n_lines - 1 : 0;
    guint used = 0;

    while (used < classes->n_lines && !has_value(survey, used))
        used++;
    if (classes->numbered || classes->white || g_hash_table_size(classes->colours) > 0 ||
        used == classes->n_lines || has_value(survey, unused) ||
        classes->lines[unused].label == NB_UNLABELLED)
        return;
    nb_message("%s: no mask has the value %u, \"%s\"; the value %u is read as \"%s\". If that is "
               "wrong, every label is off by one: %s",
               survey->path, unused, name_of_line(classes, unused), used,
               name_of_line(classes, used),
               unused ? "put \"# \" before a title" : "put a line \"-\" above the first name");
}

static void count_class(gpointer mark, gpointer value, gpointer data)
{
    NbClasses *classes = data;
    const Count *count = value;
    const NbClassLine *line = nb_mask_line(classes, count->mark);

    classes->n_pixels[line ? line->label : NB_UNLABELLED] += count->n_pixels;
}

gboolean nb_manifest_survey_masks(NbManifest *manifest, const char *classes_path, GError **error)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(NbProgress) progress = nb_progress_new("Checking", "masks", manifest->entries->len);
    Survey survey = {manifest->classes, classes_path, .counts = counts};

    for (guint i = 0; i < manifest->entries->len; i++) {
        const char *mask = g_array_index(manifest->entries, NbManifestEntry, i).mask;

        nb_progress_update(progress, i, NULL);
        survey.n_runs = 0;
        if (mask)
            nb_mask_scan(mask, manifest->classes, add_run, &survey);
        manifest->classes->n_masks += survey.n_runs > 0;
        manifest->classes->n_plain_masks += survey.n_runs == 1;
    }
    manifest->classes->values_first = prefers_values(&survey);
    settle_two_tones(&survey);
    if (!check_start(&survey, error))
        return FALSE;
    if (!name_unexplained(&survey))
        mention_unused_end(&survey);
    if (count_mark(&survey, NB_MARK_CLEAR) > 0)
        nb_message("%.3g%% of the masks' pixels are transparent or have no data, and are left out",
                   percent(&survey, count_mark(&survey, NB_MARK_CLEAR)));
    g_hash_table_foreach(counts, count_class, manifest->classes);
    return TRUE;
}
