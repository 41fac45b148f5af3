/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbteach: learns from rectangles while the stream runs, and sends each model to nbclassify.
 *
 *   gst-launch-1.0 v4l2src ! nbteach classes=desk,hand location=desk.nbm examples=desk.csv ! \
 *       nbclassify ! nboverlay ! videoconvert ! ximagesink
 */
#include "elements/caps.h"
#include "elements/elements.h"
#include "elements/teach/flow.h"
#include "model/names.h"

/* Far outside any frame, and safe to add. */
#define FAR (G_MAXINT / 4)

enum {
    PROP_CLASSES = 1,
    PROP_TILE_SIZE,
    PROP_FEATURES,
    PROP_LOCATION,
    PROP_EXAMPLES,
    PROP_PAUSED,
};

G_DECLARE_FINAL_TYPE(GstNbTeach, gst_nb_teach, GST, NB_TEACH, GstElement)

struct _GstNbTeach {
    GstElement parent;
    NbSession session;
    NbFlow flow;
};

G_DEFINE_FINAL_TYPE(GstNbTeach, gst_nb_teach, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE(nbteach, "nbteach", GST_RANK_NONE, gst_nb_teach_get_type())

/* Tells the bus how an action went, and frees its error. */
static gboolean conclude(GstNbTeach *self, const char *action, gboolean done, GError **error)
{
    nb_flow_warn(&self->flow, *error);
    g_clear_error(error);
    if (done)
        nb_flow_announce(&self->flow, action);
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
        nb_flow_reset(&self->flow);
        if (!nb_session_start(&self->session, &error)) {
            GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
            return GST_STATE_CHANGE_FAILURE;
        }
    }

    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_nb_teach_parent_class)->change_state(element, transition);

    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        nb_session_stop(&self->session);
        nb_flow_reset(&self->flow);
    }
    return result;
}

/* Whether it has changed. An empty string counts as none. */
static gboolean set_string(char **field, const GValue *value)
{
    const char *text = g_value_get_string(value);
    g_autofree char *old = *field;

    *field = text && *text ? g_strdup(text) : NULL;
    return g_strcmp0(old, *field) != 0;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    NbSession *session = &GST_NB_TEACH(object)->session;

    g_mutex_lock(&session->lock);
    switch (id) {
    case PROP_CLASSES:
        nb_controls_set_classes(&session->controls, nb_class_list_parse(g_value_get_string(value)));
        break;
    case PROP_TILE_SIZE:
        session->stale |= session->tile_size != g_value_get_uint(value);
        session->tile_size = g_value_get_uint(value);
        break;
    case PROP_FEATURES:
        session->stale |= set_string(&session->features, value);
        break;
    case PROP_LOCATION:
        set_string(&session->location, value);
        break;
    case PROP_EXAMPLES:
        session->stale |= set_string(&session->examples, value);
        break;
    case PROP_PAUSED:
        session->controls.paused = g_value_get_boolean(value);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    g_clear_pointer(&session->marks, nb_marks_unref);
    g_mutex_unlock(&session->lock);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    NbSession *session = &GST_NB_TEACH(object)->session;

    g_mutex_lock(&session->lock);
    switch (id) {
    case PROP_CLASSES:
        g_value_take_string(value, nb_class_list_join(session->controls.classes));
        break;
    case PROP_TILE_SIZE:
        g_value_set_uint(value, session->tile_size);
        break;
    case PROP_FEATURES:
        g_value_set_string(value, session->features);
        break;
    case PROP_LOCATION:
        g_value_set_string(value, session->location);
        break;
    case PROP_EXAMPLES:
        g_value_set_string(value, session->examples);
        break;
    case PROP_PAUSED:
        g_value_set_boolean(value, session->controls.paused);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    g_mutex_unlock(&session->lock);
}

static void finalize(GObject *object)
{
    nb_session_clear(&GST_NB_TEACH(object)->session);
    G_OBJECT_CLASS(gst_nb_teach_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *class)
{
    GParamSpec *specs[] = {
        [PROP_CLASSES] = g_param_spec_string(
            "classes", "Classes",
            "A comma list of the classes that the number keys pick (default: class1, class2 ...)",
            NULL, NB_PARAM_PLAYING),
        [PROP_TILE_SIZE] = g_param_spec_uint(
            "tile-size", "Tile size", "Pixels, a multiple of 8; 0 is the saved examples', or 32", 0,
            NB_MAX_TILE_SIZE, 0, NB_PARAM_READY),
        [PROP_FEATURES] = g_param_spec_string(
            "features", "Features",
            "A comma list of feature sets (default: the saved examples', or texture)", NULL,
            NB_PARAM_READY),
        [PROP_LOCATION] = g_param_spec_string("location", "Location", "Where to save the model",
                                              NULL, NB_PARAM_PLAYING),
        [PROP_EXAMPLES] = g_param_spec_string(
            "examples", "Examples",
            "A regions file, or an .nbf file, to go on from if it exists and to save examples in",
            NULL, NB_PARAM_READY),
        [PROP_PAUSED] = g_param_spec_boolean("paused", "Paused", "Repeat the last frame", FALSE,
                                             NB_PARAM_PLAYING),
    };

    for (guint id = PROP_CLASSES; id < G_N_ELEMENTS(specs); id++)
        g_object_class_install_property(class, id, specs[id]);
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

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    install_properties(object_class);
    install_actions(G_TYPE_FROM_CLASS(class));

    gst_element_class_set_static_metadata(
        element_class, "Live teacher", "Filter/Analyzer/Video",
        "Learns from rectangles on the picture, and sends each new model to nbclassify", NB_AUTHOR);
    nb_add_video_pads(element_class, nb_caps_new_readable());
    element_class->change_state = change_state;
}

static void gst_nb_teach_init(GstNbTeach *self)
{
    nb_session_init(&self->session);
    nb_flow_init(&self->flow, GST_ELEMENT(self), &self->session);
}
