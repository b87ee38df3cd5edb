/* The broker as an ONVIF device: finding its event service, and pulling from it. */
#include <string.h>

#include "e2e/access_setup.h"
#include "e2e/onvif_requests.h"

#define IN_TDS(name, children)                                                                     \
    "<" name " xmlns='http://www.onvif.org/ver10/device/wsdl'>" children "</" name ">"
#define TEV_FILTER(children) CREATE("<Filter>" children "</Filter>")
#define UNTIL(time) CREATE("<InitialTerminationTime>" time "</InitialTerminationTime>")
#define ITEM_FILTER "http://www.onvif.org/ver10/tev/messageContentFilter/ItemFilter"
#define ITEMS(text)                                                                                \
    "<wsnt:MessageContent xmlns:tt='" TT "' Dialect='" ITEM_FILTER "'>" text                       \
    "</wsnt:MessageContent>"
#define ADDRESSED .soap12 = true, .soap_headers = "<wsa:MessageID>urn:m</wsa:MessageID>"

static int64_t lease_left_ms(const wire *reply)
{
    return xpath_time_ms(reply, ANY("TerminationTime")) - xpath_time_ms(reply, ANY("CurrentTime"));
}

/* Returns once the broker holds the pull. */
static raw_connection *hold_pull(const test_daemon *wsnd, const char *subscription)
{
    const char *body = envelope(true, NULL, PULL("PT1M", "10"));
    raw_connection *connection = raw_connect(wsnd->port);
    raw_send(connection,
             test_text("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n%s",
                       subscription + strlen(wsnd->url), strlen(body), body),
             -1);
    WAIT_UNTIL(call(subscription, PULL("PT0S", "1"))->status != 200, "the pull to be held");
    return connection;
}

START_TEST(a_client_finds_the_event_service)
{
    test_daemon *wsnd = daemon_run(with_users(daemon_new(), "alice subscribe *\n"));
    const char *device = daemon_url(wsnd, "/onvif/device_service");
    const wire *time = call(device, IN_TDS("GetSystemDateAndTime", ""), .soap12 = true);
    assert_has(time, ANY("UTCDateTime") ANY("Year") " > 2020");
    assert_status(call(device, IN_TDS("GetCapabilities", ""), .soap12 = true), 401);
    assert_status(call(event_service(wsnd), CREATE(""), .soap12 = true), 401);

    const wire *reply =
        call(device, IN_TDS("GetCapabilities", "<Category>All</Category>"), AS("alice"));
    assert_xpath(reply, ANY("Events") ANY("XAddr"), event_service(wsnd));
    reply = call(device, IN_TDS("GetServices", "<IncludeCapability>true</IncludeCapability>"),
                 AS("alice"));
    assert_xpath(reply, ANY("Service") "[* = '" TEV "']" ANY("XAddr"), event_service(wsnd));
    assert_has(reply, "//@MaxPullPoints");
    assert_xpath(call(device, IN_TDS("GetDeviceInformation", ""), AS("alice")), ANY("Model"),
                 "wsnd");
    assert_xpath(call(wsnd->broker, IN_TDS("GetCapabilities", ""), AS("alice")),
                 ANY("Events") ANY("XAddr"), wsnd->broker);
}
END_TEST

/* ON-1, ON-2, ON-3, ON-4, ON-13 */
START_TEST(a_subscription_is_pulled_renewed_and_ended)
{
    test_daemon *wsnd = daemon_start();
    const wire *reply = call(event_service(wsnd), UNTIL("PT1H"), ADDRESSED);
    assert_xpath(reply, "//wsa:Action", TEV "/EventPortType/CreatePullPointSubscriptionResponse");
    ck_assert_str_eq(child_names(reply, "//s12:Body/*"),
                     "SubscriptionReference CurrentTime TerminationTime");
    ck_assert_int_eq(lease_left_ms(reply), 3600000);
    const char *subscription = xpath(reply, ANY("SubscriptionReference") "/wsa:Address");
    ck_assert_str_ne(subscription, onvif_subscribe(wsnd, UNTIL("2999-01-01T00:00:00Z")));
    ck_assert_int_eq(lease_left_ms(call(event_service(wsnd), CREATE(""))), 600000);

    publish_numbers(wsnd, "a", 1, 3);
    daemon_crash_and_restart(wsnd);
    reply = call(subscription, PULL("PT1M", "2"), ADDRESSED);
    assert_xpath(reply, "//wsa:Action", TEV "/PullPointSubscription/PullMessagesResponse");
    ck_assert_str_eq(child_names(reply, "//s12:Body/*"),
                     "CurrentTime TerminationTime NotificationMessage NotificationMessage");
    ck_assert_str_eq(xpath_all(reply, "//wsnt:Message"), "1 2");
    ck_assert_str_eq(xpath_all(call(subscription, PULL("PT1M", "2147483647")), "//wsnt:Message"),
                     "3");

    int64_t asked_ms = test_now_ms();
    reply = call(subscription, PULL("PT0.3S", "1"));
    assert_has(reply, ANY("PullMessagesResponse") "[not(wsnt:NotificationMessage)]");
    ck_assert_int_ge(reply->at_ms - asked_ms, 300);

    ck_assert_int_eq(lease_left_ms(call_ok(subscription, RENEW("PT2M"), .soap12 = true)), 120000);
    call_ok(subscription, UNSUBSCRIBE, .soap12 = true);
    assert_fault(call(subscription, PULL("PT1M", "1")), "r:ResourceUnknownFault", NULL);
}
END_TEST

/* ON-4, ON-5, ON-6 */
START_TEST(a_held_pull_gets_the_next_message_and_keeps_others_out)
{
    test_daemon *wsnd = daemon_start();
    const char *subscription = onvif_subscribe(wsnd, CREATE(""));
    raw_connection *held = hold_pull(wsnd, subscription);
    assert_fault(call(subscription, PULL("PT1M", "1")), "wsnt:UnableToGetMessagesFault", NULL);
    publish_numbers(wsnd, "a", 1, 1);
    assert_xpath(raw_reply(held), "//wsnt:Message", "1");

    raw_close(hold_pull(wsnd, subscription));
    WAIT_UNTIL(call(subscription, PULL("PT0S", "1"))->status == 200, "the pull to be given up");
    publish_numbers(wsnd, "a", 2, 2);
    assert_xpath(call(subscription, PULL("PT1M", "1")), "//wsnt:Message", "2");

    held = hold_pull(wsnd, subscription);
    call_ok(subscription, UNSUBSCRIBE);
    assert_fault(raw_reply(held), "r:ResourceUnknownFault", NULL);
}
END_TEST

/* ON-6 */
START_TEST(pulling_extends_the_lease_now_and_then)
{
    test_daemon *wsnd = daemon_start();
    const char *subscription = onvif_subscribe(wsnd, UNTIL("PT50S"));
    publish_numbers(wsnd, "a", 1, 2);
    const wire *first = call(subscription, PULL("PT1M", "1"));
    ck_assert_int_ge(lease_left_ms(first), 60000);
    assert_xpath(call(subscription, PULL("PT1M", "1")), ANY("TerminationTime"),
                 xpath(first, ANY("TerminationTime")));
    await_end(onvif_subscribe(wsnd, UNTIL("PT1S")));
}
END_TEST

static const struct {
    const char *body, *states;
} filters[] = {
    { TEV_FILTER(TOPIC_IN(DIALECT("Concrete"), "tns1:Device/Trigger")), "Changed:c" },
    { TEV_FILTER(TOPIC_IN(CONCRETE_SET, "tns1:VideoSource//.|tns1:Other")),
      "Initialized:a Changed:b" },
    { TEV_FILTER(ITEMS("boolean(//tt:SimpleItem[@Name='Input' and @Value='1'])")),
      "Initialized:a" },
    { TEV_FILTER(ITEMS("not(boolean(//tt:SimpleItem[@Name='Input'])) or "
                       "boolean(//tt:SimpleItem[@Value='b'])")),
      "Changed:b Changed:c" },
};

/* ON-7, ON-8 */
START_TEST(filters_select_states_and_events)
{
    test_daemon *wsnd = daemon_start();
    publish_state(wsnd, "Changed", "1", "a");
    const char *subscription = onvif_subscribe(wsnd, filters[_i].body);
    publish_state(wsnd, "Changed", "2", "b");
    publish(wsnd, "tns1:Device/Trigger", property_event("Changed", "", "c"));
    ck_assert_str_eq(pull_states(subscription), filters[_i].states);
}
END_TEST

/* ON-9 */
START_TEST(the_service_describes_itself)
{
    test_daemon *wsnd = daemon_start("limits.subscriptions=77");
    publish_state(wsnd, "Changed", "1", "a");
    publish(wsnd, "t:plain", "<t:n/>");
    const wire *reply = call(event_service(wsnd), IN_TEV("GetEventProperties", ""), .soap12 = true);
    assert_has(reply, "//wsnt:TopicExpressionDialect = '" CONCRETE_SET "'");
    assert_xpath(reply, ANY("MessageContentFilterDialect"), ITEM_FILTER);
    assert_xpath(reply, "//wsnt:FixedTopicSet", "false");
    assert_has(reply,
               "//t:plain[@wstop:topic = 'true']" ANY("MessageDescription") "[not(@IsProperty)]");
    assert_xpath(reply, "//MotionAlarm[@wstop:topic = 'true']/*/@IsProperty", "true");
    ck_assert_str_eq(xpath_all(reply, "//MotionAlarm//@Name"), "Input State");
    assert_xpath(call(event_service(wsnd), IN_TEV("GetServiceCapabilities", "")),
                 "//@MaxPullPoints", "77");
}
END_TEST

static const struct {
    const char *body, *element, *words;
} refusals[] = {
    { UNTIL("2001-01-01T00:00:00Z"), "UnacceptableInitialTerminationTimeFault", NULL },
    { TEV_FILTER(TOPIC_IN("urn:odd", "a")), "TopicExpressionDialectUnknownFault", NULL },
    { TEV_FILTER(ITEMS("boolean(")), "InvalidMessageContentExpressionFault", NULL },
    { CREATE("<Filtre/>"), "SubscribeCreationFailedFault", "Filtre" },
    { CREATE("<SubscriptionPolicy><Odd/></SubscriptionPolicy>"), "UnrecognizedPolicyRequestFault",
      "Odd" },
    { PULL("PT6M", "1"), "MaxTimeout", "PT300S" },
    { PULL("soon", "1"), "UnableToGetMessagesFault", "Timeout" },
    { PULL("PT1S", "-1"), "UnableToGetMessagesFault", "MessageLimit" },
    { IN_TEV("PullMessages", ""), "UnableToGetMessagesFault", "Timeout" },
    { RENEW("2001-01-01T00:00:00Z"), "MinimumTime", NULL },
    { IN_TEV("Seek", ""), "BaseFault", "Seek" },
};

/* ON-2, ON-3, ON-5, ON-12 */
START_TEST(a_fault_blames_the_receiver)
{
    test_daemon *wsnd = daemon_start();
    /* The schemas that the harness has do not know ONVIF's one fault. */
    const wire *reply = call(onvif_subscribe(wsnd, CREATE("")), refusals[_i].body, ADDRESSED,
                             .unchecked = g_str_equal(refusals[_i].element, "MaxTimeout"));
    assert_status(reply, 500);
    assert_fault(reply, NULL, refusals[_i].words);
    ck_assert_str_eq(fault_code(reply), "Receiver");
    assert_has(reply, test_text("//s12:Detail" ANY("%s"), refusals[_i].element));
    assert_xpath(reply, "//wsa:Action", "http://www.w3.org/2005/08/addressing/soap/fault");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("onvif");
    TCase *tc = test_case(suite, "onvif");
    tcase_add_test(tc, a_client_finds_the_event_service);
    tcase_add_test(tc, a_subscription_is_pulled_renewed_and_ended);
    tcase_add_test(tc, a_held_pull_gets_the_next_message_and_keeps_others_out);
    tcase_add_test(tc, pulling_extends_the_lease_now_and_then);
    ADD_TABLE_TEST(tc, filters_select_states_and_events, filters);
    tcase_add_test(tc, the_service_describes_itself);
    ADD_TABLE_TEST(tc, a_fault_blames_the_receiver, refusals);
    return suite;
}
