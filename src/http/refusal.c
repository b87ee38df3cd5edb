#include "http/refusal.h"

#include <string.h>

static const struct {
    const char *status, *text;
} refusals[] = {
    [WSN_REFUSE_MALFORMED] = { "400 Bad Request",
                               "The request line or a header is not valid HTTP/1.1." },
    [WSN_REFUSE_FRAMING] = { "400 Bad Request", "The request needs either one Content-Length or "
                                                "Transfer-Encoding: chunked." },
    [WSN_REFUSE_PATH] = { "400 Bad Request", "The path is not UTF-8 text." },
    [WSN_REFUSE_METHOD] = { "501 Not Implemented", "The method is not supported; use POST." },
    [WSN_REFUSE_EXPECTATION] = { "417 Expectation Failed", "Expect can only be 100-continue." },
    [WSN_REFUSE_ENCODING] = { "415 Unsupported Media Type",
                              "Content-Encoding must be gzip or deflate, or be left out." },
    [WSN_REFUSE_CORRUPT_GZIP] = { "400 Bad Request", "The body is cut short, or is not compressed "
                                                     "as its Content-Encoding says." },
    [WSN_REFUSE_HEADER_SIZE] = { "431 Request Header Fields Too Large",
                                 "The headers are too large" },
    [WSN_REFUSE_BODY_SIZE] = { "413 Content Too Large",
                               "The body has a malformed chunk, or is too large" },
    [WSN_REFUSE_GUNZIPPED_SIZE] = { "413 Content Too Large",
                                    "The body is too large once decompressed" },
    [WSN_REFUSE_SLOW] = { "408 Request Timeout", "The request took too long to arrive" },
    [WSN_REFUSE_CONNECTIONS] = { "503 Service Unavailable",
                                 "The broker has too many connections for now" },
    [WSN_REFUSE_BYTES_IN_FLIGHT] = { "503 Service Unavailable",
                                     "The broker is receiving too much for now" },
    [WSN_REFUSE_STOPPING] = { "503 Service Unavailable", "The broker is stopping." },
};

static char *describe(const wsn_listener_options *limits, wsn_refusal refusal)
{
    const char *text = refusals[refusal].text;
    switch (refusal) {
    case WSN_REFUSE_HEADER_SIZE:
        return g_strdup_printf("%s: limits.header_bytes is %zu.", text, limits->max_header_bytes);
    case WSN_REFUSE_BODY_SIZE:
    case WSN_REFUSE_GUNZIPPED_SIZE:
        return g_strdup_printf("%s: limits.body_bytes is %zu.", text, limits->max_body_bytes);
    case WSN_REFUSE_SLOW:
        return g_strdup_printf("%s: limits.request_time is %" G_GINT64_FORMAT " ms.", text,
                               limits->request_timeout_ms);
    case WSN_REFUSE_CONNECTIONS:
        return g_strdup_printf("%s: limits.connections and the limit on open files allow %zu.",
                               text, limits->max_connections);
    case WSN_REFUSE_BYTES_IN_FLIGHT:
        return g_strdup_printf("%s: limits.bytes_in_flight is %zu.", text,
                               limits->max_bytes_in_flight);
    default:
        return g_strdup(text);
    }
}

static char *respond(wsn_listener *listener, const wsn_peer *peer, const char *status,
                     const char *text)
{
    listener->refusals++;
    wsn_log_write(&listener->limits.log, wsn_log_pace_level(&listener->warnings),
                  "%s: refused %s: %s", listener->setting, peer->address.text, text);
    return g_strdup_printf("HTTP/1.1 %s\r\n"
                           "Content-Type: text/plain; charset=utf-8\r\n"
                           "Content-Length: %zu\r\n"
                           "X-Content-Type-Options: nosniff\r\n"
                           "%s"
                           "Connection: close\r\n"
                           "\r\n"
                           "%s\n",
                           status, strlen(text) + 1,
                           g_str_has_prefix(status, "503") ? "Retry-After: 1\r\n" : "", text);
}

char *wsn_refusal_response(wsn_listener *listener, const wsn_peer *peer, wsn_refusal refusal)
{
    g_autofree char *text = describe(&listener->limits, refusal);
    return respond(listener, peer, refusals[refusal].status, text);
}

char *wsn_refusal_response_for(wsn_listener *listener, const wsn_peer *peer, const wsn_error *err)
{
    const char *status = err->reason == WSN_FORBIDDEN ? "403 Forbidden" : "400 Bad Request";
    return respond(listener, peer, status, err->text);
}
