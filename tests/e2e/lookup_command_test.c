/* wsnctl register, lookup, renew and unregister. */
#include <signal.h>

#include "e2e/access_setup.h"

#define WSNCTL(user, url, ...)                                                                     \
    process_start(ARGS("wsnctl", __VA_ARGS__, "--url", url, "--user", user), .input = "<n/>",      \
                  .environment = ARGS("WSNCTL_PASSWORD=" user "-secret"))

static const char *output_of(test_process *process)
{
    run_result result = process_finish(process);
    ck_assert_msg(result.status == 0, "%s", result.text);
    return result.output;
}

static const char *first_id(const char *text)
{
    g_auto(GStrv) parts = g_regex_split_simple("([0-9a-f-]{36})", text, 0, 0);
    ck_assert_msg(parts[0] && parts[1], "no id in: %s", text);
    return test_text("%s", parts[1]);
}

START_TEST(a_registration_lives_from_register_to_unregister)
{
    const char *rules = "alice publish, subscribe heat\nbob publish, subscribe heat\n"
                        "bob subscribe {urn:wsnd:1}registration//.\n";
    const char *url =
        daemon_run(with_users(daemon_new("publishers.require_registration=true"), rules))->url;
    const char *made = output_of(
        WSNCTL("alice", url, "register", "room=302", "note=a=b\xc2\x9b", "--topic", "heat"));
    const char *own = first_id(made), *publish_url = test_replace(strstr(made, "http"), "\n", "");
    output_of(WSNCTL("alice", publish_url, "publish", "heat"));

    const char *listed = output_of(WSNCTL("bob", url, "lookup", "room=302"));
    assert_contains(listed, "room=302 note=a=b");
    assert_lacks(listed, "\xc2\x9b");
    assert_lacks(listed, own);
    ck_assert_str_eq(output_of(WSNCTL("bob", url, "lookup", "room=303", "--json")), "[]\n");

    output_of(WSNCTL("bob", url, "renew", first_id(listed), "--lease", "0"));
    assert_contains(output_of(WSNCTL("bob", url, "lookup", "--json")), "\"ends\": null");

    test_process *watcher = WSNCTL("bob", url, "lookup", "--topic", "heat", "--watch");
    process_await(watcher, "watching");
    output_of(WSNCTL("alice", url, "unregister", own));
    process_await(watcher, test_text("lapsed %s heat room=302", first_id(listed)));
    process_signal(watcher, SIGINT);
    assert_contains(output_of(watcher), test_text("present %s", first_id(listed)));
}
END_TEST

static const struct {
    const char *command, *first, *second;
    int status;
    const char *words;
} slips[] = {
    { "lookup", "heat", "--json", 2, "--topic" },
    { "lookup", "--id", "7", 1, "UUID" },
    { "lookup", "--watch", "--topic=a|p:b", 1, "prefix p " },
    { "register", "--lease", "soon", 2, "--lease" },
    { "register", "=302", "a=b", 1, "needs a name" },
};

START_TEST(a_slip_is_named)
{
    run_result result = run_command(ARGS("wsnctl", slips[_i].command, slips[_i].first,
                                         slips[_i].second, "--url", peer_url(peer_start())));
    ck_assert_int_eq(result.status, slips[_i].status);
    assert_contains(result.errors, slips[_i].words);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("look-up commands");
    TCase *tc = test_case(suite, "wsnctl");
    tcase_add_test(tc, a_registration_lives_from_register_to_unregister);
    ADD_TABLE_TEST(tc, a_slip_is_named, slips);
    return suite;
}
