#include "http/reception.h"

#include <string.h>
#include <strings.h>

#include "http/fields.h"
#include "http/forwarded.h"

struct wsn_reception {
    bool is_on_loopback;
    const char *scheme;
    char *public_url;
    char *identity_header;
    wsn_networks *proxies;
    GPtrArray *hosts;   /* names that are ours */
    GPtrArray *origins; /* as browsers write them */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_reception, wsn_reception_free)

/* The headers that matter here. */
typedef struct {
    const char *host, *origin, *identity;
    bool is_forwarded;
} claims;

/* An http or https URL with nothing but a host, a port and a path; or NULL. */
static GUri *parse_site(const char *url)
{
    g_autoptr(GUri) uri =
        g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    if (!uri || strpbrk(url, " \t\"<>") || !g_uri_get_host(uri) || !*g_uri_get_host(uri) ||
        g_uri_get_userinfo(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return NULL;
    const char *scheme = g_uri_get_scheme(uri);
    return g_str_equal(scheme, "http") || g_str_equal(scheme, "https") ? g_steal_pointer(&uri)
                                                                       : NULL;
}

static void add_origin(wsn_reception *reception, GUri *site)
{
    const char *scheme = g_uri_get_scheme(site);
    int port = g_uri_get_port(site);
    bool is_implied = port == (g_str_equal(scheme, "https") ? 443 : 80);
    g_ptr_array_add(reception->origins,
                    g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, g_uri_get_host(site),
                               is_implied ? -1 : port, "", NULL, NULL));
}

static wsn_status take_public_url(wsn_reception *reception, const char *url, wsn_error *err)
{
    g_autoptr(GUri) site = parse_site(url);
    if (!site)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "public_url must look like https://broker.example.org or "
                        "https://example.org:8443/events, without a user, a query or blanks");
    size_t length = strlen(url);
    while (url[length - 1] == '/')
        length--;
    reception->public_url = g_strndup(url, length);
    g_ptr_array_add(reception->hosts, g_strdup(g_uri_get_host(site)));
    add_origin(reception, site);
    return WSN_OK;
}

static wsn_status take_origins(wsn_reception *reception, const char *list, wsn_error *err)
{
    g_auto(GStrv) items = wsn_list_split(list);
    for (char **item = items; *item; item++) {
        g_autoptr(GUri) site = parse_site(*item);
        if (!site || strlen(g_uri_get_path(site)) > 1)
            return wsn_fail(err, WSN_BAD_CONFIG,
                            "origins.allow: write \"%s\" as a scheme and a host, like "
                            "https://app.example.org",
                            *item);
        add_origin(reception, site);
    }
    return WSN_OK;
}

static wsn_status take_hosts(wsn_reception *reception, const char *list, wsn_error *err)
{
    g_auto(GStrv) items = wsn_list_split(list);
    for (char **item = items; *item; item++) {
        wsn_authority authority;
        if (!wsn_authority_parse(*item, &authority))
            return wsn_fail(err, WSN_BAD_CONFIG,
                            "hosts.allow: write \"%s\" as a host name, like broker.example.org",
                            *item);
        g_ptr_array_add(reception->hosts, g_strdup(authority.host));
    }
    return WSN_OK;
}

static bool is_set(const char *text)
{
    return text && *text;
}

wsn_status wsn_reception_new(const wsn_listener_options *options, bool is_on_loopback,
                             wsn_reception **out, wsn_error *err)
{
    g_autoptr(wsn_reception) reception = g_new0(wsn_reception, 1);
    reception->is_on_loopback = is_on_loopback;
    reception->scheme = options->tls ? "https" : "http";
    reception->hosts = g_ptr_array_new_with_free_func(g_free);
    reception->origins = g_ptr_array_new_with_free_func(g_free);

    wsn_authority own;
    if (wsn_authority_parse(options->address, &own))
        g_ptr_array_add(reception->hosts, g_strdup(own.host));
    if (is_set(options->public_url))
        WSN_TRY(take_public_url(reception, options->public_url, err));
    WSN_TRY(take_hosts(reception, options->hosts, err));
    WSN_TRY(take_origins(reception, options->origins, err));
    WSN_TRY(
        wsn_networks_parse(options->trusted_proxies, "proxy.trusted", &reception->proxies, err));
    if (is_set(options->identity_header)) {
        if (!is_set(options->trusted_proxies))
            return wsn_fail(err, WSN_BAD_CONFIG,
                            "proxy.identity_header needs proxy.trusted, the proxy's address");
        reception->identity_header = g_strdup(options->identity_header);
    }
    *out = g_steal_pointer(&reception);
    return WSN_OK;
}

void wsn_reception_free(wsn_reception *reception)
{
    if (!reception)
        return;
    g_free(reception->public_url);
    g_free(reception->identity_header);
    wsn_networks_free(reception->proxies);
    g_ptr_array_unref(reception->hosts);
    g_ptr_array_unref(reception->origins);
    g_free(reception);
}

static wsn_status read_claims(const wsn_reception *reception, const struct evkeyvalq *headers,
                              claims *out, wsn_error *err)
{
    for (const struct evkeyval *each = headers->tqh_first; each; each = each->next.tqe_next) {
        const char **single = NULL;
        if (strcasecmp(each->key, "Host") == 0)
            single = &out->host;
        else if (strcasecmp(each->key, "Origin") == 0)
            single = &out->origin;
        else if (reception->identity_header && !strcasecmp(each->key, reception->identity_header))
            single = &out->identity;
        else if (wsn_forwarded_is_header(each->key))
            out->is_forwarded = true;

        if (single && *single)
            return wsn_fail(err, WSN_BAD_REQUEST, "The request has two %s headers.", each->key);
        if (single)
            *single = each->value;
    }
    out->is_forwarded |= out->identity != NULL;
    return WSN_OK;
}

static bool is_listed(const GPtrArray *list, const char *text)
{
    for (guint i = 0; i < list->len; i++)
        if (strcasecmp(list->pdata[i], text) == 0)
            return true;
    return false;
}

/* Whether no stranger's DNS could have pointed this name at the listener. */
static bool is_our_host(const wsn_reception *reception, const char *host)
{
    if (is_listed(reception->hosts, host) || wsn_ip_is_localhost(host))
        return true;
    wsn_ip ip;
    return wsn_ip_parse(host, &ip) &&
           (!reception->is_on_loopback || wsn_ip_kind_of(&ip) == WSN_IP_LOOPBACK);
}

static bool is_same_origin(const char *origin, const char *host)
{
    const char *separator = strstr(origin, "://");
    return host && separator && strcasecmp(separator + strlen("://"), host) == 0;
}

static wsn_status check_site(const wsn_reception *reception, const claims *claimed, wsn_error *err)
{
    wsn_authority named;
    if (claimed->host && !wsn_authority_parse(claimed->host, &named))
        return wsn_fail(err, WSN_BAD_REQUEST, "The Host header is not a host and a port.");

    bool is_browser = claimed->origin != NULL;
    bool is_listed_origin = is_browser && is_listed(reception->origins, claimed->origin);
    if (is_browser && !is_listed_origin && !is_same_origin(claimed->origin, claimed->host))
        return wsn_fail(err, WSN_FORBIDDEN,
                        "The Origin header names another site, which origins.allow does not list.");

    bool must_be_ours = reception->is_on_loopback || (is_browser && !is_listed_origin);
    if (must_be_ours && claimed->host && !is_our_host(reception, named.host))
        return wsn_fail(err, WSN_FORBIDDEN,
                        "The Host header names %s, which is in neither public_url nor hosts.allow.",
                        named.host);
    return WSN_OK;
}

static void set_base_url(const wsn_reception *reception, const wsn_peer *peer, const char *scheme,
                         const char *host, GString *url)
{
    if (reception->public_url) {
        g_string_assign(url, reception->public_url);
        return;
    }
    g_string_assign(url, scheme);
    g_string_append(url, "://");
    wsn_ip own;
    if (host)
        g_string_append(url, host);
    else if (wsn_ip_of_own_end(peer->socket, &own))
        g_string_append(url, wsn_ip_format_with_port(&own).text);
}

static void believe_proxy(const wsn_reception *reception, const wsn_peer *peer,
                          const struct evkeyvalq *headers, const claims *claimed, wsn_visit *visit)
{
    wsn_forwarded said = wsn_forwarded_read(headers, reception->proxies);
    if (said.has_client) {
        visit->forwarded_address = wsn_ip_format(&said.client);
        visit->caller.address = visit->forwarded_address.text;
    }
    if (is_set(claimed->identity) && g_utf8_validate(claimed->identity, -1, NULL))
        visit->caller.identity = claimed->identity;
    set_base_url(reception, peer, said.scheme ? said.scheme : reception->scheme,
                 *said.host ? said.host : claimed->host, visit->base_url);
}

wsn_status wsn_reception_admit(const wsn_reception *reception, const wsn_peer *peer,
                               const struct evkeyvalq *headers, wsn_visit *visit, wsn_error *err)
{
    claims claimed = { 0 };
    WSN_TRY(read_claims(reception, headers, &claimed, err));
    if (!is_set(claimed.host))
        claimed.host = NULL;
    WSN_TRY(check_site(reception, &claimed, err));

    /* A proxy's own address and certificate say nothing about whom it speaks for. */
    visit->caller =
        (wsn_principal){ .trust = WSN_TRUST_REMOTE, .is_proxied = claimed.is_forwarded };
    set_base_url(reception, peer, reception->scheme, claimed.host, visit->base_url);
    if (claimed.is_forwarded) {
        if (wsn_networks_hold(reception->proxies, &peer->ip))
            believe_proxy(reception, peer, headers, &claimed, visit);
        return WSN_OK;
    }

    visit->caller.address = peer->address.text;
    visit->caller.identity = peer->subject;
    if (!reception->public_url && wsn_ip_kind_of(&peer->ip) == WSN_IP_LOOPBACK)
        visit->caller.trust = WSN_TRUST_LOOPBACK;
    return WSN_OK;
}
