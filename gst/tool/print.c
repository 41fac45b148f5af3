/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Standard output that reports its failures, messages, and the progress line that both erase. */
#include "tool/print.h"

#include "base/error.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

static atomic_bool is_muted;

void nb_messages_mute(gboolean muted)
{
    atomic_store(&is_muted, muted);
}

gboolean nb_messages_are_muted(void)
{
    return atomic_load(&is_muted);
}

void nb_message(const char *format, ...)
{
    g_autofree char *message = NULL;
    va_list args;

    if (atomic_load(&is_muted))
        return;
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

#define FIRST_DELAY (G_TIME_SPAN_SECOND / 2)
#define REDRAW_DELAY (G_TIME_SPAN_SECOND / 10)

struct NbProgress {
    char *verb, *unit;
    guint64 total;
    gboolean on_terminal;
    gint64 start, next_draw;
};

/* There is one terminal, so one lock and one line for all. */
static GMutex lock;
static gboolean line_is_drawn;

NbProgress *nb_progress_new(const char *verb, const char *unit, guint64 total)
{
    NbProgress *progress = g_new0(NbProgress, 1);

    progress->verb = g_strdup(verb);
    progress->unit = g_strdup(unit);
    progress->total = total;
    progress->on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    progress->start = g_get_monotonic_time();
    progress->next_draw = progress->start + FIRST_DELAY;
    return progress;
}

void nb_progress_free(NbProgress *progress)
{
    if (!progress)
        return;
    nb_progress_erase();
    g_free(progress->verb);
    g_free(progress->unit);
    g_free(progress);
}

static void append_time_left(GString *line, double seconds)
{
    if (seconds < 100)
        g_string_append_printf(line, ", %.0f s left", seconds);
    else if (seconds < 6000)
        g_string_append_printf(line, ", %.0f min left", seconds / 60);
    else
        g_string_append_printf(line, ", %.1f h left", seconds / 3600);
}

static void draw(const NbProgress *progress, guint64 done, const char *note, gint64 now)
{
    g_autoptr(GString) line = g_string_new(progress->verb);
    const double elapsed = (double)(now - progress->start) / G_TIME_SPAN_SECOND;
    struct winsize window = {0};

    g_string_append_printf(line, " %" G_GUINT64_FORMAT, done);
    if (progress->total)
        g_string_append_printf(line, "/%" G_GUINT64_FORMAT, progress->total);
    g_string_append_printf(line, " %s", progress->unit);
    if (done && done < progress->total)
        append_time_left(line, elapsed * (double)(progress->total - done) / (double)done);
    if (note)
        g_string_append_printf(line, "; %s", note);

    /* A line that wraps cannot be erased. */
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    g_string_truncate(line, window.ws_col > 1 ? window.ws_col - 1U : 79);
    g_autofree char *text = g_utf8_make_valid(line->str, -1);
    fprintf(stderr, "\r%s\033[K", text);
    line_is_drawn = TRUE;
}

void nb_progress_update(NbProgress *progress, guint64 done, const char *note)
{
    if (!progress->on_terminal)
        return;

    const gint64 now = g_get_monotonic_time();
    g_mutex_lock(&lock);
    if (now >= progress->next_draw) {
        progress->next_draw = now + REDRAW_DELAY;
        draw(progress, done, note, now);
    }
    g_mutex_unlock(&lock);
}

void nb_progress_set_total(NbProgress *progress, guint64 total)
{
    g_mutex_lock(&lock);
    progress->total = total;
    g_mutex_unlock(&lock);
}

void nb_progress_erase(void)
{
    g_mutex_lock(&lock);
    if (line_is_drawn)
        fputs("\r\033[K", stderr);
    line_is_drawn = FALSE;
    g_mutex_unlock(&lock);
}
