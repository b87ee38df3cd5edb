/* Which messages a subscription gets: filters, dialects and topic files. */
#include "e2e/requests.h"
#include "support/dead_letters.h"

#define FULL(text) TOPIC_IN(DIALECT("Full"), text)
#define NAMESPACE(attributes, topics)                                                              \
    "<wstop:TopicNamespace xmlns:wstop='http://docs.oasis-open.org/wsn/t-1' "                      \
    "xmlns:t='urn:test' " attributes ">" topics "</wstop:TopicNamespace>"

/* Each payload's text is its number. They are published in one Notify. */
static const struct {
    const char *topic, *payload;
} messages[] = {
    { "t:boiler", "<r><v>1</v></r>" },
    { "t:boiler/temp", "<r><v>2</v></r>" },
    { "t:boiler/temp/alarm", "<t:r><t:v>3</t:v></t:r>" },
    { "t:boiler/alarm", "<r xmlns='urn:test' level='high'><v>4</v></r>" },
    { "t:pump/flow", "<r level='high'><v>5</v></r>" },
    { "news/sport", "<r><v>6</v></r>" },
    { NULL, "<r><v>7</v></r>" },
};

static const struct {
    const char *id, *filter, *expected;
} selections[] = {
    { "BN-18", "", "1 2 3 4 5 6 7" },
    { "BN-18", FILTER(""), "1 2 3 4 5 6 7" },
    { "BN-19 TP-42", TOPIC("//*"), "1 2 3 4 5 6" },
    { "TP-2 TP-13", FILTER(TOPIC_IN(DIALECT("Simple"), "t:boiler")), "1" },
    { "TP-14", FILTER(TOPIC_IN(DIALECT("Concrete"), "t:boiler/temp")), "2" },
    { "TP-17", TOPIC("t:boiler//."), "1 2 3 4" },
    { "TP-17", TOPIC("t:boiler/*"), "2 4" },
    { "TP-9 TP-22", TOPIC("news/*"), "6" },
    { "TP-23", TOPIC("t:boiler/temp//.|t:boiler//alarm"), "2 3 4" },
    { "TP-18", FILTER(TOPIC_IN(XPATH_DIALECT, "t:boiler//*[local-name() = 'alarm']")), "3 4" },
    { "ON-7", FILTER(TOPIC_IN(CONCRETE_SET, "t:boiler/temp//.|t:pump/flow")), "2 3 5" },
    { "BN-17", FILTER(FULL("t:boiler/*") FULL("t:boiler//alarm")), "4" },
    { "BN-16", FILTER(CONTENT("@level") FULL("t://*") CONTENT(". > 4")), "5" },
    { "BN-20", FILTER(CONTENT("t:v")), "3 4" },
    { "BN-20", FILTER(CONTENT("v")), "1 2 5 6 7" },
    { "BN-20", FILTER(CONTENT("number(.) - 2")), "1 3 4 5 6 7" },
    { "BN-20", FILTER(CONTENT("string(@level)")), "4 5" },
    { "BN-20",
      FILTER("<wsnt:MessageContent xmlns='urn:test' xmlns:mine='urn:test' Dialect='" XPATH_DIALECT
             "'>mine:v = 3 or v = 1</wsnt:MessageContent>"),
      "1 3" },
    { "BN-21", FILTER(CONTENT("v=5")), "5" },
    { "BN-21", FILTER(CONTENT("/r/v=5")), "5" },
    { "BN-21", FILTER(CONTENT("//v=5")), "5" },
    { "BN-21", FILTER(CONTENT("r/v=5 or v=6")), "6" },
    { "BN-21", FILTER(CONTENT("//wsnt:Topic or v=6")), "6" },
    { "BN-22", FILTER(PROPERTIES("br:RequiresRegistration = 'false'") CONTENT("v=1")), "1" },

};

static void publish_messages(const test_daemon *wsnd)
{
    const char *body = "";
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++)
        body = test_text("%s%s", body, notification(messages[i].topic, messages[i].payload));
    assert_status(call(wsnd->broker, test_text("<wsnt:Notify>%s</wsnt:Notify>", body)), 202);
}

/* The second round shows that nothing more came of the first. */
START_TEST(filters_select_the_same_before_and_after_a_restart)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new()));
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), selections[_i].filter);
    publish_messages(wsnd);
    assert_payloads(consumer, selections[_i].expected);
    daemon_restart(wsnd);
    publish_messages(wsnd);
    assert_payloads(consumer, test_text("%s %s", selections[_i].expected, selections[_i].expected));
}
END_TEST

/* BN-22 */
START_TEST(a_filter_on_the_brokers_properties_follows_them)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer),
              FILTER(FULL("news") PROPERTIES("/*/wstop:TopicSet/t:signal")));
    publish_numbers(wsnd, "news", 1, 2);
    publish_numbers(wsnd, "t:signal", 0, 0);
    publish_numbers(wsnd, "news", 3, 4);
    assert_payloads(consumer, "3 4");
}
END_TEST

START_TEST(a_message_beyond_the_filters_budget_is_a_dead_letter_of_that_subscription)
{
    test_daemon *wsnd = daemon_start("limits.filter_operations=2000");
    test_peer *choosy = peer_start(), *other = peer_start();
    subscribe(wsnd, peer_url(choosy), FILTER(CONTENT("count(//*[count(//*) > 0]) > 0")));
    subscribe(wsnd, peer_url(other), NULL);
    publish(wsnd, "a", "<t:n>1</t:n>");
    publish(wsnd, "a", test_text("<t:n>2%s</t:n>", test_repeat("<e/>", 2000)));
    publish(wsnd, "a", "<t:n>3</t:n>");
    assert_payloads(choosy, "1 3");
    assert_payloads(other, "1 2 3");
    const wire *dead = dead_letters(wsnd);
    ck_assert_str_eq(xpath_all(dead, "//letter"), "2");
    assert_contains(xpath(dead, "//@reason"), "limits.filter_operations");
}
END_TEST

static test_daemon *with_namespace(test_daemon *wsnd)
{
    daemon_write(wsnd, "topics/shop-topicns.xml",
                 NAMESPACE("targetNamespace='urn:test' final='true'",
                           "<wstop:Topic name='open'/><wstop:Topic name='shut' final='true'>"
                           "<wstop:Topic name='in'/></wstop:Topic>"
                           "<wstop:Topic name='order' messageTypes='t:order'>"
                           "<wstop:MessagePattern Dialect='" XPATH_DIALECT "'>@total > 0"
                           "</wstop:MessagePattern></wstop:Topic>"));
    daemon_write(
        wsnd, "topics/vendor-topicns.xml",
        NAMESPACE("targetNamespace='urn:wsnd:1'", "<wstop:Topic name='extra' parent='t:open'/>"));
    return wsnd;
}

static const struct {
    const char *id;
    test_daemon *(*files)(test_daemon *wsnd);
    const char *setting, *topic;
    bool exists;
} admissions[] = {
    { "a TopicSet closes its namespace", with_plant_topics, NULL, "t:boiler/tmep", false },
    { "but no other", with_plant_topics, NULL, "petals:anything", true },
    { "TP-9", with_plant_topics, NULL, "boiler", true },
    { "TP-21", with_plant_topics, "topics.fixed=true", "boiler", false },
    { "TP-21", with_plant_topics, "topics.fixed=true", "t:pump/flow", true },
    { "TP-5", with_namespace, NULL, "t:new", false },
    { "TP-5", with_namespace, NULL, "t:open/new", true },
    { "TP-5", with_namespace, NULL, "t:shut/new", false },
    { "TP-5", with_namespace, NULL, "t:shut/in/new", true },
    { "TP-8", with_namespace, NULL, "t:open/wsnd:extra", true },
};

START_TEST(topic_files_decide_which_topics_exist)
{
    test_daemon *wsnd = daemon_run(admissions[_i].files(daemon_new(admissions[_i].setting)));
    test_peer *consumer = peer_start();
    const char *topic = admissions[_i].topic, *filter = test_text(TOPIC("%s"), topic);
    if (admissions[_i].exists) {
        subscribe(wsnd, peer_url(consumer), filter);
        publish_numbers(wsnd, topic, 1, 1);
        assert_payloads(consumer, "1");
    } else {
        assert_fault(call(wsnd->broker, subscribe_body(peer_url(consumer), filter)),
                     "wsnt:TopicNotSupportedFault", NULL);
        assert_fault(call(wsnd->broker, notify_body(topic, "<t:n/>")),
                     "wsnt:TopicNotSupportedFault", NULL);
    }
}
END_TEST

/* TP-6, TP-7 */
START_TEST(payloads_are_validated_on_request)
{
    test_daemon *wsnd = daemon_run(with_namespace(daemon_new()));
    publish(wsnd, "t:order", "<t:invoice/>");
    daemon_set(wsnd, "topics.validate=true");
    daemon_restart(wsnd);
    publish(wsnd, "t:order", "<t:order total='3'/>");
    assert_fault(call(wsnd->broker, notify_body("t:order", "<t:invoice total='3'/>")), NULL,
                 "invoice");
    assert_fault(call(wsnd->broker, notify_body("t:order", "<t:order total='0'/>")), NULL,
                 "MessagePattern");
}
END_TEST

START_TEST(an_unmatched_publish_is_logged_once_with_its_near_miss)
{
    test_daemon *wsnd = daemon_new();
    daemon_write(wsnd, "topics/kernel-topicset.xml", TOPIC_SET("<t:Health wstop:topic='true'/>"));
    daemon_run(wsnd);
    subscribe(wsnd, peer_url(peer_start()), TOPIC("petals:weather"));
    publish_numbers(wsnd, "t:weather", 1, 1);
    daemon_await_log(wsnd, "ws-resource}weather");
    size_t mentions = test_count(daemon_log(wsnd), "weather");
    publish_numbers(wsnd, "t:weather", 2, 5);
    publish_numbers(wsnd, "t:Health", 1, 1);
    daemon_stop(wsnd);
    ck_assert_uint_eq(test_count(daemon_log(wsnd), "weather"), mentions);
    ck_assert(g_regex_match_simple("Health.*kernel", daemon_log(wsnd), 0, 0));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("selection");
    TCase *tc = test_case(suite, "selection");
    ADD_TABLE_TEST(tc, filters_select_the_same_before_and_after_a_restart, selections);
    tcase_add_test(tc, a_filter_on_the_brokers_properties_follows_them);
    tcase_add_test(tc, a_message_beyond_the_filters_budget_is_a_dead_letter_of_that_subscription);
    ADD_TABLE_TEST(tc, topic_files_decide_which_topics_exist, admissions);
    tcase_add_test(tc, payloads_are_validated_on_request);
    tcase_add_test(tc, an_unmatched_publish_is_logged_once_with_its_near_miss);
    return suite;
}
