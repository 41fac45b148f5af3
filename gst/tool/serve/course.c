/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes a course's albums, picks what is worth reviewing, and starts the fits. */
#include "tool/serve/course.h"

#include "model/names.h"
#include "tool/print.h"
#include "tool/serve/fitting.h"
#include "tool/serve/painting.h"
#include "tool/serve/work.h"
#include "tool/sources/still.h"

#include <glib/gstdio.h>
#include <math.h>

#define NORMAL "normal"
#define NEW "new"
#define MAX_STATE_EXAMPLES 5000
#define MAX_TILED_EXAMPLES 500
#define MAX_MOMENTS 200
#define MAX_REVIEW_BYTES (64 << 20)
#define MAX_DISMISSED 256
/* Between replacements in a full review, so that a busy scene does not wear out a flash card. */
#define REPLACING_INTERVAL G_TIME_SPAN_MINUTE

/* A fit that has failed, as on a full disk, is tried again after this delay plus RETRY_FITS times
 * as long as it took. */
#define RETRY_DELAY (2 * G_TIME_SPAN_SECOND)
#define RETRY_FITS 20

#define DOUBTFUL_CONFIDENCE 0.85
#define DOUBTFUL_ANOMALY 0.9
/* Distances between thumbnails. Under the first is a duplicate; over the second is worth a look,
 * however sure the model is. */
#define SAME_DISTANCE 3.5
#define NEW_DISTANCE 10

typedef struct Job {
    NbFitting fitting;
    NbCourse *course;
    gint64 started;
} Job;

static void clear_course(gpointer data)
{
    NbCourse *course = data;

    g_clear_pointer(&course->model, nb_model_unref);
    g_array_unref(course->dismissed);
    g_free(course->problem);
    g_free(course->model_path);
    g_free(course->name);
}

/* Takes the model. With an error, the old one runs on. */
static void set_model(NbCourse *course, NbModel *model, const GError *error)
{
    if (error && g_strcmp0(course->problem, error->message) != 0)
        nb_message("%s: %s%s", course->name, error->message,
                   course->model ? "; the old model runs on" : "");
    g_free(course->problem);
    course->problem = error ? g_strdup(error->message) : NULL;
    if (error)
        return;
    g_clear_pointer(&course->model, nb_model_unref);
    course->model = model;
    if (course->on_model)
        course->on_model(course, course->data);
}

static void take_opinion(NbPhoto *photo, NbOpinion *opinion)
{
    NbOpinion *own = &photo->opinion;

    if (opinion->has_thumbnail) {
        own->has_thumbnail = TRUE;
        own->thumbnail = opinion->thumbnail;
    }
    if (opinion->label) {
        own->label = opinion->label;
        own->confidence = opinion->confidence;
    }
    g_free(own->problem);
    own->problem = opinion->problem;
}

static void fit(NbCourse *course);

static void run_job(gpointer data)
{
    Job *job = data;

    /* The course that took its place may have been fitted first, into the same file. */
    if (!job->course->on_model) {
        g_clear_pointer(&job->fitting.model_path, g_free);
        job->fitting.n_examples = 0;
    }
    nb_fitting_run(&job->fitting);
}

static void finish_job(gpointer data)
{
    g_autofree Job *job = data;
    NbFitting *fitting = &job->fitting;
    NbCourse *course = job->course;

    for (guint i = 0; i < fitting->photos->len; i++)
        take_opinion(fitting->photos->pdata[i], &fitting->opinions[i]);
    course->is_fitting = FALSE;
    course->work = NULL;
    course->fitted = nb_next_id();
    course->fit_seconds = (double)(g_get_monotonic_time() - job->started) / G_USEC_PER_SEC;
    course->retry_at = g_get_monotonic_time() + RETRY_DELAY +
                       (gint64)(course->fit_seconds * RETRY_FITS * G_USEC_PER_SEC);
    course->report = fitting->report;
    course->checked = fitting->checked && fitting->model;
    /* Otherwise a restart would bring back a class that was deleted. */
    if (course->is_taught && course->on_model && course->model && !fitting->model &&
        !fitting->error)
        g_unlink(course->model_path);
    if (course->is_taught)
        set_model(course, fitting->model, fitting->error);
    if (course->is_behind && course->on_model)
        fit(course);
    g_clear_error(&fitting->error);
    g_ptr_array_unref(fitting->photos);
    g_free(fitting->opinions);
    g_free(fitting->model_path);
    g_rc_box_release_full(course, clear_course);
}

static gpointer ref_photo(gconstpointer photo, gpointer unused)
{
    return nb_photo_ref((NbPhoto *)photo);
}

/* It waits for the main loop, so that all the changes of one request share a fit. */
static gboolean start_job(gpointer data)
{
    NbCourse *course = data;
    Job *job = g_new(Job, 1);
    GPtrArray *photos = g_ptr_array_new_with_free_func((GDestroyNotify)nb_photo_unref);

    if (course->on_model && course->is_taught)
        g_ptr_array_extend(photos, course->examples->photos, ref_photo, NULL);
    *job = (Job){{course->kind, course->is_taught ? g_strdup(course->model_path) : NULL, photos,
                  .n_examples = photos->len},
                 course,
                 g_get_monotonic_time()};
    if (course->on_model)
        g_ptr_array_extend(photos, course->review->photos, ref_photo, NULL);
    course->is_behind = FALSE;
    course->work = nb_work(NB_QUEUE_FITTING, run_job, finish_job, job);
    nb_work_hurry(NB_QUEUE_FITTING, course->work);
    return G_SOURCE_REMOVE;
}

/* The course that was changed last is fitted first: somebody may be waiting for it. */
static void fit(NbCourse *course)
{
    course->is_behind = TRUE;
    if (course->work)
        nb_work_hurry(NB_QUEUE_FITTING, course->work);
    if (!course->is_fitting)
        g_idle_add_full(G_PRIORITY_DEFAULT, start_job, g_rc_box_acquire(course), NULL);
    course->is_fitting = TRUE;
}

static void load_model(NbCourse *course)
{
    g_autoptr(GError) error = NULL;

    nb_file_watch_take(&course->model_file, course->model_path);
    NbModel *model = nb_model_load(course->model_path, &error);

    set_model(course, model, error);
}

static void open_examples(NbCourse *course)
{
    const char *const only[] = {NULL, NB_PAINTED_LABEL, NORMAL};
    NbAlbum *album = nb_album_open("examples", course->name, only[course->kind], TRUE);

    /* A coverage watch of this name may have left paintings. They stay, but are not examples. */
    for (guint i = album->photos->len; course->kind == NB_KIND_STATE && i-- > 0;) {
        if (nb_painting_holds(((NbPhoto *)album->photos->pdata[i])->path))
            nb_photo_forget(album->photos->pdata[i]);
    }
    if (course->examples)
        nb_album_replace(album, course->examples);
    course->examples = album;
    fit(course);
}

NbCourse *nb_course_open(const NbWatchConfig *watch, const NbCourse *old, GFunc on_model,
                         gpointer data)
{
    g_autofree char *escaped = nb_name_for_path(watch->examples);
    NbCourse *course = g_rc_box_new(NbCourse);

    *course = (NbCourse){
        g_strdup(watch->examples),
        watch->kind,
        !watch->model,
        watch->model ? g_strdup(watch->model) : g_strconcat("models/", escaped, ".nbm", NULL),
        .review = nb_album_open("review", watch->examples, NULL, FALSE),
        .dismissed = g_array_new(FALSE, FALSE, sizeof(NbThumbnail)),
        .data = data,
    };
    open_examples(course);
    if (old && old->model && g_strcmp0(old->model_path, watch->model) == 0)
        course->model = nb_model_ref(old->model);
    /* The saved model gives the right state from the first frame on, while the fit checks it. */
    if (!course->is_taught)
        load_model(course);
    else if (course->examples->photos->len > 0)
        course->model = nb_model_load(course->model_path, NULL);
    course->on_model = on_model;
    return course;
}

void nb_course_close(NbCourse *course)
{
    course->on_model = NULL;
    g_clear_pointer(&course->examples, nb_album_free);
    g_clear_pointer(&course->review, nb_album_free);
    g_rc_box_release_full(course, clear_course);
}

gboolean nb_course_fits(const NbCourse *course, const NbWatchConfig *watch)
{
    return course->kind == watch->kind &&
           g_strcmp0(course->is_taught ? NULL : course->model_path, watch->model) == 0;
}

void nb_course_poll(NbCourse *course)
{
    if (!course->is_taught && nb_file_watch_poll(&course->model_file, course->model_path))
        load_model(course);
    if (course->is_taught && course->problem && !course->is_fitting &&
        g_get_monotonic_time() > course->retry_at)
        fit(course);
}

void nb_course_reload(NbCourse *course)
{
    if (!course->is_taught)
        load_model(course);
    open_examples(course);
}

/* With a `label`, skips the photos to which the model gave another. */
static double find_nearest(const NbAlbum *album, const NbThumbnail *thumbnail, const char *label,
                           NbPhoto **nearest)
{
    double least = INFINITY;

    for (guint i = 0; i < album->photos->len; i++) {
        NbPhoto *photo = album->photos->pdata[i];

        if (!photo->opinion.has_thumbnail ||
            (label && photo->opinion.label && photo->opinion.label != label))
            continue;
        const double distance = nb_thumbnail_distance(thumbnail, &photo->opinion.thumbnail);

        if (distance < least && nearest)
            *nearest = photo;
        least = MIN(least, distance);
    }
    return least;
}

/* A small thing may change a state, so a picture that gets another label is no duplicate. */
static const char *find_reason(const NbCourse *course, const NbSight *sight, gboolean changed)
{
    const NbThumbnail *own = &sight->thumbnail;
    const char *label = course->kind == NB_KIND_COVERAGE ? NULL : sight->label;
    double distance = find_nearest(course->review, own, label, NULL);

    if (course->kind != NB_KIND_ANOMALY || g_strcmp0(label, NB_ALARM_ON) != 0)
        distance = fmin(distance, find_nearest(course->examples, own, label, NULL));
    for (guint i = 0; i < course->dismissed->len; i++)
        distance =
            fmin(distance,
                 nb_thumbnail_distance(own, &g_array_index(course->dismissed, NbThumbnail, i)));
    if (distance < SAME_DISTANCE)
        return NULL;
    if (sight->unfamiliar)
        return "unfamiliar";
    if (sight->result &&
        (course->kind == NB_KIND_ANOMALY ? sight->anomaly > DOUBTFUL_ANOMALY
                                         : sight->confidence < DOUBTFUL_CONFIDENCE))
        return "doubtful";
    if (changed && sight->label)
        return "changed";
    return distance > NEW_DISTANCE ? NEW : NULL;
}

/* In a full store a moment takes the place of the one most like it, so the store stays varied. */
void nb_course_offer(NbCourse *course, const NbSight *sight, gint64 time, gboolean changed)
{
    NbAlbum *review = course->review;
    const gint64 now = g_get_monotonic_time();
    const gboolean is_full =
        review->photos->len >= MAX_MOMENTS || review->size >= MAX_REVIEW_BYTES * 9 / 10;
    NbPhoto *nearest = NULL;

    /* Until the first fit, the photos have no thumbnails to tell duplicates by. */
    if (!course->fitted || (is_full && now - course->last_replaced < REPLACING_INTERVAL))
        return;
    const char *reason = find_reason(course, sight, changed);

    if (!reason)
        return;
    if (is_full && isfinite(find_nearest(review, &sight->thumbnail, NULL, &nearest)))
        nb_photo_delete(nearest, NULL);
    course->last_replaced = now;
    g_autoptr(GBytes) jpeg = nb_jpeg_of(sight->cut, G_MAXINT, NULL);
    NbPhoto *photo = jpeg ? nb_album_add(review, reason, time, jpeg, NULL) : NULL;

    if (photo)
        photo->opinion =
            (NbOpinion){TRUE, sight->thumbnail, sight->label, .confidence = sight->confidence};
    nb_album_trim(review, MAX_MOMENTS, MAX_REVIEW_BYTES);
}

static gboolean check_room(const NbCourse *course, const NbPhoto *photo, GError **error)
{
    const guint most = course->kind == NB_KIND_STATE ? MAX_STATE_EXAMPLES : MAX_TILED_EXAMPLES;

    return course->examples->photos->len < most || (photo && photo->album == course->examples) ||
           nb_fail(error, NB_ERROR_LIMIT, "%s has %u examples, which is the most; delete some",
                   course->name, most);
}

static gboolean check_label(const NbCourse *course, const char **label, GError **error)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);

    if (course->kind == NB_KIND_COVERAGE)
        return nb_fail(error, NB_ERROR_USAGE, "coverage is taught by painting");
    if (course->kind == NB_KIND_ANOMALY)
        *label = NORMAL;
    g_hash_table_add(labels, (gpointer)*label);
    for (guint i = 0; i < course->examples->photos->len; i++)
        g_hash_table_add(labels, ((NbPhoto *)course->examples->photos->pdata[i])->label);
    return nb_config_check_class(*label, error) &&
           (g_hash_table_size(labels) <= NB_MAX_WATCH_CLASSES ||
            nb_fail(error, NB_ERROR_LIMIT, "there may be at most %d classes",
                    NB_MAX_WATCH_CLASSES));
}

static NbPhoto *add_image(NbCourse *course, const char *label, NbImage *image, gint64 time,
                          GError **error)
{
    g_autoptr(GBytes) jpeg = nb_jpeg_of(image, G_MAXINT, error);
    NbPhoto *photo = jpeg ? nb_album_add(course->examples, label, time, jpeg, error) : NULL;

    if (photo)
        photo->opinion = (NbOpinion){TRUE, .thumbnail = nb_thumbnail_of(image)};
    return photo;
}

static NbPhoto *copy_in(NbCourse *course, const char *label, const NbPhoto *photo, GError **error)
{
    g_autoptr(NbImage) image = nb_still_read(photo->path, NULL, error);

    return image ? add_image(course, label, image, photo->time, error) : NULL;
}

/* Even a change that has failed may have moved a file. */
static gboolean refit(NbCourse *course, gboolean succeeded)
{
    fit(course);
    return succeeded;
}

gboolean nb_course_teach(NbCourse *course, const char *label, NbImage *cut, gint64 time,
                         GError **error)
{
    if (!check_room(course, NULL, error) || !check_label(course, &label, error))
        return FALSE;
    const NbPhoto *photo = add_image(course, label, cut, time, error);
    NbPhoto *twin = NULL;

    /* A moment that was kept only for being new is not new once its twin is an example. */
    if (photo &&
        find_nearest(course->review, &photo->opinion.thumbnail, NULL, &twin) < SAME_DISTANCE &&
        g_str_equal(twin->label, NEW))
        nb_photo_delete(twin, NULL);
    return refit(course, photo != NULL);
}

gboolean nb_course_label(NbCourse *course, NbPhoto *photo, const char *label, GError **error)
{
    const gboolean is_own = photo->album == course->examples || photo->album == course->review;

    return check_room(course, photo, error) && check_label(course, &label, error) &&
           refit(course, (is_own ? nb_album_move_in(course->examples, label, photo, error)
                                 : copy_in(course, label, photo, error)) != NULL);
}

/* A moment leaves review only once its copy has a mask. */
NbPhoto *nb_course_paint(NbCourse *course, NbPhoto *photo, NbFrame *frame, const NbMask *mask,
                         char *const *names, GError **error)
{
    if (!check_room(course, photo, error))
        return NULL;
    fit(course);
    if (photo && photo->album == course->examples)
        return nb_painting_write(photo->path, mask, names, error)
                   ? nb_album_move_in(photo->album, photo->label, photo, error)
                   : NULL;
    NbPhoto *added = photo ? copy_in(course, NB_PAINTED_LABEL, photo, error)
                           : add_image(course, NB_PAINTED_LABEL, frame->image, frame->time, error);

    if (added && !nb_painting_write(added->path, mask, names, error)) {
        nb_photo_delete(added, NULL);
        return NULL;
    }
    if (added && photo && photo->album == course->review)
        nb_photo_delete(photo, NULL);
    return added;
}

gboolean nb_course_delete(NbCourse *course, NbPhoto *photo, GError **error)
{
    g_autofree char *path = g_strdup(photo->path);

    if (photo->album == course->examples) {
        const gboolean deleted = nb_photo_delete(photo, error);

        if (deleted && course->kind == NB_KIND_COVERAGE)
            nb_painting_delete(path);
        return refit(course, deleted);
    }
    /* Otherwise a scene that is still there would be back at once. */
    if (course->dismissed->len == MAX_DISMISSED)
        g_array_remove_index(course->dismissed, 0);
    g_array_append_val(course->dismissed, photo->opinion.thumbnail);
    return nb_photo_delete(photo, error);
}
