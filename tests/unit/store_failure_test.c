/* Stores whose disk, database or process fails. */
#include <errno.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit/store_rig.h"

static atomic_bool syncs_fail, writes_fail;
static atomic_int syncs;

/* SQLite calls this one instead of the C library's. */
__attribute__((visibility("default"))) int fdatasync(int fd) /* NOLINT: its parameter's name */
{
    syncs++;
    errno = EIO;
    return syncs_fail ? -1 : (int)syscall(SYS_fdatasync, fd);
}

static ssize_t write_unless_full(int fd, const void *bytes, size_t count, off_t offset)
{
    errno = ENOSPC;
    return writes_fail ? -1 : pwrite(fd, bytes, count, offset);
}

static void break_syncs(bool fails)
{
    syncs_fail = fails;
}

static void break_writes(bool fails)
{
    writes_fail = fails;
}

static void break_database(bool fails)
{
    if (fails)
        test_postgresql_stop(rig_server(), true);
    else
        test_postgresql_resume(rig_server());
}

static const struct {
    rig_kind kind;
    void (*set)(bool fails);
} faults[] = {
    { RIG_SQLITE, break_syncs },
    { RIG_SQLITE, break_writes },
    { RIG_POSTGRESQL, break_database },
};

START_TEST(nothing_is_acknowledged_until_it_recovers)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find("unix");
    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)write_unless_full);
    g_autoptr(rig) r = rig_open(rig_new(faults[_i].kind));
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_publish_many(r, 1, 2, 0, KEYS(queue));
    wsn_position first = rig_position(r, queue, 0);
    rig_expect_feed(r, NULL);

    faults[_i].set(true);
    g_autoptr(wsn_message) lost = rig_message("t", "lost");
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(rig_try_post(r, lost, KEYS(queue)), WSN_STORE_UNAVAILABLE);
    ck_assert_int_eq(OUTCOME(wsn_store_remove(r->store, queue, 1, "", false, DONE), NULL),
                     WSN_STORE_UNAVAILABLE);
    ck_assert(wsn_store_check(r->store, NULL) == WSN_UNAVAILABLE);
    wsn_store_advance(r->store, queue, first);
    if (faults[_i].kind == RIG_SQLITE)
        rig_expect_waiting(r, queue, "2");

    faults[_i].set(false);
    AWAIT(wsn_store_check(r->store, NULL) == WSN_OK);
    ck_assert(rig_log_has(r, "changes are refused") && rig_log_has(r, "store works again"));
    ck_assert(!rig_log_has(r, TEST_POSTGRESQL_PASSWORD));
    rig_publish(r, NULL, "3", KEYS(queue));
    rig_expect_feed(r, "posted 3 to 1");
    rig_reopen(r);
    rig_expect_waiting(r, queue, "2 3");
    rig_expect_current(r, "t", NULL);
}
END_TEST

/* A crash could make that commit count, and the messages would be gone without a reply. */
START_TEST(a_pull_whose_sync_fails_is_answered)
{
    g_autoptr(rig) r = rig_open(rig_new(RIG_SQLITE));
    wsn_key queue = rig_add_queue(r, "q", "pull");
    rig_publish(r, NULL, "m", KEYS(queue));
    rig_tidy(r);
    syncs_fail = true;
    g_autoptr(wsn_page) page = NULL;
    ck_assert_int_eq(OUTCOME(wsn_store_take(r->store, queue, 0, EVERYTHING, true, DONE), &page), 0);
    rig_expect_page(page, "m");
    syncs_fail = false;
}
END_TEST

START_TEST(a_commit_has_one_sync_and_a_read_none)
{
    g_autoptr(rig) r = rig_open(rig_new(RIG_SQLITE));
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_tidy(r);
    syncs = 0;
    rig_expect_waiting(r, queue, "");
    rig_tidy(r);
    ck_assert_int_eq(syncs, 0);
    rig_publish_many(r, 0, 100, 0, KEYS(queue));
    ck_assert(syncs == 1 || syncs == 2); /* the sweeper may have followed */
}
END_TEST

START_TEST(a_low_disk_refuses_only_publications)
{
    wsn_error err;
    g_autoptr(rig) r = rig_open(rig_new(RIG_SQLITE));
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_publish_many(r, 1, 3, 0, KEYS(queue));
    r->options.limits.min_free_bytes = INT64_MAX;
    wsn_store_set_limits(r->store, &r->options.limits);
    g_autoptr(wsn_message) message = rig_message(NULL, "4");
    ck_assert_int_eq(rig_try_post(r, message, KEYS(queue)), WSN_STORE_UNAVAILABLE);
    ck_assert(wsn_store_check(r->store, &err) == WSN_UNAVAILABLE);
    ck_assert_ptr_nonnull(strstr(err.text, "disk.min_free_bytes"));

    wsn_store_bury(r->store, queue, rig_position(r, queue, 0), "refused", WSN_IGNORE);
    wsn_store_advance(r->store, queue, rig_position(r, queue, 0));
    rig_reopen(r);
    rig_expect_dead(r, (wsn_dead_selection){ 0 }, "1:refused");

    r->options.limits.min_free_bytes = 0;
    wsn_store_set_limits(r->store, &r->options.limits);
    AWAIT(wsn_store_check(r->store, NULL) == WSN_OK);
    ck_assert_int_eq(rig_try_post(r, message, KEYS(queue)), 0);
    rig_expect_waiting(r, queue, "3 4");
}
END_TEST

START_TEST(disk_space_is_reused)
{
    enum {
        COUNT = 200,
        BYTES = 65536
    };
    wsn_error err;
    g_autoptr(rig) r = rig_open(rig_new(RIG_SQLITE));
    rig_keep_no_history(r);
    wsn_key queue = rig_add_queue(r, "q", "host");
    for (int round = 0; round < 5; round++) {
        rig_publish_many(r, 0, COUNT, BYTES, KEYS(queue));
        rig_tidy(r);
        wsn_store_advance(r->store, queue, rig_position(r, queue, COUNT - 1));
        rig_tidy(r);
    }
    rig_reopen(r);
    wsn_store_usage usage;
    ASSERT_OK(wsn_archive_usage(r->store, &usage, &err));
    ck_assert_int_lt(usage.used_bytes, 2 * COUNT * BYTES);
    ck_assert_int_gt(usage.reusable_bytes, COUNT * BYTES);
}
END_TEST

/* More than the tail holds, so that it is killed in the midst of sweeping. */
START_TEST(a_killed_process_keeps_what_it_acknowledged)
{
    enum {
        COUNT = 20000
    };
    g_autoptr(rig) r = rig_new(_i);
    r->is_quiet = true;
    pid_t child = fork();
    if (child == 0) {
        wsn_key queue = rig_add_queue(rig_open(r), "q", "host");
        rig_publish_many(r, 0, COUNT, 0, KEYS(queue));
        raise(SIGKILL);
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    rig_open(r);
    g_autoptr(wsn_page) page = rig_read(r, rig_key(r, "q"), 0, EVERYTHING);
    ck_assert_uint_eq(page->count, COUNT);
    for (size_t i = 0; i < COUNT; i += 97)
        ck_assert_uint_eq(g_ascii_strtoull(page->entries[i].message->payload, NULL, 10), i);
}
END_TEST

static void expect_refusal(const rig *r, const char *cause)
{
    wsn_error err;
    wsn_store *store = NULL;
    ck_assert(wsn_store_open(&r->options, &store, &err) != WSN_OK);
    ck_assert_msg(strstr(err.text, cause) && !strstr(err.text, "secret"), "%s", err.text);
}

START_TEST(a_later_format_is_refused)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    rig_close(r);
    const char *sql = "UPDATE state SET format = 99";
    g_autofree char *path = g_strdup_printf("%s/%s.db", r->options.data_folder, r->options.realm);
    if (_i == RIG_POSTGRESQL) {
        g_free(rig_query(r, sql));
    } else {
        sqlite3 *file;
        ck_assert(sqlite3_open(path, &file) == SQLITE_OK);
        ck_assert(sqlite3_exec(file, sql, NULL, NULL, NULL) == SQLITE_OK);
        sqlite3_close(file);
    }
    expect_refusal(r, "has format 99");
}
END_TEST

START_TEST(the_files_are_private_and_for_one_broker)
{
    umask(0);
    g_autoptr(rig) r = rig_open(rig_new(RIG_SQLITE));
    expect_refusal(r, "in use by another wsnd");
    g_autoptr(GDir) files = g_dir_open(r->options.data_folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(r->options.data_folder, name, NULL);
        struct stat info;
        ck_assert_msg(stat(path, &info) == 0 && (info.st_mode & 077) == 0, "%s", name);
    }
}
END_TEST

START_TEST(another_kind_of_file_is_left_alone)
{
    g_autoptr(rig) r = rig_new(RIG_SQLITE);
    g_autofree char *path = g_strdup_printf("%s/%s.db", r->options.data_folder, r->options.realm);
    g_autofree char *text = g_strnfill(5000, 'x'), *after = NULL;
    ck_assert(g_file_set_contents(path, text, -1, NULL));
    expect_refusal(r, "not a database");
    ck_assert(g_file_get_contents(path, &after, NULL, NULL) && g_str_equal(text, after));
}
END_TEST

/* PORT is that of the test's own server. */
static const struct {
    const char *location, *cause;
} bad_locations[] = {
    { "mysql://ann:secret@127.0.0.1:PORT", "must be sqlite, memory or" },
    { "postgresql://wsnd:secret@127.0.0.1:PORT/wsnd", "password authentication failed" },
    { "postgresql://wsnd@127.0.0.1:PORT/wsnd?password=secret", "password authentication failed" },
    { "postgresql://wsnd:secret%zz@127.0.0.1:PORT/wsnd", "not a valid PostgreSQL URI" },
    { "postgresql://wsnd:a@secret@127.0.0.1:PORT/wsnd", "%40 for @" },
    { "postgresql://wsnd:secret/a@127.0.0.1:PORT/wsnd", "%2F for /" },
    { "postgresql://127.0.0.1:PORT/wsnd?pasword=secret", "parameters that libpq knows" },
};

START_TEST(a_bad_location_is_explained_without_its_password)
{
    g_autoptr(rig) r = rig_new(RIG_POSTGRESQL);
    g_autoptr(GString) location = g_string_new(bad_locations[_i].location);
    g_autofree char *port = g_strdup_printf("%d", rig_server()->port);
    g_string_replace(location, "PORT", port, 0);
    r->options.location = location->str;
    expect_refusal(r, bad_locations[_i].cause);
}
END_TEST

Suite *test_suite(void)
{
    rig_prepare();
    Suite *suite = suite_create("store failures");
    TCase *tc = test_case(suite, "failures");
    tcase_add_loop_test(tc, nothing_is_acknowledged_until_it_recovers, 0,
                        (int)G_N_ELEMENTS(faults) - !rig_server());
    tcase_add_test(tc, a_pull_whose_sync_fails_is_answered);
    tcase_add_test(tc, a_commit_has_one_sync_and_a_read_none);
    tcase_add_test(tc, a_low_disk_refuses_only_publications);
    tcase_add_test(tc, disk_space_is_reused);
    rig_add_test(tc, a_killed_process_keeps_what_it_acknowledged, RIG_SQLITE);
    rig_add_test(tc, a_later_format_is_refused, RIG_SQLITE);
    tcase_add_test(tc, the_files_are_private_and_for_one_broker);
    tcase_add_test(tc, another_kind_of_file_is_left_alone);
    if (rig_server())
        ADD_TABLE_TEST(tc, a_bad_location_is_explained_without_its_password, bad_locations);
    return suite;
}
