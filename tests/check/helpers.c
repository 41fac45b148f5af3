/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the element tests share. */
#include "helpers.h"

#include "engine/engine.h"
#include "meta/private.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

static char *folder;
static GPtrArray *paths;

void nb_test_init(int *argc, char ***argv)
{
    g_autoptr(GError) error = NULL;
    g_test_init(argc, argv, NULL);
    gst_init(argc, argv);
    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(NB_TEST_PLUGIN, &error);
    g_assert_no_error(error);
    g_assert_nonnull(plugin);
    folder = g_dir_make_tmp("nbclassify-XXXXXX", &error);
    g_assert_no_error(error);
    paths = g_ptr_array_new_with_free_func(g_free);
}

void nb_test_clean_up(void)
{
    for (guint i = paths->len; i-- > 0;)
        g_remove(paths->pdata[i]);
    g_rmdir(folder);
    g_clear_pointer(&paths, g_ptr_array_unref);
    g_clear_pointer(&folder, g_free);
}

int nb_test_run(void)
{
    const int status = g_test_run();
    nb_test_clean_up();
    return status;
}

const char *nb_test_path(const char *name)
{
    char *path = g_build_filename(folder, name, NULL);
    g_ptr_array_add(paths, path);
    return path;
}

const char *nb_test_write(const char *name, const char *text)
{
    const char *path = nb_test_path(name);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

/* Messages that refer to the bin would keep it alive on its own bus. */
static GstBusSyncReply drop_those_of_bins(GstBus *bus, GstMessage *message, gpointer data)
{
    if (!GST_IS_BIN(GST_MESSAGE_SRC(message)) &&
        GST_MESSAGE_TYPE(message) != GST_MESSAGE_STRUCTURE_CHANGE)
        return GST_BUS_PASS;
    gst_message_unref(message);
    return GST_BUS_DROP;
}

GstHarness *nb_test_harness(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GstHarness *harness = gst_harness_new_parse(line);
    g_autoptr(GstBus) bus = gst_bus_new();
    gst_bus_set_sync_handler(bus, drop_those_of_bins, NULL, NULL);
    gst_element_set_bus(harness->element, bus);
    return harness;
}

static int count_columns(const char *map)
{
    return (int)strcspn(map, "/");
}

GstVideoInfo nb_test_info(const char *map)
{
    const int columns = count_columns(map), rows = ((int)strlen(map) + 1) / (columns + 1);
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_I420, columns * NB_TEST_TILE,
                              rows * NB_TEST_TILE);
    gst_video_colorimetry_from_string(&info.colorimetry, "1:4:7:1");
    info.fps_n = GST_SECOND / NB_TEST_FRAME_TIME;
    return info;
}

void nb_test_set_info(GstHarness *harness, const GstVideoInfo *info)
{
    gst_harness_set_src_caps(harness, gst_video_info_to_caps(info));
}

void nb_test_set_map(GstHarness *harness, const char *map)
{
    const GstVideoInfo info = nb_test_info(map);
    nb_test_set_info(harness, &info);
}

static guint8 get_luma(char letter)
{
    static const guint8 lumas[128] = {
        ['a'] = 40, ['m'] = 79, ['b'] = 120, ['c'] = 200, ['x'] = 255};
    return lumas[letter & 127];
}

GstBuffer *nb_test_frame(const char *map, guint number)
{
    const GstVideoInfo info = nb_test_info(map);
    guint8 *pixels = memset(g_malloc(info.size), 128, info.size);
    const int line = count_columns(map) + 1;
    for (int y = 0; y < info.height; y++) {
        for (int x = 0; x < info.width; x++)
            pixels[y * info.stride[0] + x] =
                get_luma(map[y / NB_TEST_TILE * line + x / NB_TEST_TILE]);
    }
    GstBuffer *buffer = gst_buffer_new_wrapped(pixels, info.size);
    GST_BUFFER_PTS(buffer) = number * NB_TEST_FRAME_TIME;
    GST_BUFFER_DURATION(buffer) = NB_TEST_FRAME_TIME;
    return buffer;
}

/* The `mean` features of a flat tile. */
static void measure_tile(const NbRecipe *recipe, char letter, float *features)
{
    guint8 luma[NB_TEST_TILE], chroma[NB_TEST_TILE];
    memset(luma, get_luma(letter), sizeof luma);
    memset(chroma, 128, sizeof chroma);
    const NbPicture picture = {.format = NB_FORMAT_NV12,
                               .width = NB_TEST_TILE,
                               .height = NB_TEST_TILE,
                               .planes = {luma, chroma}};
    const NbArea area = {.rect = {0, 0, NB_TEST_TILE, NB_TEST_TILE}};
    const NbInput input = {.pictures = &picture, .n_pictures = 1, .areas = &area, .n_areas = 1};
    g_autoptr(NbEngine) engine =
        nb_engine_new(&(NbEngineParams){.devices = "cpu", .n_threads = 1}, NULL);
    nb_engine_measure(engine, recipe, &input, features);
}

NbModel *nb_test_model(NbScope scope, const char *classes)
{
    /* The classes lie 8 deviations apart, and past 3 a sample is untypical. */
    enum {
        FEATURES = 3,
        APART = 8,
        BOUND = 3 * 3
    };
    NbModel *model = nb_model_new();
    model->recipe = NB_RECIPE_DEFAULT;
    model->recipe.scope = scope;
    model->recipe.tile_size = NB_TEST_TILE;
    model->recipe.sets = 1U << NB_SET_MEAN;
    model->classes = g_strsplit(classes, ",", -1);
    model->n_features = model->n_axes = FEATURES;
    const gsize n = model->n_classes = g_strv_length(model->classes);

    float dark[FEATURES], grey[FEATURES];
    measure_tile(&model->recipe, 'a', dark);
    measure_tile(&model->recipe, 'b', grey);
    NbMixture *mixture = &model->mixture;
    *mixture = (NbMixture){n,
                           FEATURES,
                           g_new(guint32, n),
                           g_new(float, n *FEATURES),
                           g_new(float, n *FEATURES),
                           g_new0(float, n)};
    model->n_bounds = 1;
    model->novelty_levels = g_new(float, 1);
    model->novelty_levels[0] = NB_UNTYPICAL_NOVELTY;
    model->novelty_bounds = g_new(float, n);
    for (gsize i = 0; i < n; i++) {
        mixture->counts[i] = 1;
        measure_tile(&model->recipe, (char)('a' + MIN(i, 2)), &mixture->means[i * FEATURES]);
        for (gsize j = 0; j < FEATURES; j++)
            mixture->inverse_deviations[i * FEATURES + j] = APART / fabsf(grey[0] - dark[0]);
        model->novelty_bounds[i] = BOUND;
    }
    return model;
}

const char *nb_test_model_file(const char *name, NbScope scope, const char *classes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NbModel) model = nb_test_model(scope, classes);
    g_autofree char *file = g_strconcat(name, ".nbm", NULL);
    const char *path = nb_test_path(file);
    nb_model_save(model, path, &error);
    g_assert_no_error(error);
    return path;
}

GstNbResult *nb_test_result(const char *map, guint number)
{
    static const char *const classes[] = {"grass", "road", "sky", NULL};
    const GstVideoInfo video = nb_test_info(map);
    const NbResultShape shape = {
        .width = video.width, .height = video.height, .tile_size = NB_TEST_TILE};
    const NbStamp stamp = {.frame = number, .pts = number * NB_TEST_FRAME_TIME};
    g_autoptr(NbResultInfo) info =
        nb_result_info_new("test", "yard", classes, (const char *[]){"cpu", NULL});
    GstNbResult *result = nb_result_new(info, &shape, &stamp);
    gint16 *labels = result->part->planes[NB_PLANE_LABELS];
    float *confidences = result->part->planes[NB_PLANE_CONFIDENCES];
    guint8 *devices = result->part->planes[NB_PLANE_DEVICES];
    for (gsize i = 0; i < nb_part_n_samples(result->part); i++) {
        const char letter = map[i + i / count_columns(map)];
        labels[i] = (gint16)(letter == '?'   ? GST_NB_LABEL_UNKNOWN
                             : letter == '.' ? GST_NB_LABEL_SKIPPED
                                             : letter - 'a');
        confidences[i] = 0.75F;
        devices[i] = 0;
    }
    nb_result_sum_up(result, NULL);
    return result;
}

GstBuffer *nb_test_labelled_frame(const char *map, guint number)
{
    g_autoptr(GstNbResult) result = nb_test_result(map, number);
    GstBuffer *buffer = nb_test_frame(map, number);
    gst_buffer_add_nb_result(buffer, result);
    return buffer;
}

char *nb_test_result_map(const GstNbResult *result)
{
    g_assert_nonnull(result);
    gsize n;
    const gint16 *labels = gst_nb_result_get_tile_labels(result, &n);
    GString *map = g_string_new(NULL);
    for (gsize i = 0; i < n; i++) {
        if (i > 0 && i % gst_nb_result_get_columns(result) == 0)
            g_string_append_c(map, '/');
        g_string_append_c(map, labels[i] < 0 ? ".?"[labels[i] + 2] : (char)('a' + labels[i]));
    }
    return g_string_free(map, FALSE);
}
