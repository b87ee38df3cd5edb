/* Subscribing at whichever broker of a group answers a search. */
#include <string.h>

#include "upstream/collector.h"

/* It outlives a line that closes meanwhile. */
typedef struct {
    wsn_line *line;
    int64_t lease_ms;
    wsn_answer_fn done;
    void *context;
} search;

static void on_found(void *context, const wsn_error *err, void *result)
{
    g_autofree search *self = context;
    g_autofree char *url = result;
    if (!self->line)
        return;

    self->line->state = NULL;
    if (err)
        self->done(self->context, err, NULL);
    else
        wsn_push_subscribe_at(self->line, &(wsn_reference){ .address = url }, self->lease_ms,
                              self->done, self->context);
}

static void subscribe(wsn_line *line, int64_t lease_ms, wsn_answer_fn done, void *context)
{
    search *self = line->state = g_new(search, 1);
    *self = (search){ line, lease_ms, done, context };
    wsn_done found = { line->loop, on_found, self };

    if (line->finder.find)
        line->finder.find(line->finder.context,
                          line->registration->peer.address + strlen(WSN_DISCOVER_PREFIX),
                          wsn_caller_has_credentials(line->caller), found);
    else
        wsn_done_failf(found, WSN_PEER_UNAVAILABLE, "this broker cannot search for others");
}

static void abandon(wsn_line *line)
{
    search *self = line->state;
    if (self)
        self->line = NULL;
}

const wsn_collector wsn_found_collector = { .subscribe = subscribe, .close = abandon };
