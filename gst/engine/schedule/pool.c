/* The process's CPU threads: each caller works on its own items, and idle threads come to help. */
#include "engine/schedule/pool.h"

#include "engine/schedule/clock.h"

/* A thread is only worth waking for this much work. */
#define LEAST_SECONDS_PER_THREAD 25e-6
/* A claim is at most this long, so that helpers move between streams. */
#define MOST_CHUNK_SECONDS 5e-3
#define SPIN_SECONDS 60e-6

/* Lives on its caller's stack. */
typedef struct Call {
    GList link;
    NbJob *job;
    atomic_uint next;
    guint end, n_threads, most_chunk;
    guint vacancies;       /* Under the lock; while not 0, the call is listed. */
    atomic_uint n_helpers; /* Changes under the lock. */
    pthread_cond_t alone;
} Call;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    GQueue calls;
    guint n_threads, n_asleep, n_spinning;
    atomic_uint n_posted;
    atomic_uint n_callers;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

/* Claims shrink towards the end, so that all threads finish together. */
static void work(Call *call)
{
    guint first = atomic_load(&call->next);

    while (first < call->end) {
        const guint left = call->end - first;
        const guint fair = MIN(left / (2 * call->n_threads), call->most_chunk);
        const guint count = MIN(MAX(fair, call->job->least_chunk), left);

        if (atomic_compare_exchange_weak(&call->next, &first, first + count)) {
            call->job->run_on_cpu(call->job, first, count);
            first = atomic_load(&call->next);
        }
    }
}

/* The caller wakes one thread, and each that joins two more: waking is slow for the waker too. */
static void wake(guint n)
{
    for (guint i = 0; i < MIN(n, pool.n_asleep); i++)
        pthread_cond_signal(&pool.wake);
}

static void help(Call *call)
{
    g_queue_unlink(&pool.calls, &call->link);
    if (--call->vacancies > 0)
        g_queue_push_tail_link(&pool.calls, &call->link);
    atomic_fetch_add(&call->n_helpers, 1);
    if (call->vacancies > pool.n_spinning)
        wake(MIN(call->vacancies - pool.n_spinning, 2));
    pthread_mutex_unlock(&pool.lock);

    work(call);

    nb_lock(&pool.lock);
    if (atomic_fetch_sub(&call->n_helpers, 1) == 1)
        pthread_cond_signal(&call->alone);
}

static void wait_for_call(void)
{
    const guint seen = atomic_load(&pool.n_posted);

    pool.n_spinning++;
    pthread_mutex_unlock(&pool.lock);
    nb_spin(&pool.n_posted, seen, SPIN_SECONDS);
    nb_lock(&pool.lock);
    pool.n_spinning--;
    if (atomic_load(&pool.n_posted) != seen)
        return;
    pool.n_asleep++;
    pthread_cond_wait(&pool.wake, &pool.lock);
    pool.n_asleep--;
}

static void *serve(void *unused)
{
    nb_lock(&pool.lock);
    for (;;) {
        if (pool.calls.head)
            help(pool.calls.head->data);
        else
            wait_for_call();
    }
    return NULL;
}

static void post(Call *call)
{
    nb_lock(&pool.lock);
    while (pool.n_threads < call->vacancies && nb_thread_start("nb-cpu", serve, NULL))
        pool.n_threads++;
    g_queue_push_tail_link(&pool.calls, &call->link);
    atomic_fetch_add(&pool.n_posted, 1);
    wake(pool.n_spinning == 0);
    pthread_mutex_unlock(&pool.lock);
}

static void wait_for_helpers(Call *call)
{
    guint n_helpers;

    while ((n_helpers = atomic_load(&call->n_helpers)) > 0 &&
           nb_spin(&call->n_helpers, n_helpers, SPIN_SECONDS))
        continue;
    nb_lock(&pool.lock);
    if (call->vacancies > 0)
        g_queue_unlink(&pool.calls, &call->link);
    while (atomic_load(&call->n_helpers) > 0)
        pthread_cond_wait(&call->alone, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void nb_pool_run(NbJob *job, NbRange range, guint n_threads)
{
    const double seconds = nb_range_work(job->work, range);
    /* Other streams' own threads are already at work on some of the cores. */
    const guint n_others = atomic_fetch_add(&pool.n_callers, 1);
    const guint n_free = n_threads > n_others ? n_threads - n_others : 1;
    const double n_useful =
        MIN(seconds / LEAST_SECONDS_PER_THREAD, (double)range.count / job->least_chunk);
    Call call = {
        .link = {&call, NULL, NULL},
        .job = job,
        .next = range.first,
        .end = range.first + range.count,
        .n_threads = (guint)CLAMP(n_useful, 1, n_free),
        .most_chunk = (guint)(range.count * MIN(MOST_CHUNK_SECONDS / seconds, 1)),
        .alone = PTHREAD_COND_INITIALIZER,
    };

    if (call.n_threads == 1) {
        job->run_on_cpu(job, range.first, range.count);
    } else {
        call.vacancies = call.n_threads - 1;
        post(&call);
        work(&call);
        wait_for_helpers(&call);
    }
    pthread_cond_destroy(&call.alone);
    atomic_fetch_sub(&pool.n_callers, 1);
}
