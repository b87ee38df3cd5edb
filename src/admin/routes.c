#include "admin/routes.h"

#include <string.h>

enum {
    HOLD_MS = 50
};

typedef struct {
    const char *method;
    const char *path; /* `*` is one step; a final `**` is all the rest */
    wsn_route_fn handler;
    bool is_public;
} route;

#define GUARDED(method, path, handler)                                                             \
    {                                                                                              \
        method, path, handler, false                                                               \
    }
#define PUBLIC(path, handler)                                                                      \
    {                                                                                              \
        "GET", path, handler, true                                                                 \
    }

static const route routes[] = {
    GUARDED("GET", "/api/status", wsn_route_status),
    GUARDED("POST", "/api/reload", wsn_route_reload),
    GUARDED("GET", "/api/topics", wsn_route_topics),
    GUARDED("GET", "/api/subscriptions", wsn_route_subscriptions),
    GUARDED("GET", "/api/pullpoints", wsn_route_pull_points),
    GUARDED("GET", "/api/publishers", wsn_route_publishers),
    GUARDED("GET", "/api/resources/*", wsn_route_show),
    GUARDED("DELETE", "/api/resources/*", wsn_route_delete),
    GUARDED("POST", "/api/resources/*/pause", wsn_route_pause),
    GUARDED("POST", "/api/resources/*/resume", wsn_route_resume),
    GUARDED("POST", "/api/resources/*/retry", wsn_route_retry),
    GUARDED("POST", "/api/resources/*/skip", wsn_route_skip),
    GUARDED("POST", "/api/resources/*/move", wsn_route_move),
    GUARDED("GET", "/api/dead", wsn_route_dead_letters),
    GUARDED("GET", "/api/dead/*", wsn_route_dead_letter),
    GUARDED("GET", "/api/messages", wsn_route_messages),
    GUARDED("POST", "/api/messages", wsn_route_publish),
    GUARDED("GET", "/api/messages/*", wsn_route_trace),
    GUARDED("POST", "/api/explain", wsn_route_explain),
    GUARDED("GET", "/api/cluster", wsn_route_cluster),
    GUARDED("POST", "/api/cluster/*", wsn_route_cluster_action),
    GUARDED("GET", "/uws/jobs", wsn_route_list_jobs),
    GUARDED("POST", "/uws/jobs", wsn_route_create_job),
    GUARDED("GET", "/uws/jobs/**", wsn_route_read_job),
    GUARDED("POST", "/uws/jobs/**", wsn_route_change_job),
    GUARDED("DELETE", "/uws/jobs/*", wsn_route_delete_job),
    GUARDED("POST", "/uws/sync", wsn_route_start_sync_job),
    GUARDED("GET", "/uws/sync/*", wsn_route_await_sync_job),
    PUBLIC("/metrics", wsn_route_metrics),
    PUBLIC("/*", wsn_route_asset),
};

static bool path_matches(const char *pattern, const char *path, char **argument)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(pattern, path) == 0;
    size_t head = (size_t)(star - pattern);
    if (strncmp(pattern, path, head) != 0)
        return false;
    bool takes_rest = star[1] == '*';
    size_t length = takes_rest ? strlen(path + head) : strcspn(path + head, "/");
    if (strcmp(star + 1 + takes_rest, path + head + length) != 0)
        return false;
    g_free(*argument);
    *argument = g_strndup(path + head, length);
    return true;
}

/* So that an operator sees, on any node, what another has just done. */
static void catch_up(const wsn_admin *admin)
{
    for (guint i = 0; i < admin->realms->len; i++) {
        wsn_realm *realm = admin->realms->pdata[i];
        wsn_waiter waiter;
        if (wsn_store_check(wsn_realm_store(realm), NULL) == WSN_OK &&
            !wsn_realm_catch_up(realm, wsn_waiter_done(&waiter)))
            wsn_wait(&waiter, NULL, NULL);
    }
}

static wsn_status follow(wsn_inquiry *request, const route *chosen, wsn_error *err)
{
    if (!chosen->is_public) {
        WSN_TRY(wsn_admin_identify(request->admin, request->exchange, &request->owner, err));
        catch_up(request->admin);
    }
    WSN_TRY(wsn_inquiry_read_parameters(request, err));
    request->handler = chosen->handler;
    return request->handler(request, err);
}

static wsn_status dispatch(wsn_inquiry *request, wsn_error *err)
{
    const wsn_exchange *exchange = request->exchange;
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    const char *other_method = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (!path_matches(routes[i].path, exchange->path, &request->argument))
            continue;
        if (strcmp(routes[i].method, method) == 0)
            return follow(request, &routes[i], err);
        other_method = routes[i].method;
    }
    if (!other_method)
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                        "there is nothing at %.200s; /openapi.json lists the paths",
                        exchange->path);
    g_autoptr(json_t) body =
        json_pack("{ss+}", "error", "this path takes the method ", other_method);
    wsn_inquiry_reply_json(request, 405, (const char *const[]){ "Allow", other_method, NULL },
                           body);
    return WSN_OK;
}

static void answer(void *context);

static void submit(void *context)
{
    wsn_inquiry *request = context;
    wsn_workers_submit(request->admin->workers, answer, request);
}

static void finish_or_hold(void *context)
{
    wsn_inquiry *request = context;
    if (request->reply.status) {
        wsn_inquiry_finish(request);
        return;
    }
    if (!request->hold)
        request->hold = wsn_timer_new(request->exchange->loop, submit, request);
    wsn_timer_start(request->hold, HOLD_MS);
}

static void answer(void *context)
{
    wsn_inquiry *request = context;
    wsn_error err;
    if ((request->handler ? request->handler(request, &err) : dispatch(request, &err)) != WSN_OK)
        wsn_inquiry_reply_error(request, &err);
    else if (request->result)
        wsn_inquiry_reply_json(request, 200, NULL, request->result);
    wsn_loop_post(request->exchange->loop, finish_or_hold, request);
}

static void on_gone(void *context)
{
    ((wsn_inquiry *)context)->must_answer = true;
}

bool wsn_admin_handle_probe(wsn_admin *admin, wsn_exchange *exchange)
{
    bool asks_ready = strcmp(exchange->path, "/readyz") == 0;
    if (!asks_ready && strcmp(exchange->path, "/healthz") != 0)
        return false;
    /* Anyone may ask, so the cause stays in the log and in /api/status. */
    bool is_well = !asks_ready || wsn_admin_check_ready(admin, NULL) == WSN_OK;
    const char *body = is_well ? "ok\n" : "the store takes no messages\n";
    exchange->reply(exchange, &(wsn_reply){ .status = is_well ? 200 : 503,
                                            .content_type = "text/plain",
                                            .body = body,
                                            .body_bytes = strlen(body) });
    return true;
}

void wsn_admin_handle(void *admin, wsn_exchange *exchange)
{
    if (wsn_admin_handle_probe(admin, exchange))
        return;
    wsn_inquiry *request = g_new(wsn_inquiry, 1);
    *request = (wsn_inquiry){ .admin = admin, .exchange = exchange, .started_ms = wsn_steady_ms() };
    exchange->on_gone = on_gone;
    exchange->on_gone_context = request;
    submit(request);
}
