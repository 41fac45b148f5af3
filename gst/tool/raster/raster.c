/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a raster's bands and range, and reads it whole or in windows. */
#include "tool/raster/raster.h"

#include "engine/stretch.h"
#include "tool/program.h"
#include "tool/raster/fill.h"

#include <math.h>
#include <string.h>

#define PREVIEW_SIDE 4096
#define UNSEEN_SIDE 16
/* A survey reads a grid of patches, so that it need not decode all of a large raster. */
#define PATCH_SIDE 16
#define SURVEY_PATCHES 16
#define GLANCE_PATCHES 4
/* With fewer, a picture has lost most of its texture. */
#define FEW_GREY_LEVELS 16

typedef struct Raster {
    NbScene scene;
    NbBands *bands;
    NbLevels levels; /* With all chosen. */
    guint n_chosen;  /* 1 if the three bands are one. */
} Raster;

static gboolean choose_bands(Raster *self, GString *notes, GError **error)
{
    const NbBands *bands = self->bands;
    const gboolean given = nb_levels_have_bands(&self->levels);
    const gboolean named = bands->colours[0] && bands->colours[1] && bands->colours[2];
    guint *chosen = self->levels.bands;

    for (guint i = 0; i < 3; i++) {
        if (!given)
            chosen[i] = named ? bands->colours[i] : bands->n_bands < 3 ? 1 : i + 1;
        if (chosen[i] > bands->n_stored)
            return nb_fail(error, NB_ERROR_INVALID,
                           "band %u is wanted, but it has only %u; choose others with --bands",
                           chosen[i], bands->n_stored);
    }
    self->n_chosen = chosen[0] == chosen[1] && chosen[1] == chosen[2] ? 1 : 3;
    if (notes && !given && bands->n_bands > self->n_chosen)
        g_string_append_printf(notes,
                               "of its %u bands, %u,%u,%u are read as red, green and blue; choose "
                               "others with --bands\n",
                               bands->n_bands, chosen[0], chosen[1], chosen[2]);
    return TRUE;
}

/* One band at nodata makes a gap. But 0, or any byte, may be a real value, so then all bands must
 * have it. */
static void mask_nodata(const NbBands *bands, const NbBandWindow *window, gsize n_pixels)
{
    const guint n = window->n_bands, enough = bands->is_deep && bands->nodata != 0 ? 1 : n;
    const double *doubles = window->samples;
    const guint8 *bytes = window->samples;

    for (gsize i = 0; i < n_pixels; i++) {
        guint count = 0;

        for (gsize at = i * n; at < (i + 1) * n; at++) {
            const double sample = bands->is_deep ? doubles[at] : bytes[at];

            count += !isfinite(sample) ? n : bands->has_nodata && sample == bands->nodata;
        }
        if (count >= enough)
            window->mask[i] = NB_ABSENT;
    }
}

static gboolean read_samples(const Raster *self, NbBandWindow *window, gsize n_pixels,
                             GError **error)
{
    NbBands *bands = self->bands;

    window->n_bands = self->n_chosen;
    window->bands = self->levels.bands;
    memset(window->mask, NB_PRESENT, n_pixels);
    if (!bands->read(bands, window, error))
        return FALSE;
    if (bands->has_nodata || bands->white == 0)
        mask_nodata(bands, window, n_pixels);
    return TRUE;
}

static gboolean survey_patches(const Raster *self, int most, NbSurvey *survey, GError **error)
{
    const NbBands *bands = self->bands;
    const int width = MIN(PATCH_SIDE, bands->width), across = MIN(most, bands->width / width);
    const int height = MIN(PATCH_SIDE, bands->height), down = MIN(most, bands->height / height);
    const gsize n_pixels = (gsize)width * height;
    double samples[PATCH_SIDE * PATCH_SIDE * 3];
    guint8 mask[PATCH_SIDE * PATCH_SIDE];

    nb_survey_begin(survey, bands->depth, bands->white);
    for (int i = 0; i < across * down; i++) {
        const int x = (int)((i % across + 0.5) * bands->width / across) - width / 2;
        const int y = (int)((floor((double)i / across) + 0.5) * bands->height / down) - height / 2;
        NbBandWindow window = {{x, y, width, height}, 1, .samples = samples, .mask = mask};

        if (!read_samples(self, &window, n_pixels, error))
            return FALSE;
        for (gsize at = 0; at < n_pixels * self->n_chosen; at++) {
            if (mask[at / self->n_chosen] != NB_ABSENT)
                nb_survey_add(survey, samples[at]);
        }
    }
    return TRUE;
}

gboolean nb_raster_survey(NbBands *bands, const NbLevels *levels, NbSurvey *survey, GError **error)
{
    Raster self = {.bands = bands, .levels = *levels};

    return !bands->is_deep || (choose_bands(&self, NULL, error) &&
                               survey_patches(&self, SURVEY_PATCHES, survey, error));
}

/* Without a range, unsigned integers use their full depth. Other samples are accepted only if they
 * lie in 0 to 1 or in 0 to 255, as those of photographs do. */
static gboolean choose_range(Raster *self, GString *notes, GError **error)
{
    const NbBands *bands = self->bands;
    g_auto(NbSurvey) survey = {0};
    NbLevels span = {0};

    if (bands->is_deep && nb_levels_have_range(&self->levels))
        return TRUE;
    if (bands->is_deep &&
        !survey_patches(self, bands->white ? GLANCE_PATCHES : SURVEY_PATCHES, &survey, error))
        return FALSE;
    nb_survey_span(&survey, &span);
    self->levels.low = 0;
    self->levels.high = bands->white ? bands->white : span.high < 2 ? 1 : 255;
    if (!bands->white && (span.low < -self->levels.high / 16 || span.high > 256))
        return nb_fail(error, NB_ERROR_INVALID,
                       "its samples are %s, from about %g to %g; say which are black and white "
                       "with --range LOW:HIGH",
                       bands->depth, span.low, span.high);
    if (!bands->white)
        g_string_append_printf(notes, "its samples are %s, and are read with --range 0:%g\n",
                               bands->depth, self->levels.high);
    else if (span.low < span.high && span.high - span.low < bands->white / 256 * FEW_GREY_LEVELS)
        g_string_append_printf(notes,
                               "its %s samples lie from about %g to %g, which is nearly flat in 8 "
                               "bits; train on such pictures, or give --range LOW:HIGH\n",
                               bands->depth, span.low, span.high);
    return TRUE;
}

/* Converts to 8 bits in place: the buffer has room for three doubles a pixel. Returns the bytes of
 * a pixel. */
static guint make_pixels(const Raster *self, gpointer samples, gsize n_pixels)
{
    const NbBands *bands = self->bands;
    const double *doubles = samples, low = self->levels.low, high = self->levels.high;
    const guint8 flip = bands->inverted ? 255 : 0;
    guint8 *bytes = samples;

    if (bands->has_palette && self->n_chosen == 1) {
        for (gsize i = n_pixels; i-- > 0;)
            memcpy(bytes + 3 * i, bands->palette[bytes[i]], 3);
        return 3;
    }
    if (bands->is_deep || flip || high != 256) {
        for (gsize i = 0; i < n_pixels * self->n_chosen; i++)
            bytes[i] = nb_stretch(bands->is_deep ? doubles[i] : bytes[i], low, high) ^ flip;
    }
    return self->n_chosen;
}

static void put_rows(const Raster *self, const NbBandWindow *window, NbImage *image, int y,
                     int n_rows)
{
    const int width = image->picture.width;
    const gsize n_pixels = (gsize)width * n_rows, n_all = (gsize)width * image->picture.height;
    const guint pixel_size = make_pixels(self, window->samples, n_pixels);
    const NbPicture rows = {pixel_size == 1 ? NB_FORMAT_GRAY8 : NB_FORMAT_RGB,
                            width,
                            n_rows,
                            {window->samples},
                            .strides = {(ptrdiff_t)width * pixel_size}};

    if (memchr(window->mask, NB_ABSENT, n_pixels)) {
        nb_fill_gaps(window->samples, window->mask, width, n_rows, pixel_size);
        if (!image->presence)
            image->presence = memset(g_malloc(n_all), NB_PRESENT, n_all);
        memcpy(image->presence + (gsize)y * width, window->mask, n_pixels);
    }
    nb_image_put_rows(image, y, &rows);
}

static NbImage *read_rect(const Raster *self, NbRect rect, int step, GError **error)
{
    const int width = nb_ceil_div(rect.width, step), height = nb_ceil_div(rect.height, step);

    if (!nb_check_frame_size(width, height, error))
        return NULL;
    g_autoptr(NbImage) image = nb_image_new(width, height);
    g_autofree double *samples = g_malloc_n(width, sizeof(double) * 3 * NB_FILL_SIDE);
    g_autofree guint8 *mask = g_malloc_n(width, NB_FILL_SIDE);

    for (int y = 0; y < height; y += NB_FILL_SIDE) {
        const int n_rows = MIN(NB_FILL_SIDE, height - y);
        NbBandWindow window = {
            {rect.x, rect.y + y * step, rect.width, MIN(n_rows * step, rect.height - y * step)},
            step,
            .samples = samples,
            .mask = mask,
        };

        if (!read_samples(self, &window, (gsize)width * n_rows, error))
            return NULL;
        put_rows(self, &window, image, y, n_rows);
    }
    return g_steal_pointer(&image);
}

static NbImage *read_window(NbScene *scene, NbRect window, GError **error)
{
    if (!nb_interrupted())
        return read_rect((Raster *)scene, window, 1, error);
    g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "interrupted before it was read");
    return NULL;
}

static void free_scene(NbScene *scene)
{
    nb_bands_free(((Raster *)scene)->bands);
    g_free(scene);
}

static NbImage *make_preview(const Raster *self, NbLarge large, GError **error)
{
    const NbRect all = {0, 0, self->bands->width, self->bands->height};
    const int side = MAX(all.width, all.height);
    static const guint8 black[UNSEEN_SIDE];

    if (side > NB_MAX_SCENE_SIDE) {
        g_set_error(error, NB_ERROR, NB_ERROR_LIMIT,
                    "a raster of %dx%d is past the limit of %d pixels a side", all.width,
                    all.height, NB_MAX_SCENE_SIDE);
        return NULL;
    }
    if (large == NB_LARGE_PREVIEW)
        return read_rect(self, all, nb_ceil_div(side, PREVIEW_SIDE), error);
    return nb_image_copy(
        &(NbPicture){NB_FORMAT_GRAY8, UNSEEN_SIDE, UNSEEN_SIDE, .planes = {black}});
}

NbImage *nb_raster_read(NbBands *bands, const NbRasterOptions *options, GString *notes,
                        GError **error)
{
    g_autoptr(NbBands) owned = bands;
    Raster self = {{bands->width, bands->height, .read = read_window, .free = free_scene},
                   bands,
                   .levels = options->levels};

    if (!choose_bands(&self, notes, error) || !choose_range(&self, notes, error))
        return NULL;
    if (options->large == NB_LARGE_REFUSED ||
        nb_check_frame_size(bands->width, bands->height, NULL))
        return read_rect(&self, (NbRect){0, 0, bands->width, bands->height}, 1, error);
    NbImage *image = make_preview(&self, options->large, error);

    if (image) {
        self.bands = g_steal_pointer(&owned);
        image->scene = g_memdup2(&self, sizeof self);
    }
    return image;
}
