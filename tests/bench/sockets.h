/* sockets.h: TCP on loopback, and waiting for it. */
#pragma once

#include "bench/basics.h"

#include <stdint.h>

/* Bound to `*port`, or to a free one that is stored there if it is 0. It does not listen yet, so
 * connections to it are refused. */
int socket_bind(int *port);

int socket_free_port(void);

int socket_connect(int port);

typedef struct {
    int fd;
    void (*ready)(void *context, uint32_t events);
    void *context;
} watch;

/* A poller is an epoll descriptor. Closing a socket ends its watch. */
int poller_new(void);
void poller_add(int poller, watch *watched);
void poller_want_writable(int poller, watch *watched, bool wanted);

/* Waits up to `seconds` for sockets to become ready, and calls their watches. */
void poller_turn(int poller, double seconds);
