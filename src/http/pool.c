#include "http/pool.h"

#include "base/clock.h"

enum {
    PATIENCE_MS = 1000, /* how long a transfer may keep a socket that others wait for */
    IDLE_MS = 60000,    /* after which an unused connection is given up */
};

struct wsn_site {
    char *key;
    size_t references; /* requests, and slots in `idle` */
    GQueue idle;       /* wsn_slot, most recently used first */
};

typedef struct bank bank;

struct wsn_slot {
    bank *bank;
    wsn_site *site; /* while idle and connected */
    GList in_site, in_pool;
    int64_t idle_since_ms;
};

/* A lane and its slots. */
struct bank {
    wsn_lane *lane;
    size_t busy;
    int64_t used_ms;
    wsn_slot slots[WSN_LANE_WIDTH];
};

struct wsn_pool {
    wsn_loop *loop;
    wsn_lane_done_fn done;
    GHashTable *sites;
    GPtrArray *banks;
    size_t max_banks;
    GQueue empty, idle; /* wsn_slot: without and with a connection, most recently used first */

    GQueue waiting[WSN_STANDINGS]; /* wsn_claim */
    size_t turn;
    size_t running[WSN_STANDINGS];
    size_t max_retries;
    GQueue interruptible; /* the running claims that may have to give way, oldest first */
    wsn_timer *impatience, *sweeper;
    bool is_impatient;
};

wsn_site *wsn_pool_site_ref(wsn_pool *pool, const char *key)
{
    wsn_site *site = g_hash_table_lookup(pool->sites, key);
    if (!site) {
        site = g_new0(wsn_site, 1);
        site->key = g_strdup(key);
        g_hash_table_insert(pool->sites, site->key, site);
    }
    site->references++;
    return site;
}

void wsn_pool_site_unref(wsn_pool *pool, wsn_site *site)
{
    if (--site->references > 0)
        return;
    g_hash_table_remove(pool->sites, site->key);
    g_free(site->key);
    g_free(site);
}

static void shelve(wsn_pool *pool, wsn_slot *slot, wsn_site *site)
{
    slot->site = site;
    g_queue_push_head_link(site ? &pool->idle : &pool->empty, &slot->in_pool);
    if (site) {
        site->references++;
        g_queue_push_head_link(&site->idle, &slot->in_site);
    }
}

static wsn_slot *unshelve(wsn_pool *pool, wsn_slot *slot)
{
    g_queue_unlink(slot->site ? &pool->idle : &pool->empty, &slot->in_pool);
    if (slot->site) {
        g_queue_unlink(&slot->site->idle, &slot->in_site);
        wsn_pool_site_unref(pool, g_steal_pointer(&slot->site));
    }
    return slot;
}

static void add_bank(wsn_pool *pool)
{
    wsn_lane *lane = wsn_lane_new(pool->loop, pool->done);
    if (!lane)
        return;
    bank *added = g_new0(bank, 1);
    added->lane = lane;
    for (wsn_slot *slot = added->slots; slot < added->slots + WSN_LANE_WIDTH; slot++) {
        *slot = (wsn_slot){ .bank = added, .in_site.data = slot, .in_pool.data = slot };
        shelve(pool, slot, NULL);
    }
    g_ptr_array_add(pool->banks, added);
    if (pool->banks->len == 1)
        wsn_timer_start(pool->sweeper, IDLE_MS);
}

static void remove_bank(wsn_pool *pool, guint index)
{
    bank *removed = g_ptr_array_steal_index_fast(pool->banks, index);
    for (size_t i = 0; i < WSN_LANE_WIDTH; i++)
        unshelve(pool, &removed->slots[i]);
    wsn_lane_free(removed->lane);
    g_free(removed);
}

static void sweep(void *context)
{
    wsn_pool *pool = context;
    int64_t now_ms = wsn_steady_ms();
    for (guint i = pool->banks->len; i-- > 0;) {
        const bank *each = pool->banks->pdata[i];
        if (each->busy == 0 && now_ms - each->used_ms >= IDLE_MS)
            remove_bank(pool, i);
    }
    if (pool->banks->len > 0)
        wsn_timer_start(pool->sweeper, IDLE_MS);
}

/* Someone else's idle connection is given up only if it is stale or there is no other way. */
static wsn_slot *take_slot(wsn_pool *pool, wsn_site *site, int64_t now_ms)
{
    if (site->idle.head)
        return unshelve(pool, site->idle.head->data);
    wsn_slot *oldest = g_queue_peek_tail(&pool->idle);
    bool is_stale = oldest && now_ms - oldest->idle_since_ms >= IDLE_MS;
    if (!pool->empty.head && !is_stale && pool->banks->len < pool->max_banks)
        add_bank(pool);
    wsn_slot *slot = pool->empty.head ? pool->empty.head->data : oldest;
    return slot ? unshelve(pool, slot) : NULL;
}

/* Part of the retry pool is kept from hanging destinations, so that one which was merely down is
 * found again promptly. */
static bool has_room(const wsn_pool *pool, wsn_standing standing)
{
    size_t hanging = pool->running[WSN_STANDING_HANGING];
    if (standing == WSN_STANDING_HANGING && hanging >= pool->max_retries - pool->max_retries / 4)
        return false;
    return standing < WSN_STANDING_FAILING ||
           hanging + pool->running[WSN_STANDING_FAILING] < pool->max_retries;
}

static void move_to(wsn_claim *claim, GQueue *queue)
{
    if (claim->queue)
        g_queue_unlink(claim->queue, &claim->link);
    claim->queue = queue;
    claim->link.data = claim;
    if (queue)
        g_queue_push_tail_link(queue, &claim->link);
}

static bool try_start(wsn_pool *pool, wsn_claim *claim)
{
    if (!has_room(pool, claim->standing))
        return false;
    claim->started_ms = wsn_steady_ms();
    claim->slot = take_slot(pool, claim->site, claim->started_ms);
    if (!claim->slot)
        return false;
    claim->slot->bank->busy++;
    pool->running[claim->standing]++;
    /* A retry is never cut short, so even a slow consumer gets its messages in the end. */
    bool may_give_way = claim->standing < WSN_STANDING_FAILING && !claim->is_long_poll;
    move_to(claim, may_give_way ? &pool->interruptible : NULL);
    wsn_lane_add(claim->slot->bank->lane, claim->easy);
    return true;
}

/* The queues take turns: a crowd in one neither delays nor starves those in another. */
static void start_waiting(wsn_pool *pool)
{
    for (unsigned passed = 0; passed < WSN_STANDINGS;) {
        GQueue *queue = &pool->waiting[pool->turn++ % WSN_STANDINGS];
        bool has_started = queue->head && try_start(pool, queue->head->data);
        passed = has_started ? 0 : passed + 1;
    }
}

static bool healthy_are_waiting(const wsn_pool *pool)
{
    return pool->waiting[WSN_STANDING_PROVEN].head || pool->waiting[WSN_STANDING_UNTRIED].head;
}

static void grow_impatient(wsn_pool *pool)
{
    if (pool->is_impatient || !(healthy_are_waiting(pool) || pool->banks->len == 0))
        return;
    pool->is_impatient = true;
    wsn_timer_start(pool->impatience, PATIENCE_MS / 10);
}

/* Consumers that have just begun to hang are not yet known to fail, and could hold every socket
 * until their time-outs. */
static void make_way(void *context)
{
    wsn_pool *pool = context;
    int64_t now_ms = wsn_steady_ms();
    pool->is_impatient = false;
    start_waiting(pool);
    while (healthy_are_waiting(pool) && pool->interruptible.head) {
        wsn_claim *oldest = pool->interruptible.head->data;
        if (now_ms - oldest->started_ms < PATIENCE_MS)
            break;
        wsn_lane_remove(oldest->slot->bank->lane, oldest->easy);
        pool->done(oldest->easy, WSN_GAVE_WAY);
    }
    grow_impatient(pool);
}

void wsn_pool_claim(wsn_pool *pool, wsn_claim *claim)
{
    if (!pool->waiting[claim->standing].head && try_start(pool, claim))
        return;
    move_to(claim, &pool->waiting[claim->standing]);
    grow_impatient(pool);
}

void wsn_pool_release(wsn_pool *pool, wsn_claim *claim, bool is_connected)
{
    move_to(claim, NULL);
    wsn_slot *slot = g_steal_pointer(&claim->slot);
    if (!slot)
        return;
    wsn_lane_remove(slot->bank->lane, claim->easy);
    pool->running[claim->standing]--;
    slot->bank->busy--;
    slot->bank->used_ms = slot->idle_since_ms = claim->started_ms;
    shelve(pool, slot, is_connected ? claim->site : NULL);
    start_waiting(pool);
}

wsn_pool *wsn_pool_new(wsn_loop *loop, size_t max_sockets, size_t max_retry_sockets,
                       wsn_lane_done_fn done)
{
    wsn_pool *pool = g_new0(wsn_pool, 1);
    pool->loop = loop;
    pool->done = done;
    pool->sites = g_hash_table_new(g_str_hash, g_str_equal);
    pool->banks = g_ptr_array_new();
    /* A multi handle has two descriptors of its own. */
    pool->max_banks = MAX(1, max_sockets / (WSN_LANE_WIDTH + 2));
    pool->max_retries = CLAMP(max_retry_sockets, 1, pool->max_banks * WSN_LANE_WIDTH / 4);
    pool->impatience = wsn_timer_new(loop, make_way, pool);
    pool->sweeper = wsn_timer_new(loop, sweep, pool);
    return pool;
}

void wsn_pool_free(wsn_pool *pool)
{
    while (pool->banks->len > 0)
        remove_bank(pool, pool->banks->len - 1);
    wsn_timer_free(pool->impatience);
    wsn_timer_free(pool->sweeper);
    g_ptr_array_unref(pool->banks);
    g_hash_table_unref(pool->sites);
    g_free(pool);
}
