/* holding.h: what a keeper knows of its subscription at a producer. */
#pragma once

#include "soap/call.h"

typedef enum {
    WSN_FLOW_ON,
    WSN_FLOW_PAUSED,
    WSN_FLOW_UNSURE, /* after our restart, or a Pause or Resume that got no answer */
} wsn_flow;

/* Times are on the steady clock. */
typedef struct {
    wsn_reference reference; /* without an address if there is none */
    char *terms;
    bool is_stale;        /* to be ended, and replaced if one is wanted */
    bool needs_successor; /* it still works, but is running out and cannot be renewed */
    wsn_flow flow;
    int64_t renew_at_ms;
    int64_t replace_at_ms, ends_at_ms; /* 0 if it has no known end */
    int64_t renewal_ms;                /* the lease that Renew asks for */

    /* Some producers cannot renew, and say so as vaguely as that they have forgotten. So a new
     * subscription is renewed at once, and if that is refused, the same refusal is never news. */
    bool is_new;
    wsn_reason usual_refusal;
    bool is_announced;
} wsn_holding;

void wsn_holding_clear(wsn_holding *held);

/* The reference and the terms as text, or NULL if there are none. The caller frees. */
char *wsn_holding_notes(const wsn_holding *held);
void wsn_holding_load(wsn_holding *held, const char *notes);

/* A request made at `asked_at_ms` got this lease, or 0 for one without an end. The next renewal
 * is due within `check_ms`. */
void wsn_holding_set_lease(wsn_holding *held, int64_t asked_at_ms, int64_t lease_ms,
                           int64_t check_ms);

/* This much is left now, by the producer's word. It never shortens the lease. */
void wsn_holding_extend(wsn_holding *held, int64_t lease_ms);
