/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbtrigger: its messages, its debouncing, and what it drops. */
#include "meta/private.h"
#include "running.h"

typedef struct Rig {
    GstHarness *harness;
    guint n_frames;
} Rig;

static void clear_rig(Rig *rig)
{
    gst_harness_teardown(rig->harness);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, clear_rig)

static Rig set_up(const char *line)
{
    Rig rig = {.harness = nb_test_harness("%s", line)};

    nb_test_set_map(rig.harness, "aa");
    return rig;
}

/* After a '!', the frame is unfamiliar. */
static GstFlowReturn push(Rig *rig, const char *map)
{
    const gboolean unfamiliar = *map == '!';
    g_autoptr(GstNbResult) result = nb_test_result(map + unfamiliar, rig->n_frames);
    GstBuffer *buffer = nb_test_frame(map + unfamiliar, rig->n_frames++);

    result->unfamiliar = unfamiliar;
    gst_buffer_add_nb_result(buffer, result);
    return gst_harness_push(rig->harness, buffer);
}

/* `film` is maps of two tiles, parted by spaces. The messages are as in "road@gate+3": class, zone,
 * whether active or ('?') not known, and the frame. */
static void play(Rig *rig, const char *film, const char *expected)
{
    g_auto(GStrv) maps = g_strsplit(film, " ", -1);
    g_autoptr(GString) heard = g_string_new(NULL);
    GstMessage *message;

    for (char **map = maps; *map; map++)
        g_assert_cmpint(push(rig, *map), ==, GST_FLOW_OK);
    while ((message = gst_bus_pop_filtered(rig->harness->element->bus, GST_MESSAGE_ELEMENT))) {
        const GstStructure *fields = gst_message_get_structure(message);
        GstClockTime time;
        gboolean active, known;

        g_assert_true(gst_structure_get_boolean(fields, "known", &known));
        g_assert_true(gst_message_has_name(message, "nbtrigger"));
        g_assert_true(gst_structure_get_boolean(fields, "active", &active));
        g_assert_true(gst_structure_get_clock_time(fields, "timestamp", &time));
        g_string_append_printf(heard, "%s%s@%s%c%d", heard->len ? " " : "",
                               gst_structure_get_string(fields, "class"),
                               gst_structure_get_string(fields, "zone"),
                               active  ? '+'
                               : known ? '-'
                                       : '?',
                               (int)(time / NB_TEST_FRAME_TIME));
        gst_message_unref(message);
    }
    g_assert_cmpstr(heard->str, ==, expected);
}

static void check(const char *line, const char *film, const char *expected)
{
    g_auto(Rig) rig = set_up(line);

    play(&rig, film, expected);
    g_assert_cmpuint(gst_harness_buffers_received(rig.harness), ==, rig.n_frames);
}

static void test_reports_the_start_and_each_change(void)
{
    check("nbtrigger class=road", "aa aa ab bb aa", "road@-0 road@+2 road@-4");
    check("nbtrigger class=unknown", "a? aa", "unknown@+0 unknown@-1");
    check("nbtrigger", "aa ac", "grass@+0 road@-0 sky@-0 sky@+1");
}

static void test_knows_nothing_of_unfamiliar_frames_if_asked(void)
{
    check("nbtrigger class=road", "aa !bb aa", "road@-0 road@+1 road@-2");
    check("nbtrigger class=road familiar-only=true", "!bb bb !bb aa",
          "road@?0 road@+1 road@?2 road@-3");
    check("nbtrigger class=road familiar-only=true min-duration=0.1", "bb bb !bb bb !bb !bb",
          "road@-0 road@+1 road@?5");
}

static void test_needs_more_than_the_given_coverage(void)
{
    g_auto(Rig) rig = set_up("nbtrigger class=road above=0.5");
    double coverage;

    push(&rig, "ab");

    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(rig.harness->element->bus, GST_MESSAGE_ELEMENT);

    g_assert_true(
        gst_structure_get_double(gst_message_get_structure(message), "coverage", &coverage));
    g_assert_cmpfloat(coverage, ==, 0.5);
    play(&rig, "ab bb ab", "road@+2 road@-3");
}

static void test_ignores_blips_and_bridges_dropouts(void)
{
    check("nbtrigger class=road min-duration=0.2", "bb bb aa bb bb bb aa",
          "road@-0 road@+5 road@-6");
    check("nbtrigger class=road hold=0.2", "bb aa aa bb aa aa aa", "road@+0 road@-6");
}

static void test_a_frame_with_no_time_follows_the_last(void)
{
    g_auto(Rig) rig = set_up("nbtrigger class=road min-duration=0.3 drop=true");

    for (guint i = 0; i < 5; i++) {
        GstBuffer *frame = nb_test_labelled_frame("bb", i);

        if (i % 2)
            GST_BUFFER_PTS(frame) = GST_CLOCK_TIME_NONE;
        gst_harness_push(rig.harness, frame);
        g_assert_cmpuint(gst_harness_buffers_received(rig.harness), ==, i < 3 ? 0 : i - 2);
    }
}

static void test_changes_its_class_while_playing(void)
{
    g_auto(Rig) rig = set_up("nbtrigger class=road");

    play(&rig, "bc", "road@+0");
    nb_test_set(rig.harness, "nbtrigger", "class", "sky");
    play(&rig, "bc", "road@-1 sky@+1");
    for (int i = 0; i < 4; i++) {
        nb_test_set(rig.harness, "nbtrigger", "class", i < 2 ? "cat" : "dog");
        push(&rig, "bc");
    }
    nb_assert_complaint(rig.harness->element, GST_MESSAGE_WARNING, "no class \"cat\"");
    nb_assert_complaint(rig.harness->element, GST_MESSAGE_WARNING, "no class \"dog\"");
    nb_assert_complaint(rig.harness->element, GST_MESSAGE_WARNING, NULL);
}

static char *zoned_line(const char *properties)
{
    return g_strdup_printf(
        "nbclassify device=cpu model=%s zones=%s ! nbtrigger %s",
        nb_test_model_file("yard", NB_SCOPE_TILES, "grass,road,sky"),
        nb_test_write("zones.csv", "name,x,y,width,height\nleft,0,0,16,16\nright,16,0,16,16\n"),
        properties);
}

static void test_watches_each_zone(void)
{
    g_autofree char *all = zoned_line("class=road"), *one = zoned_line("class=road zone=right");

    check(all, "ba bb ab", "road@left+0 road@right-0 road@right+1 road@left-2");
    check(one, "ba bb ab", "road@right-0 road@right+1");
}

static void check_refusal(const char *line, const char *expected)
{
    g_auto(Rig) rig = set_up(line);

    g_assert_cmpint(push(&rig, "ab"), ==, GST_FLOW_ERROR);
    nb_assert_complaint(rig.harness->element, GST_MESSAGE_ERROR, expected);
}

static void test_refuses_a_name_that_could_never_ring(void)
{
    g_autofree char *zoned = zoned_line("class=road zone=rigth");

    check_refusal("nbtrigger class=raod", "\"raod\"; choose from grass, road, sky");
    check_refusal("nbtrigger class=road zone=gate", "zones file");
    check_refusal(zoned, "\"rigth\"; choose from left, right");
}

static void test_starts_again_after_a_seek(void)
{
    g_auto(Rig) rig = set_up("nbtrigger class=road hold=10");

    play(&rig, "bb", "road@+0");
    nb_test_flush(rig.harness);
    play(&rig, "aa", "road@-1");
}

/* Takes the events that have come out, and gives the frames of the gaps among them, as bits. */
static guint take_gaps(Rig *rig, guint *n_gaps)
{
    guint frames = 0;
    GstEvent *event;

    for (*n_gaps = 0; (event = gst_harness_try_pull_event(rig->harness)); gst_event_unref(event)) {
        GstClockTime time, duration;

        if (GST_EVENT_TYPE(event) != GST_EVENT_GAP)
            continue;
        gst_event_parse_gap(event, &time, &duration);
        g_assert_cmpuint(duration, ==, NB_TEST_FRAME_TIME);
        frames |= 1U << time / NB_TEST_FRAME_TIME % 32;
        ++*n_gaps;
    }
    return frames;
}

static void test_sends_gaps_for_what_it_drops(void)
{
    g_auto(Rig) rig = set_up("nbtrigger class=road drop=true");
    guint n_gaps;

    play(&rig, "aa aa bb aa", "road@-0 road@+2 road@-3");
    g_assert_cmphex(take_gaps(&rig, &n_gaps), ==, 1 << 0 | 1 << 1 | 1 << 3);
    g_assert_cmpuint(gst_harness_buffers_received(rig.harness), ==, 1);

    g_autoptr(GstBuffer) passed = gst_harness_pull(rig.harness);

    g_assert_cmpuint(GST_BUFFER_PTS(passed), ==, 2 * NB_TEST_FRAME_TIME);
}

static void test_stops_sending_gaps_that_pile_up(void)
{
    g_auto(Rig) rig = set_up("nbtrigger class=road drop=true");
    guint n_gaps;

    for (int i = 0; i < 1500; i++)
        push(&rig, "aa");
    take_gaps(&rig, &n_gaps);
    g_assert_cmpuint(n_gaps, ==, 1000);
    for (int i = 0; i < 1500; i++) {
        push(&rig, "aa");
        take_gaps(&rig, &n_gaps);
        g_assert_cmpuint(n_gaps, ==, 1);
    }
}

static void test_closed_before_an_encoder_lets_the_other_branch_play(void)
{
    g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
        "videotestsrc pattern=black num-buffers=300 ! video/x-raw,format=I420,width=64,height=64 ! "
        "nbclassify device=cpu model=%s ! tee name=t "
        "t. ! queue ! nbtrigger class=sky drop=true ! ( jpegenc ! fakesink name=closed ) "
        "t. ! queue ! fakesink name=open",
        nb_test_model_file("yard", NB_SCOPE_TILES, "grass,road,sky"));

    nb_test_play_to_end(pipeline);
    for (int open = 0; open < 2; open++) {
        g_autoptr(GstStructure) stats = NULL;
        guint64 n_rendered;

        g_object_get(nb_test_child(pipeline, open ? "open" : "closed"), "stats", &stats, NULL);
        g_assert_true(gst_structure_get_uint64(stats, "rendered", &n_rendered));
        g_assert_cmpuint(n_rendered, ==, open ? 300 : 0);
    }
}

static void test_all_is_every_zone_unless_one_has_that_name(void)
{
    g_autofree char *line = zoned_line("class=road zone=all");

    check("nbtrigger class=all zone=all", "ab", "grass@+0 road@+0 sky@-0");
    check(line, "ba", "road@left+0 road@right-0");
    nb_test_write("zones.csv", "name,x,y,width,height\nleft,0,0,16,16\nall,0,0,32,16\n");
    check(line, "ab", "road@all+0");
}

static void test_tells_zones_from_regions_of_interest(void)
{
    const char *model = nb_test_model_file("yard", NB_SCOPE_TILES, "grass,road,sky");
    g_autofree char *passing =
        g_strdup_printf("nbregions ! nbclassify device=cpu model=%s inference-region=roi-list ! "
                        "nbtrigger class=road zone=road",
                        model);
    g_autofree char *zoned = zoned_line("zone=rigth");
    g_autofree char *marked = g_strconcat("nbregions ! ", zoned, NULL);

    check(passing, "aa ab", "road@road-0 road@road+1");
    check_refusal(marked, "\"rigth\"; choose from left, right");
    nb_test_write("zones.csv", "name,x,y,width,height\nrigth,500,0,16,16\n");
    check_refusal(zoned, "\"rigth\" inside the frame");
}

static gboolean get_flag(NbTestPipeline *pipeline, const char *child, const char *property)
{
    gboolean flag;

    g_object_get(nb_test_child(pipeline, child), property, &flag, NULL);
    return flag;
}

static void test_leaves_the_sinks_as_it_found_them(void)
{
    g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
        "fakesink nbtrigger name=one drop=true ! funnel name=f nbtrigger name=two drop=true ! f. "
        "f. ! tee name=t ! fakesink name=plain t. ! fakesink name=eager async=false "
        "t. ! ( name=bin fakesink )");

    for (int stopped = 0; stopped < 2; stopped++) {
        gst_element_set_state(pipeline, GST_STATE_READY);
        gst_element_set_state(nb_test_child(pipeline, stopped ? "two" : "one"), GST_STATE_NULL);
        g_assert_false(get_flag(pipeline, "plain", "async"));
        g_assert_true(get_flag(pipeline, "bin", "async-handling"));
        gst_element_set_state(pipeline, GST_STATE_NULL);
        g_assert_true(get_flag(pipeline, "plain", "async"));
        g_assert_false(get_flag(pipeline, "eager", "async"));
        g_assert_false(get_flag(pipeline, "bin", "async-handling"));
    }
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    nb_test_add(test_reports_the_start_and_each_change);
    nb_test_add(test_knows_nothing_of_unfamiliar_frames_if_asked);
    nb_test_add(test_needs_more_than_the_given_coverage);
    nb_test_add(test_ignores_blips_and_bridges_dropouts);
    nb_test_add(test_a_frame_with_no_time_follows_the_last);
    nb_test_add(test_changes_its_class_while_playing);
    nb_test_add(test_watches_each_zone);
    nb_test_add(test_refuses_a_name_that_could_never_ring);
    nb_test_add(test_starts_again_after_a_seek);
    nb_test_add(test_sends_gaps_for_what_it_drops);
    nb_test_add(test_stops_sending_gaps_that_pile_up);
    nb_test_add(test_closed_before_an_encoder_lets_the_other_branch_play);
    nb_test_add(test_all_is_every_zone_unless_one_has_that_name);
    nb_test_add(test_tells_zones_from_regions_of_interest);
    nb_test_add(test_leaves_the_sinks_as_it_found_them);
    return nb_test_run();
}
