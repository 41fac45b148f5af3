/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of still formats, and the choice of a reader from it. */
#include "tool/sources/still.h"

#include "tool/paths.h"
#include "tool/print.h"
#include "tool/sources/orient.h"
#include "tool/sources/readers.h"

#include <errno.h>
#include <string.h>

#define SIGNATURE(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define MAX_NOTES_OF_A_KIND 5

typedef struct Format {
    const char *extensions; /* Each between bars. */
    gsize offset;
    const char *signature;
    gsize signature_size;
    NbStillReader *read;
    gboolean (*is_deep)(FILE *file); /* NULL: never. */
    const char *name;                /* Of one that gdk-pixbuf needs a loader for. */
} Format;

static const NbRasterOptions defaults;

static gboolean may_be_deep(FILE *file)
{
    return TRUE;
}

#define TIFF .read = nb_tiff_read, nb_tiff_is_deep
#define LOADER(text) .read = nb_pixbuf_read, .name = text

static const Format formats[] = {
    {"|jpg|jpeg|jpe|jfif|mpo|", SIGNATURE(0, "\xFF\xD8\xFF"), .read = nb_jpeg_read},
    {"|png|apng|", SIGNATURE(0, "\x89PNG"), .read = nb_png_read, nb_png_is_deep},
    {"|tif|tiff|", SIGNATURE(0, "II*\0"), TIFF},
    {"|gtif|gtiff|geotiff|", SIGNATURE(0, "MM\0*"), TIFF},
    {"|btf|tf8|", SIGNATURE(0, "II+\0"), TIFF},
    {"|", SIGNATURE(0, "MM\0+"), TIFF},
    {"|jp2|", SIGNATURE(4, "jP  "), .read = nb_jp2_read, may_be_deep},
    {"|j2k|", SIGNATURE(0, "\xFF\x4F\xFF\x51"), .read = nb_jp2_read, may_be_deep},
    {"|pgm|", SIGNATURE(0, "P5"), .read = nb_pnm_read, nb_pnm_is_deep},
    {"|ppm|pnm|pbm|", SIGNATURE(0, "P6"), .read = nb_pnm_read, nb_pnm_is_deep},
    {"|bmp|", SIGNATURE(0, "BM"), .read = nb_pixbuf_read},
    {"|gif|", SIGNATURE(0, "GIF8"), .read = nb_pixbuf_read},
    {"|webp|", SIGNATURE(8, "WEBP"), LOADER("WebP")},
    /* Few systems have a loader for these; without it they are named, not passed over. */
    {"|heic|", SIGNATURE(4, "ftyphei"), LOADER("HEIC")},
    {"|heif|hif|", SIGNATURE(4, "ftypmif"), LOADER("HEIF")},
    {"|avif|", SIGNATURE(4, "ftypavif"), LOADER("AVIF")},
    {"|jxl|", SIGNATURE(4, "JXL "), LOADER("JPEG XL")},
    {"|", SIGNATURE(0, "\xFF\x0A"), LOADER("JPEG XL")},
    {"|", SIGNATURE(0, "v/1\x01"), LOADER("OpenEXR")},
    {"|", SIGNATURE(0, "#?RADIANCE"), LOADER("Radiance HDR")},
    {"|", SIGNATURE(0, "8BPS"), LOADER("Photoshop")},
    {"|", SIGNATURE(0, "SIMPLE  ="), LOADER("FITS")},
    {"|", SIGNATURE(0, "EHFA_HEADER"), LOADER("ERDAS Imagine")},
    {"|", SIGNATURE(0, "NITF0"), LOADER("NITF")},
    {"|", SIGNATURE(0, "msid"), LOADER("MrSID")},
    {"|", SIGNATURE(0, "PCIDSK"), LOADER("PCIDSK")},
    {"|", SIGNATURE(68, "GPKG"), LOADER("GeoPackage")},
    {"|", SIGNATURE(0, "<VRTDataset"), LOADER("GDAL's VRT")},
    {"|", SIGNATURE(0, "ncols "), LOADER("Esri's ASCII grid")},
    {"|", SIGNATURE(0, "CDF\x01"), LOADER("netCDF")},
    {"|", SIGNATURE(0, "CDF\x02"), LOADER("netCDF")},
    {"|", SIGNATURE(0, "\x89HDF"), LOADER("HDF5 or netCDF")},
    {"|", SIGNATURE(0, "\x93NUMPY"), LOADER("NumPy")},
    {"|", SIGNATURE(128, "DICM"), LOADER("DICOM")},
    {"|", SIGNATURE(0, "%PDF"), LOADER("PDF")},
    {"|", SIGNATURE(0, "PF\n"), LOADER("PFM")},
    {"|", SIGNATURE(0, "Pf\n"), LOADER("PFM")},
    {"|", SIGNATURE(0, "P7\n"), LOADER("PAM")},
    {"|", SIGNATURE(0, "SDPX"), LOADER("DPX")},
    {"|", SIGNATURE(0, "XPDS"), LOADER("DPX")},
    {"|", SIGNATURE(0, "FFF\0"), LOADER("FLIR")},
    {"|", SIGNATURE(0, "qoif"), LOADER("QOI")},
    {"|", SIGNATURE(4, "ftypcrx "), LOADER("camera raw")},
    {"|", SIGNATURE(0, "FUJIFILMCCD"), LOADER("camera raw")},
    {"|", SIGNATURE(0, "IIRO"), LOADER("camera raw")},
    {"|", SIGNATURE(0, "IIU\0"), LOADER("camera raw")},
};

gboolean nb_still_has_extension(const char *path)
{
    for (guint i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (nb_path_has_extension(path, formats[i].extensions))
            return TRUE;
    }
    return FALSE;
}

static const Format *find_format(const guint8 start[NB_SIGNATURE_SIZE])
{
    for (guint i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (memcmp(start + formats[i].offset, formats[i].signature, formats[i].signature_size) == 0)
            return &formats[i];
    }
    return NULL;
}

gboolean nb_still_has_signature(const guint8 start[NB_SIGNATURE_SIZE])
{
    return find_format(start) != NULL;
}

/* Opens the file, and leaves it at its start. */
static const Format *identify(const char *path, FILE **file, GError **error)
{
    static const Format other = {.read = nb_pixbuf_read};
    guint8 start[NB_SIGNATURE_SIZE] = {0};

    *file = fopen(path, "rbe");
    if (!*file || fread(start, 1, sizeof start, *file) == 0 || fseek(*file, 0, SEEK_SET) != 0) {
        g_set_error_literal(error, NB_ERROR, NB_ERROR_INVALID,
                            *file && feof(*file) ? "the file is empty" : g_strerror(errno));
        return NULL;
    }
    const Format *format = find_format(start);

    return format ? format : &other;
}

/* Once for each file, however often it is read, and only for the first few files of a kind. */
static void say_note(const char *path, const char *note)
{
    static GMutex lock;
    static GHashTable *kinds; /* A note without its numbers, to the paths that it was said of. */
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autoptr(GString) kind = g_string_new(NULL);

    for (const char *c = note; *c; c++)
        g_string_append_len(kind, c, g_ascii_isalpha(*c));
    if (!kinds)
        kinds = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *paths = g_hash_table_lookup(kinds, kind->str);

    if (!paths)
        g_hash_table_insert(kinds, g_strdup(kind->str),
                            paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
    if (g_hash_table_size(paths) < MAX_NOTES_OF_A_KIND && g_hash_table_add(paths, g_strdup(path)))
        nb_message("%s: %s%s", path, note,
                   g_hash_table_size(paths) < MAX_NOTES_OF_A_KIND
                       ? ""
                       : " (this is not said of further files)");
}

static void say_notes(const NbReading *reading)
{
    const NbLevels *levels = &reading->options->levels;
    GString *notes = reading->notes;

    /* A note is given only once, so it must not be spent while nobody would see it. */
    if (nb_messages_are_muted())
        return;
    if (reading->unread)
        g_string_append_printf(notes, "only its first %s is read\n", reading->unread);
    if (nb_levels_have_range(levels) && !reading->is_deep)
        g_string_append(notes, "it has 8 bits, so the range of deep pictures is not applied\n");
    if (nb_levels_have_bands(levels) && !reading->has_bands)
        g_string_append(notes, "bands cannot be chosen in this format, so it is read as it is\n");
    g_auto(GStrv) lines = g_strsplit(notes->str, "\n", -1);

    for (char **line = lines; *line && **line; line++)
        say_note(reading->path, *line);
}

static NbImage *decode(NbReading *reading, GError **error)
{
    g_autoptr(FILE) file = NULL;
    const Format *format = identify(reading->path, &file, error);

    if (!format)
        return NULL;
    reading->file = file;
    reading->format = format->name;
    g_autoptr(NbImage) stored = format->read(reading, error);

    /* A scene is a map, which is not turned. */
    return stored ? nb_image_orient(stored, stored->scene ? NB_UPRIGHT : reading->orientation)
                  : NULL;
}

NbImage *nb_still_read(const char *path, const NbRasterOptions *options, GError **error)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    NbReading reading = {path, .options = options ? options : &defaults, .notes = notes,
                         .orientation = NB_UPRIGHT};
    NbImage *image = decode(&reading, error);

    if (image)
        say_notes(&reading);
    else
        g_prefix_error(error, "%s: ", path);
    return image;
}

gboolean nb_still_read_values(const char *path, NbValues *values, GError **error)
{
    NbReading reading = {path, .options = &defaults, .values = values, .orientation = NB_UPRIGHT};
    g_autoptr(FILE) file = NULL;
    const Format *format = identify(path, &file, error);

    if (!format)
        return FALSE;
    const gboolean jpeg = format->read == nb_jpeg_read;

    reading.file = file;
    reading.format = format->name;
    (jpeg ? nb_pixbuf_read : format->read)(&reading, error);
    values->orientation = reading.orientation;
    return values->data && (!jpeg || nb_values_make_two_tones(values, error));
}

gboolean nb_still_is_mask(const char *path)
{
    g_auto(NbValues) values = {0};

    return nb_still_read_values(path, &values, NULL) && nb_values_are_painted(&values);
}

void nb_still_survey(const char *path, const NbLevels *levels, NbSurvey *survey)
{
    const NbRasterOptions options = {.levels = *levels};

    nb_image_unref(decode(&(NbReading){path, .options = &options, .survey = survey}, NULL));
}

gboolean nb_still_is_deep(const char *path)
{
    g_autoptr(FILE) file = NULL;
    /* Folders of JPEG are the usual and the largest, so they are not opened twice. */
    const Format *format =
        nb_path_has_extension(path, formats[0].extensions) ? NULL : identify(path, &file, NULL);

    return format && format->is_deep && format->is_deep(file);
}

gboolean nb_still_is_placed(const char *path)
{
    g_autoptr(FILE) file = NULL;
    const Format *format = identify(path, &file, NULL);

    return format && (format->read == nb_jp2_read ||
                      (format->read == nb_tiff_read && nb_tiff_is_placed(path, file)));
}
