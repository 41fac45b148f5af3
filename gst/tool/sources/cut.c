/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fetches the pixels of chosen samples again. */
#include "engine/regions.h"
#include "tool/sources/examples.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"

#include <stdlib.h>

typedef struct Request {
    NbOrigin origin;
    NbImage **result;
} Request;

static int compare_requests(const void *first, const void *second)
{
    const NbOrigin *a = &((const Request *)first)->origin, *b = &((const Request *)second)->origin;

    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->frame > b->frame) - (a->frame < b->frame);
}

/* Serves the leading requests that are for this frame, and returns the first that is not. */
static Request *cut_frame(Request *request, const Request *end, const NbPicture *picture,
                          guint32 frame)
{
    for (; request < end && request->origin.frame == frame; request++)
        *request->result = nb_region_cut(&(NbRegion){.rect = request->origin.rect}, picture);
    return request;
}

static void cut_file(const NbMedia *media, Request *request, const Request *end)
{
    g_autoptr(NbImage) still =
        media->kind == NB_MEDIA_STILL ? nb_still_read(media->location, NULL) : NULL;
    g_autoptr(NbVideo) video =
        media->kind == NB_MEDIA_VIDEO && g_file_test(media->location, G_FILE_TEST_IS_REGULAR)
            ? nb_video_open(media->location, NULL)
            : NULL;
    const NbPicture *picture;

    if (still)
        cut_frame(request, end, &still->picture, 0);
    for (guint32 frame = 0; video && request < end && (picture = nb_video_next(video, NULL));
         frame++)
        request = cut_frame(request, end, picture, frame);
}

GPtrArray *nb_examples_cut(const NbExamples *examples, const gsize *samples, guint n_samples)
{
    GPtrArray *images = g_ptr_array_new_with_free_func((GDestroyNotify)nb_image_unref);
    g_autofree Request *requests = g_new(Request, n_samples + 1);

    g_ptr_array_set_size(images, (int)n_samples);
    for (guint i = 0; i < n_samples; i++)
        requests[i] = (Request){examples->origins[samples[i]], (NbImage **)&images->pdata[i]};
    qsort(requests, n_samples, sizeof *requests, compare_requests);
    for (guint first = 0, end = 0; first < n_samples; first = end) {
        while (end < n_samples && requests[end].origin.file == requests[first].origin.file)
            end++;
        cut_file(examples->files->pdata[requests[first].origin.file], requests + first,
                 requests + end);
    }
    return images;
}
