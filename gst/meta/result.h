/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a classifier found in one frame, or in one region of it. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

#define GST_NB_API __attribute__((visibility("default")))

/**
 * GST_NB_LABEL_UNKNOWN:
 *
 * The label of a sample that resembles no class, or falls under the threshold.
 */
#define GST_NB_LABEL_UNKNOWN (-1)

/**
 * GST_NB_LABEL_SKIPPED:
 *
 * The label of what was not examined.
 */
#define GST_NB_LABEL_SKIPPED (-2)

/**
 * GstNbDetail:
 * @GST_NB_DETAIL_SUMMARY: Labels and coverage of the frame and its regions.
 * @GST_NB_DETAIL_TILES: Also each tile's label.
 * @GST_NB_DETAIL_FULL: Also each tile's confidence, and its probabilities if it has them.
 *
 * How much of a result is written out.
 */
typedef enum {
    GST_NB_DETAIL_SUMMARY,
    GST_NB_DETAIL_TILES,
    GST_NB_DETAIL_FULL
} GstNbDetail;

/**
 * GstNbResult:
 *
 * Reference counted and immutable: any thread may read it, and it outlives its buffer. Strings and
 * arrays that it lends last as long as it does. A label is an index into its classes,
 * %GST_NB_LABEL_UNKNOWN or %GST_NB_LABEL_SKIPPED.
 *
 * Coordinates are pixels of the visible frame of the buffer that it was taken from: scaling after
 * the classifier, and crop metadata, are already applied.
 *
 * A region is a result too, with the frame's classes and times and its own label, coverage,
 * rectangle and tiles.
 */
typedef struct _GstNbResult GstNbResult;

#define GST_TYPE_NB_DETAIL (gst_nb_detail_get_type())
GST_NB_API GType gst_nb_detail_get_type(void);

#define GST_TYPE_NB_RESULT (gst_nb_result_get_type())
GST_NB_API GType gst_nb_result_get_type(void);

/**
 * gst_nb_result_ref:
 * @result: a result
 *
 * Returns: (transfer full): @result
 */
GST_NB_API GstNbResult *gst_nb_result_ref(GstNbResult *result);

/**
 * gst_nb_result_unref:
 * @result: (transfer full): a result
 */
GST_NB_API void gst_nb_result_unref(GstNbResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNbResult, gst_nb_result_unref)

/**
 * gst_nb_result_get_id:
 * @result: a result
 *
 * Returns: the classifier's `result-id`
 */
GST_NB_API const gchar *gst_nb_result_get_id(const GstNbResult *result);

/**
 * gst_nb_result_get_model:
 * @result: a result
 *
 * Returns: the model's name
 */
GST_NB_API const gchar *gst_nb_result_get_model(const GstNbResult *result);

/**
 * gst_nb_result_get_classes:
 * @result: a result
 *
 * Returns: (transfer none) (array zero-terminated=1): the names of the classes, by label
 */
GST_NB_API const gchar *const *gst_nb_result_get_classes(const GstNbResult *result);

/**
 * gst_nb_result_get_n_classes:
 * @result: a result
 *
 * Returns: how many classes the model has
 */
GST_NB_API guint gst_nb_result_get_n_classes(const GstNbResult *result);

/**
 * gst_nb_result_get_label_name:
 * @result: a result
 * @label: a label
 *
 * Returns: (nullable): the class's name, "unknown", or %NULL for any other label
 */
GST_NB_API const gchar *gst_nb_result_get_label_name(const GstNbResult *result, gint label);

/**
 * gst_nb_result_find_label:
 * @result: a result
 * @name: a class's name, or "unknown"
 *
 * Returns: its label, or %GST_NB_LABEL_SKIPPED if the model has no such class
 */
GST_NB_API gint gst_nb_result_find_label(const GstNbResult *result, const gchar *name);

/**
 * gst_nb_result_get_frame:
 * @result: a result
 *
 * Returns: the frame's number at the classifier, from 0
 */
GST_NB_API guint64 gst_nb_result_get_frame(const GstNbResult *result);

/**
 * gst_nb_result_get_pts:
 * @result: a result
 *
 * Returns: the frame's stream time, or %GST_CLOCK_TIME_NONE
 */
GST_NB_API GstClockTime gst_nb_result_get_pts(const GstNbResult *result);

/**
 * gst_nb_result_get_utc:
 * @result: a result
 *
 * Returns: when a live source made the frame, in microseconds since 1970; otherwise 0
 */
GST_NB_API gint64 gst_nb_result_get_utc(const GstNbResult *result);

/**
 * gst_nb_result_is_reused:
 * @result: a result
 *
 * Returns: whether the labels are those of an earlier frame
 */
GST_NB_API gboolean gst_nb_result_is_reused(const GstNbResult *result);

/**
 * gst_nb_result_get_frame_size:
 * @result: a result
 * @width: (out): the frame's width
 * @height: (out): its height
 */
GST_NB_API void gst_nb_result_get_frame_size(const GstNbResult *result, gint *width, gint *height);

/**
 * gst_nb_result_get_label:
 * @result: a result
 *
 * Returns: the label that covers most of what was examined; unknown if nothing was
 */
GST_NB_API gint gst_nb_result_get_label(const GstNbResult *result);

/**
 * gst_nb_result_get_confidence:
 * @result: a result
 *
 * Returns: the mean probability of the samples that have that label
 */
GST_NB_API gdouble gst_nb_result_get_confidence(const GstNbResult *result);

/**
 * gst_nb_result_get_coverage:
 * @result: a result
 * @label: a label
 *
 * Returns: its share of the examined area; 0 for a label that is neither a class nor unknown
 */
GST_NB_API gdouble gst_nb_result_get_coverage(const GstNbResult *result, gint label);

/**
 * gst_nb_result_get_untypical:
 * @result: a result
 *
 * Returns: the share of the examined area that `novelty=0.01` would reject
 */
GST_NB_API gdouble gst_nb_result_get_untypical(const GstNbResult *result);

/**
 * gst_nb_result_get_anomaly:
 * @result: a result
 *
 * A frame with regions has the highest of theirs.
 *
 * Returns: how abnormal the frame or region is: 0 or more, where above 1 is an alarm; or -1 if the
 * model has neither a threshold nor novelty bounds
 *
 * Since: 0.2
 */
GST_NB_API gdouble gst_nb_result_get_anomaly(const GstNbResult *result);

/**
 * gst_nb_result_is_unfamiliar:
 * @result: a result
 *
 * A region gives its frame's answer. With a model from release 0.1.0 it is always %FALSE.
 *
 * Returns: whether the frame as a whole is unlike all that the model was taught, as at night or
 *   with a covered lens
 *
 * Since: 0.2
 */
GST_NB_API gboolean gst_nb_result_is_unfamiliar(const GstNbResult *result);

/**
 * gst_nb_result_get_label_at:
 * @result: a result
 * @x: a pixel's column
 * @y: its row
 *
 * Returns: the label there; where regions overlap, the first one's
 */
GST_NB_API gint gst_nb_result_get_label_at(const GstNbResult *result, gint x, gint y);

/**
 * gst_nb_result_has_regions:
 * @result: a result
 *
 * Returns: whether this is a frame that was classified by zones or regions of interest, even if
 * there were none. Then its regions have the tiles.
 */
GST_NB_API gboolean gst_nb_result_has_regions(const GstNbResult *result);

/**
 * gst_nb_result_get_n_regions:
 * @result: a result
 *
 * Returns: how many regions it has
 */
GST_NB_API guint gst_nb_result_get_n_regions(const GstNbResult *result);

/**
 * gst_nb_result_get_region:
 * @result: a result
 * @index: from 0
 *
 * Returns: (transfer full) (nullable): that region, or %NULL past the last
 */
GST_NB_API GstNbResult *gst_nb_result_get_region(GstNbResult *result, guint index);

/**
 * gst_nb_result_get_name:
 * @result: a result
 *
 * Returns: (nullable): a zone's name, or a region of interest's type; %NULL for a frame
 */
GST_NB_API const gchar *gst_nb_result_get_name(const GstNbResult *result);

/**
 * gst_nb_result_get_rect:
 * @result: a result
 * @x: (out): the left edge
 * @y: (out): the top edge
 * @width: (out): the width
 * @height: (out): the height
 *
 * Gives the rectangle that was classified. Cropping after the classifier can leave it partly
 * outside the frame.
 */
GST_NB_API void gst_nb_result_get_rect(const GstNbResult *result, gint *x, gint *y, gint *width,
                                       gint *height);

/**
 * gst_nb_result_get_corner:
 * @result: a result
 * @index: from 0
 * @x: (out): the corner's column
 * @y: (out): its row
 *
 * Gives a corner of a zone that is a polygon.
 *
 * Returns: %FALSE past the last corner; so at once for a rectangle
 */
GST_NB_API gboolean gst_nb_result_get_corner(const GstNbResult *result, guint index, gdouble *x,
                                             gdouble *y);

/**
 * gst_nb_result_get_tile_size:
 * @result: a result
 *
 * Returns: a tile's width; 0 with a model of scope `whole`, and for a frame with regions
 */
GST_NB_API gdouble gst_nb_result_get_tile_size(const GstNbResult *result);

/**
 * gst_nb_result_get_columns:
 * @result: a result
 *
 * With a model of scope `whole`, the rectangle counts as one tile.
 *
 * Returns: the tiles in a row; 0 for a frame with regions
 */
GST_NB_API guint gst_nb_result_get_columns(const GstNbResult *result);

/**
 * gst_nb_result_get_rows:
 * @result: a result
 *
 * Returns: the rows of tiles; 0 for a frame with regions
 */
GST_NB_API guint gst_nb_result_get_rows(const GstNbResult *result);

/**
 * gst_nb_result_get_tile_labels:
 * @result: a result
 * @n_tiles: (out) (optional): columns times rows
 *
 * Returns: (transfer none) (array length=n_tiles): each tile's label, row by row
 */
GST_NB_API const gint16 *gst_nb_result_get_tile_labels(const GstNbResult *result, gsize *n_tiles);

/**
 * gst_nb_result_get_tile_confidences:
 * @result: a result
 * @n_tiles: (out) (optional): columns times rows
 *
 * Returns: (transfer none) (array length=n_tiles): the probability of each tile's likeliest class
 */
GST_NB_API const gfloat *gst_nb_result_get_tile_confidences(const GstNbResult *result,
                                                            gsize *n_tiles);

/**
 * gst_nb_result_get_tile_anomalies:
 * @result: a result
 * @n_tiles: (out) (optional): columns times rows, or 0
 *
 * Returns: (transfer none) (array length=n_tiles) (nullable): how abnormal each tile is, or 0 if it
 * was skipped. %NULL where gst_nb_result_get_anomaly() gives -1.
 *
 * Since: 0.2
 */
GST_NB_API const gfloat *gst_nb_result_get_tile_anomalies(const GstNbResult *result,
                                                          gsize *n_tiles);

/**
 * gst_nb_result_get_tile_probabilities:
 * @result: a result
 * @n_values: (out) (optional): tiles times classes, or 0
 *
 * Returns: (transfer none) (array length=n_values) (nullable): for each tile in turn, the
 * probability of each class, or zeros if it was skipped. %NULL unless the classifier's
 * `probabilities` was set.
 *
 * Since: 0.2
 */
GST_NB_API const gfloat *gst_nb_result_get_tile_probabilities(const GstNbResult *result,
                                                              gsize *n_values);

/**
 * gst_nb_result_get_tile_probability_bytes:
 * @result: a result
 *
 * For languages that would make a list of the array above. Nothing is copied.
 *
 * Returns: (transfer full) (nullable): the same floats, in the machine's byte order
 *
 * Since: 0.2
 */
GST_NB_API GBytes *gst_nb_result_get_tile_probability_bytes(GstNbResult *result);

/**
 * gst_nb_result_get_tile_devices:
 * @result: a result
 * @n_tiles: (out) (optional): columns times rows
 *
 * Returns: (transfer none) (array length=n_tiles): which device classified each examined tile, as
 * an index into gst_nb_result_get_devices()
 */
GST_NB_API const guint8 *gst_nb_result_get_tile_devices(const GstNbResult *result, gsize *n_tiles);

/**
 * gst_nb_result_get_devices:
 * @result: a result
 *
 * Returns: (transfer none) (array zero-terminated=1): the classifier's devices, such as "cpu" and
 * "opencl:0"
 */
GST_NB_API const gchar *const *gst_nb_result_get_devices(const GstNbResult *result);

/**
 * gst_nb_result_get_tiles_rect:
 * @result: a result
 * @column: the first column of a block of tiles
 * @row: its first row
 * @n_columns: its columns; 1 for a single tile
 * @n_rows: its rows
 * @x: (out): the left edge
 * @y: (out): the top edge
 * @width: (out): the width
 * @height: (out): the height
 *
 * Gives the pixels of a block of tiles that lies in the grid. Neighbours neither overlap nor leave
 * a gap.
 */
GST_NB_API void gst_nb_result_get_tiles_rect(const GstNbResult *result, guint column, guint row,
                                             guint n_columns, guint n_rows, gint *x, gint *y,
                                             gint *width, gint *height);

/**
 * gst_nb_result_get_grid: (skip)
 * @result: a result
 * @grid: (array fixed-size=6): filled with an affine map
 *
 * Gives the map from tiles to pixels, in the order of a `cairo_matrix_t`:
 * x = grid[0] * column + grid[2] * row + grid[4], y = grid[1] * column + grid[3] * row + grid[5].
 * The last column and row end at the edge of gst_nb_result_get_rect().
 */
GST_NB_API void gst_nb_result_get_grid(const GstNbResult *result, gdouble grid[6]);

/**
 * gst_nb_result_to_json:
 * @result: a result
 * @detail: how much to write
 * @source: (nullable): the record's `source`, or %NULL to leave it out
 *
 * Returns: (transfer full): the JSON object that nbexport writes for the frame or region, on one
 * line and without the line's end
 */
GST_NB_API gchar *gst_nb_result_to_json(const GstNbResult *result, GstNbDetail detail,
                                        const gchar *source);

G_END_DECLS
