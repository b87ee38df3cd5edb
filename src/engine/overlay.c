/* The topics that clients have added to the topic set, kept as one record. */
#include <jansson.h>

#include "engine/realm_private.h"
#include "engine/topics.h"

typedef struct {
    wsn_realm *realm;
    wsn_principal caller;
    wsn_topics_edit edit;
    char *document;
    wsn_done done;
} editing;

void wsn_realm_load_overlay(wsn_realm *realm, const wsn_record *record)
{
    json_t *body = json_loads(record->body, 0, NULL);
    WSN_LOCK(&realm->lock);
    g_free(realm->overlay.document);
    realm->overlay.document = g_strdup(json_string_value(json_object_get(body, "document")));
    realm->overlay.key = record->key;
    realm->overlay.version = record->version;
    json_decref(body);
    wsn_realm_rebuild_profile_locked(realm, &realm->profile->settings);
}

static wsn_status make_body(const editing *job, char **body, wsn_error *err)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(job->realm);
    WSN_TRY(wsn_realm_require_some(job->realm, profile, &job->caller, WSN_MAY_MANAGE, NULL, err));
    g_autofree char *overlay = NULL;
    g_autoptr(GPtrArray) affected = NULL;
    WSN_TRY(
        wsn_topic_set_edit(profile->topics, job->edit, job->document, &overlay, &affected, err));

    size_t count = wsn_topic_set_topics(profile->topics)->len;
    size_t count_before = count;
    for (guint i = 0; i < affected->len; i++) {
        WSN_TRY(wsn_realm_require(job->realm, profile, &job->caller, WSN_MAY_MANAGE,
                                  affected->pdata[i], err));
        count = wsn_topic_set_declares(profile->topics, affected->pdata[i]) ? count - 1 : count + 1;
    }
    if (count > count_before && count > profile->settings.max_topics)
        return wsn_fail(err, WSN_LIMIT_REACHED, "that would make %zu topics; limits.topics is %zu",
                        count, profile->settings.max_topics);

    json_t *object = json_pack("{ss?}", "document", overlay);
    *body = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    return WSN_OK;
}

static wsn_record current_record(wsn_realm *realm)
{
    WSN_LOCK(&realm->lock);
    return (wsn_record){ .key = realm->overlay.key,
                         .version = realm->overlay.version,
                         .kind = WSN_OVERLAY_KIND,
                         .name = "overlay" };
}

static void attempt(void *context);

static void submit(editing *job)
{
    wsn_workers_submit(job->realm->workers, attempt, job);
}

static void on_written(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    editing *job = context;
    if (err && err->reason == WSN_CONFLICT) {
        submit(job);
        return;
    }
    wsn_done_finish(job->done, err, NULL);
    wsn_realm_end_work(job->realm);
    wsn_principal_clear(&job->caller);
    g_free(job->document);
    g_free(job);
}

static void attempt(void *context)
{
    editing *job = context;
    /* The version comes first: if the set changes after this, the write conflicts. */
    wsn_record record = current_record(job->realm);
    g_autofree char *body = NULL;
    wsn_error err;
    if (make_body(job, &body, &err) != WSN_OK) {
        on_written(job, &err, NULL);
        return;
    }
    record.body = body;
    wsn_store_write(job->realm->store, &record, (wsn_done){ .fn = on_written, .context = job });
}

void wsn_realm_edit_topics(wsn_realm *realm, const wsn_principal *caller, wsn_topics_edit edit,
                           const char *document, wsn_done done)
{
    editing *job = g_new(editing, 1);
    *job = (editing){ realm, wsn_principal_copy(caller), edit, g_strdup(document), done };
    wsn_realm_begin_work(realm);
    submit(job);
}
