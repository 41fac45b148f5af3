/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metadata on a classifier's buffers: regions of interest in, and results out. GstAnalytics has
 * objects and classification from GStreamer 1.24, and segmentation from 1.26. */
#pragma once

#include "meta/result.h"

/* Fills `rois` with the NbRegion on the buffer that are of these types, which may be NULL for all.
 * Regions come and go, so `wildcard_is_a_type` stays set once one of that type has come. */
void nb_read_rois(GstBuffer *buffer, char *const *types, gboolean *wildcard_is_a_type,
                  GArray *rois);

/* Adds a result that the classifier has just made to a writable buffer. For GstAnalytics it is the
 * frame's label; each region as an object with its label; and for each grid of tiles, one mask of
 * label + 1 in which 0 is no class.
 */
void nb_attach_result(GstBuffer *buffer, GstNbResult *result);
