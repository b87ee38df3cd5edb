#include "admin/inquiry.h"

#include <string.h>

enum {
    MAX_PARAMETER_BYTES = 32 * 1024,
};

void wsn_inquiry_finish(wsn_inquiry *request)
{
    request->exchange->on_gone = NULL;
    request->exchange->reply(
        request->exchange,
        &(wsn_reply){ .status = request->reply.status,
                      .content_type = request->reply.content_type,
                      .headers = (const char *const *)request->reply.headers->pdata,
                      .body = request->reply.body->str,
                      .body_bytes = request->reply.body->len,
                      .file = request->reply.file });
    g_string_free(request->reply.body, TRUE);
    g_ptr_array_unref(request->reply.headers);
    g_free(request->reply.content_type);
    g_free(request->reply.file);
    wsn_timer_free(request->hold);
    json_decref(request->result);
    g_clear_pointer(&request->parameters, g_hash_table_unref);
    g_free(request->argument);
    g_free(request);
}

void wsn_inquiry_reply(wsn_inquiry *request, int status, const char *content_type,
                       const char *const *headers, const char *body, size_t body_bytes)
{
    /* Replies hold payloads and addresses, which a browser must neither keep nor run. */
    static const char *const always[] = {
        "Cache-Control",
        "no-store",
        "X-Content-Type-Options",
        "nosniff",
        "Content-Security-Policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    };
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        g_ptr_array_add(all, g_strdup(always[i]));
    for (; headers && *headers; headers++)
        g_ptr_array_add(all, g_strdup(*headers));
    g_ptr_array_add(all, NULL);
    request->reply.status = status;
    request->reply.content_type = g_strdup(content_type);
    request->reply.headers = all;
    request->reply.body = g_string_new_len(body, (gssize)body_bytes);
}

void wsn_inquiry_reply_file(wsn_inquiry *request, const char *content_type, const char *path)
{
    wsn_inquiry_reply(request, 200, content_type, NULL, "", 0);
    request->reply.file = g_strdup(path);
}

void wsn_inquiry_reply_json(wsn_inquiry *request, int status, const char *const *headers,
                            const json_t *body)
{
    g_autofree char *text = json_dumps(body, JSON_COMPACT);
    wsn_inquiry_reply(request, status, "application/json", headers, text, text ? strlen(text) : 0);
}

static int http_status_of(const wsn_error *err)
{
    switch (err->reason) {
    case WSN_UNAUTHENTICATED:
        return 401;
    case WSN_FORBIDDEN:
        return 403;
    case WSN_RESOURCE_UNKNOWN:
        return 404;
    case WSN_NOT_MODIFIABLE:
        return 409;
    case WSN_TOO_LARGE:
        return 413;
    default:
        return wsn_error_status(err) == WSN_UNAVAILABLE ? 503 : 400;
    }
}

void wsn_inquiry_reply_error(wsn_inquiry *request, const wsn_error *err)
{
    static const char *const challenge[] = { "WWW-Authenticate", "Bearer realm=\"wsnd\"", NULL };
    static const char *const retry[] = { "Retry-After", "1", NULL };
    int status = http_status_of(err);
    /* What the handler had gathered, such as a failed reload's findings, goes along. */
    if (!request->result)
        request->result = json_object();
    json_object_set_new(request->result, "error", json_string(err->text));
    wsn_inquiry_reply_json(request, status,
                           status == 401   ? challenge
                           : status == 503 ? retry
                                           : NULL,
                           request->result);
}

static wsn_status add_parameters(wsn_inquiry *request, const char *text, size_t size,
                                 wsn_error *err)
{
    GUriParamsIter iterator;
    if (size > MAX_PARAMETER_BYTES)
        return wsn_fail(err, WSN_TOO_LARGE, "the parameters exceed %d bytes", MAX_PARAMETER_BYTES);
    g_uri_params_iter_init(&iterator, text, (gssize)size, "&", G_URI_PARAMS_WWW_FORM);
    g_autoptr(GError) error = NULL;
    char *name = NULL, *value = NULL;
    while (!error && g_uri_params_iter_next(&iterator, &name, &value, &error)) {
        if (!g_utf8_validate(name, -1, NULL) || !g_utf8_validate(value, -1, NULL))
            g_set_error_literal(&error, G_URI_ERROR, G_URI_ERROR_FAILED, "they are not in UTF-8");
        char *key = g_ascii_strdown(name, -1);
        const char *earlier = g_hash_table_lookup(request->parameters, key);
        g_hash_table_insert(request->parameters, key,
                            earlier ? g_strjoin(",", earlier, value, NULL) : g_strdup(value));
        g_free(value);
        g_free(name);
    }
    if (error)
        return wsn_fail(err, WSN_BAD_REQUEST, "the parameters are malformed: %s", error->message);
    return WSN_OK;
}

wsn_status wsn_inquiry_read_parameters(wsn_inquiry *request, wsn_error *err)
{
    const wsn_exchange *exchange = request->exchange;
    request->parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (exchange->query)
        WSN_TRY(add_parameters(request, exchange->query, strlen(exchange->query), err));

    /* curl calls any body a form, so one that looks like XML is taken for that. */
    const char *type = exchange->header(exchange, "Content-Type");
    if (type && g_str_has_prefix(type, "application/x-www-form-urlencoded") &&
        exchange->body_bytes > 0 && g_ascii_isalpha(exchange->body[0]))
        WSN_TRY(add_parameters(request, exchange->body, exchange->body_bytes, err));
    return WSN_OK;
}

const char *wsn_inquiry_text(const wsn_inquiry *request, const char *name)
{
    const char *text = g_hash_table_lookup(request->parameters, name);
    return text && *text ? text : NULL;
}

wsn_status wsn_inquiry_require(const wsn_inquiry *request, const char *name, const char **text,
                               wsn_error *err)
{
    *text = wsn_inquiry_text(request, name);
    return *text ? WSN_OK : wsn_fail(err, WSN_BAD_REQUEST, "the parameter \"%s\" is missing", name);
}

wsn_status wsn_inquiry_number(const wsn_inquiry *request, const char *name, int64_t *out,
                              wsn_error *err)
{
    const char *text = wsn_inquiry_text(request, name);
    if (text && !g_ascii_string_to_signed(text, 10, 0, INT64_MAX, out, NULL))
        return wsn_fail(err, WSN_BAD_REQUEST, "%s must be a whole number, not \"%.80s\"", name,
                        text);
    return WSN_OK;
}

wsn_status wsn_inquiry_time(const wsn_inquiry *request, const char *name, int64_t *out,
                            wsn_error *err)
{
    const char *text = wsn_inquiry_text(request, name);
    if (text && wsn_admin_time(text, out, err) != WSN_OK)
        return wsn_error_prefix(err, "%s: ", name);
    return WSN_OK;
}

wsn_status wsn_inquiry_flag(const wsn_inquiry *request, const char *name, bool *out, wsn_error *err)
{
    const char *text = wsn_inquiry_text(request, name);
    if (text && strcmp(text, "true") != 0 && strcmp(text, "false") != 0)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s must be true or false, not \"%.80s\"", name,
                        text);
    if (text)
        *out = text[0] == 't';
    return WSN_OK;
}

wsn_status wsn_inquiry_realm(const wsn_inquiry *request, wsn_realm **out, wsn_error *err)
{
    return wsn_admin_realm(request->admin, wsn_inquiry_text(request, "realm"), out, err);
}

wsn_status wsn_inquiry_history(const wsn_inquiry *request, wsn_realm *realm,
                               wsn_history_selection *selection, wsn_topic **topic, wsn_error *err)
{
    WSN_TRY(wsn_inquiry_time(request, "since", &selection->since_ms, err));
    WSN_TRY(wsn_inquiry_time(request, "until", &selection->until_ms, err));
    /* To the store, 0 would mean no end. */
    if (wsn_inquiry_text(request, "until"))
        selection->until_ms = MAX(selection->until_ms, 1);
    WSN_TRY(wsn_inquiry_flag(request, "unmatched", &selection->only_unmatched, err));
    if (!wsn_inquiry_text(request, "topic"))
        return WSN_OK;
    WSN_TRY(wsn_admin_topic(request->admin, realm, wsn_inquiry_text(request, "topic"), topic, err));
    selection->topic = wsn_topic_key(*topic);
    return WSN_OK;
}
