/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns each device's timing, and whether it helps at all. */
#include "compute/learner.h"

#include <math.h>

#define FIRST_SHARE 0.125 /* For a device that has never been timed. */
#define SMOOTHING 0.25
#define MOST_SURPRISE 2.0 /* One job's time counts as at most this many times the expected. */
#define FAR_APART 0.25    /* Two amounts of work this different tell latency from rate. */
#define MOST_LATENCY 0.8  /* Of a device's time. */
#define MOST_CLAIM_SECONDS 0.025 /* The CPU can still take over the rest of a longer span. */
/* In a longer job, a device that finishes early takes over from one that is late. */
#define LONG_JOB_SECONDS 3e-3

#define PEAK_DECAY 0.99 /* With each job. */
#define LIGHT_JOB 0.6   /* Of the peak. */

#define SETTLING_JOBS 10
#define FIRST_BACK_OFF 16
#define MOST_BACK_OFF 512
#define TRIAL_BUDGET 0.01 /* Of a stream's time, for each device. */
#define LEAST_GAIN 0.97   /* A device earns its place by making jobs this much shorter. */
#define HOPELESS 1.25     /* A trial ends early if no job of it is under this. */
/* No trial without a device, if the model says it would be this slow. */
#define INDISPENSABLE 3.0
/* In jobs. A trial that seems to have cost more met a stall of the whole process. */
#define MOST_TRIAL_COST 100

static double rate_of(const NbDeviceTiming *timing)
{
    return timing->work / (timing->seconds - timing->latency);
}

static double predict(const NbDeviceTiming *timing, double work)
{
    return timing->latency + work / rate_of(timing);
}

static guint active_devices(const NbLearner *learner)
{
    guint devices = 0;

    for (guint device = 0; device < NB_MAX_DEVICES; device++)
        devices |= (guint)!learner->timings[device].sidelined << device;
    return devices & learner->present;
}

#define FOR_EACH_DEVICE(device, devices)                                                           \
    for (guint device = 0; (devices) >> device; device++)                                          \
        if ((devices) >> device & 1)

/* When the devices would all finish `work`; one that could not even start by then drops out. */
static double common_finish(const NbLearner *learner, guint devices, double work)
{
    for (;;) {
        double rates = 0, lost = 0, finish;
        guint in_time = 0;

        FOR_EACH_DEVICE (device, devices) {
            rates += rate_of(&learner->timings[device]);
            lost += rate_of(&learner->timings[device]) * learner->timings[device].latency;
        }
        finish = (work + lost) / rates;
        FOR_EACH_DEVICE (device, devices)
            in_time |= (guint)(learner->timings[device].latency <= finish) << device;
        if (in_time == devices || !in_time)
            return finish;
        devices = in_time;
    }
}

/* Adds `n` items of `size` to counts[device], so that the last device finishes soonest. */
static double allot(const NbLearner *learner, guint devices, guint n, double size, double *counts)
{
    double finish = common_finish(learner, devices, n * size);

    FOR_EACH_DEVICE (device, devices) {
        const NbDeviceTiming *timing = &learner->timings[device];
        const guint whole = (guint)CLAMP((finish - timing->latency) * rate_of(timing) / size, 0, n);

        counts[device] += whole;
        n -= whole;
    }
    for (; n > 0; n--) {
        double soonest = INFINITY;
        guint chosen = 0;

        FOR_EACH_DEVICE (device, devices) {
            const double time = predict(&learner->timings[device], (counts[device] + 1) * size);

            if (time < soonest) {
                soonest = time;
                chosen = device;
            }
        }
        counts[chosen]++;
        finish = MAX(finish, soonest);
    }
    return finish;
}

static guint timed(const NbLearner *learner, guint devices)
{
    guint known = 0;

    FOR_EACH_DEVICE (device, devices)
        known |= (guint)(learner->timings[device].n_timed > 0) << device;
    return known;
}

/* The devices that a trial of this one would run on; none if the trial cannot pay. */
static guint choose_trial(const NbLearner *learner, guint device, double work)
{
    const guint devices = active_devices(learner);
    const double finish = common_finish(learner, devices, work);
    guint others = devices ^ 1U << device;

    if (learner->timings[device].sidelined)
        return others;
    /* In a short job, a device's time for a small share may be nearly all latency, which the model
     * then takes for slowness. Only the whole job tells. */
    if (device == 0 && finish < LONG_JOB_SECONDS) {
        FOR_EACH_DEVICE (other, learner->present & ~1U)
            others |= (guint)(learner->timings[other].seconds < HOPELESS * finish) << other;
        return others;
    }
    return others && common_finish(learner, others, work) <= INDISPENSABLE * finish ? others : 0;
}

static void start_trial_if_due(NbLearner *learner, double work)
{
    const guint devices = active_devices(learner);

    if (learner->usual.n_jobs < NB_COMPARED_JOBS || timed(learner, devices) != devices)
        return;
    /* From the last, so that OpenCL devices are put to the test before the CPU is. */
    for (guint device = NB_MAX_DEVICES; device-- > 0 && !learner->trying;) {
        if (learner->present >> device & 1 &&
            learner->n_jobs >= learner->timings[device].next_trial)
            learner->trying = choose_trial(learner, device, work);
        learner->tried = device;
    }
    learner->trial.n_jobs = 0;
    /* What was known of a sidelined device is stale: its next time replaces it. */
    FOR_EACH_DEVICE (device, learner->trying & ~devices)
        learner->timings[device].n_timed = MIN(learner->timings[device].n_timed, 1);
}

static void notice_devices(NbLearner *learner, const NbSplit *split)
{
    guint present = 0;

    for (guint device = 0; device < split->n_devices; device++)
        present |= (guint)split->assignments[device].present << device;
    if (present == learner->present)
        return;
    learner->present = present;
    learner->trying = 0;
    learner->usual.n_jobs = 0;
    FOR_EACH_DEVICE (device, present) {
        NbDeviceTiming *timing = &learner->timings[device];

        timing->sidelined = FALSE;
        timing->back_off = FIRST_BACK_OFF;
        timing->next_trial = learner->n_jobs + (device == 0 ? 4 * SETTLING_JOBS : SETTLING_JOBS);
    }
}

double nb_learner_split(NbLearner *learner, NbSplit *split)
{
    const double work = split->work[split->n_items];
    double counts[NB_MAX_DEVICES] = {0}, finish = 0;
    guint devices, known, left = split->n_items;

    notice_devices(learner, split);
    learner->peak_work = MAX(learner->peak_work * PEAK_DECAY, work);
    learner->is_light = work < LIGHT_JOB * learner->peak_work;
    if (!learner->trying && !learner->is_light)
        start_trial_if_due(learner, work);
    devices = learner->trying && !learner->is_light ? learner->trying : active_devices(learner);
    known = timed(learner, devices);

    FOR_EACH_DEVICE (device, devices & ~known & ~1U) {
        counts[device] = MIN(ceil(FIRST_SHARE * split->n_items), left);
        left -= (guint)counts[device];
    }
    if (known && (known & 1 || !(devices & 1)))
        finish = allot(learner, known, left, work / split->n_items, counts);
    else if (devices & 1)
        counts[0] = left;
    nb_split_by_shares(split, counts);
    /* Only work tells how fast a device is, even where the model or rounding would give it none. */
    nb_split_ensure_work(split, devices & (~known | ~active_devices(learner)));

    FOR_EACH_DEVICE (device, known) {
        NbAssignment *assignment = &split->assignments[device];

        if (device > 0 && finish > MOST_CLAIM_SECONDS)
            assignment->chunk =
                MAX(split->least_run,
                    (guint)ceil(assignment->span.count * MAX(MOST_CLAIM_SECONDS / finish, 0.125)));
        if (known == devices && assignment->span.count < split->n_items &&
            finish > LONG_JOB_SECONDS)
            assignment->speed = assignment->span.count / finish;
    }
    return known == devices ? finish : 0;
}

static void time_device(NbDeviceTiming *timing, gboolean has_latency, double work, double seconds)
{
    /* The first time includes warming up, so the second replaces it. */
    double weight = 1;

    if (timing->n_timed++ >= 2) {
        const double expected = predict(timing, work);

        seconds = CLAMP(seconds, expected / MOST_SURPRISE, expected * MOST_SURPRISE);
        weight = MAX(SMOOTHING, 1.0 / (timing->n_timed - 1));
        if (fabs(work - timing->work) > FAR_APART * MAX(work, timing->work)) {
            const double slope = (seconds - timing->seconds) / (work - timing->work);

            if (has_latency)
                timing->latency = (timing->latency + CLAMP(seconds - slope * work, 0, seconds)) / 2;
            weight = 1;
        }
    }
    timing->work += weight * (work - timing->work);
    timing->seconds += weight * (seconds - timing->seconds);
    timing->latency = MIN(timing->latency, MOST_LATENCY * timing->seconds);
}

static void record_add(NbRecentCosts *record, double cost)
{
    record->costs[record->n_jobs++ % NB_COMPARED_JOBS] = cost;
    if (record->n_jobs == 2 * NB_COMPARED_JOBS)
        record->n_jobs = NB_COMPARED_JOBS;
}

/* The second lowest: noise only ever adds time, and the lowest may be luck. */
static double record_cost(const NbRecentCosts *record)
{
    double lowest = INFINITY, second = INFINITY;

    for (guint i = 0; i < MIN(record->n_jobs, NB_COMPARED_JOBS); i++) {
        second = MIN(second, MAX(lowest, record->costs[i]));
        lowest = MIN(lowest, record->costs[i]);
    }
    return record->n_jobs < NB_COMPARED_JOBS ? lowest : second;
}

static double record_mean(const NbRecentCosts *record)
{
    const guint n = MIN(record->n_jobs, NB_COMPARED_JOBS);
    double total = 0;

    for (guint i = 0; i < n; i++)
        total += record->costs[i];
    return total / n;
}

/* Sets the device's next trial, after one that cost as much as `lost` usual jobs. */
static void back_off(NbLearner *learner, NbDeviceTiming *timing, double lost)
{
    timing->next_trial = learner->n_jobs + (guint64)MAX(timing->back_off, lost / TRIAL_BUDGET);
    timing->back_off = MIN(2 * timing->back_off, MOST_BACK_OFF);
}

static void judge_trial(NbLearner *learner)
{
    NbDeviceTiming *timing = &learner->timings[learner->tried];
    const double ratio = record_cost(&learner->trial) / record_cost(&learner->usual);
    const guint n_jobs = learner->trial.n_jobs;

    if (n_jobs < NB_COMPARED_JOBS && (n_jobs < 2 || ratio < HOPELESS))
        return;
    if (ratio < (learner->trying & ~active_devices(learner) ? LEAST_GAIN : 1)) {
        FOR_EACH_DEVICE (device, learner->present)
            learner->timings[device].sidelined = !(learner->trying >> device & 1);
        timing->back_off = FIRST_BACK_OFF;
        learner->usual = learner->trial;
        back_off(learner, timing, (1 / ratio - 1) * 2);
    } else {
        /* By the means, which include the first job's wait for a sleeping device. */
        const double lost =
            (record_mean(&learner->trial) / record_mean(&learner->usual) - 1) * n_jobs;

        learner->usual.n_jobs = 0;
        back_off(learner, timing, MAX((ratio - 1) * n_jobs, MIN(lost, MOST_TRIAL_COST)));
    }
    learner->trying = 0;
}

void nb_learner_observe(NbLearner *learner, const NbSplit *split, double seconds)
{
    FOR_EACH_DEVICE (device, learner->present) {
        const NbAssignment *assignment = &split->assignments[device];
        NbDeviceTiming *timing = &learner->timings[device];

        /* Its time is mostly latency, and says little of the rate. */
        if (learner->is_light && timing->n_timed >= 2)
            continue;
        if (assignment->work_done > 0) {
            time_device(timing, device > 0 || split->least_run > 1, assignment->work_done,
                        MAX(assignment->finished_at, 1e-9));
        } else if (assignment->work_given > 0) {
            /* It was so late that the CPU took over. */
            time_device(timing, FALSE, assignment->work_given, seconds);
        } else if (!learner->is_light && !learner->trying && !timing->sidelined &&
                   timing->n_timed > 0) {
            timing->sidelined = TRUE;
            back_off(learner, timing, 0);
        }
    }
    if (learner->is_light)
        return;
    learner->n_jobs++;
    record_add(learner->trying ? &learner->trial : &learner->usual,
               seconds / split->work[split->n_items]);
    if (learner->trying)
        judge_trial(learner);
}
