#include "unit/store_rig.h"

#include "base/clock.h"
#include "store/core.h"

static test_postgresql *postgresql;

void rig_prepare(void)
{
#ifdef WSN_WITH_POSTGRESQL
    postgresql = test_postgresql_start(false);
#else
    test_skip("the PostgreSQL store", "it is not built in");
#endif
}

test_postgresql *rig_server(void)
{
    return postgresql;
}

char *rig_query(const rig *r, const char *sql)
{
    g_autofree char *script =
        g_strdup_printf("SET search_path = \"wsnd_%s\"; %s", r->options.realm, sql);
    return test_postgresql_query(postgresql, script);
}

void rig_add_test(TCase *tc, const TTest *test, rig_kind first)
{
    int end = postgresql ? RIG_KINDS : RIG_POSTGRESQL;
    if ((int)first < end)
        tcase_add_loop_test(tc, test, (int)first, end);
}

static G_GNUC_PRINTF(2, 3) void note(rig *r, const char *format, ...)
{
    WSN_LOCK(&r->lock);
    va_list arguments;
    va_start(arguments, format);
    g_string_append(r->feed, r->feed->len ? "; " : "");
    g_string_append_vprintf(r->feed, format, arguments);
    va_end(arguments);
}

static void on_written(void *context, const wsn_record *record, bool is_news)
{
    rig *r = context;
    note(r, "written %s v%d %s%s", record->name, (int)record->version, record->body,
         is_news ? " news" : "");
    WSN_LOCK(&r->lock);
    g_hash_table_insert(r->keys, g_strdup(record->name), GSIZE_TO_POINTER(record->key));
}

static void drop_claim(rig *r, wsn_key queue)
{
    WSN_LOCK(&r->lock);
    g_hash_table_remove(r->claims, GSIZE_TO_POINTER(queue));
}

static void on_removed(void *context, wsn_key key, const char *kind, const char *why, bool is_news)
{
    note(context, "removed %s (%s)%s", kind, why, is_news ? " news" : "");
    drop_claim(context, key);
}

static void on_posted(void *context, const wsn_posting *postings, size_t count)
{
    for (size_t i = 0; i < count && !((rig *)context)->is_quiet; i++)
        note(context, "posted %.20s to %zu", postings[i].message->payload,
             postings[i].recipient_count);
}

static void on_topic(void *context, const wsn_message *message)
{
    note(context, "topic %s", message->topic);
}

static void on_claimed(void *context, const wsn_queue_state *state)
{
    rig *r = context;
    note(r, "claimed %d", (int)state->count);
    WSN_LOCK(&r->lock);
    if (!g_hash_table_insert(r->claims, GSIZE_TO_POINTER(state->queue),
                             g_memdup2(state, sizeof *state)))
        g_error("a queue was claimed twice");
}

static void on_recalled(void *context, wsn_key queue)
{
    rig *r = context;
    drop_claim(r, queue);
    note(r, "recalled");
    if (!r->keeps_recalled)
        wsn_store_release(r->store, queue);
}

static void on_log(void *context, const wsn_log_entry *entry)
{
    rig *r = context;
    WSN_LOCK(&r->lock);
    g_string_append_printf(r->log, "%s\n", entry->text);
}

static rig *rig_at(const char *location, char *folder, char *realm)
{
    rig *r = g_new0(rig, 1);
    r->options = (wsn_store_options){
        .location = location,
        .data_folder = folder,
        .realm = realm,
        .node_name = "first",
        .limits = { .history_max_age_ms = 3600000,
                    .history_max_bytes = 256 << 20,
                    .dead_letter_max_age_ms = 3600000,
                    .duplicate_window_ms = 60000 },
        .log = { .write = on_log, .context = r, .level = WSN_LOG_INFO },
    };
    pthread_mutex_init(&r->lock, NULL);
    r->feed = g_string_new(NULL);
    r->log = g_string_new(NULL);
    r->keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    r->claims = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return r;
}

rig *rig_new(rig_kind kind)
{
    const char *locations[] = { "memory", "sqlite", postgresql ? postgresql->uri : NULL };
    char *folder = test_folder();
    return rig_at(locations[kind], folder, g_path_get_basename(folder));
}

rig *rig_new_node(const rig *first, const char *name)
{
    rig *r = rig_at(first->options.location, g_strdup(first->options.data_folder),
                    g_strdup(first->options.realm));
    r->options.node_name = name;
    return r;
}

rig *rig_open(rig *r)
{
    static const wsn_store_feed FEED = { on_written, on_removed, on_posted,
                                         on_topic,   on_claimed, on_recalled };
    wsn_error err;
    g_string_truncate(r->feed, 0);
    g_hash_table_remove_all(r->claims);
    ASSERT_OK(wsn_store_open(&r->options, &r->store, &err));
    ASSERT_OK(wsn_store_start(r->store, &FEED, r, &err));
    return r;
}

void rig_close(rig *r)
{
    wsn_store_close(r->store);
    r->store = NULL;
}

void rig_reopen(rig *r)
{
    rig_close(r);
    rig_open(r);
}

void rig_free(rig *r)
{
    rig_close(r);
    g_free((void *)r->options.data_folder);
    g_free((void *)r->options.realm);
    g_string_free(r->feed, TRUE);
    g_string_free(r->log, TRUE);
    g_hash_table_unref(r->keys);
    g_hash_table_unref(r->claims);
    g_free(r);
}

void rig_expect_feed(rig *r, const char *expected)
{
    WSN_LOCK(&r->lock);
    if (expected)
        ck_assert_str_eq(r->feed->str, expected);
    g_string_truncate(r->feed, 0);
}

bool rig_feed_has(rig *r, const char *text)
{
    WSN_LOCK(&r->lock);
    return strstr(r->feed->str, text);
}

bool rig_log_has(rig *r, const char *text)
{
    WSN_LOCK(&r->lock);
    return strstr(r->log->str, text);
}

bool rig_has_claim(rig *r, wsn_key queue)
{
    WSN_LOCK(&r->lock);
    return g_hash_table_contains(r->claims, GSIZE_TO_POINTER(queue));
}

size_t rig_count_claims(rig *r)
{
    WSN_LOCK(&r->lock);
    return g_hash_table_size(r->claims);
}

wsn_key rig_key(rig *r, const char *name)
{
    WSN_LOCK(&r->lock);
    return (wsn_key)GPOINTER_TO_SIZE(g_hash_table_lookup(r->keys, name));
}

int rig_outcome(wsn_waiter *waiter, void *result)
{
    wsn_error err;
    return wsn_wait(waiter, result, &err) == WSN_OK ? 0 : (int)err.reason;
}

wsn_key rig_add_queue(rig *r, const char *name, const char *partition)
{
    wsn_record record = {
        .kind = "queue", .name = name, .body = "{}", .partition = partition, .label = name
    };
    ck_assert_int_eq(OUTCOME(wsn_store_write(r->store, &record, DONE), NULL), 0);
    return rig_key(r, name);
}

void rig_remove(rig *r, wsn_key key, bool bury)
{
    ck_assert_int_eq(OUTCOME(wsn_store_remove(r->store, key, 1, "ended", bury, DONE), NULL), 0);
}

wsn_message *rig_message(const char *topic, const char *payload)
{
    return wsn_message_new(&(wsn_message){ .id = wsn_id_random(),
                                           .time_ms = wsn_wall_ms(),
                                           .topic = topic,
                                           .payload = payload,
                                           .payload_bytes = strlen(payload) });
}

static wsn_posting publication(const wsn_message *message, const wsn_key *recipients)
{
    wsn_posting posting = { .message = (wsn_message *)message,
                            .recipients = recipients,
                            .is_publication = true };
    while (recipients && recipients[posting.recipient_count])
        posting.recipient_count++;
    return posting;
}

int rig_try_post(rig *r, const wsn_message *message, const wsn_key *recipients)
{
    wsn_posting posting = publication(message, recipients);
    return OUTCOME(wsn_store_append(r->store, &posting, 1, DONE), NULL);
}

void rig_publish(rig *r, const char *topic, const char *payload, const wsn_key *recipients)
{
    g_autoptr(wsn_message) message = rig_message(topic, payload);
    ck_assert_int_eq(rig_try_post(r, message, recipients), 0);
}

void rig_publish_many(rig *r, int first, int count, size_t bytes, const wsn_key *recipients)
{
    wsn_posting postings[200];
    for (int done = 0; done < count;) {
        size_t batch = MIN((size_t)(count - done), G_N_ELEMENTS(postings));
        for (size_t i = 0; i < batch; i++) {
            g_autofree char *payload = g_strdup_printf("%-*d", (int)bytes, first + done++);
            postings[i] = publication(rig_message(NULL, payload), recipients);
        }
        ck_assert_int_eq(OUTCOME(wsn_store_append(r->store, postings, batch, DONE), NULL), 0);
        for (size_t i = 0; i < batch; i++)
            wsn_message_unref(postings[i].message);
    }
}

wsn_page *rig_read(rig *r, wsn_key queue, wsn_position after, wsn_page_limit limit)
{
    wsn_page *page = NULL;
    ck_assert_int_eq(OUTCOME(wsn_store_read(r->store, queue, after, limit, DONE), &page), 0);
    return page;
}

wsn_position rig_position(rig *r, wsn_key queue, size_t index)
{
    g_autoptr(wsn_page) page = rig_read(r, queue, 0, (wsn_page_limit){ index + 1, SIZE_MAX });
    ck_assert_uint_eq(page->count, index + 1);
    return page->entries[index].position;
}

wsn_queue_state rig_describe(rig *r, wsn_key queue)
{
    g_autoptr(GArray) states = NULL;
    ck_assert_int_eq(OUTCOME(wsn_store_describe(r->store, &queue, 1, DONE), &states), 0);
    wsn_queue_state state = g_array_index(states, wsn_queue_state, 0);
    state.last_error = NULL;
    return state;
}

void rig_catch_up(rig *r)
{
    ck_assert_int_eq(OUTCOME(wsn_store_catch_up(r->store, DONE), NULL), 0);
}

static wsn_status count_rows(wsn_store *store, void *rows, wsn_error *err G_GNUC_UNUSED)
{
    if (SQL_ROW(store->db,
                "SELECT (SELECT count(*) FROM messages) + (SELECT count(*) FROM backlog) + "
                "(SELECT count(*) FROM holds) + (SELECT count(*) FROM dead)"))
        *(int64_t *)rows = wsn_db_number(store->db, 0);
    return WSN_OK;
}

int64_t rig_count_rows(rig *r)
{
    wsn_error err;
    int64_t rows = -1;
    ASSERT_OK(wsn_store_call(r->store, false, count_rows, &rows, &err));
    return rows;
}

void rig_tidy(rig *r)
{
    wsn_error err;
    ASSERT_OK(wsn_archive_tidy(r->store, &err));
}

void rig_keep_no_history(rig *r)
{
    r->options.limits.history_max_bytes = 0;
    wsn_store_set_limits(r->store, &r->options.limits);
}

int64_t rig_count_dead(rig *r, wsn_key queue)
{
    wsn_error err;
    wsn_dead_tally tally;
    ASSERT_OK(
        wsn_archive_count_dead(r->store, &(wsn_dead_selection){ .queue = queue }, &tally, &err));
    return tally.count;
}

void rig_expect_page(const wsn_page *page, const char *expected)
{
    g_autoptr(GString) got = g_string_new(NULL);
    for (size_t i = 0; i < page->count; i++)
        g_string_append_printf(got, i ? " %s" : "%s", page->entries[i].message->payload);
    ck_assert_str_eq(got->str, expected);
}

void rig_expect_waiting(rig *r, wsn_key queue, const char *expected)
{
    g_autoptr(wsn_page) page = rig_read(r, queue, 0, EVERYTHING);
    rig_expect_page(page, expected);
    ck_assert(page->is_last);
    ck_assert_int_eq(rig_describe(r, queue).count, (int64_t)page->count);
}

void rig_expect_current(rig *r, const char *topic, const char *expected)
{
    g_autoptr(wsn_message) message = NULL;
    ck_assert_int_eq(OUTCOME(wsn_store_get_current(r->store, topic, DONE), &message), 0);
    ck_assert_pstr_eq(message ? message->payload : NULL, expected);
}

void rig_expect_dead(rig *r, wsn_dead_selection selection, const char *expected)
{
    wsn_error err;
    g_autoptr(GArray) letters = NULL;
    ASSERT_OK(wsn_archive_list_dead(r->store, &selection, EVERYTHING, &letters, &err));
    g_autoptr(GString) got = g_string_new(NULL);
    for (size_t i = 0; i < letters->len; i++) {
        const wsn_dead_letter *letter = &g_array_index(letters, wsn_dead_letter, i);
        g_string_append_printf(got, "%s%s:%s", i ? " " : "", letter->message->payload,
                               letter->reason);
    }
    ck_assert_str_eq(got->str, expected);
}
