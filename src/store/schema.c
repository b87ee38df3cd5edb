#include "store/schema.h"

enum {
    FORMAT = 1
};

const wsn_table wsn_tables[] = {
    { "state",
      "format INTEGER, id BLOB, head INTEGER, swept INTEGER, expired INTEGER, "
      "history_bytes INTEGER, burials INTEGER, catalogue INTEGER, dead_count INTEGER",
      NULL, "" },
    { "records",
      "key INTEGER PRIMARY KEY, version INTEGER, changed INTEGER, removed_ms INTEGER, "
      "keeps_dead INTEGER, digest BLOB, kind BLOB, name BLOB, label BLOB, partition BLOB, body "
      "BLOB",
      NULL,
      "CREATE UNIQUE INDEX records_by_name ON records (digest);"
      "CREATE INDEX records_removed ON records (removed_ms) WHERE removed_ms > 0;" },
    { "queues",
      "key INTEGER PRIMARY KEY, cursor INTEGER, ending INTEGER, first_chunk INTEGER, "
      "last_chunk INTEGER, chunked_count INTEGER, chunked_bytes INTEGER, read_ms INTEGER, "
      "failing_ms INTEGER, last_error BLOB",
      NULL, "CREATE INDEX queues_with_backlog ON queues (key) WHERE first_chunk > 0;" },
    { "messages",
      "position INTEGER PRIMARY KEY, id BLOB, time_ms INTEGER, size INTEGER, "
      "is_publication INTEGER, audience INTEGER, topic BLOB, details BLOB, recipients BLOB, "
      "payload BLOB",
      NULL, "" },
    { "backlog",
      "queue INTEGER, through INTEGER, count_before INTEGER, bytes_before INTEGER, items BLOB",
      "queue, through", "" },
    { "holds", "segment INTEGER PRIMARY KEY, counts BLOB", NULL, "" },
    { "dead",
      "burial INTEGER PRIMARY KEY, queue INTEGER, segment INTEGER, time_ms INTEGER, kept INTEGER, "
      "label BLOB, reason BLOB, items BLOB",
      NULL,
      "CREATE INDEX dead_by_queue ON dead (queue, burial);"
      "CREATE INDEX dead_by_segment ON dead (segment);"
      "CREATE INDEX dead_by_time ON dead (time_ms) WHERE kept = 0;" },
    { "purged", "segment INTEGER, serial INTEGER, queue INTEGER, items BLOB, why_dropped BLOB",
      "segment, serial", "" },
    { "topics", "digest BLOB, position INTEGER", "digest", "" },
    { "origins", "origin BLOB, time_ms INTEGER", "origin",
      "CREATE INDEX origins_by_time ON origins (time_ms);" },
};

const size_t wsn_table_count = G_N_ELEMENTS(wsn_tables);

static void create(wsn_db *db)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (const wsn_table *table = wsn_tables; table < wsn_tables + wsn_table_count; table++) {
        g_string_append_printf(sql, "CREATE TABLE %s (%s", table->name, table->columns);
        if (table->key)
            g_string_append_printf(sql, ", PRIMARY KEY (%s)) WITHOUT ROWID;", table->key);
        else
            g_string_append(sql, ");");
        g_string_append(sql, table->indexes);
    }
    db->ops->define(db, sql->str);

    wsn_id id = wsn_id_random();
    SQL_RUN(db, "INSERT INTO state VALUES ($1, $2, 0, 0, 0, 0, 0, 0, 0)", SQL_NUMBER(FORMAT),
            SQL_BYTES(&id, sizeof id));
}

wsn_status wsn_schema_prepare(wsn_db *db, const char *name, wsn_id *id, wsn_error *err)
{
    if (!db->ops->has_table(db, "state") && !db->failed)
        create(db);
    if (!SQL_ROW(db, "SELECT format, id FROM state"))
        return wsn_fail(err, WSN_STORE_UNAVAILABLE, "cannot use %s: %s", name,
                        db->failed ? db->error.text : "its table `state` is empty");

    int64_t format = wsn_db_number(db, 0);
    wsn_value stored = wsn_db_value(db, 1);
    if (format != FORMAT || stored.size != sizeof *id)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "%s has format %" G_GINT64_FORMAT ", and this wsnd reads format %d: "
                        "run the later wsnd that wrote it, or restore a backup",
                        name, format, FORMAT);
    memcpy(id, stored.data, sizeof *id);
    return WSN_OK;
}
