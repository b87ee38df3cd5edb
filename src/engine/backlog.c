#include "engine/backlog.h"

enum {
    MAX_WINDOW_BYTES = 4 << 20,
    MAX_SHARED_BYTES = 24 << 20, /* a message counts once for each window that it is in */
    PAGE_MESSAGES = 64,
    PAGE_BYTES = 64 * 1024,
    SPARE_PAGE_BYTES = 8 * 1024,
    ENTRY_OVERHEAD_BYTES = 200, /* so that tiny messages, too, fill a window */
    MAX_IDLE_ENTRIES = 256,
    MIN_SHARED_COPY_BYTES = SPARE_PAGE_BYTES,
    REQUESTS_BEHIND = 128,
};

static size_t weight_of(const wsn_message *message)
{
    return wsn_message_size(message) + ENTRY_OVERHEAD_BYTES;
}

wsn_backlog wsn_backlog_start(const wsn_queue_state *state, wsn_windows *windows)
{
    return (wsn_backlog){ .cursor = state->cursor,
                          .count = state->count,
                          .excused = state->count,
                          .bytes = state->bytes,
                          .windows = windows,
                          .is_whole = state->count == 0 };
}

bool wsn_backlog_is_falling_behind(const wsn_backlog *backlog, size_t batch)
{
    return backlog->count - backlog->excused > (int64_t)(REQUESTS_BEHIND * batch);
}

size_t wsn_backlog_held(const wsn_backlog *backlog)
{
    return backlog->window ? backlog->window->len - backlog->spent : 0;
}

const wsn_entry *wsn_backlog_at(const wsn_backlog *backlog, size_t index)
{
    return &g_array_index(backlog->window, wsn_entry, backlog->spent + index);
}

typedef struct {
    wsn_position position;
    wsn_message *message; /* the windows have the references */
    size_t window_count;
} copy;

/* Each read makes a copy, and a thousand failing queues may all be stuck at one large message. */
static void share_copy(wsn_windows *windows, wsn_entry *entry)
{
    if (!windows->copies)
        windows->copies = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    copy *shared = g_hash_table_lookup(windows->copies, &entry->position);
    if (shared) {
        wsn_message_unref(entry->message);
        entry->message = wsn_message_ref(shared->message);
        shared->window_count++;
    } else {
        g_hash_table_add(windows->copies,
                         g_memdup2(&(copy){ entry->position, entry->message, 1 }, sizeof(copy)));
    }
}

static void unshare_copy(wsn_windows *windows, wsn_position position)
{
    copy *shared = g_hash_table_lookup(windows->copies, &position);
    if (--shared->window_count == 0)
        g_hash_table_remove(windows->copies, &position);
    if (g_hash_table_size(windows->copies) == 0)
        g_clear_pointer(&windows->copies, g_hash_table_unref);
}

static void hold(wsn_backlog *backlog, wsn_entry entry)
{
    if (weight_of(entry.message) >= MIN_SHARED_COPY_BYTES)
        share_copy(backlog->windows, &entry);
    if (!backlog->window)
        backlog->window = g_array_new(FALSE, FALSE, sizeof(wsn_entry));
    g_array_append_val(backlog->window, entry);
    backlog->window_bytes += weight_of(entry.message);
    backlog->windows->bytes += weight_of(entry.message);
}

static void let_go(wsn_backlog *backlog, const wsn_entry *entry)
{
    wsn_message *message = entry->message;
    if (weight_of(message) >= MIN_SHARED_COPY_BYTES)
        unshare_copy(backlog->windows, entry->position);
    backlog->window_bytes -= weight_of(message);
    backlog->windows->bytes -= weight_of(message);
    wsn_message_unref(message);
}

static bool has_room(const wsn_backlog *backlog)
{
    return wsn_backlog_held(backlog) == 0 ||
           (backlog->window_bytes < MAX_WINDOW_BYTES && backlog->windows->bytes < MAX_SHARED_BYTES);
}

void wsn_backlog_adopt(wsn_backlog *backlog, wsn_entry entry, bool is_wanted_soon)
{
    backlog->count++;
    if (!is_wanted_soon)
        backlog->excused = backlog->count;
    backlog->bytes += (int64_t)wsn_message_size(entry.message);
    backlog->is_whole = backlog->is_whole && is_wanted_soon && has_room(backlog);
    if (backlog->is_whole)
        hold(backlog, entry);
    else
        wsn_message_unref(entry.message);
}

void wsn_backlog_pop(wsn_backlog *backlog)
{
    const wsn_entry *first = wsn_backlog_at(backlog, 0);
    backlog->cursor = first->position;
    backlog->count--;
    backlog->excused = MIN(backlog->excused, backlog->count);
    backlog->bytes -= (int64_t)wsn_message_size(first->message);
    let_go(backlog, first);

    if (++backlog->spent * 2 < backlog->window->len)
        return;
    bool is_oversized = backlog->spent > MAX_IDLE_ENTRIES;
    g_array_remove_range(backlog->window, 0, backlog->spent);
    backlog->spent = 0;
    if (is_oversized) {
        g_autoptr(GArray) large = backlog->window;
        backlog->window = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(wsn_entry)),
                                              large->data, large->len);
    }
}

void wsn_backlog_trim(wsn_backlog *backlog, size_t kept)
{
    for (size_t i = wsn_backlog_held(backlog); i > kept; i--) {
        let_go(backlog, wsn_backlog_at(backlog, i - 1));
        g_array_set_size(backlog->window, backlog->window->len - 1);
        backlog->is_whole = false;
    }
    if (backlog->window && wsn_backlog_held(backlog) == 0) {
        g_array_unref(g_steal_pointer(&backlog->window));
        backlog->spent = 0;
    }
}

void wsn_backlog_clear(wsn_backlog *backlog)
{
    wsn_backlog_give_page(backlog, NULL);
    wsn_backlog_trim(backlog, 0);
}

static wsn_position end_of(const wsn_backlog *backlog)
{
    size_t held = wsn_backlog_held(backlog);
    return held ? wsn_backlog_at(backlog, held - 1)->position : backlog->cursor;
}

bool wsn_backlog_ask_page(wsn_backlog *backlog, size_t batch, wsn_position *after,
                          wsn_page_limit *limit)
{
    if (backlog->is_whole || backlog->asked_bytes)
        return false;
    bool is_tight = backlog->windows->bytes >= MAX_SHARED_BYTES;
    *limit = (wsn_page_limit){ MAX(PAGE_MESSAGES, 2 * batch), is_tight    ? SPARE_PAGE_BYTES
                                                              : batch > 1 ? WSN_MAX_BATCH_BYTES
                                                                          : PAGE_BYTES };
    if (wsn_backlog_held(backlog) > limit->count / 2 || backlog->window_bytes > limit->bytes / 2)
        return false;
    *after = backlog->asked_after = end_of(backlog);
    backlog->asked_bytes = limit->bytes;
    backlog->windows->bytes += limit->bytes;
    return true;
}

/* A forward that was in doubt, or abandoned, may have moved the store's cursor past ours. */
static void count_window(wsn_backlog *backlog)
{
    size_t held = wsn_backlog_held(backlog);
    backlog->count = (int64_t)held;
    backlog->bytes = (int64_t)(backlog->window_bytes - held * ENTRY_OVERHEAD_BYTES);
    backlog->excused = MIN(backlog->excused, backlog->count);
}

void wsn_backlog_give_page(wsn_backlog *backlog, const wsn_page *page)
{
    backlog->windows->bytes -= backlog->asked_bytes;
    backlog->asked_bytes = 0;
    /* If the window was trimmed meanwhile, the page would leave a gap. */
    if (!page || backlog->asked_after != end_of(backlog))
        return;
    for (size_t i = 0; i < page->count; i++) {
        wsn_entry entry = page->entries[i];
        entry.message = wsn_message_ref(entry.message);
        hold(backlog, entry);
    }
    backlog->is_whole = page->is_last;
    if (backlog->is_whole)
        count_window(backlog);
}
