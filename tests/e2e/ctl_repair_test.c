/* What an operator does with wsnctl when a consumer did not get a message. */
#include "e2e/admin_calls.h"

#define SLOW_RETRIES "delivery.retry_min=1h", "delivery.retry_max=1h"

static void await_state(const test_daemon *wsnd, const char *id, const char *state)
{
    await_json(admin_get(wsnd, "/api/resources/%s", id), "state", state);
}

START_TEST(a_dead_consumer_is_found_and_retried_or_moved)
{
    test_daemon *wsnd = daemon_start(SLOW_RETRIES);
    test_peer *dead = peer_start(.down = true), *spare = peer_start();
    const char *id = id_in(subscribe(wsnd, peer_url(dead), TOPIC("news")));
    subscribe(wsnd, peer_url(spare), TOPIC("other"));
    const char *message = publish(wsnd, "news", "<t:n>1</t:n>");
    await_state(wsnd, id, "failing");
    const char *failing = ctl_ok(wsnd, "subscriptions", "--state", "failing", "--json");
    assert_json(failing, "*.id", id);
    assert_json(failing, "*.backlog", "1");
    assert_contains(ctl_ok(wsnd, "subscriptions"), "refused");
    assert_contains(ctl_ok(wsnd, "subscriptions", "show", id), "failing since");
    assert_contains(ctl_ok(wsnd, "trace", message), "waiting  Cannot connect");

    peer_up(dead);
    ctl_ok(wsnd, "subscriptions", "retry", id);
    assert_payloads(dead, "1");
    await_state(wsnd, id, "active");
    peer_down(dead);
    publish_numbers(wsnd, "news", 2, 3);
    await_state(wsnd, id, "failing");
    ctl_ok(wsnd, "subscriptions", "move", id, peer_url(spare));
    assert_payloads(spare, "2 3");
}
END_TEST

START_TEST(a_poison_message_is_skipped_and_redelivered)
{
    test_daemon *wsnd = daemon_start(SLOW_RETRIES);
    test_peer *consumer = peer_start();
    peer_next(consumer, .status = 500);
    const char *id = id_in(subscribe(wsnd, peer_url(consumer), NULL));
    const char *poison = publish(wsnd, "news", "<t:n>1</t:n>");
    publish_numbers(wsnd, "news", 2, 2);
    await_state(wsnd, id, "failing");
    ctl_ok(wsnd, "subscriptions", "skip", id);
    assert_payloads(consumer, "2");

    const char *number =
        json_at(ctl_ok(wsnd, "trace", poison, "--json"), "recipients.*.dead_letter");
    assert_contains(ctl_ok(wsnd, "dead", "show", number), ">1</t:n>");
    assert_json(ctl_ok(wsnd, "dead", "redeliver", "--letter", number, "--json"), "summary.queued",
                "1");
    assert_payloads(consumer, "2 1");
    assert_contains(peer_request(consumer, 2)->body, poison);
    ck_assert_str_eq(ctl_ok(wsnd, "dead"), "none\n");
    ck_assert_str_eq(ctl_ok(wsnd, "jobs"), "none\n");
}
END_TEST

START_TEST(redelivery_applies_the_filter_again)
{
    test_daemon *wsnd = daemon_start();
    const char *ended = make_dead_letters(wsnd, peer_start(), NULL, 2);
    ctl_ok(wsnd, "subscriptions", "delete", ended);
    run_result orphaned = ctl_try(wsnd, "dead", "redeliver", "--all");
    ck_assert_int_eq(orphaned.status, 1);
    assert_contains(orphaned.errors, "--to");

    test_peer *heir = peer_start();
    const char *id = id_in(subscribe(wsnd, peer_url(heir), FILTER(CONTENT(". != 1"))));
    assert_json(ctl_ok(wsnd, "dead", "redeliver", "--resource", ended, "--to", id, "--json"),
                "summary.not_wanted", "1");
    assert_payloads(heir, "2");
    assert_json(ctl_ok(wsnd, "dead", "--json"), "*.message.excerpt", "<t:n>1</t:n>");
}
END_TEST

START_TEST(export_and_purge_take_the_same_letters)
{
    test_daemon *wsnd = daemon_start("realm.lab.path=/lab");
    test_peer *consumer = peer_start();
    const char *id = make_dead_letters(wsnd, consumer, NULL, 2),
               *lab = daemon_url(wsnd, "/lab/NotificationBroker");
    peer_always(consumer, .status = 400);
    subscribe_at(lab, peer_url(consumer), NULL);
    publish_at(lab, "news", "<t:n>3</t:n>");
    await_json(admin_get(wsnd, "/api/dead"), "items.#", "3");

    const char *file = test_text("%s/dead.jsonl", wsnd->conf);
    ctl_ok(wsnd, "dead", "export", file);
    ck_assert_uint_eq(test_count(test_read(file), "</t:n>"), 3);
    assert_json(ctl_ok(wsnd, "dead", "purge", "--before", "1h", "--json"), "summary.purged", "0");
    assert_json(ctl_ok(wsnd, "dead", "purge", "--resource", id, "--json"), "summary.purged", "2");
    assert_json(ctl_ok(wsnd, "dead", "--json"), "*.realm", "lab");
    assert_json(ctl_ok(wsnd, "dead", "purge", "--all", "--json"), "summary.purged", "1");
}
END_TEST

START_TEST(the_history_is_listed_and_replayed)
{
    test_daemon *wsnd = daemon_start("realm.business.store=memory");
    daemon_write(wsnd, "topics/a-topicset.xml",
                 test_text("<wstop:TopicSet %s><t:news wstop:topic='true'/></wstop:TopicSet>",
                           xml_declarations()));
    ctl_ok(wsnd, "reload");
    publish_numbers(wsnd, "t:news", 1, 1);
    test_sleep_ms(2);
    publish_numbers(wsnd, "t:news", 2, 3);
    publish_numbers(wsnd, "other", 4, 4);
    test_peer *consumer = peer_start();
    const char *id = id_in(subscribe(wsnd, peer_url(consumer), TOPIC("t:news")));
    publish_numbers(wsnd, "t:news", 5, 5);

    const char *news = ctl_ok(wsnd, "messages", "--topic", "t:news", "--json");
    assert_json(news, "*.recipients", "1 0 0 0");
    assert_json(ctl_ok(wsnd, "messages", "--unmatched", "--limit=1", "--json"), "*.topic", "other");
    ctl_ok(wsnd, "subscriptions", "replay", id, "--since", json_at(news, "2.time"));
    assert_payloads(consumer, "5 2 3 5");
    const char *file = test_text("%s/messages.jsonl", wsnd->conf);
    ctl_ok(wsnd, "messages", "export", file, "--topic", "t:news", "--since", "1h");
    ck_assert_uint_eq(test_count(test_read(file), "\n"), 4);
}
END_TEST

START_TEST(explain_says_why_not)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    const char *all = id_in(subscribe(wsnd, peer_url(consumer), NULL));
    const char *picky = id_in(subscribe(wsnd, peer_url(consumer), FILTER(CONTENT(". > 5"))));
    subscribe(wsnd, peer_url(consumer), TOPIC("t:news"));
    const char *file = daemon_write(
        wsnd, "notify.xml",
        test_text("\ufeff%s\r\n", envelope(false, NULL, notify_body("news", "<t:n>1</t:n>"))));
    const char *operands[] = { file, publish(wsnd, "news", "<t:n>2</t:n>") };
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        const char *answer = ctl_ok(wsnd, "explain", operands[i], "--json");
        assert_json(answer, "messages.0.reached.subscriptions.*.id", all);
        assert_json(answer, "messages.0.missed.count", "2");
        assert_contains(json_at(answer, "messages.0.near_miss"), "{urn:test}news");
        assert_contains(ctl_ok(wsnd, "explain", operands[i], "--resource", picky),
                        "\". > 5\" is false");
    }
    const char *named = publish(wsnd, "t:news", "<t:n>9</t:n>");
    assert_json(ctl_ok(wsnd, "explain", named, "--json"), "messages.0.reached.count", "3");
    assert_payloads(consumer, "2 9 9 9");
}
END_TEST

START_TEST(resources_are_paused_and_deleted)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    const char *id = id_in(subscribe(wsnd, peer_url(consumer), NULL));
    const char *kept = create_pull_point(wsnd), *discarded = create_pull_point(wsnd);
    subscribe(wsnd, kept, NULL);
    subscribe(wsnd, discarded, NULL);
    ctl_ok(wsnd, "subscriptions", "pause", id);
    assert_contains(ctl_ok(wsnd, "trace", publish(wsnd, "news", "<t:n>1</t:n>")), "paused");
    ctl_ok(wsnd, "subscriptions", "resume", id);
    assert_payloads(consumer, "1");

    await_json(ctl_ok(wsnd, "pullpoints", "--json"), "*.backlog", "1 1");
    ctl_ok(wsnd, "pullpoints", "delete", id_in(discarded), "--discard");
    ctl_ok(wsnd, "pullpoints", "delete", id_in(kept));
    await_json(admin_get(wsnd, "/api/dead"), "items.*.resource", id_in(kept));

    call_ok(wsnd->broker, "<br:RegisterPublisher><br:Topic Dialect='" DIALECT(
                              "Simple") "'>news</br:Topic></br:RegisterPublisher>");
    assert_contains(ctl_ok(wsnd, "publishers"), "news");
    ctl_ok(wsnd, "publishers", "delete", json_at(ctl_ok(wsnd, "publishers", "--json"), "0.id"));
    ck_assert_str_eq(ctl_ok(wsnd, "publishers"), "none\n");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ctl_repair");
    TCase *tc = test_case(suite, "ctl_repair");
    tcase_add_test(tc, a_dead_consumer_is_found_and_retried_or_moved);
    tcase_add_test(tc, a_poison_message_is_skipped_and_redelivered);
    tcase_add_test(tc, redelivery_applies_the_filter_again);
    tcase_add_test(tc, export_and_purge_take_the_same_letters);
    tcase_add_test(tc, the_history_is_listed_and_replayed);
    tcase_add_test(tc, explain_says_why_not);
    tcase_add_test(tc, resources_are_paused_and_deleted);
    return suite;
}
