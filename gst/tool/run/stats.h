/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The file of `run --stats`. */
#pragma once

#include <gst/gst.h>

/* Writes the structure as a JSON object. Replaces `path` whole, or leaves it as it was. */
gboolean nb_stats_save(const GstStructure *stats, const char *path, GError **error);
