#include "engine/intake.h"

#include <string.h>

#include "base/names.h"
#include "engine/topics.h"

enum {
    LOOP_WARNING_INTERVAL_MS = 60 * 1000
};

wsn_status wsn_intake_topic(const wsn_profile *profile, const wsn_expression *expression,
                            wsn_topic **out, wsn_error *err)
{
    WSN_TRY(wsn_realm_check_expression(profile, expression, WSN_INVALID_TOPIC_EXPRESSION, err));
    return wsn_topic_parse(expression, profile->topics, out, err);
}

static bool is_brokers_own(const wsn_topic *topic)
{
    static const char NOTICES[] = "{" WSN_NS_WSND "}registration";
    const char *key = wsn_topic_key(topic);
    return g_str_has_prefix(key, "{urn:wsnd:events}") ||
           (g_str_has_prefix(key, NOTICES) && strchr("/", key[strlen(NOTICES)]));
}

wsn_status wsn_intake_admit(const wsn_profile *profile, const wsn_topic *topic,
                            const wsn_notification *notification, wsn_error *err)
{
    /* The broker's own events need no operator to declare them. */
    if (!topic || notification->is_event)
        return WSN_OK;
    /* Another broker may pass on its own, and their hops tell a consumer that they are not ours. */
    if (is_brokers_own(topic) && !(notification->hops && *notification->hops))
        return wsn_fail(err, WSN_TOPIC_NOT_SUPPORTED,
                        "only a broker publishes on %.200s; use a topic in a namespace of your own",
                        wsn_topic_key(topic));
    WSN_TRY(wsn_topic_set_admit(profile->topics, topic, err));
    if (!profile->settings.validate || !wsn_topic_set_constrains(profile->topics, topic))
        return WSN_OK;
    g_autoptr(xmlDoc) payload = NULL;
    WSN_TRY(wsn_xml_parse(notification->payload, notification->payload_bytes, NULL, &payload, err));
    return wsn_topic_set_validate(profile->topics, topic, payload, err);
}

wsn_message *wsn_intake_message(const wsn_notification *notification, const wsn_topic *topic,
                                const char *publisher, const wsn_id *id)
{
    return wsn_message_new(&(wsn_message){
        .id = *id,
        .time_ms = wsn_wall_ms(),
        .topic = topic ? wsn_topic_key(topic) : NULL,
        .topic_text = topic ? wsn_topic_text(topic) : NULL,
        .topic_xmlns = topic ? wsn_topic_xmlns(topic) : NULL,
        .producer = notification->producer,
        .publisher = publisher,
        .origin = notification->origin,
        .hops = notification->hops && *notification->hops ? notification->hops : NULL,
        .is_event = notification->is_event,
        .payload = notification->payload,
        .payload_bytes = notification->payload_bytes,
    });
}

static void report_loop(wsn_realm *realm, const wsn_notification *notification, bool is_expected,
                        const char *why)
{
    wsn_log_level level = is_expected
                              ? WSN_LOG_DEBUG
                              : wsn_log_pace_every(&realm->loop_warnings, LOOP_WARNING_INTERVAL_MS);
    wsn_log_about(&realm->log, level, NULL, &notification->origin, "stopped a loop: %s", why);
    wsn_realm_notice(realm, (wsn_event){ .kind = WSN_EVENT_LOOPED, .detail = why, .count = 1 });
}

wsn_status wsn_intake_check_hops(wsn_realm *realm, const wsn_notification *notification,
                                 bool *is_loop, wsn_error *err)
{
    *is_loop = false;
    if (!notification->hops || !*notification->hops)
        return WSN_OK;
    g_auto(GStrv) hops = g_strsplit(notification->hops, " ", WSN_MAX_HOPS + 1);
    for (guint i = 0; hops[i] && i < WSN_MAX_HOPS && !*is_loop; i++) {
        wsn_id broker;
        if (!wsn_id_parse(hops[i], &broker))
            return wsn_fail(err, WSN_BAD_REQUEST,
                            "a message's hops must be broker ids, not \"%.80s\"", hops[i]);
        *is_loop = wsn_id_equal(&broker, wsn_store_id(realm->store));
        /* Among brokers that subscribe to each other, every message comes back. */
        if (*is_loop)
            report_loop(realm, notification, hops[i + 1] != NULL,
                        hops[i + 1] ? "the message has been here before"
                                    : "a subscription points back at this broker");
    }
    if (!*is_loop && g_strv_length(hops) >= WSN_MAX_HOPS) {
        *is_loop = true;
        report_loop(realm, notification, false, "the message has made 8 hops");
    }
    return WSN_OK;
}

static char *properties_for(void *context, wsn_key subscriber)
{
    wsn_realm *realm = context;
    g_autoptr(wsn_resource) subscription = wsn_catalogue_find_by_key(realm->catalogue, subscriber);
    return wsn_realm_properties(realm, subscription ? &subscription->owner : &(wsn_principal){ 0 });
}

wsn_route_query wsn_intake_query(wsn_realm *realm, const wsn_profile *profile,
                                 const wsn_message *message, const wsn_topic *topic)
{
    return (wsn_route_query){ .message = message,
                              .topic = topic,
                              .set = profile->topics,
                              .budget = profile->settings.filter_budget,
                              .properties = properties_for,
                              .context = realm,
                              .properties_version = realm->properties_version };
}
