/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists, writes, moves and deletes an album's files. */
#include "tool/serve/album.h"

#include "base/save.h"
#include "base/text.h"
#include "tool/paths.h"
#include "tool/serve/conf.h"
#include "tool/serve/work.h"
#include "tool/sources/encode.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

static GHashTable *photos_by_id;

NbPhoto *nb_photo_ref(NbPhoto *photo)
{
    return g_atomic_rc_box_acquire(photo);
}

static void clear_photo(gpointer data)
{
    NbPhoto *photo = data;

    g_free(photo->path);
    g_free(photo->label);
    g_free(photo->opinion.problem);
    for (int i = 0; i < NB_MAX_RECIPES; i++)
        g_clear_pointer(&photo->samples[i], nb_dataset_free);
}

void nb_photo_unref(NbPhoto *photo)
{
    g_atomic_rc_box_release_full(photo, clear_photo);
}

NbPhoto *nb_photo_find(gint64 id)
{
    return photos_by_id ? g_hash_table_lookup(photos_by_id, &id) : NULL;
}

static NbPhoto *insert(NbAlbum *album, const char *path, const char *label, gint64 time,
                       gint64 size)
{
    NbPhoto *photo = g_atomic_rc_box_new(NbPhoto);
    guint place = album->photos->len;

    *photo = (NbPhoto){nb_next_id(), album, g_strdup(path), g_strdup(label), time, .size = size};
    while (place > 0 && ((NbPhoto *)album->photos->pdata[place - 1])->time > time)
        place--;
    g_ptr_array_insert(album->photos, (int)place, photo);
    g_hash_table_insert(photos_by_id, &photo->id, photo);
    album->size += size;
    album->version = photo->id;
    return photo;
}

void nb_photo_forget(NbPhoto *photo)
{
    NbAlbum *album = g_steal_pointer(&photo->album);

    album->size -= photo->size;
    album->version = nb_next_id();
    g_hash_table_remove(photos_by_id, &photo->id);
    g_ptr_array_remove(album->photos, photo);
}

/* From the name; or, for a picture that somebody copied in, from the file's date. */
static gint64 time_of(const char *name, const struct stat *status)
{
    g_autofree char *stem = g_strndup(name, strcspn(name, "Z") + 1);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(stem, NULL);

    return time ? g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time)
                : status->st_mtime * G_USEC_PER_SEC;
}

static void list_label(NbAlbum *album, const char *name)
{
    g_autofree char *folder = g_build_filename(album->path, name, NULL);
    g_autofree char *unescaped = g_uri_unescape_string(name, NULL);
    g_autofree char *label = nb_text_from_name(unescaped ? unescaped : name);
    g_autoptr(GPtrArray) files =
        g_file_test(folder, G_FILE_TEST_IS_SYMLINK) ? NULL : nb_folder_list(folder, NULL);

    for (guint i = 0; files && i < files->len; i++) {
        g_autofree char *path = g_build_filename(folder, files->pdata[i], NULL);
        struct stat status;

        if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (nb_still_has_extension(path))
            insert(album, path, label, time_of(files->pdata[i], &status), status.st_size);
        else if (g_pattern_match_simple("????????T??????.??????Z.*g.??????", files->pdata[i]))
            g_unlink(path); /* A write that was killed. */
    }
}

NbAlbum *nb_album_open(const char *parent, const char *name, const char *only, gboolean precious)
{
    g_autofree char *escaped = nb_name_for_path(name);
    char *path = g_build_filename(parent, escaped, NULL);
    g_autoptr(GPtrArray) folders = nb_folder_list(path, NULL);
    NbAlbum *album = g_new(NbAlbum, 1);

    if (!photos_by_id)
        photos_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    *album = (NbAlbum){path, precious,
                       .photos = g_ptr_array_new_with_free_func((GDestroyNotify)nb_photo_unref),
                       .version = nb_next_id()};
    for (guint i = 0; folders && i < folders->len; i++) {
        if (!only || g_str_equal(only, folders->pdata[i]))
            list_label(album, folders->pdata[i]);
    }
    return album;
}

void nb_album_free(NbAlbum *album)
{
    while (album->photos->len > 0)
        nb_photo_forget(album->photos->pdata[0]);
    g_ptr_array_unref(album->photos);
    g_free(album->unsynced);
    g_free(album->path);
    g_free(album);
}

void nb_album_replace(NbAlbum *album, NbAlbum *old)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < old->photos->len; i++)
        g_hash_table_insert(by_path, ((NbPhoto *)old->photos->pdata[i])->path,
                            old->photos->pdata[i]);
    for (guint i = 0; i < album->photos->len; i++) {
        NbPhoto *photo = album->photos->pdata[i], *twin = g_hash_table_lookup(by_path, photo->path);

        if (twin && twin->size == photo->size) {
            const gint64 id = twin->id;

            g_hash_table_remove(photos_by_id, &photo->id);
            g_hash_table_remove(photos_by_id, &twin->id);
            twin->id = photo->id;
            photo->id = id;
            g_hash_table_insert(photos_by_id, &photo->id, photo);
        }
    }
    nb_album_free(old);
}

static gboolean fail_on(const char *path, GError **error)
{
    return nb_fail(error, NB_ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
}

/* Some file systems cannot sync a folder, and then nothing more can be done. */
static gboolean sync_path(const char *path, GError **error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const gboolean synced =
        (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL)) || fail_on(path, error);

    if (fd >= 0)
        close(fd);
    return synced;
}

gboolean nb_album_sync(NbAlbum *album, GError **error)
{
    g_autofree char *folder = g_steal_pointer(&album->unsynced);

    return !folder || sync_path(folder, error);
}

gboolean nb_make_folder(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);

    return g_file_test(path, G_FILE_TEST_EXISTS) ||
           (nb_make_folder(parent, error) && (g_mkdir(path, 0777) == 0 || fail_on(path, error)) &&
            sync_path(parent, error));
}

/* Makes the label's folder, and returns a free path in it. Raises `time` past taken names. */
static char *make_room(const NbAlbum *album, const char *label, gint64 *time, const char *extension,
                       GError **error)
{
    g_autofree char *name = nb_name_for_path(label);
    g_autofree char *folder = g_build_filename(album->path, name, NULL);

    /* Waiting for a slow disk would hold up every camera, and only examples are worth that. */
    if (!album->precious)
        g_mkdir_with_parents(folder, 0777);
    for (; nb_make_folder(folder, error); ++*time) {
        g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(*time / G_USEC_PER_SEC);
        g_autofree char *stem = g_date_time_format(second, "%Y%m%dT%H%M%S");
        g_autofree char *path = g_strdup_printf("%s/%s.%06dZ.%s", folder, stem,
                                                (int)(*time % G_USEC_PER_SEC), extension);

        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* Only if it is empty, since `train` refuses a class with no pictures. */
static void remove_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_rmdir(folder);
}

NbPhoto *nb_album_add(NbAlbum *album, const char *label, gint64 time, GBytes *jpeg, GError **error)
{
    g_autofree char *path = make_room(album, label, &time, "jpg", error);
    gsize size;
    const char *bytes = g_bytes_get_data(jpeg, &size);

    if (!path)
        return NULL;
    if (album->precious ? nb_save_bytes(path, bytes, size, error)
                        : g_file_set_contents(path, bytes, (gssize)size, error))
        return insert(album, path, label, time, (gint64)size);
    g_unlink(path);
    remove_folder_of(path);
    return NULL;
}

NbPhoto *nb_album_move_in(NbAlbum *album, const char *label, NbPhoto *photo, GError **error)
{
    gint64 time = photo->time;
    const gboolean stays = photo->album == album && g_str_equal(photo->label, label);
    g_autofree char *path =
        stays ? g_strdup(photo->path)
              : make_room(album, label, &time, nb_path_extension(photo->path), error);

    if (!path || (!photo->album->precious && !sync_path(photo->path, error)) ||
        (g_rename(photo->path, path) != 0 && !fail_on(path, error)))
        return NULL;
    NbPhoto *moved = insert(album, path, label, time, photo->size);

    moved->opinion = photo->opinion;
    moved->opinion.problem = NULL;
    remove_folder_of(photo->path);
    nb_photo_forget(photo);
    if (!stays) {
        g_free(album->unsynced);
        album->unsynced = g_path_get_dirname(path);
    }
    return moved;
}

gboolean nb_photo_delete(NbPhoto *photo, GError **error)
{
    if (g_unlink(photo->path) != 0 && errno != ENOENT)
        return fail_on(photo->path, error);
    remove_folder_of(photo->path);
    nb_photo_forget(photo);
    return TRUE;
}

void nb_album_trim(NbAlbum *album, guint n_photos, gint64 size)
{
    while ((album->photos->len > n_photos || album->size > size) &&
           nb_photo_delete(album->photos->pdata[0], NULL))
        continue;
}

GBytes *nb_jpeg_of(NbImage *image, int max_width, GError **error)
{
    const NbPicture *picture = &image->picture;
    const int width = MIN(picture->width, max_width);

    return nb_still_encode(image, width, MAX(picture->height * width / picture->width, 1),
                           "picture.jpg", error);
}
