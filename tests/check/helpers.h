/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the element tests share. A map is a small picture in letters, one a tile, its rows parted by
 * '/': "ab/ba" is a chessboard. 'a' is class 0; '?' is unknown and '.' not examined. */
#pragma once

#include "meta/meta.h"
#include "model/model.h"

#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#define NB_TEST_TILE 16
#define NB_TEST_FRAME_TIME (GST_SECOND / 10)

/* Starts GLib's tests and GStreamer, and loads the plugin that was built. */
void nb_test_init(int *argc, char ***argv);
/* Adds a function as a test, under its own name. */
#define nb_test_add(function) g_test_add_func("/" #function, function)
/* Runs the tests, removes their files, and gives main()'s status. */
int nb_test_run(void);
/* Only removes the files, for a program that is not a list of tests. */
void nb_test_clean_up(void);

/* A path in this program's temporary folder, valid until the tests end. */
const char *nb_test_path(const char *name);
/* Writes a file there, and gives its path. */
const char *nb_test_write(const char *name, const char *text);

/* A harness around a launch line, which is first formatted like printf. Its `element` has a bus. */
GstHarness *nb_test_harness(const char *format, ...) G_GNUC_PRINTF(1, 2);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstHarness, gst_harness_teardown)

/* Full-range I420 at ten frames a second, of the map's size in tiles of NB_TEST_TILE. */
GstVideoInfo nb_test_info(const char *map);
/* Sets the caps that the harness sends. */
void nb_test_set_info(GstHarness *harness, const GstVideoInfo *info);
void nb_test_set_map(GstHarness *harness, const char *map);

/* Frame `number` of such a stream, in flat tiles: 'a' is dark, 'b' grey and 'c' bright. 'x' is like
 * none of them, if nearest to 'c'; 'm' is between 'a' and 'b', a little nearer to 'a'. */
GstBuffer *nb_test_frame(const char *map, guint number);

/* A model of those tiles. `classes` names the first one, two or three of 'a', 'b' and 'c', as in
 * "dark,grey,bright"; any further classes are like 'c'. */
NbModel *nb_test_model(NbScope scope, const char *classes);
/* Saves such a model in the temporary folder as NAME.nbm, and gives the path. */
const char *nb_test_model_file(const char *name, NbScope scope, const char *classes);

/* A result with the map's labels, in tiles of NB_TEST_TILE, for frame `number`. Its id is "test",
 * its model "yard" and its classes "grass", "road" and "sky"; every confidence is 0.75. */
GstNbResult *nb_test_result(const char *map, guint number);
/* nb_test_frame() with that result on it. */
GstBuffer *nb_test_labelled_frame(const char *map, guint number);
/* The tiles of a frame or region as a map. */
char *nb_test_result_map(const GstNbResult *result);

#define nb_assert_map(result, expected)                                                            \
    G_STMT_START                                                                                   \
    {                                                                                              \
        g_autofree char *actual_map = nb_test_result_map(result);                                  \
        g_assert_cmpstr(actual_map, ==, expected);                                                 \
    }                                                                                              \
    G_STMT_END
