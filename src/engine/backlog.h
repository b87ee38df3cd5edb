/* backlog.h: what waits in one queue. The store has all of it; memory has a window onto its
 * front, so that a consumer that keeps up costs no reads and one that does not costs no memory. */
#pragma once

#include "store/store.h"

/* What the windows of one loop have in common. All zeros at first, and again once all are empty. */
typedef struct {
    size_t bytes;       /* that they hold, or have asked the store for */
    GHashTable *copies; /* one of each large message, by position */
} wsn_windows;

typedef struct {
    wsn_position cursor;
    int64_t count, bytes; /* of all that waits */
    int64_t excused;      /* of `count`: what is left from before its consumer was ready */

    GArray *window; /* wsn_entry, of which the first `spent` are gone; or NULL */
    guint spent;
    size_t window_bytes, asked_bytes;
    wsn_position asked_after;
    wsn_windows *windows;
    bool is_whole; /* the window holds all that waits */
} wsn_backlog;

wsn_backlog wsn_backlog_start(const wsn_queue_state *state, wsn_windows *windows);
void wsn_backlog_clear(wsn_backlog *backlog);

/* Counts a new entry. If `is_wanted_soon`, and there is room, it stays in the window. */
void wsn_backlog_adopt(wsn_backlog *backlog, wsn_entry entry, bool is_wanted_soon);

/* Whether more has piled up than a few requests of `batch` messages would take away, while its
 * consumer was taking them. Working off an old backlog is not falling behind. */
bool wsn_backlog_is_falling_behind(const wsn_backlog *backlog, size_t batch);

/* The window. */
size_t wsn_backlog_held(const wsn_backlog *backlog);
const wsn_entry *wsn_backlog_at(const wsn_backlog *backlog, size_t index);

/* Moves the cursor past the first entry of the window. */
void wsn_backlog_pop(wsn_backlog *backlog);

/* Frees the window, but for its first `kept` entries. */
void wsn_backlog_trim(wsn_backlog *backlog, size_t kept);

/* Whether it is time to read ahead for batches of `batch` messages. If so, it sets room aside for a
 * page within `limit` that follows `after`, and wants no other until it has been given that. */
bool wsn_backlog_ask_page(wsn_backlog *backlog, size_t batch, wsn_position *after,
                          wsn_page_limit *limit);

/* `page` is NULL if it could not be read. */
void wsn_backlog_give_page(wsn_backlog *backlog, const wsn_page *page);

/* A request holds no more than this, unless one message is larger. */
enum {
    WSN_MAX_BATCH_BYTES = 256 * 1024
};
