/* library_inbox.h: a libwsn callback that records what it gets, and can be made to misbehave. */
#pragma once

#include "base/lock.h"
#include "support/harness.h"
#include "wsn.h"

typedef struct {
    pthread_mutex_t lock;
    GString *texts, *topics; /* of what it accepted, with blanks between */
    char last_id[37];

    atomic_int calls;
    const char *_Atomic refuses; /* the payload text for which it reports failure */
    atomic_bool blocks;          /* until this is cleared */
} test_inbox;

test_inbox *inbox_new(void);
bool inbox_take(void *inbox, const wsn_delivery *delivery);
const char *inbox_texts(test_inbox *inbox);
const char *inbox_topics(test_inbox *inbox);

/* Waits for as much text as `expected` has, and compares. */
#define assert_inbox(inbox, expected) ck_assert_str_eq(inbox_await(inbox, expected), expected)
const char *inbox_await(test_inbox *inbox, const char *expected);

/* Fails the test with the text of `err`, which must be in scope, unless the call succeeds. */
#define assert_ok(call) ck_assert_msg((call) == WSN_OK, "%s", err.text)

/* These must succeed. The payload is <n>TEXT</n>. */
wsn_broker *open_broker(const char *location, const wsn_options *options);
void put(wsn_broker *broker, const char *topic, const char *text);
#define take(broker, inbox, ...)                                                                   \
    take_with(broker,                                                                              \
              &(wsn_subscribe_options){ .callback = inbox_take, .context = inbox, __VA_ARGS__ })
wsn_subscription *take_with(wsn_broker *broker, const wsn_subscribe_options *options);

/* A wsn_line_fn that appends the line and a newline to a GString. */
void collect_line(void *lines, const char *line);
