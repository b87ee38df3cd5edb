/* CreatePullPoint, GetMessages and DestroyPullPoint. */
#include "engine/manage.h"
#include "engine/pull.h"
#include "soap/envelope.h"
#include "soap/request.h"

static wsn_status start_create(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    (void)err;
    g_autoptr(wsn_resource) draft = wsn_resource_new(WSN_PULL_POINT);
    draft->soap_version = request->manner.version;
    wsn_realm_create(request->mount->realm, &request->caller, draft, wsn_request_done(request));
    return WSN_OK;
}

static void answer_create(wsn_request *request, void *result)
{
    g_autoptr(wsn_resource) pull_point = result;
    g_autofree char *reference =
        wsn_request_reference(request, wsn_resource_folder(WSN_PULL_POINT), &pull_point->id);
    WSN_REPLY(request, wsnt__CreatePullPointResponse, .PullPoint.content = reference);
}

static const wsn_operation create_pull_point = {
    .action = WSN_NS_WSNT_WSDL "/PullPoint/CreatePullPointResponse",
    .faults.refusal = "wsnt:UnableToCreatePullPointFault",
    .start = start_create,
    .answer = answer_create,
};

WSN_HANDLER(CreatePullPoint, wsnt__CreatePullPoint, create_pull_point)

static wsn_status read_pull(const wsn_request *request, const xmlNode *maximum, wsn_pull *pull,
                            wsn_error *err)
{
    const xmlNode *operation = request->parts.operation;
    const xmlNode *wait = wsn_xml_child(operation, WSN_NS_WSND, "Wait");
    const xmlNode *acknowledge = wsn_xml_child(operation, WSN_NS_WSND, "Acknowledge");
    int64_t count = INT64_MAX;
    if (maximum && !wsn_value_is_nil(maximum))
        WSN_TRY(wsn_value_count(maximum, &count, err));
    if (wait)
        WSN_TRY(wsn_value_wait(wait, request->now_ms, &pull->wait_ms, err));
    if (acknowledge)
        WSN_TRY(wsn_value_count(acknowledge, &pull->acknowledged, err));

    pull->wait_ms = MIN(pull->wait_ms, WSN_MAX_WAIT_MS);
    pull->max_count = (size_t)MIN(count, INT32_MAX);
    pull->acknowledges = acknowledge != NULL;
    return WSN_OK;
}

static wsn_status start_get(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnt__GetMessages *get = input;
    g_autoptr(wsn_resource) pull_point = NULL;
    wsn_pull pull = { .token = request };
    WSN_TRY(wsn_request_find(request, WSN_PULL_POINT, &pull_point, err));
    WSN_TRY(read_pull(request, get->MaximumNumber.node, &pull, err));
    wsn_realm_pull(request->mount->realm, &request->caller, &pull_point->id, &pull,
                   wsn_request_done(request));
    return WSN_OK;
}

/* As the subscription that put it into the pull point would have sent it. */
static void append_message(GString *out, const wsn_request *request, const wsn_message *message)
{
    if (!wsn_id_is_set(&message->via)) {
        wsn_envelope_append_message(out, message, &(wsn_envelope_cause){ 0 });
        return;
    }
    g_autofree char *url =
        wsn_request_url(request, wsn_resource_folder(WSN_SUBSCRIPTION), &message->via);
    wsn_envelope_cause cause = { .url = url, .id = &message->via };

    g_autoptr(wsn_resource) via = NULL;
    wsn_error err;
    if (wsn_realm_get(request->mount->realm, WSN_OPERATOR, &message->via, &via, &err) == WSN_OK &&
        via->selector)
        cause.dialect = wsn_selector_dialect(via->selector);
    wsn_envelope_append_message(out, message, &cause);
}

static void answer_get(wsn_request *request, void *result)
{
    g_autoptr(wsn_page) page = result;
    g_autoptr(GString) messages = g_string_new(NULL);
    for (size_t i = 0; i < page->count; i++)
        append_message(messages, request, page->entries[i].message);
    wsn_request_reply_page(
        request, page,
        (wsn_outgoing){ WSN_BODY(wsnt__GetMessagesResponse, .__any = messages->str) });
}

static const wsn_operation get_messages = {
    .action = WSN_NS_WSNT_WSDL "/PullPoint/GetMessagesResponse",
    .faults.refusal = "wsnt:UnableToGetMessagesFault",
    .start = start_get,
    .answer = answer_get,
    .on_gone = wsn_request_cancel_pull,
};

WSN_HANDLER(GetMessages, wsnt__GetMessages, get_messages)

static wsn_status start_destroy(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    return wsn_request_end(request, WSN_PULL_POINT, "DestroyPullPoint", err);
}

static const wsn_operation destroy_pull_point = {
    .action = WSN_NS_WSNT_WSDL "/PullPoint/DestroyPullPointResponse",
    .faults.refusal = "wsnt:UnableToDestroyPullPointFault",
    .start = start_destroy,
    .empty_reply = SOAP_TYPE__wsnt__DestroyPullPointResponse,
};

WSN_HANDLER(DestroyPullPoint, wsnt__DestroyPullPoint, destroy_pull_point)
