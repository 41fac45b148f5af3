/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an INPUT on the command line stands for: images, videos, streams or files of numbers. */
#pragma once

#include "base/error.h"
#include "tool/sources/uri.h"

typedef enum NbMediaKind {
    NB_MEDIA_STILL,
    NB_MEDIA_VIDEO,    /* A file that is none of the others; GStreamer may yet refuse it. */
    NB_MEDIA_STREAM,   /* A URI, but for file://; also a camera such as /dev/video0. */
    NB_MEDIA_FEATURES, /* .nbf */
    NB_MEDIA_LIBSVM,   /* Text that starts with a number. */
} NbMediaKind;

typedef struct NbMedia {
    NbMediaKind kind;
    char *location; /* To open: a path, or for a stream a URI. */
    char *name;     /* To show: the location in UTF-8, without credentials. */
    char *relative; /* Its path below the folder that was named; else its last component. */
} NbMedia;

static inline gboolean nb_media_is_numbers(const NbMedia *media)
{
    return media->kind == NB_MEDIA_FEATURES || media->kind == NB_MEDIA_LIBSVM;
}

/* An empty array that owns its NbMedia. */
GPtrArray *nb_media_list_new(void);

/* Appends what `input` stands for. A file's kind is told by its content. A folder gives the images
 * and videos in it and below it, told by their extensions, in the byte order of their names;
 * hidden files, and what file managers and archivers leave behind, are passed over. Those with
 * an unknown extension are mentioned. A missing input, and a folder with nothing to give, are
 * errors. */
gboolean nb_media_list_add(GPtrArray *list, const char *input, GError **error);

/* The sorted names in one folder, less those that are passed over as above. */
GPtrArray *nb_folder_list(const char *path, GError **error);
