/* Finding resources and writing changes to them. A write names the version that it changes, so
 * of two that race, on this node or another, the loser starts again. */
#include "engine/realm_private.h"
#include "engine/record.h"

wsn_status wsn_realm_get(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                         wsn_resource **out, wsn_error *err)
{
    g_autoptr(wsn_resource) resource = wsn_catalogue_find(realm->catalogue, id, NULL);
    if (!resource)
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                        "there is no subscription, pull point or registration %s; it may have "
                        "expired or been ended, so make a new one",
                        wsn_id_format(id).text);
    WSN_TRY(wsn_realm_require_owner(realm, caller, resource, err));
    *out = g_steal_pointer(&resource);
    return WSN_OK;
}

bool wsn_realm_has(wsn_realm *realm, const wsn_id *id)
{
    g_autoptr(wsn_resource) by_id = wsn_catalogue_find(realm->catalogue, id, NULL);
    g_autoptr(wsn_resource) by_secret = wsn_catalogue_find_by_secret(realm->catalogue, id);
    return by_id || by_secret;
}

wsn_resource *wsn_realm_find_by_key(wsn_realm *realm, wsn_key key)
{
    return wsn_catalogue_find_by_key(realm->catalogue, key);
}

GPtrArray *wsn_realm_list(wsn_realm *realm, wsn_resource_kind kind, wsn_key after, size_t limit)
{
    return wsn_catalogue_list(realm->catalogue, kind, after, limit);
}

size_t wsn_realm_count(wsn_realm *realm, wsn_resource_kind kind)
{
    return wsn_catalogue_count(realm->catalogue, kind);
}

typedef struct {
    wsn_realm *realm;
    wsn_principal caller;
    wsn_id id;
    wsn_edit_fn edit; /* NULL when the resource is new */
    void *context;
    bool owns_context;
    wsn_resource *written;
    wsn_done done;
} change;

static void finish(change *job, const wsn_error *err)
{
    wsn_resource *result = NULL;
    if (!err && job->done.fn) {
        /* It may have ended already, in the same commit. */
        result = wsn_catalogue_find(job->realm->catalogue, &job->id, NULL);
        result = result ? result : wsn_resource_ref(job->written);
    }
    wsn_done_finish(job->done, err, result);
    wsn_resource_unref(job->written);
    wsn_principal_clear(&job->caller);
    if (job->owns_context)
        g_free(job->context);
    g_free(job);
}

static void attempt(change *job);

static void on_written(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    change *job = context;
    if (err && err->reason == WSN_CONFLICT && job->edit)
        attempt(job);
    else
        finish(job, err);
}

static void write_draft(change *job, const wsn_resource *draft)
{
    wsn_resource_unref(job->written);
    job->written = wsn_resource_ref(draft);
    wsn_record_write(job->realm->store, draft, (wsn_done){ .fn = on_written, .context = job });
}

static void attempt(change *job)
{
    g_autoptr(wsn_resource) current = NULL;
    wsn_error err;
    if (wsn_realm_get(job->realm, &job->caller, &job->id, &current, &err) != WSN_OK) {
        finish(job, &err);
        return;
    }
    g_autoptr(wsn_resource) draft = wsn_resource_copy(current);
    if (job->edit(draft, job->context, &err) == WSN_OK)
        write_draft(job, draft);
    else
        finish(job, &err);
}

void wsn_realm_add(wsn_realm *realm, const wsn_resource *resource, wsn_done done)
{
    change *job = g_new(change, 1);
    *job = (change){ .realm = realm, .id = resource->id, .done = done };
    write_draft(job, resource);
}

static void start(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id, wsn_edit_fn edit,
                  void *context, bool owns_context, wsn_done done)
{
    change *job = g_new(change, 1);
    *job =
        (change){ realm, wsn_principal_copy(caller), *id, edit, context, owns_context, NULL, done };
    attempt(job);
}

void wsn_realm_change(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                      wsn_edit_fn edit, void *context, wsn_done done)
{
    start(realm, caller, id, edit, context, false, done);
}

void wsn_realm_change_to(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                         wsn_edit_fn edit, const void *value, size_t size, wsn_done done)
{
    start(realm, caller, id, edit, g_memdup2(value, size), true, done);
}
