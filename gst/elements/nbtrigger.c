/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-nbtrigger
 *
 * Posts the element message `nbtrigger` when a class comes or goes, and can drop the frames
 * between.
 *
 * |[
 * gst-launch-1.0 -m videotestsrc num-buffers=30 ! nbclassify model=landcover ! \
 *     nbtrigger class=unknown above=0.2 min-duration=0.5 hold=2 ! fakesink
 * ]|
 */
#include "elements/elements.h"
#include "elements/filter.h"
#include "elements/gaps.h"
#include "elements/marks.h"
#include "elements/trigger/watches.h"
#include "meta/private.h"
#include "video/clock.h"
#include "video/events.h"

#include <gst/base/gstbasetransform.h>

GST_DEBUG_CATEGORY_STATIC(trigger_debug);
#define GST_CAT_DEFAULT trigger_debug

G_DECLARE_FINAL_TYPE(GstNbTrigger, gst_nb_trigger, GST, NB_TRIGGER, GstBaseTransform)

struct _GstNbTrigger {
    GstBaseTransform parent;

    /* Properties. The names for `rules` are in `filter` and `zone`. */
    NbResultFilter filter;
    GStrv zone;
    NbWatchRules rules;
    gboolean drop;

    GPtrArray *held_sinks; /* From READY on. */

    /* The streaming thread's. */
    NbWatches *watches;
    GstClockTime pts;
    NbFrameClock clock;
    gboolean wildcard_is_a_zone; /* Remembered, since regions from upstream come and go. */
    NbGaps gaps;
};

G_DEFINE_FINAL_TYPE(GstNbTrigger, gst_nb_trigger, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nbtrigger, "nbtrigger", GST_RANK_NONE, gst_nb_trigger_get_type())

static GstClockTime running_time(GstNbTrigger *self)
{
    if (self->parent.segment.format != GST_FORMAT_TIME)
        return GST_CLOCK_TIME_NONE;
    return gst_segment_to_running_time(&self->parent.segment, GST_FORMAT_TIME, self->pts);
}

static void announce(const NbWatch *watch, gpointer data)
{
    GstNbTrigger *self = data;
    GstClockTime running = running_time(self), stream_time = GST_CLOCK_TIME_NONE;

    if (GST_CLOCK_TIME_IS_VALID(running))
        stream_time = gst_segment_to_stream_time(&self->parent.segment, GST_FORMAT_TIME, self->pts);

    GstStructure *fields = gst_structure_new(
        "nbtrigger", "class", G_TYPE_STRING, watch->class, "zone", G_TYPE_STRING, watch->zone,
        "active", G_TYPE_BOOLEAN, watch->state.value >= 0, "known", G_TYPE_BOOLEAN,
        watch->state.value != NB_STATE_NOT_KNOWN, "coverage", G_TYPE_DOUBLE, watch->coverage,
        "anomaly", G_TYPE_DOUBLE, watch->anomaly, "timestamp", GST_TYPE_CLOCK_TIME, self->pts,
        "stream-time", GST_TYPE_CLOCK_TIME, stream_time, "running-time", GST_TYPE_CLOCK_TIME,
        running, NULL);

    GST_INFO_OBJECT(self, "%" GST_PTR_FORMAT, fields);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), fields));
}

static gboolean has_zone(const GstNbResult *result, const char *zone)
{
    for (guint i = 0; result && i < result->n_regions; i++) {
        if (g_str_equal(result->regions[i].name, zone))
            return TRUE;
    }
    return FALSE;
}

/* NULL if the zone is there, or if the regions come from upstream, where they come and go. */
static char *describe_missing_zone(const char *zone, const GstNbResult *result)
{
    if (!zone || result->info->roi_list || has_zone(result, zone))
        return NULL;
    if (!result->regions)
        return g_strdup_printf("there is no zone \"%s\"; give nbclassify a zones file", zone);

    GString *text = g_string_new(NULL);

    g_string_printf(text, "there is no zone \"%s\"%s", zone,
                    result->n_regions ? "; choose from " : " inside the frame");
    for (guint i = 0; i < result->n_regions; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", result->regions[i].name);
    return g_string_free(text, FALSE);
}

/* An alarm that can never ring must not look like a quiet scene. A wrong name stops the stream at
 * its first result; a later model that lacks the class only gets the filter's warning. */
static gboolean check_names(GstNbTrigger *self, const NbWatchRules *rules, GstBuffer *buffer,
                            const GstNbResult *result)
{
    if (!self->filter.warnings.caller_checks_classes || !result || nb_buffer_get_marks(buffer))
        return TRUE;
    self->filter.warnings.caller_checks_classes = FALSE;

    g_autofree char *complaint =
        rules->anomaly ? NULL : nb_describe_missing_class(rules->class, result);

    if (!complaint)
        complaint = describe_missing_zone(rules->zone, result);
    if (complaint)
        GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", complaint), (NULL));
    return !complaint;
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstNbTrigger *self = GST_NB_TRIGGER(transform);
    g_auto(GStrv) class = NULL;
    g_autoptr(GstNbResult) result =
        nb_result_filter_read(&self->filter, GST_ELEMENT(self), buffer, &class);

    self->wildcard_is_a_zone |= has_zone(result, NB_WILDCARD);
    GST_OBJECT_LOCK(self);
    g_autofree char *zone =
        nb_names_select_all(self->zone, self->wildcard_is_a_zone) ? NULL : g_strdup(self->zone[0]);
    NbWatchRules rules = self->rules;
    const gboolean drop = self->drop;
    GST_OBJECT_UNLOCK(self);

    rules.class = class ? class[0] : NULL;
    rules.zone = zone;
    rules.anomaly = result && nb_watches_anomaly(rules.class, result);
    if (!check_names(self, &rules, buffer, result))
        return GST_FLOW_ERROR;
    self->pts = GST_BUFFER_PTS(buffer);

    const GstClockTime now =
        nb_frame_clock_tick(&self->clock, running_time(self), GST_BUFFER_DURATION(buffer));

    if (nb_watches_update(self->watches, &rules, result, now) || !drop)
        return GST_FLOW_OK;
    nb_gaps_send(&self->gaps, GST_BASE_TRANSFORM_SRC_PAD(self), buffer);
    return GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP || nb_source_event_parse(event, NULL, NULL))
        nb_watches_restart(GST_NB_TRIGGER(transform)->watches);
    return GST_BASE_TRANSFORM_CLASS(gst_nb_trigger_parent_class)->sink_event(transform, event);
}

static gboolean start(GstBaseTransform *transform)
{
    GstNbTrigger *self = GST_NB_TRIGGER(transform);

    self->watches = nb_watches_new(announce, self);
    self->filter.warnings = (struct NbFilterWarnings){.caller_checks_classes = TRUE};
    self->wildcard_is_a_zone = FALSE;
    self->clock = (NbFrameClock){0};
    return TRUE;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstNbTrigger *self = GST_NB_TRIGGER(transform);

    g_clear_pointer(&self->watches, nb_watches_free);
    nb_gaps_clear(&self->gaps);
    return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNbTrigger *self = GST_NB_TRIGGER(element);

    GST_OBJECT_LOCK(self);
    const gboolean drop = self->drop;
    GST_OBJECT_UNLOCK(self);

    if (transition == GST_STATE_CHANGE_NULL_TO_READY && drop)
        self->held_sinks = nb_disable_preroll_after(element);
    else if (transition == GST_STATE_CHANGE_READY_TO_NULL)
        g_clear_pointer(&self->held_sinks, g_ptr_array_unref);
    return GST_ELEMENT_CLASS(gst_nb_trigger_parent_class)->change_state(element, transition);
}

#define FIELD(name) offsetof(GstNbTrigger, name)

static void gst_nb_trigger_class_init(GstNbTriggerClass *class)
{
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(class);
    const NbPropertyField fields[] = {
        {FIELD(filter.result_id), nb_result_id_spec()},
        {FIELD(filter.classes),
         nb_param_spec_text(
             "class", "Class",
             "The class to watch, \"unknown\" or \"anomaly\" (default: each of the model's)",
             NB_TEXT_NAME, NB_PARAM_PLAYING)},
        {FIELD(zone), nb_param_spec_text("zone", "Zone", "The zone to watch (default: each)",
                                         NB_TEXT_NAME, NB_PARAM_PLAYING)},
        {FIELD(rules.above),
         g_param_spec_double("above", "Above",
                             "The class is present where its coverage is more than this", 0, 1, 0,
                             NB_PARAM_PLAYING)},
        {FIELD(rules.patience.min_duration),
         g_param_spec_double("min-duration", "Minimum duration",
                             "Seconds that the class must be present to become active", 0,
                             NB_MAX_STATE_SECONDS, 0, NB_PARAM_PLAYING)},
        {FIELD(rules.patience.hold),
         g_param_spec_double("hold", "Hold",
                             "Seconds that the class must be gone to become inactive", 0,
                             NB_MAX_STATE_SECONDS, 0, NB_PARAM_PLAYING)},
        {FIELD(rules.familiar_only),
         g_param_spec_boolean("familiar-only", "Familiar only",
                              "In unfamiliar frames, such as at night, report the class as not "
                              "known and never active",
                              FALSE, NB_PARAM_PLAYING)},
        {FIELD(drop),
         g_param_spec_boolean("drop", "Drop",
                              "Drop frames, and send gap events, while no class is active", FALSE,
                              NB_PARAM_PLAYING)},
        {0},
    };

    nb_install_properties(G_OBJECT_CLASS(class), fields);
    GST_DEBUG_CATEGORY_INIT(trigger_debug, "nbtrigger", 0, "The nbtrigger element");
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(class), "Class trigger", "Filter/Analyzer/Video",
        "Posts a message when a class comes or goes, and can drop the frames between", NB_AUTHOR);
    nb_add_video_pads(GST_ELEMENT_CLASS(class), gst_caps_from_string(NB_ANY_VIDEO_CAPS));

    GST_ELEMENT_CLASS(class)->change_state = change_state;
    transform_class->start = start;
    transform_class->stop = stop;
    transform_class->sink_event = sink_event;
    transform_class->transform_ip = transform_ip;
}

static void gst_nb_trigger_init(GstNbTrigger *self)
{
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}
