/* db.h: one connection to SQLite or PostgreSQL, for one thread at a time.
 *
 * Statements are written once, with $1 for a value and `= ANY($1)` for a list. Each is prepared on
 * first use and known by its address, so its text must outlive the connection.
 *
 * The first failure sticks until wsn_db_rollback(): later statements do nothing and give no rows,
 * so a transaction checks once, at its end. */
#pragma once

#include "store/archive.h"

typedef struct {
    enum {
        WSN_VALUE_NUMBER,
        WSN_VALUE_BYTES, /* SQL's NULL if `data` is */
        WSN_VALUE_LIST,  /* `size` numbers at `data` */
    } type;
    int64_t number;
    const void *data;
    size_t size;
} wsn_value;

#define SQL_NUMBER(n) ((wsn_value){ .type = WSN_VALUE_NUMBER, .number = (int64_t)(n) })
#define SQL_BYTES(p, n) ((wsn_value){ .type = WSN_VALUE_BYTES, .data = (p), .size = (n) })
#define SQL_LIST(p, n) ((wsn_value){ .type = WSN_VALUE_LIST, .data = (p), .size = (n) })
#define SQL_TEXT(text) wsn_value_of_text(text)
wsn_value wsn_value_of_text(const char *text);

typedef struct {
    const char *sql;
    const wsn_value *values;
    size_t count;
} wsn_statement;

typedef struct wsn_db wsn_db;

/* None but `rollback` and `close` is called after a failure. */
typedef struct {
    /* A transaction that does not write sees one moment throughout. */
    void (*begin)(wsn_db *db, bool writes);

    /* Returns once the changes are durable. Sets `is_in_doubt` if it failed but they may be. */
    void (*commit)(wsn_db *db);

    /* Ends any transaction. The next statement connects again if need be. */
    void (*rollback)(wsn_db *db);

    /* Either ends the query before it. `run` may put off the statement, and so its failure. */
    void (*run)(wsn_db *db, wsn_statement statement);
    void (*query)(wsn_db *db, wsn_statement statement);
    bool (*next)(wsn_db *db);

    /* Valid until the next row or statement. The bytes of a `text` end in a NUL. */
    wsn_value (*column)(wsn_db *db, int index, bool text);

    /* Runs statements that make tables and indexes, written in SQLite's words. */
    void (*define)(wsn_db *db, const char *sql);
    bool (*has_table)(wsn_db *db, const char *name);

    /* Fills in the bytes that are used, reusable and free. */
    void (*measure)(wsn_db *db, wsn_store_usage *usage);

    /* On any thread: one more connection to the same store, for a job that may take long. */
    wsn_status (*open_another)(const wsn_db *db, wsn_db **out, wsn_error *err);

    void (*close)(wsn_db *db);
} wsn_db_ops;

/* The first member of each connection. */
struct wsn_db {
    const wsn_db_ops *ops;
    bool failed, is_in_doubt;
    wsn_error error;
};

/* Makes the file if it is missing. ":memory:" is no file. */
wsn_status wsn_sqlite_open(const char *path, wsn_db **out, wsn_error *err);

void wsn_db_close(wsn_db *db); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_db, wsn_db_close)

void wsn_db_begin(wsn_db *db, bool writes);

/* Commits; or rolls back, and fails as the first statement that failed. */
wsn_status wsn_db_finish(wsn_db *db, wsn_error *err);
void wsn_db_rollback(wsn_db *db);

/* Fails the transaction, unless it has failed already. */
void wsn_db_fail(wsn_db *db, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define WSN_STATEMENT(text, ...)                                                                   \
    ((wsn_statement){ text, (const wsn_value[]){ { 0 }, __VA_ARGS__ } + 1,                         \
                      sizeof((const wsn_value[]){ { 0 }, __VA_ARGS__ }) / sizeof(wsn_value) - 1 })

/* The arguments are the text and its values. SQL_ROW goes on to the first row, if there is one. */
#define SQL_RUN(db, ...) wsn_db_run(db, WSN_STATEMENT(__VA_ARGS__))
#define SQL_QUERY(db, ...) wsn_db_query(db, WSN_STATEMENT(__VA_ARGS__))
#define SQL_ROW(db, ...) (SQL_QUERY(db, __VA_ARGS__), wsn_db_next(db))

void wsn_db_run(wsn_db *db, wsn_statement statement);
void wsn_db_query(wsn_db *db, wsn_statement statement);
bool wsn_db_next(wsn_db *db);

wsn_value wsn_db_value(wsn_db *db, int column);
int64_t wsn_db_number(wsn_db *db, int column);
const char *wsn_db_text(wsn_db *db, int column);

/* A list's numbers, with commas, between two brackets such as "[]". The caller frees. */
char *wsn_value_format_list(wsn_value list, const char brackets[2]);
