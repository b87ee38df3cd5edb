/* Abandoned resources, quotas, and how long dead letters and idle topics stay. */
#include <errno.h>

#include "e2e/admin_calls.h"
#include "e2e/requests.h"
#include "support/dead_letters.h"
#include "support/machine.h"

#define QUOTA "backlog.max_bytes=100KiB"

typedef enum {
    FAILING,
    PAUSED,
    UNREAD,
    NEGLECTS,
} neglect;

/* Returns the resource in which what is published on `news` will pile up. */
static const char *neglected(const test_daemon *wsnd, neglect how)
{
    const char *consumer =
        how == UNREAD ? create_pull_point(wsnd) : peer_url(peer_start(.down = true));
    const char *subscription = subscribe(wsnd, consumer, TOPIC("news"));
    if (how == PAUSED)
        call_ok(subscription, PAUSE);
    return how == UNREAD ? consumer : subscription;
}

/* With its bindings, a little over 10 KB. */
static const char *padded(int n)
{
    return test_text("<t:n pad='%s'>%d</t:n>", test_repeat("x", 9000), n);
}

static test_daemon *with_standing(test_daemon *wsnd, test_peer *consumer, const char *more)
{
    daemon_write(wsnd, "subscribers.cfg",
                 test_text("billing.consumerReference=%s\nbilling.topicName=news\n%s",
                           peer_url(consumer), more));
    return daemon_run(wsnd);
}

/* Waits until the business realm's counter is above 0, and returns it. */
static int counted(const test_daemon *wsnd, const char *name)
{
    const char *url = test_text("%s/metrics", wsnd->admin_url), *line = NULL;
    const char *series = test_text("\nwsnd_%s_total{realm=\"business\"} ", name);
    WAIT_UNTIL((line = strstr(request(url, NULL)->body, series)) && line[strlen(series)] != '0',
               "a count of %s", name);
    return (int)g_ascii_strtoll(line + strlen(series), NULL, 10);
}

START_TEST(a_neglected_resource_ends_and_others_stay)
{
    test_peer *standing = peer_start(.down = true), *healthy = peer_start();
    test_daemon *wsnd = with_standing(daemon_new(QUICK_RETRIES), standing, "");
    const char *idle = subscribe(wsnd, peer_url(peer_start(.down = true)), TOPIC("quiet"));
    const char *working = subscribe(wsnd, peer_url(healthy), NULL);
    const char *address = neglected(wsnd, (neglect)_i);
    publish_numbers(wsnd, "news", 1, 3);
    daemon_set(wsnd, "abandon.after=1s");
    daemon_restart(wsnd);

    await_end(address);
    daemon_await_log(wsnd, "abandon.after");
    ck_assert_int_ge(counted(wsnd, "expired"), 1);
    ck_assert_int_eq(counted(wsnd, "dead_lettered"), 3);
    ck_assert(resource_exists(idle) && resource_exists(working));
    peer_up(standing);
    assert_payloads(standing, "1 2 3");
    ck_assert_str_eq(dead_payloads(wsnd), "1 2 3");
}
END_TEST

START_TEST(an_outage_ends_when_its_last_message_is_skipped_or_rejected)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *consumer = peer_start();
    peer_always(consumer, .status = 500);
    const char *id = id_in(subscribe(wsnd, peer_url(consumer), NULL));
    publish_numbers(wsnd, "news", 1, 1);
    await_json(admin_get(wsnd, "/api/resources/%s", id), "state", "failing");
    if (_i)
        peer_always(consumer, .status = 400);
    else
        ctl_ok(wsnd, "subscriptions", "skip", id);
    await_json(admin_get(wsnd, "/api/resources/%s", id), "state", "active");
    ck_assert_str_eq(dead_payloads(wsnd), "1");
}
END_TEST

START_TEST(a_pull_point_that_is_read_stays)
{
    test_daemon *wsnd = daemon_start("abandon.after=2s");
    const char *read = create_pull_point(wsnd), *unread = create_pull_point(wsnd);
    WAIT_UNTIL(pull(read, GET_MESSAGES) && !resource_exists(unread), "the unread one to end");
    ck_assert(resource_exists(read));
}
END_TEST

START_TEST(a_clients_resource_ends_at_its_quota_after_a_warning)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES, QUOTA);
    const char *address = neglected(wsnd, (neglect)_i);
    for (int n = 1; n <= 9; n++)
        publish(wsnd, "news", padded(n));
    daemon_await_log(wsnd, "80%");
    ck_assert(resource_exists(address));
    for (int n = 10; n <= 11; n++)
        publish(wsnd, "news", padded(n));
    await_end(address);
    daemon_await_log(wsnd, "backlog.max_bytes");
    ck_assert_int_eq(counted(wsnd, "quota_warnings"), 1);
    ck_assert_int_eq(counted(wsnd, "quotas_reached"), 1);
    ck_assert_int_ge(counted(wsnd, "expired"), 1);
    assert_contains(dead_payloads(wsnd), numbers(1, 10));
}
END_TEST

/* Returns the number of the last one that was accepted. */
static int publish_until_refused(const test_daemon *wsnd, int n, const wire **refusal)
{
    WAIT_UNTIL((*refusal = call(wsnd->broker, notify_body("news", padded(n))))->status != 202 ||
                   !++n,
               "a refusal");
    return n - 1;
}

START_TEST(a_full_standing_subscription_refuses_its_publishers_until_it_drains)
{
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd = with_standing(daemon_new(QUICK_RETRIES, QUOTA), consumer, "");
    const wire *reply;
    int accepted = publish_until_refused(wsnd, 1, &reply);
    ck_assert_int_ge(accepted, 10);
    assert_retryable(reply);
    assert_fault(reply, NULL, "billing");
    ck_assert_int_eq(counted(wsnd, "quotas_reached"), 1);
    publish_numbers(wsnd, "other", 0, 0);
    daemon_crash_and_restart(wsnd);
    assert_retryable(call(wsnd->broker, notify_body("news", padded(0))));

    peer_up(consumer);
    publish_patiently(wsnd, "news", padded(accepted + 1));
    assert_payloads(consumer, numbers(1, accepted + 1));
}
END_TEST

START_TEST(a_full_standing_subscription_drains_while_the_disk_fails)
{
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd = daemon_new(QUICK_RETRIES, "backlog.max_bytes=300KiB");
    test_machine *machine = machine_under(wsnd);
    publish_numbers(with_standing(wsnd, consumer, ""), "news", 1, 150);
    const wire *refusal;
    int accepted = publish_until_refused(wsnd, 151, &refusal);

    machine->controls->write_error = EIO;
    peer_up(consumer);
    assert_payloads(consumer, numbers(1, accepted));
    machine_repair(machine);
    publish_patiently(wsnd, "news", padded(accepted + 1));
    assert_payloads(consumer, numbers(1, accepted + 1));
}
END_TEST

START_TEST(one_small_delivery_does_not_lift_a_refusal)
{
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd = with_standing(daemon_new(QUICK_RETRIES), consumer, "");
    publish_numbers(wsnd, "news", 1, 1);
    for (int n = 2; n <= 30; n++)
        publish(wsnd, "news", padded(n));
    daemon_set(wsnd, "backlog.max_bytes=%s",
               json_at(ctl_ok(wsnd, "subscriptions", "--json"), "0.backlog_bytes"));
    daemon_restart(wsnd);
    daemon_await_log(wsnd, "are refused");

    peer_next(consumer);
    peer_next(consumer, .act = PEER_HANG);
    peer_up(consumer);
    peer_request(consumer, 1);
    publish_numbers(wsnd, "other", 0, 0);
    assert_retryable(call(wsnd->broker, notify_body("news", padded(31))));
    peer_release(consumer);
    publish_patiently(wsnd, "news", padded(31));
}
END_TEST

START_TEST(drop_oldest_keeps_the_newest_and_says_so)
{
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd =
        with_standing(daemon_new(QUICK_RETRIES, QUOTA), consumer, "billing.overflow=drop-oldest");
    for (int n = 1; n <= 40; n++)
        publish(wsnd, "news", padded(n));
    daemon_await_log(wsnd, "drop-oldest");
    peer_up(consumer);
    WAIT_UNTIL(g_str_has_suffix(peer_payloads(consumer), " 40"), "the newest message");
    int kept = (int)peer_count(consumer);
    ck_assert(kept >= 7 && kept < 40);
    assert_payloads(consumer, numbers(41 - kept, 40));
    ck_assert_int_eq(counted(wsnd, "dropped"), 40 - kept);
}
END_TEST

START_TEST(a_trace_tells_dropped_from_delivered)
{
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd =
        with_standing(daemon_new(QUICK_RETRIES, QUOTA), consumer, "billing.overflow=drop-oldest");
    const char *first = publish(wsnd, "news", padded(1)), *last = NULL;
    for (int n = 2; n <= 15; n++)
        last = publish(wsnd, "news", padded(n));
    daemon_await_log(wsnd, "drop-oldest");
    peer_up(consumer);
    await_json(ctl_ok(wsnd, "trace", last, "--json"), "recipients.*.fate", "delivered");
    daemon_restart(wsnd);
    const char *trace = ctl_ok(wsnd, "trace", first, "--json");
    assert_json(trace, "recipients.*.fate", "given up");
    assert_contains(json_at(trace, "recipients.*.reason"), "drop-oldest");
}
END_TEST

START_TEST(old_dead_letters_go_except_those_of_standing_subscriptions)
{
    test_peer *standing = peer_start(), *client = peer_start();
    test_daemon *wsnd = with_standing(daemon_new(), standing, "");
    subscribe(wsnd, peer_url(client), TOPIC("other"));
    peer_next(standing, .status = 400);
    peer_next(client, .status = 400);
    publish_numbers(wsnd, "news", 1, 2);
    assert_payloads(standing, "2");
    publish_numbers(wsnd, "other", 3, 4);
    assert_payloads(client, "4");
    ck_assert_str_eq(dead_payloads(wsnd), "1 3");

    daemon_set(wsnd, "dead_letters.max_age=1s");
    daemon_await_log(daemon_run(wsnd), "dead_letters.max_age");
    ck_assert_str_eq(dead_payloads(wsnd), "1");
}
END_TEST

START_TEST(idle_ad_hoc_topics_are_evicted)
{
    test_daemon *wsnd = daemon_run(with_plant_topics(daemon_new("topics.max_idle=1s")));
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), TOPIC("//*"));
    publish_numbers(wsnd, "t:boiler", 1, 1);
    publish_numbers(wsnd, "wsnd:passing", 2, 2);
    WAIT_UNTIL(call(wsnd->broker, get_current_body("wsnd:passing"))->status != 200, "an eviction");
    daemon_await_log(wsnd, "topics.max_idle");
    ck_assert_int_eq(counted(wsnd, "topics_evicted"), 1);
    assert_has(call_ok(wsnd->broker, GET_PROPERTY("wstop:TopicSet")), "not(//wsnd:passing)");
    call_ok(wsnd->broker, get_current_body("t:boiler"));
    publish_numbers(wsnd, "wsnd:passing", 3, 3);
    assert_payloads(consumer, "1 2 3");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("abandon");
    TCase *tc = test_case(suite, "abandon");
    tcase_add_loop_test(tc, a_neglected_resource_ends_and_others_stay, 0, NEGLECTS);
    tcase_add_loop_test(tc, an_outage_ends_when_its_last_message_is_skipped_or_rejected, 0, 2);
    tcase_add_test(tc, a_pull_point_that_is_read_stays);
    tcase_add_loop_test(tc, a_clients_resource_ends_at_its_quota_after_a_warning, 0, NEGLECTS);
    tcase_add_test(tc, a_full_standing_subscription_refuses_its_publishers_until_it_drains);
    tcase_add_test(tc, a_full_standing_subscription_drains_while_the_disk_fails);
    tcase_add_test(tc, one_small_delivery_does_not_lift_a_refusal);
    tcase_add_test(tc, drop_oldest_keeps_the_newest_and_says_so);
    tcase_add_test(tc, a_trace_tells_dropped_from_delivered);
    tcase_add_test(tc, old_dead_letters_go_except_those_of_standing_subscriptions);
    tcase_add_test(tc, idle_ad_hoc_topics_are_evicted);
    return suite;
}
