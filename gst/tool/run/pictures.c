/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes overlays, maps and crops, and names their files. */
#include "tool/run/pictures.h"

#include "compute/devices.h"
#include "engine/regions.h"
#include "meta/meta.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/run/encoder.h"
#include "tool/run/names.h"
#include "tool/run/stage.h"
#include "tool/run/writer.h"
#include "tool/sources/encode.h"
#include "tool/sources/inputs.h"
#include "video/picture.h"

struct NbPictures {
    const NbRunSettings *settings;
    GStrv stems; /* [input] */
    NbWriter *writer;
    NbStage *overlay;

    guint input;
    gboolean live;
    guint64 n_frames;
    NbEncoder *encoder;
};

static const NbMedia *media_of(const NbPictures *pictures, guint input)
{
    return pictures->settings->inputs->pdata[input];
}

static char *overlay_path(const NbPictures *pictures, guint input)
{
    const NbMedia *media = media_of(pictures, input);
    const char *extension = "mp4";

    if (!pictures->settings->overlay_is_folder)
        return g_strdup(pictures->settings->overlay);
    if (media->kind == NB_MEDIA_STILL)
        extension =
            nb_still_can_write(media->location) ? nb_path_extension(media->location) : "png";
    return g_strdup_printf("%s/%s.%s", pictures->settings->overlay, pictures->stems[input],
                           extension);
}

static char *frame_name(const NbPictures *pictures, guint input, guint64 frame)
{
    if (media_of(pictures, input)->kind == NB_MEDIA_STILL)
        return g_strdup(pictures->stems[input]);
    return g_strdup_printf("%s-%06" G_GUINT64_FORMAT, pictures->stems[input], frame);
}

static char *map_path(const NbPictures *pictures, guint input, guint64 frame)
{
    g_autofree char *name = frame_name(pictures, input, frame);

    return g_strdup_printf("%s/%s.png", pictures->settings->maps, name);
}

static gboolean check_paths(const NbPictures *pictures, GError **error)
{
    const NbRunSettings *settings = pictures->settings;

    for (guint i = 0; i < settings->inputs->len; i++) {
        g_autofree char *overlay = settings->overlay ? overlay_path(pictures, i) : NULL;
        g_autofree char *map = settings->maps ? map_path(pictures, i, 0) : NULL;

        if (!nb_check_output(settings->input_files, overlay, error) ||
            !nb_check_output(settings->input_files, map, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean start_overlay(NbPictures *pictures, GError **error)
{
    pictures->overlay = nb_stage_new("nboverlay name=overlay", error);
    return pictures->overlay &&
           nb_properties_apply(pictures->settings->properties,
                               nb_stage_get(pictures->overlay, "overlay"), error) &&
           nb_stage_start(pictures->overlay, error);
}

NbPictures *nb_pictures_new(const NbRunSettings *settings, GError **error)
{
    const guint n_threads = nb_properties_engine(settings->properties)->n_threads;
    NbPictures *pictures = g_new0(NbPictures, 1);

    pictures->settings = settings;
    pictures->stems = nb_output_stems(settings->inputs);
    pictures->writer = nb_writer_new(n_threads ? n_threads : nb_cpu_count());
    if (check_paths(pictures, error) && (!settings->overlay || start_overlay(pictures, error)))
        return pictures;
    nb_pictures_close(pictures, NULL);
    return NULL;
}

static gboolean close_video(NbPictures *pictures, GError **error)
{
    return !pictures->encoder || nb_encoder_close(g_steal_pointer(&pictures->encoder), error);
}

gboolean nb_pictures_begin(NbPictures *pictures, guint input, gboolean live, GError **error)
{
    pictures->input = input;
    pictures->live = live;
    pictures->n_frames = 0;
    return close_video(pictures, error);
}

/* A copy of a region's pixels, or with NULL of all. Sets no error for a region that is outside. */
static NbImage *cut(GstCaps *caps, GstBuffer *buffer, const NbRegion *region, GError **error)
{
    NbImage *image = NULL;
    GstVideoInfo info;
    GstVideoFrame frame;
    NbPicture picture;

    if (!gst_video_info_from_caps(&info, caps) ||
        !gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ)) {
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "cannot read a frame's pixels");
        return NULL;
    }
    if (nb_picture_from_video_frame(&picture, &frame, error))
        image = region ? nb_region_cut(region, &picture) : nb_image_copy(&picture);
    gst_video_frame_unmap(&frame);
    return image;
}

static NbImage *cut_result(GstCaps *caps, GstBuffer *buffer, const GstNbResult *part,
                           GError **error)
{
    g_autoptr(GArray) corners = g_array_new(FALSE, FALSE, sizeof(NbPoint));
    NbRegion region = {0};
    NbPoint corner;

    gst_nb_result_get_rect(part, &region.rect.x, &region.rect.y, &region.rect.width,
                           &region.rect.height);
    while (gst_nb_result_get_corner(part, corners->len, &corner.x, &corner.y))
        g_array_append_val(corners, corner);
    region.n_corners = corners->len;
    region.corners = (NbPoint *)(gpointer)corners->data;
    return cut(caps, buffer, &region, error);
}

/* `suffix` tells the parts of one frame apart. */
static gboolean add_crop(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer,
                         const GstNbResult *part, const char *suffix, GError **error)
{
    g_autoptr(GError) cut_error = NULL;
    g_autoptr(NbImage) image = cut_result(caps, buffer, part, &cut_error);

    if (cut_error) {
        g_propagate_error(error, g_steal_pointer(&cut_error));
        return FALSE;
    }
    if (!image)
        return TRUE;

    const char *label = gst_nb_result_get_label_name(part, gst_nb_result_get_label(part));
    g_autofree char *folder = nb_output_component(label);
    g_autofree char *name = frame_name(pictures, pictures->input, gst_nb_result_get_frame(part));
    g_autofree char *path =
        g_strdup_printf("%s/%s/%s%s.png", pictures->settings->crops, folder, name, suffix);
    return nb_check_output(pictures->settings->input_files, path, error) &&
           nb_writer_add_image(pictures->writer, image, path, error);
}

static gboolean add_crops(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer,
                          GstNbResult *result, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (!gst_nb_result_has_regions(result))
        return add_crop(pictures, caps, buffer, result, "", error);
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);
        g_autofree char *name = nb_output_component(gst_nb_result_get_name(region));
        g_autofree char *suffix = g_hash_table_add(names, g_strdup(name))
                                      ? g_strdup_printf("-%s", name)
                                      : g_strdup_printf("-%s~%u", name, i + 1);

        if (!add_crop(pictures, caps, buffer, region, suffix, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_to_video(NbPictures *pictures, const char *path, GstCaps *caps,
                             GstBuffer *drawn, GError **error)
{
    if (!pictures->encoder && nb_path_make_parents(path, error))
        pictures->encoder = nb_encoder_new(path, caps, pictures->live, error);
    return pictures->encoder &&
           nb_encoder_push(pictures->encoder, caps, gst_buffer_ref(drawn), error);
}

/* Takes the buffer, so that it can be drawn on in place. */
static gboolean add_overlay(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    g_autofree char *path = overlay_path(pictures, pictures->input);
    const gboolean is_video = nb_encoder_can_write(path);

    if (!is_video && pictures->n_frames > 1) {
        if (pictures->n_frames == 2)
            nb_message("%s shows the first frame only; name a video to get them all", path);
        gst_buffer_unref(buffer);
        return TRUE;
    }
    if (!nb_stage_push(pictures->overlay, caps, buffer, error))
        return FALSE;

    g_autoptr(GstBuffer) drawn = nb_stage_pop(pictures->overlay);
    if (is_video)
        return add_to_video(pictures, path, caps, drawn, error);
    g_autoptr(NbImage) image = cut(caps, drawn, NULL, error);
    return image && nb_writer_add_image(pictures->writer, image, path, error);
}

static gboolean add_map(NbPictures *pictures, GstNbResult *result, GError **error)
{
    g_autofree char *path = map_path(pictures, pictures->input, gst_nb_result_get_frame(result));

    return nb_writer_add_map(pictures->writer, result, path, error);
}

gboolean nb_pictures_add(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    const NbRunSettings *settings = pictures->settings;
    g_autoptr(GstBuffer) frame = buffer;
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(frame, NULL);
    const gboolean fresh = !gst_nb_result_is_reused(result);

    pictures->n_frames++;
    if (fresh && settings->maps && !add_map(pictures, result, error))
        return FALSE;
    if (fresh && settings->crops && !add_crops(pictures, caps, frame, result, error))
        return FALSE;
    return !settings->overlay || add_overlay(pictures, caps, g_steal_pointer(&frame), error);
}

gboolean nb_pictures_close(NbPictures *pictures, GError **error)
{
    gboolean closed = close_video(pictures, error);

    closed = nb_writer_close(pictures->writer, closed ? error : NULL) && closed;
    nb_stage_free(pictures->overlay);
    g_strfreev(pictures->stems);
    g_free(pictures);
    return closed;
}
