/* router_table.h: how the router files its subscriptions. Private to router*.c.
 *
 * Subscriptions with equal selectors form a group. A group is filed in the bucket of each path of
 * one topic filter. Within a bucket, groups with a filter `subject = 'text'` are filed by subject
 * and text, and the others stand in a list. */
#pragma once

#include "base/lock.h"
#include "engine/filter.h"
#include "topic/index.h"

typedef struct wsn_group wsn_group;

/* What the links of a list have in common. */
typedef struct wsn_link {
    struct wsn_link *next, **to_here;
} wsn_link;

typedef struct {
    wsn_key key; /* first, for g_int64_hash() */
    wsn_link link;
    wsn_group *group;
    /* Four times the version of the properties, plus 2 if its filters on them held or 1 if not. */
    _Atomic uint64_t properties_verdict;
} wsn_member;

typedef struct {
    wsn_link *others;     /* wsn_filing */
    GHashTable *subjects; /* wsn_xpath -> (text -> wsn_shelf); or NULL */
} wsn_bucket;

typedef struct {
    wsn_link *filings;
    char text[];
} wsn_shelf;

typedef struct {
    wsn_link link;
    wsn_group *group;
    wsn_bucket *bucket;
} wsn_filing;

struct wsn_group {
    wsn_selector *selector;
    wsn_link *members;
    uint16_t filing_count;
    int8_t topic_term, equality_term; /* those that it is filed by, or -1 */
    bool asks_properties;
    wsn_filing filings[];
};

struct wsn_router {
    pthread_rwlock_t lock;
    GHashTable *members; /* a set of wsn_member, by key */
    GHashTable *groups;  /* a set of wsn_group, by selector */
    wsn_index *index;    /* of wsn_bucket */
    wsn_bucket unindexed;
};

static inline wsn_member *wsn_member_at(const wsn_link *link)
{
    return (wsn_member *)((char *)link - offsetof(wsn_member, link));
}
