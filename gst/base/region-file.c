/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands a file of regions to the reader of its format, checks it as a whole, and writes one. */
#include "base/csv.h"
#include "base/region-readers.h"
#include "base/save.h"
#include "base/text.h"

#include <string.h>

/* What tools export beside the formats that are read. */
static const struct {
    const char *pattern, *name;
} other_formats[] = {
    {"region_shape_attributes|\"shape_attributes\"", "VIA's own format"},
    {"\"(rectangle|polygon|brush)labels\"", "Label Studio's own format"},
    {"\"FeatureCollection\"", "GeoJSON"},
    {"\\A\\s*(<\\?xml|<annotation)", "XML, as Pascal VOC and CVAT have it"},
    {"\\A\\s*(```|//|/\\*).*\\s*[{[]", "JSON with a comment or other text before it"},
    {"\\A\\s*\\d+( +[01]\\.\\d+){4}", "YOLO's format"},
};

static void name_other_format(const NbRegionFile *file, const char *text, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(other_formats); i++) {
        if (!g_regex_match_simple(other_formats[i].pattern, text, 0, 0))
            continue;
        g_clear_error(error);
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "%s: this is %s, which is not read; export the regions as COCO JSON",
                    file->path, other_formats[i].name);
        return;
    }
}

static gboolean check_counts(const NbRegionFile *file, GError **error)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < file->regions->len; i++) {
        const NbRegion *region = &g_array_index(file->regions, NbRegion, i);
        char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %s", region->frame,
                                    region->file ? region->file : "");
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;

        g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
        if (count > NB_MAX_REGIONS)
            return nb_fail(error, NB_ERROR_LIMIT, "past the limit of %d regions in a frame",
                           NB_MAX_REGIONS) ||
                   nb_region_blame(region, file->path, error);
    }
    return TRUE;
}

/* Zones hold for every frame of whichever input. */
static gboolean finish_zones(const NbRegionFile *file, GError **error)
{
    g_autofree char *picture = NULL;

    for (guint i = 0; i < file->regions->len; i++) {
        NbRegion *zone = &g_array_index(file->regions, NbRegion, i);

        if (picture && zone->file && !g_str_equal(picture, zone->file))
            return nb_fail(error, NB_ERROR_INVALID,
                           "this zone is for \"%s\" and an earlier one for \"%s\"; give each "
                           "camera or picture a zones file of its own",
                           zone->file, picture) ||
                   nb_region_blame(zone, file->path, error);
        if (!picture)
            picture = g_steal_pointer(&zone->file);
        g_clear_pointer(&zone->file, g_free);
        if (*zone->name == '\0') {
            g_free(zone->name);
            zone->name = g_strdup_printf("zone%u", i + 1);
        }
    }
    return TRUE;
}

static gboolean read_file(const NbRegionFile *file, const char *text, GError **error)
{
    const gboolean json = g_regex_match_simple("\\A\\s*(\\{|\\[\\s*[]{])", text, 0, 0);

    if (json && file->kind == NB_REGIONS_LESSON)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: a lesson is saved as CSV, which would replace this JSON; give it "
                       "another file",
                       file->path);
    if (!(json ? nb_region_json_read : nb_region_table_read)(file, text, error)) {
        if (file->regions->len == 0)
            name_other_format(file, text, error);
        return FALSE;
    }
    if (file->kind == NB_REGIONS_ZONES && file->regions->len == 0)
        return nb_fail(error, NB_ERROR_INVALID, "%s: there is %sno zone", file->path,
                       json ? "" : "a header, but ");
    return (file->kind != NB_REGIONS_ZONES || finish_zones(file, error)) &&
           check_counts(file, error);
}

GArray *nb_regions_parse(const char *text, const char *path, NbRegionKind kind,
                         const NbRegionContext *context, GError **error)
{
    g_autoptr(GArray) regions = nb_regions_new();
    g_autoptr(GPtrArray) logged = g_ptr_array_new_with_free_func(g_free);
    const NbRegionFile file = {path, kind, regions,
                               context ? *context : (NbRegionContext){.notes = logged}};

    if (!read_file(&file, text, error))
        return NULL;
    for (guint i = 0; i < logged->len; i++)
        nb_log("%s: %s", path, (const char *)logged->pdata[i]);
    return g_steal_pointer(&regions);
}

GArray *nb_regions_load(const char *path, NbRegionKind kind, GError **error)
{
    g_autofree char *text = nb_text_load(path, error);

    return text ? nb_regions_parse(text, path, kind, NULL, error) : NULL;
}

static void append_polygon(GString *out, const NbRegion *region)
{
    char x[G_ASCII_DTOSTR_BUF_SIZE], y[G_ASCII_DTOSTR_BUF_SIZE];

    for (guint i = 0; i < region->n_corners; i++)
        g_string_append_printf(out, "%s%s %s", i ? " " : "",
                               g_ascii_formatd(x, sizeof x, "%.15g", region->corners[i].x),
                               g_ascii_formatd(y, sizeof y, "%.15g", region->corners[i].y));
}

gboolean nb_regions_save(const NbRegion *regions, guint n_regions, const char *path, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    gboolean files = FALSE, polygons = FALSE, sizes = FALSE;

    for (guint i = 0; i < n_regions; i++) {
        files |= regions[i].file != NULL;
        polygons |= regions[i].n_corners > 0;
        sizes |= regions[i].frame_width > 0;
    }
    g_string_printf(out, "label,x,y,width,height,frame%s%s%s\n", files ? ",file" : "",
                    polygons ? ",polygon" : "", sizes ? ",frame_width,frame_height" : "");
    for (guint i = 0; i < n_regions; i++) {
        const NbRegion *region = &regions[i];

        nb_csv_append_field(out, region->name);
        g_string_append_printf(out, ",%d,%d,%d,%d,%" G_GUINT64_FORMAT, region->rect.x,
                               region->rect.y, region->rect.width, region->rect.height,
                               region->frame);
        if (files)
            nb_csv_append_field(g_string_append_c(out, ','), region->file ? region->file : "");
        if (polygons)
            append_polygon(g_string_append_c(out, ','), region);
        if (sizes)
            g_string_append_printf(out, ",%d,%d", region->frame_width, region->frame_height);
        g_string_append_c(out, '\n');
    }
    return nb_save_bytes(path, out->str, out->len, error);
}
