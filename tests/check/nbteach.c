/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbteach: actions, mouse and keys, pausing, saving and going on. */
#include "running.h"

#include "model/dataset.h"
#include "video/events.h"

#include <string.h>
#include <utime.h>

#define SCENE "aabb/aabb/cccc"
#define LINE "nbteach name=teach tile-size=16 %s ! nbclassify device=cpu"
#define PATIENCE (60 * G_TIME_SPAN_SECOND)

typedef struct Rig {
    GstHarness *harness;
    GstElement *teach;
    guint n_frames;
    guint n_learned; /* The examples in the last model that was announced. */
    char *warning;   /* The last one. */
} Rig;

static void clear_rig(Rig *rig)
{
    gst_object_unref(rig->teach);
    gst_harness_teardown(rig->harness);
    g_free(rig->warning);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, clear_rig)

static Rig set_up_line(const char *line)
{
    Rig rig = {.harness = nb_test_harness("%s", line)};

    rig.teach = gst_harness_find_element(rig.harness, "nbteach");
    nb_test_set_map(rig.harness, SCENE);
    return rig;
}

static G_GNUC_PRINTF(1, 2) Rig set_up(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *properties = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *line = g_strdup_printf(LINE, properties);

    return set_up_line(line);
}

static void read_bus(Rig *rig)
{
    GstMessage *message;

    for (; (message = gst_bus_pop(rig->harness->element->bus)); gst_message_unref(message)) {
        g_autoptr(GError) error = NULL;

        if (gst_message_has_name(message, "nbteach"))
            gst_structure_get_uint(gst_message_get_structure(message), "examples", &rig->n_learned);
        if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING)
            continue;
        gst_message_parse_warning(message, &error, NULL);
        g_free(rig->warning);
        rig->warning = g_strdup(error->message);
    }
}

static GstBuffer *step(Rig *rig, const char *map)
{
    GstBuffer *buffer =
        gst_harness_push_and_pull(rig->harness, nb_test_frame(map, rig->n_frames++));

    read_bus(rig);
    return buffer;
}

static GstNbResult *classify(Rig *rig, const char *map)
{
    return nb_test_classify(rig->harness, map, rig->n_frames++);
}

#define assert_classified(rig, map, expected)                                                      \
    nb_assert_classifies((rig)->harness, map, (rig)->n_frames++, expected)

/* Plays the scene until a model of so many examples has gone downstream. */
static void await(Rig *rig, guint n_examples)
{
    const gint64 deadline = g_get_monotonic_time() + PATIENCE;

    do {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_usleep(G_TIME_SPAN_MILLISECOND);
        gst_buffer_unref(step(rig, SCENE));
    } while (rig->n_learned != n_examples);
}

static gboolean teach(Rig *rig, const char *label, int x, int y, int width, int height)
{
    gboolean done;

    g_signal_emit_by_name(rig->teach, "teach", label, x, y, width, height, &done);
    read_bus(rig);
    return done;
}

static gboolean act(Rig *rig, const char *action)
{
    gboolean done;

    g_signal_emit_by_name(rig->teach, action, &done);
    read_bus(rig);
    return done;
}

/* The classes sort as a, b and c do. */
static void teach_scene(Rig *rig)
{
    gst_buffer_unref(step(rig, SCENE));
    g_assert_true(teach(rig, "grass", 0, 0, 32, 32));
    g_assert_true(teach(rig, "road", 32, 0, 32, 32));
    g_assert_true(teach(rig, "sky", 0, 32, 64, 16));
}

static void press(Rig *rig, const char *key)
{
    gst_harness_push_upstream_event(rig->harness, gst_navigation_event_new_key_press(key, 0));
}

static void drag(Rig *rig, double x0, double y0, double x1, double y1)
{
    GstEvent *events[] = {gst_navigation_event_new_mouse_button_press(1, x0, y0, 0),
                          gst_navigation_event_new_mouse_move(x1, y0, 0),
                          gst_navigation_event_new_mouse_button_release(1, x1, y1, 0)};

    for (guint i = 0; i < G_N_ELEMENTS(events); i++)
        g_assert_true(gst_harness_push_upstream_event(rig->harness, events[i]));
}

static void assert_file(const char *path, const char *expected)
{
    g_autofree char *text = NULL;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_cmpstr(text, ==, expected);
}

static void test_passes_frames_untouched_until_it_is_taught(void)
{
    g_auto(Rig) rig = set_up("classes=grass");
    g_autoptr(GstBuffer) in = nb_test_frame(SCENE, 0);
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig.harness, gst_buffer_ref(in));

    g_assert_true(gst_buffer_peek_memory(in, 0) == gst_buffer_peek_memory(out, 0));
    g_assert_null(gst_buffer_get_nb_result(out, NULL));
}

static void test_learns_and_unlearns_by_actions(void)
{
    g_auto(Rig) rig = set_up("features=texture,context");

    teach_scene(&rig);
    await(&rig, 3);
    assert_classified(&rig, "cccc/cccc/cccc", "cccc/cccc/cccc");
    g_assert_true(act(&rig, "undo"));
    await(&rig, 2);
    assert_classified(&rig, "bbbb/bbbb/bbbb", "bbbb/bbbb/bbbb");
    g_assert_true(act(&rig, "undo") && act(&rig, "undo"));
    g_assert_false(act(&rig, "undo"));
    await(&rig, 0);
    g_assert_null(classify(&rig, SCENE));
}

static void test_teaching_before_the_first_frame_waits_for_it(void)
{
    g_auto(Rig) rig = set_up("location=%s", nb_test_path("early.nbm"));

    g_assert_true(teach(&rig, "grass", 0, 0, 32, 32) && teach(&rig, "road", 32, 0, 32, 32));
    gst_buffer_unref(step(&rig, SCENE));
    g_assert_true(act(&rig, "save"));
    assert_classified(&rig, "baab/abba/aabb", "baab/abba/aabb");
}

static void test_takes_its_recipe_until_the_first_frame(void)
{
    g_auto(Rig) rig = set_up("classes=grass");

    g_object_set(rig.teach, "tile-size", 32, NULL);
    teach_scene(&rig);
    g_object_set(rig.teach, "tile-size", 8, NULL);
    await(&rig, 3);

    g_autoptr(GstNbResult) result = classify(&rig, SCENE);

    g_assert_cmpfloat(gst_nb_result_get_tile_size(result), ==, 32);
}

static void test_learns_from_keys_and_drags(void)
{
    const char *examples = nb_test_path("drags.csv");
    g_auto(Rig) rig = set_up("classes=road,grass examples=%s", examples);

    nb_test_path("drags.csv.nbf");
    gst_buffer_unref(step(&rig, SCENE));
    drag(&rig, 500, 32, 32, -7);
    drag(&rig, 9, 9, 10, 10);
    press(&rig, "2");
    press(&rig, "7");
    drag(&rig, 0, 0, 32, 32);
    drag(&rig, 0, 32, 32, 48);
    press(&rig, "u");
    press(&rig, "s");
    assert_file(examples, "label,x,y,width,height,frame\nroad,32,0,32,32,0\ngrass,0,0,32,32,0\n");
    assert_classified(&rig, "baab/abba/aabb", "baab/abba/aabb");
    press(&rig, "u");
    press(&rig, "q");
    assert_file(examples, "label,x,y,width,height,frame\nroad,32,0,32,32,0\n");
    g_assert_cmpint(gst_harness_push(rig.harness, nb_test_frame(SCENE, 9)), ==, GST_FLOW_EOS);
}

static void test_refuses_bad_examples_and_says_why(void)
{
    g_auto(Rig) rig = set_up("location=%s/model.nbm", nb_test_path("missing"));

    gst_buffer_unref(step(&rig, SCENE));
    g_assert_false(teach(&rig, "unknown", 0, 0, 16, 16));
    g_assert_nonnull(strstr(rig.warning, "unknown"));
    g_assert_false(teach(&rig, "grass", G_MAXINT, 0, G_MAXINT, 16));
    g_assert_nonnull(strstr(rig.warning, "64x48 frame"));
    g_assert_false(teach(&rig, "grass", 0, 0, -5, 16));
    g_assert_nonnull(strstr(rig.warning, "empty"));
    g_assert_false(act(&rig, "save"));
    g_assert_nonnull(strstr(rig.warning, "nothing"));
    g_assert_true(teach(&rig, "grass", -4, -4, 9, 9));
    g_assert_false(act(&rig, "save"));
    g_assert_nonnull(strstr(rig.warning, "missing/model.nbm"));
}

static void save_scene(const char *examples, const char *location)
{
    g_auto(Rig) rig = set_up("examples=%s location=%s", examples, location);

    teach_scene(&rig);
    gst_element_set_state(rig.harness->element, GST_STATE_NULL);
    g_assert_true(act(&rig, "save"));
}

static void test_goes_on_without_the_old_frames(void)
{
    const char *files[] = {nb_test_path("kept.csv"), nb_test_path("kept.nbf")};
    const char *location = nb_test_path("kept.nbm");

    nb_test_path("kept.csv.nbf");
    for (guint i = 0; i < G_N_ELEMENTS(files); i++) {
        save_scene(files[i], location);

        g_autoptr(NbModel) model = nb_model_load(location, NULL);
        g_auto(Rig) rig = set_up("examples=%s", files[i]);

        g_assert_cmpstrv(model->classes, ((const char *[]){"grass", "road", "sky", NULL}));
        assert_classified(&rig, "ccba/bbca/aaab", "ccba/bbca/aaab");
        g_assert_true(act(&rig, "undo"));
        await(&rig, 2);
    }
}

static void test_follows_an_edited_examples_file(void)
{
    const char *examples = nb_test_path("edited.csv");

    nb_test_path("edited.csv.nbf");
    save_scene(examples, nb_test_path("edited.nbm"));
    nb_test_write("edited.csv", "\xef\xbb\xbfX;Y;Width;Height;Label;Frame\r\n"
                                "32;0;32;32;road;0\r\n0;0;32;32;lawn;0\r\n0;0;16;16;water;1\r\n");

    g_auto(Rig) rig = set_up("examples=%s", examples);
    g_autoptr(GstNbResult) first = classify(&rig, "bbbb/bbbb/aaaa");

    nb_assert_map(first, "bbbb/bbbb/aaaa");
    g_assert_cmpstrv(gst_nb_result_get_classes(first), ((const char *[]){"lawn", "road", NULL}));
    gst_buffer_unref(step(&rig, "cccc/cccc/cccc"));
    g_assert_true(act(&rig, "save"));
    assert_classified(&rig, "abca/abca/abca", "abca/abca/abca");
}

static gboolean is_unsaved(const Rig *rig)
{
    gboolean unsaved;

    g_object_get(rig->teach, "unsaved", &unsaved, NULL);
    return unsaved;
}

static void test_a_deleted_row_leaves_the_saved_model_behind(void)
{
    const char *examples = nb_test_path("less.csv"), *location = nb_test_path("less.nbm");
    const char *rows = "label,x,y,width,height,note\ngrass,0,0,32,32,mine\nroad,32,0,32,32,\n";
    g_autofree char *kept = NULL;

    nb_test_path("less.csv.nbf");
    save_scene(examples, location);
    for (int turn = 0; turn < 3; turn++) {
        g_auto(Rig) rig = set_up("examples=%s location=%s", examples, location);

        g_assert_cmpint(is_unsaved(&rig), ==, turn == 1);
        press(&rig, "q");
        /* As when an older copy is put back. */
        if (turn == 0)
            g_assert_cmpint(utime(nb_test_write("less.csv", rows), &(struct utimbuf){1, 1}), ==, 0);
    }
    g_autoptr(NbModel) model = nb_model_load(location, NULL);

    g_assert_cmpuint(model->n_classes, ==, 2);
    g_file_get_contents(examples, &kept, NULL, NULL);
    g_assert_cmpstr(kept, ==, rows);
}

static void test_keeps_the_features_of_rows_drawn_on_another_size(void)
{
    const char *examples = nb_test_write("large.csv", "label,x,y,w,h,frame_width,frame_height\n"
                                                      "grass,0,0,64,64,128,96\n"
                                                      "road,64,0,64,64,128,96\n");
    g_auto(Rig) first = set_up("examples=%s", examples);

    nb_test_path("large.csv.nbf");
    await(&first, 2);
    g_assert_true(act(&first, "save"));

    g_auto(Rig) second = set_up("examples=%s", examples);

    g_assert_false(is_unsaved(&second));
    assert_classified(&second, "bbaa/bbaa/abab", "bbaa/bbaa/abab");
}

static void test_autosave_keeps_each_change_with_its_input(void)
{
    const char *examples = nb_test_path("auto.csv");
    const char *inputs[] = {nb_test_path("a.mkv"), "/elsewhere/b.mkv"};
    g_autofree char *rows = NULL;

    nb_test_path("auto.csv.nbf");
    for (guint i = 0; i < 3; i++) {
        g_auto(Rig) rig =
            set_up("autosave=true examples=%s location=%s", examples, nb_test_path("auto.nbm"));

        g_assert_cmpint(is_unsaved(&rig), ==, i == 2);
        gst_harness_push_event(rig.harness, nb_source_event_new(inputs[i / 2], 7));
        gst_buffer_unref(step(&rig, SCENE));
        g_assert_true(teach(&rig, "grass", 0, 0, 32, 32));
        g_assert_true(i > 0 || act(&rig, "undo"));
        g_assert_null(rig.warning);
    }
    g_file_get_contents(examples, &rows, NULL, NULL);
    g_assert_cmpstr(rows, ==,
                    "label,x,y,width,height,frame,file\ngrass,0,0,32,32,7,a.mkv\n"
                    "grass,0,0,32,32,7,/elsewhere/b.mkv\n");
}

static void test_stays_once_if_it_cannot_save_on_quitting(void)
{
    g_auto(Rig) rig = set_up("location=/dev/full");

    teach_scene(&rig);
    press(&rig, "q");
    gst_buffer_unref(step(&rig, SCENE));
    g_assert_nonnull(strstr(rig.warning, "No space"));
    press(&rig, "q");
    g_assert_cmpint(gst_harness_push(rig.harness, nb_test_frame(SCENE, 9)), ==, GST_FLOW_EOS);
}

static void test_a_corrupted_frame_is_not_taught(void)
{
    g_auto(Rig) rig = set_up("%s", "");
    GstBuffer *grey = nb_test_frame("bbbb/bbbb/bbbb", 1);

    gst_buffer_unref(step(&rig, SCENE));
    GST_BUFFER_FLAG_SET(grey, GST_BUFFER_FLAG_CORRUPTED);
    gst_buffer_unref(gst_harness_push_and_pull(rig.harness, grey));
    g_assert_true(teach(&rig, "grass", 0, 0, 32, 32) && teach(&rig, "road", 32, 0, 32, 32));
    await(&rig, 2);
    assert_classified(&rig, "ab", "ab");
}

static void test_refuses_examples_of_another_recipe(void)
{
    const char *examples = nb_test_path("other.nbf");
    g_autoptr(GstElement) element = gst_element_factory_make("nbteach", NULL);

    save_scene(examples, nb_test_path("other.nbm"));
    g_object_set(element, "examples", examples, "tile-size", 32, NULL);
    g_assert_cmpint(gst_element_set_state(element, GST_STATE_PAUSED), ==, GST_STATE_CHANGE_FAILURE);
    g_object_set(element, "tile-size", 0, NULL);
    g_assert_cmpint(gst_element_set_state(element, GST_STATE_PAUSED), ==, GST_STATE_CHANGE_SUCCESS);
    gst_element_set_state(element, GST_STATE_NULL);
}

static void test_learns_with_a_network_and_goes_on_with_it(void)
{
    const char *examples = nb_test_path("network.nbf");
    g_auto(Rig) first =
        set_up("network=\"%s\" scale=2 examples=%s",
               g_test_get_filename(G_TEST_DIST, "fixtures/tiny.nbn", NULL), examples);

    teach_scene(&first);
    g_assert_true(act(&first, "save"));

    g_autoptr(NbDataset) saved = nb_dataset_load(examples, NULL);
    g_auto(Rig) second = set_up("examples=%s", examples);

    g_assert_cmpuint(saved->recipe.sets, ==, 1U << NB_SET_NET);
    g_assert_cmpfloat(saved->recipe.scale, ==, 2);
    assert_classified(&second, SCENE, SCENE);
}

static void test_memory_is_bounded(void)
{
    const char *examples = nb_test_path("many.nbf");
    g_auto(Rig) rig = set_up("features=mean examples=%s", examples);

    gst_buffer_unref(step(&rig, SCENE));
    g_assert_true(teach(&rig, "road", 32, 0, 18, 16));
    for (int i = 0; i < 200; i++)
        g_assert_true(teach(&rig, "grass", 0, 0, 32, 32));
    g_assert_true(act(&rig, "save"));

    g_autoptr(NbDataset) saved = nb_dataset_load(examples, NULL);
    guint64 counts[2] = {0};

    nb_dataset_count(saved, counts);
    g_assert_cmpuint(saved->n_samples, <=, 8192);
    g_assert_cmpuint(counts[0], >, 4096);
    g_assert_cmpuint(counts[1], ==, 2);
}

static void test_pause_holds_a_live_picture(void)
{
    g_auto(Rig) rig = set_up("classes=grass");

    teach_scene(&rig);
    await(&rig, 3);
    press(&rig, "space");

    g_autoptr(GstBuffer) held = step(&rig, "cccc/cccc/cccc");
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(held, NULL);

    nb_assert_map(result, SCENE);
    g_assert_cmpuint(GST_BUFFER_PTS(held), ==, (rig.n_frames - 1) * NB_TEST_FRAME_TIME);
    press(&rig, "space");

    g_autoptr(GstNbResult) later = classify(&rig, "cccc/cccc/cccc");

    nb_assert_map(later, "cccc/cccc/cccc");
}

static GstClockTime pull_running_time(GstElement *sink, GstClockTime *pts)
{
    g_autoptr(GstSample) sample = NULL;

    g_signal_emit_by_name(sink, "try-pull-sample", PATIENCE * GST_USECOND, &sample);
    g_assert_nonnull(sample);
    *pts = GST_BUFFER_PTS(gst_sample_get_buffer(sample));
    return gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME, *pts);
}

static void test_pause_makes_a_file_wait_and_loses_no_frame(void)
{
    g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
        "videotestsrc ! video/x-raw,width=64,height=48,framerate=10/1 ! nbteach name=teach "
        "paused=true ! appsink name=sink sync=false max-buffers=1");
    GstElement *sink = nb_test_child(pipeline, "sink");
    GstClockTime pts = 0, last = 0;

    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (guint i = 0; pts == 0; i++) {
        GstClockTime running = pull_running_time(sink, &pts);

        g_assert_true(i == 0 || running > last);
        g_assert_true(pts == 0 || i > 3);
        last = running;
        if (i == 3)
            gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "teach::paused", FALSE, NULL);
    }
    g_assert_cmpuint(pts, ==, NB_TEST_FRAME_TIME);

    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "teach::paused", TRUE, NULL);
    g_assert_true(
        gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SECOND));
    g_assert_cmpuint(pull_running_time(sink, &pts), ==, 0);
    pull_running_time(sink, &pts);
    g_assert_cmpuint(pts, ==, GST_SECOND);
}

static void test_marks_reach_the_overlay(void)
{
    g_auto(Rig) rig = set_up_line("nbteach classes=snow ! nbclassify device=cpu ! videoscale ! "
                                  "video/x-raw,width=128,height=96 ! nboverlay");
    guint8 edge, outside;

    gst_buffer_unref(step(&rig, SCENE));
    gst_harness_push_upstream_event(rig.harness,
                                    gst_navigation_event_new_mouse_button_press(1, 20, 20, 0));
    gst_harness_push_upstream_event(rig.harness, gst_navigation_event_new_mouse_move(50, 50, 0));

    g_autoptr(GstBuffer) drawn = step(&rig, SCENE);

    gst_buffer_extract(drawn, 30 * 128 + 20, &edge, 1);
    gst_buffer_extract(drawn, 30 * 128 + 10, &outside, 1);
    g_assert_cmpuint(edge, >, 220);
    g_assert_cmpuint(outside, <, 60);
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    nb_test_add(test_passes_frames_untouched_until_it_is_taught);
    nb_test_add(test_learns_and_unlearns_by_actions);
    nb_test_add(test_teaching_before_the_first_frame_waits_for_it);
    nb_test_add(test_takes_its_recipe_until_the_first_frame);
    nb_test_add(test_learns_from_keys_and_drags);
    nb_test_add(test_refuses_bad_examples_and_says_why);
    nb_test_add(test_goes_on_without_the_old_frames);
    nb_test_add(test_follows_an_edited_examples_file);
    nb_test_add(test_a_deleted_row_leaves_the_saved_model_behind);
    nb_test_add(test_keeps_the_features_of_rows_drawn_on_another_size);
    nb_test_add(test_autosave_keeps_each_change_with_its_input);
    nb_test_add(test_stays_once_if_it_cannot_save_on_quitting);
    nb_test_add(test_a_corrupted_frame_is_not_taught);
    nb_test_add(test_refuses_examples_of_another_recipe);
    nb_test_add(test_learns_with_a_network_and_goes_on_with_it);
    nb_test_add(test_memory_is_bounded);
    nb_test_add(test_pause_holds_a_live_picture);
    nb_test_add(test_pause_makes_a_file_wait_and_loses_no_frame);
    nb_test_add(test_marks_reach_the_overlay);
    return nb_test_run();
}
