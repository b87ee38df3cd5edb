/* Publishing a test message, and explaining where one would go. */
#include "admin/describe.h"
#include "admin/routes.h"
#include "engine/publish.h"
#include "soap/endpoint.h"

enum {
    MAX_EXPLAINED = 100 /* subscriptions of each verdict, unless `limit` says */
};

wsn_status wsn_route_publish(wsn_inquiry *request, wsn_error *err)
{
    wsn_realm *realm = NULL;
    const char *topic_text = NULL;
    g_autoptr(xmlDoc) doc = NULL;
    WSN_TRY(wsn_inquiry_realm(request, &realm, err));
    WSN_TRY(wsn_inquiry_require(request, "topic", &topic_text, err));
    WSN_TRY(wsn_xml_parse(request->exchange->body, request->exchange->body_bytes, NULL, &doc, err));

    g_autoptr(GString) payload = g_string_new(NULL);
    wsn_xml_append_element(payload, xmlDocGetRootElement(doc));
    g_autoptr(wsn_expression) topic = wsn_expression_new(NULL, topic_text);
    wsn_principal publisher = { .trust = WSN_TRUST_OPERATOR,
                                .identity = request->owner,
                                .address = request->exchange->caller.address };
    wsn_id id;
    wsn_waiter waiter;
    wsn_realm_publish(realm, &publisher, NULL,
                      &(wsn_notification){
                          .topic = topic, .payload = payload->str, .payload_bytes = payload->len },
                      1, &id, wsn_waiter_done(&waiter));
    WSN_TRY(wsn_wait(&waiter, NULL, err));
    request->result = json_pack("{so}", "id", wsn_describe_id(&id));
    return WSN_OK;
}

typedef struct {
    wsn_realm *realm;
    const wsn_resource *only; /* or NULL */
    int64_t limit;
    json_t *messages;

    /* Of the message at hand, by wsn_interest. */
    json_t *lists[WSN_UNDECIDED + 1];
    int64_t counts[WSN_UNDECIDED + 1];
} explaining;

static void tell(void *context, const wsn_resource *subscription, wsn_interest interest,
                 const char *why)
{
    explaining *job = context;
    if ((job->only && job->only->key != subscription->key) || job->counts[interest]++ >= job->limit)
        return;
    json_t *item = wsn_describe_resource(job->realm, subscription, NULL);
    json_object_set_new(item, "why", wsn_describe_address(why));
    json_array_append_new(job->lists[interest], item);
}

static wsn_status explain(void *context, const wsn_notification *notification,
                          wsn_error *err G_GNUC_UNUSED)
{
    static const char *const names[] = {
        [WSN_WANTED] = "reached", [WSN_NOT_WANTED] = "missed", [WSN_UNDECIDED] = "undecided"
    };
    explaining *job = context;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        job->lists[i] = json_array();
        job->counts[i] = 0;
    }
    g_autofree char *near_miss = NULL;
    wsn_error refusal;
    wsn_status status =
        wsn_realm_explain(job->realm, notification, tell, job, &near_miss, &refusal);

    json_t *message =
        json_pack("{ss?ss?ss?}", "topic", notification->topic ? notification->topic->text : NULL,
                  "refusal", status == WSN_OK ? NULL : refusal.text, "near_miss", near_miss);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        json_object_set_new(message, names[i],
                            json_pack("{sIso}", "count", (json_int_t)job->counts[i],
                                      "subscriptions", job->lists[i]));
    json_array_append_new(job->messages, message);
    return WSN_OK;
}

static wsn_status explain_stored(const wsn_admin *admin, const char *id, explaining *job,
                                 wsn_error *err)
{
    wsn_realm *realm = NULL;
    g_autoptr(wsn_trace) trace = NULL;
    WSN_TRY(wsn_admin_trace(admin, id, &realm, &trace, err));
    if (job->only && job->realm != realm)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "the message was published in the realm %s, and the subscription is in %s",
                        wsn_realm_name(realm), wsn_realm_name(job->realm));
    job->realm = realm;
    const wsn_message *message = trace->message;
    g_autoptr(wsn_expression) topic =
        message->topic ? wsn_expression_new(NULL, message->topic) : NULL;
    return explain(job,
                   &(wsn_notification){ .topic = topic,
                                        .payload = message->payload,
                                        .payload_bytes = message->payload_bytes,
                                        .producer = message->producer },
                   err);
}

wsn_status wsn_route_explain(wsn_inquiry *request, wsn_error *err)
{
    g_autoptr(json_t) messages = json_array();
    explaining job = { .limit = MAX_EXPLAINED, .messages = messages };
    WSN_TRY(wsn_inquiry_number(request, "limit", &job.limit, err));
    WSN_TRY(wsn_inquiry_realm(request, &job.realm, err));
    g_autoptr(wsn_resource) only = NULL;
    if (wsn_inquiry_text(request, "resource"))
        WSN_TRY(wsn_admin_resource(request->admin, wsn_inquiry_text(request, "resource"),
                                   &job.realm, &only, err));
    job.only = only;

    const char *stored = wsn_inquiry_text(request, "message");
    WSN_TRY(stored ? explain_stored(request->admin, stored, &job, err)
                   : wsn_endpoint_read_notify(request->exchange->body,
                                              request->exchange->body_bytes, explain, &job, err));
    request->result = json_pack("{sssO}", "realm", wsn_realm_name(job.realm), "messages", messages);
    return WSN_OK;
}
