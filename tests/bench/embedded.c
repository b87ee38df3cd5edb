/* From wsn_publish_async() to a callback in this process, against the SOAP path.
 *
 * The publisher and the callbacks live in the measured process, so their time counts too. */
#include "bench/cases.h"

#include "base/lock.h"
#include "wsn.h"

#include <unistd.h>

enum {
    WINDOW = 2000,
    SILENCE_SECONDS = 20
};

typedef struct host host;

typedef struct {
    host *owner;
    size_t subscriber;
} receiver;

struct host {
    workload work;
    wsn_broker *broker;
    char **topics;
    char *payload;
    receiver *receivers;

    pthread_mutex_t lock;
    pthread_cond_t progressed;
    sink *tally;
    size_t wake_at; /* the number received that the publisher waits for */
};

static bool on_delivery(void *context, const wsn_delivery *delivery)
{
    receiver *to = context;
    host *self = to->owner;
    WSN_LOCK(&self->lock);
    sink_check(self->tally, to->subscriber, delivery->xml, delivery->xml_bytes);
    if (self->tally->received == self->wake_at)
        pthread_cond_signal(&self->progressed);
    return true;
}

static void host_open(host *self)
{
    size_t count = self->work.subscribers;
    self->tally = sink_new(&self->work);
    self->payload = workload_payload(&self->work);
    self->topics = g_new0(char *, count + 1);
    self->receivers = g_new(receiver, count);

    wsn_error err;
    if (wsn_open(NULL, &(wsn_options){ .data = WSN_MEMORY }, &self->broker, &err) != WSN_OK)
        die("%s", err.text);
    for (size_t i = 0; i < count; i++) {
        self->topics[i] = workload_topic(&self->work, i);
        self->receivers[i] = (receiver){ self, i };
        wsn_subscribe_options wish = { .topic = self->topics[i],
                                       .callback = on_delivery,
                                       .context = &self->receivers[i] };
        if (wsn_subscribe(self->broker, &wish, NULL, &err) != WSN_OK)
            die("%s", err.text);
    }
}

static void host_close(host *self)
{
    wsn_close(self->broker);
    sink_free(self->tally);
    g_strfreev(self->topics);
    g_free(self->payload);
    g_free(self->receivers);
}

/* Waits until at most `allowed` messages are on their way, then announces `more` to the sink.
 * Returns the number of the first of those. */
static size_t make_room(host *self, size_t allowed, size_t more)
{
    WSN_LOCK(&self->lock);
    size_t published = self->tally->published;
    struct timespec deadline = { .tv_sec = time(NULL) + SILENCE_SECONDS };
    self->wake_at = published - MIN(allowed, published);
    while (self->tally->received < self->wake_at)
        if (pthread_cond_timedwait(&self->progressed, &self->lock, &deadline) != 0)
            die("the embedded broker lost %zu messages", published - self->tally->received);
    self->tally->published += more;
    return published;
}

static void run_once(host *self, double seconds, figures *into)
{
    size_t before = make_room(self, 0, 0);
    double cpu_seconds = process_cpu_seconds(getpid()), start = now_seconds();
    while (now_seconds() - start < seconds) {
        size_t first = make_room(self, WINDOW / 2, WINDOW / 2);
        for (size_t number = first; number < first + WINDOW / 2; number++) {
            workload_stamp(&self->work, self->payload, number);
            wsn_publish_async(self->broker, self->topics[number % self->work.subscribers],
                              self->payload, self->work.payload_bytes, NULL, NULL);
        }
    }
    size_t received = make_room(self, 0, 0) - before;
    figures_add(into, received, now_seconds() - start, process_cpu_seconds(getpid()) - cpu_seconds);
}

void case_embedded(bench *run)
{
    static const char what[] = "In process to a callback, memory store";
    const figures *soap =
        wsnd_rate(run, "Fan-out 1, memory store", workload_usual(1), "store=memory");
    host self = { workload_usual(1), .lock = PTHREAD_MUTEX_INITIALIZER,
                  .progressed = PTHREAD_COND_INITIALIZER };
    host_open(&self);

    figures warmup = { 0 }, measured = { 0 };
    run_once(&self, run->options.seconds, &warmup);
    pid_t profiler = broker_start_profile(&(broker){ "libwsn", .pids = { getpid() } }, run, what);
    for (int i = 0; i < run->options.repeats; i++)
        run_once(&self, run->options.seconds, &measured);
    broker_end_profile(profiler);

    measured.duplicates = self.tally->duplicates;
    measured.wrong = self.tally->wrong;
    host_close(&self);
    compare_rates(run, what, report_add_figures(run->results, what, "libwsn", &measured), "SOAP",
                  soap, 5);
}
