/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What turns a picture's values into full-range BT.601, which all features are stated in. */
#pragma once

typedef struct NbCorrection {
    float zero[3];      /* Black, and neutral chroma. */
    float gains[3];     /* For differences within one plane. */
    float matrix[3][3]; /* For means and covariances; it includes the gains. */
} NbCorrection;
