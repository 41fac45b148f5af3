/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text as people save it: any usual encoding and line end becomes UTF-8 with "\n". */
#pragma once

#include "base/error.h"

#define NB_MAX_TEXT_BYTES (256 << 20)

/* Takes UTF-8, Windows-1252, and UTF-16 with a byte-order mark, of at most NB_MAX_TEXT_BYTES, and
 * fails on anything else. The result is composed (NFC), so that names which look alike are equal.
 * Free it with g_free(). GStreamer need not have been started. */
NB_API char *nb_text_decode(const void *data, gsize size, GError **error);

/* The same from a file or a pipe; errors name it. */
NB_API char *nb_text_load(const char *path, GError **error);

/* Removes white space of any script from both ends of UTF-8, in place, and returns `text`. */
NB_API char *nb_text_strip(char *text);

/* A file's name or an argument, in whatever encoding, as composed UTF-8. Free it with g_free(). */
NB_API char *nb_text_from_name(const char *name);
