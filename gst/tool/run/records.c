/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes records, and reports every one that is lost. */
#include "tool/run/records.h"

#include "base/error.h"
#include "tool/print.h"

#include <errno.h>

static gboolean fail_to_write(const NbRecords *records, GError **error)
{
    const int code = errno;
    g_autofree char *name = g_filename_display_name(records->path);

    return nb_fail(error, NB_ERROR_FAILED, "cannot write %s: %s", name, g_strerror(code));
}

gboolean nb_records_write(NbRecords *records, const char *text, gsize size, GError **error)
{
    if (!records->path || g_str_equal(records->path, "-")) {
        nb_print("%.*s", (int)size, text);
        return nb_print_flush(error);
    }
    if (!records->file)
        records->file = fopen(records->path, "we");
    if (!records->file || fwrite(text, 1, size, records->file) != size || fflush(records->file))
        return fail_to_write(records, error);
    return TRUE;
}

gboolean nb_records_close(NbRecords *records, GError **error)
{
    FILE *file = g_steal_pointer(&records->file);

    return !file || fclose(file) == 0 || fail_to_write(records, error);
}
