/* GetCurrentMessage. */
#include "engine/publish.h"
#include "soap/request.h"

static wsn_status start(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnt__GetCurrentMessage *get = input;
    g_autoptr(wsn_expression) topic = NULL;
    WSN_TRY(wsn_request_require(request, get->Topic, "Topic", err));
    WSN_TRY(wsn_value_expression(get->Topic.node, WSN_INVALID_TOPIC_EXPRESSION, &topic, err));
    wsn_realm_get_current(request->mount->realm, &request->caller, topic,
                          wsn_request_done(request));
    return WSN_OK;
}

static void answer(wsn_request *request, void *result)
{
    g_autoptr(wsn_message) message = result;
    WSN_REPLY(request, wsnt__GetCurrentMessageResponse, .__any = (char *)message->payload);
}

static const wsn_operation get_current_message = {
    .action = WSN_NS_WSNT_WSDL "/NotificationProducer/GetCurrentMessageResponse",
    .start = start,
    .answer = answer,
};

WSN_HANDLER(GetCurrentMessage, wsnt__GetCurrentMessage, get_current_message)
