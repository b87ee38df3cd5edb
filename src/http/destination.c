#include "http/destination.h"

#include <string.h>

wsn_destination *wsn_destination_copy(const wsn_destination *destination)
{
    wsn_destination *copy = g_new0(wsn_destination, 1);
    if (destination)
        *copy = (wsn_destination){
            .user = g_strdup(destination->user),
            .password = g_strdup(destination->password),
            .auth = destination->auth,
            .ca = g_strdup(destination->ca),
            .certificate = g_strdup(destination->certificate),
            .key = g_strdup(destination->key),
            .proxy = g_strdup(destination->proxy),
            .secret = g_strdup(destination->secret),
        };
    return copy;
}

void wsn_destination_free(wsn_destination *destination)
{
    if (!destination)
        return;
    g_free(destination->user);
    g_free(destination->password);
    g_free(destination->ca);
    g_free(destination->certificate);
    g_free(destination->key);
    g_free(destination->proxy);
    g_free(destination->secret);
    g_free(destination);
}

bool wsn_destination_sends_token(const wsn_destination *destination)
{
    return destination->auth == WSN_AUTH_TOKEN || destination->auth == WSN_AUTH_EITHER;
}

wsn_http_credentials wsn_destination_credentials(const wsn_destination *destination)
{
    if (!destination)
        return (wsn_http_credentials){ 0 };

    bool in_envelope = wsn_destination_sends_token(destination);
    return (wsn_http_credentials){
        .user = in_envelope ? NULL : destination->user,
        .password = in_envelope ? NULL : destination->password,
        .digest = destination->auth == WSN_AUTH_DIGEST,
        .ca = destination->ca,
        .certificate = destination->certificate,
        .key = destination->key,
        .proxy = destination->proxy,
    };
}

GBytes *wsn_destination_signing_key(const wsn_destination *destination)
{
    const char *text = destination ? destination->secret : NULL;
    if (!text)
        return NULL;
    if (g_str_has_prefix(text, "whsec_"))
        text += strlen("whsec_");

    /* GLib's decoder passes over what it does not know. */
    gsize size;
    guchar *key = g_base64_decode(text, &size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(key, size);
    g_autofree char *again = g_base64_encode(key, size);
    return size > 0 && g_str_equal(again, text) ? g_steal_pointer(&bytes) : NULL;
}

static bool has_scheme(const char *address, const char *start)
{
    return g_ascii_strncasecmp(address, start, strlen(start)) == 0;
}

static const char *find_mistake(const wsn_destination *destination, const char *address)
{
    g_autoptr(GBytes) key = wsn_destination_signing_key(destination);
    bool is_webhook = has_scheme(address, "webhook+"), is_mqtt = has_scheme(address, "mqtt");
    bool names_auth = destination->auth != WSN_AUTH_BASIC && destination->auth != WSN_AUTH_EITHER;

    if (!destination->user && (destination->password || names_auth))
        return "`password` and `auth` need a `user`";
    if (destination->secret && !key)
        return "`secret` must be whsec_ followed by base64, such as the output of "
               "`openssl rand -base64 32`";
    if (is_webhook && destination->auth == WSN_AUTH_TOKEN)
        return "a webhook has no SOAP header for a token; set `auth` to basic or digest";
    if (is_mqtt && (destination->auth != WSN_AUTH_BASIC || destination->proxy))
        return "MQTT takes neither `auth` nor `proxy`; remove them";
    return NULL;
}

wsn_status wsn_destination_check(const wsn_destination *destination, const char *address,
                                 wsn_error *err)
{
    const char *mistake = find_mistake(destination, address);
    if (mistake)
        return wsn_fail(err, WSN_BAD_CONFIG, "%s", mistake);

    wsn_http_credentials credentials = wsn_destination_credentials(destination);
    return wsn_http_credentials_check(&credentials, err);
}
