#include "http/ip.h"

#include <arpa/inet.h>
#include <string.h>

#include "http/fields.h"

enum {
    ADDRESS_BITS = 128,
    MAPPED_BITS = 96, /* what precedes an IPv4 address */
};

#define MAPPED 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff

typedef struct {
    wsn_ip base; /* with a port, it stands for that port only */
    unsigned bits;
} network;

struct wsn_networks {
    GArray *items;
};

static const network ipv4 = { { { MAPPED }, 0 }, MAPPED_BITS };
static const network nat64 = { { { 0, 0x64, 0xff, 0x9b }, 0 }, MAPPED_BITS };

static const struct {
    network range;
    wsn_ip_kind kind;
} special[] = {
    { { { { MAPPED, 127 }, 0 }, MAPPED_BITS + 8 }, WSN_IP_LOOPBACK },
    { { { { [15] = 1 }, 0 }, ADDRESS_BITS }, WSN_IP_LOOPBACK },
    { { { { MAPPED, 169, 254 }, 0 }, MAPPED_BITS + 16 }, WSN_IP_LINK_LOCAL },
    { { { { 0xfe, 0x80 }, 0 }, 10 }, WSN_IP_LINK_LOCAL },
    { { { { MAPPED, 100, 100, 100, 200 }, 0 }, ADDRESS_BITS }, WSN_IP_LINK_LOCAL },
    { { { { 0xfd, 0, 0x0e, 0xc2 }, 0 }, 32 }, WSN_IP_LINK_LOCAL },
    { { { { MAPPED, 224 }, 0 }, MAPPED_BITS + 4 }, WSN_IP_MULTICAST },
    { { { { MAPPED, 255, 255, 255, 255 }, 0 }, ADDRESS_BITS }, WSN_IP_MULTICAST },
    { { { { 0xff }, 0 }, 8 }, WSN_IP_MULTICAST },
    { { { { MAPPED, 0 }, 0 }, MAPPED_BITS + 8 }, WSN_IP_UNSPECIFIED },
    { { { { 0 }, 0 }, ADDRESS_BITS }, WSN_IP_UNSPECIFIED },
};

static bool holds(const network *range, const wsn_ip *ip)
{
    unsigned whole = range->bits / 8, rest = range->bits % 8;
    if (range->base.port && range->base.port != ip->port)
        return false;
    return memcmp(range->base.bytes, ip->bytes, whole) == 0 &&
           (rest == 0 || (range->base.bytes[whole] ^ ip->bytes[whole]) >> (8 - rest) == 0);
}

static bool parse_host(const char *text, wsn_ip *out)
{
    *out = ipv4.base;
    return inet_pton(AF_INET, text, out->bytes + MAPPED_BITS / 8) == 1 ||
           inet_pton(AF_INET6, text, out->bytes) == 1;
}

bool wsn_ip_parse(const char *text, wsn_ip *out)
{
    if (parse_host(text, out))
        return true;
    wsn_authority authority;
    if (!wsn_authority_parse(text, &authority) || !parse_host(authority.host, out))
        return false;
    out->port = authority.port;
    return true;
}

bool wsn_ip_from_socket(const struct sockaddr *address, wsn_ip *out)
{
    *out = ipv4.base;
    if (address->sa_family == AF_INET) {
        const struct sockaddr_in *v4 = (const void *)address;
        memcpy(out->bytes + MAPPED_BITS / 8, &v4->sin_addr, sizeof v4->sin_addr);
        out->port = ntohs(v4->sin_port);
        return true;
    }
    if (address->sa_family == AF_INET6) {
        const struct sockaddr_in6 *v6 = (const void *)address;
        memcpy(out->bytes, &v6->sin6_addr, sizeof out->bytes);
        out->port = ntohs(v6->sin6_port);
        return true;
    }
    return false;
}

bool wsn_ip_of_own_end(int socket, wsn_ip *out)
{
    struct sockaddr_storage address = { 0 };
    socklen_t size = sizeof address;
    return getsockname(socket, (struct sockaddr *)&address, &size) == 0 &&
           wsn_ip_from_socket((struct sockaddr *)&address, out);
}

wsn_ip_text wsn_ip_format(const wsn_ip *ip)
{
    wsn_ip_text out;
    if (holds(&ipv4, ip))
        inet_ntop(AF_INET, ip->bytes + MAPPED_BITS / 8, out.text, sizeof out.text);
    else
        inet_ntop(AF_INET6, ip->bytes, out.text, sizeof out.text);
    return out;
}

wsn_ip_text wsn_ip_format_with_port(const wsn_ip *ip)
{
    wsn_ip_text out;
    g_snprintf(out.text, sizeof out.text, holds(&ipv4, ip) ? "%s:%u" : "[%s]:%u",
               wsn_ip_format(ip).text, ip->port);
    return out;
}

bool wsn_ip_same_host(const wsn_ip *a, const wsn_ip *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

/* The index in `special`, or -1. */
static int find_special(const wsn_ip *ip)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(special); i++)
        if (holds(&special[i].range, ip))
            return i;
    return -1;
}

wsn_ip wsn_ip_behind_gateway(const wsn_ip *ip)
{
    wsn_ip behind = *ip;
    if (holds(&nat64, ip))
        memcpy(behind.bytes, ipv4.base.bytes, MAPPED_BITS / 8);
    return behind;
}

wsn_ip_kind wsn_ip_kind_of(const wsn_ip *ip)
{
    int found = find_special(ip);
    return found < 0 ? WSN_IP_ORDINARY : special[found].kind;
}

bool wsn_ip_is_localhost(const char *host)
{
    const char *last_dot = strrchr(host, '.');
    return g_ascii_strcasecmp(last_dot ? last_dot + 1 : host, "localhost") == 0;
}

static bool parse_network(const char *text, network *out)
{
    const char *slash = strchr(text, '/');
    out->bits = ADDRESS_BITS;
    if (!slash)
        return wsn_ip_parse(text, &out->base);

    g_autofree char *host = g_strndup(text, (size_t)(slash - text));
    unsigned skipped = strchr(host, ':') ? 0 : MAPPED_BITS;
    guint64 bits = 0;
    if (!parse_host(host, &out->base) ||
        !g_ascii_string_to_unsigned(slash + 1, 10, 0, ADDRESS_BITS - skipped, &bits, NULL))
        return false;
    out->bits = skipped + (unsigned)bits;
    return true;
}

wsn_status wsn_networks_parse(const char *text, const char *setting, wsn_networks **out,
                              wsn_error *err)
{
    g_autoptr(wsn_networks) networks = g_new0(wsn_networks, 1);
    networks->items = g_array_new(FALSE, FALSE, sizeof(network));
    g_auto(GStrv) items = wsn_list_split(text);
    for (char **item = items; *item; item++) {
        network range;
        if (!parse_network(*item, &range))
            return wsn_fail(err, WSN_BAD_CONFIG,
                            "%s: \"%s\" is neither an IP address nor a network; write it like "
                            "192.0.2.7, 192.0.2.7:8080 or 10.0.0.0/8, and not as a host name",
                            setting, *item);
        g_array_append_val(networks->items, range);
    }
    *out = g_steal_pointer(&networks);
    return WSN_OK;
}

void wsn_networks_free(wsn_networks *networks)
{
    if (!networks)
        return;
    g_array_unref(networks->items);
    g_free(networks);
}

static bool any_holds(const wsn_networks *networks, const wsn_ip *ip, unsigned min_bits)
{
    for (guint i = 0; i < networks->items->len; i++) {
        const network *range = &g_array_index(networks->items, network, i);
        if (range->bits >= min_bits && holds(range, ip))
            return true;
    }
    return false;
}

bool wsn_networks_hold(const wsn_networks *networks, const wsn_ip *ip)
{
    return any_holds(networks, ip, 0);
}

bool wsn_networks_name(const wsn_networks *networks, const wsn_ip *ip)
{
    int found = find_special(ip);
    return any_holds(networks, ip, found < 0 ? 0 : special[found].range.bits);
}
