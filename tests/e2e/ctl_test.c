/* wsnctl's admin subcommands: the command line, credentials and output. */
#include <unistd.h>

#include "e2e/admin_calls.h"
#include "support/certs.h"
#include "support/postgresql.h"

static const struct {
    const char *arguments[6];
    int status;
    const char *words;
} mistakes[] = {
    { { "subscription" }, 2, "did you mean subscriptions" },
    { { "subscriptions", "pase", "a" }, 2, "pause ID" },
    { { "subscriptions", "move", "a" }, 2, "move ID ADDRESS" },
    { { "subscriptions", "show", "" }, 2, "show ID" },
    { { "subscriptions", "pause", "a", "--discard" }, 2, "does not take --discard" },
    { { "topics", "--limit", "0" }, 2, "number" },
    { { "dead", "purge", "--before=1h", "--resource", "" }, 2, "not empty" },
    { { "dead", "purge", "--letter=1", "--letter=2" }, 2, "one value" },
    { { "dead", "purge" }, 1, "which dead letters" },
    { { "dead", "purge", "--letter=0" }, 1, "no dead letter" },
    { { "dead", "redeliver", "--letter=9" }, 1, "no dead letter" },
    { { "subscriptions", "show", "a?b#c\033" }, 1, "a?b#c\\x1b" },
    { { "subscriptions", "replay", "a" }, 1, "since" },
    { { "explain", "missing.xml" }, 1, "missing.xml" },
    { { "messages", "export", "." }, 1, "does not exist yet" },
    { { "cluster", "drain" }, 1, "not in a cluster" },
};

START_TEST(mistakes_are_named)
{
    test_daemon *wsnd = daemon_start();
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        const char *const *words = mistakes[i].arguments;
        run_result result = ctl_try(wsnd, words[0], words[1], words[2], words[3], words[4]);
        assert_contains(result.errors, mistakes[i].words);
        ck_assert_int_eq(result.status, mistakes[i].status);
    }
}
END_TEST

START_TEST(the_data_folder_leads_to_the_broker)
{
    test_daemon *wsnd = daemon_start();
    const char *parent = test_keep(test_folder(), g_free);
    ck_assert_int_eq(symlink(wsnd->data, test_text("%s/data", parent)), 0);
    const char *const *status = ARGS("wsnctl", "status");
    assert_contains(output_of_success(run_command(status, .folder = parent)), ", ready");
    output_of_success(
        run_command(status, .environment = ARGS(test_text("WSNCTL_DATA=%s", wsnd->data))));
    output_of_success(run_command(
        status, .environment = ARGS(test_text("WSNCTL_ADMIN=127.0.0.1:%d/", wsnd->admin_port),
                                    test_text("WSNCTL_TOKEN=%s", admin_token(wsnd)))));
    ck_assert_str_eq(ctl_ok(wsnd, "console"),
                     test_text("%s/#token=%s\n", wsnd->admin_url, admin_token(wsnd)));
    assert_contains(ctl_try(wsnd, "status", "--admin", wsnd->url).errors, "admin.listen");
    assert_contains(ctl_try(daemon_new(), "status").errors, "--data");

    daemon_stop(wsnd);
    run_result stopped = ctl_try(wsnd, "status");
    ck_assert_int_eq(stopped.status, 3);
    assert_contains(stopped.errors, "no wsnd runs");
    ck_assert_int_eq(ctl_try(wsnd, "status", "--admin", wsnd->admin_url).status, 3);
}
END_TEST

/* `console` judges the address as the others do, and connects to nothing. */
START_TEST(the_token_does_not_travel_in_the_clear)
{
    static const char *const refused[] = { "http://wsnd.invalid:1", "wsnd.invalid",
                                           "http://127.0.0.1.invalid",
                                           "http://localhost@wsnd.invalid" };
    test_daemon *wsnd = daemon_start();
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        run_result result = ctl_try(wsnd, "console", "--admin", refused[i]);
        ck_assert_int_eq(result.status, 1);
        assert_lacks(result.text, admin_token(wsnd));
    }
    ctl_ok(wsnd, "console", "--admin", refused[0], "--allow-plain-http");
    ctl_ok(wsnd, "console", "--admin", "https://wsnd.invalid");
    assert_contains(ctl_ok(wsnd, "console", "--admin", "http://[::1]:1"), "http://[::1]:1/#");

    test_peer *proxy = peer_start();
    output_of_success(run_command(ARGS("wsnctl", "status", "--data", wsnd->data),
                                  .environment = ARGS(test_text("http_proxy=%s", peer_url(proxy)),
                                                      "no_proxy=", "NO_PROXY=")));
    ck_assert_uint_eq(peer_connections(proxy), 0);
}
END_TEST

START_TEST(an_https_listener_must_be_trusted)
{
    test_daemon *wsnd = daemon_start();
    test_cert authority = cert_authority("ca"), own = cert_issue(authority, "proxy", CERT_LOOPBACK);
    test_peer *front = peer_start(.certificate = own.certificate, .key = own.key);
    peer_always(front, .status = 200, .body = "{\"items\": []}");
    ck_assert_int_eq(ctl_try(wsnd, "topics", "--admin", peer_url(front)).status, 1);
    ck_assert_uint_eq(peer_count(front), 0);
    ctl_ok(wsnd, "topics", "--admin", peer_url(front), "--ca", authority.certificate);
    assert_contains(wire_header(peer_request(front, 0), "Authorization"), admin_token(wsnd));
    assert_contains(peer_request(front, 0)->path, "/peer/api/topics");
}
END_TEST

START_TEST(others_text_stays_text)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    peer_always(consumer, .status = 500,
                .body = fault_envelope(false, "Sender", "bad\302\2332J", NULL));
    subscribe(wsnd, test_replace(peer_url(consumer), "//", "//me:hunter2@"),
              FILTER(CONTENT("not(. = '\302\233')")));
    const char *id = publish(wsnd, "news", "<t:n>a\302\2332J&#13;\177</t:n>");
    await_json(admin_get(wsnd, "/api/dead"), "items.#", "1");
    const char *number = json_at(admin_get(wsnd, "/api/dead"), "items.0.id");
    const char *outputs[] = { ctl_ok(wsnd, "subscriptions"), ctl_ok(wsnd, "messages"),
                              ctl_ok(wsnd, "dead"),          ctl_ok(wsnd, "dead", "show", number),
                              ctl_ok(wsnd, "trace", id),     ctl_ok(wsnd, "explain", id) };
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        ck_assert_ptr_null(strpbrk(outputs[i], "\233\r\177"));
        assert_contains(outputs[i], "\\x");
        assert_lacks(outputs[i], "hunter2");
    }
    assert_lacks(ctl_ok(wsnd, "trace", id, "--json"), "\233");
}
END_TEST

START_TEST(reload_reports_changes_and_faults)
{
    test_daemon *wsnd = daemon_start();
    daemon_write(wsnd, "notification.cfg", "delivery.batch = 5\n");
    assert_contains(ctl_ok(wsnd, "reload"), "delivery.batch");
    daemon_write(wsnd, "notification.cfg", "delivery.bach = 5\n");
    run_result failed = ctl_try(wsnd, "reload", "--json");
    ck_assert_int_eq(failed.status, 1);
    assert_contains(json_at(failed.output, "report.*"), "notification.cfg:1");
}
END_TEST

static const char *const completions[][2] = {
    { "su", "subscriptions\n" },           { "dead re", "redeliver\n" },
    { "--data x cluster dr", "drain\n" },  { "user ad", "add\n" },
    { "messages --unm", "--unmatched\n" }, { "dead show re", "\n" },
};

START_TEST(bash_completes)
{
    g_autofree char *program = test_build_path("wsnctl");
    const char *script = test_text("source <(\"$0\" completion); COMP_WORDS=(wsnctl %s); "
                                   "COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
                                   "_wsnctl \"$0\"; echo \"${COMPREPLY[*]}\"",
                                   completions[_i][0]);
    ck_assert_str_eq(run_command(ARGS("bash", "-c", script, program)).text, completions[_i][1]);
}
END_TEST

#ifdef WSN_WITH_POSTGRESQL
START_TEST(a_cluster_is_managed_from_any_node)
{
    test_postgresql *database =
        test_keep(test_postgresql_start(false), (GDestroyNotify)test_postgresql_free);
    const char *store = test_text("realm.business.store=%s", database->uri);
    test_daemon *a = daemon_start(store, "node.name=a"), *b = daemon_start(store, "node.name=b");
    static const char *const steps[][2] = { { "suspend", "suspended" },
                                            { "drain", "drained" },
                                            { "resume", "active" } };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        ctl_ok(a, "cluster", steps[i][0], "--node", "b");
        await_json(ctl_ok(b, "cluster", "--json"), "1.mode", steps[i][1]);
    }
    assert_contains(ctl_ok(b, "cluster", "rebalance"), "PARTITIONS");

    const char *job =
        id_in(wire_header(admin_call(a, "POST", "/uws/jobs", "job=backup"), "Location"));
    assert_status(admin_call(b, "POST", test_text("/uws/jobs/%s/phase", job), "PHASE=RUN"), 303);
    await_json(ctl_ok(a, "jobs", "--json"), "*.phase", "COMPLETED");
    admin_read(b, test_text("/uws/jobs/%s/results/business.db", job));
    assert_contains(
        admin_call(a, "GET", test_text("/uws/jobs/%s/results/business.db", job), NULL)->body,
        "node b");
}
END_TEST
#endif

Suite *test_suite(void)
{
    Suite *suite = suite_create("ctl");
    TCase *tc = test_case(suite, "ctl");
    tcase_add_test(tc, mistakes_are_named);
    tcase_add_test(tc, the_data_folder_leads_to_the_broker);
    tcase_add_test(tc, the_token_does_not_travel_in_the_clear);
    tcase_add_test(tc, an_https_listener_must_be_trusted);
    tcase_add_test(tc, others_text_stays_text);
    tcase_add_test(tc, reload_reports_changes_and_faults);
    ADD_TABLE_TEST(tc, bash_completes, completions);
#ifdef WSN_WITH_POSTGRESQL
    tcase_add_test(tc, a_cluster_is_managed_from_any_node);
#endif
    return suite;
}
