/* peer.h: a scripted HTTP server on loopback, to play a consumer or a producer. It records each
 * request before it answers. When the test ends, all that it recorded must pass assert_valid(). */
#pragma once

#include "support/xml.h"

typedef enum {
    PEER_ANSWER,
    PEER_ANSWER_AND_CLOSE, /* without saying that it will close */
    PEER_CLOSE,            /* without an answer */
    PEER_HANG, /* until peer_release(), and then answers; it does not count as accepted */
} peer_act;

/* All zeros is 202 without a body. The strings must last: literals, or from test_text(). */
typedef struct {
    peer_act act;
    int status;
    const char *body;
    const char *content_type; /* text/xml if NULL */
    const char *headers;      /* lines that each end in \r\n */
    int64_t delay_ms;
} peer_answer;

/* Called on the connection's thread, one call at a time. It may use xml.h and test_text(), but
 * not this peer. */
typedef peer_answer (*peer_fn)(void *context, const wire *request);

typedef struct {
    peer_fn answer; /* decides when nothing is scripted */
    void *context;
    bool down;      /* at first */
    bool unchecked; /* skips assert_valid() */
    bool forgets;   /* only counts requests, for long runs */
    int port;       /* a fixed one, after test_isolate_network() */

    /* TLS: paths of PEM files. With `client_ca`, clients must show a certificate. */
    const char *certificate, *key, *client_ca;
} peer_options;

typedef struct test_peer test_peer;

/*     peer_start()    peer_start(.down = true)    peer_start(.answer = fn, .context = &state) */
#define peer_start(...) peer_start_with(&(peer_options){ __VA_ARGS__ })
test_peer *peer_start_with(const peer_options *options);

/* http(s)://127.0.0.1:PORT/peer. It answers on every path. */
const char *peer_url(const test_peer *peer);
int peer_port(const test_peer *peer);

/* Down, it cuts its connections and refuses new ones, but keeps its port. */
void peer_down(test_peer *peer);
void peer_up(test_peer *peer);

/* Scripts the answer to one more request; and sets the answer when the script has run out.
 *     peer_next(peer, .status = 503, .headers = "Retry-After: 2\r\n")    peer_always(peer) */
#define peer_next(peer, ...) peer_script(peer, (peer_answer){ __VA_ARGS__ })
#define peer_always(peer, ...) peer_set_default(peer, (peer_answer){ __VA_ARGS__ })
void peer_script(test_peer *peer, peer_answer answer);
void peer_set_default(test_peer *peer, peer_answer answer);

/* Lets the requests that hang now be answered. */
void peer_release(test_peer *peer);

/* How many requests and connections there have been so far, and how many connections are open. */
size_t peer_count(test_peer *peer);
size_t peer_connections(test_peer *peer);
size_t peer_open_connections(test_peer *peer);

/* Waits for the request with that index, from 0. */
const wire *peer_request(test_peer *peer, size_t index);

/* The text of each payload in the requests that it answered with 2xx, wrapped or raw, in order and
 * joined by blanks: "1 2 3". */
const char *peer_payloads(test_peer *peer);

/* Waits until there are as many payloads as in `expected`, and compares. To show that a message
 * is not delivered, publish one that is after it. */
#define assert_payloads(peer, expected) assert_payloads_at(__FILE__, __LINE__, peer, expected)
void assert_payloads_at(const char *file, int line, test_peer *peer, const char *expected);
