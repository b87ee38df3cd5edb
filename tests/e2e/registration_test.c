/* Publishers' registrations. demand_test.c has those that publish on demand. */
#include "e2e/requests.h"

#define PUBLISHER                                                                                  \
    "<br:PublisherReference><wsa:Address>urn:camera</wsa:Address></br:PublisherReference>"
#define UNTIL(time) "<br:InitialTerminationTime>" time "</br:InitialTerminationTime>"
#define CONSUMER "//br:ConsumerReference/wsa:Address"
#define REGISTRATION "//br:PublisherRegistrationReference/wsa:Address"

/* BR-3, BR-4, BR-6, BR-7, BR-12 */
START_TEST(only_registered_publishers_publish_and_only_their_topics)
{
    test_daemon *wsnd = daemon_start("publishers.require_registration=true");
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), NULL);
    assert_xpath(call_ok(wsnd->broker, GET_PROPERTY("br:RequiresRegistration")),
                 "//br:RequiresRegistration", "true");
    assert_fault(call(wsnd->broker, notify_body("a", "<t:n>0</t:n>")), NULL, "RegisterPublisher");

    const wire *reply = call_ok(wsnd->broker, REGISTER(PUBLISHER REGISTERED("a") REGISTERED(
                                                  "t:b//.") "<br:Demand>false</br:Demand>"));
    ck_assert_str_eq(child_names(reply, "//br:RegisterPublisherResponse"),
                     "PublisherRegistrationReference ConsumerReference");
    const char *door = xpath(reply, CONSUMER);
    ck_assert_str_ne(door, xpath(call_ok(wsnd->broker, REGISTER("")), CONSUMER));
    daemon_crash_and_restart(wsnd);

    publish_at(door, "a", "<t:n>1</t:n>");
    assert_fault(call(door, notify_body("c", "<t:n>0</t:n>")), NULL, NULL);
    publish_at(door, "t:b/c", "<t:n>2</t:n>");
    call_ok(xpath(reply, REGISTRATION), "<br:DestroyRegistration/>");
    assert_fault(call(door, notify_body("a", "<t:n>0</t:n>")), "r:ResourceUnknownFault", NULL);

    publish_at(xpath(call_ok(wsnd->broker, REGISTER("")), CONSUMER), "any", "<t:n>3</t:n>");
    assert_payloads(consumer, "1 2 3");
}
END_TEST

/* BR-5, BR-12 */
START_TEST(a_registration_has_a_lease)
{
    test_daemon *wsnd = daemon_start();
    const char *lasting = register_publisher(wsnd, REGISTER(UNTIL("2999-01-01T00:00:00")));
    assert_xpath(call_ok(lasting, GET_PROPERTY("rl:TerminationTime")), "//rl:TerminationTime",
                 "2999-01-01T00:00:00Z");
    const wire *reply =
        call_ok(wsnd->broker, test_text(REGISTER(UNTIL("%sZ")), zoneless_time(wall_ms() + 2000)));
    daemon_restart(wsnd);
    await_end(xpath(reply, REGISTRATION));
    assert_fault(call(xpath(reply, CONSUMER), notify_body("a", "<t:n/>")), "r:ResourceUnknownFault",
                 NULL);
    ck_assert(resource_exists(lasting));
}
END_TEST

static const struct {
    const char *children, *fault;
} refusals[] = {
    { REGISTERED("t:boiler//"), "wsnt:InvalidTopicExpressionFault" },
    { "<br:Topic Dialect='urn:regex'>a</br:Topic>", "wsnt:InvalidTopicExpressionFault" },
    { REGISTERED("t:kettle"), "wsnt:TopicNotSupportedFault" },
    { UNTIL("2001-01-01T00:00:00Z"), "wsnt:UnacceptableInitialTerminationTimeFault" },
    { REGISTERED("a") "<br:Demand>true</br:Demand>",
      "*[starts-with(local-name(), 'PublisherRegistration')]" },
};

/* BR-8, BR-9 */
START_TEST(a_bad_registration_gets_a_declared_fault)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new()));
    assert_fault(call(wsnd->broker, test_text(REGISTER("%s"), refusals[_i].children)),
                 refusals[_i].fault, NULL);
}
END_TEST

/* BR-13 */
START_TEST(a_registration_shows_its_properties)
{
    int64_t before_ms = wall_ms();
    const wire *reply = call_ok(
        register_publisher(daemon_start(), REGISTER(PUBLISHER REGISTERED("t:a") REGISTERED("b"))),
        GET_DOCUMENT);
    assert_xpath(reply, "//br:PublisherReference/wsa:Address", "urn:camera");
    ck_assert_str_eq(xpath_expanded(reply, "//br:Topic[1]"), "{urn:test}a");
    assert_xpath(reply, "//br:Topic[2]", "b");
    assert_xpath(reply, "//br:Demand", "false");
    ck_assert_int_ge(xpath_time_ms(reply, "//br:CreationTime"), before_ms);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("registration");
    TCase *tc = test_case(suite, "registration");
    tcase_add_test(tc, only_registered_publishers_publish_and_only_their_topics);
    tcase_add_test(tc, a_registration_has_a_lease);
    ADD_TABLE_TEST(tc, a_bad_registration_gets_a_declared_fault, refusals);
    tcase_add_test(tc, a_registration_shows_its_properties);
    return suite;
}
