/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the credentials in a URI. People type them as they are, so no URI parser will do. */
#include "tool/sources/uri.h"

#include "base/text.h"

#include <string.h>

/* A password's parameter may be called anything, so it is the harmless ones that are listed. */
#define HARMLESS_PARAMETER                                                                         \
    "^((action|cam|camera|ch|chn|channel|codec|format|fps|height|profile|quality|resolution|size|" \
    "src|stream|subtype|user|username|width)=[\\w.-]*|stream|snapshot)$"

gboolean nb_is_uri(const char *location)
{
    const char *scheme = g_uri_peek_scheme(location);

    return scheme && g_str_has_prefix(location + strlen(scheme), "://");
}

static const char *find_authority(const char *uri)
{
    return strstr(uri, "://") + strlen("://");
}

/* The "@" before the host, or NULL. */
static const char *find_end_of_credentials(const char *authority)
{
    const char *query = strchr(authority, '?');
    const gssize before_query = query && strchr(query, '=') ? query - authority : -1;

    if (g_regex_match_simple("^(\\[|[^:@/?]*(:\\d{1,5})?[/?])", authority, G_REGEX_RAW, 0))
        return NULL;
    const char *at = g_strrstr_len(authority, before_query, "@");

    return at ? at : strrchr(authority, '@');
}

/* A parameter of a query is a secret even with no name; a part of a path needs a "=" to be one. */
static gboolean append_parameter(const GMatchInfo *match, GString *shown, gpointer unused)
{
    g_autofree char *parameter = g_match_info_fetch(match, 0);
    const char *equals = strchr(parameter, '=');

    if (g_regex_match_simple(HARMLESS_PARAMETER, parameter, G_REGEX_CASELESS, 0))
        g_string_append(shown, parameter);
    else if (equals && equals[1] && equals[1] != '=')
        g_string_append_len(shown, parameter, equals + 1 - parameter);
    return FALSE;
}

char *nb_media_display_name(const char *location)
{
    if (!nb_is_uri(location))
        return g_utf8_validate(location, -1, NULL) ? g_strdup(location)
                                                   : nb_text_from_name(location);
    g_autofree char *uri = nb_text_from_name(location);
    g_autoptr(GRegex) parameters = g_regex_new("(?<=[?&])[^&]+|[^/?&;=]*=[^&]*", 0, 0, NULL);
    const char *authority = find_authority(uri), *at = find_end_of_credentials(authority);
    const char *colon = at ? memchr(authority, ':', at - authority) : NULL;
    g_autofree char *rest = g_regex_replace_eval(parameters, at ? at + 1 : authority, -1, 0, 0,
                                                 append_parameter, NULL, NULL);

    /* A user name with no password is a token. */
    if (!colon || colon + 1 == at)
        return g_strdup_printf("%.*s%s", (int)(authority - uri), uri, rest);
    return g_strdup_printf("%.*s@%s", (int)(colon - uri), uri, rest);
}

static gboolean append_display_name(const GMatchInfo *match, GString *text, gpointer unused)
{
    g_autofree char *uri = g_match_info_fetch(match, 0);
    g_autofree char *name = nb_media_display_name(uri);

    g_string_append(text, name);
    return FALSE;
}

char *nb_text_without_credentials(const char *text, const char *location)
{
    g_autofree char *known = g_regex_escape_string(location, -1);
    g_autofree char *pattern = g_strconcat(known, "|\\w+://\\S+", NULL);
    g_autoptr(GRegex) uris = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

    return g_regex_replace_eval(uris, text, -1, 0, 0, append_display_name, NULL, NULL);
}

char *nb_uri_escape_credentials(const char *uri)
{
    const char *authority = find_authority(uri), *at = find_end_of_credentials(authority);

    if (!at)
        return g_strdup(uri);
    g_autofree char *typed = g_strndup(authority, at - authority);
    /* With a "%" that begins no escape, it was typed as it is. */
    g_autofree char *unescaped = g_uri_unescape_string(typed, NULL);
    g_autofree char *escaped = g_uri_escape_string(typed, unescaped ? ":%" : ":", FALSE);

    return g_strdup_printf("%.*s%s%s", (int)(authority - uri), uri, escaped, at);
}
