#include "support/load.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/client.h"
#include "support/peer.h"

enum {
    PUBLISHERS = 4,
    TOPICS = 2,
    ANSWER_PATIENCE_MS = 10000,
};

#define BATCHED POLICY("<wsnd:Batch>32</wsnd:Batch>")
#define PAYLOAD_START "<t:m "
#define ID_START "<wsnd:Message id=\""

static const struct {
    unsigned interests;
    const char *subscription;
} consumer_kinds[] = {
    { 3, TOPIC("load/*") },
    { 3, TOPIC("load/*") BATCHED },
    { 1, TOPIC("load/t0") POLICY("<wsnt:UseRaw/>") },
    { 2, FILTER(CONTENT("@topic = 1")) BATCHED },
};

enum {
    CONSUMERS = G_N_ELEMENTS(consumer_kinds)
};

typedef struct {
    test_load *load;
    size_t index;
    GRand *random;
    test_peer *peer;
} consumer;

typedef struct {
    test_load *load;
    GRand *random;
    pthread_t thread;
    size_t node;
    BIO *stream;
} publisher;

struct test_load {
    ledger *book;
    int *ports;
    size_t port_count;
    atomic_bool is_steady, is_stopping;
    consumer consumers[CONSUMERS];
    publisher publishers[PUBLISHERS];
};

/* A message's text follows from its number. Most are near 1 KB, and some span many pages. */
static size_t filler_length(size_t number)
{
    return number % 97 == 0 ? 40000 : 200 + number * 7919 % 1600;
}

static char filler_letter(size_t number)
{
    return (char)('a' + number % 26);
}

static void append_message(GString *out, unsigned topic, size_t number)
{
    g_autofree char *filler = g_strnfill(filler_length(number), filler_letter(number));
    g_string_append_printf(out,
                           "<wsnt:NotificationMessage><wsnt:Topic>load/t%u</wsnt:Topic>"
                           "<wsnt:Message><t:m topic='%u'>%zu%s</t:m></wsnt:Message>"
                           "</wsnt:NotificationMessage>",
                           topic, topic, number, filler);
}

static char *notify_request(unsigned topic, size_t first, size_t count)
{
    g_autoptr(GString) body = g_string_new(
        "<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/'><s:Body><wsnt:Notify "
        "xmlns:wsnt='http://docs.oasis-open.org/wsn/b-2' xmlns:t='urn:test'>");
    for (size_t i = 0; i < count; i++)
        append_message(body, topic, first + i);
    g_string_append(body, "</wsnt:Notify></s:Body></s:Envelope>");
    return g_strdup_printf("POST /wsn/NotificationBroker HTTP/1.1\r\nHost: 127.0.0.1\r\n"
                           "Content-Type: text/xml\r\nContent-Length: %zu\r\n\r\n%s",
                           body->len, body->str);
}

static ledger_answer judge_reply(const wire *reply)
{
    if (!reply)
        return LEDGER_UNANSWERED;
    if (reply->status == 202)
        return LEDGER_ACKNOWLEDGED;
    if (reply->status != 503 || !wire_header(reply, "Retry-After"))
        test_fail("a publish got a refusal that is not retryable:\n%s%s", reply->head, reply->body);
    return LEDGER_REFUSED;
}

/* Nothing is sent twice, so that every duplicate is the broker's. Sets `*first` if it is sent. */
static bool publish_once(publisher *self, unsigned topic, size_t count, size_t *first)
{
    test_load *load = self->load;
    if (!self->stream)
        self->stream =
            wire_connect(load->ports[self->node++ % load->port_count], ANSWER_PATIENCE_MS);
    if (!self->stream)
        return false;

    *first = ledger_sending(load->book, topic, count);
    g_autofree char *text = notify_request(topic, *first, count);
    bool is_sent = BIO_puts(self->stream, text) > 0 && BIO_flush(self->stream) > 0;
    g_autoptr(wire) reply = is_sent ? wire_read(self->stream) : NULL;
    g_autofree char *ids = reply ? wire_copy_header(reply, "Wsn-Message-Id") : NULL;
    ledger_answer answer = judge_reply(reply);
    ledger_answered(load->book, *first, answer, ids);
    if (answer != LEDGER_ACKNOWLEDGED)
        g_clear_pointer(&self->stream, BIO_free_all);
    return answer == LEDGER_ACKNOWLEDGED;
}

static void *keep_publishing(void *object)
{
    publisher *self = object;
    while (!self->load->is_stopping) {
        unsigned topic = (unsigned)g_rand_int_range(self->random, 0, TOPICS);
        size_t count = (size_t)g_rand_int_range(self->random, 1, 4);
        bool is_acknowledged = publish_once(self, topic, count, &(size_t){ 0 });
        test_sleep_ms(g_rand_int_range(self->random, 0, is_acknowledged ? 12 : 30));
    }
    g_clear_pointer(&self->stream, BIO_free_all);
    return NULL;
}

static void record_arrivals(const consumer *self, const char *body)
{
    const char *id = body;
    for (const char *payload = body; (payload = strstr(payload + 1, PAYLOAD_START));) {
        id = strstr(id, ID_START);
        if (!id)
            test_fail("a message has no id:\n%s", body);
        id += strlen(ID_START);
        g_autofree char *id_text = g_strndup(id, strcspn(id, "\""));
        char *filler;
        size_t number = strtoul(strchr(payload, '>') + 1, &filler, 10);
        size_t length = strspn(filler, (char[]){ filler_letter(number), '\0' });
        ledger_arrived(self->load->book, self->index, number, id_text,
                       length == filler_length(number) && filler[length] == '<');
    }
}

/* Only what it answers with 202 counts as received. */
static peer_answer consume(void *object, const wire *delivery)
{
    consumer *self = object;
    int chance = self->load->is_steady ? 100 : g_rand_int_range(self->random, 0, 100);
    if (chance < 2)
        return (peer_answer){ .status = chance ? 503 : 500 };
    if (chance < 3)
        return (peer_answer){ .act = PEER_CLOSE };
    record_arrivals(self, delivery->body);
    if (chance < 4)
        return (peer_answer){ .act = PEER_ANSWER_AND_CLOSE };
    return (peer_answer){ .delay_ms = chance < 5 ? 10 : 0 };
}

static void stop_publishers(void *object)
{
    test_load *load = object;
    if (atomic_exchange(&load->is_stopping, true))
        return;
    for (size_t i = 0; i < PUBLISHERS; i++)
        pthread_join(load->publishers[i].thread, NULL);
}

static GRand *new_random(uint32_t seed)
{
    return test_keep(g_rand_new_with_seed(seed), (GDestroyNotify)g_rand_free);
}

static ledger *new_ledger(void)
{
    unsigned interests[CONSUMERS];
    for (size_t i = 0; i < CONSUMERS; i++)
        interests[i] = consumer_kinds[i].interests;
    return ledger_new(interests, CONSUMERS);
}

test_load *load_start_with(const load_options *options)
{
    test_load *load = test_keep(g_new0(test_load, 1), g_free);
    load->book = new_ledger();
    load->is_steady = options->is_steady;
    load->port_count = options->node_count;
    load->ports = test_keep(g_new(int, options->node_count), g_free);
    for (size_t i = 0; i < options->node_count; i++)
        load->ports[i] = options->nodes[i]->port;

    uint32_t seed = options->seed;
    for (size_t i = 0; i < CONSUMERS; i++) {
        consumer *each = &load->consumers[i];
        *each = (consumer){ .load = load, .index = i, .random = new_random(++seed) };
        each->peer = peer_start(.answer = consume, .context = each, .forgets = true);
        subscribe(options->nodes[0], peer_url(each->peer), consumer_kinds[i].subscription);
    }
    for (size_t i = 0; i < PUBLISHERS; i++) {
        publisher *each = &load->publishers[i];
        *each = (publisher){ .load = load, .random = new_random(++seed), .node = i };
        pthread_create(&each->thread, NULL, keep_publishing, each);
    }
    return test_keep_running(load, stop_publishers);
}

ledger *load_ledger(test_load *load)
{
    return load->book;
}

void load_set_outages(test_load *load, unsigned consumers)
{
    for (size_t i = 0; i < CONSUMERS; i++)
        (consumers & (1U << i) ? peer_down : peer_up)(load->consumers[i].peer);
}

void load_await_acknowledged(test_load *load, size_t more)
{
    size_t goal = ledger_get_progress(load->book).acknowledged + more;
    WAIT_UNTIL(ledger_get_progress(load->book).acknowledged >= goal, "acknowledgements");
}

void load_await_refused(test_load *load, size_t more)
{
    size_t goal = ledger_get_progress(load->book).refused + more;
    WAIT_UNTIL(ledger_get_progress(load->book).refused >= goal, "refusals");
}

void load_await_arrivals(test_load *load, size_t more)
{
    size_t goal = ledger_get_progress(load->book).arrivals + more;
    WAIT_UNTIL(ledger_get_progress(load->book).arrivals >= goal, "arrivals");
}

/* However long the backlog is, as long as it moves. */
static void await_delivery(ledger *book, size_t number)
{
    while (!ledger_is_delivered(book, number)) {
        size_t before = ledger_get_progress(book).arrivals;
        WAIT_UNTIL(ledger_get_progress(book).arrivals > before || ledger_is_delivered(book, number),
                   "the backlog to move");
    }
}

void load_await_catch_up(test_load *load)
{
    publisher marker = { .load = load };
    size_t numbers[TOPICS];
    for (unsigned topic = 0; topic < TOPICS; topic++)
        WAIT_UNTIL(publish_once(&marker, topic, 1, &numbers[topic]), "an acknowledgement");
    BIO_free_all(marker.stream);
    for (unsigned topic = 0; topic < TOPICS; topic++)
        await_delivery(load->book, numbers[topic]);
}

ledger_tally load_finish(test_load *load)
{
    stop_publishers(load);
    load->is_steady = true;
    load_set_outages(load, 0);
    load_await_catch_up(load);
    return ledger_check(load->book);
}
