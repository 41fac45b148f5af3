/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The project's error domain, the check of a frame's size, and the log. */
#include "base/error.h"

#include <stdatomic.h>

GQuark nb_error_quark(void)
{
    return g_quark_from_static_string("nb-error-quark");
}

gboolean nb_check_frame_size(gint64 width, gint64 height, GError **error)
{
    if (width < 1 || height < 1)
        return nb_fail(error, NB_ERROR_INVALID, "the picture has no pixels");
    if (width > NB_MAX_FRAME_SIDE || height > NB_MAX_FRAME_SIDE ||
        width * height > NB_MAX_FRAME_PIXELS)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "a picture of %" G_GINT64_FORMAT "x%" G_GINT64_FORMAT
                       " is past the limit of %d pixels a side and %d (2^28) in all",
                       width, height, NB_MAX_FRAME_SIDE, NB_MAX_FRAME_PIXELS);
    return TRUE;
}

static _Atomic(NbLogFunc) listener;

void nb_log_set_func(NbLogFunc func)
{
    atomic_store(&listener, func);
}

void nb_log(const char *format, ...)
{
    const NbLogFunc func = atomic_load(&listener);
    g_autofree char *message = NULL;
    va_list args;

    if (!func)
        return;
    va_start(args, format);
    message = g_strdup_vprintf(format, args);
    va_end(args);
    func(message);
}
