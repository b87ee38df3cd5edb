/* Publishers and flaky consumers keep going while the broker is killed, loses power, runs out of
 * disk and sees its syncs fail. Then what arrived is compared with what was acknowledged. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/load.h"
#include "support/machine.h"

enum {
    LONGEST_RUN_SECONDS = 3600,
    EVERY_CONSUMER = 0xF,
};

typedef struct {
    test_daemon *wsnd;
    test_machine *machine;
    test_load *load;
    GRand *random;
} torture;

static size_t up_to(torture *run, int most)
{
    return (size_t)g_rand_int_range(run->random, 0, most + 1);
}

static void kill_9(torture *run)
{
    daemon_crash_and_restart(run->wsnd);
}

static void kill_9_while_recovering(torture *run)
{
    daemon_kill(run->wsnd);
    daemon_spawn(run->wsnd);
    test_sleep_ms((int64_t)up_to(run, 60));
    daemon_crash_and_restart(run->wsnd);
}

static void cut_power(torture *run)
{
    machine_cut_power(run->machine, up_to(run, 1) ? run->random : NULL);
    daemon_run(run->wsnd);
}

/* Half of the time it recovers by itself. Otherwise it also crashes in that state. */
static void end_disk_trouble(torture *run)
{
    load_await_refused(run->load, 1 + up_to(run, 20));
    size_t ending = up_to(run, 3);
    if (ending == 0)
        daemon_kill(run->wsnd);
    if (ending == 1)
        machine_cut_power(run->machine, run->random);
    machine_repair(run->machine);
    if (ending <= 1)
        daemon_run(run->wsnd);
}

/* Seen coming, or as a surprise in the middle of a commit. */
static void fill_disk(torture *run)
{
    machine_set_free_bytes(run->machine, (int64_t)up_to(run, 100000));
    if (up_to(run, 1))
        run->machine->controls->write_error = ENOSPC;
    end_disk_trouble(run);
}

/* What a failed sync dropped shows only at the next power cut. */
static void fail_syncs(torture *run)
{
    run->machine->controls->sync_error = EIO;
    end_disk_trouble(run);
    load_await_acknowledged(run->load, 1 + up_to(run, 50));
    cut_power(run);
}

static const struct {
    const char *name;
    void (*inflict)(torture *run);
    unsigned times, times_if_short;
} blows[] = {
    { "kill -9", kill_9, 200, 12 },
    { "kill -9, and again while starting", kill_9_while_recovering, 20, 2 },
    { "power cut", cut_power, 60, 6 },
    { "full disk", fill_disk, 20, 3 },
    { "failing fsync, then a power cut", fail_syncs, 20, 3 },
};

static uint32_t chosen_seed(void)
{
    const char *text = g_getenv("TORTURE_SEED");
    return text && *text ? (uint32_t)strtoul(text, NULL, 10) : g_random_int() % 1000000;
}

static torture begin(uint32_t seed)
{
    torture run = { .random = test_keep(g_rand_new_with_seed(seed), (GDestroyNotify)g_rand_free) };
    /* Without a history, a message is deleted as soon as the store believes that it may be. */
    run.wsnd =
        daemon_new("delivery.retry_min=2ms", "delivery.retry_max=50ms", "history.max_bytes=0B");
    run.machine = machine_under(run.wsnd);
    daemon_run(run.wsnd);
    run.load = load_start(.nodes = &run.wsnd, .node_count = 1, .seed = seed);
    return run;
}

/* The index of each blow, as often as it is to fall. */
static GArray *plan_blows(void)
{
    GArray *plan = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < G_N_ELEMENTS(blows); i++) {
        unsigned times = g_getenv("TORTURE_SHORT") ? blows[i].times_if_short : blows[i].times;
        printf("%5u x %s\n", times, blows[i].name);
        for (; times > 0; times--)
            g_array_append_val(plan, i);
    }
    fflush(stdout);
    return plan;
}

/* Each consumer is down for a quarter of the rounds. Now and then all catch up, so that blows also
 * fall on empty queues. */
static void work_for_a_while(torture *run)
{
    if (up_to(run, 9) == 0) {
        load_set_outages(run->load, 0);
        load_await_catch_up(run->load);
    } else {
        size_t some = up_to(run, EVERY_CONSUMER);
        load_set_outages(run->load, (unsigned)(some & up_to(run, EVERY_CONSUMER)));
    }
    load_await_acknowledged(run->load, 1 + up_to(run, 600));
    g_usleep(up_to(run, 3000));
}

START_TEST(nothing_acknowledged_is_lost_or_reordered)
{
    uint32_t seed = chosen_seed();
    printf("Seed %u:\n", seed);
    g_autoptr(GArray) plan = plan_blows();
    torture run = begin(seed);
    while (plan->len > 0) {
        work_for_a_while(&run);
        guint pick = (guint)up_to(&run, (int)plan->len - 1);
        blows[g_array_index(plan, size_t, pick)].inflict(&run);
        g_array_remove_index_fast(plan, pick);
    }
    ledger_tally tally = load_finish(run.load);
    printf("%s", ledger_describe(&tally));
    fflush(stdout);
    ck_assert_uint_eq(ledger_violations(&tally), 0);
    ck_assert_int_gt(run.machine->controls->failure_count, 0);
}
END_TEST

START_TEST(the_checker_finds_losses_when_syncing_is_off)
{
    torture run = begin(chosen_seed());
    load_set_outages(run.load, EVERY_CONSUMER);
    run.machine->controls->ignores_syncs = true;
    load_await_acknowledged(run.load, 100);
    machine_cut_power(run.machine, NULL);
    run.machine->controls->ignores_syncs = false;
    daemon_run(run.wsnd);

    ledger_tally tally = load_finish(run.load);
    printf("One power cut with syncing turned off, which must lose messages:\n%s",
           ledger_describe(&tally));
    ck_assert_uint_gt(tally.lost, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("torture");
    TCase *tc = test_case(suite, "torture");
    tcase_set_timeout(tc, LONGEST_RUN_SECONDS);
    tcase_add_test(tc, nothing_acknowledged_is_lost_or_reordered);
    tcase_add_test(tc, the_checker_finds_losses_when_syncing_is_off);
    return suite;
}
