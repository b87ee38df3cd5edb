/* Listing and managing subscriptions, pull points and registrations. */
#include <string.h>

#include "admin/describe.h"
#include "admin/routes.h"
#include "engine/manage.h"
#include "engine/record.h"

enum {
    SLICE = 1000 /* of resources, between which the store commits */
};

static bool mentions(const wsn_resource *resource, const char *words)
{
    g_autofree char *label = wsn_record_label(resource);
    if (strstr(label, words) || strstr(wsn_id_format(&resource->id).text, words) ||
        (resource->owner.identity && strstr(resource->owner.identity, words)))
        return true;
    g_autoptr(GArray) filters =
        resource->selector ? wsn_selector_to_filters(resource->selector) : wsn_filters_new();
    for (guint i = 0; i < filters->len; i++)
        if (strstr(g_array_index(filters, wsn_filter, i).expression->text, words))
            return true;
    return false;
}

static bool is_in_state(const wsn_resource *resource, const wsn_queue_state *state,
                        const char *wanted)
{
    return !wanted || strcmp(wanted, wsn_describe_state(resource, state)) == 0 ||
           (strcmp(wanted, "behind") == 0 && state->count > 0);
}

static wsn_status add_slice(const wsn_inquiry *request, wsn_paging *paging, const GPtrArray *slice,
                            wsn_error *err)
{
    const char *words = wsn_inquiry_text(request, "search");
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (guint i = 0; i < slice->len; i++)
        if (!words || mentions(slice->pdata[i], words))
            g_ptr_array_add(found, slice->pdata[i]);

    g_autoptr(GArray) states = NULL;
    WSN_TRY(wsn_describe_queues(paging->realm, found, &states, err));
    for (guint i = 0; i < found->len && !paging->next; i++) {
        const wsn_resource *resource = found->pdata[i];
        const wsn_queue_state *state = &g_array_index(states, wsn_queue_state, i);
        if (!is_in_state(resource, state, wsn_inquiry_text(request, "state")))
            continue;
        if (wsn_paging_room(paging) == 0)
            wsn_paging_continue_at(paging, resource->key - 1);
        else
            json_array_append_new(paging->items,
                                  wsn_describe_resource(paging->realm, resource, state));
    }
    return WSN_OK;
}

static wsn_status page_of_kind(const wsn_inquiry *request, wsn_paging *paging,
                               wsn_resource_kind kind, wsn_error *err)
{
    static const char *const states[] = { "active", "paused", "failing", "behind", NULL };
    const char *state = wsn_inquiry_text(request, "state");
    if (state && !g_strv_contains(states, state))
        return wsn_fail(err, WSN_BAD_REQUEST, "state must be active, paused, failing or behind");

    size_t size =
        state || wsn_inquiry_text(request, "search") ? SLICE : wsn_paging_room(paging) + 1;
    for (wsn_key after = wsn_paging_number(paging); !paging->next;) {
        g_autoptr(GPtrArray) slice = wsn_realm_list(paging->realm, kind, after, size);
        if (slice->len == 0)
            break;
        after = ((const wsn_resource *)slice->pdata[slice->len - 1])->key;
        WSN_TRY(add_slice(request, paging, slice, err));
    }
    return WSN_OK;
}

static wsn_status page_subscriptions(wsn_inquiry *request, wsn_paging *paging, wsn_error *err)
{
    return page_of_kind(request, paging, WSN_SUBSCRIPTION, err);
}

static wsn_status page_pull_points(wsn_inquiry *request, wsn_paging *paging, wsn_error *err)
{
    return page_of_kind(request, paging, WSN_PULL_POINT, err);
}

static wsn_status page_publishers(wsn_inquiry *request, wsn_paging *paging, wsn_error *err)
{
    return page_of_kind(request, paging, WSN_REGISTRATION, err);
}

wsn_status wsn_route_subscriptions(wsn_inquiry *request, wsn_error *err)
{
    return wsn_inquiry_page(request, page_subscriptions, err);
}

wsn_status wsn_route_pull_points(wsn_inquiry *request, wsn_error *err)
{
    return wsn_inquiry_page(request, page_pull_points, err);
}

wsn_status wsn_route_publishers(wsn_inquiry *request, wsn_error *err)
{
    return wsn_inquiry_page(request, page_publishers, err);
}

static wsn_status show(wsn_inquiry *request, wsn_realm *realm, wsn_resource *resource,
                       wsn_error *err)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, resource);
    g_autoptr(GArray) states = NULL;
    WSN_TRY(wsn_describe_queues(realm, one, &states, err));
    wsn_dead_tally dead;
    WSN_TRY(wsn_archive_count_dead(wsn_realm_store(realm),
                                   &(wsn_dead_selection){ .queue = resource->key }, &dead, err));
    request->result =
        wsn_describe_resource(realm, resource, &g_array_index(states, wsn_queue_state, 0));
    json_object_set_new(request->result, "dead_letters", json_integer(dead.count));
    return WSN_OK;
}

wsn_status wsn_route_show(wsn_inquiry *request, wsn_error *err)
{
    wsn_realm *realm = NULL;
    g_autoptr(wsn_resource) resource = NULL;
    WSN_TRY(wsn_admin_resource(request->admin, request->argument, &realm, &resource, err));
    return show(request, realm, resource, err);
}

typedef void (*action_fn)(const wsn_inquiry *request, wsn_realm *realm, const wsn_id *id,
                          wsn_done done);

static wsn_status act(wsn_inquiry *request, const char *deed, action_fn action, wsn_error *err)
{
    wsn_realm *realm = NULL;
    g_autoptr(wsn_resource) before = NULL;
    WSN_TRY(wsn_admin_resource(request->admin, request->argument, &realm, &before, err));
    wsn_waiter waiter;
    action(request, realm, &before->id, wsn_waiter_done(&waiter));
    g_autoptr(wsn_resource) after = NULL;
    WSN_TRY(wsn_wait(&waiter, &after, err));

    g_autofree char *label = wsn_record_label(after ? after : before);
    wsn_log_about(&request->admin->parts.log, WSN_LOG_INFO, &before->id, NULL, "%s %s %s",
                  request->owner, deed, label);
    if (after)
        return show(request, realm, after, err);
    request->result = wsn_describe_resource(realm, before, NULL);
    return WSN_OK;
}

static void end_it(const wsn_inquiry *request, wsn_realm *realm, const wsn_id *id, wsn_done done)
{
    bool discards = g_strcmp0(wsn_inquiry_text(request, "discard"), "true") == 0;
    wsn_realm_end(realm, WSN_OPERATOR, id, discards ? WSN_GIVE_UP_BACKLOG : WSN_BURY_BACKLOG,
                  "an operator deleted it", done);
}

static void pause_it(const wsn_inquiry *request G_GNUC_UNUSED, wsn_realm *realm, const wsn_id *id,
                     wsn_done done)
{
    wsn_realm_set_paused(realm, WSN_OPERATOR, id, true, done);
}

static void resume_it(const wsn_inquiry *request G_GNUC_UNUSED, wsn_realm *realm, const wsn_id *id,
                      wsn_done done)
{
    wsn_realm_set_paused(realm, WSN_OPERATOR, id, false, done);
}

static void retry_it(const wsn_inquiry *request G_GNUC_UNUSED, wsn_realm *realm, const wsn_id *id,
                     wsn_done done)
{
    wsn_realm_retry_now(realm, id, done);
}

static void skip_first(const wsn_inquiry *request G_GNUC_UNUSED, wsn_realm *realm, const wsn_id *id,
                       wsn_done done)
{
    wsn_realm_skip_first(realm, id, done);
}

static void move_it(const wsn_inquiry *request, wsn_realm *realm, const wsn_id *id, wsn_done done)
{
    wsn_realm_move(realm, id, wsn_inquiry_text(request, "address"), done);
}

wsn_status wsn_route_delete(wsn_inquiry *request, wsn_error *err)
{
    bool unused = false;
    WSN_TRY(wsn_inquiry_flag(request, "discard", &unused, err));
    return act(request, "deleted", end_it, err);
}

wsn_status wsn_route_pause(wsn_inquiry *request, wsn_error *err)
{
    return act(request, "paused", pause_it, err);
}

wsn_status wsn_route_resume(wsn_inquiry *request, wsn_error *err)
{
    return act(request, "resumed", resume_it, err);
}

wsn_status wsn_route_retry(wsn_inquiry *request, wsn_error *err)
{
    return act(request, "asked for a retry at", retry_it, err);
}

wsn_status wsn_route_skip(wsn_inquiry *request, wsn_error *err)
{
    return act(request, "skipped the first message for", skip_first, err);
}

wsn_status wsn_route_move(wsn_inquiry *request, wsn_error *err)
{
    const char *address = NULL;
    WSN_TRY(wsn_inquiry_require(request, "address", &address, err));
    return act(request, "moved a subscription to", move_it, err);
}
