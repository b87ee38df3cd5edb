/* lease.h: when a resource ends. */
#pragma once

#include "base/clock.h"

typedef struct {
    int64_t ends_ms;  /* on the wall clock; 0 for never */
    bool is_duration; /* it then follows the steady clock while the broker runs */
} wsn_lease;

#define WSN_FOREVER ((wsn_lease){ 0 })

/* Reads a dateTime or a duration. Fails as WSN_UNACCEPTABLE_LEASE if it is neither. */
wsn_status wsn_lease_parse(const char *text, int64_t now_ms, wsn_lease *out, wsn_error *err);

/* Fails as WSN_UNACCEPTABLE_LEASE if it is not in the future (BN-27). */
wsn_status wsn_lease_check(wsn_lease lease, int64_t now_ms, wsn_error *err);
