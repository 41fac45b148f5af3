/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists the files and streams that an INPUT stands for. */
#include "tool/sources/inputs.h"

#include "tool/libsvm/libsvm.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/sources/readers.h"
#include "tool/sources/still.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define VIDEO_EXTENSIONS                                                                           \
    "|mp4|m4v|mov|avi|mkv|webm|mpg|mpeg|ts|mts|m2ts|wmv|asf|flv|ogv|3gp|y4m|h264|264|h265|hevc|"   \
    "mjpg|mjpeg|mxf|265|avc|dav|m2v|m2t|vob|3g2|f4v|divx|ivf|mj2|nut|dv|"
/* Data sets have one of these for each image, so they are not opened. The last are GDAL's own. */
#define NOTE_EXTENSIONS "|txt|json|xml|csv|yaml|yml|xmp|pdf|tfw|prj|ovr|msk|"
#define SAFETENSORS_LENGTH_SIZE 8

static const char *const ignored_names[] = {
    "__MACOSX",   "@eaDir",    "$RECYCLE.BIN", "System Volume Information",
    "lost+found", "Thumbs.db", "desktop.ini",  NULL,
};

/* How files of video begin, as far as no table of stills has them. */
static const struct {
    gsize offset;
    char bytes[4];
} video_signatures[] = {
    {0, {0, 0, 0, 1}},
    {0, {0, 0, 1, (char)0xBA}},
    {0, {0x1A, 0x45, (char)0xDF, (char)0xA3}},
    {4, {'f', 't', 'y', 'p'}},
    {8, {'A', 'V', 'I', ' '}},
    {0, {'F', 'L', 'V', 1}},
    {0, {'D', 'H', 'A', 'V'}},
    {0, {'I', 'M', 'K', 'H'}},
    {0, {'H', 'X', 'V', 'S'}},
};

/* What a folder gives, and the pictures and videos in it whose extensions are unknown. */
typedef struct Listing {
    GPtrArray *list;
    guint n_strange;
    char *first_strange;
} Listing;

/* A folder that is being listed, and those above it. */
typedef struct Folder {
    const struct Folder *parent;
    const char *path, *relative;
    struct stat status;
} Folder;

static void free_media(gpointer data)
{
    NbMedia *media = data;

    g_free(media->location);
    g_free(media->name);
    g_free(media->relative);
    g_free(media);
}

GPtrArray *nb_media_list_new(void)
{
    return g_ptr_array_new_with_free_func(free_media);
}

/* Two URIs may differ only in what is not shown. */
static char *name_apart(const GPtrArray *list, const char *location)
{
    g_autofree char *name = nb_media_display_name(location);

    for (guint i = 0; nb_is_uri(location) && i < list->len; i++) {
        const NbMedia *other = list->pdata[i];

        if (g_str_equal(other->name, name) && !g_str_equal(other->location, location))
            return g_strdup_printf("%s#%u", name, list->len + 1);
    }
    return g_steal_pointer(&name);
}

static void add_media(GPtrArray *list, NbMediaKind kind, const char *location, const char *relative)
{
    NbMedia *media = g_new(NbMedia, 1);

    media->kind = kind;
    media->location = g_strdup(location);
    media->name = name_apart(list, location);
    media->relative = relative
                          ? g_strdup(relative)
                          : g_path_get_basename(kind == NB_MEDIA_STREAM ? media->name : location);
    g_ptr_array_add(list, media);
}

static gsize read_start(const char *path, guint8 start[NB_SIGNATURE_SIZE])
{
    g_autoptr(FILE) file = fopen(path, "rbe");

    return file ? fread(start, 1, NB_SIGNATURE_SIZE, file) : 0;
}

static gboolean has_video_signature(const guint8 start[NB_SIGNATURE_SIZE])
{
    for (guint i = 0; i < G_N_ELEMENTS(video_signatures); i++) {
        if (memcmp(start + video_signatures[i].offset, video_signatures[i].bytes,
                   sizeof video_signatures[i].bytes) == 0)
            return TRUE;
    }
    /* A transport stream opens with a table, whose number is small. */
    return start[0] == 0x47 && start[1] == 0x40 && start[2] < 0x20;
}

static NbMediaKind sniff(const char *path)
{
    guint8 start[NB_SIGNATURE_SIZE] = {0};
    const gsize size = read_start(path, start);
    /* Motion JPEG starts as a still does. */
    const gboolean motion = nb_path_has_extension(path, "|mjpg|mjpeg|");

    if (nb_still_has_extension(path) || (!motion && nb_still_has_signature(start)))
        return NB_MEDIA_STILL;
    if (nb_path_has_extension(path, "|nbf|") ||
        (size > SAFETENSORS_LENGTH_SIZE &&
         memcmp(start + SAFETENSORS_LENGTH_SIZE - 4, "\0\0\0\0{\"", 6) == 0))
        return NB_MEDIA_FEATURES;
    return nb_libsvm_detect(path) ? NB_MEDIA_LIBSVM : NB_MEDIA_VIDEO;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *nb_folder_list(const char *path, GError **error)
{
    GDir *folder = g_dir_open(path, 0, error);
    const char *name;

    if (!folder)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    while ((name = g_dir_read_name(folder))) {
        if (name[0] != '.' && !g_strv_contains(ignored_names, name))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_dir_close(folder);
    g_ptr_array_sort(names, compare_names);
    return names;
}

static gboolean is_own_ancestor(const Folder *folder)
{
    for (const Folder *above = folder->parent; above; above = above->parent) {
        if (above->status.st_dev == folder->status.st_dev &&
            above->status.st_ino == folder->status.st_ino)
            return TRUE;
    }
    return FALSE;
}

/* A picture under an unknown extension may be a backup or a thumbnail, so it is only mentioned. */
static void add_file_of_folder(Listing *listing, const char *path, const char *relative)
{
    guint8 start[NB_SIGNATURE_SIZE] = {0};

    if (nb_still_has_extension(path)) {
        add_media(listing->list, NB_MEDIA_STILL, path, relative);
    } else if (nb_path_has_extension(path, VIDEO_EXTENSIONS)) {
        add_media(listing->list, NB_MEDIA_VIDEO, path, relative);
    } else if (!nb_path_has_extension(path, NOTE_EXTENSIONS) && read_start(path, start) > 0) {
        const gboolean is_still = nb_still_has_signature(start);

        if (is_still && !*nb_path_extension(path))
            add_media(listing->list, NB_MEDIA_STILL, path, relative);
        else if ((is_still || has_video_signature(start)) && listing->n_strange++ == 0)
            listing->first_strange = nb_media_display_name(path);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the folders are, and links cannot make it loop.
static gboolean add_folder(Listing *listing, const Folder *folder, GError **error)
{
    g_autoptr(GPtrArray) names = nb_folder_list(folder->path, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder->path, names->pdata[i], NULL);
        g_autofree char *relative = g_build_filename(folder->relative, names->pdata[i], NULL);
        Folder entry = {.parent = folder, .path = path, .relative = relative};

        /* A broken link is listed, so that reading it names it. */
        if (stat(path, &entry.status) != 0 || S_ISREG(entry.status.st_mode))
            add_file_of_folder(listing, path, relative);
        else if (S_ISDIR(entry.status.st_mode) && !is_own_ancestor(&entry) &&
                 !add_folder(listing, &entry, error))
            return FALSE;
    }
    return names != NULL;
}

static gboolean add_top_folder(GPtrArray *list, const Folder *top, GError **error)
{
    Listing listing = {.list = list};
    const gboolean listed = add_folder(&listing, top, error);

    if (listing.n_strange > 0)
        nb_message("passed over pictures or videos with unknown extensions (%u), such as %s; name "
                   "such files, not their folder, to have them read",
                   listing.n_strange, listing.first_strange);
    g_free(listing.first_strange);
    return listed;
}

static gboolean add_path(GPtrArray *list, const char *path, GError **error)
{
    Folder top = {.path = path, .relative = ""};
    const guint n_before = list->len;

    if (stat(path, &top.status) != 0) {
        const int cause = errno;

        return nb_fail(error, NB_ERROR_INVALID, "%s: %s", path, g_strerror(cause));
    }
    if (S_ISCHR(top.status.st_mode) &&
        (g_str_has_prefix(path, "/dev/video") || g_str_has_prefix(path, "/dev/v4l/"))) {
        g_autofree char *uri = g_strconcat("v4l2://", path, NULL);

        add_media(list, NB_MEDIA_STREAM, uri, NULL);
    } else if (!S_ISDIR(top.status.st_mode)) {
        /* What is read from a pipe is gone, so a pipe is not sniffed. */
        add_media(list, S_ISREG(top.status.st_mode) ? sniff(path) : NB_MEDIA_VIDEO, path, NULL);
    } else if (!add_top_folder(list, &top, error)) {
        return FALSE;
    }
    if (list->len == n_before)
        return nb_fail(error, NB_ERROR_INVALID, "%s: the folder has no images or videos", path);
    return TRUE;
}

gboolean nb_media_list_add(GPtrArray *list, const char *input, GError **error)
{
    if (!nb_is_uri(input))
        return add_path(list, input, error);
    if (g_ascii_strncasecmp(input, "file:", 5) != 0) {
        add_media(list, NB_MEDIA_STREAM, input, NULL);
        return TRUE;
    }
    g_autofree char *path = g_filename_from_uri(input, NULL, error);

    return path && add_path(list, path, error);
}
