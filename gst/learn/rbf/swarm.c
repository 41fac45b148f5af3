/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Particle swarm optimisation in a unit square. */
#include "learn/rbf/swarm.h"

#include "learn/linear.h"

#include <math.h>
#include <string.h>

#define INERTIA 0.7298
#define ATTRACTION 1.49618
#define MAX_SPEED 0.25

typedef struct Particle {
    double position[NB_SWARM_AXES], velocity[NB_SWARM_AXES];
    double best[NB_SWARM_AXES], best_value;
} Particle;

struct NbSwarm {
    GRand *rand;
    guint n;
    Particle *particles;
};

NbSwarm *nb_swarm_new(guint n_particles, const double *start, guint64 seed)
{
    /* The inverse powers of the plastic number, whose multiples cover a square evenly. */
    static const double strides[NB_SWARM_AXES] = {0.7548776662, 0.5698402910};
    NbSwarm *swarm = g_new(NbSwarm, 1);

    *swarm = (NbSwarm){nb_rand_new(seed), n_particles, g_new0(Particle, n_particles)};
    for (guint axis = 0; axis < NB_SWARM_AXES; axis++) {
        const double offset = g_rand_double(swarm->rand);

        for (guint i = 0; i < n_particles; i++) {
            Particle *particle = &swarm->particles[i];

            particle->position[axis] = i == 0 ? start[axis] : fmod(offset + i * strides[axis], 1);
            particle->velocity[axis] = g_rand_double_range(swarm->rand, -MAX_SPEED, MAX_SPEED) / 2;
            particle->best_value = -INFINITY;
        }
    }
    return swarm;
}

void nb_swarm_free(NbSwarm *swarm)
{
    g_rand_free(swarm->rand);
    g_free(swarm->particles);
    g_free(swarm);
}

const double *nb_swarm_position(const NbSwarm *swarm, guint particle)
{
    return swarm->particles[particle].position;
}

/* A particle that meets a wall bounces off it at half its speed. */
static void move(Particle *particle, const double *goal, GRand *rand)
{
    for (guint axis = 0; axis < NB_SWARM_AXES; axis++) {
        const double here = particle->position[axis];
        const double own = g_rand_double(rand) * (particle->best[axis] - here);
        const double shared = g_rand_double(rand) * (goal[axis] - here);
        const double wish = INERTIA * particle->velocity[axis] + ATTRACTION * (own + shared);
        const double speed = CLAMP(wish, -MAX_SPEED, MAX_SPEED);

        particle->position[axis] = CLAMP(here + speed, 0, 1);
        particle->velocity[axis] = here + speed < 0 || here + speed > 1 ? -speed / 2 : speed;
    }
}

void nb_swarm_advance(NbSwarm *swarm, const double *values)
{
    const Particle *leader = swarm->particles;

    for (guint i = 0; i < swarm->n; i++) {
        Particle *particle = &swarm->particles[i];

        if (values[i] > particle->best_value) {
            particle->best_value = values[i];
            memcpy(particle->best, particle->position, sizeof particle->best);
        }
        leader = particle->best_value > leader->best_value ? particle : leader;
    }
    for (guint i = 0; i < swarm->n; i++)
        move(&swarm->particles[i], leader->best, swarm->rand);
}
