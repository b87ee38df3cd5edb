/* Subscribe, and the operations on a subscription. */
#include "engine/manage.h"
#include "soap/onvif.h"
#include "soap/terms.h"

#define MANAGER WSN_NS_WSNT_WSDL "/SubscriptionManager/"

static wsn_status start_subscribe(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnt__Subscribe *subscribe = input;
    const wsn_terms terms = { subscribe->Filter.node, subscribe->SubscriptionPolicy.node,
                              subscribe->InitialTerminationTime.node };
    g_autoptr(wsn_resource) draft = wsn_resource_new(WSN_SUBSCRIPTION);
    draft->soap_version = request->manner.version;

    WSN_TRY(wsn_request_require(request, subscribe->ConsumerReference, "ConsumerReference", err));
    WSN_TRY(wsn_value_peer(subscribe->ConsumerReference.node, &draft->peer, err));
    WSN_TRY(wsn_terms_read(request, &terms, draft, err));
    if (request->is_at_device)
        wsn_onvif_subscribe(request, draft);
    else
        wsn_realm_create(request->mount->realm, &request->caller, draft, wsn_request_done(request));
    return WSN_OK;
}

static void answer_subscribe(wsn_request *request, void *result)
{
    g_autoptr(wsn_resource) subscription = result;
    g_autofree char *reference =
        wsn_request_reference(request, wsn_resource_folder(WSN_SUBSCRIPTION), &subscription->id);
    wsn_time_text now = wsn_time_format(request->now_ms), end;
    WSN_REPLY(request, wsnt__SubscribeResponse, .SubscriptionReference.content = reference,
              .CurrentTime.content = now.text,
              .TerminationTime = wsn_terms_end(subscription->lease, &end));
}

static const wsn_operation subscribe = {
    .action = WSN_NS_WSNT_WSDL "/NotificationProducer/SubscribeResponse",
    .faults.refusal = "wsnt:SubscribeCreationFailedFault",
    .start = start_subscribe,
    .answer = answer_subscribe,
};

WSN_HANDLER(Subscribe, wsnt__Subscribe, subscribe)

static wsn_status start_renew(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnt__Renew *renew = input;
    g_autoptr(wsn_resource) subscription = NULL;
    wsn_lease lease;
    WSN_TRY(wsn_request_find(request, WSN_SUBSCRIPTION, &subscription, err));
    WSN_TRY(wsn_request_require(request, renew->TerminationTime, "TerminationTime", err));
    WSN_TRY(wsn_terms_read_lease(request, renew->TerminationTime.node, &lease, err));
    wsn_realm_renew(request->mount->realm, &request->caller, &subscription->id, lease,
                    wsn_request_done(request));
    return WSN_OK;
}

static void answer_renew(wsn_request *request, void *result)
{
    g_autoptr(wsn_resource) subscription = result;
    wsn_time_text now = wsn_time_format(request->now_ms), end;
    WSN_REPLY(request, wsnt__RenewResponse, .CurrentTime.content = now.text,
              .TerminationTime = wsn_terms_end(subscription->lease, &end));
}

static const wsn_fault_rule renew_faults[] = {
    { WSN_UNACCEPTABLE_LEASE, "wsnt:UnacceptableTerminationTimeFault" },
    { WSN_NOT_MODIFIABLE, "wsnt:UnacceptableTerminationTimeFault" },
    { WSN_BAD_REQUEST, "wsnt:UnacceptableTerminationTimeFault" },
    { 0 },
};

static const wsn_operation renew = {
    .action = MANAGER "RenewResponse",
    .faults.rules = renew_faults,
    .start = start_renew,
    .answer = answer_renew,
};

WSN_HANDLER(Renew, wsnt__Renew, renew)

static wsn_status start_unsubscribe(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    return wsn_request_end(request, WSN_SUBSCRIPTION, "Unsubscribe", err);
}

static const wsn_operation unsubscribe = {
    .action = MANAGER "UnsubscribeResponse",
    .faults.refusal = "wsnt:UnableToDestroySubscriptionFault",
    .start = start_unsubscribe,
    .empty_reply = SOAP_TYPE__wsnt__UnsubscribeResponse,
};

WSN_HANDLER(Unsubscribe, wsnt__Unsubscribe, unsubscribe)

static wsn_status set_paused(wsn_request *request, bool paused, wsn_error *err)
{
    g_autoptr(wsn_resource) subscription = NULL;
    WSN_TRY(wsn_request_find(request, WSN_SUBSCRIPTION, &subscription, err));
    wsn_realm_set_paused(request->mount->realm, &request->caller, &subscription->id, paused,
                         wsn_request_done(request));
    return WSN_OK;
}

static wsn_status start_pause(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    return set_paused(request, true, err);
}

static wsn_status start_resume(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    return set_paused(request, false, err);
}

static void answer_paused(wsn_request *request, void *result)
{
    wsn_resource_unref(result);
    wsn_request_reply_empty(request);
}

static const wsn_operation pause_subscription = {
    .action = MANAGER "PauseSubscriptionResponse",
    .faults.refusal = "wsnt:PauseFailedFault",
    .start = start_pause,
    .answer = answer_paused,
    .empty_reply = SOAP_TYPE__wsnt__PauseSubscriptionResponse,
};

WSN_HANDLER(PauseSubscription, wsnt__PauseSubscription, pause_subscription)

static const wsn_operation resume_subscription = {
    .action = MANAGER "ResumeSubscriptionResponse",
    .faults.refusal = "wsnt:ResumeFailedFault",
    .start = start_resume,
    .answer = answer_paused,
    .empty_reply = SOAP_TYPE__wsnt__ResumeSubscriptionResponse,
};

WSN_HANDLER(ResumeSubscription, wsnt__ResumeSubscription, resume_subscription)
