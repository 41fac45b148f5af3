/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scheduler's threads, with devices that are plain functions. */
#include "compute/scheduler.h"

#include <string.h>

#define N_ITEMS 97
#define N_STREAMS 6

typedef struct Job {
    NbJob base;
    atomic_int done[N_ITEMS];
    guint fail_at; /* A device fails on a range that has this item. */
} Job;

static NbDeviceInfo infos[] = {
    {.name = "opencl:0", .description = "first", .type = "gpu"},
    {.name = "opencl:1", .description = "second", .type = "gpu"},
};
static NbDevice devices[2];
static atomic_bool dawdling; /* Makes jobs long, and each range's time uneven. */

static void mark(NbLoop *job, guint first, guint count)
{
    for (guint item = first; item < first + count; item++)
        ((Job *)job)->done[item]++;
    if (dawdling)
        g_usleep((gulong)count * (200 + first * 7919 % 600));
}

static gboolean mark_on_device(NbDeviceJob *part, NbRange range, GError **error)
{
    if (((Job *)part->job)->fail_at - range.first < range.count)
        return nb_fail(error, NB_ERROR_DEVICE, "it was told to fail");
    if (!nb_command_enter(&part->command, error))
        return FALSE;
    mark(&part->job->cpu, range.first, range.count);
    nb_command_leave(&part->command);
    return TRUE;
}

static void job_free(NbJob *job)
{
    g_free(job);
}

/* Gives how many items the CPU did. */
static guint run_job(NbScheduler *scheduler, guint fail_at)
{
    Job *job = g_new0(Job, 1);
    guint on_cpu = 0;
    double *work;

    nb_job_init(&job->base, job_free);
    job->base.cpu.run = mark;
    job->base.run_on_device = mark_on_device;
    job->fail_at = fail_at;
    work = nb_job_set_n_items(&job->base, N_ITEMS);
    for (int item = 1; item <= N_ITEMS; item++)
        work[item] = item * 1e-5;
    nb_scheduler_run(scheduler, &job->base);
    for (int item = 0; item < N_ITEMS; item++) {
        g_assert_cmpint(job->done[item], ==, 1);
        on_cpu += job->base.owners[item] == 0;
    }
    nb_job_unref(&job->base);
    return on_cpu;
}

static void count_warning(const char *message, gpointer count)
{
    g_assert_nonnull(strstr(message, "it was told to fail"));
    ++*(guint *)count;
}

static void start(NbScheduler *scheduler, NbSplitMode split, gboolean uses_cpu, guint *n_warnings)
{
    const NbEngineParams params = {.n_threads = 4,
                                   .split = split,
                                   .device_share = 0.7,
                                   .warn = count_warning,
                                   .warn_data = n_warnings};

    nb_scheduler_init(scheduler, &params, uses_cpu);
    nb_scheduler_add_device(scheduler, &devices[0]);
    nb_scheduler_add_device(scheduler, &devices[1]);
}

static void *run_stream(void *data)
{
    const guint index = GPOINTER_TO_UINT(data);
    NbScheduler scheduler;
    guint n_warnings = 0;

    start(&scheduler, index % 3, index < 4, &n_warnings);
    for (int i = 0; i < 300; i++)
        run_job(&scheduler, G_MAXUINT);
    g_assert_cmpuint(n_warnings, ==, 0);
    return NULL;
}

static void test_many_streams_do_each_item_once(void)
{
    pthread_t threads[N_STREAMS];

    for (guint i = 0; i < N_STREAMS; i++)
        g_assert_cmpint(pthread_create(&threads[i], NULL, run_stream, GUINT_TO_POINTER(i)), ==, 0);
    for (guint i = 0; i < N_STREAMS; i++)
        pthread_join(threads[i], NULL);
}

static void test_fixed_split_is_exact(void)
{
    NbScheduler scheduler;

    start(&scheduler, NB_SPLIT_FIXED, TRUE, NULL);
    g_assert_cmpuint(run_job(&scheduler, G_MAXUINT), ==, 29);
}

/* With no CPU named, each device meets the failing item in turn, until only the CPU is left. */
static void test_failed_devices_are_dropped_once(void)
{
    for (guint i = 0; i < 3 * N_ITEMS; i++) {
        NbScheduler scheduler;
        guint n_warnings = 0;

        start(&scheduler, i % 3, FALSE, &n_warnings);
        for (int job = 0; job < 3; job++)
            run_job(&scheduler, i / 3);
        g_assert_cmpuint(run_job(&scheduler, i / 3), ==, N_ITEMS);
        g_assert_cmpuint(n_warnings, ==, 2);
    }
}

/* Devices take over from each other, and in the end one fails on what it has taken. */
static void test_long_jobs_do_each_item_once(void)
{
    dawdling = TRUE;
    for (guint fail_at = 0; fail_at < N_ITEMS; fail_at += 24) {
        NbScheduler scheduler;
        guint n_warnings = 0;

        start(&scheduler, NB_SPLIT_LEARNED, TRUE, &n_warnings);
        for (int i = 0; i < 12; i++)
            run_job(&scheduler, i < 9 ? G_MAXUINT : fail_at);
    }
    dawdling = FALSE;
}

static pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER;

static gboolean block(NbDeviceCommand *command, gpointer unused, GError **error)
{
    nb_command_allow(command, 1000);
    pthread_mutex_lock(&busy);
    pthread_mutex_unlock(&busy);
    return TRUE;
}

static void test_cpu_takes_over_from_a_busy_device(void)
{
    NbScheduler scheduler;

    start(&scheduler, NB_SPLIT_LEARNED, TRUE, NULL);
    for (int i = 0; i < 3; i++)
        run_job(&scheduler, G_MAXUINT);
    pthread_mutex_lock(&busy);
    for (int i = 0; i < 2; i++)
        nb_device_post(infos[i].thread, block, NULL, 0);
    for (int i = 0; i < 100; i++)
        g_assert_cmpuint(run_job(&scheduler, G_MAXUINT), ==, N_ITEMS);
    pthread_mutex_unlock(&busy);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (int i = 0; i < 2; i++) {
        infos[i].thread = nb_device_thread_new();
        nb_device_thread_spin(infos[i].thread);
        devices[i].info = &infos[i];
    }
    g_test_add_func("/scheduler/many-streams-do-each-item-once",
                    test_many_streams_do_each_item_once);
    g_test_add_func("/scheduler/fixed-split-is-exact", test_fixed_split_is_exact);
    g_test_add_func("/scheduler/failed-devices-are-dropped-once",
                    test_failed_devices_are_dropped_once);
    g_test_add_func("/scheduler/long-jobs-do-each-item-once", test_long_jobs_do_each_item_once);
    g_test_add_func("/scheduler/cpu-takes-over-from-a-busy-device",
                    test_cpu_takes_over_from_a_busy_device);
    return g_test_run();
}
