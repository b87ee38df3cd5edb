/* Taking the place of Petals DSB, and realms. */
#include "e2e/requests.h"

#define PRODUCER "/petals/services/NotificationProducerPortService"
#define CONSUMER "/petals/services/NotificationConsumerPortService"
#define EVENTS "http://www.petalslink.org/resources/event/1.0"
#define WRAPPED(name) "<bw:" name " xmlns:bw='http://docs.oasis-open.org/wsn/bw-2'>%s</bw:" name ">"
#define IN_WRAPPER "/*/s11:Body/*[namespace-uri() = 'http://docs.oasis-open.org/wsn/bw-2']"

static const char *kernel_url(const test_daemon *wsnd, const char *port_type)
{
    return test_text("%s/petals/ws/Notification%s", wsnd->kernel_url, port_type);
}

static const char *unsubscribe_body(const char *id)
{
    return test_text("<wsnt:Unsubscribe><petals:SubscriptionId>%s</petals:SubscriptionId>"
                     "</wsnt:Unsubscribe>",
                     id);
}

static const char *subscribe_for_id(const char *producer, test_peer *consumer)
{
    const wire *reply = call_ok(
        producer, subscribe_body(peer_url(consumer), FILTER(TOPIC_IN(XPATH_DIALECT, "t:news"))));
    return xpath(reply,
                 "//wsnt:SubscriptionReference/wsa:ReferenceParameters/petals:SubscriptionId");
}

START_TEST(both_engines_work_the_petals_way_and_apart)
{
    test_daemon *wsnd = daemon_start();
    const char *producers[] = { daemon_url(wsnd, PRODUCER), kernel_url(wsnd, "Producer") };
    const char *inlets[] = { daemon_url(wsnd, CONSUMER), kernel_url(wsnd, "Consumer") };
    test_peer *consumer = peer_start();
    const char *id = subscribe_for_id(producers[_i], consumer);
    publish_at(inlets[!_i], "t:news", "<t:n>0</t:n>");
    publish_at(inlets[_i], "t:news", "<t:n>1</t:n>");
    assert_payloads(consumer, "1");
    assert_status(request(test_text("%s?wsdl", producers[_i]), NULL), 200);

    assert_fault(call(producers[!_i], unsubscribe_body(id)), "r:ResourceUnknownFault", NULL);
    call_ok(producers[_i], unsubscribe_body(id));
    assert_fault(call(producers[_i], unsubscribe_body(id)), "r:ResourceUnknownFault", NULL);
}
END_TEST

START_TEST(a_wrapped_request_gets_a_wrapped_reply)
{
    test_daemon *wsnd = daemon_start();
    const char *producer = kernel_url(wsnd, "Producer");
    const wire *reply = call(
        producer, test_text(WRAPPED("Subscribe"), subscribe_body(peer_url(peer_start()), NULL)),
        .unchecked = true);
    assert_has(reply, IN_WRAPPER "[local-name() = 'SubscribeResponse']/wsnt:SubscribeResponse");
    publish_at(kernel_url(wsnd, "Consumer"), "news", "<t:n>1</t:n>");
    reply = call(producer, test_text(WRAPPED("GetCurrentMessage"), get_current_body("news")),
                 .unchecked = true);
    assert_xpath(reply, IN_WRAPPER "/wsnt:GetCurrentMessageResponse/t:n", "1");
}
END_TEST

START_TEST(each_realm_has_its_own_topics_subscriptions_and_store)
{
    test_daemon *wsnd = with_plant_topics(daemon_new("realm.lab.path=/lab"));
    daemon_write(wsnd, "topics/kernel-topicset.xml", TOPIC_SET("<t:Health wstop:topic='true'/>"));
    daemon_run(wsnd);
    const char *lab = daemon_url(wsnd, "/lab/NotificationBroker");
    test_peer *consumer = peer_start();
    const char *address = subscribe_at(lab, peer_url(consumer), NULL);
    ck_assert(g_str_has_prefix(address, daemon_url(wsnd, "/lab/subscriptions/")));
    publish(wsnd, "t:boiler", "<t:n>0</t:n>");
    publish_at(kernel_url(wsnd, "Consumer"), "t:Health", "<t:n>0</t:n>");
    publish_at(lab, "t:Health", "<t:n>1</t:n>");
    assert_payloads(consumer, "1");

    assert_fault(call(wsnd->broker, notify_body("t:Health", "<t:n/>")),
                 "wsnt:TopicNotSupportedFault", NULL);
    assert_fault(call(kernel_url(wsnd, "Consumer"), notify_body("t:boiler", "<t:n/>")),
                 "wsnt:TopicNotSupportedFault", NULL);
    assert_status(call(test_replace(address, wsnd->url, wsnd->kernel_url), UNSUBSCRIBE), 404);
    ck_assert(g_file_test(test_text("%s/lab.db", wsnd->data), G_FILE_TEST_EXISTS));
}
END_TEST

static peer_answer play_raw_service(void *context G_GNUC_UNUSED, const wire *message)
{
    if (xpath_count(message, "//wsnt:Subscribe") == 0)
        return (peer_answer){ 0 };
    return (peer_answer){ .status = 200,
                          .body =
                              envelope(false, NULL,
                                       "<wsnt:SubscribeResponse><wsnt:SubscriptionReference>"
                                       "<wsa:Address>http://localhost:9000/s</wsa:Address>"
                                       "</wsnt:SubscriptionReference></wsnt:SubscribeResponse>") };
}

static const wire *await_request_with(test_peer *peer, const char *expression)
{
    for (size_t i = 0;; i++)
        if (xpath_count(peer_request(peer, i), expression) > 0)
            return peer_request(peer, i);
}

/* Its files name fixed ports on localhost, so the test has a network of its own. */
START_TEST(the_shipped_petals_configuration_works_unchanged)
{
    test_isolate_network();
    test_peer *service = peer_start(.port = 9000, .answer = play_raw_service);
    test_daemon *wsnd = daemon_new();
    wsnd->conf = test_keep(test_shared_path("field/petals/conf"), g_free);
    g_ptr_array_set_size(wsnd->settings, 0);
    ck_assert_int_eq(daemon_try(wsnd, "--check").status, 0);
    daemon_run(wsnd);
    assert_contains(daemon_log(wsnd), "dsb://");
    assert_contains(daemon_log(wsnd), "resource-topics.xml");
    await_request_with(service, "//wsnt:ConsumerReference[contains(., 'RawService111')]");
    await_request_with(service, "//wsnt:ConsumerReference[contains(., 'RawService222')]");

    const char *body = test_replace(notify_body("e:DSBTopic", "<t:n>1</t:n>"), "<wsnt:Topic ",
                                    "<wsnt:Topic xmlns:e='" EVENTS "' ");
    assert_status(call("http://127.0.0.1:7600/petals/ws/NotificationConsumer", body), 202);
    const wire *delivery = await_request_with(service, "//wsnt:Message/t:n");
    ck_assert_str_eq(delivery->path, "/services/RawService");
    ck_assert_str_eq(xpath_expanded(delivery, "//wsnt:Topic"), "{" EVENTS "}DSBTopic");

    const wire *set = call_ok("http://127.0.0.1:8084" PRODUCER, GET_PROPERTY("wstop:TopicSet"));
    assert_has(set, "//*[local-name() = 'NiceTempStream']/@*[. = 'Nice Temperatures']");
    assert_has(set, "not(//*[local-name() = 'DSBTopic'])");
    daemon_stop(wsnd);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("petals");
    TCase *tc = test_case(suite, "petals");
    tcase_add_loop_test(tc, both_engines_work_the_petals_way_and_apart, 0, 2);
    tcase_add_test(tc, a_wrapped_request_gets_a_wrapped_reply);
    tcase_add_test(tc, each_realm_has_its_own_topics_subscriptions_and_store);
    if (!test_can_isolate_network())
        test_skip("Petals' configuration", "this user cannot make a network namespace");
    else if (test_have_shared("Petals' configuration"))
        tcase_add_test(tc, the_shipped_petals_configuration_works_unchanged);
    return suite;
}
