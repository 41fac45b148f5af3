/* Where the engine explains its choices. It knows no GStreamer, so it logs through a callback. */
#pragma once

#include "kernels/api.h"

#include <glib.h>

/* May be called on any thread. */
typedef void (*NbLogFunc)(const char *message);

/* Process-wide; NULL, the default, is silence. */
NB_API void nb_log_set_func(NbLogFunc func);

NB_API void nb_log(const char *format, ...) G_GNUC_PRINTF(1, 2);
