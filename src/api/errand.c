#include "api/errand.h"

struct wsn_errand {
    wsn_taker taker;
    wsn_loop *loop;
    char *key;
    wsn_sent_fn done;
    void *context;
    atomic_bool is_cancelled;

    wsn_outcome outcome;
    wsn_error err;
    size_t count;
    wsn_message *messages[];
};

static void come_back(void *context)
{
    wsn_errand *errand = context;
    if (!errand->is_cancelled)
        errand->done(errand->context, &errand->outcome);
    for (size_t i = 0; i < errand->count; i++)
        wsn_message_unref(errand->messages[i]);
    g_free(errand->key);
    g_free(errand);
}

static wsn_verdict offer(wsn_errand *errand, const wsn_message *message)
{
    wsn_id_text id = wsn_id_format(&message->id);
    wsn_delivery delivery = { .id = wsn_id_is_set(&message->id) ? id.text : NULL,
                              .topic = message->topic,
                              .xml = message->payload,
                              .xml_bytes = message->payload_bytes };
    return errand->taker.offer(errand->taker.context, errand->key, &delivery, &errand->err);
}

static void run(void *context)
{
    wsn_errand *errand = context;
    wsn_outcome *outcome = &errand->outcome;
    while (outcome->delivered_count < errand->count && !errand->is_cancelled) {
        outcome->verdict = offer(errand, errand->messages[outcome->delivered_count]);
        if (outcome->verdict != WSN_DELIVERED)
            break;
        outcome->delivered_count++;
    }
    wsn_loop_post(errand->loop, come_back, errand);
}

wsn_errand *wsn_errand_start(const wsn_taker *taker, wsn_loop *loop, const char *key,
                             wsn_message *const *messages, size_t count, wsn_sent_fn done,
                             void *context)
{
    wsn_errand *errand = g_malloc(sizeof *errand + count * sizeof(wsn_message *));
    *errand = (wsn_errand){ .taker = *taker,
                            .loop = loop,
                            .key = g_strdup(key),
                            .done = done,
                            .context = context,
                            .outcome = { .verdict = WSN_DELIVERED, .detail = errand->err.text },
                            .count = count };
    for (size_t i = 0; i < count; i++)
        errand->messages[i] = wsn_message_ref(messages[i]);
    wsn_workers_submit(taker->workers, run, errand);
    return errand;
}

void wsn_errand_cancel(wsn_errand *errand)
{
    if (errand)
        errand->is_cancelled = true;
}
