/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The same picture gives the same result, however it lies in memory and whichever device reads it.
 */
#include "running.h"

#include "engine/engine.h"
#include "video/picture.h"

#include <gst/allocators/allocators.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WIDTH 203
#define HEIGHT 151
#define N_TILES (13 * 10)

static const char *model;
static GstVideoInfo clean_info;
static GstBuffer *clean;
static GstNbResult *reference;

/* Noise on slow waves, whose strength changes across the picture. */
static GstBuffer *paint(const GstVideoInfo *info)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    guint8 *pixels = g_malloc0(info->size);
    for (int plane = 0; plane < 3; plane++) {
        for (int y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT(info, plane); y++) {
            guint8 *row = pixels + info->offset[plane] + y * info->stride[plane];
            for (int x = 0; x < GST_VIDEO_INFO_COMP_WIDTH(info, plane); x++) {
                const double wave = 40 * sin(x / 17.0 + plane) * cos(y / 23.0);
                const double noise = g_rand_double_range(random, -1, 1) * (4 + (x + y) / 10.0);
                row[x] = (guint8)(128 + (wave + noise) / (plane ? 2 : 1));
            }
        }
    }
    return gst_buffer_new_wrapped(pixels, info->size);
}

static float *measure_clean(const NbRecipe *recipe)
{
    GstVideoFrame frame;
    NbPicture picture;
    g_assert_true(nb_video_frame_map(&frame, &clean_info, clean, NULL));
    g_assert_true(nb_picture_from_video_frame(&picture, &frame, NULL));
    const NbArea area = {.rect = {0, 0, WIDTH, HEIGHT}};
    float *features = g_new(float, N_TILES *nb_recipe_n_features(recipe));
    g_autoptr(NbEngine) engine = nb_engine_new(&(NbEngineParams){.devices = "cpu"}, NULL);
    nb_engine_measure(engine, recipe, &(NbInput){&picture, 1, &area, 1, 0}, features);
    gst_video_frame_unmap(&frame);
    return features;
}

/* Three of the picture's own tiles as broad classes, so that every feature moves the confidences.
 */
static const char *save_texture_model(void)
{
    g_autoptr(NbModel) made = nb_test_model(NB_SCOPE_TILES, "a,b,c");
    made->recipe.sets = 1U << NB_SET_TEXTURE;
    const gsize n = made->n_features = made->n_axes = made->mixture.n_axes =
        nb_recipe_n_features(&made->recipe);
    g_autofree float *features = measure_clean(&made->recipe);
    NbMixture *mixture = &made->mixture;
    mixture->means = g_renew(float, mixture->means, 3 * n);
    mixture->inverse_deviations = g_renew(float, mixture->inverse_deviations, 3 * n);
    for (gsize j = 0; j < n; j++) {
        float low = INFINITY, high = -INFINITY;
        for (gsize tile = 0; tile < N_TILES; tile++) {
            low = MIN(low, features[tile * n + j]);
            high = MAX(high, features[tile * n + j]);
        }
        for (gsize i = 0; i < 3; i++) {
            mixture->means[i * n + j] = features[(15 + 45 * i) * n + j];
            mixture->inverse_deviations[i * n + j] = 2 / (high - low + 1e-3F);
        }
    }
    const char *path = nb_test_path("texture.nbm");
    g_assert_true(nb_model_save(made, path, NULL));
    return path;
}

static GstHarness *make_harness(const char *properties, const GstVideoInfo *info)
{
    GstHarness *harness = nb_test_harness("nbclassify model=%s device=cpu %s", model, properties);
    if (info)
        nb_test_set_info(harness, info);
    return harness;
}

static void assert_identical(GstHarness *harness, GstBuffer *buffer)
{
    g_autoptr(GstNbResult) result = nb_test_classify_buffer(harness, buffer);
    gsize n;
    const gint16 *labels = gst_nb_result_get_tile_labels(result, &n);
    g_assert_cmpmem(labels, n * sizeof(gint16), gst_nb_result_get_tile_labels(reference, NULL),
                    N_TILES * sizeof(gint16));
    g_assert_cmpmem(gst_nb_result_get_tile_confidences(result, NULL), n * sizeof(float),
                    gst_nb_result_get_tile_confidences(reference, NULL), N_TILES * sizeof(float));
    g_assert_cmpint(gst_nb_result_get_label_at(result, WIDTH - 1, HEIGHT - 1), ==, labels[n - 1]);
}

static void test_the_reference_tells_pictures_apart(void)
{
    for (int label = 0; label < 3; label++)
        g_assert_cmpfloat(gst_nb_result_get_coverage(reference, label), >, 0.05);
    g_assert_cmpfloat(gst_nb_result_get_confidence(reference), <, 0.99);
}

/* The clean picture at `left`, `top` in planes full of junk, each in a memory of its own. */
static GstBuffer *embed(int left, int top)
{
    GstBuffer *buffer = gst_buffer_new();
    gsize offsets[GST_VIDEO_MAX_PLANES] = {0};
    int strides[GST_VIDEO_MAX_PLANES] = {0};
    for (int plane = 0; plane < 3; plane++) {
        const int shift = plane > 0, before = 5 + plane;
        const int stride = strides[plane] = (WIDTH + left + 20) / (1 + shift) + 3 + plane;
        const gsize size = before + stride * (HEIGHT + top + 20);
        guint8 *bytes = g_malloc(size);
        for (gsize i = 0; i < size; i++)
            bytes[i] = i * 89;
        for (int y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT(&clean_info, plane); y++)
            gst_buffer_extract(clean, clean_info.offset[plane] + y * clean_info.stride[plane],
                               bytes + before + (y + (top >> shift)) * stride + (left >> shift),
                               GST_VIDEO_INFO_COMP_WIDTH(&clean_info, plane));
        offsets[plane] = gst_buffer_get_size(buffer) + before;
        gst_buffer_append_memory(buffer,
                                 gst_memory_new_wrapped(0, bytes, size, 0, size, bytes, g_free));
    }
    gst_buffer_add_video_meta_full(buffer, 0, GST_VIDEO_FORMAT_I420, WIDTH + left + 20,
                                   HEIGHT + top + 20, 3, offsets, strides);
    return buffer;
}

static void test_padding_and_separate_planes(void)
{
    g_autoptr(GstHarness) harness = make_harness("", &clean_info);
    assert_identical(harness, embed(0, 0));
}

static void test_crop_metadata(void)
{
    g_autoptr(GstHarness) harness = make_harness("", &clean_info);
    GstBuffer *buffer = embed(38, 22);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
    *crop = (GstVideoCropMeta){crop->meta, 38, 22, WIDTH, HEIGHT};
    assert_identical(harness, buffer);
}

static void test_formats_that_reorder_bytes_in_mid_stream(void)
{
    const GstVideoFormat formats[] = {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_YV12,
                                      GST_VIDEO_FORMAT_NV21};
    g_autoptr(GstHarness) harness = make_harness("", NULL);
    for (guint i = 0; i < G_N_ELEMENTS(formats); i++) {
        GstVideoInfo info;
        gst_video_info_set_format(&info, formats[i], WIDTH, HEIGHT);
        info.colorimetry = clean_info.colorimetry;
        GstBuffer *buffer = gst_buffer_new_allocate(NULL, info.size, NULL);
        GstVideoFrame from, to;
        g_assert_true(gst_video_frame_map(&from, &clean_info, clean, GST_MAP_READ));
        g_assert_true(gst_video_frame_map(&to, &info, buffer, GST_MAP_WRITE));
        GstVideoConverter *converter = gst_video_converter_new(&clean_info, &info, NULL);
        gst_video_converter_frame(converter, &from, &to);
        gst_video_converter_free(converter);
        gst_video_frame_unmap(&from);
        gst_video_frame_unmap(&to);
        nb_test_set_info(harness, &info);
        assert_identical(harness, buffer);
    }
}

static void test_interlaced_frames_and_single_fields(void)
{
    GstVideoInfo info = clean_info;
    gst_video_info_set_interlaced_format(&info, GST_VIDEO_FORMAT_I420,
                                         GST_VIDEO_INTERLACE_MODE_ALTERNATE, WIDTH, 2 * HEIGHT);
    g_autoptr(GstHarness) fields = make_harness("", &info);
    GstBuffer *field = gst_buffer_copy(clean);
    GST_BUFFER_FLAG_SET(field, GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
    assert_identical(fields, field);

    info = clean_info;
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
    g_autoptr(GstHarness) frames = make_harness("", &info);
    assert_identical(frames, gst_buffer_ref(clean));
}

static GstCaps *make_dmabuf_caps(void)
{
#if GST_CHECK_VERSION(1, 24, 0)
    GstVideoInfoDmaDrm drm;
    g_assert_true(gst_video_info_dma_drm_from_video_info(&drm, &clean_info, 0));
    return gst_video_info_dma_drm_to_caps(&drm);
#else
    GstCaps *caps = gst_video_info_to_caps(&clean_info);
    gst_caps_set_features(caps, 0, gst_caps_features_from_string("memory:DMABuf"));
    return caps;
#endif
}

static void test_mappable_dmabuf(void)
{
    const int fd = memfd_create("frame", 0);
    GstMapInfo map;
    g_assert_true(gst_buffer_map(clean, &map, GST_MAP_READ));
    g_assert_cmpint(write(fd, map.data, map.size), ==, map.size);
    gst_buffer_unmap(clean, &map);
    g_autoptr(GstAllocator) allocator = gst_dmabuf_allocator_new();
    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, gst_dmabuf_allocator_alloc(allocator, fd, clean_info.size));
    gst_buffer_add_video_meta(buffer, 0, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);

    g_autoptr(GstHarness) harness = make_harness("", NULL);
    g_autoptr(GstCaps) caps = make_dmabuf_caps();
    gst_harness_set_src_caps(harness, gst_caps_ref(caps));
    assert_identical(harness, buffer);

    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    g_assert_true(gst_pad_peer_query(harness->srcpad, query));
    g_assert_true(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL));
}

static void test_an_overlay_makes_upstream_choose_system_memory(void)
{
    g_autoptr(GstHarness) harness = make_harness("! nboverlay", NULL);
    g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(harness->srcpad, NULL);
    g_autoptr(GstCaps) dmabuf = make_dmabuf_caps(), plain = gst_video_info_to_caps(&clean_info);
    g_assert_true(gst_caps_can_intersect(offered, plain));
    g_assert_false(gst_caps_can_intersect(offered, dmabuf));
}

static void assert_refused(GstBuffer *buffer, const char *reason)
{
    g_autoptr(GstHarness) harness = make_harness("", &clean_info);
    g_assert_cmpint(gst_harness_push(harness, buffer), ==, GST_FLOW_ERROR);
    nb_assert_complaint(harness->element, GST_MESSAGE_ERROR, reason);
}

static void test_broken_buffers_are_errors(void)
{
    assert_refused(gst_buffer_copy_region(clean, GST_BUFFER_COPY_MEMORY, 0, 1000), "too short");
    GstBuffer *buffer = embed(0, 0);
    gst_buffer_get_video_meta(buffer)->stride[2] *= 4;
    assert_refused(buffer, "plane 2");
    buffer = embed(0, 0);
    gst_buffer_get_video_meta(buffer)->width = 10;
    assert_refused(buffer, "video metadata says 10x");
    buffer = embed(0, 0);
    gst_buffer_add_video_crop_meta(buffer)->x = 5000;
    assert_refused(buffer, "crop");
}

static void test_any_number_of_threads(void)
{
    const char *const counts[] = {"n-threads=2", "n-threads=3", "n-threads=16"};
    for (guint i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(GstHarness) harness = make_harness(counts[i], &clean_info);
        for (guint frame = 0; frame < 20; frame++)
            assert_identical(harness, gst_buffer_ref(clean));
    }
}

static guint64 count_samples(GstHarness *harness, guint device)
{
    g_autoptr(GstStructure) stats = nb_test_get_stats(harness);
    const GValue *fields =
        gst_value_array_get_value(gst_structure_get_value(stats, "devices"), device);
    return nb_test_get_count(gst_value_get_structure(fields), "samples");
}

static void test_every_split_and_memory(void)
{
    enum {
        FRAMES = 10
    };
    if (!nb_test_needs_opencl())
        return;
    g_autoptr(GPtrArray) devices = nb_devices_find("opencl:0", NULL);
    const guint memories = ((NbDeviceInfo *)devices->pdata[0])->memories | 1U << NB_MEMORY_AUTO;
    for (NbMemory memory = 0; nb_memory_names[memory]; memory++) {
        for (NbSplitMode split = 0; memories >> memory & 1 && nb_split_names[split]; split++) {
            g_autofree char *properties =
                g_strdup_printf("device=cpu,opencl:0 device-share=0.3 memory=%s split=%s",
                                nb_memory_names[memory], nb_split_names[split]);
            g_autoptr(GstHarness) harness = make_harness(properties, &clean_info);
            for (guint frame = 0; frame < FRAMES; frame++)
                assert_identical(harness, gst_buffer_ref(clean));
            g_assert_cmpuint(count_samples(harness, 0) + count_samples(harness, 1), ==,
                             FRAMES * N_TILES);
            if (split == NB_SPLIT_FIXED)
                g_assert_cmpuint(count_samples(harness, 1), ==, FRAMES * N_TILES * 3 / 10);
            nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
        }
    }
}

static void test_each_tile_names_its_device(void)
{
    if (!nb_test_needs_opencl())
        return;
    g_autoptr(GstHarness) harness = make_harness("device=cpu,opencl:0 split=fixed", &clean_info);
    g_autoptr(GstNbResult) result = nb_test_classify_buffer(harness, gst_buffer_ref(clean));
    const guint8 *devices = gst_nb_result_get_tile_devices(result, NULL);
    guint on_opencl = 0;
    for (guint i = 0; i < N_TILES; i++)
        on_opencl += g_str_equal(gst_nb_result_get_devices(result)[devices[i]], "opencl:0");
    g_assert_cmpuint(on_opencl, ==, N_TILES / 2);
}

/* The allocator that the element offers after a frame; NULL if none. */
static GstAllocator *ask_for_memory(GstHarness *harness)
{
    assert_identical(harness, gst_buffer_ref(clean));
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&clean_info);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    GstAllocator *allocator = NULL;
    if (gst_pad_peer_query(harness->srcpad, query) && gst_query_get_n_allocation_params(query) > 0)
        gst_query_parse_nth_allocation_param(query, 0, &allocator, NULL);
    return allocator;
}

static void test_offers_recycled_device_memory(void)
{
    if (!nb_test_needs_opencl())
        return;
    g_autoptr(GstHarness) harness = make_harness("device=opencl:0", &clean_info);
    g_autoptr(GstAllocator) allocator = ask_for_memory(harness);
    g_assert_cmpstr(G_OBJECT_TYPE_NAME(allocator), ==, "GstNbAllocator");

    gpointer first = NULL;
    GstAllocationParams params = {.align = 4095, .prefix = 4096};
    for (guint i = 0; i < 3; i++) {
        GstBuffer *buffer = gst_buffer_new_allocate(allocator, clean_info.size, &params);
        GstMapInfo map;
        g_assert_true(gst_buffer_map(buffer, &map, GST_MAP_WRITE));
        first = first ? first : map.data;
        g_assert_true(map.data == first && (guintptr)first % 4096 == 0);
        gst_buffer_extract(clean, 0, map.data, map.size);
        gst_buffer_unmap(buffer, &map);
        assert_identical(harness, buffer);
    }
}

static void test_leaves_downstream_its_own_memory(void)
{
    g_autoptr(GstHarness) cpu = make_harness("", &clean_info);
    g_assert_null(ask_for_memory(cpu));
    if (!nb_test_needs_opencl())
        return;
    g_autoptr(GstHarness) harness = make_harness("device=opencl:0", &clean_info);
    g_autoptr(GstAllocator) own = gst_dmabuf_allocator_new();
    gst_harness_set_propose_allocator(harness, gst_object_ref(own), NULL);
    g_autoptr(GstAllocator) offered = ask_for_memory(harness);
    g_assert_true(offered == own);
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    gst_video_info_set_format(&clean_info, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
    clean = paint(&clean_info);
    model = save_texture_model();
    GstHarness *harness = make_harness("n-threads=1", &clean_info);
    reference = nb_test_classify_buffer(harness, gst_buffer_ref(clean));
    gst_harness_teardown(harness);

    nb_test_add(test_the_reference_tells_pictures_apart);
    nb_test_add(test_padding_and_separate_planes);
    nb_test_add(test_crop_metadata);
    nb_test_add(test_formats_that_reorder_bytes_in_mid_stream);
    nb_test_add(test_interlaced_frames_and_single_fields);
    nb_test_add(test_mappable_dmabuf);
    nb_test_add(test_broken_buffers_are_errors);
    nb_test_add(test_any_number_of_threads);
    nb_test_add(test_every_split_and_memory);
    nb_test_add(test_each_tile_names_its_device);
    nb_test_add(test_offers_recycled_device_memory);
    nb_test_add(test_leaves_downstream_its_own_memory);
    nb_test_add(test_an_overlay_makes_upstream_choose_system_memory);
    const int status = nb_test_run();
    gst_nb_result_unref(reference);
    gst_buffer_unref(clean);
    return status;
}
