#include "bench/client.h"

enum {
    ANSWER_TIMEOUT_SECONDS = 120
};

typedef struct {
    client *pool;
    int port;
    wire *connection; /* opened on demand, because brokers close idle ones */
    bool busy;
    char **reply;
} slot;

struct client {
    client_setup setup;
    slot *slots;
    GQueue idle;
};

client *client_new(client_setup setup)
{
    client *pool = g_new(client, 1);
    *pool = (client){ .setup = setup, .slots = g_new(slot, setup.connections) };
    for (size_t i = 0; i < setup.connections; i++) {
        pool->slots[i] = (slot){ .pool = pool, .port = setup.ports[i % setup.port_count] };
        g_queue_push_tail(&pool->idle, &pool->slots[i]);
    }
    return pool;
}

void client_free(client *pool)
{
    for (size_t i = 0; i < pool->setup.connections; i++)
        wire_free(pool->slots[i].connection);
    g_queue_clear(&pool->idle);
    g_free(pool->slots);
    g_free(pool);
}

GString *client_request(const client *pool, const char *path, const char *body)
{
    g_autofree char *envelope =
        g_strconcat("<s:Envelope xmlns:s=\"http://schemas.xmlsoap.org/soap/envelope/\" "
                    "xmlns:n=\"http://docs.oasis-open.org/wsn/b-2\"><s:Body>",
                    body, "</s:Body></s:Envelope>", NULL);
    GString *request = g_string_new(NULL);
    g_string_printf(request,
                    "POST %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nSOAPAction: \"\"\r\n"
                    "Content-Type: text/xml; charset=utf-8\r\nContent-Length: %zu\r\n",
                    path, pool->slots[0].port, strlen(envelope));
    if (pool->setup.authorization)
        g_string_append_printf(request, "Authorization: %s\r\n", pool->setup.authorization);
    return g_string_append(g_string_append(request, "\r\n"), envelope);
}

bool client_can_send(const client *pool)
{
    return pool->idle.length > 0;
}

static void on_reply(void *context, wire *from G_GNUC_UNUSED, const http_message *reply)
{
    slot *answered = context;
    if (reply->status / 100 != 2)
        die("the broker answered %d: %.*s", reply->status, (int)reply->size, reply->body);
    if (answered->reply)
        *answered->reply = g_strndup(reply->body, reply->size);
    answered->busy = false;
    g_queue_push_tail(&answered->pool->idle, answered);
}

static void on_closed(void *context, wire *by_peer)
{
    slot *closed = context;
    if (closed->busy)
        die("the broker closed a connection instead of answering");
    wire_free(by_peer);
    closed->connection = NULL;
}

void client_send(client *pool, const GString *request, char **reply)
{
    slot *chosen = g_queue_pop_head(&pool->idle);
    if (!chosen->connection)
        chosen->connection =
            wire_connect(chosen->port, (wire_setup){ pool->setup.poller, pool->setup.tls, on_reply,
                                                     on_closed, chosen });
    chosen->busy = true;
    chosen->reply = reply;
    wire_send(chosen->connection, request->str, request->len);
}

static void await_idle_connections(client *pool, size_t count)
{
    double deadline = now_seconds() + ANSWER_TIMEOUT_SECONDS;
    while (pool->idle.length < count) {
        if (now_seconds() > deadline)
            die("the broker did not answer within %d seconds", ANSWER_TIMEOUT_SECONDS);
        poller_turn(pool->setup.poller, 1);
    }
}

void client_await_idle(client *pool)
{
    await_idle_connections(pool, 1);
}

void client_start_call(client *pool, const char *path, const char *body, char **reply)
{
    g_autoptr(GString) request = client_request(pool, path, body);
    client_await_idle(pool);
    client_send(pool, request, reply);
}

void client_finish(client *pool)
{
    await_idle_connections(pool, pool->setup.connections);
}

char *client_call(client *pool, const char *path, const char *body)
{
    char *reply = NULL;
    client_start_call(pool, path, body, &reply);
    client_finish(pool);
    return reply;
}

char *reference_path(const char *reply)
{
    const char *address = strstr(reply, "://127.0.0.1");
    const char *path = address ? strstr(address, "/wsn/") : NULL;
    if (!path)
        die("this reply has no address: %s", reply);
    return g_strndup(path, strcspn(path, "<"));
}
