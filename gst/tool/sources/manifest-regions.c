/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each row of a regions file to the picture that it names, or to all if it names none. */
#include "base/text.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/sources/manifest.h"

#include <string.h>

#define NO_FILE (-1)
#define SEVERAL_FILES (-2)
#define DECORATIONS "(?<=^|/)[0-9a-f]{8}(-|__)|\\.\\w{3,4}\\K[?:][^/]*$"

/* Each table maps a name to a file's index among those of the sources, or to SEVERAL_FILES. */
typedef struct Names {
    GHashTable *exact;    /* Paths below the source. */
    GHashTable *relative; /* The same, folded. */
    GHashTable *endings;  /* Every ending of the full path, folded. */
    GHashTable *stems;    /* The same, without the extension. */
} Names;

typedef struct Matcher {
    NbManifest *manifest;
    guint first, n_files;
    const char *path; /* Of the file that is being matched. */
    int label;
    Names names;
    gboolean foreign; /* The rows' paths are from another machine: only their ends match. */
    char *prefix;     /* What those paths start with. */
    GRegex *decorations;
    guint n_other_files;
    GPtrArray *examples; /* [file]: an array of NbLabelledRegion */
    GHashTable *missing;
    const char *first_missing;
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
        for (const char *ending = folded; ending; ending = next_ending(ending)) {
            add_name(matcher->names.endings, g_strdup(ending), file);
            add_name(matcher->names.stems, nb_path_stem(ending), file);
        }
    }
}

static int find_local(const Matcher *matcher, const char *name)
{
    g_autofree char *folded = nb_path_fold(name);
    const char *ending = folded;
    int file = look_up(matcher->names.exact, name);

    while (g_str_has_prefix(ending, "./") || g_str_has_prefix(ending, "../"))
        ending = next_ending(ending);
    if (file < 0)
        file = look_up(matcher->names.endings, ending);
    return file != NO_FILE ? file : look_up(matcher->names.stems, ending);
}

/* JSON names its pictures from its own folder. labelme's keeps the name that a picture had when it
 * was drawn on, and is itself named after the picture. */
static int find_beside(const Matcher *matcher, const NbRegion *region)
{
    g_autofree char *full = g_canonicalize_filename(matcher->path, NULL);
    g_autofree char *own = nb_path_fold(full), *name = nb_path_fold(region->file);
    g_autofree char *folder = g_path_get_dirname(own), *stem = nb_path_stem(own);
    g_autofree char *named = g_canonicalize_filename(name, folder);
    const int file = look_up(matcher->names.endings, named);

    return file < 0 && g_str_equal(region->item, "shape") ? look_up(matcher->names.stems, stem)
                                                          : file;
}

/* The file whose path below the source ends `name`, which is folded and then cut off before it. */
static int find_ending(const Matcher *matcher, char *name)
{
    for (const char *ending = name; ending; ending = next_ending(ending)) {
        const int file = look_up(matcher->names.relative, ending);

        if (file != NO_FILE) {
            name[ending - name] = '\0';
            return file;
        }
    }
    return NO_FILE;
}

/* Undoes what tools do to a name: a URL's escapes and query, the region's name that ImageJ puts
 * behind it, and the hash that Label Studio puts before it. */
static char *undecorate(const Matcher *matcher, const char *name)
{
    g_autofree char *bare = g_regex_replace_literal(matcher->decorations, name, -1, 0, "", 0, NULL);
    g_autofree char *unescaped = g_uri_unescape_string(bare, NULL);

    return nb_path_fold(unescaped ? unescaped : name);
}

/* All must start alike, or day/a.jpg and night/a.jpg would both be taken for a.jpg. */
static int find_foreign(Matcher *matcher, const char *name)
{
    g_autofree char *prefix = nb_path_fold(name);
    int file = find_ending(matcher, prefix);

    if (file == NO_FILE) {
        g_free(prefix);
        file = find_ending(matcher, prefix = undecorate(matcher, name));
    }
    if (file == NO_FILE)
        return NO_FILE;
    if (!matcher->prefix)
        matcher->prefix = g_strdup(prefix);
    return g_str_equal(matcher->prefix, prefix) ? file : SEVERAL_FILES;
}

static gboolean is_picture(const char *name, gpointer matcher)
{
    g_autofree char *folded = nb_path_fold(name);

    return find_local(matcher, name) >= 0 || find_ending(matcher, folded) >= 0;
}

static int find_file(Matcher *matcher, const NbRegion *region)
{
    if (!region->file)
        return 0;
    const int file = region->item ? find_beside(matcher, region) : NO_FILE;

    if (file >= 0)
        return file;
    return matcher->foreign ? find_foreign(matcher, region->file)
                            : find_local(matcher, region->file);
}

static gboolean add_row(Matcher *matcher, const NbRegion *region, GError **error)
{
    const int file = find_file(matcher, region);

    if (file == SEVERAL_FILES)
        return nb_fail(error, NB_ERROR_INVALID,
                       "\"%s\" could be more than one file; give its path below the source",
                       region->file);
    if (file == NO_FILE) {
        if (!matcher->first_missing)
            matcher->first_missing = region->file;
        /* With one file as the source, the rows of others are simply not asked for. */
        if (g_hash_table_add(matcher->missing, region->file) && matcher->n_files > 1) {
            g_autofree char *where = nb_region_where(region, matcher->path);

            nb_message("%s: skipped \"%s\", which is not among the sources", where, region->file);
            matcher->manifest->n_missing++;
        }
        return TRUE;
    }
    const int label = matcher->label >= 0
                          ? matcher->label
                          : nb_dataset_add_class(matcher->manifest->labels, region->name, error);
    const NbLabelledRegion example = {region, matcher->path, label};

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

static gboolean add_entries(Matcher *matcher, const char *path, GError **error)
{
    const guint n_before = matcher->manifest->entries->len;

    for (guint i = 0; i < matcher->n_files; i++) {
        GArray *examples = matcher->examples->pdata[i];

        if (examples->len == 0)
            continue;
        NbManifestEntry *entry = nb_manifest_add_entry(matcher->manifest, matcher->first + i);

        g_array_sort(examples, compare_examples);
        entry->examples = g_array_ref(examples);
    }
    if (matcher->manifest->entries->len == n_before && !matcher->first_missing)
        return nb_fail(error, NB_ERROR_INVALID, "%s: there is no region in it", path);
    if (matcher->manifest->entries->len == n_before)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: none of the files that it names, such as \"%s\", is among the sources",
                       path, matcher->first_missing);
    if (matcher->n_files == 1 && matcher->first_missing)
        nb_message("%s: left out the rows of other files than the source", path);
    return TRUE;
}

static GArray *parse(Matcher *matcher, const char *text, const char *path, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    GArray *regions = nb_regions_parse(
        text, path, matcher->label < 0 ? NB_REGIONS_EXAMPLES : NB_REGIONS_UNLABELLED,
        &(NbRegionContext){notes, matcher->n_files > 1 ? is_picture : NULL, matcher}, error);

    for (guint i = 0; regions && i < notes->len; i++)
        nb_message("%s: %s", path, (const char *)notes->pdata[i]);
    return regions;
}

/* CVAT exports a video's frames as pictures with such names, counted from 0. */
static void number_frames(GArray *regions, const char *path)
{
    g_autoptr(GRegex) regex = g_regex_new("^frame_\\d{6}(\\.\\w+)?$", 0, 0, NULL);
    NbRegion *rows = (NbRegion *)regions->data;

    for (guint i = 0; i < regions->len; i++) {
        if (!rows[i].file || !g_regex_match(regex, rows[i].file, 0, NULL))
            return;
    }
    for (guint i = 0; i < regions->len; i++) {
        rows[i].frame = g_ascii_strtoull(rows[i].file + strlen("frame_"), NULL, 10);
        g_clear_pointer(&rows[i].file, g_free);
    }
    if (regions->len > 0)
        nb_message("%s: frame_000000 is taken to be the video's first frame", path);
}

/* A folder may have other JSON too. */
static gboolean add_file(Matcher *matcher, const char *path, gboolean in_folder, GError **error)
{
    g_autofree char *text = nb_text_load(path, error);

    if (text && in_folder && g_regex_match_simple("[]}]\\s*\\z", text, 0, 0) &&
        !strstr(text, "\"shapes\"") && !strstr(text, "\"annotations\"")) {
        if (matcher->n_other_files++ == 0)
            nb_message("passed over JSON that is neither labelme's nor COCO's, such as %s", path);
        return TRUE;
    }
    GArray *regions = text ? parse(matcher, text, path, error) : NULL;

    if (!regions)
        return FALSE;
    const NbMedia *source = matcher->manifest->files->pdata[matcher->first];

    if (matcher->n_files == 1 && source->kind == NB_MEDIA_VIDEO &&
        !g_str_has_prefix(source->relative, "frame_"))
        number_frames(regions, path);
    const NbRegion *rows = (const NbRegion *)regions->data;
    char *kept_path = g_strdup(path);

    g_ptr_array_add(matcher->manifest->regions, regions);
    g_ptr_array_add(matcher->manifest->paths, kept_path);
    matcher->path = kept_path;
    matcher->foreign = TRUE;
    for (guint i = 0; i < regions->len && matcher->foreign; i++)
        matcher->foreign = !rows[i].file || find_local(matcher, rows[i].file) == NO_FILE;
    for (guint i = 0; i < regions->len; i++) {
        if (!add_row(matcher, &rows[i], error))
            return nb_region_blame(&rows[i], path, error);
    }
    return TRUE;
}

/* labelme writes a file for each picture. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the folders are, and links are not followed.
static gboolean add_folder(Matcher *matcher, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = nb_folder_list(folder, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);

        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !add_folder(matcher, path, error))
                return FALSE;
        } else if (nb_path_has_extension(path, "|json|") && !add_file(matcher, path, TRUE, error)) {
            return FALSE;
        }
    }
    return names != NULL;
}

static gboolean match(Matcher *matcher, const char *path, GError **error)
{
    index_files(matcher);
    for (guint i = 0; i < matcher->n_files; i++)
        g_ptr_array_add(matcher->examples, g_array_new(FALSE, FALSE, sizeof(NbLabelledRegion)));
    if (!(g_file_test(path, G_FILE_TEST_IS_DIR) ? add_folder(matcher, path, error)
                                                : add_file(matcher, path, FALSE, error)))
        return FALSE;
    if (!matcher->path)
        return nb_fail(
            error, NB_ERROR_INVALID,
            "%s: the folder has no JSON files of COCO or labelme; give those, or a CSV file", path);
    return add_entries(matcher, path, error);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

gboolean nb_manifest_add_regions(NbManifest *manifest, guint first, const char *path, int label,
                                 GError **error)
{
    g_autoptr(GHashTable) exact = new_table(), relative = new_table(), endings = new_table();
    g_autoptr(GHashTable) stems = new_table();
    g_autoptr(GHashTable) missing = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) examples = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GRegex) decorations = g_regex_new(DECORATIONS, 0, 0, NULL);
    Matcher matcher = {
        .manifest = manifest,
        .first = first,
        .n_files = manifest->files->len - first,
        .label = label,
        .names = {exact, relative, endings, stems},
        .decorations = decorations,
        .examples = examples,
        .missing = missing,
    };
    const gboolean matched = match(&matcher, path, error);

    g_free(matcher.prefix);
    return matched;
}
