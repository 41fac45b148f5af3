/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Accepts connections itself, since libsoup would take any number of them and wait for ever. */
#include "tool/serve/http.h"

#include "tool/json.h"
#include "tool/serve/guard.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#define DEFAULT_PORT 8585
#define MAX_CONNECTIONS 128
#define MAX_CONNECTIONS_OF_ONE 32
#define SILENT_SECONDS 30
#define MAX_REQUEST_BYTES (256 << 10)
#define MAX_MASK_BYTES (16 << 20)

struct NbHttp {
    GSocketService *listener;
    GSocketAddress *address;
    SoupServer *server;
    const NbServerConfig *settings;
    NbGuard *guard;
    GTlsCertificate *certificate; /* Or NULL. */
};

/* Each GSocketConnection and its peer's GInetAddress. They may outlive the server. */
static GHashTable *connections;

void nb_http_send(SoupServerMessage *message, const char *type, GBytes *body)
{
    soup_server_message_set_status(message, SOUP_STATUS_OK, NULL);
    soup_message_headers_replace(soup_server_message_get_response_headers(message), "Content-Type",
                                 type);
    soup_message_body_append_bytes(soup_server_message_get_response_body(message), body);
}

void nb_http_send_json(SoupServerMessage *message, JsonBuilder *json)
{
    g_autoptr(GBytes) body = g_string_free_to_bytes(nb_json_to_line(json_builder_end_object(json)));

    nb_http_send(message, "application/json", body);
}

void nb_http_refuse(SoupServerMessage *message, guint status, const char *reason)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());

    nb_json_add_string(json, "error", reason);
    nb_http_send_json(message, json);
    soup_server_message_set_status(message, status, NULL);
}

static void set_safe_headers(SoupMessageHeaders *headers)
{
    soup_message_headers_replace(headers, "Content-Security-Policy",
                                 "default-src 'self'; base-uri 'none'; form-action 'none'; "
                                 "frame-ancestors 'none'");
    soup_message_headers_replace(headers, "Cross-Origin-Resource-Policy", "same-origin");
    soup_message_headers_replace(headers, "X-Content-Type-Options", "nosniff");
    soup_message_headers_replace(headers, "Cache-Control", "no-store");
}

/* Before the body is read. That of a refused request is thrown away as it comes. */
static void admit(SoupServer *server, SoupServerMessage *message, const char *path,
                  GHashTable *query, gpointer data)
{
    const NbHttp *http = data;
    SoupMessageHeaders *headers = soup_server_message_get_request_headers(message);
    const char *reason;
    const guint status = nb_guard_check(http->guard, http->settings, message, &reason);

    set_safe_headers(soup_server_message_get_response_headers(message));
    if (status != SOUP_STATUS_OK)
        nb_http_refuse(message, status, reason);
    else if (soup_message_headers_get_one(headers, "Transfer-Encoding"))
        nb_http_refuse(message, SOUP_STATUS_LENGTH_REQUIRED, "a request needs a Content-Length");
    else if (soup_message_headers_get_content_length(headers) >
             (g_str_equal(path, NB_MASK_PATH) ? MAX_MASK_BYTES : MAX_REQUEST_BYTES))
        nb_http_refuse(message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE,
                       "a request may have 256 KiB, and a mask 16 MiB");
    else
        soup_message_body_set_accumulate(soup_server_message_get_request_body(message), TRUE);
}

/* libsoup refuses some requests itself, and would still keep their bodies. */
static void on_request_started(SoupServer *server, SoupServerMessage *message, gpointer unused)
{
    soup_message_body_set_accumulate(soup_server_message_get_request_body(message), FALSE);
}

static void forget_connection(gpointer unused, GObject *connection)
{
    g_hash_table_remove(connections, connection);
}

static gboolean has_room_for(GInetAddress *peer)
{
    g_autoptr(GList) peers = g_hash_table_get_values(connections);
    guint n_own = 0;

    for (const GList *at = peers; at; at = at->next)
        n_own += g_inet_address_equal(at->data, peer);
    return g_hash_table_size(connections) < MAX_CONNECTIONS && n_own < MAX_CONNECTIONS_OF_ONE;
}

static GInetAddress *host_of(GSocketAddress *address)
{
    return g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address));
}

static gboolean on_incoming(GSocketService *listener, GSocketConnection *connection,
                            GObject *unused, const NbHttp *http)
{
    g_autoptr(GSocketAddress) local = g_socket_connection_get_local_address(connection, NULL);
    g_autoptr(GSocketAddress) remote = g_socket_connection_get_remote_address(connection, NULL);
    GSocket *socket = g_socket_connection_get_socket(connection);

    if (!local || !remote || !has_room_for(host_of(remote)))
        return TRUE;
    g_autoptr(GIOStream) stream =
        http->certificate
            ? g_tls_server_connection_new(G_IO_STREAM(connection), http->certificate, NULL)
            : g_object_ref(G_IO_STREAM(connection));

    g_hash_table_insert(connections, connection, g_object_ref(host_of(remote)));
    g_object_weak_ref(G_OBJECT(connection), forget_connection, NULL);
    g_socket_set_timeout(socket, SILENT_SECONDS);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, TRUE, NULL);
    if (stream)
        soup_server_accept_iostream(http->server, stream, local, remote, NULL);
    return TRUE;
}

static GSocketAddress *parse_address(const char *text, GError **error)
{
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(text, DEFAULT_PORT, NULL);
    const char *host = parsed ? g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)) : "";
    GSocketAddress *address = parsed ? g_inet_socket_address_new_from_string(
                                           g_str_equal(host, "localhost") ? "127.0.0.1" : host,
                                           g_network_address_get_port(G_NETWORK_ADDRESS(parsed)))
                                     : NULL;

    if (!address)
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE,
                    "--listen is \"%s\"; write it as 127.0.0.1:8585, 0.0.0.0:8585 or [::]:8585",
                    text);
    return address;
}

NbHttp *nb_http_new(const char *address, SoupServerCallback handler, gpointer data, GError **error)
{
    g_autoptr(GSocketAddress) wanted = parse_address(address, error);

    if (!wanted)
        return NULL;
    NbHttp *http = g_new(NbHttp, 1);

    connections = g_hash_table_new_full(NULL, NULL, NULL, g_object_unref);
    *http = (NbHttp){g_socket_service_new(), NULL, soup_server_new(NULL, NULL),
                     .guard = nb_guard_new()};
    soup_server_add_early_handler(http->server, NULL, admit, http, NULL);
    soup_server_add_handler(http->server, NULL, handler, data, NULL);
    g_signal_connect(http->server, "request-started", G_CALLBACK(on_request_started), NULL);
    g_signal_connect(http->listener, "incoming", G_CALLBACK(on_incoming), http);
    g_socket_listener_set_backlog(G_SOCKET_LISTENER(http->listener), MAX_CONNECTIONS);
    if (g_socket_listener_add_address(G_SOCKET_LISTENER(http->listener), wanted,
                                      G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL,
                                      &http->address, error))
        return http;
    nb_http_free(http);
    return NULL;
}

void nb_http_free(NbHttp *http)
{
    g_socket_service_stop(http->listener);
    g_socket_listener_close(G_SOCKET_LISTENER(http->listener));
    soup_server_disconnect(http->server);
    g_object_unref(http->listener);
    g_object_unref(http->server);
    g_clear_object(&http->address);
    g_clear_object(&http->certificate);
    nb_guard_free(http->guard);
    g_free(http);
}

gboolean nb_http_configure(NbHttp *http, const NbServerConfig *server, GError **error)
{
    g_autoptr(GTlsCertificate) certificate = NULL;

    if (!server->password && !g_inet_address_get_is_loopback(host_of(http->address)))
        return nb_fail(error, NB_ERROR_INVALID,
                       "an address that other machines can reach needs a password; set one with "
                       "\"nbclassify serve DIR --set-password\"");
    if (server->key && !server->certificate)
        return nb_fail(error, NB_ERROR_INVALID, "[server] has a key, but no certificate");
    if (server->certificate &&
        !(certificate = g_tls_certificate_new_from_files(
              server->certificate, server->key ? server->key : server->certificate, error))) {
        g_prefix_error(error, "the certificate %s: ", server->certificate);
        return FALSE;
    }
    g_set_object(&http->certificate, certificate);
    http->settings = server;
    return TRUE;
}

char *nb_http_get_url(const NbHttp *http)
{
    GInetAddress *address = host_of(http->address);
    g_autofree char *host = g_inet_address_get_is_any(address) ? g_strdup(g_get_host_name())
                                                               : g_inet_address_to_string(address);

    return g_uri_join(G_URI_FLAGS_NONE, http->certificate ? "https" : "http", NULL, host,
                      g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(http->address)), "/",
                      NULL, NULL);
}
