/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads each task's pictures, marks them, and sends them through augmenter and batch. */
#include "tool/sources/pictures.h"

#include "base/resources.h"
#include "compute/devices.h"
#include "engine/regions.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/sources/augment.h"
#include "tool/sources/batch.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"

#define FRAMES_PER_UPDATE 16
/* A sample's label, group and origin. */
#define BYTES_BESIDE_FEATURES 32
/* The dataset grows by half at a time. */
#define GROWTH 1.5

typedef struct Reader {
    const NbPlan *plan;
    NbExamples *examples;
    NbAugmenter *augmenter;
    NbStillQueue *stills;
    NbProgress *progress;
    guint32 next_group;
    double most_samples; /* That the memory can hold. */

    const NbTask *task;
    const NbMedia *media;
    guint n_tasks_done, n_examples_done;
} Reader;

/* Takes `failure` over: as the error if the file is vital, and otherwise to report and count it. */
static gboolean skip_file(Reader *reader, GError *failure, GError **error)
{
    if (reader->task->vital) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    nb_message("skipped %s", failure->message);
    reader->examples->n_unreadable++;
    g_error_free(failure);
    return TRUE;
}

/* The first of the task's examples that is not yet marked; NULL after the last. */
static const NbExample *next_example(const Reader *reader)
{
    const GArray *examples = reader->task->examples;

    return examples && reader->n_examples_done < examples->len
               ? &g_array_index(examples, NbExample, reader->n_examples_done)
               : NULL;
}

static gboolean mark_examples(Reader *reader, const NbScene *scene, GError **error)
{
    const NbPicture *picture = &scene->image->picture;
    const char *path = reader->task->regions_path;
    const NbExample *example;

    while ((example = next_example(reader)) && example->region->frame == scene->frame) {
        NbRect inside = example->region->rect;

        if (!nb_regions_check(example->region, 1, &reader->examples->dataset->recipe, path, error))
            return FALSE;
        if (!nb_area_clip(&inside, picture->width, picture->height))
            return nb_fail(
                error, NB_ERROR_INVALID, "%s:%u: the region lies outside %s, which is %dx%d", path,
                example->region->line, reader->media->name, picture->width, picture->height);
        nb_marks_add(scene->marks, example->region, example->label);
        reader->n_examples_done++;
    }
    return TRUE;
}

static gboolean check_room(const Reader *reader, const NbScene *scene, GError **error)
{
    const NbDataset *dataset = reader->examples->dataset;
    const NbPicture *picture = &scene->image->picture;
    const NbRegion *regions = (const NbRegion *)scene->marks->regions->data;
    const guint n_regions = scene->marks->regions->len;
    gsize n_new = 0;

    if (!nb_regions_check_area(regions, n_regions, picture->width, picture->height, error)) {
        g_prefix_error(error, "%s: ", reader->media->name);
        return FALSE;
    }
    for (guint i = 0; i < n_regions; i++) {
        NbArea area = {.rect = regions[i].rect};

        if (nb_area_clip(&area.rect, picture->width, picture->height))
            n_new += nb_input_n_samples(&(NbInput){.areas = &area, .n_areas = 1}, &dataset->recipe);
    }
    /* New samples are measured into a table of their own, and then copied. */
    if (GROWTH * (double)(dataset->n_samples + n_new) + (double)n_new > reader->most_samples)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "%s: %" G_GSIZE_FORMAT " samples of %u features are too many for the "
                       "memory; use fewer pictures, larger tiles or fewer blocks",
                       reader->media->name, dataset->n_samples + n_new, dataset->n_features);
    return TRUE;
}

static gboolean add_scene(Reader *reader, NbScene *scene, GError **error)
{
    const NbRegion whole = {
        .rect = {0, 0, scene->image->picture.width, scene->image->picture.height}};

    if (!reader->task->examples)
        nb_marks_add(scene->marks, &whole, reader->task->label);
    else if (!mark_examples(reader, scene, error))
        return FALSE;
    scene->file = reader->task->file;
    scene->first_group = reader->next_group;
    reader->next_group += scene->marks->regions->len;
    return check_room(reader, scene, error) && nb_augmenter_add(reader->augmenter, scene, error);
}

static gboolean check_all_marked(const Reader *reader, guint32 n_frames, GError **error)
{
    const NbExample *example = next_example(reader);

    return !example || nb_fail(error, NB_ERROR_INVALID,
                               "%s:%u: frame is %" G_GUINT64_FORMAT ", but the last of %s is %u",
                               reader->task->regions_path, example->region->line,
                               example->region->frame, reader->media->name, n_frames - 1);
}

static gboolean read_mask(const Reader *reader, const NbScene *scene, GError **error)
{
    const NbPicture *picture = &scene->image->picture;
    NbMask *mask = &scene->marks->mask;

    if (!nb_mask_read(reader->task->mask, reader->plan->classes, mask, error))
        return FALSE;
    if (mask->width != picture->width || mask->height != picture->height)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: the mask is %dx%d, but %s is %dx%d when upright", reader->task->mask,
                       mask->width, mask->height, reader->media->name, picture->width,
                       picture->height);
    return TRUE;
}

static gboolean read_still(Reader *reader, GError **error)
{
    GError *failure = NULL;
    g_auto(NbScene) scene = {
        .image = nb_still_queue_next(reader->stills, &failure),
        .marks = nb_marks_new(),
    };

    if (!scene.image || (reader->task->mask && !read_mask(reader, &scene, &failure)))
        return skip_file(reader, failure, error);
    reader->examples->n_stills++;
    return add_scene(reader, &scene, error) && check_all_marked(reader, 1, error);
}

static void show_frame(const Reader *reader, const NbVideo *video, guint32 frame)
{
    const double part = nb_video_progress(video);
    g_autofree char *note = part > 0 ? g_strdup_printf("frame %u, %.0f%%", frame, 100 * part)
                                     : g_strdup_printf("frame %u", frame);

    nb_progress_update(reader->progress, reader->n_tasks_done, note);
}

/* Frames are counted, not sought: a seek need not land on the frame that a viewer numbers so. */
static gboolean read_video(Reader *reader, GError **error)
{
    GError *failure = NULL;
    g_autoptr(NbVideo) video = nb_video_open(reader->media->location, &failure);
    const gboolean every_frame = !reader->task->examples;
    const NbPicture *picture;
    guint32 frame = 0;

    if (video && every_frame && nb_video_is_live(video)) {
        nb_message("%s is live: its frames are examples until you press Ctrl-C",
                   reader->media->name);
        nb_catch_interrupts();
    }
    for (; video && (every_frame || next_example(reader)) &&
           (picture = nb_video_next(video, &failure));
         frame++) {
        if (frame % FRAMES_PER_UPDATE == 0)
            show_frame(reader, video, frame);
        if (!every_frame && next_example(reader)->region->frame != frame)
            continue;
        g_auto(NbScene) scene = {nb_image_copy(picture), nb_marks_new(), .frame = frame};

        reader->examples->n_frames++;
        if (!add_scene(reader, &scene, error))
            return FALSE;
    }
    if (failure)
        return skip_file(reader, failure, error);
    /* Ctrl-C is how a camera ends; anything else that it cuts short would be missed unnoticed. */
    if (nb_interrupted() && (frame == 0 || !every_frame || !nb_video_is_live(video)))
        return nb_fail(error, NB_ERROR_FAILED, "%s: interrupted before it was read",
                       reader->media->name);
    return check_all_marked(reader, frame, error);
}

static gboolean read_tasks(Reader *reader, GError **error)
{
    const GArray *tasks = reader->plan->tasks;

    for (; reader->n_tasks_done < tasks->len; reader->n_tasks_done++) {
        reader->task = &g_array_index(tasks, NbTask, reader->n_tasks_done);
        reader->media = reader->plan->files->pdata[reader->task->file];
        reader->n_examples_done = 0;
        nb_progress_update(reader->progress, reader->n_tasks_done, NULL);
        if (!nb_media_is_numbers(reader->media) &&
            !(reader->media->kind == NB_MEDIA_STILL ? read_still : read_video)(reader, error))
            return FALSE;
    }
    return nb_augmenter_finish(reader->augmenter, error);
}

static GPtrArray *list_stills(const NbPlan *plan)
{
    GPtrArray *paths = g_ptr_array_new();

    for (guint i = 0; i < plan->tasks->len; i++) {
        const NbMedia *media = plan->files->pdata[g_array_index(plan->tasks, NbTask, i).file];

        if (media->kind == NB_MEDIA_STILL)
            g_ptr_array_add(paths, media->location);
    }
    return paths;
}

static void add_to_batch(const NbScene *scene, gpointer batch)
{
    nb_batch_add(batch, scene);
}

gboolean nb_pictures_measure(const NbPlan *plan, const NbSourceOptions *options, NbEngine *engine,
                             NbExamples *examples, GArray *origins, GError **error)
{
    NbDataset *dataset = examples->dataset;
    NbEngineStats stats;

    nb_engine_get_stats(engine, &stats);
    g_autoptr(NbBatch) batch = nb_batch_new(engine, dataset, origins);
    const NbAugmentParams params = {
        .kinds = options->augment,
        .recipe = dataset->recipe,
        .seed = options->seed,
        .n_threads = stats.n_threads ? stats.n_threads : nb_cpu_count(),
        .emit = add_to_batch,
        .data = batch,
    };
    g_autoptr(NbAugmenter) augmenter = nb_augmenter_new(&params, error);

    if (!augmenter)
        return FALSE;
    g_autoptr(GPtrArray) paths = list_stills(plan);
    g_autoptr(NbStillQueue) stills =
        nb_still_queue_new((const char *const *)paths->pdata, paths->len, params.n_threads);
    g_autoptr(NbProgress) progress = nb_progress_new(
        "Measuring", paths->len == plan->tasks->len ? "images" : "files", plan->tasks->len);
    Reader reader = {plan, examples, augmenter, stills, .progress = progress};

    reader.most_samples = (double)dataset->capacity +
                          (double)nb_memory_available() /
                              (double)(dataset->n_features * sizeof(float) + BYTES_BESIDE_FEATURES);
    for (gsize i = 0; i < dataset->n_samples; i++)
        reader.next_group = MAX(reader.next_group, dataset->groups[i] + 1);
    if (!read_tasks(&reader, error))
        return FALSE;
    nb_batch_flush(batch);
    return TRUE;
}
