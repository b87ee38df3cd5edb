/* load.h: publishers and flaky consumers that keep going while a test abuses the broker, and
 * record all of it in a ledger. */
#pragma once

#include "support/daemon.h"
#include "support/ledger.h"

typedef struct {
    /* Subscriptions are made at the first, which must be running. A publisher moves on to the next
     * whenever it gets no acknowledgement. */
    test_daemon *const *nodes;
    size_t node_count;

    uint32_t seed;
    bool is_steady; /* the consumers then accept every delivery */
} load_options;

typedef struct test_load test_load;

#define load_start(...) load_start_with(&(load_options){ __VA_ARGS__ })
test_load *load_start_with(const load_options *options);

ledger *load_ledger(test_load *load);

/* Takes down the consumers whose bits are set, and brings up the others. */
void load_set_outages(test_load *load, unsigned consumers);

/* Each waits until that many more messages have been acknowledged, refused, or have arrived. */
void load_await_acknowledged(test_load *load, size_t more);
void load_await_refused(test_load *load, size_t more);
void load_await_arrivals(test_load *load, size_t more);

/* Waits until each consumer has had a message that is published now, and so all before it. */
void load_await_catch_up(test_load *load);

/* Stops the publishers, lets the consumers catch up, and checks the ledger. */
ledger_tally load_finish(test_load *load);
