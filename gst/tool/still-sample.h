/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A decoded still as something to push into a pipeline. */
#pragma once

#include "engine/image.h"

#include <gst/gst.h>

/* Takes the image, which nothing else may read: elements can draw on it. The PTS is 0. */
GstSample *nb_still_sample_new(NbImage *image);
