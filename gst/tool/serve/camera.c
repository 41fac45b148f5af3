/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has a camera's newest frame classified, one at a time. */
#include "tool/serve/camera.h"

#include "tool/serve/work.h"

typedef struct Job {
    NbCamera *camera;
    NbFrame *frame;
    GPtrArray *eyes, *sights;
} Job;

static void clear_camera(gpointer data)
{
    NbCamera *camera = data;

    g_clear_pointer(&camera->frame, nb_frame_unref);
    g_clear_pointer(&camera->next, nb_frame_unref);
    g_ptr_array_unref(camera->watchers);
    g_free(camera->problem);
    g_free(camera->uri);
    g_free(camera->name);
}

GPtrArray *nb_camera_list_eyes(const NbCamera *camera)
{
    GPtrArray *eyes = g_ptr_array_new_with_free_func((GDestroyNotify)nb_eye_unref);

    for (guint i = 0; i < camera->watchers->len; i++)
        g_ptr_array_add(eyes, nb_eye_ref(((NbWatcher *)camera->watchers->pdata[i])->eye));
    return eyes;
}

GPtrArray *nb_sights_of(const GPtrArray *eyes, const NbFrame *frame)
{
    GPtrArray *sights = g_ptr_array_new_with_free_func((GDestroyNotify)nb_sight_free);

    for (guint i = 0; i < eyes->len; i++)
        g_ptr_array_add(sights, nb_sight_new(eyes->pdata[i], frame->image));
    return sights;
}

static void run_job(gpointer data)
{
    Job *job = data;

    job->sights = nb_sights_of(job->eyes, job->frame);
}

/* A watcher that has got another eye meanwhile is shown the frame again. */
static void hand_out(NbCamera *camera, const Job *job)
{
    gboolean all_saw = TRUE;

    camera->n_frames += job->frame != camera->frame;
    g_clear_pointer(&camera->frame, nb_frame_unref);
    g_clear_pointer(&camera->problem, g_free);
    camera->frame = nb_frame_ref(job->frame);
    for (guint i = 0, index; i < camera->watchers->len; i++) {
        NbWatcher *watcher = camera->watchers->pdata[i];

        if (g_ptr_array_find(job->eyes, watcher->eye, &index))
            nb_watcher_see(watcher, g_steal_pointer(&job->sights->pdata[index]), job->frame);
        else
            all_saw = FALSE;
    }
    if (!all_saw && !camera->next)
        camera->next = nb_frame_ref(job->frame);
    camera->on_news(camera, camera->data);
}

static void classify_next(NbCamera *camera);

static void finish_job(gpointer data)
{
    g_autofree Job *job = data;
    NbCamera *camera = job->camera;

    if (camera->player && camera->n_losses == camera->n_losses_before)
        hand_out(camera, job);
    camera->is_busy = FALSE;
    if (camera->player)
        classify_next(camera);
    g_ptr_array_unref(job->sights);
    g_ptr_array_unref(job->eyes);
    nb_frame_unref(job->frame);
    g_rc_box_release_full(camera, clear_camera);
}

static void classify_next(NbCamera *camera)
{
    if (camera->is_busy || !camera->next)
        return;
    const Job job = {g_rc_box_acquire(camera), g_steal_pointer(&camera->next),
                     .eyes = nb_camera_list_eyes(camera)};

    camera->is_busy = TRUE;
    camera->n_losses_before = camera->n_losses;
    nb_work(NB_QUEUE_CLASSIFYING, run_job, finish_job, g_memdup2(&job, sizeof job));
}

static void receive(NbFrame *frame, const char *problem, gpointer data)
{
    NbCamera *camera = data;

    g_clear_pointer(&camera->next, nb_frame_unref);
    if (frame) {
        camera->next = nb_frame_ref(frame);
        classify_next(camera);
        return;
    }
    camera->n_losses += camera->frame || camera->is_busy;
    g_clear_pointer(&camera->frame, nb_frame_unref);
    g_free(camera->problem);
    camera->problem = g_strdup(problem);
    for (guint i = 0; i < camera->watchers->len; i++)
        nb_watcher_lose(camera->watchers->pdata[i]);
    camera->on_news(camera, camera->data);
}

NbCamera *nb_camera_open(const NbCameraConfig *config, GFunc on_news, gpointer data)
{
    NbCamera *camera = g_rc_box_new(NbCamera);

    *camera = (NbCamera){g_strdup(config->name), g_strdup(config->uri), config->fps,
                         g_ptr_array_new(),      .on_news = on_news,    .data = data};
    camera->player = nb_player_start(config->uri, config->fps, receive, camera);
    return camera;
}

void nb_camera_close(NbCamera *camera)
{
    g_clear_pointer(&camera->player, nb_player_stop);
    g_rc_box_release_full(camera, clear_camera);
}

gboolean nb_camera_fits(const NbCamera *camera, const NbCameraConfig *config)
{
    return g_str_equal(camera->uri, config->uri) && camera->fps == config->fps;
}

void nb_camera_repeat(NbCamera *camera)
{
    if (camera->frame && !camera->next && !camera->is_busy)
        camera->next = nb_frame_ref(camera->frame);
    classify_next(camera);
}
