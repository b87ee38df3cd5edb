#include "upstream/order.h"

#include "base/names.h"

static void free_order(void *data)
{
    wsn_order *order = data;
    g_ptr_array_unref(order->topics);
    g_array_unref(order->filters);
    g_free(order->consumer);
    g_free(order->terms);
    g_free(order);
}

static wsn_order *add_order(GPtrArray *orders, GArray *filters)
{
    wsn_order *order = g_new0(wsn_order, 1);
    order->topics = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_pattern_unref);
    order->filters = filters;
    g_ptr_array_add(orders, order);
    return order;
}

static bool overlaps(const wsn_order *order, const wsn_pattern *topic)
{
    for (guint i = 0; i < order->topics->len; i++) {
        if (wsn_pattern_overlaps(order->topics->pdata[i], topic))
            return true;
    }
    return false;
}

static bool is_xpath(const wsn_expression *expression)
{
    return g_strcmp0(expression->dialect, WSN_DIALECT_XPATH) == 0;
}

/* Makes `whole` the union of both, unless their prefixes or dialects disagree. */
static bool unite(wsn_expression *whole, const wsn_expression *part)
{
    if (is_xpath(whole) != is_xpath(part) ||
        g_strcmp0(wsn_expression_uri(whole, ""), wsn_expression_uri(part, "")) != 0)
        return false;
    for (char **binding = part->bindings; binding && *binding; binding += 2) {
        const char *uri = wsn_expression_uri(whole, binding[0]);
        if (uri && !g_str_equal(uri, binding[1]))
            return false;
    }

    for (char **binding = part->bindings; binding && *binding; binding += 2)
        wsn_expression_bind(whole, binding[0], binding[1]);
    g_autofree char *text = whole->text;
    whole->text = g_strconcat(text, "|", part->text, NULL);
    g_free(whole->dialect);
    whole->dialect = g_strdup(is_xpath(part) ? WSN_DIALECT_XPATH : WSN_DIALECT_FULL);
    return true;
}

static void place_topic(GPtrArray *orders, const wsn_pattern *topic)
{
    g_autoptr(wsn_expression) expression = wsn_pattern_to_expression(topic);
    wsn_order *home = NULL;

    for (guint i = orders->len; i > 0 && !home; i--) {
        wsn_order *order = orders->pdata[i - 1];
        if (overlaps(order, topic) &&
            unite(g_array_index(order->filters, wsn_filter, 0).expression, expression))
            home = order;
    }
    if (!home) {
        home = add_order(orders, wsn_filters_new());
        wsn_filters_adopt(home->filters, WSN_FILTER_TOPIC, g_steal_pointer(&expression));
    }
    g_ptr_array_add(home->topics, wsn_pattern_ref(topic));
}

/* Only a file may have us subscribe somebody else, or call a camera. */
static const char *standing_attribute(const wsn_resource *registration, const char *name)
{
    if (registration->origin != WSN_FROM_FILE)
        return NULL;
    for (char **attribute = registration->attributes; attribute && *attribute; attribute += 2) {
        if (g_str_equal(attribute[0], name))
            return attribute[1];
    }
    return NULL;
}

static void address_order(wsn_order *order, wsn_realm *realm, const wsn_resource *registration)
{
    const char *other = standing_attribute(registration, WSN_ATTRIBUTE_CONSUMER);
    const char *collect = standing_attribute(registration, WSN_ATTRIBUTE_COLLECT);
    const char *url = wsn_realm_url(realm);

    if (collect)
        order->supply =
            g_str_equal(collect, "push") ? WSN_FROM_PUSHING_CAMERA : WSN_FROM_PULLED_CAMERA;
    else if (registration->origin == WSN_FROM_FILE &&
             g_str_has_prefix(registration->peer.address, WSN_DISCOVER))
        order->supply = WSN_FROM_FOUND_BROKER;
    order->is_for_us = !other;
    if (other)
        order->consumer = g_strdup(other);
    else if (url && *url && order->supply != WSN_FROM_PULLED_CAMERA)
        order->consumer = g_strdup_printf("%s/" WSN_PUBLISH_FOLDER "/%s", url,
                                          wsn_id_format(&registration->secret).text);
}

static char *terms_of(const wsn_order *order, const wsn_resource *registration)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n%d %d %d\n", registration->peer.address,
                    order->consumer ? order->consumer : "", registration->soap_version,
                    registration->raw, order->supply);
    for (guint i = 0; i < order->filters->len; i++) {
        const wsn_filter *filter = &g_array_index(order->filters, wsn_filter, i);
        g_string_append_printf(text, "%d", filter->kind);
        wsn_expression_append_element(text, filter->expression, WSN_NS_WSND, "Filter");
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
}

GPtrArray *wsn_orders_new(wsn_realm *realm, const wsn_resource *registration)
{
    GPtrArray *orders = g_ptr_array_new_with_free_func(free_order);
    const GPtrArray *topics = registration->topics;

    if (registration->selector)
        add_order(orders, wsn_selector_to_filters(registration->selector));
    else if (!topics || topics->len == 0)
        add_order(orders, wsn_filters_new());
    else
        for (guint i = 0; i < topics->len; i++)
            place_topic(orders, topics->pdata[i]);

    for (guint i = 0; i < orders->len; i++) {
        wsn_order *order = orders->pdata[i];
        address_order(order, realm, registration);
        order->terms = terms_of(order, registration);
    }
    return orders;
}

bool wsn_orders_equal(const GPtrArray *a, const GPtrArray *b)
{
    bool is_equal = a->len == b->len;
    for (guint i = 0; is_equal && i < a->len; i++) {
        const wsn_order *first = a->pdata[i], *second = b->pdata[i];
        is_equal = g_str_equal(first->terms, second->terms);
    }
    return is_equal;
}
