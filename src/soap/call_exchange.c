#include "soap/call_exchange.h"

#include "base/names.h"
#include "http/address.h"
#include "http/date.h"
#include "soap/call_fault.h"
#include "soap/call_token.h"
#include "soap/envelope.h"
#include "soap/envelope_trail.h"
#include "soap/fault.h"
#include "soap/value.h"

enum {
    SMALL_REPLY_BYTES = 1024 * 1024,
    LARGE_REPLY_BYTES = 256 * 1024 * 1024,
    LONG_POLL_MARGIN_MS = 15000,
};

struct wsn_caller {
    wsn_http_client *client;
    wsn_loop *loop;
    wsn_principal owner;
    wsn_soap_version soap_version;
    char *home;
    wsn_destination *destination;
    int64_t skew_ms; /* of the peer's clock against ours */
    bool is_out_of_reach;
    GQueue exchanges;
};

typedef struct {
    GList link;
    wsn_call call; /* its `to` is not kept */
    char *address;
    bool needs_body;
    wsn_reader_fn read;
    GString *body;
    wsn_http_request *request;
} exchange;

static void free_exchange(exchange *self)
{
    wsn_http_request_free(self->request);
    g_string_free(self->body, TRUE);
    g_free(self->address);
    g_free(self);
}

wsn_caller *wsn_caller_new(const wsn_caller_options *options)
{
    wsn_caller *caller = g_new(wsn_caller, 1);
    *caller = (wsn_caller){
        .client = options->client,
        .loop = options->loop,
        .owner = wsn_principal_copy(options->owner ? options->owner : WSN_OPERATOR),
        .soap_version = options->soap_version,
        .home = g_strdup(options->home ? options->home : ""),
        .destination = wsn_destination_copy(options->destination),
    };
    return caller;
}

void wsn_caller_free(wsn_caller *caller)
{
    if (!caller)
        return;
    for (GList *link; (link = g_queue_pop_head_link(&caller->exchanges));)
        free_exchange(link->data);
    wsn_principal_clear(&caller->owner);
    wsn_destination_free(caller->destination);
    g_free(caller->home);
    g_free(caller);
}

void wsn_caller_set_destination(wsn_caller *caller, const wsn_destination *destination)
{
    wsn_destination_free(caller->destination);
    caller->destination = wsn_destination_copy(destination);
}

static wsn_reason reason_of(const wsn_http_response *response, const xmlNode *fault,
                            wsn_blame blame)
{
    const xmlNode *detail = wsn_response_fault_detail(fault);
    wsn_reason typed = detail ? wsn_fault_reason(detail) : 0;

    if (typed)
        return typed;
    if (blame == WSN_BLAME_SECURITY)
        return response->status == 403 ? WSN_FORBIDDEN : WSN_UNAUTHENTICATED;
    if (response->status == 404 || response->status == 410)
        return WSN_RESOURCE_UNKNOWN;
    if (response->status == 413)
        return WSN_TOO_LARGE;
    if (response->status == 429 || (response->status == 503 && fault))
        return WSN_BUSY;
    return blame == WSN_BLAME_MESSAGE ? WSN_BAD_REQUEST : WSN_PEER_UNAVAILABLE;
}

/* A peer whose clock is wrong refuses our token, and its Date says by how much. */
static void learn_skew(exchange *self)
{
    const char *date = wsn_http_request_reply_header(self->request, "Date");
    int64_t time_ms;
    if (date && wsn_http_date_parse(date, &time_ms))
        self->call.caller->skew_ms = time_ms - wsn_wall_ms();
}

static wsn_status read_failure(exchange *self, const wsn_http_response *response,
                               const xmlNode *fault, wsn_error *err)
{
    wsn_blame blame = wsn_response_blame(response, fault);
    if (blame == WSN_BLAME_NOBODY)
        return WSN_OK;
    if (blame == WSN_BLAME_SECURITY)
        learn_skew(self);

    g_autofree char *words = wsn_response_describe(response, fault);
    return wsn_fail(err, reason_of(response, fault, blame), "%s", words);
}

static wsn_status read_success(exchange *self, const xmlDoc *doc, wsn_reading *reading,
                               wsn_error *err)
{
    wsn_caller *caller = self->call.caller;
    const xmlNode *root = doc ? xmlDocGetRootElement(doc) : NULL;
    int64_t now_ms = wsn_wall_ms();

    reading->asked = self->address;
    reading->header = wsn_xml_child(root, NULL, "Header");
    reading->answer.body = wsn_value_first(wsn_xml_child(root, NULL, "Body"));
    reading->message_ids = wsn_http_request_reply_header(self->request, WSN_HEADER_ID);
    reading->peer_now_ms = now_ms + caller->skew_ms;
    if (self->needs_body && !reading->answer.body)
        return wsn_fail(err, WSN_PEER_UNAVAILABLE,
                        "the reply is not a SOAP response; is this a WS-Notification endpoint?");
    if (self->read && self->read(reading, err) != WSN_OK) {
        wsn_error cause = *err;
        return wsn_fail(err, WSN_PEER_UNAVAILABLE, "the reply makes no sense: %s", cause.text);
    }
    caller->skew_ms = reading->peer_now_ms - now_ms;
    return WSN_OK;
}

static wsn_status read_response(exchange *self, const wsn_http_response *response, xmlDoc **doc,
                                wsn_reading *reading, wsn_error *err)
{
    wsn_error malformed = { 0 };
    if (response->err)
        return wsn_fail(err, response->err->reason, "%s", response->err->text);
    if (response->body_bytes > 0)
        wsn_response_parse(response, doc, &malformed);

    reading->answer.body = wsn_response_fault(*doc);
    WSN_TRY(read_failure(self, response, reading->answer.body, err));
    if (self->needs_body && malformed.reason)
        return wsn_fail(err, WSN_PEER_UNAVAILABLE, "the reply is %s: %s",
                        response->is_truncated ? "too large" : "not XML", malformed.text);
    return read_success(self, *doc, reading, err);
}

static void on_response(void *context, const wsn_http_response *response)
{
    exchange *self = context;
    g_autoptr(xmlDoc) doc = NULL;
    wsn_reading reading = { 0 };
    wsn_error err;

    bool failed = read_response(self, response, &doc, &reading, &err) != WSN_OK;
    bool has_answer = !failed || wsn_response_fault(doc);
    wsn_call call = self->call;
    call.caller->is_out_of_reach = response->err != NULL;
    g_queue_unlink(&call.caller->exchanges, &self->link);
    free_exchange(self);

    call.done(call.context, failed ? &err : NULL, has_answer ? &reading.answer : NULL);
    wsn_reference_clear(&reading.answer.reference);
    g_clear_pointer(&reading.items, g_array_unref);
}

/* Away from home, only the way there and whom to trust remain. */
static wsn_destination destination_for(const wsn_caller *caller, const char *address)
{
    if (wsn_address_same_origin(caller->home, address))
        return *caller->destination;
    return (wsn_destination){ .ca = caller->destination->ca, .proxy = caller->destination->proxy };
}

static GString *write_request(wsn_call call, const wsn_question *question,
                              const wsn_destination *destination)
{
    wsn_id id = wsn_id_random();
    g_autofree char *token = wsn_token_header(destination, wsn_wall_ms() + call.caller->skew_ms);
    g_autoptr(GString) header = g_string_new(token);

    wsn_envelope_append_addressing(header, question->action, call.to);
    g_string_append_printf(
        header, "<wsa:MessageID xmlns:wsa=\"" WSN_NS_WSA "\">urn:uuid:%s</wsa:MessageID>",
        wsn_id_format(&id).text);

    wsn_outgoing outgoing = question->outgoing;
    GString *body = g_string_new(NULL);
    outgoing.version = call.caller->soap_version;
    outgoing.header = header->str;
    wsn_codec_write(body, &outgoing);
    return body;
}

void wsn_call_ask(wsn_call call, const wsn_question *question)
{
    wsn_caller *caller = call.caller;
    wsn_destination destination = destination_for(caller, call.to->address);
    g_auto(GStrv) headers = wsn_envelope_http_headers(caller->soap_version, question->action);
    const wsn_http_destination to = {
        .url = call.to->address,
        .owner = &caller->owner,
        .headers = (const char *const *)headers,
        .credentials = wsn_destination_credentials(&destination),
        .max_reply_bytes = question->may_be_large ? LARGE_REPLY_BYTES : SMALL_REPLY_BYTES,
    };

    exchange *self = g_new(exchange, 1);
    *self = (exchange){
        .link.data = self,
        .call = call,
        .address = g_strdup(call.to->address),
        .needs_body = question->needs_body,
        .read = question->read,
        .body = write_request(call, question, &destination),
        .request = wsn_http_request_new(caller->client, caller->loop, &to),
    };
    g_queue_push_tail_link(&caller->exchanges, &self->link);

    const wsn_http_send send = {
        .pieces = &(wsn_http_piece){ self->body->str, self->body->len },
        .piece_count = 1,
        .timeout_ms = question->wait_ms > 0 ? question->wait_ms + LONG_POLL_MARGIN_MS : 0,
        .is_long_poll = question->wait_ms > 0,
        .is_retry = caller->is_out_of_reach,
    };
    wsn_http_request_send(self->request, &send, on_response, self);
}
