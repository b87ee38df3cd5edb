#include "soap/call_exchange.h"

#include <string.h>

#include "base/names.h"
#include "http/address.h"
#include "http/date.h"
#include "soap/call_fault.h"
#include "soap/call_salvage.h"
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
    bool is_homeless, is_out_of_reach;
    bool prefers_digest; /* for WSN_AUTH_EITHER */

    /* A camera's clock is asked before the first call, and after any sign of a reboot. */
    bool is_camera, knows_clock;
    GQueue exchanges;
};

typedef struct {
    GList link;
    wsn_call call; /* its `to` is not kept */
    char *address;
    wsn_question question; /* its `outgoing` is not kept */
    GString *body;
    size_t token_at; /* in `body` */
    char *token;
    wsn_http_request *request;
    bool is_clock_check, follows_clock_check, has_tried_digest;
} exchange;

static void transmit(exchange *self);

static void free_exchange(exchange *self)
{
    wsn_http_request_free(self->request);
    g_string_free(self->body, TRUE);
    g_free(self->token);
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
        .is_camera = options->is_camera,
        .is_homeless = options->is_homeless,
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

static void drop(exchange *self)
{
    g_queue_unlink(&self->call.caller->exchanges, &self->link);
    free_exchange(self);
}

void wsn_caller_cancel(wsn_caller *caller, const void *context)
{
    /* Backwards, so that a clock check goes before the call that waits for it. */
    for (GList *link = caller->exchanges.tail, *earlier; link; link = earlier) {
        exchange *each = link->data;
        const exchange *served = each->is_clock_check ? each->call.context : each;
        earlier = link->prev;
        if (served->call.context == context)
            drop(each);
    }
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
    reading->is_camera = caller->is_camera;
    reading->header = wsn_xml_child(root, NULL, "Header");
    reading->answer.body = wsn_value_first(wsn_xml_child(root, NULL, "Body"));
    reading->message_ids = wsn_http_request_reply_header(self->request, WSN_HEADER_ID);
    reading->peer_now_ms = now_ms + caller->skew_ms;
    if (self->question.needs_body && !reading->answer.body)
        return wsn_fail(err, WSN_PEER_UNAVAILABLE,
                        "the reply is not a SOAP response; is this a WS-Notification endpoint?");
    if (self->question.read && self->question.read(reading, err) != WSN_OK) {
        wsn_error cause = *err;
        return wsn_fail(err, WSN_PEER_UNAVAILABLE, "the reply makes no sense: %s", cause.text);
    }
    /* The event services of some cameras call their local time UTC. */
    if (!caller->is_camera || self->is_clock_check)
        caller->skew_ms = reading->peer_now_ms - now_ms;
    return WSN_OK;
}

static bool is_web_page(const wsn_http_response *response, const xmlDoc *doc)
{
    return response->body_bytes > 0 && response->content_type &&
           strcasestr(response->content_type, "html") &&
           !(doc && wsn_xml_is(xmlDocGetRootElement(doc), NULL, "Envelope"));
}

static wsn_status read_response(exchange *self, const wsn_http_response *response, xmlDoc **doc,
                                wsn_reading *reading, wsn_error *err)
{
    wsn_error malformed = { 0 };
    if (response->err)
        return wsn_fail(err, response->err->reason, "%s", response->err->text);
    if (response->body_bytes > 0)
        wsn_response_parse(response, doc, &malformed);
    if (malformed.reason && self->question.salvages &&
        wsn_response_salvage(response, doc, &reading->answer.spoiled_count))
        malformed.reason = 0;

    reading->answer.body = wsn_response_fault(*doc);
    WSN_TRY(read_failure(self, response, reading->answer.body, err));
    if (self->question.is_final && is_web_page(response, *doc))
        return wsn_fail(err, WSN_PEER_UNAVAILABLE,
                        "the reply is a web page; is this a WS-Notification endpoint?");
    if (self->question.needs_body && malformed.reason)
        return wsn_fail(err, WSN_PEER_UNAVAILABLE, "the reply is %s: %s",
                        response->is_truncated ? "too large" : "not XML", malformed.text);
    return read_success(self, *doc, reading, err);
}

static bool is_challenged_to_digest(const exchange *self, const wsn_http_response *response)
{
    return response->status == 401 && self->token && !self->has_tried_digest &&
           self->call.caller->destination->auth == WSN_AUTH_EITHER &&
           wsn_http_request_offers_digest(self->request);
}

/* Some cameras open a port for each subscription, and close it when they forget. */
static bool has_port_gone(const exchange *self, const wsn_http_response *response)
{
    return response->err && self->follows_clock_check && self->question.wait_ms == 0 &&
           !wsn_address_same_origin(self->call.caller->home, self->address);
}

static void finish(exchange *self, const wsn_error *err, const wsn_answer *answer)
{
    wsn_call call = self->call;
    drop(self);
    call.done(call.context, err, answer);
}

static void on_response(void *context, const wsn_http_response *response)
{
    exchange *self = context;
    wsn_caller *caller = self->call.caller;
    g_autoptr(xmlDoc) doc = NULL;
    wsn_reading reading = { 0 };
    wsn_error err;

    caller->is_out_of_reach = response->err != NULL;
    if (is_challenged_to_digest(self, response)) {
        caller->prefers_digest = self->has_tried_digest = true;
        transmit(self);
        return;
    }

    bool failed = read_response(self, response, &doc, &reading, &err) != WSN_OK;
    if (failed && !self->is_clock_check && (response->err || err.reason == WSN_UNAUTHENTICATED))
        caller->knows_clock = caller->prefers_digest = false;
    if (has_port_gone(self, response))
        err.reason = WSN_RESOURCE_UNKNOWN;

    bool has_answer = !failed || wsn_response_fault(doc);
    finish(self, failed ? &err : NULL, has_answer ? &reading.answer : NULL);
    wsn_reference_clear(&reading.answer.reference);
    g_clear_pointer(&reading.items, g_array_unref);
}

static bool is_home(const wsn_caller *caller, const char *address)
{
    if (caller->is_homeless)
        return caller->destination->ca && g_strcmp0(g_uri_peek_scheme(address), "https") == 0;
    return caller->is_camera ? wsn_address_same_device(caller->home, address)
                             : wsn_address_same_origin(caller->home, address);
}

static wsn_destination destination_for(const exchange *self)
{
    const wsn_caller *caller = self->call.caller;
    wsn_destination destination = *caller->destination;

    /* Away from home, only the way there and whom to trust remain. */
    if (!is_home(caller, self->address))
        return (wsn_destination){ .ca = destination.ca, .proxy = destination.proxy };
    if (self->is_clock_check)
        destination.user = destination.password = NULL;
    if (destination.auth == WSN_AUTH_EITHER && caller->prefers_digest)
        destination.auth = WSN_AUTH_DIGEST;
    return destination;
}

static void transmit(exchange *self)
{
    wsn_caller *caller = self->call.caller;
    const wsn_question *question = &self->question;
    wsn_destination destination = destination_for(self);
    g_auto(GStrv) headers = wsn_envelope_http_headers(caller->soap_version, question->action);
    const wsn_http_destination to = {
        .url = self->address,
        .owner = &caller->owner,
        .headers = (const char *const *)headers,
        .credentials = wsn_destination_credentials(&destination),
        .max_reply_bytes = question->may_be_large ? LARGE_REPLY_BYTES : SMALL_REPLY_BYTES,
    };

    wsn_http_request_free(self->request);
    self->request = wsn_http_request_new(caller->client, caller->loop, &to);
    g_free(self->token);
    self->token = wsn_token_header(&destination, wsn_wall_ms() + caller->skew_ms);

    const wsn_http_piece pieces[] = {
        { self->body->str, self->token_at },
        { self->token ? self->token : "", self->token ? strlen(self->token) : 0 },
        { self->body->str + self->token_at, self->body->len - self->token_at },
    };
    const wsn_http_send send = {
        .pieces = pieces,
        .piece_count = G_N_ELEMENTS(pieces),
        .timeout_ms = question->wait_ms > 0 ? question->wait_ms + LONG_POLL_MARGIN_MS : 0,
        .is_long_poll = question->wait_ms > 0,
        /* A long poll would keep others out of the small pool for retries. */
        .is_retry = caller->is_out_of_reach && question->wait_ms == 0,
    };
    wsn_http_request_send(self->request, &send, on_response, self);
}

/* The token is left for later, since it depends on what calls before this one find out. */
static void write_request(exchange *self, const wsn_reference *to, wsn_outgoing outgoing)
{
    wsn_id id = wsn_id_random();
    g_autoptr(GString) header = g_string_new(NULL);

    wsn_envelope_append_addressing(header, self->question.action, to);
    g_string_append_printf(
        header, "<wsa:MessageID xmlns:wsa=\"" WSN_NS_WSA "\">urn:uuid:%s</wsa:MessageID>",
        wsn_id_format(&id).text);

    outgoing.version = self->call.caller->soap_version;
    outgoing.header = header->str;
    wsn_codec_write(self->body, &outgoing);
    self->token_at = (size_t)(strstr(self->body->str, header->str) - self->body->str);
}

static exchange *new_exchange(wsn_call call, const wsn_question *question)
{
    exchange *self = g_new(exchange, 1);
    *self = (exchange){
        .link.data = self,
        .call = call,
        .address = g_strdup(call.to->address),
        .question = *question,
        .body = g_string_new(NULL),
    };
    write_request(self, call.to, question->outgoing);
    g_queue_push_tail_link(&call.caller->exchanges, &self->link);
    return self;
}

/* A camera that will not tell the time may still take the call. */
static void on_clock(void *context, const wsn_error *err, const wsn_answer *answer G_GNUC_UNUSED)
{
    exchange *self = context;
    wsn_caller *caller = self->call.caller;
    if (caller->is_out_of_reach) {
        finish(self, err, NULL);
        return;
    }
    caller->knows_clock = self->follows_clock_check = true;
    transmit(self);
}

void wsn_call_ask(wsn_call call, const wsn_question *question)
{
    wsn_caller *caller = call.caller;
    exchange *first = new_exchange(call, question);

    if (caller->is_camera && !caller->knows_clock) {
        const wsn_reference device = { .address = caller->home };
        first = new_exchange((wsn_call){ caller, &device, on_clock, first }, &wsn_clock_question);
        first->is_clock_check = true;
    }
    transmit(first);
}
