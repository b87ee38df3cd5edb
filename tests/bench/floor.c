#include "bench/floor.h"

#include "bench/wire.h"
#include "bench/workload.h"

#include <stdio.h>

typedef struct {
    wire *connection;
    GQueue requests; /* of GRefString; the first is in flight */
} outlet;

typedef struct {
    workload work;
    int poller;
    GPtrArray *outlets; /* in the order of the Subscribe requests */
} relay;

static void send_first(outlet *to)
{
    char *request = g_queue_peek_head(&to->requests);
    if (request)
        wire_send(to->connection, request, g_ref_string_length(request));
}

static void on_reply(void *context, wire *from G_GNUC_UNUSED,
                     const http_message *reply G_GNUC_UNUSED)
{
    outlet *to = context;
    g_ref_string_release(g_queue_pop_head(&to->requests));
    send_first(to);
}

static void on_consumer_gone(void *context G_GNUC_UNUSED, wire *by_peer G_GNUC_UNUSED)
{
    exit(EXIT_SUCCESS);
}

static void add_outlet(relay *server, const http_message *subscribe)
{
    static const char host[] = "127.0.0.1:";
    const char *address = memmem(subscribe->body, subscribe->size, host, strlen(host));
    outlet *added = g_new0(outlet, 1);
    added->connection =
        wire_connect((int)strtol(address + strlen(host), NULL, 10),
                     (wire_setup){ server->poller, NULL, on_reply, on_consumer_gone, added });
    g_ptr_array_add(server->outlets, added);
}

static void forward(relay *server, const http_message *notify)
{
    size_t fanout = server->work.fanout;
    size_t group = workload_number(notify->body) % workload_groups(&server->work);
    g_autoptr(GRefString) request =
        g_ref_string_new_len(notify->head, notify->body + notify->size - notify->head);
    for (size_t i = 0; i < fanout; i++) {
        outlet *to = server->outlets->pdata[group * fanout + i];
        g_queue_push_tail(&to->requests, g_ref_string_acquire(request));
        if (to->requests.length == 1)
            send_first(to);
    }
}

static void on_request(void *context, wire *from, const http_message *request)
{
    relay *server = context;
    if (server->outlets->len < server->work.subscribers)
        add_outlet(server, request);
    else
        forward(server, request);
    wire_accept_request(from);
}

void floor_serve(size_t fanout, int port)
{
    relay server = { workload_usual(fanout), poller_new(), g_ptr_array_new() };
    listener_new(&port, (wire_setup){ server.poller, NULL, on_request, NULL, &server });
    fputs("ready\n", stderr);
    for (;;)
        poller_turn(server.poller, 1);
}
