/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two kinds of work that `run` does. */
#pragma once

#include "tool/run/settings.h"

/* Classifies images, videos and streams, in order, until they end or the process is interrupted.
 * An input that cannot be read is named, and the others go on. */
gboolean nb_run_pictures(const NbRunSettings *settings, GError **error);

/* Classifies LIBSVM data or .nbf files, and writes one label a line. */
gboolean nb_run_numbers(const NbRunSettings *settings, GError **error);
