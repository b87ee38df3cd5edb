/* What a delivery holds, and GetCurrentMessage. */
#include "e2e/requests.h"

#define REFERENCE(name, rest)                                                                      \
    "<wsnt:" name "Reference><wsa:Address>urn:publisher</wsa:Address>" rest "</wsnt:" name         \
    "Reference>"

static const struct {
    const char *filter, *topic, *dialect, *expected;
} topics[] = {
    { FILTER(TOPIC_IN(DIALECT("Simple"), "t:a")), "t:a", DIALECT("Simple"), "{urn:test}a" },
    { TOPIC("t:a//*"), "t:a/b/wsnd:c", DIALECT("Full"), "{urn:test}a/b/{urn:wsnd:1}c" },
    { FILTER(TOPIC_IN(CONCRETE_SET, "t:a//.")), "t:a/b", CONCRETE_SET, "{urn:test}a/b" },
    { FILTER(TOPIC_IN(XPATH_DIALECT, "t:a")), "t:a", XPATH_DIALECT, "{urn:test}a" },
    { "", "news/sport", DIALECT("Concrete"), "news/sport" },
};

/* BN-33 */
START_TEST(a_delivery_names_its_one_topic_in_the_subscribers_dialect)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), topics[_i].filter);
    publish(wsnd, topics[_i].topic, "<t:n/>");
    const wire *delivery = peer_request(consumer, 0);
    assert_xpath(delivery, "//wsnt:Topic/@Dialect", topics[_i].dialect);
    ck_assert_str_eq(xpath_expanded(delivery, "//wsnt:Topic"), topics[_i].expected);
    ck_assert(!strchr(topics[_i].topic, ':') || xpath_node(delivery, "//wsnt:Topic")->nsDef);
}
END_TEST

/* BN-14, BN-31, BN-32, BN-34 */
START_TEST(a_delivery_is_wrapped_with_our_subscription_and_their_producer)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    const char *address = subscribe(wsnd, peer_url(consumer), NULL);
    const char *body = test_replace(notify_body("news", "<t:n/>"), "<wsnt:Topic ",
                                    REFERENCE("Subscription", "") "<wsnt:Topic ");
    body =
        test_replace(body, "<wsnt:Message>",
                     REFERENCE("Producer", "<wsa:ReferenceParameters><t:Camera>t:front</t:Camera>"
                                           "</wsa:ReferenceParameters>") "<wsnt:Message>");
    const char *id = wire_header(call(wsnd->broker, body), "Wsn-Message-Id");

    const wire *delivery = peer_request(consumer, 0);
    ck_assert_str_eq(child_names(delivery, "//wsnt:Notify/wsnt:NotificationMessage"),
                     "SubscriptionReference Topic ProducerReference Message");
    assert_xpath(delivery, "//wsnt:SubscriptionReference/wsa:Address", address);
    assert_xpath(delivery, "//wsnt:ProducerReference/wsa:Address", "urn:publisher");
    ck_assert_str_eq(xpath_expanded(delivery, "//wsnt:ProducerReference//t:Camera"),
                     "{urn:test}front");
    assert_xpath(delivery, "//s11:Header/wsnd:Trail/wsnd:Message/@id", id);
    assert_xpath(delivery, "count(//@s11:mustUnderstand[. = '1'])", "0");

    publish(wsnd, NULL, "<t:n/>");
    assert_xpath(peer_request(consumer, 1), "count(//wsnt:Topic)", "0");
}
END_TEST

/* The Notify around these declares xmlns:q='urn:q' and the default namespace of the row. */
static const struct {
    const char *why, *default_namespace, *payload;
} payloads[] = {
    { "a binding that only text uses", "", "<t:p><v xsi:type='xsd:QName'>q:value</v></t:p>" },
    { "comments and instructions", "", "<t:p><!-- a < b --><?go far?>x<!--b--></t:p>" },
    { "escapes in the root's attributes", "", "<t:p a='&amp;&lt;&quot;&apos;&#10;&#9;&#13;'/>" },
    { "escapes in text", "", "<t:p>&amp;amp; ]]&gt; &#13;\n\t<![CDATA[<&]]></t:p>" },
    { "blanks", "", "<t:p xml:space='preserve' xml:lang='de'>\n  <a> </a>\n</t:p>" },
    { "beyond ASCII", "", "<t:größe é='ü'>日本語 \U0001F525 &#x85;&#x2028;</t:größe>" },
    { "an inherited default namespace", "urn:default", "<p><c xmlns=''><d/></c></p>" },
    { "our prefixes, rebound", "", "<wsnt:p xmlns:wsnt='urn:x' xmlns:wsa='urn:y'>wsa:z</wsnt:p>" },
    { "an ampersand in a namespace", "", "<x:p xmlns:x='http://example.org/?a=1&amp;b=2'/>" },
    { "id and href, as in SOAP encoding", "", "<t:p id='a'><b href='#a'/><c id='a'/></t:p>" },
};

/* BN-35, BN-37, BN-38 */
START_TEST(a_payload_arrives_as_it_was_sent_by_every_way)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *wrapped = peer_start(), *raw = peer_start(), *late = peer_start(.down = true);
    const char *pull_point = create_pull_point(wsnd);
    subscribe(wsnd, peer_url(wrapped), NULL);
    subscribe(wsnd, peer_url(raw), POLICY("<wsnt:UseRaw/>"));
    subscribe(wsnd, peer_url(late), NULL);
    subscribe(wsnd, pull_point, NULL);

    const char *bytes = envelope(
        false, NULL,
        test_text("<wsnt:Notify xmlns:q='urn:q' xmlns='%s'>%s</wsnt:Notify>",
                  payloads[_i].default_namespace, notification("t:a", payloads[_i].payload)));
    assert_status(request(wsnd->broker, bytes), 202);
    xmlNode *sent = xpath_node(wire_of(bytes), "//wsnt:Message/*");
    assert_same_payload(sent, xpath_node(peer_request(wrapped, 0), "//wsnt:Message/*"));
    assert_same_payload(sent, xpath_node(peer_request(raw, 0), "//s11:Body/*"));

    daemon_restart(wsnd);
    peer_up(late);
    assert_same_payload(sent, xpath_node(peer_request(late, 0), "//wsnt:Message/*"));
    assert_same_payload(sent, xpath_node(call_ok(pull_point, GET_MESSAGES), "//wsnt:Message/*"));
    assert_same_payload(sent, xpath_node(call_ok(wsnd->broker, get_current_body("t:a")),
                                         "//wsnt:GetCurrentMessageResponse/*"));
}
END_TEST

START_TEST(a_text_of_12_mb_arrives_whole)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), FILTER(CONTENT("t:end")));
    publish(wsnd, "a", test_text("<t:p>%s<t:end/></t:p>", test_repeat("0123456789ab", 1000000)));
    assert_xpath(peer_request(consumer, 0), "string-length(//t:p[t:end]) = 12000000", "true");
}
END_TEST

/* BR-2 */
START_TEST(all_messages_of_a_notify_are_accepted_or_none)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new()));
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), NULL);
    const char *spoilers[] = { notification("t:typo", "<t:n>2</t:n>"), notification("a", ""),
                               notification("a", "<t:n>2</t:n><t:n>2</t:n>"),
                               notification("a", "just text"),
                               notification("a|b", "<t:n>2</t:n>") };
    for (size_t i = 0; i < G_N_ELEMENTS(spoilers); i++)
        assert_fault(call(wsnd->broker, test_text("<wsnt:Notify>%s%s</wsnt:Notify>",
                                                  notification("a", "<t:n>1</t:n>"), spoilers[i])),
                     NULL, NULL);
    assert_fault(call(wsnd->broker, get_current_body("a")), "wsnt:NoCurrentMessageOnTopicFault",
                 NULL);

    const wire *reply = call(wsnd->broker, test_text("<wsnt:Notify>%s%s</wsnt:Notify>",
                                                     notification("a", "<t:n>3</t:n>"),
                                                     notification("b", "<t:n>4</t:n>")));
    assert_payloads(consumer, "3 4");
    ck_assert_uint_eq(peer_count(consumer), 2);
    for (size_t i = 0; i < 2; i++)
        assert_contains(wire_header(reply, "Wsn-Message-Id"),
                        xpath(peer_request(consumer, i), "//wsnd:Message/@id"));
}
END_TEST

static const struct {
    const char *setting, *policy;
    size_t payload_bytes;
    int per_request;
} batches[] = {
    { NULL, "", 0, 1 },
    { NULL, BATCH("4"), 0, 4 },
    { "delivery.batch=6", "", 0, 6 },
    { "delivery.batch=6", BATCH("1"), 0, 1 },
    { "delivery.batch=6", POLICY("<wsnt:UseRaw/>"), 0, 1 },
    { NULL, BATCH("100"), 100000, 2 },
};

START_TEST(what_queued_up_leaves_together_within_the_limits)
{
    test_daemon *wsnd = daemon_start(batches[_i].setting);
    test_peer *consumer = peer_start();
    const char *address = subscribe(wsnd, peer_url(consumer), batches[_i].policy);
    call_ok(address, PAUSE);
    for (int n = 1; n <= 12; n++)
        publish(
            wsnd, "a",
            test_text("<t:n pad='%s'>%d</t:n>", test_repeat("x", batches[_i].payload_bytes), n));
    call_ok(address, RESUME);
    assert_payloads(consumer, numbers(1, 12));
    ck_assert_int_eq(xpath_count(peer_request(consumer, 0), "//t:n"), batches[_i].per_request);

    publish_numbers(wsnd, "a", 13, 13);
    assert_payloads(consumer, numbers(1, 13));
}
END_TEST

/* BN-38, BN-39 */
START_TEST(the_current_message_is_the_latest_and_stays)
{
    test_daemon *wsnd = daemon_start();
    publish_numbers(wsnd, "t:a", 1, 2);
    publish_numbers(wsnd, "t:a/b", 3, 3);
    for (int asked = 0; asked < 3; asked++) {
        if (asked == 2)
            daemon_crash_and_restart(wsnd);
        assert_xpath(call_ok(wsnd->broker, get_current_body("t:a")),
                     "//wsnt:GetCurrentMessageResponse/t:n", "2");
    }
}
END_TEST

static const struct {
    const char *dialect, *topic, *fault;
} current_faults[] = {
    { DIALECT("Full"), "t:boiler/*", "wsnt:MultipleTopicsSpecifiedFault" },
    { DIALECT("Full"), "t:boiler|t:pump/flow", "wsnt:MultipleTopicsSpecifiedFault" },
    { DIALECT("Concrete"), "t:boiler/alarm", "wsnt:NoCurrentMessageOnTopicFault" },
    { "urn:regex", "t:boiler", "wsnt:TopicExpressionDialectUnknownFault" },
    { DIALECT("Concrete"), "t:boiler/", "wsnt:InvalidTopicExpressionFault" },
    { DIALECT("Simple"), "t:kettle", "wsnt:TopicNotSupportedFault" },
};

/* BN-40 */
START_TEST(get_current_message_has_its_faults)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new()));
    publish(wsnd, "t:boiler", "<t:n/>");
    const char *body = test_replace(get_current_body(current_faults[_i].topic), DIALECT("Concrete"),
                                    current_faults[_i].dialect);
    assert_fault(call(wsnd->broker, body), current_faults[_i].fault, NULL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("notify");
    TCase *tc = test_case(suite, "notify");
    ADD_TABLE_TEST(tc, a_delivery_names_its_one_topic_in_the_subscribers_dialect, topics);
    tcase_add_test(tc, a_delivery_is_wrapped_with_our_subscription_and_their_producer);
    ADD_TABLE_TEST(tc, a_payload_arrives_as_it_was_sent_by_every_way, payloads);
    tcase_add_test(tc, a_text_of_12_mb_arrives_whole);
    tcase_add_test(tc, all_messages_of_a_notify_are_accepted_or_none);
    ADD_TABLE_TEST(tc, what_queued_up_leaves_together_within_the_limits, batches);
    tcase_add_test(tc, the_current_message_is_the_latest_and_stays);
    ADD_TABLE_TEST(tc, get_current_message_has_its_faults, current_faults);
    return suite;
}
