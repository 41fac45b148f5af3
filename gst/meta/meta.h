/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The buffer metadata that carries a result. */
#pragma once

#include "result.h"

G_BEGIN_DECLS

/**
 * GstNbMeta: (skip)
 *
 * One for each classifier that the frame has passed. It is copied with the buffer and follows the
 * picture through scaling and, where GStreamer tells of them, flips and crops. From GStreamer 1.24
 * it can be serialized. Read it with gst_buffer_get_nb_result().
 */
typedef struct _GstNbMeta GstNbMeta;

#define GST_NB_META_API_TYPE (gst_nb_meta_api_get_type())
GST_NB_API GType gst_nb_meta_api_get_type(void);

#define GST_NB_META_INFO (gst_nb_meta_get_info())
/**
 * gst_nb_meta_get_info: (skip)
 *
 * Returns: (transfer none): the metadata's description
 */
GST_NB_API const GstMetaInfo *gst_nb_meta_get_info(void);

/**
 * gst_buffer_get_nb_result:
 * @buffer: a buffer
 * @result_id: (nullable): a classifier's `result-id`, or %NULL or "" for the last classifier passed
 *
 * Returns: (transfer full) (nullable): the result, or %NULL if the buffer has none of that name.
 * The results of pictures that were composed into one are found only by name.
 */
GST_NB_API GstNbResult *gst_buffer_get_nb_result(GstBuffer *buffer, const gchar *result_id);

/**
 * gst_buffer_add_nb_result:
 * @buffer: a writable buffer, whose visible frame the result describes
 * @result: (transfer none): a frame's result
 *
 * Attaches a result, for example to a new picture that was made from the classified one.
 */
GST_NB_API void gst_buffer_add_nb_result(GstBuffer *buffer, GstNbResult *result);

G_END_DECLS
