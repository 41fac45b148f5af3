/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Driving harnesses and pipelines, and hearing what they say. */
#pragma once

#include "helpers.h"

/* Sets the caps for the map unless the harness has them, pushes the map as frame `number`, and
 * gives the result of the frame that comes out; NULL if it has none. */
GstNbResult *nb_test_classify(GstHarness *harness, const char *map, guint number);
/* The same for a buffer, which it takes. */
GstNbResult *nb_test_classify_buffer(GstHarness *harness, GstBuffer *buffer);

#define nb_assert_classifies(harness, map, number, expected)                                       \
    G_STMT_START                                                                                   \
    {                                                                                              \
        g_autoptr(GstNbResult) classified = nb_test_classify(harness, map, number);                \
        nb_assert_map(classified, expected);                                                       \
    }                                                                                              \
    G_STMT_END

/* Sets a property of the harness's element of that kind, as a launch line would. */
void nb_test_set(GstHarness *harness, const char *factory, const char *name, const char *value);

/* The `stats` of the harness's nbclassify. */
GstStructure *nb_test_get_stats(GstHarness *harness);
guint64 nb_test_get_count(const GstStructure *stats, const char *field);

void nb_test_flush(GstHarness *harness);

/* Asserts that the next warning or error of the harness's elements or of a pipeline has this text
 * in it; with NULL, that there is none. For a harness, pass its `element`. */
void nb_assert_complaint(GstElement *element, GstMessageType type, const char *text);

/* A pipeline from a launch line, which is first formatted like printf. It stops when freed. */
typedef GstElement NbTestPipeline;
NbTestPipeline *nb_test_pipeline(const char *format, ...) G_GNUC_PRINTF(1, 2);
void nb_test_pipeline_free(NbTestPipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbTestPipeline, nb_test_pipeline_free)

/* The element of that name, borrowed from the pipeline. */
GstElement *nb_test_child(NbTestPipeline *pipeline, const char *name);

/* Plays the pipeline, and asserts that it ends with no error. */
void nb_test_play_to_end(NbTestPipeline *pipeline);

/* The next buffer of the appsink of that name; NULL at the end of the stream. */
GstBuffer *nb_test_pull(NbTestPipeline *pipeline, const char *sink);

/* How many entries a folder has, such as /proc/self/task. */
guint nb_test_count_entries(const char *folder);

/* Whether there is an OpenCL device; if not, the running test is marked as skipped. */
gboolean nb_test_needs_opencl(void);
