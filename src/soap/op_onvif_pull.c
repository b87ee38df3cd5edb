/* ONVIF's CreatePullPointSubscription, PullMessages and SetSynchronizationPoint. */
#include "engine/manage.h"
#include "engine/prolong.h"
#include "engine/pull.h"
#include "engine/states.h"
#include "soap/envelope.h"
#include "soap/onvif.h"
#include "soap/terms.h"

#define PULL_ACTIONS WSN_NS_ONVIF_EVENTS "/PullPointSubscription/"

enum {
    DEFAULT_LEASE_MS = 10 * 60 * 1000,
    REPLY_MARGIN_MS = 2000, /* for a pull's way through the store and back */
    MIN_SPARE_MS = 60 * 1000,
    SPARE_POLLS = 4,
};

typedef struct {
    wsn_realm *realm;
    wsn_resource *subscription;
    wsn_done done;
} subscribing;

static void on_initialised(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    g_autofree subscribing *job = context;
    g_autoptr(wsn_resource) subscription = job->subscription;
    if (err) {
        wsn_realm_end(job->realm, WSN_OPERATOR, &subscription->id, WSN_GIVE_UP_BACKLOG,
                      "its initial state could not be queued", WSN_IGNORE);
    }
    wsn_done_finish(job->done, err, err ? NULL : g_steal_pointer(&subscription));
}

static void on_created(void *context, const wsn_error *err, void *result)
{
    subscribing *job = context;
    if (err) {
        wsn_done_fail(job->done, err);
        g_free(job);
        return;
    }
    job->subscription = result;
    wsn_realm_synchronise(job->realm, &job->subscription->id,
                          (wsn_done){ .fn = on_initialised, .context = job });
}

void wsn_onvif_subscribe(wsn_request *request, const wsn_resource *draft)
{
    subscribing *job = g_new(subscribing, 1);
    *job = (subscribing){ .realm = request->mount->realm, .done = wsn_request_done(request) };
    wsn_realm_create(job->realm, &request->caller, draft,
                     (wsn_done){ .fn = on_created, .context = job });
}

static wsn_status start_create(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _tev__CreatePullPointSubscription *create = input;
    const wsn_terms terms = { create->Filter.node, create->SubscriptionPolicy.node,
                              create->InitialTerminationTime.node };
    g_autoptr(wsn_resource) draft = wsn_resource_new(WSN_SUBSCRIPTION);
    draft->soap_version = request->manner.version;
    WSN_TRY(wsn_terms_read(request, &terms, draft, err));

    /* Its replies have no way to say that it never ends. */
    if (!draft->lease.ends_ms)
        draft->lease = (wsn_lease){ request->now_ms + DEFAULT_LEASE_MS, true };
    wsn_onvif_subscribe(request, draft);
    return WSN_OK;
}

static void answer_create(wsn_request *request, void *result)
{
    g_autoptr(wsn_resource) subscription = result;
    g_autofree char *reference =
        wsn_request_reference(request, wsn_resource_folder(WSN_SUBSCRIPTION), &subscription->id);
    g_autofree char *times = g_strdup_printf(
        "<wsnt:CurrentTime xmlns:wsnt=\"" WSN_NS_WSNT "\">%s</wsnt:CurrentTime>"
        "<wsnt:TerminationTime xmlns:wsnt=\"" WSN_NS_WSNT "\">%s</wsnt:TerminationTime>",
        wsn_time_format(request->now_ms).text, wsn_time_format(subscription->lease.ends_ms).text);
    WSN_REPLY(request, tev__CreatePullPointSubscriptionResponse,
              .SubscriptionReference.content = reference, .__any = times);
}

static const wsn_operation create_subscription = {
    .action = WSN_EVENT_ACTIONS "CreatePullPointSubscriptionResponse",
    .faults.refusal = "wsnt:SubscribeCreationFailedFault",
    .start = start_create,
    .answer = answer_create,
};

WSN_HANDLER(CreatePullPointSubscription, tev__CreatePullPointSubscription, create_subscription)

static wsn_status refuse_timeout(wsn_request *request, wsn_error *err)
{
    size_t max_count = wsn_realm_get_settings(request->mount->realm).pull_limit.count;
    request->fault_detail = g_strdup_printf(
        "<tev:PullMessagesFaultResponse" WSN_XMLNS_TEV "><tev:MaxTimeout>PT%dS</tev:MaxTimeout>"
        "<tev:MaxMessageLimit>%zu</tev:MaxMessageLimit></tev:PullMessagesFaultResponse>",
        WSN_MAX_WAIT_MS / 1000, MIN(max_count, (size_t)INT32_MAX));
    return wsn_fail(err, WSN_BAD_REQUEST, "Timeout is too long: ask for at most PT%dS",
                    WSN_MAX_WAIT_MS / 1000);
}

static wsn_status read_pull(wsn_request *request, const struct _tev__PullMessages *input,
                            wsn_pull *pull, wsn_error *err)
{
    int64_t count = 0;
    WSN_TRY(wsn_request_require(request, input->Timeout, "Timeout", err));
    WSN_TRY(wsn_request_require(request, input->MessageLimit, "MessageLimit", err));
    WSN_TRY(wsn_value_wait(input->Timeout.node, request->now_ms, &pull->wait_ms, err));
    WSN_TRY(wsn_value_count(input->MessageLimit.node, &count, err));
    pull->max_count = (size_t)MIN(count, INT32_MAX);
    return pull->wait_ms > WSN_MAX_WAIT_MS ? refuse_timeout(request, err) : WSN_OK;
}

/* It must outlast the wait, and as long again (ON-6). A lease is written to disk, so it gets enough
 * to spare for the next few pulls. The store takes the write before the pull that follows. */
static void keep_alive(const wsn_request *request, const wsn_resource *subscription,
                       int64_t wait_ms)
{
    int64_t needed_ms = request->now_ms + 2 * wait_ms + REPLY_MARGIN_MS;
    if (!subscription->lease.ends_ms || subscription->lease.ends_ms >= needed_ms)
        return;
    wsn_lease lease = { needed_ms + MAX(SPARE_POLLS * wait_ms, MIN_SPARE_MS), true };
    wsn_realm_prolong(request->mount->realm, &subscription->id, lease, WSN_IGNORE);
}

static wsn_status start_pull(wsn_request *request, const void *input, wsn_error *err)
{
    g_autoptr(wsn_resource) subscription = NULL;
    wsn_pull pull = { .token = request };
    WSN_TRY(wsn_request_find(request, WSN_SUBSCRIPTION, &subscription, err));
    if (!wsn_resource_is_pulled(subscription)) {
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "this subscription delivers to a consumer: to pull, make one with "
                        "CreatePullPointSubscription");
    }
    WSN_TRY(read_pull(request, input, &pull, err));
    keep_alive(request, subscription, pull.wait_ms);
    wsn_realm_pull(request->mount->realm, &request->caller, &subscription->id, &pull,
                   wsn_request_done(request));
    return WSN_OK;
}

static void answer_pull(wsn_request *request, void *result)
{
    g_autoptr(wsn_page) page = result;
    g_autoptr(wsn_resource) subscription = NULL;
    wsn_envelope_cause cause = { 0 };
    int64_t now_ms = wsn_wall_ms(), ends_ms = now_ms;
    if (wsn_realm_get(request->mount->realm, WSN_OPERATOR, &request->target.id, &subscription,
                      NULL) == WSN_OK) {
        cause.dialect = wsn_selector_dialect(subscription->selector);
        ends_ms = subscription->lease.ends_ms;
    }

    g_autoptr(GString) messages = g_string_new(NULL);
    for (size_t i = 0; i < page->count; i++)
        wsn_envelope_append_message(messages, page->entries[i].message, &cause);
    wsn_time_text now = wsn_time_format(now_ms);
    wsn_time_text end = wsn_time_format(ends_ms ? ends_ms : now_ms + DEFAULT_LEASE_MS);
    wsn_request_reply_page(
        request, page,
        (wsn_outgoing){ WSN_BODY(tev__PullMessagesResponse, .CurrentTime.content = now.text,
                                 .TerminationTime.content = end.text, .__any = messages->str) });
}

static const wsn_operation pull_messages = {
    .action = PULL_ACTIONS "PullMessagesResponse",
    .faults.refusal = "wsnt:UnableToGetMessagesFault",
    .start = start_pull,
    .answer = answer_pull,
    .on_gone = wsn_request_cancel_pull,
};

WSN_HANDLER(PullMessages, tev__PullMessages, pull_messages)

static wsn_status start_synchronise(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    g_autoptr(wsn_resource) subscription = NULL;
    WSN_TRY(wsn_request_find(request, WSN_SUBSCRIPTION, &subscription, err));
    wsn_realm_synchronise(request->mount->realm, &subscription->id, wsn_request_done(request));
    return WSN_OK;
}

static const wsn_operation synchronise = {
    .action = PULL_ACTIONS "SetSynchronizationPointResponse",
    .start = start_synchronise,
    .empty_reply = SOAP_TYPE__tev__SetSynchronizationPointResponse,
};

WSN_HANDLER(SetSynchronizationPoint, tev__SetSynchronizationPoint, synchronise)
