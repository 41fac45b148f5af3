/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A search's checkpoint: the scores so far, from which the swarm's course follows again. */
#pragma once

#include "learn/rbf/tune.h"

/* What tells this search from one on other samples or with other options. Free it with g_free(). */
char *nb_checkpoint_fingerprint(const NbRbfFit *fit, const NbSamples *samples,
                                const NbSearch *search);

/* Replaces `path` whole, or leaves it as it was. */
gboolean nb_checkpoint_save(const NbSearch *search, const char *fingerprint, const char *path,
                            GError **error);

/* Makes the search's attempts, with the scores of those that are done. Its particles and
 * generations, where 0, become the file's, and it never gets fewer generations than have begun. */
gboolean nb_checkpoint_load(NbSearch *search, const char *fingerprint, const char *path,
                            GError **error);
