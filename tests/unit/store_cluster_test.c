/* Several nodes on one PostgreSQL store. */
#include <semaphore.h>

#include "base/thread.h"
#include "store/postgresql_shares.h"
#include "unit/store_rig.h"

static rig *join(const rig *first, const char *name)
{
    return rig_open(rig_new_node(first, name));
}

static void add_queues(rig *r, int count, int hosts)
{
    for (int i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("q%d", i);
        g_autofree char *host = g_strdup_printf("host%d", i % hosts);
        rig_add_queue(r, name, host);
    }
}

static void set_mode(rig *r, const char *node, wsn_node_mode mode)
{
    wsn_error err;
    ASSERT_OK(wsn_cluster_set_mode(r->store, node, mode, &err));
}

static void *open_rig(void *r)
{
    return rig_open(r);
}

START_TEST(nodes_start_together)
{
    rig *nodes[4] = { rig_new(RIG_POSTGRESQL) };
    pthread_t threads[G_N_ELEMENTS(nodes)];
    for (size_t i = 1; i < G_N_ELEMENTS(nodes); i++)
        nodes[i] = rig_new_node(nodes[0], "other");
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        threads[i] = wsn_thread_start("node", open_rig, nodes[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        pthread_join(threads[i], NULL);
        ck_assert(wsn_id_equal(wsn_store_id(nodes[i]->store), wsn_store_id(nodes[0]->store)));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        rig_free(nodes[i]);
}
END_TEST

START_TEST(each_node_hears_of_the_others)
{
    g_autoptr(rig) a = rig_open(rig_new(RIG_POSTGRESQL)), b = join(a, "b");
    wsn_key queue = rig_add_queue(a, "q", "node:");
    rig_catch_up(b);
    rig_expect_feed(b, "written q v1 {}");
    rig_expect_feed(a, NULL);

    rig_publish(b, "t", "m", KEYS(queue));
    AWAIT(rig_feed_has(a, "posted m to 1"));
    rig_expect_current(a, "t", "m");
    wsn_record same = { .kind = "queue", .name = "q" };
    ck_assert_int_eq(OUTCOME(wsn_store_write(b->store, &same, DONE), NULL), WSN_CONFLICT);
    rig_remove(b, queue, true);
    rig_catch_up(a);
    rig_expect_feed(a, "posted m to 1; removed queue (ended)");
}
END_TEST

static void *publish_singly(void *r)
{
    for (int i = 0; i < 200; i++)
        rig_publish(r, NULL, ((rig *)r)->options.node_name, KEYS(rig_key(r, "q")));
    return NULL;
}

START_TEST(a_reader_skips_nothing_of_writers_that_race)
{
    g_autoptr(rig) a = rig_open(rig_new(RIG_POSTGRESQL));
    wsn_key queue = rig_add_queue(a, "q", "node:");
    g_autoptr(rig) b = join(a, "b"), c = join(a, "c");
    pthread_t threads[] = { wsn_thread_start("b", publish_singly, b),
                            wsn_thread_start("c", publish_singly, c) };
    for (size_t seen = 0; seen < 400; g_usleep(2000)) {
        g_autoptr(wsn_page) page = rig_read(a, queue, 0, EVERYTHING);
        seen += page->count;
        if (page->count > 0)
            wsn_store_advance(a->store, queue, page->entries[page->count - 1].position);
    }
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    rig_expect_waiting(a, queue, "");
}
END_TEST

START_TEST(shares_follow_the_nodes)
{
    wsn_error err;
    g_autoptr(rig) a = rig_open(rig_new(RIG_POSTGRESQL));
    add_queues(a, 24, 6);
    g_autoptr(rig) b = join(a, "b");
    AWAIT(rig_count_claims(a) == 12 && rig_count_claims(b) == 12);
    g_autoptr(rig) c = join(a, "c");
    AWAIT(rig_count_claims(a) == 8 && rig_count_claims(b) == 8 && rig_count_claims(c) == 8);
    g_autoptr(GArray) nodes = NULL;
    ASSERT_OK(wsn_cluster_list(b->store, &nodes, &err));
    ck_assert_uint_eq(nodes->len, 3);
    for (size_t i = 0; i < nodes->len; i++) {
        const wsn_node *node = &g_array_index(nodes, wsn_node, i);
        ck_assert(node->queues == 8 && node->partitions == 2);
        ck_assert(node->is_self == g_str_equal(node->name, "b"));
    }
    int64_t moved;
    ASSERT_OK(wsn_cluster_rebalance(a->store, &moved, &err));
    ck_assert_int_eq(moved, 0);

    set_mode(a, "b", WSN_NODE_SUSPENDED);
    AWAIT(rig_count_claims(b) == 0);
    set_mode(c, NULL, WSN_NODE_DRAINING);
    AWAIT(rig_count_claims(a) == 16 && rig_count_claims(c) == 0);
    ck_assert(wsn_cluster_set_mode(a->store, NULL, WSN_NODE_DRAINING, &err) == WSN_INVALID);
    ck_assert(wsn_cluster_set_mode(a->store, "z", WSN_NODE_ACTIVE, &err) == WSN_INVALID);
    set_mode(a, "b", WSN_NODE_ACTIVE);
    rig_close(a);
    AWAIT(rig_count_claims(b) == 24);
}
END_TEST

START_TEST(a_queue_changes_hands_with_its_cursor)
{
    g_autoptr(rig) a = rig_open(rig_new(RIG_POSTGRESQL));
    a->keeps_recalled = true;
    wsn_key queue = rig_add_queue(a, "q", "host");
    rig_publish_many(a, 1, 3, 0, KEYS(queue));
    g_autoptr(rig) b = join(a, "b");
    set_mode(b, "first", WSN_NODE_DRAINING);
    AWAIT(rig_feed_has(a, "recalled"));
    rig_tidy(a);
    rig_tidy(b);
    ck_assert(!rig_has_claim(b, queue));

    wsn_store_advance(a->store, queue, rig_position(a, queue, 0));
    wsn_store_release(a->store, queue);
    AWAIT(rig_feed_has(b, "claimed 2"));
    wsn_position next = rig_position(a, queue, 0);
    wsn_store_advance(a->store, queue, next);
    ck_assert_int_eq(OUTCOME(wsn_store_bury(a->store, queue, next, "", DONE), NULL), WSN_CONFLICT);
    rig_close(a);
    rig_expect_waiting(b, queue, "2 3");
}
END_TEST

START_TEST(a_pinned_queue_waits_for_its_node)
{
    g_autoptr(rig) a = rig_open(rig_new(RIG_POSTGRESQL)), b = join(a, "b");
    wsn_key queue = rig_add_queue(a, "q", "node:");
    rig_close(a);
    wsn_record changed = { queue, 1, "queue", "q", "{}", "node:", "q", false };
    ck_assert_int_eq(OUTCOME(wsn_store_write(b->store, &changed, DONE), NULL), 0);
    rig_tidy(b);
    rig_open(a);
    AWAIT(rig_has_claim(a, queue));
    ck_assert(!rig_feed_has(b, "claimed"));
}
END_TEST

typedef struct {
    rig *node;
    sem_t frozen, thawed;
} freezer;

static wsn_status stall(wsn_store *store, void *context, wsn_error *err G_GNUC_UNUSED)
{
    freezer *f = context;

    /* Not even the server's time-out ends this transaction. */
    SQL_QUERY(store->db, "SET LOCAL idle_in_transaction_session_timeout = 0");
    sem_post(&f->frozen);
    sem_wait(&f->thawed);
    return WSN_OK;
}

static void *freeze(void *context)
{
    freezer *f = context;
    wsn_store_call(f->node->store, true, stall, f, NULL);
    return NULL;
}

START_TEST(a_node_that_freezes_with_the_lock_is_fenced)
{
    g_autoptr(rig) a = rig_open(rig_new(RIG_POSTGRESQL));
    wsn_key queue = rig_add_queue(a, "q", "host"), gone = rig_add_queue(a, "gone", "host");
    rig_publish_many(a, 1, 2, 0, KEYS(queue));
    wsn_position first = rig_position(a, queue, 0);
    g_autoptr(rig) b = join(a, "b");
    freezer f = { .node = a };
    sem_init(&f.frozen, 0, 0);
    sem_init(&f.thawed, 0, 0);
    pthread_t thread = wsn_thread_start("freezer", freeze, &f);
    sem_wait(&f.frozen);

    AWAIT(rig_has_claim(b, queue));
    ck_assert(!wsn_store_holds_claims(a->store));
    rig_remove(b, gone, false);
    rig_publish(b, NULL, "3", KEYS(queue));
    wsn_store_advance(a->store, queue, first);
    sem_post(&f.thawed);
    pthread_join(thread, NULL);

    AWAIT(wsn_store_check(a->store, NULL) == WSN_OK);
    ck_assert(rig_feed_has(a, "recalled") && rig_feed_has(a, "removed queue (ended)"));
    rig_tidy(a);
    rig_expect_waiting(a, queue, "1 2 3");
    rig_expect_waiting(b, queue, "1 2 3");
}
END_TEST

static void query(const char *sql)
{
    g_free(test_postgresql_query(rig_server(), sql));
}

static bool cut_waiting_commit(void)
{
    g_autofree char *ended =
        test_postgresql_query(rig_server(), "SELECT pg_terminate_backend(pid) FROM "
                                            "pg_stat_activity WHERE wait_event = 'SyncRep'");
    return *ended;
}

/* Commits that touch these tables wait for a replica that never comes, and are cut off there. */
START_TEST(a_commit_in_doubt_loses_nothing)
{
    query("ALTER SYSTEM SET synchronous_commit = local");
    query("SELECT pg_reload_conf()");
    query("ALTER SYSTEM SET synchronous_standby_names = 'absent'");
    query("SELECT pg_reload_conf()");
    g_autoptr(rig) r = rig_open(rig_new(RIG_POSTGRESQL));
    wsn_key queue = rig_add_queue(r, "q", "pull");
    g_free(rig_query(r, "CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS "
                        "'BEGIN SET LOCAL synchronous_commit = on; RETURN NULL; END';"
                        "CREATE TRIGGER hang AFTER INSERT ON messages EXECUTE FUNCTION hang();"
                        "CREATE TRIGGER hang AFTER UPDATE OF read_ms ON queues "
                        "EXECUTE FUNCTION hang()"));

    wsn_waiter waiter;
    g_autoptr(wsn_message) message = rig_message(NULL, "m");
    wsn_store_append(r->store, &(wsn_posting){ 0, message, &queue, 1, NULL, 0, true }, 1, DONE);
    AWAIT(cut_waiting_commit());
    ck_assert_int_eq(rig_outcome(&waiter, NULL), WSN_STORE_UNAVAILABLE);
    AWAIT(wsn_store_check(r->store, NULL) == WSN_OK);
    ck_assert(rig_feed_has(r, "posted m to 1") && rig_log_has(r, "may or may not be stored"));

    g_autoptr(wsn_page) page = NULL;
    wsn_store_take(r->store, queue, 0, EVERYTHING, true, DONE);
    AWAIT(cut_waiting_commit());
    ck_assert_int_eq(rig_outcome(&waiter, &page), 0);
    rig_expect_page(page, "m");
}
END_TEST

START_TEST(a_database_that_lost_commits_is_noticed)
{
    g_autoptr(rig) r = rig_open(rig_new(RIG_POSTGRESQL));
    wsn_key queue = rig_add_queue(r, "q", "host");
    rig_publish_many(r, 1, 3, 0, KEYS(queue));
    wsn_position last = rig_position(r, queue, 2);
    g_free(rig_query(r, "UPDATE state SET head = head - 3, swept = 0, expired = 0; "
                        "DELETE FROM messages; DELETE FROM backlog; DELETE FROM holds; "
                        "UPDATE queues SET first_chunk = 0, last_chunk = 0"));
    AWAIT(rig_log_has(r, "only a synchronous replica") && rig_log_has(r, "store works again"));
    rig_publish(r, NULL, "4", KEYS(queue));
    ck_assert_int_gt(rig_position(r, queue, 0), last);
    rig_expect_waiting(r, queue, "4");
}
END_TEST

/* A partition is a word, and a letter is a queue: A to D on those nodes, x on none. */
static const struct {
    const char *before;
    size_t node_count;
    const char *loads;
    int moved;
} balances[] = {
    { "AAAA AAAA AAAA", 3, "4 4 4", 8 },
    { "AAAAAAAAAAAA", 3, "4 4 4", 8 },
    { "AAA", 2, "3 0", 0 },
    { "AAAAAA BBBBBB xxxxxx", 2, "9 9", 6 },
    { "AAAAAAAA BBBBBBBB CCCCCCCC", 4, "6 6 6 6", 6 },
    { "AAAAAAAAAA A A B", 2, "7 6", 5 },
    { "A A B B", 3, "1 2 1", 1 },
    { "AAA BB", 2, "3 2", 0 },
};

START_TEST(balancing_moves_little)
{
    static const int64_t NODES[] = { 'A', 'B', 'C', 'D' };
    const char *before = balances[_i].before;
    wsn_placement queues[32];
    size_t count = 0;
    for (int64_t at = 0, partition = 0; before[at]; at++) {
        if (before[at] == ' ')
            partition++;
        else
            queues[count++] = (wsn_placement){ partition, before[at], at };
    }
    wsn_balance(queues, count, NODES, balances[_i].node_count);

    int loads[G_N_ELEMENTS(NODES)] = { 0 }, moved = 0;
    for (size_t i = 0; i < count; i++) {
        loads[queues[i].heir - 'A']++;
        moved += queues[i].heir != before[queues[i].key];
    }
    g_autoptr(GString) got = g_string_new(NULL);
    for (size_t i = 0; i < balances[_i].node_count; i++)
        g_string_append_printf(got, i ? " %d" : "%d", loads[i]);
    ck_assert_str_eq(got->str, balances[_i].loads);
    ck_assert_int_eq(moved, balances[_i].moved);
}
END_TEST

Suite *test_suite(void)
{
    rig_prepare();
    Suite *suite = suite_create("store cluster");
    TCase *tc = test_case(suite, "cluster");
    tcase_add_test(tc, nodes_start_together);
    tcase_add_test(tc, each_node_hears_of_the_others);
    tcase_add_test(tc, a_reader_skips_nothing_of_writers_that_race);
    tcase_add_test(tc, shares_follow_the_nodes);
    tcase_add_test(tc, a_queue_changes_hands_with_its_cursor);
    tcase_add_test(tc, a_pinned_queue_waits_for_its_node);
    tcase_add_test(tc, a_node_that_freezes_with_the_lock_is_fenced);
    tcase_add_test(tc, a_commit_in_doubt_loses_nothing);
    tcase_add_test(tc, a_database_that_lost_commits_is_noticed);
    ADD_TABLE_TEST(tc, balancing_moves_little, balances);
    return suite;
}
