/* Subscribing at whichever broker of a group answers a search. */
#include "discovery/finder.h"
#include "upstream/collector.h"

typedef struct {
    wsn_finder *finder;

    /* The keeper's request, while a broker is being found. */
    int64_t lease_ms;
    wsn_answer_fn done;
    void *context;
} search;

static void on_found(void *context, const wsn_error *err, const char *url)
{
    const wsn_line *line = context;
    const search *self = line->state;
    if (err) {
        self->done(self->context, err, NULL);
        return;
    }
    wsn_log_about(line->log, WSN_LOG_INFO, &line->registration->id, NULL, "%s has found %s",
                  line->registration->peer.address, url);
    wsn_push_subscribe_at(line, &(wsn_reference){ .address = (char *)url }, self->lease_ms,
                          self->done, self->context);
}

static void subscribe(wsn_line *line, int64_t lease_ms, wsn_answer_fn done, void *context)
{
    if (!line->state)
        line->state = g_new0(search, 1);
    search *self = line->state;
    if (!self->finder)
        self->finder = wsn_finder_new(&(wsn_finder_options){
            .loop = line->loop,
            .client = line->parts->client,
            .location = line->registration->peer.address,
            .own_id = line->parts->own_id ? *line->parts->own_id : (wsn_id){ { 0 } },
            .found = on_found,
            .context = line,
        });
    *self = (search){ self->finder, lease_ms, done, context };

    g_autoptr(wsn_destination) destination =
        wsn_destinations_find(line->parts->destinations, line->registration);
    wsn_finder_look(self->finder, destination);
}

static void abandon(wsn_line *line)
{
    g_autofree search *self = line->state;
    if (self)
        wsn_finder_free(self->finder);
}

const wsn_collector wsn_found_collector = { .subscribe = subscribe, .close = abandon };
