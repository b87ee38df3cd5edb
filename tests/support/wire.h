/* wire.h: HTTP messages as they were on the wire, ports, and bare connections. */
#pragma once

#include <libxml/tree.h>
#include <openssl/bio.h>

#include "support/scope.h"

/* A request that a peer received, or a reply. */
typedef struct {
    int status;   /* of a reply; 0 if none came */
    char *error;  /* why none came */
    char *method; /* of a request */
    char *path;   /* with its query */
    char *head;   /* the first line and the headers */
    char *body;   /* ends with a zero byte that `size` does not count */
    size_t size;
    int64_t at_ms;       /* test_now_ms() when it was complete */
    unsigned connection; /* of a request: the peer's count of connections, from 1 */
    char *subject;       /* of a request: the client certificate's, or NULL */
    xmlDoc *doc;         /* use wire_doc() */
} wire;

/* The value of the first header with that name, or NULL. The caller frees the copy. */
const char *wire_header(const wire *message, const char *name);
char *wire_copy_header(const wire *message, const char *name);

/* The body as XML. Fails the test if it is not well-formed. */
xmlDoc *wire_doc(const wire *message);

/* A message with only a body, to use the XPath helpers on any XML. */
const wire *wire_of(const char *body);

void wire_free(wire *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wire, wire_free)

/* A buffering BIO to a loopback port, for BIO_free_all(); or NULL if it is refused. */
BIO *wire_connect(int port, int patience_ms);

/* Reads one request or reply from a buffering BIO. NULL if the stream ends first. */
wire *wire_read(BIO *stream);

/* A loopback port that is bound, and refuses connections, until the test ends. A server that sets
 * SO_REUSEADDR can listen on it. */
int test_port(void);

/* A socket that listens on such a port. The caller closes it. */
int test_listen(int port);

/* A connection to a loopback port, for bytes that no HTTP client would send. */
typedef struct raw_connection raw_connection;

raw_connection *raw_connect(int port);
int raw_socket(const raw_connection *connection);
void raw_close(raw_connection *connection);

/* False if the other side has closed. A negative `size` means all of the string. */
bool raw_send(raw_connection *connection, const char *bytes, ssize_t size);

/* The next reply, a 100 too. Its status is 0 if the other side closed instead. */
const wire *raw_reply(raw_connection *connection);

/* Connects, sends, reads one reply and closes. */
const wire *raw_exchange(int port, const char *bytes, ssize_t size);
