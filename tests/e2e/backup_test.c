/* wsnctl backup, and starting on what it saved. */
#include "e2e/admin_calls.h"
#include "support/load.h"
#include "support/machine.h"

START_TEST(a_backup_under_load_restores)
{
    test_daemon *wsnd = daemon_start(), *restored = daemon_new();
    test_peer *consumer = peer_start();
    const char *id = id_in(subscribe(wsnd, peer_url(consumer), TOPIC("kept")));
    ctl_ok(wsnd, "subscriptions", "pause", id);
    test_load *load = load_start(.nodes = &wsnd, .node_count = 1, .seed = 1, .is_steady = true);
    load_await_acknowledged(load, 200);
    publish_numbers(wsnd, "kept", 1, 20);
    ctl_ok(wsnd, "backup", restored->data);
    publish_numbers(wsnd, "kept", 99, 99);
    ck_assert_uint_eq(load_finish(load).refused, 0);
    ck_assert_str_eq(ctl_ok(wsnd, "jobs"), "none\n");
    daemon_stop(wsnd);

    daemon_run(restored);
    ctl_ok(restored, "subscriptions", "resume", id);
    publish_numbers(restored, "kept", 21, 21);
    assert_payloads(consumer, numbers(1, 21));
}
END_TEST

START_TEST(a_backup_overwrites_nothing)
{
    test_daemon *wsnd = daemon_start();
    run_result result = ctl_try(wsnd, "backup", wsnd->data);
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.errors, "not empty");
}
END_TEST

START_TEST(a_realm_in_memory_does_not_spoil_the_backup)
{
    test_daemon *wsnd = daemon_start("realm.kernel.store=memory");
    const char *job = ctl_ok(wsnd, "backup", test_text("%s/all", wsnd->conf), "--json");
    assert_json(job, "files.*.name", "business.db");
    assert_json(job, "summary.realms_in_memory", "1");
    ck_assert_int_eq(
        ctl_try(wsnd, "backup", test_text("%s/one", wsnd->conf), "--realm=kernel").status, 1);
}
END_TEST

START_TEST(a_backup_does_not_fill_the_brokers_disk)
{
    test_daemon *wsnd = daemon_new("disk.min_free_bytes=64MiB");
    test_machine *machine = machine_under(wsnd);
    daemon_run(wsnd);
    publish(wsnd, "news", test_text("<t:n>%s</t:n>", test_repeat("x", 4 << 20)));
    machine_set_free_bytes(machine, 75 << 20);
    run_result result = ctl_try(wsnd, "backup", test_text("%s/backup", wsnd->conf));
    ck_assert_int_eq(result.status, 3);
    assert_contains(result.errors, "disk.min_free_bytes");
    result = ctl_try(wsnd, "messages", "export", test_text("%s/export", wsnd->conf));
    assert_contains(result.errors, "disk.min_free_bytes");
    assert_json(admin_get(wsnd, "/api/messages"), "items.#", "1");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("backup");
    TCase *tc = test_case(suite, "backup");
    tcase_add_test(tc, a_backup_under_load_restores);
    tcase_add_test(tc, a_backup_overwrites_nothing);
    tcase_add_test(tc, a_realm_in_memory_does_not_spoil_the_backup);
    tcase_add_test(tc, a_backup_does_not_fill_the_brokers_disk);
    return suite;
}
