/* discovery_link.h: two network namespaces of the test's own, joined by one link. */
#pragma once

#include "support/harness.h"

#define NEAR_IP "192.0.2.1"
#define FAR_IP "192.0.2.2"
#define FAR_IP6 "2001:db8::2"
#define STRANGER_IP "198.51.100.1" /* on the near side, and in no network of the far one */
#define GROUP_IP "239.255.255.250"

typedef struct {
    int near, far; /* the namespaces */
} test_link;

/* If not, skips the suite's tests. Call it from test_suite(). */
bool link_is_possible(void);

/* Call it first in the test, which is then on the near side. */
test_link link_new(void);

/* A broker on the far side that is open to all, with discovery on. Not started yet. */
test_daemon *far_broker(int port, const char *groups);
test_daemon *far_run(test_link link, test_daemon *daemon);

/* Runs `ip` on this side, with the words of `command`. */
void link_configure(const char *command);

/* Moves this thread, and what it starts. */
void link_enter(int side);

/* A UDP socket that sends from that IPv4 address of this side; and one that hears the group. */
int udp_at(const char *ip);
int udp_in_group(const char *ip);

/* To port 3702; and to whoever sent the latest datagram that was received. */
void udp_send(int socket, const char *ip, const char *text);
void udp_reply(int socket, const char *text);

/* Waits for a datagram. */
const wire *udp_receive(int socket);
