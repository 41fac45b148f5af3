/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names for the files that `run` writes for each input. */
#pragma once

#include <glib.h>

/* A relative path without extension for each NbMedia, different for different inputs: its path
 * below the folder that was named. Where those clash, more of their paths is kept, and then their
 * extensions. */
GStrv nb_output_stems(const GPtrArray *inputs);

/* Users' text as one component of a path. */
char *nb_output_component(const char *text);
