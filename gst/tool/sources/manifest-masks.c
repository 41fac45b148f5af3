/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds each image's mask, and the masks that lie among pictures. */
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/sources/manifest.h"
#include "tool/sources/still.h"

#include <string.h>

#define WORD(words) "(?<![a-z])(" words ")(?![a-z])"
#define MASK_WORDS "masks?|gt|ground.?truth|segmentation|seg|annotations?"
/* These mark a mask only where masks are looked for. */
#define WEAK_WORDS "labels?|labelids|gtfine|anno|ann|lab|l|m"
#define IMAGE_WORDS "images?|imgs?|leftimg8bit|sat|rgb"

typedef struct Words {
    GRegex *mask, *any;
} Words;

/* Of NbMedia, by folded names. */
typedef struct Masks {
    Words words;
    GHashTable *by_stem;
    GHashTable *by_key;   /* Arrays of those that are marked as masks by a word. */
    GHashTable *paths;    /* Canonical. */
    GHashTable *promised; /* Those that have an image's very name. */
} Masks;

static Words words_new(const char *mask)
{
    return (Words){
        g_regex_new(mask, 0, 0, NULL),
        g_regex_new("(" WORD(MASK_WORDS "|" WEAK_WORDS "|" IMAGE_WORDS) "|[-_. /])+", 0, 0, NULL)};
}

static void words_clear(Words *words)
{
    g_regex_unref(words->mask);
    g_regex_unref(words->any);
}

/* "Day/A.JPG" is "day/a". */
static char *stem_of(const NbMedia *media)
{
    g_autofree char *folded = nb_path_fold(media->relative);

    return nb_path_stem(folded);
}

static gboolean is_marked(const Words *words, const NbMedia *media)
{
    g_autofree char *stem = stem_of(media);

    return g_regex_match(words->mask, stem, 0, NULL);
}

/* What an image's name and its mask's share: "images/img_7.jpg" and "7-mask.png" both give "7". */
static char *key_of(const Words *words, const NbMedia *media)
{
    g_autofree char *stem = stem_of(media);

    return g_strstrip(g_regex_replace_literal(words->any, stem, -1, 0, " ", 0, NULL));
}

static GHashTable *new_table(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static void index_mask(Masks *masks, NbMedia *mask)
{
    g_hash_table_insert(masks->by_stem, stem_of(mask), mask);
    g_hash_table_insert(masks->paths, g_canonicalize_filename(mask->location, NULL), mask);
    if (!is_marked(&masks->words, mask))
        return;
    g_autofree char *key = key_of(&masks->words, mask);

    if (!g_hash_table_contains(masks->by_key, key))
        g_hash_table_insert(masks->by_key, g_strdup(key), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(masks->by_key, key), mask);
}

static gboolean is_among_masks(const Masks *masks, const NbMedia *image)
{
    g_autofree char *path = g_canonicalize_filename(image->location, NULL);

    return g_hash_table_contains(masks->paths, path);
}

/* a.jpg has the mask a.jpg.png, or else a.png. */
static NbMedia *find_namesake(const Masks *masks, const NbMedia *image)
{
    g_autofree char *name = nb_path_fold(image->relative), *stem = stem_of(image);
    NbMedia *mask = g_hash_table_lookup(masks->by_stem, name);

    if (is_among_masks(masks, image))
        return NULL;
    return mask ? mask : g_hash_table_lookup(masks->by_stem, stem);
}

static gboolean find_by_key(const Masks *masks, const NbMedia *image, const NbMedia **found,
                            GError **error)
{
    g_autofree char *key = key_of(&masks->words, image);
    const GPtrArray *marked = g_hash_table_lookup(masks->by_key, key);

    for (guint i = 0; marked && i < marked->len; i++) {
        const NbMedia *mask = marked->pdata[i];

        if (g_hash_table_contains(masks->promised, mask))
            continue;
        if (*found)
            return nb_fail(error, NB_ERROR_INVALID,
                           "%s: its mask could be %s or %s; give the right one the image's name",
                           image->name, (*found)->name, mask->name);
        *found = mask;
    }
    return TRUE;
}

static gboolean pair_up(NbManifest *manifest, guint first, const Masks *masks, guint *n_unmasked,
                        GError **error)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);

    for (guint file = first; file < manifest->files->len; file++)
        g_hash_table_add(masks->promised, find_namesake(masks, manifest->files->pdata[file]));
    for (guint file = first; file < manifest->files->len; file++) {
        NbMedia *image = manifest->files->pdata[file];
        const NbMedia *mask = find_namesake(masks, image);
        const gboolean among = is_among_masks(masks, image), guessed = !mask;

        if (among && is_marked(&masks->words, image))
            continue;
        if (guessed && !find_by_key(masks, image, &mask, error))
            return FALSE;
        if (!mask || image->kind != NB_MEDIA_STILL) {
            *n_unmasked += !among;
            continue;
        }
        const NbMedia *other = guessed ? g_hash_table_lookup(owners, mask) : NULL;

        if (other)
            return nb_fail(error, NB_ERROR_INVALID,
                           "%s could be the mask of %s or of %s; give it the right one's name",
                           mask->name, other->name, image->name);
        g_hash_table_insert(owners, (gpointer)mask, image);
        nb_manifest_add_entry(manifest, file)->mask = g_strdup(mask->location);
    }
    return TRUE;
}

static GHashTable *new_set_of_paths(const GPtrArray *files, guint first)
{
    GHashTable *paths = new_table(NULL);

    for (guint i = first; i < files->len; i++)
        g_hash_table_add(paths,
                         g_canonicalize_filename(((NbMedia *)files->pdata[i])->location, NULL));
    return paths;
}

/* Takes the PNG files for masks; or else the other stills, but for those that are only images. */
static gboolean pair_by_words(NbManifest *manifest, guint first, const GPtrArray *listed,
                              gboolean png, GError **error)
{
    g_autoptr(GHashTable) by_stem = new_table(NULL), paths = new_table(NULL);
    g_autoptr(GHashTable) by_key = new_table((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) promised = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) images = new_set_of_paths(manifest->files, first);
    Masks masks = {words_new(WORD(MASK_WORDS "|" WEAK_WORDS)), by_stem, by_key, paths, promised};
    const guint n_before = manifest->entries->len;
    guint n_unmasked = 0;

    for (guint i = 0; i < listed->len; i++) {
        NbMedia *mask = listed->pdata[i];
        g_autofree char *path = g_canonicalize_filename(mask->location, NULL);

        if (mask->kind == NB_MEDIA_STILL && png == nb_path_has_extension(path, "|png|") &&
            (png || is_marked(&masks.words, mask) || !g_hash_table_contains(images, path)))
            index_mask(&masks, mask);
    }
    const gboolean paired = pair_up(manifest, first, &masks, &n_unmasked, error);

    words_clear(&masks.words);
    manifest->n_unmasked += manifest->entries->len > n_before ? n_unmasked : 0;
    return paired;
}

/* The longest run of whole words in the mask's path that is another picture's name. Gives the path
 * with NAME in its place, or NULL. */
static char *find_pattern(GHashTable *names, const NbMedia *mask, NbMedia **image)
{
    g_autofree char *path = nb_path_fold(mask->relative);
    const int end = (int)(nb_path_extension(path) - path);
    int start = 0, length = 0;

    for (int i = 0; i < end; i++) {
        for (int j = end - 1; j > i + length && (i == 0 || !g_ascii_isalnum(path[i - 1])); j--) {
            g_autofree char *part = g_ascii_isalnum(path[j]) ? NULL : g_strndup(path + i, j - i);
            NbMedia *named = part ? g_hash_table_lookup(names, part) : NULL;

            if (named && !g_str_equal(named->location, mask->location)) {
                *image = named;
                start = i;
                length = j - i;
            }
        }
    }
    return length ? g_strdup_printf("%.*sNAME%s", start, path, path + start + length) : NULL;
}

/* Each picture by its path and by its name alone, unless another has that too. */
static GHashTable *index_names(const GPtrArray *files, guint first)
{
    GHashTable *names = new_table(NULL);

    for (guint i = first; i < files->len; i++) {
        g_autofree char *stem = stem_of(files->pdata[i]);
        char *name = g_path_get_basename(stem);

        g_hash_table_insert(names, name,
                            g_hash_table_contains(names, name) ? NULL : files->pdata[i]);
        if (strchr(stem, '/'))
            g_hash_table_insert(names, g_steal_pointer(&stem), files->pdata[i]);
    }
    return names;
}

/* Accepts any text around a picture's name in its mask's name, if it is the same for all masks. */
static gboolean pair_by_pattern(NbManifest *manifest, guint first, const GPtrArray *listed,
                                GError **error)
{
    g_autoptr(GHashTable) names = index_names(manifest->files, first);
    g_autoptr(GHashTable) mask_of = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *common = NULL;

    for (guint i = 0; i < listed->len; i++) {
        NbMedia *mask = listed->pdata[i], *image = NULL;
        g_autofree char *pattern = find_pattern(names, mask, &image);

        if (!pattern || image->kind != NB_MEDIA_STILL)
            continue;
        if (common && !g_str_equal(common, pattern))
            return nb_fail(error, NB_ERROR_INVALID,
                           "the masks could be %s or %s; give --masks a folder with only one kind",
                           common, pattern);
        if (!common)
            common = g_steal_pointer(&pattern);
        g_hash_table_insert(mask_of, image, mask->location);
        g_hash_table_add(taken, mask->location);
    }
    for (guint file = first; common && file < manifest->files->len; file++) {
        const NbMedia *image = manifest->files->pdata[file];
        const char *mask = g_hash_table_lookup(mask_of, image);

        if (mask)
            nb_manifest_add_entry(manifest, file)->mask = g_strdup(mask);
        else
            manifest->n_unmasked += !g_hash_table_contains(taken, image->location);
    }
    if (common)
        nb_message("each picture's mask is taken to be %s", common);
    return TRUE;
}

gboolean nb_manifest_add_masks(NbManifest *manifest, guint first, const char *folder,
                               GError **error)
{
    g_autoptr(GPtrArray) listed = nb_media_list_new();
    const GArray *entries = manifest->entries;
    const guint n_before = entries->len;

    if (!nb_media_list_add(listed, folder, error))
        return FALSE;
    /* One image and one mask belong together, whatever they are called. */
    if (manifest->files->len == first + 1 && !g_file_test(folder, G_FILE_TEST_IS_DIR) &&
        ((NbMedia *)manifest->files->pdata[first])->kind == NB_MEDIA_STILL) {
        nb_manifest_add_entry(manifest, first)->mask =
            g_strdup(((NbMedia *)listed->pdata[0])->location);
        return TRUE;
    }
    if (!pair_by_words(manifest, first, listed, TRUE, error) ||
        (entries->len == n_before && !pair_by_words(manifest, first, listed, FALSE, error)) ||
        (entries->len == n_before && !pair_by_pattern(manifest, first, listed, error)))
        return FALSE;
    return entries->len > n_before ||
           nb_fail(error, NB_ERROR_INVALID,
                   "%s: no image has a mask in it; that of NAME.jpg is called NAME.png, "
                   "NAME_mask.png or the like",
                   folder);
}

/* As a.png beside a.jpg, if it looks like one. */
static gboolean is_namesakes_mask(GHashTable *photos, const NbMedia *media)
{
    g_autofree char *stem = stem_of(media);

    return nb_path_has_extension(media->location, "|png|") && g_hash_table_contains(photos, stem) &&
           nb_still_is_mask(media->location);
}

void nb_manifest_drop_masks(NbManifest *manifest, guint first, const char *folder)
{
    GPtrArray *files = manifest->files;
    g_autoptr(GHashTable) keys = new_table(NULL), photos = new_table(NULL);
    Words words = words_new(WORD(MASK_WORDS));
    guint n_kept = first;

    for (guint i = first; i < files->len; i++) {
        if (!is_marked(&words, files->pdata[i]))
            g_hash_table_add(keys, key_of(&words, files->pdata[i]));
        if (!nb_path_has_extension(((NbMedia *)files->pdata[i])->location, "|png|"))
            g_hash_table_add(photos, stem_of(files->pdata[i]));
    }
    for (guint i = first; i < files->len; i++) {
        NbMedia *media = files->pdata[i];
        g_autofree char *key = is_marked(&words, media) ? key_of(&words, media) : NULL;

        if (is_namesakes_mask(photos, media))
            continue;
        if (key &&
            (g_hash_table_contains(keys, key) ||
             g_regex_match_simple("(?i)(^|/)ground.?truth/", media->relative, G_REGEX_RAW, 0)))
            continue;
        files->pdata[i] = files->pdata[n_kept];
        files->pdata[n_kept++] = media;
    }
    if (n_kept < files->len)
        nb_message("%s: left out %u mask%s, such as %s", folder, files->len - n_kept,
                   files->len - n_kept == 1 ? "" : "s", ((NbMedia *)files->pdata[n_kept])->name);
    g_ptr_array_set_size(files, (int)n_kept);
    words_clear(&words);
}
