/* The broker's own events, in the kernel realm. */
#include "e2e/admin_calls.h"

static test_daemon *watched_by(const test_peer *watcher)
{
    test_daemon *wsnd = daemon_new("delivery.retry_min=10ms", "delivery.retry_max=50ms");
    daemon_write(wsnd, "subscribers.cfg",
                 test_text("watch.consumerReference = %s\nwatch.topicName = events:*//.\n",
                           peer_url(watcher)));
    return daemon_run(wsnd);
}

static const wire *expect_event(test_peer *watcher, size_t index, const char *topic)
{
    const wire *event = peer_request(watcher, index);
    ck_assert_str_eq(xpath_expanded(event, "//wsnt:Topic"),
                     test_text("{urn:wsnd:events}%s", topic));
    return event;
}

START_TEST(each_event_has_its_topic)
{
    test_peer *watcher = peer_start(), *consumer = peer_start();
    test_daemon *wsnd = watched_by(watcher);
    peer_next(consumer, .status = 503);
    peer_next(consumer, .status = 503);
    peer_next(consumer, .status = 202);
    peer_next(consumer, .status = 400);
    const char *subscription =
        subscribe(wsnd, test_replace(peer_url(consumer), "//", "//me:hunter2@"), NULL);
    const wire *created = expect_event(watcher, 0, "subscription/created");
    assert_xpath(created, "//wsnd:Event/wsnd:Resource", id_in(subscription));
    assert_xpath(created, "//wsnd:Event/wsnd:Realm", "business");
    assert_lacks(created->body, "hunter2");

    publish_numbers(wsnd, "news", 1, 1);
    assert_xpath(expect_event(watcher, 1, "subscription/failing"), "//wsnd:Reason", "HTTP 503");
    expect_event(watcher, 2, "subscription/recovered");
    const char *rejected = publish(wsnd, "news", "<t:n>2</t:n>");
    assert_xpath(expect_event(watcher, 3, "deadLetter"), "//wsnd:MessageId", rejected);
    call_ok(subscription, "<wsnt:Unsubscribe/>");
    expect_event(watcher, 4, "subscription/ended");

    call_ok(wsnd->broker, "<br:RegisterPublisher/>");
    const wire *registered = expect_event(watcher, 5, "publisher/registered");
    ctl_ok(wsnd, "publishers", "delete", xpath(registered, "//wsnd:Resource"));
    expect_event(watcher, 6, "publisher/gone");
}
END_TEST

START_TEST(delivering_an_event_raises_none)
{
    test_peer *watcher = peer_start();
    test_daemon *wsnd = watched_by(watcher);
    peer_next(watcher, .status = 400);
    peer_next(watcher, .status = 503);
    for (size_t i = 0; i < 3; i++) {
        subscribe(wsnd, peer_url(watcher), TOPIC("news"));
        expect_event(watcher, i ? i + 1 : 0, "subscription/created");
    }
    assert_json(admin_get(wsnd, "/api/messages?realm=kernel"), "items.#", "3");
}
END_TEST

START_TEST(a_restart_announces_nothing_again)
{
    test_peer *watcher = peer_start();
    test_daemon *wsnd = watched_by(watcher);
    const char *subscription = subscribe(wsnd, peer_url(watcher), TOPIC("news"));
    expect_event(watcher, 0, "subscription/created");
    daemon_restart(wsnd);
    call_ok(subscription, "<wsnt:Unsubscribe/>");
    expect_event(watcher, 1, "subscription/ended");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("events");
    TCase *tc = test_case(suite, "events");
    tcase_add_test(tc, each_event_has_its_topic);
    tcase_add_test(tc, delivering_an_event_raises_none);
    tcase_add_test(tc, a_restart_announces_nothing_again);
    return suite;
}
