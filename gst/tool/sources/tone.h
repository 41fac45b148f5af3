/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changing an image's colours. Each returns a new reference. */
#pragma once

#include "engine/image.h"

/* As under other light: `gain` scales all, `lift` is added to luma, and the two casts to Cb and Cr
 * in proportion to the brightness; the last three in full-range levels. */
NbImage *nb_image_relight(const NbImage *image, double gain, double lift, double blue_cast,
                          double red_cast);

/* As a camera sees it in poor light: darker and noisy, and tinted at dusk or grey at night. How
 * much of each is drawn from `random`, alike on every machine. */
NbImage *nb_image_dim(const NbImage *image, gboolean night, GRand *random);

/* A still as an HD camera would deliver it: limited range, and BT.709 in place of BT.601. */
NbImage *nb_image_to_video_colours(NbImage *image);
