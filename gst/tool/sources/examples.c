/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins the files of numbers and the measured pictures into one dataset, says what it holds, and
 * fetches the pixels of its samples again. */
#include "tool/sources/examples.h"

#include "engine/scene.h"
#include "engine/stretch.h"
#include "tool/print.h"
#include "tool/sources/augment.h"
#include "tool/sources/groups.h"
#include "tool/sources/inputs.h"
#include "tool/sources/numbers.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"

#include <stdlib.h>
#include <string.h>

#define COMPRESSIBLE_SETS                                                                          \
    (1U << NB_SET_TEXTURE | 1U << NB_SET_DETAIL | 1U << NB_SET_GRADIENT | 1U << NB_SET_CONTEXT)

static NbDataset *load_numbers(const NbMedia *media, const NbSourceOptions *options, GError **error)
{
    g_autoptr(NbDataset) dataset = nb_numbers_load(media, TRUE, error);
    NbRecipe recipe = options->recipe;

    if (dataset && !recipe.size)
        recipe.size = dataset->recipe.size;
    if (dataset && options->finds_range) {
        recipe.levels.low = dataset->recipe.levels.low;
        recipe.levels.high = dataset->recipe.levels.high;
    }
    if (dataset && options->recipe_given && recipe.sets && dataset->recipe.sets &&
        !nb_recipe_equal(&dataset->recipe, &recipe)) {
        g_autoptr(NbDataset) wanted = nb_dataset_new(&recipe, nb_recipe_n_features(&recipe));

        /* Joining refuses, and names both recipes. */
        nb_dataset_join(wanted, dataset, error);
        g_prefix_error(error, "%s: ", media->name);
        return NULL;
    }
    return g_steal_pointer(&dataset);
}

/* The manifest's classes come first, so that its labels hold. */
static gboolean begin_dataset(NbExamples *examples, const NbManifest *manifest,
                              const NbRecipe *recipe, guint n_features, GError **error)
{
    examples->dataset = nb_dataset_new(recipe, n_features);
    examples->dataset->ordered = manifest->labels->ordered;
    for (guint label = 0; label < manifest->labels->n_classes; label++) {
        if (nb_dataset_add_class(examples->dataset, manifest->labels->classes[label], error) < 0)
            return FALSE;
    }
    return TRUE;
}

static gboolean add_numbers(NbExamples *examples, const NbManifest *manifest, guint file,
                            const NbSourceOptions *options, GArray *origins, GError **error)
{
    const NbMedia *media = manifest->files->pdata[file];
    g_autoptr(NbDataset) part = load_numbers(media, options, error);

    if (!part)
        return FALSE;
    for (NbOrigin origin = {.file = file}; origins && origin.frame < part->n_samples;
         origin.frame++)
        g_array_append_val(origins, origin);
    if (!examples->dataset && manifest->labels->n_classes == 0) {
        examples->dataset = g_steal_pointer(&part);
        return TRUE;
    }
    if ((examples->dataset ||
         begin_dataset(examples, manifest, &part->recipe, part->n_features, error)) &&
        nb_dataset_join(examples->dataset, part, error))
        return TRUE;
    g_prefix_error(error, "%s: ", media->name);
    return FALSE;
}

static gboolean add_pictures(NbExamples *examples, const NbManifest *manifest,
                             const NbSourceOptions *options, NbEngine *engine, GArray *origins,
                             GError **error)
{
    const NbRecipe *recipe = examples->dataset ? &examples->dataset->recipe : &options->recipe;

    if (!nb_recipe_check(recipe, error))
        return FALSE;
    if (manifest->classes && recipe->scope == NB_SCOPE_TILES)
        nb_manifest_find_thin_classes(manifest, recipe->tile_size);
    return (examples->dataset ||
            begin_dataset(examples, manifest, recipe, nb_recipe_n_features(recipe), error)) &&
           nb_measure_pictures(manifest, options, engine, examples->dataset, origins,
                               &examples->counts, error);
}

/* `counts` is by the labels as they are now. */
static void drop_empty_classes(NbDataset *dataset, const guint64 *counts)
{
    guint8 labels[NB_MAX_CLASSES] = {0};
    guint n_kept = 0;

    for (guint label = 0; label < dataset->n_classes; label++) {
        g_autofree char *name = g_steal_pointer(&dataset->classes[label]);

        labels[label] = n_kept;
        if (counts[label] > 0)
            dataset->classes[n_kept++] = g_steal_pointer(&name);
        else
            nb_message("left out the class \"%s\", which has no samples", name);
    }
    dataset->n_classes = n_kept;
    for (gsize i = 0; i < dataset->n_samples; i++)
        dataset->labels[i] = labels[dataset->labels[i]];
}

static gboolean finish_classes(NbDataset *dataset, const NbManifest *manifest,
                               const NbSourceOptions *options, GError **error)
{
    guint64 counts[NB_MAX_CLASSES];

    nb_dataset_count(dataset, counts);
    for (guint label = 0; !manifest->classes && label < manifest->labels->n_classes; label++) {
        if (counts[label] == 0)
            return nb_fail(error, NB_ERROR_INVALID,
                           "the class \"%s\" is empty: none of its pictures could be used",
                           dataset->classes[label]);
    }
    if (dataset->n_samples == 0)
        return nb_fail(error, NB_ERROR_INVALID, "there are no samples%s",
                       manifest->classes
                           ? ": no tile of any readable mask is a fifth labelled with "
                             "the values or colours of --classes"
                           : "");
    /* Judging a model of tiles loses nothing: its pixel IoU counts every class. */
    const gboolean may_lack =
        options->keep_empty_classes || (manifest->model && dataset->recipe.scope == NB_SCOPE_TILES);

    for (guint label = 0; manifest->classes && !may_lack && label < manifest->classes->n_names;
         label++) {
        if (counts[label] == 0 && manifest->classes->n_pixels[label] > 0)
            return nb_fail(error, NB_ERROR_INVALID,
                           "the class \"%s\" would be lost: its %" G_GUINT64_FORMAT
                           " pixels in the masks are too few in any sample; use %s, or rename it "
                           "to \"-\" in --classes",
                           dataset->classes[label], manifest->classes->n_pixels[label],
                           dataset->recipe.scope == NB_SCOPE_WHOLE
                               ? "--scope tiles"
                               : "a smaller --tile-size, paint more of it");
    }
    if (!options->keep_empty_classes)
        drop_empty_classes(dataset, counts);
    nb_dataset_sort_classes(dataset);
    return TRUE;
}

static gboolean read_manifest(NbExamples *examples, const NbManifest *manifest,
                              const NbSourceOptions *options, NbEngine *engine, GArray *origins,
                              GError **error)
{
    guint n_numbers = 0;

    for (guint i = 0; i < manifest->entries->len; i++) {
        const guint file = g_array_index(manifest->entries, NbManifestEntry, i).file;

        if (!nb_media_is_numbers(manifest->files->pdata[file]))
            continue;
        if (!add_numbers(examples, manifest, file, options, origins, error))
            return FALSE;
        n_numbers++;
    }
    if (n_numbers > 0 && options->augment)
        nb_message("--augment changes pictures, and leaves files of numbers as they are");
    if ((n_numbers == 0 || n_numbers < manifest->entries->len) &&
        !add_pictures(examples, manifest, options, engine, origins, error))
        return FALSE;
    return finish_classes(examples->dataset, manifest, options, error);
}

NbExamples *nb_examples_read(const NbManifest *manifest, const NbSourceOptions *options,
                             NbEngine *engine, gboolean keep_origins, GError **error)
{
    g_autoptr(NbExamples) examples = g_new0(NbExamples, 1);
    const gboolean merges = options->regions || options->typed.group;
    g_autoptr(GArray) origins =
        keep_origins || merges ? g_array_new(FALSE, FALSE, sizeof(NbOrigin)) : NULL;

    examples->manifest = manifest;
    examples->counts.n_unreadable = manifest->n_missing;
    examples->counts.n_unmasked = manifest->n_unmasked;
    if (!read_manifest(examples, manifest, options, engine, origins, error) ||
        (merges && !nb_merge_groups(examples->dataset, (const NbOrigin *)origins->data,
                                    manifest->files, options->typed.group, error)))
        return NULL;
    examples->origins = keep_origins ? g_array_steal(origins, NULL) : NULL;
    return g_steal_pointer(&examples);
}

void nb_examples_free(NbExamples *examples)
{
    if (!examples)
        return;
    g_clear_pointer(&examples->dataset, nb_dataset_free);
    g_free(examples->origins);
    g_free(examples);
}

typedef struct Request {
    NbOrigin origin;
    NbImage **result;
} Request;

static int compare_requests(const void *first, const void *second)
{
    const NbOrigin *a = &((const Request *)first)->origin, *b = &((const Request *)second)->origin;

    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->frame > b->frame) - (a->frame < b->frame);
}

/* Serves the leading requests that are for this frame, and returns the first that is not. */
static Request *cut_frame(Request *request, const Request *end, const NbPicture *picture,
                          guint32 frame)
{
    for (; request < end && request->origin.frame == frame; request++)
        *request->result = nb_region_cut(&(NbRegion){.rect = request->origin.rect}, picture);
    return request;
}

static void cut_still(const NbImage *still, Request *request, const Request *end)
{
    if (!still->scene)
        cut_frame(request, end, &still->picture, 0);
    for (; still->scene && request < end; request++)
        *request->result =
            nb_scene_cut(still->scene, &(NbRegion){.rect = request->origin.rect}, NULL, NULL);
}

static void cut_file(const NbMedia *media, const NbLevels *levels, Request *request,
                     const Request *end)
{
    const NbRasterOptions options = {*levels, NB_LARGE_SCENE};
    g_autofree NbStretcher *stretcher = NULL;
    g_autoptr(NbImage) still =
        media->kind == NB_MEDIA_STILL ? nb_still_read(media->location, &options, NULL) : NULL;
    g_autoptr(NbVideo) video =
        media->kind == NB_MEDIA_VIDEO && g_file_test(media->location, G_FILE_TEST_IS_REGULAR)
            ? nb_video_open(media->location, NULL)
            : NULL;
    const NbPicture *picture;

    if (still)
        cut_still(still, request, end);
    while (video && request < end && (picture = nb_video_next(video, NULL)))
        request = cut_frame(request, end, nb_stretch_picture(&stretcher, levels, picture),
                            nb_video_frame_number(video));
}

GPtrArray *nb_examples_cut(const NbExamples *examples, const gsize *samples, guint n_samples)
{
    GPtrArray *images = g_ptr_array_new_with_free_func((GDestroyNotify)nb_image_unref);
    g_autofree Request *requests = g_new(Request, n_samples + 1);

    g_ptr_array_set_size(images, (int)n_samples);
    for (guint i = 0; i < n_samples; i++)
        requests[i] = (Request){examples->origins[samples[i]], (NbImage **)&images->pdata[i]};
    qsort(requests, n_samples, sizeof *requests, compare_requests);
    for (guint first = 0, end = 0; first < n_samples; first = end) {
        while (end < n_samples && requests[end].origin.file == requests[first].origin.file)
            end++;
        cut_file(examples->manifest->files->pdata[requests[first].origin.file],
                 &examples->dataset->recipe.levels, requests + first, requests + end);
    }
    return images;
}

static void append_count(GString *text, const char *before, guint64 count, const char *noun)
{
    g_string_append_printf(text, "%s%" G_GUINT64_FORMAT " %s%s", before, count, noun,
                           count == 1 ? "" : "s");
}

static void append_classes(GString *text, const NbDataset *dataset)
{
    gsize counts[2][NB_MAX_CLASSES] = {{0}};

    for (gsize i = 0; i < dataset->n_samples; i++)
        counts[dataset->augmented[i] != 0][dataset->labels[i]]++;
    for (guint label = 0; label < dataset->n_classes; label++) {
        g_string_append_printf(text, "\n%10zu  %s", counts[0][label], dataset->classes[label]);
        if (counts[1][label] > 0)
            g_string_append_printf(text, " (and %zu augmented)", counts[1][label]);
    }
}

/* Without what a slip of the hand adds: capitals, wide letters, a full stop at the end. */
static char *fold_name(const char *name)
{
    g_autofree char *narrow = g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);
    const gsize length = strlen(narrow) - g_str_has_suffix(narrow, ".");

    return g_utf8_casefold(narrow, (gssize)length);
}

static void warn_of_like_names(const NbDataset *dataset)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (char **name = dataset->classes; *name; name++) {
        char *folded = fold_name(*name);
        const char *earlier = g_hash_table_lookup(seen, folded);

        if (earlier)
            nb_message("\"%s\" and \"%s\" are two classes; if they are one, spell them alike",
                       earlier, *name);
        g_hash_table_insert(seen, folded, *name);
    }
}

void nb_examples_print_summary(const NbExamples *examples)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_count(text, "", examples->dataset->n_samples, "sample");
    append_count(text, " of ", examples->dataset->n_features, "feature");
    if (examples->counts.n_stills > 0)
        append_count(text, " from ", examples->counts.n_stills, "image");
    if (examples->counts.n_frames > 0)
        append_count(text, examples->counts.n_stills ? " and " : " from ",
                     examples->counts.n_frames, "video frame");
    if (examples->counts.n_unreadable > 0)
        append_count(text, "; skipped ", examples->counts.n_unreadable, "unreadable file");
    if (examples->counts.n_unmasked > 0) {
        append_count(text, "; skipped ", examples->counts.n_unmasked, "image");
        g_string_append(text, " without a mask");
    }
    append_classes(text, examples->dataset);
    nb_message("%s", text->str);
    warn_of_like_names(examples->dataset);
}

void nb_examples_hint_codec(const NbExamples *examples, const NbSourceOptions *options)
{
    if (examples->counts.n_stills > 0 && examples->counts.n_frames == 0 &&
        !(options->augment & NB_AUGMENT_CODEC) &&
        examples->dataset->recipe.sets & COMPRESSIBLE_SETS)
        nb_message("hint: compression changes texture, so a model from stills alone may fail on "
                   "video; for video, train with --augment codec");
}
