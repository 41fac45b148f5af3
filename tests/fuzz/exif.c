/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes as a block of EXIF. */
#include "fuzz.h"
#include "tool/sources/orient.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const guint orientation = nb_exif_orientation(data, size);

    g_assert(orientation >= 1 && orientation <= 8);
    return 0;
}
