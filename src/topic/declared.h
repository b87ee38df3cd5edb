/* declared.h: the inside of a topic set. Private to src/topic.
 *
 * A set with an overlay is a thin layer over the set that the files make. All rules (what is
 * closed or final, prefixes, message types) are in the files' set. */
#pragma once

#include "base/xpath.h"
#include "topic/path.h"
#include "topic/topic_set.h"

/* What a TopicNamespace says of a topic. */
typedef struct {
    bool is_final;
    bool is_extension;
    GPtrArray *message_types; /* {uri}name; NULL allows any */
    wsn_xpath *message_pattern;
    char *foreign_dialect; /* of a MessagePattern that we cannot evaluate */
} wsn_definition;

/* A topic, or a step on the way to one. */
typedef struct {
    wsn_topic *topic;
    char *place; /* the file and line that first made it a member or defined it; or NULL */
    bool is_member;
    bool is_listed;             /* a TopicSet has an element for it */
    char *attributes;           /* for its start tag, with their declarations; or NULL */
    GString *description;       /* elements that stand alone; or NULL */
    wsn_definition *definition; /* or NULL */
} wsn_declared;

typedef struct wsn_query_cache wsn_query_cache;

struct wsn_topic_set {
    atomic_uint references;
    bool is_fixed;
    wsn_topic_set *files; /* under an overlay; else NULL */

    GPtrArray *nodes;     /* wsn_declared, parents first: this layer's own */
    GHashTable *by_key;   /* the same */
    size_t markup_bytes;  /* of their attributes and descriptions */
    GPtrArray *topics;    /* wsn_topic: the members of both layers */
    GHashTable *by_names; /* wsn_topic -> another with its names, or itself: this layer's own */

    GHashTable *closed, *final; /* namespaces, each as {uri} */
    GHashTable *extensions;     /* {uri}name -> the wsn_topic that it is the last step of */
    GHashTable *prefixes;       /* from the files: prefix -> URI, or "" if they disagree */
    GHashTable *settings;       /* prefix -> URI */
    bool has_definitions;

    wsn_query_cache *queries;
};

/* An empty overlay on the files of `base`. */
wsn_topic_set *wsn_topic_set_new_layer(const wsn_topic_set *base);

/* Adds the topics of a TopicSet or a TopicNamespace. Errors start with the place. */
wsn_status wsn_topic_set_read_set(wsn_topic_set *set, const xmlNode *root, const char *source,
                                  wsn_error *err);
wsn_status wsn_topic_set_read_namespace(wsn_topic_set *set, const xmlNode *root, const char *source,
                                        wsn_error *err);

/* This layer's node for `topic`, made if need be, as are its ancestors. */
wsn_declared *wsn_topic_set_declare(wsn_topic_set *set, const wsn_topic *topic);

/* The topic that is `step` below `parent`, which may be NULL. */
wsn_status wsn_topic_child(const wsn_topic *parent, wsn_step step, wsn_topic **out, wsn_error *err);

/* The first `count` steps of `topic`. */
wsn_topic *wsn_topic_ancestor(const wsn_topic *topic, size_t count);

/* Sets `*value` from an xsd:boolean attribute, if it is there. */
wsn_status wsn_read_flag(const xmlNode *element, const char *uri, const char *name, bool *value,
                         wsn_error *err);

/* Sets the place of `node`, unless it has one. */
void wsn_declared_place(wsn_declared *node, const xmlNode *element, const char *source);

/* Makes `err` a fault in the configuration at `element`. */
wsn_status wsn_blame(const xmlNode *element, const char *source, wsn_error *err);

/* Notes a prefix that a file uses for topics. */
void wsn_topic_set_note_prefix(wsn_topic_set *set, const char *prefix, const char *uri);

/* What an undeclared prefix stands for, or NULL. `set` may be NULL. Fails if files disagree. */
wsn_status wsn_topic_set_resolve(const wsn_topic_set *set, wsn_span prefix, const char **uri,
                                 wsn_error *err);

const wsn_topic_set *wsn_topic_set_files(const wsn_topic_set *set);

/* A look-up in a table of strings. */
void *wsn_span_lookup(GHashTable *table, wsn_span key);

/* The node with `key`, in either layer; or NULL. */
const wsn_declared *wsn_topic_set_find(const wsn_topic_set *set, wsn_span key);

/* Whether the first `count` steps of `path`, which have no wildcard, may lead to topics. Both
 * fail as WSN_TOPIC_NOT_SUPPORTED; the first applies only what TopicNamespaces say. */
wsn_status wsn_topic_set_check_definitions(const wsn_topic_set *set, const wsn_path *path,
                                           size_t count, wsn_error *err);
wsn_status wsn_topic_set_admit_head(const wsn_topic_set *set, const wsn_path *path, size_t count,
                                    wsn_error *err);
