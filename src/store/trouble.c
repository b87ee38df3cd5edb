/* When publications are refused: after a failure, and near a full disk. */
#include "base/clock.h"
#include "store/core.h"

enum {
    RETRY_MS = 250,
    LOG_QUIET_MS = 30000, /* a store that fails again and again does not fill the log */
    MEASURE_EVERY_BYTES = 4 << 20,
};

static wsn_status fail_for_disk(wsn_error *err)
{
    return wsn_fail(err, WSN_STORE_UNAVAILABLE,
                    "the disk is nearly full (less than disk.min_free_bytes is free), so new "
                    "messages are refused while deliveries go on; try again later");
}

static void update_refusal(wsn_store *store)
{
    WSN_LOCK(&store->lock);
    if (store->is_broken)
        store->inbox.refusal = store->failure;
    else
        fail_for_disk(&store->inbox.refusal);
    store->is_refusing = store->is_broken || store->is_low_on_disk;
}

wsn_status wsn_store_check(const wsn_store *store, wsn_error *err)
{
    if (store->is_refusing) {
        WSN_LOCK((pthread_mutex_t *)&store->lock);
        return wsn_fail(err, WSN_STORE_UNAVAILABLE, "%s", store->inbox.refusal.text);
    }
    if (!wsn_store_holds_claims(store))
        return wsn_fail(err, WSN_STORE_UNAVAILABLE, "the database has not answered for a while");
    return WSN_OK;
}

void wsn_trouble_begins(wsn_store *store, const wsn_error *cause)
{
    int64_t now_ms = wsn_steady_ms();
    if (!store->is_broken && (!g_str_equal(cause->text, store->failure.text) ||
                              now_ms - store->failure_logged_ms >= LOG_QUIET_MS)) {
        wsn_log_write(&store->log, WSN_LOG_ERROR, "%s; changes are refused until it works again",
                      cause->text);
        store->failure_logged_ms = now_ms;
        store->owes_recovery_line = true;
    }
    store->is_broken = true;
    store->is_loaded = false;
    store->failure = *cause;
    store->retry_ms = now_ms + RETRY_MS;
    update_refusal(store);
}

void wsn_trouble_ends(wsn_store *store)
{
    if (!store->is_broken)
        return;
    if (store->owes_recovery_line)
        wsn_log_write(&store->log, WSN_LOG_INFO, "the store works again");
    store->is_broken = store->owes_recovery_line = false;
    update_refusal(store);
}

bool wsn_disk_is_tight(const wsn_store *store)
{
    return store->room_bytes < WSN_TIGHT_BYTES;
}

void wsn_disk_measure(wsn_store *store)
{
    wsn_store_usage usage = { .free_bytes = -1 };
    if (store->path && !store->db->failed)
        store->db->ops->measure(store->db, &usage);
    if (store->db->failed)
        return;
    store->unmeasured_bytes = 0;
    store->room_bytes = usage.free_bytes < 0 ? INT64_MAX
                                             : usage.free_bytes + usage.reusable_bytes -
                                                   store->limits.min_free_bytes;
    if (wsn_disk_is_tight(store) && store->marks.history_bytes > 0) {
        store->swept_ms = 0;
        store->chores |= 1U << WSN_CHORE_HISTORY;
    }

    bool is_low = store->room_bytes < 0;
    if (is_low == store->is_low_on_disk)
        return;
    store->is_low_on_disk = is_low;
    update_refusal(store);
    if (is_low)
        wsn_log_write(&store->log, WSN_LOG_ERROR,
                      "the disk of %s has less than disk.min_free_bytes free: publications are "
                      "refused and the history is given up, while deliveries go on",
                      store->path);
    else
        wsn_log_write(&store->log, WSN_LOG_INFO, "the disk has room again for publications");
}

wsn_status wsn_disk_admit(wsn_store *store, int64_t bytes, wsn_error *err)
{
    /* A row can take twice its size in pages, and as much again in the log. */
    if (store->unmeasured_bytes >= MIN(store->room_bytes / 4, MEASURE_EVERY_BYTES))
        wsn_disk_measure(store);
    if (store->is_low_on_disk)
        return fail_for_disk(err);
    store->unmeasured_bytes += bytes;
    return WSN_OK;
}
