/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify-mpi: `tune` over the ranks of an MPI job.
 *
 *     mpirun -n 4 nbclassify-mpi tune digits.libsvm -o digits.nbm
 *
 * Rank 0 reads the sources, sends the samples to all, runs the swarm and writes the results; it
 * scores too. The others need no files. All ranks must run one build on one architecture. */
#include "tool/print.h"
#include "tool/program.h"
#include "tool/rbf/tune.h"

#include <mpi.h>
#include <string.h>

#define ROOT 0
#define PIECE_BYTES (4 << 20)
#define NAP_MICROSECONDS 500

typedef enum Tag {
    TAG_BRIEF,    /* A Brief; the samples follow by broadcast. */
    TAG_NAME,     /* The answer to it. */
    TAG_SETTINGS, /* NbRbfSettings, answered by an NbFitOutcome. */
    TAG_OUTCOME,
    TAG_END,
} Tag;

typedef struct Brief {
    NbSamples samples; /* Its pointers mean nothing. */
    NbScorerParams params;
    char devices[256];
} Brief;

typedef struct RankWorker {
    NbWorker base;
    int rank;
} RankWorker;

/* A rank that hangs would keep MPI_Finalize() waiting for ever. */
static gboolean rank_abandoned;

static void send_to(int rank, Tag tag, const void *data, gsize size)
{
    MPI_Send(data, (int)size, MPI_BYTE, rank, tag, MPI_COMM_WORLD);
}

static void receive_from(int rank, Tag tag, void *data, gsize size)
{
    MPI_Recv(data, (int)size, MPI_BYTE, rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void broadcast(void *data, gsize size)
{
    for (gsize done = 0; done < size; done += PIECE_BYTES)
        MPI_Bcast((char *)data + done, (int)MIN(size - done, PIECE_BYTES), MPI_BYTE, ROOT,
                  MPI_COMM_WORLD);
}

static int count_ranks(void)
{
    int n;

    MPI_Comm_size(MPI_COMM_WORLD, &n);
    return n;
}

static void give(NbWorker *worker, NbRbfSettings settings)
{
    send_to(((RankWorker *)worker)->rank, TAG_SETTINGS, &settings, sizeof settings);
}

static gboolean take(NbWorker *worker, NbFitOutcome *outcome)
{
    const int rank = ((RankWorker *)worker)->rank;
    int ready;

    MPI_Iprobe(rank, TAG_OUTCOME, MPI_COMM_WORLD, &ready, MPI_STATUS_IGNORE);
    if (ready)
        receive_from(rank, TAG_OUTCOME, outcome, sizeof *outcome);
    return ready;
}

static void dismiss(NbWorker *worker, gboolean busy)
{
    rank_abandoned |= busy;
    g_free(worker);
}

/* Sends the rows in the samples' order, a piece at a time, or with `values` receives them. */
static void broadcast_samples(const NbSamples *samples, float *values)
{
    const gsize width = samples->width, piece_rows = PIECE_BYTES / sizeof(float) / width;
    g_autofree float *piece = g_malloc(PIECE_BYTES);

    broadcast(samples->at, samples->n * sizeof *samples->at);
    broadcast(samples->mean, width * sizeof(float));
    for (gsize first = 0; first < samples->n; first += piece_rows) {
        const gsize n = MIN(piece_rows, samples->n - first);

        for (gsize i = 0; i < n && !values; i++)
            memcpy(piece + i * width, nb_samples_row(samples, first + i), width * sizeof(float));
        broadcast(values ? values + first * width : piece, n * width * sizeof(float));
    }
}

static void recruit(GPtrArray *workers, const NbRbfFit *fit, const NbSamples *samples,
                    const NbScorerParams *params)
{
    const char *devices = fit->params->engine.devices;
    Brief brief = {*samples, *params, ""};

    g_strlcpy(brief.devices,
              params->budget ? "cpu"
              : devices      ? devices
                             : "auto",
              sizeof brief.devices);
    for (int rank = 1; rank < count_ranks(); rank++)
        send_to(rank, TAG_BRIEF, &brief, sizeof brief);
    broadcast_samples(samples, NULL);
    for (int rank = 1; rank < count_ranks(); rank++) {
        RankWorker *worker = g_new(RankWorker, 1);

        *worker = (RankWorker){{"", TRUE, give, take, dismiss}, rank};
        receive_from(rank, TAG_NAME, worker->base.name, sizeof worker->base.name);
        g_ptr_array_add(workers, worker);
    }
}

static NbExit lead(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    NbExit status;

    if (argc >= 2 && g_str_equal(argv[1], "tune"))
        nb_run_tune(argc - 1, argv + 1, recruit, &error);
    else
        g_set_error(&error, NB_ERROR, NB_ERROR_USAGE,
                    "the one command is tune: mpirun -n N nbclassify-mpi tune SOURCE... -o MODEL");
    status = nb_program_finish(error);
    if (rank_abandoned)
        MPI_Abort(MPI_COMM_WORLD, (int)status);
    return status;
}

/* MPI's own waiting spins, and would take a core from the ranks that have work. */
static Tag await_root(void)
{
    for (;; g_usleep(NAP_MICROSECONDS)) {
        MPI_Status status;
        int ready;

        MPI_Iprobe(ROOT, MPI_ANY_TAG, MPI_COMM_WORLD, &ready, &status);
        if (ready)
            return status.MPI_TAG;
    }
}

/* The ranks of a machine take its devices in turn. */
static void score_for_root(const Brief *brief, int rank, int rank_here)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) devices =
        nb_solver_devices(brief->devices, brief->params.solver.method, &error);
    const NbDeviceInfo *device = devices ? devices->pdata[rank_here % devices->len] : NULL;
    g_autoptr(NbScorer) scorer = NULL;
    char name[NB_WORKER_NAME_BYTES] = "";

    g_snprintf(name, sizeof name, "rank %d %s", rank, device ? device->name : brief->devices);
    send_to(ROOT, TAG_NAME, name, sizeof name);
    while (await_root() == TAG_SETTINGS) {
        NbFitOutcome outcome = {0};
        NbRbfSettings settings;

        receive_from(ROOT, TAG_SETTINGS, &settings, sizeof settings);
        if (device)
            outcome = nb_worker_score(&scorer, device, &brief->samples, &brief->params, settings);
        else
            g_strlcpy(outcome.failure, error->message, sizeof outcome.failure);
        send_to(ROOT, TAG_OUTCOME, &outcome, sizeof outcome);
    }
}

static void follow(int rank, int rank_here)
{
    if (await_root() == TAG_BRIEF) {
        Brief brief;
        NbSamples *samples = &brief.samples;
        g_autofree NbSample *at = NULL;
        g_autofree float *mean = NULL, *values = NULL;

        receive_from(ROOT, TAG_BRIEF, &brief, sizeof brief);
        samples->at = at = g_new(NbSample, samples->n);
        samples->mean = mean = g_new(float, samples->width);
        samples->values = values = g_new(float, (gsize)samples->n * samples->width);
        broadcast_samples(samples, values);
        for (guint i = 0; i < samples->n; i++)
            at[i].row = i;
        score_for_root(&brief, rank, rank_here);
    }
    receive_from(ROOT, TAG_END, NULL, 0);
}

/* Also run by exit(), with which --help leaves. */
static void leave(void)
{
    int rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int other = 1; rank == ROOT && other < count_ranks(); other++)
        send_to(other, TAG_END, NULL, 0);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    int threading, rank, rank_here;
    MPI_Comm machine;
    NbExit status = NB_EXIT_SUCCESS;

    g_set_prgname("nbclassify-mpi tune");
    nb_program_start();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank_here);
    MPI_Comm_free(&machine);
    atexit(leave);
    if (rank == ROOT)
        status = lead(argc, argv);
    else
        follow(rank, rank_here);
    return (int)status;
}
