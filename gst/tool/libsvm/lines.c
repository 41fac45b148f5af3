/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a text file line by line. */
#include "tool/libsvm/lines.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define PIECE_BYTES (256 << 10)
#define MAX_LINE_BYTES (16 << 20)

struct NbLines {
    char *path;
    FILE *file;
    GString *buffer;
    gsize start; /* Of what has not been returned. */
    guint64 number;
    gboolean cut_short;
    int low_byte; /* Of a UTF-16 unit: 0 or 1; -1 for narrow text. */
};

static int find_low_byte(const char *start, gsize size)
{
    for (int low = 0; low < 2 && size >= 2; low++) {
        if ((start[low] == '\xff' && start[!low] == '\xfe') || (start[low] && !start[!low]))
            return low;
    }
    return -1;
}

/* Only ASCII matters in these files. Returns the new size. */
static gsize narrow(char *piece, gsize size, int low)
{
    for (gsize i = 0; i < size / 2; i++) {
        const char *unit = piece + 2 * i;
        const gboolean mark = unit[low] == '\xff' && unit[!low] == '\xfe';

        piece[i] = (char)(mark ? ' ' : unit[!low] ? '?' : unit[low]);
    }
    return size / 2;
}

/* Appends a piece of the file, in which every kind of line end has become "\n". */
static gboolean read_piece(NbLines *lines, GError **error)
{
    gsize kept = lines->buffer->len - lines->start, size;
    char *piece, *end;

    g_string_erase(lines->buffer, 0, (gssize)lines->start);
    lines->start = 0;
    g_string_set_size(lines->buffer, kept + PIECE_BYTES);
    piece = lines->buffer->str + kept;
    size = fread(piece, 1, PIECE_BYTES, lines->file);
    if (ferror(lines->file))
        return nb_fail(error, NB_ERROR_FAILED, "%s: %s", lines->path, g_strerror(errno));
    if (lines->number == 0)
        lines->low_byte = find_low_byte(piece, size);
    if (lines->low_byte >= 0)
        size = narrow(piece, size, lines->low_byte);
    g_string_truncate(lines->buffer, kept + size);
    end = piece + size;
    for (char *c = piece; (c = memchr(c, '\r', end - c)); c++) {
        int next = c + 1 < end ? c[1] : ungetc(getc(lines->file), lines->file);

        *c = next == '\n' ? ' ' : '\n';
    }
    return TRUE;
}

NbLines *nb_lines_open(const char *path, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autoptr(NbLines) lines = g_new0(NbLines, 1);

    lines->path = g_strdup(path);
    lines->buffer = g_string_new(NULL);
    lines->file = fopen(path, "rbe");
    if (!lines->file) {
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (!read_piece(lines, error))
        return NULL;
    if (g_str_has_prefix(lines->buffer->str, byte_order_mark))
        lines->start = strlen(byte_order_mark);
    return g_steal_pointer(&lines);
}

void nb_lines_free(NbLines *lines)
{
    g_clear_pointer(&lines->file, fclose);
    g_string_free(lines->buffer, TRUE);
    g_free(lines->path);
    g_free(lines);
}

gboolean nb_lines_cut_short(const NbLines *lines)
{
    return lines->cut_short;
}

gboolean nb_lines_blame(const NbLines *lines, GError **error)
{
    g_prefix_error(error, "%s:%" G_GUINT64_FORMAT ": ", lines->path, lines->number);
    return FALSE;
}

static char *next_raw_line(NbLines *lines, GError **error)
{
    lines->number++;
    for (;;) {
        char *line = lines->buffer->str + lines->start;
        gsize left = lines->buffer->len - lines->start;
        const char *end = memchr(line, '\n', left);
        gsize length = end ? (gsize)(end - line) : left;

        if (length > MAX_LINE_BYTES || memchr(line, '\0', length)) {
            g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "this is not LIBSVM's text: %s",
                        length > MAX_LINE_BYTES ? "the line is over 16 MiB long" : "it is binary");
            nb_lines_blame(lines, error);
            return NULL;
        }
        if (end || feof(lines->file)) {
            lines->cut_short = !end && length > 0;
            line[length] = '\0';
            lines->start += MIN(length + 1, left);
            return left > 0 ? line : NULL;
        }
        if (!read_piece(lines, error))
            return NULL;
    }
}

const char *nb_lines_next(NbLines *lines, GError **error)
{
    char *line;

    while ((line = next_raw_line(lines, error))) {
        *strchrnul(line, '#') = '\0';
        line += strspn(line, " \t");
        /* DOS ends a file with Ctrl-Z. */
        if (*line && *line != '\x1a')
            return line;
    }
    return NULL;
}
