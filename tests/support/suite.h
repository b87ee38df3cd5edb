/* suite.h: what every Check program has in common. */
#pragma once

#include <check.h>
#include <glib.h>
#include <stdbool.h>

/* Each test program defines this; main() is shared. */
Suite *test_suite(void);

/* Adds a case to `suite`, with a time-out that only a hang reaches. */
TCase *test_case(Suite *suite, const char *name);

#define ADD_TABLE_TEST(tc, test, table) tcase_add_loop_test(tc, test, 0, (int)G_N_ELEMENTS(table))

/* Reports that the tests called `what` are not added, and why. Call it from test_suite(). */
void test_skip(const char *what, const char *why);

/* Whether other people's files (standards, field samples) are there. If not, skips `what`. */
bool test_have_shared(const char *what);

/* Paths in the shared folder, the checkout and the build folder. The caller frees. */
char *test_shared_path(const char *relative);
char *test_source_path(const char *relative);
char *test_build_path(const char *relative);

/* A new empty folder, removed when the test program ends. The caller frees the name. */
char *test_folder(void);
