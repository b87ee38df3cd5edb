/* router.h: finds the subscriptions that want a message, at a cost that follows what matches.
 * Any thread may call; no lock is held while a filter is evaluated. */
#pragma once

#include "engine/selector.h"
#include "store/store.h"

typedef struct wsn_router wsn_router;

wsn_router *wsn_router_new(void);
void wsn_router_free(wsn_router *router);

/* Adding a key again replaces its selector. Removing an unknown one does nothing. */
void wsn_router_add(wsn_router *router, wsn_key key, const wsn_selector *selector);
void wsn_router_remove(wsn_router *router, wsn_key key);

typedef struct {
    const wsn_message *message;
    const wsn_topic *topic; /* NULL if it has none */
    const wsn_topic_set *set;
    unsigned long budget; /* XPath operations for one evaluation */

    /* The broker's properties as `subscriber` may see them, as XML text that the callee frees.
     * Verdicts on them hold until `properties_version` changes. */
    char *(*properties)(void *context, wsn_key subscriber);
    void *context;
    uint64_t properties_version;
} wsn_route_query;

typedef struct {
    GArray *recipients; /* wsn_key, each once */
    GArray *casualties; /* wsn_casualty: a filter could not be evaluated; NULL if none */
} wsn_route;

/* With `hurried`, as on a loop, it gives up once the filters take more than about a millisecond:
 * it returns false, and there is nothing to clear. */
bool wsn_router_route(wsn_router *router, const wsn_route_query *query, bool hurried,
                      wsn_route *out);
void wsn_route_clear(wsn_route *route);

typedef enum {
    WSN_WANTED,
    WSN_NOT_WANTED,
    WSN_UNDECIDED, /* a filter could not be evaluated */
} wsn_interest;

/* Asks one selector, without the index. Unless WSN_WANTED, `why` says which filter and why. */
wsn_interest wsn_router_ask(const wsn_selector *selector, wsn_key key, const wsn_route_query *query,
                            wsn_error *why);

/* The key of a topic that some subscription names, with the same names as `topic` in any
 * namespace (another one first); or NULL. The caller frees. */
char *wsn_router_near_miss(wsn_router *router, const wsn_topic *topic);
