/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The splits, against simulated devices on a simulated clock. */
#include "compute/learner.h"

#include <math.h>

#define MOST_ITEMS 9600

typedef struct Device {
    double latency, item_seconds;
    double burden; /* How many times slower the CPU is while this device takes part. */
} Device;

typedef struct Machine {
    guint n_devices, n_items;
    Device devices[4];
    double noise;
    double waking; /* What the last device takes longer after a job without it. */
    gboolean awake;
    NbLearner learner;
    NbSplit split;
    guint seed;
} Machine;

static double work[MOST_ITEMS + 1];

static double duration(Machine *machine, guint index, guint count)
{
    const Device *device = &machine->devices[index];
    double seconds = device->latency + count * device->item_seconds;

    for (guint other = 1; index == 0 && other < machine->n_devices; other++)
        seconds *= machine->split.assignments[other].work_given > 0
                       ? MAX(machine->devices[other].burden, 1)
                       : 1;
    if (index == machine->n_devices - 1 && !machine->awake)
        seconds += machine->waking;
    machine->seed = machine->seed * 1664525 + 1013904223;
    return seconds * (1 + machine->noise * (machine->seed >> 8) / (1 << 24));
}

/* Plays a dealt job out, checks that each item is done once, and gives its time. */
static double play(Machine *machine)
{
    guint8 done[MOST_ITEMS] = {0};
    double free_at[4] = {0}, end = 0;

    for (guint n_left = machine->n_devices; n_left > 0;) {
        guint index = 0;
        NbRange range;

        for (guint i = 1; i < machine->n_devices; i++)
            index = free_at[i] < free_at[index] ? i : index;
        end = free_at[index];
        if (end > 0)
            nb_split_finish(&machine->split, index, end);
        if (!nb_split_claim(&machine->split, index, end, &range)) {
            free_at[index] = INFINITY;
            n_left--;
            continue;
        }
        free_at[index] += duration(machine, index, range.count);
        for (guint item = range.first; item < range.first + range.count; item++)
            done[item]++;
    }
    for (guint item = 0; item < machine->n_items; item++)
        g_assert_cmpuint(done[item], ==, 1);
    return end;
}

static void begin(Machine *machine)
{
    nb_split_init(&machine->split, machine->n_items, work, (1U << machine->n_devices) - 1, 1);
}

/* The mean time of this many jobs. */
static double learn(Machine *machine, int n_jobs)
{
    double total = 0;

    for (int i = 0; i < n_jobs; i++) {
        double seconds;

        begin(machine);
        nb_learner_split(&machine->learner, &machine->split);
        seconds = play(machine);
        nb_learner_observe(&machine->learner, &machine->split, seconds);
        machine->awake = machine->split.assignments[machine->n_devices - 1].work_done > 0;
        total += seconds;
    }
    return total / n_jobs;
}

static double alone(const Machine *machine, guint index)
{
    return machine->devices[index].latency +
           machine->n_items * machine->devices[index].item_seconds;
}

/* The best that whole items allow, by giving each to whoever would finish it first. */
static double best_possible(const Machine *machine)
{
    double ends[4] = {0}, end = 0;

    for (guint i = 0; i < machine->n_devices; i++)
        ends[i] = machine->devices[i].latency + machine->devices[i].item_seconds;
    for (guint item = 0; item < machine->n_items; item++) {
        guint first = 0;

        for (guint i = 1; i < machine->n_devices; i++)
            first = ends[i] < ends[first] ? i : first;
        end = ends[first];
        ends[first] += machine->devices[first].item_seconds;
    }
    return end;
}

static void test_learned_settles_near_the_best(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (int i = 0; i < 200; i++) {
        Machine machine = {2 + i % 3, i % 2 ? 34 : 135, {{0, 1e-5, 0}}, .noise = 0.03, .seed = i};

        for (guint d = 1; d < machine.n_devices; d++)
            machine.devices[d] = (Device){g_rand_double_range(rand, 0, 1e-4),
                                          1e-5 * pow(3, g_rand_double_range(rand, -1, 1)), 0};
        learn(&machine, 30);
        g_assert_cmpfloat(learn(&machine, 1000), <, 1.015 * 1.05 * best_possible(&machine));
    }
}

static void test_learned_settles_within_30_jobs(void)
{
    Machine machine = {2, 68, {{0, 1e-5, 0}, {1e-4, 4e-6, 0}}, .noise = 0};

    learn(&machine, 25);
    g_assert_cmpfloat(learn(&machine, 5), <, 1.02 * best_possible(&machine));
}

static void test_learned_costs_little_where_one_cannot_help(void)
{
    const Device partners[] = {
        {5e-3, 1e-6, 0}, /* Too slow to start. */
        {5e-5, 1e-3, 0}, /* Too slow for one item. */
        {5e-5, 1e-5, 4}, /* Takes the CPU's cores. */
        {1e-6, 1e-8, 0}, /* Leaves the CPU nothing. */
    };

    for (gsize i = 0; i < G_N_ELEMENTS(partners); i++) {
        Machine machine = {2, 34, {{0, 1e-5, 0}, partners[i]}, .noise = 0.02};

        learn(&machine, 30);
        g_assert_cmpfloat(learn(&machine, 5000), <,
                          1.04 * MIN(alone(&machine, 0), alone(&machine, 1)));
    }
}

/* Many threads and a GPU, on a frame that is over before the GPU has started. */
static void test_learned_pays_little_for_waking_a_device(void)
{
    for (int i = 0; i < 8; i++) {
        Machine machine = {
            2, 34, {{2e-5, 6e-7, 0}, {5e-5, 2.4e-6, 0}}, .noise = 0.02, .waking = 5e-5 * (1 << i)};

        learn(&machine, 30);
        g_assert_cmpfloat(learn(&machine, 3000), <, 1.04 * alone(&machine, 0));
    }
}

/* A network on a small frame: the GPU's time is nearly all launches, and feeding it takes a core.
 */
static void test_learned_finds_a_device_that_is_best_alone(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (int i = 0; i < 200; i++) {
        const Device cpu = {g_rand_double_range(rand, 0, 1.5e-4), 1.2e-5, 0};
        const Device gpu = {g_rand_double_range(rand, 0.6, 0.9) * (cpu.latency + 15 * 1.2e-5), 1e-6,
                            g_rand_double_range(rand, 1, 2)};
        Machine machine = {2, 15, {cpu, gpu}, .noise = 0.03, .seed = i, .waking = i % 2 * 1e-4};

        learn(&machine, 200);
        g_assert_cmpfloat(learn(&machine, 2000), <,
                          1.07 * MIN(alone(&machine, 0), alone(&machine, 1)));
    }
}

static void test_learned_follows_a_device(void)
{
    Machine machine = {2, 68, {{0, 1e-5, 0}, {5e-5, 5e-6, 0}}, .noise = 0.02};
    const double slowdowns[] = {1, 5, 1, 300, 1};

    for (gsize i = 0; i < G_N_ELEMENTS(slowdowns); i++) {
        machine.devices[1].item_seconds = 5e-6 * slowdowns[i];
        /* A device that was left out is only missed at its next trial. */
        learn(&machine, i == 4 ? 700 : 30);
        g_assert_cmpfloat(learn(&machine, 600), <, 1.07 * best_possible(&machine));
    }
}

/* With spans that stood as dealt, each of these jobs would take twice the time before. */
static void test_learned_evens_out_a_long_job(void)
{
    for (guint i = 0; i < 5; i++) {
        Machine machine = {
            2 + (i >= 2), 68, {{0, 5e-4, 0}, {1e-4, 7e-4, 0}, {1e-4, 6e-4, 0}}, .noise = 0};
        double before;

        learn(&machine, 25);
        before = learn(&machine, 1);
        g_assert_cmpfloat(before, <, 1.04 * best_possible(&machine));
        machine.devices[i < 2 ? i : i - 2].item_seconds *= 2;
        g_assert_cmpfloat(learn(&machine, 1), <, 1.55 * before);
    }
}

/* The model gives so slow a device nothing, so its trials run on an item that is spared for it. */
static void test_learned_tries_a_slow_device_on_long_jobs(void)
{
    Machine machine = {2, 34, {{0, 2e-3, 0}, {1e-4, 0.1, 0}}, .noise = 0};

    learn(&machine, 100);
    machine.devices[1].item_seconds = 2e-3;
    learn(&machine, 600);
    g_assert_cmpfloat(learn(&machine, 600), <, 1.07 * best_possible(&machine));
}

/* As with change-threshold: a few tiles in most frames, many now and then, and in bursts. */
static void test_learned_copes_with_a_varying_load(void)
{
    const Device partners[] = {{1e-4, 1e-6, 0}, {1e-4, 1e-5, 0}, {4e-4, 2e-6, 0},
                               {2e-5, 2e-5, 0}, {5e-3, 1e-6, 0}, {5e-5, 1e-5, 4}};
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (gsize i = 0; i < 3 * G_N_ELEMENTS(partners); i++) {
        Machine machine = {2, 0, {{0, 1e-5, 0}, partners[i / 3]}, .noise = 0.02};
        double total = 0, best = 0;

        for (int job = 0; job < 4000; job++) {
            const gboolean is_busy = i % 3 == 0   ? job % 8 == 0
                                     : i % 3 == 1 ? job % 100 < 20
                                                  : g_rand_boolean(rand);

            machine.n_items =
                is_busy ? g_rand_int_range(rand, 20, 200) : g_rand_int_range(rand, 1, 8);
            total += learn(&machine, 1);
            best += machine.devices[1].burden ? alone(&machine, 0) : best_possible(&machine);
        }
        g_assert_cmpfloat(total, <, (i < 3 ? 1.2 : 1.07) * best);
    }
}

/* Seven small zones and a large one: an eighth of the work rounds to no item. */
static void test_learned_times_every_device_on_unequal_items(void)
{
    const double zones[] = {0, 1, 2, 3, 4, 5, 6, 7, 16};
    NbLearner learner = {0};
    NbSplit split;

    nb_split_init(&split, 8, zones, 3, 1);
    nb_learner_split(&learner, &split);
    g_assert_cmpmem(&split.assignments[0].span, sizeof(NbRange), (&(NbRange){0, 7}),
                    sizeof(NbRange));
    g_assert_cmpmem(&split.assignments[1].span, sizeof(NbRange), (&(NbRange){7, 1}),
                    sizeof(NbRange));
}

static void test_two_phase_divides_by_rates(void)
{
    Machine machine = {2, 9600, {{0, 1e-5, 0}, {0, 0.7e-5, 0}}, .noise = 0.01};

    begin(&machine);
    nb_split_two_phase(&machine.split);
    g_assert_cmpfloat(play(&machine), <, 1.02 * best_possible(&machine));
    /* Steady at once: one item, and one again, with a third while the other finishes. */
    g_assert_cmpuint(machine.split.n_taken, <=, 5);
}

static void test_two_phase_learns_from_a_fifth_at_most(void)
{
    for (guint n_items = 1; n_items < 300; n_items++) {
        Machine machine = {
            3, n_items, {{0, 1e-5, 0}, {1e-3, 1e-6, 0}, {1e-4, 1e-5, 0}}, .noise = 0.5};

        begin(&machine);
        nb_split_two_phase(&machine.split);
        play(&machine);
        /* The last chunk may pass the mark, and has grown by one at most each time. */
        g_assert_cmpfloat(machine.split.n_taken, <=, 0.2 * n_items + sqrt(0.4 * n_items) + 3);
    }
}

static void test_shares_give_contiguous_spans(void)
{
    NbSplit split;

    nb_split_init(&split, 40, work, 0xb, 1);
    nb_split_by_shares(&split, (const double[]){0.25, 0.45, 9, 0.3});
    g_assert_cmpmem(&split.assignments[0].span, sizeof(NbRange), (&(NbRange){0, 10}),
                    sizeof(NbRange));
    g_assert_cmpmem(&split.assignments[1].span, sizeof(NbRange), (&(NbRange){10, 18}),
                    sizeof(NbRange));
    g_assert_cmpuint(split.assignments[2].span.count, ==, 0);
    g_assert_cmpmem(&split.assignments[3].span, sizeof(NbRange), (&(NbRange){28, 12}),
                    sizeof(NbRange));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (int i = 0; i <= MOST_ITEMS; i++)
        work[i] = i;
    g_test_add_func("/split/learned/settles-near-the-best", test_learned_settles_near_the_best);
    g_test_add_func("/split/learned/settles-within-30-jobs", test_learned_settles_within_30_jobs);
    g_test_add_func("/split/learned/costs-little-where-one-cannot-help",
                    test_learned_costs_little_where_one_cannot_help);
    g_test_add_func("/split/learned/pays-little-for-waking-a-device",
                    test_learned_pays_little_for_waking_a_device);
    g_test_add_func("/split/learned/finds-a-device-that-is-best-alone",
                    test_learned_finds_a_device_that_is_best_alone);
    g_test_add_func("/split/learned/follows-a-device", test_learned_follows_a_device);
    g_test_add_func("/split/learned/evens-out-a-long-job", test_learned_evens_out_a_long_job);
    g_test_add_func("/split/learned/tries-a-slow-device-on-long-jobs",
                    test_learned_tries_a_slow_device_on_long_jobs);
    g_test_add_func("/split/learned/times-every-device-on-unequal-items",
                    test_learned_times_every_device_on_unequal_items);
    g_test_add_func("/split/learned/copes-with-a-varying-load",
                    test_learned_copes_with_a_varying_load);
    g_test_add_func("/split/two-phase/divides-by-rates", test_two_phase_divides_by_rates);
    g_test_add_func("/split/two-phase/learns-from-a-fifth-at-most",
                    test_two_phase_learns_from_a_fifth_at_most);
    g_test_add_func("/split/shares-give-contiguous-spans", test_shares_give_contiguous_spans);
    return g_test_run();
}
