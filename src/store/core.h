/* core.h: what the files of the store share.
 *
 * One thread does all the work, in rounds of one transaction each (rounds.c). Beside the database
 * it keeps a model in memory: which records exist, and what waits in the tail, the newest messages
 * that the sweeper has yet to pass. A round changes both as it goes. If it fails, the model is
 * loaded again, and since the feed hears only of what is committed, nobody is the wiser. */
#pragma once

#include "store/cluster.h"
#include "store/codec.h"

enum {
    /* Holds are counted by segments of this many positions, and no chunk or burial spans two. */
    WSN_SEGMENT = 256,

    /* The most message bytes that one slice of a long job reads or deletes. */
    WSN_SLICE_BYTES = 2 << 20,

    /* With less than this above the reserve of disk space, the history makes way. */
    WSN_TIGHT_BYTES = 8 << 20,
};

/* The row of the table `state`. Changes to the catalogue take positions too, and a record's key is
 * the position of its creation. */
typedef struct {
    wsn_position head;      /* the last that was given out */
    wsn_position swept;     /* whoever needs a message up to here has a hold on it */
    wsn_position expired;   /* up to here, a message is deleted when nothing holds it */
    int64_t history_bytes;  /* of the messages after `expired` */
    int64_t burials;        /* the last serial number of a burial or purge */
    wsn_position catalogue; /* the last change to it */
    int64_t dead_count;
} wsn_marks;

typedef enum {
    WSN_UNCLAIMED,
    WSN_CLAIMED,
    WSN_RECALLED,
} wsn_claim;

/* Where a queue is worked, in a shared store. Nodes are known by their epochs, and 0 is none. */
typedef struct {
    int64_t owner;
    int64_t heir;      /* the owner, unless it is to hand over */
    int64_t partition; /* a hash */
    bool is_known, is_pinned;
} wsn_share;

/* A record in the model. */
typedef struct {
    wsn_key key;
    const char *kind;
    int64_t version; /* 0 if it does not exist */
    bool has_queue;
    wsn_position cursor; /* another node may have moved it further */

    wsn_share share;

    /* What waits for it in the tail: tail[start] to tail[end - 1]. */
    wsn_item *tail;
    uint32_t start, end, capacity;

    /* These outlast a failed round. */
    wsn_claim claim;
    int64_t told_version;
    wsn_position advanced;
} wsn_slot;

typedef enum {
    WSN_QUEUE_OPEN,
    WSN_QUEUE_BURIED,
    WSN_QUEUE_GIVEN_UP,
} wsn_ending;

/* A row of the table `queues`. Its chunks are known by their last positions. */
typedef struct {
    wsn_key key;
    wsn_position cursor;
    wsn_ending ending;
    wsn_position first_chunk, last_chunk; /* `first_chunk` is 0 if there are none now */
    int64_t chunked_count, chunked_bytes; /* of all that it ever had in chunks */
    int64_t read_ms, failing_ms;
    char *last_error;
} wsn_queue_row;

/* An operation: the first member of a struct with its arguments. */
typedef struct wsn_op wsn_op;

typedef struct {
    bool writes;
    bool is_repeatable; /* it does not write, and may run again after a failed round */

    /* In the transaction. If it fails, it has changed nothing. May be NULL, as may the others. */
    wsn_status (*run)(wsn_store *store, wsn_op *op, wsn_error *err);

    /* After the commit, if `run` succeeded: tells the feed. */
    void (*tell)(wsn_store *store, wsn_op *op);

    void (*clear)(wsn_op *op);
    GDestroyNotify free_result;
} wsn_op_type;

struct wsn_op {
    const wsn_op_type *type;
    wsn_done done;
    wsn_op *next;
    size_t notes_before;
    bool has_run, is_settled;
    bool succeeds_in_doubt; /* failing it when it may have been committed would lose messages */
    void *result;
    wsn_error *error;
};

/* A call that has no completion and cannot fail. */
typedef struct {
    enum {
        WSN_NOTE_ADVANCE,
        WSN_NOTE_HEALTH,
        WSN_NOTE_RELEASE,
    } kind;
    wsn_key queue;
    int64_t number;
    char *text;
} wsn_note;

typedef enum {
    WSN_ONLY_CATCHES_UP,
    WSN_READS,
    WSN_WRITES,
} wsn_access;

/* What differs between a store with one node and a shared one. On the store's thread. */
typedef struct {
    /* Begins a round's transaction, and brings the model and the feed up to date. */
    void (*begin)(wsn_store *store, wsn_access access);

    /* The last step before a commit that writes. */
    void (*conclude)(wsn_store *store);

    /* Begins a transaction that reads, and loads the model in it. */
    void (*load)(wsn_store *store, bool is_first);

    /* A record with a queue was written, or (with a NULL `partition`) removed. */
    void (*place)(wsn_store *store, wsn_slot *slot, const char *partition);

    /* Whether this node may move the queue's cursor, and whether it should be working it. */
    bool (*owns)(wsn_store *store, const wsn_slot *slot);
    bool (*works)(wsn_store *store, const wsn_slot *slot);

    /* Saves the cursors of queues that this node owns, unless they are further already. */
    void (*save_cursors)(wsn_store *store, const GArray *queues, const GArray *cursors);

    /* A chore. */
    bool (*share_out)(wsn_store *store);

    /* Does wsn_store_sleep(). True if another node has news. */
    bool (*wait)(wsn_store *store, int timeout_ms);

    /* As in cluster.h, within a round. */
    void (*list)(wsn_store *store, GArray *nodes);
    wsn_status (*set_mode)(wsn_store *store, const char *node, wsn_node_mode mode, wsn_error *err);
    int64_t (*rebalance)(wsn_store *store);

    /* Gives up this node's share, and frees `store->sharing`. */
    void (*leave)(wsn_store *store);
} wsn_sharing_ops;

typedef enum {
    WSN_CHORE_SHARE_OUT,
    WSN_CHORE_DISK,
    WSN_CHORE_SWEEP,
    WSN_CHORE_TRIM,
    WSN_CHORE_HISTORY,
    WSN_CHORE_DEAD,
    WSN_CHORE_LEFTOVERS,
    WSN_CHORES,
} wsn_chore;

/* One pass of the sweeper. */
typedef struct {
    wsn_position target; /* 0 between passes */
    int64_t starts_ms;
    GArray *queues;    /* the keys that it has yet to visit; NULL before it starts */
    GPtrArray *topics; /* likewise */
} wsn_sweep;

struct wsn_store {
    /* Constant once it has started. */
    const wsn_sharing_ops *sharing_ops;
    void *sharing; /* NULL unless it is shared */
    char *location, *realm, *node_name;
    char *path; /* of an SQLite file, or NULL */
    int lock_fd, wake_fd;
    wsn_id id;
    int64_t opened_ms;
    wsn_log log;
    wsn_store_feed feed;
    void *context;
    pthread_t thread;
    bool has_thread;

    /* For any thread. */
    atomic_bool is_refusing;
    _Atomic int64_t lease_ends_ms; /* on the steady clock */

    /* Under `lock`. */
    pthread_mutex_t lock;
    struct {
        wsn_op *first, **last;
        size_t write_count; /* of those operations */
        GArray *notes;
        wsn_store_limits limits;
        wsn_error refusal;
        bool is_closing;
        enum {
            WSN_AWAKE,
            WSN_NAPPING, /* it will wake in time to save what is noted */
            WSN_ASLEEP,
        } rest;
    } inbox;

    /* The rest is the thread's. */
    wsn_db *db;
    wsn_store_limits limits;
    GString *buffer, *other_buffer;
    GArray *numbers;

    /* The model. */
    bool is_loaded;
    wsn_marks marks, saved_marks;
    wsn_position told; /* the feed has had the messages up to here */
    GHashTable *slots; /* wsn_slot, by key */
    GStringChunk *kinds;
    GHashTable *late;         /* the slots that have a tail */
    GHashTable *fresh_topics; /* topic to the position of its current message, in the tail */
    GHashTable *holds;        /* the segments that this round has read */
    int64_t tail_items, tail_bytes;

    /* What waits for a round. */
    GHashTable *unsaved;   /* keys with a cursor to save */
    GHashTable *health;    /* wsn_note, by key */
    GHashTable *unsettled; /* keys whose claim may have to change */
    int64_t unsaved_since_ms;

    /* Chores. */
    unsigned chores; /* a bit for each that has work */
    unsigned last_chore;
    int64_t tick_ms; /* when the next is due */
    int64_t swept_ms, dead_expired_ms, wound_ms;
    int64_t slow_clock_ms; /* follows the wall clock, but does not jump forward */
    wsn_sweep sweep;
    wsn_key trimmed;             /* how far the search for chunks to trim has come */
    GHashTable *expired_letters; /* label to count, for the log once this round is committed */

    /* Trouble. */
    bool is_broken, is_low_on_disk;
    wsn_error failure;
    int64_t retry_ms, failure_logged_ms;
    bool owes_recovery_line;
    int64_t room_bytes; /* above the reserve, as last measured */
    int64_t unmeasured_bytes;
};

#define WSN_KEY(key) GSIZE_TO_POINTER(key)
G_STATIC_ASSERT(sizeof(void *) >= sizeof(wsn_key));

/* store.c */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_store, wsn_store_close)

char *wsn_store_path(const char *folder, const char *realm);

/* Until the thread is woken, `other_fd` (which may be -1) is readable, or the time is up.
 * Returns whether it is readable. */
bool wsn_store_sleep(wsn_store *store, int other_fd, int timeout_ms);

/* postgresql_nodes.c: connects, prepares the schema, and sets `sharing` and its ops. */

wsn_status wsn_postgresql_open(wsn_store *store, wsn_error *err);

/* solo.c */

extern const wsn_sharing_ops wsn_solo_ops;

/* ops.c */

void *wsn_op_new(const wsn_op_type *type, size_t size, wsn_done done);
void wsn_op_submit(wsn_store *store, void *op);
void wsn_note_submit(wsn_store *store, wsn_note note);

/* Runs `run` in a round, once at most, and waits for the commit. */
typedef wsn_status (*wsn_call_fn)(wsn_store *store, void *context, wsn_error *err);
wsn_status wsn_store_call(wsn_store *store, bool writes, wsn_call_fn run, void *context,
                          wsn_error *err);

/* Fails as WSN_STOPPING if the job is to end. */
wsn_status wsn_progress_report(wsn_progress progress, int64_t done, int64_t total, wsn_error *err);

void wsn_op_fail(wsn_op *op, const wsn_error *err);

/* Tells the feed, calls the completion and frees. */
void wsn_op_complete(wsn_store *store, wsn_op *op);

/* rounds.c */

/* Loads the model on a new thread, which then goes on to run rounds. */
wsn_status wsn_rounds_start(wsn_store *store, wsn_error *err);
void wsn_rounds_stop(wsn_store *store);

/* model.c */

wsn_slot *wsn_slot_find(wsn_store *store, wsn_key key);
wsn_slot *wsn_slot_ensure(wsn_store *store, wsn_key key, const char *kind);
void wsn_slot_free(void *slot);

/* The slot of a queue that exists, or NULL. */
wsn_slot *wsn_slot_find_queue(wsn_store *store, wsn_key key);

void wsn_slot_move_cursor(wsn_store *store, wsn_slot *slot, wsn_position cursor);
void wsn_slot_trim_tail(wsn_store *store, wsn_slot *slot, wsn_position through);
void wsn_slot_drop_tail(wsn_store *store, wsn_slot *slot);

/* Adds a message to the tail. */
void wsn_model_post(wsn_store *store, const wsn_posting *posting, int64_t size);

void wsn_model_tell_written(wsn_store *store, const wsn_record *record, bool is_news);
void wsn_model_tell_removed(wsn_store *store, wsn_key key, const char *why, bool is_news);

/* load.c */

#define WSN_MARK_COLUMNS "head, swept, expired, history_bytes, burials, catalogue, dead_count"
wsn_marks wsn_marks_of_row(wsn_db *db);
void wsn_marks_save(wsn_store *store);

/* Takes the position for a change to the records, the claims or the nodes. */
wsn_position wsn_marks_change_catalogue(wsn_store *store);

/* Reads the model afresh, and tells the feed how it differs from what it has been told. */
void wsn_load_all(wsn_store *store, bool is_first);

/* The same for what other nodes have done since, which has brought the store to `marks`. */
void wsn_load_news(wsn_store *store, const wsn_marks *marks);

/* messages.c */

#define WSN_HEADER_COLUMNS "position, id, time_ms, topic, details"

/* From a row that starts with those. */
wsn_message *wsn_message_of_row(wsn_db *db, wsn_value payload);

/* Sets a message for each item, whose positions must rise; NULL for one that is not stored. */
void wsn_messages_fetch(wsn_store *store, const wsn_item *items, size_t count,
                        wsn_message **messages);
wsn_message *wsn_messages_fetch_one(wsn_store *store, wsn_position position);

/* Whether a page of `count` messages and `bytes` has room for another of `size`. */
bool wsn_page_has_room(wsn_page_limit limit, size_t count, int64_t bytes, int64_t size);

/* queues.c */

/* A GArray with the wsn_queue_row of each of `keys` that has one, by key, as of this moment. */
GArray *wsn_queues_read(wsn_store *store, const wsn_key *keys, size_t count);
#define WSN_QUEUE_ROWS(array) ((wsn_queue_row *)(void *)(array)->data)

/* Sets `*rows` to hold the row of a queue that exists and whose cursor this node may move. */
wsn_status wsn_queues_find_own(wsn_store *store, wsn_key queue, GArray **rows, wsn_error *err);

/* Within this transaction, rather than when the cursors are next saved. */
void wsn_queues_move_cursor(wsn_store *store, wsn_key queue, wsn_position cursor);

/* A GArray with the wsn_queue_state of each of `keys`. */
GArray *wsn_queues_describe(wsn_store *store, const wsn_key *keys, size_t count);

/* cursors.c */

void wsn_note_apply(wsn_store *store, wsn_note *note);
void wsn_note_free(void *note);
void wsn_cursors_save(wsn_store *store);
void wsn_cursors_saved(wsn_store *store);

/* Tells the feed of claims and recalls. Only while the transaction has changed nothing. */
void wsn_claims_settle(wsn_store *store);

/* sweep.c */

void wsn_sweep_abandon(wsn_store *store);

/* Plans a pass if one is due, and returns when the next step is: perhaps now, perhaps never. */
int64_t wsn_sweep_plan(wsn_store *store, int64_t now_ms);
bool wsn_sweep_is_far_behind(const wsn_store *store);
void wsn_sweep_hurry(wsn_store *store);
bool wsn_sweep_step(wsn_store *store);

/* Moves what waits for a queue in the tail, up to `through`, into chunks. */
void wsn_sweep_queue(wsn_store *store, const wsn_queue_row *given, wsn_position through);

/* trim.c */

/* Deals with some chunks that the cursor has passed, or of a queue that has ended. */
bool wsn_trim_queue(wsn_store *store, wsn_key queue);
bool wsn_trim_step(wsn_store *store);

/* holds.c: `items` are in one segment. */

void wsn_holds_add(wsn_store *store, const wsn_item *items, size_t count);
void wsn_holds_drop(wsn_store *store, const wsn_item *items, size_t count);
bool wsn_holds_has(wsn_store *store, wsn_position position);
void wsn_holds_save(wsn_store *store);

/* current.c */

void wsn_current_sweep(wsn_store *store, const char *topic, wsn_position through);
void wsn_current_tell_all(wsn_store *store);

/* dead.c */

/* Makes dead letters of items in one segment, taking over a hold on each. */
void wsn_dead_add(wsn_store *store, wsn_key queue, const wsn_item *items, size_t count,
                  const char *reason);
int64_t wsn_dead_letter_id(int64_t burial, wsn_position position);
bool wsn_dead_expire_step(wsn_store *store);
void wsn_dead_log_expired(wsn_store *store);

/* purged.c: `items` are in one segment. `why_dropped` is NULL if they were dead letters. */

void wsn_purged_add(wsn_store *store, wsn_key queue, const wsn_item *items, size_t count,
                    const char *why_dropped);

/* chores.c */

/* Notes which chores have work, and returns when one will next: perhaps now. */
int64_t wsn_chores_plan(wsn_store *store, int64_t now_ms);

/* Does slices of them for about `budget_us`. */
void wsn_chores_run(wsn_store *store, int64_t budget_us);

/* The wall clock, as far as retention trusts it. */
int64_t wsn_retention_now_ms(const wsn_store *store);

/* trouble.c */

void wsn_trouble_begins(wsn_store *store, const wsn_error *cause);
void wsn_trouble_ends(wsn_store *store);
void wsn_disk_measure(wsn_store *store);

/* Fails near a full disk, and otherwise counts the bytes as used. */
wsn_status wsn_disk_admit(wsn_store *store, int64_t bytes, wsn_error *err);

/* Whether the history should make way. */
bool wsn_disk_is_tight(const wsn_store *store);
