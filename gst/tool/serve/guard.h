/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who may make requests: the checks of Host, Origin and the password. Main thread only. */
#pragma once

#include "tool/serve/conf.h"

#include <libsoup/soup.h>

typedef struct NbGuard NbGuard;

NbGuard *nb_guard_new(void);
void nb_guard_free(NbGuard *guard);

/* Reads only the headers. Returns SOUP_STATUS_OK, or else the status to refuse with and a static
 * `reason`. */
guint nb_guard_check(NbGuard *guard, const NbServerConfig *server, SoupServerMessage *message,
                     const char **reason);

/* For the configuration's `password`. */
char *nb_password_hash(const char *password, GError **error);
