/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a temporary file beside the old one, and renames it. g_file_set_contents() would need all
 * of it in memory. g_file_replace() writes in place where the file is new, is linked, is another
 * user's, or gets no temporary file beside it. */
#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40
#define OWN_FILES "/proc/self/fd"

struct NbSaver {
    char *path;
    char *target, *folder; /* NULL for what is written directly. */
    char *temporary;       /* NULL while the new file has no name. */
    FILE *file;
    int failure; /* The first errno. */
};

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

/* Some file systems have no owners or permissions, and only root may give a file away: neither is
 * a reason to fail. */
static void inherit(int fd, const struct stat *old)
{
    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
        errno = 0;
    (void)fchmod(fd, old->st_mode & 0777);
}

/* Where the system can, the file has no name until it is whole, so a kill leaves nothing behind. */
static FILE *open_temporary(NbSaver *saver, const struct stat *old)
{
    const int mode = old->st_mode ? 0600 : 0666, flags = O_WRONLY | O_CLOEXEC;

    saver->target = follow_links(saver->path);
    saver->folder = g_path_get_dirname(saver->target);
    int fd = access(OWN_FILES, X_OK) == 0 ? open(saver->folder, O_TMPFILE | flags, mode) : -1;

    if (fd < 0) {
        g_autofree char *temporary = g_strconcat(saver->target, ".XXXXXX", NULL);

        if ((fd = g_mkstemp_full(temporary, flags, mode)) < 0)
            return NULL;
        saver->temporary = g_steal_pointer(&temporary);
    }
    if (old->st_mode)
        inherit(fd, old);
    return fdopen(fd, "w");
}

/* A link cannot replace a file, so it too goes through a temporary name. */
static gboolean give_name(NbSaver *saver)
{
    g_autofree char *own = g_strdup_printf(OWN_FILES "/%d", fileno(saver->file));
    g_autofree char *name = g_strdup_printf("%s/.nbclassify-%08x", saver->folder, g_random_int());

    if (linkat(AT_FDCWD, own, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
        return FALSE;
    saver->temporary = g_steal_pointer(&name);
    return TRUE;
}

/* Makes a rename last through a power cut, where the file system can. */
static void sync_folder(const char *folder)
{
    const int fd = open(folder, O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        (void)fsync(fd);
        close(fd);
    }
}

NbSaver *nb_saver_new(const char *path, GError **error)
{
    g_autoptr(NbSaver) saver = g_new0(NbSaver, 1);
    struct stat old = {0};

    if (!check_old_file(path, &old, error))
        return NULL;
    saver->path = g_strdup(path);
    saver->file = is_replaceable(&old) ? open_temporary(saver, &old) : fopen(path, "we");
    if (saver->file)
        return g_steal_pointer(&saver);
    fail_to_write(path, g_strerror(errno), error);
    return NULL;
}

static gboolean note(NbSaver *saver, gboolean succeeded)
{
    if (!succeeded && !saver->failure)
        saver->failure = errno ? errno : EIO;
    return !saver->failure;
}

gboolean nb_saver_write(NbSaver *saver, const void *data, gsize size)
{
    return !saver->failure && note(saver, size == 0 || fwrite(data, size, 1, saver->file) == 1);
}

gboolean nb_saver_finish(NbSaver *saver, GError **error)
{
    if (note(saver, fflush(saver->file) == 0) && saver->target &&
        note(saver, fsync(fileno(saver->file)) == 0 || errno == EINVAL))
        note(saver, saver->temporary || give_name(saver));
    if (note(saver, fclose(g_steal_pointer(&saver->file)) == 0) && saver->target &&
        note(saver, rename(saver->temporary, saver->target) == 0)) {
        g_clear_pointer(&saver->temporary, g_free);
        sync_folder(saver->folder);
    }
    return !saver->failure || fail_to_write(saver->path, g_strerror(saver->failure), error);
}

void nb_saver_free(NbSaver *saver)
{
    if (!saver)
        return;
    if (saver->file)
        fclose(saver->file);
    if (saver->temporary)
        unlink(saver->temporary);
    g_free(saver->temporary);
    g_free(saver->folder);
    g_free(saver->target);
    g_free(saver->path);
    g_free(saver);
}

gboolean nb_save_bytes(const char *path, const void *data, gsize size, GError **error)
{
    g_autoptr(NbSaver) saver = nb_saver_new(path, error);

    if (!saver)
        return FALSE;
    nb_saver_write(saver, data, size);
    return nb_saver_finish(saver, error);
}

gboolean nb_save_check(const char *path, GError **error)
{
    struct stat old = {0};

    if (!check_old_file(path, &old, error))
        return FALSE;
    /* Opening a pipe would wait for its reader, and closing it would end what that reads. */
    if (!is_replaceable(&old))
        return TRUE;
    g_autoptr(NbSaver) saver = nb_saver_new(path, error);

    return saver != NULL;
}
