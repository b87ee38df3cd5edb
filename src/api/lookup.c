/* The calls of wsn.h that register publishers and look them up. */
#include <string.h>

#include "api/broker.h"
#include "api/listing.h"
#include "api/registry.h"
#include "base/names.h"

#define NOTICES "{" WSN_NS_WSND "}registration/"

enum {
    MAX_ITEMS = 64 /* topics, or attributes */
};
static const int64_t max_lease_ms = INT64_C(100) * 365 * 86400 * 1000;

static void clear_particulars(wsn_particulars *particulars)
{
    g_clear_pointer(&particulars->topics, g_ptr_array_unref);
    g_strfreev(particulars->attributes);
    g_free(particulars->address);
    g_free(particulars->id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsn_particulars, clear_particulars)

/* Both forms take just what XML can carry unchanged. */
static wsn_status take_text(const char *text, const char *what, char **out, wsn_error *err)
{
    *out = text ? g_strstrip(g_strdup(text)) : NULL;
    if (!text || (g_utf8_validate(text, -1, NULL) &&
                  !g_regex_match_simple("[\\x01-\\x1f\\x{fffe}\\x{ffff}]", *out, 0, 0)))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST, "%s must be UTF-8 text on one line", what);
}

static wsn_status take_attributes(wsn_particulars *into, const char *const *pairs, wsn_error *err)
{
    size_t count = pairs ? g_strv_length((char **)pairs) : 0;
    if (count % 2 != 0 || count / 2 > MAX_ITEMS)
        return wsn_fail(err, WSN_BAD_REQUEST, "attributes are up to %d pairs of name and value",
                        MAX_ITEMS);
    into->attributes = count ? g_new0(char *, count + 1) : NULL;
    for (size_t i = 0; i < count; i++) {
        WSN_TRY(take_text(pairs[i], "an attribute", &into->attributes[i], err));
        if (i % 2 == 0 && g_strcmp0(into->attributes[i], "") == 0)
            return wsn_fail(err, WSN_BAD_REQUEST, "an attribute needs a name");
    }
    return WSN_OK;
}

static wsn_status take_topics(wsn_particulars *into, const wsn_form *form,
                              const char *const *topics, wsn_error *err)
{
    into->topics = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_expression_free);
    for (size_t i = 0; topics && topics[i]; i++) {
        g_autofree char *topic = NULL;
        if (i == MAX_ITEMS)
            return wsn_fail(err, WSN_BAD_REQUEST, "a publisher has up to %d topics", MAX_ITEMS);
        WSN_TRY(take_text(topics[i], "a topic", &topic, err));
        g_ptr_array_add(into->topics, wsn_form_topic(form, topic, false));
    }
    return WSN_OK;
}

static wsn_status take_id(wsn_particulars *into, const char *text, wsn_error *err)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text ? text : ""));
    wsn_id id;
    if (!wsn_id_parse(trimmed, &id) || !wsn_id_is_set(&id))
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "\"%s\" is not the id of a registration, which is a UUID", trimmed);
    into->id = g_strdup(wsn_id_format(&id).text);
    return WSN_OK;
}

static wsn_status take_lease(wsn_particulars *into, int64_t lease_ms, wsn_error *err)
{
    into->lease_ms = lease_ms;
    if (lease_ms >= 0 && lease_ms <= max_lease_ms)
        return WSN_OK;
    return wsn_fail(err, WSN_UNACCEPTABLE_LEASE, "a lease is up to 100 years, or 0 for no end");
}

static wsn_status take_query(wsn_particulars *into, const wsn_form *form, const wsn_query *query,
                             wsn_error *err)
{
    const wsn_query given = query ? *query : (wsn_query){ 0 };
    if (given.id)
        WSN_TRY(take_id(into, given.id, err));
    WSN_TRY(take_topics(into, form, (const char *[]){ given.topic, NULL }, err));
    return take_attributes(into, given.attributes, err);
}

wsn_status wsn_register(wsn_broker *broker, const wsn_register_options *options,
                        wsn_registration *out, wsn_error *err)
{
    g_auto(wsn_particulars) publisher = { 0 };
    WSN_TRY(take_topics(&publisher, broker->form, options->topics, err));
    WSN_TRY(take_attributes(&publisher, options->attributes, err));
    WSN_TRY(take_text(options->address, "the address", &publisher.address, err));
    if (publisher.address && !*publisher.address)
        g_clear_pointer(&publisher.address, g_free);
    WSN_TRY(take_lease(&publisher, options->lease_ms, err));
    return broker->form->registry->add(broker->form, &publisher, out, err);
}

wsn_status wsn_renew(wsn_broker *broker, const char *id, int64_t lease_ms, wsn_error *err)
{
    g_auto(wsn_particulars) renewal = { 0 };
    WSN_TRY(take_id(&renewal, id, err));
    WSN_TRY(take_lease(&renewal, lease_ms, err));
    return broker->form->registry->renew(broker->form, &renewal, err);
}

wsn_status wsn_unregister(wsn_broker *broker, const char *id, wsn_error *err)
{
    g_auto(wsn_particulars) which = { 0 };
    WSN_TRY(take_id(&which, id, err));
    return broker->form->registry->end(broker->form, &which, err);
}

static wsn_status tell_each(const GPtrArray *entries, wsn_publisher_fn each, void *context,
                            wsn_error *err)
{
    for (guint i = 0; i < entries->len; i++) {
        g_autoptr(wsn_listing) listing = NULL;
        WSN_TRY(wsn_listing_parse(entries->pdata[i], &listing, err));
        each(context, &listing->publisher);
    }
    return WSN_OK;
}

wsn_status wsn_look_up(wsn_broker *broker, const wsn_query *query, wsn_publisher_fn each,
                       void *context, wsn_error *err)
{
    g_auto(wsn_particulars) wanted = { 0 };
    WSN_TRY(take_query(&wanted, broker->form, query, err));
    g_autofree char *cursor = NULL;
    do {
        g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
        WSN_TRY(broker->form->registry->find(broker->form, &wanted, &cursor, entries, err));
        WSN_TRY(tell_each(entries, each, context, err));
    } while (cursor);
    return WSN_OK;
}

typedef struct {
    wsn_particulars wanted;
    wsn_pattern *topic; /* or NULL */
    wsn_publisher_fn each;
    void *context;
} watch;

static void free_watch(watch *self)
{
    clear_particulars(&self->wanted);
    g_clear_pointer(&self->topic, wsn_pattern_unref);
    g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(watch, free_watch)

static bool on_notice(void *context, const wsn_delivery *notice)
{
    const watch *self = context;
    g_autoptr(wsn_listing) listing = NULL;
    wsn_error err;
    if (wsn_listing_parse(notice->xml, &listing, &err) == WSN_OK &&
        wsn_listing_matches(listing, self->wanted.id, self->topic, self->wanted.attributes)) {
        listing->publisher.has_lapsed = g_strcmp0(notice->topic, NOTICES "lapsed") == 0;
        self->each(self->context, &listing->publisher);
    }
    return true;
}

/* Notices have the id that searches give, whereas the host may have the registration's own. */
static void take_listed_id(void *context, const wsn_publisher *publisher)
{
    watch *self = context;
    g_free(self->wanted.id);
    self->wanted.id = g_strdup(publisher->id);
}

wsn_status wsn_watch(wsn_broker *broker, const wsn_query *query, wsn_publisher_fn each,
                     void *context, wsn_subscription **out, wsn_error *err)
{
    wsn_form *form = broker->form;
    g_autoptr(watch) self = g_new(watch, 1);
    *self = (watch){ .each = each, .context = context };
    WSN_TRY(take_query(&self->wanted, form, query, err));
    if (self->wanted.topics->len > 0)
        WSN_TRY(
            form->registry->parse_topic(form, self->wanted.topics->pdata[0], &self->topic, err));
    if (self->wanted.id)
        WSN_TRY(wsn_look_up(broker, query, take_listed_id, self, err));

    const wsn_subscribe_options notices = { .topic = NOTICES "appeared|" NOTICES "lapsed",
                                            .callback = on_notice,
                                            .context = g_steal_pointer(&self) };
    return wsn_subscribe_adopt(broker, &notices, (GDestroyNotify)free_watch, out, err);
}
