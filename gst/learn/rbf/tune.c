/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a swarm generation by generation, handing each fit to whichever worker is free. */
#include "learn/rbf/tune.h"

#include "learn/rbf/swarm.h"

#include <math.h>

/* How far the bounds lie from the settings that were chosen from the data. */
#define COST_REACH 32
#define GAMMA_REACH 16
/* Past this gamma * spread, every sample is alone. */
#define MOST_SCALED_GAMMA 32
/* The soft score only breaks ties. */
#define SOFT_WEIGHT 1e-6
#define DEFAULT_PATIENCE_SECONDS 120
#define PATIENCE_A_FIT 100
#define SAVE_SECONDS 1
#define LEAST_NAP_MICROSECONDS 100
#define MOST_NAP_MICROSECONDS 20000

typedef struct WorkerState {
    NbWorker *worker;   /* NULL once dismissed. */
    NbAttempt *attempt; /* What it is at, or NULL. */
    double since;
} WorkerState;

typedef struct Tuner {
    NbRbfFit *fit;
    const NbTuneParams *params;
    NbSearch *search;
    NbSamples *samples;
    NbScorerParams scoring;
    char *fingerprint;
    GTimer *timer;
    GArray *states; /* WorkerState, in step with search->workers */
    GQueue waiting; /* NbAttempt */
    double slowest, saved_at;
    gboolean has_cpu;
} Tuner;

/* A device of this process, with a thread for each fit. Its solver keeps the deadlines. */
typedef struct DeviceWorker {
    NbWorker base;
    const Tuner *tuner;
    const NbDeviceInfo *device;
    NbScorer *scorer;
    NbRbfSettings settings;
    NbFitOutcome outcome;
    GThread *thread;
    atomic_bool done;
} DeviceWorker;

NbFitOutcome nb_worker_score(NbScorer **scorer, const NbDeviceInfo *device,
                             const NbSamples *samples, const NbScorerParams *params,
                             NbRbfSettings settings)
{
    g_autoptr(GError) error = NULL;
    NbFitOutcome outcome = {0};

    if (!*scorer)
        *scorer = nb_scorer_new(device, samples, params, &error);
    if (!*scorer || !nb_scorer_score(*scorer, settings, &outcome.score, &error))
        g_strlcpy(outcome.failure, error->message, sizeof outcome.failure);
    return outcome;
}

static gpointer score_on_device(gpointer data)
{
    DeviceWorker *worker = data;

    worker->outcome = nb_worker_score(&worker->scorer, worker->device, worker->tuner->samples,
                                      &worker->tuner->scoring, worker->settings);
    atomic_store(&worker->done, TRUE);
    return NULL;
}

static void give(NbWorker *base, NbRbfSettings settings)
{
    DeviceWorker *worker = (DeviceWorker *)base;

    worker->settings = settings;
    worker->thread = g_thread_new("nb-tune", score_on_device, worker);
}

static gboolean take(NbWorker *base, NbFitOutcome *outcome)
{
    DeviceWorker *worker = (DeviceWorker *)base;

    if (!atomic_exchange(&worker->done, FALSE))
        return FALSE;
    g_clear_pointer(&worker->thread, g_thread_join);
    *outcome = worker->outcome;
    return TRUE;
}

static void dismiss(NbWorker *base, gboolean busy)
{
    DeviceWorker *worker = (DeviceWorker *)base;

    g_clear_pointer(&worker->thread, g_thread_join);
    g_clear_pointer(&worker->scorer, nb_scorer_free);
    g_free(worker);
}

static double now(const Tuner *tuner)
{
    return g_timer_elapsed(tuner->timer, NULL);
}

static void tuner_clear(Tuner *tuner)
{
    for (guint i = 0; i < tuner->states->len; i++) {
        const WorkerState *state = &g_array_index(tuner->states, WorkerState, i);

        if (state->worker)
            state->worker->dismiss(state->worker, state->attempt != NULL);
    }
    g_array_unref(tuner->states);
    g_queue_clear(&tuner->waiting);
    g_timer_destroy(tuner->timer);
    g_clear_pointer(&tuner->samples, nb_samples_free);
    g_clear_pointer(&tuner->search, nb_search_free);
    g_free(tuner->fingerprint);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tuner, tuner_clear)

static void add_worker(Tuner *tuner, NbWorker *worker)
{
    NbWorkerReport report = {0};

    g_strlcpy(report.name, worker->name, sizeof report.name);
    g_array_append_val(tuner->search->workers, report);
    g_array_append_vals(tuner->states, &(WorkerState){.worker = worker}, 1);
}

static void add_device(Tuner *tuner, const NbDeviceInfo *device)
{
    DeviceWorker *worker = g_new(DeviceWorker, 1);

    *worker = (DeviceWorker){{"", FALSE, give, take, dismiss}, tuner, .device = device};
    g_strlcpy(worker->base.name, device->name, sizeof worker->base.name);
    tuner->has_cpu |= !device->thread;
    add_worker(tuner, &worker->base);
}

static void add_workers(Tuner *tuner)
{
    const GPtrArray *devices = tuner->fit->devices;
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    for (guint d = 0; d < devices->len && (d == 0 || !tuner->params->recruit); d++)
        add_device(tuner, devices->pdata[d]);
    if (tuner->params->recruit)
        tuner->params->recruit(others, tuner->fit, tuner->samples, &tuner->scoring);
    for (guint i = 0; i < others->len; i++)
        add_worker(tuner, others->pdata[i]);
}

/* Its fit goes to another, and the model will not be fitted on it either. */
static void drop_worker(Tuner *tuner, guint index, const char *why, gboolean busy)
{
    WorkerState *state = &g_array_index(tuner->states, WorkerState, index);
    NbWorkerReport *report = &g_array_index(tuner->search->workers, NbWorkerReport, index);
    GPtrArray *devices = tuner->fit->devices;

    nb_rbf_fit_notice(tuner->fit, "going on without %s: %s", report->name, why);
    report->lost = TRUE;
    for (guint d = devices->len; d-- > 0;) {
        if (g_str_equal(((const NbDeviceInfo *)devices->pdata[d])->name, report->name))
            g_ptr_array_remove_index(devices, d);
    }
    g_queue_push_head(&tuner->waiting, state->attempt);
    state->worker->dismiss(state->worker, busy);
    *state = (WorkerState){0};
}

static double value_of(const NbAttempt *attempt)
{
    return attempt->score.accuracy + SOFT_WEIGHT * attempt->score.soft;
}

/* Of equals the first is best, whichever was done first. */
static void count_done(NbSearch *search, const NbAttempt *attempt)
{
    const NbAttempt *best = search->best;

    search->n_done++;
    if (!best || value_of(attempt) > value_of(best) ||
        (value_of(attempt) == value_of(best) && attempt < best))
        search->best = attempt;
}

static void report_progress(const Tuner *tuner, gboolean generation_over)
{
    tuner->search->seconds = now(tuner);
    if (tuner->params->progress)
        tuner->params->progress(tuner->search, generation_over, tuner->params->data);
}

/* Returns whether the worker's fit is over, one way or another. */
static gboolean collect(Tuner *tuner, guint index)
{
    const double asked = tuner->params->patience_seconds;
    const double patience =
        (asked ? asked : DEFAULT_PATIENCE_SECONDS) + PATIENCE_A_FIT * tuner->slowest;
    WorkerState *state = &g_array_index(tuner->states, WorkerState, index);
    const double seconds = now(tuner) - state->since;
    NbFitOutcome outcome;

    if (!state->worker->take(state->worker, &outcome)) {
        /* Until one fit is done, nothing says how long one may take. */
        if (!state->worker->remote || tuner->slowest == 0 || seconds < patience)
            return FALSE;
        drop_worker(tuner, index, "it does not answer", TRUE);
    } else if (outcome.failure[0]) {
        drop_worker(tuner, index, outcome.failure, FALSE);
    } else {
        tuner->slowest = MAX(tuner->slowest, seconds);
        state->attempt->score = outcome.score;
        state->attempt->done = TRUE;
        count_done(tuner->search, g_steal_pointer(&state->attempt));
        g_array_index(tuner->search->workers, NbWorkerReport, index).n_fits++;
        report_progress(tuner, FALSE);
    }
    return TRUE;
}

static gboolean is_interrupted(const Tuner *tuner)
{
    return tuner->params->interrupted && tuner->params->interrupted();
}

/* Collects and hands out fits. Returns how many are under way. */
static guint make_round(Tuner *tuner, gboolean *any_over)
{
    guint n_busy = 0;

    for (guint i = 0; i < tuner->states->len; i++) {
        if (g_array_index(tuner->states, WorkerState, i).attempt)
            *any_over |= collect(tuner, i);
    }
    for (guint i = 0; i < tuner->states->len; i++) {
        WorkerState *state = &g_array_index(tuner->states, WorkerState, i);

        if (state->worker && !state->attempt && tuner->waiting.length && !is_interrupted(tuner)) {
            state->attempt = g_queue_pop_head(&tuner->waiting);
            state->since = now(tuner);
            state->worker->give(state->worker, state->attempt->settings);
        }
        n_busy += state->attempt != NULL;
    }
    return n_busy;
}

static gboolean save(Tuner *tuner, GError **error)
{
    tuner->saved_at = now(tuner);
    return !tuner->params->checkpoint ||
           nb_checkpoint_save(tuner->search, tuner->fingerprint, tuner->params->checkpoint, error);
}

/* A checkpoint that cannot be written for a while is no reason to drop the search. */
static void save_or_warn(Tuner *tuner)
{
    g_autoptr(GError) error = NULL;

    if (!save(tuner, &error))
        nb_rbf_fit_notice(tuner->fit, "%s", error->message);
}

/* MPI cannot wake a thread, so this naps, for about a hundredth of the time since the last news. */
static gboolean score_waiting(Tuner *tuner, GError **error)
{
    for (double news = now(tuner);;) {
        gboolean any_over = FALSE;
        const guint n_busy = make_round(tuner, &any_over);

        news = any_over ? now(tuner) : news;
        if (any_over && now(tuner) - tuner->saved_at >= SAVE_SECONDS)
            save_or_warn(tuner);
        if (n_busy > 0) {
            const double nap = (now(tuner) - news) * G_USEC_PER_SEC / 100;

            g_usleep((gulong)CLAMP(nap, LEAST_NAP_MICROSECONDS, MOST_NAP_MICROSECONDS));
        } else if (tuner->waiting.length == 0 || is_interrupted(tuner)) {
            return TRUE;
        } else if (tuner->has_cpu ||
                   nb_scorer_share(nb_cpu_device(), tuner->samples, &tuner->scoring, NULL) < 1) {
            return nb_fail(error, NB_ERROR_DEVICE, "no device is left that can hold the search");
        } else {
            add_device(tuner, nb_cpu_device());
        }
    }
}

static double between(double least, double most, double part)
{
    return least * pow(most / least, part);
}

static double part_of(double least, double most, double value)
{
    return most > least ? log(value / least) / log(most / least) : 0;
}

static gboolean run_swarm(Tuner *tuner, GError **error)
{
    NbSearch *search = tuner->search;
    const NbRbfSettings least = search->least, most = search->most, first = tuner->fit->settings;
    const double start[] = {part_of(least.cost, most.cost, first.cost),
                            part_of(least.gamma, most.gamma, first.gamma)};
    g_autoptr(NbSwarm) swarm = nb_swarm_new(search->n_particles, start, tuner->fit->params->seed);
    g_autofree double *values = g_new(double, search->n_particles);

    for (gsize generation = 0; generation < search->n_generations; generation++) {
        NbAttempt *attempts = search->attempts + generation * search->n_particles;
        guint n_new;

        for (guint i = 0; i < search->n_particles; i++) {
            const double *position = nb_swarm_position(swarm, i);

            attempts[i].settings = (NbRbfSettings){between(least.cost, most.cost, position[0]),
                                                   between(least.gamma, most.gamma, position[1])};
            search->n_resumed += attempts[i].done;
            if (attempts[i].done)
                count_done(search, &attempts[i]);
            else
                g_queue_push_tail(&tuner->waiting, &attempts[i]);
        }
        n_new = tuner->waiting.length;
        if (!score_waiting(tuner, error))
            return FALSE;
        if (tuner->waiting.length > 0)
            break;
        for (guint i = 0; i < search->n_particles; i++)
            values[i] = value_of(&attempts[i]);
        nb_swarm_advance(swarm, values);
        if (n_new > 0)
            report_progress(tuner, TRUE);
    }
    return TRUE;
}

static void set_bounds(NbSearch *search, const NbRbfFit *fit)
{
    const NbRbfSettings centre = fit->settings, asked = fit->asked->settings;
    const double ceiling = fmax(MOST_SCALED_GAMMA / fit->samples->spread, 2 * centre.gamma);

    search->least = search->most = centre;
    if (!asked.cost) {
        search->least.cost /= COST_REACH;
        search->most.cost *= COST_REACH;
    }
    if (!asked.gamma) {
        search->least.gamma /= GAMMA_REACH;
        search->most.gamma = fmin(centre.gamma * GAMMA_REACH, ceiling);
    }
}

/* Draws as many samples as every device that answers can hold. */
static gboolean draw_samples(Tuner *tuner, GError **error)
{
    const NbRbfFit *fit = tuner->fit;
    const guint asked = MIN(tuner->params->n_folds, fit->samples->n_folds);
    double share = 1;

    tuner->search->n_folds = asked ? asked : nb_samples_folds_to_score(fit->samples);
    if (tuner->search->n_folds == 0)
        return nb_fail(error, NB_ERROR_INVALID, "there are too few samples to hold any out");
    tuner->scoring = (NbScorerParams){fit->solver, tuner->search->n_folds, fit->budget,
                                      fit->params->seed, tuner->search->most.gamma};
    for (guint d = 0; d < fit->devices->len; d++) {
        const double own =
            nb_scorer_share(fit->devices->pdata[d], fit->samples, &tuner->scoring, NULL);

        share = own > 0 ? fmin(share, own) : share;
    }
    tuner->samples = nb_rbf_fit_draw(fit, share, "the search");
    return TRUE;
}

static gboolean start_attempts(Tuner *tuner, GError **error)
{
    const NbTuneParams *params = tuner->params;
    NbSearch *search = tuner->search;

    search->n_particles = params->n_particles;
    search->n_generations = params->n_generations;
    tuner->fingerprint = nb_checkpoint_fingerprint(tuner->fit, tuner->samples, search);
    if (params->resume)
        return nb_checkpoint_load(search, tuner->fingerprint, params->checkpoint, error);
    search->n_particles = params->n_particles ? params->n_particles : NB_DEFAULT_PARTICLES;
    search->n_generations = params->n_generations ? params->n_generations : NB_DEFAULT_GENERATIONS;
    if (search->n_generations > NB_MAX_FITS / search->n_particles)
        return nb_fail(error, NB_ERROR_USAGE, "the limit is %d fits a search", NB_MAX_FITS);
    search->attempts = g_new0(NbAttempt, nb_search_size(search));
    return save(tuner, error);
}

NbSearch *nb_tune(NbRbfFit *fit, const NbTuneParams *params, GError **error)
{
    g_auto(Tuner) tuner = {
        .fit = fit,
        .params = params,
        .search = g_new0(NbSearch, 1),
        .timer = g_timer_new(),
        .states = g_array_new(FALSE, FALSE, sizeof(WorkerState)),
    };
    gboolean finished;

    tuner.search->workers = g_array_new(FALSE, FALSE, sizeof(NbWorkerReport));
    set_bounds(tuner.search, fit);
    if (!draw_samples(&tuner, error) || !start_attempts(&tuner, error))
        return NULL;
    add_workers(&tuner);
    finished = run_swarm(&tuner, error);
    save_or_warn(&tuner);
    if (!finished)
        return NULL;
    if (tuner.search->best)
        fit->settings = tuner.search->best->settings;
    return g_steal_pointer(&tuner.search);
}
