/* floor.h: the least that any broker must do, on bare sockets.
 *
 * It answers each POST, and sends the same bytes to the subscribers that the message's number
 * selects, one request at a time to each. It parses no XML and stores nothing. */
#pragma once

#include <stddef.h>

/* Serves workload_usual(fanout) until it is killed. */
_Noreturn void floor_serve(size_t fanout, int port);
