/* The window onto a queue, and what it costs. */
#include "engine/backlog.h"
#include "support/scope.h"

static size_t windows;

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
    wsn_backlog_trim(&backlog, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("engine_backlog");
    TCase *tc = test_case(suite, "backlog");
    ADD_TABLE_TEST(tc, only_what_piles_up_before_a_ready_consumer_is_falling_behind, arrivals);
    return suite;
}
