/* Metrics and probes. */
#include "e2e/admin_calls.h"
#include "support/machine.h"

static const char *metrics(const test_daemon *wsnd)
{
    return request(test_text("%s/metrics", wsnd->admin_url), NULL)->body;
}

static void await_metric(const test_daemon *wsnd, const char *name, int value)
{
    const char *line = test_text("\nwsnd_%s{realm=\"business\"} %d\n", name, value);
    WAIT_UNTIL(strstr(metrics(wsnd), line), "%s", line);
}

START_TEST(metrics_count_and_their_series_are_fixed)
{
    static const struct {
        const char *name;
        int value;
    } expected[] = {
        { "published_total", 4 },       { "unmatched_total", 1 },
        { "delivered_total", 1 },       { "dead_lettered_total", 2 },
        { "dead_letters", 2 },          { "outages_total", 1 },
        { "failing_subscriptions", 1 }, { "backlog_messages", 3 },
        { "subscriptions", 2 },         { "delivery_latency_seconds_count", 1 },
    };
    test_daemon *wsnd = daemon_start();
    size_t lines = test_count(metrics(wsnd), "\n");
    subscribe(wsnd, peer_url(peer_start(.down = true)), TOPIC("news"));
    make_dead_letters(wsnd, peer_start(), TOPIC("news"), 2);
    publish_numbers(wsnd, "news", 3, 3);
    publish_numbers(wsnd, "other", 4, 4);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        await_metric(wsnd, expected[i].name, expected[i].value);
    ck_assert_uint_eq(test_count(metrics(wsnd), "\n"), lines);
    assert_status(request(daemon_url(wsnd, "/metrics"), NULL), 404);
}
END_TEST

START_TEST(the_manual_lists_every_metric)
{
    g_autofree char *path = test_source_path("docs/admin.md");
    g_auto(GStrv) pieces = g_strsplit(metrics(daemon_start()), "# TYPE wsnd_", -1);
    ck_assert_uint_gt(g_strv_length(pieces), 20);
    for (char **piece = pieces + 1; *piece; piece++)
        assert_contains(test_read(path), test_text("`%.*s`", (int)strcspn(*piece, " "), *piece));
}
END_TEST

START_TEST(promtool_accepts_the_metrics)
{
    output_of_success(
        run_command(ARGS("promtool", "check", "metrics"), .input = metrics(daemon_start())));
}
END_TEST

static void await_probes(const test_daemon *wsnd, int readiness)
{
    const char *bases[] = { wsnd->url, wsnd->admin_url };
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        WAIT_UNTIL(request(test_text("%s/readyz", bases[i]), NULL)->status == readiness, "/readyz");
        assert_status(request(test_text("%s/healthz", bases[i]), NULL), 200);
    }
    await_metric(wsnd, "ready", readiness == 200);
}

START_TEST(a_full_disk_shows_and_leaves_the_tools_working)
{
    test_daemon *wsnd = daemon_new();
    test_machine *machine = machine_under(wsnd);
    await_probes(daemon_run(wsnd), 200);
    const char *id = make_dead_letters(wsnd, peer_start(), NULL, 2);
    machine_set_free_bytes(machine, 16 << 20);
    await_probes(wsnd, 503);
    run_result status = ctl_try(wsnd, "status");
    ck_assert_int_eq(status.status, 3);
    assert_contains(status.output, "NOT READY");
    assert_contains(status.errors, "disk.min_free_bytes");
    assert_json(ctl_ok(wsnd, "dead", "purge", "--all", "--json"), "summary.purged", "2");
    ctl_ok(wsnd, "subscriptions", "delete", id, "--discard");

    daemon_write(wsnd, "notification.cfg", "disk.min_free_bytes = 1MiB\n");
    ctl_ok(wsnd, "reload");
    await_probes(wsnd, 200);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("metrics");
    TCase *tc = test_case(suite, "metrics");
    tcase_add_test(tc, metrics_count_and_their_series_are_fixed);
    tcase_add_test(tc, the_manual_lists_every_metric);
    tcase_add_test(tc, a_full_disk_shows_and_leaves_the_tools_working);
    g_autofree char *promtool = g_find_program_in_path("promtool");
    if (promtool)
        tcase_add_test(tc, promtool_accepts_the_metrics);
    else
        test_skip("promtool", "it is not installed");
    return suite;
}
