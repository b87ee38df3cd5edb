#include "upstream/source.h"

#include "http/address.h"
#include "soap/call_camera.h"
#include "upstream/collector.h"
#include "upstream/demand.h"
#include "upstream/notes.h"

enum {
    /* A camera has few slots, and this is how long a crash can leave one taken. */
    MAX_CAMERA_LEASE_MS = 60000
};

typedef struct {
    wsn_line line;
    wsn_source *source;
    size_t index;
    const wsn_collector *collector;
    wsn_demand *demand;
    wsn_reason logged_reason; /* of the trouble that goes on */
} strand;

struct wsn_source {
    const wsn_upstream_parts *parts;
    wsn_loop *loop;
    wsn_realm *realm;
    wsn_log log;
    void (*on_finished)(void *context, const wsn_id *id);
    void *context;
    wsn_timer *review;

    wsn_resource *latest;
    wsn_notes *notes;
    wsn_source_goal goal;
    bool is_started;

    /* The strands serve this version of the registration. For another they wind down first. */
    wsn_resource *served;
    GPtrArray *orders, *strands;
    bool is_winding_down, has_unsubscribed;
};

static void say(const strand *self, wsn_log_level level, const char *what, const char *why)
{
    const wsn_resource *registration = self->line.registration;
    wsn_log_about(self->line.log, level, &registration->id, NULL, "upstream%s%s: %s %s%s%s",
                  registration->name ? " " : "", registration->name ? registration->name : "", what,
                  registration->peer.address, why ? ": " : "", why ? why : "");
}

static void subscribe(void *context, int64_t lease_ms, wsn_answer_fn done, void *done_context)
{
    strand *self = context;
    self->collector->subscribe(&self->line, lease_ms, done, done_context);
}

static void on_held(void *context, const wsn_reference *subscription)
{
    strand *self = context;
    say(self, WSN_LOG_INFO, subscription ? "subscribed at" : "ending the subscription at", NULL);
    if (self->collector->held)
        self->collector->held(&self->line, subscription);
}

static void save(void *context, const char *notes)
{
    const strand *self = context;
    wsn_notes_set(self->source->notes, self->index, notes);
}

static void on_trouble(void *context, const wsn_error *err)
{
    strand *self = context;
    if (!err)
        say(self, WSN_LOG_INFO, "in touch again with", NULL);
    else if (err->reason != self->logged_reason)
        say(self, WSN_LOG_WARNING, "will keep trying", err->text);
    self->logged_reason = err ? err->reason : 0;
}

static void review_soon(void *context)
{
    const wsn_source *source = context;
    wsn_timer_start(source->review, 0);
}

static void on_ended(void *context, const wsn_error *err)
{
    strand *self = context;
    if (self->collector->finish && !self->collector->finish(&self->line))
        return;
    if (err)
        say(self, WSN_LOG_WARNING, "could not unsubscribe at", err->text);
    review_soon(self->source);
    g_ptr_array_remove_fast(self->source->strands, self);
}

static void on_demand(void *context, bool is_wanted)
{
    const strand *self = context;
    wsn_keeper_want(self->line.keeper, is_wanted);
}

static void free_strand(void *data)
{
    strand *self = data;
    wsn_demand_free(self->demand);
    wsn_caller_free(self->line.caller);
    if (self->collector->close)
        self->collector->close(&self->line);
    wsn_keeper_free(self->line.keeper);
    g_free(self);
}

static const wsn_collector *const collectors[] = {
    [WSN_FROM_PRODUCER] = &wsn_push_collector,
    [WSN_FROM_FOUND_BROKER] = &wsn_found_collector,
    [WSN_FROM_PUSHING_CAMERA] = &wsn_camera_collector,
    [WSN_FROM_PULLED_CAMERA] = &wsn_camera_collector,
};

static wsn_caller *new_caller(const wsn_source *source, wsn_supply supply)
{
    bool is_camera = collectors[supply] == &wsn_camera_collector;
    const wsn_resource *registration = source->served;
    g_autoptr(wsn_destination) destination =
        wsn_destinations_find(source->parts->destinations, registration);
    g_autofree char *home = is_camera ? wsn_camera_device_service(registration->peer.address)
                                      : g_strdup(registration->peer.address);

    return wsn_caller_new(&(wsn_caller_options){
        .client = source->parts->client,
        .loop = source->loop,
        .owner = &registration->owner,
        .soap_version = registration->soap_version,
        .home = home,
        .destination = destination,
        .is_camera = is_camera,
        .is_homeless = supply == WSN_FROM_FOUND_BROKER,
    });
}

static strand *new_strand(wsn_source *source, size_t index)
{
    static const wsn_keeper_hooks hooks = { subscribe, on_held, save, on_trouble, on_ended };
    strand *self = g_new(strand, 1);
    const wsn_order *order = source->orders->pdata[index];

    *self = (strand){ .source = source, .index = index, .collector = collectors[order->supply] };
    self->line = (wsn_line){
        .realm = source->realm,
        .loop = source->loop,
        .log = &source->log,
        .registration = source->served,
        .order = order,
        .caller = new_caller(source, order->supply),
        .parts = source->parts,
        .timing = source->parts->timing,
    };
    if (self->collector == &wsn_camera_collector)
        self->line.timing.lease_ms = MIN(self->line.timing.lease_ms, MAX_CAMERA_LEASE_MS);
    self->line.keeper = wsn_keeper_new(&(wsn_keeper_options){
        .loop = source->loop,
        .caller = self->line.caller,
        .timing = self->line.timing,
        .producer = source->served->peer.address,
        .terms = self->line.order->terms,
        .notes = wsn_notes_get(source->notes, index),
        .pauses = source->served->demand,
        .roams = order->supply == WSN_FROM_FOUND_BROKER,
        .has_few_slots = self->collector == &wsn_camera_collector,
        .hooks = &hooks,
        .context = self,
    });
    return self;
}

static void start_strand(strand *self)
{
    const wsn_line *line = &self->line;
    if (line->order->supply == WSN_FROM_PULLED_CAMERA) {
        wsn_keeper_want(line->keeper, true);
        return;
    }
    if (!line->order->consumer) {
        say(self, WSN_LOG_WARNING, "cannot subscribe at",
            "this broker has no address to receive on; start its listener or set public_url");
        return;
    }
    if (line->order->is_for_us && line->order->supply != WSN_FROM_FOUND_BROKER &&
        wsn_address_is_loopback(line->order->consumer) &&
        !wsn_address_is_loopback(line->registration->peer.address))
        say(self, WSN_LOG_WARNING, "a loopback address is of no use to",
            "set listen or public_url to an address that the producer can reach");

    if (line->registration->demand)
        self->demand =
            wsn_demand_new(line->realm, line->loop, line->order->topics, on_demand, self);
    else
        wsn_keeper_want(line->keeper, true);
}

static void take_down(wsn_source *source)
{
    g_ptr_array_set_size(source->strands, 0);
    g_clear_pointer(&source->orders, g_ptr_array_unref);
    g_clear_pointer(&source->served, wsn_resource_unref);
    source->is_winding_down = source->has_unsubscribed = false;
}

static void set_up(wsn_source *source)
{
    take_down(source);
    source->served = wsn_resource_ref(source->latest);
    source->orders = wsn_orders_new(source->realm, source->served);
    for (guint i = 0; i < source->orders->len; i++) {
        strand *added = new_strand(source, i);
        g_ptr_array_add(source->strands, added);
        if (source->goal == WSN_SOURCE_SERVE)
            start_strand(added);
    }
}

static void wind_down(wsn_source *source, bool unsubscribe)
{
    source->is_winding_down = true;
    source->has_unsubscribed |= unsubscribe;
    for (guint i = 0; i < source->strands->len; i++) {
        const strand *each = source->strands->pdata[i];
        if (unsubscribe)
            wsn_keeper_end(each->line.keeper);
        else
            wsn_keeper_halt(each->line.keeper);
    }
}

/* Decides what follows once no strand is left. */
static void review(void *context)
{
    wsn_source *source = context;
    if (source->strands->len > 0)
        return;

    if (source->goal == WSN_SOURCE_SERVE) {
        set_up(source);
    } else if (source->goal == WSN_SOURCE_END && !source->has_unsubscribed) {
        set_up(source);
        wind_down(source, true);
    } else if (source->goal == WSN_SOURCE_END || wsn_notes_are_saved(source->notes)) {
        source->on_finished(source->context, &source->latest->id);
    }
}

wsn_source *wsn_source_new(const wsn_upstream_parts *parts, wsn_loop *loop, wsn_realm *realm,
                           const wsn_resource *registration,
                           void (*on_finished)(void *context, const wsn_id *id), void *context)
{
    wsn_source *source = g_new(wsn_source, 1);
    *source = (wsn_source){
        .parts = parts,
        .loop = loop,
        .realm = realm,
        .log = parts->log,
        .on_finished = on_finished,
        .context = context,
        .review = wsn_timer_new(loop, review, source),
        .latest = wsn_resource_ref(registration),
        .notes = wsn_notes_new(realm, loop, registration, review_soon, source),
        .strands = g_ptr_array_new_with_free_func(free_strand),
    };
    source->log.realm = wsn_realm_name(realm);
    return source;
}

void wsn_source_free(wsn_source *source)
{
    take_down(source);
    g_ptr_array_unref(source->strands);
    wsn_notes_free(source->notes);
    wsn_resource_unref(source->latest);
    wsn_timer_free(source->review);
    g_free(source);
}

void wsn_source_start(wsn_source *source)
{
    source->is_started = true;
    review_soon(source);
}

void wsn_source_aim(wsn_source *source, wsn_source_goal goal)
{
    if (source->goal != WSN_SOURCE_END)
        source->goal = goal;
    if (!source->is_started)
        return;
    if (goal != WSN_SOURCE_SERVE && source->strands->len > 0)
        wind_down(source, goal == WSN_SOURCE_END);
    review_soon(source);
}

void wsn_source_update(wsn_source *source, const wsn_resource *registration)
{
    wsn_resource_unref(source->latest);
    source->latest = wsn_resource_ref(registration);
    if (!source->orders || source->is_winding_down)
        return;

    g_autoptr(GPtrArray) orders = wsn_orders_new(source->realm, registration);
    if (!wsn_orders_equal(orders, source->orders))
        wind_down(source, true);
}

/* One that winds down keeps the credentials that its subscriptions were made with. */
void wsn_source_reload(wsn_source *source)
{
    g_autoptr(wsn_destination) destination =
        wsn_destinations_find(source->parts->destinations, source->latest);

    for (guint i = 0; i < source->strands->len && !source->is_winding_down; i++) {
        const strand *each = source->strands->pdata[i];
        wsn_caller_set_destination(each->line.caller, destination);
    }
}

void wsn_source_notice(wsn_source *source, const wsn_realm *realm, const wsn_resource *subscription,
                       bool has_ended)
{
    for (guint i = 0; i < source->strands->len && realm == source->realm; i++) {
        const strand *each = source->strands->pdata[i];
        if (each->demand)
            wsn_demand_notice(each->demand, subscription, has_ended);
    }
}
