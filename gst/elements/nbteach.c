/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-nbteach
 *
 * Learns from rectangles while the stream runs, and sends each new model to the nbclassify
 * downstream. They come from the action signal `teach`, or are dragged in the video sink's window.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! nbteach classes=bars,noise location=test.nbm ! nbclassify ! \
 *     nboverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "elements/elements.h"
#include "elements/teach/session.h"
#include "video/events.h"

GST_DEBUG_CATEGORY_STATIC(teach_debug);
#define GST_CAT_DEFAULT teach_debug

#define REPEAT_INTERVAL (40 * GST_MSECOND)

/* Far outside any frame, and safe to add. */
#define FAR (G_MAXINT / 4)

G_DECLARE_FINAL_TYPE(GstNbTeach, gst_nb_teach, GST, NB_TEACH, GstElement)

struct _GstNbTeach {
    GstElement parent;
    GstPad *sink, *src;
    NbSession session;  /* It has the properties. */
    GstClockTime delay; /* How long the stream has been paused; under the object lock. */

    /* The streaming thread's. */
    GstVideoInfo info;
    GstSegment segment;
    char *file; /* The input, if an event has named it. */
    guint64 next_frame;
    gboolean has_sought;
    guint sent_serial;
};

G_DEFINE_FINAL_TYPE(GstNbTeach, gst_nb_teach, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE(nbteach, "nbteach", GST_RANK_NONE, gst_nb_teach_get_type())

static void warn(GstNbTeach *self, const GError *error)
{
    if (error)
        GST_ELEMENT_WARNING(self, RESOURCE, FAILED, ("%s", error->message), (NULL));
}

static void post(GstNbTeach *self, GstStructure *fields)
{
    GST_INFO_OBJECT(self, "%" GST_PTR_FORMAT, fields);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), fields));
}

/* Tells of a key or an action that has succeeded. */
static void announce(GstNbTeach *self, const char *action)
{
    post(self, gst_structure_new("nbteach", "action", G_TYPE_STRING, action, NULL));
}

/* Returns the new delay. */
static GstClockTime add_delay(GstNbTeach *self, GstClockTimeDiff more)
{
    GST_OBJECT_LOCK(self);
    GstClockTime delay = self->delay += more;
    GST_OBJECT_UNLOCK(self);
    return delay;
}

/* A fit that failed leaves the last model at work. */
static void send_new_model(GstNbTeach *self)
{
    g_auto(NbFit) fit = {0};

    if (!nb_session_get_fit(&self->session, self->sent_serial, &fit))
        return;
    warn(self, fit.error);
    if (!fit.error || self->sent_serial == 0)
        gst_pad_push_event(self->src, nb_model_event_new(fit.model));
    self->sent_serial = fit.serial;
    if (!fit.error)
        post(self, gst_structure_new("nbteach", "action", G_TYPE_STRING, "model", "examples",
                                     G_TYPE_UINT, fit.n_examples, "classes", G_TYPE_UINT,
                                     fit.model ? fit.model->n_classes : 0, "draft", G_TYPE_BOOLEAN,
                                     fit.draft, NULL));
}

static GstFlowReturn push(GstNbTeach *self, GstBuffer *buffer)
{
    send_new_model(self);
    return gst_pad_push(self->src, buffer);
}

static gboolean is_paused(GstNbTeach *self)
{
    g_mutex_lock(&self->session.lock);
    gboolean paused = self->session.controls.paused && !self->session.quitting;
    g_mutex_unlock(&self->session.lock);
    return paused;
}

static gboolean is_quitting(GstNbTeach *self)
{
    g_mutex_lock(&self->session.lock);
    gboolean quitting = self->session.quitting;
    g_mutex_unlock(&self->session.lock);
    return quitting;
}

static gboolean is_live(GstNbTeach *self)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = FALSE;

    if (gst_pad_peer_query(self->sink, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    return live;
}

static GstEvent *delayed_segment(GstNbTeach *self, GstClockTime delay)
{
    GstSegment segment = self->segment;

    if (segment.format == GST_FORMAT_TIME)
        segment.base += delay;
    return gst_event_new_segment(&segment);
}

/* A pause must keep frames coming, or marks and the map would not be redrawn. A live source cannot
 * wait, so chain() replaces each of its frames by the held one. Any other source is made to wait
 * here: the held frame is repeated with its own timestamp, and the segment moves it ever later.
 *
 * It keeps its own pace, since a sink need not. A flush or a stop ends it by refusing a push. */
static GstFlowReturn repeat_while_paused(GstNbTeach *self)
{
    const gint64 interval = GST_TIME_AS_USECONDS(REPEAT_INTERVAL);
    GstFlowReturn status = GST_FLOW_OK;
    gint64 due = g_get_monotonic_time();
    GstBuffer *held;

    while (status == GST_FLOW_OK && is_paused(self) &&
           (held = nb_session_present(&self->session))) {
        GST_BUFFER_DURATION(held) = REPEAT_INTERVAL;
        GST_BUFFER_FLAG_UNSET(held, GST_BUFFER_FLAG_DISCONT);
        gst_pad_push_event(self->src, delayed_segment(self, add_delay(self, REPEAT_INTERVAL)));
        status = push(self, held);

        const gint64 now = g_get_monotonic_time();

        due = MAX(due + interval, now - interval);
        if (due > now && status == GST_FLOW_OK)
            g_usleep(due - now);
    }
    return status;
}

/* After a seek the frames cannot be counted, so the first one's number comes from its time. */
static guint64 number_frame(GstNbTeach *self, GstBuffer *buffer)
{
    if (self->has_sought && self->segment.format == GST_FORMAT_TIME && self->info.fps_n > 0) {
        GstClockTime time =
            gst_segment_to_stream_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));

        if (GST_CLOCK_TIME_IS_VALID(time))
            self->next_frame =
                gst_util_uint64_scale_round(time, self->info.fps_n, self->info.fps_d * GST_SECOND);
    }
    self->has_sought = FALSE;
    return self->next_frame++;
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *input)
{
    GstNbTeach *self = GST_NB_TEACH(parent);
    g_autoptr(GstBuffer) buffer = input;
    g_autoptr(GError) warning = NULL;
    g_autoptr(GError) error = NULL;
    const guint64 number = number_frame(self, buffer);
    GstFlowReturn status = GST_FLOW_OK;

    if (GST_VIDEO_INFO_FORMAT(&self->info) == GST_VIDEO_FORMAT_UNKNOWN)
        return GST_FLOW_NOT_NEGOTIATED;
    if (is_paused(self) && is_live(self)) {
        GstBuffer *held = nb_session_present(&self->session);

        if (held) {
            gst_buffer_copy_into(held, buffer, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
            return push(self, held);
        }
    } else {
        status = repeat_while_paused(self);
    }
    if (status != GST_FLOW_OK || is_quitting(self))
        return status != GST_FLOW_OK ? status : GST_FLOW_EOS;
    /* The last whole frame stays the one that is pointed at. */
    if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED))
        return push(self, g_steal_pointer(&buffer));
    if (!nb_session_set_frame(&self->session, g_steal_pointer(&buffer), &self->info, self->file,
                              number, &warning, &error)) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("%s", error->message), (NULL));
        return GST_FLOW_ERROR;
    }
    warn(self, warning);
    return push(self, nb_session_present(&self->session));
}

static gboolean set_caps(GstNbTeach *self, GstEvent *event)
{
    GstVideoInfo info;
    GstCaps *caps;

    gst_event_parse_caps(event, &caps);
    if (!nb_caps_parse(&info, caps, GST_ELEMENT(self)))
        return FALSE;
    if (!gst_video_info_is_equal(&info, &self->info))
        nb_session_drop_frame(&self->session);
    self->info = info;
    return TRUE;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstNbTeach *self = GST_NB_TEACH(parent);
    const char *file;

    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS && !set_caps(self, event)) {
        gst_event_unref(event);
        return FALSE;
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        nb_session_drop_frame(&self->session);
        add_delay(self, -(GstClockTimeDiff)add_delay(self, 0));
        self->has_sought = TRUE;
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
        const guint32 seqnum = gst_event_get_seqnum(event);

        gst_event_copy_segment(event, &self->segment);
        gst_event_take(&event, delayed_segment(self, add_delay(self, 0)));
        gst_event_set_seqnum(event, seqnum);
    } else if (nb_source_event_parse(event, &file, &self->next_frame)) {
        g_free(self->file);
        self->file = file && *file ? g_strdup(file) : NULL;
    }
    nb_skip_event_parse(event, &self->next_frame);
    return gst_pad_event_default(pad, parent, event);
}

static gboolean navigate(GstNbTeach *self, GstEvent *event)
{
    static const char *const actions[] = {[NB_TEACH_ADD] = "teach",
                                          [NB_TEACH_UNDO] = "undo",
                                          [NB_TEACH_SAVE] = "save",
                                          [NB_TEACH_QUIT] = "quit"};
    g_autoptr(GError) error = NULL;
    const NbTeachAction command = nb_session_navigate(&self->session, event, &error);

    warn(self, error);
    if (actions[command] && (!error || command == NB_TEACH_QUIT))
        announce(self, actions[command]);
    return command != NB_TEACH_NONE;
}

static gboolean src_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstNbTeach *self = GST_NB_TEACH(parent);

    if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION && navigate(self, event)) {
        gst_event_unref(event);
        return TRUE;
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) {
        event = gst_event_make_writable(event);
        gst_event_set_running_time_offset(event, gst_event_get_running_time_offset(event) -
                                                     (gint64)add_delay(self, 0));
    }
    return gst_pad_event_default(pad, parent, event);
}

/* The frame that is pointed at is one more than downstream has counted with. */
static void ask_for_another_buffer(GstQuery *query)
{
    for (guint i = 0; i < gst_query_get_n_allocation_pools(query); i++) {
        g_autoptr(GstBufferPool) pool = NULL;
        guint size, least, most;

        gst_query_parse_nth_allocation_pool(query, i, &pool, &size, &least, &most);
        gst_query_set_nth_allocation_pool(query, i, pool, size, least + 1, most ? most + 1 : 0);
    }
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstNbTeach *self = GST_NB_TEACH(parent);
    const gboolean is_allocation = GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION;

    if (is_allocation || GST_QUERY_TYPE(query) == GST_QUERY_DRAIN)
        nb_session_detach_frame(&self->session);
    if (!gst_pad_query_default(pad, parent, query))
        return FALSE;
    if (is_allocation)
        ask_for_another_buffer(query);
    return TRUE;
}

/* Tells the bus how an action went, and frees its error. */
static gboolean conclude(GstNbTeach *self, const char *action, gboolean done, GError **error)
{
    warn(self, *error);
    g_clear_error(error);
    if (done)
        announce(self, action);
    return done;
}

static gboolean teach(GstNbTeach *self, const char *label, int x, int y, int width, int height)
{
    const NbRect rect = {CLAMP(x, -FAR, FAR), CLAMP(y, -FAR, FAR), MIN(width, FAR),
                         MIN(height, FAR)};
    GError *error = NULL;

    return conclude(self, "teach", nb_session_teach(&self->session, label, rect, &error), &error);
}

static gboolean undo(GstNbTeach *self)
{
    GError *error = NULL;

    return conclude(self, "undo", nb_session_undo(&self->session, &error), &error);
}

static gboolean save(GstNbTeach *self)
{
    GError *error = NULL;

    return conclude(self, "save", nb_session_save(&self->session, &error), &error);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNbTeach *self = GST_NB_TEACH(element);
    g_autoptr(GError) error = NULL;

    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        gst_video_info_init(&self->info);
        gst_segment_init(&self->segment, GST_FORMAT_TIME);
        self->next_frame = self->sent_serial = self->delay = 0;
        self->has_sought = FALSE;
        if (!nb_session_start(&self->session, &error)) {
            GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
            return GST_STATE_CHANGE_FAILURE;
        }
    }

    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_nb_teach_parent_class)->change_state(element, transition);

    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        nb_session_stop(&self->session);
        g_clear_pointer(&self->file, g_free);
    }
    return result;
}

#define FIELD(name) offsetof(GstNbTeach, session.name)

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    NbSession *session = &GST_NB_TEACH(object)->session;

    g_mutex_lock(&session->lock);
    nb_set_property(object, id, value, spec);
    if (id == FIELD(controls.classes))
        nb_controls_adopt_classes(&session->controls);
    g_clear_pointer(&session->marks, nb_marks_unref);
    g_mutex_unlock(&session->lock);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    g_mutex_lock(&GST_NB_TEACH(object)->session.lock);
    nb_get_property(object, id, value, spec);
    g_mutex_unlock(&GST_NB_TEACH(object)->session.lock);
}

static void finalize(GObject *object)
{
    nb_session_clear(&GST_NB_TEACH(object)->session);
    nb_finalize_properties(object);
}

static void install_actions(GType type)
{
    const GSignalFlags action = G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION;

    g_signal_new_class_handler("teach", type, action, G_CALLBACK(teach), NULL, NULL, NULL,
                               G_TYPE_BOOLEAN, 5, G_TYPE_STRING, G_TYPE_INT, G_TYPE_INT, G_TYPE_INT,
                               G_TYPE_INT);
    g_signal_new_class_handler("undo", type, action, G_CALLBACK(undo), NULL, NULL, NULL,
                               G_TYPE_BOOLEAN, 0);
    g_signal_new_class_handler("save", type, action, G_CALLBACK(save), NULL, NULL, NULL,
                               G_TYPE_BOOLEAN, 0);
}

static void gst_nb_teach_class_init(GstNbTeachClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    GstElementClass *element_class = GST_ELEMENT_CLASS(class);
    const NbPropertyField fields[] = {
        {FIELD(controls.classes),
         nb_param_spec_text(
             "classes", "Classes",
             "A comma list of the classes that the number keys pick (default: class1, class2 ...)",
             NB_TEXT_NAMES, NB_PARAM_PLAYING)},
        {FIELD(recipe.tile_size),
         g_param_spec_uint("tile-size", "Tile size",
                           "A tile's side in pixels, a multiple of 8. With 0, the saved examples' "
                           "size is used, or 32",
                           0, NB_MAX_TILE_SIZE, 0, NB_PARAM_READY)},
        {FIELD(recipe.features),
         nb_param_spec_text(
             "features", "Features",
             "A comma list of feature sets (default: those of the saved examples, or else texture)",
             NB_TEXT_OPTIONAL, NB_PARAM_READY)},
        {FIELD(recipe.scale),
         g_param_spec_double("scale", "Scale",
                             "Scales the picture for the network: 2, 1, 0.5 or 0.25. With 0, the "
                             "saved examples' scale is used, or 1",
                             0, 2, 0, NB_PARAM_READY)},
        {FIELD(recipe.network),
         nb_param_spec_text("network", "Network",
                            "A network's weights, to use in place of the shipped ones",
                            NB_TEXT_OPTIONAL, NB_PARAM_READY)},
        {FIELD(location), nb_param_spec_text("location", "Location", "Where to save the model",
                                             NB_TEXT_OPTIONAL, NB_PARAM_PLAYING)},
        {FIELD(examples),
         nb_param_spec_text(
             "examples", "Examples",
             "The CSV or .nbf file that examples are saved in. If it exists, it is loaded first",
             NB_TEXT_OPTIONAL, NB_PARAM_READY)},
        {FIELD(autosave),
         g_param_spec_boolean("autosave", "Autosave", "Write the examples after every change",
                              FALSE, NB_PARAM_PLAYING)},
        {FIELD(unsaved),
         g_param_spec_boolean("unsaved", "Unsaved",
                              "Whether the model has changed since it was last saved", FALSE,
                              G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)},
        {FIELD(controls.paused), g_param_spec_boolean("paused", "Paused", "Repeat the last frame",
                                                      FALSE, NB_PARAM_PLAYING)},
        {0},
    };

    nb_install_properties(object_class, fields);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    install_actions(G_TYPE_FROM_CLASS(class));
    GST_DEBUG_CATEGORY_INIT(teach_debug, "nbteach", 0, "The nbteach element");

    gst_element_class_set_static_metadata(
        element_class, "Live teacher", "Filter/Analyzer/Video",
        "Learns from rectangles on the picture, and sends each new model to nbclassify", NB_AUTHOR);
    nb_add_video_pads(element_class, nb_caps_new_readable());
    element_class->change_state = change_state;
}

static GstPad *add_pad(GstElement *element, const char *name)
{
    GstPad *pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);

    GST_PAD_SET_PROXY_CAPS(pad);
    GST_PAD_SET_PROXY_ALLOCATION(pad);
    gst_element_add_pad(element, pad);
    return pad;
}

static void gst_nb_teach_init(GstNbTeach *self)
{
    g_mutex_init(&self->session.lock);
    self->sink = add_pad(GST_ELEMENT(self), "sink");
    self->src = add_pad(GST_ELEMENT(self), "src");
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_event_function(self->sink, sink_event);
    gst_pad_set_query_function(self->sink, sink_query);
    gst_pad_set_event_function(self->src, src_event);
}
