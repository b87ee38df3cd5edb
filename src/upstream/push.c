#include "upstream/collector.h"

void wsn_push_subscribe_at(const wsn_line *line, const wsn_reference *producer, int64_t lease_ms,
                           wsn_answer_fn done, void *context)
{
    const wsn_subscribe_request request = {
        .consumer = { .address = line->order->consumer },
        .filters = line->order->filters,
        .lease_ms = lease_ms,
        .raw = line->registration->raw,
    };
    wsn_call_subscribe((wsn_call){ line->caller, producer, done, context }, &request);
}

static void subscribe(wsn_line *line, int64_t lease_ms, wsn_answer_fn done, void *context)
{
    wsn_push_subscribe_at(line, &line->registration->peer, lease_ms, done, context);
}

const wsn_collector wsn_push_collector = { .subscribe = subscribe };
