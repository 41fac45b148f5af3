/* The project's error domain, and the check of a frame's size. */
#include "model/error.h"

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
