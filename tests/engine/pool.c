/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's pool of threads, with items that only note who did them. */
#include "compute/pool.h"

#define N_ITEMS 61
#define N_CORES 4
#define N_SLICES 3
#define FIRST_ITEM 3
#define N_CALLERS 80 /* More than the pool has places for. */

typedef struct Job {
    NbLoop base;
    /* By slice. Not atomic, so that ThreadSanitizer sees a missing hand-over. */
    int n_done[N_ITEMS * N_SLICES];
    pthread_t caller, doers[N_ITEMS * N_SLICES];
    atomic_bool begun, helped;
} Job;

static void note_slice(NbLoop *base, guint item, guint slice)
{
    Job *job = (Job *)base;

    job->n_done[item * N_SLICES + slice]++;
    job->doers[item * N_SLICES + slice] = pthread_self();
}

static void note(NbLoop *job, guint first, guint count)
{
    for (guint i = 0; i < count * N_SLICES; i++)
        note_slice(job, first + i / N_SLICES, i % N_SLICES);
    g_thread_yield();
}

/* Caller and helper wait for each other; the helper then takes so long that the caller sleeps. */
static void note_with_slow_helper(NbLoop *base, guint first, guint count)
{
    Job *job = (Job *)base;

    if (pthread_equal(pthread_self(), job->caller))
        job->begun = TRUE;
    else if (!atomic_exchange(&job->helped, TRUE))
        g_usleep(2000);
    while (!job->begun || !job->helped)
        g_thread_yield();
    note(base, first, count);
}

/* Nobody goes on until two streams have two threads each. */
static void note_when_four_have_come(NbLoop *job, guint first, guint count)
{
    static atomic_int n_come;

    n_come++;
    while (n_come < 4)
        g_thread_yield();
    note(job, first, count);
}

/* Gives how many threads took part. */
static guint run_job(void (*run)(NbLoop *, guint, guint), guint n_threads)
{
    Job job = {.base = {.run = run,
                        .run_slice = note_slice,
                        .n_slices = n_threads % 2 ? N_SLICES : 1,
                        .least_chunk = 1},
               .caller = pthread_self()};
    guint n_doers = 0;

    nb_pool_run(&job.base, (NbRange){FIRST_ITEM, N_ITEMS - FIRST_ITEM}, N_ITEMS * 1e-4, n_threads,
                N_CORES);
    for (int slice = 0; slice < N_ITEMS * N_SLICES; slice++) {
        int earlier = FIRST_ITEM * N_SLICES;

        g_assert_cmpint(job.n_done[slice], ==, slice >= FIRST_ITEM * N_SLICES);
        while (earlier < slice && !pthread_equal(job.doers[earlier], job.doers[slice]))
            earlier++;
        n_doers += earlier == slice;
    }
    return n_doers;
}

static void test_no_more_threads_than_asked_for(void)
{
    for (guint i = 0; i < 400; i++)
        g_assert_cmpuint(run_job(note, 8 - i % 8), <=, 8 - i % 8);
}

static void test_sleepers_wake_and_are_waited_for(void)
{
    for (int i = 0; i < 20; i++) {
        g_usleep(2000);
        g_assert_cmpuint(run_job(note_with_slow_helper, 2), ==, 2);
    }
}

static void *call_with_two_threads(void *unused)
{
    g_assert_cmpuint(run_job(note_when_four_have_come, 2), ==, 2);
    return NULL;
}

static void test_streams_get_their_threads_while_cores_are_free(void)
{
    pthread_t other;

    g_assert_cmpint(pthread_create(&other, NULL, call_with_two_threads, NULL), ==, 0);
    call_with_two_threads(NULL);
    pthread_join(other, NULL);
}

static void *call_often(void *barrier)
{
    pthread_barrier_wait(barrier);
    for (int i = 0; i < 5; i++)
        run_job(note, N_CALLERS + i);
    return NULL;
}

static void test_many_callers_do_each_item_once(void)
{
    pthread_t callers[N_CALLERS];
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, N_CALLERS);
    for (int i = 0; i < N_CALLERS; i++)
        g_assert_cmpint(pthread_create(&callers[i], NULL, call_often, &barrier), ==, 0);
    for (int i = 0; i < N_CALLERS; i++)
        pthread_join(callers[i], NULL);
    pthread_barrier_destroy(&barrier);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pool/sleepers-wake-and-are-waited-for",
                    test_sleepers_wake_and_are_waited_for);
    g_test_add_func("/pool/streams-get-their-threads-while-cores-are-free",
                    test_streams_get_their_threads_while_cores_are_free);
    g_test_add_func("/pool/no-more-threads-than-asked-for", test_no_more_threads_than_asked_for);
    g_test_add_func("/pool/many-callers-do-each-item-once", test_many_callers_do_each_item_once);
    return g_test_run();
}
