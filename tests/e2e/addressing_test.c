/* SOAP versions, actions and the form of faults, for every operation. */
#include "e2e/requests.h"

#define BW "http://docs.oasis-open.org/wsn/bw-2/"
#define BRW "http://docs.oasis-open.org/wsn/brw-2/"
#define RPW "http://docs.oasis-open.org/wsrf/rpw-2/"
#define RLW "http://docs.oasis-open.org/wsrf/rlw-2/"

typedef enum {
    BROKER,
    SUBSCRIPTION,
    PULL_POINT,
    REGISTRATION,
} target;

typedef struct {
    const char *id;
    target to;
    const char *action; /* without Request or Response */
    const char *body;   /* NULL for a Subscribe */
} operation;

static const operation operations[] = {
    { "SA-2", BROKER, BW "NotificationProducer/Subscribe", NULL },
    { "SA-3", BROKER, BW "NotificationProducer/GetCurrentMessage",
      "<wsnt:GetCurrentMessage><wsnt:Topic Dialect='" DIALECT(
          "Simple") "'>news</wsnt:Topic>"
                    "</wsnt:GetCurrentMessage>" },
    { "SA-4", SUBSCRIPTION, BW "SubscriptionManager/Renew", RENEW("PT1H") },
    { "SA-5", SUBSCRIPTION, BW "SubscriptionManager/Unsubscribe", UNSUBSCRIBE },
    { "SA-6", SUBSCRIPTION, BW "SubscriptionManager/PauseSubscription", PAUSE },
    { "SA-7", SUBSCRIPTION, BW "SubscriptionManager/ResumeSubscription", RESUME },
    { "SA-8", BROKER, BW "PullPoint/CreatePullPoint", "<wsnt:CreatePullPoint/>" },
    { "SA-9", PULL_POINT, BW "PullPoint/GetMessages", GET_MESSAGES },
    { "SA-10", PULL_POINT, BW "PullPoint/DestroyPullPoint", "<wsnt:DestroyPullPoint/>" },
    { "SA-11", BROKER, BRW "RegisterPublisher/RegisterPublisher", REGISTER("") },
    { "SA-12", REGISTRATION, BRW "PublisherRegistrationManager/DestroyRegistration",
      "<br:DestroyRegistration/>" },
    { "RF-1", BROKER, RPW "GetResourceProperty/GetResourceProperty",
      GET_PROPERTY("wsnt:FixedTopicSet") },
    { "RF-1", SUBSCRIPTION, RPW "GetResourcePropertyDocument/GetResourcePropertyDocument",
      GET_DOCUMENT },
    { "RF-1", SUBSCRIPTION, RLW "ImmediateResourceTermination/Destroy", "<rl:Destroy/>" },
    { "RF-1", PULL_POINT, RLW "ScheduledResourceTermination/SetTerminationTime",
      "<rl:SetTerminationTime><rl:RequestedLifetimeDuration>PT1H</rl:RequestedLifetimeDuration>"
      "</rl:SetTerminationTime>" },
};

static const operation onvif_spellings[] = {
    { "SA-13", SUBSCRIPTION, BW "PausableSubscriptionManager/PauseSubscription", PAUSE },
    { "SA-13", SUBSCRIPTION, BW "PausableSubscriptionManager/ResumeSubscription", RESUME },
    { "SA-13", SUBSCRIPTION, BW "PausableSubscriptionManager/Renew", RENEW("PT1H") },
    { "SA-13", SUBSCRIPTION, BW "PausableSubscriptionManager/Unsubscribe", UNSUBSCRIBE },
    { "SA-13", BROKER, BW "CreatePullPoint/CreatePullPoint", "<wsnt:CreatePullPoint/>" },
};

static const char *nobody(void)
{
    return peer_url(peer_start(.down = true));
}

static const char *new_target(const test_daemon *wsnd, target kind)
{
    switch (kind) {
    case SUBSCRIPTION:
        return subscribe(wsnd, nobody(), TOPIC("other"));
    case PULL_POINT:
        return create_pull_point(wsnd);
    case REGISTRATION:
        return register_publisher(wsnd, REGISTER(""));
    default:
        return wsnd->broker;
    }
}

static const char *body_of(const operation *op)
{
    return op->body ? op->body : subscribe_body(nobody(), TOPIC("other"));
}

static const char *addressing(const char *action)
{
    return test_text("<wsa:Action>%sRequest</wsa:Action><wsa:MessageID>urn:test:a&amp;b"
                     "</wsa:MessageID><t:Private>mine</t:Private>",
                     action);
}

/* SA-17, and a reply in the version of its request. */
static void check_operation(const operation *op)
{
    test_daemon *wsnd = daemon_start();
    publish(wsnd, "news", "<t:n>1</t:n>");
    for (int soap12 = 0; soap12 <= 1; soap12++) {
        const wire *reply = call_ok(new_target(wsnd, op->to), body_of(op), .soap12 = soap12,
                                    .soap_headers = addressing(op->action));
        assert_xpath(reply, "/*/*/wsa:Action", test_text("%sResponse", op->action));
        assert_xpath(reply, "/*/*/wsa:RelatesTo", "urn:test:a&b");
        assert_xpath(reply, "count(//t:Private | //wsa:MessageID[. = 'urn:test:a&b'])", "0");
        assert_contains(wire_header(reply, "Content-Type"),
                        soap12 ? "application/soap+xml" : "text/xml");

        reply = call_ok(new_target(wsnd, op->to), body_of(op), .soap12 = soap12);
        assert_xpath(reply, "count(//wsa:RelatesTo)", "0");
    }
}

START_TEST(replies_follow_the_request)
{
    check_operation(&operations[_i]);
}
END_TEST

START_TEST(replies_use_the_callers_spelling)
{
    check_operation(&onvif_spellings[_i]);
}
END_TEST

static const char *with_extension(const char *body)
{
    const char *extension = "<t:extra a='1'><t:deep/></t:extra>";
    if (g_str_has_suffix(body, "/>"))
        return test_text("%.*s>%s</%.*s>", (int)strlen(body) - 2, body, extension,
                         (int)strlen(body) - 3, body + 1);
    const char *end = strrchr(body, '<');
    return test_text("%.*s%s%s", (int)(end - body), body, extension, end);
}

/* SA-20 */
START_TEST(extension_elements_do_no_harm)
{
    test_daemon *wsnd = daemon_start();
    assert_status(call(wsnd->broker, with_extension(notify_body("news", "<t:n/>"))), 202);
    for (const operation *op = operations; op->id[0] == 'S'; op++)
        call_ok(new_target(wsnd, op->to), with_extension(body_of(op)));
}
END_TEST

/* SA-14, SA-15, SA-16, SA-21 */
START_TEST(unknown_resources_get_a_typed_fault)
{
    static const char *const folders[] = { NULL, "subscriptions", "pullpoints", "registrations" };
    test_daemon *wsnd = daemon_start();
    for (const operation *op = operations; op < operations + G_N_ELEMENTS(operations); op++) {
        if (op->to == BROKER)
            continue;
        const char *url = test_text("%s/wsn/%s/" NO_SUCH_ID, wsnd->url, folders[op->to]);
        const wire *reply =
            call(url, op->body, .soap12 = _i, .soap_headers = addressing(op->action));
        assert_fault(reply, "r:ResourceUnknownFault", NULL);
        assert_status(reply, _i ? 400 : 500);
        ck_assert_str_eq(fault_code(reply), "Sender");
        assert_has(reply, _i ? "//s12:Detail/*/bf:Description" : "//detail/*/bf:Description");
        ck_assert_int_le(xpath_time_ms(reply, "//bf:Timestamp"), wall_ms() + 1);
        assert_xpath(reply, "/*/*/wsa:Action", "http://docs.oasis-open.org/wsrf/fault");
        assert_xpath(reply, "/*/*/wsa:RelatesTo", "urn:test:a&b");
    }
    assert_fault(call(daemon_url(wsnd, "/wsn/subscriptions/x"), UNSUBSCRIBE),
                 "r:ResourceUnknownFault", NULL);
}
END_TEST

/* SA-14 */
START_TEST(notification_faults_have_their_own_action)
{
    const wire *reply = call(daemon_start()->broker, get_current_body("quiet"),
                             .soap_headers = addressing(operations[1].action));
    assert_fault(reply, "wsnt:NoCurrentMessageOnTopicFault", "quiet");
    assert_xpath(reply, "/*/*/wsa:Action", "http://docs.oasis-open.org/wsn/fault");
}
END_TEST

/* SA-1, SA-19 */
START_TEST(deliveries_use_the_subscribers_version)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    call_ok(wsnd->broker, subscribe_body(peer_url(consumer), NULL), .soap12 = _i);
    daemon_restart(wsnd);
    const wire *reply = call(wsnd->broker, notify_body("news", "<t:n>1</t:n>"), .soap12 = !_i);
    assert_status(reply, 202);
    ck_assert_uint_eq(reply->size, 0);

    const wire *delivery = peer_request(consumer, 0);
    assert_has(delivery, _i ? "/s12:Envelope" : "/s11:Envelope");
    assert_xpath(delivery, "/*/*/wsa:Action", BW "NotificationConsumer/Notify");
    assert_contains(wire_header(delivery, "Content-Type"),
                    _i ? "application/soap+xml" : "text/xml");
    if (!_i)
        ck_assert_str_eq(wire_header(delivery, "SOAPAction"), "\"\"");
}
END_TEST

static const char *const forms[] = { "", POLICY("<wsnt:UseRaw/>") };

/* SA-18, BN-36 */
START_TEST(reference_parameters_come_back_as_headers)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    const char *address = test_text("%s?a=1&amp;b=2", peer_url(consumer));
    call_ok(wsnd->broker,
            test_text("<wsnt:Subscribe xmlns:q='urn:q'><wsnt:ConsumerReference><wsa:Address>%s"
                      "</wsa:Address><wsa:ReferenceParameters><t:Key a='x&amp;y'>q:name</t:Key>"
                      "<t:Tree><leaf>1 &lt; 2</leaf></t:Tree></wsa:ReferenceParameters>"
                      "<wsa:Metadata><t:Note/></wsa:Metadata></wsnt:ConsumerReference>%s"
                      "</wsnt:Subscribe>",
                      address, forms[_i]));
    daemon_crash_and_restart(wsnd);
    publish(wsnd, "news", "<t:n>1</t:n>");

    const wire *delivery = peer_request(consumer, 0);
    ck_assert_str_eq(delivery->path, "/peer?a=1&b=2");
    assert_xpath(delivery, "//s11:Header/wsa:To", test_replace(address, "&amp;", "&"));
    ck_assert_str_eq(xpath_expanded(delivery, "//s11:Header/t:Key"), "{urn:q}name");
    assert_xpath(delivery, "//s11:Header/t:Key/@a", "x&y");
    assert_xpath(delivery, "//s11:Header/t:Tree/leaf", "1 < 2");
    assert_xpath(delivery, "count(//s11:Header/t:*[@wsa:IsReferenceParameter = 'true'])", "2");
    assert_xpath(delivery, "count(//t:Note)", "0");
}
END_TEST

static const char *const endpoints[] = {
    "/wsn/NotificationBroker",
    "/wsn/NotificationProducer",
    "/wsn/NotificationConsumer",
    "/wsn/CreatePullPoint",
};

/* BR-1 */
START_TEST(every_endpoint_takes_every_operation)
{
    test_daemon *wsnd = daemon_start();
    const char *url = daemon_url(wsnd, endpoints[_i]);
    const char *misleading = "SOAPAction: \"" BW "SubscriptionManager/UnsubscribeRequest\"";
    assert_status(call(url, notify_body("news", "<t:n/>"), .headers = ARGS(misleading)), 202);
    for (const operation *op = operations; op < operations + G_N_ELEMENTS(operations); op++)
        if (op->to == BROKER)
            call_ok(url, body_of(op), .headers = ARGS(misleading));
}
END_TEST

START_TEST(the_wsdl_stands_alone_and_has_the_right_address)
{
    const char *url = daemon_url(daemon_start(), endpoints[_i]);
    const wire *wsdl = request(test_text("%s?wsdl", url), NULL);
    assert_status(wsdl, 200);
    assert_has(wsdl, test_text("/wsdl:definitions/wsdl:service/wsdl:port/*[@location='%s']", url));
    assert_xpath(wsdl, "count(//@schemaLocation | //wsdl:import)", "0");
    assert_xpath(wsdl, "count(//@location[not(starts-with(., 'http://127.0.0.1:'))])", "0");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("addressing");
    TCase *tc = test_case(suite, "addressing");
    ADD_TABLE_TEST(tc, replies_follow_the_request, operations);
    ADD_TABLE_TEST(tc, replies_use_the_callers_spelling, onvif_spellings);
    tcase_add_test(tc, extension_elements_do_no_harm);
    tcase_add_loop_test(tc, unknown_resources_get_a_typed_fault, 0, 2);
    tcase_add_test(tc, notification_faults_have_their_own_action);
    tcase_add_loop_test(tc, deliveries_use_the_subscribers_version, 0, 2);
    ADD_TABLE_TEST(tc, reference_parameters_come_back_as_headers, forms);
    ADD_TABLE_TEST(tc, every_endpoint_takes_every_operation, endpoints);
    ADD_TABLE_TEST(tc, the_wsdl_stands_alone_and_has_the_right_address, endpoints);
    return suite;
}
