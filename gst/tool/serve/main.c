/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify-serve, which is what `nbclassify serve` runs: options, signals and the main loop. */
#include "tool/gstreamer.h"
#include "tool/options.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/serve/api.h"
#include "tool/serve/guard.h"
#include "tool/serve/work.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHORTEST_PASSWORD 8
#define LONGEST_PASSWORD 512
#define TRIMMING_SECONDS 10
#define CLOSING_SECONDS 3

static const char summary[] =
    "Watches cameras, is taught in a browser, and reports to MQTT and Home Assistant. DIR holds\n"
    "all that it knows: " NB_CONFIG_FILE ", the examples and the models. It may be empty.";

static const char examples[] = "  nbclassify serve yard\n"
                               "  nbclassify serve yard --set-password\n"
                               "  nbclassify serve yard --listen 0.0.0.0:8585\n";

static char *ask_for_password(GError **error)
{
    char line[LONGEST_PASSWORD] = "";

    if (!isatty(STDIN_FILENO))
        return fgets(line, sizeof line, stdin) ? g_strndup(line, strcspn(line, "\r\n"))
                                               : g_strdup("");
    g_autofree char *first = g_strdup(getpass("New password: "));

    if (first && g_strcmp0(first, getpass("Once more: ")) == 0)
        return g_steal_pointer(&first);
    g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "the two passwords differ");
    return NULL;
}

static gboolean set_password(const char *folder, GError **error)
{
    g_autofree char *password = ask_for_password(error);

    if (!password)
        return FALSE;
    if (strlen(password) < SHORTEST_PASSWORD)
        return nb_fail(error, NB_ERROR_INVALID, "a password needs %d characters or more",
                       SHORTEST_PASSWORD);
    g_autofree char *hash = nb_password_hash(password, error);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);

    g_hash_table_insert(values, "password", hash);
    return hash && nb_config_edit(folder, "server", values, error);
}

/* The lock lasts as long as the process. */
static gboolean enter(const char *folder, GError **error)
{
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0 || fchdir(fd) != 0)
        return nb_fail(error, NB_ERROR_FAILED, "cannot open %s: %s", folder, g_strerror(errno));
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           nb_fail(error, NB_ERROR_FAILED, "%s is being served already", folder);
}

/* A camera takes about twenty, and the usual limit is 1,024. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static gboolean quit(gpointer loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

static gboolean reload(gpointer data)
{
    const NbApi *api = data;

    if (api->service)
        nb_service_reload(api->service);
    return G_SOURCE_CONTINUE;
}

#ifdef __GLIBC__
static gboolean trim_heap(gpointer unused)
{
    malloc_trim(0);
    return G_SOURCE_CONTINUE;
}
#endif

/* Threads come and go with each connection. glibc would spread them over eight arenas a core, and
 * keep in each what it once needed. */
static void keep_heap_small(void)
{
#ifdef __GLIBC__
    mallopt(M_ARENA_MAX, 1);
    g_timeout_add_seconds(TRIMMING_SECONDS, trim_heap, NULL);
#endif
}

static gboolean serve(const char *folder, const char *address, GError **error)
{
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    NbApi api = {0};
    NbHttp *http = nb_http_new(address, nb_api_handle, &api, error);

    if (!http)
        return FALSE;
    g_unix_signal_add(SIGINT, quit, loop);
    g_unix_signal_add(SIGTERM, quit, loop);
    g_unix_signal_add(SIGHUP, reload, &api);
    api.service = nb_service_new(folder, http, error);
    const gboolean has_started = api.service != NULL;

    if (has_started) {
        g_autofree char *url = nb_http_get_url(http);

        nb_print("Serving %s\n", url);
        nb_print_flush(NULL);
        g_main_loop_run(loop);
    }
    nb_http_free(http);
    g_clear_pointer(&api.service, nb_service_free);
    /* What has been acknowledged is on the disk, so a camera that hangs need not be waited for. */
    if (!nb_work_finish(CLOSING_SECONDS) && has_started)
        _exit(NB_EXIT_SUCCESS);
    nb_api_clear(&api);
    return has_started;
}

static gboolean run(int argc, char **argv, GError **error)
{
    const char *address = "127.0.0.1:8585";
    gboolean sets_password = FALSE;
    const GOptionEntry entries[] = {
        {"listen", 0, 0, G_OPTION_ARG_STRING, (gpointer)&address,
         "Default: 127.0.0.1:8585. Any address but loopback needs a password", "ADDRESS:PORT"},
        {"set-password", 0, 0, G_OPTION_ARG_NONE, &sets_password,
         "Set the page's password, from a prompt or standard input, and exit", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = nb_options_new("DIR", summary, examples, entries);
    g_auto(GStrv) arguments = nb_options_parse(context, argc, argv, 1, 1, error);
    g_autofree char *folder = arguments ? g_canonicalize_filename(arguments[0], NULL) : NULL;

    if (!folder || !nb_config_create(folder, error))
        return FALSE;
    if (sets_password)
        return set_password(folder, error);
    allow_all_descriptors();
    return nb_gst_load_plugin(error) && enter(folder, error) && serve(folder, address, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    g_set_prgname("nbclassify serve");
    keep_heap_small();
    nb_program_start();
    run(argc, argv, &error);
    return (int)nb_program_finish(error);
}
