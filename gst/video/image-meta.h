/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a buffer carry what an image has beside its pixels: its gaps, or the scene that it stands
 * for. The tool attaches it, and nbclassify reads it. */
#pragma once

#include "engine/image.h"

#include <gst/gst.h>

/* Takes a reference. Does nothing for an image that is only pixels. */
void nb_buffer_set_image(GstBuffer *buffer, NbImage *image);

/* Borrowed from the buffer; mostly NULL. */
const NbImage *nb_buffer_get_image(GstBuffer *buffer);
