/* scope.h: things that last as long as one test, and waiting for conditions. */
#pragma once

#include <stdint.h>

#include "support/suite.h"

/* Calls `release(object)` when the test has passed, last kept first. Any thread may call. */
void *test_keep(void *object, GDestroyNotify release);

/* The same, but before all of those: for what runs and may still use them. */
void *test_keep_running(void *object, GDestroyNotify stop);

const char *test_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *test_replace(const char *text, const char *old, const char *replacement);
const char *test_repeat(const char *piece, size_t times);
size_t test_count(const char *text, const char *piece);

const char *test_read(const char *path);

/* Creates the folders on the way. A negative `size` means all of the string. */
void test_write(const char *path, const char *bytes, ssize_t size);

/* On the steady clock. */
int64_t test_now_ms(void);
void test_sleep_ms(int64_t duration_ms);

/* How long any wait lasts before it fails the test. */
enum {
    TEST_PATIENCE_MS = 45000
};

/* Sleeps a moment, longer as the wait goes on. False once patience has run out. */
bool test_wait_more(int64_t since_ms);

#define WAIT_UNTIL(condition, ...)                                                                 \
    for (int64_t since_ms_ = test_now_ms(); !(condition);)                                         \
        if (!test_wait_more(since_ms_))                                                            \
    test_fail("gave up waiting for " __VA_ARGS__)

/* Like ck_abort_msg(), for messages of any length, and followed by the logs of what runs. */
#define test_fail(...) test_fail_at(__FILE__, __LINE__, __VA_ARGS__)
G_NORETURN void test_fail_at(const char *file, int line, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Has test_fail() show the end of this file. */
void test_show_on_failure(const char *path);

#define assert_contains(text, piece) assert_contains_at(__FILE__, __LINE__, text, piece, true)
#define assert_lacks(text, piece) assert_contains_at(__FILE__, __LINE__, text, piece, false)
void assert_contains_at(const char *file, int line, const char *text, const char *piece,
                        bool wanted);
