#include "e2e/discovery_link.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

static struct sockaddr_in latest_sender;

bool link_is_possible(void)
{
    g_autofree char *ip = g_find_program_in_path("ip");
    if (ip && test_can_isolate_network())
        return true;
    test_skip("discovery", "network namespaces cannot be made here");
    return false;
}

void link_configure(const char *command)
{
    g_auto(GStrv) words = g_strsplit(test_text("ip %s", command), " ", 0);
    run_result result = run_command((const char *const *)words);
    ck_assert_msg(result.status == 0, "ip %s: %s", command, result.text);
}

void link_enter(int side)
{
    ck_assert_int_eq(setns(side, CLONE_NEWNET), 0);
}

static int new_side(void)
{
    test_isolate_network();
    return open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
}

test_link link_new(void)
{
    test_link link;
    link.near = new_side();
    link.far = new_side();
    link_configure(test_text("link add name far type veth peer name near netns /proc/%d/fd/%d",
                             getpid(), link.near));
    link_configure("address add " FAR_IP "/24 dev far");
    link_configure("link set far up");
    link_configure("route add " STRANGER_IP " dev far");
    link_enter(link.near);
    link_configure("address add " NEAR_IP "/24 dev near");
    link_configure("address add " STRANGER_IP "/32 dev near");
    link_configure("link set near up");
    return link;
}

test_daemon *far_broker(int port, const char *groups)
{
    return daemon_new(test_text("listen=0.0.0.0:%d", port), "kernel.listen=off", "admin.listen=off",
                      "anonymous=true", "discovery=true", "consumers.allow=192.0.2.0/24",
                      test_text("discovery.groups=%s", groups));
}

test_daemon *far_run(test_link link, test_daemon *daemon)
{
    link_enter(link.far);
    daemon_run(daemon);
    link_enter(link.near);
    return daemon;
}

static struct sockaddr_in address_of(const char *ip, uint16_t port)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons(port),
                                 .sin_addr.s_addr = inet_addr(ip) };
}

static int bound_to(struct sockaddr_in address)
{
    int made = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(made, (struct sockaddr *)&address, sizeof address), 0);
    return made;
}

int udp_at(const char *ip)
{
    struct sockaddr_in own = address_of(ip, 0);
    int made = bound_to(own);
    setsockopt(made, IPPROTO_IP, IP_MULTICAST_IF, &own.sin_addr, sizeof own.sin_addr);
    return made;
}

int udp_in_group(const char *ip)
{
    int made = bound_to(address_of("0.0.0.0", 3702));
    struct ip_mreq group = { { inet_addr(GROUP_IP) }, { inet_addr(ip) } };
    ck_assert_int_eq(setsockopt(made, IPPROTO_IP, IP_ADD_MEMBERSHIP, &group, sizeof group), 0);
    return made;
}

static void send_to(int socket, struct sockaddr_in to, const char *text)
{
    ck_assert_int_gt(sendto(socket, text, strlen(text), 0, (struct sockaddr *)&to, sizeof to), 0);
}

void udp_send(int socket, const char *ip, const char *text)
{
    send_to(socket, address_of(ip, 3702), text);
}

void udp_reply(int socket, const char *text)
{
    send_to(socket, latest_sender, text);
}

const wire *udp_receive(int socket)
{
    char text[8192] = { 0 };
    socklen_t size = sizeof latest_sender;
    if (poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, TEST_PATIENCE_MS) != 1)
        test_fail("gave up waiting for a datagram");
    recvfrom(socket, text, sizeof text - 1, 0, (struct sockaddr *)&latest_sender, &size);
    return wire_of(text);
}
