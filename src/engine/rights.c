#include "engine/realm_private.h"

static bool is_restricted(const wsn_realm *realm, const wsn_principal *who)
{
    return realm->guard.allows && who->trust != WSN_TRUST_OPERATOR;
}

bool wsn_realm_allows(const wsn_realm *realm, const wsn_profile *profile, const wsn_principal *who,
                      wsn_right right, const wsn_topic *topic)
{
    return !is_restricted(realm, who) || realm->guard.allows(realm->guard.context, who, right,
                                                             realm->name, profile->topics, topic);
}

bool wsn_realm_still_allows(const wsn_realm *realm, const wsn_profile *profile,
                            const wsn_resource *resource, const wsn_message *message)
{
    if (!is_restricted(realm, &resource->owner))
        return true;
    /* Most owners may have everything, which spares finding the topic. */
    if (wsn_realm_allows(realm, profile, &resource->owner, WSN_MAY_SUBSCRIBE, NULL))
        return true;
    g_autoptr(wsn_topic) topic = wsn_topic_registry_resolve(realm->used_topics, message->topic);
    return topic && wsn_realm_allows(realm, profile, &resource->owner, WSN_MAY_SUBSCRIBE, topic);
}

static wsn_status refuse(const wsn_principal *who, wsn_right right, const char *what,
                         wsn_error *err)
{
    static const char *const verbs[] = { [WSN_MAY_PUBLISH] = "publish on",
                                         [WSN_MAY_SUBSCRIBE] = "subscribe to",
                                         [WSN_MAY_MANAGE] = "manage" };
    if (!who->identity)
        return wsn_fail(err, WSN_UNAUTHENTICATED,
                        "no rule lets an anonymous caller %s %.200s; send credentials",
                        verbs[right], what);
    return wsn_fail(err, WSN_FORBIDDEN,
                    "no rule lets \"%.100s\" %s %.200s; ask the operator for one", who->identity,
                    verbs[right], what);
}

wsn_status wsn_realm_require(const wsn_realm *realm, const wsn_profile *profile,
                             const wsn_principal *who, wsn_right right, const wsn_topic *topic,
                             wsn_error *err)
{
    if (wsn_realm_allows(realm, profile, who, right, topic))
        return WSN_OK;
    return refuse(who, right,
                  topic ? wsn_topic_key(topic) : "every topic, as a message without one needs",
                  err);
}

wsn_status wsn_realm_require_some(const wsn_realm *realm, const wsn_profile *profile,
                                  const wsn_principal *who, wsn_right right,
                                  const wsn_pattern *pattern, wsn_error *err)
{
    if (pattern && wsn_pattern_topic(pattern))
        return wsn_realm_require(realm, profile, who, right, wsn_pattern_topic(pattern), err);
    if (!is_restricted(realm, who) ||
        realm->guard.allows_some(realm->guard.context, who, right, realm->name, pattern))
        return WSN_OK;
    return refuse(who, right, pattern ? "any of these topics" : "any topic", err);
}

wsn_status wsn_realm_require_owner(wsn_realm *realm, const wsn_principal *who,
                                   const wsn_resource *resource, wsn_error *err)
{
    const wsn_principal *owner = &resource->owner;
    if (owner->identity ? g_strcmp0(owner->identity, who->identity) == 0
                        : owner->trust != WSN_TRUST_OPERATOR)
        return WSN_OK;
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    if (wsn_realm_allows(realm, profile, who, WSN_MAY_MANAGE, NULL))
        return WSN_OK;
    return wsn_fail(err, who->identity ? WSN_FORBIDDEN : WSN_UNAUTHENTICATED,
                    "only its owner or an operator may use this %s; send the owner's credentials",
                    wsn_resource_noun(resource->kind));
}
