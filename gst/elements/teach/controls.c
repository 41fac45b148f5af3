/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the mouse and the keys mean while teaching, and the state that they change. */
#include "elements/teach/controls.h"

#include "model/names.h"

#include <gst/video/navigation.h>
#include <stdlib.h>
#include <string.h>

#define LEFT_BUTTON 1
/* Less than this is a click, such as the one that brings the window to the front. */
#define LEAST_DRAG 4

#define MADE_UP_NAME "class%u"

static guint count_classes(const NbControls *controls)
{
    return controls->classes ? g_strv_length(controls->classes) : 0;
}

void nb_controls_adopt_classes(NbControls *controls)
{
    g_auto(GStrv) classes = g_steal_pointer(&controls->classes);

    controls->chosen = 0;
    controls->named = classes != NULL;
    for (char **name = classes; name && *name; name++)
        nb_controls_find_class(controls, *name);
}

int nb_controls_find_class(NbControls *controls, const char *name)
{
    const guint n = count_classes(controls);
    const int index = n ? nb_class_index(controls->classes, name) : -1;

    if (index >= 0 || n == NB_MAX_CLASSES)
        return index;
    controls->classes = g_renew(char *, controls->classes, n + 2);
    controls->classes[n] = g_strdup(name);
    controls->classes[n + 1] = NULL;
    return (int)n;
}

static NbTeachAction choose(NbControls *controls, guint index)
{
    for (guint number = count_classes(controls) + 1;
         !controls->named && count_classes(controls) <= index; number++) {
        g_autofree char *name = g_strdup_printf(MADE_UP_NAME, number);

        nb_controls_find_class(controls, name);
    }
    if (index < count_classes(controls))
        controls->chosen = index;
    return NB_TEACH_REDRAW;
}

/* The X sinks name a key without regard to Num Lock. These are the keypad's 1 to 9, and 0. */
static const char *const keypad[] = {"kp_end",   "kp_down", "kp_next", "kp_left",  "kp_begin",
                                     "kp_right", "kp_home", "kp_up",   "kp_prior", "kp_insert"};

#define IS_ONE_OF(key, ...) g_strv_contains((const char *[]){__VA_ARGS__, NULL}, key)

/* By X's names, which all video sinks use, in lower case. */
static NbTeachAction press_key(NbControls *controls, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    const char *digit = g_str_has_prefix(key, "kp_") ? key + strlen("kp_") : key;
    const guint n_classes = MAX(count_classes(controls), 1);

    if (g_ascii_isdigit(digit[0]) && !digit[1])
        return choose(controls, (g_ascii_digit_value(digit[0]) + 9) % 10);
    for (guint i = 0; i < G_N_ELEMENTS(keypad); i++) {
        if (g_str_equal(key, keypad[i]))
            return choose(controls, i);
    }
    if (IS_ONE_OF(key, "u", "z", "backspace"))
        return NB_TEACH_UNDO;
    if (IS_ONE_OF(key, "s"))
        return NB_TEACH_SAVE;
    if (IS_ONE_OF(key, "q"))
        return NB_TEACH_QUIT;

    if (IS_ONE_OF(key, "down", "tab"))
        controls->chosen = (controls->chosen + 1) % n_classes;
    else if (IS_ONE_OF(key, "up", "iso_left_tab"))
        controls->chosen = (controls->chosen + n_classes - 1) % n_classes;
    else if (IS_ONE_OF(key, "space", " ", "p"))
        controls->paused = !controls->paused;
    else if (IS_ONE_OF(key, "h", "question", "f1"))
        controls->hide_help = !controls->hide_help;
    else if (IS_ONE_OF(key, "escape"))
        controls->dragging = FALSE;
    else
        return NB_TEACH_NONE;
    return NB_TEACH_REDRAW;
}

NbRect nb_controls_get_drag(const NbControls *controls)
{
    const int *a = controls->anchor, *b = controls->pointer;

    return (NbRect){MIN(a[0], b[0]), MIN(a[1], b[1]), MAX(abs(a[0] - b[0]), 1),
                    MAX(abs(a[1] - b[1]), 1)};
}

static int to_pixel(double position, int limit)
{
    return position > 0 ? (int)MIN(position + 0.5, limit) : 0;
}

static NbTeachAction use_mouse(NbControls *controls, GstNavigationEventType type, int x, int y)
{
    if (type == GST_NAVIGATION_EVENT_MOUSE_BUTTON_PRESS) {
        choose(controls, controls->chosen);
        controls->dragging = TRUE;
        controls->anchor[0] = x;
        controls->anchor[1] = y;
    }
    if (!controls->dragging)
        return NB_TEACH_NONE;
    controls->pointer[0] = x;
    controls->pointer[1] = y;
    if (type != GST_NAVIGATION_EVENT_MOUSE_BUTTON_RELEASE)
        return NB_TEACH_REDRAW;

    NbRect drag = nb_controls_get_drag(controls);

    controls->dragging = FALSE;
    return MAX(drag.width, drag.height) < LEAST_DRAG ? NB_TEACH_REDRAW : NB_TEACH_ADD;
}

NbTeachAction nb_controls_handle(NbControls *controls, GstEvent *event, int width, int height)
{
    const GstNavigationEventType type = gst_navigation_event_get_type(event);
    const char *key;
    int button = LEFT_BUTTON;
    double x, y;

    if (type == GST_NAVIGATION_EVENT_KEY_PRESS && gst_navigation_event_parse_key_event(event, &key))
        return press_key(controls, key);
    if (type == GST_NAVIGATION_EVENT_MOUSE_BUTTON_PRESS ||
        type == GST_NAVIGATION_EVENT_MOUSE_BUTTON_RELEASE)
        gst_navigation_event_parse_mouse_button_event(event, &button, NULL, NULL);
    else if (type != GST_NAVIGATION_EVENT_MOUSE_MOVE)
        return NB_TEACH_NONE;
    if (button != LEFT_BUTTON || !gst_navigation_event_get_coordinates(event, &x, &y))
        return NB_TEACH_NONE;
    return use_mouse(controls, type, to_pixel(x, width), to_pixel(y, height));
}

/* A made-up first class is only shown: an application may yet teach classes of its own. */
void nb_controls_describe(const NbControls *controls, NbTeachMarks *marks)
{
    marks->classes = controls->classes ? g_strdupv(controls->classes) : g_new0(char *, 2);
    if (!controls->classes)
        marks->classes[0] = g_strdup_printf(MADE_UP_NAME, 1);
    marks->chosen = controls->chosen;
    marks->paused = controls->paused;
    marks->help = !controls->hide_help;
    if (controls->dragging)
        marks->drag = nb_controls_get_drag(controls);
}
