/* topic.h: the name of one topic. Immutable, and safe to share between threads. */
#pragma once

#include "base/error.h"

typedef struct wsn_topic wsn_topic;

/* From a key. Prefixes are made up. Fails as WSN_INVALID_TOPIC_EXPRESSION. */
wsn_status wsn_topic_from_key(const char *key, wsn_topic **out, wsn_error *err);

wsn_topic *wsn_topic_ref(const wsn_topic *topic);
void wsn_topic_unref(wsn_topic *topic); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_topic, wsn_topic_unref)

/* Equal exactly for the same topic, and stored: {urn:plant}boiler/{urn:vendor}burner/alarm, or
 * news/sport in no namespace. */
const char *wsn_topic_key(const wsn_topic *topic);

/* The concrete path with its writer's prefixes, and their declarations: see wsn_message. Neither
 * rebinds `wsnt` or declares a default namespace. */
const char *wsn_topic_text(const wsn_topic *topic);
const char *wsn_topic_xmlns(const wsn_topic *topic);

/* An empty array that unrefs its topics. */
GPtrArray *wsn_topics_new(void);
