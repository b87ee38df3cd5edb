/* vigil.h: printing what a subscription brings until a signal comes, or the output ends. */
#pragma once

#include <stdatomic.h>

#include "cmd/wsnctl/connection.h"

/* Starts as zeros. */
typedef struct {
    atomic_int write_error;
} ctl_vigil;

/* As ctl_connect(), and keeps the signals for ctl_vigil_keep(). It sets `options.settings`. */
wsn_status ctl_vigil_connect(const ctl_connection *connection, wsn_options options,
                             wsn_broker **out, wsn_error *err);

/* Waits for the end, and unsubscribes. */
wsn_status ctl_vigil_keep(ctl_vigil *vigil, wsn_subscription *subscription, wsn_error *err);

/* For callbacks. Flushing ends the vigil, and returns false, if it fails. */
void ctl_vigil_end(void);
bool ctl_vigil_flush(ctl_vigil *vigil);
