/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The examples that have been pointed at, within a fixed budget of memory. */
#include "elements/teach/lesson.h"

#include "model/names.h"

#include <string.h>

static void free_example(gpointer data)
{
    NbExample *example = data;

    g_free(example->region.name);
    g_free(example->region.corners);
    g_free(example->region.file);
    g_free(example->features);
    g_free(example);
}

gboolean nb_example_is_on(const NbExample *example, const char *file)
{
    return !file || !example->region.file || g_str_equal(example->region.file, file);
}

NbLesson *nb_lesson_new(const NbRecipe *recipe)
{
    NbLesson *lesson = g_new(NbLesson, 1);

    *lesson = (NbLesson){*recipe, g_ptr_array_new_with_free_func(free_example)};
    return lesson;
}

static NbExample *append(NbLesson *lesson, const NbRegion *region)
{
    NbExample *example = g_new0(NbExample, 1);

    example->region = *region;
    example->region.name = g_strdup(region->name);
    example->region.file = g_strdup(region->file);
    example->region.corners = g_memdup2(region->corners, region->n_corners * sizeof(NbPoint));
    g_ptr_array_add(lesson->examples, example);
    return example;
}

NbLesson *nb_lesson_copy(const NbLesson *lesson)
{
    NbLesson *copy = nb_lesson_new(&lesson->recipe);
    const gsize row_size = nb_recipe_n_features(&lesson->recipe) * sizeof(float);

    for (guint i = 0; i < lesson->examples->len; i++) {
        const NbExample *from = lesson->examples->pdata[i];
        NbExample *to = append(copy, &from->region);

        to->n_samples = from->n_samples;
        to->features = g_memdup2(from->features, from->n_samples * row_size);
    }
    return copy;
}

void nb_lesson_free(NbLesson *lesson)
{
    g_ptr_array_unref(lesson->examples);
    g_free(lesson);
}

static gboolean has_room_for_class(const NbLesson *lesson, const char *name)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = lesson->examples->len; i-- > 0;) {
        const NbExample *example = lesson->examples->pdata[i];

        if (g_str_equal(example->region.name, name))
            return TRUE;
        g_hash_table_add(names, example->region.name);
    }
    return g_hash_table_size(names) < NB_MAX_CLASSES;
}

static gboolean check_room(const NbLesson *lesson, const char *name, GError **error)
{
    if (lesson->examples->len == NB_MAX_REGIONS)
        return nb_fail(error, NB_ERROR_LIMIT, "another example is past the limit of %d",
                       NB_MAX_REGIONS);
    if (!has_room_for_class(lesson, name))
        return nb_fail(error, NB_ERROR_LIMIT, "\"%s\" is past the limit of %d classes", name,
                       NB_MAX_CLASSES);
    return TRUE;
}

NbExample *nb_lesson_add(NbLesson *lesson, const NbRegion *region, GError **error)
{
    if (!nb_check_class_name(region->name, error) || !check_room(lesson, region->name, error))
        return NULL;
    return append(lesson, region);
}

gsize nb_lesson_count(const NbLesson *lesson, guint most_each)
{
    gsize n = 0;

    for (guint i = 0; i < lesson->examples->len; i++)
        n += MIN(((const NbExample *)lesson->examples->pdata[i])->n_samples, most_each);
    return n;
}

void nb_lesson_thin(NbLesson *lesson, guint budget)
{
    const gsize row = nb_recipe_n_features(&lesson->recipe);
    guint most = budget;

    while (most > 1 && nb_lesson_count(lesson, most) > budget)
        most = most * 7 / 8;
    for (guint i = 0; i < lesson->examples->len; i++) {
        NbExample *example = lesson->examples->pdata[i];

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
        const NbExample *example = lesson->examples->pdata[i];

        if (example->n_samples == 0)
            continue;

        int label = nb_dataset_add_class(dataset, example->region.name, NULL);

        for (gsize j = 0; j < example->n_samples; j++)
            nb_dataset_append(dataset, &example->features[j * dataset->n_features], label,
                              groups ? groups[i] : i, FALSE);
    }
    nb_dataset_sort_classes(dataset);
    return dataset;
}
