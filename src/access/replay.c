#include "access/replay.h"

#include "base/clock.h"
#include "base/lock.h"

enum {
    SPAN_MS = 10000, /* tokens made within one span are forgotten together */
};

struct wsn_replay {
    int64_t window_ms;
    size_t capacity;

    pthread_mutex_t lock;
    GTree *spans; /* its number since 1970 -> the set of fingerprints */
    size_t count;
    size_t first_whole_span; /* earlier ones were forgotten before their time */
};

static gint compare_spans(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    return (GPOINTER_TO_SIZE(a) > GPOINTER_TO_SIZE(b)) -
           (GPOINTER_TO_SIZE(a) < GPOINTER_TO_SIZE(b));
}

wsn_replay *wsn_replay_new(int64_t window_ms, size_t capacity)
{
    wsn_replay *replay = g_new0(wsn_replay, 1);
    replay->window_ms = window_ms;
    replay->capacity = capacity;
    pthread_mutex_init(&replay->lock, NULL);
    replay->spans = g_tree_new_full(compare_spans, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return replay;
}

void wsn_replay_free(wsn_replay *replay)
{
    g_tree_unref(replay->spans);
    pthread_mutex_destroy(&replay->lock);
    g_free(replay);
}

wsn_status wsn_replay_check_time(const wsn_replay *replay, int64_t created_ms, int64_t now_ms,
                                 wsn_error *err)
{
    if (ABS(created_ms - now_ms) <= replay->window_ms)
        return WSN_OK;
    return wsn_fail(err, WSN_UNAUTHENTICATED,
                    "The UsernameToken was created at %s, but the broker's time is %s; check your "
                    "clock, or raise auth.replay_window.",
                    wsn_time_format(created_ms).text, wsn_time_format(now_ms).text);
}

static size_t span_of(int64_t time_ms)
{
    return (size_t)(MAX(time_ms, 0) / SPAN_MS);
}

static void forget_old_locked(wsn_replay *replay, int64_t now_ms)
{
    /* One span of grace, for a token that was checked a moment ago. */
    size_t first_needed = span_of(now_ms - replay->window_ms - SPAN_MS);
    for (GTreeNode *oldest; (oldest = g_tree_node_first(replay->spans));) {
        size_t span = GPOINTER_TO_SIZE(g_tree_node_key(oldest));
        if (span >= first_needed && replay->count < replay->capacity)
            return;
        if (span >= first_needed)
            replay->first_whole_span = span + 1;
        replay->count -= g_hash_table_size(g_tree_node_value(oldest));
        g_tree_remove(replay->spans, GSIZE_TO_POINTER(span));
    }
}

static bool remember_locked(wsn_replay *replay, size_t span, uint64_t fingerprint)
{
    GHashTable *seen = g_tree_lookup(replay->spans, GSIZE_TO_POINTER(span));
    if (!seen) {
        seen = g_hash_table_new(NULL, NULL);
        g_tree_insert(replay->spans, GSIZE_TO_POINTER(span), seen);
    }
    bool is_new = g_hash_table_add(seen, GSIZE_TO_POINTER(fingerprint));
    replay->count += is_new;
    return is_new;
}

wsn_status wsn_replay_use(wsn_replay *replay, uint64_t fingerprint, int64_t created_ms,
                          int64_t now_ms, wsn_error *err)
{
    WSN_LOCK(&replay->lock);
    forget_old_locked(replay, now_ms);
    if (span_of(created_ms) < replay->first_whole_span)
        return wsn_fail(err, WSN_UNAUTHENTICATED,
                        "The UsernameToken is older than the broker can remember under this load; "
                        "send a new one, and check your clock.");
    if (!remember_locked(replay, span_of(created_ms), fingerprint))
        return wsn_fail(err, WSN_UNAUTHENTICATED,
                        "The UsernameToken has been used before; each request needs a new Nonce.");
    return WSN_OK;
}
