/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Enqueues the kernels for a station's batch. */
#pragma once

#include "engine/opencl/device.h"

/* Pixels -> sums, and with `features` on to the sheet. */
gboolean nb_cl_launch_measuring(const NbClDevice *device, const NbClStation *station,
                                gboolean features, GError **error);

/* The sheet's features -> its results. `copy` is the model on the device. */
gboolean nb_cl_launch_scoring(const NbClDevice *device, const NbClStation *station,
                              const NbScoring *model, const NbClBuffer *copy, GError **error);

/* Runs every kernel on nothing: some drivers only finish compiling at the first launch. */
gboolean nb_cl_warm_up(NbClDevice *device, GError **error);
