/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The module that links GDAL: TIFF and JPEG 2000 as bands, and maps as GeoTIFF. */
#include "tool/raster/gdal.h"

#include <cpl_conv.h>
#include <gdal.h>
#include <gdal_frmts.h>
#include <string.h>

/* Not every GDAL has it built in. */
#pragma weak GDALRegister_JP2OpenJPEG

/* Enough for the blocks under a row of windows. GDAL's own default grows with the machine. */
#define CACHE_BYTES (256 << 20)
#define MAP_BLOCK 256

typedef struct Raster {
    NbBands bands;
    GDALDatasetH dataset;
    GDALRasterBandH mask;      /* May be NULL. */
    guint alpha;               /* May be 0. */
    gboolean has_signed_bytes; /* Which GDAL before 3.7 reads as unsigned. */
} Raster;

/* With no other driver, no file beside a raster can make GDAL open a third, or the network. */
static void start(void)
{
    CPLSetErrorHandler(CPLQuietErrorHandler);
    /* Listing a folder for each of its files takes quadratic time. */
    CPLSetConfigOption("GDAL_DISABLE_READDIR_ON_OPEN", "TRUE");
    CPLSetConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE");
    if (!CPLGetConfigOption("GDAL_CACHEMAX", NULL))
        GDALSetCacheMax(CACHE_BYTES);
    GDALRegister_GTiff();
    if (GDALRegister_JP2OpenJPEG)
        GDALRegister_JP2OpenJPEG();
}

static gboolean fail(const char *what, GError **error)
{
    g_autofree char *cause = g_utf8_make_valid(CPLGetLastErrorMsg(), -1);

    return nb_fail(error, NB_ERROR_INVALID, "%s: %s", what, cause);
}

static GDALDatasetH open_dataset(const char *path, GError **error)
{
    /* To GDAL, a relative path may be a command, such as "GTIFF_DIR:2:a.tif". */
    g_autofree char *folder = g_path_is_absolute(path) ? NULL : g_get_current_dir();
    g_autofree char *absolute = g_build_filename(folder ? folder : "/", path, NULL);
    GDALDatasetH dataset =
        GDALOpenEx(absolute, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, NULL, NULL, NULL);

    if (!dataset)
        fail("not a readable image", error);
    return dataset;
}

static gboolean apply_mask(GDALRasterBandH band, const NbBandWindow *window, int width, int height)
{
    const NbRect rect = window->rect;
    const gsize n = (gsize)width * height;
    g_autofree guint8 *values = g_malloc(n);

    if (GDALRasterIO(band, GF_Read, rect.x, rect.y, rect.width, rect.height, values, width, height,
                     GDT_Byte, 0, 0) != CE_None)
        return FALSE;
    for (gsize i = 0; i < n; i++)
        window->mask[i] = values[i] ? window->mask[i] : 0;
    return TRUE;
}

static gboolean read_window(NbBands *bands, const NbBandWindow *window, GError **error)
{
    const Raster *self = (Raster *)bands;
    const NbRect rect = window->rect;
    const int width = nb_ceil_div(rect.width, window->step);
    const int height = nb_ceil_div(rect.height, window->step);
    const int n = (int)window->n_bands, size = bands->is_deep ? sizeof(double) : 1;
    gboolean has_alpha = self->alpha != 0;
    double *doubles = window->samples;
    int numbers[3];

    /* A band that is asked for is data, whatever it is called: near infrared is often "alpha". */
    for (int i = 0; i < n; i++) {
        numbers[i] = (int)window->bands[i];
        has_alpha &= window->bands[i] != self->alpha;
    }
    if (GDALDatasetRasterIO(self->dataset, GF_Read, rect.x, rect.y, rect.width, rect.height,
                            window->samples, width, height, bands->is_deep ? GDT_Float64 : GDT_Byte,
                            n, numbers, n * size, 0, size) != CE_None ||
        (self->mask && !apply_mask(self->mask, window, width, height)) ||
        (has_alpha &&
         !apply_mask(GDALGetRasterBand(self->dataset, (int)self->alpha), window, width, height)))
        return fail("not a whole image", error);
    for (gsize i = 0; self->has_signed_bytes && i < (gsize)width * height * n; i++)
        doubles[i] -= doubles[i] > G_MAXINT8 ? 256 : 0;
    return TRUE;
}

static void free_raster(NbBands *bands)
{
    GDALClose(((Raster *)bands)->dataset);
    g_free(bands);
}

static gboolean has_structure(GDALMajorObjectH object, const char *key, const char *value)
{
    return g_strcmp0(GDALGetMetadataItem(object, key, "IMAGE_STRUCTURE"), value) == 0;
}

static void describe_samples(Raster *self, GDALRasterBandH band)
{
    const GDALDataType type = GDALGetRasterDataType(band);
    const char *stated = GDALGetMetadataItem(band, "NBITS", "IMAGE_STRUCTURE");
    const int n_bits =
        stated ? (int)g_ascii_strtoll(stated, NULL, 10) : GDALGetDataTypeSizeBits(type);
    NbBands *bands = &self->bands;

    self->has_signed_bytes = type == GDT_Byte && has_structure(band, "PIXELTYPE", "SIGNEDBYTE");
    const gboolean is_signed = GDALDataTypeIsSigned(type) || self->has_signed_bytes;

    g_snprintf(bands->depth, sizeof bands->depth, "%d-bit%s", n_bits,
               GDALDataTypeIsFloating(type) ? " float"
               : is_signed                  ? " signed"
                                            : "");
    bands->white = !is_signed && n_bits >= 1 && n_bits <= 16 ? 1 << n_bits : 0;
    bands->is_deep = type != GDT_Byte || is_signed;
    bands->nodata = GDALGetRasterNoDataValue(band, &bands->has_nodata);
    if (type == GDT_Float32)
        bands->nodata = (float)bands->nodata;
}

static void describe_palette(Raster *self, GDALRasterBandH band)
{
    GDALColorTableH table = GDALGetRasterColorTable(band);
    NbBands *bands = &self->bands;

    bands->has_palette = table && !bands->is_deep && bands->n_bands == 1;
    bands->inverted = !bands->has_palette && has_structure(self->dataset, "MINISWHITE", "YES");
    for (int i = 0; bands->has_palette && i < MIN(GDALGetColorEntryCount(table), 256); i++) {
        const GDALColorEntry *entry = GDALGetColorEntry(table, i);

        memcpy(bands->palette[i], (guint8[]){entry->c1, entry->c2, entry->c3}, 3);
    }
}

static void describe_bands(Raster *self)
{
    NbBands *bands = &self->bands;

    for (guint i = 1; i <= bands->n_stored; i++) {
        const GDALColorInterp role =
            GDALGetRasterColorInterpretation(GDALGetRasterBand(self->dataset, (int)i));

        if (role >= GCI_RedBand && role <= GCI_BlueBand)
            bands->colours[role - GCI_RedBand] = i;
        else if (role == GCI_AlphaBand && i > 1)
            self->alpha = i;
    }
    bands->n_bands = bands->n_stored - (self->alpha == bands->n_stored);
}

static NbBands *open_raster(const char *path, GError **error)
{
    GDALDatasetH dataset = open_dataset(path, error);

    if (!dataset)
        return NULL;
    GDALRasterBandH first = GDALGetRasterBand(dataset, 1);

    if (!first || GDALDataTypeIsComplex(GDALGetRasterDataType(first))) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    first ? "its samples are complex numbers, which cannot be read"
                          : "it has no bands");
        GDALClose(dataset);
        return NULL;
    }
    Raster *self = g_new0(Raster, 1);

    self->dataset = dataset;
    self->bands = (NbBands){
        .width = GDALGetRasterXSize(dataset),
        .height = GDALGetRasterYSize(dataset),
        .n_stored = GDALGetRasterCount(dataset),
        .read = read_window,
        .free = free_raster,
    };
    describe_bands(self);
    describe_samples(self, first);
    describe_palette(self, first);
    self->mask = GDALGetMaskFlags(first) == GMF_PER_DATASET ? GDALGetMaskBand(first) : NULL;
    return &self->bands;
}

static void copy_place(GDALDatasetH from, GDALDatasetH to)
{
    char **camera = GDALGetMetadata(from, "RPC");
    double transform[6];

    if (GDALGetGeoTransform(from, transform) == CE_None) {
        GDALSetGeoTransform(to, transform);
        GDALSetSpatialRef(to, GDALGetSpatialRef(from));
    } else if (GDALGetGCPCount(from) > 0) {
        GDALSetGCPs2(to, GDALGetGCPCount(from), GDALGetGCPs(from), GDALGetGCPSpatialRef(from));
    }
    if (camera)
        GDALSetMetadata(to, camera, "RPC");
}

static void describe_classes(const NbGeoMap *map, GDALRasterBandH band)
{
    GDALColorTableH table = GDALCreateColorTable(GPI_RGB);

    for (int i = 0; map->classes[i]; i++) {
        const guint32 colour = map->colours[i];
        g_autofree char *key = g_strdup_printf("CLASS_%d", i);

        GDALSetColorEntry(table, i,
                          &(GDALColorEntry){(short)(colour >> 16 & 255), (short)(colour >> 8 & 255),
                                            (short)(colour & 255), 255});
        GDALSetMetadataItem(band, key, map->classes[i], NULL);
    }
    GDALSetRasterColorTable(band, table);
    GDALDestroyColorTable(table);
    GDALSetRasterNoDataValue(band, map->no_class);
}

static gboolean write_values(const NbGeoMap *map, GDALRasterBandH band)
{
    g_autofree guint8 *values = g_malloc_n(map->width, MAP_BLOCK);

    for (int top = 0; top < map->height; top += MAP_BLOCK) {
        const int n_rows = MIN(MAP_BLOCK, map->height - top);

        map->paint(values, top, n_rows, map->data);
        if (GDALRasterIO(band, GF_Write, 0, top, map->width, n_rows, values, map->width, n_rows,
                         GDT_Byte, 0, 0) != CE_None ||
            GDALFlushRasterCache(band) != CE_None)
            return FALSE;
    }
    return TRUE;
}

static gboolean write_map(const NbGeoMap *map, GDALDatasetH raster, const char *name)
{
    char *options[] = {"TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER", NULL};
    GDALDatasetH dataset = GDALCreate(GDALGetDriverByName("GTiff"), name, map->width, map->height,
                                      1, GDT_Byte, options);

    if (!dataset)
        return FALSE;
    copy_place(raster, dataset);
    describe_classes(map, GDALGetRasterBand(dataset, 1));
    const gboolean written = write_values(map, GDALGetRasterBand(dataset, 1));

    CPLErrorReset();
    GDALClose(dataset);
    return written && CPLGetLastErrorType() < CE_Failure;
}

/* In memory, so that the file can be replaced whole. */
static GBytes *encode_map(const NbGeoMap *map, GError **error)
{
    g_autofree char *name = g_strdup_printf("/vsimem/%p.tif", (const void *)map);
    GDALDatasetH raster = open_dataset(map->raster, error);
    vsi_l_offset size;

    if (!raster)
        return NULL;
    const gboolean written = write_map(map, raster, name) || fail("GDAL cannot write it", error);
    GByte *data = VSIGetMemFileBuffer(name, &size, TRUE);

    GDALClose(raster);
    if (written)
        return g_bytes_new_with_free_func(data, size, VSIFree, data);
    VSIFree(data);
    return NULL;
}

const NbGdal nb_gdal = {start, open_raster, encode_map};
