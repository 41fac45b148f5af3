/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing web pages. */
#pragma once

#include <glib.h>

/* Escapes every argument, so that names stay text. */
G_GNUC_PRINTF(2, 3)
static inline void nb_page_append(GString *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page, markup);
}
