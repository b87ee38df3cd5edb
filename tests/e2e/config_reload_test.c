#include <signal.h>
#include <unistd.h>

#include "support/harness.h"

#define QUICK "delivery.retry_min=10ms", "delivery.retry_max=50ms"
#define TOPIC_SET(name)                                                                            \
    "<t:TopicSet xmlns:t='http://docs.oasis-open.org/wsn/t-1'><" name                              \
    " t:topic='true'/></t:TopicSet>"

static const char *write_entry(test_daemon *daemon, const test_peer *peer, const char *more)
{
    return daemon_write(
        daemon, "subscribers.cfg",
        test_text("s.consumerReference=%s\ns.topicName=a\n%s", peer_url(peer), more));
}

static void reload(test_daemon *daemon, const char *outcome)
{
    size_t before = test_count(daemon_log(daemon), outcome);
    daemon_signal(daemon, SIGHUP);
    WAIT_UNTIL(test_count(daemon_log(daemon), outcome) > before, "\"%s\"", outcome);
}

START_TEST(a_new_address_gets_the_backlog_with_the_new_credentials)
{
    test_peer *old = peer_start(.down = true), *new = peer_start();
    test_daemon *daemon = daemon_new(QUICK);
    write_entry(daemon, old, "");
    publish_numbers(daemon_run(daemon), "a", 1, 3);

    write_entry(daemon, new, "s.user=u\ns.password=hidden");
    reload(daemon, "reloaded");
    assert_payloads(new, "1 2 3");
    ck_assert_str_eq(wire_header(peer_request(new, 0), "Authorization"), "Basic dTpoaWRkZW4=");
    assert_contains(daemon_log(daemon), peer_url(new));
    assert_lacks(daemon_log(daemon), "hidden");
}
END_TEST

START_TEST(topics_live_keys_and_access_change_and_other_keys_are_reported)
{
    test_daemon *daemon = daemon_new();
    daemon_write(daemon, "topics/a-topicset.xml", TOPIC_SET("a"));
    publish(daemon_run(daemon), "b", "<t:n/>");

    daemon_write(daemon, "topics/a-topicset.xml", TOPIC_SET("c"));
    daemon_write(daemon, "notification.cfg", "topics.fixed=true\nlimits.depth=99\nlog.format=json");
    reload(daemon, "\"text\":\"reloaded\"");
    assert_contains(daemon_log(daemon), "limits.depth has changed, and needs a restart");
    assert_contains(daemon_log(daemon), "topics/a-topicset.xml has changed");
    assert_fault(call(daemon->broker, notify_body("a", "<t:n/>")), "wsnt:TopicNotSupportedFault",
                 NULL);
    publish(daemon, "c", "<t:n/>");

    daemon_write(daemon, "users", "alice:digest:cHc=\n");
    daemon_write(daemon, "rules", "alice publish c\n");
    reload(daemon, "reloaded");
    assert_status(call(daemon->broker, notify_body("c", "<t:n/>")), 401);
    assert_status(call(daemon->broker, notify_body("c", "<t:n/>"), .credentials = "alice:pw"), 202);
}
END_TEST

/* A NULL text removes the file. */
static const struct {
    const char *file, *text, *words;
} spoilers[] = {
    { "notification.cfg", "delivery.bach=2", "did you mean delivery.batch" },
    { "notification.cfg", "realm.lab.store=memory", "adding the realm lab needs a restart" },
    { "topics/a-topicset.xml", "<", "a-topicset.xml" },
    { "consumer.cfg", "c.topicName=a", "c.producerReference is missing" },
    { "rules", "alice fly a", "rules:1" },
    { "topics/a-topicset.xml", NULL, "a-topicset.xml has gone missing" },
    { "subscribers.cfg", NULL, "subscribers.cfg has gone missing" },
    { "rules", NULL, "rules has gone missing" },
};

START_TEST(one_bad_file_leaves_everything_as_it_was)
{
    test_peer *old = peer_start(), *new = peer_start();
    test_daemon *daemon = daemon_new();
    write_entry(daemon, old, "");
    daemon_write(daemon, "topics/a-topicset.xml", TOPIC_SET("a"));
    daemon_write(daemon, "rules", "anonymous publish a\n");
    daemon_run(daemon);

    write_entry(daemon, new, "");
    const char *text = spoilers[_i].text;
    const char *path = daemon_write(daemon, spoilers[_i].file, text ? text : "");
    if (!text)
        unlink(path);
    reload(daemon, "reload failed");
    assert_contains(daemon_log(daemon), spoilers[_i].words);
    publish_numbers(daemon, "a", 1, 1);
    assert_payloads(old, "1");
    ck_assert_uint_eq(peer_count(new), 0);
}
END_TEST

START_TEST(reloads_under_load_lose_and_repeat_nothing)
{
    test_peer *peer = peer_start(), *other = peer_start();
    test_daemon *daemon = daemon_new(QUICK);
    write_entry(daemon, peer, "");
    daemon_run(daemon);
    peer_always(peer, .delay_ms = 3);

    for (int round = 0; round < 20; round++) {
        const char *extra = test_text(
            "s.soap=1.2\ns.batch=3\no.consumerReference=%s\no.topicName=a", peer_url(other));
        write_entry(daemon, peer, round % 2 ? extra : "");
        daemon_signal(daemon, SIGHUP);
        publish_numbers(daemon, "a", round * 10 + 1, round * 10 + 10);
        WAIT_UNTIL(test_count(daemon_log(daemon), "reloaded") > (size_t)round, "the reload");
    }
    assert_payloads(peer, numbers(1, 200));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reload");
    TCase *tc = test_case(suite, "SIGHUP");
    tcase_add_test(tc, a_new_address_gets_the_backlog_with_the_new_credentials);
    tcase_add_test(tc, topics_live_keys_and_access_change_and_other_keys_are_reported);
    ADD_TABLE_TEST(tc, one_bad_file_leaves_everything_as_it_was, spoilers);
    tcase_add_test(tc, reloads_under_load_lose_and_repeat_nothing);
    return suite;
}
