/* Subscribe and its faults, and the subscription manager. */
#include "e2e/requests.h"
#include "support/dead_letters.h"

/* BN-1, BN-2, BN-4, BN-32, BR-2 */
START_TEST(a_subscription_gets_an_address_and_deliveries)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    const wire *reply = call_ok(
        wsnd->broker, subscribe_body(peer_url(consumer), TOPIC("news") LEASE("PT1H") POLICY("")));
    ck_assert_str_eq(child_names(reply, "//wsnt:SubscribeResponse"),
                     "SubscriptionReference CurrentTime TerminationTime");
    const char *address = xpath(reply, "//wsnt:SubscriptionReference/wsa:Address");
    const char *folder = daemon_url(wsnd, "/wsn/subscriptions/");
    ck_assert(g_str_has_prefix(address, folder));
    ck_assert(g_uuid_string_is_valid(address + strlen(folder)));

    publish(wsnd, "news", "<t:n>1</t:n>");
    assert_xpath(peer_request(consumer, 0), "//wsnt:SubscriptionReference/wsa:Address", address);
}
END_TEST

/* BN-3 */
START_TEST(identical_requests_make_two_subscriptions_and_a_warning)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    const char *first = subscribe(wsnd, peer_url(consumer), TOPIC("news"));
    assert_lacks(daemon_log(wsnd), "subscriptions.reuse");
    ck_assert_str_ne(first, subscribe(wsnd, peer_url(consumer), TOPIC("news")));
    daemon_await_log(wsnd, "subscriptions.reuse");
    publish(wsnd, "news", "<t:n>1</t:n>");
    assert_payloads(consumer, "1 1");
}
END_TEST

START_TEST(reuse_returns_the_identical_subscription)
{
    test_daemon *wsnd = daemon_start("subscriptions.reuse=true");
    test_peer *consumer = peer_start();
    const char *url = peer_url(consumer);
    const char *first = subscribe(wsnd, url, TOPIC("t:news") LEASE("PT1H"));
    daemon_restart(wsnd);
    const wire *again = call_ok(
        wsnd->broker,
        subscribe_body(url, FILTER("<wsnt:TopicExpression xmlns:other='urn:test' Dialect='" DIALECT(
                                "Full") "'>other:news</wsnt:TopicExpression>") LEASE("P2D")));
    assert_xpath(again, "//wsnt:SubscriptionReference/wsa:Address", first);
    ck_assert_int_gt(xpath_time_ms(again, "//wsnt:TerminationTime"), wall_ms() + 86400000);
    publish_numbers(wsnd, "t:news", 1, 3);
    assert_payloads(consumer, "1 2 3");

    ck_assert_str_ne(first, subscribe(wsnd, url, TOPIC("t:sport")));
    ck_assert_str_ne(first, subscribe(wsnd, url, TOPIC("t:news") POLICY("<wsnt:UseRaw/>")));
    ck_assert_str_ne(first, subscribe(wsnd, test_text("%s/2", url), TOPIC("t:news")));
}
END_TEST

static const struct {
    const char *id, *rest, *fault, *words;
    const char *listed; /* the QName in the fault's own child */
} refusals[] = {
    { "BN-5 BN-23", FILTER("<t:Colour>red</t:Colour>"), "InvalidFilterFault", "Colour",
      "{urn:test}Colour" },
    { "BN-5", FILTER(TOPIC_IN(DIALECT("Full"), "a") "<x:Y xmlns:x='urn:x'/>"), "InvalidFilterFault",
      NULL, "{urn:x}Y" },
    { "BN-6", FILTER(TOPIC_IN("urn:regex", "a.*")), "TopicExpressionDialectUnknownFault",
      "urn:regex", NULL },
    { "BN-7 TP-41", TOPIC("t:boiler///temp"), "InvalidTopicExpressionFault", NULL, NULL },
    { "BN-7", TOPIC("t:boi*"), "InvalidTopicExpressionFault", NULL, NULL },
    { "BN-7", TOPIC(""), "InvalidTopicExpressionFault", "empty", NULL },
    { "BN-8 TP-21", TOPIC("t:boilr"), "TopicNotSupportedFault", "boilr", NULL },
    { "BN-9", FILTER(CONTENT("v = ")), "InvalidMessageContentExpressionFault", NULL, NULL },
    { "BN-9", FILTER(CONTENT("")), "InvalidMessageContentExpressionFault", NULL, NULL },
    { "BN-9", FILTER(CONTENT("nope:v = 1")), "InvalidMessageContentExpressionFault", "nope", NULL },
    { "BN-9", FILTER(CONTENT("$v = 1")), "InvalidMessageContentExpressionFault", NULL, NULL },
    { "BN-9", FILTER(CONTENT("matches(v, 'a')")), "InvalidMessageContentExpressionFault", "matches",
      NULL },
    { "BN-9", FILTER("<wsnt:MessageContent Dialect='urn:sql'>v = 1</wsnt:MessageContent>"),
      "InvalidMessageContentExpressionFault", "urn:sql", NULL },
    { "BN-10", FILTER(PROPERTIES("((")), "InvalidProducerPropertiesExpressionFault", NULL, NULL },
    { "BN-11", LEASE("2001-01-01T00:00:00Z"), "UnacceptableInitialTerminationTimeFault", NULL,
      NULL },
    { "BN-12", POLICY("<wsnt:UseRaw/><t:Urgent/>"), "UnrecognizedPolicyRequestFault", "Urgent",
      "{urn:test}Urgent" },
    { "BN-13", BATCH("0"), "UnsupportedPolicyRequestFault", "Batch", "{urn:wsnd:1}Batch" },
    { "BN-13", BATCH("many"), "UnsupportedPolicyRequestFault", "Batch", "{urn:wsnd:1}Batch" },
};

START_TEST(a_refused_subscribe_gets_its_fault_and_makes_nothing)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new("limits.subscriptions=1")));
    const char *consumer = peer_url(peer_start());
    for (int soap12 = 0; soap12 <= 1; soap12++) {
        const wire *reply =
            call(wsnd->broker, subscribe_body(consumer, refusals[_i].rest), .soap12 = soap12);
        const char *fault = test_text("wsnt:%s", refusals[_i].fault);
        assert_fault(reply, fault, refusals[_i].words);
        ck_assert_str_eq(fault_code(reply), "Sender");
        if (refusals[_i].listed)
            ck_assert_str_eq(xpath_expanded(reply, test_text("//%s/wsnt:*", fault)),
                             refusals[_i].listed);
    }
    subscribe(wsnd, consumer, NULL);
}
END_TEST

static const char *const unusable_consumers[] = {
    "", "?", "not a URL", "gopher://127.0.0.1/x", "file:///no-such-file", "http://",
};

/* BN-15 */
START_TEST(an_unusable_consumer_is_refused)
{
    test_daemon *wsnd = daemon_start();
    for (size_t i = 0; i < G_N_ELEMENTS(unusable_consumers); i++)
        assert_fault(call(wsnd->broker, subscribe_body(unusable_consumers[i], NULL)),
                     "wsnt:SubscribeCreationFailedFault", NULL);
    assert_fault(call(wsnd->broker, "<wsnt:Subscribe/>"), NULL, "ConsumerReference");
}
END_TEST

/* BN-41, BN-44 */
START_TEST(unsubscribe_ends_just_that_subscription_for_good)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *leaver = peer_start(.down = true), *stayer = peer_start();
    const char *address = subscribe(wsnd, peer_url(leaver), NULL);
    subscribe(wsnd, peer_url(stayer), NULL);
    publish_numbers(wsnd, "news", 1, 2);
    assert_payloads(stayer, "1 2");
    daemon_restart(wsnd);
    call_ok(address, UNSUBSCRIBE);
    daemon_crash_and_restart(wsnd);

    peer_up(leaver);
    assert_fault(call(address, UNSUBSCRIBE), "r:ResourceUnknownFault", NULL);
    publish_numbers(wsnd, "news", 3, 3);
    assert_payloads(stayer, "1 2 3");
    ck_assert_str_eq(dead_payloads(wsnd), "");
    ck_assert_uint_eq(peer_count(leaver), 0);
}
END_TEST

/* BN-45, BN-46 */
START_TEST(a_paused_subscription_keeps_its_messages)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start(), *witness = peer_start();
    const char *address = subscribe(wsnd, peer_url(consumer), NULL);
    subscribe(wsnd, peer_url(witness), TOPIC("late"));
    call_ok(address, RESUME);
    call_ok(address, PAUSE);
    call_ok(address, PAUSE);
    publish_numbers(wsnd, "early", 1, 3);
    call_ok(address, RENEW("PT1H"));
    daemon_crash_and_restart(wsnd);
    publish_numbers(wsnd, "late", 4, 6);
    assert_payloads(witness, "4 5 6");
    ck_assert_uint_eq(peer_count(consumer), 0);

    call_ok(address, RESUME);
    assert_payloads(consumer, numbers(1, 6));
    call_ok(address, PAUSE);
    call_ok(address, UNSUBSCRIBE);
}
END_TEST

START_TEST(an_operation_on_the_wrong_kind_of_resource_is_refused)
{
    test_daemon *wsnd = daemon_start();
    const char *subscription = subscribe(wsnd, peer_url(peer_start()), NULL);
    const char *pull_point = create_pull_point(wsnd);
    assert_fault(call(subscription, GET_MESSAGES), NULL, NULL);
    assert_fault(call(subscription, "<wsnt:DestroyPullPoint/>"), NULL, NULL);
    assert_fault(call(pull_point, "<br:DestroyRegistration/>"), NULL, NULL);
    assert_fault(call(wsnd->broker, UNSUBSCRIBE), "r:ResourceUnknownFault", NULL);
    ck_assert(resource_exists(subscription) && resource_exists(pull_point));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("subscribe");
    TCase *tc = test_case(suite, "subscribe");
    tcase_add_test(tc, a_subscription_gets_an_address_and_deliveries);
    tcase_add_test(tc, identical_requests_make_two_subscriptions_and_a_warning);
    tcase_add_test(tc, reuse_returns_the_identical_subscription);
    ADD_TABLE_TEST(tc, a_refused_subscribe_gets_its_fault_and_makes_nothing, refusals);
    tcase_add_test(tc, an_unusable_consumer_is_refused);
    tcase_add_test(tc, unsubscribe_ends_just_that_subscription_for_good);
    tcase_add_test(tc, a_paused_subscription_keeps_its_messages);
    tcase_add_test(tc, an_operation_on_the_wrong_kind_of_resource_is_refused);
    return suite;
}
