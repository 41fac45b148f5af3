/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An image with its labelled regions or mask: the unit that is augmented and measured. */
#pragma once

#include "base/region.h"
#include "engine/image.h"
#include "tool/sources/mask.h"

/* Reference counted; once shared it never changes. */
typedef struct NbAnnotations {
    GArray *regions;          /* NbRegion, as from nb_regions_new(); each is one group. */
    GByteArray *labels;       /* [region] */
    NbMask mask;              /* If it has labels, they count in place of the regions'. */
    NbMask presence;          /* The image's, which its altered copies lack. */
    gboolean full_tiles_only; /* Leaves out the smaller tiles at the edges. */
} NbAnnotations;

NbAnnotations *nb_annotations_new(void);
NbAnnotations *nb_annotations_ref(NbAnnotations *annotations);
void nb_annotations_unref(NbAnnotations *annotations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbAnnotations, nb_annotations_unref)

/* Copies the region's shape in, and returns the copy, which is valid until the next call. */
NbRegion *nb_annotations_add(NbAnnotations *annotations, const NbRegion *region, guint8 label);

/* Passed by pointer it is borrowed: whoever keeps it takes references. */
typedef struct NbAnnotated {
    NbImage *image;
    NbAnnotations *annotations;
    guint32 file, frame; /* As in NbOrigin. */
    int x, y;            /* Of the image, if it is a window of a scene. */
    guint32 first_group;
    gboolean augmented;
} NbAnnotated;

/* A copy with references of its own, which nb_annotated_clear() drops. */
NbAnnotated nb_annotated_copy(const NbAnnotated *annotated);
void nb_annotated_clear(NbAnnotated *annotated);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbAnnotated, nb_annotated_clear)

typedef void NbAnnotatedFunc(const NbAnnotated *annotated, gpointer data);
