/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes text as people save it. */
#include "base/text.h"

#include <errno.h>
#include <gst/tag/tag.h>
#include <stdio.h>
#include <string.h>

/* GLib's normalisation takes quadratic time, so it gets pieces of at most about this size. */
#define MAX_COMPOSED_BYTES 1024
#define DOS_END_OF_FILE 0x1A
/* Two bytes that are characters in every encoding, and what they are in UTF-16. */
#define END_MARK "\x1A\x1A"
#define WIDE_END_MARK "\u1A1A"

/* As UTF-8; NULL unless all of it is text. GStreamer trims zero bytes off its input, which halves
 * the last character of UTF-16, and its result stops at the first zero character. So an end mark
 * goes in behind the text, and must come out again. */
static char *convert(const void *data, gsize size)
{
    g_autoptr(GString) bytes = g_string_append(g_string_new_len(data, (gssize)size), END_MARK);
    g_autofree char *text = gst_tag_freeform_string_to_utf8(bytes->str, (int)bytes->len, NULL);
    const char *end = text && g_str_has_suffix(text, END_MARK) ? END_MARK : WIDE_END_MARK;

    if (!text || !g_str_has_suffix(text, end))
        return NULL;
    text[strlen(text) - strlen(end)] = '\0';
    return g_steal_pointer(&text);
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
    if (size >= 4 && (!memcmp(data, "PK\3\4", 4) || !memcmp(data, "\xD0\xCF\x11\xE0", 4))) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "this is a workbook or an archive, not text; save it as CSV");
        return NULL;
    }
    g_autofree char *text = convert(data, size);

    /* Broken Unicode is taken for Windows-1252, in which its byte-order mark is these letters. */
    if (!text || g_str_has_prefix(text, "ÿþ") || g_str_has_prefix(text, "þÿ") ||
        g_str_has_prefix(text, "ï»¿")) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "this is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark: it "
                    "has zero bytes or broken characters; save it as UTF-8");
        return NULL;
    }
    unify_line_ends(text);
    return compose(text);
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
    g_autofree char *text = convert(name, strlen(name));

    /* A name cannot be refused, and Latin-1 keeps any two apart. */
    return text ? compose(text) : g_convert(name, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
}
