/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the models and networks that come with the library. */
#pragma once

/* The path of NAME.EXTENSION, to free with g_free(); NULL if there is none. */
char *nb_shipped_path(const char *name, const char *extension);
