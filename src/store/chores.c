/* The work that nobody waits for, done in slices between and within commits. */
#include "base/clock.h"
#include "store/core.h"

enum {
    TICK_MS = 1000,
    DEAD_EXPIRY_MS = 60000, /* at most, since each is a line in the log */
    REMOVAL_KEPT_MS = 600000,
    LEFTOVERS_PER_STEP = 256,
};

/* It gains an eighth on a wall clock that has jumped ahead, which also mends a wrong one. */
static void wind_slow_clock(wsn_store *store, int64_t elapsed_ms)
{
    store->slow_clock_ms += elapsed_ms;
    store->slow_clock_ms += CLAMP(wsn_wall_ms() - store->slow_clock_ms, 0, elapsed_ms / 8);
}

int64_t wsn_retention_now_ms(const wsn_store *store)
{
    int64_t wall_ms = wsn_wall_ms();
    int64_t slow_ms = store->slow_clock_ms + wsn_steady_ms() - store->wound_ms;
    return MIN(wall_ms, slow_ms + TICK_MS);
}

static void delete_messages(wsn_db *db, wsn_position first, wsn_position last)
{
    if (first <= last)
        SQL_RUN(db, "DELETE FROM messages WHERE position BETWEEN $1 AND $2", SQL_NUMBER(first),
                SQL_NUMBER(last));
}

/* Lists the oldest messages that must leave the history, and returns how far that takes it. */
static wsn_position list_expiring(wsn_store *store, GArray *positions)
{
    wsn_db *db = store->db;
    wsn_marks *marks = &store->marks;
    int64_t oldest_ms = wsn_retention_now_ms(store) - store->limits.history_max_age_ms;
    int64_t max_bytes = wsn_disk_is_tight(store) ? 0 : store->limits.history_max_bytes;
    int64_t bytes_before = marks->history_bytes;
    SQL_QUERY(db,
              "SELECT position, size, time_ms FROM messages WHERE position > $1 AND "
              "position <= $2 ORDER BY position LIMIT $3",
              SQL_NUMBER(marks->expired), SQL_NUMBER(marks->swept), SQL_NUMBER(WSN_SEGMENT));
    while (wsn_db_next(db)) {
        wsn_position position = wsn_db_number(db, 0);
        if (marks->history_bytes <= max_bytes && wsn_db_number(db, 2) > oldest_ms)
            return position - 1;
        marks->history_bytes -= wsn_db_number(db, 1);
        g_array_append_val(positions, position);
        if (positions->len == WSN_SEGMENT || bytes_before - marks->history_bytes >= WSN_SLICE_BYTES)
            return position;
    }
    return marks->swept;
}

static bool expire_history(wsn_store *store)
{
    wsn_db *db = store->db;
    wsn_position before = store->marks.expired;
    if (before == store->marks.swept)
        return false;
    g_autoptr(GArray) positions = wsn_numbers_new();
    wsn_position through = store->marks.expired = list_expiring(store, positions);
    if (positions->len == 0)
        return false;

    wsn_position unheld = before + 1;
    for (size_t i = 0; i < positions->len; i++) {
        wsn_position position = WSN_NUMBERS(positions)[i];
        if (wsn_holds_has(store, position)) {
            delete_messages(db, unheld, position - 1);
            unheld = position + 1;
        }
    }
    delete_messages(db, unheld, through);
    SQL_RUN(db,
            "DELETE FROM purged WHERE segment >= $1 AND segment < $2 AND NOT EXISTS "
            "(SELECT 1 FROM holds WHERE holds.segment = purged.segment)",
            SQL_NUMBER(before / WSN_SEGMENT - 1), SQL_NUMBER((through + 1) / WSN_SEGMENT));
    if (wsn_disk_is_tight(store))
        wsn_disk_measure(store);
    return true;
}

/* A removed record goes once its backlog has, and the history holds nothing that was for it. */
static bool delete_old_removals(wsn_store *store)
{
    wsn_db *db = store->db;
    g_autoptr(GArray) keys = wsn_numbers_new();
    SQL_QUERY(
        db,
        "SELECT r.key, changed, coalesce(first_chunk, 0) FROM records r LEFT JOIN queues q ON "
        "q.key = r.key WHERE removed_ms > 0 AND removed_ms < $1 ORDER BY removed_ms LIMIT $2",
        SQL_NUMBER(wsn_retention_now_ms(store) - REMOVAL_KEPT_MS), SQL_NUMBER(LEFTOVERS_PER_STEP));
    while (wsn_db_next(db)) {
        wsn_key key = wsn_db_number(db, 0);
        if (wsn_db_number(db, 1) <= store->marks.expired && wsn_db_number(db, 2) == 0)
            g_array_append_val(keys, key);
    }
    if (keys->len == 0)
        return false;
    SQL_RUN(db, "DELETE FROM records WHERE key = ANY($1)", SQL_NUMBERS(keys));
    SQL_RUN(db, "DELETE FROM queues WHERE key = ANY($1)", SQL_NUMBERS(keys));
    return true;
}

static bool delete_old_origins(wsn_store *store)
{
    return SQL_ROW(store->db,
                   "DELETE FROM origins WHERE origin IN "
                   "(SELECT origin FROM origins WHERE time_ms < $1 LIMIT $2) RETURNING 1",
                   SQL_NUMBER(wsn_retention_now_ms(store) - store->limits.duplicate_window_ms),
                   SQL_NUMBER(LEFTOVERS_PER_STEP));
}

static bool delete_leftovers(wsn_store *store)
{
    return delete_old_removals(store) || delete_old_origins(store);
}

static bool share_out(wsn_store *store)
{
    return store->sharing_ops->share_out(store);
}

static bool measure_disk(wsn_store *store)
{
    wsn_disk_measure(store);
    return false;
}

/* Each does one slice, and returns whether more may remain. */
static bool (*const CHORES[WSN_CHORES])(wsn_store *store) = {
    [WSN_CHORE_SHARE_OUT] = share_out,        [WSN_CHORE_DISK] = measure_disk,
    [WSN_CHORE_SWEEP] = wsn_sweep_step,       [WSN_CHORE_TRIM] = wsn_trim_step,
    [WSN_CHORE_HISTORY] = expire_history,     [WSN_CHORE_DEAD] = wsn_dead_expire_step,
    [WSN_CHORE_LEFTOVERS] = delete_leftovers,
};

static void tick(wsn_store *store, int64_t now_ms)
{
    wind_slow_clock(store, now_ms - store->wound_ms);
    store->wound_ms = now_ms;
    store->tick_ms = now_ms + TICK_MS;
    store->chores |= ((1U << WSN_CHORES) - 1) & ~(1U << WSN_CHORE_SWEEP | 1U << WSN_CHORE_DEAD);
    if (now_ms - store->dead_expired_ms >=
        MIN(store->limits.dead_letter_max_age_ms / 10, DEAD_EXPIRY_MS)) {
        store->dead_expired_ms = now_ms;
        store->chores |= 1U << WSN_CHORE_DEAD;
    }
}

int64_t wsn_chores_plan(wsn_store *store, int64_t now_ms)
{
    if (now_ms >= store->tick_ms)
        tick(store, now_ms);
    int64_t sweep_ms = wsn_sweep_plan(store, now_ms);
    if (sweep_ms <= now_ms)
        store->chores |= 1U << WSN_CHORE_SWEEP;
    return store->chores ? now_ms : MIN(store->tick_ms, sweep_ms);
}

void wsn_chores_run(wsn_store *store, int64_t budget_us)
{
    int64_t end_us = g_get_monotonic_time() + budget_us;
    while (store->chores && !store->db->failed) {
        unsigned chore = store->last_chore = (store->last_chore + 1) % WSN_CHORES;
        if (!(store->chores & 1U << chore))
            continue;
        store->chores &= ~(1U << chore);
        if (CHORES[chore](store))
            store->chores |= 1U << chore;
        if (g_get_monotonic_time() >= end_us)
            break;
    }

    /* The tail is in memory, so appends must not outrun the sweeper. */
    if (wsn_sweep_is_far_behind(store)) {
        wsn_sweep_hurry(store);
        while (wsn_sweep_step(store) && !store->db->failed)
            ;
    }
}

typedef struct {
    wsn_position head;
    unsigned chore;
} tidying;

/* Each chore in turn, to its end. */
static wsn_status tidy_slice(wsn_store *store, void *context, wsn_error *err G_GNUC_UNUSED)
{
    tidying *tidy = context;
    if (tidy->head < 0)
        tidy->head = store->marks.head;
    if (store->marks.swept < tidy->head) {
        wsn_sweep_hurry(store);
        wsn_sweep_step(store);
        store->trimmed = 0;
    } else if (!CHORES[tidy->chore](store)) {
        tidy->chore++;
        store->trimmed = 0;
    }
    return WSN_OK;
}

wsn_status wsn_archive_tidy(wsn_store *store, wsn_error *err)
{
    tidying tidy = { .head = -1 };
    while (tidy.chore < WSN_CHORES)
        WSN_TRY(wsn_store_call(store, true, tidy_slice, &tidy, err));
    return WSN_OK;
}
