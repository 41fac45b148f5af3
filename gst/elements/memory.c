/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Refuses allocations whose size follows the input, where they could abort or kill the host. */
#include "elements/memory.h"

#include "base/resources.h"

/* Asking the system takes longer than filling less than this. */
#define LARGE_BYTES (16 << 20)

gboolean nb_check_memory(guint64 bytes, GError **error, const char *format, ...)
{
    if (bytes < LARGE_BYTES)
        return TRUE;
    const guint64 available = nb_memory_available();
    if (bytes <= available / 2)
        return TRUE;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *needed = g_format_size(bytes), *left = g_format_size(available);
    return nb_fail(error, NB_ERROR_LIMIT,
                   "%s needs %s, which is over half of the %s of memory that is left; change the "
                   "size of the tiles, or classify less of the frame",
                   what, needed, left);
}
