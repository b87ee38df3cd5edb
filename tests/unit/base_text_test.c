#include <sys/wait.h>
#include <unistd.h>

#include "base/id.h"
#include "base/text.h"
#include "support/suite.h"

static const struct {
    char *(*change)(const char *text);
    const char *before, *after;
} texts[] = {
    { wsn_text_printable, "été <b>", "été <b>" },
    { wsn_text_printable, "a\nb\x1b[0m\xff", "a\\x0ab\\x1b[0m\\xff" },
    { wsn_text_without_passwords, "to http://ann:p@ss@host:80/a:b@c",
      "to http://ann:***@host:80/a:b@c" },
    { wsn_text_without_passwords, "mqtt://a:1@h x://b:2@i", "mqtt://a:***@h x://b:***@i" },
    { wsn_text_without_passwords, "http://ann@host:80/", "http://ann@host:80/" },
    { wsn_text_without_passwords, "http://h/?a=1&Access_Token=x/y&sig=z: down",
      "http://h/?a=1&Access_Token=***&sig=*** down" },
    { wsn_text_without_passwords, "\"x://a:1@h:5?password=2\" y",
      "\"x://a:***@h:5?password=***\" y" },
    { wsn_text_without_passwords, "x://h?to=y://a:1@i?pwd=2", "x://h?to=y://a:***@i?pwd=***" },
    { wsn_text_without_passwords, "x://h/token=1?tokens=2&token ?token=3",
      "x://h/token=1?tokens=2&token ?token=3" },
};

START_TEST(text_is_made_fit_to_show)
{
    g_autofree char *changed = texts[_i].change(texts[_i].before);
    ck_assert_str_eq(changed, texts[_i].after);
}
END_TEST

START_TEST(a_long_error_is_cut_between_characters)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (text->len < 1000)
        g_string_append(text, "é");
    wsn_error err;
    ck_assert_int_eq(wsn_fail(&err, WSN_BUSY, "%s", text->str), WSN_UNAVAILABLE);
    ck_assert_int_eq(g_utf8_strlen(err.text, -1), (sizeof err.text - 1) / 2);
    ck_assert(g_utf8_validate(err.text, -1, NULL));
}
END_TEST

START_TEST(ids_are_distinct_uuids)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < 500; i++) {
        wsn_id id = wsn_id_random(), parsed;
        wsn_id_text text = wsn_id_format(&id);
        ck_assert(g_uuid_string_is_valid(text.text) && text.text[14] == '4');
        ck_assert(wsn_id_parse(text.text, &parsed) && wsn_id_equal(&id, &parsed));
        ck_assert(g_hash_table_add(seen, g_strdup(text.text)));
    }
}
END_TEST

START_TEST(a_forked_child_has_ids_of_its_own)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    wsn_id_random();
    pid_t child = fork();
    wsn_id ours = wsn_id_random(), theirs;
    if (child == 0)
        _exit(write(ends[1], &ours, sizeof ours) != sizeof ours);
    ck_assert_int_eq(read(ends[0], &theirs, sizeof theirs), sizeof theirs);
    waitpid(child, NULL, 0);
    ck_assert(!wsn_id_equal(&ours, &theirs));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("text and ids");
    TCase *tc = test_case(suite, "text and ids");
    ADD_TABLE_TEST(tc, text_is_made_fit_to_show, texts);
    tcase_add_test(tc, a_long_error_is_cut_between_characters);
    tcase_add_test(tc, ids_are_distinct_uuids);
    tcase_add_test(tc, a_forked_child_has_ids_of_its_own);
    return suite;
}
