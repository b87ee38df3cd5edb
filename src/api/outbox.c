#include "api/outbox.h"

enum {
    MAX_BYTES = 16 << 20,
    BYTES_PER_TICKET = 256, /* so that tiny messages are bounded too */
};

typedef struct ticket {
    struct ticket *next;
    wsn_outbox *outbox;
    size_t bytes;
    wsn_published_fn done;
    void *context;

    bool is_finished;
    wsn_id id;
    wsn_error *err; /* or NULL */
} ticket;

struct wsn_outbox {
    wsn_workers *workers;
    const wsn_log *log;

    pthread_mutex_t lock;
    pthread_cond_t eased;
    size_t bytes;
    ticket *first, **last;
    bool is_telling;
};

wsn_outbox *wsn_outbox_new(wsn_workers *workers, const wsn_log *log)
{
    wsn_outbox *outbox = g_new(wsn_outbox, 1);
    *outbox = (wsn_outbox){ .workers = workers, .log = log, .last = &outbox->first };
    pthread_mutex_init(&outbox->lock, NULL);
    pthread_cond_init(&outbox->eased, NULL);
    return outbox;
}

static void await_empty(wsn_outbox *outbox)
{
    WSN_LOCK(&outbox->lock);
    while (outbox->first || outbox->is_telling)
        pthread_cond_wait(&outbox->eased, &outbox->lock);
}

void wsn_outbox_free(wsn_outbox *outbox)
{
    if (!outbox)
        return;
    await_empty(outbox);
    pthread_cond_destroy(&outbox->eased);
    pthread_mutex_destroy(&outbox->lock);
    g_free(outbox);
}

/* Unlinks the finished tickets at the front. With none, the telling ends. */
static ticket *take_finished(wsn_outbox *outbox)
{
    WSN_LOCK(&outbox->lock);
    ticket *taken = outbox->first, **end = &taken;
    while (*end && (*end)->is_finished)
        end = &(*end)->next;
    outbox->first = g_steal_pointer(end);
    if (!outbox->first)
        outbox->last = &outbox->first;

    outbox->is_telling = taken != NULL;
    if (!taken && !outbox->first)
        pthread_cond_broadcast(&outbox->eased);
    return taken;
}

static void tell(const ticket *finished)
{
    const wsn_error *err = finished->err;
    if (finished->done)
        finished->done(finished->context, err,
                       err                            ? NULL
                       : wsn_id_is_set(&finished->id) ? wsn_id_format(&finished->id).text
                                                      : "");
    else if (err)
        wsn_log_write(finished->outbox->log, WSN_LOG_ERROR, "a message was not published: %s",
                      err->text);
}

static void tell_finished(void *outbox)
{
    for (ticket *next; (next = take_finished(outbox));) {
        while (next) {
            g_autofree ticket *finished = next;
            next = finished->next;
            tell(finished);
            g_free(finished->err);
        }
    }
}

/* Room is made here and not after the telling, so that a completion may itself publish. */
static void on_finished(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    ticket *finished = context;
    wsn_outbox *outbox = finished->outbox;
    WSN_LOCK(&outbox->lock);
    finished->err = err ? g_memdup2(err, sizeof *err) : NULL;
    finished->is_finished = true;

    /* Publishers wake at half, and so in bursts rather than for each message. */
    bool was_high = outbox->bytes > MAX_BYTES / 2;
    outbox->bytes -= finished->bytes;
    if (was_high && outbox->bytes <= MAX_BYTES / 2)
        pthread_cond_broadcast(&outbox->eased);

    if (!outbox->is_telling && outbox->first == finished) {
        outbox->is_telling = true;
        wsn_workers_submit(outbox->workers, tell_finished, outbox);
    }
}

wsn_done wsn_outbox_add(wsn_outbox *outbox, size_t bytes, wsn_published_fn done, void *context,
                        wsn_id **id)
{
    ticket *added = g_new(ticket, 1);
    *added = (ticket){
        .outbox = outbox, .bytes = bytes + BYTES_PER_TICKET, .done = done, .context = context
    };
    *id = &added->id;

    WSN_LOCK(&outbox->lock);
    while (outbox->bytes >= MAX_BYTES)
        pthread_cond_wait(&outbox->eased, &outbox->lock);
    outbox->bytes += added->bytes;
    *outbox->last = added;
    outbox->last = &added->next;
    return (wsn_done){ .fn = on_finished, .context = added };
}
