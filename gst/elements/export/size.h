/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How large a record can get, known before it is written. */
#pragma once

#include "meta/result.h"

/* In bytes, generously; only the escapes in names are not counted. `source` may be NULL. */
guint64 nb_export_json_size(const GstNbResult *result, GstNbDetail detail);
guint64 nb_export_csv_size(const GstNbResult *result, GstNbDetail detail, const char *source);
