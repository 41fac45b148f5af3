/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the top of a data set from a folder of class folders. */
#include "tool/sources/manifest.h"

#define SPLIT(names) "([a-z]+_)?(" names ")"
#define TRUTH "masks?|labels?|annotations?|gt|segmentation(s|class)?"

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

/* One such name alone proves nothing: there are trains among vehicles, and masks among faces. */
gboolean nb_manifest_check_layout(const char *folder, const GPtrArray *names, GError **error)
{
    const char *train = find_folder(folder, names, SPLIT("train(ing)?"));
    const char *valid = find_folder(folder, names, SPLIT("val(id(ation)?)?|dev|eval"));
    const char *test = find_folder(folder, names, SPLIT("test(ing)?"));
    const char *split = train ? train : valid ? valid : test;
    const char *truth = find_folder(folder, names, "ground.?truths?");

    if (split && (!!train + !!valid + !!test > 1 ||
                  (has_folders(folder, split) && count_folders(folder, names) == 1))) {
        g_autofree char *part = g_build_filename(folder, split, NULL);

        return nb_fail(
            error, NB_ERROR_INVALID,
            "%s: its folders are a data set's parts, not classes; give one part, such as "
            "%s, or if they are classes, each with --label",
            folder, part);
    }
    if (!truth && (split || find_folder(folder, names, "(jpeg)?images?|imgs?|frames|photos")))
        truth = find_folder(folder, names, TRUTH);
    return !truth ||
           nb_fail(error, NB_ERROR_INVALID,
                   "%s: its folder \"%s\" holds a data set's labels, and is no class; give the "
                   "pictures' folder with --masks or --regions, or each class's with --label",
                   folder, truth);
}
