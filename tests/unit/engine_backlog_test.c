/* The window onto a queue, and what it costs. */
#include "engine/backlog.h"
#include "support/scope.h"

static wsn_windows windows;

static wsn_backlog start(int64_t waiting)
{
    return wsn_backlog_start(&(wsn_queue_state){ .count = waiting }, &windows);
}

static wsn_entry entry_of(wsn_position position, size_t payload_bytes)
{
    g_autofree char *payload = g_strnfill(payload_bytes, 'x');
    return (wsn_entry){ position, 1,
                        wsn_message_new(
                            &(wsn_message){ .payload = payload, .payload_bytes = payload_bytes }) };
}

static const struct {
    const char *why;
    int64_t at_start, while_away, while_ready;
    size_t batch;
    bool is_falling_behind;
} arrivals[] = {
    { "a burst", 0, 0, 100, 1, false },
    { "more than it takes", 0, 0, 200, 1, true },
    { "a few batches", 0, 0, 200, 64, false },
    { "left from before a restart", 5000, 0, 100, 1, false },
    { "left from a pause or an outage", 0, 5000, 100, 1, false },
    { "an old backlog that grows", 0, 5000, 200, 1, true },
};

START_TEST(only_what_piles_up_before_a_ready_consumer_is_falling_behind)
{
    wsn_backlog backlog = start(arrivals[_i].at_start);
    for (int64_t n = 0; n < arrivals[_i].while_away + arrivals[_i].while_ready; n++)
        wsn_backlog_adopt(&backlog, entry_of(n + 1, 10), n >= arrivals[_i].while_away);
    ck_assert_msg(wsn_backlog_is_falling_behind(&backlog, arrivals[_i].batch) ==
                      arrivals[_i].is_falling_behind,
                  "%s", arrivals[_i].why);
    wsn_backlog_clear(&backlog);
}
END_TEST

static void assert_nothing_is_held(void)
{
    ck_assert(windows.bytes == 0 && !windows.copies);
}

static size_t ask(wsn_backlog *backlog)
{
    wsn_position after;
    wsn_page_limit limit;
    ck_assert(wsn_backlog_ask_page(backlog, 1, &after, &limit));
    return limit.bytes;
}

static void give_last(wsn_backlog *backlog, wsn_entry entry)
{
    wsn_backlog_give_page(backlog, &(wsn_page){ &entry, 1, true });
    wsn_message_unref(entry.message);
}

START_TEST(queues_that_read_at_once_share_one_budget)
{
    static wsn_backlog backlogs[5000];
    size_t asked_bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(backlogs); i++) {
        backlogs[i] = start(1000);
        asked_bytes += ask(&backlogs[i]);
    }
    ck_assert_uint_lt(asked_bytes, 64 << 20);
    for (size_t i = 0; i < G_N_ELEMENTS(backlogs); i++)
        wsn_backlog_clear(&backlogs[i]);
}
END_TEST

START_TEST(queues_that_read_one_large_message_keep_one_copy)
{
    wsn_backlog one = start(1), other = start(1);
    ask(&one);
    ask(&other);
    give_last(&one, entry_of(7, 100000));
    give_last(&other, entry_of(7, 100000));
    ck_assert_ptr_eq(wsn_backlog_at(&one, 0)->message, wsn_backlog_at(&other, 0)->message);
    wsn_backlog_clear(&one);
    ck_assert_uint_eq(strlen(wsn_backlog_at(&other, 0)->message->payload), 100000);
    wsn_backlog_pop(&other);
    wsn_backlog_clear(&other);
}
END_TEST

START_TEST(a_page_that_would_leave_a_gap_is_not_taken)
{
    wsn_backlog backlog = start(0);
    wsn_backlog_adopt(&backlog, entry_of(1, 10), true);
    wsn_backlog_adopt(&backlog, entry_of(2, 10), false);
    ask(&backlog);
    wsn_backlog_trim(&backlog, 0);
    give_last(&backlog, entry_of(2, 10));
    ck_assert_uint_eq(wsn_backlog_held(&backlog), 0);
    ask(&backlog);
    wsn_backlog_clear(&backlog);
}
END_TEST

START_TEST(what_the_store_has_passed_stops_counting_toward_the_quota)
{
    wsn_backlog backlog = start(0);
    for (wsn_position position = 1; position <= 3; position++)
        wsn_backlog_adopt(&backlog, entry_of(position, 10), false);
    ask(&backlog);
    give_last(&backlog, entry_of(3, 10));
    wsn_backlog_pop(&backlog);
    ck_assert(backlog.count == 0 && backlog.bytes == 0);
    wsn_backlog_clear(&backlog);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("engine_backlog");
    TCase *tc = test_case(suite, "backlog");
    ADD_TABLE_TEST(tc, only_what_piles_up_before_a_ready_consumer_is_falling_behind, arrivals);
    tcase_add_test(tc, queues_that_read_at_once_share_one_budget);
    tcase_add_test(tc, queues_that_read_one_large_message_keep_one_copy);
    tcase_add_test(tc, a_page_that_would_leave_a_gap_is_not_taken);
    tcase_add_test(tc, what_the_store_has_passed_stops_counting_toward_the_quota);
    tcase_add_checked_fixture(tc, NULL, assert_nothing_is_held);
    return suite;
}
