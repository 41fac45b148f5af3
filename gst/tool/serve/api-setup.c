/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The requests that edit the configuration. They can set fewer keys than its file can. */
#include "tool/serve/api.h"

#include "tool/sources/inputs.h"

#include <stdlib.h>

#define CAMERA_PATTERN "^((rtsp[ts]?|rtmps?|srt|https?)://|(v4l2://)?/dev/video\\d+\\z)"

/* Sets those of `keys` that the request has. `taken` holds the names in use, which "new" refuses;
 * it is NULL for a section with no name. */
static gboolean edit(NbRequest *request, const char *type, GHashTable *taken,
                     const char *const *keys, GError **error)
{
    const char *name = nb_request_get(request, "name");
    g_autofree char *section = g_strconcat(type, taken ? " " : NULL, name, NULL);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);

    if (taken && !nb_config_check_name(name, error))
        return FALSE;
    if (taken && nb_request_has(request, "new") && g_hash_table_contains(taken, name))
        return nb_fail(error, NB_ERROR_USAGE, "there is a %s \"%s\" already", type, name);
    for (; *keys; keys++) {
        if (nb_request_has(request, *keys))
            g_hash_table_insert(values, (gpointer)*keys, (gpointer)nb_request_get(request, *keys));
    }
    return nb_service_edit(request->service, section, values, error);
}

static gboolean is_within(const char *path, const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *prefix = real ? g_build_filename(real, "/", NULL) : NULL;

    return real && (g_str_equal(path, real) || g_str_has_prefix(path, prefix));
}

static gboolean is_allowed(const NbConfig *config, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    gboolean allowed = real && is_within(real, ".");

    for (char **folder = config->server.folders; real && folder && *folder; folder++)
        allowed |= is_within(real, *folder);
    return allowed;
}

/* The answer is the same whether or not a file outside is there. */
static gboolean check_location(const NbConfig *config, const char *location, GError **error)
{
    if (g_regex_match_simple(CAMERA_PATTERN, location, G_REGEX_CASELESS, 0))
        return TRUE;
    g_autofree char *path =
        nb_is_uri(location) ? g_filename_from_uri(location, NULL, NULL) : g_strdup(location);
    g_autoptr(GPtrArray) list = nb_media_list_new();
    gboolean allowed = path && is_allowed(config, path);

    /* A link in a folder may lead out of it. */
    if (allowed && g_file_test(path, G_FILE_TEST_IS_DIR))
        nb_media_list_add(list, path, NULL);
    for (guint i = 0; allowed && i < list->len; i++)
        allowed = is_allowed(config, ((const NbMedia *)list->pdata[i])->location);
    return allowed ||
           nb_fail(error, NB_ERROR_USAGE,
                   "give an address such as rtsp://..., http://... or /dev/video0; or a file or a "
                   "folder that is in the service's folder, or in one of the folders of [server]");
}

gboolean nb_api_set_camera(NbRequest *request, GError **error)
{
    return (!nb_request_has(request, "uri") ||
            check_location(request->service->config, nb_request_get(request, "uri"), error)) &&
           edit(request, "camera", request->service->cameras, (const char *[]){"uri", "fps", NULL},
                error);
}

gboolean nb_api_set_watch(NbRequest *request, GError **error)
{
    static const char *const keys[] = {"camera",       "kind", "polygon",  "classes",
                                       "min-duration", "hold", "examples", NULL};

    return edit(request, "watch", request->service->watchers, keys, error);
}

gboolean nb_api_set_mqtt(NbRequest *request, GError **error)
{
    return edit(request, "mqtt", NULL, (const char *[]){"url", NULL}, error);
}

/* Its examples stay: they are a person's work. */
static gboolean delete_watch(NbService *service, const NbWatcher *watcher, GError **error)
{
    g_autofree char *name = g_strdup(watcher->config->name);
    g_autofree char *course = g_strdup(watcher->course->name);
    g_autofree char *section = g_strconcat("watch ", name, NULL);
    const char *const albums[][2] = {{"history", name}, {"review", course}};

    if (!nb_service_edit(service, section, NULL, error))
        return FALSE;
    for (int i = 0; i < (g_hash_table_contains(service->courses, course) ? 1 : 2); i++) {
        NbAlbum *album = nb_album_open(albums[i][0], albums[i][1], NULL, FALSE);

        nb_album_trim(album, 0, 0);
        nb_album_free(album);
    }
    return TRUE;
}

gboolean nb_api_delete_watch(NbRequest *request, GError **error)
{
    const NbWatcher *watcher = nb_request_watcher(request, nb_request_get(request, "name"), error);

    return watcher && delete_watch(request->service, watcher, error);
}

gboolean nb_api_delete_camera(NbRequest *request, GError **error)
{
    const char *name = nb_request_get(request, "name");
    g_autofree char *section = g_strconcat("camera ", name, NULL);
    const NbCamera *camera;

    while ((camera = nb_request_camera(request, name, error)) && camera->watchers->len > 0) {
        if (!delete_watch(request->service, camera->watchers->pdata[0], error))
            return FALSE;
    }
    return camera && nb_service_edit(request->service, section, NULL, error);
}
