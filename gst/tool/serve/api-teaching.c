/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The requests that add, relabel and delete examples. */
#include "tool/serve/api.h"

#include "base/json.h"
#include "model/names.h"
#include "tool/json.h"
#include "tool/serve/painting.h"
#include "tool/sources/still.h"

gboolean nb_api_teach(NbRequest *request, GError **error)
{
    JsonNode *names = nb_json_member(request->values, "watches");

    if (nb_json_length(names) == 0)
        return nb_fail(error, NB_ERROR_USAGE, "\"watches\" must list a watch");
    for (guint i = 0; i < nb_json_length(names); i++) {
        const NbWatcher *watcher =
            nb_request_watcher(request, nb_request_text(request, nb_json_element(names, i)), error);
        const NbCamera *camera =
            watcher ? nb_request_camera(request, watcher->config->camera, error) : NULL;
        const NbFrame *frame = camera ? nb_request_frame(request, camera, error) : NULL;
        g_autoptr(NbImage) cut = frame ? nb_eye_cut(watcher->eye, frame->image) : NULL;

        if (!cut || !nb_course_teach(watcher->course, nb_request_get(request, "label"), cut,
                                     frame->time, error))
            return FALSE;
    }
    return TRUE;
}

/* NULL, with no error, if it has gone. */
static NbPhoto *find_photo(const NbWatcher *watcher, JsonNode *id)
{
    NbPhoto *photo = nb_photo_find(nb_id_of(id));

    return photo && (photo->album == watcher->course->examples ||
                     photo->album == watcher->course->review || photo->album == watcher->history)
               ? photo
               : NULL;
}

/* Labels the pictures, or with NULL deletes them. Review drops moments by itself, so some may have
 * gone: the answer counts those. */
static gboolean change_photos(NbRequest *request, const char *label, GError **error)
{
    const NbWatcher *watcher = nb_request_watcher(request, nb_request_get(request, "watch"), error);
    JsonNode *ids = nb_json_member(request->values, "pictures");
    guint n_missing = 0;
    gboolean ok = TRUE;

    if (!watcher)
        return FALSE;
    for (guint i = 0; ok && i < nb_json_length(ids); i++) {
        NbPhoto *photo = find_photo(watcher, nb_json_element(ids, i));

        n_missing += !photo;
        ok = !photo || (label ? nb_course_label(watcher->course, photo, label, error)
                              : nb_course_delete(watcher->course, photo, error));
    }
    nb_json_add_int(request->answer, "missing", n_missing);
    return nb_album_sync(watcher->course->examples, ok ? error : NULL) && ok &&
           (n_missing < nb_json_length(ids) ||
            nb_fail_to_find(error, "none of those pictures is there"));
}

gboolean nb_api_label(NbRequest *request, GError **error)
{
    return change_photos(request, nb_request_get(request, "label"), error);
}

gboolean nb_api_discard(NbRequest *request, GError **error)
{
    return change_photos(request, NULL, error);
}

/* Over HTTP a mask is a byte a pixel: 0 where it is not painted, and N for the Nth of `classes`. */
static GStrv read_classes(NbRequest *request, const NbWatcher *watcher, GError **error)
{
    g_auto(GStrv) names = g_strsplit(nb_request_get(request, "classes"), ";", -1);

    if (watcher->course->kind != NB_KIND_COVERAGE) {
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE, "only coverage is painted");
        return NULL;
    }
    for (char **name = names; *name; name++) {
        if (!nb_config_check_class(*name, error))
            return NULL;
    }
    return nb_check_class_names(names, error) ? g_steal_pointer(&names) : NULL;
}

gboolean nb_api_get_mask(NbRequest *request, GError **error)
{
    const NbWatcher *watcher = nb_request_watcher(request, nb_request_get(request, "watch"), error);
    g_auto(GStrv) names = watcher ? read_classes(request, watcher, error) : NULL;
    guint8 value_of[256] = {0};
    NbMask mask = {0};

    if (!names)
        return FALSE;
    const NbPhoto *photo = find_photo(watcher, nb_json_member(request->values, "picture"));

    if (!photo || photo->album != watcher->course->examples)
        return nb_fail_to_find(error, "that picture is not an example");
    g_autoptr(NbClasses) classes = nb_painting_read(photo->path, &mask, error);
    const gsize size = (gsize)mask.width * mask.height;

    if (!classes)
        return FALSE;
    for (guint i = 0; i < classes->n_names; i++)
        value_of[i] = nb_class_index(names, classes->names[i]) + 1;
    for (gsize i = 0; i < size; i++)
        mask.labels[i] = value_of[mask.labels[i]];
    g_autoptr(GBytes) body = g_bytes_new_take(mask.labels, size);

    return nb_request_send(request, "application/octet-stream", body, NULL);
}

gboolean nb_api_set_mask(NbRequest *request, GError **error)
{
    const NbWatcher *watcher = nb_request_watcher(request, nb_request_get(request, "watch"), error);
    g_auto(GStrv) names = watcher ? read_classes(request, watcher, error) : NULL;
    const SoupMessageBody *body = soup_server_message_get_request_body(request->message);

    if (!names)
        return FALSE;
    NbPhoto *photo = find_photo(watcher, nb_json_member(request->values, "picture"));
    NbFrame *frame = photo ? NULL : nb_request_frame(request, NULL, error);
    g_autoptr(NbImage) image = photo   ? nb_still_read(photo->path, NULL, error)
                               : frame ? nb_image_ref(frame->image)
                                       : NULL;

    if (!image)
        return FALSE;
    NbMask mask = {.width = image->picture.width, .height = image->picture.height};

    if (body->length != (goffset)mask.width * mask.height)
        return nb_fail(error, NB_ERROR_USAGE, "the mask needs a byte for each of %dx%d pixels",
                       mask.width, mask.height);
    g_autofree guint8 *labels = mask.labels = g_malloc(body->length);

    for (goffset i = 0; i < body->length; i++)
        labels[i] = (guint8)(body->data[i] - 1);
    const NbPhoto *painted = nb_course_paint(watcher->course, photo, frame, &mask, names, error);

    if (painted)
        nb_json_add_int(request->answer, "picture", painted->id);
    return painted != NULL;
}
