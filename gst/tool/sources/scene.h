/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture with what is marked on it: the unit that is augmented and measured. */
#pragma once

#include "base/region.h"
#include "engine/image.h"
#include "tool/sources/mask.h"

/* Reference counted; once shared it never changes. */
typedef struct NbMarks {
    GArray *regions;          /* NbRegion, as from nb_regions_new(); each is one group. */
    GByteArray *labels;       /* [region] */
    NbMask mask;              /* If it has labels, they count in place of the regions'. */
    gboolean full_tiles_only; /* Leaves out the smaller tiles at the edges. */
} NbMarks;

NbMarks *nb_marks_new(void);
NbMarks *nb_marks_ref(NbMarks *marks);
void nb_marks_unref(NbMarks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbMarks, nb_marks_unref)

/* Copies the region's shape in, and returns the copy, which is valid until the next call. */
NbRegion *nb_marks_add(NbMarks *marks, const NbRegion *region, guint8 label);

/* Passed by pointer it is borrowed: whoever keeps it takes references. */
typedef struct NbScene {
    NbImage *image;
    NbMarks *marks;
    guint32 file, frame; /* As in NbOrigin. */
    guint32 first_group;
    gboolean augmented;
} NbScene;

/* A copy with references of its own, which nb_scene_clear() drops. */
NbScene nb_scene_keep(const NbScene *scene);
void nb_scene_clear(NbScene *scene);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbScene, nb_scene_clear)

typedef void NbSceneFunc(const NbScene *scene, gpointer data);
