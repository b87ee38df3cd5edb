/* topic_set.h: the topics that a realm declares, and its rules for all others.
 * Built on one thread; after that immutable, and safe to share. */
#pragma once

#include "base/expression.h"
#include "topic/topic.h"

typedef struct wsn_topic_set wsn_topic_set;

/* `fixed`: no topic springs into being. */
wsn_topic_set *wsn_topic_set_new(bool fixed);
wsn_topic_set *wsn_topic_set_ref(const wsn_topic_set *set);
void wsn_topic_set_unref(wsn_topic_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_topic_set, wsn_topic_set_unref)

/* Building. Documents are TopicSet or TopicNamespace elements; errors name `source` and line. */
void wsn_topic_set_add_prefix(wsn_topic_set *set, const char *prefix, const char *uri);
wsn_status wsn_topic_set_add_document(wsn_topic_set *set, const xmlNode *root, const char *source,
                                      wsn_error *err);
wsn_status wsn_topic_set_finish(wsn_topic_set *set, wsn_error *err);

/* A new set: what the files of `base` declare, plus `overlay`, a stored TopicSet document. */
wsn_status wsn_topic_set_with_overlay(const wsn_topic_set *base, const char *overlay,
                                      wsn_topic_set **out, wsn_error *err);

typedef enum {
    WSN_TOPICS_INSERT,  /* add the topics of the document */
    WSN_TOPICS_REPLACE, /* the document is the whole set; the files' topics stay regardless */
    WSN_TOPICS_CLEAR,   /* remove all that the files do not declare; no document */
} wsn_topics_edit;

/* The overlay that results from editing `set` with a TopicSet `document`, and the topics that
 * this adds or removes (wsn_topic). Fails as WSN_NOT_MODIFIABLE or WSN_BAD_REQUEST. */
wsn_status wsn_topic_set_edit(const wsn_topic_set *set, wsn_topics_edit edit, const char *document,
                              char **overlay, GPtrArray **affected, wsn_error *err);

bool wsn_topic_set_is_fixed(const wsn_topic_set *set);
bool wsn_topic_set_declares(const wsn_topic_set *set, const wsn_topic *topic);

/* The declared topics (wsn_topic), borrowed. */
const GPtrArray *wsn_topic_set_topics(const wsn_topic_set *set);

/* Reads the one topic that a publisher names, as leniently as real clients need. Fails as
 * WSN_DIALECT_UNKNOWN, WSN_INVALID_TOPIC_EXPRESSION or WSN_MULTIPLE_TOPICS. */
wsn_status wsn_topic_parse(const wsn_expression *expression, const wsn_topic_set *set,
                           wsn_topic **out, wsn_error *err);

/* Fails as WSN_TOPIC_NOT_SUPPORTED, with any near miss, if `topic` may not exist. */
wsn_status wsn_topic_set_admit(const wsn_topic_set *set, const wsn_topic *topic, wsn_error *err);

/* Whether `topic` has messageTypes or a MessagePattern: if not, any payload is valid. */
bool wsn_topic_set_constrains(const wsn_topic_set *set, const wsn_topic *topic);

/* Checks messageTypes and MessagePattern. Fails as WSN_INVALID_MESSAGE. */
wsn_status wsn_topic_set_validate(const wsn_topic_set *set, const wsn_topic *topic, xmlDoc *payload,
                                  wsn_error *err);

/* A declared topic with the same names as `topic` in any namespace (another one first), or NULL. */
const wsn_topic *wsn_topic_set_near_miss(const wsn_topic_set *set, const wsn_topic *topic);

/* Appends a wstop:TopicSet that stands alone and holds just `topics` (wsn_topic), declared or
 * not. Declared ones keep the attributes and descriptions that their documents gave them. */
void wsn_topic_set_append_document(GString *out, const wsn_topic_set *set, const GPtrArray *topics);
