/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes paths apart, makes their folders, and tells files apart by device and inode. */
#include "tool/paths.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

const char *nb_path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && !strchr(dot, '/') ? dot + 1 : path + strlen(path);
}

char *nb_path_stem(const char *path)
{
    const char *extension = nb_path_extension(path);

    return *extension && extension > path + 1 ? g_strndup(path, extension - path - 1)
                                              : g_strdup(path);
}

gboolean nb_path_has_extension(const char *path, const char *list)
{
    const char *extension = nb_path_extension(path);
    const gsize length = strlen(extension);

    for (const char *bar = list; bar[1]; bar = strchr(bar + 1, '|')) {
        if (strcspn(bar + 1, "|") == length && g_ascii_strncasecmp(bar + 1, extension, length) == 0)
            return TRUE;
    }
    return FALSE;
}

char *nb_path_fold(const char *path)
{
    g_autofree char *text = nb_text_from_name(path);

    return g_strdelimit(g_utf8_casefold(text, -1), "\\", '/');
}

char *nb_find_own_file(const char *installed, const char *built, const char *name)
{
    const char *const folders[] = {installed, built};
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *own = executable ? g_path_get_dirname(executable) : NULL;

    for (gsize i = 0; own && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(own, folders[i], name, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(path, NULL);
    }
    return NULL;
}

gboolean nb_path_make_parents(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (g_mkdir_with_parents(folder, 0777) == 0)
        return TRUE;
    return nb_fail(error, NB_ERROR_FAILED, "cannot make the folder %s: %s", folder,
                   g_strerror(errno));
}

static char *identify(const char *path)
{
    struct stat status;

    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, (guint64)status.st_dev,
                           (guint64)status.st_ino);
}

NbInputFiles *nb_input_files_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void nb_input_files_add(NbInputFiles *files, const char *path)
{
    char *identity = identify(path);

    if (identity)
        g_hash_table_add(files, identity);
}

void nb_input_files_add_all(NbInputFiles *files, char *const *paths)
{
    for (; paths && *paths; paths++)
        nb_input_files_add(files, *paths);
}

gboolean nb_check_output(NbInputFiles *files, const char *output, GError **error)
{
    g_autofree char *identity = identify(output);

    if (!identity || !g_hash_table_contains(files, identity))
        return TRUE;
    return nb_fail(error, NB_ERROR_USAGE, "%s is an input, and would be overwritten", output);
}
