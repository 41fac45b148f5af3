/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The requests for frames and pictures. A viewer asks for each one, so a slow viewer only gets
 * fewer; and they are decoded and encoded off the main thread. */
#include "tool/serve/api.h"

#include "base/json.h"
#include "tool/serve/report.h"
#include "tool/serve/work.h"
#include "tool/sources/still.h"

#include <math.h>

#define MAX_KEPT_FRAMES 16
#define MAX_KEPT_PIXELS (32 << 20)

/* Starts with either `frame` or `path`. The answer is a view if it has eyes, or else a JPEG. */
typedef struct Job {
    NbApi *api;
    SoupServerMessage *message;
    gboolean is_abandoned;

    NbFrame *frame;
    char *path;
    gint64 photo, time; /* If the path is a photo's. */
    double position;    /* If it is a camera's. */
    GPtrArray *eyes;
    int width;

    GPtrArray *sights;
    GBytes *jpeg;
    GError *error;
} Job;

static void keep(GQueue *frames, NbFrame *frame)
{
    const NbPicture *picture = &frame->image->picture;
    const guint most =
        CLAMP(MAX_KEPT_PIXELS / (picture->width * picture->height), 2, MAX_KEPT_FRAMES);

    if (!g_queue_remove(frames, frame))
        nb_frame_ref(frame);
    g_queue_push_head(frames, frame);
    while (frames->length > most)
        nb_frame_unref(g_queue_pop_tail(frames));
}

static NbFrame *find_kept(const GQueue *frames, gint64 id)
{
    for (const GList *at = frames->head; at; at = at->next) {
        if (((const NbFrame *)at->data)->id == id)
            return at->data;
    }
    return NULL;
}

NbFrame *nb_request_frame(NbRequest *request, const NbCamera *camera, GError **error)
{
    const gint64 id = nb_id_of(nb_json_member(request->values, "picture"));
    NbFrame *frame = find_kept(&request->api->held, id);

    if (camera && !nb_request_has(request, "picture"))
        return camera->frame || nb_fail_to_find(error, "%s is offline", camera->name)
                   ? camera->frame
                   : NULL;
    frame = frame ? frame : find_kept(&request->api->viewed, id);
    return frame || nb_fail_to_find(error, "that picture is no longer there") ? frame : NULL;
}

static void run_job(gpointer data)
{
    Job *job = data;

    if (job->photo)
        job->frame = nb_frame_new(nb_still_read(job->path, NULL, &job->error), job->time, NAN);
    else if (job->path)
        job->frame = nb_frame_read_at(job->path, job->position, &job->error);
    if (job->frame && job->eyes)
        job->sights = nb_sights_of(job->eyes, job->frame);
    else if (job->frame)
        job->jpeg = nb_jpeg_of(job->frame->image, job->width, &job->error);
}

static void answer(const Job *job)
{
    if (job->error) {
        nb_refuse_with_error(job->message, job->error);
    } else if (job->jpeg) {
        if (job->photo)
            soup_message_headers_replace(soup_server_message_get_response_headers(job->message),
                                         "Cache-Control", "private, max-age=86400, immutable");
        nb_http_send(job->message, "image/jpeg", job->jpeg);
    } else {
        g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());

        if (!job->photo)
            keep(&job->api->held, job->frame);
        nb_report_view(json, job->photo ? job->photo : job->frame->id, job->frame, job->sights);
        nb_http_send_json(job->message, json);
    }
    soup_server_message_unpause(job->message);
}

static void finish_job(gpointer data)
{
    g_autofree Job *job = data;

    g_signal_handlers_disconnect_by_data(job->message, job);
    if (!job->is_abandoned)
        answer(job);
    g_object_unref(job->message);
    g_clear_pointer(&job->frame, nb_frame_unref);
    g_clear_pointer(&job->eyes, g_ptr_array_unref);
    g_clear_pointer(&job->sights, g_ptr_array_unref);
    g_clear_pointer(&job->jpeg, g_bytes_unref);
    g_clear_error(&job->error);
    g_free(job->path);
}

static void abandon(SoupServerMessage *message, Job *job)
{
    job->is_abandoned = TRUE;
}

static gboolean start_job(NbRequest *request, const Job *settings)
{
    Job *job = g_memdup2(settings, sizeof *settings);

    job->api = request->api;
    job->message = g_object_ref(request->message);
    g_signal_connect(job->message, "finished", G_CALLBACK(abandon), job);
    g_signal_connect(job->message, "disconnected", G_CALLBACK(abandon), job);
    soup_server_message_pause(job->message);
    nb_work(NB_QUEUE_PICTURES, run_job, finish_job, job);
    request->is_answered = TRUE;
    return TRUE;
}

static gboolean find_picture(NbRequest *request, const NbCamera *camera, Job *job, GError **error)
{
    const NbPhoto *photo = nb_photo_find(nb_id_of(nb_json_member(request->values, "picture")));
    NbFrame *frame = photo ? NULL : nb_request_frame(request, camera, error);

    if (photo)
        *job = (Job){.path = g_strdup(photo->path), .photo = photo->id, .time = photo->time};
    else if (frame)
        *job = (Job){.frame = nb_frame_ref(frame)};
    return photo || frame;
}

gboolean nb_api_picture(NbRequest *request, GError **error)
{
    const char *name = nb_request_get(request, "camera");
    const NbCamera *camera = *name ? nb_request_camera(request, name, error) : NULL;
    const double width = nb_json_number(nb_json_member(request->values, "width"));
    Job job;

    if ((*name && !camera) || !find_picture(request, camera, &job, error))
        return FALSE;
    job.width = width >= 1 && width < NB_MAX_FRAME_SIDE ? (int)width : NB_MAX_FRAME_SIDE;
    return start_job(request, &job);
}

gboolean nb_api_hold(NbRequest *request, GError **error)
{
    const NbCamera *camera = nb_request_camera(request, nb_request_get(request, "camera"), error);
    const double position = nb_json_number(nb_json_member(request->values, "position"));
    Job job = {.position = position};

    if (!camera)
        return FALSE;
    if (!nb_request_has(request, "position")) {
        if (!find_picture(request, camera, &job, error))
            return FALSE;
    } else if (position >= 0 && position <= 1 && camera->frame && !isnan(camera->frame->position)) {
        job.path = g_strdup(camera->uri);
    } else {
        return nb_fail(error, NB_ERROR_USAGE,
                       "a position is from 0 to 1, in a file or a folder that is playing");
    }
    job.eyes = nb_camera_list_eyes(camera);
    return start_job(request, &job);
}

gboolean nb_api_view(NbRequest *request, GError **error)
{
    const NbCamera *camera = nb_request_camera(request, nb_request_get(request, "camera"), error);
    NbFrame *frame = camera ? nb_request_frame(request, camera, error) : NULL;
    g_autoptr(GPtrArray) sights = g_ptr_array_new();

    if (!frame)
        return FALSE;
    for (guint i = 0; frame == camera->frame && i < camera->watchers->len; i++) {
        const NbWatcher *watcher = camera->watchers->pdata[i];

        if (watcher->sight)
            g_ptr_array_add(sights, watcher->sight);
    }
    keep(&request->api->viewed, frame);
    nb_report_view(request->answer, frame->id, frame, sights);
    return TRUE;
}
