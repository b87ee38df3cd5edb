/* The last state of each ONVIF property. */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "e2e/access_setup.h"
#include "e2e/onvif_requests.h"
#include "support/postgresql.h"

#define FROM(address)                                                                              \
    "<wsnt:ProducerReference><wsa:Address>" address "</wsa:Address></wsnt:ProducerReference>"

static const char *initial_states(const test_daemon *wsnd)
{
    return pull_sorted_states(onvif_subscribe(wsnd, CREATE("")));
}

/* ON-10, ON-11 */
START_TEST(a_subscription_starts_with_each_live_property)
{
    test_daemon *wsnd = daemon_start();
    publish_state(wsnd, "Initialized", "1", "old");
    publish_state(wsnd, "Changed", "1", "a");
    publish_state(wsnd, "Changed", "2", "b");
    publish_state(wsnd, "Changed", "3", "gone");
    publish_state(wsnd, "Deleted", "3", "gone");
    publish_state(wsnd, "Deleted", "4", "unknown");
    publish(wsnd, MOTION, "<tt:Message xmlns:tt='" TT "'/>");
    publish(wsnd, MOTION, "<t:Message PropertyOperation='Changed'/>");
    publish_at(create_pull_point(wsnd), MOTION, property_event("Changed", "", "private"));
    const char *subscription = onvif_subscribe(wsnd, CREATE(""));
    ck_assert_str_eq(pull_sorted_states(subscription), "Initialized:a Initialized:b");

    daemon_crash_and_restart(wsnd);
    ck_assert_str_eq(initial_states(wsnd), "Initialized:a Initialized:b");
    publish_state(wsnd, "Deleted", "1", "a");
    publish_state(wsnd, "Changed", "2", "c");
    assert_status(call(subscription, SYNCHRONISE, .soap12 = true), 200);
    ck_assert_str_eq(pull_states(subscription), "Deleted:a Changed:c Initialized:c");
    daemon_restart(wsnd);
    ck_assert_str_eq(initial_states(wsnd), "Initialized:c");
}
END_TEST

#define BOTH "Initialized:a Initialized:b"
#define USUAL SOURCE(ITEM("x", "1") ITEM("y", "2"))

static const struct {
    const char *topic, *producer, *lists, *states;
} identities[] = {
    { MOTION, FROM(" urn:one "), SOURCE(ITEM("y", "2") ITEM("x", "1")), "Initialized:b" },
    { MOTION, FROM("urn:one"), USUAL "<tt:Key/>", "Initialized:b" },
    { MOTION "2", FROM("urn:one"), USUAL, BOTH },
    { MOTION, FROM("urn:two"), USUAL, BOTH },
    { MOTION, "", USUAL, BOTH },
    { MOTION, FROM("urn:one"), SOURCE(ITEM("x", "2") ITEM("y", "1")), BOTH },
    { MOTION, FROM("urn:one"), SOURCE(ITEM("x", "1")) "<tt:Key>" ITEM("y", "2") "</tt:Key>", BOTH },
};

static void publish_from(const test_daemon *wsnd, const char *topic, const char *producer,
                         const char *payload)
{
    const char *message = test_text("%s<wsnt:Message>", producer);
    assert_status(
        call(wsnd->broker, test_replace(notify_body(topic, payload), "<wsnt:Message>", message)),
        202);
}

/* ON-10 */
START_TEST(a_property_is_its_topic_producer_source_and_key)
{
    test_daemon *wsnd = daemon_start();
    publish_from(wsnd, MOTION, FROM("urn:one"), property_event("Changed", USUAL, "a"));
    publish_from(wsnd, identities[_i].topic, identities[_i].producer,
                 property_event("Changed", identities[_i].lists, "b"));
    ck_assert_str_eq(initial_states(wsnd), identities[_i].states);
}
END_TEST

/* ON-10 */
START_TEST(changed_only_leaves_out_the_rest)
{
    test_daemon *wsnd = daemon_start();
    publish_state(wsnd, "Changed", "1", "a");
    const char *subscription =
        onvif_subscribe(wsnd, CREATE("<SubscriptionPolicy><ChangedOnly/></SubscriptionPolicy>"));
    publish_state(wsnd, "Initialized", "2", "b");
    publish_state(wsnd, "Changed", "2", "c");
    publish_state(wsnd, "Deleted", "2", "c");
    publish(wsnd, MOTION, "<tt:Message xmlns:tt='" TT "'/>");
    ck_assert_str_eq(pull_states(subscription), "Changed:c :");
}
END_TEST

/* ON-1, ON-11 */
START_TEST(only_the_event_service_pushes_states_unasked)
{
    test_daemon *wsnd = daemon_start();
    test_peer *plain = peer_start(), *onvif = peer_start();
    publish_state(wsnd, "Changed", "1", "a");
    const char *subscription = subscribe(wsnd, peer_url(plain), NULL);
    subscribe_at(event_service(wsnd), peer_url(onvif), NULL);
    assert_xpath(peer_request(onvif, 0), "//@PropertyOperation", "Initialized");

    publish_numbers(wsnd, "a", 1, 1);
    assert_xpath(peer_request(plain, 0), "//wsnt:Message", "1");
    assert_status(call(subscription, SYNCHRONISE), 200);
    assert_xpath(peer_request(plain, 1), "//@PropertyOperation", "Initialized");
    assert_fault(call(subscription, PULL("PT1S", "1")), NULL, "delivers to a consumer");
}
END_TEST

START_TEST(states_follow_the_rules)
{
    test_daemon *wsnd = daemon_new("anonymous=true");
    daemon_run(with_users(wsnd, "anonymous publish *\nanonymous subscribe open\n"));
    publish_state(wsnd, "Changed", "1", "hidden");
    publish(wsnd, "open", property_event("Changed", "", "a"));
    ck_assert_str_eq(initial_states(wsnd), "Initialized:a");
}
END_TEST

START_TEST(an_oversized_state_leaves_no_stale_one)
{
    test_daemon *wsnd = daemon_start();
    publish_state(wsnd, "Changed", "1", "a");
    publish_state(wsnd, "Changed", "1", test_repeat("x", 20000));
    ck_assert_str_eq(initial_states(wsnd), "");
    daemon_await_log(wsnd, "more than 16 KiB");
}
END_TEST

START_TEST(a_camera_takes_its_states_with_it)
{
    test_daemon *camera = daemon_start(), *wsnd = daemon_new();
    publish_state(camera, "Changed", "1", "a");
    daemon_write(wsnd, "consumer.cfg", test_text("yard.camera = %s\n", camera->url));
    daemon_run(wsnd);
    publish_state(wsnd, "Changed", "1", "b");
    WAIT_UNTIL(g_str_equal(initial_states(wsnd), BOTH), "the camera's state");
    daemon_write(wsnd, "consumer.cfg", "");
    daemon_signal(wsnd, SIGHUP);
    WAIT_UNTIL(g_str_equal(initial_states(wsnd), "Initialized:b"), "its state to go");
}
END_TEST

static const char *bulk_notify(int first, int count, const char *value)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (int i = first; i < first + count; i++) {
        const char *source = test_text(SOURCE(ITEM("Input", "%d")), i);
        g_string_append(body, notification(MOTION, property_event("Changed", source, value)));
    }
    return test_text("<wsnt:Notify>%s</wsnt:Notify>", body->str);
}

START_TEST(the_oldest_states_make_room)
{
    test_daemon *wsnd = daemon_start("store=memory");
    const char *large = test_repeat("x", 15000);
    publish_state(wsnd, "Changed", "first", "a");
    for (int i = 0; i < 46; i++)
        assert_status(call(wsnd->broker, bulk_notify(i * 100, 100, large)), 202);
    publish_state(wsnd, "Changed", "last", "b");
    const char *small = CREATE("<Filter>" CONTENT("//@Value = 'a' or //@Value = 'b'") "</Filter>");
    ck_assert_str_eq(pull_states(onvif_subscribe(wsnd, small)), "Initialized:b");
}
END_TEST

static void *change_once(void *wsnd)
{
    publish_state(wsnd, "Changed", "racing", "new");
    return NULL;
}

START_TEST(a_change_during_a_synchronisation_is_not_undone)
{
    test_daemon *wsnd = daemon_start();
    assert_status(call(wsnd->broker, bulk_notify(0, 500, "ballast")), 202);
    const char *subscription =
        onvif_subscribe(wsnd, CREATE("<Filter>" CONTENT("//@Value = 'racing'") "</Filter>"));
    for (int round = 0; round < 20; round++) {
        pthread_t thread;
        publish_state(wsnd, "Changed", "racing", "old");
        pthread_create(&thread, NULL, change_once, wsnd);
        assert_status(call(subscription, SYNCHRONISE), 200);
        pthread_join(thread, NULL);
        const char *states = pull_states(subscription);
        ck_assert_msg(g_str_has_suffix(states, ":new"), "%s", states);
    }
}
END_TEST

#ifdef WSN_WITH_POSTGRESQL
START_TEST(every_node_has_the_states)
{
    test_postgresql *database =
        test_keep(test_postgresql_start(false), (GDestroyNotify)test_postgresql_free);
    const char *store = test_text("store=%s", database->uri);
    test_daemon *one = daemon_start(store), *other = daemon_start(store);
    publish_state(one, "Changed", "1", "a");
    publish_state(other, "Changed", "1", "b");
    publish_state(one, "Changed", "2", "c");
    WAIT_UNTIL(g_str_equal(initial_states(other), "Initialized:b Initialized:c"), "both states");
    publish_state(other, "Deleted", "2", "c");
    WAIT_UNTIL(g_str_equal(initial_states(one), "Initialized:b"), "one state");
}
END_TEST
#endif

Suite *test_suite(void)
{
    Suite *suite = suite_create("onvif_state");
    TCase *tc = test_case(suite, "onvif_state");
    tcase_add_test(tc, a_subscription_starts_with_each_live_property);
    ADD_TABLE_TEST(tc, a_property_is_its_topic_producer_source_and_key, identities);
    tcase_add_test(tc, changed_only_leaves_out_the_rest);
    tcase_add_test(tc, only_the_event_service_pushes_states_unasked);
    tcase_add_test(tc, states_follow_the_rules);
    tcase_add_test(tc, an_oversized_state_leaves_no_stale_one);
    tcase_add_test(tc, a_camera_takes_its_states_with_it);
    tcase_add_test(tc, the_oldest_states_make_room);
    tcase_add_test(tc, a_change_during_a_synchronisation_is_not_undone);
#ifdef WSN_WITH_POSTGRESQL
    tcase_add_test(tc, every_node_has_the_states);
#endif
    return suite;
}
