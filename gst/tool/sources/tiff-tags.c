/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Walks the directories of a TIFF or a BigTIFF. */
#include "tool/sources/tiff-tags.h"

#define BIG_TIFF 43
#define MAX_DIRECTORIES 64
#define MAX_ENTRIES 4096

enum {
    SUBFILE_TYPE = 254,
    WIDTH = 256,
    HEIGHT = 257,
    BITS_PER_SAMPLE = 258,
    PHOTOMETRIC = 262,
    ORIENTATION = 274,
    SAMPLES_PER_PIXEL = 277,
    EXTRA_SAMPLES = 338,
    SAMPLE_FORMAT = 339,
    TIE_POINTS = 33922,
    TRANSFORMATION = 34264,
    NODATA = 42113,
    CAMERA_COEFFICIENTS = 50844,
};

enum {
    REDUCED = 1,
    MASK = 4,
};

typedef struct Walk {
    FILE *file;
    gboolean big_endian;
    guint word; /* The bytes of an offset. */
} Walk;

/* 0 past the end. */
static guint64 read_integer(const Walk *walk, guint64 at, guint size)
{
    guint8 bytes[sizeof(guint64)];
    guint64 value = 0;

    if (at > G_MAXINT64 || fseeko(walk->file, (off_t)at, SEEK_SET) != 0 ||
        fread(bytes, size, 1, walk->file) != 1)
        return 0;
    for (guint i = 0; i < size; i++)
        value = value << 8 | bytes[walk->big_endian ? i : size - 1 - i];
    return value;
}

/* Of an entry of integers. */
static guint64 first_value(const Walk *walk, guint64 entry)
{
    const guint64 type = read_integer(walk, entry + 2, 2), field = entry + 4 + walk->word;
    const guint size = type == 3 ? 2 : type == 4 ? 4 : type == 16 ? 8 : 1;
    const gboolean fits = read_integer(walk, entry + 4, walk->word) <= walk->word / size;

    return read_integer(walk, fits ? field : read_integer(walk, field, walk->word), size);
}

static void read_entry(const Walk *walk, guint64 entry, NbTiffTags *tags, guint64 *subfile_type)
{
    const guint64 tag = read_integer(walk, entry, 2);
    const struct {
        guint tag;
        guint64 *value;
    } numbers[] = {
        {SUBFILE_TYPE, subfile_type},
        {WIDTH, &tags->width},
        {HEIGHT, &tags->height},
        {BITS_PER_SAMPLE, &tags->n_bits},
        {PHOTOMETRIC, &tags->photometric},
        {ORIENTATION, &tags->orientation},
        {SAMPLES_PER_PIXEL, &tags->n_samples},
        {SAMPLE_FORMAT, &tags->sample_format},
    };

    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (tag == numbers[i].tag)
            *numbers[i].value = first_value(walk, entry);
    }
    tags->has_alpha |= tag == EXTRA_SAMPLES && first_value(walk, entry) != 0;
    tags->has_nodata |= tag == NODATA;
    tags->is_placed |= tag == TIE_POINTS || tag == TRANSFORMATION || tag == CAMERA_COEFFICIENTS;
}

/* Returns the offset of the next. */
static guint64 read_directory(const Walk *walk, guint64 at, NbTiffTags *tags, guint64 *subfile_type)
{
    const guint count_size = walk->word == 8 ? 8 : 2;
    const guint64 n_entries = read_integer(walk, at, count_size), entry_size = 4 + 2 * walk->word;

    *subfile_type = 0;
    if (n_entries > MAX_ENTRIES)
        return 0;
    for (guint64 i = 0; i < n_entries; i++)
        read_entry(walk, at + count_size + i * entry_size, tags, subfile_type);
    return read_integer(walk, at + count_size + n_entries * entry_size, walk->word);
}

NbTiffTags nb_tiff_read_tags(FILE *file)
{
    NbTiffTags tags = {.n_bits = 1, .n_samples = 1, .sample_format = 1, .orientation = 1};
    Walk walk = {.file = file};
    guint64 type;

    walk.big_endian = read_integer(&walk, 0, 1) == 'M';
    tags.is_big = read_integer(&walk, 2, 2) == BIG_TIFF;
    walk.word = tags.is_big ? 8 : 4;
    guint64 next = read_directory(&walk, read_integer(&walk, walk.word, walk.word), &tags, &type);

    tags.is_preview = type & REDUCED;
    for (guint i = 0; next && i < MAX_DIRECTORIES && !tags.has_more_pages; i++) {
        NbTiffTags other = {0};

        next = read_directory(&walk, next, &other, &type);
        tags.has_mask |= (type & MASK) != 0;
        tags.has_more_pages = other.width > 0 && !(type & (REDUCED | MASK));
    }
    clearerr(file);
    (void)fseek(file, 0, SEEK_SET);
    return tags;
}
