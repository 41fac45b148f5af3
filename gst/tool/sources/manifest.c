/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairs the sources with the options that label them, and lists class folders. */
#include "tool/sources/manifest.h"

#include "base/text.h"
#include "tool/print.h"
#include "tool/sources/still.h"

#include <sys/stat.h>

static void clear_entry(gpointer data)
{
    NbManifestEntry *entry = data;

    g_free(entry->mask);
    g_clear_pointer(&entry->examples, g_array_unref);
}

NbManifestEntry *nb_manifest_add_entry(NbManifest *manifest, guint file)
{
    const NbManifestEntry entry = {.file = file};

    g_array_append_val(manifest->entries, entry);
    return &g_array_index(manifest->entries, NbManifestEntry, manifest->entries->len - 1);
}

static void label_files(NbManifest *manifest, guint first, int label)
{
    for (guint file = first; file < manifest->files->len; file++)
        nb_manifest_add_entry(manifest, file)->label = label;
}

static int add_class(NbManifest *manifest, const char *name, const char *where, GError **error)
{
    g_autofree char *text = nb_text_strip(nb_text_from_name(name));
    const int label = nb_dataset_add_class(manifest->labels, text, error);

    if (label < 0)
        g_prefix_error(error, "%s: ", where);
    return label;
}

static gboolean add_class_folder(NbManifest *manifest, const char *path, const char *name,
                                 GError **error)
{
    const guint first = manifest->files->len;
    const int label = add_class(manifest, name, path, error);

    if (label < 0 || !nb_manifest_check_class(path, error))
        return FALSE;
    if (!nb_media_list_add(manifest->files, path, error)) {
        g_prefix_error(error, "the class \"%s\" is empty: ", manifest->labels->classes[label]);
        return FALSE;
    }
    nb_manifest_drop_masks(manifest, first, path);
    label_files(manifest, first, label);
    return TRUE;
}

static gboolean add_class_folders(NbManifest *manifest, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = nb_folder_list(folder, error);
    guint n_classes = 0, n_loose = 0;

    if (!names || !nb_manifest_check_layout(folder, names, error))
        return FALSE;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        const gboolean is_class = g_file_test(path, G_FILE_TEST_IS_DIR);

        if (is_class && !add_class_folder(manifest, path, names->pdata[i], error))
            return FALSE;
        n_classes += is_class;
        n_loose += !is_class && nb_still_has_extension(path);
    }
    if (n_classes == 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: there are no class folders in it; put each class's images in a folder "
                       "of its name, or give --label, --regions or --masks",
                       folder);
    if (n_loose > 0)
        nb_message("%s: left out %u image%s in no class folder", folder, n_loose,
                   n_loose == 1 ? " that is" : "s that are");
    return TRUE;
}

static guint count(GStrv values)
{
    return values ? g_strv_length(values) : 0;
}

/* The option's value for source number `index`; NULL if it was not given. */
static const char *value_for(GStrv values, guint index)
{
    return values ? values[count(values) > 1 ? index : 0] : NULL;
}

static gboolean check_options(const NbSourceOptions *options, guint n_sources, GError **error)
{
    const struct {
        const char *name;
        guint count;
    } given[] = {
        {"regions", count(options->regions)},
        {"masks", count(options->masks)},
        {"label", count(options->labels)},
    };

    for (guint i = 0; i < G_N_ELEMENTS(given); i++) {
        if (given[i].count > 0 && n_sources == 0)
            return nb_fail(error, NB_ERROR_USAGE,
                           "--%s is for images and videos; files of numbers have their own labels",
                           given[i].name);
        if (given[i].count > 1 && given[i].count != n_sources)
            return nb_fail(error, NB_ERROR_USAGE,
                           "--%s is given %u times for %u sources; give it once, or once for each",
                           given[i].name, given[i].count, n_sources);
    }
    if (!options->masks != !options->classes)
        return nb_fail(error, NB_ERROR_USAGE, "--masks DIR and --classes FILE go together");
    if (options->masks && (options->regions || options->labels))
        return nb_fail(error, NB_ERROR_USAGE,
                       "the sources are labelled in different ways; measure each with "
                       "\"nbclassify features\", and give the .nbf files together");
    return TRUE;
}

/* Adds those of numbers to the manifest, and returns the others. */
static GPtrArray *set_numbers_aside(NbManifest *manifest, char *const *sources, GError **error)
{
    g_autoptr(GPtrArray) pictures = g_ptr_array_new();

    for (; *sources; sources++) {
        const guint file = manifest->files->len;

        if (!g_file_test(*sources, G_FILE_TEST_IS_DIR)) {
            if (!nb_media_list_add(manifest->files, *sources, error))
                return NULL;
            if (nb_media_is_numbers(manifest->files->pdata[file])) {
                nb_manifest_add_entry(manifest, file);
                continue;
            }
            g_ptr_array_set_size(manifest->files, (int)file);
        }
        g_ptr_array_add(pictures, *sources);
    }
    return g_steal_pointer(&pictures);
}

static gboolean add_unlabelled(NbManifest *manifest, const char *source, GError **error)
{
    g_autofree char *name = nb_media_display_name(source);
    struct stat status;

    if (g_file_test(source, G_FILE_TEST_IS_DIR))
        return add_class_folders(manifest, source, error);
    if (stat(source, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        return nb_fail(error, NB_ERROR_INVALID, "%s: the file is empty", name);
    return nb_fail(error, NB_ERROR_USAGE,
                   "%s has no labels: it is no folder of class folders, .nbf file, or LIBSVM file "
                   "in UTF-8 or marked UTF-16; give --regions FILE, --masks DIR or --label NAME",
                   name);
}

/* Labels the files from `first` on as the options say for source number `index`. */
static gboolean add_labelled(NbManifest *manifest, guint first, const NbSourceOptions *options,
                             guint index, GError **error)
{
    const char *name = value_for(options->labels, index);
    const int label = name ? add_class(manifest, name, "--label", error) : -1;

    if (name && label < 0) {
        if (error)
            (*error)->code = NB_ERROR_USAGE;
        return FALSE;
    }
    if (options->masks)
        return nb_manifest_add_masks(manifest, first, value_for(options->masks, index), error);
    if (options->regions)
        return nb_manifest_add_regions(manifest, first, value_for(options->regions, index), label,
                                       error);
    label_files(manifest, first, label);
    return TRUE;
}

static gboolean add_pictures(NbManifest *manifest, const GPtrArray *sources,
                             const NbSourceOptions *options, GError **error)
{
    const guint n_values =
        MAX(count(options->regions), MAX(count(options->masks), count(options->labels)));
    guint first = manifest->files->len;

    for (guint i = 0; i < sources->len; i++) {
        const guint own = manifest->files->len;

        if (n_values == 0 ? !add_unlabelled(manifest, sources->pdata[i], error)
                          : !nb_media_list_add(manifest->files, sources->pdata[i], error))
            return FALSE;
        if (options->labels && !options->regions)
            nb_manifest_drop_masks(manifest, own, sources->pdata[i]);
        /* Options that are given once see the files of all the sources together. */
        if (n_values > 1 || (n_values == 1 && i + 1 == sources->len)) {
            if (!add_labelled(manifest, first, options, i, error))
                return FALSE;
            first = manifest->files->len;
        }
    }
    return TRUE;
}

static gboolean load_classes(NbManifest *manifest, const char *path, GError **error)
{
    if (!(manifest->classes = nb_classes_load(path, error)))
        return FALSE;
    for (guint i = 0; i < manifest->classes->n_names; i++) {
        if (add_class(manifest, manifest->classes->names[i], path, error) < 0)
            return FALSE;
    }
    for (guint i = 0; i < manifest->classes->notes->len; i++)
        nb_message("%s: %s", path, (const char *)manifest->classes->notes->pdata[i]);
    manifest->labels->ordered = TRUE;
    return TRUE;
}

/* One image of many may be lost; a video that was named is too much to go without. */
static void mark_required(NbManifest *manifest, char *const *sources)
{
    for (guint i = 0; i < manifest->entries->len; i++) {
        NbManifestEntry *entry = &g_array_index(manifest->entries, NbManifestEntry, i);
        const NbMedia *media = manifest->files->pdata[entry->file];

        entry->required = manifest->entries->len == 1 || media->kind == NB_MEDIA_STREAM ||
                          (media->kind == NB_MEDIA_VIDEO &&
                           g_strv_contains((const char *const *)sources, media->location));
    }
}

NbManifest *nb_manifest_new(char *const *sources, const NbSourceOptions *options, GError **error)
{
    g_autoptr(NbManifest) manifest = g_new0(NbManifest, 1);

    manifest->files = nb_media_list_new();
    manifest->entries = g_array_new(FALSE, FALSE, sizeof(NbManifestEntry));
    g_array_set_clear_func(manifest->entries, clear_entry);
    manifest->labels = nb_dataset_new(&options->recipe, 1);
    manifest->regions = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    manifest->paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) pictures = set_numbers_aside(manifest, sources, error);

    if (!pictures || !check_options(options, pictures->len, error) ||
        (options->classes && !load_classes(manifest, options->classes, error)) ||
        !add_pictures(manifest, pictures, options, error) ||
        (options->classes && !nb_manifest_survey_masks(manifest, options->classes, error)))
        return NULL;
    mark_required(manifest, sources);
    return g_steal_pointer(&manifest);
}

gboolean nb_manifest_is_all_pictures(const NbManifest *manifest)
{
    for (guint i = 0; i < manifest->files->len; i++) {
        if (nb_media_is_numbers(manifest->files->pdata[i]))
            return FALSE;
    }
    return TRUE;
}

const NbMedia *nb_manifest_find_stream(const NbManifest *manifest)
{
    for (guint i = 0; i < manifest->files->len; i++) {
        const NbMedia *media = manifest->files->pdata[i];

        if (media->kind != NB_MEDIA_STILL && !g_file_test(media->location, G_FILE_TEST_IS_REGULAR))
            return media;
    }
    return NULL;
}

void nb_manifest_free(NbManifest *manifest)
{
    if (!manifest)
        return;
    g_ptr_array_unref(manifest->files);
    g_array_unref(manifest->entries);
    nb_dataset_free(manifest->labels);
    nb_classes_free(manifest->classes);
    g_ptr_array_unref(manifest->regions);
    g_ptr_array_unref(manifest->paths);
    g_free(manifest);
}
