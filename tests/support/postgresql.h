/* postgresql.h: Debian's PostgreSQL, in a temporary folder and on a free loopback port.
 * It does not use Check: a failure is a g_error(). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    char *uri; /* of a database whose owner is no superuser, with its password */
    int port;
    pid_t pid; /* the postmaster's, while it runs */

    char *folder;
    bool syncs;
    int port_holder, lifeline;
    pid_t keeper;
} test_postgresql;

#define TEST_POSTGRESQL_PASSWORD "not-for-logs"

/* Without `syncs` it runs with fsync off, which survives any crash but the machine's. If it is
 * not freed, it ends and its folder goes when this process and those it forked have ended. */
test_postgresql *test_postgresql_start(bool syncs);
void test_postgresql_free(test_postgresql *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_postgresql, test_postgresql_free)

/* Stops it, cleanly or as a crash would; and starts it again on the same port. */
void test_postgresql_stop(test_postgresql *server, bool crashes);
void test_postgresql_resume(test_postgresql *server);

/* Runs `sql` in that database as a superuser, and gives what psql prints, trimmed. The caller
 * frees. */
char *test_postgresql_query(const test_postgresql *server, const char *sql);
