/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A failure at each OpenCL call, and a hang: the result is still the CPU's, with one warning. */
#include "driver.h"
#include "samples.h"

#include "compute/device.h"
#include "compute/devices.h"
#include "engine/engine.h"

#include <string.h>

typedef struct Trial {
    TestPicture *picture;
    NbArea area;
    NbInput input;
    NbModel *model;
    TestResult *expected;
    NbEngine *engine;
    GPtrArray *warnings;
} Trial;

static void note_warning(const char *message, gpointer warnings)
{
    g_ptr_array_add(warnings, g_strdup(message));
}

/* Its model is new, so that it is sent too; a `size` larger than any before makes buffers grow. */
static Trial *trial_new(NbEngineParams params, int size)
{
    const NbRecipe recipe = {NB_SCOPE_TILES, 16, 1, 1, 1U << NB_SET_TEXTURE, .from_zero = FALSE};
    g_autoptr(GRand) rand = g_rand_new_with_seed(size);
    g_autoptr(NbEngine) cpu = test_engine_new((NbEngineParams){.devices = "cpu"});
    Trial *trial = g_new0(Trial, 1);

    trial->picture = test_picture_new(rand, NB_FORMAT_RGB, size, 70);
    trial->area.rect = (NbRect){0, 0, size, 70};
    trial->input = (NbInput){&trial->picture->picture, 1, &trial->area, 1, 0};
    trial->model = test_model_for(rand, &recipe, TEST_PAIRS, &trial->input);
    trial->expected = test_classify(cpu, trial->model, &trial->input);
    params.warn = note_warning;
    params.warn_data = trial->warnings = g_ptr_array_new_with_free_func(g_free);
    trial->engine = test_engine_new(params);
    return trial;
}

static void trial_free(Trial *trial)
{
    nb_engine_free(trial->engine);
    g_ptr_array_unref(trial->warnings);
    test_result_free(trial->expected);
    nb_model_unref(trial->model);
    test_picture_free(trial->picture);
    g_free(trial);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

static void trial_run(Trial *trial)
{
    g_autoptr(TestResult) result = test_classify(trial->engine, trial->model, &trial->input);

    test_assert_same(trial->expected, result, "under sabotage");
}

static NbDeviceStats device_stats(Trial *trial)
{
    NbEngineStats stats;

    nb_engine_get_stats(trial->engine, &stats);
    for (guint i = 0; i < stats.n_devices; i++) {
        if (g_str_equal(stats.devices[i].name, "opencl:0"))
            return stats.devices[i];
    }
    return (NbDeviceStats){0};
}

static void assert_dropped_once(Trial *trial, const char *cause)
{
    trial_run(trial);
    g_assert_cmpuint(trial->warnings->len, ==, 1);
    g_assert_nonnull(strstr(trial->warnings->pdata[0], cause));
    g_assert_true(device_stats(trial).dropped);
    g_assert_null(nb_engine_frame_heap(trial->engine));
}

static void test_failure_at_the_start(void)
{
    const NbEngineParams params = {.devices = "opencl:0", .memory = NB_MEMORY_BUFFER};
    g_autoptr(NbEngine) engine = NULL;
    int n = 0;

    if (!test_opencl_device())
        return;
    while (!engine) {
        g_autoptr(GError) error = NULL;
        const char *victim;

        /* Past the building, calls only repeat for each kernel. */
        driver_sabotage(n += n < 40 ? 1 : 11, FALSE);
        engine = nb_engine_new(&params, &error);
        victim = driver_victim();
        g_assert_true((engine == NULL) == (victim != NULL));
        if (victim)
            g_assert_nonnull(strstr(error->message, victim));
    }
    g_assert_cmpint(n, >, 40);
}

static void test_failure_at_each_call(gconstpointer memory)
{
    const NbDeviceInfo *device = test_opencl_device();
    const NbEngineParams params = {.devices = "opencl:0", .memory = GPOINTER_TO_UINT(memory)};
    const char *victim = "";
    int n = 0;

    if (!device || !(device->memories & 1U << params.memory)) {
        g_test_skip("no device has this memory");
        return;
    }
    while (victim) {
        g_autoptr(Trial) trial = trial_new(params, 100 + 10 * ++n);

        driver_sabotage(n, FALSE);
        trial_run(trial);
        victim = driver_victim();
        if (!victim)
            g_assert_cmpuint(device_stats(trial).samples, ==, trial->expected->n_samples);
        else if (trial->warnings->len > 0)
            assert_dropped_once(trial, victim);
        else /* Nothing depends on the calls that give up old pinned memory. */
            g_assert_true(device->discrete &&
                          (strstr(victim, "Unmap") || strstr(victim, "Finish")));
    }
    g_assert_cmpint(n, >, 30);
}

/* The first stream's frame is unmapped by the time that the call comes back. */
static void test_hang(void)
{
    const NbEngineParams params = {.devices = "cpu,opencl:0",
                                   .split = NB_SPLIT_FIXED,
                                   .device_share = 0.5,
                                   .memory = NB_MEMORY_BUFFER};
    Trial *first, *second, *later;

    if (!test_opencl_device())
        return;
    first = trial_new(params, 200);
    second = trial_new(params, 300);
    later = trial_new(params, 400);
    driver_sabotage(1, TRUE);
    trial_run(first);
    g_assert_nonnull(driver_victim());
    assert_dropped_once(first, "deadline");
    assert_dropped_once(second, "deadline");
    trial_free(first);
    trial_free(second);

    driver_release();
    while (nb_device_is_hung(test_opencl_device()->thread))
        g_usleep(1000);
    trial_run(later);
    g_assert_cmpuint(later->warnings->len, ==, 0);
    g_assert_cmpuint(device_stats(later).samples, >, 0);
    trial_free(later);
}

/* Frames are classified while the driver hangs in its first call; then the device joins. */
static void test_auto_does_not_wait(void)
{
    const NbDeviceInfo *device = test_opencl_device();
    g_autoptr(Trial) trial = NULL;

    if (!device || !device->automatic) {
        g_test_skip("auto takes no device here");
        return;
    }
    trial = trial_new((NbEngineParams){.memory = NB_MEMORY_SVM_COARSE}, 3000);
    driver_sabotage(1, TRUE);
    while (!driver_is_hanging())
        trial_run(trial);
    trial_run(trial);
    g_assert_cmpuint(device_stats(trial).samples, ==, 0);
    driver_release();
    while (device_stats(trial).samples == 0) {
        g_usleep(10000);
        trial_run(trial);
    }
    g_assert_cmpuint(trial->warnings->len, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);

    g_test_add_func("/faults/at-the-start", test_failure_at_the_start);
    g_test_add_func("/faults/auto-does-not-wait", test_auto_does_not_wait);
    for (NbMemory memory = NB_MEMORY_SVM_FINE; memory <= NB_MEMORY_BUFFER; memory++) {
        g_autofree char *path =
            g_strconcat("/faults/at-each-call-with-", nb_memory_names[memory], NULL);

        g_test_add_data_func(path, GUINT_TO_POINTER(memory), test_failure_at_each_call);
    }
    g_test_add_func("/faults/hang", test_hang);
    return g_test_run();
}
