/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a plain TIFF to gdk-pixbuf, and any other, and JPEG 2000, to GDAL. */
#include "base/text.h"
#include "tool/paths.h"
#include "tool/raster/gdal.h"
#include "tool/sources/orient.h"
#include "tool/sources/readers.h"
#include "tool/sources/tiff-tags.h"

#include <string.h>

#define SURVEY_STEP 7
/* gdk-pixbuf holds the file, and four bytes a pixel. */
#define MANY_PIXELS (32 << 20)

enum {
    UNSIGNED = 1,
    FLOAT = 3,
};

enum {
    RGB = 2,
    PALETTE = 3,
    CMYK = 5,
};

static guint64 count_colours(const NbTiffTags *tags)
{
    return tags->photometric == CMYK                                  ? 4
           : tags->photometric >= RGB && tags->photometric != PALETTE ? 3
                                                                      : 1;
}

/* Whether the file in which GDAL keeps what the TIFF cannot hold is there, and has the word. */
static gboolean has_beside(const char *path, const char *suffix, const char *word)
{
    g_autofree char *beside = g_strconcat(path, suffix, NULL);
    g_autofree char *text = NULL;

    return g_file_test(beside, G_FILE_TEST_IS_REGULAR) &&
           (!*word || ((text = nb_text_load(beside, NULL)) && strstr(text, word)));
}

/* What gdk-pixbuf would refuse or misread, whatever the pixels are; NULL if nothing. */
static char *find_obstacle(const NbTiffTags *tags, const NbReading *reading)
{
    const NbLevels *levels = &reading->options->levels;

    if (reading->values &&
        (tags->photometric == PALETTE || (tags->n_bits != 1 && tags->n_bits != 8)))
        return g_strdup("a TIFF mask with a palette or of other than 8 bits");
    if (tags->is_big)
        return g_strdup("a BigTIFF");
    if (tags->sample_format != UNSIGNED || tags->n_bits > 16 ||
        (tags->n_bits > 8 && tags->n_bits < 16))
        return g_strdup_printf("a TIFF of %u-bit%s samples", (guint)tags->n_bits,
                               tags->sample_format == FLOAT      ? " float"
                               : tags->sample_format == UNSIGNED ? ""
                                                                 : " signed");
    if (tags->n_bits == 16 && nb_levels_have_range(levels))
        return g_strdup("a range of a TIFF's 16-bit samples");
    if (tags->n_samples > count_colours(tags) + tags->has_alpha)
        return g_strdup_printf("a TIFF of %u bands", (guint)tags->n_samples);
    if (nb_levels_have_bands(levels))
        return g_strdup("a choice of a TIFF's bands");
    if (tags->has_nodata || tags->has_mask || has_beside(reading->path, ".msk", "") ||
        has_beside(reading->path, ".aux.xml", "<NoDataValue"))
        return g_strdup("a TIFF with nodata");
    if (tags->has_alpha && count_colours(tags) != 3)
        return g_strdup("a TIFF with alpha");
    if (tags->is_placed && tags->orientation != NB_UPRIGHT)
        return g_strdup("a GeoTIFF with an orientation");
    if (tags->width && tags->height &&
        !nb_check_frame_size(MIN(tags->width, G_MAXINT), MIN(tags->height, G_MAXINT), NULL))
        return g_strdup_printf("a TIFF of %ux%u is past the limit of a frame, and",
                               (guint)tags->width, (guint)tags->height);
    return NULL;
}

static NbImage *read_with_gdal(NbReading *reading, const char *obstacle, GError **error)
{
    const NbGdal *gdal = nb_gdal_load(error);
    NbBands *bands = gdal ? gdal->open(reading->path, error) : NULL;

    if (!gdal)
        g_prefix_error(error, "%s ", obstacle);
    return bands ? nb_read_bands(reading, bands, error) : NULL;
}

/* The high bytes are enough to tell whether the full range will do. */
static void survey_high_bytes(const NbImage *image, NbSurvey *survey)
{
    nb_survey_begin(survey, "16-bit", G_MAXUINT16 + 1);
    for (int y = 0; y < image->picture.height; y += SURVEY_STEP) {
        for (int x = 0; x < image->picture.width; x += SURVEY_STEP)
            nb_survey_add(survey, image->luma[y * image->stride + x] << 8);
    }
}

static NbImage *read_with_pixbuf(NbReading *reading, const NbTiffTags *tags, GError **error)
{
    reading->checks_alpha = tags->has_alpha;
    g_autoptr(GError) failure = NULL;
    g_autoptr(NbImage) image = nb_pixbuf_read(reading, &failure);

    /* gdk-pixbuf fails on things that no tag announces, such as empty blocks. GDAL also describes
     * damage better. */
    if (failure && nb_gdal_load(NULL))
        return read_with_gdal(reading, NULL, error);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    /* Its colours have been multiplied by the alpha. */
    if (image && reading->is_translucent)
        return read_with_gdal(reading, "a TIFF with alpha", error);
    if (image && reading->survey && tags->n_bits > 8)
        survey_high_bytes(image, reading->survey);
    return g_steal_pointer(&image);
}

NbImage *nb_tiff_read(NbReading *reading, GError **error)
{
    const NbTiffTags tags = nb_tiff_read_tags(reading->file);
    g_autofree char *obstacle = find_obstacle(&tags, reading);

    if (tags.is_preview) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "its first picture is only a preview, as in a camera's raw file; export it as "
                    "JPEG, PNG or TIFF");
        return NULL;
    }
    reading->unread = tags.has_more_pages ? "page" : NULL;
    const gboolean gdal_is_better = tags.n_bits > 8 || tags.width * tags.height > MANY_PIXELS;

    /* What is placed on Earth is not turned as well. */
    reading->orientation = tags.is_placed ? NB_UPRIGHT : (guint)tags.orientation;
    if (!obstacle && (!gdal_is_better || !nb_gdal_load(NULL)))
        return read_with_pixbuf(reading, &tags, error);
    return read_with_gdal(reading, obstacle, error);
}

gboolean nb_tiff_is_deep(FILE *file)
{
    const NbTiffTags tags = nb_tiff_read_tags(file);

    return tags.n_bits > 8 || tags.sample_format != UNSIGNED;
}

gboolean nb_tiff_is_placed(const char *path, FILE *file)
{
    static const char *const world_files[] = {"tfw", "TFW", "tifw", "tiffw", "wld"};
    const int stem = (int)(nb_path_extension(path) - path);
    gboolean placed = nb_tiff_read_tags(file).is_placed ||
                      has_beside(path, ".aux.xml", "<GeoTransform") ||
                      has_beside(path, ".aux.xml", "<GCPList");

    for (guint i = 0; !placed && i < G_N_ELEMENTS(world_files); i++) {
        g_autofree char *beside = g_strdup_printf("%.*s%s", stem, path, world_files[i]);

        placed = g_file_test(beside, G_FILE_TEST_IS_REGULAR);
    }
    return placed;
}

NbImage *nb_jp2_read(NbReading *reading, GError **error)
{
    return read_with_gdal(reading, "a JPEG 2000 image", error);
}
