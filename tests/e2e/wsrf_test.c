/* Resource properties and lifetimes, and changing the topic set. */
#include "e2e/requests.h"

#define QUERY_IN(dialect, text)                                                                    \
    "<rp:QueryResourceProperties><rp:QueryExpression Dialect='" dialect "'>" text                  \
    "</rp:QueryExpression></rp:QueryResourceProperties>"
#define QUERY(text) QUERY_IN(XPATH_DIALECT, text)
#define SET_TIME(child) "<rl:SetTerminationTime>" child "</rl:SetTerminationTime>"
#define END_AT(time) SET_TIME("<rl:RequestedTerminationTime>" time "</rl:RequestedTerminationTime>")
#define END_IN(time)                                                                               \
    SET_TIME("<rl:RequestedLifetimeDuration>" time "</rl:RequestedLifetimeDuration>")
#define EDIT(verb, topics)                                                                         \
    "<rp:" verb "ResourceProperties><rp:" verb ">" TOPIC_SET(topics) "</rp:" verb "></rp:" verb    \
                                                                     "ResourceProperties>"
#define DELETE_SET                                                                                 \
    "<rp:DeleteResourceProperties><rp:Delete ResourceProperty='wstop:TopicSet'/>"                  \
    "</rp:DeleteResourceProperties>"
#define MEMBER(name) "<t:" name " wstop:topic='true'/>"

/* BN-54, BN-55, BR-3, TP-10, TP-11 */
START_TEST(the_broker_describes_its_topics_and_dialects)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new(_i ? "topics.fixed=true" : NULL)));
    const wire *reply = call_ok(wsnd->broker, GET_DOCUMENT);
    assert_has(reply, "//rp:GetResourcePropertyDocumentResponse/br:NotificationBrokerRP");
    assert_has(reply, "//wsnt:TopicExpression[contains(., 'boiler')]");
    assert_xpath(reply, "//wsnt:FixedTopicSet", _i ? "true" : "false");
    assert_xpath(reply, "//br:RequiresRegistration", "false");
    assert_xpath(reply, "count(//wstop:TopicSet//*[@wstop:topic = 'true'])", "5");
    assert_has(reply, "//wstop:TopicSet/t:pump[not(@wstop:topic = 'true')]/flow");

    assert_xpath(reply, "count(//wsnt:TopicExpressionDialect)", "5");
    for (int i = 1; i <= 5; i++)
        subscribe(wsnd, peer_url(peer_start()),
                  test_text(FILTER(TOPIC_IN("%s", "t:boiler")),
                            xpath(reply, test_text("//wsnt:TopicExpressionDialect[%d]", i))));
}
END_TEST

/* TP-12: the standard's own schema refuses the form that TP-11 asks for. */
START_TEST(topics_in_use_join_the_topic_set)
{
    test_daemon *wsnd = daemon_start();
    publish(wsnd, "t:a/b", "<t:n/>");
    publish(wsnd, "news", "<t:n/>");
    daemon_restart(wsnd);
    const wire *reply = call_ok(wsnd->broker, GET_PROPERTY("wstop:TopicSet"), .unchecked = true);
    assert_has(reply, "//wstop:TopicSet/t:a/b[@wstop:topic = 'true']");
    assert_has(reply, "//wstop:TopicSet/news[@wstop:topic = 'true']");
}
END_TEST

/* RF-2 */
START_TEST(properties_are_read_singly_together_and_by_query)
{
    const char *broker = daemon_run(with_plant_topics(daemon_new()))->broker;
    const char *response = "/*/s11:Body/*";
    ck_assert_str_eq(child_names(call_ok(broker, GET_PROPERTY(" wstop:TopicSet\n")), response),
                     "TopicSet");
    ck_assert_str_eq(
        child_names(call_ok(broker, GET_TWO("br:RequiresRegistration", "wsnt:FixedTopicSet")),
                    response),
        "RequiresRegistration FixedTopicSet");
    assert_has(call_ok(broker, QUERY("//t:boiler/temp")),
               "//rp:QueryResourcePropertiesResponse/temp/alarm");
    assert_xpath(call_ok(broker, QUERY("count(/*/wsnt:TopicExpressionDialect)"), .unchecked = true),
                 response, "5");
}
END_TEST

static const struct {
    const char *body, *fault;
} property_faults[] = {
    { GET_PROPERTY("t:TopicSet"), "rp:InvalidResourcePropertyQNameFault" },
    { GET_PROPERTY("wsnt:ConsumerReference"), "rp:InvalidResourcePropertyQNameFault" },
    { GET_PROPERTY(""), "rp:InvalidResourcePropertyQNameFault" },
    { GET_TWO("wstop:TopicSet", "wsnt:Colour"), "rp:InvalidResourcePropertyQNameFault" },
    { QUERY_IN("urn:sql", "select"), "rp:UnknownQueryExpressionDialectFault" },
    { QUERY("(("), "rp:InvalidQueryExpressionFault" },
    { "<rp:UpdateResourceProperties><rp:Update><wsnt:FixedTopicSet>true</wsnt:FixedTopicSet>"
      "</rp:Update></rp:UpdateResourceProperties>",
      "rp:UnableToModifyResourcePropertyFault" },
    { "<rl:Destroy/>", NULL },
    { END_IN("PT1S"), NULL },
};

/* RF-2 */
START_TEST(a_bad_property_request_gets_its_fault)
{
    assert_fault(call(daemon_start()->broker, property_faults[_i].body), property_faults[_i].fault,
                 NULL);
}
END_TEST

/* BN-56, RF-2 */
START_TEST(a_subscription_shows_what_was_asked_for)
{
    test_daemon *wsnd = daemon_start();
    const char *consumer = peer_url(peer_start());
    int64_t before_ms = wall_ms();
    const char *body = test_replace(
        subscribe_body(consumer, FILTER(TOPIC_IN(DIALECT("Full"), "t:a/*") CONTENT("t:v &lt; 3"))
                                     POLICY("<wsnt:UseRaw/>")),
        "</wsa:Address>",
        "</wsa:Address><wsa:ReferenceParameters><t:Key>7</t:Key></wsa:ReferenceParameters>"
        "<wsa:Metadata><t:Note>hello</t:Note></wsa:Metadata>");
    const char *address = xpath(call_ok(wsnd->broker, body), "//wsa:Address");
    daemon_restart(wsnd);

    const wire *reply = call_ok(address, GET_DOCUMENT);
    assert_xpath(reply, "//wsnt:ConsumerReference/wsa:Address", consumer);
    assert_xpath(reply, "//wsnt:ConsumerReference/wsa:ReferenceParameters/t:Key", "7");
    assert_xpath(reply, "//wsnt:ConsumerReference/wsa:Metadata/t:Note", "hello");
    ck_assert_str_eq(xpath_expanded(reply, "//wsnt:Filter/wsnt:TopicExpression"), "{urn:test}a/*");
    ck_assert_str_eq(xpath_expanded(reply, "//wsnt:Filter/wsnt:MessageContent"), "{urn:test}v < 3");
    assert_has(reply, "//wsnt:SubscriptionPolicy/wsnt:UseRaw");
    ck_assert_int_ge(xpath_time_ms(reply, "//wsnt:CreationTime"), before_ms);

    reply = call_ok(subscribe(wsnd, consumer, NULL), GET_PROPERTY("wsnt:Filter"));
    assert_xpath(reply, "count(//rp:GetResourcePropertyResponse/*)", "0");
}
END_TEST

static const char *new_resource(const test_daemon *wsnd, int kind)
{
    if (kind == 0)
        return subscribe(wsnd, peer_url(peer_start()), NULL);
    return kind == 1 ? create_pull_point(wsnd) : register_publisher(wsnd, REGISTER(""));
}

/* RF-3, RF-4, BN-56, BR-12 */
START_TEST(every_resource_has_a_lifetime)
{
    test_daemon *wsnd = daemon_start();
    const char *address = new_resource(wsnd, _i);
    const wire *reply = call_ok(address, END_AT("2999-01-01T01:00:00+01:00"));
    assert_xpath(reply, "//rl:NewTerminationTime", "2999-01-01T00:00:00Z");
    daemon_crash_and_restart(wsnd);
    int64_t before_ms = wall_ms();
    reply = call_ok(address, GET_TWO("rl:TerminationTime", "rl:CurrentTime"));
    assert_xpath(reply, "//rl:TerminationTime", "2999-01-01T00:00:00Z");
    ck_assert_int_ge(xpath_time_ms(reply, "//rl:CurrentTime"), before_ms);
    assert_has(call_ok(address, QUERY("/*/rl:TerminationTime")), "//rl:TerminationTime");

    assert_has(call_ok(address, SET_TIME("<rl:RequestedTerminationTime xsi:nil='true'/>")),
               "//rl:NewTerminationTime[@xsi:nil = 'true']");
    assert_fault(call(address, END_AT("soon")), "rl:*", "soon");
    call_ok(address, END_IN("PT0.2S"));
    await_end(address);

    const char *endings[] = { "<rl:Destroy/>", END_AT("2001-01-01T00:00:00Z") };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        address = new_resource(wsnd, _i);
        call_ok(address, endings[i]);
        ck_assert(!resource_exists(address));
    }
}
END_TEST

static bool accepts(const test_daemon *wsnd, const char *topic)
{
    return call(wsnd->broker, notify_body(topic, "<t:n/>"))->status == 202;
}

START_TEST(edits_of_the_topic_set_are_stored_and_spare_the_files_topics)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new()));
    ck_assert(!accepts(wsnd, "t:fan"));
    call_ok(wsnd->broker, EDIT("Insert", MEMBER("fan")));
    call_ok(wsnd->broker, EDIT("Insert", MEMBER("vent")));
    daemon_crash_and_restart(wsnd);
    ck_assert(accepts(wsnd, "t:fan") && accepts(wsnd, "t:vent"));

    call_ok(wsnd->broker, EDIT("Update", MEMBER("valve")));
    ck_assert(accepts(wsnd, "t:valve") && !accepts(wsnd, "t:fan") && accepts(wsnd, "t:boiler"));
    const wire *set = call_ok(wsnd->broker, GET_PROPERTY("wstop:TopicSet"));
    assert_has(set, "//t:valve and //t:boiler and not(//t:fan)");

    call_ok(wsnd->broker, DELETE_SET);
    daemon_crash_and_restart(wsnd);
    ck_assert(!accepts(wsnd, "t:valve") && accepts(wsnd, "t:pump/flow"));
}
END_TEST

START_TEST(a_fixed_topic_set_cannot_be_edited)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new("topics.fixed=true")));
    const char *edits[] = { EDIT("Insert", MEMBER("fan")), EDIT("Update", MEMBER("fan")),
                            DELETE_SET };
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++)
        assert_fault(call(wsnd->broker, edits[i]), "rp:UnableToModifyResourcePropertyFault",
                     "topics.fixed");
    ck_assert(!accepts(wsnd, "t:fan"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("wsrf");
    TCase *tc = test_case(suite, "wsrf");
    tcase_add_loop_test(tc, the_broker_describes_its_topics_and_dialects, 0, 2);
    tcase_add_test(tc, topics_in_use_join_the_topic_set);
    tcase_add_test(tc, properties_are_read_singly_together_and_by_query);
    ADD_TABLE_TEST(tc, a_bad_property_request_gets_its_fault, property_faults);
    tcase_add_test(tc, a_subscription_shows_what_was_asked_for);
    tcase_add_loop_test(tc, every_resource_has_a_lifetime, 0, 3);
    tcase_add_test(tc, edits_of_the_topic_set_are_stored_and_spare_the_files_topics);
    tcase_add_test(tc, a_fixed_topic_set_cannot_be_edited);
    return suite;
}
