/* Demand-based publishing: the broker subscribes at a publisher only while someone listens. */
#include "e2e/upstream_producer.h"

#define OFFER(text) "<br:Topic Dialect='" DIALECT("Full") "'>" text "</br:Topic>"

static test_daemon *start(void)
{
    return daemon_start("delivery.retry_min=10ms", "delivery.retry_max=50ms");
}

static const char *register_at(test_daemon *wsnd, const char *publisher, const char *topics,
                               const char *rest)
{
    const char *body =
        test_text("<br:RegisterPublisher><br:PublisherReference><wsa:Address>%s"
                  "</wsa:Address></br:PublisherReference>%s<br:Demand>true</br:Demand>"
                  "%s</br:RegisterPublisher>",
                  publisher, topics, rest);
    return xpath(call_ok(wsnd->broker, body), "//br:PublisherRegistrationReference/wsa:Address");
}

static test_producer *register_new(test_daemon *wsnd, const char *topics)
{
    test_producer *publisher = producer_start();
    register_at(wsnd, producer_url(publisher), topics, "");
    return publisher;
}

START_TEST(br_10_br_11_the_subscription_follows_the_demand)
{
    test_daemon *wsnd = start();
    test_producer *publisher = register_new(wsnd, OFFER("t:news"));
    test_peer *consumer = peer_start();

    const char *first = subscribe(wsnd, peer_url(consumer), TOPIC("t:news"));
    producer_await(publisher, "t:news");
    publish_at(producer_consumer(publisher), "t:news", "<t:n>1</t:n>");
    assert_payloads(consumer, "1");

    call_ok(first, "<wsnt:PauseSubscription/>");
    producer_await(publisher, "t:news(paused)");
    call_ok(first, "<wsnt:ResumeSubscription/>");
    producer_await(publisher, "t:news");
    call_ok(first, "<wsnt:Unsubscribe/>");
    producer_await(publisher, "t:news(paused)");

    const char *second = subscribe(wsnd, peer_url(consumer), TOPIC("t:news"));
    producer_await(publisher, "t:news");
    call_ok(second, "<wsnt:Renew><wsnt:TerminationTime>PT1S</wsnt:TerminationTime></wsnt:Renew>");
    producer_await(publisher, "t:news(paused)");
    ck_assert_uint_eq(producer_count(publisher, "Subscribe"), 1);
}
END_TEST

static const struct {
    const char *offered, *filter, *state;
} overlaps[] = {
    { OFFER("t:news"), "", "t:news" },
    { OFFER("t:news"), FILTER(CONTENT("/a")), "t:news" },
    { OFFER("t:news/eu"), TOPIC("t:news//."), "t:news/eu" },
    { OFFER("t:news//."), TOPIC("t:news/eu"), "t:news//." },
    { "", TOPIC("t:news"), "(all)" },
    { OFFER("t:news") OFFER("t:sport"), TOPIC("t:sport"), "t:sport" },
    { OFFER("t:news/*") OFFER("t:news/eu"), TOPIC("t:news/eu"), "t:news/*|t:news/eu" },
    { OFFER("t:news"), TOPIC("t:sport"), "" },
    { OFFER("t:news"), TOPIC("t:news/eu"), "" },
    { OFFER("t:news"), TOPIC("news"), "" },
};

START_TEST(br_11_demand_is_an_overlap_of_topics)
{
    test_daemon *wsnd = start();
    subscribe(wsnd, peer_url(peer_start()), overlaps[_i].filter);
    test_producer *publisher = register_new(wsnd, overlaps[_i].offered);

    /* Registrations are served in order, so the first has been weighed when this one is. */
    producer_await_count(register_new(wsnd, ""), "Renew", 1);
    producer_await(publisher, overlaps[_i].state);
}
END_TEST

START_TEST(br_11_a_publisher_that_cannot_pause_is_unsubscribed)
{
    test_daemon *wsnd = start();
    test_producer *publisher =
        producer_start(.cannot_pause = true, .cannot_renew = true, .grants_s = -1);
    register_at(wsnd, producer_url(publisher), OFFER("t:news"), "");

    for (unsigned round = 1; round <= 2; round++) {
        const char *subscription = subscribe(wsnd, peer_url(peer_start()), TOPIC("t:news"));
        producer_await(publisher, "t:news");
        call_ok(subscription, "<wsnt:Unsubscribe/>");
        producer_await(publisher, "");
        ck_assert_uint_eq(producer_count(publisher, "Subscribe"), round);
    }
}
END_TEST

/* More than the broker remembers at once, so that it must search for the last. */
START_TEST(br_11_the_last_of_many_subscribers_keeps_it_flowing)
{
    test_daemon *wsnd = daemon_start("store=memory");
    test_producer *publisher = register_new(wsnd, OFFER("t:news"));
    const char *consumer = peer_url(peer_start()), *subscriptions[300];

    for (size_t i = 0; i < G_N_ELEMENTS(subscriptions); i++)
        subscriptions[i] = subscribe(wsnd, consumer, TOPIC("t:news"));
    for (size_t i = 0; i < G_N_ELEMENTS(subscriptions); i++) {
        ck_assert_uint_eq(producer_count(publisher, "PauseSubscription"), 0);
        call_ok(subscriptions[i], "<wsnt:Unsubscribe/>");
    }
    producer_await(publisher, "t:news(paused)");
}
END_TEST

START_TEST(br_11_demand_survives_restarts)
{
    test_daemon *wsnd = start();
    test_producer *publisher = register_new(wsnd, OFFER("t:news"));
    daemon_crash_and_restart(wsnd);
    const char *subscription = subscribe(wsnd, peer_url(peer_start()), TOPIC("t:news"));
    producer_await(publisher, "t:news");

    daemon_restart(wsnd);
    call_ok(subscription, "<wsnt:PauseSubscription/>");
    producer_await(publisher, "t:news(paused)");
    daemon_restart(wsnd);
    call_ok(subscription, "<wsnt:ResumeSubscription/>");
    producer_await(publisher, "t:news");
    ck_assert_uint_eq(producer_count(publisher, "Subscribe"), 1);
}
END_TEST

START_TEST(br_12_the_end_of_a_registration_unsubscribes)
{
    test_daemon *wsnd = start();
    test_producer *publisher = producer_start();
    subscribe(wsnd, peer_url(peer_start()), "");
    const char *registration =
        register_at(wsnd, producer_url(publisher), OFFER("t:news") OFFER("t:sport"), "");
    producer_await_count(publisher, "Subscribe", 2);

    call_ok(registration, _i == 0 ? "<br:DestroyRegistration/>"
                                  : "<rl:SetTerminationTime><rl:RequestedLifetimeDuration>PT1S"
                                    "</rl:RequestedLifetimeDuration></rl:SetTerminationTime>");
    producer_await(publisher, "");
}
END_TEST

START_TEST(br_10_another_wsnd_can_be_the_publisher)
{
    test_daemon *wsnd = start(), *publisher = start();
    test_peer *consumer = peer_start();
    register_at(wsnd, publisher->broker, OFFER("t:news"), "");
    subscribe(wsnd, peer_url(consumer), TOPIC("t:news"));

    daemon_await_log(wsnd, "subscribed at");
    publish_numbers(publisher, "t:news", 1, 3);
    assert_payloads(consumer, "1 2 3");
}
END_TEST

START_TEST(a_registrant_cannot_subscribe_a_third_party)
{
    test_daemon *wsnd = start();
    test_producer *publisher = producer_start();
    subscribe(wsnd, peer_url(peer_start()), "");
    register_at(wsnd, producer_url(publisher), OFFER("t:news"),
                test_text("<wsnd:Attribute name='consumerReference'>%s</wsnd:Attribute>",
                          peer_url(peer_start())));
    producer_await(publisher, "t:news");
    assert_contains(producer_consumer(publisher), wsnd->url);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("demand");
    TCase *tc = test_case(suite, "demand");
    tcase_add_test(tc, br_10_br_11_the_subscription_follows_the_demand);
    ADD_TABLE_TEST(tc, br_11_demand_is_an_overlap_of_topics, overlaps);
    tcase_add_test(tc, br_11_a_publisher_that_cannot_pause_is_unsubscribed);
    tcase_add_test(tc, br_11_the_last_of_many_subscribers_keeps_it_flowing);
    tcase_add_test(tc, br_11_demand_survives_restarts);
    tcase_add_loop_test(tc, br_12_the_end_of_a_registration_unsubscribes, 0, 2);
    tcase_add_test(tc, br_10_another_wsnd_can_be_the_publisher);
    tcase_add_test(tc, a_registrant_cannot_subscribe_a_third_party);
    return suite;
}
