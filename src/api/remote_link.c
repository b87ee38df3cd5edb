/* One subscription at a remote broker: a keeper holds it, and a puller or the inlet receives. */
#include <string.h>

#include "api/remote.h"
#include "api/remote_memo.h"
#include "base/names.h"

typedef struct {
    wsn_remote *remote;
    const char *key;
    bool is_lasting; /* it has a name and a memo, so its lease must outlast the host's absence */
    GArray *filters;
    wsn_memo memo;

    /* The rest belongs to the loop. */
    wsn_caller *caller;
    wsn_keeper *keeper;
    wsn_puller *puller;
    wsn_done waiting; /* the caller of open or close, until it is told */
    bool is_open, is_closing, keeps, is_paused;
    wsn_error trouble; /* without a reason if there is none */

    /* The keeper's request to subscribe, while the pull point is being seen to. */
    int64_t lease_ms;
    wsn_answer_fn subscribed;
    void *subscribed_context;
} remote_link;

static void tell_caller(remote_link *link, const wsn_error *err)
{
    wsn_done waiting = link->waiting;
    link->waiting = WSN_IGNORE;
    wsn_done_finish(waiting, err, NULL);
}

static void on_trouble(void *context, const wsn_error *err)
{
    remote_link *link = context;
    const wsn_log *log = &link->remote->journal.log;
    const char *broker = link->memo.broker.address;
    if (link->is_closing)
        return;

    if (wsn_place_is_in_doubt(link->remote, err))
        wsn_place_look(link->remote, WSN_IGNORE);
    if (err && link->waiting.fn)
        tell_caller(link, err);
    else if (err && !link->trouble.reason)
        wsn_log_write(log, WSN_LOG_WARNING, "a subscription at %s is failing: %s", broker,
                      err->text);
    else if (!err)
        wsn_log_write(log, WSN_LOG_INFO, "a subscription at %s works again", broker);
    link->trouble = err ? *err : (wsn_error){ 0 };
}

/* This blocks the loop, but only when a subscription is made or lost. */
static void save(remote_link *link)
{
    wsn_error err;
    if (wsn_memo_save(&link->memo, &err) != WSN_OK)
        on_trouble(link, &err);
}

static void on_notes(void *context, const char *notes)
{
    remote_link *link = context;
    g_free(link->memo.notes);
    link->memo.notes = g_strdup(notes);
    save(link);
}

static void subscribe_for(remote_link *link, const wsn_reference *consumer)
{
    wsn_call call = { link->caller, &link->memo.broker, link->subscribed,
                      link->subscribed_context };
    wsn_call_subscribe(call, &(wsn_subscribe_request){ .consumer = *consumer,
                                                       .filters = link->filters,
                                                       .lease_ms = link->lease_ms });
}

static void on_pull_point_made(void *context, const wsn_error *err, const wsn_answer *answer)
{
    remote_link *link = context;
    if (err) {
        link->subscribed(link->subscribed_context, err, NULL);
        return;
    }
    link->memo.pull_point = wsn_reference_copy(&answer->reference);
    save(link);
    subscribe_for(link, &link->memo.pull_point);
}

static void make_pull_point(remote_link *link)
{
    g_autofree char *factory = wsn_pull_point_factory(link->memo.broker.address);
    wsn_call_create_pull_point((wsn_call){ link->caller, &(wsn_reference){ .address = factory },
                                           on_pull_point_made, link });
}

static void drop_pull_point(remote_link *link)
{
    wsn_log_write(&link->remote->journal.log, WSN_LOG_WARNING,
                  "%s has forgotten a subscription, which will be made again; messages of the "
                  "time between will not come",
                  link->memo.broker.address);
    g_clear_pointer(&link->puller, wsn_puller_free);
    wsn_reference_clear(&link->memo.pull_point);
    link->memo.pull_point = (wsn_reference){ 0 };
}

static void on_pull_point_checked(void *context, const wsn_error *err,
                                  const wsn_answer *answer G_GNUC_UNUSED)
{
    remote_link *link = context;
    if (link->memo.pull_point.address && err && err->reason == WSN_RESOURCE_UNKNOWN)
        drop_pull_point(link);
    if (link->memo.pull_point.address)
        subscribe_for(link, &link->memo.pull_point);
    else
        make_pull_point(link);
}

static void subscribe(void *context, int64_t lease_ms, wsn_answer_fn done, void *done_context)
{
    remote_link *link = context;
    link->lease_ms = lease_ms;
    link->subscribed = done;
    link->subscribed_context = done_context;

    if (link->remote->inlet) {
        g_autofree char *address = wsn_inlet_address(link->remote->inlet, link->memo.secret);
        subscribe_for(link, &(wsn_reference){ .address = address });
    } else if (link->memo.pull_point.address) {
        wsn_call_get_property(
            (wsn_call){ link->caller, &link->memo.pull_point, on_pull_point_checked, link },
            "http://docs.oasis-open.org/wsrf/rl-2", "CurrentTime");
    } else {
        make_pull_point(link);
    }
}

static void on_pull_point_lost(void *context)
{
    remote_link *link = context;
    drop_pull_point(link);
    if (!link->is_closing)
        wsn_keeper_lost(link->keeper);
}

static void on_held(void *context, const wsn_reference *subscription)
{
    remote_link *link = context;
    if (!subscription || link->is_closing)
        return;

    /* If opening has already failed, messages must not start towards a gate that stays shut. */
    link->is_open |= link->waiting.fn != NULL;
    if (!link->is_open)
        return;
    if (!link->remote->inlet && !link->puller && link->memo.pull_point.address)
        link->puller = wsn_puller_new(link->remote, &link->memo.pull_point, link->key,
                                      on_pull_point_lost, link);
    tell_caller(link, NULL);
}

static void on_closed(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    remote_link *link = context;
    wsn_error failure = err ? *err : link->trouble;
    g_clear_pointer(&link->puller, wsn_puller_free);
    wsn_caller_free(link->caller);
    wsn_keeper_free(link->keeper);
    link->remote->links = g_list_remove(link->remote->links, link);
    tell_caller(link, failure.reason && failure.reason != WSN_RESOURCE_UNKNOWN ? &failure : NULL);
}

static void on_pull_point_destroyed(void *link, const wsn_error *err,
                                    const wsn_answer *answer G_GNUC_UNUSED)
{
    on_closed(link, err, NULL);
}

static void on_keeper_ended(void *context, const wsn_error *err)
{
    remote_link *link = context;
    link->trouble = err ? *err : (wsn_error){ 0 };
    if (link->puller)
        wsn_puller_finish(link->puller, (wsn_done){ .fn = on_closed, .context = link });
    else if (!link->keeps && !err && link->memo.pull_point.address)
        wsn_call_destroy_pull_point(
            (wsn_call){ link->caller, &link->memo.pull_point, on_pull_point_destroyed, link });
    else
        on_closed(link, NULL, NULL);
}

static const wsn_keeper_hooks hooks = { subscribe, on_held, on_notes, on_trouble, on_keeper_ended };

static void start_keeper(remote_link *link)
{
    wsn_remote *remote = link->remote;
    if (!link->memo.broker.address)
        link->memo.broker = wsn_reference_copy(&remote->broker);
    wsn_keeper_options options = { .loop = remote->loop,
                                   .caller = wsn_remote_caller_new(remote),
                                   .timing = remote->config->settings.upstream,
                                   .producer = link->memo.broker.address,
                                   .terms = link->memo.terms,
                                   .notes = link->memo.notes,
                                   .pauses = remote->inlet != NULL,
                                   .hooks = &hooks,
                                   .context = link };
    if (link->is_lasting)
        options.timing.lease_ms = 0;
    link->caller = options.caller;
    link->keeper = wsn_keeper_new(&options);
    wsn_keeper_want(link->keeper, !link->is_paused);
}

static void start(void *context)
{
    remote_link *link = context;
    wsn_remote *remote = link->remote;
    remote->links = g_list_prepend(remote->links, link);
    if (remote->inlet)
        wsn_inlet_route(remote->inlet, link->memo.secret, link->key);
    start_keeper(link);
}

/* A lasting one waits for the broker that holds its backlog. */
void wsn_link_follow(void *context)
{
    remote_link *link = context;
    if (link->is_closing || link->is_lasting)
        return;
    g_clear_pointer(&link->puller, wsn_puller_free);
    wsn_caller_free(link->caller);
    wsn_keeper_free(link->keeper);

    wsn_memo left = link->memo;
    link->memo = (wsn_memo){ .secret = g_steal_pointer(&left.secret),
                             .terms = g_steal_pointer(&left.terms) };
    wsn_memo_clear(&left);
    link->trouble = (wsn_error){ 0 };
    start_keeper(link);
}

static char *write_terms(const remote_link *link)
{
    const wsn_inlet *inlet = link->remote->inlet;
    g_autofree char *address = inlet ? wsn_inlet_address(inlet, link->memo.secret) : NULL;
    GString *terms = g_string_new(address);
    for (guint i = 0; i < link->filters->len; i++)
        wsn_expression_append_element(terms, g_array_index(link->filters, wsn_filter, i).expression,
                                      WSN_NS_WSND, "Filter");
    return g_string_free(terms, false);
}

static wsn_status prepare(remote_link *link, const char *name, const GArray *filters,
                          wsn_error *err)
{
    /* A slip must not cost the subscription that an earlier run made. */
    g_autoptr(wsn_selector) selector = NULL;
    WSN_TRY(wsn_selector_parse(filters, NULL, &selector, err));
    for (guint i = 0; i < filters->len; i++) {
        const wsn_filter *filter = &g_array_index(filters, wsn_filter, i);
        wsn_filters_adopt(link->filters, filter->kind, wsn_expression_copy(filter->expression));
    }

    wsn_remote *remote = link->remote;
    wsn_memo *memo = &link->memo;
    WSN_TRY(wsn_memo_load(memo, remote->data_folder, remote->home, name, err));
    link->is_lasting = memo->path != NULL;
    bool is_pushed = memo->secret || remote->inlet;
    if (remote->inlet && !memo->secret) {
        wsn_id secret = wsn_id_random();
        memo->secret = g_strdup(wsn_id_format(&secret).text);
    }

    /* A pull point keeps its backlog when the subscription that feeds it is replaced. */
    g_autofree char *earlier = memo->terms;
    memo->terms = write_terms(link);
    if (is_pushed && memo->notes && g_strcmp0(earlier, memo->terms) != 0)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "the subscription %s was made with another filter or push address, and "
                        "changing that would lose its backlog; subscribe as before and "
                        "unsubscribe, or choose another name",
                        name);
    return WSN_OK;
}

static void free_link(remote_link *link)
{
    wsn_memo_clear(&link->memo);
    g_array_unref(link->filters);
    g_free(link);
}

wsn_status wsn_link_open(wsn_form *form, wsn_subscription *subscription, const GArray *filters,
                         wsn_error *err)
{
    remote_link *link = g_new0(remote_link, 1);
    link->remote = (wsn_remote *)form;
    link->key = subscription->key;
    link->filters = wsn_filters_new();
    wsn_status status = prepare(link, subscription->name, filters, err);
    if (status != WSN_OK) {
        free_link(link);
        return status;
    }

    bool is_resumed = link->memo.notes || link->memo.pull_point.address;
    subscription->link = link;
    wsn_waiter waiter;
    link->waiting = wsn_waiter_done(&waiter);
    wsn_loop_post(link->remote->loop, start, link);
    status = wsn_wait(&waiter, NULL, err);
    if (status != WSN_OK)
        wsn_link_close(form, subscription, is_resumed, NULL);
    return status;
}

static void hold(void *context)
{
    remote_link *link = context;
    link->is_paused = link->remote->inlet != NULL;
    wsn_keeper_want(link->keeper, !link->is_paused);
}

static void let_flow(void *context)
{
    remote_link *link = context;
    link->is_paused = false;
    wsn_keeper_want(link->keeper, true);
    if (link->puller)
        wsn_puller_wake(link->puller);
}

void wsn_link_set_paused(wsn_form *form, wsn_subscription *subscription, bool paused)
{
    wsn_loop_post(((wsn_remote *)form)->loop, paused ? hold : let_flow, subscription->link);
}

typedef struct {
    remote_link *link;
    bool keeps;
    wsn_done done;
} farewell;

static void begin_closing(void *context)
{
    const farewell *asked = context;
    remote_link *link = asked->link;
    link->waiting = asked->done;
    link->is_closing = true;
    link->keeps = asked->keeps;
    if (link->remote->inlet)
        wsn_inlet_route(link->remote->inlet, link->memo.secret, NULL);

    if (link->keeps) {
        wsn_keeper_halt(link->keeper);
    } else {
        g_clear_pointer(&link->puller, wsn_puller_free);
        wsn_keeper_end(link->keeper);
    }
}

wsn_status wsn_link_close(wsn_form *form, wsn_subscription *subscription, bool keep, wsn_error *err)
{
    remote_link *link = subscription->link;
    wsn_waiter waiter;
    farewell asked = { link, keep && link->is_lasting, wsn_waiter_done(&waiter) };
    wsn_loop_post(((wsn_remote *)form)->loop, begin_closing, &asked);
    wsn_status status = wsn_wait(&waiter, NULL, err);
    if (!asked.keeps)
        wsn_memo_forget(&link->memo);
    free_link(link);
    return status;
}
