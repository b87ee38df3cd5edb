/* The model's slots, and the tail of each. */
#include "store/core.h"

wsn_slot *wsn_slot_find(wsn_store *store, wsn_key key)
{
    return g_hash_table_lookup(store->slots, WSN_KEY(key));
}

wsn_slot *wsn_slot_find_queue(wsn_store *store, wsn_key key)
{
    wsn_slot *slot = wsn_slot_find(store, key);
    return slot && slot->version && slot->has_queue ? slot : NULL;
}

wsn_slot *wsn_slot_ensure(wsn_store *store, wsn_key key, const char *kind)
{
    wsn_slot *slot = wsn_slot_find(store, key);
    if (!slot) {
        slot = g_new0(wsn_slot, 1);
        slot->key = key;
        g_hash_table_insert(store->slots, WSN_KEY(key), slot);
    }
    slot->kind = g_string_chunk_insert_const(store->kinds, kind);
    return slot;
}

void wsn_slot_free(void *slot)
{
    g_free(((wsn_slot *)slot)->tail);
    g_free(slot);
}

void wsn_slot_trim_tail(wsn_store *store, wsn_slot *slot, wsn_position through)
{
    for (; slot->start < slot->end && slot->tail[slot->start].position <= through; slot->start++)
        store->tail_items--;
}

void wsn_slot_drop_tail(wsn_store *store, wsn_slot *slot)
{
    store->tail_items -= slot->end - slot->start;
    slot->start = slot->end = slot->capacity = 0;
    g_clear_pointer(&slot->tail, g_free);
    g_hash_table_remove(store->late, slot);
}

void wsn_slot_move_cursor(wsn_store *store, wsn_slot *slot, wsn_position cursor)
{
    slot->cursor = MAX(slot->cursor, cursor);
    wsn_slot_trim_tail(store, slot, cursor);
}

static void make_room(wsn_store *store, wsn_slot *slot)
{
    if (!slot->tail)
        g_hash_table_add(store->late, slot);
    if (slot->tail && slot->start >= slot->capacity / 2) {
        slot->end -= slot->start;
        memmove(slot->tail, slot->tail + slot->start, slot->end * sizeof(wsn_item));
        slot->start = 0;
    } else {
        slot->capacity = MAX(2 * slot->capacity, 2);
        slot->tail = g_renew(wsn_item, slot->tail, slot->capacity);
    }
}

static void note_current(wsn_store *store, const char *topic, wsn_position position)
{
    wsn_position *current = g_hash_table_lookup(store->fresh_topics, topic);
    if (current)
        *current = position;
    else
        g_hash_table_insert(store->fresh_topics, g_strdup(topic),
                            g_memdup2(&position, sizeof position));
}

void wsn_model_post(wsn_store *store, const wsn_posting *posting, int64_t size)
{
    for (size_t i = 0; i < posting->recipient_count; i++) {
        wsn_slot *slot = wsn_slot_find_queue(store, posting->recipients[i]);
        if (!slot || posting->position <= slot->cursor)
            continue;
        if (slot->end == slot->capacity)
            make_room(store, slot);
        slot->tail[slot->end++] = (wsn_item){ posting->position, size };
        store->tail_items++;
    }
    if (posting->is_publication && posting->message->topic)
        note_current(store, posting->message->topic, posting->position);
    store->tail_bytes += size;
}

void wsn_model_tell_written(wsn_store *store, const wsn_record *record, bool is_news)
{
    wsn_slot *slot = wsn_slot_find(store, record->key);
    if (slot->told_version == record->version)
        return;
    slot->told_version = record->version;
    store->feed.record_written(store->context, record, is_news);
}

void wsn_model_tell_removed(wsn_store *store, wsn_key key, const char *why, bool is_news)
{
    wsn_slot *slot = wsn_slot_find(store, key);
    if (!slot)
        return;
    if (slot->told_version)
        store->feed.record_removed(store->context, key, slot->kind, why, is_news);
    wsn_slot_drop_tail(store, slot);
    g_hash_table_remove(store->slots, WSN_KEY(key));
}
