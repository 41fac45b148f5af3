/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbtrigger: posts a message when a class comes or goes, and can drop the frames between.
 *
 *   gst-launch-1.0 -m filesrc location=yard.avi ! decodebin ! nbclassify model=yard.nbm ! \
 *       nbtrigger class=person above=0.01 min-duration=0.3 hold=2 ! fakesink
 */
#include "base/text.h"
#include "elements/caps.h"
#include "elements/choice.h"
#include "elements/elements.h"
#include "elements/gaps.h"
#include "elements/marks.h"
#include "elements/trigger/preroll.h"
#include "elements/trigger/watches.h"
#include "meta/layout.h"
#include "meta/meta.h"
#include "video/events.h"

#include <gst/base/gstbasetransform.h>
#include <math.h>

#define MAX_SECONDS 1e9

enum {
    PROP_RESULT_ID = 1,
    PROP_CLASS,
    PROP_ZONE,
    PROP_ABOVE,
    PROP_MIN_DURATION,
    PROP_HOLD,
    PROP_DROP,
};

G_DECLARE_FINAL_TYPE(GstNbTrigger, gst_nb_trigger, GST, NB_TRIGGER, GstBaseTransform)

struct _GstNbTrigger {
    GstBaseTransform parent;

    /* Under the object lock. */
    char *result_id;
    NbWatchRules rules;
    gboolean drop, renamed;

    /* The streaming thread's. */
    NbWatches *watches;
    GstClockTime pts;
    gboolean has_begun, warned_of_class, warned_of_result;
    gboolean has_zone_named_all; /* Remembered, since regions from upstream come and go. */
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
        "active", G_TYPE_BOOLEAN, watch->active, "coverage", G_TYPE_DOUBLE, watch->coverage,
        "timestamp", GST_TYPE_CLOCK_TIME, self->pts, "stream-time", GST_TYPE_CLOCK_TIME,
        stream_time, "running-time", GST_TYPE_CLOCK_TIME, running, NULL);

    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), fields));
}

/* NULL if the zone is there, or if the regions come from upstream, where they come and go. */
static char *find_missing_zone(const char *zone, GstNbResult *result)
{
    g_autoptr(GString) known = g_string_new(NULL);

    if (!zone || result->legend->roi_list)
        return NULL;
    if (!gst_nb_result_has_regions(result))
        return g_strdup_printf("there is no zone \"%s\"; give nbclassify a zones file", zone);
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);

        if (g_strcmp0(gst_nb_result_get_name(region), zone) == 0)
            return NULL;
        g_string_append_printf(known, "%s%s", i ? ", " : "", gst_nb_result_get_name(region));
    }
    return known->len ? g_strdup_printf("there is no zone \"%s\"; choose from %s", zone, known->str)
                      : g_strdup_printf("there is no zone \"%s\" inside the frame", zone);
}

/* An alarm that can never ring must not look like a quiet scene. A wrong name stops the stream at
 * its start; a later model that lacks the class only gets a warning. */
static gboolean check_names(GstNbTrigger *self, char *class, const char *zone, GstBuffer *buffer,
                            GstNbResult *result)
{
    char *classes[] = {class, NULL};
    g_autofree char *complaint = NULL;

    if (nb_buffer_get_marks(buffer))
        return TRUE;
    if (!result) {
        nb_warn_of_missing_result(GST_ELEMENT(self), buffer, &self->warned_of_result);
        return TRUE;
    }
    if (self->has_begun) {
        nb_warn_of_missing_class(GST_ELEMENT(self), classes, buffer, result,
                                 &self->warned_of_class);
        return TRUE;
    }
    self->has_begun = TRUE;
    complaint = nb_find_missing_class(classes, result);
    if (!complaint)
        complaint = find_missing_zone(zone, result);
    if (complaint)
        GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", complaint), (NULL));
    return !complaint;
}

/* A class or zone "all" is no filter, unless one has that name. */
static void resolve_all(GstNbTrigger *self, NbWatchRules *rules, GstNbResult *result)
{
    if (nb_means_all_classes((char *[]){rules->class, NULL}, result))
        rules->class = NULL;
    if (g_strcmp0(rules->zone, "all") != 0)
        return;
    for (guint i = 0; result && i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);

        self->has_zone_named_all |= g_strcmp0(gst_nb_result_get_name(region), "all") == 0;
    }
    if (!self->has_zone_named_all)
        rules->zone = NULL;
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstNbTrigger *self = GST_NB_TRIGGER(transform);

    GST_OBJECT_LOCK(self);
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(buffer, self->result_id);
    NbWatchRules rules = self->rules;
    g_autofree char *class = g_strdup(rules.class);
    g_autofree char *zone = g_strdup(rules.zone);
    gboolean drop = self->drop, renamed = self->renamed;
    self->renamed = FALSE;
    GST_OBJECT_UNLOCK(self);

    if (renamed)
        self->warned_of_class = FALSE;
    rules.class = class;
    rules.zone = zone;
    resolve_all(self, &rules, result);
    if (!check_names(self, rules.class, rules.zone, buffer, result))
        return GST_FLOW_ERROR;
    self->pts = GST_BUFFER_PTS(buffer);

    GstClockTime now = running_time(self);

    if (!GST_CLOCK_TIME_IS_VALID(now))
        now = gst_util_get_timestamp();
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
    self->has_begun = self->warned_of_class = self->warned_of_result = FALSE;
    self->has_zone_named_all = FALSE;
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
    GST_OBJECT_LOCK(element);
    const gboolean drop = GST_NB_TRIGGER(element)->drop;
    GST_OBJECT_UNLOCK(element);

    if (drop && transition == GST_STATE_CHANGE_NULL_TO_READY)
        nb_release_sinks_after(element);
    return GST_ELEMENT_CLASS(gst_nb_trigger_parent_class)->change_state(element, transition);
}

static void set_name(GstNbTrigger *self, char **name, const GValue *value)
{
    const char *text = g_value_get_string(value);

    g_free(*name);
    *name = text && *text ? nb_text_from_name(text) : NULL;
    self->renamed = TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstNbTrigger *self = GST_NB_TRIGGER(object);

    GST_OBJECT_LOCK(self);
    switch (id) {
    case PROP_RESULT_ID:
        g_free(self->result_id);
        self->result_id = g_value_dup_string(value);
        break;
    case PROP_CLASS:
        set_name(self, &self->rules.class, value);
        break;
    case PROP_ZONE:
        set_name(self, &self->rules.zone, value);
        break;
    case PROP_ABOVE:
        self->rules.above = g_value_get_double(value);
        break;
    case PROP_MIN_DURATION:
        self->rules.min_duration = llround(g_value_get_double(value) * GST_SECOND);
        break;
    case PROP_HOLD:
        self->rules.hold = llround(g_value_get_double(value) * GST_SECOND);
        break;
    case PROP_DROP:
        self->drop = g_value_get_boolean(value);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNbTrigger *self = GST_NB_TRIGGER(object);

    GST_OBJECT_LOCK(self);
    switch (id) {
    case PROP_RESULT_ID:
        g_value_set_string(value, self->result_id);
        break;
    case PROP_CLASS:
        g_value_set_string(value, self->rules.class);
        break;
    case PROP_ZONE:
        g_value_set_string(value, self->rules.zone);
        break;
    case PROP_ABOVE:
        g_value_set_double(value, self->rules.above);
        break;
    case PROP_MIN_DURATION:
        g_value_set_double(value, (double)self->rules.min_duration / GST_SECOND);
        break;
    case PROP_HOLD:
        g_value_set_double(value, (double)self->rules.hold / GST_SECOND);
        break;
    case PROP_DROP:
        g_value_set_boolean(value, self->drop);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    GstNbTrigger *self = GST_NB_TRIGGER(object);

    g_free(self->result_id);
    g_free(self->rules.class);
    g_free(self->rules.zone);
    G_OBJECT_CLASS(gst_nb_trigger_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *class)
{
    GParamSpec *specs[] = {
        [PROP_RESULT_ID] = nb_result_id_spec(),
        [PROP_CLASS] = g_param_spec_string(
            "class", "Class", "The class to watch, or \"unknown\" (default: each of the model's)",
            NULL, NB_PARAM_PLAYING),
        [PROP_ZONE] = g_param_spec_string("zone", "Zone", "The zone to watch (default: each)", NULL,
                                          NB_PARAM_PLAYING),
        [PROP_ABOVE] = g_param_spec_double(
            "above", "Above", "The class is present where its coverage is more than this", 0, 1, 0,
            NB_PARAM_PLAYING),
        [PROP_MIN_DURATION] = g_param_spec_double(
            "min-duration", "Minimum duration", "Seconds that it must be present to become active",
            0, MAX_SECONDS, 0, NB_PARAM_PLAYING),
        [PROP_HOLD] =
            g_param_spec_double("hold", "Hold", "Seconds that it stays active after it has gone", 0,
                                MAX_SECONDS, 0, NB_PARAM_PLAYING),
        [PROP_DROP] =
            g_param_spec_boolean("drop", "Drop", "Send gaps for frames while nothing is active",
                                 FALSE, NB_PARAM_PLAYING),
    };

    for (guint id = PROP_RESULT_ID; id < G_N_ELEMENTS(specs); id++)
        g_object_class_install_property(class, id, specs[id]);
}

static void gst_nb_trigger_class_init(GstNbTriggerClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(class);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    install_properties(object_class);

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
