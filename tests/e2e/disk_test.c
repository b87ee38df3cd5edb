/* Power cuts, and disks that are full or failing. */
#include <errno.h>
#include <signal.h>
#include <sqlite3.h>
#include <unistd.h>

#include "e2e/requests.h"
#include "support/machine.h"

static test_daemon *wsnd;
static test_machine *machine;

static void prepare(void)
{
    wsnd = daemon_new(QUICK_RETRIES);
    machine = machine_under(wsnd);
}

static void cut_power(void)
{
    machine_cut_power(machine, NULL);
    daemon_run(wsnd);
}

START_TEST(every_acknowledged_change_survives_a_power_cut)
{
    const char *pull_point = create_pull_point(daemon_run(wsnd));
    cut_power();
    const char *subscription = subscribe(wsnd, pull_point, NULL);
    cut_power();
    publish_numbers(wsnd, "news", 1, 2);
    cut_power();
    ck_assert_str_eq(pull(pull_point, GET_AT_MOST("1")), "1");
    cut_power();
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "2");

    call_ok(subscription, RENEW("2999-01-01T00:00:00Z"));
    cut_power();
    assert_has(call_ok(subscription, GET_PROPERTY("rl:TerminationTime")),
               "//rl:TerminationTime[starts-with(., '2999')]");
    call_ok(subscription, PAUSE);
    cut_power();
    publish_numbers(wsnd, "news", 3, 3);
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "");
    call_ok(subscription, UNSUBSCRIBE);
    cut_power();
    ck_assert(!resource_exists(subscription));
}
END_TEST

typedef enum {
    NEARLY_FULL,
    FULL,
    WRITES_FAIL,
    SYNCS_FAIL,
    TROUBLES,
} trouble;

static void cause(trouble kind)
{
    if (kind == NEARLY_FULL || kind == FULL)
        machine_set_free_bytes(machine, kind == FULL ? 0 : 4 << 20);
    machine->controls->write_error = kind == FULL ? ENOSPC : kind == WRITES_FAIL ? EIO : 0;
    machine->controls->sync_error = kind == SYNCS_FAIL ? EIO : 0;
}

START_TEST(publishers_are_told_to_retry_while_deliveries_go_on)
{
    test_peer *consumer = peer_start(.down = true);
    subscribe(daemon_run(wsnd), peer_url(consumer), TOPIC("news"));
    publish_numbers(wsnd, "news", 1, 20);
    daemon_restart(wsnd);

    cause((trouble)_i);
    WAIT_UNTIL(call(wsnd->broker, notify_body("probe", "<t:n/>"))->status != 202, "a refusal");
    for (int soap12 = 0; soap12 <= 1; soap12++)
        assert_retryable(call(wsnd->broker, notify_body("news", "<t:n>0</t:n>"), .soap12 = soap12));
    peer_up(consumer);
    assert_payloads(consumer, numbers(1, 20));

    machine_repair(machine);
    publish_patiently(wsnd, "news", "<t:n>21</t:n>");
    assert_payloads(consumer, numbers(1, 21));
    daemon_restart(wsnd);
    publish_numbers(wsnd, "news", 22, 22);
    assert_payloads(consumer, numbers(1, 22));
}
END_TEST

/* BN-15, BN-44, BN-47, BN-48, BN-53, BR-8, BR-12, RF-3, RF-4 */
START_TEST(an_operation_that_cannot_be_stored_gets_its_fault_and_changes_nothing)
{
    const char *consumer = peer_url(peer_start());
    const char *pull_point = create_pull_point(daemon_run(wsnd));
    const char *running = subscribe(wsnd, pull_point, NULL),
               *paused = subscribe(wsnd, consumer, NULL);
    const char *registration = register_publisher(wsnd, REGISTER(""));
    call_ok(paused, PAUSE);
    publish_numbers(wsnd, "news", 1, 1);
    const struct {
        const char *url, *body, *fault;
    } operations[] = {
        { wsnd->broker, subscribe_body(pull_point, NULL), "wsnt:SubscribeCreationFailedFault" },
        { running, UNSUBSCRIBE, "wsnt:UnableToDestroySubscriptionFault" },
        { running, PAUSE, "wsnt:PauseFailedFault" },
        { paused, RESUME, "wsnt:ResumeFailedFault" },
        { wsnd->broker, "<wsnt:CreatePullPoint/>", "wsnt:UnableToCreatePullPointFault" },
        { pull_point, GET_MESSAGES, "wsnt:UnableToGetMessagesFault" },
        { pull_point, "<wsnt:DestroyPullPoint/>", "wsnt:UnableToDestroyPullPointFault" },
        { wsnd->broker, REGISTER(""), "br:PublisherRegistrationFailedFault" },
        { registration, "<br:DestroyRegistration/>", "br:ResourceNotDestroyedFault" },
        { running, "<rl:Destroy/>", "r:ResourceUnavailableFault" },
        { running,
          "<rl:SetTerminationTime><rl:RequestedLifetimeDuration>PT1S</rl:RequestedLifetimeDuration>"
          "</rl:SetTerminationTime>",
          "r:ResourceUnavailableFault" },
    };

    cause(SYNCS_FAIL);
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        const wire *reply = call(operations[i].url, operations[i].body);
        assert_retryable(reply);
        assert_fault(reply, operations[i].fault, NULL);
    }
    machine_repair(machine);
    publish_patiently(wsnd, "news", "<t:n>2</t:n>");
    assert_pulled_in_time(pull_point, "1 2");
    ck_assert(resource_exists(registration));
}
END_TEST

/* A failed sync leaves pages that can be read but will never reach the disk. A restarted daemon
 * must not build on them. */
START_TEST(a_failed_sync_does_not_undermine_what_follows_a_crash)
{
    test_peer *consumer = peer_start(.down = true);
    subscribe(daemon_run(wsnd), peer_url(consumer), TOPIC("news"));
    cause(SYNCS_FAIL);
    assert_retryable(call(wsnd->broker, notify_body("other", "<t:n/>")));
    daemon_kill(wsnd);
    machine_repair(machine);
    publish_numbers(daemon_run(wsnd), "news", 1, 2);
    cut_power();
    peer_up(consumer);
    publish_numbers(wsnd, "news", 3, 3);
    assert_payloads(consumer, "1 2 3");
}
END_TEST

/* `pages` is a pragma that counts some. It reads a copy, since the daemon locks its store. */
static int64_t store_bytes(const char *pages)
{
    g_autofree char *copy = test_folder();
    daemon_signal(wsnd, SIGSTOP);
    run_command(ARGS("cp", "business.db", "business.db-wal", copy), .folder = wsnd->data);
    daemon_signal(wsnd, SIGCONT);

    sqlite3 *db;
    sqlite3_stmt *query;
    const char *path = test_text("%s/business.db", copy);
    sqlite3_open(path, &db);
    sqlite3_prepare_v2(
        db, test_text("SELECT %s * page_size FROM pragma_%s, pragma_page_size", pages, pages), -1,
        &query, NULL);
    ck_assert_int_eq(sqlite3_step(query), SQLITE_ROW);
    int64_t bytes = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    sqlite3_close(db);
    unlink(path);
    return bytes;
}

START_TEST(the_space_of_a_drained_backlog_is_used_again)
{
    enum {
        MESSAGES = 40,
        MESSAGE_BYTES = 100000,
        BACKLOG_BYTES = MESSAGES * MESSAGE_BYTES
    };
    daemon_set(wsnd, "history.max_bytes=0B");
    const char *address = subscribe(daemon_run(wsnd), peer_url(peer_start(.forgets = true)), NULL);
    const char *payload = test_text("<t:n>%s</t:n>", test_repeat("x", MESSAGE_BYTES));
    for (int round = 0; round < 2; round++) {
        if (round > 0) {
            call_ok(address, RESUME);
            WAIT_UNTIL(store_bytes("freelist_count") > BACKLOG_BYTES * 9 / 10, "free pages");
        }
        call_ok(address, PAUSE);
        for (int i = 0; i < MESSAGES; i++)
            publish(wsnd, "news", payload);
        ck_assert_int_gt(store_bytes("page_count"), BACKLOG_BYTES);
    }
    ck_assert_int_lt(store_bytes("page_count"), BACKLOG_BYTES * 3 / 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("disk");
    TCase *tc = test_case(suite, "disk");
    tcase_add_checked_fixture(tc, prepare, NULL);
    tcase_add_test(tc, every_acknowledged_change_survives_a_power_cut);
    tcase_add_loop_test(tc, publishers_are_told_to_retry_while_deliveries_go_on, 0, TROUBLES);
    tcase_add_test(tc, an_operation_that_cannot_be_stored_gets_its_fault_and_changes_nothing);
    tcase_add_test(tc, a_failed_sync_does_not_undermine_what_follows_a_crash);
    tcase_add_test(tc, the_space_of_a_drained_backlog_is_used_again);
    return suite;
}
