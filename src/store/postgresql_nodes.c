/* A store that several nodes share.
 *
 * Every transaction that writes first locks the row of `state`, and catches up under that lock. So
 * writers take turns just as in SQLite, and positions commit in their order.
 *
 * A node's lease is its row in `nodes`, on the database's clock. Others delete that row once it has
 * run out, and take its queues in the same transaction. The node itself counts the lease from
 * before it asked, so it stops sending before that can happen. */
#include "base/clock.h"
#include "store/postgresql.h"
#include "store/postgresql_shares.h"
#include "store/schema.h"

enum {
    LEASE_MS = 5000,
    LEASE_MARGIN_MS = 500,
    RENEW_MS = 900,
    INSPECT_MS = 500,

    /* A node that could not renew for this long gives the others time to come back too. */
    ABSENCE_MS = 3500,
    RETURN_GRACE_MS = 1500,

    LOCK_ATTEMPTS = 10,
    MAX_NAME_BYTES = 63,
};

#define LEASE_END "clock_timestamp() + $1 * interval '1 millisecond'"

/* Cursors are updated in place, given room on their pages. Queue tables are vacuumed early, and
 * payloads are not worth the database's time to compress. */
static const char OWN_TABLES[] =
    "CREATE TABLE nodes (epoch bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name bytea, "
    "mode bigint, joined_ms bigint, expires timestamptz, pid integer) WITH (fillfactor = 20);"
    "CREATE TABLE claims (key bigint PRIMARY KEY, owner bigint, heir bigint, changed bigint, "
    "partition bigint, pin bytea);"
    "CREATE INDEX ON claims (changed);"
    "CREATE INDEX ON claims (partition, key);"
    "CREATE INDEX ON records (changed);"
    "ALTER TABLE queues SET (fillfactor = 40);"
    "ALTER TABLE holds SET (fillfactor = 50);"
    "ALTER TABLE state SET (vacuum_truncate = on, autovacuum_vacuum_scale_factor = 0);"
    "ALTER TABLE messages SET (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off, "
    "autovacuum_vacuum_cost_delay = 0, toast.vacuum_truncate = off, toast_tuple_target = 8160, "
    "toast.autovacuum_vacuum_scale_factor = 0.05, toast.autovacuum_vacuum_cost_delay = 0);"
    "ALTER TABLE messages ALTER payload SET STORAGE EXTERNAL";

/* Whatever the engine goes on to say about its queues no longer counts. The round fails, so that
 * the next loads the model afresh, under a new epoch. */
static void lose_lease(wsn_store *store, const char *why)
{
    wsn_sharing *sharing = store->sharing;
    sharing->epoch = 0;
    store->lease_ends_ms = 0;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->slots);
    for (wsn_slot *slot; g_hash_table_iter_next(&iter, NULL, (void **)&slot);) {
        slot->advanced = 0;
        if (slot->claim == WSN_CLAIMED) {
            slot->claim = WSN_RECALLED;
            store->feed.recalled(store->context, slot->key);
        }
    }
    wsn_cursors_saved(store);
    wsn_db_fail(store->db, "this node must join the cluster again: %s", why);
}

static const char LEASE_RAN_OUT[] = "its lease ran out, and other nodes have taken over its work";

/* Outside a transaction, so that it needs no lock. */
static void hold_lease(wsn_store *store)
{
    wsn_sharing *sharing = store->sharing;
    wsn_db *db = store->db;
    int64_t asked_ms = wsn_steady_ms(), epoch = 0;
    if (sharing->epoch)
        SQL_QUERY(db,
                  "UPDATE nodes SET expires = " LEASE_END ", pid = pg_backend_pid() "
                  "WHERE epoch = $2 RETURNING epoch",
                  SQL_NUMBER(LEASE_MS), SQL_NUMBER(sharing->epoch));
    else
        SQL_QUERY(db,
                  "INSERT INTO nodes VALUES (DEFAULT, $2, $3, $4, " LEASE_END
                  ", pg_backend_pid()) RETURNING epoch",
                  SQL_NUMBER(LEASE_MS), SQL_TEXT(store->node_name), SQL_NUMBER(sharing->mode),
                  SQL_NUMBER(wsn_wall_ms()));
    while (wsn_db_next(db))
        epoch = wsn_db_number(db, 0);
    if (db->failed)
        return;
    if (!epoch) {
        lose_lease(store, LEASE_RAN_OUT);
        return;
    }
    if (sharing->renewed_ms && wsn_steady_ms() - sharing->renewed_ms >= ABSENCE_MS)
        sharing->returned_ms = wsn_steady_ms();
    sharing->epoch = epoch;
    sharing->renewed_ms = asked_ms;
    store->lease_ends_ms = asked_ms + LEASE_MS - LEASE_MARGIN_MS;
}

/* A node that froze while it had the lock would hold up all the others. */
static void end_stalled_sessions(wsn_db *db)
{
    SQL_QUERY(db, "SELECT pg_terminate_backend(pid) FROM nodes JOIN pg_stat_activity USING (pid) "
                  "WHERE expires < clock_timestamp() AND backend_xid IS NOT NULL AND "
                  "usename = current_user AND pid <> pg_backend_pid() AND "
                  "application_name = current_setting('application_name')");
    while (wsn_db_next(db))
        ;
}

/* Begins a transaction that writes, and queries the marks. */
static bool lock_state(wsn_store *store)
{
    wsn_db *db = store->db;
    for (int attempt = 1;; attempt++) {
        wsn_db_begin(db, true);
        if (SQL_ROW(db, "SELECT " WSN_MARK_COLUMNS " FROM state FOR UPDATE"))
            return true;
        if (!wsn_postgresql_gave_up_waiting(db) || attempt == LOCK_ATTEMPTS)
            return false;
        wsn_db_rollback(db);
        end_stalled_sessions(db);
        hold_lease(store);
    }
}

static bool read_state(wsn_db *db)
{
    return SQL_ROW(db, "SELECT " WSN_MARK_COLUMNS " FROM state");
}

static void begin(wsn_store *store, wsn_access access)
{
    wsn_sharing *sharing = store->sharing;
    wsn_db *db = store->db;
    bool joins = !sharing->epoch;
    if (joins || wsn_steady_ms() - sharing->renewed_ms >= RENEW_MS)
        hold_lease(store);
    if (access == WSN_ONLY_CATCHES_UP && !joins &&
        (!read_state(db) || wsn_marks_of_row(db).head == store->marks.head))
        return;
    if (access != WSN_WRITES)
        wsn_db_begin(db, false);
    if (!(access == WSN_WRITES ? lock_state(store) : read_state(db)))
        return;

    wsn_marks marks = wsn_marks_of_row(db);
    wsn_position before = store->marks.head;
    sharing->round_head = marks.head;
    if (marks.head < before) {
        wsn_db_fail(db, "the database has lost commits");
        return;
    }
    wsn_load_news(store, &marks);
    if (marks.catalogue > before || joins)
        wsn_shares_load(store, before);
    if (!db->failed && !wsn_shares_find_member(sharing, sharing->epoch))
        lose_lease(store, LEASE_RAN_OUT);
}

static void conclude(wsn_store *store)
{
    const wsn_sharing *sharing = store->sharing;
    if (store->marks.head != sharing->round_head && sharing->members->len > 1)
        SQL_RUN(store->db, "SELECT pg_notify(current_schema(), $1::text)",
                SQL_NUMBER(store->marks.head));
}

/* After a fail-over to a replica that lagged, positions that this node has seen are free again. */
static void skip_lost_positions(wsn_store *store)
{
    wsn_db *db = store->db;
    wsn_position seen = store->told;
    if (!read_state(db) || wsn_marks_of_row(db).head >= seen)
        return;
    SQL_QUERY(db, "UPDATE state SET head = greatest(head, $1)", SQL_NUMBER(seen));
    wsn_db_next(db);
    wsn_log_write(&store->log, WSN_LOG_ERROR,
                  "the database has lost commits that it had confirmed, so acknowledged messages "
                  "may be gone: only a synchronous replica is safe to fail over to");
    lose_lease(store, "the database has gone back in time");
}

/* A node without a lease joins only afterwards, when it can work what it is given. */
static void load(wsn_store *store, bool is_first)
{
    wsn_sharing *sharing = store->sharing;
    skip_lost_positions(store);
    if (sharing->epoch)
        hold_lease(store);
    g_array_set_size(sharing->members, 0);
    wsn_db_begin(store->db, false);
    SQL_RUN(store->db, "SET LOCAL idle_in_transaction_session_timeout = 0");
    wsn_load_all(store, is_first);
    wsn_shares_load(store, 0);
    wsn_shares_count(store);
}

static bool owns(wsn_store *store, const wsn_slot *slot)
{
    const wsn_sharing *sharing = store->sharing;
    return sharing->epoch && slot->share.owner == sharing->epoch;
}

static bool works(wsn_store *store, const wsn_slot *slot)
{
    const wsn_sharing *sharing = store->sharing;
    return owns(store, slot) && slot->share.heir == sharing->epoch &&
           sharing->mode != WSN_NODE_SUSPENDED;
}

static void save_cursors(wsn_store *store, const GArray *queues, const GArray *cursors)
{
    const wsn_sharing *sharing = store->sharing;
    SQL_RUN(store->db,
            "UPDATE queues SET cursor = new.cursor FROM unnest($1, $2) AS new (key, cursor) "
            "WHERE queues.key = new.key AND queues.cursor < new.cursor AND "
            "(SELECT owner FROM claims WHERE claims.key = new.key) = $3",
            SQL_NUMBERS(queues), SQL_NUMBERS(cursors), SQL_NUMBER(sharing->epoch));
}

static void evict_expired(wsn_store *store)
{
    const wsn_sharing *sharing = store->sharing;
    wsn_db *db = store->db;
    SQL_QUERY(db,
              "DELETE FROM nodes WHERE expires < clock_timestamp() AND epoch <> $1 RETURNING name",
              SQL_NUMBER(sharing->epoch));
    while (wsn_db_next(db))
        wsn_log_write(&store->log, WSN_LOG_WARNING,
                      "the lease of the node %s has run out; the other nodes take over its work",
                      wsn_db_text(db, 0));
}

static bool share_out(wsn_store *store)
{
    wsn_sharing *sharing = store->sharing;
    int64_t now_ms = wsn_steady_ms();
    if (now_ms - sharing->inspected_ms >= INSPECT_MS) {
        sharing->inspected_ms = now_ms;
        if (now_ms - sharing->returned_ms >= RETURN_GRACE_MS)
            evict_expired(store);
        wsn_shares_load(store, store->marks.head);
    }
    if (sharing->needs_plan)
        wsn_shares_plan(store);
    wsn_shares_count(store);
    wsn_shares_hand_over(store);
    return false;
}

static bool wait_for_news(wsn_store *store, int timeout_ms)
{
    if (wsn_postgresql_take_hint(store->db, false) > store->marks.head)
        return true;
    return wsn_store_sleep(store, wsn_postgresql_socket(store->db), timeout_ms) &&
           wsn_postgresql_take_hint(store->db, true) > store->marks.head;
}

static void list(wsn_store *store, GArray *nodes)
{
    const wsn_sharing *sharing = store->sharing;
    wsn_db *db = store->db;
    SQL_QUERY(db, "SELECT epoch, name, mode, joined_ms, queues, partitions FROM nodes LEFT JOIN "
                  "(SELECT owner, count(*) AS queues, count(DISTINCT partition) AS partitions "
                  "FROM claims WHERE pin IS NULL GROUP BY owner) AS shares ON owner = epoch "
                  "ORDER BY name, epoch");
    while (wsn_db_next(db)) {
        wsn_node node = {
            .epoch = wsn_db_number(db, 0),
            .name = g_strdup(wsn_db_text(db, 1)),
            .mode = (wsn_node_mode)wsn_db_number(db, 2),
            .is_self = wsn_db_number(db, 0) == sharing->epoch,
            .joined_ms = wsn_db_number(db, 3),
            .queues = wsn_db_number(db, 4),
            .partitions = wsn_db_number(db, 5),
        };
        g_array_append_val(nodes, node);
    }
}

#define IS_MEANT "(name = $1 OR $1 IS NULL AND epoch = $2) IS TRUE"

static wsn_status set_mode(wsn_store *store, const char *node, wsn_node_mode mode, wsn_error *err)
{
    const wsn_sharing *sharing = store->sharing;
    wsn_db *db = store->db;
    wsn_value name = SQL_TEXT(node), self = SQL_NUMBER(sharing->epoch);
    if (!SQL_ROW(db, "SELECT 1 FROM nodes WHERE " IS_MEANT, name, self))
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                        "no node is called %s; `wsnctl cluster` lists them", node ? node : "so");
    if (mode == WSN_NODE_DRAINING &&
        !SQL_ROW(db, "SELECT 1 FROM nodes WHERE mode = $3 AND NOT " IS_MEANT, name, self,
                 SQL_NUMBER(WSN_NODE_ACTIVE)))
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "no other node is active to take over its work: start or resume one first");
    SQL_RUN(db, "UPDATE nodes SET mode = $3 WHERE " IS_MEANT, name, self, SQL_NUMBER(mode));
    wsn_shares_load(store, store->marks.head);
    wsn_shares_plan(store);
    return WSN_OK;
}

/* The others share out its queues as soon as they hear. If this fails, the lease runs out. */
static void leave(wsn_store *store)
{
    wsn_sharing *sharing = store->sharing;
    if (sharing->epoch && !store->is_broken) {
        wsn_db_begin(store->db, true);
        SQL_RUN(store->db, "UPDATE state SET head = head + 1, catalogue = head + 1");
        SQL_RUN(store->db, "DELETE FROM nodes WHERE epoch = $1", SQL_NUMBER(sharing->epoch));
        SQL_RUN(store->db, "SELECT pg_notify(current_schema(), head::text) FROM state");
        wsn_db_finish(store->db, NULL);
    }
    g_array_unref(sharing->members);
    g_hash_table_unref(sharing->outgoing);
    g_free(sharing);
}

static const wsn_sharing_ops OPS = {
    .begin = begin,
    .conclude = conclude,
    .load = load,
    .place = wsn_shares_place,
    .owns = owns,
    .works = works,
    .save_cursors = save_cursors,
    .share_out = share_out,
    .wait = wait_for_news,
    .list = list,
    .set_mode = set_mode,
    .rebalance = wsn_shares_plan,
    .leave = leave,
};

/* Of nodes that start together, one makes the schema while the others wait for the lock. */
static wsn_status prepare_schema(wsn_store *store, const char *schema, wsn_error *err)
{
    wsn_db *db = store->db;
    wsn_db_begin(db, true);
    SQL_RUN(db, "SET LOCAL lock_timeout = 0");
    SQL_RUN(db, "SELECT pg_advisory_xact_lock(hashtext(current_setting('search_path')))");
    if (!SQL_ROW(db, "SELECT 1 FROM pg_namespace WHERE nspname = convert_from($1, 'UTF8')",
                 SQL_TEXT(schema))) {
        g_autofree char *sql = g_strdup_printf("CREATE SCHEMA \"%s\"", schema);
        db->ops->define(db, sql);
    }
    bool is_new = !db->ops->has_table(db, "state");
    g_autofree char *name = g_strconcat("the schema ", schema, NULL);
    WSN_TRY(wsn_schema_prepare(db, name, &store->id, err));
    if (is_new)
        db->ops->define(db, OWN_TABLES);
    return wsn_db_finish(db, err);
}

wsn_status wsn_postgresql_open(wsn_store *store, wsn_error *err)
{
    g_autofree char *schema = g_strconcat("wsnd_", store->realm, NULL);
    if (strlen(schema) > MAX_NAME_BYTES || strpbrk(schema, "\";"))
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "%s cannot name a PostgreSQL schema: give the realm a short, plain name",
                        schema);
    WSN_TRY(wsn_postgresql_connect(store->location, schema, false, &store->db, err));
    WSN_TRY(prepare_schema(store, schema, err));

    wsn_sharing *sharing = store->sharing = g_new0(wsn_sharing, 1);
    sharing->members = g_array_new(FALSE, FALSE, sizeof(wsn_member));
    sharing->outgoing = g_hash_table_new(NULL, NULL);
    store->sharing_ops = &OPS;
    return WSN_OK;
}
