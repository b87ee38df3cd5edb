#include "upstream/collector.h"

static void subscribe(wsn_line *line, int64_t lease_ms, wsn_answer_fn done, void *context)
{
    const wsn_subscribe_request request = {
        .consumer = { .address = line->order->consumer },
        .filters = line->order->filters,
        .lease_ms = lease_ms,
        .raw = line->registration->raw,
    };
    wsn_call_subscribe((wsn_call){ line->caller, &line->registration->peer, done, context },
                       &request);
}

const wsn_collector wsn_push_collector = { .subscribe = subscribe };
