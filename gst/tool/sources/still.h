/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading still images as a viewer shows them. Any thread may call these. */
#pragma once

#include "tool/raster/raster.h"
#include "tool/sources/values.h"

/* Whether the name ends as an image's does, in any letter case. */
gboolean nb_still_has_extension(const char *path);

#define NB_SIGNATURE_SIZE 132

/* Whether a file that starts with these bytes, padded with zeros, is an image. */
gboolean nb_still_has_signature(const guint8 start[NB_SIGNATURE_SIZE]);

/* Decodes by content, whatever the name, and turns the picture upright. Transparency is ignored, as
 * it is by the element, but for a TIFF's gaps. A 4:2:0 JPEG keeps its planes. What is assumed or
 * left unread is said on standard error. Errors name the file; one that is cut short is an error,
 * and one past the limits is NB_ERROR_LIMIT before it is decoded. `options` may be NULL. */
NbImage *nb_still_read(const char *path, const NbRasterOptions *options, GError **error);

/* These two read only the header: whether the samples may have more than 8 bits, and whether the
 * picture may have a place on Earth. */
gboolean nb_still_is_deep(const char *path);
gboolean nb_still_is_placed(const char *path);

/* Reads a mask, which is not turned. Errors do not name the file. `values` starts as zero. */
gboolean nb_still_read_values(const char *path, NbValues *values, GError **error);

/* Whether the picture can be read, and is painted in wide areas. */
gboolean nb_still_is_mask(const char *path);

/* Adds samples of a deep picture, if it can be read. */
void nb_still_survey(const char *path, const NbLevels *levels, NbSurvey *survey);

/* Reads the images at `paths` ahead on several threads, within a bounded memory. */
typedef struct NbStillQueue NbStillQueue;

/* `paths` is borrowed. 0 threads follows nb_cpu_count(). */
NbStillQueue *nb_still_queue_new(const char *const *paths, guint n_paths,
                                 const NbRasterOptions *options, guint n_threads);

/* What nb_still_read() gives for the next path. Call it at most `n_paths` times, on one thread. */
NbImage *nb_still_queue_next(NbStillQueue *queue, GError **error);

void nb_still_queue_free(NbStillQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbStillQueue, nb_still_queue_free)
