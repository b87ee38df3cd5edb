/* Three daemons on one PostgreSQL. */
#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "e2e/requests.h"
#include "support/load.h"
#include "support/postgresql.h"

enum {
    NODES = 3
};

static test_postgresql *database;
static test_daemon *nodes[NODES];

static void empty_database(void)
{
    g_free(test_postgresql_query(database, "DROP SCHEMA IF EXISTS wsnd_business CASCADE;"
                                           "DROP SCHEMA IF EXISTS wsnd_kernel CASCADE"));
}

static const wire *ask_admin(const test_daemon *node, const char *path, const char *form)
{
    const char *token = test_read(test_text("%s/admin.token", node->data));
    return request(
        test_text("%s%s", node->admin_url, path), form,
        .content_type = "application/x-www-form-urlencoded",
        .headers = ARGS(test_text("Authorization: Bearer %.*s", (int)strcspn(token, "\n"), token)));
}

/* The queues that a node works in the business realm, as `asked` sees it; -1 if it is not there. */
static int share_of(const test_daemon *asked, size_t node)
{
    json_t *reply = json_loads(ask_admin(asked, "/api/cluster", NULL)->body, 0, NULL);
    json_t *items = json_object_get(reply, "items");
    int share = -1;
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *realm, *name;
        int queues;
        ck_assert_int_eq(json_unpack(json_array_get(items, i), "{sssssi}", "realm", &realm, "node",
                                     &name, "queues", &queues),
                         0);
        if (g_str_equal(realm, "business") && g_str_equal(name, test_text("node%zu", node)))
            share = queues;
    }
    json_decref(reply);
    return share;
}

static size_t busiest_node(void)
{
    size_t busiest = 0;
    for (size_t i = 1; i < NODES; i++)
        busiest = share_of(nodes[0], i) > share_of(nodes[0], busiest) ? i : busiest;
    return busiest;
}

static void command_node(const char *action, size_t node)
{
    assert_status(ask_admin(nodes[0], test_text("/api/cluster/%s?node=node%zu", action, node), ""),
                  200);
}

static void await_readiness(const test_daemon *node, int status)
{
    WAIT_UNTIL(request(daemon_url(node, "/readyz"), NULL)->status == status, "/readyz");
}

static void prepare_nodes(void)
{
    empty_database();
    for (size_t i = 0; i < NODES; i++)
        nodes[i] = daemon_new(test_text("store=%s", database->uri),
                              test_text("node.name=node%zu", i), QUICK_RETRIES);
}

/* All at once, on a database that has no schema yet. */
static void run_nodes(void)
{
    for (size_t i = 0; i < NODES; i++)
        daemon_spawn(nodes[i]);
    for (size_t i = 0; i < NODES; i++)
        daemon_await_ready(nodes[i]);
}

static void start_nodes(void)
{
    prepare_nodes();
    run_nodes();
}

/* The same resource, at another node. */
static const char *at_node(size_t node, const char *address)
{
    return daemon_url(nodes[node % NODES], strstr(address, "/wsn/"));
}

START_TEST(any_node_takes_any_request)
{
    start_nodes();
    for (size_t i = 0; i < NODES; i++) {
        test_daemon *next = nodes[(i + 1) % NODES], *third = nodes[(i + 2) % NODES];
        test_peer *consumer = peer_start();
        const char *address = subscribe(nodes[i], peer_url(consumer), TOPIC("news"));
        publish(next, "news", "<t:n>1</t:n>");
        assert_xpath(call_ok(third->broker, get_current_body("news")), "//t:n", "1");
        call_ok(at_node(i + 2, address), PAUSE);
        publish(third, "news", "<t:n>2</t:n>");
        call_ok(at_node(i + 1, address), RENEW("PT1H"));
        call_ok(address, RESUME);
        assert_payloads(consumer, "1 2");
        call_ok(at_node(i + 1, address), UNSUBSCRIBE);
        ck_assert(!resource_exists(at_node(i + 2, address)));
    }
}
END_TEST

START_TEST(a_pull_point_is_read_at_any_node)
{
    start_nodes();
    const char *pull_point = create_pull_point(nodes[0]);
    subscribe(nodes[0], pull_point, TOPIC("news"));
    for (size_t i = 1; i <= 2 * NODES; i++) {
        publish(nodes[i % NODES], "news", test_text("<t:n>%zu</t:n>", i));
        const char *got;
        WAIT_UNTIL(*(got = pull(at_node(i + 1, pull_point), GET_MESSAGES)), "a message");
        ck_assert_str_eq(got, test_text("%zu", i));
    }
}
END_TEST

START_TEST(topics_and_jobs_are_shared)
{
    start_nodes();
    call_ok(nodes[0]->broker,
            "<rp:UpdateResourceProperties><rp:Update>" TOPIC_SET(
                "<t:boiler wstop:topic='true'/>") "</rp:Update></rp:UpdateResourceProperties>");
    publish(nodes[1], "t:pump", "<t:n>1</t:n>");
    const wire *topics = call_ok(nodes[2]->broker, GET_PROPERTY("wstop:TopicSet"));
    assert_xpath(topics, "count(//t:boiler | //t:pump)", "2");

    const char *job =
        wire_header(ask_admin(nodes[1], "/uws/jobs", "job=purge&all=true"), "Location");
    ck_assert_ptr_nonnull(job);
    const char *phase = test_text("%s/phase", strstr(job, "/uws/"));
    assert_status(ask_admin(nodes[2], phase, "PHASE=RUN"), 303);
    WAIT_UNTIL(strstr(ask_admin(nodes[0], phase, NULL)->body, "COMPLETED"), "the job");
}
END_TEST

START_TEST(a_standing_subscription_has_one_owner)
{
    test_peer *consumer = peer_start();
    prepare_nodes();
    for (size_t i = 0; i < NODES; i++)
        daemon_write(nodes[i], "subscribers.cfg",
                     test_text("a.consumerReference=%s\na.topicName=news\n", peer_url(consumer)));
    run_nodes();
    for (int i = 0; i < NODES; i++) {
        publish_numbers(nodes[i], "news", 2 * i + 1, 2 * i + 1);
        daemon_restart(nodes[i]);
        publish_numbers(nodes[i], "news", 2 * i + 2, 2 * i + 2);
    }
    assert_payloads(consumer, numbers(1, 2 * NODES));
}
END_TEST

START_TEST(one_host_with_many_subscriptions_is_split)
{
    start_nodes();
    test_peer *consumer = peer_start();
    for (int i = 0; i < 4 * NODES; i++)
        subscribe(nodes[0], test_text("%s/%d", peer_url(consumer), i), NULL);
    for (size_t i = 0; i < NODES; i++)
        ck_assert_int_eq(share_of(nodes[1], i), 4);
    publish(nodes[2], "news", "<t:n>1</t:n>");
    assert_payloads(consumer, test_text("1%s", test_repeat(" 1", 4 * NODES - 1)));
}
END_TEST

static void kill_node(test_load *load, size_t node)
{
    int64_t killed_ms = test_now_ms();
    daemon_kill(nodes[node]);
    load_await_catch_up(load);
    printf("a killed node's subscriptions had caught up after %d ms\n",
           (int)(test_now_ms() - killed_ms));
    fflush(stdout);
    daemon_run(nodes[node]);
}

static void freeze_node(test_load *load, size_t node)
{
    daemon_signal(nodes[node], SIGSTOP);
    const test_daemon *other = nodes[(node + 1) % NODES];
    WAIT_UNTIL(share_of(other, node) < 0, "its lease to run out");
    load_await_arrivals(load, 50);
    daemon_signal(nodes[node], SIGCONT);
    WAIT_UNTIL(share_of(other, node) >= 0, "it to join again");
}

static void drain_node(test_load *load, size_t node)
{
    command_node("drain", node);
    WAIT_UNTIL(share_of(nodes[0], node) == 0, "the drain");
    load_await_arrivals(load, 50);
    size_t heir = busiest_node();
    command_node("resume", node);
    command_node("suspend", heir);
    load_await_acknowledged(load, 20);
    command_node("resume", heir);
}

static void restart_node(test_load *load G_GNUC_UNUSED, size_t node)
{
    daemon_restart(nodes[node]);
}

static void require_standby(const char *name)
{
    g_free(test_postgresql_query(
        database, test_text("ALTER SYSTEM SET synchronous_standby_names = '%s'", name)));
    g_free(test_postgresql_query(database, "SELECT pg_reload_conf()"));
}

static bool cancel_waits_for_standby(void)
{
    g_autofree char *cancelled = test_postgresql_query(
        database,
        "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    return *cancelled;
}

static void *publish_once(void *status)
{
    *(atomic_int *)status = call(nodes[0]->broker, notify_body("news", "<t:n>1</t:n>"))->status;
    return NULL;
}

START_TEST(a_commit_that_no_standby_has_is_not_acknowledged)
{
    prepare_nodes();
    daemon_run(nodes[0]);
    require_standby("absent");
    WAIT_UNTIL(cancel_waits_for_standby(), "a commit to wait for the standby");
    atomic_int status = 0;
    pthread_t publisher;
    pthread_create(&publisher, NULL, publish_once, &status);
    WAIT_UNTIL((cancel_waits_for_standby(), status), "an answer");
    pthread_join(publisher, NULL);
    require_standby("");
    ck_assert_int_eq(status, 503);
    publish_patiently(nodes[0], "news", "<t:n>2</t:n>");
}
END_TEST

static void crash_database(test_load *load, size_t node G_GNUC_UNUSED)
{
    test_postgresql_stop(database, true);
    load_await_refused(load, 20);
    for (size_t i = 0; i < NODES; i++) {
        await_readiness(nodes[i], 503);
        assert_retryable(call(nodes[i]->broker, notify_body("news", "<t:n>1</t:n>")));
    }
    test_postgresql_resume(database);
}

static const struct {
    void (*strike)(test_load *load, size_t node);
    bool may_repeat;
} mishaps[] = {
    { kill_node, true },     { freeze_node, true },    { drain_node, false },
    { restart_node, false }, { crash_database, true },
};

START_TEST(nothing_is_lost_or_out_of_order)
{
    start_nodes();
    test_load *load =
        load_start(nodes, NODES, .seed = (uint32_t)_i, .is_steady = !mishaps[_i].may_repeat);
    load_await_arrivals(load, 200);
    mishaps[_i].strike(load, busiest_node());
    for (size_t i = 0; i < NODES; i++)
        await_readiness(nodes[i], 200);
    load_await_acknowledged(load, 100);

    ledger_tally tally = load_finish(load);
    if (ledger_violations(&tally) > 0 || (tally.duplicates > 0 && !mishaps[_i].may_repeat))
        test_fail("%s", ledger_describe(&tally));
    for (size_t i = 0; i < NODES; i++)
        assert_lacks(daemon_log(nodes[i]), TEST_POSTGRESQL_PASSWORD);
}
END_TEST

START_TEST(a_drain_repeats_only_what_stays_unanswered)
{
    start_nodes();
    test_peer *consumer = peer_start();
    subscribe(nodes[0], peer_url(consumer), NULL);
    peer_next(consumer);
    peer_next(consumer, .act = PEER_HANG);
    publish_numbers(nodes[1], "news", 1, 3);
    peer_request(consumer, 1);
    command_node("drain", busiest_node());
    assert_payloads(consumer, "1 2 3");
    ck_assert_uint_eq(peer_count(consumer), 4);
}
END_TEST

START_TEST(a_broker_moves_from_sqlite_with_its_backlog)
{
    empty_database();
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *consumer = peer_start(.down = true);
    const char *address = subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 20);
    const char *const *copy =
        ARGS("wsnctl", "store", "copy", database->uri, "--conf", wsnd->conf, "--data", wsnd->data);
    assert_contains(run_command(copy).errors, "in use by another wsnd");

    daemon_stop(wsnd);
    run_result copied = run_command(copy);
    ck_assert_msg(copied.status == 0, "%s", copied.text);
    ck_assert_str_eq(copied.output, "copied the realm business\ncopied the realm kernel\n");
    assert_contains(run_command(copy).errors, "is not empty");

    daemon_set(wsnd, "store=%s", database->uri);
    daemon_run(wsnd);
    publish_numbers(wsnd, "news", 21, 21);
    peer_up(consumer);
    assert_payloads(consumer, numbers(1, 21));
    call_ok(address, UNSUBSCRIBE);
}
END_TEST

Suite *test_suite(void)
{
    database = test_postgresql_start(false);
    Suite *suite = suite_create("cluster");
    TCase *tc = test_case(suite, "cluster");
    tcase_add_test(tc, any_node_takes_any_request);
    tcase_add_test(tc, a_pull_point_is_read_at_any_node);
    tcase_add_test(tc, topics_and_jobs_are_shared);
    tcase_add_test(tc, a_commit_that_no_standby_has_is_not_acknowledged);
    tcase_add_test(tc, a_standing_subscription_has_one_owner);
    tcase_add_test(tc, one_host_with_many_subscriptions_is_split);
    tcase_add_test(tc, a_drain_repeats_only_what_stays_unanswered);
    tcase_add_test(tc, a_broker_moves_from_sqlite_with_its_backlog);
    ADD_TABLE_TEST(test_case(suite, "mishaps"), nothing_is_lost_or_out_of_order, mishaps);
    return suite;
}
