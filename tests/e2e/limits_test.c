/* Each stated limit refuses by name, and leaves the daemon working. */
#include <sys/resource.h>

#include "support/harness.h"

#define POST "POST /wsn/NotificationBroker HTTP/1.1\r\nHost: localhost\r\n"

static const wire *large_body(const test_daemon *wsnd)
{
    return request(wsnd->broker, test_repeat("0123456789abcdef", 1024 * 1024 + 1));
}

static const wire *large_once_gunzipped(const test_daemon *wsnd)
{
    g_autofree char *folder = test_folder();
    const char *path = test_text("%s/body", folder);
    test_write(path, test_repeat("0123456789abcdef", 1024 * 1024 + 1), -1);
    ck_assert_int_eq(run_command(ARGS("gzip", "-1", path)).status, 0);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    ck_assert(g_file_get_contents(test_text("%s.gz", path), &bytes, &size, NULL));
    return request(wsnd->broker, bytes, .size = size, .headers = ARGS("Content-Encoding: gzip"));
}

static const wire *large_once_bindings_are_copied(const test_daemon *wsnd)
{
    return call(wsnd->broker, test_text("<wsnt:Notify xmlns:long='urn:%s'>%s</wsnt:Notify>",
                                        test_repeat("n", 2000),
                                        test_repeat(notification("news", "<t:n>0</t:n>"), 125)));
}

static const wire *deep(const test_daemon *wsnd)
{
    return call(wsnd->broker, notify_body("news", test_text("%s%s", test_repeat("<a>", 300),
                                                            test_repeat("</a>", 300))));
}

static const wire *large_header(const test_daemon *wsnd)
{
    return raw_exchange(wsnd->port, test_text(POST "A: %s\r\n\r\n", test_repeat("x", 40000)), -1);
}

static const wire *unfinished(const test_daemon *wsnd)
{
    return raw_exchange(wsnd->port, POST "Content-Length: 9\r\n\r\n<", -1);
}

static const wire *one_connection_too_many(const test_daemon *wsnd)
{
    raw_connection *held[8];
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
        held[i] = raw_connect(wsnd->port);
    const wire *reply = raw_exchange(wsnd->port, POST "\r\n", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
        raw_close(held[i]);
    return reply;
}

/* The stalled request is just small enough never to be the one that is refused. */
static const wire *too_much_at_once(const test_daemon *wsnd)
{
    raw_connection *stalled = raw_connect(wsnd->port);
    raw_send(stalled, test_text(POST "Content-Length: 9000\r\n\r\n%s", test_repeat("x", 8000)), -1);
    const wire *reply = NULL;
    WAIT_UNTIL((reply = request(wsnd->broker, test_repeat("x", 50000)))->status == 503,
               "a refusal");
    raw_close(stalled);
    return reply;
}

static const char *idle_consumer(void)
{
    return peer_url(peer_start());
}

static const wire *long_topic_expression(const test_daemon *wsnd)
{
    return call(
        wsnd->broker,
        subscribe_body(idle_consumer(), test_text(TOPIC("%sa"), test_repeat("abcdefgh|", 20))));
}

static const wire *long_content_filter(const test_daemon *wsnd)
{
    return call(wsnd->broker, subscribe_body(idle_consumer(), test_text(FILTER(CONTENT("a = '%s'")),
                                                                        test_repeat("x", 9000))));
}

static const wire *second_subscription(const test_daemon *wsnd)
{
    return call(wsnd->broker, subscribe_body(idle_consumer(), ""));
}

static const wire *second_pull_point(const test_daemon *wsnd)
{
    create_pull_point(wsnd);
    return call(wsnd->broker, "<wsnt:CreatePullPoint/>");
}

static const wire *third_topic(const test_daemon *wsnd)
{
    publish(wsnd, "sport", "<t:n>0</t:n>");
    return call(wsnd->broker, notify_body("weather", "<t:n>0</t:n>"));
}

static const struct {
    const wire *(*exceed)(const test_daemon *wsnd);
    const char *key;   /* or other words of the refusal, if there is no value to set */
    const char *value; /* NULL for the default */
    int status;        /* 0 for a SOAP fault */
} limits[] = {
    { large_body, "limits.body_bytes", NULL, 413 },
    { large_once_gunzipped, "limits.body_bytes", NULL, 413 },
    { large_once_bindings_are_copied, "limits.body_bytes", "100KiB", 0 },
    { deep, "256 levels", NULL, 0 },
    { large_header, "limits.header_bytes", NULL, 431 },
    { unfinished, "limits.request_time", "2s", 408 },
    { one_connection_too_many, "limits.connections", "8", 503 },
    { too_much_at_once, "limits.bytes_in_flight", "20KiB", 503 },
    { long_topic_expression, "limits.expression_bytes", "100B", 0 },
    { long_content_filter, "limits.expression_bytes", NULL, 0 },
    { second_subscription, "limits.subscriptions", "1", 0 },
    { second_pull_point, "limits.pull_points", "1", 0 },
    { third_topic, "limits.topics", "2", 0 },
};

START_TEST(a_limit_refuses_by_name_and_changes_nothing)
{
    test_daemon *wsnd = daemon_new();
    if (limits[_i].value)
        daemon_set(wsnd, "%s=%s", limits[_i].key, limits[_i].value);
    test_peer *consumer = peer_start();
    subscribe(daemon_run(wsnd), peer_url(consumer), TOPIC("news"));
    publish(wsnd, "news", "<t:n>1</t:n>");

    const wire *refusal = limits[_i].exceed(wsnd);
    if (limits[_i].status)
        assert_status(refusal, limits[_i].status);
    else
        assert_fault(refusal, NULL, NULL);
    assert_contains(refusal->body, limits[_i].key);

    WAIT_UNTIL(call(wsnd->broker, notify_body("news", "<t:n>2</t:n>"))->status == 202, "service");
    assert_payloads(consumer, "1 2");
}
END_TEST

START_TEST(running_out_of_descriptors_only_delays_callers)
{
    test_daemon *wsnd = daemon_start();
    pid_t id = process_id(wsnd->process);
    struct rlimit usual;
    ck_assert_int_eq(prlimit(id, RLIMIT_NOFILE, NULL, &usual), 0);
    ck_assert_int_eq(prlimit(id, RLIMIT_NOFILE, &(struct rlimit){ 3, usual.rlim_max }, NULL), 0);
    raw_connection *caller = raw_connect(wsnd->port);
    raw_send(caller, "GET /wsn/NotificationBroker?wsdl HTTP/1.0\r\n\r\n", -1);
    daemon_await_log(wsnd, "cannot accept");
    ck_assert_int_eq(prlimit(id, RLIMIT_NOFILE, &usual, NULL), 0);
    assert_status(raw_reply(caller), 200);
}
END_TEST

START_TEST(hanging_consumers_leave_sockets_for_a_healthy_one)
{
    test_daemon *wsnd = daemon_start("delivery.sockets=68", "threads=2", "delivery.timeout=10m");
    test_peer *hanging = peer_start(), *healthy = peer_start();
    peer_always(hanging, .act = PEER_HANG);
    size_t before = daemon_descriptors(wsnd);
    for (int i = 0; i < 120; i++)
        subscribe(wsnd, test_text("%s/%d", peer_url(hanging), i), "");
    subscribe(wsnd, peer_url(healthy), "");
    publish_numbers(wsnd, "news", 1, 20);
    assert_payloads(healthy, numbers(1, 20));
    ck_assert_uint_le(daemon_descriptors(wsnd), before + 68 + 10);
}
END_TEST

START_TEST(callers_text_cannot_forge_a_log_line)
{
    test_daemon *wsnd = daemon_start("log.level=debug");
    test_peer *consumer = peer_start();
    peer_always(consumer, .status = 500, .body = "no\nforged line\x1b[2J",
                .content_type = "text/plain");
    subscribe(wsnd, test_replace(peer_url(consumer), "//", "//user:hunter2@"), "");
    publish(wsnd, "news", "<t:n>1</t:n>");
    daemon_await_log(wsnd, "forged line");
    assert_lacks(daemon_log(wsnd), "\nforged");
    assert_lacks(daemon_log(wsnd), "\x1b");
    assert_lacks(daemon_log(wsnd), "hunter2");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *tc = test_case(suite, "limits");
    ADD_TABLE_TEST(tc, a_limit_refuses_by_name_and_changes_nothing, limits);
    tcase_add_test(tc, running_out_of_descriptors_only_delays_callers);
    tcase_add_test(tc, hanging_consumers_leave_sockets_for_a_healthy_one);
    tcase_add_test(tc, callers_text_cannot_forge_a_log_line);
    return suite;
}
