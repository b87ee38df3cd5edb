#include "http/client.h"

#include <string.h>

#include "http/descriptors.h"
#include "http/request.h"
#include "http/tls.h"

enum {
    CONNECT_TIMEOUT_MS = 10000,
    CA_CACHE_SECONDS = 60, /* after which a changed file is read again */
};

wsn_status wsn_http_credentials_check(const wsn_http_credentials *credentials, wsn_error *err)
{
    if (credentials->proxy && *credentials->proxy) {
        CURLU *url = curl_url();
        CURLUcode code = curl_url_set(url, CURLUPART_URL, credentials->proxy,
                                      CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME);
        curl_url_cleanup(url);
        if (code != CURLUE_OK)
            return wsn_fail(err, WSN_BAD_CONFIG, "proxy: write it like http://proxy:3128 (%s)",
                            curl_url_strerror(code));
    }
    return wsn_tls_check_files("", credentials->ca, credentials->certificate, credentials->key,
                               err);
}

static void open_share(void *context)
{
    wsn_client_share *share = context;
    share->pool = wsn_pool_new(share->loop, share->client->max_sockets,
                               share->client->max_retry_sockets, wsn_http_request_finish);
}

static void close_share(void *context)
{
    wsn_client_share *share = context;
    wsn_pool_free(share->pool);
}

wsn_status wsn_http_client_open(const wsn_http_client_options *options, const wsn_loops *loops,
                                wsn_http_client **out, wsn_error *err)
{
    WSN_TRY(wsn_tls_check_files("delivery.", options->ca, options->certificate, options->key, err));
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return wsn_fail(err, WSN_BAD_CONFIG, "libcurl cannot start");

    size_t sockets = wsn_descriptor_share(options->max_sockets ? options->max_sockets : 16384);
    size_t retry_sockets = options->max_retry_sockets ? options->max_retry_sockets : 256;
    wsn_http_client *client = g_new(wsn_http_client, 1);
    *client = (wsn_http_client){
        .policy = options->policy,
        .ca = g_strdup(options->ca),
        .certificate = g_strdup(options->certificate),
        .key = g_strdup(options->key),
        .timeout_ms = options->timeout_ms > 0 ? options->timeout_ms : 30000,
        .max_sockets = sockets / loops->count,
        .max_retry_sockets = retry_sockets / loops->count,
        .shares = g_new0(wsn_client_share, loops->count),
        .share_count = loops->count,
    };
    for (size_t i = 0; i < loops->count; i++) {
        client->shares[i] = (wsn_client_share){ .client = client, .loop = loops->at[i] };
        wsn_loop_call(loops->at[i], open_share, &client->shares[i]);
    }
    *out = client;
    return WSN_OK;
}

void wsn_http_client_close(wsn_http_client *client)
{
    if (!client)
        return;
    for (size_t i = 0; i < client->share_count; i++)
        wsn_loop_call(client->shares[i].loop, close_share, &client->shares[i]);
    g_free(client->shares);
    g_free(client->ca);
    g_free(client->certificate);
    g_free(client->key);
    g_free(client);
    curl_global_cleanup();
}

static void configure_transport(CURL *easy, const char *url, const char *proxy)
{
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "wsnd/" WSN_VERSION);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise giving up on a look-up waits for its thread. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* Empty strings keep libcurl from reading the environment. */
    curl_easy_setopt(easy, CURLOPT_PROXY, proxy ? proxy : "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
}

/* The system's bundle takes tens of milliseconds to read, whereas its folder is read one
 * certificate at a time. And libcurl caches a private file only if there is no folder. */
static void configure_tls(CURL *easy, const wsn_http_credentials *credentials)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_CAINFO, credentials->ca);
    if (credentials->ca)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_CA_CACHE_TIMEOUT, (long)CA_CACHE_SECONDS);
    if (credentials->certificate) {
        curl_easy_setopt(easy, CURLOPT_SSLCERT, credentials->certificate);
        curl_easy_setopt(easy, CURLOPT_SSLKEY, credentials->key);
        curl_easy_setopt(easy, CURLOPT_KEYPASSWD, "");
    }
}

static void configure_login(CURL *easy, const wsn_http_credentials *credentials)
{
    if (!credentials->user)
        return;
    curl_easy_setopt(easy, CURLOPT_USERNAME, credentials->user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, credentials->password ? credentials->password : "");
    curl_easy_setopt(easy, CURLOPT_HTTPAUTH,
                     credentials->digest ? CURLAUTH_DIGEST : CURLAUTH_BASIC);
}

static char *sharing_key(const char *url, const wsn_http_credentials *credentials)
{
    const char *separator = strstr(url, "://");
    const char *host = separator ? separator + strlen("://") : url;
    int length = (int)(host - url) + (int)strcspn(host, "/?#");
    return g_strdup_printf("%.*s\n%s\n%s\n%s", length, url, credentials->ca ? credentials->ca : "",
                           credentials->certificate ? credentials->certificate : "",
                           credentials->proxy ? credentials->proxy : "");
}

char *wsn_http_client_configure(const wsn_http_client *client, CURL *easy,
                                const wsn_http_destination *destination)
{
    const wsn_principal *owner = destination->owner;
    wsn_http_credentials credentials = destination->credentials;
    if (!credentials.ca)
        credentials.ca = client->ca;
    /* A stranger must not have the broker vouch for requests to an address of their choice. */
    bool is_stranger = owner && wsn_principal_is_stranger(owner);
    if (!credentials.certificate && !is_stranger) {
        credentials.certificate = client->certificate;
        credentials.key = client->key;
    }
    configure_transport(easy, destination->url, credentials.proxy);
    configure_tls(easy, &credentials);
    configure_login(easy, &credentials);
    return sharing_key(destination->url, &credentials);
}
