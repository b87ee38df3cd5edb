/* workload.h: who subscribes to what, and the messages that are published.
 *
 * Subscribers form groups of `fanout`, and message number N is meant for group N modulo the
 * number of groups. So a message's number tells the sink who must receive it, and what it holds. */
#pragma once

#include "bench/basics.h"

typedef enum {
    NO_FILTERS,       /* a topic for each group */
    PASSING_FILTERS,  /* the same, and each subscriber's own filter accepts every message */
    EQUALITY_FILTERS, /* one topic, and a filter on the group's key */
} filter_kind;

typedef struct {
    size_t subscribers, fanout, payload_bytes;
    filter_kind filters;
} workload;

/* 100 subscribers and payloads of 1,200 bytes. */
workload workload_usual(size_t fanout);

size_t workload_groups(const workload *work);

/* The caller frees each of these. Numbers past the last subscriber or group match no message. */
char *workload_topic(const workload *work, size_t group);
char *workload_filter(const workload *work, size_t subscriber); /* or NULL */
char *workload_payload(const workload *work);

/* Bodies of SOAP requests. */
char *workload_notify(const workload *work, size_t group);
char *workload_subscribe(const workload *work, size_t subscriber, const char *address);

/* Turns any text that holds the payload, and perhaps a topic, into that of message `number`. */
void workload_stamp(const workload *work, char *text, size_t number);

/* Reads the next message in received bytes, and moves `*at` past it. Returns false if there is
 * none. `*number` is SIZE_MAX unless the content equals that of `payload`, stamped. */
bool workload_read(const workload *work, const GString *payload, const char **at, const char *end,
                   size_t *number);

/* The number that `text` was stamped with. */
size_t workload_number(const char *text);
