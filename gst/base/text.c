/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes text as people save it. */
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* GLib's normalisation takes quadratic time, so it gets pieces of at most about this size. */
#define MAX_COMPOSED_BYTES 1024
#define SNIFFED_BYTES 4096
#define DOS_END_OF_FILE 0x1A

typedef struct Encoding {
    const char *mark;
    gsize mark_size;
    guint unit; /* Bytes. */
    gboolean big_endian;
} Encoding;

/* UTF-32's little-endian mark starts with UTF-16's, so it comes first. */
static const Encoding encodings[] = {
    {"\xFF\xFE\0\0", 4, 4, FALSE}, {"\0\0\xFE\xFF", 4, 4, TRUE},  {"\xFF\xFE", 2, 2, FALSE},
    {"\xFE\xFF", 2, 2, TRUE},      {"\xEF\xBB\xBF", 3, 1, FALSE},
};

/* Where Windows-1252 differs from Latin-1: from 0x80. */
static const gunichar2 windows_1252[32] = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178,
};

/* Without a mark, the zero bytes of digits, separators and line ends give wide text away. */
static Encoding detect_encoding(const guint8 *data, gsize size)
{
    const gsize n = MIN(size, SNIFFED_BYTES);
    gsize zeros[4] = {0};

    for (guint i = 0; i < G_N_ELEMENTS(encodings); i++) {
        const Encoding *encoding = &encodings[i];

        if (size >= encoding->mark_size && !memcmp(data, encoding->mark, encoding->mark_size))
            return *encoding;
    }
    for (gsize i = 0; i < n; i++)
        zeros[i % 4] += data[i] == 0;
    const gsize even = zeros[0] + zeros[2], odd = zeros[1] + zeros[3];

    if (size % 4 == 0 && n > 0 && MAX(zeros[0], zeros[3]) == n / 4 && even + odd > n / 2)
        return (Encoding){.unit = 4, .big_endian = zeros[0] > zeros[3]};
    if (size % 2 == 0 && MAX(even, odd) > n / 32)
        return (Encoding){.unit = 2, .big_endian = even > odd};
    return (Encoding){.unit = 1};
}

static gunichar read_unit(const guint8 *data, const Encoding *encoding)
{
    gunichar value = 0;

    for (guint i = 0; i < encoding->unit; i++)
        value = value << 8 | data[encoding->big_endian ? i : encoding->unit - 1 - i];
    return value;
}

static gboolean append_wide(GString *text, const guint8 *data, gsize size, const Encoding *encoding)
{
    if (size % encoding->unit != 0)
        return FALSE;
    for (gsize i = 0; i < size; i += encoding->unit) {
        gunichar c = read_unit(data + i, encoding);

        if (encoding->unit == 2 && (c & 0xFC00) == 0xD800 && i + 2 < size) {
            const gunichar low = read_unit(data + (i += 2), encoding);

            if ((low & 0xFC00) != 0xDC00)
                return FALSE;
            c = 0x10000 + ((c & 0x3FF) << 10 | (low & 0x3FF));
        }
        if (c == 0 || !g_unichar_validate(c))
            return FALSE;
        g_string_append_unichar(text, c);
    }
    return TRUE;
}

static gboolean append_narrow(GString *text, const guint8 *data, gsize size)
{
    if (size == 0)
        return TRUE;
    if (memchr(data, 0, size))
        return FALSE;
    if (g_utf8_validate_len((const char *)data, size, NULL)) {
        g_string_append_len(text, (const char *)data, (gssize)size);
        return TRUE;
    }
    for (gsize i = 0; i < size; i++)
        g_string_append_unichar(text, data[i] >> 5 == 4 ? windows_1252[data[i] - 0x80] : data[i]);
    return TRUE;
}

/* Also drops the marks that joining files leaves at the start of lines. */
static void unify_line_ends(char *text)
{
    char *out = text;

    for (const char *in = text; *in; in++) {
        if (in[0] == '\r') {
            /* A program that writes "\r\n" to a Windows text stream gives "\r\r\n". */
            in += in[1] == '\n' ? 1 : in[1] == '\r' && in[2] == '\n' ? 2 : 0;
            *out++ = '\n';
        } else if ((out == text || out[-1] == '\n') && strncmp(in, "\xEF\xBB\xBF", 3) == 0) {
            in += 2;
        } else if (in[0] != DOS_END_OF_FILE || in[1] != '\0') {
            *out++ = *in;
        }
    }
    *out = '\0';
}

static char *compose(const char *text)
{
    GString *out = g_string_sized_new(strlen(text));

    while (*text) {
        const char *end = g_utf8_next_char(text);

        while (*end & 0x80 && end - text < MAX_COMPOSED_BYTES)
            end = g_utf8_next_char(end);
        if (end - text == 1) {
            g_string_append_c(out, *text);
        } else {
            g_autofree char *piece = g_utf8_normalize(text, end - text, G_NORMALIZE_NFC);

            g_string_append(out, piece);
        }
        text = end;
    }
    return g_string_free(out, FALSE);
}

char *nb_text_decode(const void *data, gsize size, GError **error)
{
    const Encoding encoding = detect_encoding(data, size);
    const guint8 *body = size ? (const guint8 *)data + encoding.mark_size : data;
    g_autoptr(GString) text = g_string_new(NULL);

    if (size >= 4 && (!memcmp(data, "PK\3\4", 4) || !memcmp(data, "\xD0\xCF\x11\xE0", 4))) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "this is a workbook or an archive, not text; save it as CSV");
        return NULL;
    }
    size -= encoding.mark_size;
    if (encoding.unit == 1 ? !append_narrow(text, body, size)
                           : !append_wide(text, body, size, &encoding)) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "this is not text: it has zero bytes or broken characters");
        return NULL;
    }
    unify_line_ends(text->str);
    return compose(text->str);
}

static gboolean read_all(const char *path, GString *bytes, GError **error)
{
    FILE *file = fopen(path, "rbe");
    char chunk[16384];
    gsize n;

    if (!file)
        return nb_fail(error, NB_ERROR_INVALID, "%s", g_strerror(errno));
    while (bytes->len <= NB_MAX_TEXT_BYTES && (n = fread(chunk, 1, sizeof chunk, file)) > 0) {
        g_string_append_len(bytes, chunk, (gssize)n);
        /* No encoding has four zero bytes at a character's place: the rest cannot matter. */
        if (n >= 4 && memcmp(chunk, "\0\0\0\0", 4) == 0)
            break;
    }
    const int failure = ferror(file) ? errno : 0;

    fclose(file);
    if (failure)
        return nb_fail(error, NB_ERROR_INVALID, "%s", g_strerror(failure));
    if (bytes->len > NB_MAX_TEXT_BYTES)
        return nb_fail(error, NB_ERROR_LIMIT, "past the limit of %d MiB for a text file",
                       NB_MAX_TEXT_BYTES >> 20);
    return TRUE;
}

char *nb_text_load(const char *path, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    char *text = NULL;

    if (read_all(path, bytes, error))
        text = nb_text_decode(bytes->str, bytes->len, error);
    if (!text)
        g_prefix_error(error, "%s: ", path);
    return text;
}

static gboolean is_space(const char *text)
{
    const gunichar c = g_utf8_get_char(text);

    return g_unichar_isspace(c) || c == 0x200B || c == 0xFEFF;
}

char *nb_text_strip(char *text)
{
    const char *start = text, *end = text + strlen(text);

    while (start < end && is_space(start))
        start = g_utf8_next_char(start);
    while (start < end && is_space(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    memmove(text, start, end - start);
    text[end - start] = '\0';
    return text;
}

char *nb_text_from_name(const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_narrow(text, (const guint8 *)name, strlen(name));
    return compose(text->str);
}
