/* Appending messages, and reading them back. */
#include "store/core.h"

wsn_message *wsn_message_of_row(wsn_db *db, wsn_value payload)
{
    wsn_message fields = {
        .time_ms = wsn_db_number(db, 2),
        .topic = wsn_db_text(db, 3),
        .payload = payload.data,
        .payload_bytes = payload.size,
    };
    wsn_value id = wsn_db_value(db, 1);
    if (id.size == sizeof fields.id)
        memcpy(&fields.id, id.data, id.size);
    wsn_decode_details(wsn_db_value(db, 4), &fields);
    return wsn_message_new(&fields);
}

void wsn_messages_fetch(wsn_store *store, const wsn_item *items, size_t count,
                        wsn_message **messages)
{
    wsn_db *db = store->db;
    if (count == 0)
        return;
    GArray *positions = g_array_set_size(store->numbers, (guint)count);
    for (size_t i = 0; i < count; i++) {
        WSN_NUMBERS(positions)[i] = items[i].position;
        messages[i] = NULL;
    }
    SQL_QUERY(db,
              "SELECT " WSN_HEADER_COLUMNS ", payload FROM messages WHERE position = ANY($1) "
              "ORDER BY position",
              SQL_NUMBERS(positions));
    for (size_t i = 0; wsn_db_next(db);) {
        while (i < count && items[i].position != wsn_db_number(db, 0))
            i++;
        if (i < count)
            messages[i] = wsn_message_of_row(db, wsn_db_value(db, 5));
    }
}

wsn_message *wsn_messages_fetch_one(wsn_store *store, wsn_position position)
{
    wsn_message *message;
    wsn_messages_fetch(store, &(wsn_item){ .position = position }, 1, &message);
    return message;
}

bool wsn_page_has_room(wsn_page_limit limit, size_t count, int64_t bytes, int64_t size)
{
    return count < limit.count && (count == 0 || (size_t)(bytes + size) <= limit.bytes);
}

/* One allocation: the postings are followed by their casualties and then their recipients. */
typedef struct {
    wsn_op op;
    bool may_use_reserve; /* of disk space */
    bool is_silent;       /* the feed does not hear of it */
    size_t count, kept;   /* the first `kept` postings are those that were stored */
    wsn_key from;         /* if they are forwarded */
    wsn_position through;
    wsn_casualty *casualties;
    size_t casualty_count;
    wsn_posting postings[];
} append_op;

static bool is_duplicate(wsn_store *store, const wsn_posting *posting)
{
    const wsn_message *message = posting->message;
    int64_t window_ms = store->limits.duplicate_window_ms;
    if (!posting->is_publication || !wsn_id_is_set(&message->origin) || window_ms <= 0)
        return false;
    return !SQL_ROW(store->db,
                    "INSERT INTO origins VALUES ($1, $2) ON CONFLICT (origin) DO UPDATE "
                    "SET time_ms = $2 WHERE origins.time_ms < $3 RETURNING 1",
                    SQL_BYTES(&message->origin, sizeof message->origin),
                    SQL_NUMBER(message->time_ms), SQL_NUMBER(message->time_ms - window_ms));
}

static void pass_over_missing(wsn_store *store, wsn_posting *posting)
{
    wsn_key *recipients = (wsn_key *)posting->recipients;
    size_t count = 0;
    for (size_t i = 0; i < posting->recipient_count; i++) {
        if (wsn_slot_find_queue(store, recipients[i]))
            recipients[count++] = recipients[i];
    }
    posting->recipient_count = count;
}

static void insert(wsn_store *store, wsn_posting *posting)
{
    const wsn_message *message = posting->message;
    wsn_item item = { ++store->marks.head, (int64_t)wsn_message_size(message) };
    posting->position = item.position;
    pass_over_missing(store, posting);
    wsn_value details = wsn_encode_details(store->buffer, message);
    wsn_value recipients =
        wsn_encode_numbers(store->other_buffer, posting->recipients, posting->recipient_count);
    SQL_RUN(
        store->db, "INSERT INTO messages VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        SQL_NUMBER(item.position), SQL_BYTES(&message->id, sizeof message->id),
        SQL_NUMBER(message->time_ms), SQL_NUMBER(item.size), SQL_NUMBER(posting->is_publication),
        SQL_NUMBER(posting->recipient_count + posting->casualty_count), SQL_TEXT(message->topic),
        details, recipients, SQL_BYTES(message->payload, message->payload_bytes));
    store->marks.history_bytes += item.size;
    wsn_model_post(store, posting, item.size);

    for (size_t i = 0; i < posting->casualty_count; i++) {
        wsn_holds_add(store, &item, 1);
        wsn_dead_add(store, posting->casualties[i].queue, &item, 1, posting->casualties[i].reason);
    }
    posting->casualties = NULL;
    posting->casualty_count = 0;
}

static wsn_status run_append(wsn_store *store, wsn_op *op, wsn_error *err)
{
    append_op *append = (append_op *)op;
    int64_t bytes = 0;
    for (size_t i = 0; i < append->count; i++)
        bytes += (int64_t)wsn_message_size(append->postings[i].message);
    if (!append->may_use_reserve)
        WSN_TRY(wsn_disk_admit(store, bytes, err));
    if (append->from) {
        g_autoptr(GArray) rows = NULL;
        WSN_TRY(wsn_queues_find_own(store, append->from, &rows, err));
        if (WSN_QUEUE_ROWS(rows)->cursor >= append->through)
            return WSN_OK;
        wsn_queues_move_cursor(store, append->from, MIN(append->through, store->told));
    }

    for (size_t i = 0; i < append->count; i++) {
        wsn_posting posting = append->postings[i];
        if (is_duplicate(store, &posting))
            continue;
        insert(store, &posting);
        append->postings[i] = append->postings[append->kept];
        append->postings[append->kept++] = posting;
    }
    return WSN_OK;
}

static void tell_append(wsn_store *store, wsn_op *op)
{
    append_op *append = (append_op *)op;
    if (append->kept == 0)
        return;
    store->told = append->postings[append->kept - 1].position;
    if (!append->is_silent)
        store->feed.posted(store->context, append->postings, append->kept);
}

static void clear_append(wsn_op *op)
{
    append_op *append = (append_op *)op;
    for (size_t i = 0; i < append->count; i++)
        wsn_message_unref(append->postings[i].message);
    for (size_t i = 0; i < append->casualty_count; i++)
        g_free((void *)append->casualties[i].reason);
}

static append_op *append_new(const wsn_posting *postings, size_t count, wsn_done done)
{
    static const wsn_op_type APPEND = {
        .writes = true, .run = run_append, .tell = tell_append, .clear = clear_append
    };
    size_t casualty_count = 0, recipient_count = 0;
    for (size_t i = 0; i < count; i++) {
        casualty_count += postings[i].casualty_count;
        recipient_count += postings[i].recipient_count;
    }
    size_t size = sizeof(append_op) + count * sizeof(wsn_posting) +
                  casualty_count * sizeof(wsn_casualty) + recipient_count * sizeof(wsn_key);
    append_op *append = wsn_op_new(&APPEND, size, done);
    append->count = count;
    append->casualty_count = casualty_count;
    wsn_casualty *casualty = append->casualties = (wsn_casualty *)(append->postings + count);
    wsn_key *recipient = (wsn_key *)(casualty + casualty_count);

    for (const wsn_posting *given = postings; given < postings + count; given++) {
        wsn_posting *copy = &append->postings[given - postings];
        *copy = *given;
        copy->message = wsn_message_ref(given->message);
        copy->recipients = recipient;
        copy->casualties = casualty;
        for (size_t i = 0; i < given->recipient_count; i++)
            *recipient++ = given->recipients[i];
        for (size_t i = 0; i < given->casualty_count; i++)
            *casualty++ =
                (wsn_casualty){ given->casualties[i].queue, g_strdup(given->casualties[i].reason) };
    }
    return append;
}

void wsn_store_append(wsn_store *store, const wsn_posting *postings, size_t count, wsn_done done)
{
    wsn_op_submit(store, append_new(postings, count, done));
}

void wsn_store_forward(wsn_store *store, wsn_key from, wsn_position through,
                       const wsn_posting *postings, size_t count, wsn_done done)
{
    append_op *append = append_new(postings, count, done);
    append->may_use_reserve = true;
    append->from = from;
    append->through = through;
    wsn_op_submit(store, append);
}

void wsn_store_bury_copy(wsn_store *store, wsn_key queue, const wsn_message *message,
                         const char *reason, wsn_done done)
{
    wsn_posting posting = {
        .message = (wsn_message *)message,
        .casualties = &(wsn_casualty){ queue, reason },
        .casualty_count = 1,
    };
    append_op *append = append_new(&posting, 1, done);
    append->may_use_reserve = append->is_silent = true;
    wsn_op_submit(store, append);
}
