/* topic_registry.h: the topics that have been published on, and when last, by the steady clock.
 * Any thread may call. */
#pragma once

#include "base/message.h"
#include "topic/topic_set.h"

typedef struct wsn_topic_registry wsn_topic_registry;

wsn_topic_registry *wsn_topic_registry_new(void);
void wsn_topic_registry_free(wsn_topic_registry *registry);

/* Notes a use. False if the topic with that key has yet to be added. */
bool wsn_topic_registry_touch(wsn_topic_registry *registry, const char *key, int64_t used_ms);

/* Adds the topic of `message`, with its publisher's prefixes. */
void wsn_topic_registry_add(wsn_topic_registry *registry, const wsn_message *message,
                            const wsn_topic_set *set, int64_t used_ms);

/* A new reference to the topic with that key, whether it is here or not; NULL for a NULL key. */
wsn_topic *wsn_topic_registry_resolve(wsn_topic_registry *registry, const char *key);

bool wsn_topic_registry_has(wsn_topic_registry *registry, const char *key);
size_t wsn_topic_registry_count(wsn_topic_registry *registry);

/* True the first time that it is asked about a topic, or about NULL for no topic. */
bool wsn_topic_registry_first_miss(wsn_topic_registry *registry, const char *key);

/* Appends a reference to each topic that `set` does not declare. */
void wsn_topic_registry_list(wsn_topic_registry *registry, const wsn_topic_set *set,
                             GPtrArray *topics);

/* The same for those unused since `idle_since_ms`, which it removes. */
void wsn_topic_registry_evict(wsn_topic_registry *registry, const wsn_topic_set *set,
                              int64_t idle_since_ms, GPtrArray *topics);
