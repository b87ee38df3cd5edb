/* listener.h: one HTTP or HTTPS port, served by every loop.
 *
 * Its life: open (binds), serve, stop, close. None of these may be called on a loop. */
#pragma once

#include "base/exchange.h"
#include "base/log.h"
#include "http/ip.h"
#include "http/tls.h"

typedef struct wsn_listener wsn_listener;

/* Messages name the settings given here. Strings are copied; lists have commas or blanks between
 * their items. NULL and 0 mean none, or the default in brackets. */
typedef struct {
    const char *setting; /* such as "admin.listen" */
    const char *address; /* HOST:PORT or [IPV6]:PORT; port 0 takes a free one */
    const wsn_tls *tls;  /* need not outlive the call */

    /* Authentication is set up, or `anonymous = true`. Otherwise only loopback may be bound. */
    bool may_be_public;

    const char *public_url;      /* public_url */
    const char *trusted_proxies; /* proxy.trusted: see wsn_networks_parse() */
    const char *identity_header; /* proxy.identity_header: where those name the user */
    const char *hosts;           /* hosts.allow: further names that this listener goes by */
    const char *origins;         /* origins.allow: foreign pages that may send requests */

    size_t max_body_bytes;      /* limits.body_bytes [16 MiB] */
    size_t max_header_bytes;    /* limits.header_bytes [32 KiB] */
    size_t max_bytes_in_flight; /* limits.bytes_in_flight [256 MiB] */
    size_t max_connections;     /* limits.connections [10,000]; at most 1/3 of the descriptors */
    int64_t request_timeout_ms; /* limits.request_time [30 s]: first byte to last */
    int64_t idle_timeout_ms;    /* limits.idle_time [120 s]: between requests */

    wsn_log log;
} wsn_listener_options;

/* All that wsn_listener_open() checks, without binding. Fails as WSN_BAD_CONFIG. */
wsn_status wsn_listener_check(const wsn_listener_options *options, wsn_error *err);

/* Binds. Callers wait in the kernel's queue until it serves. Fails as WSN_BAD_CONFIG. */
wsn_status wsn_listener_open(const wsn_listener_options *options, wsn_listener **out,
                             wsn_error *err);

/* What was bound, with the real port. */
const wsn_ip *wsn_listener_address(const wsn_listener *listener);

/* The same as a URL, such as http://127.0.0.1:8084. It ignores `public_url`. */
const char *wsn_listener_url(const wsn_listener *listener);

/* The loops must run until the listener is closed. */
void wsn_listener_serve(wsn_listener *listener, const wsn_loops *loops, wsn_handler_fn handler,
                        void *context);

/* New connections to an HTTPS listener use `tls`, which need not outlive the call. */
void wsn_listener_use_tls(wsn_listener *listener, const wsn_tls *tls);

/* Takes no more requests, calls each `on_gone`, and waits until every exchange has its reply, so
 * whatever the handlers wait for must still be running. Replies get a few seconds to leave. */
void wsn_listener_stop(wsn_listener *listener);

/* Stops if need be, and frees. Accepts NULL. */
void wsn_listener_close(wsn_listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_listener, wsn_listener_close)

typedef struct {
    size_t connections, bytes_in_flight;
    uint64_t refusals; /* by the listener itself, since it opened */
} wsn_listener_stats;

/* On any thread. */
wsn_listener_stats wsn_listener_measure(const wsn_listener *listener);
