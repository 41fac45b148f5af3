/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets a batch's input to the device by the shortest way. */
#pragma once

#include "engine/opencl/device.h"

/* The pixels, and the table that describes them. Sets the station's `pixels`. */
gboolean nb_cl_upload_pictures(NbClDevice *device, NbClStation *station, NbTicket *ticket,
                               GError **error);

/* Ready features, into the sheet. */
gboolean nb_cl_upload_vectors(NbClStation *station, NbTicket *ticket, GError **error);
