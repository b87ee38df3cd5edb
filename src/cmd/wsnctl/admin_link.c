#include "cmd/wsnctl/admin_link.h"

#include <errno.h>

#include "cmd/wsnctl/table.h"

enum {
    CONNECT_TIMEOUT_S = 10,
    SILENCE_TIMEOUT_S = 300,
};

typedef struct curl_slist header_list;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(header_list, curl_slist_free_all)

typedef struct {
    CURL *curl;
    FILE *download;
    GString *body;
    int write_error;
} reception;

static long status_of(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(char *bytes, size_t size G_GNUC_UNUSED, size_t count, void *context)
{
    reception *reply = context;
    if (!reply->download || status_of(reply->curl) != 200)
        g_string_append_len(reply->body, bytes, (gssize)count);
    else if (fwrite(bytes, 1, count, reply->download) != count)
        reply->write_error = errno;
    return reply->write_error ? 0 : count;
}

static char *url_of(const ctl_link *link, const ctl_request *request)
{
    GString *url = g_string_new(link->url);
    g_string_append(url, request->path);
    json_t *parameters = (json_t *)request->parameters;
    char separator = '?';
    for (void *at = json_object_iter(parameters); at; at = json_object_iter_next(parameters, at)) {
        g_string_append_printf(url, "%c%s=", separator, json_object_iter_key(at));
        g_string_append_uri_escaped(url, json_string_value(json_object_iter_value(at)), NULL,
                                    FALSE);
        separator = '&';
    }
    return g_string_free(url, FALSE);
}

static void set_connection(const ctl_link *link)
{
    CURL *curl = link->curl;
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* or http_proxy would get the token */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_SSLCERT, link->certificate);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, link->key);
    if (link->ca) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, link->ca);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (link->user) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, link->user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, g_getenv("WSNCTL_PASSWORD"));
    } else if (link->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, link->token);
    }
}

static wsn_status transfer(ctl_link *link, const ctl_request *request, reception *reply,
                           wsn_error *err)
{
    CURL *curl = link->curl;
    g_autofree char *url = url_of(link, request);
    g_autoptr(header_list) headers = curl_slist_append(NULL, "Content-Type: application/xml");
    char problem[CURL_ERROR_SIZE] = "";
    set_connection(link);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    if (g_str_equal(request->method, "POST")) {
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t)(request->xml ? request->xml->len : 0));
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->xml ? request->xml->str : "");
    }
    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    if (reply->write_error)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s", g_strerror(reply->write_error));
    if (code == CURLE_OK)
        return WSN_OK;
    bool is_lasting = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
                      code == CURLE_SSL_CERTPROBLEM;
    return wsn_fail(err, is_lasting ? WSN_BAD_CONFIG : WSN_BUSY, "no answer from %s: %s", link->url,
                    *problem ? problem : curl_easy_strerror(code));
}

static wsn_status judge(const ctl_link *link, const ctl_request *request, const json_t *answer,
                        wsn_error *err)
{
    long status = status_of(link->curl);
    if (status == 303 || (status == 200 && (answer || request->download)))
        return WSN_OK;
    wsn_reason reason = status >= 500 || status == 429 ? WSN_BUSY : WSN_BAD_REQUEST;
    if (status == 401 && link->token)
        return wsn_fail(err, reason, "%s does not accept the token: is it another broker's?",
                        link->url);
    if (ctl_text(answer, "error"))
        return wsn_fail(err, reason, "%s", ctl_text(answer, "error"));
    return wsn_fail(
        err, reason,
        "%s answered with HTTP %ld, and not as the admin API does: is that admin.listen?",
        link->url, status);
}

wsn_status ctl_link_ask(ctl_link *link, const ctl_request *request, json_t **out, wsn_error *err)
{
    g_autoptr(GString) body = g_string_new(NULL);
    curl_easy_reset(link->curl);
    WSN_TRY(transfer(link, request, &(reception){ link->curl, request->download, body, 0 }, err));

    const char *location = NULL;
    curl_easy_getinfo(link->curl, CURLINFO_REDIRECT_URL, &location);
    g_free(link->location);
    link->location = g_strdup(location);
    g_autoptr(json_t) answer = json_loadb(body->str, body->len, 0, NULL);
    if (out)
        *out = json_incref(answer);
    return judge(link, request, answer, err);
}
