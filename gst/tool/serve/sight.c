/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a watch's outline from a frame, classifies it, and sums the result up. */
#include "tool/serve/sight.h"

#include "base/csv.h"
#include "base/polygon.h"
#include "engine/regions.h"
#include "tool/image-sample.h"
#include "tool/json.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define GREY 128

struct NbEye {
    char *name;
    NbKind kind;
    NbOutline outline;
    /* Whether the classifier gets the whole frame and a zone, as in a launch line, or a cut. */
    gboolean shows_frame;
    GstNbClassifier *classifier;
    GError *error;
    GMutex lock; /* Held while the classifier is used. */
};

void nb_append_zone(GString *text, const NbWatchConfig *watch)
{
    nb_csv_append_field(text, watch->name);
    g_string_append(text, watch->polygon.n_corners ? "," : ",0 0 1 0 1 1 0 1");
    for (guint i = 0; i < watch->polygon.n_corners; i++)
        g_string_append_printf(text, "%s%.6f %.6f", i ? " " : "", watch->polygon.corners[i].x,
                               watch->polygon.corners[i].y);
    g_string_append_c(text, '\n');
}

/* The file is in memory, so that a full disk stops no watch. */
static void set_zone(GstNbClassifier *classifier, const NbWatchConfig *watch)
{
    g_autoptr(GString) text = g_string_new(NB_ZONES_HEADER);
    const int fd = memfd_create("zone", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

    nb_append_zone(text, watch);
    dprintf(fd, "%s", text->str);
    g_object_set(classifier, "zones", path, NULL);
    close(fd);
}

static void take_classifier(NbEye *eye, NbEye *from)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&from->lock);

    if (!from->classifier)
        return;
    g_clear_error(&eye->error);
    eye->classifier = g_steal_pointer(&from->classifier);
    g_object_set(eye->classifier, "zones", NULL, NULL);
}

NbEye *nb_eye_new(const NbWatchConfig *watch, const char *model, NbEye *spare)
{
    const NbOutline *outline = &watch->polygon;
    NbEye *eye = g_atomic_rc_box_new(NbEye);

    *eye = (NbEye){
        g_strdup(watch->name),
        watch->kind,
        {outline->n_corners, g_memdup2(outline->corners, outline->n_corners * sizeof(NbPoint))},
        .shows_frame = watch->kind == NB_KIND_COVERAGE || watch->model,
    };
    g_mutex_init(&eye->lock);
    eye->classifier = model ? gst_nb_classifier_new(model, &eye->error) : NULL;
    if (eye->error && spare)
        take_classifier(eye, spare);
    if (!eye->classifier)
        return eye;
    /* Cameras share the cores, and an OpenCL driver would take more memory than all of them. */
    g_object_set(eye->classifier, "device", "cpu", "n-threads", 1U, NULL);
    if (eye->shows_frame && outline->n_corners > 0)
        set_zone(eye->classifier, watch);
    return eye;
}

NbEye *nb_eye_ref(NbEye *eye)
{
    return g_atomic_rc_box_acquire(eye);
}

static void clear_eye(gpointer data)
{
    NbEye *eye = data;

    g_mutex_clear(&eye->lock);
    g_clear_error(&eye->error);
    g_clear_object(&eye->classifier);
    g_free(eye->outline.corners);
    g_free(eye->name);
}

void nb_eye_unref(NbEye *eye)
{
    g_atomic_rc_box_release_full(eye, clear_eye);
}

const char *nb_eye_get_name(const NbEye *eye)
{
    return eye->name;
}

gboolean nb_eye_fits(const NbEye *eye, const NbWatchConfig *watch)
{
    gboolean fits = eye->kind == watch->kind && eye->outline.n_corners == watch->polygon.n_corners;

    for (guint i = 0; fits && i < eye->outline.n_corners; i++)
        fits = eye->outline.corners[i].x == watch->polygon.corners[i].x &&
               eye->outline.corners[i].y == watch->polygon.corners[i].y;
    return fits;
}

/* An outline that has corners, in a frame's pixels. Free the corners with g_free(). */
static NbRegion place(const NbOutline *outline, const NbPicture *frame)
{
    NbRegion region = {.n_corners = outline->n_corners};
    NbPoint span[2];

    region.corners = g_new(NbPoint, outline->n_corners);
    for (guint i = 0; i < outline->n_corners; i++)
        region.corners[i] =
            (NbPoint){outline->corners[i].x * frame->width, outline->corners[i].y * frame->height};
    nb_points_span(region.corners, region.n_corners, span);
    const int x = MIN((int)span[0].x, frame->width - 1), y = MIN((int)span[0].y, frame->height - 1);

    region.rect =
        (NbRect){x, y, MAX((int)ceil(span[1].x) - x, 1), MAX((int)ceil(span[1].y) - y, 1)};
    nb_area_clip(&region.rect, frame->width, frame->height);
    return region;
}

static void blank(NbImage *cut, int y, int from, int to)
{
    if (from >= to)
        return;
    memset(cut->luma + y * cut->stride + from, GREY, to - from);
    memset(cut->chroma + y / 2 * cut->stride + (from & ~1), GREY, ((to + 1) & ~1) - (from & ~1));
}

static void blank_outside(NbImage *cut, const NbRegion *region)
{
    g_autofree double *crossings = g_new(double, region->n_corners);
    const NbRect rect = region->rect;

    for (int y = 0; y < rect.height; y++) {
        const guint n =
            nb_polygon_cross(region->corners, region->n_corners, rect.y + y + 0.5, crossings);
        int x = 0;

        for (guint i = 0; i + 1 < n; i += 2) {
            blank(cut, y, x, MIN((int)crossings[i] - rect.x, rect.width));
            x = MAX((int)ceil(crossings[i + 1]) - rect.x, 0);
        }
        blank(cut, y, x, rect.width);
    }
}

/* A state's four corners are warped upright, as a zone's are, so that the model also serves a
 * launch line. Any other shape is cut by its bounds, and made grey outside the outline. */
static NbImage *cut_out(const NbEye *eye, NbImage *frame, NbPoint *origin)
{
    if (eye->outline.n_corners == 0 || eye->kind == NB_KIND_COVERAGE)
        return nb_image_ref(frame);
    const NbRegion region = place(&eye->outline, &frame->picture);
    const gboolean warps = eye->kind == NB_KIND_STATE && region.n_corners == 4;
    NbImage *cut =
        nb_region_cut(warps ? &region : &(NbRegion){.rect = region.rect}, &frame->picture);

    if (!warps)
        blank_outside(cut, &region);
    if (!eye->shows_frame)
        *origin = (NbPoint){region.rect.x, region.rect.y};
    g_free(region.corners);
    return cut;
}

NbImage *nb_eye_cut(const NbEye *eye, NbImage *frame)
{
    return cut_out(eye, frame, &(NbPoint){0});
}

static GstNbResult *classify(NbEye *eye, const NbImage *image, GError **error)
{
    const NbPicture *picture = &image->picture;
    const gsize size = image->stride * (picture->height + (picture->height + 1) / 2);
    g_autoptr(GBytes) pixels = g_bytes_new_static(image->luma, size);
    const GstVideoColorimetry colorimetry = nb_image_colorimetry(image);
    g_autofree char *name = gst_video_colorimetry_to_string(&colorimetry), *old = NULL;

    g_object_get(eye->classifier, "colorimetry", &old, NULL);
    if (g_strcmp0(name, old) != 0)
        g_object_set(eye->classifier, "colorimetry", name, NULL);
    return gst_nb_classifier_classify(eye->classifier, pixels, picture->width, picture->height,
                                      (int)image->stride, "NV12", error);
}

/* An unfamiliar picture gets no label, except from an anomaly watch, whose job is to report it. */
static void sum_up(NbSight *sight, GstNbResult *result)
{
    const GstNbResult *part = sight->result = gst_nb_result_get_n_regions(result)
                                                  ? gst_nb_result_get_region(result, 0)
                                                  : gst_nb_result_ref(result);
    const int label = gst_nb_result_get_label(part);

    sight->confidence = gst_nb_result_get_confidence(part);
    sight->anomaly = gst_nb_result_get_anomaly(part);
    if (sight->anomaly < 0)
        sight->anomaly = NAN;
    sight->unfamiliar = gst_nb_result_is_unfamiliar(part);
    if (sight->eye->kind == NB_KIND_ANOMALY && isnan(sight->anomaly))
        g_set_error(&sight->error, NB_ERROR, NB_ERROR_INVALID,
                    "its model gives no anomaly; train one with --classifier nearest");
    else if (sight->eye->kind == NB_KIND_ANOMALY)
        sight->label = g_intern_static_string(sight->anomaly > 1 ? NB_ALARM_ON : NB_ALARM_OFF);
    else if (!sight->unfamiliar && label >= 0)
        sight->label = g_intern_string(gst_nb_result_get_label_name(part, label));
}

NbSight *nb_sight_new(NbEye *eye, NbImage *frame)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&eye->lock);
    g_autoptr(GstNbResult) result = NULL;
    NbSight *sight = g_new0(NbSight, 1);

    sight->eye = nb_eye_ref(eye);
    sight->cut = cut_out(eye, frame, &sight->origin);
    sight->thumbnail = nb_thumbnail_of(sight->cut);
    /* A refused zone is reported once, and the classifier would then go on without it. */
    if (eye->classifier && !eye->error)
        result = classify(eye, eye->shows_frame ? frame : sight->cut, &sight->error);
    if (g_error_matches(sight->error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS))
        eye->error = g_steal_pointer(&sight->error);
    if (eye->error)
        sight->error = g_error_copy(eye->error);
    if (result)
        sum_up(sight, result);
    return sight;
}

static void add_rounded(JsonBuilder *json, const char *name, double value)
{
    nb_json_add_double(json, name, round(value * 1000) / 1000);
}

void nb_sight_add_figures(const NbSight *sight, JsonBuilder *json)
{
    const GstNbResult *result = sight ? sight->result : NULL;

    add_rounded(json, "confidence", result ? sight->confidence : NAN);
    add_rounded(json, "anomaly", result ? sight->anomaly : NAN);
    nb_json_add_boolean(json, "unfamiliar", result && sight->unfamiliar);
    nb_json_begin_object(json, "coverage");
    for (int i = 0; result && i < (int)gst_nb_result_get_n_classes(result); i++)
        add_rounded(json, gst_nb_result_get_label_name(result, i),
                    gst_nb_result_get_coverage(result, i));
    json_builder_end_object(json);
}

void nb_sight_free(NbSight *sight)
{
    if (!sight)
        return;
    nb_eye_unref(sight->eye);
    nb_image_unref(sight->cut);
    g_clear_error(&sight->error);
    g_clear_pointer(&sight->result, gst_nb_result_unref);
    g_free(sight);
}
