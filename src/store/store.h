/* store.h: where a realm keeps everything, perhaps shared with other nodes.
 *
 * Any thread may call. Operations copy or reference their arguments, return at once, take effect
 * in the order of the calls, and complete in that order. One that changes something completes
 * after fsync, unless it says otherwise, and after the feed has told of the change. Any of them
 * can fail as WSN_STORE_UNAVAILABLE.
 *
 * Reading the history and the dead letters is in store/archive.h. */
#pragma once

#include "base/done.h"
#include "base/log.h"
#include "base/message.h"

typedef struct wsn_store wsn_store;
typedef int64_t wsn_key;      /* of a record and its queue: positive, and never used again */
typedef int64_t wsn_position; /* in commit order: positive, and never used again */

/* An entry of the catalogue. */
typedef struct {
    wsn_key key;     /* 0 in a new one */
    int64_t version; /* counts the writes of this record: 1 after the first */
    const char *kind;
    const char *name; /* unique within its kind */
    const char *body; /* JSON, which the store does not read */

    /* If set, the record has a queue and one node at a time claims it. Records with the same
     * partition go to the same node where that is fair; one that starts with "node:" stays with
     * the node, by name, that created it. It may change, but not back to NULL. */
    const char *partition;

    const char *label;       /* names the queue in its dead letters, which outlive it */
    bool keeps_dead_letters; /* until they are purged, however old */
} wsn_record;

typedef struct {
    wsn_key queue;
    wsn_position cursor;      /* all up to here is dealt with */
    int64_t count, bytes;     /* what waits; bytes by wsn_message_size() */
    int64_t oldest_ms;        /* the time of the first that waits, or 0 */
    int64_t read_ms;          /* the last wsn_store_take(), to the minute; or 0 */
    int64_t failing_since_ms; /* 0 while healthy */
    char *last_error;         /* or NULL */
} wsn_queue_state;

/* A recipient for which a message goes straight to the dead letters. */
typedef struct {
    wsn_key queue;
    const char *reason;
} wsn_casualty;

typedef struct {
    wsn_position position; /* the store sets it */
    wsn_message *message;
    const wsn_key *recipients; /* distinct; those that no longer exist are passed over */
    size_t recipient_count;
    const wsn_casualty *casualties;
    size_t casualty_count;

    /* A new publication, as opposed to a copy for one queue. It becomes its topic's current
     * message and part of the history. If it has an origin that a publication within
     * `duplicate_window_ms` had too, the store drops it, and it does not reach the feed. */
    bool is_publication;
} wsn_posting;

typedef struct {
    wsn_position position;
    wsn_key queue;
    wsn_message *message;
} wsn_entry;

/* Consecutive entries of a queue. */
typedef struct {
    wsn_entry *entries;
    size_t count;
    bool is_last; /* nothing followed them at that moment */
} wsn_page;

void wsn_page_free(wsn_page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_page, wsn_page_free)

/* At most this many messages and bytes; but one message even if it is larger. */
typedef struct {
    size_t count, bytes;
} wsn_page_limit;

/* Every committed change, whichever node made it, in commit order; but of what other nodes did
 * since this one last looked, the records come before the messages, in their latest versions.
 * The calls come one at a time on the store's thread, interleaved in order with completions, and
 * must not block. They may start store operations. Arguments are borrowed. */
typedef struct {
    /* `is_news`: this node wrote it just now, rather than another node or an earlier run. */
    void (*record_written)(void *context, const wsn_record *record, bool is_news);
    void (*record_removed)(void *context, wsn_key key, const char *kind, const char *why,
                           bool is_news);

    /* Casualties are left out. If no recipient is claimed here, the payload may be empty. */
    void (*posted)(void *context, const wsn_posting *postings, size_t count);

    /* At the start: a topic that has a current message, and the time of that. */
    void (*topic_found)(void *context, const wsn_message *without_payload);

    /* This node now works the queue. `state` counts all that was posted before this call. */
    void (*claimed)(void *context, const wsn_queue_state *state);

    /* It must stop. It finishes what is in flight, advances, and calls wsn_store_release(). */
    void (*recalled)(void *context, wsn_key queue);
} wsn_store_feed;

typedef struct {
    int64_t history_max_age_ms, history_max_bytes; /* 0 keeps no history */
    int64_t dead_letter_max_age_ms;                /* 0 keeps them until they are purged */
    int64_t duplicate_window_ms;

    int64_t min_free_bytes; /* with less free disk, wsn_store_append() fails and all else works */
} wsn_store_limits;

typedef struct {
    const char *location; /* "sqlite", "memory" or a postgresql:// URI */
    const char *data_folder;
    const char *realm;
    const char *node_name; /* if NULL, the host name and the data folder */
    wsn_store_limits limits;
    wsn_log log;
} wsn_store_options;

bool wsn_store_is_postgresql(const char *location);

/* Blocks. Creates or recovers the store; refuses one that is in use or has a later format. */
wsn_status wsn_store_open(const wsn_store_options *options, wsn_store **out, wsn_error *err);

/* Blocks while the feed gets every record, then the topics, then the first claims. */
wsn_status wsn_store_start(wsn_store *store, const wsn_store_feed *feed, void *context,
                           wsn_error *err);

/* Blocks. Completes every operation, those started meanwhile too, and saves the cursors. */
void wsn_store_close(wsn_store *store);

void wsn_store_set_limits(wsn_store *store, const wsn_store_limits *limits);

/* Made with the store, and the same on every node: the realm's id in a message's hops. */
const wsn_id *wsn_store_id(const wsn_store *store);

/* Whether other nodes may write to it. */
bool wsn_store_is_shared(const wsn_store *store);

/* Cheap. False while this node's claims may have lapsed: it must start no delivery. */
bool wsn_store_holds_claims(const wsn_store *store);

/* Cheap. Fails, with the cause, while publications are being refused. */
wsn_status wsn_store_check(const wsn_store *store, wsn_error *err);

/* Completes when the feed has had all that any node committed before this call. */
void wsn_store_catch_up(wsn_store *store, wsn_done done);

/* Creates the record, or replaces the one with its key. Fails as WSN_CONFLICT, once the feed has
 * the winner, if the name is taken or the stored version is not `record->version`. */
void wsn_store_write(wsn_store *store, const wsn_record *record, wsn_done done);

/* Removes the record, and fails as wsn_store_write() does. What waits in its queue becomes dead
 * letters for the reason `why` if `bury`, and is given up otherwise. */
void wsn_store_remove(wsn_store *store, wsn_key key, int64_t version, const char *why, bool bury,
                      wsn_done done);

/* Appends all of the postings or none. */
void wsn_store_append(wsn_store *store, const wsn_posting *postings, size_t count, wsn_done done);

/* wsn_store_append() that also moves the cursor of the claimed queue `from` to `through`. If it is
 * there already, as after a commit in doubt, this succeeds and appends nothing. Fails as
 * WSN_CONFLICT if the claim is lost, and as WSN_RESOURCE_UNKNOWN if `from` is gone. */
void wsn_store_forward(wsn_store *store, wsn_key from, wsn_position through,
                       const wsn_posting *postings, size_t count, wsn_done done);

/* Result: the wsn_page that follows both `after` and the cursor; an empty one if the queue is gone.
 * It has nothing that the feed has yet to tell of, and if it `is_last` it lacks nothing that the
 * feed has told of. */
void wsn_store_read(wsn_store *store, wsn_key queue, wsn_position after, wsn_page_limit limit,
                    wsn_done done);

/* Moves the cursors of claimed queues, which are saved within 100 ms. Cheap: it takes a lock and
 * wakes nobody. Operations that are called later see the new cursor. */
void wsn_store_advance(wsn_store *store, wsn_key queue, wsn_position cursor);

/* Makes the first waiting message of a claimed queue, at `position`, a dead letter, and moves the
 * cursor past it. Any that still wait before it go the same way. */
void wsn_store_bury(wsn_store *store, wsn_key queue, wsn_position position, const char *reason,
                    wsn_done done);

/* Makes a dead letter of a message that has left the queue, such as one just taken. */
void wsn_store_bury_copy(wsn_store *store, wsn_key queue, const wsn_message *message,
                         const char *reason, wsn_done done);

/* Gives up the first waiting messages of a claimed queue, whose `positions` rise. It is
 * wsn_store_advance(), but a trace tells why. */
void wsn_store_drop(wsn_store *store, wsn_key queue, const wsn_position *positions, size_t count,
                    const char *why);

/* For pulled queues, on any node, as one step: moves the cursor to `acknowledged` if that is
 * further (but never past the last message), reads what follows, and if `consume` moves the cursor
 * past that too. Result: wsn_page. Fails as WSN_RESOURCE_UNKNOWN if the queue is gone. */
void wsn_store_take(wsn_store *store, wsn_key queue, wsn_position acknowledged,
                    wsn_page_limit limit, bool consume, wsn_done done);

/* Saved like a cursor. 0 and NULL mean healthy. */
void wsn_store_set_health(wsn_store *store, wsn_key queue, int64_t failing_since_ms,
                          const char *last_error);

/* Result: a GArray of wsn_queue_state, one for each of `queues`, with zeros for one that is gone.
 * It counts exactly what the feed has told of. The cost does not grow with the backlogs. */
void wsn_store_describe(wsn_store *store, const wsn_key *queues, size_t count, wsn_done done);

/* Answers `recalled`. */
void wsn_store_release(wsn_store *store, wsn_key queue);

/* Result: the latest publication on the topic with that key (wsn_message), or NULL. */
void wsn_store_get_current(wsn_store *store, const char *topic, wsn_done done);

/* Drops the topic's current message, unless it is later than `idle_since_ms`. */
void wsn_store_forget_topic(wsn_store *store, const char *topic, int64_t idle_since_ms);
