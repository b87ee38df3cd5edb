/* The table `claims`. A queue changes hands in two steps: any node names its heir, and its owner
 * hands it over once it has finished what is in flight and saved the cursor. Only a queue whose
 * owner has lost its lease goes to the heir at once. All of this happens under the store's lock. */
#include "store/postgresql_shares.h"

#define PINNED_PREFIX "node:"
#define HASH(partition) "hashtextextended(encode(" partition ", 'hex'), 0)"

wsn_member *wsn_shares_find_member(const wsn_sharing *sharing, int64_t epoch)
{
    for (size_t i = 0; i < sharing->members->len; i++) {
        wsn_member *member = &g_array_index(sharing->members, wsn_member, i);
        if (member->epoch == epoch)
            return member;
    }
    return NULL;
}

static void set_share(wsn_store *store, wsn_slot *slot, wsn_share share)
{
    wsn_sharing *sharing = store->sharing;
    slot->share = share;
    g_hash_table_add(store->unsettled, WSN_KEY(slot->key));
    if (share.owner == sharing->epoch && share.heir != share.owner) {
        g_hash_table_add(sharing->outgoing, WSN_KEY(slot->key));
        store->chores |= 1U << WSN_CHORE_SHARE_OUT;
    }
}

static void unsettle_all(wsn_store *store)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->slots);
    for (void *key; g_hash_table_iter_next(&iter, &key, NULL);)
        g_hash_table_add(store->unsettled, key);
}

static void load_members(wsn_store *store)
{
    wsn_sharing *sharing = store->sharing;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(wsn_member));
    bool has_changed = false;
    SQL_QUERY(store->db, "SELECT epoch, mode FROM nodes ORDER BY epoch");
    while (wsn_db_next(store->db)) {
        wsn_member member = { wsn_db_number(store->db, 0),
                              (wsn_node_mode)wsn_db_number(store->db, 1), 0 };
        const wsn_member *known = wsn_shares_find_member(sharing, member.epoch);
        has_changed |= !known || known->mode != member.mode;
        g_array_append_val(members, member);
        if (member.epoch == sharing->epoch && member.mode != sharing->mode) {
            sharing->mode = member.mode;
            unsettle_all(store);
        }
    }
    if (store->db->failed || (!has_changed && members->len == sharing->members->len))
        return;
    g_array_unref(sharing->members);
    sharing->members = g_steal_pointer(&members);
    sharing->needs_plan = true;
    sharing->counted = -1;
    store->chores |= 1U << WSN_CHORE_SHARE_OUT;
}

void wsn_shares_load(wsn_store *store, wsn_position after)
{
    wsn_db *db = store->db;
    load_members(store);
    SQL_QUERY(db,
              "SELECT key, owner, heir, partition, pin IS NOT NULL FROM claims WHERE changed > $1",
              SQL_NUMBER(after));
    while (wsn_db_next(db)) {
        wsn_slot *slot = wsn_slot_find_queue(store, wsn_db_number(db, 0));
        if (slot)
            set_share(store, slot,
                      (wsn_share){ wsn_db_number(db, 1), wsn_db_number(db, 2), wsn_db_number(db, 3),
                                   true, wsn_db_number(db, 4) });
    }
}

void wsn_shares_count(wsn_store *store)
{
    wsn_sharing *sharing = store->sharing;
    if (sharing->counted == store->marks.catalogue)
        return;
    sharing->counted = store->marks.catalogue;
    for (size_t i = 0; i < sharing->members->len; i++)
        g_array_index(sharing->members, wsn_member, i).load = 0;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->slots);
    for (const wsn_slot *slot; g_hash_table_iter_next(&iter, NULL, (void **)&slot);) {
        wsn_member *heir = wsn_shares_find_member(sharing, slot->share.heir);
        if (heir && !slot->share.is_pinned)
            heir->load++;
    }
}

/* Where the partition's last queue went, unless that node has clearly more than another. */
static int64_t choose_node(const wsn_sharing *sharing, int64_t neighbours)
{
    wsn_member *chosen = NULL, *home = wsn_shares_find_member(sharing, neighbours);
    for (size_t i = 0; i < sharing->members->len; i++) {
        wsn_member *member = &g_array_index(sharing->members, wsn_member, i);
        if (member->mode == WSN_NODE_ACTIVE && (!chosen || member->load < chosen->load))
            chosen = member;
    }
    if (!chosen)
        return 0;
    if (home && home->mode == WSN_NODE_ACTIVE &&
        home->load < chosen->load + chosen->load / 4 + WSN_SMALL_PARTITION)
        chosen = home;
    chosen->load++;
    return chosen->epoch;
}

void wsn_shares_place(wsn_store *store, wsn_slot *slot, const char *partition)
{
    wsn_sharing *sharing = store->sharing;
    wsn_db *db = store->db;
    if (!partition) {
        SQL_RUN(db, "DELETE FROM claims WHERE key = $1", SQL_NUMBER(slot->key));
        slot->share = (wsn_share){ 0 };
        return;
    }
    if (!SQL_ROW(db,
                 "SELECT hash, (SELECT heir FROM claims WHERE partition = hash ORDER BY key DESC "
                 "LIMIT 1) FROM (SELECT " HASH("$1") " AS hash) AS given",
                 SQL_TEXT(partition)))
        return;
    wsn_share share = { .partition = wsn_db_number(db, 0),
                        .is_known = true,
                        .is_pinned = g_str_has_prefix(partition, PINNED_PREFIX) };
    if (slot->share.is_known && slot->share.partition == share.partition)
        return;

    share.heir = share.is_pinned ? sharing->epoch : choose_node(sharing, wsn_db_number(db, 1));
    share.owner = slot->share.owner ? slot->share.owner : share.heir;
    SQL_RUN(db,
            "INSERT INTO claims VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (key) DO UPDATE "
            "SET (owner, heir, changed, partition, pin) = ($2, $3, $4, $5, $6)",
            SQL_NUMBER(slot->key), SQL_NUMBER(share.owner), SQL_NUMBER(share.heir),
            SQL_NUMBER(store->marks.catalogue), SQL_NUMBER(share.partition),
            SQL_TEXT(share.is_pinned ? store->node_name : NULL));
    set_share(store, slot, share);
}

void wsn_shares_hand_over(wsn_store *store)
{
    wsn_sharing *sharing = store->sharing;
    g_autoptr(GArray) released = wsn_numbers_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, sharing->outgoing);
    for (void *key; g_hash_table_iter_next(&iter, &key, NULL);) {
        const wsn_slot *slot = wsn_slot_find_queue(store, (wsn_key)GPOINTER_TO_SIZE(key));
        bool is_going =
            slot && slot->share.owner == sharing->epoch && slot->share.heir != sharing->epoch;
        if (is_going && slot->claim == WSN_UNCLAIMED)
            g_array_append_val(released, slot->key);
        if (!is_going || slot->claim == WSN_UNCLAIMED)
            g_hash_table_iter_remove(&iter);
    }
    if (released->len == 0)
        return;
    wsn_cursors_save(store);
    wsn_position change = wsn_marks_change_catalogue(store);
    SQL_RUN(store->db, "UPDATE claims SET owner = heir, changed = $2 WHERE key = ANY($1)",
            SQL_NUMBERS(released), SQL_NUMBER(change));
    wsn_shares_load(store, change - 1);
}

/* A store that was copied from SQLite has queues without claims. Which node its pinned ones were
 * for is not known, so they go to the first. */
static void adopt_copied(wsn_store *store, wsn_position change)
{
    bool is_complete = true;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->slots);
    for (const wsn_slot *slot; g_hash_table_iter_next(&iter, NULL, (void **)&slot);)
        is_complete &= !slot->version || !slot->has_queue || slot->share.is_known;
    if (is_complete)
        return;
    SQL_RUN(store->db,
            "INSERT INTO claims SELECT key, 0, 0, $1, " HASH(
                "partition") ", CASE WHEN "
                             "substr(partition, 1, length($2)) = $2 THEN $3 END FROM records "
                             "WHERE partition IS NOT NULL ON CONFLICT DO NOTHING",
            SQL_NUMBER(change), SQL_TEXT(PINNED_PREFIX), SQL_TEXT(store->node_name));
    wsn_shares_load(store, change - 1);
}

static GArray *active_nodes(const wsn_sharing *sharing)
{
    GArray *epochs = wsn_numbers_new();
    for (size_t i = 0; i < sharing->members->len; i++) {
        const wsn_member *member = &g_array_index(sharing->members, wsn_member, i);
        if (member->mode == WSN_NODE_ACTIVE)
            g_array_append_val(epochs, member->epoch);
    }
    return epochs;
}

static GArray *movable_queues(wsn_store *store)
{
    GArray *queues = g_array_new(FALSE, FALSE, sizeof(wsn_placement));
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->slots);
    for (const wsn_slot *slot; g_hash_table_iter_next(&iter, NULL, (void **)&slot);) {
        const wsn_member *heir = wsn_shares_find_member(store->sharing, slot->share.heir);
        wsn_placement queue = { slot->share.partition, slot->share.heir, slot->key };
        if (slot->share.is_known && !slot->share.is_pinned &&
            !(heir && heir->mode == WSN_NODE_SUSPENDED))
            g_array_append_val(queues, queue);
    }
    return queues;
}

static int64_t name_heirs(wsn_store *store, wsn_position change)
{
    g_autoptr(GArray) nodes = active_nodes(store->sharing);
    g_autoptr(GArray) queues = movable_queues(store);
    wsn_balance((wsn_placement *)(void *)queues->data, queues->len, WSN_NUMBERS(nodes), nodes->len);

    g_autoptr(GArray) keys = wsn_numbers_new();
    g_autoptr(GArray) heirs = wsn_numbers_new();
    for (size_t i = 0; i < queues->len; i++) {
        const wsn_placement *queue = &g_array_index(queues, wsn_placement, i);
        if (queue->heir != wsn_slot_find(store, queue->key)->share.heir) {
            g_array_append_val(keys, queue->key);
            g_array_append_val(heirs, queue->heir);
        }
    }
    SQL_RUN(
        store->db,
        "UPDATE claims SET heir = new.heir, changed = $3 FROM unnest($1, $2) AS new (key, heir) "
        "WHERE claims.key = new.key",
        SQL_NUMBERS(keys), SQL_NUMBERS(heirs), SQL_NUMBER(change));
    return keys->len;
}

#define IS_GONE(node) node " NOT IN (SELECT epoch FROM nodes)"

int64_t wsn_shares_plan(wsn_store *store)
{
    wsn_sharing *sharing = store->sharing;
    wsn_position change = wsn_marks_change_catalogue(store);
    adopt_copied(store, change);
    int64_t moved = name_heirs(store, change);
    SQL_RUN(store->db,
            "UPDATE claims SET heir = nodes.epoch, changed = $1 FROM nodes "
            "WHERE pin IS NOT NULL AND pin = nodes.name AND " IS_GONE("heir"),
            SQL_NUMBER(change));
    SQL_RUN(
        store->db,
        "UPDATE claims SET owner = heir, changed = $1 WHERE owner <> heir AND " IS_GONE("owner"),
        SQL_NUMBER(change));
    wsn_shares_load(store, change - 1);
    sharing->needs_plan = false;
    return moved;
}
