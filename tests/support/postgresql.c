#include "support/postgresql.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* PostgreSQL refuses to run as root. */
static const struct passwd *server_user(void)
{
    if (geteuid() != 0)
        return NULL;
    const struct passwd *user = getpwnam("postgres");
    if (!user)
        g_error("there is no user postgres: run `make deps`");
    return user;
}

static void become(void *context)
{
    const struct passwd *user = context;
    if (user && (setgroups(0, NULL) != 0 || setgid(user->pw_gid) != 0 || setuid(user->pw_uid) != 0))
        _exit(EXIT_FAILURE);
}

static char *programs_folder(void)
{
    glob_t found;
    if (glob("/usr/lib/postgresql/*/bin/initdb", 0, NULL, &found) != 0)
        g_error("PostgreSQL is not installed: run `make deps`");
    char *folder = g_path_get_dirname(found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);
    return folder;
}

/* None of the caller's PG* variables may point these programs at another server. */
static char **environment(const test_postgresql *server)
{
    g_autofree char *programs = programs_folder();
    g_autofree char *path = g_strconcat(programs, ":/usr/bin:/bin", NULL);
    g_autofree char *data = g_build_filename(server->folder, "data", NULL);
    g_autofree char *port = g_strdup_printf("%d", server->port);
    char **variables = g_environ_setenv(NULL, "PATH", path, TRUE);
    variables = g_environ_setenv(variables, "PGDATA", data, TRUE);
    variables = g_environ_setenv(variables, "PGHOST", server->folder, TRUE);
    return g_environ_setenv(variables, "PGPORT", port, TRUE);
}

/* Runs a shell script in the server's folder, with `argument` as $1. */
static char *run(const test_postgresql *server, const char *script, const char *argument)
{
    const char *arguments[] = { "/bin/sh", "-ec", script, "sh", argument, NULL };
    g_auto(GStrv) variables = environment(server);
    g_autofree char *errors = NULL;
    char *output = NULL;
    int status = -1;
    g_spawn_sync(server->folder, (char **)arguments, variables, G_SPAWN_DEFAULT, become,
                 (void *)server_user(), &output, &errors, &status, NULL);
    if (status != 0)
        g_error("`%s` failed: %s %s", script, output, errors);
    return g_strstrip(output);
}

/* A socket that is bound but does not listen keeps the port for the server, also while that is
 * stopped. */
static void reserve_port(test_postgresql *server)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    int fd = server->port_holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address }) != 0)
        g_error("cannot find a free port");
    server->port = ntohs(address.sin_port);
}

/* Check kills a test's process group when the test ends. */
static void become_apart(void *user)
{
    setsid();
    become(user);
}

/* The keeper clears up when its input ends, however this process does. */
static void start_keeper(test_postgresql *server)
{
    const char *arguments[] = {
        "/bin/sh", "-c", "cat; pg_ctl stop -m immediate; rm -rf \"$1\"", "sh", server->folder, NULL
    };
    g_auto(GStrv) variables = environment(server);
    if (!g_spawn_async_with_pipes("/", (char **)arguments, variables,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                                      G_SPAWN_STDERR_TO_DEV_NULL,
                                  become_apart, (void *)server_user(), &server->keeper,
                                  &server->lifeline, NULL, NULL, NULL))
        g_error("cannot start a shell");
    fcntl(server->lifeline, F_SETFD, FD_CLOEXEC);
}

void test_postgresql_resume(test_postgresql *server)
{
    g_autofree char *pid =
        run(server,
            "pg_ctl start -s -t 80 -l log -o \"-h 127.0.0.1 -k $PGHOST -c fsync=$1\" || "
            "{ cat log; false; }; head -n 1 data/postmaster.pid",
            server->syncs ? "on" : "off");
    server->pid = (pid_t)g_ascii_strtoll(pid, NULL, 10);
}

void test_postgresql_stop(test_postgresql *server, bool crashes)
{
    g_free(run(server, "pg_ctl stop -s -m \"$1\"", crashes ? "immediate" : "fast"));
    server->pid = 0;
}

test_postgresql *test_postgresql_start(bool syncs)
{
    test_postgresql *server = g_new0(test_postgresql, 1);
    const struct passwd *user = server_user();
    server->syncs = syncs;
    server->folder = g_dir_make_tmp("wsn-postgresql-XXXXXX", NULL);
    if (!server->folder || (user && chown(server->folder, user->pw_uid, user->pw_gid) != 0))
        g_error("cannot make a folder for PostgreSQL");
    reserve_port(server);
    start_keeper(server);

    g_free(run(server,
               "initdb --no-sync --no-locale -E UTF8 -U postgres --auth-local=trust "
               "--auth-host=scram-sha-256",
               NULL));
    test_postgresql_resume(server);
    g_free(run(server, "psql -X -U postgres -c \"$1\" -c 'CREATE DATABASE wsnd OWNER wsnd'",
               "CREATE USER wsnd PASSWORD '" TEST_POSTGRESQL_PASSWORD "'"));
    server->uri = g_strdup_printf(
        "postgresql://wsnd:" TEST_POSTGRESQL_PASSWORD "@127.0.0.1:%d/wsnd", server->port);
    return server;
}

char *test_postgresql_query(const test_postgresql *server, const char *sql)
{
    return run(server, "psql -XAtq -U postgres -d wsnd -c \"$1\"", sql);
}

void test_postgresql_free(test_postgresql *server)
{
    if (!server)
        return;
    close(server->lifeline);
    waitpid(server->keeper, NULL, 0);
    close(server->port_holder);
    g_free(server->uri);
    g_free(server->folder);
    g_free(server);
}
