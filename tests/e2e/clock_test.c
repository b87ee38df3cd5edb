/* Jumps of the wall clock while the broker runs. */
#include "e2e/requests.h"
#include "support/machine.h"

enum {
    DAY_S = 86400
};

static const int64_t jumps_s[] = { 400 * DAY_S, -400 * DAY_S };

static test_daemon *wsnd;
static test_machine *machine;

static void start(void)
{
    wsnd = daemon_new(QUICK_RETRIES);
    machine = machine_under(wsnd);
    daemon_run(wsnd);
}

/* Also shows that the daemon sees the jump. */
static void jump(int64_t offset_s)
{
    machine->controls->clock_offset_s = offset_s;
    const wire *fault = call(wsnd->broker, get_current_body("nothing"));
    ck_assert_int_lt(ABS(xpath_time_ms(fault, "//bf:Timestamp") - wall_ms() - offset_s * 1000),
                     DAY_S * 1000);
}

/* Long enough for whatever the daemon does each second. */
static void let_a_short_lease_end(void)
{
    int64_t began_ms = test_now_ms();
    await_end(subscribe(wsnd, peer_url(peer_start()), TOPIC("quiet") LEASE("PT1.5S")));
    ck_assert_int_ge(test_now_ms() - began_ms, 1490);
}

START_TEST(retries_go_on_and_nothing_is_abandoned)
{
    test_peer *consumer = peer_start();
    const char *pull_point = create_pull_point(wsnd);
    const char *paused = subscribe(wsnd, peer_url(peer_start()), NULL);
    call_ok(paused, PAUSE);
    peer_always(consumer, .status = 503);
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 3);
    peer_request(consumer, 2);

    jump(jumps_s[_i]);
    let_a_short_lease_end();
    peer_always(consumer);
    assert_payloads(consumer, "1 2 3");
    ck_assert(resource_exists(pull_point) && resource_exists(paused));
}
END_TEST

START_TEST(duration_leases_keep_their_length)
{
    const char *consumer = peer_url(peer_start());
    const char *lasting = subscribe(wsnd, consumer, LEASE("PT1H"));
    const char *brief = subscribe(wsnd, consumer, LEASE("PT1S"));
    jump(jumps_s[_i]);
    let_a_short_lease_end();
    await_end(brief);

    call_ok(lasting, PAUSE);
    let_a_short_lease_end();
    const wire *reply = call_ok(lasting, GET_TWO("rl:TerminationTime", "rl:CurrentTime"));
    int64_t left_ms =
        xpath_time_ms(reply, "//rl:TerminationTime") - xpath_time_ms(reply, "//rl:CurrentTime");
    ck_assert_msg(left_ms > 3000000 && left_ms <= 3600000, "%" PRId64 " ms are left", left_ms);
    daemon_restart(wsnd);
    let_a_short_lease_end();
    ck_assert(resource_exists(lasting));
}
END_TEST

START_TEST(a_lease_until_a_date_follows_the_clock)
{
    const char *address = subscribe(wsnd, peer_url(peer_start()),
                                    test_text(LEASE("%sZ"), zoneless_time(wall_ms() + 3600000)));
    jump(2 * DAY_S);
    await_end(address);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("clock");
    TCase *tc = test_case(suite, "clock");
    tcase_add_checked_fixture(tc, start, NULL);
    ADD_TABLE_TEST(tc, retries_go_on_and_nothing_is_abandoned, jumps_s);
    ADD_TABLE_TEST(tc, duration_leases_keep_their_length, jumps_s);
    tcase_add_test(tc, a_lease_until_a_date_follows_the_clock);
    return suite;
}
