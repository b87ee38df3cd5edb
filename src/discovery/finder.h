/* finder.h: turns discover:GROUP into the URL of a broker that answers, and stays with that one
 * for as long as it does. For one loop.
 *
 * Whoever answers a search chooses the URL, and can get a public certificate for a host of their
 * own. So credentials need a `ca`, and with a `ca` only HTTPS that it vouches for is chosen. */
#pragma once

#include "base/id.h"
#include "http/destination.h"

typedef struct wsn_finder wsn_finder;

/* Whether discover:GROUP is well-formed, and safe with that destination, which may be NULL.
 * Fails as WSN_BAD_CONFIG. */
wsn_status wsn_finder_check(const char *location, const wsn_destination *destination,
                            wsn_error *err);

/* One of `err` and `url` is NULL. It may free the finder. */
typedef void (*wsn_found_fn)(void *context, const wsn_error *err, const char *url);

typedef struct {
    wsn_loop *loop;
    wsn_http_client *client; /* borrowed */
    const char *location;    /* discover:GROUP, or discover: for any broker */
    wsn_id own_id;           /* of the broker that must not find itself; or zeros */
    wsn_found_fn found;
    void *context;
} wsn_finder_options;

wsn_finder *wsn_finder_new(const wsn_finder_options *options);
void wsn_finder_free(wsn_finder *finder); /* accepts NULL */

/* Has `found` called, later. Calls made before then share that answer. `destination` is copied,
 * and may be NULL; its password is not used. */
void wsn_finder_look(wsn_finder *finder, const wsn_destination *destination);
