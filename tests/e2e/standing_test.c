/* Standing subscriptions: the entries of subscribers.cfg. */
#include <unistd.h>

#include "e2e/requests.h"
#include "support/dead_letters.h"

static const char *entry(const char *id, const char *consumers, const char *more)
{
    return test_text("%s.consumerReference=%s\n%s.topicName=news\n%s.topicURI=urn:test\n"
                     "%s.topicPrefix=x\n%s",
                     id, consumers, id, id, id, more);
}

static test_daemon *start_with(const char *subscribers)
{
    test_daemon *wsnd = daemon_new(QUICK_RETRIES);
    daemon_write(wsnd, "subscribers.cfg", subscribers);
    return daemon_run(wsnd);
}

START_TEST(restarts_neither_duplicate_them_nor_lose_their_backlog)
{
    test_peer *first = peer_start(.down = true), *second = peer_start(.down = true);
    test_daemon *wsnd =
        start_with(entry("a", test_text("%s, %s", peer_url(first), peer_url(second)), ""));
    publish_numbers(wsnd, "t:news", 1, 2);
    daemon_restart(wsnd);
    publish_numbers(wsnd, "t:other", 0, 0);
    publish_numbers(wsnd, "t:news", 3, 4);
    daemon_crash_and_restart(wsnd);
    publish_numbers(wsnd, "t:news", 5, 6);
    peer_up(first);
    assert_payloads(first, numbers(1, 6));
    peer_up(second);
    assert_payloads(second, numbers(1, 6));
    daemon_stop(wsnd);
    ck_assert_uint_eq(peer_count(first) + peer_count(second), 12);
}
END_TEST

START_TEST(a_missing_file_stops_the_start_and_costs_nothing)
{
    test_peer *consumer = peer_start(.down = true);
    const char *text = entry("a", peer_url(consumer), "");
    test_daemon *wsnd = start_with(text);
    publish_numbers(wsnd, "t:news", 1, 2);
    daemon_stop(wsnd);
    ck_assert_int_eq(unlink(test_text("%s/subscribers.cfg", wsnd->conf)), 0);
    run_result refused = daemon_try(wsnd, NULL);
    ck_assert_int_eq(refused.status, 1);
    assert_contains(refused.errors, "subscribers.cfg");

    daemon_write(wsnd, "subscribers.cfg", text);
    peer_up(consumer);
    daemon_run(wsnd);
    assert_payloads(consumer, "1 2");
}
END_TEST

START_TEST(a_removed_entry_leaves_dead_letters)
{
    test_daemon *wsnd = start_with(entry("a", peer_url(peer_start(.down = true)), ""));
    publish_numbers(wsnd, "t:news", 1, 2);
    daemon_write(wsnd, "subscribers.cfg", "");
    daemon_restart(wsnd);
    publish_numbers(wsnd, "t:news", 3, 3);
    ck_assert_str_eq(dead_payloads(wsnd), "1 2");
}
END_TEST

START_TEST(a_corrected_address_gets_the_backlog)
{
    test_daemon *wsnd = start_with(entry("a", peer_url(peer_start(.down = true)), ""));
    publish_numbers(wsnd, "t:news", 1, 2);
    test_peer *consumer = peer_start();
    daemon_write(wsnd, "subscribers.cfg", entry("a", peer_url(consumer), ""));
    daemon_restart(wsnd);
    assert_payloads(consumer, "1 2");
}
END_TEST

START_TEST(a_consumer_cannot_end_one)
{
    test_peer *consumer = peer_start();
    test_daemon *wsnd = start_with(entry("a", peer_url(consumer), ""));
    publish_numbers(wsnd, "t:news", 1, 1);
    const char *address = xpath(peer_request(consumer, 0), "//wsnt:SubscriptionReference");
    assert_fault(call(address, UNSUBSCRIBE), NULL, NULL);
    assert_fault(call(address, RENEW("PT0.1S")), NULL, NULL);
    publish_numbers(wsnd, "t:news", 2, 2);
    assert_payloads(consumer, "1 2");
}
END_TEST

static const struct {
    const char *keys, *payloads, *last_delivery;
} options[] = {
    { "", "1 2 3", "/s11:Envelope and count(//wsnt:Message) = 1" },
    { "a.soap=1.2", "1 2 3", "/s12:Envelope" },
    { "a.raw=true", "1 2 3", "//s11:Body/t:n" },
    { "a.batch=3", "1 2 3", "count(//wsnt:Message) > 1" },
    { "a.content=/p:n != 2\na.prefix.p=urn:test", "1 3", "//t:n" },
    { "a.dialect=" DIALECT("Full"), "1 2 3", "//wsnt:Topic/@Dialect = '" DIALECT("Full") "'" },
};

START_TEST(every_subscription_option_is_a_key)
{
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd = start_with(entry("a", peer_url(consumer), options[_i].keys));
    publish_numbers(wsnd, "t:news", 1, 3);
    daemon_stop(wsnd);
    peer_up(consumer);
    daemon_run(wsnd);
    assert_payloads(consumer, options[_i].payloads);
    assert_has(peer_request(consumer, peer_count(consumer) - 1), options[_i].last_delivery);
}
END_TEST

START_TEST(files_as_people_save_them_work_like_clean_ones)
{
    test_peer *consumer = peer_start();
    test_daemon *wsnd = daemon_new("topics.fixed=true");
    size_t size;
    const char *topics =
        recode("<?xml version='1.0' encoding='UTF-16'?>\r\n<!-- é -->\r\n" TOPIC_SET(
                   "\r\n<t:température wstop:topic='true'/>\r\n") "  ",
               "UTF-16", &size);
    test_write(test_text("%s/topics/é-topicset.xml", wsnd->conf), topics, (ssize_t)size);
    daemon_write(wsnd, "notification.cfg", "\uFEFFdelivery.batch = 2 \t\r\n\r\n! é");
    daemon_write(wsnd, "subscribers.cfg",
                 test_text("\uFEFFé.consumerReference = %s , \r\n  # é\r\né.topicURI: urn:test \r\n"
                           "é.topicName=température\t",
                           peer_url(consumer)));
    publish_numbers(daemon_run(wsnd), "t:température", 1, 1);
    assert_payloads(consumer, "1");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("standing");
    TCase *tc = test_case(suite, "standing");
    tcase_add_test(tc, restarts_neither_duplicate_them_nor_lose_their_backlog);
    tcase_add_test(tc, a_missing_file_stops_the_start_and_costs_nothing);
    tcase_add_test(tc, a_removed_entry_leaves_dead_letters);
    tcase_add_test(tc, a_corrected_address_gets_the_backlog);
    tcase_add_test(tc, a_consumer_cannot_end_one);
    ADD_TABLE_TEST(tc, every_subscription_option_is_a_key, options);
    tcase_add_test(tc, files_as_people_save_them_work_like_clean_ones);
    return suite;
}
