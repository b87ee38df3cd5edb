#include "api/remote.h"

enum {
    MAX_BATCH = 64, /* the ids that one reply tells */
    MAX_BATCH_BYTES = 256 << 10,
};

typedef struct {
    wsn_sender *sender;
    wsn_expression *topic; /* or NULL */
    wsn_id *id;
    wsn_done done;
    size_t bytes;
    char payload[];
} parcel;

struct wsn_sender {
    wsn_remote *remote;
    GQueue waiting;   /* parcel */
    size_t in_flight; /* at its head */
    size_t suspects;  /* at its head: refused together, so each goes alone */

    /* Only wsnd is known to take all messages of a Notify or none. It is the one that tells ids. */
    bool takes_batches;

    unsigned moves;    /* of the remote, when those in flight were sent */
    wsn_error failure; /* theirs, while another broker is being looked for */
};

wsn_sender *wsn_sender_new(wsn_remote *remote)
{
    wsn_sender *sender = g_new0(wsn_sender, 1);
    sender->remote = remote;
    return sender;
}

void wsn_sender_free(wsn_sender *sender)
{
    g_assert(sender->waiting.length == 0);
    g_free(sender);
}

static void on_answer(void *context, const wsn_error *err, const wsn_answer *answer);

static void send_next(wsn_sender *sender)
{
    if (sender->in_flight > 0 || sender->waiting.length == 0)
        return;

    wsn_notification batch[MAX_BATCH];
    size_t limit = sender->takes_batches && sender->suspects == 0 ? MAX_BATCH : 1, bytes = 0;
    for (const GList *at = sender->waiting.head; at && sender->in_flight < limit; at = at->next) {
        const parcel *next = at->data;
        bytes += next->bytes;
        if (bytes > MAX_BATCH_BYTES && sender->in_flight > 0)
            break;
        batch[sender->in_flight++] = (wsn_notification){ .topic = next->topic,
                                                         .payload = next->payload,
                                                         .payload_bytes = next->bytes };
    }
    wsn_remote *remote = sender->remote;
    sender->moves = remote->moves;
    wsn_call_notify((wsn_call){ remote->caller, &remote->broker, on_answer, sender }, batch,
                    sender->in_flight);
}

static void complete_first(wsn_sender *sender, const wsn_error *err, const wsn_id *id)
{
    g_autofree parcel *first = g_queue_pop_head(&sender->waiting);
    sender->suspects -= sender->suspects > 0;
    if (id)
        *first->id = *id;
    g_clear_pointer(&first->topic, wsn_expression_free);
    wsn_done_finish(first->done, err, NULL);
}

static void settle(wsn_sender *sender, const wsn_error *err, const wsn_answer *answer)
{
    size_t count = sender->in_flight;
    sender->in_flight = 0;
    if (!err)
        sender->takes_batches = answer->count > 0;

    /* Those behind would each wait out a time-out of their own. */
    if (err && err->reason == WSN_PEER_UNAVAILABLE)
        count = sender->waiting.length;

    /* One subscription's full backlog, like a bad topic, is no reason to fail the others. */
    if (err && count > 1 &&
        (wsn_error_status(err) == WSN_INVALID || err->reason == WSN_BACKLOG_FULL))
        sender->suspects = count;
    else
        for (size_t i = 0; i < count; i++)
            complete_first(sender, err, !err && i < answer->count ? &answer->ids[i] : NULL);
    send_next(sender);
}

static void on_looked(void *context, const wsn_error *err G_GNUC_UNUSED, void *result G_GNUC_UNUSED)
{
    wsn_sender *sender = context;
    if (sender->moves == sender->remote->moves) {
        settle(sender, &sender->failure, NULL);
        return;
    }
    sender->in_flight = 0;
    sender->takes_batches = false;
    send_next(sender);
}

static void on_answer(void *context, const wsn_error *err, const wsn_answer *answer)
{
    wsn_sender *sender = context;
    if (!wsn_place_is_in_doubt(sender->remote, err)) {
        settle(sender, err, answer);
        return;
    }
    sender->failure = *err;
    wsn_place_look(sender->remote, (wsn_done){ .fn = on_looked, .context = sender });
}

static void enqueue(void *context)
{
    parcel *added = context;
    g_queue_push_tail(&added->sender->waiting, added);
    send_next(added->sender);
}

void wsn_sender_publish(wsn_sender *sender, const wsn_notification *notification, wsn_id *id,
                        wsn_done done)
{
    size_t bytes = notification->payload_bytes;
    parcel *added = g_malloc(sizeof *added + bytes + 1);
    *added =
        (parcel){ sender, notification->topic ? wsn_expression_copy(notification->topic) : NULL, id,
                  done, bytes };
    memcpy(added->payload, notification->payload, bytes);
    added->payload[bytes] = '\0';
    wsn_loop_post(sender->remote->loop, enqueue, added);
}
