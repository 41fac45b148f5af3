/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the sources ask for, file by file, before any pixel is read. */
#pragma once

#include "base/region.h"
#include "tool/sources/classes.h"
#include "tool/sources/examples.h"
#include "tool/sources/inputs.h"

/* A row of a regions file. */
typedef struct NbExample {
    const NbRegion *region;
    guint8 label;
} NbExample;

/* One file to read. Its labels come from `examples`, or else from `mask`, or else from `label`; a
 * file of numbers has its own. */
typedef struct NbTask {
    guint file;     /* An index into NbPlan.files. */
    gboolean vital; /* Whether failing to read it is an error, and not only counted. */
    guint8 label;
    char *mask;
    GArray *examples;         /* NbExample, by frame. */
    const char *regions_path; /* Where those came from. */
} NbTask;

typedef struct NbPlan {
    GPtrArray *files;   /* NbMedia */
    GArray *tasks;      /* NbTask */
    NbDataset *labels;  /* No samples: only the classes that labels index. */
    NbClasses *classes; /* For masks, whose names come first there; else NULL. */
    GPtrArray *regions; /* Each regions file's array, which the examples point into. */
    guint n_missing;    /* Files that a regions file names in vain; each was reported. */
    guint n_unmasked;
} NbPlan;

/* Borrows from `options`. */
NbPlan *nb_plan_new(char *const *sources, const NbSourceOptions *options, GError **error);
void nb_plan_free(NbPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbPlan, nb_plan_free)

/* For the two below. The result is valid until the next call. */
NbTask *nb_plan_add_task(NbPlan *plan, guint file);

/* These add the tasks for plan->files from `first` on. */

/* A `label` of 0 or more replaces those of the file. */
gboolean nb_plan_add_regions(NbPlan *plan, guint first, const char *path, int label,
                             GError **error);
gboolean nb_plan_add_masks(NbPlan *plan, guint first, const char *folder, GError **error);
