/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads regions from the JSON of COCO and of labelme. */
#include "base/json.h"
#include "base/region-readers.h"

#include <math.h>

#define CIRCLE_CORNERS 32

/* Why a shape is left out. */
typedef enum Gap {
    GAP_NO_AREA,
    GAP_PIXELS,
    GAP_IGNORED,
    N_GAPS,
} Gap;

static const char *const gap_names[N_GAPS] = {
    [GAP_NO_AREA] = "a point, a line, or less than 2 pixels across",
    [GAP_PIXELS] = "painted in pixels (RLE or a mask), which only --masks can give",
    [GAP_IGNORED] = "marked to be ignored",
};

typedef struct Reader {
    const NbRegionFile *file;
    NbRegion region; /* What the next one gets, but for its shape. Its strings are borrowed. */
    NbPoint frame;
    GArray *points;
    guint n_gaps[N_GAPS];
} Reader;

static gboolean leave_out(Reader *reader, Gap gap, GError **error)
{
    reader->n_gaps[gap]++;
    return reader->file->kind != NB_REGIONS_ZONES ||
           nb_fail(error, NB_ERROR_INVALID, "this cannot be a zone: it is %s", gap_names[gap]);
}

static gboolean add_region(Reader *reader, GError **error)
{
    const NbPoint *points = (const NbPoint *)reader->points->data;
    const NbRegionKind kind = reader->file->kind;
    NbRegion region = reader->region;
    NbPoint span[2] = {{0}};

    if (reader->points->len > 0)
        nb_points_span(points, reader->points->len, span);
    if (fmin(span[1].x - span[0].x, span[1].y - span[0].y) < 2)
        return leave_out(reader, GAP_NO_AREA, error);
    if (kind == NB_REGIONS_EXAMPLES && *region.name == '\0')
        return nb_fail(error, NB_ERROR_INVALID, "it has no label");
    /* Each region gets a copy of both names, so long ones would multiply a small file. */
    if (MAX(strlen(region.name), strlen(region.file)) > NB_MAX_NAME_BYTES)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "its label or its picture's name is past the limit of %d bytes",
                       NB_MAX_NAME_BYTES);
    region.name = g_strdup(kind == NB_REGIONS_UNLABELLED ? "" : region.name);
    region.file = *region.file ? g_strdup(region.file) : NULL;
    const gboolean valid =
        nb_region_set_shape(&region, points, reader->points->len, reader->frame, error);

    g_array_append_val(reader->file->regions, region);
    return valid;
}

/* From [x, y, x, y] or [[x, y], [x, y]]. */
static gboolean read_points(Reader *reader, JsonNode *list, const char *what, GError **error)
{
    const gboolean paired = nb_json_length(nb_json_element(list, 0)) > 0;

    g_array_set_size(reader->points, 0);
    if (!list || !JSON_NODE_HOLDS_ARRAY(list))
        return nb_fail(error, NB_ERROR_INVALID, "\"%s\" is missing, or is no list", what);
    for (guint i = 0; i < nb_json_length(list); i += paired ? 1 : 2) {
        JsonNode *numbers = paired ? nb_json_element(list, i) : list;
        const NbPoint point = {nb_json_number(nb_json_element(numbers, paired ? 0 : i)),
                               nb_json_number(nb_json_element(numbers, paired ? 1 : i + 1))};

        if (isnan(point.x) || isnan(point.y) || (paired && nb_json_length(numbers) != 2))
            return nb_fail(error, NB_ERROR_INVALID, "\"%s\" is not pairs of numbers", what);
        g_array_append_val(reader->points, point);
    }
    return TRUE;
}

static gboolean add_polygon(Reader *reader, GError **error)
{
    return reader->points->len < 3 ? leave_out(reader, GAP_NO_AREA, error)
                                   : add_region(reader, error);
}

/* Adds the point that lies at `offset` from `centre`, turned clockwise. */
static void add_turned(Reader *reader, NbPoint centre, NbPoint offset, double angle)
{
    const NbPoint point = {centre.x + offset.x * cos(angle) - offset.y * sin(angle),
                           centre.y + offset.x * sin(angle) + offset.y * cos(angle)};

    g_array_append_val(reader->points, point);
}

static gboolean read_frame(Reader *reader, JsonNode *object, const char *width, const char *height,
                           GError **error)
{
    JsonNode *x = nb_json_member(object, width), *y = nb_json_member(object, height);

    reader->frame = (NbPoint){x ? nb_json_number(x) : 0, y ? nb_json_number(y) : 0};
    return !isnan(reader->frame.x + reader->frame.y) ||
           nb_fail(error, NB_ERROR_INVALID, "the picture's \"%s\" or \"%s\" is not a number", width,
                   height);
}

/* COCO */

static gboolean add_box(Reader *reader, JsonNode *annotation, GError **error)
{
    /* CVAT's: in degrees, about the centre. */
    const double angle =
        nb_json_number(nb_json_member(nb_json_member(annotation, "attributes"), "rotation"));

    if (!read_points(reader, nb_json_member(annotation, "bbox"), "bbox", error))
        return FALSE;
    NbPoint *box = (NbPoint *)reader->points->data;

    if (reader->points->len != 2 || box[1].x < 0 || box[1].y < 0)
        return nb_fail(error, NB_ERROR_INVALID, "\"bbox\" is not [x, y, width, height]");
    const NbPoint half = {box[1].x / 2, box[1].y / 2};
    const NbPoint centre = {box[0].x + half.x, box[0].y + half.y};

    box[1] = (NbPoint){box[0].x + box[1].x, box[0].y + box[1].y};
    if (isnan(angle) || angle == 0 || !isfinite(box[1].x + box[1].y))
        return add_region(reader, error);
    g_array_set_size(reader->points, 0);
    for (guint i = 0; i < 4; i++)
        add_turned(reader, centre, (NbPoint){i % 3 ? half.x : -half.x, i < 2 ? -half.y : half.y},
                   fmod(angle, 360) * G_PI / 180);
    return add_region(reader, error);
}

static gboolean add_outlines(Reader *reader, JsonNode *annotation, GError **error)
{
    JsonNode *outlines = nb_json_member(annotation, "segmentation");
    JsonNode *first = nb_json_element(outlines, 0);

    if (nb_json_member(outlines, "counts"))
        return leave_out(reader, GAP_PIXELS, error);
    if (nb_json_is_set(nb_json_member(annotation, "ignore")))
        return leave_out(reader, GAP_IGNORED, error);
    /* One outline without the list around it, as VIA writes it. */
    if (first ? !JSON_NODE_HOLDS_ARRAY(first) || nb_json_length(first) == 2
              : outlines && !JSON_NODE_HOLDS_ARRAY(outlines))
        return read_points(reader, outlines, "segmentation", error) && add_polygon(reader, error);
    /* Some converters repeat the box here. */
    if (nb_json_length(outlines) <= 1 && nb_json_length(first) <= 4 &&
        !nb_json_length(nb_json_element(first, 0)))
        return add_box(reader, annotation, error);
    for (guint i = 0; i < nb_json_length(outlines); i++) {
        if (!read_points(reader, nb_json_element(outlines, i), "segmentation", error) ||
            !add_polygon(reader, error))
            return FALSE;
    }
    return TRUE;
}

/* An image or a category. */
typedef struct Entry {
    JsonNode *node;
    char name[];
} Entry;

/* The list's entries by their ids. */
static GHashTable *index_list(const Reader *reader, JsonNode *root, const char *list_name,
                              const char *name_member, GError **error)
{
    g_autoptr(GHashTable) entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    JsonNode *list = nb_json_member(root, list_name);

    for (guint i = 0; i < nb_json_length(list); i++) {
        JsonNode *node = nb_json_element(list, i);
        g_autofree char *id = nb_json_text(nb_json_member(node, "id"));
        g_autofree char *name = nb_json_text(nb_json_member(node, name_member));
        const Entry *earlier = g_hash_table_lookup(entries, id);

        if (!*id || !*name || (earlier && !g_str_equal(earlier->name, name))) {
            g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                        "%s: entry %u of \"%s\" needs a \"%s\", and an \"id\" of its own",
                        reader->file->path, i + 1, list_name, name_member);
            return NULL;
        }
        Entry *entry = g_malloc(sizeof *entry + strlen(name) + 1);

        entry->node = node;
        memcpy(entry->name, name, strlen(name) + 1);
        g_hash_table_insert(entries, g_steal_pointer(&id), entry);
    }
    return g_steal_pointer(&entries);
}

static Entry *look_up(GHashTable *entries, JsonNode *annotation, const char *member, GError **error)
{
    g_autofree char *id = nb_json_text(nb_json_member(annotation, member));
    Entry *entry = g_hash_table_lookup(entries, id);

    if (!entry)
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "its \"%s\" is \"%s\", which the file does not list", member, id);
    return entry;
}

static gboolean read_annotation(Reader *reader, JsonNode *annotation, GHashTable *images,
                                GHashTable *categories, GError **error)
{
    Entry *image = look_up(images, annotation, "image_id", error);
    Entry *category = NULL;

    if (!image || (reader->file->kind != NB_REGIONS_UNLABELLED &&
                   !(category = look_up(categories, annotation, "category_id", error))))
        return FALSE;
    reader->region.file = image->name;
    reader->region.name = category ? category->name : "";
    return read_frame(reader, image->node, "width", "height", error) &&
           add_outlines(reader, annotation, error);
}

static gboolean read_coco(Reader *reader, JsonNode *root, GError **error)
{
    JsonNode *annotations = nb_json_member(root, "annotations");
    g_autoptr(GHashTable) images = index_list(reader, root, "images", "file_name", error);
    g_autoptr(GHashTable) categories =
        images ? index_list(reader, root, "categories", "name", error) : NULL;

    reader->region.item = "annotation";
    for (guint i = 0; categories && i < nb_json_length(annotations); i++) {
        reader->region.line = i + 1;
        if (!read_annotation(reader, nb_json_element(annotations, i), images, categories, error))
            return nb_region_blame(&reader->region, reader->file->path, error);
    }
    return categories != NULL;
}

/* labelme */

static gboolean add_circle(Reader *reader, GError **error)
{
    const NbPoint centre = g_array_index(reader->points, NbPoint, 0);
    const NbPoint rim = g_array_index(reader->points, NbPoint, 1);
    const double radius = fmin(hypot(rim.x - centre.x, rim.y - centre.y), G_MAXINT);

    g_array_set_size(reader->points, 0);
    for (guint i = 0; i < CIRCLE_CORNERS; i++)
        add_turned(reader, centre, (NbPoint){radius, 0}, 2 * G_PI * i / CIRCLE_CORNERS);
    return add_region(reader, error);
}

static gboolean read_shape(Reader *reader, JsonNode *shape, GError **error)
{
    static const char *const outlines[] = {
        "", "polygon", "rotation", "oriented_rectangle", "quadrilateral", NULL};
    static const char *const lines[] = {"point", "points", "line", "linestrip", NULL};
    g_autofree char *type = nb_json_text(nb_json_member(shape, "shape_type"));
    g_autofree char *label = nb_json_text(nb_json_member(shape, "label"));

    reader->region.name = label;
    if (g_str_equal(label, "__ignore__"))
        return leave_out(reader, GAP_IGNORED, error);
    if (g_str_equal(type, "mask"))
        return leave_out(reader, GAP_PIXELS, error);
    if (g_strv_contains(lines, type))
        return leave_out(reader, GAP_NO_AREA, error);
    if (!read_points(reader, nb_json_member(shape, "points"), "points", error))
        return FALSE;
    const guint n_points = reader->points->len;

    if (g_strv_contains(outlines, type))
        return add_polygon(reader, error);
    if (g_str_equal(type, "rectangle") && (n_points == 2 || n_points == 4))
        return add_region(reader, error);
    if (g_str_equal(type, "circle") && n_points == 2)
        return add_circle(reader, error);
    return nb_fail(error, NB_ERROR_INVALID,
                   "a \"%s\" of %u points is not read; draw a polygon, a rectangle or a circle",
                   type, n_points);
}

static gboolean read_labelme(Reader *reader, JsonNode *root, GError **error)
{
    JsonNode *shapes = nb_json_member(root, "shapes");
    g_autofree char *picture = nb_json_text(nb_json_member(root, "imagePath"));

    if (!*picture && reader->file->kind != NB_REGIONS_ZONES)
        return nb_fail(error, NB_ERROR_INVALID, "%s: there is no \"imagePath\" to name the picture",
                       reader->file->path);
    reader->region = (NbRegion){.file = picture, .item = "shape"};
    for (guint i = 0; i < nb_json_length(shapes); i++) {
        reader->region.line = i + 1;
        if (!read_frame(reader, root, "imageWidth", "imageHeight", error) ||
            !read_shape(reader, nb_json_element(shapes, i), error))
            return nb_region_blame(&reader->region, reader->file->path, error);
    }
    return TRUE;
}

static gboolean has_list(JsonNode *root, const char *name)
{
    JsonNode *list = nb_json_member(root, name);

    return list && JSON_NODE_HOLDS_ARRAY(list);
}

gboolean nb_region_json_read(const NbRegionFile *file, const char *text, GError **error)
{
    g_autoptr(JsonNode) root = nb_json_parse(text, file->path, error);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(NbPoint));
    Reader reader = {.file = file, .points = points};

    if (!root)
        return FALSE;
    const gboolean coco = has_list(root, "images") && has_list(root, "annotations");

    if (!coco && !has_list(root, "shapes"))
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s: this JSON is neither COCO's, with \"images\" and \"annotations\", nor "
                       "labelme's, with \"shapes\"",
                       file->path);
    if (!(coco ? read_coco : read_labelme)(&reader, root, error))
        return FALSE;
    for (Gap gap = 0; gap < N_GAPS; gap++) {
        if (reader.n_gaps[gap] > 0)
            g_ptr_array_add(file->context.notes,
                            g_strdup_printf("left out %u shape%s %s", reader.n_gaps[gap],
                                            reader.n_gaps[gap] == 1 ? " that is" : "s, each",
                                            gap_names[gap]));
    }
    return TRUE;
}
