/* store_rig.h: a store under test, with a feed that remembers what it was told. */
#pragma once

#include "store/archive.h"
#include "support/postgresql.h"
#include "support/suite.h"

/* Each contract test runs once for each of these. All but the first survive a restart. */
typedef enum {
    RIG_MEMORY,
    RIG_SQLITE,
    RIG_POSTGRESQL,
    RIG_KINDS,
} rig_kind;

typedef struct {
    wsn_store *store;
    wsn_store_options options;

    pthread_mutex_t lock; /* for the rest */
    GString *feed;        /* a line for each call, such as "written a v1 news" */
    GString *log;
    GHashTable *keys;    /* by record name */
    GHashTable *claims;  /* wsn_queue_state at the time of the claim, by key */
    bool keeps_recalled; /* instead of releasing them at once */
    bool is_quiet;       /* postings are left out of `feed` */
} rig;

/* Starts PostgreSQL, if it is there, until the program ends. From test_suite(). */
void rig_prepare(void);
void rig_add_test(TCase *tc, const TTest *test, rig_kind first);

test_postgresql *rig_server(void);              /* or NULL */
char *rig_query(const rig *r, const char *sql); /* in its PostgreSQL schema */

/* A new empty store, or another node of the store that `first` has. Not yet open. */
rig *rig_new(rig_kind kind);
rig *rig_new_node(const rig *first, const char *name);

/* Opens and starts it, with an empty `feed`. */
rig *rig_open(rig *r);
void rig_close(rig *r);
void rig_reopen(rig *r);
void rig_free(rig *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rig, rig_free)

/* Checks (unless NULL) and clears what the feed was told, its lines joined by "; ". */
void rig_expect_feed(rig *r, const char *expected);
bool rig_feed_has(rig *r, const char *text);
bool rig_log_has(rig *r, const char *text);
bool rig_has_claim(rig *r, wsn_key queue);
size_t rig_count_claims(rig *r);
wsn_key rig_key(rig *r, const char *name);

#define ASSERT_OK(call) ck_assert_msg((call) == WSN_OK, "%s: %s", #call, err.text)

/* Polls until `condition` holds; the test's time-out is the deadline. */
#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    g_usleep(5000)

/* Runs an operation, in which DONE stands for its completion, and gives the reason or 0. */
#define DONE wsn_waiter_done(&waiter)
#define OUTCOME(operation, result)                                                                 \
    __extension__({                                                                                \
        wsn_waiter waiter;                                                                         \
        operation;                                                                                 \
        rig_outcome(&waiter, result);                                                              \
    })
int rig_outcome(wsn_waiter *waiter, void *result);

#define EVERYTHING ((wsn_page_limit){ SIZE_MAX, SIZE_MAX })
#define KEYS(...) ((const wsn_key[]){ __VA_ARGS__, 0 })

/* These succeed or fail the test. Lists of keys end in 0, and may be NULL. */
wsn_key rig_add_queue(rig *r, const char *name, const char *partition);
void rig_remove(rig *r, wsn_key key, bool bury);
wsn_message *rig_message(const char *topic, const char *payload);
int rig_try_post(rig *r, const wsn_message *message, const wsn_key *recipients);
void rig_publish(rig *r, const char *topic, const char *payload, const wsn_key *recipients);

/* Publishes `count` messages, whose payloads are their numbers from `first` padded to `bytes`. */
void rig_publish_many(rig *r, int first, int count, size_t bytes, const wsn_key *recipients);

wsn_page *rig_read(rig *r, wsn_key queue, wsn_position after, wsn_page_limit limit);
wsn_position rig_position(rig *r, wsn_key queue, size_t index); /* of what waits, from 0 */
wsn_queue_state rig_describe(rig *r, wsn_key queue);            /* without `last_error` */
void rig_catch_up(rig *r);
int64_t rig_count_rows(rig *r); /* of messages, and of all that lists or holds them */
void rig_tidy(rig *r);
void rig_keep_no_history(rig *r);
int64_t rig_count_dead(rig *r, wsn_key queue);

/* Lists of payloads, with spaces between them. */
void rig_expect_page(const wsn_page *page, const char *expected);
void rig_expect_waiting(rig *r, wsn_key queue, const char *expected);
void rig_expect_current(rig *r, const char *topic, const char *expected);

/* As "payload:reason". */
void rig_expect_dead(rig *r, wsn_dead_selection selection, const char *expected);
