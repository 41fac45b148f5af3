/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Saves through g_file_set_contents_full(). g_file_replace() could stream, but it writes in place
 * where the file is new, is linked, or gets no temporary file beside it. */
#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40

static gboolean fail_to_write(const char *path, const char *cause, GError **error)
{
    return nb_fail(error, NB_ERROR_FAILED, "cannot write %s: %s", path, cause);
}

/* Unlike realpath(), this also works for a link whose target does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = g_strdup(path);

    for (int i = 0; i < MAX_LINKS; i++) {
        g_autofree char *link = g_file_read_link(current, NULL);
        g_autofree char *folder = g_path_get_dirname(current);

        if (!link)
            break;
        g_free(current);
        current = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    }
    return current;
}

/* Leaves `old` as zero if there is no file yet. A rename would replace even a read-only one. */
static gboolean check_old_file(const char *path, struct stat *old, GError **error)
{
    if (stat(path, old) == 0 ? access(path, W_OK) != 0 : errno != ENOENT || !*path)
        return fail_to_write(path, g_strerror(errno), error);
    return !S_ISDIR(old->st_mode) || fail_to_write(path, g_strerror(EISDIR), error);
}

static gboolean is_replaceable(const struct stat *old)
{
    return old->st_mode == 0 || S_ISREG(old->st_mode);
}

static gboolean write_in_place(const char *path, const void *data, gsize size, GError **error)
{
    FILE *file = fopen(path, "we");
    const gboolean written = file && fwrite(data, 1, size, file) == size;

    return (file && fclose(file) == 0 && written) || fail_to_write(path, g_strerror(errno), error);
}

/* Some file systems have no owners or permissions, and only root may give a file away: neither is
 * a reason to fail. */
static void inherit(const char *target, const struct stat *old)
{
    const int fd = open(target, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return;
    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
        errno = 0;
    (void)fchmod(fd, old->st_mode & 0777);
    close(fd);
}

gboolean nb_save_bytes(const char *path, const void *data, gsize size, GError **error)
{
    g_autoptr(GError) failure = NULL;
    struct stat old = {0};

    if (!check_old_file(path, &old, error))
        return FALSE;
    if (!is_replaceable(&old))
        return write_in_place(path, data, size, error);
    g_autofree char *target = follow_links(path);

    if (!g_file_set_contents_full(target, data, (gssize)size,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  old.st_mode ? (int)old.st_mode & 0777 : 0666, &failure)) {
        /* Before the cause, the message names the temporary file, which the user never saw. */
        const char *cause = g_strrstr(failure->message, ": ");

        return fail_to_write(path, cause ? cause + 2 : failure->message, error);
    }
    if (old.st_mode)
        inherit(target, &old);
    return TRUE;
}

gboolean nb_save_check(const char *path, GError **error)
{
    struct stat old = {0};

    if (!check_old_file(path, &old, error))
        return FALSE;
    if (!is_replaceable(&old))
        return TRUE;
    g_autofree char *target = follow_links(path);
    g_autofree char *temporary = g_strconcat(target, ".XXXXXX", NULL);
    const int fd = g_mkstemp(temporary);

    if (fd < 0)
        return fail_to_write(path, g_strerror(errno), error);
    close(fd);
    unlink(temporary);
    return TRUE;
}
