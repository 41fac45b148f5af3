/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A lesson and its model, which a thread of its own fits again after each change. */
#include "elements/teach/teacher.h"

#include "elements/teach/sample.h"
#include "learn/fit.h"

/* The stream needs the other threads and the devices. */
#define ONE_THREAD ((NbEngineParams){.devices = "cpu", .n_threads = 1})

/* A large lesson is first fitted on so few samples, for the map to follow at once. */
#define DRAFT_BUDGET 400

struct NbTeacher {
    char *name;
    GMutex saving; /* Taken before `lock`, so that two saves land in their order. */

    GMutex lock; /* Guards all below, and is never held over a fit or a write. */
    GCond fitted;
    NbLesson *lesson;
    NbEngine *engine;
    guint version, learned_version; /* Of the lesson, and of its last full fit. */
    NbFit fit;
    GThread *thread; /* It runs for as long as the fit is behind the lesson. */
    guint n_waiting; /* For a full fit; they have no use for drafts. */
    gboolean ending;
};

void nb_fit_clear(NbFit *fit)
{
    g_clear_pointer(&fit->model, nb_model_unref);
    g_clear_error(&fit->error);
}

static gboolean is_behind(const NbTeacher *teacher)
{
    return teacher->learned_version != teacher->version;
}

/* Called with the lock, which it drops meanwhile. The size of a drag says nothing of how common its
 * class is, so the priors are equal. */
static void fit_lesson(NbTeacher *teacher, const NbLesson *lesson, gboolean draft)
{
    g_autoptr(NbDataset) dataset = nb_lesson_to_dataset(lesson, NULL);
    const NbFitParams params = {.priors = "equal", .engine = ONE_THREAD};
    NbFit fit = {teacher->fit.serial + 1, .n_examples = lesson->examples->len, .draft = draft};

    g_mutex_unlock(&teacher->lock);
    if (dataset->n_samples > 0)
        fit.model = nb_fit_bayes(dataset, &params, NULL, &fit.error);
    if (fit.model)
        fit.model->name = g_strdup(teacher->name);
    g_mutex_lock(&teacher->lock);

    nb_fit_clear(&teacher->fit);
    teacher->fit = fit;
}

/* Where the lesson changes during the draft, the full fit is left for the next round. */
static void learn(NbTeacher *teacher)
{
    const guint version = teacher->version;

    if (teacher->n_waiting == 0 &&
        nb_lesson_count(teacher->lesson, G_MAXUINT) > 2 * (gsize)DRAFT_BUDGET) {
        g_autoptr(NbLesson) draft = nb_lesson_copy(teacher->lesson);

        nb_lesson_thin(draft, DRAFT_BUDGET);
        fit_lesson(teacher, draft, TRUE);
    }
    if (teacher->version != version || teacher->ending)
        return;
    fit_lesson(teacher, teacher->lesson, FALSE);
    teacher->learned_version = version;
    g_cond_broadcast(&teacher->fitted);
}

static gpointer catch_up(gpointer data)
{
    NbTeacher *teacher = data;

    g_mutex_lock(&teacher->lock);
    while (is_behind(teacher) && !teacher->ending)
        learn(teacher);
    g_mutex_unlock(&teacher->lock);
    return NULL;
}

/* With the lock. Changes that come during a fit share the next one. */
static void note_change(NbTeacher *teacher)
{
    if (!is_behind(teacher)) {
        g_clear_pointer(&teacher->thread, g_thread_join);
        teacher->thread = g_thread_new("nbteach-fit", catch_up, teacher);
    }
    teacher->version++;
    nb_lesson_thin(teacher->lesson, NB_LESSON_BUDGET);
}

/* With the lock. */
static void await_full_fit(NbTeacher *teacher)
{
    const guint version = teacher->version;

    teacher->n_waiting++;
    while (teacher->learned_version < version || teacher->fit.draft)
        g_cond_wait(&teacher->fitted, &teacher->lock);
    teacher->n_waiting--;
}

NbTeacher *nb_teacher_new(NbLesson *lesson, const char *name, GError **error)
{
    g_autoptr(NbTeacher) teacher = g_atomic_rc_box_new0(NbTeacher);

    g_mutex_init(&teacher->saving);
    g_mutex_init(&teacher->lock);
    g_cond_init(&teacher->fitted);
    teacher->name = g_strdup(name);
    teacher->lesson = lesson;
    teacher->engine = nb_engine_new(&ONE_THREAD, error);
    if (!teacher->engine)
        return NULL;
    g_mutex_lock(&teacher->lock);
    note_change(teacher);
    await_full_fit(teacher);
    g_mutex_unlock(&teacher->lock);
    return g_steal_pointer(&teacher);
}

NbTeacher *nb_teacher_ref(NbTeacher *teacher)
{
    return g_atomic_rc_box_acquire(teacher);
}

static void clear_teacher(gpointer data)
{
    NbTeacher *teacher = data;

    g_mutex_lock(&teacher->lock);
    teacher->ending = TRUE;
    g_mutex_unlock(&teacher->lock);
    g_clear_pointer(&teacher->thread, g_thread_join);
    g_clear_pointer(&teacher->engine, nb_engine_free);
    nb_fit_clear(&teacher->fit);
    nb_lesson_free(teacher->lesson);
    g_free(teacher->name);
    g_cond_clear(&teacher->fitted);
    g_mutex_clear(&teacher->lock);
    g_mutex_clear(&teacher->saving);
}

void nb_teacher_unref(NbTeacher *teacher)
{
    g_atomic_rc_box_release_full(teacher, clear_teacher);
}

gboolean nb_teacher_add(NbTeacher *teacher, const NbRegion *region, const NbPicture *picture,
                        GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&teacher->lock);
    NbLesson *lesson = teacher->lesson;
    NbLessonExample *example = nb_lesson_add(lesson, region, error);

    if (!example)
        return FALSE;
    if (picture && !nb_example_measure(example, teacher->engine, &lesson->recipe, picture, error)) {
        nb_lesson_remove_last(lesson);
        return FALSE;
    }
    note_change(teacher);
    return TRUE;
}

char *nb_teacher_undo(NbTeacher *teacher)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&teacher->lock);
    GPtrArray *examples = teacher->lesson->examples;

    if (examples->len == 0)
        return NULL;

    char *name = g_strdup(((NbLessonExample *)examples->pdata[examples->len - 1])->region.name);

    nb_lesson_remove_last(teacher->lesson);
    note_change(teacher);
    return name;
}

static gboolean waits_for(const NbLessonExample *example, const char *file, guint64 frame)
{
    return example->n_samples == 0 && nb_example_is_on(example, file) &&
           (example->region.frame == frame || example->region.frame == NB_NEXT_FRAME);
}

static gboolean check_one_file(const NbLesson *lesson, GError **error)
{
    const char *file = NULL;

    for (guint i = 0; i < lesson->examples->len; i++) {
        const NbLessonExample *example = lesson->examples->pdata[i];

        if (!nb_example_is_on(example, file))
            return nb_fail(error, NB_ERROR_INVALID,
                           "the examples are on %s and on %s, and this stream is one input, so "
                           "they are not measured on it",
                           file, example->region.file);
        file = file ? file : example->region.file;
    }
    return TRUE;
}

gboolean nb_teacher_show(NbTeacher *teacher, const char *file, guint64 frame,
                         const NbPicture *picture, GError **warning)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&teacher->lock);
    const NbLesson *lesson = teacher->lesson;
    gboolean any = FALSE, all_fit = TRUE;

    for (guint i = 0; i < lesson->examples->len; i++) {
        NbLessonExample *example = lesson->examples->pdata[i];

        if (!waits_for(example, file, frame))
            continue;
        if (!any && !file && !check_one_file(lesson, warning))
            return FALSE;
        any = TRUE;
        example->region.frame = frame;
        all_fit &= nb_example_measure(example, teacher->engine, &lesson->recipe, picture,
                                      all_fit ? warning : NULL);
    }
    if (any)
        note_change(teacher);
    return any;
}

void nb_teacher_foreach(NbTeacher *teacher, GFunc func, gpointer data)
{
    g_mutex_lock(&teacher->lock);
    g_ptr_array_foreach(teacher->lesson->examples, func, data);
    g_mutex_unlock(&teacher->lock);
}

static NbFit copy_fit(const NbFit *fit)
{
    return (NbFit){fit->serial, fit->model ? nb_model_ref(fit->model) : NULL,
                   fit->error ? g_error_copy(fit->error) : NULL, fit->n_examples, fit->draft};
}

gboolean nb_teacher_get_fit(NbTeacher *teacher, guint known_serial, NbFit *fit)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&teacher->lock);

    if (teacher->fit.serial == known_serial)
        return FALSE;
    *fit = copy_fit(&teacher->fit);
    return TRUE;
}

gboolean nb_teacher_save_examples(NbTeacher *teacher, const char *path, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&teacher->saving);

    g_mutex_lock(&teacher->lock);
    g_autoptr(NbLesson) lesson = nb_lesson_copy(teacher->lesson);
    g_mutex_unlock(&teacher->lock);
    return nb_lesson_save(lesson, path, error);
}

gboolean nb_teacher_save(NbTeacher *teacher, const char *model_path, const char *examples_path,
                         GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&teacher->saving);

    g_mutex_lock(&teacher->lock);
    await_full_fit(teacher);
    g_autoptr(NbLesson) lesson = nb_lesson_copy(teacher->lesson);
    g_auto(NbFit) fit = copy_fit(&teacher->fit);
    g_mutex_unlock(&teacher->lock);

    if (fit.error)
        return (!examples_path || nb_lesson_save(lesson, examples_path, error)) &&
               nb_fail(error, NB_ERROR_INVALID, "there is no model: %s", fit.error->message);
    if (!fit.model)
        return nb_fail(error, NB_ERROR_INVALID,
                       "nothing has been learned yet, so nothing is saved");
    return (!examples_path || nb_lesson_save(lesson, examples_path, error)) &&
           (!model_path || nb_model_save(fit.model, model_path, error));
}
