/* catalogue.h: a realm's resources in memory. The store's feed writes; any thread reads. */
#pragma once

#include "engine/resource.h"

typedef struct wsn_catalogue wsn_catalogue;

typedef struct {
    wsn_resource *resource;
    size_t home; /* spreads resources over the loops; it never changes */
    bool is_claimed;
    GHashTable
        *feeders; /* of a pull point: the listings of the subscriptions that feed it; or NULL */
    guint likeness;
} wsn_listing;

wsn_catalogue *wsn_catalogue_new(void);
void wsn_catalogue_free(wsn_catalogue *catalogue);

/* Adds it, or replaces the one with its key, which it returns. */
wsn_resource *wsn_catalogue_put(wsn_catalogue *catalogue, const wsn_resource *resource);

/* Removes it, and appends to `feeders` the wsn_id of each subscription that fed it. */
void wsn_catalogue_remove(wsn_catalogue *catalogue, wsn_key key, GArray *feeders);

/* For the feed, which alone writes, so it needs no lock. NULL if there is none. */
wsn_listing *wsn_catalogue_peek(wsn_catalogue *catalogue, wsn_key key);

/* Others hold this lock while they use what they peek at. */
pthread_rwlock_t *wsn_catalogue_lock(wsn_catalogue *catalogue);

/* These return a new reference, or NULL. `home` may be NULL. */
wsn_resource *wsn_catalogue_find(wsn_catalogue *catalogue, const wsn_id *id, size_t *home);
wsn_resource *wsn_catalogue_find_by_key(wsn_catalogue *catalogue, wsn_key key);
wsn_resource *wsn_catalogue_find_by_secret(wsn_catalogue *catalogue, const wsn_id *secret);

/* The latest subscription with the same owner, consumer, filters and options as `draft`. */
wsn_resource *wsn_catalogue_find_twin(wsn_catalogue *catalogue, const wsn_resource *draft);

/* As wsn_realm_list() and wsn_realm_count(). */
GPtrArray *wsn_catalogue_list(wsn_catalogue *catalogue, wsn_resource_kind kind, wsn_key after,
                              size_t limit);
size_t wsn_catalogue_count(wsn_catalogue *catalogue, wsn_resource_kind kind);

/* A key as the key of a GHashTable or GTree. */
#define WSN_KEY_TO_POINTER(key) ((gpointer)(intptr_t)(key))
