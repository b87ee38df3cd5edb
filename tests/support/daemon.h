/* daemon.h: the real wsnd, on free loopback ports, with its own conf and data folders.
 *
 * One that still runs when the test ends is stopped with SIGTERM. An exit status other than 0, a
 * death that the test did not cause or a sanitizer's report fails the test. */
#pragma once

#include "support/process.h"

typedef struct {
    /* These stay the same across restarts. */
    const char *conf, *data; /* folders */
    int port, kernel_port, admin_port;
    const char *url;        /* http://127.0.0.1:PORT */
    const char *broker;     /* that, and /wsn/NotificationBroker */
    const char *kernel_url; /* http://127.0.0.1:KERNEL_PORT */
    const char *admin_url;

    size_t descriptor_limit; /* may be set before a start */

    test_process *process; /* of the latest start */
    GPtrArray *settings, *environment;
    bool should_run;
} test_daemon;

/* Each argument is a "key=value" for --set. daemon_new() does not start it yet. */
#define daemon_new(...) daemon_new_with((const char *const[]){ NULL, ##__VA_ARGS__, NULL } + 1)
#define daemon_start(...) daemon_run(daemon_new(__VA_ARGS__))
test_daemon *daemon_new_with(const char *const *settings);

/* These apply from the next start. A key that is set again, `listen` too, takes the new value. */
void daemon_set(test_daemon *daemon, const char *format, ...) G_GNUC_PRINTF(2, 3);
void daemon_setenv(test_daemon *daemon, const char *name, const char *value);

/* Writes a file under its conf folder, such as "topics/a-topicset.xml". Returns the path. */
const char *daemon_write(test_daemon *daemon, const char *name, const char *text);

/* Starts it and waits until it is ready. Returns `daemon`. */
test_daemon *daemon_run(test_daemon *daemon);

/* Starts it without waiting; and waits. */
void daemon_spawn(test_daemon *daemon);
void daemon_await_ready(test_daemon *daemon);

/* Runs wsnd with the same arguments and `option` ("--check", or NULL), expecting it to exit. */
run_result daemon_try(test_daemon *daemon, const char *option);

void daemon_stop(test_daemon *daemon); /* SIGTERM, and it must exit with 0 */
void daemon_kill(test_daemon *daemon); /* SIGKILL */
void daemon_restart(test_daemon *daemon);
void daemon_crash_and_restart(test_daemon *daemon);
void daemon_signal(test_daemon *daemon, int signal_number);

/* Both output streams since the latest start; and a wait for a piece of them. */
const char *daemon_log(const test_daemon *daemon);
void daemon_await_log(test_daemon *daemon, const char *piece);

/* `path` on its main listener. */
const char *daemon_url(const test_daemon *daemon, const char *path);

/* A line of /proc/PID/status in KiB, such as "VmHWM"; and its open descriptors. */
size_t daemon_memory_kib(const test_daemon *daemon, const char *field);
size_t daemon_descriptors(const test_daemon *daemon);
