/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads each entry's pictures, annotates and augments them, and has them measured. */
#include "tool/sources/pictures.h"

#include "base/resources.h"
#include "engine/scene.h"
#include "engine/stretch.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"

#define FRAMES_PER_UPDATE 16
/* A sample's label, group and origin. */
#define BYTES_BESIDE_FEATURES 32
/* The dataset grows by half at a time. */
#define GROWTH 1.5

typedef struct Reader {
    const NbManifest *manifest;
    const NbDataset *dataset;
    NbPictureCounts *counts;
    NbAugmenter *augmenter;
    NbStillQueue *stills;
    NbProgress *progress;
    guint32 next_group;
    double most_samples; /* That the memory can hold. */

    const NbManifestEntry *entry;
    const NbMedia *media;
    guint n_entries_done, n_examples_done;
    gboolean every_frame; /* Of this video. */
    NbStretcher *stretcher;
    gboolean told_of_stretch, told_of_levels;
} Reader;

/* Takes `failure` over: as the error if the file is required, and otherwise to report and count it.
 */
static gboolean skip_file(Reader *reader, GError *failure, GError **error)
{
    if (reader->entry->required) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    nb_message("skipped %s", failure->message);
    reader->counts->n_unreadable++;
    g_error_free(failure);
    return TRUE;
}

/* The first of the entry's examples that is not yet marked; NULL after the last. */
static const NbLabelledRegion *next_example(const Reader *reader)
{
    const GArray *examples = reader->entry->examples;

    return examples && reader->n_examples_done < examples->len
               ? &g_array_index(examples, NbLabelledRegion, reader->n_examples_done)
               : NULL;
}

static gboolean mark_example(Reader *reader, const NbLabelledRegion *example,
                             const NbAnnotated *annotated, GError **error)
{
    const NbScene *scene = annotated->image->scene;
    const int width = scene ? scene->width : annotated->image->picture.width;
    const int height = scene ? scene->height : annotated->image->picture.height;
    NbRegion *region = nb_annotations_add(annotated->annotations, example->region, example->label);

    if (nb_region_is_distorted(region, width, height)) {
        if (region->frame_width == height && region->frame_height == width)
            return nb_fail(
                error, NB_ERROR_INVALID,
                "the region was drawn on %dx%d, but %s is %dx%d when upright; draw it on "
                "the upright picture",
                height, width, reader->media->name, width, height);
        if (!reader->told_of_stretch)
            nb_message("%s: regions drawn on %dx%d are stretched to other proportions, as for %s "
                       "of %dx%d; that is wrong for a cropped picture",
                       example->path, region->frame_width, region->frame_height,
                       reader->media->name, width, height);
        reader->told_of_stretch = TRUE;
    }
    nb_region_fit(region, width, height);
    NbRect inside = region->rect;

    return nb_area_clip(&inside, width, height) ||
           nb_fail(error, NB_ERROR_INVALID, "the region lies outside %s, which is %dx%d",
                   reader->media->name, width, height);
}

static gboolean mark_examples(Reader *reader, const NbAnnotated *annotated, GError **error)
{
    const NbLabelledRegion *example;

    while ((example = next_example(reader)) &&
           (reader->every_frame || example->region->frame == annotated->frame)) {
        /* With scope whole, an outline from JSON stands for its bounds. */
        if (!example->region->item &&
            !nb_regions_check(example->region, 1, &reader->dataset->recipe, example->path, error))
            return FALSE;
        if (!mark_example(reader, example, annotated, error))
            return nb_region_blame(example->region, example->path, error);
        reader->n_examples_done++;
    }
    return TRUE;
}

static gboolean check_room(const Reader *reader, const NbAnnotated *annotated, GError **error)
{
    const NbDataset *dataset = reader->dataset;
    const NbPicture *picture = &annotated->image->picture;
    const NbRegion *regions = (const NbRegion *)annotated->annotations->regions->data;
    const guint n_regions = annotated->annotations->regions->len;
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

static gboolean add_marked(Reader *reader, NbAnnotated *annotated, GError **error)
{
    const NbPicture *picture = &annotated->image->picture;

    annotated->annotations->presence = nb_mask_copy(
        (NbMask){picture->width, picture->height, .labels = annotated->image->presence});
    annotated->file = reader->entry->file;
    annotated->first_group = reader->next_group;
    reader->next_group += annotated->annotations->regions->len;
    return check_room(reader, annotated, error) &&
           nb_augmenter_add(reader->augmenter, annotated, error);
}

/* Each region of a scene becomes a picture of its own. */
static gboolean add_window(Reader *reader, NbScene *scene, const NbRegion *region, guint8 label,
                           GError **error)
{
    const NbRecipe *recipe = &reader->dataset->recipe;
    NbRect inside = region->rect;

    nb_area_clip(&inside, scene->width, scene->height);
    const NbRect window = nb_scene_window(scene, recipe, recipe->tile_size, inside);
    g_auto(NbAnnotated) annotated = {
        nb_scene_check(scene, recipe, error) ? scene->read(scene, window, error) : NULL,
        nb_annotations_new(), .x = window.x, .y = window.y};

    if (!annotated.image) {
        g_prefix_error(error, "%s: ", reader->media->name);
        return FALSE;
    }
    NbRegion *moved = nb_annotations_add(annotated.annotations, region, label);

    moved->rect.x -= window.x;
    moved->rect.y -= window.y;
    for (guint i = 0; i < moved->n_corners; i++)
        moved->corners[i] =
            (NbPoint){moved->corners[i].x - window.x, moved->corners[i].y - window.y};
    return add_marked(reader, &annotated, error);
}

static gboolean add_annotated(Reader *reader, NbAnnotated *annotated, GError **error)
{
    NbAnnotations *annotations = annotated->annotations;
    NbScene *scene = annotated->image->scene;
    const NbRegion whole = {
        .rect = {0, 0, annotated->image->picture.width, annotated->image->picture.height}};

    if (!reader->entry->examples)
        nb_annotations_add(annotations, &whole, reader->entry->label);
    else if (!mark_examples(reader, annotated, error))
        return FALSE;
    for (guint i = 0; scene && i < annotations->regions->len; i++) {
        if (!add_window(reader, scene, &g_array_index(annotations->regions, NbRegion, i),
                        annotations->labels->data[i], error))
            return FALSE;
    }
    return scene || add_marked(reader, annotated, error);
}

static gboolean check_all_marked(const Reader *reader, guint32 n_frames, GError **error)
{
    const NbLabelledRegion *example = next_example(reader);

    return !example || nb_fail(error, NB_ERROR_INVALID,
                               "%s:%u: frame is %" G_GUINT64_FORMAT ", but the last of %s is %u",
                               example->path, example->region->line, example->region->frame,
                               reader->media->name, n_frames - 1);
}

static gboolean read_mask(const Reader *reader, const NbAnnotated *annotated, GError **error)
{
    const NbPicture *picture = &annotated->image->picture;
    NbMask *mask = &annotated->annotations->mask;

    if (!nb_mask_read(reader->entry->mask, reader->manifest->classes, mask, error))
        return FALSE;
    if (mask->width != picture->width || mask->height != picture->height)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: the mask is %dx%d, but %s is %dx%d when upright", reader->entry->mask,
                       mask->width, mask->height, reader->media->name, picture->width,
                       picture->height);
    return TRUE;
}

static gboolean read_still(Reader *reader, GError **error)
{
    GError *failure = NULL;
    g_auto(NbAnnotated) annotated = {
        .image = nb_still_queue_next(reader->stills, &failure),
        .annotations = nb_annotations_new(),
    };
    const NbScene *scene = annotated.image ? annotated.image->scene : NULL;

    if (scene && !reader->entry->examples)
        g_set_error(&failure, NB_ERROR, NB_ERROR_LIMIT,
                    "%s: a picture of %dx%d is past the limit of a frame; mark examples in it with "
                    "--regions",
                    reader->media->name, scene->width, scene->height);
    if (failure || (reader->entry->mask && !read_mask(reader, &annotated, &failure)))
        return skip_file(reader, failure, error);
    reader->counts->n_stills++;
    return add_annotated(reader, &annotated, error) && check_all_marked(reader, 1, error);
}

static void show_frame(const Reader *reader, const NbVideo *video, guint32 frame)
{
    const double part = nb_video_progress(video);
    g_autofree char *note = part > 0 ? g_strdup_printf("frame %u, %.0f%%", frame, 100 * part)
                                     : g_strdup_printf("frame %u", frame);

    nb_progress_update(reader->progress, reader->n_entries_done, note);
}

static void pass_over_damaged(Reader *reader, guint32 frame)
{
    const NbLabelledRegion *example;

    for (; (example = next_example(reader)) && example->region->frame < frame;
         reader->n_examples_done++) {
        g_autofree char *where = nb_region_where(example->region, example->path);

        nb_message("skipped %s: frame %" G_GUINT64_FORMAT " of %s is damaged", where,
                   example->region->frame, reader->media->name);
    }
}

static NbImage *copy_frame(Reader *reader, const NbPicture *picture)
{
    const NbLevels *levels = &reader->dataset->recipe.levels;
    const char *note =
        nb_levels_have_bands(levels) ? "bands cannot be chosen in a video, so it is read as it is"
        : picture->format == NB_FORMAT_GRAY16_LE && !nb_levels_have_range(levels)
            ? "its 16 bits are read over their whole range; if they use little of it, give --range"
            : NULL;

    if (note && !reader->told_of_levels)
        nb_message("%s: %s", reader->media->name, note);
    reader->told_of_levels |= note != NULL;
    return nb_image_copy(nb_stretch_picture(&reader->stretcher, levels, picture));
}

static gboolean takes_every_frame(const Reader *reader)
{
    const GArray *examples = reader->entry->examples;

    for (guint i = 0; examples && i < examples->len; i++) {
        if (!reader->manifest->regions_last ||
            g_array_index(examples, NbLabelledRegion, i).region->has_frame)
            return FALSE;
    }
    return !examples || examples->len > 0;
}

/* Frames are counted, not sought: a seek need not land on the frame that a viewer numbers so. */
static gboolean read_video(Reader *reader, GError **error)
{
    GError *failure = NULL;
    g_autoptr(NbVideo) video = nb_video_open(reader->media->location, &failure);
    const gboolean every_frame = reader->every_frame = takes_every_frame(reader);
    const NbPicture *picture;
    gboolean until_stopped = FALSE;
    guint32 n_frames = 0;

    while (video && (every_frame || next_example(reader)) &&
           (picture = nb_video_next(video, &failure))) {
        const guint32 frame = nb_video_frame_number(video);

        if (every_frame && !until_stopped && nb_video_kind(video) == NB_VIDEO_LIVE) {
            until_stopped = TRUE;
            nb_catch_interrupts();
            nb_message("%s is live: its frames are examples until you press Ctrl-C",
                       reader->media->name);
        }
        n_frames = frame + 1;
        if (frame % FRAMES_PER_UPDATE == 0)
            show_frame(reader, video, frame);
        if (every_frame)
            reader->n_examples_done = 0;
        else
            pass_over_damaged(reader, frame);
        if (!every_frame && (!next_example(reader) || next_example(reader)->region->frame != frame))
            continue;
        g_auto(NbAnnotated)
            annotated = {copy_frame(reader, picture), nb_annotations_new(), .frame = frame};

        reader->counts->n_frames++;
        if (!add_annotated(reader, &annotated, error))
            return FALSE;
    }
    if (failure && until_stopped) {
        nb_message("%s; going on with the frames that came", failure->message);
        g_clear_error(&failure);
    }
    if (failure)
        return skip_file(reader, failure, error);
    /* Ctrl-C is how a camera ends; anything else that it cuts short would be missed unnoticed. */
    if (nb_interrupted() && !until_stopped)
        return nb_fail(error, NB_ERROR_FAILED, "%s: interrupted before it was read",
                       reader->media->name);
    return check_all_marked(reader, n_frames, error);
}

static gboolean read_entries(Reader *reader, GError **error)
{
    const GArray *entries = reader->manifest->entries;

    for (; reader->n_entries_done < entries->len; reader->n_entries_done++) {
        reader->entry = &g_array_index(entries, NbManifestEntry, reader->n_entries_done);
        reader->media = reader->manifest->files->pdata[reader->entry->file];
        reader->n_examples_done = 0;
        reader->every_frame = FALSE;
        nb_progress_update(reader->progress, reader->n_entries_done, NULL);
        if (!nb_media_is_numbers(reader->media) &&
            !(reader->media->kind == NB_MEDIA_STILL ? read_still : read_video)(reader, error))
            return FALSE;
    }
    return nb_augmenter_finish(reader->augmenter, error);
}

static GPtrArray *list_stills(const NbManifest *manifest)
{
    GPtrArray *paths = g_ptr_array_new();

    for (guint i = 0; i < manifest->entries->len; i++) {
        const NbMedia *media =
            manifest->files->pdata[g_array_index(manifest->entries, NbManifestEntry, i).file];

        if (media->kind == NB_MEDIA_STILL)
            g_ptr_array_add(paths, media->location);
    }
    return paths;
}

/* `dataset` is where the samples are to go: regions must suit its recipe, and it must have room. */
static gboolean read_pictures(const NbManifest *manifest, const NbAugmentParams *params,
                              const NbDataset *dataset, NbPictureCounts *counts, GError **error)
{
    g_autoptr(NbAugmenter) augmenter = nb_augmenter_new(params, error);

    if (!augmenter)
        return FALSE;
    g_autoptr(GPtrArray) paths = list_stills(manifest);
    g_autoptr(NbStillQueue) stills = nb_still_queue_new(
        (const char *const *)paths->pdata, paths->len,
        &(NbRasterOptions){dataset->recipe.levels, NB_LARGE_SCENE}, params->n_threads);
    g_autoptr(NbProgress) progress =
        nb_progress_new("Measuring", paths->len == manifest->entries->len ? "images" : "files",
                        manifest->entries->len);
    Reader reader = {manifest, dataset, counts, augmenter, stills, .progress = progress};

    reader.most_samples = (double)dataset->capacity +
                          (double)nb_memory_available() /
                              (double)(dataset->n_features * sizeof(float) + BYTES_BESIDE_FEATURES);
    for (gsize i = 0; i < dataset->n_samples; i++)
        reader.next_group = MAX(reader.next_group, dataset->groups[i] + 1);
    const gboolean done = read_entries(&reader, error);

    g_free(reader.stretcher);
    return done;
}

gboolean nb_read_pictures(const NbManifest *manifest, const NbAugmentParams *params, GError **error)
{
    g_autoptr(NbDataset) empty = nb_dataset_new(&params->recipe, 1);

    return read_pictures(manifest, params, empty, &(NbPictureCounts){0}, error);
}

gboolean nb_measure_pictures(const NbManifest *manifest, const NbSourceOptions *options,
                             NbEngine *engine, NbDataset *dataset, GArray *origins,
                             NbPictureCounts *counts, GError **error)
{
    NbEngineStats stats;

    nb_engine_get_stats(engine, &stats);
    g_autoptr(NbBatch) batch = nb_batch_new(engine, dataset, origins);
    const NbAugmentParams params = {
        .kinds = options->augment,
        .recipe = dataset->recipe,
        .seed = options->seed,
        .n_threads = stats.n_threads,
        .emit = nb_batch_add,
        .data = batch,
    };

    if (!read_pictures(manifest, &params, dataset, counts, error))
        return FALSE;
    nb_batch_flush(batch);
    return TRUE;
}
