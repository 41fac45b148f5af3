/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Refuses allocations whose size follows the input, where they could abort or kill the host. */
#pragma once

#include "base/error.h"

/* Fails if the bytes are more than half of what the process has left. The format says what needs
 * them, as the start of a sentence. Small sizes pass at once, so every frame may ask. */
gboolean nb_check_memory(guint64 bytes, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
