#include "engine/topics.h"

#include <string.h>

#include "base/names.h"
#include "engine/realm_private.h"

wsn_topic_set *wsn_realm_ref_topic_set(wsn_realm *realm)
{
    WSN_LOCK(&realm->lock);
    return wsn_topic_set_ref(realm->profile->topics);
}

static bool is_visible(const wsn_realm *realm, const wsn_profile *profile,
                       const wsn_principal *caller, const wsn_topic *topic)
{
    return wsn_realm_allows(realm, profile, caller, WSN_MAY_SUBSCRIBE, topic) ||
           wsn_realm_allows(realm, profile, caller, WSN_MAY_PUBLISH, topic) ||
           wsn_realm_allows(realm, profile, caller, WSN_MAY_MANAGE, topic);
}

static gint compare_topics(gconstpointer a, gconstpointer b)
{
    return strcmp(wsn_topic_key(*(wsn_topic *const *)a), wsn_topic_key(*(wsn_topic *const *)b));
}

static GPtrArray *list_topics(wsn_realm *realm, const wsn_profile *profile,
                              const wsn_principal *caller)
{
    g_autoptr(GPtrArray) used = wsn_topics_new();
    wsn_topic_registry_list(realm->used_topics, profile->topics, used);

    GPtrArray *topics = wsn_topics_new();
    const GPtrArray *declared = wsn_topic_set_topics(profile->topics);
    for (guint i = 0; i < declared->len + used->len; i++) {
        bool is_declared = i < declared->len;
        const wsn_topic *topic = is_declared ? declared->pdata[i] : used->pdata[i - declared->len];
        wsn_error ignored;
        /* A topic that was in use may have been ruled out since. */
        if ((is_declared || wsn_topic_set_admit(profile->topics, topic, &ignored) == WSN_OK) &&
            is_visible(realm, profile, caller, topic))
            g_ptr_array_add(topics, wsn_topic_ref(topic));
    }
    g_ptr_array_sort(topics, compare_topics);
    return topics;
}

GPtrArray *wsn_realm_list_topics(wsn_realm *realm, const wsn_principal *caller)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    return list_topics(realm, profile, caller);
}

static const char *boolean_text(bool value)
{
    return value ? "true" : "false";
}

char *wsn_realm_properties(wsn_realm *realm, const wsn_principal *caller)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    g_autoptr(GPtrArray) topics = list_topics(realm, profile, caller);

    GString *out = g_string_new("<wsn-br:NotificationBrokerRP xmlns:wsn-br=\"" WSN_NS_BROKERED
                                "\" xmlns:wsnt=\"" WSN_NS_WSNT "\">");
    for (guint i = 0; i < topics->len; i++)
        g_string_append_printf(out,
                               "<wsnt:TopicExpression Dialect=\"" WSN_DIALECT_CONCRETE
                               "\"%s>%s</wsnt:TopicExpression>",
                               wsn_topic_xmlns(topics->pdata[i]), wsn_topic_text(topics->pdata[i]));
    g_string_append_printf(out, "<wsnt:FixedTopicSet>%s</wsnt:FixedTopicSet>",
                           boolean_text(wsn_topic_set_is_fixed(profile->topics)));
    for (const char *const *dialect = wsn_pattern_dialects; *dialect; dialect++)
        g_string_append_printf(out, "<wsnt:TopicExpressionDialect>%s</wsnt:TopicExpressionDialect>",
                               *dialect);
    wsn_topic_set_append_document(out, profile->topics, topics);
    g_string_append_printf(out,
                           "<wsn-br:RequiresRegistration>%s</wsn-br:RequiresRegistration>"
                           "</wsn-br:NotificationBrokerRP>",
                           boolean_text(profile->settings.require_registration));
    return g_string_free(out, FALSE);
}

void wsn_realm_evict_idle_topics(wsn_realm *realm, const wsn_profile *profile)
{
    int64_t idle_ms = profile->settings.topic_max_idle_ms;
    g_autoptr(GPtrArray) evicted = wsn_topics_new();
    wsn_topic_registry_evict(realm->used_topics, profile->topics, wsn_steady_ms() - idle_ms,
                             evicted);
    for (guint i = 0; i < evicted->len; i++) {
        const char *key = wsn_topic_key(evicted->pdata[i]);
        wsn_store_forget_topic(realm->store, key, wsn_wall_ms() - idle_ms);
        wsn_log_write(&realm->log, WSN_LOG_INFO,
                      "evicted the topic %s and its current message: idle for topics.max_idle",
                      key);
        wsn_realm_notice(realm,
                         (wsn_event){ .kind = WSN_EVENT_TOPIC_EVICTED, .detail = key, .count = 1 });
        realm->properties_version++;
    }
}
