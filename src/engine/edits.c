/* The changes that clients and operators make to a resource. */
#include <string.h>

#include "engine/realm_private.h"

static wsn_status require_subscription(const wsn_resource *resource, wsn_error *err)
{
    if (resource->kind == WSN_SUBSCRIPTION)
        return WSN_OK;
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "%s is a %s, and this needs a subscription",
                    wsn_id_format(&resource->id).text, wsn_resource_noun(resource->kind));
}

static wsn_status require_consumer(const wsn_resource *resource, wsn_error *err)
{
    WSN_TRY(require_subscription(resource, err));
    if (wsn_resource_is_pulled(resource))
        return wsn_fail(err, WSN_NOT_MODIFIABLE,
                        "the subscription is pulled, so it has no consumer");
    return WSN_OK;
}

wsn_status wsn_realm_require_not_standing(const wsn_resource *resource, wsn_error *err)
{
    if (resource->origin != WSN_FROM_FILE)
        return WSN_OK;
    return wsn_fail(err, WSN_NOT_MODIFIABLE,
                    "this %s is the entry \"%s\" of %s; change it there and reload",
                    wsn_resource_noun(resource->kind), resource->name,
                    resource->kind == WSN_SUBSCRIPTION ? "subscribers.cfg" : "consumer.cfg");
}

static wsn_status set_lease(wsn_resource *draft, void *lease, wsn_error *err)
{
    WSN_TRY(wsn_realm_require_not_standing(draft, err));
    draft->lease = *(wsn_lease *)lease;
    return wsn_lease_check(draft->lease, wsn_wall_ms(), err);
}

void wsn_realm_renew(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                     wsn_lease lease, wsn_done done)
{
    wsn_realm_change_to(realm, caller, id, set_lease, &lease, sizeof lease, done);
}

static wsn_status revive(wsn_resource *draft, void *lease, wsn_error *err)
{
    draft->paused_ms = 0;
    draft->retry_serial++;
    return set_lease(draft, lease, err);
}

void wsn_realm_revive(wsn_realm *realm, const wsn_id *id, wsn_lease lease, wsn_done done)
{
    wsn_realm_change_to(realm, WSN_OPERATOR, id, revive, &lease, sizeof lease, done);
}

static wsn_status set_paused(wsn_resource *draft, void *paused, wsn_error *err)
{
    if (!*(bool *)paused)
        draft->paused_ms = 0;
    else if (!draft->paused_ms)
        draft->paused_ms = wsn_wall_ms();
    return require_subscription(draft, err);
}

void wsn_realm_set_paused(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                          bool paused, wsn_done done)
{
    wsn_realm_change_to(realm, caller, id, set_paused, &paused, sizeof paused, done);
}

static wsn_status ask_for_retry(wsn_resource *draft, void *unused G_GNUC_UNUSED, wsn_error *err)
{
    draft->retry_serial++;
    return require_consumer(draft, err);
}

void wsn_realm_retry_now(wsn_realm *realm, const wsn_id *id, wsn_done done)
{
    wsn_realm_change(realm, WSN_OPERATOR, id, ask_for_retry, NULL, done);
}

typedef struct {
    wsn_realm *realm;
    wsn_id id;
    wsn_done done;
} skipping;

static wsn_status set_skip(wsn_resource *draft, void *position, wsn_error *err G_GNUC_UNUSED)
{
    draft->skip_through = MAX(draft->skip_through, *(wsn_position *)position);
    return WSN_OK;
}

static void on_first_read(void *context, const wsn_error *err, void *result)
{
    g_autofree skipping *job = context;
    g_autoptr(wsn_page) page = result;
    if (err)
        wsn_done_fail(job->done, err);
    else if (page->count == 0)
        wsn_done_failf(job->done, WSN_NOT_MODIFIABLE, "no message is waiting, so none was skipped");
    else
        wsn_realm_change_to(job->realm, WSN_OPERATOR, &job->id, set_skip,
                            &page->entries[0].position, sizeof(wsn_position), job->done);
}

void wsn_realm_skip_first(wsn_realm *realm, const wsn_id *id, wsn_done done)
{
    g_autoptr(wsn_resource) resource = NULL;
    wsn_error err;
    if (wsn_realm_get(realm, WSN_OPERATOR, id, &resource, &err) != WSN_OK ||
        require_consumer(resource, &err) != WSN_OK) {
        wsn_done_fail(done, &err);
        return;
    }
    skipping *job = g_new(skipping, 1);
    *job = (skipping){ realm, *id, done };
    wsn_store_read(realm->store, resource->key, resource->skip_through, (wsn_page_limit){ 1, 1 },
                   (wsn_done){ .fn = on_first_read, .context = job });
}

typedef struct {
    wsn_realm *realm;
    char address[];
} destination;

static wsn_status set_address(wsn_resource *draft, void *context, wsn_error *err)
{
    const destination *to = context;
    WSN_TRY(require_consumer(draft, err));
    WSN_TRY(wsn_realm_require_not_standing(draft, err));
    g_free(draft->peer.address);
    draft->peer.address = g_strdup(to->address);
    return wsn_realm_check_consumer(to->realm, WSN_OPERATOR, draft, err);
}

void wsn_realm_move(wsn_realm *realm, const wsn_id *id, const char *address, wsn_done done)
{
    size_t address_size = strlen(address) + 1;
    g_autofree destination *to = g_malloc(sizeof *to + address_size);
    to->realm = realm;
    memcpy(to->address, address, address_size);
    wsn_realm_change_to(realm, WSN_OPERATOR, id, set_address, to, sizeof *to + address_size, done);
}
