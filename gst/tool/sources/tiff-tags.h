/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a TIFF's tags say, as far as it decides who can read the file. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct NbTiffTags {
    guint64 width, height;
    guint64 n_bits, n_samples, sample_format, photometric, orientation;
    gboolean is_big;
    gboolean has_alpha; /* As the first sample after the colours. */
    gboolean has_nodata, has_mask, is_placed;
    gboolean is_preview; /* The first picture is a thumbnail, as in a camera's raw file. */
    gboolean has_more_pages;
} NbTiffTags;

/* Of the first page. What cannot be read keeps TIFF's default. Leaves the file at its start. */
NbTiffTags nb_tiff_read_tags(FILE *file);
