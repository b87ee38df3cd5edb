/* Brokers that subscribe to each other deliver each message once, and nothing circles. */
#include "e2e/upstream_producer.h"

static test_daemon *new_broker(void)
{
    return daemon_new("delivery.retry_min=10ms", "delivery.retry_max=50ms", "threads=1");
}

static test_peer *listen_at(test_daemon *wsnd)
{
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), TOPIC("t:news"));
    return consumer;
}

static const char *const ways_back[] = {
    "%s/wsn/NotificationBroker",
    "webhook+%s/wsn/topics/t:news?xmlns:t=urn:test",
};

START_TEST(a_subscription_that_points_back_does_not_loop)
{
    test_daemon *wsnd = daemon_run(new_broker());
    test_peer *consumer = listen_at(wsnd);
    subscribe(wsnd, test_replace(ways_back[_i], "%s", wsnd->url), TOPIC("t:news"));

    publish(wsnd, "t:news", "<t:n>1</t:n>");
    daemon_await_log(wsnd, "stopped a loop");
    publish(wsnd, "t:news", "<t:n>2</t:n>");
    assert_payloads(consumer, "1 2");
}
END_TEST

START_TEST(a_broker_that_is_its_own_camera_does_not_loop)
{
    test_daemon *wsnd = new_broker();
    daemon_set(wsnd, "stop.grace=200ms");
    daemon_write(wsnd, "consumer.cfg", test_text("mirror.camera = %s\n", wsnd->url));
    test_peer *consumer = listen_at(daemon_run(wsnd));
    daemon_await_log(wsnd, "subscribed at");

    publish(wsnd, "t:news", "<t:n>1</t:n>");
    daemon_await_log(wsnd, "stopped a loop");
    publish(wsnd, "t:news", "<t:n>2</t:n>");
    assert_payloads(consumer, "1 2");
}
END_TEST

/* For each broker, the digits of those that it subscribes at. */
static const struct {
    const char *why;
    const char *sources[4];
} shapes[] = {
    { "itself", { "0" } },
    { "a pair", { "1", "0" } },
    { "a ring", { "2", "0", "1" } },
    { "a full mesh", { "123", "023", "013", "012" } },
};

START_TEST(each_subscriber_gets_each_message_once)
{
    const char *const *sources = shapes[_i].sources;
    test_daemon *brokers[4];
    test_peer *consumers[4];
    int count = 0;

    while (count < 4 && sources[count])
        brokers[count++] = new_broker();
    for (int i = 0; i < count; i++) {
        const char *file = "";
        for (const char *at = sources[i]; *at; at++)
            file = test_text(
                "%s%s", file,
                upstream_entry(test_text("b%c", *at), brokers[*at - '0']->broker, "news"));
        daemon_write(brokers[i], "consumer.cfg", file);
        consumers[i] = listen_at(daemon_run(brokers[i]));
    }
    for (int i = 0; i < count; i++)
        WAIT_UNTIL(test_count(daemon_log(brokers[i]), "subscribed at") == strlen(sources[i]),
                   "the subscriptions of %s", shapes[_i].why);

    /* The second turn follows any echo of the first on every link. */
    for (int turn = 0; turn < 2 * count; turn++) {
        publish_numbers(brokers[turn % count], "t:news", 5 * turn + 1, 5 * turn + 5);
        for (int i = 0; i < count; i++)
            assert_payloads(consumers[i], numbers(1, 5 * turn + 5));
    }
}
END_TEST

START_TEST(a_message_stops_after_eight_brokers)
{
    test_daemon *chain[9];
    for (size_t i = 0; i < G_N_ELEMENTS(chain); i++) {
        chain[i] = daemon_run(new_broker());
        if (i > 0)
            subscribe(chain[i - 1], chain[i]->broker, "");
    }
    test_peer *eighth = listen_at(chain[7]), *ninth = listen_at(chain[8]);

    const char *id = publish(chain[0], "t:news", "<t:n>1</t:n>");
    daemon_await_log(chain[8], "8 hops");
    publish(chain[1], "t:news", "<t:n>2</t:n>");
    assert_payloads(eighth, "1 2");
    assert_payloads(ninth, "2");
    assert_xpath(peer_request(eighth, 0), "//wsnd:Message/@origin", id);
    ck_assert_uint_eq(test_count(xpath(peer_request(eighth, 0), "//@hops"), " "), 7);
}
END_TEST

START_TEST(a_repeated_delivery_is_recognised_after_a_restart)
{
    test_daemon *first = daemon_run(new_broker()), *second = daemon_run(new_broker());
    test_peer *link = listen_at(first), *consumer = listen_at(second);
    publish(first, "t:news", "<t:n>1</t:n>");

    for (int i = 0; i < 2; i++) {
        assert_status(request(second->broker, peer_request(link, 0)->body), 202);
        assert_payloads(consumer, "1");
        daemon_restart(second);
    }
    publish(second, "t:news", "<t:n>2</t:n>");
    assert_payloads(consumer, "1 2");
}
END_TEST

START_TEST(nothing_is_lost_while_the_subscribing_broker_is_down)
{
    test_daemon *up = daemon_run(new_broker()), *down = new_broker();
    daemon_write(down, "consumer.cfg", upstream_entry("up", up->broker, "news"));
    test_peer *consumer = listen_at(daemon_run(down));
    daemon_await_log(down, "subscribed at");

    daemon_stop(down);
    publish_numbers(up, "t:news", 1, 20);
    daemon_crash_and_restart(up);
    daemon_run(down);
    assert_payloads(consumer, numbers(1, 20));
}
END_TEST

static const char *const bad_trails[] = {
    "<wsnd:Message id='seven'/>",
    "<wsnd:Message hops='a b'/>",
    "<wsnd:Message/><wsnd:Message/>",
};

START_TEST(a_malformed_trail_is_refused)
{
    test_daemon *wsnd = daemon_run(new_broker());
    const char *header = test_text("<wsnd:Trail>%s</wsnd:Trail>", bad_trails[_i]);
    const wire *reply = call(wsnd->broker, notify_body("t:news", "<t:n/>"), .soap_headers = header);
    ck_assert_str_eq(fault_code(reply), "Sender");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("federation");
    TCase *tc = test_case(suite, "federation");
    ADD_TABLE_TEST(tc, a_subscription_that_points_back_does_not_loop, ways_back);
    tcase_add_test(tc, a_broker_that_is_its_own_camera_does_not_loop);
    ADD_TABLE_TEST(tc, each_subscriber_gets_each_message_once, shapes);
    tcase_add_test(tc, a_message_stops_after_eight_brokers);
    tcase_add_test(tc, a_repeated_delivery_is_recognised_after_a_restart);
    tcase_add_test(tc, nothing_is_lost_while_the_subscribing_broker_is_down);
    ADD_TABLE_TEST(tc, a_malformed_trail_is_refused, bad_trails);
    return suite;
}
