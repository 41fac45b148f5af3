/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the top of a data set from a folder of class folders. */
#include "tool/sources/manifest.h"

#include "tool/print.h"
#include "tool/sources/still.h"

#define SPLIT(names) "([a-z]+_)?(" names ")"
#define TRUTH "masks?|labels?|annot(ations?)?|gt|segmentation(s|class)?"
/* These need more proof than their name. */
#define PERHAPS_TRUTH ".*(mask|label|annot|truth|seg|target).*|(.*[-_ ])?(gt|ann).*"
#define N_TRIED_FILES 8

/* The first of the folders `names` that matches; NULL if none does. */
static const char *find_folder(const char *parent, const GPtrArray *names, const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("^(%s)([-_ ]?(set|data|images|\\d+))?$", pattern);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(parent, names->pdata[i], NULL);

        if (g_regex_match(regex, names->pdata[i], 0, NULL) && g_file_test(path, G_FILE_TEST_IS_DIR))
            return names->pdata[i];
    }
    return NULL;
}

static guint count_folders(const char *parent, const GPtrArray *names)
{
    guint n = 0;

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(parent, names->pdata[i], NULL);

        n += g_file_test(path, G_FILE_TEST_IS_DIR);
    }
    return n;
}

static gboolean has_folders(const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_autoptr(GPtrArray) names = nb_folder_list(path, NULL);

    return names && count_folders(path, names) > 0;
}

static gboolean holds_masks(const char *path)
{
    g_autoptr(GPtrArray) files = nb_media_list_new();
    gboolean masks = nb_media_list_add(files, path, NULL);

    for (guint i = 0; masks && i < MIN(files->len, N_TRIED_FILES); i++)
        masks = nb_still_is_mask(((NbMedia *)files->pdata[i])->location);
    return masks;
}

static const char *find_masks(const char *parent, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(parent, names->pdata[i], NULL);

        if (g_regex_match_simple("^(" PERHAPS_TRUTH ")$", names->pdata[i],
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
            g_file_test(path, G_FILE_TEST_IS_DIR) && holds_masks(path))
            return names->pdata[i];
    }
    return NULL;
}

/* The first of a data set's parts among the folders, and how many kinds of part there are. */
static const char *find_split(const char *folder, const GPtrArray *names, guint *n_kinds)
{
    static const char *const kinds[] = {SPLIT("train(ing)?"), SPLIT("val(id(ation)?)?|dev|eval"),
                                        SPLIT("test(ing)?"), "(fold|split)[-_ ]?0*1",
                                        "(fold|split)[-_ ]?0*2"};
    const char *first = NULL;

    *n_kinds = 0;
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *name = find_folder(folder, names, kinds[i]);

        first = first ? first : name;
        *n_kinds += name != NULL;
    }
    *n_kinds += first && find_folder(folder, names, "unlabell?ed");
    return first;
}

static gboolean refuse_split(const char *folder, const char *split, GError **error)
{
    g_autofree char *part = g_build_filename(folder, split, NULL);

    return nb_fail(error, NB_ERROR_INVALID,
                   "%s: its folders are a data set's parts, not classes; give one part, such as "
                   "%s, or if they are classes, each with --label",
                   folder, part);
}

gboolean nb_manifest_check_class(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = nb_folder_list(folder, NULL);
    guint n_kinds = 0;
    const char *split = names ? find_split(folder, names, &n_kinds) : NULL;

    if (n_kinds < 2)
        return TRUE;
    if (has_folders(folder, split))
        return refuse_split(folder, split, error);
    nb_message("%s: all its folders are examples of this class, not only %s", folder, split);
    return TRUE;
}

/* One such name alone proves nothing: there are trains among vehicles, and masks among faces. */
gboolean nb_manifest_check_layout(const char *folder, const GPtrArray *names, GError **error)
{
    guint n_kinds;
    const char *split = find_split(folder, names, &n_kinds);
    const char *truth = find_folder(folder, names, "ground.?truths?");

    if (split && (n_kinds > 1 || (has_folders(folder, split) && count_folders(folder, names) == 1)))
        return refuse_split(folder, split, error);
    if (!truth && (split || find_folder(folder, names, "(jpeg)?images?|imgs?|frames|photos")))
        truth = find_folder(folder, names, "((train|val|test)[-_ ]?)?(" TRUTH ")");
    if (!truth)
        truth = find_masks(folder, names);
    return !truth ||
           nb_fail(error, NB_ERROR_INVALID,
                   "%s: its folder \"%s\" holds a data set's labels, and is no class; give the "
                   "pictures' folder with --masks or --regions, or each class's with --label",
                   folder, truth);
}
