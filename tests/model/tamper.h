/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changing a model or feature file so that its checksum still holds, as docs/formats.md says. */
#pragma once

#include <glib.h>
#include <string.h>

/* Does nothing to bytes that have no checksum. */
static inline void reseal(guint8 *bytes, gsize size)
{
    static const char key[] = "\"checksum\":\"";
    const gsize n_digits = 64;
    guint8 *found = size ? memmem(bytes, size, key, strlen(key)) : NULL;

    if (!found || size - (found - bytes) < strlen(key) + n_digits)
        return;
    memset(found + strlen(key), '0', n_digits);
    g_autofree char *digits = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);

    memcpy(found + strlen(key), digits, n_digits);
}
