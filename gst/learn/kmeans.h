/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Clustering by k-means, seeded as in k-means++ (Arthur and Vassilvitskii, 2007). */
#pragma once

#include "base/error.h"

/* Clusters points[point][width], of which there is at least one. Fills centres[centre][width] and,
 * unless NULL, nearest[point]. Returns the number of centres: `k`, or fewer if there are not that
 * many distinct points. */
NB_API guint nb_kmeans(const float *points, gsize n_points, guint width, guint k, guint64 seed,
                       float *centres, guint32 *nearest);
