/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The project's error domain, the limits past which input is refused, and the log. */
#pragma once

#include "kernels/api.h"

#include <glib.h>

#define NB_MAX_FRAME_SIDE 32768
#define NB_MAX_FRAME_PIXELS (1 << 28)
#define NB_MAX_CLASSES 255
#define NB_MAX_NAME_BYTES 1024
#define NB_MAX_FEATURES 16384
#define NB_MAX_MODEL_BYTES (G_GUINT64_CONSTANT(1) << 31)
#define NB_MAX_REGIONS 4096

#define NB_ERROR (nb_error_quark())

typedef enum NbError {
    NB_ERROR_FAILED,
    NB_ERROR_USAGE,   /* A wrong option or property value; the tool exits with 2. */
    NB_ERROR_INVALID, /* Damaged or unusable input. */
    NB_ERROR_LIMIT,   /* Past one of the limits above. */
    NB_ERROR_DEVICE,  /* A device is missing or has failed. */
} NbError;

NB_API GQuark nb_error_quark(void);

/* Sets an NB_ERROR and returns FALSE. */
#define nb_fail(error, code, ...) (g_set_error(error, NB_ERROR, code, __VA_ARGS__), FALSE)

/* Refuses an empty frame, or one past the limits. */
NB_API gboolean nb_check_frame_size(gint64 width, gint64 height, GError **error);

/* The private library does not start GStreamer, so it logs through a callback, on any thread. */
typedef void (*NbLogFunc)(const char *message);

/* Process-wide; NULL, the default, is silence. */
NB_API void nb_log_set_func(NbLogFunc func);

NB_API void nb_log(const char *format, ...) G_GNUC_PRINTF(1, 2);
