/* Asking single subscriptions about a message, for the operator's explain and redeliver. */
#include "engine/intake.h"

static wsn_interest ask(wsn_realm *realm, const wsn_profile *profile, const wsn_resource *resource,
                        const wsn_message *message, const wsn_topic *topic, wsn_error *why)
{
    if (wsn_realm_require(realm, profile, &resource->owner, WSN_MAY_SUBSCRIBE, topic, why) !=
        WSN_OK)
        return WSN_NOT_WANTED;
    if (!resource->selector)
        return WSN_WANTED;
    wsn_route_query query = wsn_intake_query(realm, profile, message, topic);
    return wsn_router_ask(resource->selector, resource->key, &query, why);
}

void wsn_realm_requeue(wsn_realm *realm, const wsn_id *id, wsn_message *const *messages,
                       size_t count, wsn_interest *interests, wsn_done done)
{
    for (size_t i = 0; i < count; i++)
        interests[i] = WSN_NOT_WANTED;
    g_autoptr(wsn_resource) resource = NULL;
    wsn_error err;
    wsn_status status = wsn_realm_get(realm, WSN_OPERATOR, id, &resource, &err);
    if (status == WSN_OK && resource->kind == WSN_REGISTRATION)
        status = wsn_fail(&err, WSN_BAD_REQUEST,
                          "a registration takes no messages; name a subscription or pull point");
    if (status != WSN_OK) {
        wsn_done_fail(done, &err);
        return;
    }

    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    g_autoptr(GArray) postings = g_array_new(FALSE, FALSE, sizeof(wsn_posting));
    g_autofree wsn_casualty *casualties = g_new(wsn_casualty, count);
    g_autoptr(GStringChunk) reasons = g_string_chunk_new(sizeof err.text);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(wsn_topic) topic =
            wsn_topic_registry_resolve(realm->used_topics, messages[i]->topic);
        interests[i] = ask(realm, profile, resource, messages[i], topic, &err);
        wsn_posting posting = { .message = messages[i],
                                .recipients = &resource->key,
                                .casualties = &casualties[i] };
        if (interests[i] == WSN_UNDECIDED)
            casualties[i] =
                (wsn_casualty){ resource->key, g_string_chunk_insert_const(reasons, err.text) };
        posting.recipient_count = interests[i] == WSN_WANTED;
        posting.casualty_count = interests[i] == WSN_UNDECIDED;
        if (interests[i] != WSN_NOT_WANTED)
            g_array_append_val(postings, posting);
    }
    if (postings->len > 0)
        wsn_store_append(realm->store, (const wsn_posting *)postings->data, postings->len, done);
    else
        wsn_done_succeed(done, NULL);
}

wsn_status wsn_realm_explain(wsn_realm *realm, const wsn_notification *notification,
                             wsn_explain_fn tell, void *context, char **near_miss, wsn_error *err)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    g_autoptr(wsn_topic) topic = NULL;
    *near_miss = NULL;
    if (notification->topic) {
        WSN_TRY(wsn_intake_topic(profile, notification->topic, &topic, err));
        *near_miss = wsn_realm_near_miss(realm, topic);
    }
    WSN_TRY(wsn_intake_admit(profile, topic, notification, err));

    g_autoptr(wsn_message) message = wsn_intake_message(notification, topic, NULL, &(wsn_id){ 0 });
    g_autoptr(GPtrArray) subscriptions = wsn_realm_list(realm, WSN_SUBSCRIPTION, 0, SIZE_MAX);
    for (guint i = 0; i < subscriptions->len; i++) {
        wsn_error why;
        wsn_interest interest = ask(realm, profile, subscriptions->pdata[i], message, topic, &why);
        tell(context, subscriptions->pdata[i], interest, interest == WSN_WANTED ? NULL : why.text);
    }
    return WSN_OK;
}
