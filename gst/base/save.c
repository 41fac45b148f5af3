/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replacing a file whole. */
#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40
#define PREFIX ".nbclassify-"
#define OWN_FILES "/proc/self/fd"

struct NbSave {
    char *path;      /* As the user gave it. */
    char *target;    /* With links followed; NULL for a device or pipe, written as it is. */
    char *temporary; /* NULL if there is none to remove. */
    FILE *stream;
};

static gboolean fail_to_write(const char *path, int code, GError **error)
{
    return nb_fail(error, NB_ERROR_FAILED, "cannot write %s: %s", path,
                   g_strerror(code ? code : EIO));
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

/* A file that has no name yet, so that a kill leaves nothing behind. Negative where the file system
 * has none, or there is no /proc to name it through. */
static int open_nameless(const char *folder)
{
    return access(OWN_FILES, X_OK) == 0 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
}

/* A link cannot replace a file, so it too goes through a temporary name. */
static gboolean name_nameless(NbSave *save)
{
    g_autofree char *folder = g_path_get_dirname(save->target);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *name = g_strdup_printf("%s/" PREFIX "%s", folder, unique);
    g_autofree char *own = g_strdup_printf(OWN_FILES "/%d", fileno(save->stream));

    if (linkat(AT_FDCWD, own, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
        return FALSE;
    save->temporary = g_steal_pointer(&name);
    return TRUE;
}

/* Some file systems have no owners or permissions, and only root may give a file away: neither is
 * a reason to lose the contents. */
static void inherit(int fd, const struct stat *old)
{
    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
        errno = 0;
    (void)fchmod(fd, old->st_mode & 0777);
}

/* Returns 0 or an errno value. `old` is NULL if there is no file yet. */
static int open_temporary(NbSave *save, const struct stat *old)
{
    save->target = follow_links(save->path);
    g_autofree char *folder = g_path_get_dirname(save->target);
    int fd = open_nameless(folder);

    if (fd < 0) {
        g_autofree char *name = g_build_filename(folder, PREFIX "XXXXXX", NULL);

        fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
        if (fd < 0)
            return errno;
        save->temporary = g_steal_pointer(&name);
    }
    if (old)
        inherit(fd, old);
    save->stream = fdopen(fd, "w");
    if (!save->stream) {
        close(fd);
        return ENOMEM;
    }
    return 0;
}

static int open_stream(NbSave *save)
{
    struct stat old;

    if (stat(save->path, &old) != 0)
        return errno == ENOENT && *save->path ? open_temporary(save, NULL) : errno;
    if (S_ISREG(old.st_mode))
        return access(save->path, W_OK) == 0 ? open_temporary(save, &old) : errno;
    save->stream = fopen(save->path, "we");
    return save->stream ? 0 : errno;
}

NbSave *nb_save_begin(const char *path, GError **error)
{
    g_autoptr(NbSave) save = g_new0(NbSave, 1);

    save->path = g_strdup(path);
    const int code = open_stream(save);

    if (code != 0) {
        fail_to_write(path, code, error);
        return NULL;
    }
    return g_steal_pointer(&save);
}

FILE *nb_save_stream(NbSave *save)
{
    return save->stream;
}

/* Makes the rename itself last through a power cut, where the file system can. */
static void sync_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

gboolean nb_save_commit(NbSave *save, GError **error)
{
    if (fflush(save->stream) != 0 || ferror(save->stream) ||
        (save->target && fsync(fileno(save->stream)) != 0 && errno != EINVAL) ||
        (save->target && !save->temporary && !name_nameless(save)) ||
        fclose(g_steal_pointer(&save->stream)) != 0)
        return fail_to_write(save->path, errno, error);
    if (!save->target)
        return TRUE;
    if (rename(save->temporary, save->target) != 0)
        return fail_to_write(save->path, errno, error);
    g_clear_pointer(&save->temporary, g_free);
    sync_folder_of(save->target);
    return TRUE;
}

void nb_save_free(NbSave *save)
{
    if (!save)
        return;
    if (save->stream)
        (void)fclose(save->stream);
    if (save->temporary)
        unlink(save->temporary);
    g_free(save->temporary);
    g_free(save->target);
    g_free(save->path);
    g_free(save);
}

gboolean nb_save_bytes(const char *path, const void *data, gsize size, GError **error)
{
    g_autoptr(NbSave) save = nb_save_begin(path, error);

    if (!save)
        return FALSE;
    if (size > 0 && fwrite(data, 1, size, save->stream) != size)
        return fail_to_write(path, errno, error);
    return nb_save_commit(save, error);
}

gboolean nb_save_check(const char *path, GError **error)
{
    struct stat old;

    /* Opening and closing a pipe would end its reader. */
    if (stat(path, &old) == 0 && S_ISFIFO(old.st_mode))
        return TRUE;
    g_autoptr(NbSave) save = nb_save_begin(path, error);

    return save != NULL;
}
