/* Ending a resource, and accounting for what was still waiting in it. */
#include <inttypes.h>

#include "engine/realm_private.h"
#include "engine/record.h"

typedef struct {
    wsn_realm *realm;
    wsn_resource *resource;
    wsn_disposal disposal;
    char *why;
    int64_t waiting_count;
    wsn_done done;
} removal;

static void on_counted(void *context, const wsn_error *err, void *result)
{
    g_autoptr(GArray) states = result;
    if (!err)
        ((removal *)context)->waiting_count = g_array_index(states, wsn_queue_state, 0).count;
}

static void account(const removal *job)
{
    const wsn_resource *resource = job->resource;
    bool is_buried = job->disposal == WSN_BURY_BACKLOG;
    bool is_routine = !is_buried && job->waiting_count == 0;
    g_autofree char *label = wsn_record_label(resource);
    wsn_log_about(&job->realm->log,
                  is_routine                        ? WSN_LOG_DEBUG
                  : is_buried && job->waiting_count ? WSN_LOG_WARNING
                                                    : WSN_LOG_INFO,
                  &resource->id, NULL, "%s %s ended: %s; %" PRId64 " waiting messages %s",
                  wsn_resource_noun(resource->kind),
                  resource->peer.address ? label : wsn_id_format(&resource->id).text, job->why,
                  job->waiting_count, is_buried ? "became dead letters" : "were given up");
    if (is_buried && job->waiting_count > 0)
        wsn_realm_notice(job->realm, (wsn_event){ .kind = WSN_EVENT_DEAD_LETTER,
                                                  .resource = resource,
                                                  .detail = job->why,
                                                  .count = job->waiting_count });
}

static void on_removed(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    removal *job = context;
    if (!err)
        account(job);
    wsn_done_finish(job->done, err, NULL);
    wsn_resource_unref(job->resource);
    g_free(job->why);
    g_free(job);
}

void wsn_realm_remove(wsn_realm *realm, const wsn_resource *resource, wsn_disposal disposal,
                      const char *why, wsn_done done)
{
    removal *job = g_new(removal, 1);
    *job = (removal){ realm, wsn_resource_ref(resource), disposal, g_strdup(why), 0, done };
    wsn_store_describe(realm->store, &resource->key, 1,
                       (wsn_done){ .fn = on_counted, .context = job });
    wsn_store_remove(realm->store, resource->key, resource->version, why,
                     disposal == WSN_BURY_BACKLOG, (wsn_done){ .fn = on_removed, .context = job });
}

typedef struct {
    wsn_realm *realm;
    wsn_id id;
    wsn_disposal disposal;
    char *why;
    wsn_done done;
} ending;

static void on_attempted(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    ending *job = context;
    /* The caller's right was established by the first attempt. */
    if (err && err->reason == WSN_CONFLICT)
        wsn_realm_end(job->realm, WSN_OPERATOR, &job->id, job->disposal, job->why, job->done);
    else
        wsn_done_finish(job->done, err, NULL);
    g_free(job->why);
    g_free(job);
}

void wsn_realm_end(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                   wsn_disposal disposal, const char *why, wsn_done done)
{
    g_autoptr(wsn_resource) resource = NULL;
    wsn_error err;
    if (wsn_realm_get(realm, caller, id, &resource, &err) != WSN_OK ||
        wsn_realm_require_not_standing(resource, &err) != WSN_OK) {
        wsn_done_fail(done, &err);
        return;
    }
    ending *job = g_new(ending, 1);
    *job = (ending){ realm, *id, disposal, g_strdup(why), done };
    wsn_realm_remove(realm, resource, disposal, why,
                     (wsn_done){ .fn = on_attempted, .context = job });
}

void wsn_realm_end_feeder(wsn_realm *realm, const wsn_id *subscription)
{
    wsn_realm_end(realm, WSN_OPERATOR, subscription, WSN_BURY_BACKLOG, "its pull point is gone",
                  WSN_IGNORE);
}

void wsn_realm_report_dead_letter(wsn_realm *realm, const wsn_resource *resource,
                                  const wsn_message *message, const char *reason)
{
    g_autofree char *label = wsn_record_label(resource);
    wsn_log_about(&realm->log, WSN_LOG_WARNING, &resource->id, &message->id,
                  "a message for %s became a dead letter: %s", label, reason);
    wsn_realm_notice(realm, (wsn_event){ .kind = WSN_EVENT_DEAD_LETTER,
                                         .resource = resource,
                                         .message = message,
                                         .detail = reason,
                                         .count = 1 });
}
