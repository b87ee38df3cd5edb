#include "discovery/links.h"

#include <errno.h>
#include <event2/event.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

enum {
    V4_OFFSET = 12,         /* of an IPv4 address in a wsn_ip */
    BUFFER_BYTES = 2 << 20, /* hundreds of cameras answer within half a second */
};

struct wsn_udp {
    int sockets[2]; /* IPv6, IPv4; -1 if the machine lacks that family */
    struct event *events[2];
    wsn_heard_fn heard;
    void *context;
    char received[UINT16_MAX];
};

bool wsn_ip_is_v4(const wsn_ip *ip)
{
    static const uint8_t mapped[V4_OFFSET] = { [10] = 0xff, [11] = 0xff };
    return memcmp(ip->bytes, mapped, sizeof mapped) == 0;
}

static bool has_family(const GArray *links, const wsn_link *like)
{
    for (guint i = 0; i < links->len; i++) {
        const wsn_link *link = &g_array_index(links, wsn_link, i);
        if (link->interface == like->interface &&
            wsn_ip_is_v4(&link->ip) == wsn_ip_is_v4(&like->ip))
            return true;
    }
    return false;
}

GArray *wsn_links_list(void)
{
    GArray *links = g_array_new(false, false, sizeof(wsn_link));
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all) != 0)
        return links;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        wsn_link link = { 0 };
        if (!(each->ifa_flags & IFF_UP) || !each->ifa_addr || !each->ifa_netmask ||
            !wsn_ip_from_socket(each->ifa_addr, &link.ip) ||
            !wsn_ip_from_socket(each->ifa_netmask, &link.mask))
            continue;
        bool is_v4 = wsn_ip_is_v4(&link.ip);
        if (is_v4)
            memset(link.mask.bytes, 0xff, V4_OFFSET);
        link.interface = if_nametoindex(each->ifa_name);

        /* Loopback carries IPv4 multicast without saying so. */
        link.is_first = (each->ifa_flags & (IFF_MULTICAST | (is_v4 ? IFF_LOOPBACK : 0))) &&
                        !has_family(links, &link);
        g_array_append_val(links, link);
    }
    freeifaddrs(all);
    return links;
}

static bool holds(const wsn_link *link, const wsn_ip *ip)
{
    for (size_t i = 0; i < sizeof ip->bytes; i++)
        if ((ip->bytes[i] ^ link->ip.bytes[i]) & link->mask.bytes[i])
            return false;
    return true;
}

bool wsn_links_hold(const GArray *links, unsigned interface, const wsn_ip *ip)
{
    for (guint i = 0; i < links->len; i++) {
        const wsn_link *link = &g_array_index(links, wsn_link, i);
        if (link->interface == interface && holds(link, ip))
            return true;
    }
    return false;
}

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

static socket_address address_of(const wsn_ip *ip, unsigned interface)
{
    socket_address address = { .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(ip->port) } };
    if (wsn_ip_is_v4(ip)) {
        address.v4.sin_family = AF_INET;
        memcpy(&address.v4.sin_addr, ip->bytes + V4_OFFSET, sizeof address.v4.sin_addr);
    } else {
        address.v6.sin6_scope_id = interface;
        memcpy(&address.v6.sin6_addr, ip->bytes, sizeof address.v6.sin6_addr);
    }
    return address;
}

static wsn_neighbour group_on(const wsn_link *link)
{
    wsn_neighbour group = { .interface = link->interface };
    wsn_ip_parse(wsn_ip_is_v4(&link->ip) ? "239.255.255.250" : "ff02::c", &group.ip);
    group.ip.port = WSN_DISCOVERY_PORT;
    return group;
}

static void read_arrival(const struct cmsghdr *control, wsn_neighbour *from)
{
    if (control->cmsg_level == IPPROTO_IP) {
        struct in_pktinfo arrival;
        memcpy(&arrival, CMSG_DATA(control), sizeof arrival);
        from->interface = (unsigned)arrival.ipi_ifindex;
        from->is_multicast = IN_MULTICAST(ntohl(arrival.ipi_addr.s_addr));
    } else {
        struct in6_pktinfo arrival;
        memcpy(&arrival, CMSG_DATA(control), sizeof arrival);
        from->interface = arrival.ipi6_ifindex;
        from->is_multicast = arrival.ipi6_addr.s6_addr[0] == 0xff;
    }
}

/* One at a time, so that a flood leaves the loop its other work. */
static void on_readable(evutil_socket_t socket, short what G_GNUC_UNUSED, void *context)
{
    wsn_udp *udp = context;
    socket_address sender;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
    struct msghdr message = { .msg_name = &sender,
                              .msg_namelen = sizeof sender,
                              .msg_iov = &(struct iovec){ udp->received, sizeof udp->received },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = sizeof control };
    wsn_neighbour from = { 0 };
    ssize_t size = recvmsg(socket, &message, 0);
    if (size <= 0 || !CMSG_FIRSTHDR(&message) || !wsn_ip_from_socket(&sender.any, &from.ip))
        return;
    read_arrival(CMSG_FIRSTHDR(&message), &from);
    udp->heard(udp->context, &from, udp->received, (size_t)size);
}

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
}

/* Multicast keeps its default of one hop. */
static bool open_family(wsn_udp *udp, wsn_loop *loop, bool is_v4, uint16_t port)
{
    int made = socket(is_v4 ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (made < 0)
        return errno == EAFNOSUPPORT;
    udp->sockets[is_v4] = made;
    set_option(made, SOL_SOCKET, SO_REUSEADDR, port != 0);
    set_option(made, SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES);
    set_option(made, is_v4 ? IPPROTO_IP : IPPROTO_IPV6, is_v4 ? IP_PKTINFO : IPV6_RECVPKTINFO, 1);
    if (!is_v4)
        set_option(made, IPPROTO_IPV6, IPV6_V6ONLY, 1);

    wsn_ip any;
    wsn_ip_parse(is_v4 ? "0.0.0.0" : "::", &any);
    any.port = port;
    socket_address address = address_of(&any, 0);
    if (bind(made, &address.any, sizeof address) != 0)
        return false;
    udp->events[is_v4] =
        event_new(wsn_loop_base(loop), made, EV_READ | EV_PERSIST, on_readable, udp);
    return event_add(udp->events[is_v4], NULL) == 0;
}

wsn_status wsn_udp_open(wsn_loop *loop, uint16_t port, wsn_heard_fn heard, void *context,
                        wsn_udp **out, wsn_error *err)
{
    wsn_udp *udp = g_new0(wsn_udp, 1);
    udp->sockets[0] = udp->sockets[1] = -1;
    udp->heard = heard;
    udp->context = context;
    if (open_family(udp, loop, true, port) && open_family(udp, loop, false, port)) {
        *out = udp;
        return WSN_OK;
    }
    const char *cause = g_strerror(errno);
    wsn_udp_close(udp);
    return wsn_fail(err, port ? WSN_BAD_CONFIG : WSN_PEER_UNAVAILABLE,
                    "discovery cannot open UDP port %u: %s", port, cause);
}

void wsn_udp_close(wsn_udp *udp)
{
    for (size_t i = 0; udp && i < G_N_ELEMENTS(udp->sockets); i++) {
        g_clear_pointer(&udp->events[i], event_free);
        if (udp->sockets[i] >= 0)
            close(udp->sockets[i]);
    }
    g_free(udp);
}

bool wsn_udp_join(wsn_udp *udp, const wsn_link *link)
{
    bool is_v4 = wsn_ip_is_v4(&link->ip);
    wsn_neighbour group = group_on(link);
    socket_address address = address_of(&group.ip, 0);
    struct group_req request = { .gr_interface = link->interface };
    memcpy(&request.gr_group, &address, sizeof address);
    return setsockopt(udp->sockets[is_v4], is_v4 ? IPPROTO_IP : IPPROTO_IPV6, MCAST_JOIN_GROUP,
                      &request, sizeof request) == 0 ||
           errno == EADDRINUSE;
}

bool wsn_udp_multicast(wsn_udp *udp, const wsn_link *link, const char *text)
{
    wsn_neighbour group = group_on(link);
    if (wsn_ip_is_v4(&link->ip)) {
        struct ip_mreqn way = { .imr_address = address_of(&link->ip, 0).v4.sin_addr,
                                .imr_ifindex = (int)link->interface };
        if (setsockopt(udp->sockets[true], IPPROTO_IP, IP_MULTICAST_IF, &way, sizeof way) != 0)
            return false;
    }
    return wsn_udp_send(udp, &group, text);
}

bool wsn_udp_send(wsn_udp *udp, const wsn_neighbour *to, const char *text)
{
    socket_address address = address_of(&to->ip, to->interface);
    return sendto(udp->sockets[wsn_ip_is_v4(&to->ip)], text, strlen(text), 0, &address.any,
                  sizeof address) >= 0;
}
