#include "soap/endpoint.h"

#include "soap/request.h"

#define TOPICS_FOLDER "topics/"

/* Where wsdl/ has the address of a port. */
#define ADDRESS_MARK "urn:wsnd:address"

static const unsigned char wsdl[] = {
#include <broker.wsdl.inc>
    0
};

static const char *const broker_names[] = {
    "NotificationBroker", "NotificationProducer", "NotificationConsumer", "CreatePullPoint", NULL,
};

struct wsn_endpoint {
    wsn_endpoint_parts parts;
    wsn_mount mounts[];
};

wsn_endpoint *wsn_endpoint_new(const wsn_endpoint_parts *parts)
{
    wsn_endpoint *endpoint = g_malloc(sizeof *endpoint + parts->mount_count * sizeof(wsn_mount));
    endpoint->parts = *parts;
    endpoint->parts.mounts = endpoint->mounts;
    for (size_t i = 0; i < parts->mount_count; i++) {
        const wsn_mount *mount = &parts->mounts[i];
        endpoint->mounts[i] = (wsn_mount){
            .realm = mount->realm,
            .path = g_strdup(mount->path),
            .aliases = (const char *const *)g_strdupv((char **)mount->aliases),
        };
    }
    return endpoint;
}

void wsn_endpoint_free(wsn_endpoint *endpoint)
{
    if (!endpoint)
        return;
    for (size_t i = 0; i < endpoint->parts.mount_count; i++) {
        g_free((char *)endpoint->mounts[i].path);
        g_strfreev((char **)endpoint->mounts[i].aliases);
    }
    g_free(endpoint);
}

/* A final slash makes no difference. */
static bool is_among(const char *path, const char *const *names)
{
    for (; names && *names; names++) {
        size_t length = strlen(*names);
        if (strncmp(path, *names, length) == 0 &&
            (!path[length] || g_str_equal(path + length, "/")))
            return true;
    }
    return false;
}

/* Whether `path` is one of the mount's. If so, sets what it says in `request`. */
static bool route(const wsn_mount *mount, const char *path, wsn_request *request)
{
    request->mount = mount;
    size_t length = strlen(mount->path);
    if (strncmp(path, mount->path, length) != 0 || path[length] != '/')
        return is_among(path, mount->aliases);

    const char *rest = path + length + 1;
    if (is_among(rest, broker_names) || is_among(path, mount->aliases))
        return true;
    if (g_str_has_prefix(rest, TOPICS_FOLDER)) {
        request->topic = rest + strlen(TOPICS_FOLDER);
        return true;
    }
    request->target = wsn_target_from_path(rest);
    return request->target.place != WSN_AT_BROKER;
}

/* To ONVIF's clients, the first realm is a device. */
static bool route_to_device(const wsn_mount *first, const char *path, wsn_request *request)
{
    static const char *const services[] = { WSN_DEVICE_SERVICE, WSN_EVENT_SERVICE, NULL };
    if (!g_str_has_prefix(path, WSN_DEVICE_ROOT "/"))
        return false;
    const char *rest = path + strlen(WSN_DEVICE_ROOT "/");
    request->mount = first;
    request->is_at_device = true;
    request->target = wsn_target_from_path(rest);
    return is_among(rest, services) || request->target.place != WSN_AT_BROKER;
}

static void serve_wsdl(wsn_exchange *exchange)
{
    g_autofree char *path =
        g_uri_escape_string(exchange->path, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH, FALSE);
    g_autoptr(GString) address = g_string_new(NULL);
    wsn_xml_append_text(address, exchange->base_url);
    wsn_xml_append_text(address, path);

    g_autoptr(GString) document = g_string_new((const char *)wsdl);
    g_string_replace(document, ADDRESS_MARK, address->str, 0);
    exchange->reply(exchange, &(wsn_reply){ .status = 200,
                                            .content_type = "text/xml; charset=utf-8",
                                            .body = document->str,
                                            .body_bytes = document->len });
}

static bool asks_for_wsdl(const wsn_exchange *exchange)
{
    return (g_str_equal(exchange->method, "GET") || g_str_equal(exchange->method, "HEAD")) &&
           exchange->query && g_ascii_strncasecmp(exchange->query, "wsdl", strlen("wsdl")) == 0;
}

static void serve(const wsn_request *request)
{
    static const char *const allow[] = { "Allow", "POST", NULL };
    wsn_exchange *exchange = request->exchange;
    if (g_str_equal(exchange->method, "POST"))
        wsn_request_run(request);
    else if (request->topic)
        wsn_reply_text(exchange, 405, allow, "POST an XML document here to publish it.");
    else if (asks_for_wsdl(exchange))
        serve_wsdl(exchange);
    else
        wsn_reply_text(exchange, 405, allow, "POST a SOAP envelope here, or GET with ?wsdl.");
}

void wsn_endpoint_handle(void *context, wsn_exchange *exchange)
{
    const wsn_endpoint *endpoint = context;
    wsn_request request = { .exchange = exchange, .endpoint = &endpoint->parts };
    for (size_t i = 0; i < endpoint->parts.mount_count; i++) {
        if (route(&endpoint->mounts[i], exchange->path, &request)) {
            serve(&request);
            return;
        }
    }
    if (endpoint->parts.mount_count &&
        route_to_device(endpoint->mounts, exchange->path, &request)) {
        serve(&request);
        return;
    }

    g_autofree char *text =
        g_strdup_printf("Nothing is at this path. The broker is at %s/NotificationBroker.",
                        endpoint->parts.mount_count ? endpoint->mounts[0].path : "");
    wsn_reply_text(exchange, 404, NULL, text);
}
