/* realm.h: one isolated engine, with its own topics, resources and store.
 *
 * Its operations are in publish.h, manage.h, pull.h, topics.h and standing.h. Any thread may call
 * them; they copy what they keep, and report every failure through their `done`. */
#pragma once

#include "base/workers.h"
#include "engine/binding.h"
#include "engine/guard.h"
#include "engine/observer.h"

typedef struct {
    /* Delivery. */
    unsigned batch; /* messages in a request, unless the subscription says */
    int64_t retry_min_ms, retry_max_ms;
    unsigned max_attempts; /* then a message becomes a dead letter; 0 for no limit */

    /* Abandonment. */
    int64_t abandon_after_ms; /* failing, paused or unread */
    int64_t backlog_max_bytes;
    int64_t topic_max_idle_ms;

    /* Limits. */
    size_t max_subscriptions, max_pull_points, max_registrations, max_topics;
    size_t max_expression_bytes;
    unsigned long filter_budget;
    wsn_page_limit pull_limit;

    bool validate;             /* messageTypes and MessagePattern */
    bool require_registration; /* of publishers other than the operator */
    bool reuse_subscriptions;  /* an identical Subscribe returns the existing one */
} wsn_realm_settings;

/* The realm adopts `store`, copies the strings and values, and borrows the rest until closed. */
typedef struct {
    const char *name;
    const char *url; /* where third parties find its resources: http://127.0.0.1:8084/wsn */
    wsn_store *store;
    const wsn_topic_set *topics;
    wsn_realm_settings settings;
    wsn_loops loops;
    wsn_workers *workers;
    wsn_bindings *bindings;
    wsn_guard guard; /* all zeros: anyone may do anything */
    const wsn_observer *observers;
    size_t observer_count;
    wsn_log log;
} wsn_realm_parts;

/* The calls of this group block, and are not for a loop's thread. */

/* Loads the catalogue. Nothing is delivered and no lease ends before wsn_realm_start(). */
wsn_status wsn_realm_open(const wsn_realm_parts *parts, wsn_realm **out, wsn_error *err);

/* `realms` (this one may be among them) are searched for near misses. Stop all of them before
 * closing any. */
void wsn_realm_start(wsn_realm *realm, wsn_realm *const *realms, size_t count);

/* Takes effect at once, and reopens each channel before its next send. */
void wsn_realm_reconfigure(wsn_realm *realm, const wsn_realm_settings *settings,
                           const wsn_topic_set *topics);

/* Answers held pulls, starts no more deliveries, and waits up to `grace_ms` for those in flight. */
void wsn_realm_stop(wsn_realm *realm, int64_t grace_ms);

/* Completes what was started, closes the store and frees. The loops must still be running. */
void wsn_realm_close(wsn_realm *realm);

/* The calls below do not block. */

const char *wsn_realm_name(const wsn_realm *realm);
const char *wsn_realm_url(const wsn_realm *realm);
wsn_store *wsn_realm_store(const wsn_realm *realm);
wsn_realm_settings wsn_realm_get_settings(wsn_realm *realm);

/* A request begins with this, so that it sees what other nodes have acknowledged. Returns true,
 * without using `done`, if there is nothing to wait for. */
bool wsn_realm_catch_up(wsn_realm *realm, wsn_done done);
