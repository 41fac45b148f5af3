/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steadies what a watch sees, and records each change. */
#include "tool/serve/watcher.h"

#include "model/names.h"
#include "tool/print.h"

#define MAX_HISTORY 200
#define MAX_HISTORY_BYTES (32 << 20)
#define OFFERING_INTERVAL G_TIME_SPAN_SECOND

NbWatcher *nb_watcher_new(const char *name)
{
    NbWatcher *watcher = g_new0(NbWatcher, 1);

    watcher->history = nb_album_open("history", name, NULL, FALSE);
    return watcher;
}

void nb_watcher_free(NbWatcher *watcher)
{
    nb_album_free(watcher->history);
    nb_sight_free(watcher->sight);
    g_clear_pointer(&watcher->snapshot, g_bytes_unref);
    g_clear_pointer(&watcher->model, nb_model_unref);
    g_clear_pointer(&watcher->eye, nb_eye_unref);
    g_free(watcher);
}

gboolean nb_watcher_configure(NbWatcher *watcher, const NbWatchConfig *config, NbCourse *course)
{
    watcher->config = config;
    watcher->course = course;
    if (watcher->eye && watcher->model == course->model && nb_eye_fits(watcher->eye, config))
        return FALSE;
    NbEye *eye = nb_eye_new(config, course->model ? course->model_path : NULL,
                            watcher->model == course->model ? watcher->eye : NULL);

    g_clear_pointer(&watcher->eye, nb_eye_unref);
    g_clear_pointer(&watcher->model, nb_model_unref);
    watcher->model = course->model ? nb_model_ref(course->model) : NULL;
    watcher->eye = eye;
    return TRUE;
}

/* A restart that finds the same state adds nothing to the history. */
static void record(NbWatcher *watcher, const char *label)
{
    const GPtrArray *photos = watcher->history->photos;
    const NbPhoto *last = photos->len ? photos->pdata[photos->len - 1] : NULL;
    const char *name = label ? label : NB_UNKNOWN_NAME;
    const gboolean is_new = !g_str_equal(name, last ? last->label : NB_UNKNOWN_NAME);

    watcher->label = label;
    watcher->since = last && !is_new ? last->time : g_get_real_time();
    watcher->announced_at = 0;
    g_clear_pointer(&watcher->snapshot, g_bytes_unref);
    watcher->snapshot = nb_jpeg_of(watcher->sight->cut, G_MAXINT, NULL);
    if (is_new && watcher->snapshot)
        nb_album_add(watcher->history, name, watcher->since, watcher->snapshot, NULL);
    nb_album_trim(watcher->history, MAX_HISTORY, MAX_HISTORY_BYTES);
}

void nb_watcher_see(NbWatcher *watcher, NbSight *sight, const NbFrame *frame)
{
    const int seen = sight->label ? (int)g_quark_from_string(sight->label) : NB_STATE_NOT_KNOWN;
    const gboolean is_first = !watcher->sight || watcher->sight->eye != sight->eye;
    const gint64 now = g_get_monotonic_time();

    if (is_first && sight->error)
        nb_message("%s: %s", watcher->config->name, sight->error->message);
    if (is_first)
        nb_state_set(&watcher->state, seen, now * GST_USECOND);
    nb_state_update(&watcher->state, &watcher->config->patience, seen, now * GST_USECOND);
    nb_sight_free(watcher->sight);
    watcher->sight = sight;

    const char *label =
        watcher->state.value > 0 ? g_quark_to_string((GQuark)watcher->state.value) : NULL;
    const gboolean changed = label != watcher->label;

    if (changed)
        record(watcher, label);
    if (changed || now - watcher->offered_at >= OFFERING_INTERVAL) {
        nb_course_offer(watcher->course, sight, frame->time, changed && !is_first);
        watcher->offered_at = now;
    }
}

void nb_watcher_lose(NbWatcher *watcher)
{
    if (watcher->label)
        record(watcher, NULL);
    g_clear_pointer(&watcher->sight, nb_sight_free);
}

static void add_new(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL) &&
        names->len < NB_MAX_CLASSES)
        g_ptr_array_add(names, g_strdup(name));
}

GStrv nb_watcher_list_classes(const NbWatcher *watcher)
{
    const NbCourse *course = watcher->course;
    const GPtrArray *examples = course->examples->photos;
    GPtrArray *names = g_ptr_array_new();

    for (char **name = watcher->config->classes; name && *name; name++)
        add_new(names, *name);
    for (guint i = 0; course->kind == NB_KIND_STATE && i < examples->len; i++)
        add_new(names, ((const NbPhoto *)examples->pdata[i])->label);
    for (guint i = 0; course->model && i < course->model->n_classes; i++)
        add_new(names, course->model->classes[i]);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}
