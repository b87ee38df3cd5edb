/* A connection to PostgreSQL. Statements are pipelined: only a query or a commit waits for the
 * server, so a group commit takes two round trips however many messages it has. */
#include <libpq-fe.h>
#include <poll.h>

#include "store/postgresql.h"

enum {
    SILENCE_MS = 15000, /* from a server whose machine still answers */
    MAX_VALUES = 16,
    MAX_UNANSWERED = 1024,
    MAX_UNANSWERED_BYTES = 8 << 20,

    OID_BYTEA = 17,
    OID_BIGINT = 20,
    OID_BIGINT_ARRAY = 1016,
};

typedef struct {
    wsn_db base;
    char *uri, *schema;
    bool is_patient;

    PGconn *conn;         /* NULL until the next statement, after a failure */
    GHashTable *prepared; /* the statements' names, by their text */
    size_t unanswered, unanswered_bytes;
    bool awaits_sync; /* a query or commit has been sent, and not read to its end */
    PGresult *row;
    bool in_transaction, writes, was_warned;
    char state[6]; /* the SQLSTATE of the failure, or "" */
} connection;

static bool fail(connection *c, const char *message)
{
    g_autofree char *cause = wsn_postgresql_sentence(message);
    wsn_db_fail(&c->base, "the database failed: %s", cause);
    return false;
}

static bool check(connection *c, int succeeded)
{
    return succeeded || fail(c, PQerrorMessage(c->conn));
}

static bool await_result(connection *c)
{
    for (int unsent; check(c, (unsent = PQflush(c->conn)) >= 0);) {
        if (!PQisBusy(c->conn))
            return true;
        struct pollfd fd = { PQsocket(c->conn), (short)(POLLIN | (unsent ? POLLOUT : 0)), 0 };
        if (poll(&fd, 1, c->is_patient ? -1 : SILENCE_MS) == 0)
            return fail(c, "it does not answer");
        if (!check(c, PQconsumeInput(c->conn)))
            break;
    }
    return false;
}

/* The next result, in `row`; NULL at the end of a statement's results, and on failure. */
static PGresult *receive(connection *c)
{
    g_clear_pointer(&c->row, PQclear);
    if (c->base.failed || !await_result(c))
        return NULL;
    c->row = PQgetResult(c->conn);
    if (!c->row) {
        check(c, PQstatus(c->conn) == CONNECTION_OK);
    } else if (PQresultStatus(c->row) == PGRES_FATAL_ERROR) {
        const char *state = PQresultErrorField(c->row, PG_DIAG_SQLSTATE);
        const char *message = PQresultErrorField(c->row, PG_DIAG_MESSAGE_PRIMARY);
        g_strlcpy(c->state, state ? state : "", sizeof c->state);
        fail(c, message ? message : PQresultErrorMessage(c->row));
        return NULL;
    }
    return c->row;
}

static void skip_results(connection *c)
{
    while (receive(c))
        ;
}

static void end_query(connection *c)
{
    while (c->awaits_sync && !c->base.failed) {
        if (receive(c) && PQresultStatus(c->row) == PGRES_PIPELINE_SYNC)
            c->awaits_sync = false;
    }
}

static void on_notice(void *context, const PGresult *notice)
{
    const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    ((connection *)context)->was_warned |= g_strcmp0(severity, "WARNING") == 0;
}

static bool connect_again(connection *c)
{
    if (wsn_postgresql_dial(c->uri, c->schema, c->is_patient, &c->conn, &c->base.error) != WSN_OK) {
        c->base.failed = true;
        return false;
    }
    PQsetNoticeReceiver(c->conn, on_notice, c);
    skip_results(c);
    return !c->base.failed && check(c, PQenterPipelineMode(c->conn));
}

static bool is_ready(connection *c)
{
    end_query(c);
    return !c->base.failed && (c->conn || connect_again(c));
}

static const char *prepare(connection *c, wsn_statement statement)
{
    static const Oid OIDS[] = { [WSN_VALUE_NUMBER] = OID_BIGINT,
                                [WSN_VALUE_BYTES] = OID_BYTEA,
                                [WSN_VALUE_LIST] = OID_BIGINT_ARRAY };
    char *name = g_hash_table_lookup(c->prepared, statement.sql);
    if (name)
        return name;
    name = g_strdup_printf("s%u", g_hash_table_size(c->prepared));
    g_hash_table_insert(c->prepared, (void *)statement.sql, name);
    Oid types[MAX_VALUES];
    for (size_t i = 0; i < statement.count; i++)
        types[i] = OIDS[statement.values[i].type];
    check(c, PQsendPrepare(c->conn, name, statement.sql, (int)statement.count, types));
    c->unanswered++;
    return name;
}

static void send_statement(connection *c, wsn_statement statement)
{
    g_assert(statement.count <= MAX_VALUES);
    if (!is_ready(c))
        return;
    const char *name = prepare(c, statement);
    const char *data[MAX_VALUES];
    int sizes[MAX_VALUES], is_binary[MAX_VALUES];
    uint64_t numbers[MAX_VALUES];
    char *lists[MAX_VALUES] = { 0 };
    for (size_t i = 0; i < statement.count; i++) {
        wsn_value value = statement.values[i];
        is_binary[i] = value.type != WSN_VALUE_LIST;
        if (value.type == WSN_VALUE_NUMBER) {
            numbers[i] = GUINT64_TO_BE((uint64_t)value.number);
            value = SQL_BYTES(&numbers[i], sizeof numbers[i]);
        } else if (value.type == WSN_VALUE_LIST) {
            value.data = lists[i] = wsn_value_format_list(value, "{}");
        }
        data[i] = value.data;
        sizes[i] = (int)value.size;
        c->unanswered_bytes += value.size;
    }
    if (!c->base.failed)
        check(c,
              PQsendQueryPrepared(c->conn, name, (int)statement.count, data, sizes, is_binary, 1));
    c->unanswered++;
    for (size_t i = 0; i < statement.count; i++)
        g_free(lists[i]);
}

/* Has the server answer all that was sent, and reads up to the results of the last statement. */
static void synchronise(connection *c)
{
    if (c->base.failed || !check(c, PQpipelineSync(c->conn)))
        return;
    for (; c->unanswered > 1; c->unanswered--)
        skip_results(c);
    c->unanswered = c->unanswered_bytes = 0;
    c->awaits_sync = true;
}

static void run(wsn_db *db, wsn_statement statement)
{
    connection *c = (connection *)db;
    send_statement(c, statement);
    if (c->unanswered >= MAX_UNANSWERED || c->unanswered_bytes >= MAX_UNANSWERED_BYTES)
        synchronise(c);
}

static void query(wsn_db *db, wsn_statement statement)
{
    connection *c = (connection *)db;
    send_statement(c, statement);
    synchronise(c);
    if (!db->failed && !PQsetSingleRowMode(c->conn))
        fail(c, "libpq will not read row by row");
}

/* Reading on to the end makes a statement outside a transaction durable. */
static bool next(wsn_db *db)
{
    connection *c = (connection *)db;
    if (c->awaits_sync && receive(c) && PQresultStatus(c->row) == PGRES_SINGLE_TUPLE)
        return true;
    end_query(c);
    return false;
}

static wsn_value column(wsn_db *db, int index, bool text G_GNUC_UNUSED)
{
    const PGresult *row = ((connection *)db)->row;
    const uint8_t *data = (const uint8_t *)PQgetvalue(row, 0, index);
    size_t size = (size_t)PQgetlength(row, 0, index);
    if (PQgetisnull(row, 0, index))
        return SQL_BYTES(NULL, 0);
    if (PQftype(row, index) == OID_BYTEA)
        return SQL_BYTES(data, size);
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | data[i];
    return SQL_NUMBER(number);
}

static void begin(wsn_db *db, bool writes)
{
    connection *c = (connection *)db;
    SQL_RUN(db, writes ? "BEGIN" : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    c->in_transaction = true;
    c->writes = writes;
}

static void commit(wsn_db *db)
{
    connection *c = (connection *)db;
    end_query(c);
    if (!c->in_transaction || db->failed)
        return;
    c->in_transaction = c->was_warned = false;
    SQL_QUERY(db, "COMMIT");
    end_query(c);

    /* A commit whose wait for the standby is cancelled succeeds, with only a warning. */
    if (c->was_warned && c->writes)
        fail(c, "it warned about a commit, which a standby may lack; see its log");

    /* Unless the server said no, and was still in a state to know. */
    db->is_in_doubt = db->failed && c->writes &&
                      (!*c->state || g_str_has_prefix(c->state, "57") ||
                       g_str_has_prefix(c->state, "08") || g_str_has_prefix(c->state, "58"));
    if (db->is_in_doubt)
        wsn_error_prefix(&db->error, "the last changes may or may not be stored: ");
}

/* Hanging up rolls back, whatever state the pipeline is in. */
static void rollback(wsn_db *db)
{
    connection *c = (connection *)db;
    g_clear_pointer(&c->row, PQclear);
    g_clear_pointer(&c->conn, PQfinish);
    g_hash_table_remove_all(c->prepared);
    c->unanswered = c->unanswered_bytes = 0;
    c->awaits_sync = c->in_transaction = false;
    *c->state = '\0';
}

static void define(wsn_db *db, const char *sql)
{
    connection *c = (connection *)db;
    g_autoptr(GString) text = g_string_new(sql);
    g_string_replace(text, "INTEGER", "bigint", 0);
    g_string_replace(text, "BLOB", "bytea", 0);
    g_string_replace(text, " WITHOUT ROWID", "", 0);
    g_auto(GStrv) statements = g_strsplit(text->str, ";", -1);
    for (char **statement = statements; *statement && is_ready(c); statement++) {
        check(c, PQsendQueryParams(c->conn, *statement, 0, NULL, NULL, NULL, NULL, 1));
        c->unanswered++;
    }
}

static bool has_table(wsn_db *db, const char *name)
{
    return SQL_ROW(db,
                   "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND "
                   "tablename = convert_from($1, 'UTF8')",
                   SQL_TEXT(name));
}

static void measure(wsn_db *db, wsn_store_usage *usage)
{
    *usage = (wsn_store_usage){ .free_bytes = -1 };
    if (SQL_ROW(db, "SELECT sum(pg_total_relation_size(c.oid))::bigint FROM pg_class c "
                    "JOIN pg_namespace n ON n.oid = relnamespace "
                    "WHERE relkind = 'r' AND nspname = current_schema()"))
        usage->used_bytes = wsn_db_number(db, 0);
}

static wsn_status open_another(const wsn_db *db, wsn_db **out, wsn_error *err)
{
    const connection *c = (const connection *)db;
    return wsn_postgresql_connect(c->uri, c->schema, true, out, err);
}

static void disconnect(wsn_db *db)
{
    connection *c = (connection *)db;
    rollback(db);
    g_hash_table_unref(c->prepared);
    g_free(c->uri);
    g_free(c->schema);
    g_free(c);
}

static const wsn_db_ops OPS = {
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .run = run,
    .query = query,
    .next = next,
    .column = column,
    .define = define,
    .has_table = has_table,
    .measure = measure,
    .open_another = open_another,
    .close = disconnect,
};

wsn_status wsn_postgresql_connect(const char *uri, const char *schema, bool is_patient,
                                  wsn_db **out, wsn_error *err)
{
    connection *c = g_new0(connection, 1);
    g_autoptr(wsn_db) db = &c->base;
    db->ops = &OPS;
    c->uri = g_strdup(uri);
    c->schema = g_strdup(schema);
    c->is_patient = is_patient;
    c->prepared = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!connect_again(c))
        return wsn_db_finish(db, err);
    *out = g_steal_pointer(&db);
    return WSN_OK;
}

bool wsn_postgresql_gave_up_waiting(const wsn_db *db)
{
    return db->failed && g_str_equal(((const connection *)db)->state, "55P03");
}

int wsn_postgresql_socket(const wsn_db *db)
{
    return PQsocket(((const connection *)db)->conn);
}

int64_t wsn_postgresql_take_hint(wsn_db *db, bool reads)
{
    connection *c = (connection *)db;
    if (c->conn && reads && !PQconsumeInput(c->conn)) {
        rollback(db);
        return INT64_MAX;
    }
    int64_t highest = 0;
    for (PGnotify *hint; (hint = PQnotifies(c->conn)); PQfreemem(hint))
        highest = MAX(highest, g_ascii_strtoll(hint->extra, NULL, 10));
    return highest;
}
