/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes masks, in which 0 is not painted and N the Nth class. */
#include "tool/serve/painting.h"

#include "base/save.h"
#include "model/names.h"
#include "tool/json.h"
#include "tool/paths.h"
#include "tool/serve/album.h"
#include "tool/sources/encode.h"
#include "video/palette.h"

#include <glib/gstdio.h>

static char *beside_images(const char *path, const char *name)
{
    g_autofree char *images = g_path_get_dirname(path);
    g_autofree char *examples = g_path_get_dirname(images);

    return g_build_filename(examples, name, NULL);
}

static char *mask_path(const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *stem = nb_path_stem(name);
    g_autofree char *relative = g_strconcat("masks/", stem, ".png", NULL);

    return beside_images(path, relative);
}

gboolean nb_painting_holds(const char *path)
{
    g_autofree char *mask = mask_path(path), *list = beside_images(path, "classes.json");

    return g_file_test(mask, G_FILE_TEST_EXISTS) && g_file_test(list, G_FILE_TEST_EXISTS);
}

NbClasses *nb_painting_read(const char *path, NbMask *mask, GError **error)
{
    g_autofree char *list = beside_images(path, "classes.json"), *file = mask_path(path);
    g_autoptr(NbClasses) classes = nb_classes_load(list, error);

    return classes && nb_mask_read(file, classes, mask, error) ? g_steal_pointer(&classes) : NULL;
}

/* Returns the file's list, which begins with "-", with `names` added to it. */
static GStrv extend_list(const char *path, char *const *names, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(NbClasses) old = NULL;

    if (g_file_test(path, G_FILE_TEST_EXISTS) && !(old = nb_classes_load(path, error)))
        return NULL;
    g_strv_builder_add(builder, "-");
    if (old)
        g_strv_builder_addv(builder, (const char **)old->names);
    for (; *names; names++) {
        if (!old || nb_class_index(old->names, *names) < 0)
            g_strv_builder_add(builder, *names);
    }
    g_auto(GStrv) list = g_strv_builder_end(builder);
    g_autoptr(JsonBuilder) json = json_builder_new();

    nb_json_add_strv(json, NULL, (const char *const *)list);
    g_autoptr(GString) text = nb_json_to_line(json);

    return nb_check_class_names(list, error) && nb_save_bytes(path, text->str, text->len, error)
               ? g_steal_pointer(&list)
               : NULL;
}

gboolean nb_painting_write(const char *path, const NbMask *mask, char *const *names, GError **error)
{
    g_autofree char *list_path = beside_images(path, "classes.json"), *file = mask_path(path);
    g_autofree char *folder = g_path_get_dirname(file);
    g_auto(GStrv) list = extend_list(list_path, names, error);
    const gsize size = (gsize)mask->width * mask->height;
    guint8 value_of[256] = {0};
    guint32 colours[256] = {0};

    if (!list)
        return FALSE;
    g_autofree guint8 *values = g_malloc(size);

    for (guint i = 0; names[i]; i++)
        value_of[i] = nb_class_index(list, names[i]);
    for (gsize i = 0; i < size; i++)
        values[i] = value_of[mask->labels[i]];
    nb_palette_fill((const char *const *)list + 1, g_strv_length(list) - 1, NULL, colours + 1);
    return nb_make_folder(folder, error) && nb_map_write(values, mask->width, mask->height, colours,
                                                         g_strv_length(list), file, error);
}

void nb_painting_delete(const char *path)
{
    g_autofree char *file = mask_path(path);

    g_unlink(file);
}
