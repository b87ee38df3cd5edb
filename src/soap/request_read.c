/* What operations have in common when they read a request. */
#include "soap/request.h"

#include "engine/manage.h"
#include "engine/pull.h"

wsn_status wsn_request_charge(wsn_request *request, size_t bytes, wsn_error *err)
{
    request->charged_bytes += bytes;
    if (request->charged_bytes <= request->endpoint->max_body_bytes)
        return WSN_OK;
    return wsn_fail(err, WSN_TOO_LARGE,
                    "once each of its parts has the namespace bindings in scope, this takes more "
                    "than %zu bytes: send or ask for less at a time, or raise limits.body_bytes",
                    request->endpoint->max_body_bytes);
}

wsn_status wsn_request_expression(wsn_request *request, const xmlNode *element, wsn_reason reason,
                                  wsn_expression **out, wsn_error *err)
{
    g_autoptr(wsn_expression) expression = NULL;
    WSN_TRY(wsn_value_expression(element, reason, &expression, err));
    for (char **binding = expression->bindings; binding && *binding; binding++)
        WSN_TRY(wsn_request_charge(request, strlen(*binding), err));
    *out = g_steal_pointer(&expression);
    return WSN_OK;
}

wsn_status wsn_request_require(const wsn_request *request, struct wsn_open value, const char *name,
                               wsn_error *err)
{
    if (value.node)
        return WSN_OK;
    const xmlNode *operation = request->parts.operation;
    return wsn_fail(err, WSN_BAD_REQUEST, "%s has no %s: add one, in the namespace %s",
                    operation->name, name, wsn_value_namespace(operation));
}

/* One address of a Petals listener stands for all its realms. A resource's own does not. */
static void follow_target(wsn_request *request)
{
    const wsn_endpoint_parts *endpoint = request->endpoint;
    if (wsn_target_from_url(request->exchange->path).place != WSN_AT_BROKER)
        return;
    for (size_t i = 0; i < endpoint->mount_count; i++) {
        if (wsn_realm_has(endpoint->mounts[i].realm, &request->target.id))
            request->mount = &endpoint->mounts[i];
    }
}

wsn_status wsn_request_find_any(wsn_request *request, wsn_resource **out, wsn_error *err)
{
    const wsn_target *target = &request->target;
    if (target->place != WSN_AT_RESOURCE) {
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                        "the request names no subscription, pull point or registration of this "
                        "broker: send %s to the address that you got when it was made",
                        request->parts.operation->name);
    }

    g_autoptr(wsn_resource) resource = NULL;
    if (wsn_id_is_set(&target->id)) {
        follow_target(request);
        WSN_TRY(
            wsn_realm_get(request->mount->realm, &request->caller, &target->id, &resource, err));
    }
    if (!resource || resource->kind != target->kind) {
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                        "there is no such %s: use the address that you got when it was made",
                        wsn_resource_noun(target->kind));
    }
    *out = g_steal_pointer(&resource);
    return WSN_OK;
}

wsn_status wsn_request_find(wsn_request *request, wsn_resource_kind kind, wsn_resource **out,
                            wsn_error *err)
{
    if (request->target.place == WSN_AT_RESOURCE && request->target.kind != kind) {
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "%s is for a %s, and this address is a %s's",
                        request->parts.operation->name, wsn_resource_noun(kind),
                        wsn_resource_noun(request->target.kind));
    }
    return wsn_request_find_any(request, out, err);
}

wsn_status wsn_request_end(wsn_request *request, wsn_resource_kind kind, const char *name,
                           wsn_error *err)
{
    g_autoptr(wsn_resource) resource = NULL;
    WSN_TRY(wsn_request_find(request, kind, &resource, err));
    wsn_realm_end(request->mount->realm, &request->caller, &resource->id, WSN_GIVE_UP_BACKLOG, name,
                  wsn_request_done(request));
    return WSN_OK;
}

void wsn_request_cancel_pull(void *context)
{
    wsn_request *request = context;
    wsn_realm_cancel_pull(request->mount->realm, &request->target.id, request);
}
