/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes overlays, maps and crops, and names their files. */
#include "tool/run/pictures.h"

#include "compute/devices.h"
#include "meta/meta.h"
#include "model/names.h"
#include "tool/harness.h"
#include "tool/image-sample.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/raster/gdal.h"
#include "tool/run/encoder.h"
#include "tool/run/writer.h"
#include "tool/sources/encode.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"
#include "video/image-meta.h"
#include "video/masker.h"
#include "video/palette.h"

#include <string.h>

#define MAX_COMPONENT_BYTES 100

struct NbPictures {
    const NbRunSettings *settings;
    GStrv stems; /* [input] */
    NbWriter *writer;
    NbHarness *overlay;
    NbMasker *masker; /* For maps with edges. */
    GStrv picks;
    gboolean told_of_gdal;

    guint input;
    gboolean live;
    guint64 n_frames;
    NbEncoder *encoder;
};

/* Users' text as one component of a path. */
static char *path_component(const char *text)
{
    g_autofree char *start = g_strndup(text, MAX_COMPONENT_BYTES);
    char *name = g_strdelimit(g_utf8_make_valid(*start ? start : "_", -1), "/\\", '_');

    /* Names that were cut must still differ. */
    if (strlen(text) > MAX_COMPONENT_BYTES) {
        g_autofree char *cut = name;
        name = g_strdup_printf("%s-%08x", cut, g_str_hash(text));
    }
    if (*name == '.')
        *name = '_';
    return name;
}

static char *full_path(const NbMedia *media)
{
    if (media->kind != NB_MEDIA_STREAM)
        return g_canonicalize_filename(media->location, NULL);
    return g_strdelimit(path_component(media->name), ":?&=@", '_');
}

/* The length of the folders that all the files' paths start with. */
static gsize common_folder_length(char *const *paths)
{
    const char *first = NULL;
    gsize length = G_MAXSIZE;

    for (; *paths; paths++) {
        gsize same = 0;

        if (**paths != '/')
            continue;
        first = first ? first : *paths;
        for (gsize i = 0; i < length && first[i] && first[i] == (*paths)[i]; i++)
            same = first[i] == '/' ? i + 1 : same;
        length = same;
    }
    return length;
}

/* The stems that stand for more than one path. */
static GHashTable *find_clashes(char *const *stems, char *const *paths)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *clashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; stems[i]; i++) {
        const char *owner = g_hash_table_lookup(owners, stems[i]);

        if (owner && !g_str_equal(owner, paths[i]))
            g_hash_table_add(clashes, g_strdup(stems[i]));
        g_hash_table_insert(owners, stems[i], paths[i]);
    }
    return clashes;
}

/* Whether two inputs differ only above the folders that were named, as day1/a.jpg and day2/a.jpg.
 */
static gboolean folders_clash(char *const *stems, char *const *paths, guint n)
{
    g_auto(GStrv) bare_paths = g_new0(char *, n + 1);

    for (guint i = 0; i < n; i++)
        bare_paths[i] = nb_path_stem(paths[i]);
    g_autoptr(GHashTable) clashes = find_clashes(stems, bare_paths);
    return g_hash_table_size(clashes) > 0;
}

/* A relative path without extension for each NbMedia, different for different inputs: its path
 * below the folder that was named. Where those clash, more of their paths is kept, and then their
 * extensions. */
static GStrv make_stems(const GPtrArray *inputs)
{
    g_auto(GStrv) paths = g_new0(char *, inputs->len + 1);
    GStrv stems = g_new0(char *, inputs->len + 1);

    for (guint i = 0; i < inputs->len; i++) {
        const NbMedia *media = inputs->pdata[i];

        paths[i] = full_path(media);
        stems[i] = *paths[i] == '/' ? nb_path_stem(media->relative) : g_strdup(paths[i]);
    }

    const gboolean longer = folders_clash(stems, paths, inputs->len);
    const gsize common = common_folder_length(paths);
    for (guint i = 0; longer && i < inputs->len; i++) {
        if (*paths[i] == '/') {
            g_free(stems[i]);
            stems[i] = nb_path_stem(paths[i] + common);
        }
    }

    g_autoptr(GHashTable) clashes = find_clashes(stems, paths);
    for (guint i = 0; i < inputs->len; i++) {
        if (g_hash_table_contains(clashes, stems[i])) {
            g_autofree char *stem = stems[i];
            stems[i] = g_strconcat(stem, ".", nb_path_extension(paths[i]), NULL);
        }
    }
    return stems;
}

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

static char *map_path(const NbPictures *pictures, guint input, guint64 frame, gboolean is_tiff)
{
    g_autofree char *name = frame_name(pictures, input, frame);

    return g_strdup_printf("%s/%s.%s", pictures->settings->maps, name, is_tiff ? "tif" : "png");
}

static gboolean is_placed(const NbMedia *media)
{
    return media->kind == NB_MEDIA_STILL && nb_still_is_placed(media->location);
}

static gboolean check_paths(const NbPictures *pictures, GError **error)
{
    const NbRunSettings *settings = pictures->settings;

    for (guint i = 0; i < settings->inputs->len; i++) {
        g_autofree char *overlay = settings->overlay ? overlay_path(pictures, i) : NULL;
        g_autofree char *map =
            settings->maps ? map_path(pictures, i, 0, is_placed(media_of(pictures, i))) : NULL;

        if (!nb_check_output(settings->input_files, overlay, error) ||
            !nb_check_output(settings->input_files, map, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean start_overlay(NbPictures *pictures, GError **error)
{
    pictures->overlay =
        nb_properties_make_harness(pictures->settings->properties, "nboverlay", error);
    return pictures->overlay && nb_harness_start(pictures->overlay, error);
}

NbPictures *nb_pictures_new(const NbRunSettings *settings, GError **error)
{
    const guint n_threads = nb_properties_engine(settings->properties)->n_threads;
    NbPictures *pictures = g_new0(NbPictures, 1);

    pictures->settings = settings;
    pictures->stems = make_stems(settings->inputs);
    pictures->writer = nb_writer_new(n_threads ? n_threads : nb_cpu_count());
    pictures->picks = nb_class_list_parse(nb_properties_get(settings->properties, "colours"));
    if (nb_properties_get(settings->properties, "edges"))
        pictures->masker = nb_masker_new(n_threads);
    if (nb_picks_check(pictures->picks, error) && check_paths(pictures, error) &&
        (!settings->overlay || start_overlay(pictures, error)))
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
    return nb_image_from_buffer(caps, buffer, &region, error);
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
    g_autofree char *folder = path_component(label);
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
        g_autofree char *name = path_component(gst_nb_result_get_name(region));
        g_autofree char *suffix = g_hash_table_add(names, g_strdup(name))
                                      ? g_strdup_printf("-%s", name)
                                      : g_strdup_printf("-%s~%u", name, i + 1);

        if (!add_crop(pictures, caps, buffer, region, suffix, error))
            return FALSE;
    }
    return TRUE;
}

char *nb_pictures_add_snapshot(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer,
                               const GstNbResult *part, const char *label, GError **error)
{
    const char *zone = gst_nb_result_get_name(part);
    g_autofree char *event =
        g_strconcat(zone ? zone : "", zone ? "-" : "", label ? label : "not-known", NULL);
    g_autofree char *suffix = path_component(event);
    g_autofree char *name = frame_name(pictures, pictures->input, gst_nb_result_get_frame(part));
    g_autofree char *path =
        g_strdup_printf("%s/%s-%s.jpg", pictures->settings->events.snapshots, name, suffix);
    g_autoptr(NbImage) image = nb_image_from_buffer(caps, buffer, NULL, error);

    return image && nb_check_output(pictures->settings->input_files, path, error) &&
                   nb_writer_add_image(pictures->writer, image, path, error)
               ? g_steal_pointer(&path)
               : NULL;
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
    if (!nb_harness_push(pictures->overlay, caps, buffer, error))
        return FALSE;

    g_autoptr(GstBuffer) drawn = nb_harness_pop(pictures->overlay);
    if (is_video)
        return add_to_video(pictures, path, caps, drawn, error);
    g_autoptr(NbImage) image = nb_image_from_buffer(caps, drawn, NULL, error);
    return image && nb_writer_add_image(pictures->writer, image, path, error);
}

static gboolean can_write_geotiff(NbPictures *pictures)
{
    g_autoptr(GError) error = NULL;

    if (!nb_gdal_load(&error) && !pictures->told_of_gdal)
        nb_message("the maps are PNG, with no place on Earth: GeoTIFF %s", error->message);
    pictures->told_of_gdal |= error != NULL;
    return error == NULL;
}

/* Each pixel's label, by the picture's edges. */
static guint8 *find_labels(NbMasker *masker, GstCaps *caps, GstBuffer *buffer, GstNbResult *result,
                           GError **error)
{
    g_autoptr(NbImage) image = nb_image_from_buffer(caps, buffer, NULL, error);
    const NbMaskValues values = nb_mask_values_of_classes();

    if (!image)
        return NULL;
    const int width = image->picture.width, height = image->picture.height;
    const NbByteMap map = {g_malloc((gsize)width * height), width, width, height};

    nb_masker_run(masker, result, &image->picture, &values, FALSE, &map);
    return map.bytes;
}

static gboolean add_map(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer, GstNbResult *result,
                        gboolean is_scene, GError **error)
{
    const NbMedia *media = media_of(pictures, pictures->input);
    const gboolean is_tiff = (is_scene || is_placed(media)) && can_write_geotiff(pictures);
    g_autofree char *path =
        map_path(pictures, pictures->input, gst_nb_result_get_frame(result), is_tiff);
    NbLabelMap map = {.picks = pictures->picks, .raster = is_tiff ? media->location : NULL};

    if (!nb_check_output(pictures->settings->input_files, path, error))
        return FALSE;
    if (pictures->masker && is_scene)
        nb_message(
            "%s: its map follows the tiles, since --edges needs a picture within a frame's limits",
            media->location);
    else if (pictures->masker &&
             !(map.labels = find_labels(pictures->masker, caps, buffer, result, error)))
        return FALSE;
    map.result = gst_nb_result_ref(result);
    return nb_writer_add_map(pictures->writer, map, path, error);
}

/* Makes a scene's result refer to the buffer's own pixels, as videoscale would. */
static void fit_to_preview(GstBuffer *buffer, const NbImage *image)
{
    GstVideoInfo scene = {.width = image->scene->width, .height = image->scene->height};
    GstVideoInfo preview = {.width = image->picture.width, .height = image->picture.height};
    GstMeta *meta = gst_buffer_get_meta(buffer, GST_NB_META_API_TYPE);

    meta->info->transform_func(buffer, meta, buffer, gst_video_meta_transform_scale_get_quark(),
                               &(GstVideoMetaTransform){&scene, &preview});
    gst_buffer_remove_meta(buffer, meta);
}

gboolean nb_pictures_add(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    const NbRunSettings *settings = pictures->settings;
    g_autoptr(GstBuffer) frame = buffer;
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(frame, NULL);
    const NbImage *image = nb_buffer_get_image(frame);
    const gboolean is_scene = image && image->scene;
    const gboolean fresh = !gst_nb_result_is_reused(result);

    pictures->n_frames++;
    if (fresh && settings->maps && !add_map(pictures, caps, frame, result, is_scene, error))
        return FALSE;
    if (fresh && settings->crops && !add_crops(pictures, caps, frame, result, error))
        return FALSE;
    if (is_scene)
        fit_to_preview(frame, image);
    return !settings->overlay || add_overlay(pictures, caps, g_steal_pointer(&frame), error);
}

gboolean nb_pictures_close(NbPictures *pictures, GError **error)
{
    gboolean closed = close_video(pictures, error);

    closed = nb_writer_close(pictures->writer, closed ? error : NULL) && closed;
    nb_harness_free(pictures->overlay);
    g_clear_pointer(&pictures->masker, nb_masker_free);
    g_strfreev(pictures->picks);
    g_strfreev(pictures->stems);
    g_free(pictures);
    return closed;
}
