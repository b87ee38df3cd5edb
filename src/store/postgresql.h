/* postgresql.h: a connection to PostgreSQL, beyond what db.h says. */
#pragma once

#include "store/db.h"

/* Its tables are those of `schema`, and it listens on the channel of that name. A connection that
 * `is_patient` may take as long as it likes; another is ended if it holds up other nodes. */
wsn_status wsn_postgresql_connect(const char *uri, const char *schema, bool is_patient,
                                  wsn_db **out, wsn_error *err);

/* Whether the failure was only that a lock did not come within a second. */
bool wsn_postgresql_gave_up_waiting(const wsn_db *db);

/* Readable when a notification may have come; or -1. */
int wsn_postgresql_socket(const wsn_db *db);

/* The highest number in the notifications since the last call, or 0. With `reads`, it looks at the
 * socket, and gives INT64_MAX if the connection is lost. */
int64_t wsn_postgresql_take_hint(wsn_db *db, bool reads);

/* postgresql_connect.c */

struct pg_conn;

/* Blocks for a few seconds at most. The results of setting up the session are still to be read.
 * The error never holds the password. */
wsn_status wsn_postgresql_dial(const char *uri, const char *schema, bool is_patient,
                               struct pg_conn **out, wsn_error *err);

/* libpq's message on one line. The caller frees. */
char *wsn_postgresql_sentence(const char *message);
