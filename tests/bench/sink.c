#include "bench/sink.h"

typedef struct {
    sink *tally;
    size_t subscriber;
    listener *server;
} consumer;

static void consumer_free(void *pointer)
{
    consumer *ended = pointer;
    listener_free(ended->server);
    g_free(ended);
}

sink *sink_new(const workload *work)
{
    g_autofree char *payload = workload_payload(work);
    sink *tally = g_new(sink, 1);
    *tally = (sink){ .work = work,
                     .payload = g_string_new(payload),
                     .seen = g_array_new(false, true, 1),
                     .consumers = g_ptr_array_new_with_free_func(consumer_free) };
    return tally;
}

void sink_free(sink *tally)
{
    g_ptr_array_free(tally->consumers, true);
    g_array_free(tally->seen, true);
    g_string_free(tally->payload, true);
    g_free(tally);
}

static bool is_first_arrival(sink *tally, size_t subscriber, size_t number)
{
    size_t bit = number * tally->work->fanout + subscriber % tally->work->fanout;
    if (bit / 8 >= tally->seen->len)
        g_array_set_size(tally->seen, (guint)(bit / 8 + 4096));
    guint8 *byte = &g_array_index(tally->seen, guint8, bit / 8), mask = (guint8)(1U << bit % 8);
    bool first = !(*byte & mask);
    *byte |= mask;
    return first;
}

static void count(sink *tally, size_t subscriber, size_t number)
{
    const workload *work = tally->work;
    if (number >= tally->published || number % workload_groups(work) != subscriber / work->fanout) {
        tally->wrong++;
    } else if (!is_first_arrival(tally, subscriber, number)) {
        tally->duplicates++;
    } else {
        tally->received++;
        if (tally->arrived)
            tally->arrived(tally->context, number);
    }
}

void sink_check(sink *tally, size_t subscriber, const char *body, size_t size)
{
    const char *at = body;
    for (size_t number; workload_read(tally->work, tally->payload, &at, body + size, &number);)
        count(tally, subscriber, number);
    if (at == body)
        tally->wrong++;
}

static void on_delivery(void *context, wire *from, const http_message *request)
{
    consumer *to = context;
    wire_accept_request(from);
    sink_check(to->tally, to->subscriber, request->body, request->size);
}

int sink_listen(sink *tally, size_t subscriber, int poller, SSL_CTX *tls)
{
    int port = 0;
    consumer *added = g_new(consumer, 1);
    wire_setup setup = { .poller = poller, .tls = tls, .received = on_delivery, .context = added };
    *added = (consumer){ tally, subscriber, listener_new(&port, setup) };
    g_ptr_array_add(tally->consumers, added);
    return port;
}
