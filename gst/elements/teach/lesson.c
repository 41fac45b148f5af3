/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The examples that have been pointed at, within a fixed budget of memory, and their files. */
#include "elements/teach/lesson.h"

#include "model/names.h"

#include <glib/gstdio.h>
#include <string.h>

#define FEATURES_EXTENSION ".nbf"

static void free_example(gpointer data)
{
    NbLessonExample *example = data;

    g_free(example->region.name);
    g_free(example->region.corners);
    g_free(example->region.file);
    g_free(example->features);
    g_free(example->looks);
    g_free(example);
}

gboolean nb_example_is_on(const NbLessonExample *example, const char *file)
{
    const char *own = example->region.file;

    if (!file || !own || g_str_equal(own, file))
        return TRUE;
    return g_path_is_absolute(file) && g_str_has_suffix(file, own) &&
           file[strlen(file) - strlen(own) - 1] == G_DIR_SEPARATOR;
}

static NbLesson *new_lesson(const NbRecipe *recipe)
{
    NbLesson *lesson = g_new(NbLesson, 1);

    *lesson = (NbLesson){*recipe, .examples = g_ptr_array_new_with_free_func(free_example)};
    return lesson;
}

static NbLessonExample *append(NbLesson *lesson, const NbRegion *region)
{
    NbLessonExample *example = g_new0(NbLessonExample, 1);

    example->region = *region;
    example->listed = region->rect;
    example->region.name = g_strdup(region->name);
    example->region.file = g_strdup(region->file);
    example->region.corners = g_memdup2(region->corners, region->n_corners * sizeof(NbPoint));
    g_ptr_array_add(lesson->examples, example);
    return example;
}

NbLesson *nb_lesson_copy(const NbLesson *lesson)
{
    NbLesson *copy = new_lesson(&lesson->recipe);
    const gsize row_size = nb_recipe_n_features(&lesson->recipe) * sizeof(float);

    for (guint i = 0; i < lesson->examples->len; i++) {
        const NbLessonExample *from = lesson->examples->pdata[i];
        NbLessonExample *to = append(copy, &from->region);

        to->listed = from->listed;
        to->n_samples = from->n_samples;
        to->features = g_memdup2(from->features, from->n_samples * row_size);
        nb_looks_join(&to->looks, from->looks);
    }
    copy->rows_path = g_strdup(lesson->rows_path);
    return copy;
}

void nb_lesson_free(NbLesson *lesson)
{
    g_ptr_array_unref(lesson->examples);
    g_free(lesson->rows_path);
    g_free(lesson);
}

static gboolean check_limits(const NbLesson *lesson, const char *name, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    if (lesson->examples->len == NB_MAX_REGIONS)
        return nb_fail(error, NB_ERROR_LIMIT, "another example is past the limit of %d",
                       NB_MAX_REGIONS);
    for (guint i = lesson->examples->len; i-- > 0;) {
        const NbLessonExample *example = lesson->examples->pdata[i];

        if (g_str_equal(example->region.name, name))
            return TRUE;
        g_hash_table_add(names, example->region.name);
    }
    return g_hash_table_size(names) < NB_MAX_CLASSES ||
           nb_fail(error, NB_ERROR_LIMIT, "\"%s\" is past the limit of %d classes", name,
                   NB_MAX_CLASSES);
}

NbLessonExample *nb_lesson_add(NbLesson *lesson, const NbRegion *region, GError **error)
{
    if (!nb_check_class_name(region->name, error) || !check_limits(lesson, region->name, error))
        return NULL;
    g_clear_pointer(&lesson->rows_path, g_free);
    return append(lesson, region);
}

void nb_lesson_remove_last(NbLesson *lesson)
{
    g_clear_pointer(&lesson->rows_path, g_free);
    g_ptr_array_remove_index(lesson->examples, lesson->examples->len - 1);
}

gsize nb_lesson_count(const NbLesson *lesson, guint most_each)
{
    gsize n = 0;

    for (guint i = 0; i < lesson->examples->len; i++)
        n += MIN(((const NbLessonExample *)lesson->examples->pdata[i])->n_samples, most_each);
    return n;
}

void nb_lesson_thin(NbLesson *lesson, guint budget)
{
    const gsize row = nb_recipe_n_features(&lesson->recipe);
    guint most = budget;

    while (most > 1 && nb_lesson_count(lesson, most) > budget)
        most = most * 7 / 8;
    for (guint i = 0; i < lesson->examples->len; i++) {
        NbLessonExample *example = lesson->examples->pdata[i];

        if (example->n_samples <= most)
            continue;
        for (gsize kept = 0; kept < most; kept++)
            memmove(&example->features[kept * row],
                    &example->features[kept * example->n_samples / most * row],
                    row * sizeof(float));
        example->n_samples = most;
        example->features = g_renew(float, example->features, most *row);
    }
}

NbDataset *nb_lesson_to_dataset(const NbLesson *lesson, const guint32 *groups)
{
    NbDataset *dataset = nb_dataset_new(&lesson->recipe, nb_recipe_n_features(&lesson->recipe));

    for (guint i = 0; i < lesson->examples->len; i++) {
        const NbLessonExample *example = lesson->examples->pdata[i];

        if (example->n_samples == 0)
            continue;

        int label = nb_dataset_add_class(dataset, example->region.name, NULL);

        nb_looks_join(&dataset->looks, example->looks);
        for (gsize j = 0; j < example->n_samples; j++)
            nb_dataset_append(dataset, &example->features[j * dataset->n_features], label,
                              groups ? groups[i] : i, FALSE);
    }
    nb_dataset_sort_classes(dataset);
    return dataset;
}

static gboolean is_features_path(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);

    return g_str_has_suffix(lower, FEATURES_EXTENSION);
}

static char *get_features_path(const char *path)
{
    return g_strconcat(path, is_features_path(path) ? "" : FEATURES_EXTENSION, NULL);
}

/* A row's features are the group whose number is a hash of the row's place. So rows may be
 * sorted, removed and renamed in a spreadsheet, and none gets another's features. */
static guint32 *number_groups(const NbLesson *lesson, gboolean as_listed)
{
    guint32 *groups = g_new(guint32, lesson->examples->len);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_int_hash, g_int_equal);

    for (guint i = 0; i < lesson->examples->len; i++) {
        const NbLessonExample *example = lesson->examples->pdata[i];
        const NbRegion *region = &example->region;
        const NbRect rect = as_listed ? example->listed : region->rect;
        g_autofree char *row = g_strdup_printf("%d %d %d %d %u %" G_GUINT64_FORMAT " %s", rect.x,
                                               rect.y, rect.width, rect.height, region->n_corners,
                                               region->frame, region->file ? region->file : "");
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, row, -1);

        digest[7] = '\0';
        groups[i] = (guint32)g_ascii_strtoull(digest, NULL, 16);
        while (g_hash_table_contains(taken, &groups[i]))
            groups[i]++;
        g_hash_table_add(taken, &groups[i]);
    }
    return groups;
}

/* How many samples from `first` on share its group and its class. */
static gsize count_run(const NbDataset *saved, gsize first)
{
    gsize end = first + 1;

    while (end < saved->n_samples && saved->groups[end] == saved->groups[first] &&
           saved->labels[end] == saved->labels[first])
        end++;
    return end - first;
}

static void take_run(NbLessonExample *example, const NbDataset *saved, gsize first)
{
    example->n_samples = count_run(saved, first);
    example->features = g_memdup2(&saved->features[first * saved->n_features],
                                  sizeof(float) * example->n_samples * saved->n_features);
    nb_looks_join(&example->looks, saved->looks);
}

/* An example for each row, or else for each group that was saved. Either may be NULL. */
static gboolean add_examples(NbLesson *lesson, const GArray *rows, const NbDataset *saved,
                             GError **error)
{
    for (guint i = 0; rows && i < rows->len; i++) {
        if (!nb_lesson_add(lesson, &g_array_index(rows, NbRegion, i), error))
            return FALSE;
    }
    for (gsize i = 0; !rows && saved && i < saved->n_samples; i += count_run(saved, i)) {
        NbLessonExample *example =
            nb_lesson_add(lesson, &(NbRegion){.name = saved->classes[saved->labels[i]]}, error);

        if (!example)
            return FALSE;
        take_run(example, saved, i);
    }
    return TRUE;
}

static void match_groups(NbLesson *lesson, const NbDataset *saved)
{
    g_autofree guint32 *groups = number_groups(lesson, TRUE);
    g_autoptr(GHashTable) waiting = g_hash_table_new(g_int_hash, g_int_equal);

    for (guint i = 0; i < lesson->examples->len; i++)
        g_hash_table_insert(waiting, &groups[i], lesson->examples->pdata[i]);
    for (gsize i = 0; i < saved->n_samples; i += count_run(saved, i)) {
        NbLessonExample *example = g_hash_table_lookup(waiting, &saved->groups[i]);

        if (g_hash_table_remove(waiting, &saved->groups[i]))
            take_run(example, saved, i);
        lesson->is_edited |=
            !example || !g_str_equal(example->region.name, saved->classes[saved->labels[i]]);
    }
}

static gboolean ask_for_network(NbRecipe *recipe, const NbLessonRecipe *asked, GError **error)
{
    char scale[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(scale, sizeof scale, "%g", asked->scale);
    return (!asked->network || nb_recipe_load_network(recipe, asked->network, error)) &&
           (asked->scale == 0 || nb_recipe_parse_scale(recipe, scale, error));
}

static gboolean choose_recipe(NbRecipe *recipe, const NbDataset *saved, const char *saved_path,
                              const NbLessonRecipe *asked, GError **error)
{
    *recipe = saved ? saved->recipe : NB_RECIPE_DEFAULT;
    if (recipe->scope != NB_SCOPE_TILES || !recipe->sets)
        return nb_fail(error, NB_ERROR_INVALID, "%s does not hold the features of tiles",
                       saved_path);
    if (asked->tile_size)
        recipe->tile_size = asked->tile_size;
    if (asked->network && !saved)
        recipe->sets = 0;
    if ((asked->features && !nb_recipe_parse_sets(recipe, asked->features, error)) ||
        !ask_for_network(recipe, asked, error) || !nb_recipe_check(recipe, error))
        return FALSE;
    if (!saved || nb_recipe_equal(recipe, &saved->recipe))
        return TRUE;

    g_autofree char *sets = nb_recipe_set_names(&saved->recipe);
    g_autofree char *seen = nb_recipe_network(&saved->recipe)
                                ? g_strdup_printf(", at scale %g with the network that it holds",
                                                  nb_recipe_scale(&saved->recipe))
                                : NULL;

    return nb_fail(error, NB_ERROR_USAGE,
                   "%s was measured with tile-size %u and features %s%s; keep to those, or move it "
                   "away",
                   saved_path, saved->recipe.tile_size, sets, seen ? seen : "");
}

NbLesson *nb_lesson_load(const char *path, const NbLessonRecipe *asked, GError **error)
{
    const gboolean exists = path && g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *features_path = exists ? get_features_path(path) : NULL;
    g_autoptr(NbDataset) saved = NULL;
    g_autoptr(GArray) regions = NULL;
    NbRecipe recipe;

    if (exists && g_file_test(features_path, G_FILE_TEST_EXISTS) &&
        !(saved = nb_dataset_load(features_path, error)))
        return NULL;
    if (exists && !is_features_path(path) &&
        !(regions = nb_regions_load(path, NB_REGIONS_LESSON, error)))
        return NULL;
    if (!choose_recipe(&recipe, saved, features_path, asked, error))
        return NULL;

    g_autoptr(NbLesson) lesson = new_lesson(&recipe);

    if (!add_examples(lesson, regions, saved, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    if (regions && saved)
        match_groups(lesson, saved);
    lesson->rows_path = regions ? g_strdup(path) : NULL;
    return g_steal_pointer(&lesson);
}

static gboolean save_rows(const NbLesson *lesson, const char *path, GError **error)
{
    g_autofree NbRegion *rows = g_new(NbRegion, lesson->examples->len);

    for (guint i = 0; i < lesson->examples->len; i++) {
        rows[i] = ((const NbLessonExample *)lesson->examples->pdata[i])->region;
        if (rows[i].frame == NB_NEXT_FRAME)
            rows[i].frame = 0;
    }
    return nb_regions_save(rows, lesson->examples->len, path, error);
}

/* The features go first: with the old rows they still make a lesson. */
gboolean nb_lesson_save(const NbLesson *lesson, const char *path, GError **error)
{
    const gboolean has_rows = !is_features_path(path);
    g_autofree char *features_path = get_features_path(path);
    const gboolean keeps_rows =
        g_strcmp0(lesson->rows_path, path) == 0 && g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree guint32 *groups = has_rows ? number_groups(lesson, keeps_rows) : NULL;
    g_autoptr(NbDataset) dataset = nb_lesson_to_dataset(lesson, groups);

    if (dataset->n_samples == 0)
        g_unlink(features_path);
    return (dataset->n_samples == 0 || nb_dataset_save(dataset, features_path, error)) &&
           (!has_rows || keeps_rows || save_rows(lesson, path, error));
}
