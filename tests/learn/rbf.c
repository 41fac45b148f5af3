/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel matrix, the solvers and the search, against their definitions. */
#include "learn/rbf/blas.h"
#include "learn/rbf/matrix.h"
#include "learn/rbf/swarm.h"
#include "learn/rbf/tune.h"

#include <math.h>

#define N_CLASSES 3
#define WIDTH 11
#define GAMMA 0.08
#define COST 2.0

typedef struct Way {
    const char *device;
    NbMethod method;
} Way;

/* Overlapping clouds of uneven sizes, in two clusters that lie `apart`. */
static NbDataset *make_clouds(guint n, float apart)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    NbDataset *dataset = nb_dataset_new(NULL, WIDTH);

    for (int c = 0; c < N_CLASSES; c++)
        nb_dataset_add_class(dataset, (char[]){(char)('a' + c), '\0'}, NULL);
    for (guint i = 0; i < n; i++) {
        const guint label = i % 4 % N_CLASSES;
        float row[WIDTH];

        for (guint f = 0; f < WIDTH; f++)
            row[f] = (float)g_rand_double_range(rand, -1.5, 1.5) + (f == label ? 2.0F : 0) +
                     (i < n / 2 ? apart : 0);
        nb_dataset_append(dataset, row, label, i, FALSE);
    }
    return dataset;
}

static NbSamples *view_of(const NbDataset *dataset)
{
    g_autoptr(NbFolds) folds = nb_folds_new(dataset, NB_DEFAULT_FOLDS, 0);

    NbSamples *samples = nb_samples_new(dataset, folds, NB_FOLD_NONE, G_MAXSIZE);

    nb_samples_measure(samples);
    return samples;
}

static double kernel(const NbSamples *samples, guint i, guint j)
{
    double sum = 0;

    for (guint f = 0; f < WIDTH; f++)
        sum += pow((double)nb_samples_row(samples, i)[f] - nb_samples_row(samples, j)[f], 2);
    return exp(-GAMMA * sum);
}

static NbSolver *open_solver(const Way *way, guint n_threads, guint64 max_bytes)
{
    g_autoptr(GPtrArray) devices = nb_devices_find(way->device, NULL);
    g_autoptr(GError) error = NULL;
    NbSolver *solver;

    if (!devices) {
        g_test_skip("no OpenCL device");
        return NULL;
    }
    solver = nb_solver_new(devices->pdata[0], &(NbSolverParams){way->method, n_threads, max_bytes},
                           &error);
    g_assert_no_error(error);
    return solver;
}

static void check_matrix(NbSolver *solver, guint n, float apart, gboolean tuned)
{
    g_autoptr(NbDataset) dataset = make_clouds(n, apart);
    g_autoptr(NbSamples) samples = view_of(dataset);
    g_autofree float *matrix = g_new(float, (gsize)n *n);

    if (solver->class->read) {
        g_assert_true(solver->class->load(solver, samples, GAMMA, tuned, NULL));
        g_assert_true(!tuned || solver->class->set_gamma(solver, GAMMA, NULL));
        g_assert_true(solver->class->read(solver, matrix, NULL));
    } else {
        nb_matrix_fill(samples, GAMMA, FALSE, 2, matrix);
    }
    /* Centring at 2,000 rounds each feature to 1e-4. */
    for (guint i = 0; i < n * n; i++)
        g_assert_cmpfloat_with_epsilon(matrix[i], kernel(samples, i / n, i % n),
                                       apart ? 1e-4 : 2e-6);
}

static void test_matrix(gconstpointer way)
{
    g_autoptr(NbSolver) solver = open_solver(way, 2, 0);
    /* Past a tile of OpenCL, and where time allows past a block of the CPU in one class. */
    const guint n = g_getenv("NBCLASSIFY_TEST_TINY") ? 130 : 530;

    if (!solver)
        return;
    check_matrix(solver, n, 0, FALSE);
    check_matrix(solver, 40, 0, TRUE);
    check_matrix(solver, 40, 4000, FALSE);
}

static double decide(const NbMachine *machine, guint fit, guint a, guint b, guint pair, guint i)
{
    const NbSamples *samples = machine->samples;
    double sum = machine->biases[fit * N_CLASSES + pair];

    for (guint j = 0; j < samples->n; j++) {
        const float *weights = nb_machine_weights(machine, fit, j);
        const guint label = samples->at[j].label;

        if (weights && (label == a || label == b))
            sum += weights[label == a ? b - 1 : a] * kernel(samples, i, j);
    }
    return sum;
}

/* By weak duality, a feasible beta whose primal objective is near its dual is near the optimum. */
static void check_pair(const NbMachine *machine, guint fit, guint a, guint b, guint pair)
{
    const NbSamples *samples = machine->samples;
    double balance = 0, norm = 0, alphas = 0, loss = 0;

    for (guint i = 0; i < samples->n; i++) {
        const float *weights = nb_machine_weights(machine, fit, i);
        const guint label = samples->at[i].label, column = label == a ? b - 1 : a;
        const double y = label == a ? 1 : -1, f = decide(machine, fit, a, b, pair, i);
        double beta;

        if (label != a && label != b)
            continue;
        beta = weights ? weights[column] : 0;
        if (fit < machine->n_folds && samples->at[i].fold == fit) {
            g_assert_null(weights);
            g_assert_cmpfloat_with_epsilon(machine->decisions[i * (N_CLASSES - 1) + column], f,
                                           1e-4);
            continue;
        }
        g_assert_true(y * beta >= 0 && y * beta <= COST);
        balance += beta;
        norm += beta * f;
        alphas += y * beta;
        loss += COST * fmax(0, 1 - y * f);
    }
    g_assert_cmpfloat(fabs(balance), <, 1e-5 * alphas);
    g_assert_cmpfloat_with_epsilon((alphas - norm / 2) / (norm / 2 + loss), 1, 1.2e-3);
}

static NbMachine *train(NbSolver *solver, const NbSamples *samples)
{
    g_autoptr(GError) error = NULL;
    NbMachine *machine = nb_machine_train(solver, samples, (NbRbfSettings){COST, GAMMA}, 1,
                                          &(NbFitParams){0}, &error);

    g_assert_no_error(error);
    g_assert_cmpuint(machine->n_unconverged, ==, 0);
    return machine;
}

static void test_optimum(gconstpointer way)
{
    g_autoptr(NbDataset) dataset = make_clouds(g_getenv("NBCLASSIFY_TEST_TINY") ? 24 : 380, 0);
    g_autoptr(NbSamples) samples = view_of(dataset);
    g_autoptr(NbSolver) solver = open_solver(way, 2, 0);
    g_autoptr(NbMachine) machine = solver ? train(solver, samples) : NULL;

    for (guint fit = 0; machine && fit < 2; fit++) {
        check_pair(machine, fit, 0, 1, 0);
        check_pair(machine, fit, 0, 2, 1);
        check_pair(machine, fit, 1, 2, 2);
    }
}

static void test_pair_by_pair(gconstpointer way)
{
    const gsize n = 500, bytes = 2 * n * (N_CLASSES - 1) * sizeof(float);
    g_autoptr(NbDataset) dataset = make_clouds(n, 0);
    g_autoptr(NbSamples) samples = view_of(dataset);
    g_autoptr(NbSolver) ample = open_solver(way, 2, 0);
    g_autoptr(NbSolver) tight = open_solver(way, 1, 800000);
    g_autoptr(NbMachine) whole = ample ? train(ample, samples) : NULL;
    g_autoptr(NbMachine) pairwise = tight ? train(tight, samples) : NULL;

    if (!whole || !pairwise)
        return;
    g_assert_cmpuint(whole->n_rounds, ==, 1);
    g_assert_cmpuint(pairwise->n_rounds, ==, 3);
    g_assert_cmpmem(whole->weights, bytes, pairwise->weights, bytes);
}

static void test_swarm_finds_peak(void)
{
    enum {
        N_PARTICLES = 12
    };
    g_autoptr(NbSwarm) swarm = nb_swarm_new(N_PARTICLES, (double[]){0.5, 0.5}, 3);
    double closest = INFINITY;

    for (int generation = 0; generation < 40; generation++) {
        double values[N_PARTICLES];

        for (guint i = 0; i < N_PARTICLES; i++) {
            values[i] = -hypot(nb_swarm_position(swarm, i)[0] - 0.93,
                               nb_swarm_position(swarm, i)[1] - 0.21);
            closest = fmin(closest, -values[i]);
        }
        nb_swarm_advance(swarm, values);
    }
    /* As many random points would come within 0.02. */
    g_assert_cmpfloat(closest, <, 0.002);
}

static void ignore_fit(NbWorker *worker, NbRbfSettings settings)
{
}

static gboolean take_failure(NbWorker *worker, NbFitOutcome *outcome)
{
    *outcome = (NbFitOutcome){.failure = "unplugged"};
    return TRUE;
}

static gboolean take_nothing(NbWorker *worker, NbFitOutcome *outcome)
{
    return FALSE;
}

static void dismiss(NbWorker *worker, gboolean busy)
{
    g_assert_cmpint(busy, ==, worker->take == take_nothing);
}

static void recruit_bad_workers(GPtrArray *workers, const NbRbfFit *fit, const NbSamples *samples,
                                const NbScorerParams *params)
{
    static NbWorker failing = {"failing", FALSE, ignore_fit, take_failure, dismiss};
    static NbWorker hanging = {"hanging", TRUE, ignore_fit, take_nothing, dismiss};

    g_ptr_array_add(workers, &failing);
    g_ptr_array_add(workers, &hanging);
}

static NbSearch *search_with(NbRecruitFunc *recruit)
{
    const NbFitParams params = {.plain = TRUE, .engine.devices = "cpu"};
    const NbRbfParams rbf = {0};
    const NbTuneParams tune = {4, 3, .patience_seconds = 0.01, .recruit = recruit};
    g_autoptr(NbDataset) dataset = make_clouds(60, 0);
    g_autoptr(NbRbfFit) fit = nb_rbf_fit_new(dataset, &params, &rbf, NULL);

    return nb_tune(fit, &tune, NULL);
}

static void test_search_outlives_workers(void)
{
    g_autoptr(NbSearch) alone = search_with(NULL);
    g_autoptr(NbSearch) troubled = search_with(recruit_bad_workers);

    g_assert_cmpuint(troubled->workers->len, ==, 3);
    for (guint i = 0; i < 3; i++)
        g_assert_cmpint(g_array_index(troubled->workers, NbWorkerReport, i).lost, ==, i > 0);
    g_assert_cmpuint(troubled->n_done, ==, 12);
    for (guint i = 0; i < 12; i++) {
        g_assert_cmpfloat(troubled->attempts[i].settings.cost, ==,
                          alone->attempts[i].settings.cost);
        g_assert_cmpfloat(troubled->attempts[i].score.soft, ==, alone->attempts[i].score.soft);
    }
}

int main(int argc, char **argv)
{
    static const Way smo = {"cpu", NB_METHOD_SMO}, ascent = {"cpu", NB_METHOD_ASCENT};
    static const Way opencl = {"opencl", NB_METHOD_ASCENT}, mixed = {"opencl", NB_METHOD_SMO};

    g_test_init(&argc, &argv, NULL);
    nb_blas_set_environment();
    g_assert_true(nb_blas_load(NULL));
    g_test_add_data_func("/matrix/equals-its-definition/cpu", &smo, test_matrix);
    g_test_add_data_func("/matrix/equals-its-definition/opencl", &opencl, test_matrix);
    g_test_add_data_func("/solver/reaches-the-optimum/smo", &smo, test_optimum);
    g_test_add_data_func("/solver/reaches-the-optimum/ascent", &ascent, test_optimum);
    g_test_add_data_func("/solver/reaches-the-optimum/opencl", &opencl, test_optimum);
    g_test_add_data_func("/solver/reaches-the-optimum/smo-after-opencl", &mixed, test_optimum);
    g_test_add_data_func("/machine/pair-by-pair-equals-whole/cpu", &smo, test_pair_by_pair);
    g_test_add_data_func("/machine/pair-by-pair-equals-whole/opencl", &opencl, test_pair_by_pair);
    g_test_add_func("/swarm/finds-a-peak", test_swarm_finds_peak);
    g_test_add_func("/search/outlives-failing-and-hanging-workers", test_search_outlives_workers);
    return g_test_run();
}
