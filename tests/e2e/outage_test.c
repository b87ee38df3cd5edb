/* Consumers that fail, reject, hang or misbehave. */
#include <signal.h>

#include "e2e/requests.h"
#include "support/dead_letters.h"

typedef struct {
    const char *why;
    peer_act act;
    int status;
    const char *fault_code;
    bool soap12;
} failure;

static peer_answer answer_of(const failure *row)
{
    return (peer_answer){
        .act = row->act,
        .status = row->status,
        .body = row->fault_code ? fault_envelope(row->soap12, row->fault_code, "no thanks", NULL)
                                : "no thanks",
    };
}

static const failure outages[] = {
    { "closed without an answer", .act = PEER_CLOSE },
    { "a time-out", .act = PEER_HANG },
    { "a Receiver fault", .status = 500, .fault_code = "Receiver" },
    { "a Receiver fault in SOAP 1.2", .status = 500, .fault_code = "Receiver", .soap12 = true },
    { "a Receiver fault with 200", .status = 200, .fault_code = "Receiver" },
    { "a security fault", .status = 500, .fault_code = "wsse:FailedAuthentication" },
    { "a security fault with 400", .status = 400, .fault_code = "wsse:InvalidSecurity",
      .soap12 = true },
    { "401", .status = 401 },
    { "403", .status = 403 },
    { "404", .status = 404 },
    { "429", .status = 429 },
    { "500 without a fault", .status = 500 },
    { "503", .status = 503 },
};

/* The number in each request from `first` on, whatever the answer was. */
static const char *attempts(test_peer *consumer, size_t first)
{
    const char *text = "";
    for (size_t i = first; i < peer_count(consumer); i++)
        text = test_text("%s%s", text, xpath(peer_request(consumer, i), "//t:n"));
    return text;
}

/* BN-37 */
START_TEST(an_outage_is_retried_in_order_and_costs_nothing)
{
    bool hangs = outages[_i].act == PEER_HANG;
    test_daemon *wsnd = daemon_start(QUICK_RETRIES, hangs ? "delivery.timeout=700ms" : NULL);
    test_peer *consumer = peer_start();
    size_t failures = hangs ? 2 : 5;
    for (size_t i = 0; i < failures; i++)
        peer_script(consumer, answer_of(&outages[_i]));
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 3);
    peer_request(consumer, failures + 2);
    ck_assert_str_eq(attempts(consumer, 0), test_text("%s123", test_repeat("1", failures)));
    ck_assert_str_eq(dead_payloads(wsnd), "");
}
END_TEST

START_TEST(the_pauses_between_attempts_grow_up_to_the_cap)
{
    test_daemon *wsnd = daemon_start("delivery.retry_min=2ms", "delivery.retry_max=128ms");
    test_peer *consumer = peer_start();
    peer_always(consumer, .status = 503);
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 1);

    /* Doubling without a cap would take minutes to get this far. */
    const wire *last = peer_request(consumer, 19);
    ck_assert_int_ge(last->at_ms - peer_request(consumer, 9)->at_ms, 10 * 128 / 4);
}
END_TEST

START_TEST(retry_after_is_honoured)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *consumer = peer_start();
    peer_next(consumer, .status = 503, .headers = "Retry-After: 1\r\n");
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 2);
    assert_payloads(consumer, "1 2");
    ck_assert_int_ge(peer_request(consumer, 1)->at_ms - peer_request(consumer, 0)->at_ms, 990);
}
END_TEST

START_TEST(max_attempts_gives_up_on_request)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES, "delivery.max_attempts=3");
    test_peer *consumer = peer_start();
    for (int i = 0; i < 3; i++)
        peer_next(consumer, .status = 503);
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 2);
    assert_payloads(consumer, "2");
    ck_assert_str_eq(attempts(consumer, 0), "1112");
    ck_assert_str_eq(dead_payloads(wsnd), "1");
}
END_TEST

START_TEST(a_stale_connection_is_retried_without_a_pause)
{
    test_daemon *wsnd = daemon_start("delivery.retry_min=10m", "delivery.retry_max=10m");
    test_peer *consumer = peer_start();
    peer_next(consumer, .act = PEER_ANSWER);
    peer_next(consumer, .act = PEER_CLOSE);
    peer_always(consumer, .act = PEER_ANSWER_AND_CLOSE);
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 20);
    assert_payloads(consumer, numbers(1, 20));
    ck_assert_uint_eq(peer_request(consumer, 1)->connection, 1);
}
END_TEST

START_TEST(redirects_are_not_followed)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *consumer = peer_start(), *elsewhere = peer_start();
    const int statuses[] = { 301, 302, 303, 307, 308 };
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        peer_next(consumer, .status = statuses[i],
                  .headers = test_text("Location: %s\r\n", peer_url(elsewhere)));
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 1);
    assert_payloads(consumer, "1");
    ck_assert_uint_eq(peer_connections(elsewhere), 0);
}
END_TEST

START_TEST(a_huge_reply_is_not_kept)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *consumer = peer_start();
    const char *huge = test_repeat(test_repeat("x", 1024), 64 * 1024);
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 1);
    assert_payloads(consumer, "1");
    size_t before_kib = daemon_memory_kib(wsnd, "VmHWM");
    peer_next(consumer, .status = 500, .body = huge);
    peer_next(consumer, .status = 200, .body = huge);
    publish_numbers(wsnd, "news", 2, 3);
    assert_payloads(consumer, "1 2 3");
    ck_assert_uint_lt(daemon_memory_kib(wsnd, "VmHWM"), before_kib + 32 * 1024);
}
END_TEST

static const failure rejections[] = {
    { "a Sender fault", .status = 500, .fault_code = "Sender" },
    { "a Sender fault in SOAP 1.2", .status = 400, .fault_code = "Sender", .soap12 = true },
    { "400", .status = 400 },
    { "413", .status = 413 },
    { "422", .status = 422 },
};

static peer_answer reject_marked(void *row, const wire *delivery)
{
    return xpath_count(delivery, "//t:bad") ? answer_of(row) : (peer_answer){ 0 };
}

START_TEST(a_rejected_message_is_set_aside_and_the_rest_go_on)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES);
    test_peer *consumer =
        peer_start(.answer = reject_marked, .context = (void *)&rejections[_i / 2]);
    const char *address = subscribe(wsnd, peer_url(consumer), _i % 2 ? BATCH("8") : "");
    call_ok(address, PAUSE);
    for (int n = 1; n <= 9; n++)
        publish(wsnd, "news",
                test_text(n == 3 || n == 6 || n == 7 ? "<t:bad>%d</t:bad>" : "<t:n>%d</t:n>", n));
    call_ok(address, RESUME);
    assert_payloads(consumer, "1 2 4 5 8 9");
    const wire *dead = dead_letters(wsnd);
    ck_assert_str_eq(xpath_all(dead, "//letter"), "3 6 7");
    assert_xpath(dead, "count(//letter[contains(@reason, 'no thanks')])", "3");
}
END_TEST

START_TEST(three_rejections_in_a_row_hold_the_queue)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES, "log.level=warning");
    test_peer *consumer = peer_start();
    peer_always(consumer, .status = 400, .body = "misconfigured");
    subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 6);
    peer_request(consumer, 7);
    ck_assert(g_str_has_prefix(attempts(consumer, 0), "12333333"));
    daemon_await_log(wsnd, "in a row");
    peer_always(consumer);
    assert_payloads(consumer, "3 4 5 6");
    ck_assert_str_eq(dead_payloads(wsnd), "1 2");
}
END_TEST

/* The daemon may have 256 descriptors, and more consumers than that never answer. */
START_TEST(hanging_consumers_starve_nobody)
{
    enum {
        HANGING = 300
    };
    test_daemon *wsnd =
        daemon_new(QUICK_RETRIES, "threads=2", "delivery.timeout=5m", "stop.grace=100ms");
    wsnd->descriptor_limit = 256;
    daemon_run(wsnd);
    test_peer *tarpit = peer_start(.unchecked = true), *healthy = peer_start();
    peer_always(tarpit, .act = PEER_HANG);
    for (int i = 0; i < HANGING; i++)
        subscribe(wsnd, test_text("%s/%d", peer_url(tarpit), i), NULL);
    subscribe(wsnd, peer_url(healthy), NULL);

    publish_numbers(wsnd, "news", 1, 20);
    assert_payloads(healthy, numbers(1, 20));
    ck_assert_uint_lt(daemon_descriptors(wsnd), 200);
    test_peer *newcomer = peer_start();
    subscribe(wsnd, peer_url(newcomer), NULL);
    publish_numbers(wsnd, "news", 21, 22);
    assert_payloads(newcomer, "21 22");
}
END_TEST

START_TEST(consumers_that_lag_by_themselves_hold_up_no_publisher)
{
    test_daemon *wsnd = daemon_start(QUICK_RETRIES, "log.level=debug");
    test_peer *slow = peer_start();
    peer_always(slow, .delay_ms = 50);
    subscribe(wsnd, peer_url(slow), NULL);
    subscribe(wsnd, peer_url(peer_start(.down = true)), NULL);
    call_ok(subscribe(wsnd, peer_url(peer_start()), NULL), PAUSE);
    const char *hundred = test_text("<wsnt:Notify>%s</wsnt:Notify>",
                                    test_repeat(notification("news", "<t:n/>"), 100));
    for (size_t round = 0; round < 10; round++) {
        assert_status(call(wsnd->broker, hundred), 202);
        peer_request(slow, 2 * round);
    }
    assert_lacks(daemon_log(wsnd), "answered late");
}
END_TEST

START_TEST(a_renewal_or_a_reload_keeps_the_connection)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    const char *subscription = subscribe(wsnd, peer_url(consumer), NULL);
    publish_numbers(wsnd, "news", 1, 1);
    call_ok(subscription, RENEW("PT1H"));
    publish_numbers(wsnd, "news", 2, 2);
    daemon_signal(wsnd, SIGHUP);
    daemon_await_log(wsnd, "reloaded");
    publish_numbers(wsnd, "news", 3, 3);
    assert_payloads(consumer, "1 2 3");
    ck_assert_uint_eq(peer_connections(consumer), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("outage");
    TCase *tc = test_case(suite, "outage");
    ADD_TABLE_TEST(tc, an_outage_is_retried_in_order_and_costs_nothing, outages);
    tcase_add_test(tc, the_pauses_between_attempts_grow_up_to_the_cap);
    tcase_add_test(tc, retry_after_is_honoured);
    tcase_add_test(tc, max_attempts_gives_up_on_request);
    tcase_add_test(tc, a_stale_connection_is_retried_without_a_pause);
    tcase_add_test(tc, redirects_are_not_followed);
    tcase_add_test(tc, a_huge_reply_is_not_kept);
    tcase_add_loop_test(tc, a_rejected_message_is_set_aside_and_the_rest_go_on, 0,
                        2 * G_N_ELEMENTS(rejections));
    tcase_add_test(tc, three_rejections_in_a_row_hold_the_queue);
    tcase_add_test(tc, hanging_consumers_starve_nobody);
    tcase_add_test(tc, consumers_that_lag_by_themselves_hold_up_no_publisher);
    tcase_add_test(tc, a_renewal_or_a_reload_keeps_the_connection);
    return suite;
}
