/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One nbclassify element that the caller pushes frames through, with nothing else to pay for. */
#pragma once

#include "tool/bench/workload.h"

typedef struct NbStream NbStream;

/* `settings` are properties, as in a launch line. The model and any zones are the workload's. */
NbStream *nb_stream_new(const NbBench *bench, const NbWorkload *workload, GError **error,
                        const char *settings, ...) G_GNUC_PRINTF(4, 5);
void nb_stream_free(NbStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbStream, nb_stream_free)

/* Pushes one frame, and gives the seconds that it took. */
double nb_stream_push(NbStream *stream, GstBuffer *frame);

/* Fails if the element has failed or dropped a device: its times would then be of something else.
 */
gboolean nb_stream_check(NbStream *stream, GError **error);
gboolean nb_streams_check(const GPtrArray *streams, GError **error);

/* The allocator that the element offers upstream by now; NULL if none. */
GstAllocator *nb_stream_get_allocator(NbStream *stream);

/* Its frames in turn; `*next` counts on from call to call. */
static inline GstBuffer *nb_next_frame(const GPtrArray *frames, guint *next)
{
    return frames->pdata[(*next)++ % frames->len];
}
