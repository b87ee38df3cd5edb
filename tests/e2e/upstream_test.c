/* consumer.cfg: the subscriptions that the broker holds at other producers. */
#include <signal.h>

#include "e2e/upstream_producer.h"

#define QUICK "delivery.retry_min=10ms", "delivery.retry_max=50ms"

static void configure(test_daemon *wsnd, test_producer *producer, const char *topic,
                      const char *more)
{
    daemon_write(wsnd, "consumer.cfg",
                 test_text("%s%s", upstream_entry("up", producer_url(producer), topic), more));
}

static test_daemon *start(test_producer *producer, const char *check, const char *more)
{
    test_daemon *wsnd = daemon_new(QUICK, test_text("upstream.check=%s", check));
    configure(wsnd, producer, "news", more);
    return daemon_run(wsnd);
}

START_TEST(messages_from_upstream_reach_subscribers)
{
    test_producer *producer = producer_start();
    test_daemon *wsnd = start(producer, "1h", "");
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), TOPIC("t:news"));

    producer_await(producer, "t:news");
    const wire *request = peer_request(producer_peer(producer), 0);
    ck_assert_str_eq(xpath_expanded(request, "//wsnt:TopicExpression"), "{urn:test}news");
    assert_xpath(request, "//wsnt:InitialTerminationTime", "PT3600S");
    assert_contains(producer_consumer(producer), daemon_url(wsnd, "/wsn/publish/"));

    publish_at(producer_consumer(producer), "t:news", "<t:n>1</t:n>");
    assert_payloads(consumer, "1");
    assert_lacks(daemon_log(wsnd), strrchr(producer_consumer(producer), '/'));
}
END_TEST

START_TEST(callback_needs_no_login_and_takes_only_its_topics)
{
    test_producer *producer = producer_start();
    test_daemon *wsnd = daemon_new(QUICK);
    configure(wsnd, producer, "news", "");
    daemon_write(wsnd, "users", "camera:digest:c2VjcmV0\n");
    daemon_run(wsnd);
    producer_await(producer, "t:news");

    assert_status(call(wsnd->broker, notify_body("t:news", "<t:n/>")), 401);
    assert_status(call(producer_consumer(producer), notify_body("t:news", "<t:n/>")), 202);
    assert_fault(call(producer_consumer(producer), notify_body("t:other", "<t:n/>")), NULL,
                 "other");
}
END_TEST

START_TEST(it_subscribes_on_behalf_of_each_consumer)
{
    test_producer *producer = producer_start();
    test_peer *first = peer_start(), *second = peer_start();
    start(producer, "1h",
          test_text("up.consumerReference = %s, %s\nup.raw = true\nup.content = /a\n",
                    peer_url(first), peer_url(second)));

    producer_await(producer, "t:news t:news");
    producer_await_count(producer, "Renew", 2);
    g_autoptr(GString) consumers = g_string_new(NULL);
    for (size_t i = 0; i < 4; i++) {
        const wire *request = peer_request(producer_peer(producer), i);
        g_string_append(consumers, xpath(request, "//wsnt:Subscribe[.//wsnt:UseRaw]"
                                                  "[.//wsnt:MessageContent='/a']//wsa:Address"));
    }
    assert_contains(consumers->str, peer_url(first));
    assert_contains(consumers->str, peer_url(second));
}
END_TEST

START_TEST(a_search_for_publishers_shows_no_consumer_s_password)
{
    test_producer *producer = producer_start();
    const char *consumer =
        test_text("%s?token=s3cret", test_replace(peer_url(peer_start()), "://", "://ann:s3cret@"));
    test_daemon *wsnd = start(producer, "1h", test_text("up.consumerReference = %s\n", consumer));

    const wire *reply = call_ok(wsnd->broker, "<wsnd:FindRegistrations/>");
    assert_has(reply, "//wsnd:Registration");
    assert_lacks(reply->body, "s3cret");
}
END_TEST

START_TEST(it_retries_until_the_producer_answers)
{
    test_producer *producer = producer_start();
    peer_down(producer_peer(producer));
    test_daemon *wsnd = start(producer, "1h", "");
    daemon_await_log(wsnd, "will keep trying");

    peer_next(producer_peer(producer), .status = 200, .body = "<html>starting</html>");
    peer_next(producer_peer(producer), .status = 200, .body = "not even XML");
    peer_next(producer_peer(producer), .status = 503);
    peer_up(producer_peer(producer));
    producer_await(producer, "t:news");
    ck_assert_uint_eq(producer_count(producer, "Subscribe"), 1);
}
END_TEST

#define HOUR_MS 3600000LL

/* With checks an hour apart, only a lease that was read rightly brings renewals. */
static const struct {
    const char *why;
    producer_habits habits;
    const char *path;
} habits[] = {
    { "a shorter lease than was asked", { .grants_s = 1 }, "/slot" },
    { "a clock that is years ahead", { .grants_s = 1, .skew_ms = 30000 * HOUR_MS }, "/slot" },
    { "a clock that is behind", { .grants_s = 1, .skew_ms = -5 * HOUR_MS }, "/slot" },
    { "minute 61", { .grants_s = 1, .writes_minute_61 = true }, "/slot" },
    { "refuses a long lease", { .grants_s = 1, .max_lease_s = 60 }, "/slot" },
    { "closes connections", { .grants_s = 1, .closes = true }, "/slot" },
    { "an empty address", { .grants_s = 1, .address = "" }, "/peer" },
    { "a relative address", { .grants_s = 1, .address = "/sub?id=1" }, "/sub?id=1" },
    { "a token by its own clock",
      { .grants_s = 1, .skew_ms = HOUR_MS, .password = "p<w" },
      "/slot" },
};

START_TEST(it_renews_in_spite_of_habits)
{
    test_producer *producer = producer_start_with(&habits[_i].habits);
    start(producer, "1h",
          habits[_i].habits.password ? "up.user = a&b\nup.password = p<w\nup.auth = token\n" : "");

    producer_await_count(producer, "Renew", 2);
    test_peer *peer = producer_peer(producer);
    ck_assert_msg(producer_count(producer, "Subscribe") == 1, "%s", habits[_i].why);
    ck_assert_str_eq(peer_request(peer, peer_count(peer) - 1)->path, habits[_i].path);
}
END_TEST

START_TEST(an_address_from_behind_nat_is_mended)
{
    const char *inside = test_text("http://localhost:%d/inner?id=7", test_port());
    test_producer *producer = producer_start(.address = inside);
    start(producer, "1h", "");

    producer_await_count(producer, "Renew", 1);
    ck_assert_str_eq(peer_request(producer_peer(producer), 1)->path, "/inner?id=7");
}
END_TEST

static const producer_habits forgetful[] = {
    { .grants_s = 0 },
    { .is_vague = true },
    { .grants_s = -1, .cannot_renew = true },
};

START_TEST(it_subscribes_again_when_forgotten)
{
    test_producer *producer = producer_start_with(&forgetful[_i]);
    start(producer, "100ms", "");
    peer_request(producer_peer(producer), 3);
    ck_assert_uint_eq(producer_count(producer, "Subscribe"), 1);

    producer_forget(producer);
    producer_await_count(producer, "Subscribe", 2);
    ck_assert_str_eq(producer_state(producer), "t:news");
}
END_TEST

START_TEST(a_lease_that_cannot_be_renewed_is_replaced_in_one_slot)
{
    test_producer *producer =
        producer_start(.grants_s = 1, .cannot_renew = true, .has_one_slot = true);
    start(producer, "1h", "");
    producer_await_count(producer, "Subscribe", 2);
    ck_assert_uint_eq(producer_peak(producer), 1);
}
END_TEST

START_TEST(with_room_the_next_subscription_is_made_before_the_last_is_ended)
{
    test_producer *producer = producer_start(.grants_s = 1, .cannot_renew = true);
    start(producer, "1h", "");
    producer_await_count(producer, "Unsubscribe", 2);
    ck_assert_uint_ge(producer_count(producer, "Subscribe"), 3);
    ck_assert_uint_eq(producer_peak(producer), 2);
}
END_TEST

START_TEST(an_outage_costs_no_subscription)
{
    test_producer *producer = producer_start();
    test_daemon *wsnd = start(producer, "100ms", "");
    producer_await_count(producer, "Renew", 1);

    peer_down(producer_peer(producer));
    daemon_await_log(wsnd, "will keep trying");
    peer_next(producer_peer(producer), .status = 503);
    peer_next(producer_peer(producer), .status = 401);
    peer_up(producer_peer(producer));
    daemon_await_log(wsnd, "in touch again");
    ck_assert_uint_eq(producer_count(producer, "Subscribe"), 1);
    ck_assert_uint_eq(producer_count(producer, "Unsubscribe"), 0);
}
END_TEST

START_TEST(a_restart_reuses_the_subscription)
{
    test_producer *producer = producer_start();
    test_daemon *wsnd = start(producer, "1h", "");
    producer_await_count(producer, "Renew", 1);

    if (_i == 0) {
        daemon_restart(wsnd);
    } else {
        /* Its notes were written before the Renew, so before this. */
        publish(wsnd, "t:other", "<t:n/>");
        daemon_crash_and_restart(wsnd);
    }
    producer_await_count(producer, "Renew", 2);
    ck_assert_uint_eq(producer_count(producer, "Subscribe"), 1);
    publish_at(producer_consumer(producer), "t:news", "<t:n/>");
}
END_TEST

static void apply(test_daemon *wsnd, bool by_restart)
{
    if (by_restart)
        daemon_restart(wsnd);
    else
        daemon_signal(wsnd, SIGHUP);
}

START_TEST(a_changed_entry_replaces_and_a_removed_one_unsubscribes)
{
    test_producer *producer = producer_start();
    test_daemon *wsnd = start(producer, "1h", "");
    producer_await(producer, "t:news");

    configure(wsnd, producer, "sport", "");
    apply(wsnd, _i);
    producer_await(producer, "t:sport");
    ck_assert_uint_eq(producer_peak(producer), 1);

    daemon_write(wsnd, "consumer.cfg", "# nothing\n");
    apply(wsnd, _i);
    producer_await(producer, "");
    assert_fault(call(producer_consumer(producer), notify_body("t:sport", "<t:n/>")), NULL, NULL);
}
END_TEST

START_TEST(a_moved_entry_leaves_the_old_producer)
{
    test_producer *old = producer_start(), *new = producer_start();
    test_daemon *wsnd = start(old, "1h", "");
    producer_await(old, "t:news");

    configure(wsnd, new, "news", "up.user = for-the-new\nup.password = pw\n");
    apply(wsnd, _i);
    producer_await(new, "t:news");
    ck_assert_str_eq(producer_state(old), "");
    for (size_t i = 0; i < peer_count(producer_peer(old)); i++)
        ck_assert_ptr_null(wire_header(peer_request(producer_peer(old), i), "Authorization"));
}
END_TEST

START_TEST(credentials_go_only_to_the_configured_host)
{
    test_peer *elsewhere = peer_start();
    test_producer *producer = producer_start(.address = peer_url(elsewhere));
    start(producer, "1h",
          test_text("up.user = ann\nup.password = pw\nup.auth = %s\n", _i ? "token" : "basic"));

    const wire *at_home = peer_request(producer_peer(producer), 0),
               *away = peer_request(elsewhere, 0);
    ck_assert(wire_header(at_home, "Authorization") || strstr(at_home->body, ">ann<"));
    ck_assert_ptr_null(wire_header(away, "Authorization"));
    assert_lacks(away->body, "UsernameToken");
}
END_TEST

START_TEST(a_reload_brings_a_new_password)
{
    test_producer *producer = producer_start(.password = "right");
    test_daemon *wsnd =
        start(producer, "1h", "up.user = a\nup.auth = token\nup.password = wrong\n");
    daemon_await_log(wsnd, "will keep trying");

    configure(wsnd, producer, "news", "up.user = a\nup.auth = token\nup.password = right\n");
    daemon_signal(wsnd, SIGHUP);
    producer_await(producer, "t:news");
}
END_TEST

START_TEST(a_hanging_producer_does_not_hold_up_the_stop)
{
    test_producer *producer = producer_start();
    peer_always(producer_peer(producer), .act = PEER_HANG);
    test_daemon *wsnd = daemon_new("stop.grace=100ms", "delivery.timeout=1h");
    configure(wsnd, producer, "news", "");
    daemon_run(wsnd);
    peer_request(producer_peer(producer), 0);
    daemon_stop(wsnd);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("upstream");
    TCase *tc = test_case(suite, "consumer.cfg");
    tcase_add_test(tc, messages_from_upstream_reach_subscribers);
    tcase_add_test(tc, callback_needs_no_login_and_takes_only_its_topics);
    tcase_add_test(tc, it_subscribes_on_behalf_of_each_consumer);
    tcase_add_test(tc, a_search_for_publishers_shows_no_consumer_s_password);
    tcase_add_loop_test(tc, a_restart_reuses_the_subscription, 0, 2);
    tcase_add_loop_test(tc, a_changed_entry_replaces_and_a_removed_one_unsubscribes, 0, 2);
    tcase_add_loop_test(tc, a_moved_entry_leaves_the_old_producer, 0, 2);
    tcase_add_loop_test(tc, credentials_go_only_to_the_configured_host, 0, 2);
    tcase_add_test(tc, a_reload_brings_a_new_password);

    tc = test_case(suite, "leases");
    tcase_add_test(tc, it_retries_until_the_producer_answers);
    ADD_TABLE_TEST(tc, it_renews_in_spite_of_habits, habits);
    tcase_add_test(tc, an_address_from_behind_nat_is_mended);
    ADD_TABLE_TEST(tc, it_subscribes_again_when_forgotten, forgetful);
    tcase_add_test(tc, a_lease_that_cannot_be_renewed_is_replaced_in_one_slot);
    tcase_add_test(tc, with_room_the_next_subscription_is_made_before_the_last_is_ended);
    tcase_add_test(tc, an_outage_costs_no_subscription);
    tcase_add_test(tc, a_hanging_producer_does_not_hold_up_the_stop);
    return suite;
}
