/* Every item of the standards' checklist is named by a test. */
#include "support/process.h"

/* A function's name has them in lower case, with an underscore. */
static char **items_in(const char *path, const char *files)
{
    const char *pattern = "(\\b|(?<=_))(SA|BN|TP|BR|RF)[-_][0-9]+";
    const char *found =
        run_command(ARGS("grep", "-rhiPo", "--include", files, pattern, path)).output;
    g_autofree char *ids = g_ascii_strup(test_replace(found, "_", "-"), -1);
    return g_strsplit(ids, "\n", -1);
}

START_TEST(every_item_has_a_test)
{
    g_autofree char *checklist = test_shared_path("wsn-requirements.md");
    g_autofree char *folder = test_source_path("tests");
    g_auto(GStrv) items = items_in(checklist, "*");
    g_auto(GStrv) named = items_in(folder, "*_test.c");
    ck_assert_uint_gt(g_strv_length(items), 100);

    g_autoptr(GString) missing = g_string_new(NULL);
    for (char **item = items; *item; item++)
        if (!g_strv_contains((const char *const *)named, *item))
            g_string_append_printf(missing, " %s", *item);
    ck_assert_msg(missing->len == 0, "no test names%s", missing->str);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("requirements");
    TCase *tc = test_case(suite, "requirements");
    if (test_have_shared("a test for each requirement"))
        tcase_add_test(tc, every_item_has_a_test);
    return suite;
}
