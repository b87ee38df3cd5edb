/* Destroy and SetTerminationTime, for every kind of resource. */
#include "engine/manage.h"
#include "soap/terms.h"

static wsn_status start_destroy(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    return wsn_request_end(request, request->target.kind, "Destroy", err);
}

static const wsn_operation destroy = {
    .action = WSN_NS_LIFETIME_WSDL "/ImmediateResourceTermination/DestroyResponse",
    .faults = { .refusal = "wsrl:ResourceNotDestroyedFault", .outage = WSN_FAULT_UNAVAILABLE },
    .start = start_destroy,
    .empty_reply = SOAP_TYPE__wsrl__DestroyResponse,
};

WSN_HANDLER(Destroy, wsrl__Destroy, destroy)

static wsn_status read_lease(const wsn_request *request,
                             const struct _wsrl__SetTerminationTime *input, wsn_lease *lease,
                             wsn_error *err)
{
    const xmlNode *time = input->RequestedTerminationTime.node;
    const xmlNode *duration = input->RequestedLifetimeDuration.node;
    if (!time == !duration) {
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "SetTerminationTime needs either a RequestedTerminationTime or a "
                        "RequestedLifetimeDuration");
    }
    return wsn_value_lease(time ? time : duration, request->now_ms, lease, err);
}

static wsn_status start_set(wsn_request *request, const void *input, wsn_error *err)
{
    g_autoptr(wsn_resource) resource = NULL;
    wsn_lease *lease = request->state = g_new0(wsn_lease, 1);
    WSN_TRY(wsn_request_find_any(request, &resource, err));
    WSN_TRY(read_lease(request, input, lease, err));

    /* Unlike in Renew, a time in the past ends the resource (RF-4). */
    wsn_realm *realm = request->mount->realm;
    wsn_done done = wsn_request_done(request);
    if (lease->ends_ms && lease->ends_ms <= request->now_ms) {
        wsn_realm_end(realm, &request->caller, &resource->id, WSN_BURY_BACKLOG,
                      "SetTerminationTime", done);
    } else {
        wsn_realm_renew(realm, &request->caller, &resource->id, *lease, done);
    }
    return WSN_OK;
}

static void answer_set(wsn_request *request, void *result)
{
    wsn_resource_unref(result);
    const wsn_lease *lease = request->state;
    wsn_time_text now = wsn_time_format(request->now_ms), end;
    WSN_REPLY(request, wsrl__SetTerminationTimeResponse, .CurrentTime.content = now.text,
              .NewTerminationTime = wsn_terms_end(*lease, &end));
}

static const wsn_fault_rule set_faults[] = {
    { WSN_UNACCEPTABLE_LEASE, "wsrl:UnableToSetTerminationTimeFault" },
    { WSN_BAD_REQUEST, "wsrl:UnableToSetTerminationTimeFault" },
    { 0 },
};

static const wsn_operation set_termination_time = {
    .action = WSN_NS_LIFETIME_WSDL "/ScheduledResourceTermination/SetTerminationTimeResponse",
    .faults = { .rules = set_faults,
                .refusal = "wsrl:TerminationTimeChangeRejectedFault",
                .outage = WSN_FAULT_UNAVAILABLE },
    .start = start_set,
    .answer = answer_set,
};

WSN_HANDLER(SetTerminationTime, wsrl__SetTerminationTime, set_termination_time)
