/* poller.h: long-polls one subscription at a camera, and publishes what comes. A camera forgets
 * what it has handed over, so the next pull waits until that is durable here. For one loop. */
#pragma once

#include "upstream/collector.h"

typedef struct wsn_poller wsn_poller;

/* Borrows `line`, whose calls must be abandoned before the poller is freed. */
wsn_poller *wsn_poller_new(const wsn_line *line);
void wsn_poller_free(wsn_poller *poller); /* accepts NULL */

/* Pulls from `subscription` from now on; or, if NULL, from none. */
void wsn_poller_aim(wsn_poller *poller, const wsn_reference *subscription);

/* As `finish` in wsn_collector. A camera may hand its next messages to a pull that we have hung up
 * on, so the last one is waited for, and stored. */
bool wsn_poller_finish(wsn_poller *poller);
