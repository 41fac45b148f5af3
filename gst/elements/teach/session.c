/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One teaching session: the settings, the teacher, the controls and the frame that is pointed at.
 */
#include "elements/teach/session.h"

#include "base/text.h"
#include "engine/engine.h"
#include "model/names.h"
#include "video/picture.h"

#include <string.h>
#include <sys/stat.h>

#define LOCKED(session)                                                                            \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(session)->lock)

static void redraw(NbSession *session)
{
    g_clear_pointer(&session->marks, nb_marks_unref);
}

/* Takes the text. */
static void set_status(NbSession *session, char *status)
{
    g_free(session->status);
    session->status = status;
    redraw(session);
}

/* Takes the failure, and returns FALSE. */
static gboolean report(NbSession *session, GError *failure, GError **error)
{
    set_status(session, g_strdup(failure->message));
    session->status[0] = g_ascii_toupper(session->status[0]);
    g_propagate_error(error, failure);
    return FALSE;
}

void nb_session_clear(NbSession *session)
{
    nb_session_stop(session);
    set_status(session, NULL);
    g_clear_pointer(&session->teacher, nb_teacher_unref);
    g_free(session->opened_with);
    g_free(session->file);
    g_mutex_clear(&session->lock);
}

static char *name_model(const char *location)
{
    char *name = g_filename_display_basename(location ? location : "taught");
    char *extension = strrchr(name, '.');

    if (extension && extension != name)
        *extension = '\0';
    return name;
}

/* By name, so that the classes have the same keys whichever was taught first. */
static void list_classes(NbControls *controls, const NbLesson *lesson)
{
    g_autoptr(NbDataset) names = nb_dataset_new(NULL, 0);

    for (guint i = 0; i < lesson->examples->len; i++)
        nb_dataset_add_class(names, ((NbLessonExample *)lesson->examples->pdata[i])->region.name,
                             NULL);
    nb_dataset_sort_classes(names);
    for (char **name = names->classes; *name; name++)
        nb_controls_find_class(controls, *name);
}

/* 0 if there is no such file. */
static gint64 get_time_of(const char *path)
{
    struct stat status;

    return path && stat(path, &status) == 0
               ? status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000
               : 0;
}

/* The model is written last, so it is older if the examples were edited or a session was killed. */
static gboolean is_model_behind(const NbSession *session, const NbLesson *lesson)
{
    return lesson->examples->len > 0 &&
           (lesson->is_edited ||
            (session->location && get_time_of(session->location) < get_time_of(session->examples)));
}

/* With the lock. Actions may come before the stream starts, so whatever is first opens it. */
static gboolean open_lesson(NbSession *session, GError **error)
{
    if (session->flowing)
        return TRUE;

    const NbLessonRecipe *asked = &session->recipe;
    g_autofree char *with = g_strdup_printf("%u\n%g\n%s\n%s\n%s", asked->tile_size, asked->scale,
                                            asked->features ? asked->features : "",
                                            asked->network ? asked->network : "",
                                            session->examples ? session->examples : "");

    if (session->teacher && g_str_equal(with, session->opened_with))
        return TRUE;

    NbLesson *lesson = nb_lesson_load(session->examples, asked, error);
    g_autofree char *name = name_model(session->location);

    if (!lesson)
        return FALSE;
    list_classes(&session->controls, lesson);
    session->unsaved = is_model_behind(session, lesson);
    set_status(session,
               lesson->examples->len
                   ? g_strdup_printf("Going on from %u saved example%s", lesson->examples->len,
                                     lesson->examples->len == 1 ? "" : "s")
                   : g_strdup("Pick a class by its number, then drag over an example"));
    g_clear_pointer(&session->teacher, nb_teacher_unref);
    session->teacher = nb_teacher_new(lesson, name, error);
    g_free(session->opened_with);
    session->opened_with = g_steal_pointer(&with);
    return session->teacher != NULL;
}

gboolean nb_session_start(NbSession *session, GError **error)
{
    LOCKED(session);

    if (session->controls.classes && !nb_check_class_names(session->controls.classes, error))
        return FALSE;
    if (!open_lesson(session, error))
        return FALSE;
    session->quitting = FALSE;
    return TRUE;
}

void nb_session_stop(NbSession *session)
{
    LOCKED(session);

    gst_clear_buffer(&session->frame);
    session->flowing = session->controls.dragging = FALSE;
    redraw(session);
}

gboolean nb_session_set_frame(NbSession *session, GstBuffer *buffer, const GstVideoInfo *info,
                              const char *file, guint64 number, GError **warning, GError **error)
{
    LOCKED(session);
    GstVideoFrame frame;
    NbPicture picture;

    gst_clear_buffer(&session->frame);
    session->frame = buffer;
    if (!open_lesson(session, error))
        return FALSE;
    session->flowing = TRUE;
    session->info = *info;
    session->frame_number = number;
    if (g_strcmp0(file, session->file) != 0) {
        g_free(session->file);
        session->file = g_strdup(file);
        redraw(session);
    }
    if (!nb_picture_map(&picture, &frame, &session->info, session->frame, error))
        return FALSE;
    if (picture.width != session->width || picture.height != session->height)
        redraw(session);
    session->width = picture.width;
    session->height = picture.height;
    session->unsaved |= nb_teacher_show(session->teacher, file, number, &picture, warning);
    gst_video_frame_unmap(&frame);
    return TRUE;
}

void nb_session_drop_frame(NbSession *session)
{
    LOCKED(session);

    gst_clear_buffer(&session->frame);
}

void nb_session_detach_frame(NbSession *session)
{
    LOCKED(session);
    g_autoptr(GstBuffer) lent = g_steal_pointer(&session->frame);

    if (lent)
        session->frame = gst_buffer_copy_deep(lent);
}

static void add_mark(gpointer item, gpointer data)
{
    const NbRegion *region = &((const NbLessonExample *)item)->region;
    NbSession *session = data;
    NbTeachMarks *marks = session->marks;
    int label = nb_controls_find_class(&session->controls, region->name);
    NbTeachMark mark = {region->rect, label};

    if (label < 0 || !nb_example_is_on(item, session->file) ||
        !nb_area_clip(&mark.rect, session->width, session->height))
        return;
    /* The oldest gives way. */
    if (marks->n_examples == NB_MAX_TEACH_MARKS)
        memmove(marks->examples, marks->examples + 1, --marks->n_examples * sizeof mark);
    marks->examples[marks->n_examples++] = mark;
}

static void make_marks(NbSession *session)
{
    NbTeachMarks *marks = session->marks = g_atomic_rc_box_new0(NbTeachMarks);

    nb_teacher_foreach(session->teacher, add_mark, session);
    nb_controls_describe(&session->controls, marks);
    marks->width = session->width;
    marks->height = session->height;
    marks->status = g_strconcat(marks->paused ? "Paused \u00b7 " : "", session->status, NULL);
}

GstBuffer *nb_session_present(NbSession *session)
{
    LOCKED(session);

    if (!session->frame)
        return NULL;
    if (!session->marks)
        make_marks(session);

    GstBuffer *buffer = gst_buffer_copy(session->frame);

    nb_buffer_add_marks(buffer, session->marks);
    return buffer;
}

gboolean nb_session_get_fit(NbSession *session, guint known_serial, NbFit *fit)
{
    LOCKED(session);

    if (!nb_teacher_get_fit(session->teacher, known_serial, fit))
        return FALSE;
    if (fit->error)
        report(session, g_error_copy(fit->error), NULL);
    return TRUE;
}

/* An input below the examples' folder gets a relative name, so both can move together. */
static char *name_input(const NbSession *session)
{
    if (!session->file || !session->examples)
        return session->file;
    g_autofree char *path = g_canonicalize_filename(session->examples, NULL);
    const gsize length = strrchr(path, G_DIR_SEPARATOR) + 1 - path;

    return session->file + (strncmp(session->file, path, length) == 0 ? length : 0);
}

static gboolean add_example(NbSession *session, NbRegion *region, GError **error)
{
    GstVideoFrame frame;
    NbPicture picture;

    if (region->rect.width <= 0 || region->rect.height <= 0)
        return nb_fail(error, NB_ERROR_USAGE, "an example of %dx%d pixels is empty",
                       region->rect.width, region->rect.height);
    if (!open_lesson(session, error))
        return FALSE;
    region->file = name_input(session);
    region->frame = session->frame ? session->frame_number : NB_NEXT_FRAME;
    if (!session->frame)
        return nb_teacher_add(session->teacher, region, NULL, error);
    if (!nb_picture_map(&picture, &frame, &session->info, session->frame, error))
        return FALSE;

    gboolean added = nb_teacher_add(session->teacher, region, &picture, error);

    gst_video_frame_unmap(&frame);
    return added;
}

/* Releases the lock, and then autosaves. If that fails, the change stays in the lesson. */
static void note_change(NbSession *session, GMutexLocker *locker, const char *done,
                        const char *name, GError **error)
{
    g_autoptr(NbTeacher) teacher = nb_teacher_ref(session->teacher);
    g_autofree char *path = session->autosave ? g_strdup(session->examples) : NULL;
    GError *failure = NULL;

    session->unsaved = TRUE;
    session->has_refused_quit = FALSE;
    set_status(session, g_strdup_printf("%s %s%s", done, name, path ? "" : " \u00b7 not saved"));
    g_mutex_locker_free(locker);
    if (path && !nb_teacher_save_examples(teacher, path, &failure)) {
        g_mutex_lock(&session->lock);
        report(session, failure, error);
        g_mutex_unlock(&session->lock);
    }
}

gboolean nb_session_teach(NbSession *session, const char *label, NbRect rect, GError **error)
{
    LOCKED(session);
    g_autofree char *name = nb_text_from_name(label ? label : "");
    NbRegion region = {.name = nb_text_strip(name), .rect = rect};
    GError *failure = NULL;

    if (!add_example(session, &region, &failure))
        return report(session, failure, error);
    nb_controls_find_class(&session->controls, name);
    note_change(session, g_steal_pointer(&locker), "Taught", name, error);
    return TRUE;
}

gboolean nb_session_undo(NbSession *session, GError **error)
{
    LOCKED(session);

    if (!open_lesson(session, error))
        return FALSE;

    g_autofree char *name = nb_teacher_undo(session->teacher);

    if (name)
        note_change(session, g_steal_pointer(&locker), "Took back an example of", name, error);
    else
        set_status(session, g_strdup("There is no example to take back"));
    return name != NULL;
}

/* Without the lock while it waits and writes, so that the stream flows on. */
gboolean nb_session_save(NbSession *session, GError **error)
{
    GError *failure = NULL;

    g_mutex_lock(&session->lock);
    g_autoptr(NbTeacher) teacher =
        open_lesson(session, &failure) ? nb_teacher_ref(session->teacher) : NULL;
    g_autofree char *location = g_strdup(session->location);
    g_autofree char *examples = g_strdup(session->examples);
    const gboolean was_unsaved = session->unsaved;

    session->unsaved = FALSE;
    g_mutex_unlock(&session->lock);

    if (teacher && !location && !examples)
        g_set_error(&failure, NB_ERROR, NB_ERROR_USAGE, "there is nowhere to save; set location");
    else if (teacher)
        nb_teacher_save(teacher, location, examples, &failure);

    LOCKED(session);

    if (failure) {
        session->unsaved |= was_unsaved;
        return report(session, failure, error);
    }

    g_autofree char *name = g_filename_display_basename(location ? location : examples);

    set_status(session, g_strdup_printf("Saved %s", name));
    return TRUE;
}

NbTeachAction nb_session_navigate(NbSession *session, GstEvent *event, GError **error)
{
    NbControls *controls = &session->controls;

    g_mutex_lock(&session->lock);
    const NbTeachAction command =
        nb_controls_handle(controls, event, session->width, session->height);
    const NbRect drag = nb_controls_get_drag(controls);
    g_autofree char *label = g_strdup(controls->classes ? controls->classes[controls->chosen] : "");

    const gboolean would_lose = session->unsaved && (session->location || session->examples);

    if (command != NB_TEACH_NONE)
        redraw(session);
    g_mutex_unlock(&session->lock);

    if (command == NB_TEACH_ADD)
        nb_session_teach(session, label, drag, error);
    else if (command == NB_TEACH_UNDO)
        nb_session_undo(session, error);
    else if (command == NB_TEACH_SAVE || (command == NB_TEACH_QUIT && would_lose))
        nb_session_save(session, error);

    LOCKED(session);

    if (command == NB_TEACH_QUIT && g_error_matches(*error, NB_ERROR, NB_ERROR_FAILED) &&
        !session->has_refused_quit) {
        session->has_refused_quit = TRUE;
        set_status(session, g_strdup_printf("Not saved; Q tries once more and quits \u00b7 %s",
                                            (*error)->message));
        return NB_TEACH_SAVE;
    }
    session->quitting |= command == NB_TEACH_QUIT;
    return command;
}
