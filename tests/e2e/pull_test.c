/* Pull points. */
#include "e2e/requests.h"

/* BN-48, BN-49, BN-50, BN-51 */
START_TEST(a_pull_point_hands_out_each_message_once_oldest_first)
{
    test_daemon *wsnd = daemon_start();
    const char *pull_point = create_pull_point(wsnd);
    ck_assert(g_str_has_prefix(pull_point, daemon_url(wsnd, "/wsn/pullpoints/")));
    const char *subscription = subscribe(wsnd, pull_point, TOPIC("t:news"));
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "");
    publish_numbers(wsnd, "t:news", 1, 300);

    ck_assert_str_eq(pull(pull_point, GET_AT_MOST("0")), "");
    const wire *reply = call_ok(pull_point, GET_AT_MOST(" 1 "));
    assert_xpath(reply, "//wsnt:SubscriptionReference/wsa:Address", subscription);
    ck_assert_str_eq(xpath_expanded(reply, "//wsnt:Topic"), "{urn:test}news");
    assert_xpath(reply, "//wsnt:Topic/@Dialect", DIALECT("Full"));
    ck_assert_str_eq(pull(pull_point, GET_AT_MOST("2")), "2 3");
    assert_fault(call(pull_point, GET_AT_MOST("-1")), NULL, "MaximumNumber");
    assert_fault(call(pull_point, GET_AT_MOST("few")), NULL, "MaximumNumber");
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), numbers(4, 300));

    publish_numbers(wsnd, "t:news", 301, 302);
    ck_assert_str_eq(pull(pull_point, GET_AT_MOST("99999999999999999999999")), "301 302");
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "");
}
END_TEST

/* BN-49, SA-13 */
START_TEST(a_notify_to_a_pull_point_goes_only_there)
{
    test_daemon *wsnd = daemon_start();
    const char *pull_point = create_pull_point(wsnd), *bystander = create_pull_point(wsnd);
    subscribe(wsnd, bystander, NULL);
    assert_status(call(pull_point, notify_body("news", "<t:n>1</t:n>"),
                       .soap_headers = "<wsa:Action>http://docs.oasis-open.org/wsn/bw-2/PullPoint/"
                                       "Notify</wsa:Action>"),
                  202);
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "1");
    ck_assert_str_eq(pull(bystander, GET_MESSAGES), "");
}
END_TEST

/* BN-49 */
START_TEST(another_producer_can_fill_a_pull_point)
{
    test_daemon *producer = daemon_start(), *holder = daemon_start();
    const char *pull_point = create_pull_point(holder);
    subscribe(producer, pull_point, NULL);
    publish_numbers(producer, "news", 1, 1);
    assert_pulled_in_time(pull_point, "1");
}
END_TEST

/* BN-3 */
START_TEST(each_subscription_puts_its_own_copy_in)
{
    test_daemon *wsnd = daemon_start();
    const char *pull_point = create_pull_point(wsnd);
    subscribe(wsnd, pull_point, TOPIC("a"));
    subscribe(wsnd, pull_point, TOPIC("a|b"));
    publish_numbers(wsnd, "a", 1, 1);
    publish_numbers(wsnd, "b", 2, 2);
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "1 1 2");
}
END_TEST

/* BN-45 */
START_TEST(a_paused_subscription_holds_back_from_its_pull_point)
{
    test_daemon *wsnd = daemon_start();
    const char *pull_point = create_pull_point(wsnd);
    const char *subscription = subscribe(wsnd, pull_point, NULL);
    call_ok(subscription, PAUSE);
    publish_numbers(wsnd, "a", 1, 3);
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "");
    call_ok(subscription, RESUME);
    publish_numbers(wsnd, "a", 4, 6);
    assert_pulled_in_time(pull_point, numbers(1, 6));
}
END_TEST

/* BN-52: ours discard nothing. */
START_TEST(a_pull_point_and_its_place_survive_a_crash)
{
    test_daemon *wsnd = daemon_start();
    const char *pull_point = create_pull_point(wsnd);
    subscribe(wsnd, pull_point, NULL);
    publish_numbers(wsnd, "a", 1, 5);
    ck_assert_str_eq(pull(pull_point, GET_AT_MOST("2")), "1 2");
    daemon_crash_and_restart(wsnd);
    publish_numbers(wsnd, "a", 6, 6);
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "3 4 5 6");
}
END_TEST

START_TEST(a_reply_is_bounded_in_count_and_bytes)
{
    test_daemon *wsnd = daemon_start("limits.pull_messages=3", "limits.pull_bytes=64KiB");
    const char *pull_point = create_pull_point(wsnd);
    subscribe(wsnd, pull_point, NULL);
    publish_numbers(wsnd, "a", 1, 3);
    for (int n = 4; n <= 7; n++)
        publish(wsnd, "a",
                test_text("<t:n pad='%s'>%d</t:n>", test_repeat("x", n < 7 ? 25000 : 100000), n));
    const char *replies[] = { "1 2 3", "4 5", "6", "7", "" };
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++)
        ck_assert_str_eq(pull(pull_point, GET_AT_MOST("100")), replies[i]);
}
END_TEST

/* BN-53 */
START_TEST(destroying_a_pull_point_ends_the_subscriptions_that_feed_it)
{
    test_daemon *wsnd = daemon_start();
    const char *pull_point = create_pull_point(wsnd);
    const char *subscription = subscribe(wsnd, pull_point, NULL);
    call_ok(pull_point, "<wsnt:DestroyPullPoint/>");
    await_end(subscription);
    assert_fault(call(pull_point, GET_MESSAGES), "r:ResourceUnknownFault", NULL);
    assert_fault(call(pull_point, notify_body("a", "<t:n/>")), "r:ResourceUnknownFault", NULL);
}
END_TEST

/* BN-48 */
START_TEST(a_pull_point_too_many_gets_its_fault)
{
    test_daemon *wsnd = daemon_start("limits.pull_points=1");
    create_pull_point(wsnd);
    assert_fault(call(wsnd->broker, "<wsnt:CreatePullPoint/>"), "wsnt:UnableToCreatePullPointFault",
                 "limits.pull_points");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pull");
    TCase *tc = test_case(suite, "pull");
    tcase_add_test(tc, a_pull_point_hands_out_each_message_once_oldest_first);
    tcase_add_test(tc, a_notify_to_a_pull_point_goes_only_there);
    tcase_add_test(tc, another_producer_can_fill_a_pull_point);
    tcase_add_test(tc, each_subscription_puts_its_own_copy_in);
    tcase_add_test(tc, a_paused_subscription_holds_back_from_its_pull_point);
    tcase_add_test(tc, a_pull_point_and_its_place_survive_a_crash);
    tcase_add_test(tc, a_reply_is_bounded_in_count_and_bytes);
    tcase_add_test(tc, destroying_a_pull_point_ends_the_subscriptions_that_feed_it);
    tcase_add_test(tc, a_pull_point_too_many_gets_its_fault);
    return suite;
}
