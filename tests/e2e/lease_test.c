/* What a lease request is granted, and that leases end on time. */
#include "e2e/requests.h"
#include "support/dead_letters.h"

#define NIL_LEASE "<wsnt:InitialTerminationTime xsi:nil='true'/>"
#define DAY_MS INT64_C(86400000)

static const struct {
    const char *id, *asked;
    int64_t least_ms, most_ms; /* after CurrentTime */
    const char *granted;
} grants[] = {
    { "BN-24", "PT90M", 5400000, 5400000, NULL },
    { "BN-25", "P1DT1H1M1.5S", DAY_MS + 3661500, DAY_MS + 3661500, NULL },
    { "BN-25", "P1M", 28 * DAY_MS, 31 * DAY_MS, NULL },
    { "BN-25", "P2Y", 730 * DAY_MS, 731 * DAY_MS, NULL },
    { "BN-24", "2999-01-02T03:04:05Z", 0, 0, "2999-01-02T03:04:05Z" },
    { "BN-24", "2999-01-02T03:04:05+05:30", 0, 0, "2999-01-01T21:34:05Z" },
    { "BN-26", "2999-01-02T03:04:05", 0, 0, "2999-01-02T03:04:05Z" },
    { "BN-27", "2999-01-02T03:04:05.1234567Z", 0, 0, "2999-01-02T03:04:05.124Z" },
    { "blanks", "\n\t 2999-01-02T03:04:05.00000Z \n", 0, 0, "2999-01-02T03:04:05Z" },
};

static void assert_granted(const wire *reply, int row, int64_t asked_ms)
{
    int64_t now_ms = xpath_time_ms(reply, "//wsnt:CurrentTime");
    ck_assert(now_ms >= asked_ms && now_ms <= wall_ms());
    if (grants[row].granted) {
        assert_xpath(reply, "//wsnt:TerminationTime", grants[row].granted);
        return;
    }
    int64_t ends_ms = xpath_time_ms(reply, "//wsnt:TerminationTime");
    ck_assert_int_ge(ends_ms, asked_ms + grants[row].least_ms);
    ck_assert_int_le(ends_ms, now_ms + grants[row].most_ms);
}

/* BN-42, BN-43 */
START_TEST(subscribe_and_renew_grant_what_was_asked)
{
    test_daemon *wsnd = daemon_new();
    daemon_setenv(wsnd, "TZ", "FAR-9");
    daemon_run(wsnd);
    int64_t asked_ms = wall_ms();
    const wire *reply =
        call_ok(wsnd->broker,
                subscribe_body(peer_url(peer_start()), test_text(LEASE("%s"), grants[_i].asked)));
    assert_granted(reply, _i, asked_ms);

    asked_ms = wall_ms();
    reply = call_ok(xpath(reply, "//wsnt:SubscriptionReference/wsa:Address"),
                    test_text(RENEW("%s"), grants[_i].asked));
    ck_assert_str_eq(child_names(reply, "//wsnt:RenewResponse"), "TerminationTime CurrentTime");
    assert_granted(reply, _i, asked_ms);
}
END_TEST

static const char *const unacceptable[] = {
    "PT0S", "-PT1H", "2001-01-01T00:00:00Z", "P99999999999999999999Y", "3600", "soon",
    "P",    "?",     "2999-02-30T00:00:00Z",
};

/* BN-11, BN-25, BN-27, BN-43 */
START_TEST(an_unacceptable_lease_is_refused_with_a_minimum)
{
    test_daemon *wsnd = daemon_start();
    const char *consumer = peer_url(peer_start());
    const char *address = subscribe(wsnd, consumer, LEASE("2999-01-01T00:00:00Z"));
    int64_t asked_ms = wall_ms();
    for (size_t i = 0; i < G_N_ELEMENTS(unacceptable); i++) {
        const wire *reply =
            call(wsnd->broker, subscribe_body(consumer, test_text(LEASE("%s"), unacceptable[i])));
        assert_fault(reply, "wsnt:UnacceptableInitialTerminationTimeFault", NULL);
        ck_assert_int_ge(xpath_time_ms(reply, "//wsnt:MinimumTime"), asked_ms);
        reply = call(address, test_text(RENEW("%s"), unacceptable[i]));
        assert_fault(reply, "wsnt:UnacceptableTerminationTimeFault", NULL);
        ck_assert_int_ge(xpath_time_ms(reply, "//wsnt:MinimumTime"), asked_ms);
    }
    assert_fault(call(address, "<wsnt:Renew/>"), NULL, "TerminationTime");
    assert_xpath(call_ok(address, GET_PROPERTY("rl:TerminationTime")), "//rl:TerminationTime",
                 "2999-01-01T00:00:00Z");
}
END_TEST

/* BN-28, BN-29 */
START_TEST(nil_and_absent_never_expire)
{
    test_daemon *wsnd = daemon_start();
    const char *consumer = peer_url(peer_start()), *nil = "//wsnt:TerminationTime[@xsi:nil='true']";
    assert_has(call_ok(wsnd->broker, subscribe_body(consumer, NIL_LEASE)), nil);
    assert_has(call_ok(wsnd->broker, subscribe_body(consumer, NULL)), nil);
    assert_has(call_ok(subscribe(wsnd, consumer, LEASE("PT1H")),
                       "<wsnt:Renew><wsnt:TerminationTime xsi:nil='true'/></wsnt:Renew>"),
               nil);
}
END_TEST

static const char *short_lease(bool is_absolute)
{
    return is_absolute ? test_text(RENEW("%sZ"), zoneless_time(wall_ms() + 2000)) : RENEW("PT1S");
}

typedef enum {
    RUNNING,
    PAUSED,
    RESTARTED,
    STOPPED,
    CIRCUMSTANCES,
} circumstance;

/* BN-30, BN-45 */
START_TEST(a_lease_ends_on_time_and_its_backlog_becomes_dead_letters)
{
    circumstance meanwhile = (circumstance)(_i / 2);
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *consumer = peer_start(.down = true);
    const char *address = subscribe(wsnd, peer_url(consumer), LEASE("PT1H"));
    publish_numbers(wsnd, "news", 1, 3);
    if (meanwhile == PAUSED)
        call_ok(address, PAUSE);
    int64_t ends_ms =
        xpath_time_ms(call_ok(address, short_lease(_i % 2)), "//wsnt:TerminationTime");

    if (meanwhile == RESTARTED)
        daemon_crash_and_restart(wsnd);
    if (meanwhile == STOPPED) {
        daemon_kill(wsnd);
        WAIT_UNTIL(wall_ms() > ends_ms, "the lease to run out");
        peer_up(consumer);
        daemon_run(wsnd);
    }
    await_end(address);
    ck_assert_int_ge(wall_ms() + 2, ends_ms);

    peer_up(consumer);
    publish_numbers(wsnd, "news", 4, 4);
    ck_assert_str_eq(dead_payloads(wsnd), "1 2 3");
    ck_assert_uint_eq(peer_count(consumer), 0);
}
END_TEST

START_TEST(a_renewal_outlasts_the_old_lease_and_a_crash)
{
    test_daemon *wsnd = daemon_start();
    const char *consumer = peer_url(peer_start());
    const char *renewed = subscribe(wsnd, consumer, LEASE("PT3S"));
    const char *ends = xpath(call_ok(renewed, RENEW("PT1H")), "//wsnt:TerminationTime");
    await_end(subscribe(wsnd, consumer, LEASE("PT3S")));
    ck_assert(resource_exists(renewed));
    daemon_crash_and_restart(wsnd);
    assert_xpath(call_ok(renewed, GET_PROPERTY("rl:TerminationTime")), "//rl:TerminationTime",
                 ends);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lease");
    TCase *tc = test_case(suite, "lease");
    ADD_TABLE_TEST(tc, subscribe_and_renew_grant_what_was_asked, grants);
    tcase_add_test(tc, an_unacceptable_lease_is_refused_with_a_minimum);
    tcase_add_test(tc, nil_and_absent_never_expire);
    tcase_add_loop_test(tc, a_lease_ends_on_time_and_its_backlog_becomes_dead_letters, 0,
                        2 * CIRCUMSTANCES);
    tcase_add_test(tc, a_renewal_outlasts_the_old_lease_and_a_crash);
    return suite;
}
