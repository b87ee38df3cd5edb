/* builtin.h: the bindings that every broker has: SOAP over http and https, webhook+http,
 * webhook+https and, unless it is left out of the build, mqtt and mqtts. */
#pragma once

#include "base/log.h"
#include "binding/destination.h"
#include "engine/binding.h"

typedef struct wsn_builtin wsn_builtin;

/* Strings are copied; the rest is borrowed until the bindings are freed. */
typedef struct {
    wsn_http_client *client;
    wsn_destinations *destinations; /* may be NULL */
    wsn_log log;

    /* What the client was opened with: MQTT follows the same policy, files and time-out. */
    wsn_http_client_options client_options;
} wsn_builtin_parts;

/* Makes them, and adds them to `bindings`. */
wsn_builtin *wsn_builtin_new(const wsn_builtin_parts *parts, wsn_bindings *bindings);

/* After every realm is closed, and before the loops are. Accepts NULL. */
void wsn_builtin_free(wsn_builtin *builtin);
