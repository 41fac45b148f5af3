/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes paths apart, and makes their folders. */
#include "tool/paths.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>

const char *nb_path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && !strchr(dot, '/') ? dot + 1 : path + strlen(path);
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

gboolean nb_path_make_parents(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (g_mkdir_with_parents(folder, 0777) == 0)
        return TRUE;
    return nb_fail(error, NB_ERROR_FAILED, "cannot make the folder %s: %s", folder,
                   g_strerror(errno));
}
