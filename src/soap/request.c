/* The steps of a request: catch up, parse, authenticate, dispatch, answer.
 *
 * A tree never leaves its thread. So when a step has to wait, or to move to a worker, the tree is
 * dropped and the request is parsed again afterwards. */
#include "soap/request.h"

#include "engine/manage.h"

enum {
    /* A larger body would hold up its loop for more than a quarter of a millisecond. */
    LOOP_BODY_BYTES = 96 * 1024,

    /* A body may have a node for each BYTES_PER_NODE of its limit, or else USUAL_NODES. */
    BYTES_PER_NODE = 16,
    USUAL_NODES = 1024 * 1024,
    BEGINNING_NODES = 4096,
};

static void advance(wsn_request *request);

static void finish(void *context, const wsn_error *err, void *result)
{
    wsn_request *request = context;
    request->exchange->on_gone = NULL;
    if (err)
        wsn_request_fail(request, err);
    else if (request->operation->answer)
        request->operation->answer(request, result);
    else
        wsn_request_reply_empty(request);

    wsn_manner_clear(&request->manner);
    if (request->fault_children)
        g_string_free(request->fault_children, TRUE);
    g_free(request->fault_detail);
    g_free(request->state);
    g_free(request);
}

/* An outcome may reach the loop while a worker still has the request. It then waits for that. */
static void on_outcome(void *context, const wsn_error *err, void *result)
{
    wsn_request *request = context;
    if (!request->is_on_worker) {
        request->resume(request, err, result);
        return;
    }
    request->has_outcome = true;
    request->result = result;
    request->err = err ? *err : (wsn_error){ 0 };
}

static wsn_done done_with(wsn_request *request, wsn_done_fn resume)
{
    request->resume = resume;
    return (wsn_done){ request->exchange->loop, on_outcome, request };
}

wsn_done wsn_request_done(wsn_request *request)
{
    return done_with(request, finish);
}

static void go_on(void *context, const wsn_error *err, void *result)
{
    (void)result;
    if (err)
        finish(context, err, NULL);
    else
        advance(context);
}

static void go_on_as(void *context, const wsn_error *err, void *identity)
{
    wsn_request *request = context;
    request->caller.identity = identity;
    go_on(request, err, NULL);
}

static wsn_status name_setting(wsn_error *err)
{
    if (err->reason == WSN_TOO_LARGE && strstr(err->text, "levels of nesting"))
        return wsn_error_prefix(err, "the request is deeper than limits.depth: ");
    if (err->reason == WSN_TOO_LARGE && strstr(err->text, "elements and attributes"))
        return wsn_error_prefix(err, "send less at a time, or raise limits.body_bytes: ");
    return wsn_error_status(err);
}

static wsn_status parse(wsn_request *request, bool only_beginning, xmlDoc **document,
                        wsn_error *err)
{
    const wsn_exchange *exchange = request->exchange;
    size_t max_nodes = MAX(request->endpoint->max_body_bytes / BYTES_PER_NODE, USUAL_NODES);
    g_autofree char *charset = wsn_value_charset(exchange->header(exchange, "Content-Type"));
    const wsn_xml_options options = {
        .max_depth = request->endpoint->max_depth,
        .encoding = charset,
        .max_nodes = only_beginning ? BEGINNING_NODES : max_nodes,
        .keeps_beginning = only_beginning,
    };
    if (wsn_xml_parse(exchange->body, exchange->body_bytes, &options, document, err) != WSN_OK)
        return name_setting(err);
    if (request->topic)
        return WSN_OK;

    /* A beginning may lack the Body. What else is wrong shows again in the whole. */
    wsn_manner_clear(&request->manner);
    request->parts = (wsn_parts){ 0 };
    wsn_status status =
        wsn_normalise_envelope(*document, &request->parts, &request->manner, &request->target, err);
    return only_beginning ? WSN_OK : status;
}

static wsn_admission check_credentials(wsn_request *request, wsn_error *err)
{
    const wsn_exchange *exchange = request->exchange;
    wsn_credentials credentials = { .authorization = exchange->header(exchange, "Authorization") };
    request->is_authenticated = true;
    wsn_normalise_token(request->parts.token, &credentials);
    wsn_admission admission = wsn_authenticate(request->endpoint->authenticator, &credentials,
                                               &request->caller, done_with(request, go_on_as), err);
    wsn_normalise_clear_token(&credentials);
    return admission;
}

static bool is_unproven(const wsn_request *request)
{
    return request->endpoint->authenticator && !request->is_authenticated;
}

/* A tree can take many times the size of its text, so a large body has to get in on its beginning.
 */
static wsn_admission screen(wsn_request *request, wsn_error *err)
{
    if (request->exchange->body_bytes <= LOOP_BODY_BYTES || !is_unproven(request) ||
        !wsn_authenticator_is_on(request->endpoint->authenticator))
        return WSN_ADMITTED;

    g_autoptr(xmlDoc) beginning = NULL;
    if (parse(request, true, &beginning, err) != WSN_OK)
        return WSN_TURNED_AWAY;
    if (request->target.place == WSN_AT_SECRET &&
        wsn_realm_has(request->mount->realm, &request->target.id))
        return WSN_ADMITTED;
    return check_credentials(request, err);
}

static wsn_admission authenticate(wsn_request *request, wsn_error *err)
{
    if (!is_unproven(request))
        return WSN_ADMITTED;

    /* The secret stands in for credentials, but only to publish. */
    if (request->target.place == WSN_AT_SECRET &&
        wsn_xml_is(request->parts.operation, WSN_NS_WSNT, "Notify"))
        return WSN_ADMITTED;

    /* A client needs the time to make its UsernameToken. */
    if (wsn_xml_is(request->parts.operation, WSN_NS_ONVIF_DEVICE, "GetSystemDateAndTime"))
        return WSN_ADMITTED;
    return check_credentials(request, err);
}

static wsn_status start(wsn_request *request, const wsn_operation *operation, const void *input,
                        wsn_error *err)
{
    request->operation = operation;
    if (operation->is_heavy && !request->needs_worker) {
        request->needs_worker = true;
        wsn_done_succeed(done_with(request, go_on), NULL);
        return WSN_OK;
    }
    request->is_started = true;
    request->now_ms = wsn_wall_ms();
    return operation->start(request, input, err);
}

/* What the skeleton carries to a handler and back. */
typedef struct {
    wsn_request *request;
    const wsn_operation *stand_in;
    const wsn_outline *outline;
    wsn_error *err;
    wsn_status status;
} dispatching;

int wsn_request_start(struct soap *soap, const wsn_operation *operation, const void *input)
{
    dispatching *call = soap->user;
    operation = call->request->operation = call->stand_in ? call->stand_in : operation;
    call->status = wsn_normalise_check_read(call->outline, call->err);
    if (call->status == WSN_OK)
        call->status = start(call->request, operation, input, call->err);

    /* Any other value would make the skeleton reply now, before the store has synced. */
    return SOAP_STOP;
}

wsn_status wsn_request_dispatch(wsn_request *request, const wsn_operation *stand_in, wsn_error *err)
{
    const xmlNode *operation = request->parts.operation;
    wsn_outline *outline = wsn_codec_outline();
    wsn_normalise_outline(operation, outline);

    dispatching call = { request, stand_in, outline, err, WSN_OK };
    if (wsn_codec_dispatch(&call))
        return call.status;
    return wsn_fail(err, WSN_BAD_REQUEST,
                    "unknown operation {%.200s}%.100s: check its name and namespace against ?wsdl",
                    wsn_value_namespace(operation), operation->name);
}

/* Unless this fails, exactly one outcome follows. */
static wsn_status try_to_start(wsn_request *request, wsn_error *err)
{
    g_autoptr(xmlDoc) document = NULL;
    wsn_admission admission = screen(request, err);
    if (admission == WSN_ADMITTED) {
        WSN_TRY(parse(request, false, &document, err));
        admission = authenticate(request, err);
    }
    if (admission != WSN_ADMITTED)
        return admission == WSN_CHECKING ? WSN_OK : wsn_error_status(err);

    if (request->topic)
        return start(request, &wsn_bare_publish, xmlDocGetRootElement(document), err);
    return wsn_request_dispatch(request, NULL, err);
}

static void process(wsn_request *request)
{
    wsn_error err;
    if (try_to_start(request, &err) != WSN_OK)
        wsn_done_fail(wsn_request_done(request), &err);
}

static void watch_caller(wsn_request *request)
{
    if (request->is_started && request->operation->on_gone) {
        request->exchange->on_gone = request->operation->on_gone;
        request->exchange->on_gone_context = request;
    }
}

static void return_to_loop(void *context)
{
    wsn_request *request = context;
    request->is_on_worker = false;
    if (!request->has_outcome) {
        watch_caller(request);
        return;
    }
    request->has_outcome = false;
    request->resume(request, request->err.reason ? &request->err : NULL, request->result);
}

static void process_on_worker(void *context)
{
    wsn_request *request = context;
    process(request);
    wsn_loop_post(request->exchange->loop, return_to_loop, request);
}

static void advance(wsn_request *request)
{
    if (request->needs_worker) {
        request->is_on_worker = true;
        wsn_workers_submit(request->endpoint->workers, process_on_worker, request);
        return;
    }
    process(request);
    watch_caller(request);
}

void wsn_request_run(const wsn_request *fields)
{
    wsn_request *request = g_memdup2(fields, sizeof *fields);
    const wsn_exchange *exchange = request->exchange;
    request->caller = exchange->caller;
    request->needs_worker = exchange->body_bytes > LOOP_BODY_BYTES;

    /* This decides the fault for a request whose Envelope cannot be read. */
    const char *type = exchange->header(exchange, "Content-Type");
    if (type && g_ascii_strncasecmp(type, "application/soap", strlen("application/soap")) == 0)
        request->manner.version = WSN_SOAP_12;

    if (wsn_realm_catch_up(request->mount->realm, done_with(request, go_on)))
        advance(request);
}
