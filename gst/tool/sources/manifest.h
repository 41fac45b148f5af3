/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that the sources stand for, and how each is labelled, before any pixel is read. */
#pragma once

#include "base/region.h"
#include "model/dataset.h"
#include "model/model.h"
#include "tool/sources/classes.h"
#include "tool/sources/inputs.h"
#include "tool/sources/source-options.h"

/* A row of a regions file. */
typedef struct NbLabelledRegion {
    const NbRegion *region;
    const char *path; /* Of its file. */
    guint8 label;
} NbLabelledRegion;

/* One file to read. Its labels come from `examples`, or else from `mask`, or else from `label`; a
 * file of numbers has its own. */
typedef struct NbManifestEntry {
    guint file;        /* An index into NbManifest.files. */
    gboolean required; /* Whether failing to read it is an error, and not only counted. */
    guint8 label;
    char *mask;
    GArray *examples; /* NbLabelledRegion, by frame. */
} NbManifestEntry;

typedef struct NbManifest {
    GPtrArray *files;   /* NbMedia */
    GArray *entries;    /* NbManifestEntry */
    NbDataset *labels;  /* No samples: only the classes that labels index. */
    NbClasses *classes; /* For masks, whose names come first there; else NULL. */
    GPtrArray *regions; /* Each regions file's array, which the examples point into. */
    GPtrArray *paths;   /* Of those files. */
    guint n_missing;    /* Files that a regions file names in vain; each was reported. */
    guint n_unmasked;

    /* For the caller to set: regions that name no frame hold for all of a video, as zones do. */
    gboolean regions_last;
    /* Likewise, or NULL: the model to be judged, so that tiles are labelled as it was taught. */
    const NbModel *model;
} NbManifest;

/* Borrows from `options`. */
NbManifest *nb_manifest_new(char *const *sources, const NbSourceOptions *options, GError **error);
void nb_manifest_free(NbManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbManifest, nb_manifest_free)

/* Whether it has no file of numbers. */
gboolean nb_manifest_is_all_pictures(const NbManifest *manifest);
/* The first source that cannot be read twice, such as a camera or a pipe; or NULL. */
const NbMedia *nb_manifest_find_stream(const NbManifest *manifest);

/* For the two below. The result is valid until the next call. */
NbManifestEntry *nb_manifest_add_entry(NbManifest *manifest, guint file);

/* These add the entries for manifest->files from `first` on. */

/* `path` may be a folder of JSON files. A `label` of 0 or more replaces those of the file. */
gboolean nb_manifest_add_regions(NbManifest *manifest, guint first, const char *path, int label,
                                 GError **error);
gboolean nb_manifest_add_masks(NbManifest *manifest, guint first, const char *folder,
                               GError **error);

/* Takes the files from `first` on that are other files' masks off the list, with a message. */
void nb_manifest_drop_masks(NbManifest *manifest, guint first, const char *folder);

/* Settles what the values of all masks mean, and names those that no class explains. */
gboolean nb_manifest_survey_masks(NbManifest *manifest, const char *classes_path, GError **error);

/* Marks the classes that the majority in tiles of this size would outvote nearly everywhere, and
 * says so. */
void nb_manifest_find_thin_classes(const NbManifest *manifest, guint tile_size);

/* Refuses a folder whose entries, `names`, are a data set's parts or labels and not classes. */
gboolean nb_manifest_check_layout(const char *folder, const GPtrArray *names, GError **error);

/* Refuses a class's folder that is a whole data set. */
gboolean nb_manifest_check_class(const char *folder, GError **error);
