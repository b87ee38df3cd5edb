/* Claims, and what their holder notes about a queue: its cursor and its health. */
#include "base/clock.h"
#include "store/core.h"

enum {
    CLAIMS_PAGE = 512,
    CLAIMS_BUDGET_MS = 100,
};

void wsn_store_advance(wsn_store *store, wsn_key queue, wsn_position cursor)
{
    wsn_note_submit(store, (wsn_note){ WSN_NOTE_ADVANCE, queue, cursor, NULL });
}

void wsn_store_set_health(wsn_store *store, wsn_key queue, int64_t failing_since_ms,
                          const char *last_error)
{
    wsn_note_submit(store,
                    (wsn_note){ WSN_NOTE_HEALTH, queue, failing_since_ms, g_strdup(last_error) });
}

void wsn_store_release(wsn_store *store, wsn_key queue)
{
    wsn_note_submit(store, (wsn_note){ WSN_NOTE_RELEASE, queue, 0, NULL });
}

void wsn_note_free(void *note)
{
    g_free(((wsn_note *)note)->text);
    g_free(note);
}

void wsn_note_apply(wsn_store *store, wsn_note *note)
{
    wsn_slot *slot = wsn_slot_find(store, note->queue);
    if (slot && note->kind == WSN_NOTE_RELEASE) {
        if (slot->claim == WSN_RECALLED)
            slot->claim = WSN_UNCLAIMED;
        g_hash_table_add(store->unsettled, WSN_KEY(slot->key));
        store->chores |= 1U << WSN_CHORE_SHARE_OUT;
        return;
    }
    if (!slot || !store->sharing_ops->owns(store, slot)) {
        g_free(note->text);
        return;
    }

    if (note->kind == WSN_NOTE_HEALTH) {
        g_hash_table_insert(store->health, WSN_KEY(slot->key), g_memdup2(note, sizeof *note));
    } else {
        slot->advanced = CLAMP(note->number, slot->advanced, MAX(store->told, slot->advanced));
        wsn_slot_move_cursor(store, slot, slot->advanced);
        g_hash_table_add(store->unsaved, WSN_KEY(slot->key));
    }
    if (!store->unsaved_since_ms)
        store->unsaved_since_ms = MAX(wsn_steady_ms(), 1);
}

void wsn_cursors_save(wsn_store *store)
{
    if (!store->unsaved_since_ms)
        return;
    g_autoptr(GArray) moved = wsn_numbers_of_keys(store->unsaved);
    g_autoptr(GArray) queues = wsn_numbers_new();
    g_autoptr(GArray) cursors = wsn_numbers_new();
    for (size_t i = 0; i < moved->len; i++) {
        const wsn_slot *slot = wsn_slot_find_queue(store, WSN_NUMBERS(moved)[i]);
        if (slot && store->sharing_ops->owns(store, slot)) {
            g_array_append_val(queues, slot->key);
            g_array_append_val(cursors, slot->cursor);
        }
    }
    if (queues->len > 0)
        store->sharing_ops->save_cursors(store, queues, cursors);

    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->health);
    for (const wsn_note *note; g_hash_table_iter_next(&iter, NULL, (void **)&note);) {
        const wsn_slot *slot = wsn_slot_find_queue(store, note->queue);
        if (slot && store->sharing_ops->owns(store, slot))
            SQL_RUN(store->db, "UPDATE queues SET failing_ms = $2, last_error = $3 WHERE key = $1",
                    SQL_NUMBER(note->queue), SQL_NUMBER(note->number), SQL_TEXT(note->text));
    }
}

void wsn_cursors_saved(wsn_store *store)
{
    if (!store->unsaved_since_ms)
        return;
    g_hash_table_remove_all(store->unsaved);
    g_hash_table_remove_all(store->health);
    store->unsaved_since_ms = 0;
}

static void claim(wsn_store *store, const wsn_key *keys, size_t count)
{
    g_autoptr(GArray) states = wsn_queues_describe(store, keys, count);
    for (size_t i = 0; i < count && !store->db->failed; i++) {
        wsn_slot_find(store, keys[i])->claim = WSN_CLAIMED;
        store->feed.claimed(store->context, &g_array_index(states, wsn_queue_state, i));
    }
}

void wsn_claims_settle(wsn_store *store)
{
    if (g_hash_table_size(store->unsettled) == 0 || store->db->failed)
        return;
    g_autoptr(GArray) keys = wsn_numbers_of_keys(store->unsettled);
    g_hash_table_remove_all(store->unsettled);

    size_t gained = 0;
    for (size_t i = 0; i < keys->len; i++) {
        wsn_slot *slot = wsn_slot_find_queue(store, WSN_NUMBERS(keys)[i]);
        bool works = slot && store->sharing_ops->works(store, slot);
        if (works && slot->claim == WSN_UNCLAIMED) {
            WSN_NUMBERS(keys)[gained++] = slot->key;
        } else if (slot && !works && slot->claim == WSN_CLAIMED) {
            slot->claim = WSN_RECALLED;
            store->feed.recalled(store->context, slot->key);
        }
    }

    /* In a shared store, other nodes and this one's lease cannot wait for all of them. */
    int64_t end_ms = store->sharing ? wsn_steady_ms() + CLAIMS_BUDGET_MS : INT64_MAX;
    size_t done = 0;
    for (; done < gained && wsn_steady_ms() < end_ms; done += CLAIMS_PAGE)
        claim(store, WSN_NUMBERS(keys) + done, MIN(gained - done, CLAIMS_PAGE));
    for (; done < gained; done++)
        g_hash_table_add(store->unsettled, WSN_KEY(WSN_NUMBERS(keys)[done]));
}
