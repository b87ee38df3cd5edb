/* access_setup.h: a daemon with users and rules, and calls made as someone. */
#pragma once

#include "support/harness.h"

/* Writes the rules, and the users alice, bob, olga and (for digests) cam. A user's password is
 * the name followed by "-secret". Returns `daemon`. */
test_daemon *with_users(test_daemon *daemon, const char *rules);

#define AS(user) .credentials = user ":" user "-secret"

/* Requires success, and returns the subscription's address. */
#define subscribe_as(url, consumer, rest, ...)                                                     \
    xpath(call_ok(url, subscribe_body(consumer, rest), __VA_ARGS__),                               \
          "//wsnt:SubscriptionReference/wsa:Address")

/* Returns the reply. The payload is <t:n>text</t:n>. */
#define notify_as(url, topic, text, ...)                                                           \
    call(url, notify_body(topic, "<t:n>" text "</t:n>"), __VA_ARGS__)

/* Sends SIGHUP, and waits until the log has `words` once more than before. */
void reload_and_await(test_daemon *daemon, const char *words);
