/* When publishers are held back, and that they are let go. */
#include "engine/pace.h"
#include "support/scope.h"

static const struct {
    const char *why;
    wsn_pace_load load;
    bool is_overload;
} loads[] = {
    { "the loop does little but deliver", { 200000, 190000, 0, 4000 }, true },
    { "the same on a shared core", { 200000, 50000, 140000, 1000 }, true },
    { "intake takes most of the loop", { 200000, 195000, 0, 800 }, true },
    { "it sleeps while many slow consumers answer", { 200000, 60000, 5000, 1000 }, false },
    { "a slow consumer beside busy publishers", { 200000, 195000, 0, 200 }, false },
    { "a slow consumer on a crowded machine", { 200000, 1000, 190000, 10 }, false },
    { "busy, but nobody is late", { 200000, 200000, 0, 0 }, false },
};

START_TEST(only_the_loops_own_work_is_an_overload)
{
    ck_assert_msg(wsn_pace_is_overload(&loads[_i].load) == loads[_i].is_overload, "%s",
                  loads[_i].why);
}
END_TEST

static wsn_loop *loop;
static wsn_pace *pace;
static atomic_bool is_swamped;

static void deliver_without_rest(void *unused G_GNUC_UNUSED)
{
    if (!is_swamped)
        return;
    wsn_pace_note_late_delivery(pace);
    wsn_loop_post(loop, deliver_without_rest, NULL);
}

static void stop(void *unused G_GNUC_UNUSED)
{
    wsn_pace_stop(pace);
}

enum {
    STAYS_SWAMPED,
    CATCHES_UP,
    STOPS,
    ENDINGS,
};

START_TEST(a_held_publisher_is_let_go)
{
    wsn_waiter waiter;
    wsn_done done = wsn_waiter_done(&waiter);
    ck_assert(wsn_loop_open(0, &loop, NULL) == WSN_OK);
    pace = wsn_pace_new(loop, &(wsn_log){ 0 });
    ck_assert(!wsn_pace_hold(pace, done));

    is_swamped = true;
    wsn_loop_post(loop, deliver_without_rest, NULL);
    WAIT_UNTIL(wsn_pace_hold(pace, done), "the loop to hold a publisher");
    is_swamped = _i != CATCHES_UP;
    if (_i == STOPS)
        wsn_loop_call(loop, stop, NULL);
    ck_assert(wsn_wait(&waiter, NULL, NULL) == WSN_OK);
    if (_i != STAYS_SWAMPED)
        WAIT_UNTIL(!wsn_pace_hold(pace, WSN_IGNORE), "the loop to hold nobody");

    is_swamped = false;
    wsn_loop_call(loop, stop, NULL);
    wsn_loop_close(loop);
    wsn_pace_free(pace);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("engine_pace");
    TCase *tc = test_case(suite, "pace");
    ADD_TABLE_TEST(tc, only_the_loops_own_work_is_an_overload, loads);
    tcase_add_loop_test(tc, a_held_publisher_is_let_go, 0, ENDINGS);
    return suite;
}
