/* What archive.h promises, and retention, for every kind of store. */
#include <sys/stat.h>

#include "base/clock.h"
#include "store/core.h"
#include "unit/store_rig.h"

static GArray *list_dead(rig *r, wsn_dead_selection selection, size_t count)
{
    wsn_error err;
    GArray *letters;
    ASSERT_OK(wsn_archive_list_dead(r->store, &selection, (wsn_page_limit){ count, SIZE_MAX },
                                    &letters, &err));
    return letters;
}

static int64_t purge(rig *r, wsn_dead_selection selection)
{
    wsn_error err;
    int64_t purged;
    ASSERT_OK(wsn_archive_purge_dead(r->store, &selection, WSN_NO_PROGRESS, &purged, &err));
    return purged;
}

START_TEST(dead_letters_are_selected)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key a = rig_add_queue(r, "a", "host"), b = rig_add_queue(r, "b", "host");
    rig_publish_many(r, 1, 3, 0, KEYS(a));
    rig_publish(r, NULL, "4", KEYS(b));
    rig_remove(r, a, true);
    rig_remove(r, b, true);
    g_autoptr(GArray) all = list_dead(r, (wsn_dead_selection){ 0 }, 9);
    const wsn_dead_letter *second = &g_array_index(all, wsn_dead_letter, 1);
    ck_assert(second->queue == a && second->buried_ms > 0);
    ck_assert_str_eq(second->label, "a");

    wsn_dead_selection one = { .first = second->id, .last = second->id };
    rig_expect_dead(r, one, "2:ended");
    rig_expect_dead(r, (wsn_dead_selection){ .queue = b }, "4:ended");
    rig_expect_dead(r, (wsn_dead_selection){ .label = "a", .first = second->id },
                    "2:ended 3:ended");
    rig_expect_dead(r, (wsn_dead_selection){ .buried_before_ms = 1 }, "");
    ck_assert_int_eq(purge(r, one), 1);
    ck_assert_int_eq(purge(r, one), 0);
    ck_assert_int_eq(purge(r, (wsn_dead_selection){ .label = "b" }), 1);
    rig_expect_dead(r, (wsn_dead_selection){ 0 }, "1:ended 3:ended");
}
END_TEST

static bool abort_job(void *context G_GNUC_UNUSED, int64_t done G_GNUC_UNUSED,
                      int64_t total G_GNUC_UNUSED)
{
    return false;
}

START_TEST(a_long_backlog_is_buried_and_paged)
{
    enum {
        COUNT = 10000
    };
    wsn_error err;
    g_autoptr(rig) r = rig_open(rig_new(_i));
    r->is_quiet = true;
    rig_keep_no_history(r);
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_publish_many(r, 0, COUNT, 0, KEYS(queue));
    rig_remove(r, queue, true);
    AWAIT(rig_count_dead(r, queue) == COUNT);

    wsn_dead_selection selection = { .queue = queue };
    for (int seen = 0; seen < COUNT;) {
        g_autoptr(GArray) page = list_dead(r, selection, 700);
        ck_assert_uint_eq(page->len, (size_t)MIN(700, COUNT - seen));
        for (size_t i = 0; i < page->len; i++) {
            const wsn_dead_letter *letter = &g_array_index(page, wsn_dead_letter, i);
            ck_assert_int_eq(g_ascii_strtoll(letter->message->payload, NULL, 10), seen++);
            selection.first = letter->id + 1;
        }
    }
    int64_t purged;
    wsn_archive_purge_dead(r->store, &(wsn_dead_selection){ 0 }, (wsn_progress){ abort_job, NULL },
                           &purged, &err);
    ck_assert_int_eq(err.reason, WSN_STOPPING);
    ck_assert_int_eq(purge(r, (wsn_dead_selection){ 0 }), COUNT);
    rig_tidy(r);
    ck_assert_int_eq(rig_count_rows(r), 0);
}
END_TEST

START_TEST(dead_letters_expire_unless_kept)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_record standing = { 0, 0, "queue", "kept", "{}", "host", "kept", true };
    ck_assert_int_eq(OUTCOME(wsn_store_write(r->store, &standing, DONE), NULL), 0);
    wsn_key kept = rig_key(r, "kept"), brief = rig_add_queue(r, "brief", "host");
    rig_publish(r, NULL, "m", KEYS(kept, brief));
    rig_remove(r, kept, true);
    rig_remove(r, brief, true);
    rig_tidy(r);
    ck_assert_int_eq(rig_count_dead(r, 0), 2);

    r->options.limits.dead_letter_max_age_ms = 1;
    wsn_store_set_limits(r->store, &r->options.limits);
    AWAIT(rig_log_has(r, "deleted 1 dead letter(s) of brief"));
    ck_assert_int_eq(rig_count_dead(r, 0), 1);
    ck_assert_int_eq(rig_count_dead(r, kept), 1);
}
END_TEST

/* To the store, that is as if the wall clock had jumped forward by a day. */
static wsn_status fall_behind(wsn_store *store, void *context G_GNUC_UNUSED,
                              wsn_error *err G_GNUC_UNUSED)
{
    store->slow_clock_ms -= 86400000;
    return WSN_OK;
}

START_TEST(a_jump_of_the_clock_expires_nothing)
{
    wsn_error err;
    g_autoptr(rig) r = rig_new(_i);
    r->options.limits.dead_letter_max_age_ms = 1;
    ASSERT_OK(wsn_store_call(rig_open(r)->store, false, fall_behind, NULL, &err));
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_publish(r, NULL, "m", KEYS(queue));
    rig_remove(r, queue, true);
    g_usleep(2000);
    rig_tidy(r);
    ck_assert_int_eq(rig_count_dead(r, queue), 1);
}
END_TEST

static void expect_history(rig *r, wsn_history_selection selection, const char *expected)
{
    wsn_error err;
    g_autoptr(GString) got = g_string_new(NULL);
    for (bool goes_on = true; goes_on;) {
        g_autoptr(GArray) page = NULL;
        ASSERT_OK(wsn_archive_list_history(r->store, &selection, (wsn_page_limit){ 2, SIZE_MAX },
                                           &page, &err));
        for (size_t i = 0; i < page->len; i++) {
            const wsn_publication *found = &g_array_index(page, wsn_publication, i);
            g_string_append(got, found->message->payload);
            *(selection.newest_first ? &selection.before : &selection.after) = found->position;
        }
        goes_on = page->len > 0;
    }
    ck_assert_str_eq(got->str, expected);
}

START_TEST(history_is_searched_and_bounded)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key queue = rig_add_queue(r, "q", "host");
    int64_t start_ms = wsn_wall_ms() - 5 * 60000;
    for (int i = 0; i < 5; i++) {
        g_autoptr(wsn_message) message =
            wsn_message_new(&(wsn_message){ .time_ms = start_ms + i * 60000,
                                            .topic = i % 2 ? "b" : "a",
                                            .payload = &"01234"[i],
                                            .payload_bytes = 1 });
        ck_assert_int_eq(rig_try_post(r, message, i < 2 ? KEYS(queue) : NULL), 0);
    }
    expect_history(r, (wsn_history_selection){ 0 }, "01234");
    expect_history(r, (wsn_history_selection){ .newest_first = true }, "43210");
    expect_history(r, (wsn_history_selection){ .topic = "a" }, "024");
    expect_history(r, (wsn_history_selection){ .only_unmatched = true }, "234");
    expect_history(
        r, (wsn_history_selection){ .since_ms = start_ms + 60000, .until_ms = start_ms + 120000 },
        "12");

    r->options.limits.history_max_age_ms = 270000;
    wsn_store_set_limits(r->store, &r->options.limits);
    rig_tidy(r);
    expect_history(r, (wsn_history_selection){ 0 }, "1234");
    r->options.limits.history_max_bytes = 5;
    wsn_store_set_limits(r->store, &r->options.limits);
    rig_tidy(r);
    expect_history(r, (wsn_history_selection){ 0 }, "34");
    rig_expect_waiting(r, queue, "0 1");
}
END_TEST

START_TEST(a_trace_tells_each_fate)
{
    static const char *const FATES[] = { "waiting", "delivered", "dead", "purged", "given-up" };
    wsn_error err;
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key keys[G_N_ELEMENTS(FATES) + 1] = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(FATES); i++)
        keys[i] = rig_add_queue(r, FATES[i], "host");
    r->is_quiet = true;
    rig_publish_many(r, 0, 1500, 0, NULL);
    g_autoptr(wsn_message) message = rig_message("t", "m");
    ck_assert_int_eq(rig_try_post(r, message, keys), 0);
    wsn_position position = rig_position(r, keys[0], 0);
    wsn_store_advance(r->store, keys[WSN_FATE_DELIVERED], position);
    wsn_store_bury(r->store, keys[WSN_FATE_DEAD], position, "refused", WSN_IGNORE);
    wsn_store_bury(r->store, keys[WSN_FATE_PURGED], position, "refused", WSN_IGNORE);
    purge(r, (wsn_dead_selection){ .queue = keys[WSN_FATE_PURGED] });
    rig_remove(r, keys[WSN_FATE_GIVEN_UP], false);
    wsn_store_append(r->store, &(wsn_posting){ 0, message, keys, 1, NULL, 0, false }, 1,
                     WSN_IGNORE);
    rig_tidy(r);

    g_autoptr(wsn_trace) trace = NULL;
    ASSERT_OK(wsn_archive_trace(r->store, &message->id, &trace, &err));
    ck_assert_str_eq(trace->message->payload, "m");
    ck_assert_uint_eq(trace->recipients->len, G_N_ELEMENTS(FATES) + 1);
    for (size_t i = 0; i < trace->recipients->len; i++) {
        const wsn_recipient *recipient = &g_array_index(trace->recipients, wsn_recipient, i);
        int64_t id = recipient->dead_letter;
        ck_assert_str_eq(recipient->label, FATES[recipient->fate]);
        if (recipient->fate == WSN_FATE_DEAD)
            rig_expect_dead(r, (wsn_dead_selection){ .first = id, .last = id }, "m:refused");
    }
    ck_assert(wsn_archive_trace(r->store, &(wsn_id){ { 1 } }, &trace, &err) == WSN_INVALID);
    ck_assert_int_eq(err.reason, WSN_RESOURCE_UNKNOWN);
}
END_TEST

static void fill(rig *r)
{
    wsn_key queue = rig_add_queue(r, "q", "host"), gone = rig_add_queue(r, "gone", "host");
    rig_add_queue(r, "local", "node:");
    rig_publish(r, "t", "1", KEYS(queue, gone));
    rig_remove(r, gone, true);
    rig_tidy(r);
    rig_publish(r, NULL, "2", KEYS(queue));
}

static void expect_filled(rig *r)
{
    ck_assert_uint_eq(rig_count_claims(r), 2);
    rig_publish(r, NULL, "3", KEYS(rig_key(r, "q")));
    rig_expect_waiting(r, rig_key(r, "q"), "1 2 3");
    rig_expect_dead(r, (wsn_dead_selection){ .label = "go" }, "1:ended");
    rig_expect_current(r, "t", "1");
}

static bool publish_meanwhile(void *r, int64_t done, int64_t total)
{
    ck_assert(done > 0 && done <= total);
    rig_publish(r, "t", "later", KEYS(rig_key(r, "q")));
    return true;
}

START_TEST(a_backup_is_one_moment)
{
    wsn_error err;
    g_autoptr(rig) r = rig_open(rig_new(_i));
    g_autoptr(rig) restored = rig_new(RIG_SQLITE);
    const char *folder = restored->options.data_folder;
    g_autofree char *path = g_strdup_printf("%s/%s.db", folder, restored->options.realm);
    fill(r);
    wsn_archive_backup(r->store, path, (wsn_progress){ abort_job, NULL }, &err);
    ck_assert_int_eq(err.reason, WSN_STOPPING);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    ck_assert_ptr_null(g_dir_read_name(files));

    ASSERT_OK(wsn_archive_backup(r->store, path, (wsn_progress){ publish_meanwhile, r }, &err));
    ck_assert(wsn_archive_backup(r->store, path, WSN_NO_PROGRESS, &err) == WSN_INVALID);
    struct stat info;
    ck_assert(stat(path, &info) == 0 && (info.st_mode & 077) == 0);
    expect_filled(rig_open(restored));
    ck_assert(wsn_id_equal(wsn_store_id(r->store), wsn_store_id(restored->store)));
}
END_TEST

START_TEST(a_store_moves_to_postgresql)
{
    wsn_error err;
    g_autoptr(rig) from = rig_new(RIG_SQLITE), to = rig_new(_i);
    wsn_store_copy(&from->options, &to->options, WSN_NO_PROGRESS, &err);
    ck_assert_ptr_nonnull(strstr(err.text, "there is no store"));
    fill(rig_open(from));
    wsn_store_copy(&from->options, &to->options, WSN_NO_PROGRESS, &err);
    ck_assert_ptr_nonnull(strstr(err.text, "in use"));
    rig_close(from);
    rig_open(to);
    wsn_store_copy(&from->options, &to->options, WSN_NO_PROGRESS, &err);
    ck_assert_ptr_nonnull(strstr(err.text, "is running"));
    rig_close(to);

    ASSERT_OK(wsn_store_copy(&from->options, &to->options, WSN_NO_PROGRESS, &err));
    wsn_store_copy(&from->options, &to->options, WSN_NO_PROGRESS, &err);
    ck_assert_ptr_nonnull(strstr(err.text, "not empty"));
    expect_filled(rig_open(to));
    expect_filled(rig_open(from));
    wsn_store_usage before, after;
    ASSERT_OK(wsn_archive_usage(from->store, &before, &err));
    ASSERT_OK(wsn_archive_usage(to->store, &after, &err));
    ck_assert(before.used_bytes > 0 && after.used_bytes > 0);
    ck_assert(before.spare_bytes < before.free_bytes && after.spare_bytes == INT64_MAX);
    ck_assert_int_eq(after.history_bytes, before.history_bytes);
}
END_TEST

Suite *test_suite(void)
{
    rig_prepare();
    Suite *suite = suite_create("store archive");
    TCase *tc = test_case(suite, "archive");
    rig_add_test(tc, dead_letters_are_selected, RIG_MEMORY);
    rig_add_test(tc, a_long_backlog_is_buried_and_paged, RIG_MEMORY);
    rig_add_test(tc, dead_letters_expire_unless_kept, RIG_MEMORY);
    rig_add_test(tc, a_jump_of_the_clock_expires_nothing, RIG_MEMORY);
    rig_add_test(tc, history_is_searched_and_bounded, RIG_MEMORY);
    rig_add_test(tc, a_trace_tells_each_fate, RIG_MEMORY);
    rig_add_test(tc, a_backup_is_one_moment, RIG_SQLITE);
    rig_add_test(tc, a_store_moves_to_postgresql, RIG_POSTGRESQL);
    return suite;
}
