/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes records, and reports every one that is lost. It never blocks in a write, where a reader
 * that has stalled would keep an interrupted run from completing its other outputs. */
#include "tool/run/records.h"

#include "base/error.h"
#include "tool/print.h"
#include "tool/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_MS 1000
#define REOPEN_DELAY (G_TIME_SPAN_SECOND / 20)

static gboolean is_standard_output(const NbRecords *records)
{
    return !records->path || g_str_equal(records->path, "-");
}

static gboolean fail_to_write(const NbRecords *records, const char *cause, GError **error)
{
    g_autofree char *name =
        g_filename_display_name(is_standard_output(records) ? "to standard output" : records->path);

    return nb_fail(error, NB_ERROR_FAILED, "cannot write %s: %s", name, cause);
}

/* A named pipe is waited for until it has a reader. */
static int open_file(const char *path)
{
    struct stat status;
    const gboolean is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);

    for (;; g_usleep(REOPEN_DELAY)) {
        const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);

        if (fd >= 0 || errno != ENXIO || !is_pipe || nb_interrupted())
            return fd;
    }
}

static gboolean open_records(NbRecords *records)
{
    struct stat status;

    records->fd = is_standard_output(records) ? STDOUT_FILENO : open_file(records->path);
    records->is_open = records->fd >= 0;
    records->may_stall =
        records->is_open && fstat(records->fd, &status) == 0 && !S_ISREG(status.st_mode);
    return records->is_open;
}

/* TRUE once PIPE_BUF bytes can be written. */
static gboolean wait_for_reader(int fd)
{
    for (;;) {
        const gboolean was_interrupted = nb_interrupted();
        const int n_ready = poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, PATIENCE_MS);

        if (n_ready > 0)
            return TRUE;
        if (n_ready == 0 && was_interrupted) {
            /* After 2>&1 the last message would block there too. */
            fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
            return FALSE;
        }
    }
}

gboolean nb_records_write(NbRecords *records, const char *text, gsize size, GError **error)
{
    if (!records->is_open && !open_records(records))
        return fail_to_write(records, g_strerror(errno), error);
    if (is_standard_output(records))
        nb_progress_erase();
    for (const char *end = text + size; text < end;) {
        if (records->may_stall && !wait_for_reader(records->fd))
            return fail_to_write(records, "interrupted while nothing reads it", error);
        const gssize n =
            write(records->fd, text, records->may_stall ? MIN(end - text, PIPE_BUF) : end - text);

        if (n < 0 && errno != EINTR && errno != EAGAIN)
            return fail_to_write(records, g_strerror(errno), error);
        text += MAX(n, 0);
    }
    return TRUE;
}

gboolean nb_records_close(NbRecords *records, GError **error)
{
    const gboolean is_own = records->is_open && !is_standard_output(records);

    records->is_open = FALSE;
    return !is_own || close(records->fd) == 0 || fail_to_write(records, g_strerror(errno), error);
}
