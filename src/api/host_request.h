/* host_request.h: the requests from the host's own HTTP stack that await their replies. */
#pragma once

#include "api/server.h"

typedef struct wsn_exchanges wsn_exchanges;

wsn_exchanges *wsn_exchanges_new(void);

/* Ends long polls, waits for every reply, and frees. `server` may be NULL if there were none. */
void wsn_exchanges_close(wsn_exchanges *requests, const wsn_server *server);
