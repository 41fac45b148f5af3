/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Process-wide set-up, signals and the exit status. */
#include "tool/program.h"

#include "base/error.h"
#include "learn/rbf/blas.h"
#include "tool/print.h"

#include <fcntl.h>
#include <gst/gst.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

GST_DEBUG_CATEGORY_STATIC(engine_debug);

/* When the first signal came, in milliseconds; 0 before that. */
static atomic_llong interrupted_at;
static atomic_uint seconds_to_end;

static void log_to_gstreamer(const char *message)
{
    GST_CAT_INFO(engine_debug, "%s", message);
}

/* Otherwise the next file to be opened would take a closed one's place, and get its output. Writing
 * to these still fails. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
    }
}

void nb_program_start(void)
{
    fill_closed_streams();
    nb_blas_set_environment();
    /* Services and containers often have no locale, and their names are UTF-8 all the same. */
    if (!setlocale(LC_CTYPE, "") || g_str_equal(nl_langinfo(CODESET), "ANSI_X3.4-1968"))
        setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Starting GStreamer reads its registry, which most subcommands can do without. */
    if (g_getenv("GST_DEBUG") && gst_init_check(NULL, NULL, NULL)) {
        GST_DEBUG_CATEGORY_INIT(engine_debug, "nbengine", 0, "The engine's choices");
        nb_log_set_func(log_to_gstreamer);
    }
}

NbExit nb_program_finish(const GError *error)
{
    g_autoptr(GError) write_error = NULL;

    nb_print_flush(&write_error);
    if (!error)
        error = write_error;
    if (!error)
        return NB_EXIT_SUCCESS;
    nb_message("%s", error->message);
    if (!g_error_matches(error, NB_ERROR, NB_ERROR_USAGE))
        return NB_EXIT_FAILURE;
    g_printerr("See \"%s --help\".\n", g_get_prgname());
    return NB_EXIT_USAGE;
}

/* timeout(1) and service managers signal both the process and its group: that is one request. */
static void on_interrupt(int number)
{
    struct timespec now;
    long long first = 0;

    clock_gettime(CLOCK_MONOTONIC, &now);
    const long long milliseconds = now.tv_sec * 1000LL + now.tv_nsec / 1000000 + 1;
    if (atomic_compare_exchange_strong(&interrupted_at, &first, milliseconds)) {
        alarm(seconds_to_end);
    } else if (milliseconds - first >= 1000 && number != SIGHUP) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void nb_catch_interrupts(void)
{
    const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    struct sigaction hangup;

    /* nohup has made it ignored. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void nb_limit_time_after_interrupt(guint seconds)
{
    seconds_to_end = seconds;
}

gboolean nb_interrupted(void)
{
    return atomic_load(&interrupted_at) != 0;
}
