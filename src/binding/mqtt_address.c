#include "binding/mqtt_address.h"

#include <mosquitto.h>
#include <string.h>

#define FORM "mqtt[s]://HOST[:PORT][/PREFIX]"

static char *prefix_of(GUri *uri)
{
    const char *path = g_uri_get_path(uri);
    path += strspn(path, "/");
    size_t size = strlen(path);
    while (size > 0 && path[size - 1] == '/')
        size--;
    return g_strndup(path, size);
}

wsn_status wsn_mqtt_address_parse(const char *text, wsn_mqtt_address *out, wsn_error *err)
{
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_query(uri))
        return wsn_fail(err, WSN_ADDRESS_REFUSED, "an MQTT address has the form " FORM);

    g_autofree char *prefix = prefix_of(uri);
    if (g_uri_get_fragment(uri) || strpbrk(prefix, "+#") || *prefix == '$' ||
        mosquitto_validate_utf8(prefix, (int)MIN(strlen(prefix), (size_t)G_MAXINT)) != 0)
        return wsn_fail(err, WSN_ADDRESS_REFUSED,
                        "in " FORM ", PREFIX is plain text without + or #, and not led by $");

    bool uses_tls = g_str_equal(g_uri_get_scheme(uri), "mqtts");
    int usual_port = uses_tls ? 8883 : 1883;
    *out = (wsn_mqtt_address){
        .host = g_strdup(g_uri_get_host(uri)),
        .port = (uint16_t)(g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : usual_port),
        .uses_tls = uses_tls,
        .user = g_strdup(g_uri_get_user(uri)),
        .password = g_strdup(g_uri_get_password(uri)),
        .prefix = g_steal_pointer(&prefix),
    };
    return WSN_OK;
}

void wsn_mqtt_address_clear(wsn_mqtt_address *address)
{
    g_free(address->host);
    g_free(address->user);
    g_free(address->password);
    g_free(address->prefix);
}

char *wsn_mqtt_topic(const char *prefix, const char *key)
{
    if (!key)
        return g_strdup(*prefix ? prefix : "notification");

    GString *topic = g_string_new(prefix);
    if (*prefix)
        g_string_append_c(topic, '/');
    for (const char *at = key; *at; at++) {
        const char *end_of_namespace = *at == '{' ? strchr(at, '}') : NULL;
        if (end_of_namespace)
            at = end_of_namespace;
        else
            g_string_append_c(topic, strchr("+#$", *at) ? '_' : *at);
    }
    return g_string_free(topic, FALSE);
}
