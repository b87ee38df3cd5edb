#include "engine/topic_registry.h"

#include <string.h>

#include "base/lock.h"

typedef struct {
    wsn_topic *topic;
    int64_t used_ms;
    bool has_missed;
} usage;

struct wsn_topic_registry {
    pthread_mutex_t lock;
    GHashTable *by_key;
    usage no_topic;
};

static void free_usage(gpointer data)
{
    wsn_topic_unref(((usage *)data)->topic);
    g_free(data);
}

wsn_topic_registry *wsn_topic_registry_new(void)
{
    wsn_topic_registry *registry = g_new(wsn_topic_registry, 1);
    *registry = (wsn_topic_registry){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_usage),
    };
    return registry;
}

void wsn_topic_registry_free(wsn_topic_registry *registry)
{
    g_hash_table_unref(registry->by_key);
    g_free(registry);
}

bool wsn_topic_registry_touch(wsn_topic_registry *registry, const char *key, int64_t used_ms)
{
    WSN_LOCK(&registry->lock);
    usage *found = g_hash_table_lookup(registry->by_key, key);
    if (found)
        found->used_ms = used_ms;
    return found != NULL;
}

/* NULL if today's prefixes make another topic of what the publisher wrote. */
static wsn_topic *topic_as_written(const wsn_message *message, const wsn_topic_set *set)
{
    g_autofree char *element =
        g_strdup_printf("<t%s>%s</t>", message->topic_xmlns ? message->topic_xmlns : "",
                        message->topic_text ? message->topic_text : "");
    g_autoptr(xmlDoc) doc = NULL;
    if (wsn_xml_parse(element, strlen(element), NULL, &doc, NULL) != WSN_OK)
        return NULL;
    g_autoptr(wsn_expression) expression = wsn_expression_from_element(xmlDocGetRootElement(doc));
    g_autoptr(wsn_topic) topic = NULL;
    wsn_error ignored;
    if (wsn_topic_parse(expression, set, &topic, &ignored) != WSN_OK ||
        strcmp(wsn_topic_key(topic), message->topic) != 0)
        return NULL;
    return g_steal_pointer(&topic);
}

void wsn_topic_registry_add(wsn_topic_registry *registry, const wsn_message *message,
                            const wsn_topic_set *set, int64_t used_ms)
{
    wsn_topic *topic = topic_as_written(message, set);
    if (!topic && wsn_topic_from_key(message->topic, &topic, NULL) != WSN_OK)
        return;
    usage *added = g_new(usage, 1);
    *added = (usage){ .topic = topic, .used_ms = used_ms };
    WSN_LOCK(&registry->lock);
    g_hash_table_replace(registry->by_key, (char *)wsn_topic_key(topic), added);
}

wsn_topic *wsn_topic_registry_resolve(wsn_topic_registry *registry, const char *key)
{
    if (!key)
        return NULL;
    WSN_LOCK(&registry->lock);
    const usage *found = g_hash_table_lookup(registry->by_key, key);
    wsn_topic *topic = found ? wsn_topic_ref(found->topic) : NULL;
    if (!topic)
        wsn_topic_from_key(key, &topic, NULL);
    return topic;
}

bool wsn_topic_registry_has(wsn_topic_registry *registry, const char *key)
{
    WSN_LOCK(&registry->lock);
    return g_hash_table_contains(registry->by_key, key);
}

size_t wsn_topic_registry_count(wsn_topic_registry *registry)
{
    WSN_LOCK(&registry->lock);
    return g_hash_table_size(registry->by_key);
}

bool wsn_topic_registry_first_miss(wsn_topic_registry *registry, const char *key)
{
    WSN_LOCK(&registry->lock);
    usage *found = key ? g_hash_table_lookup(registry->by_key, key) : &registry->no_topic;
    if (!found || found->has_missed)
        return false;
    found->has_missed = true;
    return true;
}

static void collect(wsn_topic_registry *registry, const wsn_topic_set *set, int64_t idle_since_ms,
                    bool remove, GPtrArray *topics)
{
    WSN_LOCK(&registry->lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, registry->by_key);
    for (usage *next = NULL; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&next);) {
        if (next->used_ms > idle_since_ms || wsn_topic_set_declares(set, next->topic))
            continue;
        g_ptr_array_add(topics, wsn_topic_ref(next->topic));
        if (remove)
            g_hash_table_iter_remove(&iterator);
    }
}

void wsn_topic_registry_list(wsn_topic_registry *registry, const wsn_topic_set *set,
                             GPtrArray *topics)
{
    collect(registry, set, INT64_MAX, false, topics);
}

void wsn_topic_registry_evict(wsn_topic_registry *registry, const wsn_topic_set *set,
                              int64_t idle_since_ms, GPtrArray *topics)
{
    collect(registry, set, idle_since_ms, true, topics);
}
