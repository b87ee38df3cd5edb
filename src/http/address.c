#include "http/address.h"

#include <string.h>

#include "http/ip.h"

static int port_of(GUri *uri)
{
    if (g_uri_get_port(uri) > 0)
        return g_uri_get_port(uri);
    return g_str_has_suffix(g_uri_get_scheme(uri), "s") ? 443 : 80;
}

static bool same_host(GUri *a, GUri *b)
{
    const char *first = g_uri_get_host(a), *second = g_uri_get_host(b);
    return first && second && g_ascii_strcasecmp(first, second) == 0;
}

static bool same_origin(GUri *a, GUri *b)
{
    return same_host(a, b) && g_str_equal(g_uri_get_scheme(a), g_uri_get_scheme(b)) &&
           port_of(a) == port_of(b);
}

bool wsn_address_same_origin(const char *a, const char *b)
{
    if (g_str_equal(a, b))
        return true;
    g_autoptr(GUri) first = g_uri_parse(a, G_URI_FLAGS_ENCODED, NULL);
    g_autoptr(GUri) second = g_uri_parse(b, G_URI_FLAGS_ENCODED, NULL);
    return first && second && same_origin(first, second);
}

bool wsn_address_is_loopback(const char *address)
{
    g_autoptr(GUri) uri = g_uri_parse(address, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    wsn_ip ip;
    return host && (wsn_ip_is_localhost(host) ||
                    (wsn_ip_parse(host, &ip) && wsn_ip_kind_of(&ip) == WSN_IP_LOOPBACK));
}

char *wsn_address_without_user(const char *address)
{
    const char *slashes = strstr(address, "://");
    if (!slashes)
        return g_strdup(address);

    const char *authority = slashes + 3;
    const char *at = memrchr(authority, '@', strcspn(authority, "/?#"));
    if (!at)
        return g_strdup(address);
    return g_strdup_printf("%.*s%s", (int)(authority - address), address, at + 1);
}

/* Whether the host is what a machine calls itself, which need not hold from outside. */
static bool names_itself(GUri *uri)
{
    const char *host = g_uri_get_host(uri);
    return !host || !*host || g_hostname_is_ip_address(host) || wsn_ip_is_localhost(host);
}

static bool same_device(GUri *device, GUri *uri)
{
    return same_host(device, uri) && (g_str_equal(g_uri_get_scheme(uri), "https") ||
                                      !g_str_equal(g_uri_get_scheme(device), "https"));
}

bool wsn_address_same_device(const char *device, const char *address)
{
    g_autoptr(GUri) first = g_uri_parse(device, G_URI_FLAGS_ENCODED, NULL);
    g_autoptr(GUri) second = g_uri_parse(address, G_URI_FLAGS_ENCODED, NULL);
    return first && second && same_device(first, second);
}

static char *on_origin_of(GUri *base, const char *path, const char *query)
{
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(base), g_uri_get_userinfo(base),
                      g_uri_get_host(base), g_uri_get_port(base), path, query, NULL);
}

static char *mend(const char *given, const char *asked, bool stays_on_device)
{
    g_autoptr(GUri) base = g_uri_parse(asked, G_URI_FLAGS_ENCODED, NULL);
    g_autoptr(GUri) uri =
        base ? g_uri_parse_relative(base, given, G_URI_FLAGS_ENCODED, NULL) : NULL;

    /* Petals and others use a URI that is only a name, and expect to be called where they were. */
    if (!*given || !uri || !g_str_has_prefix(g_uri_get_scheme(uri), "http"))
        return g_strdup(asked);

    bool is_mistaken =
        stays_on_device ? !same_device(base, uri) : names_itself(uri) && !same_host(uri, base);
    if (!is_mistaken && !same_origin(uri, base))
        return g_uri_to_string(uri);
    return on_origin_of(base, g_uri_get_path(uri), g_uri_get_query(uri));
}

char *wsn_address_mend(const char *given, const char *asked)
{
    return mend(given, asked, false);
}

char *wsn_address_mend_on_device(const char *given, const char *asked)
{
    return mend(given, asked, true);
}

char *wsn_address_with_usual_path(const char *address, const char *path)
{
    g_autoptr(GUri) uri = g_uri_parse(address, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || strlen(g_uri_get_path(uri)) > strlen("/"))
        return g_strdup(address);
    return on_origin_of(uri, path, g_uri_get_query(uri));
}
