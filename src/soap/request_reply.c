/* Replies and faults, in the manner of their request. */
#include "soap/request.h"

#include "soap/envelope.h"
#include "soap/envelope_trail.h"

#define STANDARD_ACTIONS "http://docs.oasis-open.org/"

static void append_block(GString *out, const wsn_manner *manner, const char *name, const char *text)
{
    g_string_append_printf(out, "<wsa:%s xmlns:wsa=\"%s\">", name, manner->addressing);
    wsn_xml_append_text(out, text);
    g_string_append_printf(out, "</wsa:%s>", name);
}

/* A client that sent no addressing headers may not know them. */
static GString *new_header(const wsn_manner *manner, const char *action)
{
    GString *out = g_string_new(NULL);
    if (!manner->addressing)
        return out;

    if (manner->reply_to.parameters && g_str_equal(manner->addressing, WSN_NS_WSA)) {
        wsn_reference back = { WSN_NS_WSA "/anonymous", manner->reply_to.parameters, NULL };
        wsn_envelope_append_addressing(out, action, &back);
    } else {
        append_block(out, manner, "Action", action);
    }
    if (manner->message_id)
        append_block(out, manner, "RelatesTo", manner->message_id);
    return out;
}

/* Some port types have two names, so the caller's spelling is kept (SA-13). The caller frees. */
static char *reply_action(const char *asked, const char *usual)
{
    const char *name = strrchr(usual, '/');
    g_autofree char *ending =
        g_strdup_printf("%.*sRequest", (int)(strlen(name) - strlen("Response")), name);
    if (!asked || !g_str_has_prefix(asked, STANDARD_ACTIONS) || !g_str_has_suffix(asked, ending))
        return g_strdup(usual);
    return g_strdup_printf("%.*s%s", (int)(strlen(asked) - strlen(ending)), asked, name);
}

static void send_envelope(wsn_request *request, int status, const char *const *headers,
                          const GString *envelope)
{
    const wsn_reply reply = {
        .status = status,
        .content_type = wsn_codec_content_type(request->manner.version),
        .headers = headers,
        .body = envelope->str,
        .body_bytes = envelope->len,
    };
    request->exchange->reply(request->exchange, &reply);
}

void wsn_request_reply(wsn_request *request, wsn_outgoing reply)
{
    const char *usual = request->operation->action;
    g_autofree char *action = reply_action(request->manner.action, usual);
    g_autoptr(GString) header = new_header(&request->manner, action);
    if (reply.header)
        g_string_append(header, reply.header);

    reply.version = request->manner.version;
    reply.header = header->str;
    reply.wrapper = request->manner.is_wrapped ? strrchr(usual, '/') + 1 : NULL;
    g_autoptr(GString) envelope = g_string_sized_new(1024);
    wsn_codec_write(envelope, &reply);
    send_envelope(request, 200, NULL, envelope);
}

void wsn_request_reply_page(wsn_request *request, const wsn_page *page, wsn_outgoing reply)
{
    wsn_id_text broker = wsn_id_format(wsn_store_id(wsn_realm_store(request->mount->realm)));
    g_autoptr(GString) trail = g_string_new(WSN_TRAIL_START);
    for (size_t i = 0; i < page->count; i++)
        wsn_trail_append(trail, page->entries[i].message, broker.text, page->entries[i].position);
    g_string_append(trail, WSN_TRAIL_END);
    reply.header = page->count ? trail->str : NULL;
    wsn_request_reply(request, reply);
}

void wsn_request_reply_empty(wsn_request *request)
{
    wsn_request_reply(request,
                      (wsn_outgoing){ .type = request->operation->empty_reply, .value = "" });
}

void wsn_reply_text(wsn_exchange *exchange, int status, const char *const *headers,
                    const char *text)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    exchange->reply(exchange, &(wsn_reply){ .status = status,
                                            .content_type = "text/plain; charset=utf-8",
                                            .headers = headers,
                                            .body = line,
                                            .body_bytes = strlen(line) });
}

static const char *const *headers_for(int status)
{
    static const char *const challenge[] = { "WWW-Authenticate", WSN_CHALLENGE, NULL };
    static const char *const retry[] = { "Retry-After", "1", NULL };
    return status == 401 ? challenge : status == 503 ? retry : NULL;
}

static bool speaks_onvif(const wsn_request *request)
{
    return request->is_at_device || request->manner.is_onvif;
}

void wsn_request_fail(wsn_request *request, const wsn_error *err)
{
    static const wsn_fault_style common = { 0 };
    const char *address = request->caller.address;
    wsn_log_write(&request->endpoint->log, WSN_LOG_DEBUG, "refused a request from %s: %s",
                  address ? address : "an unknown address", err->text);
    if (request->topic) {
        int status = wsn_fault_plain_status(err);
        wsn_reply_text(request->exchange, status, headers_for(status), err->text);
        return;
    }

    const wsn_manner *manner = &request->manner;
    const wsn_fault fault = {
        .err = err,
        .style = request->operation ? &request->operation->faults : &common,
        .children = request->fault_children ? request->fault_children->str : NULL,
        .code = manner->fault_code,
        .detail = request->fault_detail,
        .is_onvif = speaks_onvif(request),
    };
    g_autoptr(GString) header = new_header(manner, wsn_fault_action(&fault));
    if (manner->fault_header)
        g_string_append(header, manner->fault_header->str);

    g_autoptr(GString) envelope = g_string_sized_new(2048);
    wsn_fault_write(envelope, &fault, manner->version, header->str);
    int status = wsn_fault_status(&fault, manner->version);
    send_envelope(request, status, headers_for(status), envelope);
}

const char *wsn_request_root(const wsn_request *request)
{
    bool is_first = request->mount == request->endpoint->mounts;
    return request->is_at_device && is_first ? WSN_DEVICE_ROOT : request->mount->path;
}

char *wsn_request_url(const wsn_request *request, const char *folder, const wsn_id *id)
{
    return g_strdup_printf("%s%s/%s/%s", request->exchange->base_url, wsn_request_root(request),
                           folder, wsn_id_format(id).text);
}

char *wsn_request_reference(const wsn_request *request, const char *folder, const wsn_id *id)
{
    g_auto(wsn_reference) reference = { .address = wsn_request_url(request, folder, id) };
    if (g_str_equal(folder, wsn_resource_folder(WSN_SUBSCRIPTION)) && !speaks_onvif(request)) {
        /* Clients of Petals take the id from here, and never use the address. */
        reference.parameters = g_strdup_printf(
            "<petals:SubscriptionId xmlns:petals=\"" WSN_NS_PETALS "\">%s</petals:SubscriptionId>",
            wsn_id_format(id).text);
    }
    GString *out = g_string_new(NULL);
    wsn_value_append_reference(out, &reference);
    return g_string_free(out, FALSE);
}
