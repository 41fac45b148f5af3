/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins the files of numbers and the measured pictures into one dataset. */
#include "tool/sources/examples.h"

#include "tool/print.h"
#include "tool/sources/numbers.h"
#include "tool/sources/pictures.h"

static NbDataset *load_numbers(const NbMedia *media, const NbSourceOptions *options, GError **error)
{
    g_autoptr(NbDataset) dataset = nb_numbers_load(media, TRUE, error);

    if (dataset && options->recipe_given && options->recipe.sets && dataset->recipe.sets &&
        !nb_recipe_equal(&dataset->recipe, &options->recipe)) {
        g_autoptr(NbDataset) wanted =
            nb_dataset_new(&options->recipe, nb_recipe_n_features(&options->recipe));

        /* Joining refuses, and names both recipes. */
        nb_dataset_join(wanted, dataset, error);
        g_prefix_error(error, "%s: ", media->name);
        return NULL;
    }
    return g_steal_pointer(&dataset);
}

/* The plan's classes come first, so that its labels hold. */
static gboolean begin_dataset(NbExamples *examples, const NbPlan *plan, const NbRecipe *recipe,
                              guint n_features, GError **error)
{
    examples->dataset = nb_dataset_new(recipe, n_features);
    examples->dataset->ordered = plan->labels->ordered;
    for (guint label = 0; label < plan->labels->n_classes; label++) {
        if (nb_dataset_add_class(examples->dataset, plan->labels->classes[label], error) < 0)
            return FALSE;
    }
    return TRUE;
}

static gboolean add_numbers(NbExamples *examples, const NbPlan *plan, guint file,
                            const NbSourceOptions *options, GArray *origins, GError **error)
{
    const NbMedia *media = plan->files->pdata[file];
    g_autoptr(NbDataset) part = load_numbers(media, options, error);

    if (!part)
        return FALSE;
    for (NbOrigin origin = {.file = file}; origins && origin.frame < part->n_samples;
         origin.frame++)
        g_array_append_val(origins, origin);
    if (!examples->dataset && plan->labels->n_classes == 0) {
        examples->dataset = g_steal_pointer(&part);
        return TRUE;
    }
    if ((examples->dataset ||
         begin_dataset(examples, plan, &part->recipe, part->n_features, error)) &&
        nb_dataset_join(examples->dataset, part, error))
        return TRUE;
    g_prefix_error(error, "%s: ", media->name);
    return FALSE;
}

static gboolean add_pictures(NbExamples *examples, const NbPlan *plan,
                             const NbSourceOptions *options, NbEngine *engine, GArray *origins,
                             GError **error)
{
    const NbRecipe *recipe = examples->dataset ? &examples->dataset->recipe : &options->recipe;

    return nb_recipe_check(recipe, error) &&
           (examples->dataset ||
            begin_dataset(examples, plan, recipe, nb_recipe_n_features(recipe), error)) &&
           nb_pictures_measure(plan, options, engine, examples, origins, error);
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

static gboolean settle_classes(NbDataset *dataset, const NbPlan *plan,
                               const NbSourceOptions *options, GError **error)
{
    guint64 counts[NB_MAX_CLASSES];

    nb_dataset_count(dataset, counts);
    for (guint label = 0; !plan->classes && label < plan->labels->n_classes; label++) {
        if (counts[label] == 0)
            return nb_fail(error, NB_ERROR_INVALID,
                           "the class \"%s\" is empty: none of its pictures could be used",
                           dataset->classes[label]);
    }
    if (dataset->n_samples == 0)
        return nb_fail(error, NB_ERROR_INVALID, "there are no samples%s",
                       plan->classes ? ": no tile of any readable mask is a fifth labelled with "
                                       "the values or colours of --classes"
                                     : "");
    if (!options->keep_empty_classes)
        drop_empty_classes(dataset, counts);
    nb_dataset_sort_classes(dataset);
    return TRUE;
}

static gboolean carry_out(NbExamples *examples, const NbPlan *plan, const NbSourceOptions *options,
                          NbEngine *engine, GArray *origins, GError **error)
{
    guint n_numbers = 0;

    for (guint i = 0; i < plan->tasks->len; i++) {
        const guint file = g_array_index(plan->tasks, NbTask, i).file;

        if (!nb_media_is_numbers(plan->files->pdata[file]))
            continue;
        if (!add_numbers(examples, plan, file, options, origins, error))
            return FALSE;
        n_numbers++;
    }
    if (n_numbers > 0 && options->augment)
        nb_message("--augment changes pictures, and leaves files of numbers as they are");
    if ((n_numbers == 0 || n_numbers < plan->tasks->len) &&
        !add_pictures(examples, plan, options, engine, origins, error))
        return FALSE;
    return settle_classes(examples->dataset, plan, options, error);
}

NbExamples *nb_examples_read(char *const *sources, const NbSourceOptions *options, NbEngine *engine,
                             gboolean keep_origins, GError **error)
{
    g_autoptr(NbPlan) plan = nb_plan_new(sources, options, error);

    if (!plan)
        return NULL;
    g_autoptr(NbExamples) examples = g_new0(NbExamples, 1);
    g_autoptr(GArray) origins = keep_origins ? g_array_new(FALSE, FALSE, sizeof(NbOrigin)) : NULL;

    examples->files = g_ptr_array_ref(plan->files);
    examples->n_unreadable = plan->n_missing;
    examples->n_unmasked = plan->n_unmasked;
    if (!carry_out(examples, plan, options, engine, origins, error))
        return NULL;
    examples->origins = origins ? g_array_steal(origins, NULL) : NULL;
    return g_steal_pointer(&examples);
}

void nb_examples_free(NbExamples *examples)
{
    if (!examples)
        return;
    g_clear_pointer(&examples->dataset, nb_dataset_free);
    g_ptr_array_unref(examples->files);
    g_free(examples->origins);
    g_free(examples);
}
