/* Deliveries by webhook and by MQTT, against those by SOAP. */
#include "bench/cases.h"

enum {
    FANOUT = 10
};

static void compare_with_soap(bench *run, trial *test, const char *binding)
{
    const char *what = report_text(run->results, "%s, fan-out %d", binding, FANOUT);
    const figures *measured = trial_measure_rate(test, what);
    compare_rates(run, what, measured, "SOAP", wsnd_usual_rate(run, FANOUT), 0);
}

void case_webhook(bench *run)
{
    g_autoptr(broker) wsnd = broker_start_wsnd(run, "");
    g_autoptr(trial) test = trial_start(run, wsnd, workload_usual(FANOUT), "webhook+");
    compare_with_soap(run, test, "Webhook");
}

#ifdef WSN_WITH_MQTT
#include <mosquitto.h>
#include <signal.h>

/* One MQTT client receives for all subscribers, whose numbers begin their topics. */
typedef struct {
    struct mosquitto *session;
    watch watch;
    sink *tally;
    bool is_subscribed;
} mqtt_sink;

static void on_message(struct mosquitto *session G_GNUC_UNUSED, void *context,
                       const struct mosquitto_message *message)
{
    mqtt_sink *receiver = context;
    sink_check(receiver->tally, strtoul(message->topic, NULL, 10), message->payload,
               (size_t)message->payloadlen);
}

static void on_subscribed(struct mosquitto *session G_GNUC_UNUSED, void *context,
                          int id G_GNUC_UNUSED, int count G_GNUC_UNUSED,
                          const int *granted G_GNUC_UNUSED)
{
    mqtt_sink *receiver = context;
    receiver->is_subscribed = true;
}

static void on_readable(void *context, uint32_t events G_GNUC_UNUSED)
{
    mqtt_sink *receiver = context;
    if (mosquitto_loop_read(receiver->session, 1) != MOSQ_ERR_SUCCESS)
        die("Mosquitto closed the sink's connection");
}

static void mqtt_sink_connect(mqtt_sink *receiver, int poller, int port)
{
    receiver->session = mosquitto_new(NULL, true, receiver);
    mosquitto_message_callback_set(receiver->session, on_message);
    mosquitto_subscribe_callback_set(receiver->session, on_subscribed);
    if (mosquitto_connect(receiver->session, "127.0.0.1", port, 0) != MOSQ_ERR_SUCCESS)
        die("cannot connect to Mosquitto");
    mosquitto_subscribe(receiver->session, NULL, "#", 0);
    receiver->watch = (watch){ mosquitto_socket(receiver->session), on_readable, receiver };
    poller_add(poller, &receiver->watch);
    while (!receiver->is_subscribed)
        poller_turn(poller, 1);
}

static pid_t start_mosquitto(const char *folder, int port)
{
    /* `user root` stops it from changing user, after which it would outlive us. With a limit on
     * its queues it would drop what the sink has not read yet. */
    process_shell(folder,
                  "printf '%%s\\n' 'listener %d 127.0.0.1' 'allow_anonymous true' 'user root' "
                  "'set_tcp_nodelay true' 'max_queued_messages 0' >mosquitto.conf",
                  port);
    char *argv[] = { "/usr/sbin/mosquitto", "-c", "mosquitto.conf", NULL };
    return process_start_server(folder, "mosquitto.log", argv, " running\n");
}

void case_mqtt(bench *run)
{
    g_autoptr(broker) wsnd = broker_start_wsnd(run, "");
    g_autoptr(trial) test = trial_new(run, wsnd, workload_usual(FANOUT));
    int port = socket_free_port();
    pid_t mosquitto = start_mosquitto(wsnd->folder, port);
    mqtt_sink receiver = { .tally = test->tally };
    mqtt_sink_connect(&receiver, run->poller, port);

    for (size_t i = 0; i < test->work.subscribers; i++) {
        g_autofree char *address = g_strdup_printf("mqtt://127.0.0.1:%d/%zu", port, i);
        trial_subscribe(test, i, address, NULL);
    }
    client_finish(test->pool);
    compare_with_soap(run, test, "MQTT");

    mosquitto_destroy(receiver.session);
    broker_stop(wsnd);
    process_end(mosquitto, SIGTERM);
}
#endif
