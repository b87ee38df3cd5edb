/* trial.h: one workload on one broker: the generator, and the sink that it is paced by.
 *
 * Every run starts and ends with nothing waiting in the broker, so the whole cost of each counted
 * notification lies inside it. */
#pragma once

#include "bench/broker.h"
#include "bench/client.h"
#include "bench/sink.h"

typedef struct {
    bench *run;
    broker *target;
    workload work;
    sink *tally;
    client *pool;
    GString *request;
    char **subscribed; /* the reply to each subscriber's Subscribe */
    size_t window;     /* messages that may be on their way */
    size_t given_up;   /* notifications that are no longer waited for */
} trial;

/* With no subscriptions yet. */
trial *trial_new(bench *run, broker *target, workload work);

/* The same, and subscribes a consumer of the sink for each subscriber. `scheme_prefix` goes
 * before the "http" of its address. */
trial *trial_start(bench *run, broker *target, workload work, const char *scheme_prefix);

void trial_free(trial *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trial, trial_free)

/* Starts a Subscribe; client_finish() awaits it. A subscriber past those of the workload must
 * receive nothing. `reply` may be NULL. */
void trial_subscribe(trial *test, size_t subscriber, const char *address, char **reply);

/* Adds subscriptions, up to `total`, that match none of the messages. */
void trial_add_bystanders(trial *test, size_t total);

/* Sends `body` to each subscriber's subscription. */
void trial_call_subscriptions(trial *test, const char *body);

/* Publishes `count` messages, and waits only for their acknowledgements. */
void trial_publish(trial *test, size_t count);

/* Waits for every notification, or until nothing has arrived for a long time. */
void trial_drain(trial *test);

/* Publishes as fast as the broker delivers, then drains. */
void trial_saturate(trial *test, double seconds);

/* Warms up, repeats trial_saturate(), and adds the result to the report as `what`. */
const figures *trial_measure_rate(trial *test, const char *what);

/* The same with messages sent on a fixed schedule, whatever the broker does. Latency counts
 * from the scheduled time. */
const figures *trial_measure_latency(trial *test, const char *what, double messages_per_second);

/* Adds `measured` to the report, with what the sink has counted as lost, repeated or wrong. */
const figures *trial_report(trial *test, const char *what, figures measured);
