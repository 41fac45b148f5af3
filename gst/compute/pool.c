/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The process's CPU threads: each caller works on its own items, and idle threads come to help.
 *
 * A frame is over in about the time that sixteen threads need to pass one lock around, so joining
 * and leaving take none; the lock is only for sleeping. */
#include "compute/pool.h"

#include "kernels/cpu.h"

/* A thread is only worth waking for this much work. */
#define LEAST_SECONDS_PER_THREAD 25e-6
/* A helper stays awake for the next frame: for a part of the time that it worked, within limits. */
#define SPIN_PART 0.25
#define SPIN_SECONDS 150e-6
#define MOST_SPIN_SECONDS 1e-3
/* Waking is slow for the waker too, so each thread that joins passes it on. */
#define WAKES_PER_THREAD 3
#define N_CALLS 64 /* Further callers work alone. */

/* A claim is at most this long, so that a thread that loses its core holds up little. */
#define MOST_CHUNK_SECONDS 5e-3
/* Of the items, as one claim for each thread; less if some will come late from their sleep. */
#define LONG_PART 0.85
#define LONG_PART_IF_ASLEEP 0.5

/* A range that several threads claim from: whole items up to `first_sliced`, and then slices. */
typedef struct Claims {
    NbLoop *loop;
    gsize n_threads, most_chunk;
    gsize long_chunk, first_short, first_sliced, end;
    _Alignas(NB_CACHE_LINE) atomic_size_t next;
} Claims;

/* Never freed, so that any helper may look in at any time. It counts itself inside before it asks
 * for a vacancy, so a caller that closes the vacancies and then finds nobody inside is alone. */
typedef struct Call {
    Claims claims;
    _Alignas(NB_CACHE_LINE) atomic_int vacancies;
    atomic_uint n_inside;
    atomic_bool caller_sleeps;
} Call;

static struct {
    Call calls[N_CALLS];
    _Alignas(NB_CACHE_LINE) atomic_uint n_posted;
    _Atomic guint64 taken;                        /* A bit for each of `calls`. */
    _Alignas(NB_CACHE_LINE) atomic_int n_looking; /* Helpers that are awake and have no call. */
    _Alignas(NB_CACHE_LINE) atomic_int n_asleep;
    atomic_uint n_callers, n_threads, n_wanted;
    pthread_mutex_t lock;
    pthread_cond_t wake, left;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .wake = PTHREAD_COND_INITIALIZER,
          .left = PTHREAD_COND_INITIALIZER};

/* Long claims come first, which read memory in order, then ever shorter ones, so that all threads
 * finish together. `all_awake` says that none of them has to be woken first. */
static void claims_init(Claims *claims, NbLoop *loop, NbRange range, double seconds,
                        guint n_threads, gboolean all_awake)
{
    const gsize most_chunk = (gsize)(range.count * MIN(MOST_CHUNK_SECONDS / seconds, 1));
    const double long_part = all_awake ? LONG_PART : LONG_PART_IF_ASLEEP;
    const gsize long_chunk = MIN((gsize)(long_part * range.count / n_threads), most_chunk);
    const gsize n_short = range.count - long_chunk * n_threads;
    const gsize n_sliced = loop->n_slices > 1 ? MIN(n_threads, n_short) : 0;
    const gsize end = (gsize)range.first + range.count;

    *claims = (Claims){
        .loop = loop,
        .n_threads = n_threads,
        .most_chunk = most_chunk,
        .long_chunk = long_chunk,
        .first_short = end - n_short,
        .first_sliced = end - n_sliced,
        .end = end - n_sliced + n_sliced * loop->n_slices,
        .next = range.first,
    };
}

static gsize chunk_size(const Claims *claims, gsize first)
{
    gsize fair = claims->long_chunk;

    if (first >= claims->first_sliced)
        return 1;
    if (first >= claims->first_short)
        fair = MIN((claims->first_sliced - first) / (2 * claims->n_threads), claims->most_chunk);
    return MAX(fair, claims->loop->least_chunk);
}

static void run_claim(const Claims *claims, gsize first, gsize end)
{
    NbLoop *loop = claims->loop;

    if (first < claims->first_sliced)
        loop->run(loop, first, MIN(end, claims->first_sliced) - first);
    for (gsize i = MAX(first, claims->first_sliced); i < MIN(end, claims->end); i++) {
        const gsize slice = i - claims->first_sliced;

        loop->run_slice(loop, claims->first_sliced + slice / loop->n_slices,
                        slice % loop->n_slices);
    }
}

/* Returns when nothing is left to claim; other threads may still be at their last claims. */
static void claim_all(Claims *claims)
{
    for (gsize first; (first = atomic_load(&claims->next)) < claims->end;) {
        const gsize count = chunk_size(claims, first);

        first = atomic_fetch_add(&claims->next, count);
        run_claim(claims, first, first + count);
    }
}

/* How many sleeping threads could fill vacancies that those who are looking will not. */
static int count_missed(void)
{
    const int n_asleep = atomic_load(&pool.n_asleep);
    int n_missed;

    if (n_asleep == 0)
        return 0;
    n_missed = -atomic_load(&pool.n_looking);
    for (guint64 taken = atomic_load(&pool.taken); taken; taken &= taken - 1) {
        const int vacancies = atomic_load(&pool.calls[__builtin_ctzll(taken)].vacancies);

        n_missed += MAX(vacancies, 0);
    }
    return MIN(n_missed, n_asleep);
}

static void wake(void)
{
    const int n_missed = count_missed(), n = MIN(n_missed, WAKES_PER_THREAD);

    if (n <= 0)
        return;
    /* A thread that has counted itself asleep is so once it lets go of the lock. */
    nb_lock(&pool.lock);
    pthread_mutex_unlock(&pool.lock);
    for (int i = 0; i < n; i++)
        pthread_cond_signal(&pool.wake);
}

static gboolean help(Call *call)
{
    gboolean joined;

    if (atomic_load(&call->vacancies) <= 0)
        return FALSE;
    atomic_fetch_add(&call->n_inside, 1);
    joined = atomic_fetch_sub(&call->vacancies, 1) > 0;
    if (joined) {
        atomic_fetch_sub(&pool.n_looking, 1);
        wake();
        claim_all(&call->claims);
        atomic_fetch_add(&pool.n_looking, 1);
    }
    if (atomic_fetch_sub(&call->n_inside, 1) == 1 && atomic_load(&call->caller_sleeps)) {
        nb_lock(&pool.lock);
        pthread_cond_broadcast(&pool.left);
        pthread_mutex_unlock(&pool.lock);
    }
    return joined;
}

static void sleep_until_posted(guint seen)
{
    nb_lock(&pool.lock);
    atomic_fetch_add(&pool.n_asleep, 1);
    atomic_fetch_sub(&pool.n_looking, 1);
    if (atomic_load(&pool.n_posted) == seen)
        pthread_cond_wait(&pool.wake, &pool.lock);
    atomic_fetch_add(&pool.n_looking, 1);
    atomic_fetch_sub(&pool.n_asleep, 1);
    pthread_mutex_unlock(&pool.lock);
}

static void *serve(void *unused)
{
    double bedtime = nb_now() + SPIN_SECONDS;

    atomic_fetch_add(&pool.n_looking, 1);
    for (;;) {
        const guint seen = atomic_load(&pool.n_posted);

        for (guint64 taken = atomic_load(&pool.taken); taken; taken &= taken - 1) {
            const double came = nb_now();

            if (help(&pool.calls[__builtin_ctzll(taken)])) {
                const double left = nb_now();

                bedtime = left + CLAMP(SPIN_PART * (left - came), SPIN_SECONDS, MOST_SPIN_SECONDS);
            }
        }
        if (nb_now() > bedtime || !nb_spin(&pool.n_posted, seen, bedtime - nb_now())) {
            sleep_until_posted(seen);
            bedtime = nb_now() + SPIN_SECONDS;
        }
    }
    return NULL;
}

static void start_threads(guint n)
{
    if (atomic_load(&pool.n_threads) >= n)
        return;
    nb_lock(&pool.lock);
    while (atomic_load(&pool.n_threads) < n && nb_thread_start("nb-cpu", serve, NULL))
        atomic_fetch_add(&pool.n_threads, 1);
    pthread_mutex_unlock(&pool.lock);
}

/* NULL if all are taken. */
static Call *take_call(void)
{
    guint64 taken = atomic_load(&pool.taken);

    while (~taken && !atomic_compare_exchange_weak(&pool.taken, &taken, taken | (taken + 1)))
        continue;
    return ~taken ? &pool.calls[__builtin_ctzll(~taken)] : NULL;
}

static void close_call(Call *call)
{
    guint n_inside;

    atomic_store(&call->vacancies, 0);
    while ((n_inside = atomic_load(&call->n_inside)) > 0 &&
           nb_spin(&call->n_inside, n_inside, SPIN_SECONDS))
        continue;
    if (n_inside > 0) {
        nb_lock(&pool.lock);
        atomic_store(&call->caller_sleeps, TRUE);
        while (atomic_load(&call->n_inside) > 0)
            pthread_cond_wait(&pool.left, &pool.lock);
        atomic_store(&call->caller_sleeps, FALSE);
        pthread_mutex_unlock(&pool.lock);
    }
    atomic_fetch_and(&pool.taken, ~((guint64)1 << (call - pool.calls)));
}

static void run_together(Call *call, NbLoop *loop, NbRange range, double seconds, guint n_threads)
{
    claims_init(&call->claims, loop, range, seconds, n_threads,
                atomic_load(&pool.n_looking) >= (int)n_threads - 1);
    atomic_store(&call->vacancies, (int)n_threads - 1);
    atomic_fetch_add(&pool.n_posted, 1);
    /* Otherwise a helper does the waking, and saves the caller the system call. */
    if (atomic_load(&pool.n_looking) == 0)
        wake();
    claim_all(&call->claims);
    close_call(call);
}

/* A loop whose items are equal parts of another's. */
typedef struct PartLoop {
    NbLoop base;
    NbLoop *whole;
    NbRange range;
    guint n_parts;
} PartLoop;

static guint part_start(const PartLoop *loop, guint part)
{
    const double *work = loop->whole->work;
    const guint first = loop->range.first, end = first + loop->range.count;
    const double before = work[first] + (work[end] - work[first]) * part / loop->n_parts;
    guint item = first;

    while (item < end && (part == loop->n_parts || work[item] + work[item + 1] < 2 * before))
        item++;
    return item;
}

static void run_parts(NbLoop *base, guint first, guint count)
{
    const PartLoop *loop = (const PartLoop *)base;
    const guint start = part_start(loop, first), end = part_start(loop, first + count);

    if (end > start)
        loop->whole->run(loop->whole, start, end - start);
}

void nb_pool_run(NbLoop *loop, NbRange range, double seconds, guint n_threads, guint n_cores)
{
    const guint room = MAX(n_cores, n_threads);
    /* Other streams' own threads are already at work on some of the cores. */
    const guint n_others = atomic_fetch_add(&pool.n_callers, 1);
    const guint n_free = room > n_others ? MIN(n_threads, room - n_others) : 1;
    const double n_useful =
        MIN(seconds / LEAST_SECONDS_PER_THREAD, (double)range.count / loop->least_chunk);
    const guint n_used = (guint)CLAMP(n_useful, 1, n_free);
    Call *call = n_used > 1 ? take_call() : NULL;

    if (call) {
        const guint n_wanted = atomic_fetch_add(&pool.n_wanted, n_used - 1) + n_used - 1;
        PartLoop parts = {{.run = run_parts, .least_chunk = 1}, loop, range, n_used};

        start_threads(MIN(n_wanted, room - 1));
        if (loop->work)
            run_together(call, &parts.base, (NbRange){0, n_used}, seconds, n_used);
        else
            run_together(call, loop, range, seconds, n_used);
        atomic_fetch_sub(&pool.n_wanted, n_used - 1);
    } else {
        loop->run(loop, range.first, range.count);
    }
    atomic_fetch_sub(&pool.n_callers, 1);
}

typedef struct ItemLoop {
    NbLoop base;
    NbItemFunc func;
    gpointer data;
} ItemLoop;

static void run_items(NbLoop *base, guint first, guint count)
{
    const ItemLoop *loop = (const ItemLoop *)base;

    for (guint item = first; item < first + count; item++)
        loop->func(item, loop->data);
}

void nb_parallel_for(gsize n_items, guint n_threads, NbItemFunc func, gpointer data)
{
    ItemLoop loop = {{.run = run_items, .least_chunk = 1}, func, data};

    nb_pool_run(&loop.base, (NbRange){0, n_items}, (double)n_items, n_threads, n_threads);
}
