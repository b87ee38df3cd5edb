/* process.h: other programs, run by a test. None outlives it. Start them on the test's thread. */
#pragma once

#include <sys/types.h>

#include "support/scope.h"

#define ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

typedef struct {
    const char *input;              /* its standard input; NULL for none */
    const char *const *environment; /* ARGS("NAME=value"), added to the test's */
    const char *folder;             /* to run in */
    size_t descriptor_limit;        /* soft and hard; 0 leaves it */
} process_options;

typedef struct test_process test_process;

/* "wsnd" and "wsnctl" are the ones just built; other names are looked up in PATH.
 *     process_start(ARGS("wsnctl", "listen", "news"), .input = "...") */
#define process_start(argv, ...) process_start_with(argv, &(process_options){ __VA_ARGS__ })
test_process *process_start_with(const char *const *argv, const process_options *options);

pid_t process_id(const test_process *process);
bool process_is_running(test_process *process);
void process_signal(test_process *process, int signal_number);

/* Returns its exit status, or 128 plus the signal that ended it. A sanitizer's report fails. */
int process_wait(test_process *process);

/* What it has written so far to standard output, to standard error, and to both. */
const char *process_output(const test_process *process);
const char *process_errors(const test_process *process);
const char *process_text(const test_process *process);

/* Whether either stream has `piece`; and the same, waiting for it. */
bool process_said(const test_process *process, const char *piece);
void process_await(test_process *process, const char *piece);

typedef struct {
    int status;
    const char *output, *errors, *text; /* `text` is both */
} run_result;

/* Waits for its end; and runs a command to its end. */
run_result process_finish(test_process *process);
#define run_command(argv, ...) process_finish(process_start(argv, __VA_ARGS__))

/* Whether this machine lets a test have a network of its own. Call it from test_suite(). */
bool test_can_isolate_network(void);

/* Moves the test, and what it starts, into a new network namespace with only loopback. Call it
 * first in the test. */
void test_isolate_network(void);
