/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairs the sources with the options that label them, and lists class folders. */
#include "tool/sources/plan.h"

#include "base/text.h"
#include "tool/print.h"
#include "tool/sources/still.h"

#include <sys/stat.h>

static void clear_task(gpointer data)
{
    NbTask *task = data;

    g_free(task->mask);
    g_clear_pointer(&task->examples, g_array_unref);
}

NbTask *nb_plan_add_task(NbPlan *plan, guint file)
{
    const NbTask task = {.file = file};

    g_array_append_val(plan->tasks, task);
    return &g_array_index(plan->tasks, NbTask, plan->tasks->len - 1);
}

static void label_files(NbPlan *plan, guint first, int label)
{
    for (guint file = first; file < plan->files->len; file++)
        nb_plan_add_task(plan, file)->label = label;
}

static int add_class(NbPlan *plan, const char *name, const char *where, GError **error)
{
    g_autofree char *text = nb_text_strip(nb_text_from_name(name));
    const int label = nb_dataset_add_class(plan->labels, text, error);

    if (label < 0)
        g_prefix_error(error, "%s: ", where);
    return label;
}

static gboolean add_class_folder(NbPlan *plan, const char *path, const char *name, GError **error)
{
    const guint first = plan->files->len;
    const int label = add_class(plan, name, path, error);

    if (label < 0)
        return FALSE;
    if (!nb_media_list_add(plan->files, path, error)) {
        g_prefix_error(error, "the class \"%s\" is empty: ", plan->labels->classes[label]);
        return FALSE;
    }
    label_files(plan, first, label);
    return TRUE;
}

static gboolean add_class_folders(NbPlan *plan, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = nb_folder_list(folder, error);
    guint n_classes = 0, n_loose = 0;

    if (!names)
        return FALSE;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        const gboolean is_class = g_file_test(path, G_FILE_TEST_IS_DIR);

        if (is_class && !add_class_folder(plan, path, names->pdata[i], error))
            return FALSE;
        n_classes += is_class;
        n_loose += !is_class && nb_still_has_extension(path);
    }
    if (n_classes == 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: there are no class folders in it; put each class's images in a folder "
                       "of its name, or give --label, --regions or --masks",
                       folder);
    if (n_loose > 0)
        nb_message("%s: left out %u image%s in no class folder", folder, n_loose,
                   n_loose == 1 ? " that is" : "s that are");
    return TRUE;
}

static guint count(GStrv values)
{
    return values ? g_strv_length(values) : 0;
}

/* The option's value for source number `index`; NULL if it was not given. */
static const char *value_for(GStrv values, guint index)
{
    return values ? values[count(values) > 1 ? index : 0] : NULL;
}

static gboolean check_options(const NbSourceOptions *options, guint n_sources, GError **error)
{
    const struct {
        const char *name;
        guint count;
    } given[] = {
        {"regions", count(options->regions)},
        {"masks", count(options->masks)},
        {"label", count(options->labels)},
    };

    for (guint i = 0; i < G_N_ELEMENTS(given); i++) {
        if (given[i].count > 0 && n_sources == 0)
            return nb_fail(error, NB_ERROR_USAGE,
                           "--%s is for images and videos; files of numbers have their own labels",
                           given[i].name);
        if (given[i].count > 1 && given[i].count != n_sources)
            return nb_fail(error, NB_ERROR_USAGE,
                           "--%s is given %u times for %u sources; give it once, or once for each",
                           given[i].name, given[i].count, n_sources);
    }
    if (!options->masks != !options->classes)
        return nb_fail(error, NB_ERROR_USAGE, "--masks DIR and --classes FILE go together");
    if ((options->masks && (options->regions || options->labels)) ||
        (options->regions && options->labels && count(options->labels) < n_sources))
        return nb_fail(error, NB_ERROR_USAGE,
                       "the sources are labelled in different ways; measure each with "
                       "\"nbclassify features\", and give the .nbf files together");
    return TRUE;
}

/* Adds those of numbers to the plan, and returns the others. */
static GPtrArray *set_numbers_aside(NbPlan *plan, char *const *sources, GError **error)
{
    g_autoptr(GPtrArray) pictures = g_ptr_array_new();

    for (; *sources; sources++) {
        const guint file = plan->files->len;

        if (!g_file_test(*sources, G_FILE_TEST_IS_DIR)) {
            if (!nb_media_list_add(plan->files, *sources, error))
                return NULL;
            if (nb_media_is_numbers(plan->files->pdata[file])) {
                nb_plan_add_task(plan, file);
                continue;
            }
            g_ptr_array_set_size(plan->files, (int)file);
        }
        g_ptr_array_add(pictures, *sources);
    }
    return g_steal_pointer(&pictures);
}

static gboolean add_unlabelled(NbPlan *plan, const char *source, GError **error)
{
    g_autofree char *name = nb_media_display_name(source);
    struct stat status;

    if (g_file_test(source, G_FILE_TEST_IS_DIR))
        return add_class_folders(plan, source, error);
    if (stat(source, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        return nb_fail(error, NB_ERROR_INVALID, "%s: the file is empty", name);
    return nb_fail(error, NB_ERROR_USAGE,
                   "%s has no labels: it is no folder of class folders, .nbf or LIBSVM file; give "
                   "--regions FILE, --masks DIR or --label NAME",
                   name);
}

/* Labels the files from `first` on as the options say for source number `index`. */
static gboolean add_labelled(NbPlan *plan, guint first, const NbSourceOptions *options, guint index,
                             GError **error)
{
    const char *name = value_for(options->labels, index);
    const int label = name ? add_class(plan, name, "--label", error) : -1;

    if (name && label < 0) {
        if (error)
            (*error)->code = NB_ERROR_USAGE;
        return FALSE;
    }
    if (options->masks)
        return nb_plan_add_masks(plan, first, value_for(options->masks, index), error);
    if (options->regions)
        return nb_plan_add_regions(plan, first, value_for(options->regions, index), label, error);
    label_files(plan, first, label);
    return TRUE;
}

static gboolean add_pictures(NbPlan *plan, const GPtrArray *sources, const NbSourceOptions *options,
                             GError **error)
{
    const guint n_values =
        MAX(count(options->regions), MAX(count(options->masks), count(options->labels)));
    guint first = plan->files->len;

    for (guint i = 0; i < sources->len; i++) {
        if (n_values == 0 ? !add_unlabelled(plan, sources->pdata[i], error)
                          : !nb_media_list_add(plan->files, sources->pdata[i], error))
            return FALSE;
        /* Options that are given once see the files of all the sources together. */
        if (n_values > 1 || (n_values == 1 && i + 1 == sources->len)) {
            if (!add_labelled(plan, first, options, i, error))
                return FALSE;
            first = plan->files->len;
        }
    }
    return TRUE;
}

static gboolean load_classes(NbPlan *plan, const char *path, GError **error)
{
    if (!(plan->classes = nb_classes_load(path, error)))
        return FALSE;
    for (guint i = 0; i < plan->classes->n_names; i++) {
        if (add_class(plan, plan->classes->names[i], path, error) < 0)
            return FALSE;
    }
    plan->labels->ordered = TRUE;
    return TRUE;
}

/* One image of many may be lost; a video that was named is too much to go without. */
static void mark_vital(NbPlan *plan, char *const *sources)
{
    for (guint i = 0; i < plan->tasks->len; i++) {
        NbTask *task = &g_array_index(plan->tasks, NbTask, i);
        const NbMedia *media = plan->files->pdata[task->file];

        task->vital = plan->tasks->len == 1 || media->kind == NB_MEDIA_STREAM ||
                      (media->kind == NB_MEDIA_VIDEO &&
                       g_strv_contains((const char *const *)sources, media->location));
    }
}

NbPlan *nb_plan_new(char *const *sources, const NbSourceOptions *options, GError **error)
{
    g_autoptr(NbPlan) plan = g_new0(NbPlan, 1);

    plan->files = nb_media_list_new();
    plan->tasks = g_array_new(FALSE, FALSE, sizeof(NbTask));
    g_array_set_clear_func(plan->tasks, clear_task);
    plan->labels = nb_dataset_new(&options->recipe, 1);
    plan->regions = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) pictures = set_numbers_aside(plan, sources, error);

    if (!pictures || !check_options(options, pictures->len, error) ||
        (options->classes && !load_classes(plan, options->classes, error)) ||
        !add_pictures(plan, pictures, options, error))
        return NULL;
    mark_vital(plan, sources);
    return g_steal_pointer(&plan);
}

void nb_plan_free(NbPlan *plan)
{
    if (!plan)
        return;
    g_ptr_array_unref(plan->files);
    g_array_unref(plan->tasks);
    nb_dataset_free(plan->labels);
    nb_classes_free(plan->classes);
    g_ptr_array_unref(plan->regions);
    g_free(plan);
}
