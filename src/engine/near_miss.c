/* Helps the user who spelt a topic in the wrong namespace, or sent it to the wrong realm. */
#include <string.h>

#include "engine/realm_private.h"
#include "engine/topics.h"

static char *describe(wsn_realm *home, wsn_realm *where, const wsn_topic *topic)
{
    g_autofree char *subscribed = wsn_router_near_miss(where->router, topic);
    g_autoptr(wsn_topic_set) set = wsn_realm_ref_topic_set(where);
    const wsn_topic *declared = wsn_topic_set_near_miss(set, topic);

    const char *keys[] = { subscribed, declared ? wsn_topic_key(declared) : NULL };
    const char *verbs[] = { "has a subscription to", "declares" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i] && where != home)
            return g_strdup_printf("the realm %s, at %s, %s %s", where->name, where->url, verbs[i],
                                   keys[i]);
        if (keys[i] && strcmp(keys[i], wsn_topic_key(topic)) != 0)
            return g_strdup_printf("this realm %s %s, in another namespace", verbs[i], keys[i]);
    }
    return NULL;
}

static GPtrArray *copy_neighbours(wsn_realm *realm)
{
    WSN_LOCK(&realm->lock);
    return g_ptr_array_copy(realm->neighbours, NULL, NULL);
}

char *wsn_realm_near_miss(wsn_realm *realm, const wsn_topic *topic)
{
    char *found = describe(realm, realm, topic);
    g_autoptr(GPtrArray) neighbours = copy_neighbours(realm);
    for (guint i = 0; !found && i < neighbours->len; i++)
        found = describe(realm, neighbours->pdata[i], topic);
    return found;
}
