#include "admin/events.h"

#include <inttypes.h>

#include "admin/admin.h"
#include "base/names.h"
#include "base/text.h"
#include "engine/manage.h"
#include "engine/publish.h"

enum {
    MAX_PENDING = 100000
};

/* Not WSN_NS_WSND: a topic in a protocol's namespace counts as having none. */
#define TOPIC_NAMESPACE "urn:wsnd:events"

const char wsn_admin_event_topics[] =
    "<wstop:TopicSet xmlns:wstop='" WSN_NS_WSTOP "' xmlns:events='" TOPIC_NAMESPACE "'>"
    "<events:subscription><created wstop:topic='true'/><ended wstop:topic='true'/>"
    "<failing wstop:topic='true'/><recovered wstop:topic='true'/></events:subscription>"
    "<events:publisher><registered wstop:topic='true'/><gone wstop:topic='true'/>"
    "</events:publisher><events:deadLetter wstop:topic='true'/></wstop:TopicSet>";

struct wsn_events {
    wsn_log log;
    pthread_mutex_t lock;
    wsn_realm *kernel;
    wsn_workers *publisher; /* one thread, which keeps the order */
    atomic_size_t pending_count;
    atomic_bool is_losing;
};

wsn_events *wsn_events_new(const wsn_log *log)
{
    wsn_events *events = g_new(wsn_events, 1);
    *events = (wsn_events){ .log = *log, .lock = PTHREAD_MUTEX_INITIALIZER };
    return events;
}

void wsn_events_free(wsn_events *events)
{
    g_free(events);
}

void wsn_events_start(wsn_events *events, wsn_realm *kernel)
{
    WSN_LOCK(&events->lock);
    events->kernel = kernel;
    events->publisher = kernel ? wsn_workers_new("wsn-events", 1) : NULL;
}

void wsn_events_stop(wsn_events *events)
{
    pthread_mutex_lock(&events->lock);
    wsn_workers *publisher = g_steal_pointer(&events->publisher);
    pthread_mutex_unlock(&events->lock);
    wsn_workers_free(publisher);
}

static const char *topic_of_change(const wsn_event *event, const char *of_subscription,
                                   const char *of_publisher)
{
    /* Of the nodes that hear of a change, the one that made it tells. */
    if (!event->is_news || event->resource->kind == WSN_PULL_POINT)
        return NULL;
    return event->resource->kind == WSN_SUBSCRIPTION ? of_subscription : of_publisher;
}

static const char *topic_of(const wsn_event *event)
{
    if (event->message && event->message->is_event)
        return NULL;
    switch (event->kind) {
    case WSN_EVENT_CREATED:
        return topic_of_change(event, "events:subscription/created", "events:publisher/registered");
    case WSN_EVENT_ENDED:
        return topic_of_change(event, "events:subscription/ended", "events:publisher/gone");
    case WSN_EVENT_FAILING:
        return "events:subscription/failing";
    case WSN_EVENT_RECOVERED:
        return "events:subscription/recovered";
    case WSN_EVENT_DEAD_LETTER:
        return "events:deadLetter";
    default:
        return NULL;
    }
}

static void append_field(GString *out, const char *name, const char *text)
{
    if (!text)
        return;
    g_autofree char *shown = wsn_text_without_passwords(text);
    g_string_append_printf(out, "<wsnd:%s>", name);
    wsn_xml_append_text(out, shown);
    g_string_append_printf(out, "</wsnd:%s>", name);
}

static GString *payload_of(const wsn_event *event)
{
    const wsn_resource *resource = event->resource;
    GString *out = g_string_new("<wsnd:Event xmlns:wsnd=\"" WSN_NS_WSND "\">");
    append_field(out, "Time", wsn_time_format(wsn_wall_ms()).text);
    append_field(out, "Realm", wsn_realm_name(event->realm));
    append_field(out, "Resource", wsn_id_format(&resource->id).text);
    append_field(out, "Name", resource->name);
    append_field(out, "Owner", resource->owner.identity);
    append_field(out, "Address", resource->peer.address);
    if (event->message)
        append_field(out, "MessageId", wsn_id_format(&event->message->id).text);
    if (event->count)
        g_string_append_printf(out, "<wsnd:Count>%" PRId64 "</wsnd:Count>", event->count);
    append_field(out, "Reason", event->detail);
    return g_string_append(out, "</wsnd:Event>");
}

static void note_outcome(wsn_events *events, const char *failure)
{
    if (!atomic_exchange(&events->is_losing, failure != NULL) && failure)
        wsn_log_write(&events->log, WSN_LOG_WARNING,
                      "the broker's own events are not being published: %s", failure);
}

static void on_published(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    wsn_events *events = context;
    events->pending_count--;
    note_outcome(events, err ? err->text : NULL);
}

typedef struct {
    wsn_events *events;
    const char *topic;
    GString *payload;
} news;

static void publish(void *context)
{
    g_autofree news *item = context;
    g_autoptr(GString) payload = item->payload;
    g_autoptr(wsn_expression) topic = wsn_expression_new(WSN_DIALECT_CONCRETE, item->topic);
    wsn_expression_bind(topic, "events", TOPIC_NAMESPACE);
    wsn_notification notification = {
        .topic = topic, .payload = payload->str, .payload_bytes = payload->len, .is_event = true
    };
    wsn_id id;
    wsn_realm_publish(item->events->kernel, WSN_OPERATOR, NULL, &notification, 1, &id,
                      (wsn_done){ .fn = on_published, .context = item->events });
}

void wsn_events_notice(wsn_events *events, const wsn_event *event)
{
    const char *topic = topic_of(event);
    if (!topic)
        return;
    WSN_LOCK(&events->lock);
    /* With nobody listening, a Subscribe should not cost a second fsync. */
    if (!events->publisher || wsn_realm_count(events->kernel, WSN_SUBSCRIPTION) == 0)
        return;
    if (events->pending_count >= MAX_PENDING) {
        note_outcome(events, "they come faster than the kernel realm's store takes them");
        return;
    }
    events->pending_count++;
    news *item = g_new(news, 1);
    *item = (news){ events, topic, payload_of(event) };
    wsn_workers_submit(events->publisher, publish, item);
}
