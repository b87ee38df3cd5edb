#include "e2e/upstream_producer.h"

#include "base/clock.h"
#include "base/lock.h"

typedef struct {
    const char *topic, *consumer;
    bool is_live, is_paused;
} subscription;

struct test_producer {
    producer_habits habits;
    test_peer *peer;
    pthread_mutex_t lock;
    GArray *subscriptions; /* the index is in a reference parameter */
    GString *done;         /* each operation that succeeded, in brackets */
    unsigned peak;
};

static int64_t now_ms(const test_producer *producer)
{
    return wsn_wall_ms() + producer->habits.skew_ms;
}

static peer_answer refuse(const char *code, const char *element)
{
    const char *detail = element ? test_text("<%s %s><bf:Timestamp>2020-01-01T00:00:00Z"
                                             "</bf:Timestamp></%s>",
                                             element, xml_declarations(), element)
                                 : NULL;
    return (peer_answer){ .status = 500, .body = fault_envelope(false, code, "error", detail) };
}

static peer_answer succeed(test_producer *producer, const char *operation, const char *content)
{
    g_string_append_printf(producer->done, "[%s]", operation);
    return (peer_answer){
        .act = producer->habits.closes ? PEER_ANSWER_AND_CLOSE : PEER_ANSWER,
        .status = 200,
        .body = envelope(
            false, NULL,
            test_text("<wsnt:%sResponse>%s</wsnt:%sResponse>", operation, content, operation)),
    };
}

static int asked_s(const wire *request)
{
    const char *lease = xpath(request, "//wsnt:InitialTerminationTime | //wsnt:TerminationTime");
    return g_regex_match_simple("^PT[0-9]+S$", lease, 0, 0) ? (int)strtol(lease + 2, NULL, 10) : 0;
}

static const char *lease_times(const test_producer *producer, const wire *request)
{
    const producer_habits *habits = &producer->habits;
    int lease_s = habits->grants_s ? habits->grants_s : asked_s(request);
    const char *now = test_text("%s", wsn_time_format(now_ms(producer)).text);
    const char *end = test_text("%s", wsn_time_format(now_ms(producer) + lease_s * 1000LL).text);

    if (habits->writes_minute_61) {
        now = "2020-01-01T11:00:59Z";
        end = test_text("2020-01-01T10:61:%02dZ", lease_s - 1);
    }
    if (lease_s < 0)
        return "";
    return test_text("<wsnt:CurrentTime> %s </wsnt:CurrentTime>"
                     "<wsnt:TerminationTime>%s</wsnt:TerminationTime>",
                     now, end);
}

static peer_answer add_subscription(test_producer *producer, const wire *request)
{
    const char *address = producer->habits.address;
    subscription added = { .topic = xpath(request, "//wsnt:TopicExpression"),
                           .consumer = xpath(request, "//wsnt:ConsumerReference/wsa:Address"),
                           .is_live = true };
    unsigned live = 0;

    for (guint i = 0; i < producer->subscriptions->len; i++)
        live += g_array_index(producer->subscriptions, subscription, i).is_live;
    if (live > 0 && producer->habits.has_one_slot)
        return refuse("Receiver", NULL);
    g_array_append_val(producer->subscriptions, added);
    producer->peak = MAX(producer->peak, live + 1);
    return succeed(
        producer, "Subscribe",
        test_text("<wsnt:SubscriptionReference><wsa:Address>%s</wsa:Address>"
                  "<wsa:ReferenceParameters><t:Slot>%u</t:Slot></wsa:ReferenceParameters>"
                  "</wsnt:SubscriptionReference>%s",
                  address ? address : test_text("http://%s/slot", wire_header(request, "Host")),
                  producer->subscriptions->len - 1, lease_times(producer, request)));
}

static peer_answer manage(test_producer *producer, const wire *request, const char *operation)
{
    const producer_habits *habits = &producer->habits;
    const char *slot = xpath(request, "/*/*/t:Slot[@wsa:IsReferenceParameter='true']");
    subscription *found =
        *slot ? &g_array_index(producer->subscriptions, subscription, strtol(slot, NULL, 10))
              : NULL;

    if (!found || !found->is_live)
        return habits->is_vague ? refuse("Receiver", NULL)
                                : refuse("Sender", "r:ResourceUnknownFault");
    if (g_str_equal(operation, "Renew"))
        return habits->cannot_renew ? refuse("Receiver", NULL)
                                    : succeed(producer, operation, lease_times(producer, request));
    if (g_str_equal(operation, "Unsubscribe"))
        found->is_live = false;
    else if (habits->cannot_pause)
        return refuse("Receiver", NULL);
    else
        found->is_paused = g_str_equal(operation, "PauseSubscription");
    return succeed(producer, operation, "");
}

static bool has_good_token(const test_producer *producer, const wire *request)
{
    if (xpath_count(request, "//wsse:UsernameToken") != 1 ||
        llabs(xpath_time_ms(request, "//wsu:Created") - now_ms(producer)) > 60000)
        return false;

    gsize size;
    g_autofree guchar *nonce = g_base64_decode(xpath(request, "//wsse:Nonce"), &size);
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    guint8 sum[20];
    g_checksum_update(sha1, nonce, (gssize)size);
    g_checksum_update(sha1, (const guchar *)xpath(request, "//wsu:Created"), -1);
    g_checksum_update(sha1, (const guchar *)producer->habits.password, -1);
    g_checksum_get_digest(sha1, sum, &(gsize){ sizeof sum });
    g_autofree char *expected = g_base64_encode(sum, sizeof sum);
    return g_str_equal(expected, xpath(request, "//wsse:Password"));
}

static peer_answer refuse_token(const test_producer *producer)
{
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(now_ms(producer) / 1000);
    g_autofree char *date = g_date_time_format(now, "%a, %d %b %Y %T GMT");
    peer_answer answer = refuse("wsse:FailedAuthentication", NULL);
    answer.headers = test_text("Date: %s\r\n", date);
    return answer;
}

static peer_answer answer(void *context, const wire *request)
{
    test_producer *producer = context;
    const char *operation = xpath(request, "local-name(/*/*[local-name()='Body']/*)");
    int max_lease_s = producer->habits.max_lease_s;

    WSN_LOCK(&producer->lock);
    if (xpath_count(request, "/*/*/wsa:Action | /*/*/wsa:To") != 2)
        return refuse("Sender", NULL);
    if (producer->habits.password && !has_good_token(producer, request))
        return refuse_token(producer);
    if (max_lease_s && asked_s(request) > max_lease_s)
        return refuse("Sender", "wsnt:UnacceptableInitialTerminationTimeFault");
    if (g_str_equal(operation, "Subscribe"))
        return add_subscription(producer, request);
    return manage(producer, request, operation);
}

static void free_producer(void *data)
{
    test_producer *producer = data;
    g_array_unref(producer->subscriptions);
    g_string_free(producer->done, TRUE);
    g_free(producer);
}

test_producer *producer_start_with(const producer_habits *habits)
{
    test_producer *producer = test_keep(g_new0(test_producer, 1), free_producer);
    producer->habits = *habits;
    pthread_mutex_init(&producer->lock, NULL);
    producer->subscriptions = g_array_new(FALSE, FALSE, sizeof(subscription));
    producer->done = g_string_new(NULL);
    producer->peer = peer_start(.answer = answer, .context = producer);
    return producer;
}

test_peer *producer_peer(test_producer *producer)
{
    return producer->peer;
}

const char *producer_url(test_producer *producer)
{
    return peer_url(producer->peer);
}

void producer_forget(test_producer *producer)
{
    WSN_LOCK(&producer->lock);
    for (guint i = 0; i < producer->subscriptions->len; i++)
        g_array_index(producer->subscriptions, subscription, i).is_live = false;
}

const char *producer_state(test_producer *producer)
{
    g_autoptr(GString) state = g_string_new(NULL);
    WSN_LOCK(&producer->lock);
    for (guint i = 0; i < producer->subscriptions->len; i++) {
        const subscription *each = &g_array_index(producer->subscriptions, subscription, i);
        if (each->is_live)
            g_string_append_printf(state, "%s%s%s", state->len ? " " : "",
                                   *each->topic ? each->topic : "(all)",
                                   each->is_paused ? "(paused)" : "");
    }
    return test_text("%s", state->str);
}

void producer_await(test_producer *producer, const char *state)
{
    WAIT_UNTIL(g_str_equal(producer_state(producer), state),
               "\"%s\" at the producer, which has \"%s\"", state, producer_state(producer));
}

unsigned producer_count(test_producer *producer, const char *operation)
{
    WSN_LOCK(&producer->lock);
    return (unsigned)test_count(producer->done->str, test_text("[%s]", operation));
}

void producer_await_count(test_producer *producer, const char *operation, unsigned count)
{
    WAIT_UNTIL(producer_count(producer, operation) >= count, "%u times %s", count, operation);
}

unsigned producer_peak(test_producer *producer)
{
    WSN_LOCK(&producer->lock);
    return producer->peak;
}

const char *producer_consumer(test_producer *producer)
{
    WSN_LOCK(&producer->lock);
    GArray *all = producer->subscriptions;
    return g_array_index(all, subscription, all->len - 1).consumer;
}

const char *upstream_entry(const char *id, const char *producer, const char *topic)
{
    return test_text("%s.producerReference = %s\n%s.topicName = %s\n%s.topicURI = urn:test\n"
                     "%s.topicPrefix = t\n",
                     id, producer, id, topic, id, id);
}
