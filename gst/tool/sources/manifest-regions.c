/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each row of a regions file to the picture that it names, or to all if it names none. */
#include "base/text.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/sources/manifest.h"

#include <string.h>

#define NO_FILE (-1)
#define SEVERAL_FILES (-2)

/* Each table maps a name to a file's index among those of the sources, or to SEVERAL_FILES. */
typedef struct Names {
    GHashTable *exact;    /* Paths below the source. */
    GHashTable *relative; /* The same, folded. */
    GHashTable *endings;  /* Every ending of the full path, folded. */
} Names;

typedef struct Matcher {
    NbManifest *manifest;
    guint first, n_files;
    const char *path;
    int label;
    Names names;
    gboolean foreign;    /* The rows' paths are from another machine: only their ends match. */
    char *prefix;        /* What those paths start with. */
    GPtrArray *examples; /* [file]: an array of NbLabelledRegion */
    GHashTable *missing;
} Matcher;

static int look_up(GHashTable *table, const char *name)
{
    gpointer value;

    return g_hash_table_lookup_extended(table, name, NULL, &value) ? GPOINTER_TO_INT(value)
                                                                   : NO_FILE;
}

static void add_name(GHashTable *table, char *name, int file)
{
    const int value = g_hash_table_contains(table, name) ? SEVERAL_FILES : file;

    g_hash_table_insert(table, name, GINT_TO_POINTER(value));
}

static const char *next_ending(const char *path)
{
    const char *slash = strchr(path, '/');

    return slash ? slash + 1 : NULL;
}

static void index_files(Matcher *matcher)
{
    for (int file = 0; file < (int)matcher->n_files; file++) {
        const NbMedia *media = matcher->manifest->files->pdata[matcher->first + file];
        g_autofree char *full = g_canonicalize_filename(media->location, NULL);
        g_autofree char *folded = nb_path_fold(full);

        add_name(matcher->names.exact, nb_text_from_name(media->relative), file);
        add_name(matcher->names.relative, nb_path_fold(media->relative), file);
        for (const char *ending = folded; ending; ending = next_ending(ending))
            add_name(matcher->names.endings, g_strdup(ending), file);
    }
}

static int find_local(const Matcher *matcher, const char *name)
{
    g_autofree char *folded = nb_path_fold(name);
    const char *ending = folded;
    const int file = look_up(matcher->names.exact, name);

    while (g_str_has_prefix(ending, "./") || g_str_has_prefix(ending, "../"))
        ending = next_ending(ending);
    return file >= 0 ? file : look_up(matcher->names.endings, ending);
}

/* All must start alike, or day/a.jpg and night/a.jpg would both be taken for a.jpg. */
static int find_foreign(Matcher *matcher, const char *name)
{
    g_autofree char *folded = nb_path_fold(name);

    for (const char *ending = folded; ending; ending = next_ending(ending)) {
        const int file = look_up(matcher->names.relative, ending);

        if (file == NO_FILE)
            continue;
        folded[ending - folded] = '\0';
        if (!matcher->prefix)
            matcher->prefix = g_strdup(folded);
        return g_str_equal(matcher->prefix, folded) ? file : SEVERAL_FILES;
    }
    return NO_FILE;
}

static gboolean add_row(Matcher *matcher, const NbRegion *region, GError **error)
{
    const int file = !region->file      ? 0
                     : matcher->foreign ? find_foreign(matcher, region->file)
                                        : find_local(matcher, region->file);

    if (file == SEVERAL_FILES)
        return nb_fail(error, NB_ERROR_INVALID,
                       "\"%s\" could be more than one file; give its path below the source",
                       region->file);
    if (file == NO_FILE) {
        /* With one file as the source, the rows of others are simply not asked for. */
        if (g_hash_table_add(matcher->missing, region->file) && matcher->n_files > 1) {
            nb_message("%s:%u: skipped \"%s\", which is not among the sources", matcher->path,
                       region->line, region->file);
            matcher->manifest->n_missing++;
        }
        return TRUE;
    }
    const int label = matcher->label >= 0
                          ? matcher->label
                          : nb_dataset_add_class(matcher->manifest->labels, region->name, error);
    const NbLabelledRegion example = {region, label};

    for (guint i = file; label >= 0 && i < (region->file ? file + 1U : matcher->n_files); i++)
        g_array_append_val(matcher->examples->pdata[i], example);
    return label >= 0;
}

static int compare_examples(gconstpointer first, gconstpointer second)
{
    const NbRegion *a = ((const NbLabelledRegion *)first)->region,
                   *b = ((const NbLabelledRegion *)second)->region;

    return (a->frame > b->frame) - (a->frame < b->frame);
}

static gboolean add_entries(Matcher *matcher, const GArray *regions, GError **error)
{
    const guint n_before = matcher->manifest->entries->len;

    for (guint i = 0; i < matcher->n_files; i++) {
        GArray *examples = matcher->examples->pdata[i];

        if (examples->len == 0)
            continue;
        NbManifestEntry *entry = nb_manifest_add_entry(matcher->manifest, matcher->first + i);

        g_array_sort(examples, compare_examples);
        entry->examples = g_array_ref(examples);
        entry->regions_path = matcher->path;
    }
    if (regions->len == 0)
        return nb_fail(error, NB_ERROR_INVALID, "%s: there is a header, but no region",
                       matcher->path);
    if (matcher->manifest->entries->len == n_before)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: none of the files that it names, such as \"%s\", is among the sources",
                       matcher->path, g_array_index(regions, NbRegion, 0).file);
    if (matcher->n_files == 1 && g_hash_table_size(matcher->missing) > 0)
        nb_message("%s: left out the rows of other files than the source", matcher->path);
    return TRUE;
}

static gboolean match(Matcher *matcher, const GArray *regions, GError **error)
{
    const NbRegion *rows = (const NbRegion *)regions->data;

    index_files(matcher);
    matcher->foreign = TRUE;
    for (guint i = 0; i < regions->len && matcher->foreign; i++)
        matcher->foreign = !rows[i].file || find_local(matcher, rows[i].file) == NO_FILE;
    for (guint i = 0; i < matcher->n_files; i++)
        g_ptr_array_add(matcher->examples, g_array_new(FALSE, FALSE, sizeof(NbLabelledRegion)));
    for (guint i = 0; i < regions->len; i++) {
        if (!add_row(matcher, &rows[i], error)) {
            g_prefix_error(error, "%s:%u: ", matcher->path, rows[i].line);
            return FALSE;
        }
    }
    return add_entries(matcher, regions, error);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

gboolean nb_manifest_add_regions(NbManifest *manifest, guint first, const char *path, int label,
                                 GError **error)
{
    GArray *regions =
        nb_regions_load(path, label < 0 ? NB_REGIONS_EXAMPLES : NB_REGIONS_UNLABELLED, error);

    if (!regions)
        return FALSE;
    g_ptr_array_add(manifest->regions, regions);
    g_autoptr(GHashTable) exact = new_table(), relative = new_table(), endings = new_table();
    g_autoptr(GHashTable) missing = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) examples = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Matcher matcher = {
        .manifest = manifest,
        .first = first,
        .n_files = manifest->files->len - first,
        .path = path,
        .label = label,
        .names = {exact, relative, endings},
        .examples = examples,
        .missing = missing,
    };
    const gboolean matched = match(&matcher, regions, error);

    g_free(matcher.prefix);
    return matched;
}
