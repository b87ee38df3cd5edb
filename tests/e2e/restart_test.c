/* Starting, stopping and crashing. */
#include <signal.h>
#include <sqlite3.h>

#include "e2e/requests.h"

START_TEST(a_thousand_acknowledged_messages_survive_kill_9_and_arrive_in_order)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *consumer = peer_start(.down = true);
    subscribe(wsnd, peer_url(consumer), TOPIC("news"));
    publish_numbers(wsnd, "news", 1, 999);
    const char *last_id = publish(wsnd, "news", "<t:n>1000</t:n>");
    daemon_crash_and_restart(wsnd);
    peer_up(consumer);
    assert_payloads(consumer, numbers(1, 1000));
    assert_xpath(peer_request(consumer, 999), "//wsnd:Message/@id", last_id);
}
END_TEST

START_TEST(a_clean_stop_in_mid_flow_repeats_nothing)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    peer_always(consumer, .delay_ms = 15);
    const char *address = subscribe(wsnd, peer_url(consumer), NULL);
    call_ok(address, PAUSE);
    publish_numbers(wsnd, "news", 1, 60);
    call_ok(address, RESUME);
    for (size_t stop_at = 5; stop_at < 50; stop_at += 15) {
        peer_request(consumer, stop_at);
        daemon_restart(wsnd);
    }
    assert_payloads(consumer, numbers(1, 60));
}
END_TEST

static const int endings[] = { SIGKILL, SIGTERM };

START_TEST(an_unanswered_delivery_is_repeated_under_its_id)
{
    test_daemon *wsnd = daemon_start("stop.grace=100ms");
    test_peer *consumer = peer_start();
    peer_next(consumer, .act = PEER_HANG);
    subscribe(wsnd, peer_url(consumer), NULL);
    const char *id = publish(wsnd, "news", "<t:n>1</t:n>");
    publish_numbers(wsnd, "news", 2, 2);
    assert_xpath(peer_request(consumer, 0), "//wsnd:Message/@id", id);
    (endings[_i] == SIGKILL ? daemon_crash_and_restart : daemon_restart)(wsnd);
    assert_payloads(consumer, "1 2");
    assert_xpath(peer_request(consumer, 1), "//wsnd:Message/@id", id);
}
END_TEST

START_TEST(the_memory_store_delivers_and_keeps_nothing)
{
    test_daemon *wsnd = daemon_start("store=memory", QUICK_RETRIES);
    test_peer *consumer = peer_start(.down = true);
    const char *address = subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 20);
    peer_up(consumer);
    assert_payloads(consumer, numbers(1, 20));
    daemon_restart(wsnd);
    ck_assert(!resource_exists(address));
}
END_TEST

START_TEST(a_second_daemon_on_the_same_data_is_refused)
{
    test_daemon *first = daemon_start(), *second = daemon_new();
    test_peer *consumer = peer_start();
    subscribe(first, peer_url(consumer), NULL);
    second->data = first->data;
    run_result refused = daemon_try(second, NULL);
    ck_assert_int_eq(refused.status, 1);
    assert_contains(refused.errors, first->data);
    publish_numbers(first, "news", 1, 1);
    assert_payloads(consumer, "1");
}
END_TEST

START_TEST(a_store_from_a_later_version_is_refused)
{
    test_daemon *wsnd = daemon_start();
    daemon_stop(wsnd);
    sqlite3 *db;
    ck_assert_int_eq(sqlite3_open(test_text("%s/business.db", wsnd->data), &db), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(db, "UPDATE state SET format = 9999", NULL, NULL, NULL),
                     SQLITE_OK);
    sqlite3_close(db);
    run_result refused = daemon_try(wsnd, NULL);
    ck_assert_int_eq(refused.status, 1);
    assert_contains(refused.errors, "9999");
}
END_TEST

START_TEST(a_port_in_use_names_its_setting)
{
    const char *keys[] = { "listen", "kernel.listen" };
    test_daemon *wsnd = daemon_new();
    const char *taken = test_text("127.0.0.1:%d", peer_port(peer_start()));
    daemon_set(wsnd, "%s=%s", keys[_i], taken);
    run_result refused = daemon_try(wsnd, NULL);
    ck_assert_int_eq(refused.status, 1);
    assert_contains(refused.errors, keys[_i]);
    assert_contains(refused.errors, taken);
}
END_TEST

START_TEST(configuration_errors_are_all_named_and_stop_the_start)
{
    test_daemon *wsnd = daemon_new();
    daemon_write(wsnd, "notification.cfg", "# ours\ndelivery.bacth = 2\ntopics.fixed = maybe\n");
    daemon_write(wsnd, "subscribers.cfg", "\n\n\na.topicName = news\n");
    daemon_write(wsnd, "topics/a-topicset.xml", TOPIC_SET("\n\n\n\n<t:a></t:b>"));
    run_result refused = daemon_try(wsnd, _i ? "--check" : NULL);
    ck_assert_int_eq(refused.status, 1);
    const char *named[] = { "notification.cfg:2", "delivery.batch",    "notification.cfg:3",
                            "subscribers.cfg:4",  "consumerReference", "a-topicset.xml" };
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        assert_contains(refused.text, named[i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("restart");
    TCase *tc = test_case(suite, "restart");
    tcase_add_test(tc, a_thousand_acknowledged_messages_survive_kill_9_and_arrive_in_order);
    tcase_add_test(tc, a_clean_stop_in_mid_flow_repeats_nothing);
    ADD_TABLE_TEST(tc, an_unanswered_delivery_is_repeated_under_its_id, endings);
    tcase_add_test(tc, the_memory_store_delivers_and_keeps_nothing);
    tcase_add_test(tc, a_second_daemon_on_the_same_data_is_refused);
    tcase_add_test(tc, a_store_from_a_later_version_is_refused);
    tcase_add_loop_test(tc, a_port_in_use_names_its_setting, 0, 2);
    tcase_add_loop_test(tc, configuration_errors_are_all_named_and_stop_the_start, 0, 2);
    return suite;
}
