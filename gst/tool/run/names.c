/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the names of outputs. */
#include "tool/run/names.h"

#include "tool/paths.h"
#include "tool/sources/inputs.h"

#include <string.h>

#define MAX_COMPONENT_BYTES 100

char *nb_output_component(const char *text)
{
    g_autofree char *start = g_strndup(text, MAX_COMPONENT_BYTES);
    char *name = g_strdelimit(g_utf8_make_valid(*start ? start : "_", -1), "/\\", '_');

    /* Names that were cut must still differ. */
    if (strlen(text) > MAX_COMPONENT_BYTES) {
        g_autofree char *cut = name;
        name = g_strdup_printf("%s-%08x", cut, g_str_hash(text));
    }
    if (*name == '.')
        *name = '_';
    return name;
}

static char *without_extension(const char *path)
{
    const gsize length = strlen(path), extension = strlen(nb_path_extension(path));

    return g_strndup(path, extension && extension + 1 < length ? length - extension - 1 : length);
}

static char *full_path(const NbMedia *media)
{
    if (media->kind != NB_MEDIA_STREAM)
        return g_canonicalize_filename(media->location, NULL);
    return g_strdelimit(nb_output_component(media->name), ":?&=@", '_');
}

/* The length of the folders that all the files' paths start with. */
static gsize common_folder_length(char *const *paths)
{
    const char *first = NULL;
    gsize length = G_MAXSIZE;

    for (; *paths; paths++) {
        gsize same = 0;

        if (**paths != '/')
            continue;
        first = first ? first : *paths;
        for (gsize i = 0; i < length && first[i] && first[i] == (*paths)[i]; i++)
            same = first[i] == '/' ? i + 1 : same;
        length = same;
    }
    return length;
}

/* The stems that stand for more than one path. */
static GHashTable *find_clashes(char *const *stems, char *const *paths)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *clashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; stems[i]; i++) {
        const char *owner = g_hash_table_lookup(owners, stems[i]);

        if (owner && !g_str_equal(owner, paths[i]))
            g_hash_table_add(clashes, g_strdup(stems[i]));
        g_hash_table_insert(owners, stems[i], paths[i]);
    }
    return clashes;
}

/* Whether two inputs differ only above the folders that were named, as day1/a.jpg and day2/a.jpg.
 */
static gboolean folders_clash(char *const *stems, char *const *paths, guint n)
{
    g_auto(GStrv) bare_paths = g_new0(char *, n + 1);

    for (guint i = 0; i < n; i++)
        bare_paths[i] = without_extension(paths[i]);
    g_autoptr(GHashTable) clashes = find_clashes(stems, bare_paths);
    return g_hash_table_size(clashes) > 0;
}

GStrv nb_output_stems(const GPtrArray *inputs)
{
    g_auto(GStrv) paths = g_new0(char *, inputs->len + 1);
    GStrv stems = g_new0(char *, inputs->len + 1);

    for (guint i = 0; i < inputs->len; i++) {
        const NbMedia *media = inputs->pdata[i];

        paths[i] = full_path(media);
        stems[i] = *paths[i] == '/' ? without_extension(media->relative) : g_strdup(paths[i]);
    }

    const gboolean longer = folders_clash(stems, paths, inputs->len);
    const gsize common = common_folder_length(paths);
    for (guint i = 0; longer && i < inputs->len; i++) {
        if (*paths[i] == '/') {
            g_free(stems[i]);
            stems[i] = without_extension(paths[i] + common);
        }
    }

    g_autoptr(GHashTable) clashes = find_clashes(stems, paths);
    for (guint i = 0; i < inputs->len; i++) {
        if (g_hash_table_contains(clashes, stems[i])) {
            g_autofree char *stem = stems[i];
            stems[i] = g_strconcat(stem, ".", nb_path_extension(paths[i]), NULL);
        }
    }
    return stems;
}
