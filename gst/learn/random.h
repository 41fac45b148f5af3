/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random numbers that follow from --seed. */
#pragma once

#include <glib.h>

/* A generator that depends on all of the seed's bits. */
static inline GRand *nb_rand_new(guint64 seed)
{
    return g_rand_new_with_seed_array((const guint32[]){(guint32)seed, seed >> 32}, 2);
}
