/* Reaching the database. */
#include <libpq-fe.h>

#include "store/postgresql.h"

char *wsn_postgresql_sentence(const char *message)
{
    return g_strchomp(g_strndup(message, strcspn(message, "\n")));
}

/* libpq quotes what it cannot parse, and takes the rest of a password with a bare @ or / for the
 * host, which its errors name. */
static wsn_status check_uri(const char *uri, wsn_error *err)
{
    const char *authority = strstr(uri, "//") + 2;
    const char *end = authority + strcspn(authority, "@/");
    PQconninfoOption *options = PQconninfoParse(uri, NULL);
    bool is_valid = options && !(*end && strchr(end + 1, '@'));
    PQconninfoFree(options);
    if (is_valid)
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_CONFIG,
                    "`store` is not a valid PostgreSQL URI: write the user, password, host and "
                    "database as libpq does, with %%40 for @, %%2F for / and %%25 for %% within "
                    "them, and only parameters that libpq knows");
}

/* Plans are made once, perhaps while a table is still empty, so they must always take the index.
 * The server ends the session of a node that stalls while it has the lock. */
static const char SETTINGS[] =
    "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;"
    "SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"
    "SET max_parallel_workers_per_gather = 0; SET statement_timeout = 0;"
    "SET client_min_messages = warning;"
    "SET default_transaction_isolation = 'read committed';"
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 5;"
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off';";

static bool set_up_session(PGconn *conn, const char *schema, bool is_patient)
{
    char *name = PQescapeIdentifier(conn, schema, strlen(schema));
    if (!name)
        return false;
    g_autofree char *listen = g_strconcat("LISTEN ", name, NULL);
    g_autofree char *sql = g_strdup_printf("%s SET search_path = %s; SET lock_timeout = %d;"
                                           "SET idle_in_transaction_session_timeout = %d; %s",
                                           SETTINGS, name, is_patient ? 0 : 1000,
                                           is_patient ? 0 : 3000, is_patient ? "" : listen);
    PQfreemem(name);
    return PQsendQuery(conn, sql);
}

wsn_status wsn_postgresql_dial(const char *uri, const char *schema, bool is_patient, PGconn **out,
                               wsn_error *err)
{
    WSN_TRY(check_uri(uri, err));

    /* The URI overrides what comes before it. */
    const char *const keys[] = {
        "connect_timeout",           "keepalives_idle",  "keepalives_interval",
        "keepalives_count",          "tcp_user_timeout", "target_session_attrs",
        "fallback_application_name", "dbname",           NULL
    };
    const char *const values[] = { "4", "2", "1", "3", "5000", "read-write", schema, uri, NULL };
    PGconn *conn = PQconnectdbParams(keys, values, 1);
    if (PQstatus(conn) == CONNECTION_OK && set_up_session(conn, schema, is_patient) &&
        PQsetnonblocking(conn, 1) == 0) {
        *out = conn;
        return WSN_OK;
    }
    g_autofree char *cause = wsn_postgresql_sentence(PQerrorMessage(conn));
    PQfinish(conn);
    return wsn_fail(err, WSN_STORE_UNAVAILABLE, "cannot reach the database: %s", cause);
}
