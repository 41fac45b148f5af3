/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbregions: turns connected tiles of a class into standard regions of interest.
 *
 *   gst-launch-1.0 filesrc location=yard.avi ! decodebin ! nbclassify model=yard.nbm ! \
 *       nbregions classes=person min-tiles=2 ! nboverlay classes=person ! videoconvert ! \
 *       autovideosink
 */
#include "elements/caps.h"
#include "elements/choice.h"
#include "elements/elements.h"
#include "elements/regions/patches.h"
#include "model/names.h"

#include <gst/base/gstbasetransform.h>

#define DEFAULT_MIN_TILES 1

enum {
    PROP_RESULT_ID = 1,
    PROP_CLASSES,
    PROP_MIN_TILES,
};

G_DECLARE_FINAL_TYPE(GstNbRegions, gst_nb_regions, GST, NB_REGIONS, GstBaseTransform)

struct _GstNbRegions {
    GstBaseTransform parent;

    NbChoice choice;
    guint min_tiles;          /* Under the object lock. */
    gboolean warned_of_limit; /* The streaming thread's. */
};

G_DEFINE_FINAL_TYPE(GstNbRegions, gst_nb_regions, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nbregions, "nbregions", GST_RANK_NONE, gst_nb_regions_get_type())

static void warn_of_limit(GstNbRegions *self, guint n_found)
{
    if (n_found <= NB_MAX_REGIONS || self->warned_of_limit)
        return;
    GST_ELEMENT_WARNING(self, STREAM, FAILED,
                        ("%u regions are past the limit of %d in a frame, so only the largest "
                         "are kept; raise min-tiles",
                         n_found, NB_MAX_REGIONS),
                        (NULL));
    self->warned_of_limit = TRUE;
}

/* The first that no region upstream has taken. Never 0, which is every region's default parent. */
static int first_free_id(GstBuffer *buffer)
{
    const GstVideoRegionOfInterestMeta *roi;
    gpointer state = NULL;
    int id = 1;

    while ((roi = (GstVideoRegionOfInterestMeta *)gst_buffer_iterate_meta_filtered(
                buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
        if (roi->id >= id && roi->id < G_MAXINT - NB_MAX_REGIONS)
            id = roi->id + 1;
    }
    return id;
}

static void attach(GstBuffer *buffer, const GstNbResult *result, const GArray *patches)
{
    int id = first_free_id(buffer);

    for (guint i = 0; i < patches->len; i++) {
        const NbPatch *patch = &g_array_index(patches, NbPatch, i);
        GstVideoRegionOfInterestMeta *roi = gst_buffer_add_video_region_of_interest_meta(
            buffer, gst_nb_result_get_label_name(result, patch->label), patch->rect.x,
            patch->rect.y, patch->rect.width, patch->rect.height);

        roi->id = id++;
        gst_video_region_of_interest_meta_add_param(
            roi, gst_structure_new(NB_PATCH_PARAM, "result-id", G_TYPE_STRING,
                                   gst_nb_result_get_id(result), "confidence", G_TYPE_DOUBLE,
                                   patch->confidence, "tiles", G_TYPE_UINT, patch->n_tiles, NULL));
    }
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstNbRegions *self = GST_NB_REGIONS(transform);
    gboolean chosen[1 + NB_MAX_CLASSES];
    g_auto(GStrv) classes = NULL;
    g_autoptr(GstNbResult) result =
        nb_choice_read(&self->choice, GST_ELEMENT(self), buffer, &classes);

    GST_OBJECT_LOCK(self);
    guint min_tiles = self->min_tiles;
    GST_OBJECT_UNLOCK(self);

    if (!result)
        return GST_FLOW_OK;
    for (int label = GST_NB_LABEL_UNKNOWN; label < (int)gst_nb_result_get_n_classes(result);
         label++) {
        const char *name = gst_nb_result_get_label_name(result, label);

        chosen[1 + label] = classes ? nb_class_index(classes, name) >= 0 : label >= 0;
    }

    guint n_found;
    g_autoptr(GArray) patches = nb_find_patches(result, chosen, min_tiles, &n_found);

    warn_of_limit(self, n_found);
    attach(buffer, result, patches);
    return GST_FLOW_OK;
}

static gboolean start(GstBaseTransform *transform)
{
    GstNbRegions *self = GST_NB_REGIONS(transform);

    self->choice.warned_of_class = self->choice.warned_of_result = FALSE;
    self->warned_of_limit = FALSE;
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstNbRegions *self = GST_NB_REGIONS(object);

    GST_OBJECT_LOCK(self);
    switch (id) {
    case PROP_RESULT_ID:
        g_free(self->choice.result_id);
        self->choice.result_id = g_value_dup_string(value);
        break;
    case PROP_CLASSES:
        g_strfreev(self->choice.classes);
        self->choice.classes = nb_class_list_parse(g_value_get_string(value));
        break;
    case PROP_MIN_TILES:
        self->min_tiles = g_value_get_uint(value);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNbRegions *self = GST_NB_REGIONS(object);

    GST_OBJECT_LOCK(self);
    switch (id) {
    case PROP_RESULT_ID:
        g_value_set_string(value, self->choice.result_id);
        break;
    case PROP_CLASSES:
        g_value_take_string(value, nb_class_list_join(self->choice.classes));
        break;
    case PROP_MIN_TILES:
        g_value_set_uint(value, self->min_tiles);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    nb_choice_clear(&GST_NB_REGIONS(object)->choice);
    G_OBJECT_CLASS(gst_nb_regions_parent_class)->finalize(object);
}

static void gst_nb_regions_class_init(GstNbRegionsClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;

    g_object_class_install_property(object_class, PROP_RESULT_ID, nb_result_id_spec());
    g_object_class_install_property(
        object_class, PROP_CLASSES,
        g_param_spec_string("classes", "Classes",
                            "A comma list of the classes to mark, which may have \"unknown\" "
                            "(default: all but that)",
                            NULL, NB_PARAM_PLAYING));
    g_object_class_install_property(
        object_class, PROP_MIN_TILES,
        g_param_spec_uint("min-tiles", "Minimum tiles", "The fewest tiles that make a region", 1,
                          G_MAXUINT, DEFAULT_MIN_TILES, NB_PARAM_PLAYING));

    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(class), "Regions from tiles", "Filter/Analyzer/Video",
        "Turns connected tiles of a class into regions of interest", NB_AUTHOR);
    nb_add_video_pads(GST_ELEMENT_CLASS(class), gst_caps_from_string(NB_ANY_VIDEO_CAPS));

    GST_BASE_TRANSFORM_CLASS(class)->start = start;
    GST_BASE_TRANSFORM_CLASS(class)->transform_ip = transform_ip;
}

static void gst_nb_regions_init(GstNbRegions *self)
{
    self->min_tiles = DEFAULT_MIN_TILES;
}
