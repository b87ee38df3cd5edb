#include "bench/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 16 * 1024
}; /* a whole TLS record, so that none lingers inside OpenSSL */

struct wire {
    watch watch;
    wire_setup setup;
    SSL *tls;
    GString *input, *output;
    size_t written; /* of `output` */
    listener *owner;
};

struct listener {
    watch watch;
    wire_setup setup;
    GPtrArray *wires;
};

/* This and the next return the bytes moved, 0 if the socket is not ready, or -1 at the end. */
static ssize_t tls_result(wire *connection, int result)
{
    if (result > 0)
        return result;
    int error = SSL_get_error(connection->tls, result);
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? 0 : -1;
}

static ssize_t plain_result(ssize_t result)
{
    if (result > 0)
        return result;
    return result < 0 && errno == EAGAIN ? 0 : -1;
}

static size_t write_some(wire *connection, const char *bytes, size_t size)
{
    ssize_t moved = connection->tls
                        ? tls_result(connection, SSL_write(connection->tls, bytes, (int)size))
                        : plain_result(send(connection->watch.fd, bytes, size, 0));
    return moved < 0 ? size : (size_t)moved; /* reading will notice the end */
}

static bool read_some(wire *connection)
{
    GString *input = connection->input;
    size_t used = input->len;
    g_string_set_size(input, MAX(used + READ_BYTES, input->allocated_len - 1));
    char *space = input->str + used;
    size_t room = input->len - used;
    ssize_t moved = connection->tls
                        ? tls_result(connection, SSL_read(connection->tls, space, (int)room))
                        : plain_result(recv(connection->watch.fd, space, room, 0));
    g_string_truncate(input, used + (size_t)MAX(moved, 0));
    return moved >= 0;
}

void wire_send(wire *connection, const char *bytes, size_t size)
{
    size_t sent = connection->output->len ? 0 : write_some(connection, bytes, size);
    if (sent == size)
        return;
    g_string_append_len(connection->output, bytes + sent, (gssize)(size - sent));
    poller_want_writable(connection->setup.poller, &connection->watch, true);
}

void wire_accept_request(wire *connection)
{
    static const char reply[] = "HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n";
    wire_send(connection, reply, sizeof reply - 1);
}

static void flush_output(wire *connection)
{
    GString *output = connection->output;
    connection->written += write_some(connection, output->str + connection->written,
                                      output->len - connection->written);
    if (connection->written < output->len)
        return;
    g_string_truncate(output, 0);
    connection->written = 0;
    poller_want_writable(connection->setup.poller, &connection->watch, false);
}

static const char *header_value(const char *head, const char *head_end, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = head; line < head_end; line = strchr(line, '\n') + 1)
        if (g_ascii_strncasecmp(line, name, length) == 0)
            return line + length;
    return NULL;
}

/* Returns the end of a chunked body, or NULL if it is incomplete. With `joined`, also moves the
 * chunks' contents together and adds up their sizes there. */
static char *walk_chunks(char *body, const char *end, size_t *joined)
{
    for (char *chunk = body;;) {
        char *line_end = memchr(chunk, '\n', (size_t)(end - chunk));
        size_t size = strtoul(chunk, NULL, 16);
        if (!line_end || (size_t)(end - line_end) < 1 + size + 2)
            return NULL;
        chunk = line_end + 1 + size + 2;
        if (size == 0)
            return chunk;
        if (joined) {
            memmove(body + *joined, line_end + 1, size);
            *joined += size;
        }
    }
}

/* Returns the end of the message that starts at `head`, or NULL if it is incomplete. */
static char *parse_message(char *head, char *end, http_message *message)
{
    char *head_end = memmem(head, (size_t)(end - head), "\r\n\r\n", 4);
    if (!head_end)
        return NULL;
    char *body = head_end + 4;
    *message = (http_message){ .head = head, .body = body };
    if (strncmp(head, "HTTP/1.1 ", 9) == 0)
        message->status = (int)strtol(head + 9, NULL, 10);

    const char *length = header_value(head, head_end, "Content-Length:");
    if (!length && header_value(head, head_end, "Transfer-Encoding:"))
        return walk_chunks(body, end, NULL) ? walk_chunks(body, end, &message->size) : NULL;
    message->size = length ? strtoul(length, NULL, 10) : 0;
    return message->size <= (size_t)(end - body) ? body + message->size : NULL;
}

static void hand_over_messages(wire *connection)
{
    GString *input = connection->input;
    char *start = input->str, *next;
    http_message message;
    while ((next = parse_message(start, input->str + input->len, &message))) {
        connection->setup.received(connection->setup.context, connection, &message);
        start = next;
    }
    if (start != input->str)
        g_string_erase(input, 0, start - input->str);
}

static void on_ready(void *context, uint32_t events)
{
    wire *connection = context;
    if ((events & EPOLLOUT) && connection->output->len)
        flush_output(connection);
    if (events == EPOLLOUT)
        return;
    if (read_some(connection))
        hand_over_messages(connection);
    else if (connection->owner)
        g_ptr_array_remove_fast(connection->owner->wires, connection);
    else
        connection->setup.closed(connection->setup.context, connection);
}

static wire *wire_new(int fd, wire_setup setup)
{
    wire *connection = g_new(wire, 1);
    *connection = (wire){ .watch = { fd, on_ready, connection },
                          .setup = setup,
                          .tls = setup.tls ? SSL_new(setup.tls) : NULL,
                          .input = g_string_new(NULL),
                          .output = g_string_new(NULL) };
    if (connection->tls) {
        SSL_set_fd(connection->tls, fd);
        SSL_set_mode(connection->tls, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    }
    poller_add(setup.poller, &connection->watch);
    return connection;
}

wire *wire_connect(int port, wire_setup setup)
{
    int fd = socket_connect(port);
    wire *connection = wire_new(fd, setup);
    if (connection->tls && SSL_connect(connection->tls) != 1)
        die("the TLS handshake on port %d failed", port);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return connection;
}

void wire_free(wire *connection)
{
    if (!connection)
        return;
    SSL_free(connection->tls);
    close(connection->watch.fd);
    g_string_free(connection->input, true);
    g_string_free(connection->output, true);
    g_free(connection);
}

static void on_connection(void *context, uint32_t events G_GNUC_UNUSED)
{
    listener *server = context;
    int fd = accept4(server->watch.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        die("cannot accept a connection: %m");
    wire *connection = wire_new(fd, server->setup);
    connection->owner = server;
    if (connection->tls)
        SSL_set_accept_state(connection->tls);
    g_ptr_array_add(server->wires, connection);
}

listener *listener_new(int *port, wire_setup setup)
{
    listener *server = g_new(listener, 1);
    *server = (listener){ .watch = { socket_bind(port), on_connection, server },
                          .setup = setup,
                          .wires = g_ptr_array_new_with_free_func((GDestroyNotify)wire_free) };
    listen(server->watch.fd, SOMAXCONN);
    poller_add(setup.poller, &server->watch);
    return server;
}

void listener_free(listener *server)
{
    g_ptr_array_free(server->wires, true);
    close(server->watch.fd);
    g_free(server);
}
