/* A connection to SQLite. */
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/db.h"

/* Debian turns secure_delete on, which would write every deleted message once more. */
static const char SETUP[] = "PRAGMA busy_timeout = 1000;"
                            "PRAGMA page_size = 8192;"
                            "PRAGMA journal_mode = WAL;"
                            "PRAGMA synchronous = FULL;"
                            "PRAGMA secure_delete = OFF;"
                            "PRAGMA temp_store = MEMORY;"
                            "PRAGMA cache_size = -2048;"
                            "PRAGMA wal_autocheckpoint = 512;"
                            "PRAGMA journal_size_limit = 33554432;";

typedef struct {
    wsn_db base;
    sqlite3 *handle;
    char *path; /* NULL in memory */
    GHashTable *statements;
    sqlite3_stmt *current;
    bool doubts_log; /* an earlier process left it, and it may not be on the disk */
} connection;

static bool succeeded(connection *c, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    int cause = (code & 0xff) == SQLITE_IOERR ? sqlite3_system_errno(c->handle) : 0;
    wsn_db_fail(&c->base, "the store failed: %s%s%s", sqlite3_errmsg(c->handle), cause ? ": " : "",
                cause ? g_strerror(cause) : "");
    return false;
}

static char *translate(const char *sql)
{
    static const char ANY[] = "= ANY($";
    GString *text = g_string_new(NULL);
    while (*sql) {
        if (g_str_has_prefix(sql, ANY)) {
            sql += strlen(ANY);
            g_string_append_printf(text, "IN (SELECT value FROM json_each(?%c)", *sql);
        } else {
            g_string_append_c(text, *sql == '$' ? '?' : *sql);
        }
        sql += *sql != '\0';
    }
    return g_string_free(text, FALSE);
}

static sqlite3_stmt *prepare(connection *c, const char *sql)
{
    sqlite3_stmt *prepared = g_hash_table_lookup(c->statements, sql);
    if (prepared)
        return prepared;
    g_autofree char *text = translate(sql);
    int code = sqlite3_prepare_v3(c->handle, text, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL);
    if (succeeded(c, code))
        g_hash_table_insert(c->statements, (void *)sql, prepared);
    return prepared;
}

static int bind(sqlite3_stmt *prepared, int index, wsn_value value)
{
    if (value.type == WSN_VALUE_NUMBER)
        return sqlite3_bind_int64(prepared, index, value.number);
    if (value.type == WSN_VALUE_BYTES)
        return sqlite3_bind_blob64(prepared, index, value.data, value.size, SQLITE_STATIC);
    return sqlite3_bind_text(prepared, index, wsn_value_format_list(value, "[]"), -1, g_free);
}

static void end_query(connection *c)
{
    if (c->current)
        sqlite3_reset(g_steal_pointer(&c->current));
}

static void query(wsn_db *db, wsn_statement statement)
{
    connection *c = (connection *)db;
    end_query(c);
    c->current = prepare(c, statement.sql);
    for (size_t i = 0; i < statement.count && !db->failed; i++)
        succeeded(c, bind(c->current, (int)i + 1, statement.values[i]));
}

static bool next(wsn_db *db)
{
    connection *c = (connection *)db;
    if (!c->current)
        return false;
    int code = sqlite3_step(c->current);
    if (code == SQLITE_ROW)
        return true;
    succeeded(c, code);
    end_query(c);
    return false;
}

static void run(wsn_db *db, wsn_statement statement)
{
    query(db, statement);
    wsn_db_next(db);
}

static wsn_value column(wsn_db *db, int index, bool text)
{
    sqlite3_stmt *row = ((connection *)db)->current;
    int type = sqlite3_column_type(row, index);
    if (type == SQLITE_INTEGER)
        return SQL_NUMBER(sqlite3_column_int64(row, index));
    if (type == SQLITE_NULL)
        return SQL_BYTES(NULL, 0);
    const void *data = text ? sqlite3_column_text(row, index) : sqlite3_column_blob(row, index);
    return SQL_BYTES(data ? data : "", (size_t)sqlite3_column_bytes(row, index));
}

static bool rewrite_file(int fd)
{
    char block[16384];
    ssize_t count;
    for (off_t offset = 0; (count = pread(fd, block, sizeof block, offset)) > 0; offset += count) {
        if (pwrite(fd, block, (size_t)count, offset) != count)
            return false;
    }
    return count == 0 && fdatasync(fd) == 0;
}

static void doubt_log(connection *c, bool doubts)
{
    c->doubts_log = doubts;
    sqlite3_db_config(c->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, doubts, NULL);
}

/* After a failed sync Linux keeps the pages readable, but never writes them. If the process then
 * died, recovery has accepted such a part of the log, and a power cut would take with it all that
 * is committed behind it. Writing the log over itself closes the gap, and needs no space. */
static void secure_log(connection *c)
{
    int fd = open(sqlite3_filename_wal(sqlite3_db_filename(c->handle, "main")), O_RDWR | O_CLOEXEC);
    if (fd >= 0 && rewrite_file(fd))
        doubt_log(c, false);
    else
        wsn_db_fail(&c->base, "the store failed: cannot sync its log: %s", g_strerror(errno));
    if (fd >= 0)
        close(fd);
}

/* This is the only connection that writes, so it need not reserve the right. */
static void begin(wsn_db *db, bool writes)
{
    connection *c = (connection *)db;
    if (writes && c->doubts_log)
        secure_log(c);
    SQL_RUN(db, "BEGIN");
}

/* If only the sync failed, the log has the commit, and a crash could bring it back. */
static void commit(wsn_db *db)
{
    SQL_RUN(db, "COMMIT");
    db->is_in_doubt =
        db->failed && sqlite3_extended_errcode(((connection *)db)->handle) == SQLITE_IOERR_FSYNC;
}

static void rollback(wsn_db *db)
{
    connection *c = (connection *)db;
    end_query(c);
    if (!sqlite3_get_autocommit(c->handle))
        sqlite3_exec(c->handle, "ROLLBACK", NULL, NULL, NULL);

    /* If the disk is full, a log that starts again needs no new space. */
    if (db->failed && !c->doubts_log)
        sqlite3_wal_checkpoint(c->handle, NULL);
}

static void define(wsn_db *db, const char *sql)
{
    connection *c = (connection *)db;
    end_query(c);
    succeeded(c, sqlite3_exec(c->handle, sql, NULL, NULL, NULL));
}

static bool has_table(wsn_db *db, const char *name)
{
    return SQL_ROW(db, "SELECT 1 FROM sqlite_schema WHERE name = CAST($1 AS TEXT)", SQL_TEXT(name));
}

static int64_t file_bytes(const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    struct stat info;
    return stat(name, &info) == 0 ? info.st_size : 0;
}

static int64_t pragma(wsn_db *db, const char *sql)
{
    return SQL_ROW(db, sql) ? wsn_db_number(db, 0) : 0;
}

static void measure(wsn_db *db, wsn_store_usage *usage)
{
    const char *path = ((connection *)db)->path;
    struct statvfs disk;
    *usage = (wsn_store_usage){ .free_bytes = -1 };
    if (!path || statvfs(path, &disk) != 0)
        return;

    /* Pages that are only in the log so far will need their space in the file too. */
    int64_t pages = pragma(db, "PRAGMA page_count") - pragma(db, "PRAGMA freelist_count");
    int64_t spare_bytes = file_bytes(path, "") - pages * pragma(db, "PRAGMA page_size");
    usage->used_bytes = file_bytes(path, "") + file_bytes(path, "-wal");
    usage->reusable_bytes = MAX(spare_bytes, 0);
    usage->free_bytes = MAX((int64_t)(disk.f_bavail * disk.f_frsize) + MIN(spare_bytes, 0), 0);
}

static wsn_status open_another(const wsn_db *db, wsn_db **out, wsn_error *err)
{
    const char *path = ((const connection *)db)->path;
    if (!path)
        return wsn_fail(err, WSN_BAD_REQUEST, "`store = memory` keeps nothing, and has no backup");
    return wsn_sqlite_open(path, out, err);
}

static void finalize(void *prepared)
{
    sqlite3_finalize(prepared);
}

static void disconnect(wsn_db *db)
{
    connection *c = (connection *)db;
    g_hash_table_unref(c->statements);
    sqlite3_close(c->handle);
    g_free(c->path);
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

/* SQLite would let everyone read a new file, but gives the log the mode of one that exists. */
static void create_privately(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
}

wsn_status wsn_sqlite_open(const char *path, wsn_db **out, wsn_error *err)
{
    connection *c = g_new0(connection, 1);
    g_autoptr(wsn_db) db = &c->base;
    db->ops = &OPS;
    c->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    if (!g_str_equal(path, ":memory:"))
        c->path = g_canonicalize_filename(path, NULL);
    if (c->path)
        create_privately(c->path);

    /* unix-excl locks the file once, rather than for each transaction, and maps no index file,
     * which a full disk would turn into SIGBUS. */
    int code = sqlite3_open_v2(c->path ? c->path : path, &c->handle,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-excl");
    if (code == SQLITE_OK) {
        doubt_log(c, c->path && file_bytes(sqlite3_db_filename(c->handle, "main"), "-wal") > 0);
        code = sqlite3_exec(c->handle, SETUP, NULL, NULL, NULL);
    }
    if (code != SQLITE_OK) {
        int cause = code == SQLITE_CANTOPEN ? sqlite3_system_errno(c->handle) : 0;
        return wsn_fail(err, WSN_STORE_UNAVAILABLE, "cannot open the store %s: %s", path,
                        cause ? g_strerror(cause) : sqlite3_errmsg(c->handle));
    }
    *out = g_steal_pointer(&db);
    return WSN_OK;
}
