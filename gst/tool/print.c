/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Standard output that reports its failures, and messages. */
#include "tool/print.h"

#include "base/error.h"
#include "tool/progress.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

/* stdio remembers that a write failed, but not why. */
static atomic_int write_errno;

void nb_print(const char *format, ...)
{
    va_list args;

    nb_progress_erase();
    va_start(args, format);
    if (vprintf(format, args) < 0)
        atomic_store(&write_errno, errno);
    va_end(args);
}

gboolean nb_print_flush(GError **error)
{
    if (fflush(stdout) != 0)
        atomic_store(&write_errno, errno);
    if (!ferror(stdout))
        return TRUE;

    const int code = atomic_load(&write_errno);
    return nb_fail(error, NB_ERROR_FAILED, "cannot write to standard output: %s",
                   g_strerror(code ? code : EIO));
}

void nb_message(const char *format, ...)
{
    g_autofree char *message = NULL;
    va_list args;

    va_start(args, format);
    message = g_strdup_vprintf(format, args);
    va_end(args);
    /* A file's name must not drive the terminal. */
    for (char *c = message; *c; c++) {
        if (g_ascii_iscntrl(*c) && *c != '\n' && *c != '\t')
            *c = '?';
    }
    nb_progress_erase();
    fprintf(stderr, "nbclassify: %s\n", message);
}
