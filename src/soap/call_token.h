/* call_token.h: the WS-Security UsernameToken of an outgoing request. */
#pragma once

#include "http/destination.h"

/* A Security header that stands alone, made at `now_ms` on the peer's clock; or NULL if
 * `destination` is NULL or wants none. The caller frees. */
char *wsn_token_header(const wsn_destination *destination, int64_t now_ms);
