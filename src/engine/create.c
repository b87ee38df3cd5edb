/* Checking and storing a new subscription, pull point or registration. */
#include <string.h>

#include "engine/realm_private.h"
#include "engine/record.h"

enum {
    MAX_REFERENCE_BYTES = 65536, /* an endpoint reference stays in memory, and is sent each time */
};

wsn_status wsn_realm_check_expression(const wsn_profile *profile, const wsn_expression *expression,
                                      wsn_reason reason, wsn_error *err)
{
    size_t size = strlen(expression->text);
    if (size > profile->settings.max_expression_bytes)
        return wsn_fail(err, reason, "the expression has %zu bytes; limits.expression_bytes is %zu",
                        size, profile->settings.max_expression_bytes);
    for (char **binding = expression->bindings; binding && *binding; binding++)
        size += strlen(*binding);
    if (size > profile->settings.max_expression_bytes + MAX_REFERENCE_BYTES)
        return wsn_fail(err, reason, "the expression's namespaces exceed %d bytes",
                        MAX_REFERENCE_BYTES);
    return WSN_OK;
}

wsn_status wsn_realm_parse_selector(wsn_realm *realm, const GArray *filters, wsn_selector **out,
                                    wsn_error *err)
{
    static const wsn_reason reasons[] = {
        [WSN_FILTER_TOPIC] = WSN_INVALID_TOPIC_EXPRESSION,
        [WSN_FILTER_CONTENT] = WSN_INVALID_CONTENT_EXPRESSION,
        [WSN_FILTER_PROPERTIES] = WSN_INVALID_PROPERTIES_EXPRESSION,
        [WSN_FILTER_PRODUCER] = WSN_LIMIT_REACHED,
    };
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    if (filters && filters->len > WSN_MAX_FILTERS)
        return wsn_fail(err, WSN_LIMIT_REACHED, "a subscription takes at most %d filters",
                        WSN_MAX_FILTERS);
    for (guint i = 0; filters && i < filters->len; i++) {
        const wsn_filter *filter = &g_array_index(filters, wsn_filter, i);
        WSN_TRY(
            wsn_realm_check_expression(profile, filter->expression, reasons[filter->kind], err));
    }

    g_autoptr(wsn_selector) selector = NULL;
    WSN_TRY(wsn_selector_parse(filters, profile->topics, &selector, err));
    for (size_t i = 0; i < wsn_selector_pattern_count(selector); i++)
        WSN_TRY(wsn_pattern_admit(wsn_selector_pattern(selector, i), profile->topics, err));
    *out = g_steal_pointer(&selector);
    return WSN_OK;
}

wsn_status wsn_realm_parse_pattern(wsn_realm *realm, const wsn_expression *expression,
                                   wsn_pattern **out, wsn_error *err)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    g_autoptr(wsn_pattern) pattern = NULL;
    WSN_TRY(wsn_realm_check_expression(profile, expression, WSN_INVALID_TOPIC_EXPRESSION, err));
    WSN_TRY(wsn_pattern_parse(expression, profile->topics, &pattern, err));
    WSN_TRY(wsn_pattern_admit(pattern, profile->topics, err));
    *out = g_steal_pointer(&pattern);
    return WSN_OK;
}

void wsn_realm_christen(wsn_resource *draft, const wsn_principal *owner)
{
    draft->id = wsn_id_random();
    draft->key = draft->version = 0;
    draft->created_ms = wsn_wall_ms();
    wsn_principal_clear(&draft->owner);
    draft->owner = wsn_principal_copy(owner);
    if (draft->kind == WSN_REGISTRATION)
        draft->secret = wsn_id_random();
    if (draft->kind == WSN_SUBSCRIPTION && !draft->selector)
        wsn_selector_parse(NULL, NULL, &draft->selector, NULL);
}

wsn_status wsn_realm_link_pull_point(wsn_realm *realm, const wsn_principal *caller,
                                     wsn_resource *draft, wsn_error *err)
{
    /* The id is unique, so it is ours by whatever name the caller knows this broker. */
    g_autofree char *folder = g_strconcat("/", wsn_resource_folder(WSN_PULL_POINT), "/", NULL);
    const char *address = draft->peer.address;
    const char *tail =
        draft->kind == WSN_SUBSCRIPTION && address ? g_strrstr(address, folder) : NULL;
    wsn_id id;
    draft->pull_point = (wsn_id){ 0 };
    if (!tail || !wsn_id_parse(tail + strlen(folder), &id))
        return WSN_OK;

    g_autoptr(wsn_resource) pull_point = wsn_catalogue_find(realm->catalogue, &id, NULL);
    if (pull_point && pull_point->kind == WSN_PULL_POINT) {
        WSN_TRY(wsn_realm_require_owner(realm, caller, pull_point, err));
        draft->pull_point = id;
    } else if (realm->url && g_str_has_prefix(address, realm->url) &&
               tail == address + strlen(realm->url)) {
        return wsn_fail(
            err, WSN_ADDRESS_REFUSED,
            "the pull point that the consumer's address names does not exist; create one");
    }
    return WSN_OK;
}

static size_t length_of(const char *text)
{
    return text ? strlen(text) : 0;
}

wsn_status wsn_realm_check_consumer(wsn_realm *realm, const wsn_principal *caller,
                                    wsn_resource *draft, wsn_error *err)
{
    WSN_TRY(wsn_realm_link_pull_point(realm, caller, draft, err));
    if (!draft->peer.address || wsn_id_is_set(&draft->pull_point))
        return WSN_OK;
    wsn_binding *binding = NULL;
    WSN_TRY(wsn_bindings_find(realm->bindings, draft->peer.address, &binding, err));
    return binding->ops->accept ? binding->ops->accept(binding, draft, err) : WSN_OK;
}

static wsn_status check_subscriber(wsn_realm *realm, const wsn_profile *profile,
                                   wsn_resource *draft, wsn_error *err)
{
    const wsn_principal *owner = &draft->owner;
    for (size_t i = 0; draft->selector && i < wsn_selector_pattern_count(draft->selector); i++)
        WSN_TRY(wsn_realm_require_some(realm, profile, owner, WSN_MAY_SUBSCRIBE,
                                       wsn_selector_pattern(draft->selector, i), err));
    WSN_TRY(wsn_realm_require_some(realm, profile, owner, WSN_MAY_SUBSCRIBE, NULL, err));
    return wsn_realm_check_consumer(realm, owner, draft, err);
}

static wsn_status check_publisher(wsn_realm *realm, const wsn_profile *profile, wsn_resource *draft,
                                  wsn_error *err)
{
    const wsn_principal *owner = &draft->owner;
    if (draft->topics && draft->topics->len > WSN_MAX_FILTERS)
        return wsn_fail(err, WSN_LIMIT_REACHED,
                        "a registration takes at most %d topic expressions; use wildcards",
                        WSN_MAX_FILTERS);
    for (guint i = 0; draft->topics && i < draft->topics->len; i++)
        WSN_TRY(wsn_realm_require_some(realm, profile, owner, WSN_MAY_PUBLISH,
                                       draft->topics->pdata[i], err));
    WSN_TRY(wsn_realm_require_some(realm, profile, owner, WSN_MAY_PUBLISH, NULL, err));
    if (!draft->demand)
        return WSN_OK;
    if (!draft->peer.address)
        return wsn_fail(err, WSN_REGISTRATION_REJECTED,
                        "a demand-based publisher needs a PublisherReference to subscribe at");
    return wsn_realm_check_consumer(realm, owner, draft, err);
}

static wsn_status check(wsn_realm *realm, const wsn_profile *profile, wsn_resource *draft,
                        wsn_error *err)
{
    size_t size = length_of(draft->peer.address) + length_of(draft->peer.parameters) +
                  length_of(draft->peer.extras);
    for (char **text = draft->attributes; text && *text; text++)
        size += strlen(*text) + 1;
    if (size > MAX_REFERENCE_BYTES)
        return wsn_fail(err, WSN_LIMIT_REACHED,
                        "the endpoint reference and attributes have %zu bytes; the limit is %d",
                        size, MAX_REFERENCE_BYTES);
    WSN_TRY(wsn_lease_check(draft->lease, draft->created_ms, err));
    return draft->kind == WSN_REGISTRATION ? check_publisher(realm, profile, draft, err)
                                           : check_subscriber(realm, profile, draft, err);
}

static wsn_status check_room(wsn_realm *realm, const wsn_realm_settings *settings,
                             wsn_resource_kind kind, wsn_error *err)
{
    const struct {
        size_t max;
        const char *key;
    } limits[] = {
        [WSN_SUBSCRIPTION] = { settings->max_subscriptions, "limits.subscriptions" },
        [WSN_PULL_POINT] = { settings->max_pull_points, "limits.pull_points" },
        [WSN_REGISTRATION] = { settings->max_registrations, "limits.registrations" },
    };
    if (wsn_catalogue_count(realm->catalogue, kind) < limits[kind].max)
        return WSN_OK;
    return wsn_fail(err, WSN_LIMIT_REACHED,
                    "the broker has its limit of %zu %ss; end one, or raise %s", limits[kind].max,
                    wsn_resource_noun(kind), limits[kind].key);
}

/* Whether the Subscribe has been answered with an identical subscription. */
static bool reuse_twin(wsn_realm *realm, const wsn_profile *profile, const wsn_resource *draft,
                       wsn_done done)
{
    g_autoptr(wsn_resource) twin = wsn_catalogue_find_twin(realm->catalogue, draft);
    if (twin && profile->settings.reuse_subscriptions) {
        wsn_realm_revive(realm, &twin->id, draft->lease, done);
        return true;
    }
    if (twin) {
        g_autofree char *label = wsn_record_label(twin);
        wsn_log_about(&realm->log, WSN_LOG_WARNING, &draft->id, NULL,
                      "a new subscription is identical to %s, so %s gets each message once more; "
                      "unsubscribe the old one, or set subscriptions.reuse = true",
                      wsn_id_format(&twin->id).text, label);
    }
    return false;
}

void wsn_realm_create(wsn_realm *realm, const wsn_principal *caller, const wsn_resource *draft,
                      wsn_done done)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    g_autoptr(wsn_resource) resource = wsn_resource_copy(draft);
    wsn_realm_christen(resource, caller);

    wsn_error err;
    wsn_status status = check(realm, profile, resource, &err);
    if (status == WSN_OK && reuse_twin(realm, profile, resource, done))
        return;
    if (status == WSN_OK)
        status = check_room(realm, &profile->settings, resource->kind, &err);
    if (status == WSN_OK)
        wsn_realm_add(realm, resource, done);
    else
        wsn_done_fail(done, &err);
}
