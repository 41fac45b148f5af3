/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded pictures and models for the engine's tests, and results to compare. */
#pragma once

#include "engine/engine.h"

/* All that come of sums. */
#define N_SUMMED_SETS NB_SET_NET
#define ALL_SETS ((1U << N_SUMMED_SETS) - 1)

/* Each plane is exactly as long as it must be, and ends at a page that cannot be read. */
typedef struct TestPicture {
    NbPicture picture;
    gpointer mappings[3];
    gsize sizes[3];
} TestPicture;

/* Flat patches, noise and extremes; rows are padded with junk. */
TestPicture *test_picture_new(GRand *rand, NbFormat format, int width, int height);
void test_picture_free(TestPicture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestPicture, test_picture_free)

typedef enum TestClassifier {
    TEST_PLAIN,
    TEST_MIXTURE,
    TEST_PAIRS,
    TEST_VOTES,
    TEST_DENSE,
    TEST_NEAREST,
    TEST_N_CLASSIFIERS,
} TestClassifier;

/* Random, but scaled to features[sample][feature], so that labels and confidences vary. */
NbModel *test_model_new(GRand *rand, const NbRecipe *recipe, TestClassifier classifier,
                        const float *features, gsize n_samples, guint n_features);

/* The same for the features that the input has. */
NbModel *test_model_for(GRand *rand, const NbRecipe *recipe, TestClassifier classifier,
                        const NbInput *input);

/* Every array of an NbOutput, filled with junk beforehand. */
typedef struct TestResult {
    NbOutput output;
    gsize n_samples;
    guint n_features, n_classes;
} TestResult;

TestResult *test_result_new(const NbModel *model, gsize n_samples);
TestResult *test_classify(NbEngine *engine, NbModel *model, const NbInput *input);
void test_result_free(TestResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestResult, test_result_free)

/* Fails, saying `what` was run and where it first differs, unless all bits are the same. */
void test_assert_same(const TestResult *expected, const TestResult *actual, const char *what);

NbEngine *test_engine_new(NbEngineParams params);

/* Skips the test, and gives NULL, where there is no OpenCL device. */
const struct NbDeviceInfo *test_opencl_device(void);
