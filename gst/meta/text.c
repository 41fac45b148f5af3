/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers and strings for records. */
#include "meta/text.h"

#define SHARE_SCALE 10000

char *nb_put_integer(char *to, gint64 value)
{
    guint64 rest = value < 0 ? -(guint64)value : (guint64)value;
    if (value < 0)
        *to++ = '-';
    char *end = to + 1;
    for (guint64 digits = rest; digits >= 10; digits /= 10)
        end++;
    for (char *digit = end; digit > to; rest /= 10)
        *--digit = (char)('0' + rest % 10);
    return end;
}

char *nb_put_decimal(char *to, gint64 scaled, guint decimals)
{
    gint64 unit = 1;
    for (guint i = 0; i < decimals; i++)
        unit *= 10;
    if (scaled < 0) {
        *to++ = '-';
        scaled = -scaled;
    }
    to = nb_put_integer(to, scaled / unit);
    if (scaled % unit == 0)
        return to;
    /* The leading 1 holds the fraction's leading zeros, and then gives way to the point. */
    char *end = nb_put_integer(to, unit + scaled % unit);
    *to = '.';
    while (end[-1] == '0')
        end--;
    return end;
}

char *nb_put_share(char *to, double share)
{
    /* Written so that NaN gives 0. */
    const double scaled = share > 0 ? MIN(share, 1) * SHARE_SCALE + 0.5 : 0;
    const guint n = (guint)scaled;
    if (n == 0 || n == SHARE_SCALE) {
        *to = n ? '1' : '0';
        return to + 1;
    }
    const guint high = n / 100, low = n % 100;
    to[0] = '0';
    to[1] = '.';
    to[2] = (char)('0' + high / 10);
    to[3] = (char)('0' + high % 10);
    to[4] = (char)('0' + low / 10);
    to[5] = (char)('0' + low % 10);
    return to + 6 - (n % 10 == 0) - (low == 0) - (n % 1000 == 0);
}

char *nb_put_seconds(char *to, guint64 time)
{
    return nb_put_decimal(to, (gint64)(time / 1000 + (time % 1000 >= 500)), 6);
}

char *nb_text_reserve(GString *text, gsize n)
{
    const gsize length = text->len;
    if (length + n >= text->allocated_len) {
        g_string_set_size(text, length + n);
        g_string_truncate(text, length);
    }
    return text->str + length;
}

void nb_text_commit(GString *text, const char *end)
{
    text->len = end - text->str;
    text->str[text->len] = '\0';
}

void nb_text_append_quoted(GString *text, const char *string)
{
    g_autofree char *repaired = NULL;
    if (!g_utf8_validate(string, -1, NULL))
        string = repaired = g_utf8_make_valid(string, -1);

    g_string_append_c(text, '"');
    for (const char *c = string; *c; c++) {
        if ((guchar)*c < ' ') {
            g_string_append_printf(text, "\\u%04x", *c);
            continue;
        }
        if (*c == '"' || *c == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *c);
    }
    g_string_append_c(text, '"');
}
