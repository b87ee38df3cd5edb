#include <jansson.h>
#include <stdio.h>

#include "base/error.h"
#include "cmd/wsnctl/vigil.h"

typedef struct {
    char *xpath, *push, *push_url;
    gboolean subtopics, json;
    int count; /* 0 for no end */

    bool is_done; /* the callback prints no more */
    ctl_vigil vigil;
} listening;

static void clear_listening(listening *self)
{
    g_free(self->xpath);
    g_free(self->push);
    g_free(self->push_url);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listening, clear_listening)

static void print_message(const listening *self, const wsn_delivery *delivery)
{
    if (self->json) {
        json_auto_t *object = json_pack("{ss? ss? ss}", "id", delivery->id, "topic",
                                        delivery->topic, "xml", delivery->xml);
        json_dumpf(object, stdout, JSON_COMPACT);
        putchar('\n');
    } else {
        printf("%s %s\n", delivery->topic ? delivery->topic : "-", delivery->xml);
    }
}

static bool on_message(void *context, const wsn_delivery *delivery)
{
    listening *self = context;
    if (self->is_done)
        return true;
    print_message(self, delivery);
    self->is_done = !ctl_vigil_flush(&self->vigil) || (self->count > 0 && --self->count == 0);
    if (self->is_done)
        ctl_vigil_end();
    return true;
}

static wsn_status listen_to(const ctl_connection *connection, listening *self, const char *topic,
                            wsn_error *err)
{
    wsn_options options = { .push_listen = self->push, .push_url = self->push_url };
    wsn_subscribe_options wanted = { .topic = topic,
                                     .subtopics = self->subtopics,
                                     .xpath = self->xpath,
                                     .callback = on_message,
                                     .context = self };
    g_autoptr(wsn_broker) broker = NULL;
    wsn_subscription *subscription;
    WSN_TRY(ctl_vigil_connect(connection, options, &broker, err));
    WSN_TRY(wsn_subscribe(broker, &wanted, &subscription, err));
    fprintf(stderr, "listening to %s; stop with Ctrl-C\n", topic ? topic : "every topic");
    return ctl_vigil_keep(&self->vigil, subscription, err);
}

static int run(const ctl_command *command, char **arguments)
{
    g_auto(ctl_connection) connection;
    ctl_connection_init(&connection);
    g_auto(listening) self = { 0 };
    const GOptionEntry entries[] = {
        { "subtopics", 0, 0, G_OPTION_ARG_NONE, &self.subtopics, "All below TOPIC too", NULL },
        { "xpath", 0, 0, G_OPTION_ARG_FILENAME, &self.xpath, "Only payloads for which this holds",
          "XPATH" },
        { "count", 'n', 0, G_OPTION_ARG_INT, &self.count, "Exit after this many messages", "N" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &self.json, "One line of JSON for each", NULL },
        { "push", 0, 0, G_OPTION_ARG_FILENAME, &self.push,
          "Have messages sent to this port, rather than fetch them", "HOST:PORT" },
        { "push-url", 0, 0, G_OPTION_ARG_FILENAME, &self.push_url,
          "How the broker reaches that port", "URL" },
        { 0 },
    };
    g_auto(GStrv) operands = ctl_parse(
        command, arguments, (const GOptionEntry *[]){ entries, connection.entries, NULL }, 0, 1);
    if (!operands)
        return CTL_MISUSED;
    if (self.count < 0)
        return ctl_misused(command, "--count cannot be negative");

    wsn_error err;
    return listen_to(&connection, &self, operands[0], &err) ? ctl_fail(&err) : CTL_OK;
}

const ctl_command ctl_listen = {
    "listen",
    "[TOPIC]",
    "Subscribe, print the topic and payload of what arrives, and unsubscribe at the end",
    "  wsnctl listen news\n"
    "  wsnctl listen plant:boiler --subtopics --xpath '@value > 90' --json",
    run,
};
