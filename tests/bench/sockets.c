#include "bench/sockets.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons((uint16_t)port),
                                 .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

/* Accepted sockets inherit TCP_NODELAY from their listener. */
static int socket_new(void)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    if (fd < 0)
        die("cannot make a socket: %m");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}

int socket_bind(int *port)
{
    int fd = socket_new();
    struct sockaddr_in address = loopback(*port);
    socklen_t size = sizeof address;
    if (bind(fd, (struct sockaddr *)&address, size) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        die("cannot bind a loopback port: %m");
    *port = ntohs(address.sin_port);
    return fd;
}

int socket_free_port(void)
{
    int port = 0;
    close(socket_bind(&port));
    return port;
}

int socket_connect(int port)
{
    int fd = socket_new();
    struct sockaddr_in address = loopback(port);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        die("cannot connect to port %d: %m", port);
    return fd;
}

int poller_new(void)
{
    return epoll_create1(EPOLL_CLOEXEC);
}

void poller_add(int poller, watch *watched)
{
    struct epoll_event event = { .events = EPOLLIN, .data.ptr = watched };
    epoll_ctl(poller, EPOLL_CTL_ADD, watched->fd, &event);
}

void poller_want_writable(int poller, watch *watched, bool wanted)
{
    struct epoll_event event = { .events = EPOLLIN | (wanted ? EPOLLOUT : 0), .data.ptr = watched };
    epoll_ctl(poller, EPOLL_CTL_MOD, watched->fd, &event);
}

void poller_turn(int poller, double seconds)
{
    struct epoll_event events[128];
    struct timespec timeout = { .tv_nsec = (long)(CLAMP(seconds, 0, 0.5) * 1e9) };
    int count = epoll_pwait2(poller, events, G_N_ELEMENTS(events), &timeout, NULL);
    for (int i = 0; i < count; i++) {
        watch *watched = events[i].data.ptr;
        watched->ready(watched->context, events[i].events);
    }
}
