/* A pull runs on its resource's loop, where the feed tells of new messages. */
#include "engine/pull.h"

#include "engine/queue.h"

typedef struct {
    wsn_dispatcher *dispatcher;
    wsn_id id;
    wsn_key key;
    wsn_pull request;
    wsn_done done;
    wsn_timer *timer;
    bool is_taking, has_news, may_wait;
} pulling;

static pulling *held_pull(wsn_dispatcher *dispatcher, wsn_key key)
{
    return g_hash_table_lookup(dispatcher->pulls, WSN_KEY_TO_POINTER(key));
}

static void finish(pulling *job, const wsn_error *err, wsn_page *page)
{
    wsn_dispatcher *dispatcher = job->dispatcher;
    if (held_pull(dispatcher, job->key) == job)
        g_hash_table_remove(dispatcher->pulls, WSN_KEY_TO_POINTER(job->key));
    wsn_queue *queue = g_hash_table_lookup(dispatcher->queues, WSN_KEY_TO_POINTER(job->key));
    if (queue)
        wsn_tenure_note_use(queue);

    wsn_timer_free(job->timer);
    wsn_done_finish(job->done, err, page);
    g_free(job);
    wsn_realm_end_work(dispatcher->realm);
}

static void finish_empty(pulling *job)
{
    finish(job, NULL, g_new0(wsn_page, 1));
}

/* Makes dead letters of what the rules have come to forbid. An acknowledging pull can pass over
 * only the front of its page, so it keeps just what precedes the next such message. */
static bool remove_forbidden(pulling *job, const wsn_resource *resource, wsn_page *page)
{
    wsn_realm *realm = job->dispatcher->realm;
    size_t count = page->count;
    bool is_cut = false;
    page->count = 0;
    for (size_t i = 0; i < count; i++) {
        wsn_entry entry = page->entries[i];
        if (!is_cut &&
            wsn_realm_still_allows(realm, job->dispatcher->profile, resource, entry.message)) {
            page->entries[page->count++] = entry;
            continue;
        }
        is_cut = job->request.acknowledges && page->count > 0;
        if (!is_cut) {
            wsn_store_bury_copy(realm->store, job->key, entry.message, WSN_NO_LONGER_ALLOWED,
                                WSN_IGNORE);
            wsn_realm_report_dead_letter(realm, resource, entry.message, WSN_NO_LONGER_ALLOWED);
            job->request.acknowledged = entry.position;
        }
        wsn_message_unref(entry.message);
    }
    return page->count < count;
}

static void look(pulling *job);

static void on_taken(void *context, const wsn_error *err, void *result)
{
    pulling *job = context;
    g_autoptr(wsn_page) page = result;
    job->is_taking = false;
    if (err) {
        finish(job, err, NULL);
        return;
    }
    wsn_realm *realm = job->dispatcher->realm;
    g_autoptr(wsn_resource) resource = wsn_catalogue_find_by_key(realm->catalogue, job->key);
    bool was_censored = resource && remove_forbidden(job, resource, page);
    if (page->count > 0) {
        wsn_realm_notice(realm, (wsn_event){ .kind = WSN_EVENT_DELIVERED,
                                             .resource = resource,
                                             .message = page->entries[0].message,
                                             .count = (int64_t)page->count });
        finish(job, NULL, g_steal_pointer(&page));
    } else if (was_censored || (job->has_news && job->may_wait)) {
        look(job);
    } else if (!job->may_wait) {
        finish_empty(job);
    }
}

static void look(pulling *job)
{
    wsn_dispatcher *dispatcher = job->dispatcher;
    g_autoptr(wsn_resource) resource = NULL;
    wsn_error err;
    if (wsn_realm_get(dispatcher->realm, WSN_OPERATOR, &job->id, &resource, &err) != WSN_OK) {
        finish(job, &err, NULL);
        return;
    }
    if (resource->paused_ms) {
        if (!job->may_wait)
            finish_empty(job);
        return;
    }
    wsn_page_limit limit = dispatcher->profile->settings.pull_limit;
    limit.count = MIN(limit.count, job->request.max_count);
    job->is_taking = true;
    job->has_news = false;
    wsn_store_take(dispatcher->realm->store, job->key,
                   job->request.acknowledges ? job->request.acknowledged : 0, limit,
                   !job->request.acknowledges, (wsn_done){ dispatcher->loop, on_taken, job });
}

static void stop_waiting(void *context)
{
    pulling *job = context;
    job->may_wait = false;
    if (!job->is_taking)
        finish_empty(job);
}

static void look_after_feeders(void *context, const wsn_error *err G_GNUC_UNUSED,
                               void *result G_GNUC_UNUSED)
{
    pulling *job = context;
    job->is_taking = false;
    look(job);
}

/* The timers' clock is coarse, and a long poll must not end early (ON-4). */
enum {
    TIMER_SLACK_MS = 10
};

static void begin(void *context)
{
    pulling *job = context;
    wsn_dispatcher *dispatcher = job->dispatcher;
    pulling *earlier = held_pull(dispatcher, job->key);
    if (earlier && earlier->may_wait && !job->request.acknowledges) {
        wsn_error err;
        wsn_fail(&err, WSN_BUSY, "another request is already waiting here; send one at a time");
        finish(job, &err, NULL);
        return;
    }
    if (earlier)
        stop_waiting(earlier);

    job->may_wait =
        job->request.wait_ms > 0 && job->request.max_count > 0 && !dispatcher->is_stopping;
    if (job->may_wait) {
        g_hash_table_insert(dispatcher->pulls, WSN_KEY_TO_POINTER(job->key), job);
        job->timer = wsn_timer_new(dispatcher->loop, stop_waiting, job);
        wsn_timer_start(job->timer, job->request.wait_ms + TIMER_SLACK_MS);
    }
    /* A round trip through the store lets the feeders, which share this loop, finish what they are
     * forwarding and send what queued up behind it: a pull then finds what was just published. */
    job->is_taking = true;
    wsn_store_catch_up(dispatcher->realm->store,
                       (wsn_done){ dispatcher->loop, look_after_feeders, job });
}

void wsn_realm_pull(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                    const wsn_pull *pull, wsn_done done)
{
    size_t home = 0;
    g_autoptr(wsn_resource) listed = wsn_catalogue_find(realm->catalogue, id, &home);
    g_autoptr(wsn_resource) resource = NULL;
    wsn_error err;
    if (wsn_realm_get(realm, caller, id, &resource, &err) != WSN_OK) {
        wsn_done_fail(done, &err);
        return;
    }
    if (!listed || !wsn_resource_is_pulled(resource)) {
        wsn_done_failf(done, WSN_RESOURCE_UNKNOWN, "%s is a %s, and this needs a pull point",
                       wsn_id_format(id).text, wsn_resource_noun(resource->kind));
        return;
    }
    pulling *job = g_new(pulling, 1);
    *job = (pulling){ .dispatcher = wsn_dispatcher_at(realm, home),
                      .id = *id,
                      .key = resource->key,
                      .request = *pull,
                      .done = done };
    wsn_realm_begin_work(realm);
    wsn_loop_post(job->dispatcher->loop, begin, job);
}

void wsn_pull_wake(wsn_dispatcher *dispatcher, wsn_key key)
{
    pulling *job = g_hash_table_size(dispatcher->pulls) ? held_pull(dispatcher, key) : NULL;
    if (job && job->is_taking)
        job->has_news = true;
    else if (job)
        look(job);
}

void wsn_pull_end_all(wsn_dispatcher *dispatcher)
{
    g_autoptr(GList) jobs = g_hash_table_get_values(dispatcher->pulls);
    for (const GList *job = jobs; job; job = job->next)
        stop_waiting(job->data);
}

typedef struct {
    wsn_dispatcher *dispatcher;
    wsn_key key;
    const void *token;
} cancellation;

static void cancel(void *context)
{
    g_autofree cancellation *wanted = context;
    pulling *job = held_pull(wanted->dispatcher, wanted->key);
    if (job && job->request.token == wanted->token)
        stop_waiting(job);
}

void wsn_realm_cancel_pull(wsn_realm *realm, const wsn_id *id, const void *token)
{
    size_t home = 0;
    g_autoptr(wsn_resource) resource = wsn_catalogue_find(realm->catalogue, id, &home);
    if (!resource)
        return;
    cancellation wanted = { wsn_dispatcher_at(realm, home), resource->key, token };
    wsn_loop_post(wanted.dispatcher->loop, cancel, g_memdup2(&wanted, sizeof wanted));
}
