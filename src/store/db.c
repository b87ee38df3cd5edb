#include "store/db.h"

#include <inttypes.h>
#include <stdio.h>

wsn_value wsn_value_of_text(const char *text)
{
    return SQL_BYTES(text, text ? strlen(text) : 0);
}

char *wsn_value_format_list(wsn_value list, const char brackets[2])
{
    GString *out = g_string_new(NULL);
    const int64_t *numbers = list.data;
    g_string_append_c(out, brackets[0]);
    for (size_t i = 0; i < list.size; i++) {
        char text[24];
        snprintf(text, sizeof text, i ? ",%" PRId64 : "%" PRId64, numbers[i]);
        g_string_append(out, text);
    }
    g_string_append_c(out, brackets[1]);
    return g_string_free(out, FALSE);
}

void wsn_db_close(wsn_db *db)
{
    if (db)
        db->ops->close(db);
}

void wsn_db_begin(wsn_db *db, bool writes)
{
    db->is_in_doubt = false;
    if (!db->failed)
        db->ops->begin(db, writes);
}

void wsn_db_rollback(wsn_db *db)
{
    db->ops->rollback(db);
    db->failed = false;
}

wsn_status wsn_db_finish(wsn_db *db, wsn_error *err)
{
    if (!db->failed)
        db->ops->commit(db);
    if (!db->failed)
        return WSN_OK;
    wsn_status status = wsn_fail(err, db->error.reason, "%s", db->error.text);
    wsn_db_rollback(db);
    return status;
}

void wsn_db_fail(wsn_db *db, const char *format, ...)
{
    if (db->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wsn_fail(&db->error, WSN_STORE_UNAVAILABLE, "%s", text);
    db->failed = true;
}

void wsn_db_run(wsn_db *db, wsn_statement statement)
{
    if (!db->failed)
        db->ops->run(db, statement);
}

void wsn_db_query(wsn_db *db, wsn_statement statement)
{
    if (!db->failed)
        db->ops->query(db, statement);
}

bool wsn_db_next(wsn_db *db)
{
    return !db->failed && db->ops->next(db);
}

wsn_value wsn_db_value(wsn_db *db, int column)
{
    return db->ops->column(db, column, false);
}

int64_t wsn_db_number(wsn_db *db, int column)
{
    return wsn_db_value(db, column).number;
}

const char *wsn_db_text(wsn_db *db, int column)
{
    return db->ops->column(db, column, true).data;
}
