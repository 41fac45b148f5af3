/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads binary PGM and PPM, which cameras save with up to 16 bits. */
#include "tool/sources/readers.h"

typedef struct Header {
    guint n_channels;
    gint64 width, height, greatest;
} Header;

/* Also takes the one blank after it. */
static gint64 read_number(FILE *file)
{
    gboolean in_comment = FALSE;
    gint64 number = 0;
    int c;

    while ((c = getc(file)) != EOF && (in_comment || c == '#' || g_ascii_isspace(c)))
        in_comment = c == '#' || (in_comment && c != '\n');
    for (; c != EOF && g_ascii_isdigit(c) && number < G_MAXINT / 10; c = getc(file))
        number = 10 * number + c - '0';
    return number;
}

static Header read_header(FILE *file)
{
    Header header = {0};

    getc(file);
    header.n_channels = getc(file) == '6' ? 3 : 1;
    header.width = read_number(file);
    header.height = read_number(file);
    header.greatest = read_number(file);
    return header;
}

gboolean nb_pnm_is_deep(FILE *file)
{
    return read_header(file).greatest > G_MAXUINT8;
}

NbImage *nb_pnm_read(NbReading *reading, GError **error)
{
    const Header header = read_header(reading->file);

    if (header.greatest < 1 || header.greatest > G_MAXUINT16) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "not a readable image: a broken PNM header");
        return NULL;
    }
    if (!nb_check_frame_size(header.width, header.height, error))
        return NULL;
    const gsize size =
        header.width * header.height * header.n_channels * (header.greatest > G_MAXUINT8 ? 2 : 1);
    g_autofree guint8 *data = g_try_malloc(size);

    if (!data || fread(data, size, 1, reading->file) != 1) {
        g_set_error_literal(error, NB_ERROR, NB_ERROR_INVALID,
                            data ? "not a whole image: the file is cut short"
                                 : "too little memory to hold it");
        return NULL;
    }
    reading->unread = getc(reading->file) == 'P' ? "frame" : NULL;
    return nb_read_bands(reading,
                         nb_bands_new_packed(g_steal_pointer(&data), (int)header.width,
                                             (int)header.height, header.n_channels,
                                             header.greatest),
                         error);
}
