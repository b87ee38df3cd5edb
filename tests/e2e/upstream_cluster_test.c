/* A subscription at another producer, when the node that holds it goes away. */
#include "e2e/requests.h"
#include "e2e/upstream_producer.h"
#include "support/camera.h"
#include "support/postgresql.h"

static test_postgresql *database;

static test_daemon *new_node(const char *name, const char *entry, const test_peer *consumer)
{
    test_daemon *node = daemon_new(test_text("store=%s", database->uri),
                                   test_text("node.name=%s", name), QUICK_RETRIES);
    daemon_write(node, "consumer.cfg", entry);
    daemon_write(node, "subscribers.cfg",
                 test_text("all.consumerReference = %s\nall.allTopics = true", peer_url(consumer)));
    return node;
}

/* Has one node subscribe, starts another, and stops the first. */
static void hand_over(const char *entry, const test_peer *consumer)
{
    g_free(test_postgresql_query(database, "DROP SCHEMA IF EXISTS wsnd_business CASCADE"));
    test_daemon *first = new_node("first", entry, consumer);
    test_daemon *second = new_node("second", entry, consumer);
    daemon_set(first, "public_url=%s", second->url);
    daemon_set(second, "public_url=%s", second->url);

    daemon_await_log(daemon_run(first), "subscribed at");
    daemon_run(second);
    daemon_stop(first);
    daemon_await_log(second, "subscribed at");
}

START_TEST(the_next_node_keeps_a_producer_s_subscription)
{
    test_producer *producer = producer_start();
    test_peer *consumer = peer_start();
    hand_over(upstream_entry("up", producer_url(producer), "news"), consumer);

    publish_at(producer_consumer(producer), "t:news", "<t:n>1</t:n>");
    assert_payloads(consumer, "1");
    ck_assert_uint_eq(producer_count(producer, "Subscribe"), 1);
}
END_TEST

START_TEST(the_next_node_pulls_from_a_camera_s_subscription)
{
    camera_yard *yard = test_keep(camera_yard_new(), (GDestroyNotify)camera_yard_free);
    scripted_camera *camera = camera_add(yard, &(camera_habits){ .login = CAMERA_WANTS_NOTHING });
    test_peer *consumer = peer_start();
    hand_over(test_text("door.camera = %s", camera_url(camera)), consumer);

    camera_emit(camera, test_keep(camera_message("tns1:Device", "1"), g_free));
    assert_payloads(consumer, "1");
    ck_assert_uint_eq(camera_count(camera).subscriptions, 1);
    ck_assert_uint_eq(camera_count(camera).turned_away, 0);
}
END_TEST

Suite *test_suite(void)
{
    database = test_postgresql_start(false);
    Suite *suite = suite_create("upstream_cluster");
    TCase *tc = test_case(suite, "upstream_cluster");
    tcase_add_test(tc, the_next_node_keeps_a_producer_s_subscription);
    tcase_add_test(tc, the_next_node_pulls_from_a_camera_s_subscription);
    return suite;
}
