/* schema.h: the tables, which docs/storage.md explains. */
#pragma once

#include "store/db.h"

typedef struct {
    const char *name;
    const char *columns; /* definitions, with a comma only between two of them */
    const char *key;     /* the columns of a primary key that has several or is no number */
    const char *indexes;
} wsn_table;

extern const wsn_table wsn_tables[];
extern const size_t wsn_table_count;

/* Within a transaction that writes: makes the tables of a new store, or checks the format of an
 * old one, which messages call `name`. Gives the store's id. */
wsn_status wsn_schema_prepare(wsn_db *db, const char *name, wsn_id *id, wsn_error *err);
