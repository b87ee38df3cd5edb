#include "binding/mqtt_route.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "base/lock.h"

struct wsn_mqtt_search {
    wsn_loop *loop;
    wsn_mqtt_route_fn done;
    void *context;
    atomic_bool is_abandoned;

    char *host, *ca, *certificate, *key;
    uint16_t port;
    bool uses_tls;
    const wsn_address_policy *policy;
    wsn_principal owner;

    wsn_status status;
    wsn_error err;
    wsn_mqtt_route route;
};

void wsn_mqtt_route_clear(wsn_mqtt_route *route)
{
    g_clear_pointer(&route->addresses, g_array_unref);
    g_clear_pointer(&route->tls, SSL_CTX_free);
}

static wsn_status look_up(wsn_mqtt_search *search)
{
    struct addrinfo *found;
    int code =
        getaddrinfo(search->host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (code != 0)
        return wsn_fail(&search->err, WSN_PEER_UNAVAILABLE, "cannot look up %s: %s", search->host,
                        gai_strerror(code));

    GArray *addresses = search->route.addresses = g_array_new(FALSE, FALSE, sizeof(wsn_ip));
    wsn_fail(&search->err, WSN_PEER_UNAVAILABLE, "%s has no IP address", search->host);
    for (const struct addrinfo *at = found; at; at = at->ai_next) {
        wsn_ip ip;
        if (!wsn_ip_from_socket(at->ai_addr, &ip))
            continue;
        ip.port = search->port;
        if (!search->policy ||
            wsn_address_policy_judge(search->policy, &search->owner, &ip, &search->err) == WSN_OK)
            g_array_append_val(addresses, ip);
    }
    freeaddrinfo(found);
    return addresses->len > 0 ? WSN_OK : wsn_error_status(&search->err);
}

/* libmosquitto names the IP address that it was given; servers choose certificates by name. */
static void name_server(const SSL *session, int where, int result G_GNUC_UNUSED)
{
    X509_VERIFY_PARAM *expected = SSL_CTX_get0_param(SSL_get_SSL_CTX(session));
    if (where & SSL_CB_HANDSHAKE_START)
        SSL_set_tlsext_host_name((SSL *)session, X509_VERIFY_PARAM_get0_host(expected, 0));
}

static int refuse_to_prompt(char *buffer G_GNUC_UNUSED, int size G_GNUC_UNUSED,
                            int writing G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    return -1;
}

static bool load_files(SSL_CTX *tls, const wsn_mqtt_search *search)
{
    const char *key = search->key ? search->key : search->certificate;
    SSL_CTX_set_default_passwd_cb(tls, refuse_to_prompt);

    bool trusts = search->ca ? SSL_CTX_load_verify_file(tls, search->ca)
                             : SSL_CTX_set_default_verify_paths(tls);
    return trusts &&
           (!search->certificate || (SSL_CTX_use_certificate_chain_file(tls, search->certificate) &&
                                     SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM)));
}

static wsn_status prepare_tls(wsn_mqtt_search *search)
{
    SSL_CTX *tls = search->route.tls = SSL_CTX_new(TLS_client_method());
    X509_VERIFY_PARAM *expected = SSL_CTX_get0_param(tls);

    if (SSL_CTX_get_min_proto_version(tls) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_info_callback(tls, name_server);
    X509_VERIFY_PARAM_set_hostflags(expected, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    bool is_named = g_hostname_is_ip_address(search->host)
                        ? X509_VERIFY_PARAM_set1_ip_asc(expected, search->host)
                        : X509_VERIFY_PARAM_set1_host(expected, search->host, 0);
    if (is_named && load_files(tls, search))
        return WSN_OK;

    char cause[200];
    ERR_error_string_n(ERR_get_error(), cause, sizeof cause);
    ERR_clear_error();
    return wsn_fail(&search->err, WSN_PEER_UNAVAILABLE,
                    "cannot use the CA, certificate or key for %s: %s", search->host, cause);
}

static void finish(void *context)
{
    wsn_mqtt_search *search = context;
    bool is_wanted = !atomic_load(&search->is_abandoned);

    if (!is_wanted || search->status != WSN_OK)
        wsn_mqtt_route_clear(&search->route);
    if (is_wanted)
        search->done(search->context, search->status == WSN_OK ? NULL : &search->err,
                     search->route);

    g_free(search->host);
    g_free(search->ca);
    g_free(search->certificate);
    g_free(search->key);
    wsn_principal_clear(&search->owner);
    g_free(search);
}

static void run(void *context)
{
    wsn_mqtt_search *search = context;
    if (!atomic_load(&search->is_abandoned)) {
        search->status = look_up(search);
        if (search->status == WSN_OK && search->uses_tls)
            search->status = prepare_tls(search);
    }
    wsn_loop_post(search->loop, finish, search);
}

wsn_mqtt_search *wsn_mqtt_search_start(wsn_workers *workers, wsn_loop *loop,
                                       const wsn_mqtt_route_query *query, wsn_mqtt_route_fn done,
                                       void *context)
{
    wsn_mqtt_search *search = g_new(wsn_mqtt_search, 1);
    *search = (wsn_mqtt_search){
        .loop = loop,
        .done = done,
        .context = context,
        .host = g_strdup(query->address->host),
        .ca = g_strdup(query->files.ca),
        .certificate = g_strdup(query->files.certificate),
        .key = g_strdup(query->files.key),
        .port = query->address->port,
        .uses_tls = query->address->uses_tls,
        .policy = query->policy,
        .owner = wsn_principal_copy(query->owner),
    };
    wsn_workers_submit(workers, run, search);
    return search;
}

void wsn_mqtt_search_abandon(wsn_mqtt_search *search)
{
    atomic_store(&search->is_abandoned, true);
}
