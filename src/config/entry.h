/* entry.h: the keys ID.* of subscribers.cfg or consumer.cfg that share one ID. */
#pragma once

#include "config/loader.h"

typedef enum {
    WSN_OVERFLOW_REFUSE,
    WSN_OVERFLOW_DROP_OLDEST,
} wsn_overflow;

typedef enum {
    WSN_COLLECT_PULL,
    WSN_COLLECT_PUSH,
} wsn_collect;

typedef struct {
    char *id;
    GHashTable *places;   /* what follows "ID." to where it was set */
    char *place;          /* of its first key */
    GHashTable *prefixes; /* ID.prefix.NAME: name to URI */
    bool is_faulty;       /* a finding says why */

    char **consumers, **producers, **cameras;
    wsn_collect collect;
    char *realm;
    char *topic_name, *topic_uri, *topic_prefix, *dialect;
    bool all_topics;
    char *content, *producer_properties, *producer;
    bool raw;
    unsigned batch;
    wsn_soap_version soap_version;
    wsn_overflow overflow;
    wsn_destination destination;
} wsn_config_entry;

/* The keys of both files, and those that each has besides. */
extern const wsn_field wsn_entry_fields[];
extern const wsn_field *const wsn_own_entry_fields[WSN_STANDING_FILES];

/* The entries of a file in order, in an array that frees them. */
GPtrArray *wsn_entries_read(wsn_loader *loader, wsn_standing_file file);

/* Where ID.`key` was set, or else where the entry begins. */
const char *wsn_entry_place(const wsn_config_entry *entry, const char *key);

/* Its topic expression, or NULL if it takes all topics. */
wsn_expression *wsn_entry_topic(const wsn_config_entry *entry);

/* An expression with the entry's prefixes. */
wsn_expression *wsn_entry_expression(const wsn_config_entry *entry, const char *dialect,
                                     const char *text);
