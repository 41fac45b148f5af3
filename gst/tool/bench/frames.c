/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames that benchmarks run on. */
#include "tool/bench/workload.h"

#include <string.h>
#include <unistd.h>

#define SCENE_WIDTH 1024
#define SCENE_HEIGHT 768
#define N_OCTAVES 7
#define LEAST_RING_BYTES (128 << 20)
#define MOST_RING_BYTES (1 << 30)

static int lattice(int x, int y, int seed)
{
    guint32 hash =
        (guint32)x * 0x9e3779b1U ^ (guint32)y * 0x85ebca6bU ^ (guint32)seed * 0xc2b2ae35U;

    hash = (hash ^ hash >> 15) * 0x2c1b3c6dU;
    return (int)(hash >> 24) - 128;
}

/* Value noise, coarser octaves being stronger; from about -100 to 100. */
static int noise(int x, int y, int seed)
{
    int total = 0;

    for (int octave = 0; octave < N_OCTAVES; octave++) {
        const int side = 1 << octave, i = x >> octave, j = y >> octave, u = x % side, v = y % side;
        const int own = seed * N_OCTAVES + octave;
        const int top = lattice(i, j, own) * (side - u) + lattice(i + 1, j, own) * u;
        const int bottom = lattice(i, j + 1, own) * (side - u) + lattice(i + 1, j + 1, own) * u;

        total += (top * (side - v) + bottom * v) / (side * side) * (octave + 2);
    }
    return total / 32;
}

NbImage *nb_scene_generate(void)
{
    NbImage *scene = nb_image_new(SCENE_WIDTH, SCENE_HEIGHT);

    for (int y = 0; y < SCENE_HEIGHT; y++) {
        for (int x = 0; x < SCENE_WIDTH; x++) {
            const int luma = 120 + noise(x, y, 0);

            scene->luma[y * scene->stride + x] = CLAMP(luma, 0, 255);
            if (y % 2 == 0)
                scene->chroma[y / 2 * scene->stride + x] = 128 + noise(x / 2, y / 2, 1 + x % 2) / 6;
        }
    }
    return scene;
}

GstVideoInfo nb_workload_info(const NbWorkload *workload)
{
    GstVideoInfo info;

    gst_video_info_set_format(&info, workload->format, workload->width, workload->height);
    info.fps_n = 30;
    return info;
}

static int mirror(int index, int side)
{
    index %= 2 * side;
    return index < side ? index : 2 * side - 1 - index;
}

static void fill_nv12(const NbImage *scene, GstVideoFrame *frame)
{
    const int width = scene->picture.width, height = scene->picture.height;

    for (int y = 0; y < frame->info.height; y++) {
        guint8 *luma = (guint8 *)frame->data[0] + (gsize)y * frame->info.stride[0];
        guint8 *chroma = (guint8 *)frame->data[1] + (gsize)(y / 2) * frame->info.stride[1];

        for (int x = 0; x < frame->info.width; x++) {
            luma[x] = scene->luma[mirror(y, height) * scene->stride + mirror(x, width)];
            chroma[x] = scene->chroma[mirror(y, height) / 2 * scene->stride +
                                      (mirror(x, width) & ~1) + x % 2];
        }
    }
}

static GstBuffer *draw(const NbWorkload *workload, const NbImage *scene)
{
    const GstVideoInfo info = nb_workload_info(workload);
    GstVideoInfo nv12_info;
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, info.size, NULL);
    g_autoptr(GstBuffer) nv12 = NULL;
    GstVideoFrame from, to;
    GstVideoConverter *converter;

    gst_video_info_set_format(&nv12_info, GST_VIDEO_FORMAT_NV12, info.width, info.height);
    nv12_info.fps_n = info.fps_n;
    nv12 = gst_buffer_new_allocate(NULL, nv12_info.size, NULL);
    gst_video_frame_map(&from, &nv12_info, nv12, GST_MAP_READWRITE);
    gst_video_frame_map(&to, &info, buffer, GST_MAP_WRITE);
    fill_nv12(scene, &from);
    converter = gst_video_converter_new(&nv12_info, &info, NULL);
    gst_video_converter_frame(converter, &from, &to);
    gst_video_converter_free(converter);
    gst_video_frame_unmap(&to);
    gst_video_frame_unmap(&from);
    return buffer;
}

GPtrArray *nb_workload_frames(const NbWorkload *workload, const NbBench *bench, gboolean ring,
                              GstAllocator *allocator)
{
    const gint64 cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    const gsize ring_bytes = ring ? CLAMP(3 * cache, LEAST_RING_BYTES, MOST_RING_BYTES) : 0;
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    g_autoptr(GstBuffer) original = draw(workload, bench->scene);
    GstAllocationParams params = {.align = 63};
    GstMapInfo map;

    gst_buffer_map(original, &map, GST_MAP_READ);
    do {
        GstBuffer *frame = gst_buffer_new_allocate(allocator, map.size, &params);

        gst_buffer_fill(frame, 0, map.data, map.size);
        g_ptr_array_add(frames, frame);
    } while (frames->len * map.size < ring_bytes);
    gst_buffer_unmap(original, &map);
    return frames;
}
