/* What store.h promises, for every kind of store. */
#include "base/clock.h"
#include "unit/store_rig.h"

static int write_record(rig *r, wsn_key key, int64_t version, const char *name, const char *body)
{
    wsn_record record = { key, version, "note", name, body, .label = NULL };
    return OUTCOME(wsn_store_write(r->store, &record, DONE), NULL);
}

START_TEST(records_are_versioned)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    ck_assert_int_eq(write_record(r, 0, 0, "a", "one"), 0);
    wsn_key a = rig_key(r, "a");
    ck_assert_int_eq(write_record(r, a, 1, "a", "two"), 0);
    rig_expect_feed(r, "written a v1 one news; written a v2 two news");

    ck_assert_int_eq(write_record(r, a, 1, "a", "stale"), WSN_CONFLICT);
    ck_assert_int_eq(write_record(r, 0, 0, "a", "same name"), WSN_CONFLICT);
    ck_assert_int_eq(write_record(r, a + 99, 1, "b", "no such key"), WSN_CONFLICT);
    ck_assert_int_eq(OUTCOME(wsn_store_remove(r->store, a, 1, "x", 0, DONE), NULL), WSN_CONFLICT);
    rig_expect_feed(r, "");

    ck_assert_int_eq(OUTCOME(wsn_store_remove(r->store, a, 2, "done", 0, DONE), NULL), 0);
    ck_assert_int_eq(write_record(r, a, 2, "a", "gone"), WSN_CONFLICT);
    ck_assert_int_eq(write_record(r, 0, 0, "a", "again"), 0);
    ck_assert_int_gt(rig_key(r, "a"), a);
    rig_add_queue(r, "a", "host");
    rig_expect_feed(r, "removed note (done) news; written a v1 again news; "
                       "written a v1 {} news; claimed 0");
}
END_TEST

START_TEST(any_text_is_kept)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    g_autoptr(GString) text = g_string_new("'; $1 \\x00 \xff\xfe \"");
    while (text->len < 20000)
        g_string_append(text, wsn_id_format((wsn_id[]){ wsn_id_random() }).text);
    wsn_key queue = rig_add_queue(r, text->str, text->str);
    rig_publish(r, text->str, "m", KEYS(queue));
    rig_tidy(r);
    rig_expect_current(r, text->str, "m");
}
END_TEST

START_TEST(messages_keep_every_field)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key queue = rig_add_queue(r, "q", "host");
    g_autofree char *large = g_strnfill(1 << 20, 'x');
    const wsn_message given[] = {
        { wsn_id_random(), 1234, "{n}t", "p:t", " xmlns:p=\"n\"", "<a/>", "ann", wsn_id_random(),
          "h1 h2", wsn_id_random(), true, large, strlen(large) },
        { .id = wsn_id_random(), .time_ms = 1, .publisher = "", .payload = "" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        g_autoptr(wsn_message) message = wsn_message_new(&given[i]);
        ck_assert_int_eq(rig_try_post(r, message, KEYS(queue)), 0);
    }
    g_autoptr(wsn_page) page = rig_read(r, queue, 0, EVERYTHING);
    ck_assert_uint_eq(page->count, G_N_ELEMENTS(given));
    for (size_t i = 0; i < page->count; i++) {
        const wsn_message *got = page->entries[i].message, *sent = &given[i];
        ck_assert(wsn_id_equal(&got->id, &sent->id) && wsn_id_equal(&got->via, &sent->via) &&
                  wsn_id_equal(&got->origin, &sent->origin));
        ck_assert(got->time_ms == sent->time_ms && got->is_event == sent->is_event);
        ck_assert_pstr_eq(got->topic, sent->topic);
        ck_assert_pstr_eq(got->topic_text, sent->topic_text);
        ck_assert_pstr_eq(got->topic_xmlns, sent->topic_xmlns);
        ck_assert_pstr_eq(got->producer, sent->producer);
        ck_assert_pstr_eq(got->publisher, sent->publisher);
        ck_assert_pstr_eq(got->hops, sent->hops);
        ck_assert(g_str_equal(got->payload, sent->payload));
    }
}
END_TEST

START_TEST(each_queue_gets_its_own)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key a = rig_add_queue(r, "a", "host"), b = rig_add_queue(r, "b", "host");
    rig_expect_feed(r, NULL);
    rig_publish(r, "t", "1", KEYS(b, a));
    rig_publish(r, "t", "2", KEYS(a, b + 1000));
    rig_publish(r, "t", "3", NULL);
    rig_expect_feed(r, "posted 1 to 2; posted 2 to 1; posted 3 to 0");
    rig_expect_waiting(r, a, "1 2");
    rig_expect_waiting(r, b, "1");
    rig_expect_waiting(r, b + 1000, "");

    wsn_store_advance(r->store, a, rig_position(r, a, 0));
    rig_expect_waiting(r, a, "2");
    wsn_store_advance(r->store, a, 1);
    rig_expect_waiting(r, a, "2");
}
END_TEST

START_TEST(pages_keep_their_limits)
{
    static const struct {
        wsn_page_limit limit;
        const char *expected;
        bool is_last;
    } pages[] = {
        { { 2, 999 }, "10 11", false }, { { 9, 6 }, "10 11 12", false },
        { { 9, 0 }, "10", false },      { { 4, 8 }, "10 11 12 13", true },
        { { 0, 999 }, "", false },
    };
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_publish_many(r, 10, 2, 0, KEYS(queue));
    rig_tidy(r);
    rig_publish_many(r, 12, 2, 0, KEYS(queue));
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        g_autoptr(wsn_page) page = rig_read(r, queue, 0, pages[i].limit);
        rig_expect_page(page, pages[i].expected);
        ck_assert(page->is_last == pages[i].is_last);
    }
    g_autoptr(wsn_page) rest = rig_read(r, queue, rig_position(r, queue, 0), EVERYTHING);
    rig_expect_page(rest, "11 12 13");
}
END_TEST

static void expect_take(rig *r, wsn_key queue, wsn_position acknowledged, size_t count,
                        bool consume, const char *expected)
{
    g_autoptr(wsn_page) page = NULL;
    wsn_page_limit limit = { count, SIZE_MAX };
    ck_assert_int_eq(
        OUTCOME(wsn_store_take(r->store, queue, acknowledged, limit, consume, DONE), &page), 0);
    rig_expect_page(page, expected);
}

START_TEST(taking_moves_the_cursor)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key queue = rig_add_queue(r, "q", "pull");
    rig_publish_many(r, 1, 5, 0, KEYS(queue));
    ck_assert_int_eq(rig_describe(r, queue).read_ms, 0);
    expect_take(r, queue, 0, 2, true, "1 2");
    ck_assert_int_gt(rig_describe(r, queue).read_ms, 0);
    expect_take(r, queue, 0, 2, false, "3 4");
    expect_take(r, queue, rig_position(r, queue, 0), 9, false, "4 5");
    expect_take(r, queue, INT64_MAX, 9, false, "");
    rig_publish(r, NULL, "6", KEYS(queue));
    expect_take(r, queue, 0, 9, true, "6");

    rig_remove(r, queue, false);
    ck_assert_int_eq(OUTCOME(wsn_store_take(r->store, queue, 0, EVERYTHING, true, DONE), NULL),
                     WSN_RESOURCE_UNKNOWN);
}
END_TEST

START_TEST(forwarding_happens_once)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key from = rig_add_queue(r, "from", "host"), to = rig_add_queue(r, "to", "pull");
    rig_publish_many(r, 1, 2, 0, KEYS(from));
    g_autoptr(wsn_page) page = rig_read(r, from, 0, EVERYTHING);
    wsn_position first = page->entries[0].position;
    wsn_posting copy = { .message = page->entries[0].message,
                         .recipients = &to,
                         .recipient_count = 1 };
    for (int twice = 0; twice < 2; twice++)
        ck_assert_int_eq(OUTCOME(wsn_store_forward(r->store, from, first, &copy, 1, DONE), NULL),
                         0);
    rig_expect_waiting(r, from, "2");
    rig_remove(r, from, false);
    ck_assert_int_eq(OUTCOME(wsn_store_forward(r->store, from, first + 1, &copy, 1, DONE), NULL),
                     WSN_RESOURCE_UNKNOWN);
    rig_expect_waiting(r, to, "1");
}
END_TEST

START_TEST(messages_are_buried)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key a = rig_add_queue(r, "a", "host"), b = rig_add_queue(r, "b", "host");
    rig_publish_many(r, 1, 3, 0, KEYS(a, b));
    wsn_position first = rig_position(r, a, 0);
    for (int twice = 0; twice < 2; twice++)
        ck_assert_int_eq(OUTCOME(wsn_store_bury(r->store, a, first, "refused", DONE), NULL), 0);
    rig_expect_waiting(r, a, "2 3");

    rig_expect_feed(r, NULL);
    g_autoptr(wsn_message) message = rig_message(NULL, "4");
    wsn_posting posting = { 0, message, &b, 1, &(wsn_casualty){ a, "filter" }, 1, true };
    ck_assert_int_eq(OUTCOME(wsn_store_append(r->store, &posting, 1, DONE), NULL), 0);
    ck_assert_int_eq(OUTCOME(wsn_store_bury_copy(r->store, a, message, "lost", DONE), NULL), 0);
    rig_expect_feed(r, "posted 4 to 1");

    rig_remove(r, a, true);
    rig_remove(r, b, false);
    rig_keep_no_history(r);
    rig_tidy(r);
    rig_expect_dead(r, (wsn_dead_selection){ 0 }, "1:refused 4:filter 4:lost 2:ended 3:ended");
}
END_TEST

START_TEST(a_burial_comes_before_a_later_advance)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_publish_many(r, 1, 3, 0, KEYS(queue));
    wsn_position first = rig_position(r, queue, 0), second = rig_position(r, queue, 1);
    wsn_store_bury(r->store, queue, first, "refused", WSN_IGNORE);
    wsn_store_advance(r->store, queue, second);
    rig_expect_waiting(r, queue, "3");
    rig_expect_dead(r, (wsn_dead_selection){ 0 }, "1:refused");
}
END_TEST

START_TEST(topics_have_current_messages)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    rig_keep_no_history(r);
    rig_expect_current(r, "a", NULL);
    rig_publish(r, "a", "1", NULL);
    rig_publish(r, "b", "2", NULL);
    rig_tidy(r);
    rig_expect_current(r, "a", "1");
    rig_publish(r, "a", "3", NULL);
    g_autoptr(wsn_message) copy = rig_message("a", "copy");
    wsn_store_append(r->store, &(wsn_posting){ .message = copy }, 1, WSN_IGNORE);
    rig_expect_current(r, "a", "3");

    wsn_store_forget_topic(r->store, "a", 1);
    rig_expect_current(r, "a", "3");
    wsn_store_forget_topic(r->store, "a", INT64_MAX);
    rig_expect_current(r, "a", NULL);
    rig_expect_current(r, "b", "2");
}
END_TEST

START_TEST(repeats_from_other_brokers_are_dropped)
{
    static const struct {
        int64_t after_ms;
        const char *feed;
    } arrivals[] = { { 0, "posted m to 0" }, { 59000, "" }, { 61000, "posted m to 0" } };
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_message fields = { .origin = wsn_id_random(), .payload = "m", .payload_bytes = 1 };
    int64_t start_ms = wsn_wall_ms();
    for (size_t i = 0; i < G_N_ELEMENTS(arrivals); i++) {
        fields.time_ms = start_ms + arrivals[i].after_ms;
        g_autoptr(wsn_message) message = wsn_message_new(&fields);
        ck_assert_int_eq(rig_try_post(r, message, NULL), 0);
        rig_expect_feed(r, arrivals[i].feed);
    }
}
END_TEST

START_TEST(a_restart_keeps_everything)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_id id = *wsn_store_id(r->store);
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_remove(r, rig_add_queue(r, "gone", "host"), false);
    rig_publish(r, "old", "1", KEYS(queue));
    rig_publish(r, "new", "2", KEYS(queue));
    rig_tidy(r);
    rig_publish(r, "new", "3", KEYS(queue));
    wsn_store_advance(r->store, queue, rig_position(r, queue, 0));
    wsn_store_set_health(r->store, queue, 77, "down");
    wsn_queue_state before = rig_describe(r, queue);

    rig_reopen(r);
    rig_expect_feed(r, "written q v1 {}; topic old; topic new; claimed 2");
    ck_assert(wsn_id_equal(&id, wsn_store_id(r->store)));
    g_autoptr(GArray) states = NULL;
    ck_assert_int_eq(OUTCOME(wsn_store_describe(r->store, &queue, 1, DONE), &states), 0);
    const wsn_queue_state *after = &g_array_index(states, wsn_queue_state, 0);
    ck_assert_mem_eq(after, &before, offsetof(wsn_queue_state, last_error));
    ck_assert_int_eq(after->failing_since_ms, 77);
    ck_assert_str_eq(after->last_error, "down");
    rig_publish(r, NULL, "4", KEYS(queue));
    rig_expect_waiting(r, queue, "2 3 4");
    rig_expect_current(r, "new", "3");
}
END_TEST

START_TEST(positions_are_never_used_again)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    rig_keep_no_history(r);
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_publish_many(r, 0, 10, 0, KEYS(queue));
    wsn_position last = rig_position(r, queue, 9);
    wsn_store_advance(r->store, queue, last);
    rig_tidy(r);
    rig_reopen(r);
    rig_publish(r, NULL, "m", KEYS(queue));
    ck_assert_int_gt(rig_position(r, queue, 0), last);
}
END_TEST

static void publish_another(void *context, const wsn_error *err G_GNUC_UNUSED,
                            void *result G_GNUC_UNUSED)
{
    rig *r = context;
    g_autoptr(wsn_message) message = rig_message(NULL, "second");
    wsn_posting posting = { 0, message, KEYS(rig_key(r, "q")), 1, NULL, 0, true };
    wsn_store_append(r->store, &posting, 1, WSN_IGNORE);
}

START_TEST(closing_completes_what_was_started)
{
    g_autoptr(rig) r = rig_open(rig_new(_i));
    wsn_key queue = rig_add_queue(r, "q", "host");
    g_autoptr(wsn_message) message = rig_message(NULL, "first");
    wsn_store_append(r->store, &(wsn_posting){ 0, message, &queue, 1, NULL, 0, true }, 1,
                     (wsn_done){ NULL, publish_another, r });
    rig_reopen(r);
    rig_expect_waiting(r, queue, "first second");
}
END_TEST

Suite *test_suite(void)
{
    rig_prepare();
    Suite *suite = suite_create("store contract");
    TCase *tc = test_case(suite, "contract");
    rig_add_test(tc, records_are_versioned, RIG_MEMORY);
    rig_add_test(tc, any_text_is_kept, RIG_MEMORY);
    rig_add_test(tc, messages_keep_every_field, RIG_MEMORY);
    rig_add_test(tc, each_queue_gets_its_own, RIG_MEMORY);
    rig_add_test(tc, pages_keep_their_limits, RIG_MEMORY);
    rig_add_test(tc, taking_moves_the_cursor, RIG_MEMORY);
    rig_add_test(tc, forwarding_happens_once, RIG_MEMORY);
    rig_add_test(tc, messages_are_buried, RIG_MEMORY);
    rig_add_test(tc, a_burial_comes_before_a_later_advance, RIG_MEMORY);
    rig_add_test(tc, topics_have_current_messages, RIG_MEMORY);
    rig_add_test(tc, repeats_from_other_brokers_are_dropped, RIG_MEMORY);
    rig_add_test(tc, a_restart_keeps_everything, RIG_SQLITE);
    rig_add_test(tc, positions_are_never_used_again, RIG_SQLITE);
    rig_add_test(tc, closing_completes_what_was_started, RIG_SQLITE);
    return suite;
}
