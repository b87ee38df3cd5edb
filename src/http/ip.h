/* ip.h: IP addresses, and lists of networks as settings give them. */
#pragma once

#include <netinet/in.h>

#include "base/error.h"

/* An IPv4 address is held in its IPv6-mapped form, so each address has one value. */
typedef struct {
    uint8_t bytes[16];
    uint16_t port; /* 0 if there is none */
} wsn_ip;

typedef struct {
    char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
} wsn_ip_text;

/* 192.0.2.1, 2001:db8::1, 192.0.2.1:80, [2001:db8::1] or [2001:db8::1]:80. Never a name. */
bool wsn_ip_parse(const char *text, wsn_ip *out);
bool wsn_ip_from_socket(const struct sockaddr *address, wsn_ip *out);
bool wsn_ip_of_own_end(int socket, wsn_ip *out);

wsn_ip_text wsn_ip_format(const wsn_ip *ip); /* without the port */
wsn_ip_text wsn_ip_format_with_port(const wsn_ip *ip);

bool wsn_ip_same_host(const wsn_ip *a, const wsn_ip *b);

/* The IPv4 address that a NAT64 gateway would reach for `ip`; otherwise `ip` itself. */
wsn_ip wsn_ip_behind_gateway(const wsn_ip *ip);

typedef enum {
    WSN_IP_ORDINARY,
    WSN_IP_LOOPBACK,
    WSN_IP_LINK_LOCAL,  /* and the metadata services that clouds keep elsewhere */
    WSN_IP_MULTICAST,   /* and broadcast */
    WSN_IP_UNSPECIFIED, /* 0.0.0.0/8 and :: */
} wsn_ip_kind;

wsn_ip_kind wsn_ip_kind_of(const wsn_ip *ip);

/* Whether `host` is `localhost` or a name under it, in any case. */
bool wsn_ip_is_localhost(const char *host);

typedef struct wsn_networks wsn_networks;

/* Addresses, addresses with a port, and networks such as 10.0.0.0/8, between commas or blanks.
 * NULL is the empty list. Fails as WSN_BAD_CONFIG, naming `setting`. */
wsn_status wsn_networks_parse(const char *text, const char *setting, wsn_networks **out,
                              wsn_error *err);
void wsn_networks_free(wsn_networks *networks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_networks, wsn_networks_free)

bool wsn_networks_hold(const wsn_networks *networks, const wsn_ip *ip);

/* The same, but a loopback or link-local address counts only in an entry that holds no other
 * kind: 127.0.0.0/8 names 127.0.0.1, and 0.0.0.0/0 does not. */
bool wsn_networks_name(const wsn_networks *networks, const wsn_ip *ip);
