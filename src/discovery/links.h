/* links.h: this machine's networks, and UDP on them over IPv4 and IPv6. For one loop. */
#pragma once

#include "base/loop.h"
#include "http/ip.h"

enum {
    WSN_DISCOVERY_PORT = 3702
};

/* One address of an interface. */
typedef struct {
    unsigned interface;
    wsn_ip ip, mask;
    bool is_first; /* of its family on an interface that carries multicast */
} wsn_link;

/* Those that are up now, as wsn_link. The caller unrefs. */
GArray *wsn_links_list(void);

/* Whether `ip` is in one of the networks of that interface. */
bool wsn_links_hold(const GArray *links, unsigned interface, const wsn_ip *ip);

bool wsn_ip_is_v4(const wsn_ip *ip);

/* The other end of a datagram. */
typedef struct {
    wsn_ip ip;
    unsigned interface;
    bool is_multicast; /* it was sent to the group */
} wsn_neighbour;

typedef struct wsn_udp wsn_udp;

/* Must not close the sockets. */
typedef void (*wsn_heard_fn)(void *context, const wsn_neighbour *from, const char *bytes,
                             size_t size);

/* Port 0 takes a free one; any other is shared with the programs that allow it. */
wsn_status wsn_udp_open(wsn_loop *loop, uint16_t port, wsn_heard_fn heard, void *context,
                        wsn_udp **out, wsn_error *err);
void wsn_udp_close(wsn_udp *udp); /* accepts NULL */

/* These return false, with errno set, if they fail. Joining twice is no failure. */
bool wsn_udp_join(wsn_udp *udp, const wsn_link *link);
bool wsn_udp_multicast(wsn_udp *udp, const wsn_link *link, const char *text);
bool wsn_udp_send(wsn_udp *udp, const wsn_neighbour *to, const char *text);
