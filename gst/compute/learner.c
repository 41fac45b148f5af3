/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns each device's pace, and whether it helps at all. */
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

static double rate_of(const NbPace *pace)
{
    return pace->work / (pace->seconds - pace->latency);
}

static double predict(const NbPace *pace, double work)
{
    return pace->latency + work / rate_of(pace);
}

static guint playing(const NbLearner *learner)
{
    guint devices = 0;

    for (guint device = 0; device < NB_MAX_DEVICES; device++)
        devices |= (guint)!learner->paces[device].benched << device;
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
            rates += rate_of(&learner->paces[device]);
            lost += rate_of(&learner->paces[device]) * learner->paces[device].latency;
        }
        finish = (work + lost) / rates;
        FOR_EACH_DEVICE (device, devices)
            in_time |= (guint)(learner->paces[device].latency <= finish) << device;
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
        const NbPace *pace = &learner->paces[device];
        const guint whole = (guint)CLAMP((finish - pace->latency) * rate_of(pace) / size, 0, n);

        counts[device] += whole;
        n -= whole;
    }
    for (; n > 0; n--) {
        double soonest = INFINITY;
        guint chosen = 0;

        FOR_EACH_DEVICE (device, devices) {
            const double time = predict(&learner->paces[device], (counts[device] + 1) * size);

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
        known |= (guint)(learner->paces[device].n_timed > 0) << device;
    return known;
}

static void start_trial_if_due(NbLearner *learner, double work)
{
    const guint devices = playing(learner);

    if (learner->usual.n_jobs < NB_COMPARED_JOBS || timed(learner, devices) != devices)
        return;
    /* From the last, so that OpenCL devices are put to the test before the CPU is. */
    for (guint device = NB_MAX_DEVICES; device-- > 0;) {
        NbPace *pace = &learner->paces[device];
        const guint others = devices & ~(1U << device);

        if (!(learner->present >> device & 1) || learner->n_jobs < pace->next_trial || !others)
            continue;
        if (!pace->benched && common_finish(learner, others, work) >
                                  INDISPENSABLE * common_finish(learner, devices, work))
            continue;
        /* What was known of a benched device is stale: its next time replaces it. */
        pace->n_timed = pace->benched ? MIN(pace->n_timed, 1) : pace->n_timed;
        learner->trying = TRUE;
        learner->tried = device;
        learner->trial.n_jobs = 0;
        return;
    }
}

static void notice_devices(NbLearner *learner, const NbDeal *deal)
{
    guint present = 0;

    for (guint device = 0; device < deal->n_hands; device++)
        present |= (guint)deal->hands[device].present << device;
    if (present == learner->present)
        return;
    learner->present = present;
    learner->trying = FALSE;
    learner->usual.n_jobs = 0;
    FOR_EACH_DEVICE (device, present) {
        NbPace *pace = &learner->paces[device];

        pace->benched = FALSE;
        pace->back_off = FIRST_BACK_OFF;
        pace->next_trial = learner->n_jobs + (device == 0 ? 4 * SETTLING_JOBS : SETTLING_JOBS);
    }
}

double nb_learner_deal(NbLearner *learner, NbDeal *deal)
{
    const double work = deal->work[deal->n_items];
    double counts[NB_MAX_DEVICES] = {0}, finish = 0;
    guint devices, known, left = deal->n_items;

    notice_devices(learner, deal);
    if (!learner->trying)
        start_trial_if_due(learner, work);
    devices = playing(learner) ^ (learner->trying ? 1U << learner->tried : 0);
    known = timed(learner, devices);

    FOR_EACH_DEVICE (device, devices & ~known & ~1U) {
        counts[device] = MIN(ceil(FIRST_SHARE * deal->n_items), left);
        left -= (guint)counts[device];
    }
    if (known && (known & 1 || !(devices & 1)))
        finish = allot(learner, known, left, work / deal->n_items, counts);
    else if (devices & 1)
        counts[0] = left;
    nb_deal_by_shares(deal, counts);
    /* Only work tells how fast a device is, even where the model or rounding would give it none. */
    nb_deal_insist(deal, devices & (~known | (learner->trying ? 1U << learner->tried : 0)));

    FOR_EACH_DEVICE (device, known) {
        NbHand *hand = &deal->hands[device];

        if (device > 0 && finish > MOST_CLAIM_SECONDS)
            hand->chunk = (guint)ceil(hand->span.count * MAX(MOST_CLAIM_SECONDS / finish, 0.125));
        if (known == devices && hand->span.count < deal->n_items && finish > LONG_JOB_SECONDS)
            hand->pace = hand->span.count / finish;
    }
    return known == devices ? finish : 0;
}

static void time_device(NbPace *pace, gboolean has_latency, double work, double seconds)
{
    /* The first time includes warming up, so the second replaces it. */
    double weight = 1;

    if (pace->n_timed++ >= 2) {
        const double expected = predict(pace, work);

        seconds = CLAMP(seconds, expected / MOST_SURPRISE, expected * MOST_SURPRISE);
        weight = MAX(SMOOTHING, 1.0 / (pace->n_timed - 1));
        if (fabs(work - pace->work) > FAR_APART * MAX(work, pace->work)) {
            const double slope = (seconds - pace->seconds) / (work - pace->work);

            if (has_latency)
                pace->latency = (pace->latency + CLAMP(seconds - slope * work, 0, seconds)) / 2;
            weight = 1;
        }
    }
    pace->work += weight * (work - pace->work);
    pace->seconds += weight * (seconds - pace->seconds);
    pace->latency = MIN(pace->latency, MOST_LATENCY * pace->seconds);
}

static void record_add(NbRecord *record, double cost)
{
    record->costs[record->n_jobs++ % NB_COMPARED_JOBS] = cost;
    if (record->n_jobs == 2 * NB_COMPARED_JOBS)
        record->n_jobs = NB_COMPARED_JOBS;
}

/* The second lowest: noise only ever adds time, and the lowest may be luck. */
static double record_cost(const NbRecord *record)
{
    double lowest = INFINITY, second = INFINITY;

    for (guint i = 0; i < MIN(record->n_jobs, NB_COMPARED_JOBS); i++) {
        second = MIN(second, MAX(lowest, record->costs[i]));
        lowest = MIN(lowest, record->costs[i]);
    }
    return record->n_jobs < NB_COMPARED_JOBS ? lowest : second;
}

static double record_mean(const NbRecord *record)
{
    const guint n = MIN(record->n_jobs, NB_COMPARED_JOBS);
    double total = 0;

    for (guint i = 0; i < n; i++)
        total += record->costs[i];
    return total / n;
}

/* Sets the device's next trial, after one that cost as much as `lost` usual jobs. */
static void back_off(NbLearner *learner, NbPace *pace, double lost)
{
    pace->next_trial = learner->n_jobs + (guint64)MAX(pace->back_off, lost / TRIAL_BUDGET);
    pace->back_off = MIN(2 * pace->back_off, MOST_BACK_OFF);
}

static void judge_trial(NbLearner *learner)
{
    NbPace *pace = &learner->paces[learner->tried];
    const double ratio = record_cost(&learner->trial) / record_cost(&learner->usual);
    const guint n_jobs = learner->trial.n_jobs;

    if (n_jobs < NB_COMPARED_JOBS && (n_jobs < 2 || ratio < HOPELESS))
        return;
    learner->trying = FALSE;
    if (ratio < (pace->benched ? LEAST_GAIN : 1)) {
        pace->benched = !pace->benched;
        pace->back_off = FIRST_BACK_OFF;
        learner->usual = learner->trial;
        back_off(learner, pace, (1 / ratio - 1) * 2);
    } else {
        /* By the means, which include the first job's wait for a sleeping device. */
        const double lost =
            (record_mean(&learner->trial) / record_mean(&learner->usual) - 1) * n_jobs;

        learner->usual.n_jobs = 0;
        back_off(learner, pace, MAX((ratio - 1) * n_jobs, MIN(lost, MOST_TRIAL_COST)));
    }
}

void nb_learner_observe(NbLearner *learner, const NbDeal *deal, double seconds)
{
    learner->n_jobs++;
    FOR_EACH_DEVICE (device, learner->present) {
        const NbHand *hand = &deal->hands[device];
        NbPace *pace = &learner->paces[device];

        if (hand->work_done > 0) {
            time_device(pace, device > 0, hand->work_done, MAX(hand->finished_at, 1e-9));
        } else if (hand->work_given > 0) {
            /* It was so late that the CPU took over. */
            time_device(pace, FALSE, hand->work_given, seconds);
        } else if (!learner->trying && !pace->benched && pace->n_timed > 0) {
            pace->benched = TRUE;
            back_off(learner, pace, 0);
        }
    }
    record_add(learner->trying ? &learner->trial : &learner->usual,
               seconds / deal->work[deal->n_items]);
    if (learner->trying)
        judge_trial(learner);
}
