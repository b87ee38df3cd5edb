/* host_binding.h: bindings that deliver to the host's own code: to the callbacks of its
 * subscriptions, and to the address schemes that it registers. */
#pragma once

#include "api/receivers.h"

/* A callback's address is this, :// and its subscription's name or a random id. */
#define WSN_CALLBACK_SCHEME "callback"

/* Free these with g_free(), once the workers are gone. */
wsn_binding *wsn_callback_binding_new(wsn_receivers *receivers, wsn_workers *workers);
wsn_binding *wsn_host_binding_new(const wsn_host_binding *host, wsn_receivers *receivers,
                                  wsn_workers *workers);
