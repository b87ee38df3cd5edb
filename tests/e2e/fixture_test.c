/* The stores that each release wrote (tests/fixtures/write.c) open whole. */
#include <glob.h>

#include "e2e/admin_calls.h"
#include "e2e/fixture_setup.h"
#include "e2e/onvif_requests.h"
#include "support/postgresql.h"

static glob_t fixtures;
static GKeyFile *ids;
static test_daemon *wsnd;

static const char *id_of(const char *name)
{
    char *id = g_key_file_get_string(ids, "ids", name, NULL);
    ck_assert_ptr_nonnull(id);
    return test_keep(id, g_free);
}

static const char *address_of(const char *folder, const char *name)
{
    return daemon_url(wsnd, test_text("/wsn/%s/%s", folder, id_of(name)));
}

static const char *restore_dump(const char *path)
{
    test_postgresql *database =
        test_keep(test_postgresql_start(false), (GDestroyNotify)test_postgresql_free);
    output_of_success(
        run_command(ARGS("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", path, database->uri)));
    return database->uri;
}

static void open_fixture(const char *folder)
{
    ids = test_keep(g_key_file_new(), (GDestroyNotify)g_key_file_unref);
    ck_assert(g_key_file_load_from_file(ids, test_text("%s/ids", folder), G_KEY_FILE_NONE, NULL));
    const char *dump = test_text("%s/dump.sql", folder);
    wsnd = fixture_daemon(g_file_test(dump, G_FILE_TEST_EXISTS) ? restore_dump(dump) : NULL, 3600);
    fixture_copy(test_text("%s/data", folder), wsnd->data);
    daemon_run(wsnd);
}

static test_peer *resumed_at_new_peer(const char *name)
{
    test_peer *consumer = peer_start();
    ctl_ok(wsnd, "subscriptions", "move", id_of(name), peer_url(consumer));
    call_ok(address_of("subscriptions", name), RESUME);
    return consumer;
}

static void check_what_is_listed(void)
{
    assert_json(ctl_ok(wsnd, "subscriptions", "show", "billing", "--json"), "backlog", "5");
    assert_json(ctl_ok(wsnd, "subscriptions", "--json"), "#", "4");
    assert_json(ctl_ok(wsnd, "messages", "--json"), "#", "6");
    assert_contains(ctl_ok(wsnd, "dead"), "rejected");
    assert_contains(ctl_ok(wsnd, "trace", id_of("message")), "waiting");
    assert_xpath(call_ok(wsnd->broker, get_current_body("news")), "//t:n", "5");
    assert_has(call_ok(wsnd->broker, GET_PROPERTY("wstop:TopicSet"), .unchecked = true),
               "//t:boiler");
    assert_xpath(call_ok(wsnd->broker, "<wsnd:FindRegistrations/>"),
                 "//wsnd:Attribute[@name = 'room']",
                 "K\xc3\xbc"
                 "che");
    ck_assert(resource_exists(address_of("registrations", "registration")));
    assert_has(call_ok(address_of("subscriptions", "filtered"), GET_PROPERTY("rl:TerminationTime")),
               "//rl:TerminationTime[starts-with(., '2020-01-02')]");
    ck_assert_str_eq(pull_states(onvif_subscribe(wsnd, CREATE(""))), "Initialized:moving");
}

static void check_jobs(void)
{
    ck_assert_str_eq(admin_get(wsnd, "/uws/jobs/%s/phase", id_of("pending_job")), "PENDING");
    ck_assert_str_eq(admin_get(wsnd, "/uws/jobs/%s/phase", id_of("finished_job")), "COMPLETED");
    assert_contains(admin_get(wsnd, "/uws/jobs/%s/results/messages.jsonl", id_of("finished_job")),
                    id_of("message"));
}

static void check_what_is_delivered(void)
{
    publish_at(address_of("publish", "secret"), "news", "<t:n>6</t:n>");
    publish_numbers(wsnd, "news", 7, 7);
    assert_pulled_in_time(address_of("pullpoints", "pull_point"), "4 5 6 7");

    test_peer *filtered = resumed_at_new_peer("filtered");
    assert_payloads(filtered, "1 3 5 7");
    const wire *third = peer_request(filtered, 1);
    assert_has(third, "//t:n[@t:unit = '\xe2\x82\xac'][comment() = ' kept '][not(//wsnt:Notify)]");
    assert_contains(third->body, id_of("message"));

    test_peer *rejecting = resumed_at_new_peer("rejecting");
    ctl_ok(wsnd, "dead", "redeliver", "--all");
    assert_payloads(rejecting, "3 4 5 6 7 1 2");
}

START_TEST(a_store_of_an_earlier_release_is_whole)
{
    open_fixture(fixtures.gl_pathv[_i]);
    check_what_is_listed();
    check_jobs();
    check_what_is_delivered();
}
END_TEST

Suite *test_suite(void)
{
#ifdef WSN_WITH_POSTGRESQL
    g_autofree char *pattern = test_source_path("tests/fixtures/*/*/");
#else
    g_autofree char *pattern = test_source_path("tests/fixtures/*/sqlite/");
#endif
    if (glob(pattern, 0, NULL, &fixtures) != 0)
        g_error("there are no fixtures in %s", pattern);
    Suite *suite = suite_create("fixture");
    tcase_add_loop_test(test_case(suite, "fixture"), a_store_of_an_earlier_release_is_whole, 0,
                        (int)fixtures.gl_pathc);
    return suite;
}
