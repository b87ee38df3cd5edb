/* The topics on which a broker tells of itself. */
#include "e2e/requests.h"

static const struct {
    const char *namespace, *path;
    bool is_reserved;
} topics[] = {
    { "urn:wsnd:1", "registration", true },       { "urn:wsnd:1", "registration/lapsed", true },
    { "urn:wsnd:events", "deadLetter", true },    { "urn:wsnd:1", "registrations", false },
    { "urn:test", "registration/lapsed", false },
};

START_TEST(only_brokers_publish_on_them)
{
    test_daemon *wsnd = daemon_start();
    const char *body =
        test_replace(notify_body(test_text("own:%s", topics[_i].path), "<t:n/>"), "<wsnt:Topic ",
                     test_text("<wsnt:Topic xmlns:own='%s' ", topics[_i].namespace));
    if (topics[_i].is_reserved)
        assert_fault(call(wsnd->broker, body), NULL, "only a broker");
    else
        assert_status(call(wsnd->broker, body), 202);

    const char *trail = "<wsnd:Trail><wsnd:Message hops='" NO_SUCH_ID "'/></wsnd:Trail>";
    assert_status(call(wsnd->broker, body, .soap_headers = trail), 202);
}
END_TEST

START_TEST(one_broker_collects_the_events_of_another)
{
    test_daemon *watched = daemon_start(), *central = daemon_start();
    test_peer *consumer = peer_start();
    subscribe(central, peer_url(consumer), NULL);
    subscribe_at(test_text("%s/wsn/NotificationBroker", watched->kernel_url), central->broker,
                 TOPIC("events:publisher/registered"));
    register_publisher(watched, REGISTER(REGISTERED("news")));
    assert_has(peer_request(consumer, 0), "//wsnd:Event");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("own_topics");
    TCase *tc = test_case(suite, "own topics");
    ADD_TABLE_TEST(tc, only_brokers_publish_on_them, topics);
    tcase_add_test(tc, one_broker_collects_the_events_of_another);
    return suite;
}
