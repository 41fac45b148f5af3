/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Merges a dataset's groups by picture, and by --group. */
#include "tool/sources/groups.h"

#include "base/text.h"
#include "tool/print.h"
#include "tool/sources/inputs.h"

/* The key of a sample that stays in its group. */
#define NO_KEY (-1)

/* Gives samples with the same key the same group. A class that has only one key keeps its groups,
 * and gets alone[class] set. */
static void merge(NbDataset *dataset, const gint64 *keys, gboolean *alone)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(g_int64_hash, g_int64_equal);
    const gint64 *first_keys[NB_MAX_CLASSES] = {NULL};

    for (gsize i = 0; i < dataset->n_samples; i++) {
        const guint c = dataset->labels[i];

        first_keys[c] = first_keys[c] ? first_keys[c] : &keys[i];
        alone[c] = (first_keys[c] == &keys[i] || alone[c]) && *first_keys[c] == keys[i];
    }
    for (gsize i = 0; i < dataset->n_samples; i++) {
        if (keys[i] == NO_KEY || alone[dataset->labels[i]])
            continue;
        const guint32 *group = g_hash_table_lookup(groups, &keys[i]);

        if (group)
            dataset->groups[i] = *group;
        else
            g_hash_table_insert(groups, (gpointer)&keys[i], &dataset->groups[i]);
        dataset->grouped = TRUE;
    }
}

static GRegex *compile(const char *pattern, GError **error)
{
    g_autofree char *text = nb_text_from_name(pattern);
    g_autoptr(GError) failure = NULL;
    GRegex *regex = g_regex_new(text, 0, G_REGEX_MATCH_NOTEMPTY, &failure);

    if (!regex)
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE, "--group: %s", failure->message);
    return regex;
}

gboolean nb_check_group_pattern(const char *pattern, GError **error)
{
    g_autoptr(GRegex) regex = compile(pattern, error);

    return regex != NULL;
}

static char *find_match(const GRegex *regex, const char *path)
{
    g_autofree char *text = nb_text_from_name(path);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

/* Fills keys[file], and returns how many files match. The path below the source comes first, so
 * that a date in the name of some folder above does not stand for all. */
static guint match_files(const GPtrArray *files, const GRegex *regex, gint64 *keys)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint n_matched = 0;

    for (guint i = 0; i < files->len; i++) {
        const NbMedia *media = files->pdata[i];
        char *match = find_match(regex, media->relative);

        match = match ? match : find_match(regex, media->name);
        keys[i] = NO_KEY;
        if (!match)
            continue;
        const gint64 *first = g_hash_table_lookup(firsts, match);

        keys[i] = first ? *first : i;
        g_hash_table_insert(firsts, match, &keys[i]);
        n_matched++;
    }
    return n_matched;
}

gboolean nb_files_span_days(const GPtrArray *files)
{
    g_autoptr(GRegex) regex = compile(NB_DATE_PATTERN, NULL);
    g_autofree gint64 *keys = g_new0(gint64, files->len);
    g_autofree guint *counts = g_new0(guint, files->len);
    gboolean spread = match_files(files, regex, keys) == files->len;

    for (guint i = 0; spread && i < files->len; i++)
        spread = 2 * ++counts[keys[i]] < files->len;
    return spread;
}

static gboolean merge_matches(NbDataset *dataset, const NbOrigin *origins, const GPtrArray *files,
                              const char *pattern, gint64 *keys, GError **error)
{
    g_autoptr(GRegex) regex = compile(pattern, error);
    g_autofree gint64 *file_keys = g_new0(gint64, files->len);
    gboolean alone[NB_MAX_CLASSES] = {0};

    if (!regex)
        return FALSE;
    const guint n_matched = match_files(files, regex, file_keys);

    if (n_matched == 0)
        return nb_fail(error, NB_ERROR_USAGE, "--group %s matches no path, such as %s",
                       g_regex_get_pattern(regex), ((const NbMedia *)files->pdata[0])->name);
    if (n_matched < files->len)
        nb_message("--group does not match %u of %u paths; those are held out one by one",
                   files->len - n_matched, files->len);
    for (gsize i = 0; i < dataset->n_samples; i++)
        keys[i] = file_keys[origins[i].file];
    merge(dataset, keys, alone);
    for (guint c = 0; c < dataset->n_classes; c++) {
        if (alone[c])
            nb_message(
                "--group finds no second group in the class \"%s\", so it is checked against "
                "its own, which flatters the accuracy",
                dataset->classes[c]);
    }
    return TRUE;
}

gboolean nb_merge_groups(NbDataset *dataset, const NbOrigin *origins, const GPtrArray *files,
                         const char *pattern, GError **error)
{
    g_autofree gint64 *keys = g_new0(gint64, dataset->n_samples);
    gboolean alone[NB_MAX_CLASSES] = {0};

    for (gsize i = 0; i < dataset->n_samples; i++)
        keys[i] = origins[i].rect.width ? (gint64)origins[i].frame * files->len + origins[i].file
                                        : NO_KEY;
    merge(dataset, keys, alone);
    return !pattern || merge_matches(dataset, origins, files, pattern, keys, error);
}
