/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds each image's mask. */
#include "tool/paths.h"
#include "tool/sources/manifest.h"

#include <string.h>

/* "Day/A.JPG" is "day/a". */
static char *stem_of(const char *relative)
{
    char *stem = nb_path_fold(relative);
    const char *extension = nb_path_extension(stem);

    if (*extension)
        stem[extension - stem - 1] = '\0';
    return stem;
}

/* a.jpg has the mask a.jpg.png, or else a.png. */
static const NbMedia *find_mask(GHashTable *masks, const NbMedia *image)
{
    g_autofree char *name = nb_path_fold(image->relative);
    g_autofree char *stem = stem_of(image->relative);
    const NbMedia *mask = g_hash_table_lookup(masks, name);

    return mask ? mask : g_hash_table_lookup(masks, stem);
}

gboolean nb_manifest_add_masks(NbManifest *manifest, guint first, const char *folder,
                               GError **error)
{
    g_autoptr(GPtrArray) listed = nb_media_list_new();
    g_autoptr(GHashTable) by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const guint n_before = manifest->entries->len;

    if (!nb_media_list_add(listed, folder, error))
        return FALSE;
    const gboolean one_pair =
        manifest->files->len == first + 1 && !g_file_test(folder, G_FILE_TEST_IS_DIR);

    for (guint i = 0; i < listed->len; i++) {
        NbMedia *mask = listed->pdata[i];

        if (nb_path_has_extension(mask->location, "|png|")) {
            g_hash_table_insert(by_stem, stem_of(mask->relative), mask);
            g_hash_table_add(paths, g_canonicalize_filename(mask->location, NULL));
        }
    }
    for (guint file = first; file < manifest->files->len; file++) {
        const NbMedia *image = manifest->files->pdata[file];
        const NbMedia *mask = one_pair ? listed->pdata[0] : find_mask(by_stem, image);
        g_autofree char *path = g_canonicalize_filename(image->location, NULL);

        /* The masks may lie among the images. */
        if (g_hash_table_contains(paths, path))
            continue;
        if (mask && image->kind == NB_MEDIA_STILL)
            nb_manifest_add_entry(manifest, file)->mask = g_strdup(mask->location);
        else
            manifest->n_unmasked++;
    }
    if (manifest->entries->len == n_before)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: no image has a mask in it; the mask of NAME.jpg is NAME.png", folder);
    return TRUE;
}
