/* archive.h: what an operator asks of a store: dead letters, history, traces and backups.
 *
 * These calls block, so they are for a worker's thread, between wsn_store_start() and
 * wsn_store_close(). They work in slices, between which commits go on. Any of them can fail as
 * WSN_STORE_UNAVAILABLE. */
#pragma once

#include "store/store.h"

/* Told between slices how far a long job is; `total` is an estimate. Returning false ends the job
 * as WSN_STOPPING. `report` may be NULL. */
typedef struct {
    bool (*report)(void *context, int64_t done, int64_t total);
    void *context;
} wsn_progress;

#define WSN_NO_PROGRESS ((wsn_progress){ 0 })

typedef struct {
    int64_t id; /* positive, rising in the order of burial, and never used again */
    wsn_key queue;
    char *label, *reason;
    int64_t buried_ms;
    wsn_message *message;
} wsn_dead_letter;

/* Selects dead letters. A zero field selects all. One letter is { .first = id, .last = id }. */
typedef struct {
    wsn_key queue;
    const char *label;   /* how it starts; this finds those of a queue that is gone, too */
    int64_t first, last; /* ids, inclusive */
    int64_t buried_before_ms;
} wsn_dead_selection;

/* Sets `*out` to a GArray of wsn_dead_letter, by id, which frees what they hold. The next page has
 * `first` one above the last id; an empty page is the end. */
wsn_status wsn_archive_list_dead(wsn_store *store, const wsn_dead_selection *selection,
                                 wsn_page_limit limit, GArray **out, wsn_error *err);

typedef struct {
    int64_t count;
    int64_t last; /* as a selection's `last`, it leaves out just the later burials */
} wsn_dead_tally;

/* Counting all of them is cheap; any other selection is read through. */
wsn_status wsn_archive_count_dead(wsn_store *store, const wsn_dead_selection *selection,
                                  wsn_dead_tally *out, wsn_error *err);

/* Sets `*purged` also on failure. Letters that are buried meanwhile stay. To redeliver: list a
 * page, requeue its messages, then purge from its first id to its last. */
wsn_status wsn_archive_purge_dead(wsn_store *store, const wsn_dead_selection *selection,
                                  wsn_progress progress, int64_t *purged, wsn_error *err);

/* Selects publications, matched or not. A zero field selects all. */
typedef struct {
    const char *topic;          /* a key */
    int64_t since_ms, until_ms; /* inclusive */
    wsn_position after, before; /* exclusive: for paging */
    bool only_unmatched;
    bool newest_first;
} wsn_history_selection;

typedef struct {
    wsn_position position;
    size_t recipient_count; /* casualties included */
    wsn_message *message;
} wsn_publication;

/* Sets `*out` to a GArray of wsn_publication, which frees what they hold. An empty page is the
 * end. */
wsn_status wsn_archive_list_history(wsn_store *store, const wsn_history_selection *selection,
                                    wsn_page_limit limit, GArray **out, wsn_error *err);

typedef enum {
    WSN_FATE_WAITING,
    WSN_FATE_DELIVERED, /* sent or pulled */
    WSN_FATE_DEAD,
    WSN_FATE_PURGED,   /* it was a dead letter, since redelivered, purged or expired */
    WSN_FATE_GIVEN_UP, /* the queue ended while it waited, or dropped it */
    WSN_FATE_UNKNOWN,  /* the queue ended too long ago to tell */
} wsn_fate;

typedef struct {
    wsn_position position; /* a redelivery or replay has a later one than the publication */
    wsn_key queue;
    char *label; /* NULL if WSN_FATE_UNKNOWN */
    wsn_fate fate;
    char *reason;        /* if dead or given up */
    int64_t dead_letter; /* its id, if dead */
} wsn_recipient;

typedef struct {
    wsn_message *message;
    GArray *recipients; /* wsn_recipient, by position */
} wsn_trace;

void wsn_trace_free(wsn_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_trace, wsn_trace_free)

/* Looks through all stored messages. Fails as WSN_RESOURCE_UNKNOWN if none has that id. */
wsn_status wsn_archive_trace(wsn_store *store, const wsn_id *id, wsn_trace **out, wsn_error *err);

typedef struct {
    int64_t used_bytes;     /* on disk */
    int64_t reusable_bytes; /* the part of that which holds nothing */
    int64_t free_bytes;     /* of the file system, or -1 if unknown */
    int64_t history_bytes;  /* by wsn_message_size() */
    int64_t spare_bytes;    /* what other files may take before the store feels it, or INT64_MAX */
    bool is_in_memory;
} wsn_store_usage;

wsn_status wsn_archive_usage(wsn_store *store, wsn_store_usage *out, wsn_error *err);

/* Does now what the store would do by and by: sweeping, burying, expiring and deleting. */
wsn_status wsn_archive_tidy(wsn_store *store, wsn_error *err);

/* Writes one moment of the store to the new file `path`, which appears complete or not at all.
 * Whatever the store, it is an SQLite store: named REALM.db in a data folder, it is restored.
 * Fails as WSN_BAD_REQUEST if the file exists or cannot be made, and for the memory store. */
wsn_status wsn_archive_backup(wsn_store *store, const char *path, wsn_progress progress,
                              wsn_error *err);

/* Copies all of a realm's SQLite store, which must not be open, to the PostgreSQL store `to`,
 * which must be empty and not open either. All or nothing; `from` stays as it is. */
wsn_status wsn_store_copy(const wsn_store_options *from, const wsn_store_options *to,
                          wsn_progress progress, wsn_error *err);
