/* refusal.h: what a listener says when it turns a request away. Only for src/http. */
#pragma once

#include "http/station.h"

typedef enum {
    WSN_REFUSE_MALFORMED,
    WSN_REFUSE_FRAMING,
    WSN_REFUSE_PATH,
    WSN_REFUSE_METHOD,
    WSN_REFUSE_EXPECTATION,
    WSN_REFUSE_ENCODING,
    WSN_REFUSE_CORRUPT_GZIP,
    WSN_REFUSE_HEADER_SIZE,
    WSN_REFUSE_BODY_SIZE,
    WSN_REFUSE_GUNZIPPED_SIZE,
    WSN_REFUSE_SLOW,
    WSN_REFUSE_CONNECTIONS,
    WSN_REFUSE_BYTES_IN_FLIGHT,
    WSN_REFUSE_STOPPING,
} wsn_refusal;

/* The whole HTTP response, which closes the connection. It is counted and logged. The caller
 * frees. */
char *wsn_refusal_response(wsn_listener *listener, const wsn_peer *peer, wsn_refusal refusal);

/* The same, for WSN_FORBIDDEN or WSN_BAD_REQUEST. */
char *wsn_refusal_response_for(wsn_listener *listener, const wsn_peer *peer, const wsn_error *err);
