/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads numbers with either decimal mark, and with grouped thousands. */
#include "base/number.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define GROUP_MARKS ".,' "
#define MAX_LENGTH 64
#define MINUS_SIGN 0x2212

/* Spells wide digits, the minus sign and spaces of any kind in ASCII. */
static gboolean to_ascii(const char *text, char ascii[MAX_LENGTH + 1])
{
    guint n = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);

        if (g_unichar_isdigit(c))
            c = '0' + g_unichar_digit_value(c);
        else if (g_unichar_isspace(c))
            c = ' ';
        else if (c == MINUS_SIGN)
            c = '-';
        if (n == MAX_LENGTH || c > 127 || !strchr(DIGITS GROUP_MARKS "+-eE", (int)c))
            return FALSE;
        ascii[n++] = (char)c;
    }
    ascii[n] = '\0';
    return n > 0;
}

/* Reads `ascii` as a country with this decimal mark would. */
static gboolean read_with_mark(const char *ascii, char mark, double *number)
{
    char plain[MAX_LENGTH + 1], *out = plain, *end;

    if (*ascii == '+' || *ascii == '-')
        *out++ = *ascii++;
    const gsize n_leading = strspn(ascii, DIGITS);
    const gboolean may_group = n_leading >= 1 && n_leading <= 3 && *ascii != '0';

    out = mempcpy(out, ascii, n_leading);
    ascii += n_leading;
    while (may_group && *ascii && *ascii != mark && strchr(GROUP_MARKS, *ascii) &&
           strspn(ascii + 1, DIGITS) == 3) {
        out = mempcpy(out, ascii + 1, 3);
        ascii += 4;
    }
    for (; *ascii; ascii++) {
        if (*ascii != mark && strchr(GROUP_MARKS, *ascii))
            return FALSE;
        *out++ = (char)(*ascii == mark ? '.' : *ascii);
    }
    *out = '\0';
    *number = g_ascii_strtod(plain, &end);
    return end != plain && *end == '\0' && isfinite(*number);
}

char nb_number_decimal_mark(const char *text)
{
    char ascii[MAX_LENGTH + 1];
    double number;

    if (!to_ascii(text, ascii))
        return 0;
    const gboolean point = read_with_mark(ascii, '.', &number);
    const gboolean comma = read_with_mark(ascii, ',', &number);

    return (char)(point == comma ? 0 : point ? '.' : ',');
}

gboolean nb_number_parse(const char *text, char decimal_mark, double *number, GError **error)
{
    char ascii[MAX_LENGTH + 1];
    double with_point = 0, with_comma = 0;

    if (*text == '\0')
        return nb_fail(error, NB_ERROR_INVALID, "is empty");
    const gboolean spelled = to_ascii(text, ascii);
    const gboolean point = spelled && read_with_mark(ascii, '.', &with_point);
    const gboolean comma = spelled && read_with_mark(ascii, ',', &with_comma);

    if (!point && !comma)
        return nb_fail(error, NB_ERROR_INVALID, "is \"%s\", not a number", text);
    if (point && comma && with_point != with_comma && !decimal_mark)
        return nb_fail(error, NB_ERROR_INVALID,
                       "is \"%s\", which may be a fraction or thousands; write a whole number "
                       "without any mark, or a fraction with fewer decimals",
                       text);
    *number = point && (!comma || decimal_mark != ',') ? with_point : with_comma;
    return TRUE;
}
