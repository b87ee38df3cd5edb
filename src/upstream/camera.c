/* Subscribing at an ONVIF device. Its event service is looked up each time, because a reboot may
 * have moved it. */
#include "base/names.h"
#include "soap/call_camera.h"
#include "soap/value.h"
#include "upstream/poller.h"

typedef struct {
    const wsn_line *line;
    wsn_poller *poller; /* NULL if the camera pushes */

    /* The attempt that is under way. */
    wsn_reference events;
    int64_t lease_ms;
    bool names_topics;
    wsn_answer_fn done;
    void *context;
} camera;

/* In the only dialects that cameras must know (ON-7, ON-8). */
static GArray *filters_of(const camera *self)
{
    const GArray *wanted = self->line->order->filters;
    GArray *filters = wsn_filters_new();
    for (guint i = 0; i < wanted->len; i++) {
        const wsn_filter *filter = &g_array_index(wanted, wsn_filter, i);
        bool is_topic = filter->kind == WSN_FILTER_TOPIC;
        if (is_topic && !self->names_topics)
            continue;
        wsn_expression *expression = wsn_expression_copy(filter->expression);
        g_free(expression->dialect);
        expression->dialect =
            g_strdup(is_topic ? WSN_DIALECT_CONCRETE_SET : WSN_DIALECT_ITEM_FILTER);
        wsn_filters_adopt(filters, filter->kind, expression);
    }
    return filters;
}

static void ask(camera *self);

/* The registration takes only the entry's topics, so a camera need not understand them. */
static void on_subscribed(void *context, const wsn_error *err, const wsn_answer *answer)
{
    camera *self = context;
    bool is_refused = err && answer && err->reason != WSN_UNAUTHENTICATED &&
                      err->reason != WSN_UNACCEPTABLE_LEASE;
    if (is_refused && self->names_topics) {
        self->names_topics = false;
        ask(self);
    } else {
        self->done(self->context, err, answer);
    }
}

static void ask(camera *self)
{
    g_autoptr(GArray) filters = filters_of(self);
    wsn_call call = { self->line->caller, &self->events, on_subscribed, self };
    const wsn_subscribe_request request = {
        .consumer = { .address = self->line->order->consumer },
        .filters = filters,
        .lease_ms = self->lease_ms,
    };
    if (self->poller)
        wsn_call_create_pull_subscription(call, filters, self->lease_ms);
    else
        wsn_call_subscribe(call, &request);
}

static void on_found(void *context, const wsn_error *err, const wsn_answer *answer)
{
    camera *self = context;
    if (err) {
        self->done(self->context, err, answer);
        return;
    }
    wsn_reference_clear(&self->events);
    self->events = wsn_reference_copy(&answer->reference);
    ask(self);
}

static void ask_device(camera *self, void (*operation)(wsn_call call), wsn_answer_fn done)
{
    g_auto(wsn_reference) device = {
        .address = wsn_camera_device_service(self->line->registration->peer.address),
    };
    operation((wsn_call){ self->line->caller, &device, done, self });
}

/* Old devices know only GetCapabilities, and new ones need not. */
static void on_capabilities(void *context, const wsn_error *err, const wsn_answer *answer)
{
    if (err && answer && err->reason != WSN_UNAUTHENTICATED)
        ask_device(context, wsn_call_get_services, on_found);
    else
        on_found(context, err, answer);
}

static camera *camera_of(wsn_line *line)
{
    if (!line->state) {
        camera *self = line->state = g_new0(camera, 1);
        self->line = line;
        if (line->order->supply == WSN_FROM_PULLED_CAMERA)
            self->poller = wsn_poller_new(line);
    }
    return line->state;
}

static void subscribe(wsn_line *line, int64_t lease_ms, wsn_answer_fn done, void *context)
{
    camera *self = camera_of(line);
    const GPtrArray *topics = line->registration->topics;
    self->lease_ms = lease_ms;
    self->names_topics = topics && topics->len > 0;
    self->done = done;
    self->context = context;
    ask_device(self, wsn_call_get_capabilities, on_capabilities);
}

static void on_held(wsn_line *line, const wsn_reference *subscription)
{
    const camera *self = camera_of(line);
    if (self->poller)
        wsn_poller_aim(self->poller, subscription);
}

static bool finish(wsn_line *line)
{
    const camera *self = camera_of(line);
    return !self->poller || wsn_poller_finish(self->poller);
}

static void close_camera(wsn_line *line)
{
    camera *self = line->state;
    if (!self)
        return;
    wsn_poller_free(self->poller);
    wsn_reference_clear(&self->events);
    g_free(self);
}

const wsn_collector wsn_camera_collector = { subscribe, on_held, finish, close_camera };
