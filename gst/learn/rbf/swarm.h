/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Particle swarm optimisation in a unit square (Kennedy and Eberhart, 1995), with constriction
 * (Clerc and Kennedy, 2002). Its course follows from the seed and the values that it is told. */
#pragma once

#include <glib.h>

#define NB_SWARM_AXES 2

typedef struct NbSwarm NbSwarm;

/* The first particle starts at start[axis], and the others evenly spread. */
NbSwarm *nb_swarm_new(guint n_particles, const double *start, guint64 seed);
void nb_swarm_free(NbSwarm *swarm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSwarm, nb_swarm_free)

/* [axis], each from 0 to 1. */
const double *nb_swarm_position(const NbSwarm *swarm, guint particle);

/* Takes values[particle] of the present positions, where more is better, and moves on. */
void nb_swarm_advance(NbSwarm *swarm, const double *values);
