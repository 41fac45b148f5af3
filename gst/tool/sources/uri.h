/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* URIs as people type them, and the credentials in them. Free each string with g_free(). */
#pragma once

#include <glib.h>

gboolean nb_is_uri(const char *location);

/* A path or a URI in UTF-8. A URI loses its password, and the value of every parameter but those
 * that are known to choose a picture, such as `channel`. */
char *nb_media_display_name(const char *location);

/* `text` with every URI in it shown so. `location` is found even if it has spaces. */
char *nb_text_without_credentials(const char *text, const char *location);

/* The URI as a parser needs it, if its user name or password was typed with "@", "/" or such. */
char *nb_uri_escape_credentials(const char *uri);
