/* dispatcher.h: the share of a realm's queues that one loop works. */
#pragma once

#include "engine/backlog.h"
#include "engine/pace.h"
#include "engine/realm_private.h"

/* The fields belong to the loop's thread, but for the first three. */
struct wsn_dispatcher {
    wsn_realm *realm;
    wsn_loop *loop;
    wsn_pace *pace;

    wsn_profile *profile;
    GHashTable *queues; /* wsn_queue by key */
    GHashTable *pulls;  /* those in progress that may be held, by key */
    wsn_windows windows;
    size_t sending_count;

    bool is_running; /* between start and stop */
    bool is_stopping;
    wsn_done stopped;
    wsn_timer *tick, *grace;
    int64_t clock_offset_ms; /* the wall clock less the steady one, at the last tick */
    int64_t order_offset_ms; /* the same, when the order at hand was given */
    int64_t next_eviction_ms;
};

wsn_dispatcher *wsn_dispatcher_new(wsn_realm *realm, wsn_loop *loop);

/* Blocks until what was posted to it has run. It must have been stopped. */
void wsn_dispatcher_free(wsn_dispatcher *dispatcher);

wsn_dispatcher *wsn_dispatcher_at(const wsn_realm *realm, size_t home);

/* Any thread may call these. They take effect on the loop, in order. */

void wsn_dispatcher_start(wsn_dispatcher *dispatcher);

/* Once `done`, it has no queues and starts nothing in the store. It may be stopped again. */
void wsn_dispatcher_stop(wsn_dispatcher *dispatcher, int64_t grace_ms, wsn_done done);

/* The realm has a new profile. */
void wsn_dispatcher_refresh(wsn_dispatcher *dispatcher);

void wsn_dispatcher_claim(wsn_dispatcher *dispatcher, const wsn_resource *resource,
                          const wsn_queue_state *state);
void wsn_dispatcher_update(wsn_dispatcher *dispatcher, const wsn_resource *resource);
void wsn_dispatcher_recall(wsn_dispatcher *dispatcher, wsn_key key);
void wsn_dispatcher_forget(wsn_dispatcher *dispatcher, wsn_key key);

/* An array of wsn_entry, each with a reference to its message. */
void wsn_dispatcher_adopt_entries(wsn_dispatcher *dispatcher, GArray *entries);

/* On the loop: a queue's request has ended. */
void wsn_dispatcher_note_sent(wsn_dispatcher *dispatcher);

/* pull.c, on the loop: the pull that is held for this key should look again; none may wait on. */
void wsn_pull_wake(wsn_dispatcher *dispatcher, wsn_key key);
void wsn_pull_end_all(wsn_dispatcher *dispatcher);
