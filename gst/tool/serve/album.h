/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A folder of folders of pictures, each labelled by its folder and named by its time. Examples,
 * moments to review and the history are all kept so: the files are the whole record, and there is
 * no index that a crash could spoil. Only the main thread may call these, but for ref and unref. */
#pragma once

#include "model/dataset.h"
#include "tool/serve/thumbnail.h"

#define NB_MAX_RECIPES 2

typedef struct NbAlbum NbAlbum;

/* What is known of a photo's content. Starts as zero. */
typedef struct NbOpinion {
    gboolean has_thumbnail;
    NbThumbnail thumbnail;
    const char *label; /* The model's; interned. */
    double confidence;
    char *problem; /* Why it cannot be used. */
} NbOpinion;

/* Reference counted. A picture that moves or changes becomes another photo. */
typedef struct NbPhoto {
    gint64 id;      /* Never used again, in this process or a later one. */
    NbAlbum *album; /* NULL once it has been moved, deleted or forgotten. */
    char *path, *label;
    gint64 time; /* Microseconds since 1970. */
    gint64 size;

    NbOpinion opinion;

    /* Only the fitting thread touches these. */
    gboolean was_read;
    NbDataset *samples[NB_MAX_RECIPES];
} NbPhoto;

struct NbAlbum {
    char *path;
    gboolean precious; /* Its files are synced as they are written. */
    char *unsynced;    /* The folder that photos were last moved to, until it is synced. */
    GPtrArray *photos; /* By time. */
    gint64 size;       /* Of their files. */
    gint64 version;    /* Grows with each change. */
};

NbPhoto *nb_photo_ref(NbPhoto *photo);
void nb_photo_unref(NbPhoto *photo);

/* Among all open albums; NULL if there is none. */
NbPhoto *nb_photo_find(gint64 id);

/* The folder `name` in `parent`, which need not exist. If `only` is set, just the folder of
 * that label is read. Links are not followed. */
NbAlbum *nb_album_open(const char *parent, const char *name, const char *only, gboolean precious);
void nb_album_free(NbAlbum *album);

/* Frees `old`. A photo of `album` keeps the id that its file had in `old`. */
void nb_album_replace(NbAlbum *album, NbAlbum *old);

/* These return a photo that the album owns, or NULL. */
NbPhoto *nb_album_add(NbAlbum *album, const char *label, gint64 time, GBytes *jpeg, GError **error);
/* From this album or another. At no moment is the picture in both places, or in neither. */
NbPhoto *nb_album_move_in(NbAlbum *album, const char *label, NbPhoto *photo, GError **error);

/* Makes moves outlast a power cut. Call it after any number of moves to one label. */
gboolean nb_album_sync(NbAlbum *album, GError **error);

/* Both take the photo out of its album. Forgetting it leaves its file. */
void nb_photo_forget(NbPhoto *photo);
gboolean nb_photo_delete(NbPhoto *photo, GError **error);

/* Deletes the oldest photos until the album is within both limits. */
void nb_album_trim(NbAlbum *album, guint n_photos, gint64 size);

/* Makes a folder and those above it, such that they outlast a power cut. */
gboolean nb_make_folder(const char *path, GError **error);

/* No wider than `max_width`. Any thread may call it. */
GBytes *nb_jpeg_of(NbImage *image, int max_width, GError **error);
