#include "engine/backlog.h"

enum {
    MAX_WINDOW_BYTES = 4 << 20,
    MAX_SHARED_BYTES = 24 << 20, /* a message counts once for each window that it is in */
    PAGE_MESSAGES = 64,
    PAGE_BYTES = 64 * 1024,
    SPARE_PAGE_BYTES = 8 * 1024,
    ENTRY_OVERHEAD_BYTES = 200, /* so that tiny messages, too, fill a window */
    MAX_IDLE_ENTRIES = 256,
    REQUESTS_BEHIND = 128,
};

static size_t weight_of(const wsn_message *message)
{
    return wsn_message_size(message) + ENTRY_OVERHEAD_BYTES;
}

wsn_backlog wsn_backlog_start(const wsn_queue_state *state, size_t *shared_bytes)
{
    return (wsn_backlog){ .cursor = state->cursor,
                          .count = state->count,
                          .excused = state->count,
                          .bytes = state->bytes,
                          .shared_bytes = shared_bytes,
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

static void hold(wsn_backlog *backlog, wsn_entry entry)
{
    if (!backlog->window)
        backlog->window = g_array_new(FALSE, FALSE, sizeof(wsn_entry));
    g_array_append_val(backlog->window, entry);
    backlog->window_bytes += weight_of(entry.message);
    *backlog->shared_bytes += weight_of(entry.message);
}

static void let_go(wsn_backlog *backlog, wsn_message *message)
{
    backlog->window_bytes -= weight_of(message);
    *backlog->shared_bytes -= weight_of(message);
    wsn_message_unref(message);
}

static bool has_room(const wsn_backlog *backlog)
{
    return wsn_backlog_held(backlog) == 0 ||
           (backlog->window_bytes < MAX_WINDOW_BYTES && *backlog->shared_bytes < MAX_SHARED_BYTES);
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
    let_go(backlog, first->message);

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
        let_go(backlog, wsn_backlog_at(backlog, i - 1)->message);
        g_array_set_size(backlog->window, backlog->window->len - 1);
        backlog->is_whole = false;
    }
    if (backlog->window && wsn_backlog_held(backlog) == 0) {
        g_array_unref(g_steal_pointer(&backlog->window));
        backlog->spent = 0;
    }
}

bool wsn_backlog_wants_page(const wsn_backlog *backlog, size_t batch, wsn_page_limit *limit)
{
    if (backlog->is_whole)
        return false;
    bool is_tight = *backlog->shared_bytes >= MAX_SHARED_BYTES;
    *limit = (wsn_page_limit){ MAX(PAGE_MESSAGES, 2 * batch), is_tight    ? SPARE_PAGE_BYTES
                                                              : batch > 1 ? WSN_MAX_BATCH_BYTES
                                                                          : PAGE_BYTES };
    return wsn_backlog_held(backlog) <= limit->count / 2 &&
           backlog->window_bytes <= limit->bytes / 2;
}

wsn_position wsn_backlog_end(const wsn_backlog *backlog)
{
    size_t held = wsn_backlog_held(backlog);
    return held ? wsn_backlog_at(backlog, held - 1)->position : backlog->cursor;
}

void wsn_backlog_add_page(wsn_backlog *backlog, const wsn_page *page)
{
    for (size_t i = 0; i < page->count; i++) {
        wsn_entry entry = page->entries[i];
        entry.message = wsn_message_ref(entry.message);
        hold(backlog, entry);
    }
    backlog->is_whole = page->is_last;
}
