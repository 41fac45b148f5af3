/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture of a search: where the swarm went, and how the best accuracy rose. */
#pragma once

#include "learn/rbf/tune.h"

/* Writes SVG, of a search with at least one fit. Replaces `path` whole, or leaves it as it was. */
gboolean nb_search_plot(const NbSearch *search, const char *title, const char *path,
                        GError **error);
