/* Random operations, held against lists in memory. With PostgreSQL, two nodes take turns. */
#include "unit/store_rig.h"

enum {
    QUEUES = 4,
    STEPS = 250,
    PAYLOAD_BYTES = 8,
};

typedef struct {
    GRand *random;
    rig *nodes[2];
    size_t node_count;
    wsn_key keys[QUEUES];
    GArray *waiting[QUEUES]; /* the messages' numbers */
    int published, made;
    int64_t dead;
} world;

static int pick(world *w, int below)
{
    return g_rand_int_range(w->random, 0, below);
}

static rig *any_node(world *w)
{
    return w->nodes[pick(w, (int)w->node_count)];
}

/* Pinned to the first node, so that it is the one that may advance them. */
static void make_queue(world *w, int q)
{
    g_autofree char *name = g_strdup_printf("q%d", w->made++);
    w->keys[q] = rig_add_queue(w->nodes[0], name, "node:");
    g_array_set_size(w->waiting[q], 0);
}

static void publish(world *w, int q)
{
    int count = 1 + pick(w, pick(w, 4) ? 5 : 600);
    wsn_key recipients[QUEUES + 1] = { 0 };
    for (int i = 0, chosen = 0; i < QUEUES; i++) {
        if (i != q && pick(w, 2))
            continue;
        recipients[chosen++] = w->keys[i];
        for (int number = w->published; number < w->published + count; number++)
            g_array_append_val(w->waiting[i], number);
    }
    rig_publish_many(any_node(w), w->published, count, PAYLOAD_BYTES, recipients);
    w->published += count;
}

static void check_page(world *w, int q, const wsn_page *page, size_t limit)
{
    ck_assert_uint_eq(page->count, MIN(limit, w->waiting[q]->len));
    ck_assert(page->is_last == (page->count == w->waiting[q]->len));
    for (size_t i = 0; i < page->count; i++) {
        if (g_ascii_strtoll(page->entries[i].message->payload, NULL, 10) !=
            g_array_index(w->waiting[q], int, i))
            ck_abort_msg("entry %zu is %s", i, page->entries[i].message->payload);
    }
}

/* An advance is sure to be seen by other nodes only once it is saved. */
static void advance(world *w, int q)
{
    wsn_page_limit limit = { 1 + (size_t)pick(w, 400), SIZE_MAX };
    g_autoptr(wsn_page) page = rig_read(w->nodes[0], w->keys[q], 0, limit);
    check_page(w, q, page, limit.count);
    if (page->count == 0)
        return;
    wsn_position last = page->entries[page->count - 1].position;
    wsn_store_advance(w->nodes[0]->store, w->keys[q], last);
    g_array_remove_range(w->waiting[q], 0, (guint)page->count);
    AWAIT(rig_describe(w->nodes[w->node_count - 1], w->keys[q]).cursor == last);
}

static void take(world *w, int q)
{
    wsn_page_limit limit = { (size_t)pick(w, 400), SIZE_MAX };
    g_autoptr(wsn_page) page = NULL;
    wsn_store *store = any_node(w)->store;
    ck_assert_int_eq(OUTCOME(wsn_store_take(store, w->keys[q], 0, limit, true, DONE), &page), 0);
    check_page(w, q, page, limit.count);
    g_array_remove_range(w->waiting[q], 0, (guint)page->count);
}

static void bury(world *w, int q)
{
    rig *r = w->nodes[0];
    if (w->waiting[q]->len == 0)
        return;
    wsn_position first = rig_position(r, w->keys[q], 0);
    ck_assert_int_eq(OUTCOME(wsn_store_bury(r->store, w->keys[q], first, "no", DONE), NULL), 0);
    g_array_remove_index(w->waiting[q], 0);
    w->dead++;
}

static void replace(world *w, int q)
{
    bool buries = pick(w, 2);
    rig_remove(any_node(w), w->keys[q], buries);
    w->dead += buries ? w->waiting[q]->len : 0;
    make_queue(w, q);
}

static void tidy(world *w, int q G_GNUC_UNUSED)
{
    rig_tidy(any_node(w));
    ck_assert_int_eq(rig_count_dead(any_node(w), 0), w->dead);
}

static void restart(world *w, int q G_GNUC_UNUSED)
{
    rig *r = any_node(w);
    if (!g_str_equal(r->options.location, "memory"))
        rig_reopen(r);
    AWAIT(rig_count_claims(w->nodes[0]) == QUEUES);
}

static void (*const ACTIONS[])(world *w, int q) = {
    publish, publish, publish, publish, publish, publish, advance, advance,
    take,    take,    bury,    replace, tidy,    tidy,    restart,
};

static void expect_nothing_left(world *w)
{
    wsn_error err;
    rig *r = any_node(w);
    int64_t purged;
    for (int q = 0; q < QUEUES; q++)
        rig_remove(r, w->keys[q], false);
    rig_tidy(r);
    ASSERT_OK(wsn_archive_purge_dead(r->store, &(wsn_dead_selection){ 0 }, WSN_NO_PROGRESS, &purged,
                                     &err));
    ck_assert_int_eq(purged, w->dead);
    ck_assert_int_eq(rig_count_rows(r), 0);
}

START_TEST(queues_match_their_lists)
{
    world w = { .random = g_rand_new_with_seed(7 + (guint32)_i),
                .nodes = { rig_new(_i) },
                .node_count = 1 };
    if (_i == RIG_POSTGRESQL)
        w.nodes[w.node_count++] = rig_new_node(w.nodes[0], "second");
    for (size_t i = 0; i < w.node_count; i++) {
        w.nodes[i]->is_quiet = true;
        rig_keep_no_history(rig_open(w.nodes[i]));
    }
    for (int q = 0; q < QUEUES; q++) {
        w.waiting[q] = g_array_new(FALSE, FALSE, sizeof(int));
        make_queue(&w, q);
    }
    for (int step = 0; step < STEPS; step++) {
        int q = pick(&w, QUEUES);
        ACTIONS[pick(&w, G_N_ELEMENTS(ACTIONS))](&w, q);
        wsn_queue_state state = rig_describe(any_node(&w), w.keys[q]);
        ck_assert_int_eq(state.count, w.waiting[q]->len);
        ck_assert_int_eq(state.bytes, state.count * PAYLOAD_BYTES);
        ck_assert((state.oldest_ms > 0) == (state.count > 0));
    }
    expect_nothing_left(&w);

    for (int q = 0; q < QUEUES; q++)
        g_array_unref(w.waiting[q]);
    for (size_t i = 0; i < w.node_count; i++)
        rig_free(w.nodes[i]);
    g_rand_free(w.random);
}
END_TEST

Suite *test_suite(void)
{
    rig_prepare();
    Suite *suite = suite_create("store at random");
    rig_add_test(test_case(suite, "random"), queues_match_their_lists, RIG_MEMORY);
    return suite;
}
