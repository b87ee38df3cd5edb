/* A publish has three steps: check each notification, find its recipients, and append them all. */
#include "engine/dispatcher.h"
#include "engine/intake.h"
#include "engine/states.h"

enum {
    MAX_ROUTING_ON_LOOP_MS = 2,
    CAMERA_WARNING_INTERVAL_MS = 60 * 1000,
};

typedef struct {
    wsn_topic *topic;
    wsn_route route;
} routing;

typedef struct {
    wsn_realm *realm;
    wsn_profile *profile;
    wsn_resource *registration, *pull_point;
    GHashTable *new_topics; /* the keys of those that this publish would bring into being */
    wsn_done done;
    size_t offered_count, count, routed_count;
    routing *routings;
    wsn_posting postings[];
} publication;

static wsn_status find_target(publication *job, const wsn_principal *caller,
                              const wsn_publish_target *target, wsn_error *err)
{
    wsn_catalogue *catalogue = job->realm->catalogue;
    if (target && wsn_id_is_set(&target->pull_point)) {
        job->pull_point = wsn_catalogue_find(catalogue, &target->pull_point, NULL);
        if (!job->pull_point || job->pull_point->kind != WSN_PULL_POINT)
            return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                            "there is no such pull point; create a new one");
    } else if (target && wsn_id_is_set(&target->secret)) {
        job->registration = wsn_catalogue_find_by_secret(catalogue, &target->secret);
        if (!job->registration)
            return wsn_fail(
                err, WSN_RESOURCE_UNKNOWN,
                "the registration that this address belongs to has ended; register again");
    } else if (job->profile->settings.require_registration && caller->trust != WSN_TRUST_OPERATOR) {
        return wsn_fail(err, WSN_REGISTRATION_REJECTED,
                        "publishers.require_registration is set: call RegisterPublisher, and send "
                        "Notify to the ConsumerReference in its reply");
    }
    return WSN_OK;
}

static wsn_status check_registered(const publication *job, const wsn_topic *topic, wsn_error *err)
{
    const GPtrArray *patterns = job->registration->topics;
    if (!patterns || patterns->len == 0)
        return WSN_OK;
    for (guint i = 0; topic && i < patterns->len; i++)
        if (wsn_pattern_matches(patterns->pdata[i], job->profile->topics, topic))
            return WSN_OK;
    return wsn_fail(err, WSN_FORBIDDEN,
                    "this address takes only the topics that were registered, not %.200s",
                    topic ? wsn_topic_key(topic) : "a message without a topic");
}

static wsn_status check_rights(const publication *job, const wsn_principal *publisher,
                               const wsn_topic *topic, wsn_error *err)
{
    if (job->registration)
        WSN_TRY(check_registered(job, topic, err));
    if (job->pull_point && publisher->identity &&
        g_strcmp0(publisher->identity, job->pull_point->owner.identity) == 0)
        return WSN_OK;
    return wsn_realm_require(job->realm, job->profile, publisher, WSN_MAY_PUBLISH, topic, err);
}

static wsn_status check_room_for(publication *job, const wsn_topic *topic, wsn_error *err)
{
    wsn_topic_registry *used = job->realm->used_topics;
    const char *key = wsn_topic_key(topic);
    if (wsn_topic_registry_has(used, key) || wsn_topic_set_declares(job->profile->topics, topic))
        return WSN_OK;
    if (!job->new_topics)
        job->new_topics = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(job->new_topics, g_strdup(key));
    size_t max = job->profile->settings.max_topics;
    if (wsn_topic_registry_count(used) + g_hash_table_size(job->new_topics) <= max)
        return WSN_OK;
    return wsn_fail(err, WSN_LIMIT_REACHED,
                    "the broker has its limit of %zu topics, so %.200s cannot be added; use an "
                    "existing topic, or raise limits.topics",
                    max, key);
}

static wsn_status take_in(publication *job, const wsn_principal *publisher,
                          const wsn_notification *notification, const wsn_id *id, wsn_error *err)
{
    g_autoptr(wsn_topic) topic = NULL;
    if (notification->topic)
        WSN_TRY(wsn_intake_topic(job->profile, notification->topic, &topic, err));
    WSN_TRY(check_rights(job, publisher, topic, err));

    /* A pull point is a consumer like any other: it takes any producer's topics, and is the end
     * of the way. */
    wsn_notification taken = *notification;
    if (job->pull_point) {
        taken.hops = NULL;
    } else {
        bool is_loop = false;
        WSN_TRY(wsn_intake_check_hops(job->realm, notification, &is_loop, err));
        if (is_loop)
            return WSN_OK;
        WSN_TRY(wsn_intake_admit(job->profile, topic, notification, err));
        if (topic && !notification->is_event)
            WSN_TRY(check_room_for(job, topic, err));
    }

    job->postings[job->count] = (wsn_posting){
        .message = wsn_intake_message(&taken, topic, publisher->identity, id),
        .is_publication = !job->pull_point,
    };
    job->routings[job->count++].topic = g_steal_pointer(&topic);
    return WSN_OK;
}

static void warn_of_camera(const publication *job, const char *what, const wsn_error *err)
{
    wsn_log_level level =
        wsn_log_pace_every(&job->realm->camera_warnings, CAMERA_WARNING_INTERVAL_MS);
    wsn_log_about(&job->realm->log, level, &job->registration->id, NULL,
                  "a message of camera %s %s: %s", job->registration->name, what, err->text);
}

static void take_in_from_camera(publication *job, wsn_notification notification, const wsn_id *id)
{
    const wsn_principal *owner = &job->registration->owner;
    wsn_error err, cause;
    notification.producer = job->registration->stamp;
    if (take_in(job, owner, &notification, id, &err) == WSN_OK)
        return;

    /* Many cameras ignore the topics that they were asked for. */
    if (err.reason == WSN_FORBIDDEN)
        return;
    notification.topic = NULL;
    if (take_in(job, owner, &notification, id, &cause) == WSN_OK) {
        warn_of_camera(job, "goes on without its topic", &err);
        return;
    }
    warn_of_camera(job, "is left out", &err);
    wsn_realm_notice(job->realm,
                     (wsn_event){ .kind = WSN_EVENT_REFUSED, .detail = err.text, .count = 1 });
}

static wsn_status refuse_for_quota(const wsn_resource *subscription, wsn_error *err)
{
    return wsn_fail(err, WSN_BACKLOG_FULL,
                    "the backlog of the standing subscription \"%s\" (%s) has reached "
                    "backlog.max_bytes; try again when its consumer has caught up",
                    subscription->name ? subscription->name : "",
                    wsn_id_format(&subscription->id).text);
}

/* NULL if the subscription is gone, or may not see the topic. */
static const wsn_resource *find_entitled_locked(const publication *job, wsn_key key,
                                                const wsn_topic *topic)
{
    const wsn_listing *listing = wsn_catalogue_peek(job->realm->catalogue, key);
    return listing && wsn_realm_allows(job->realm, job->profile, &listing->resource->owner,
                                       WSN_MAY_SUBSCRIBE, topic)
               ? listing->resource
               : NULL;
}

/* Leaves out the recipients that may not see the topic. */
static wsn_status screen(const publication *job, routing *item, wsn_error *err)
{
    GArray *recipients = item->route.recipients;
    guint kept = 0;
    WSN_READ_LOCK(wsn_catalogue_lock(job->realm->catalogue));
    for (guint i = 0; i < recipients->len; i++) {
        wsn_key key = g_array_index(recipients, wsn_key, i);
        const wsn_resource *subscription = find_entitled_locked(job, key, item->topic);
        if (!subscription)
            continue;
        if (subscription->is_full)
            return refuse_for_quota(subscription, err);
        g_array_index(recipients, wsn_key, kept++) = key;
    }
    g_array_set_size(recipients, kept);

    GArray *casualties = item->route.casualties;
    for (guint i = casualties ? casualties->len : 0; i-- > 0;) {
        if (!find_entitled_locked(job, g_array_index(casualties, wsn_casualty, i).queue,
                                  item->topic))
            g_array_remove_index_fast(casualties, i);
    }
    return WSN_OK;
}

static void log_unmatched(wsn_realm *realm, const wsn_message *message, const wsn_topic *topic)
{
    if (message->is_event || !wsn_topic_registry_first_miss(realm->used_topics, message->topic))
        return;
    g_autofree char *near_miss = topic ? wsn_realm_near_miss(realm, topic) : NULL;
    wsn_log_about(&realm->log, near_miss ? WSN_LOG_WARNING : WSN_LOG_INFO, NULL, &message->id,
                  "a message on %s matched no subscription%s%s",
                  topic ? message->topic : "no topic", near_miss ? "; near miss: " : "",
                  near_miss ? near_miss : "");
}

static void report_published(wsn_realm *realm, const wsn_posting *posting, const wsn_topic *topic)
{
    if (posting->is_publication)
        wsn_states_note(realm->states, posting->message);
    if (posting->recipient_count + posting->casualty_count == 0)
        log_unmatched(realm, posting->message, topic);
    wsn_realm_notice(realm, (wsn_event){ .kind = WSN_EVENT_PUBLISHED,
                                         .message = posting->message,
                                         .count = (int64_t)posting->recipient_count });
    for (size_t i = 0; i < posting->casualty_count; i++) {
        g_autoptr(wsn_resource) subscription =
            wsn_catalogue_find_by_key(realm->catalogue, posting->casualties[i].queue);
        if (subscription)
            wsn_realm_report_dead_letter(realm, subscription, posting->message,
                                         posting->casualties[i].reason);
    }
}

/* Only a publish that makes work for the queues waits for them. */
static bool is_held_back(const publication *job)
{
    size_t recipient_count = 0;
    for (size_t i = 0; i < job->count; i++)
        recipient_count += job->postings[i].recipient_count;
    for (size_t i = 0; recipient_count > 0 && i < job->realm->dispatcher_count; i++)
        if (wsn_pace_hold(job->realm->dispatchers[i]->pace, job->done))
            return true;
    return false;
}

static void finish(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    publication *job = context;
    if (err)
        wsn_realm_notice(job->realm, (wsn_event){ .kind = WSN_EVENT_REFUSED,
                                                  .detail = err->text,
                                                  .count = (int64_t)job->offered_count });
    for (size_t i = 0; i < job->count; i++) {
        if (!err)
            report_published(job->realm, &job->postings[i], job->routings[i].topic);
        if (job->routings[i].route.recipients)
            wsn_route_clear(&job->routings[i].route);
        wsn_topic_unref(job->routings[i].topic);
        wsn_message_unref(job->postings[i].message);
    }
    if (err || !is_held_back(job))
        wsn_done_finish(job->done, err, NULL);

    if (job->new_topics)
        g_hash_table_unref(job->new_topics);
    wsn_resource_unref(job->registration);
    wsn_resource_unref(job->pull_point);
    wsn_profile_unref(job->profile);
    g_free(job);
}

/* WSN_UNAVAILABLE with WSN_BUSY if it was `hurried` and the filters take too long. */
static wsn_status route_next(publication *job, bool hurried, wsn_error *err)
{
    wsn_posting *posting = &job->postings[job->routed_count];
    routing *item = &job->routings[job->routed_count];
    if (job->pull_point) {
        posting->recipients = &job->pull_point->key;
        posting->recipient_count = 1;
        return WSN_OK;
    }

    wsn_route_query query =
        wsn_intake_query(job->realm, job->profile, posting->message, item->topic);
    wsn_route route;
    if (!wsn_router_route(job->realm->router, &query, hurried, &route))
        return wsn_fail(err, WSN_BUSY, "the filters need a worker");
    item->route = route;
    WSN_TRY(screen(job, item, err));
    posting->recipients = (const wsn_key *)route.recipients->data;
    posting->recipient_count = route.recipients->len;
    posting->casualties = route.casualties ? (const wsn_casualty *)route.casualties->data : NULL;
    posting->casualty_count = route.casualties ? route.casualties->len : 0;
    return WSN_OK;
}

static void continue_on_worker(void *context);

static void route_and_append(publication *job)
{
    bool hurried = wsn_loop_current() != NULL;
    int64_t deadline_ms = hurried && job->count > 1 ? wsn_steady_ms() + MAX_ROUTING_ON_LOOP_MS : 0;
    for (; job->routed_count < job->count; job->routed_count++) {
        wsn_error err;
        bool is_late = deadline_ms && wsn_steady_ms() > deadline_ms;
        if (!is_late && route_next(job, hurried, &err) == WSN_OK)
            continue;
        if (is_late || err.reason == WSN_BUSY) {
            wsn_realm_begin_work(job->realm);
            wsn_workers_submit(job->realm->workers, continue_on_worker, job);
        } else {
            finish(job, &err, NULL);
        }
        return;
    }
    if (job->count == 0)
        finish(job, NULL, NULL);
    else
        wsn_store_append(job->realm->store, job->postings, job->count,
                         (wsn_done){ .fn = finish, .context = job });
}

static void continue_on_worker(void *context)
{
    wsn_realm *realm = ((publication *)context)->realm;
    route_and_append(context);
    wsn_realm_end_work(realm);
}

void wsn_realm_publish(wsn_realm *realm, const wsn_principal *caller,
                       const wsn_publish_target *target, const wsn_notification *notifications,
                       size_t count, wsn_id *ids, wsn_done done)
{
    publication *job = g_malloc0(sizeof *job + count * (sizeof(wsn_posting) + sizeof(routing)));
    job->realm = realm;
    job->profile = wsn_realm_ref_profile(realm);
    job->done = done;
    job->offered_count = count;
    job->routings = (routing *)&job->postings[count];
    for (size_t i = 0; i < count; i++)
        ids[i] = wsn_id_random();

    wsn_error err;
    wsn_status status = find_target(job, caller, target, &err);
    const wsn_principal *publisher = job->registration ? &job->registration->owner : caller;
    for (size_t i = 0; status == WSN_OK && i < count; i++) {
        if (job->registration && job->registration->stamp)
            take_in_from_camera(job, notifications[i], &ids[i]);
        else
            status = take_in(job, publisher, &notifications[i], &ids[i], &err);
        if (status != WSN_OK && count > 1)
            wsn_error_prefix(&err, "message %zu of %zu: ", i + 1, count);
    }
    if (status == WSN_OK)
        route_and_append(job);
    else
        finish(job, &err, NULL);
}
