/* upstream_producer.h: a scripted WS-Notification producer, with the habits of real ones. */
#pragma once

#include "support/harness.h"

/* All zeros is a producer that follows the standard. */
typedef struct {
    int grants_s;        /* this lease, whatever was asked; -1 for one without an end */
    int max_lease_s;     /* refuses longer ones */
    int64_t skew_ms;     /* of its clock */
    const char *address; /* of a subscription, instead of a proper one */
    bool writes_minute_61;
    bool cannot_pause, cannot_renew, has_one_slot;
    bool is_vague;        /* says "error" for a subscription that it does not know */
    bool closes;          /* each connection, unannounced */
    const char *password; /* wants a UsernameToken that is fresh by its clock */
} producer_habits;

typedef struct test_producer test_producer;

#define producer_start(...) producer_start_with(&(producer_habits){ __VA_ARGS__ })
test_producer *producer_start_with(const producer_habits *habits);

test_peer *producer_peer(test_producer *producer);
const char *producer_url(test_producer *producer);

/* Forgets every subscription, as a reboot does. */
void producer_forget(test_producer *producer);

/* Its subscriptions, oldest first, as "TOPIC" or "TOPIC(paused)" joined by blanks; and a wait. */
const char *producer_state(test_producer *producer);
void producer_await(test_producer *producer, const char *state);

/* How often an operation, such as "Subscribe", has succeeded; and a wait for at least that. */
unsigned producer_count(test_producer *producer, const char *operation);
void producer_await_count(test_producer *producer, const char *operation, unsigned count);

/* The most subscriptions that it has held at once. */
unsigned producer_peak(test_producer *producer);

/* The consumer of its latest subscription. */
const char *producer_consumer(test_producer *producer);

/* A consumer.cfg entry for a topic in urn:test. */
const char *upstream_entry(const char *id, const char *producer, const char *topic);
