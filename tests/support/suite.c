#include "support/suite.h"

#include <ftw.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    HANG_SECONDS = 90
};

static char *scratch;

TCase *test_case(Suite *suite, const char *name)
{
    TCase *tc = tcase_create(name);
    tcase_set_timeout(tc, HANG_SECONDS);
    suite_add_tcase(suite, tc);
    return tc;
}

void test_skip(const char *what, const char *why)
{
    printf("SKIPPED: %s: %s\n", what, why);
    fflush(stdout);
}

static char *path_under(const char *variable, const char *fallback, const char *relative)
{
    const char *root = g_getenv(variable);
    g_autofree char *path = g_build_filename(root ? root : fallback, relative, NULL);
    return g_canonicalize_filename(path, NULL);
}

char *test_shared_path(const char *relative)
{
    return path_under("WSN_SHARED", "../shared", relative);
}

char *test_source_path(const char *relative)
{
    return path_under("WSN_SOURCE", ".", relative);
}

char *test_build_path(const char *relative)
{
    return path_under("WSN_BUILD", "build", relative);
}

bool test_have_shared(const char *what)
{
    g_autofree char *schema = test_shared_path("standards/all.xsd");
    if (g_file_test(schema, G_FILE_TEST_EXISTS))
        return true;
    test_skip(what, "the folder with the standards and field samples is missing");
    return false;
}

char *test_folder(void)
{
    char *folder = g_build_filename(scratch, "XXXXXX", NULL);
    ck_assert_ptr_nonnull(g_mkdtemp(folder));
    return folder;
}

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    /* A test's threads are ended at exit, and must not find OpenSSL gone by then. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    scratch = g_dir_make_tmp("wsn-test-XXXXXX", NULL);
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(scratch);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
