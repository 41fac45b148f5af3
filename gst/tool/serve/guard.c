/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps other sites and strangers out. */
#include "tool/serve/guard.h"

#include <crypt.h>
#include <errno.h>

#define TOO_MANY_REQUESTS 429
#define MAX_GUESSES 5   /* A minute, from one address. */
#define MAX_GUESSERS 64 /* Addresses a minute. */

struct NbGuard {
    char *known;         /* A digest of the password, so that its slow hash is taken only once. */
    GHashTable *guesses; /* From an address to how often it was wrong. */
    gint64 counting_since;
};

NbGuard *nb_guard_new(void)
{
    NbGuard *guard = g_new0(NbGuard, 1);

    guard->guesses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return guard;
}

void nb_guard_free(NbGuard *guard)
{
    g_hash_table_unref(guard->guesses);
    g_free(guard->known);
    g_free(guard);
}

char *nb_password_hash(const char *password, GError **error)
{
    g_autofree struct crypt_data *scratch = g_new0(struct crypt_data, 1);
    const char *salt = crypt_gensalt(NULL, 0, NULL, 0);
    const char *hash = salt ? crypt_rn(password, salt, scratch, sizeof *scratch) : NULL;

    if (!hash)
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "cannot hash it: %s", g_strerror(errno));
    return g_strdup(hash);
}

static gboolean is_listed(const NbServerConfig *server, const char *host)
{
    for (char **name = server->hosts; name && *name; name++) {
        if (g_ascii_strcasecmp(*name, host) == 0)
            return TRUE;
    }
    return FALSE;
}

/* Against DNS rebinding: another site can point its own name at this machine, but not these. */
static gboolean is_own_host(const NbServerConfig *server, const char *host)
{
    g_autofree char *local = g_strconcat(g_get_host_name(), ".local", NULL);

    return g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0 ||
           g_ascii_strcasecmp(host, g_get_host_name()) == 0 ||
           g_ascii_strcasecmp(host, local) == 0 || is_listed(server, host);
}

/* A proxy may change the scheme and Host, so listed hosts pass too. A link on another site may open
 * the page, but nothing else. */
static gboolean is_own_origin(const NbServerConfig *server, SoupServerMessage *message)
{
    SoupMessageHeaders *headers = soup_server_message_get_request_headers(message);
    const char *origin = soup_message_headers_get_list(headers, "Origin");
    const char *site = soup_message_headers_get_list(headers, "Sec-Fetch-Site");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    g_autoptr(GUri) uri = authority ? g_uri_parse(origin, G_URI_FLAGS_NONE, NULL) : NULL;

    if (site && g_str_has_suffix(site, "-site") &&
        !g_str_equal(g_uri_get_path(soup_server_message_get_uri(message)), "/"))
        return FALSE;
    return !origin || (uri && g_uri_get_host(uri) &&
                       (g_strcmp0(authority + strlen("://"),
                                  soup_message_headers_get_one(headers, "Host")) == 0 ||
                        (g_uri_get_port(uri) < 0 && is_listed(server, g_uri_get_host(uri)))));
}

/* Digests are compared, so the time that it takes tells nothing of the password. */
static gboolean is_right(NbGuard *guard, const char *hash, const char *password)
{
    g_autofree char *digest = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)hash,
                                                        strlen(hash), password, -1);

    if (g_strcmp0(digest, guard->known) == 0)
        return TRUE;
    g_autofree struct crypt_data *scratch = g_new0(struct crypt_data, 1);

    if (g_strcmp0(crypt_rn(password, hash, scratch, sizeof *scratch), hash) != 0)
        return FALSE;
    g_free(guard->known);
    guard->known = g_steal_pointer(&digest);
    return TRUE;
}

/* The user name is ignored. */
static char *find_password(SoupServerMessage *message)
{
    const char *header = soup_message_headers_get_one(
        soup_server_message_get_request_headers(message), "Authorization");
    gsize size;

    if (!header || g_ascii_strncasecmp(header, "Basic ", strlen("Basic ")) != 0)
        return NULL;
    g_autofree char *pair = (char *)g_base64_decode(header + strlen("Basic "), &size);
    const char *colon = memchr(pair, ':', size);

    return colon ? g_strndup(colon + 1, pair + size - colon - 1) : NULL;
}

static guint check_password(NbGuard *guard, const char *hash, SoupServerMessage *message,
                            const char **reason)
{
    const char *address = soup_server_message_get_remote_host(message);
    g_autofree char *password = find_password(message);

    if (g_get_monotonic_time() - guard->counting_since > G_TIME_SPAN_MINUTE)
        g_hash_table_remove_all(guard->guesses);
    const guint n_guesses = GPOINTER_TO_UINT(g_hash_table_lookup(guard->guesses, address));

    *reason = "too many wrong passwords; wait a minute";
    if (n_guesses >= MAX_GUESSES || g_hash_table_size(guard->guesses) >= MAX_GUESSERS)
        return TOO_MANY_REQUESTS;
    if (password && is_right(guard, hash, password))
        return SOUP_STATUS_OK;
    if (g_hash_table_size(guard->guesses) == 0)
        guard->counting_since = g_get_monotonic_time();
    if (password)
        g_hash_table_insert(guard->guesses, g_strdup(address), GUINT_TO_POINTER(n_guesses + 1));
    soup_message_headers_replace(soup_server_message_get_response_headers(message),
                                 "WWW-Authenticate",
                                 "Basic realm=\"nbclassify\", charset=\"UTF-8\"");
    *reason = "the password is needed, with any user name";
    return SOUP_STATUS_UNAUTHORIZED;
}

guint nb_guard_check(NbGuard *guard, const NbServerConfig *server, SoupServerMessage *message,
                     const char **reason)
{
    GUri *uri = soup_server_message_get_uri(message);

    if (g_str_equal(g_uri_get_path(uri), "/healthz"))
        return SOUP_STATUS_OK;
    *reason = "this name is not the service's; add it to hosts in [server]";
    if (!is_own_host(server, g_uri_get_host(uri)))
        return SOUP_STATUS_FORBIDDEN;
    *reason = "other sites may not use the service";
    if (!is_own_origin(server, message))
        return SOUP_STATUS_FORBIDDEN;
    return server->password ? check_password(guard, server->password, message, reason)
                            : SOUP_STATUS_OK;
}
