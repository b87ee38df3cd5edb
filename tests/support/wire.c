#include "support/wire.h"

#include <arpa/inet.h>
#include <errno.h>
#include <libxml/parser.h>
#include <netinet/tcp.h>
#include <unistd.h>

struct raw_connection {
    int socket;
    BIO *stream;
};

char *wire_copy_header(const wire *message, const char *name)
{
    g_autofree char *start = g_strdup_printf("\n%s:", name);
    const char *value = message->head ? strcasestr(message->head, start) : NULL;
    if (!value)
        return NULL;
    value += strlen(start);
    return g_strstrip(g_strndup(value, strcspn(value, "\r\n")));
}

const char *wire_header(const wire *message, const char *name)
{
    return test_keep(wire_copy_header(message, name), g_free);
}

xmlDoc *wire_doc(const wire *message)
{
    if (!message->doc)
        ((wire *)message)->doc =
            xmlReadMemory(message->body, (int)message->size, NULL, NULL,
                          XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_NOWARNING);
    if (!message->doc)
        test_fail("expected XML, got HTTP %d with:\n%s", message->status, message->body);
    return message->doc;
}

const wire *wire_of(const char *body)
{
    wire *message = g_new0(wire, 1);
    message->body = g_strdup(body);
    message->size = strlen(body);
    return test_keep(message, (GDestroyNotify)wire_free);
}

void wire_free(wire *message)
{
    g_free(message->error);
    g_free(message->method);
    g_free(message->path);
    g_free(message->head);
    g_free(message->body);
    g_free(message->subject);
    xmlFreeDoc(message->doc);
    g_free(message);
}

static char *read_head(BIO *stream)
{
    g_autoptr(GString) head = g_string_new(NULL);
    char line[4096];
    while (!g_str_has_suffix(head->str, "\r\n\r\n")) {
        if (BIO_gets(stream, line, sizeof line) <= 0)
            return NULL;
        g_string_append(head, line);
    }
    return g_strdup(head->str);
}

/* A reply that states no length runs to the end of the stream. */
static bool read_body(BIO *stream, wire *message)
{
    g_autofree char *length = wire_copy_header(message, "Content-Length");
    bool runs_to_end = !length && message->status >= 200 && message->status != 204;
    size_t wanted = length ? strtoul(length, NULL, 10) : runs_to_end ? SIZE_MAX : 0;
    GString *body = g_string_new(NULL);
    char piece[16384];
    for (size_t size; body->len < wanted &&
                      BIO_read_ex(stream, piece, MIN(sizeof piece, wanted - body->len), &size);)
        g_string_append_len(body, piece, (gssize)size);
    message->size = body->len;
    message->body = g_string_free(body, false);
    return runs_to_end || message->size == wanted;
}

wire *wire_read(BIO *stream)
{
    g_autoptr(wire) message = g_new0(wire, 1);
    message->head = read_head(stream);
    g_auto(GStrv) words = g_strsplit(message->head ? message->head : "", " ", 3);
    if (g_strv_length(words) < 3)
        return NULL;
    if (g_str_has_prefix(words[0], "HTTP/")) {
        message->status = (int)strtol(words[1], NULL, 10);
    } else {
        message->method = g_strdup(words[0]);
        message->path = g_strdup(words[1]);
    }
    if (!read_body(stream, message))
        return NULL;
    message->at_ms = test_now_ms();
    return g_steal_pointer(&message);
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons((uint16_t)port),
                                 .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

static int bound_socket(int port)
{
    int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    struct sockaddr_in address = loopback(port);
    if (bind(bound, (struct sockaddr *)&address, sizeof address) != 0)
        test_fail("cannot bind port %d: %s", port, g_strerror(errno));
    return bound;
}

int test_port(void)
{
    struct sockaddr_in address = { 0 };
    getsockname(bound_socket(0), (struct sockaddr *)&address, &(socklen_t){ sizeof address });
    return ntohs(address.sin_port);
}

int test_listen(int port)
{
    int listener = bound_socket(port);
    if (listen(listener, SOMAXCONN) != 0)
        test_fail("cannot listen on port %d: %s", port, g_strerror(errno));
    return listener;
}

static void free_connection(void *connection)
{
    raw_close(connection);
    g_free(connection);
}

BIO *wire_connect(int port, int patience_ms)
{
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = { patience_ms / 1000, patience_ms % 1000 * 1000 };
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    struct sockaddr_in address = loopback(port);
    if (connect(client, (struct sockaddr *)&address, sizeof address) != 0) {
        close(client);
        return NULL;
    }
    return BIO_push(BIO_new(BIO_f_buffer()), BIO_new_socket(client, BIO_CLOSE));
}

raw_connection *raw_connect(int port)
{
    raw_connection *connection = g_new0(raw_connection, 1);
    connection->stream = wire_connect(port, TEST_PATIENCE_MS);
    if (!connection->stream)
        test_fail("cannot connect to port %d", port);
    BIO_get_fd(connection->stream, &connection->socket);
    return test_keep_running(connection, free_connection);
}

int raw_socket(const raw_connection *connection)
{
    return connection->socket;
}

void raw_close(raw_connection *connection)
{
    g_clear_pointer(&connection->stream, BIO_free_all);
}

bool raw_send(raw_connection *connection, const char *bytes, ssize_t size)
{
    size_t wanted = size < 0 ? strlen(bytes) : (size_t)size;
    return send(connection->socket, bytes, wanted, MSG_NOSIGNAL) == (ssize_t)wanted;
}

const wire *raw_reply(raw_connection *connection)
{
    wire *reply = wire_read(connection->stream);
    if (!reply && BIO_should_retry(connection->stream))
        test_fail("the server neither answered nor closed");
    return reply ? test_keep(reply, (GDestroyNotify)wire_free) : wire_of("");
}

const wire *raw_exchange(int port, const char *bytes, ssize_t size)
{
    raw_connection *connection = raw_connect(port);
    raw_send(connection, bytes, size);
    const wire *reply = raw_reply(connection);
    raw_close(connection);
    return reply;
}
