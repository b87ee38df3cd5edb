/* Copying a whole store, table by table: for a backup, and to move to PostgreSQL. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "store/core.h"
#include "store/schema.h"

enum {
    MAX_COLUMNS = 16,
    ROWS_PER_REPORT = 256,
};

typedef struct {
    wsn_db *from, *to;
    GStringChunk *sql; /* it must outlive the connections */
    wsn_progress progress;
    int64_t done, total;
} copier;

static G_GNUC_PRINTF(2, 3) const char *format_sql(copier *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(c->sql, text);
}

static wsn_status copy_table(copier *c, const wsn_table *table, wsn_error *err)
{
    g_autoptr(GString) places = g_string_new("$1");
    size_t count = 1;
    for (const char *comma = table->columns; (comma = strchr(comma, ',')); comma++)
        g_string_append_printf(places, ", $%zu", ++count);
    g_assert(count <= MAX_COLUMNS);
    const char *insert = format_sql(c, "INSERT INTO %s VALUES (%s)", table->name, places->str);

    SQL_RUN(c->to, format_sql(c, "DELETE FROM %s", table->name));
    SQL_QUERY(c->from, format_sql(c, "SELECT * FROM %s", table->name));
    while (!c->to->failed && wsn_db_next(c->from)) {
        wsn_value values[MAX_COLUMNS];
        for (size_t i = 0; i < count; i++)
            values[i] = wsn_db_value(c->from, (int)i);
        wsn_db_run(c->to, (wsn_statement){ insert, values, count });
        if (c->done++ % ROWS_PER_REPORT == 0)
            WSN_TRY(wsn_progress_report(c->progress, c->done, c->total, err));
    }
    return WSN_OK;
}

/* Finishes the transaction that `to` is in. */
static wsn_status copy_tables(copier *c, wsn_error *err)
{
    wsn_db_begin(c->from, false);
    for (size_t i = 0; i < wsn_table_count; i++) {
        if (SQL_ROW(c->from, format_sql(c, "SELECT count(*) FROM %s", wsn_tables[i].name)))
            c->total += wsn_db_number(c->from, 0);
    }
    for (size_t i = 0; i < wsn_table_count; i++)
        WSN_TRY(copy_table(c, &wsn_tables[i], err));
    WSN_TRY(wsn_db_finish(c->from, err));

    /* A lone node leaves these implied, but a shared store has them written down. */
    SQL_RUN(c->to,
            "UPDATE state SET (head, history_bytes) = (SELECT coalesce(max(position), head), "
            "history_bytes + coalesce(sum(size), 0) FROM messages WHERE position > head)");
    WSN_TRY(wsn_progress_report(c->progress, c->done, c->done, err));
    return wsn_db_finish(c->to, err);
}

static wsn_status write_backup(wsn_store *store, const char *path, wsn_progress progress,
                               wsn_error *err)
{
    g_autoptr(GStringChunk) sql = g_string_chunk_new(1024);
    g_autoptr(wsn_db) from = NULL, to = NULL;
    WSN_TRY(store->db->ops->open_another(store->db, &from, err));
    WSN_TRY(wsn_sqlite_open(path, &to, err));

    /* A log would write everything twice, and the file has no name to lose yet. */
    to->ops->define(to, "PRAGMA journal_mode = MEMORY");
    wsn_db_begin(to, true);
    WSN_TRY(wsn_schema_prepare(to, path, &(wsn_id){ 0 }, err));
    return copy_tables(&(copier){ .from = from, .to = to, .sql = sql, .progress = progress }, err);
}

static wsn_status refuse_path(const char *path, int cause, wsn_error *err)
{
    return wsn_fail(err, WSN_BAD_REQUEST, "cannot write the backup %s: %s", path,
                    g_strerror(cause));
}

static wsn_status name_backup(const char *partial, const char *path, wsn_error *err)
{
    /* Not every file system can refuse to replace; the name was free a moment ago. */
    if (renameat2(AT_FDCWD, partial, AT_FDCWD, path, RENAME_NOREPLACE) != 0 &&
        (errno != EINVAL || rename(partial, path) != 0))
        return refuse_path(path, errno, err);
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return refuse_path(path, errno, err);
    wsn_status status = fsync(fd) == 0 ? WSN_OK : refuse_path(path, errno, err);
    close(fd);
    return status;
}

wsn_status wsn_archive_backup(wsn_store *store, const char *path, wsn_progress progress,
                              wsn_error *err)
{
    if (access(path, F_OK) == 0)
        return refuse_path(path, EEXIST, err);
    g_autofree char *partial = g_strconcat(path, ".partial-XXXXXX", NULL);
    int fd = mkostemp(partial, O_CLOEXEC);
    if (fd < 0)
        return refuse_path(path, errno, err);
    close(fd);

    wsn_status status = write_backup(store, partial, progress, err);
    if (status == WSN_OK)
        status = name_backup(partial, path, err);
    if (status != WSN_OK)
        unlink(partial);
    return status;
}

/* The update keeps nodes out until the transaction ends. */
static wsn_status check_empty(wsn_store *store, wsn_error *err)
{
    SQL_RUN(store->db, "UPDATE state SET head = head");
    if (SQL_ROW(store->db, "SELECT 1 FROM nodes WHERE expires > clock_timestamp()"))
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "a wsnd is running on the PostgreSQL store of the realm %s: stop it first",
                        store->realm);
    if (SQL_ROW(store->db, "SELECT 1 WHERE EXISTS (SELECT 1 FROM messages) OR "
                           "EXISTS (SELECT 1 FROM records WHERE removed_ms = 0)"))
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "the PostgreSQL store of the realm %s is not empty: use another database, "
                        "or drop the schema wsnd_%s if its contents can go",
                        store->realm, store->realm);
    return WSN_OK;
}

wsn_status wsn_store_copy(const wsn_store_options *from, const wsn_store_options *to,
                          wsn_progress progress, wsn_error *err)
{
    if (!wsn_store_is_postgresql(to->location) || g_strcmp0(from->location, "sqlite") != 0)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "a store is copied from `store = sqlite` to a postgresql:// URI");
    g_autofree char *path = wsn_store_path(from->data_folder, from->realm);
    if (access(path, F_OK) != 0)
        return wsn_fail(err, WSN_BAD_REQUEST, "there is no store at %s: check --data", path);

    g_autoptr(GStringChunk) sql = g_string_chunk_new(1024);
    g_autoptr(wsn_store) source = NULL, target = NULL;
    WSN_TRY(wsn_store_open(from, &source, err));
    WSN_TRY(wsn_store_open(to, &target, err));
    wsn_db *brief = target->db;
    WSN_TRY(brief->ops->open_another(brief, &target->db, err));
    wsn_db_close(brief);

    wsn_db_begin(target->db, true);
    WSN_TRY(check_empty(target, err));
    return copy_tables(
        &(copier){ .from = source->db, .to = target->db, .sql = sql, .progress = progress }, err);
}
